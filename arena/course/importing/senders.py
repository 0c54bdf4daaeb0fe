"""Turns a download's senders and the roster's rows into entrants."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from arena.bots.intake.advice import is_document
from arena.course.importing.download.parts import HandIn, Sender
from arena.course.importing.register import Party, Record, Register
from arena.course.matching import OWNER, Match, label_of, letters, match_people, may_be_named
from arena.course.roster import RosterRow, entry_key
from arena.errors import ArenaError
from arena.model.entrants import Person
from arena.model.names import name_key
from arena.wording import some
from arena_protocol.text import printable


@dataclass
class Claim:
    """What one entrant sent, or what came from someone who cannot be told."""

    record: Record | None
    senders: list[Sender] = field(default_factory=list)
    rows: list[RosterRow] = field(default_factory=list)
    problem: str | None = None
    notes: list[str] = field(default_factory=list)
    by_name: bool = False


def record_owners(register: Register, rows: Sequence[RosterRow]) -> None:
    """For a roster that gives each file its owner."""
    matches = register.recognise(list(map(_with_owner, rows)), sure=True)
    members = defaultdict(list)
    for row, match in zip(rows, matches, strict=True):
        members[row.owner].append(_number(match))
    for owner, numbers in members.items():
        register.set_owner(Party(tuple(dict.fromkeys(numbers)), owner=owner))


def senders_of_files(files: list[HandIn], rows: Sequence[RosterRow]) -> list[Sender]:
    """Takes out of `files` those that are named for a person's id or name, or for a team."""
    people = list(dict.fromkeys(row.person for row in rows))
    teams = {letters(person.team) for person in people} - {""}
    stems = [each.stems[0] for each in files]
    by_id = match_people([Person("", frozenset({("file", name_key(s))})) for s in stems], people)
    by_name = match_people([Person(stem.replace("_", " ")) for stem in stems], people)
    senders = []
    for sent, one, other in zip(list(files), by_id, by_name, strict=True):
        person, stem = one.person or other.person, sent.stems[0]
        if (person or letters(stem) in teams) and not is_document(sent.items[0]):
            files.remove(sent)
            senders.append(Sender("" if person else stem, [person or Person(stem)], [sent]))
    return senders


class Claims:
    def __init__(
        self, register: Register, rows: Sequence[RosterRow], senders: list[Sender]
    ) -> None:
        self._register, self._senders, self.warnings = register, senders, list[str]()
        self._has_roster = bool(rows)
        self._rows: dict[int, list[RosterRow]] = defaultdict(list)
        self._by_name: set[int] = set()
        rows = _with_senders_ids(rows, senders)
        for row, match in zip(rows, register.recognise(list(map(_with_owner, rows))), strict=True):
            if match.person is None:
                question = self._unclear(row.person, match)
                self.warnings.append(f"{row.where} is left out. {question}")
                for sender in senders:
                    if any(row.person.ids & each.ids for each in sender.people):
                        sender.problem = sender.problem or question
                continue
            self._rows[_number(match)].append(row)
            if match.by_name and row.person.ids:
                self._by_name.add(_number(match))
        self._teams = register.teams()
        self._fixed = self._fixed_parties()
        self._read_groups_in_names()

    def _read_groups_in_names(self) -> None:
        """Before version 4.1, Moodle has a copy of a team's upload for each member, under
        "Team-Member". But it names people's own uploads so too, in a download for their tutorial
        group. Only the files tell which this is."""
        people = self._register.people
        members = {
            key + letters(people[number].name): people[number]
            for key, team in self._teams.items()
            for number in team.members
            if people[number].name
        }
        found = [
            (sender, members[label])
            for sender in self._senders
            if (label := letters(sender.label)) in members and label not in self._teams
        ]
        hashes = defaultdict(set)
        for sender, member in found:
            hashes[letters(member.team)].add(_hash(sender))
        are_copies = all(len(each) == 1 for each in hashes.values())
        for sender, member in found:
            sender.is_copy = are_copies
            sender.label = member.team if are_copies else member.name
            sender.people = [replace(sender.people[0], name=member.name)]

    def _fixed_parties(self) -> dict[int, Party]:
        """For people whom the roster gives an owner, or a team that enters as one."""
        owners = defaultdict(list)
        fixed = {}
        for number, (row, *_) in self._rows.items():
            if row.owner:
                owners[row.owner].append(number)
            elif row.is_team and letters(row.person.team):
                fixed[number] = self._teams[letters(row.person.team)]
        for owner, numbers in owners.items():
            party = Party(tuple(numbers), owner * (len(numbers) > 1), owner)
            fixed |= dict.fromkeys(numbers, party)
        return fixed

    def settle(self, former_owners: Sequence[str]) -> list[Claim]:
        """`former_owners` has, for each sender, the owner of their bot of an earlier release."""
        register, claims, unclear = self._register, dict[Party, Claim](), list[Claim]()
        found = self._recognise()
        alone = Counter(
            record
            for sender, matches in zip(self._senders, found, strict=True)
            for match in matches[:1] * (not sender.lists_members)
            if match.person
            for record in register.records_of(_number(match))
        )
        for sender, matches, owner in zip(self._senders, found, former_owners, strict=True):
            party = sender.problem or self._party(sender, matches, alone)
            if isinstance(party, str):
                unclear.append(Claim(None, [sender], problem=party))
                continue
            party = replace(party, owner=party.owner or owner)
            claim = claims.setdefault(party, Claim(None))
            claim.senders.append(sender)
            claim.by_name |= any(match.by_name for match in matches)
        placed = {number for party in claims for number in party.members}
        idle: list[Record] = []
        for number in self._rows:
            if number not in placed and (number in self._fixed or not register.records_of(number)):
                claims.setdefault(self._fixed.get(number, Party((number,))), Claim(None))
            elif number not in placed:
                idle += register.records_of(number)
        for party, record in register.assign(claims).items():
            claims[party].record = record
            self._update(claims[party], record, party)
        records = {claim.record for claim in claims.values()}
        # Someone who has left a team still has a place.
        placed = {number for record in register.records.values() for number in record.members}
        listed = self._rows or [n for n, each in register.people.items() if each.on_roster]
        left = [Party((number,)) for number in listed if number not in placed]
        idle += map(register.new_record, left)
        everyone = [
            *claims.values(),
            *(Claim(each) for each in dict.fromkeys(idle) if each not in records),
        ]
        for claim in everyone:
            assert claim.record
            claim.rows = [row for n in claim.record.members for row in self._rows.get(n, ())]
            claim.notes += self._other_entries(claim.record) * bool(claim.senders)
        self._warn_of_names(everyone)
        return [*everyone, *unclear]

    def _recognise(self) -> list[list[Match]]:
        """No matches for a sender that is a team by name, since its id need not be a person's."""
        asked = [
            [] if each.problem or self._named_team(each) else each.people for each in self._senders
        ]
        matches = iter(self._register.recognise([each for people in asked for each in people]))
        return [[next(matches) for _ in people] for people in asked]

    def _named_team(self, sender: Sender) -> Party | None:
        return self._teams.get(letters(sender.label))

    def _party(self, sender: Sender, matches: list[Match], alone: Counter[Record]) -> Party | str:
        """Or why that is unclear."""
        if team := self._named_team(sender):
            return team
        for person, match in zip(sender.people, matches, strict=True):
            if match.person is None:
                return self._unclear(person, match)
        numbers = tuple(dict.fromkeys(map(_number, matches)))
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

    def _unclear(self, person: Person, match: Match) -> str:
        records = (
            each for one in match.candidates for each in self._register.records_of(one.number or 0)
        )
        owners = " or ".join(list(dict.fromkeys(f'"{each.owner}"' for each in records))[:4])
        owners = owners or "someone of that name on the roster"
        return printable(
            f"It is unclear whether {label_of(person)} is {owners}. "
            "Give a roster with ids or emails (--roster), with the earlier download too. Or add "
            "a column named owner to the roster, and write the right owner in this person's row."
        )

    def _update(self, claim: Claim, record: Record, party: Party) -> None:
        people, before = self._register.people, set(record.members)
        self._register.set_members(record, party)
        known = [n for n in before if people[n].on_roster or people[n].ids]
        if self._register.has_sent(record) and known and before != set(party.members):
            members = ", ".join(label_of(people[number]) for number in party.members)
            claim.notes.append(printable(f"Its members are now {members}."))
        for sender in claim.senders:
            person = people[party.members[0]]
            is_group = sender.people[0].name and not may_be_named(person, sender.label)
            if (
                is_group
                and person.on_roster
                and not (
                    party.members[1:]
                    or party.owner
                    or party.name
                    or sender.lists_members
                    or not sender.label
                )
            ):
                claim.notes.append(
                    printable(
                        f"It came under the name {sender.label}. If that is a group, give a roster "
                        "with a group column, so that every member gets its mark."
                    )
                )

    def _other_entries(self, record: Record) -> list[str]:
        register = self._register
        others = {
            each.owner: register.people[number]
            for number in record.members
            for each in register.records_of(number)
            if each is not record and register.has_sent(each)
        }
        return [
            printable(
                f'{label_of(person)} also has an entry as "{owner}". If only one should play, '
                "`arena retire` takes the other out."
            )
            for owner, person in others.items()
        ]

    def _warn_of_names(self, claims: Sequence[Claim]) -> None:
        records = [(each.record, each) for each in claims if each.record and each.senders]
        guessed = [
            record.owner
            for record, claim in records
            if claim.by_name or not self._by_name.isdisjoint(record.members)
        ]
        if guessed:
            names = printable(some(guessed, 5))
            self.warnings.append(
                f"Recognised by name alone, for lack of a lasting id: {names}. "
                "To be sure, give each download its own roster with emails or ids."
            )
        people = self._register.people
        uses = Counter(letters(each.name) for each in people.values() if each.name)
        for record, claim in records:
            person = people[record.members[0]]
            if (
                uses[letters(person.name)] > 1
                and not person.on_roster
                and not claim.senders[0].lists_members
            ):
                claim.notes.append(
                    f"Another entrant is also named {printable(person.name)}. They are kept apart "
                    "by their ids. Give the roster with --roster to confirm who is who."
                )


def _hash(sender: Sender) -> str | None:
    try:
        return sender.attempts[-1].read().snapshot.hash
    except ArenaError:
        return None  # Importing it tells why.


def _number(match: Match) -> int:
    assert match.person and match.person.number
    return match.person.number


def _with_owner(row: RosterRow) -> Person:
    owner = {(OWNER, name_key(row.owner))} if row.owner else set()
    return replace(row.person, ids=row.person.ids | owner)


def _with_senders_ids(rows: Sequence[RosterRow], senders: Sequence[Sender]) -> list[RosterRow]:
    """A row's entry may be a sender's file, id or name. The two are then one person."""
    by_key = defaultdict(list)
    for sender in senders:
        items = [item for attempt in sender.attempts for item in attempt.items]
        ids = [value for _, value in sender.people[0].ids]
        for key in {entry_key(each) for each in (*items, *ids, sender.label)} - {""}:
            by_key[key].append(sender)
    linked = []
    for row in rows:
        if len(found := by_key.pop(entry_key(row.entry), [])) == 1:
            person = replace(row.person, ids=row.person.ids | found[0].people[0].ids)
            row, found[0].people[0] = replace(row, person=person), person
        linked.append(row)
    return linked
