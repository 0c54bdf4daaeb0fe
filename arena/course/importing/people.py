"""Whose each upload is: from a download's senders and the roster's rows to candidates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from arena.bots.tree import is_document
from arena.course.entrants import Party, Record, Register
from arena.course.importing.download import PLAIN, Download, HandIn, Sender
from arena.course.matching import Identity, label_of, letters, match_people, may_be_named
from arena.course.misread import respell
from arena.course.roster import RosterRow, entry_key
from arena.errors import ArenaError, NotFound
from arena.model.entrants import Person
from arena.model.names import file_stem, is_cut, name_key, tidy_key
from arena.model.versions import Upload, Version
from arena.store.home import Store
from arena.wording import some
from arena_protocol.text import printable

_MAX_HINTS = 20


@dataclass(eq=False)
class Candidate:
    """What may become one bot: an upload, a place on the roster, or both."""

    senders: list[Sender] = field(default_factory=list)
    rows: list[RosterRow] = field(default_factory=list)
    record: Record | None = None
    """Its entrant, if its bot is named for that one."""
    stem: str = ""
    """Or else its file's name, if its bot is named for that."""
    by_name: bool = False
    """Whether its sender was recognised without an id."""
    attempts: list[HandIn] = field(default_factory=list)
    """Oldest first. The last one counts."""
    private: str = ""
    """Who it is, if a download said so. No word of that may be in its alias."""
    problem: str | None = None
    notes: list[str] = field(default_factory=list)

    # Naming sets these.
    name: str = ""
    """Empty for someone who has never sent anything."""
    owner: str | None = None
    alias: str | None = None
    bot: Version | None = None
    """A version of the bot that has this name already, if the name is this candidate's to use."""
    earlier: Upload | None = None

    # The deadline sets these.
    submitted: float | None = None
    late: bool = False

    @property
    def key(self) -> str:
        return name_key(self.name)

    @property
    def sent(self) -> HandIn | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def entry(self) -> str:
        if self.sent:
            return self.sent.entry
        return printable(self.rows[0].entry if self.rows else self.name)


def find_candidates(
    register: Register, download: Download, rows: Sequence[RosterRow]
) -> tuple[list[Candidate], list[str]]:
    """With warnings. The register learns who is new."""
    senders, warnings = download.senders, list[str]()
    if download.owner:
        if not (record := register.records.get(name_key(download.owner))):
            raise NotFound(printable(f"No entrant has the owner {download.owner!r}."))
        candidates = [Candidate(senders, record=record)]
    elif download.layout == PLAIN and (not rows or any(row.entry for row in rows)):
        register.take_owners(rows)
        candidates = _pair(senders, rows)
    else:
        _recognise_files([each for each in senders if each.stem], rows)
        people = _People(register, rows, [each for each in senders if each.people])
        candidates, warnings = people.settle(), people.warnings
        candidates += _pair([each for each in senders if not each.people], [])
    for candidate in candidates:
        _choose_attempts(candidate)
        if record := candidate.record:
            record.alias = next((row.alias for row in candidate.rows if row.alias), record.alias)
            labels = (label_of(register.people[number]) for number in record.members)
            candidate.private = " ".join([record.owner, *labels])
    if rows:
        _note_strangers(candidates)
    return sorted(candidates, key=lambda each: not each.sent), warnings


def add_roster(
    store: Store, game: str, rows: Sequence[RosterRow]
) -> tuple[dict[str, str | None], list[str]]:
    """Store its people. Returns each owner's alias by key, and warnings. Call it in one write."""
    respelt, register = respell(store, rows), Register(store, game)
    candidates, warnings = find_candidates(register, Download(PLAIN, []), rows)
    store.entrants.save(register.entrants())
    wishes = (each.record or each.rows[0] for each in candidates)
    return {name_key(each.owner): each.alias for each in wishes}, respelt + warnings


def _pair(senders: Sequence[Sender], rows: Sequence[RosterRow]) -> list[Candidate]:
    """Files that are known by their names alone, with the rows that list them."""

    def stem_of(row: RosterRow) -> str:
        last = row.entry.replace("\\", "/").rstrip("/").rpartition("/")[2]
        keeps_dots = is_cut(last) and entry_key(last) == name_key(last)
        return file_stem(last, is_folder=keeps_dots) if last.strip(".") else ""

    # A team has a row for each member, and any of them may have the alias.
    teams = {(entry_key(row.entry), row.owner): row for row in rows}
    teams |= {(entry_key(row.entry), row.owner): row for row in rows if row.alias}
    exact = {key: row for (key, _), row in teams.items() if key}
    keys = [entry_key(each.attempts[0].last.item) for each in senders]
    likely = defaultdict(list)
    for key in exact.keys() - keys:
        likely[tidy_key(stem_of(exact[key]))].append(exact[key])
    sent = []
    for sender, key in zip(senders, keys, strict=True):
        found = [exact[key]] if key in exact else likely[tidy_key(sender.stem)]
        sent.append(Candidate([sender], found if len(found) == 1 else [], stem=sender.stem))
    used = {row for candidate in sent for row in candidate.rows}
    return sent + [Candidate([], [r], stem=stem_of(r)) for r in teams.values() if r not in used]


def _recognise_files(senders: Sequence[Sender], rows: Sequence[RosterRow]) -> None:
    """A file that is named for a person's id or name, or for a team, is theirs."""
    people = list(dict.fromkeys(row.person for row in rows))
    teams = {letters(person.team) for person in people} - {""}
    as_ids = [Person("", frozenset({("file", name_key(each.stem))})) for each in senders]
    as_names = [Person(each.stem.replace("_", " ")) for each in senders]
    found = zip(senders, match_people(as_ids, people), match_people(as_names, people), strict=True)
    for sender, by_id, by_name in found:
        if is_document(sender.attempts[0].entry):
            continue
        if person := by_id.person or by_name.person:
            sender.people = [person if by_id.person else replace(person, by_name=person.ids)]
        elif letters(sender.stem) in teams:
            sender.people, sender.label = [Person(sender.stem)], sender.stem


def _choose_attempts(candidate: Candidate) -> None:
    senders = candidate.senders
    attempts = candidate.attempts = [sent for each in senders for sent in each.attempts]
    if disorder := next(filter(None, (each.disorder for each in senders)), None):
        candidate.problem = candidate.problem or disorder
    elif senders[1:] and all(sent.last.serial for sent in attempts):
        attempts.sort(key=lambda sent: sent.last.serial or 0)
        candidate.notes.append(f"{len(senders)} of its members sent an upload. The latest counts.")
    elif senders[1:]:
        entries = ", ".join(each.attempts[-1].entry for each in senders[:5])
        candidate.problem = f"Nothing says which of its uploads is the latest: {entries}. Keep one."


def _note_strangers(candidates: Sequence[Candidate]) -> None:
    expected = [each.entry for each in candidates if each.stem and not each.sent]
    strangers = (each for each in candidates if not each.rows and (each.record or each.stem))
    for at, candidate in enumerate(strangers):
        # Each hint is a search of the whole roster.
        near = get_close_matches(candidate.entry, expected, n=1) if at < _MAX_HINTS else []
        hint = f" Is it the roster's {near[0]}?" if near else ""
        candidate.notes.append(f"It is not on the roster.{hint}")


class _People:
    """Finds the entrant of each sender who has an id or a name, and of everyone on the roster."""

    def __init__(
        self, register: Register, rows: Sequence[RosterRow], senders: list[Sender]
    ) -> None:
        self._register, self._senders, self.warnings = register, senders, list[str]()
        self._rows: dict[int, list[RosterRow]] = defaultdict(list)
        self._has_roster, self._by_name = bool(rows), set[int]()
        rows = list(_with_senders_ids(rows, senders))
        for row, found in zip(rows, register.recognise_rows(rows), strict=True):
            if found.person:
                self._rows[found.number].append(row)
                if found.by_name and row.person.ids:
                    self._by_name.add(found.number)
                continue
            question = self._question(row.person, found)
            self.warnings.append(f"{row.where} is left out. {question}")
            for sender in senders:
                if any(row.person.ids & each.ids for each in sender.people):
                    sender.problem = sender.problem or question
        self._teams = register.teams()
        self._fixed = self._fixed_parties()
        self._read_groups_in_names()

    def _fixed_parties(self) -> dict[int, Party]:
        """For people whom the roster gives an owner, or a team that enters as one."""
        owners, fixed = defaultdict(list), {}
        for number, (row, *_) in self._rows.items():
            if row.owner:
                owners[row.owner].append(number)
            elif row.is_team and letters(row.person.team):
                fixed[number] = self._teams[letters(row.person.team)]
        for owner, numbers in owners.items():
            party = Party(tuple(numbers), owner if numbers[1:] else "", owner)
            fixed |= dict.fromkeys(numbers, party)
        return fixed

    def _read_groups_in_names(self) -> None:
        """Before version 4.1, Moodle has a copy of a team's upload for each member, under
        "Team-Member". But it names people's own uploads so too, in a download for their tutorial
        group. Only the files tell which this is."""
        members = {
            letters(person.team) + letters(person.name): person
            for person in self._register.people.values()
            if person.name and letters(person.team)
        }
        found = [
            (sender, members[label])
            for sender in self._senders
            if (label := letters(sender.label)) in members and label not in self._teams
        ]
        hashes = defaultdict(set)
        for sender, member in found:
            try:
                hashes[letters(member.team)].add(sender.attempts[-1].read().snapshot.hash)
            except ArenaError:
                hashes[letters(member.team)].add("")  # Its outcome tells why.
        are_copies = all(len(each) == 1 for each in hashes.values())
        firsts: dict[str, Sender] = {}
        for sender, member in found:
            if are_copies and firsts.setdefault(letters(member.team), sender) is not sender:
                self._senders.remove(sender)
            sender.label = member.team if are_copies else member.name
            sender.people = [replace(sender.people[0], name=member.name)]

    def settle(self) -> list[Candidate]:
        register = self._register
        by_party, unclear = self._sort_senders()
        placed = {number for party in by_party for number in party.members}
        idle: list[Record] = []
        for number in filter(lambda each: each not in placed, self._rows):
            if number in self._fixed or not register.records_of(number):
                by_party.setdefault(self._fixed.get(number, Party((number,))), Candidate())
            else:
                idle += register.records_of(number)
        assigned = register.assign(by_party)
        for party, record in assigned.items():
            self._join(by_party[party], record, party)
        # Someone who has left a team still has a place.
        listed = self._rows or [n for n, each in register.people.items() if each.on_roster]
        idle += map(
            register.new_record, [Party((n,)) for n in listed if not register.records_of(n)]
        )
        by_record = {assigned[party]: candidate for party, candidate in by_party.items()}
        by_record |= {each: Candidate(record=each) for each in idle if each not in by_record}
        for record, candidate in by_record.items():
            candidate.rows = [row for n in record.members for row in self._rows.get(n, ())]
        self._note_doubts({record: each for record, each in by_record.items() if each.senders})
        register.drop_idle(by_record)
        return [*by_record.values(), *unclear]

    def _sort_senders(self) -> tuple[dict[Party, Candidate], list[Candidate]]:
        """By the people who enter together, and then those of whom that is unclear."""
        # The id of a sender that is a team by name need not be a person's.
        asked = [s for s in self._senders if not (s.problem or letters(s.label) in self._teams)]
        people = [one for each in asked for one in each.people]
        answers = iter(self._register.recognise(people, senders=True))
        found = {each: [next(answers) for _ in each.people] for each in asked}
        alone = Counter(
            record
            for sender, (first, *_) in found.items()
            if first.person and not sender.lists_members
            for record in self._register.records_of(first.number)
        )
        by_party, unclear = dict[Party, Candidate](), []
        for sender in self._senders:
            party = sender.problem or self._teams.get(letters(sender.label))
            party = party or self._party(sender, found[sender], alone)
            if isinstance(party, str):
                private = label_of(sender.people[0])
                unclear.append(Candidate([sender], private=private, problem=party))
                continue
            if sender.bot and not party.owner:
                party = replace(party, owner=sender.bot.owner or "")
            candidate = by_party.setdefault(party, Candidate())
            candidate.senders.append(sender)
            candidate.by_name |= any(each.by_name for each in found.get(sender, ()))
        return by_party, unclear

    def _party(self, sender: Sender, found: list[Identity], alone: Counter[Record]) -> Party | str:
        """Or why that is unclear. `alone` counts the members who sent under their own ids."""
        for person, each in zip(sender.people, found, strict=True):
            if each.person is None:
                return self._question(person, each)
        numbers = tuple(dict.fromkeys(each.number for each in found))
        if len(fixed := {self._fixed.get(n) for n in numbers}) == 1 and (party := fixed.pop()):
            return party
        person, records = self._register.people[numbers[0]], self._register.records_of(numbers[0])
        if sender.lists_members or len(records) != 1 or len(records[0].members) == 1:
            return Party(numbers)
        is_own_name = not sender.people[0].name or may_be_named(person, sender.label)
        if self._has_roster and (is_own_name or alone[records[0]] > 1):
            return Party(numbers)
        if alone[records[0]] > 1:
            return (
                f"Several members of {records[0].owner} have each sent an upload. Give the roster "
                "with --roster: they stay one entrant if it has them in a column named team."
            )
        return Party(records[0].members)

    def _question(self, person: Person, found: Identity) -> str:
        records = (
            r for one in found.candidates for r in self._register.records_of(one.number or 0)
        )
        owners = " or ".join(list(dict.fromkeys(f'"{each.owner}"' for each in records))[:4])
        owners = owners or "someone of that name on the roster"
        return printable(
            f"It is unclear whether {label_of(person)} is {owners}. "
            "Give a roster with ids or emails (--roster), with the earlier download too. Or add "
            "a column named owner to the roster, and write the right owner in this person's row."
        )

    def _join(self, candidate: Candidate, record: Record, party: Party) -> None:
        people, before = self._register.people, set(record.members)
        self._register.set_members(record, party)
        candidate.record, first = record, people[party.members[0]]
        were_known = any(people[number].on_roster or people[number].ids for number in before)
        if self._register.has_sent(record) and were_known and before != set(party.members):
            members = ", ".join(label_of(people[number]) for number in party.members)
            candidate.notes.append(printable(f"Its members are now {members}."))
        if first.on_roster and party == Party(party.members[:1]):
            candidate.notes += (
                f"It came under the name {printable(each.label)}. If that is a group, give a "
                "roster with a group column, so that every member gets its mark."
                for each in candidate.senders
                if each.label and each.people[0].name and not may_be_named(first, each.label)
            )

    def _note_doubts(self, sent: dict[Record, Candidate]) -> None:
        register, guessed = self._register, []
        uses = Counter(letters(each.name) for each in register.people.values() if each.name)
        for record, candidate in sent.items():
            others = {
                each.owner: register.people[number]
                for number in record.members
                for each in register.records_of(number)
                if each is not record and register.has_sent(each)
            }
            notes = [
                f'{label_of(person)} also has an entry as "{owner}". If only one should play, '
                "`arena retire` takes the other out."
                for owner, person in others.items()
            ]
            first = register.people[record.members[0]]
            is_listed = first.on_roster or candidate.senders[0].lists_members
            if uses[letters(first.name)] > 1 and not is_listed:
                notes.append(
                    f"Another entrant is also named {first.name}. They are kept apart by their "
                    "ids. Give the roster with --roster to confirm who is who."
                )
            candidate.notes += map(printable, notes)
            by_file_name = any(one.by_name for each in candidate.senders for one in each.people)
            if candidate.by_name or by_file_name or not self._by_name.isdisjoint(record.members):
                guessed.append(printable(record.owner))
        if guessed:
            self.warnings.append(
                f"Recognised by name alone, for lack of a lasting id: {some(guessed, 5)}. "
                "To be sure, give each download its own roster with emails or ids. A gradebook "
                "takes a mark that only a name links to its row only with --by-name."
            )


def _with_senders_ids(rows: Sequence[RosterRow], senders: Sequence[Sender]) -> Iterator[RosterRow]:
    """A row's entry may be a sender's file, id or name. The two are then one person."""
    by_key = defaultdict(list)
    for sender in senders:
        items = [piece.item for sent in sender.attempts for piece in sent.pieces]
        ids = [value for _, value in sender.people[0].ids]
        for key in set(map(entry_key, (*items, *ids, sender.label))) - {""}:
            by_key[key].append(sender)
    for row in rows:
        if len(found := by_key.pop(entry_key(row.entry), [])) == 1:
            people = found[0].people
            people[0] = replace(row.person, ids=row.person.ids | people[0].ids)
            row = replace(row, person=people[0])
        yield row
