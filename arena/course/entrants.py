"""Keeps track of who is who, from one roster or download to the next."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

from arena.course.matching import (
    OWNER,
    Identity,
    in_assignment,
    is_linked,
    label_of,
    letters,
    match_people,
)
from arena.course.roster import RosterRow
from arena.course.sheet import find_columns
from arena.model.entrants import MAX_OWNER_LENGTH, Entrant, Id, Person
from arena.model.names import name_key, numbered, same_name
from arena.store.home import Store


@dataclass(frozen=True)
class Party:
    """People who enter together."""

    members: tuple[int, ...]
    name: str = ""
    """Of the team."""
    owner: str = ""
    """As the roster or an earlier import has it."""


@dataclass(eq=False)
class Record:
    """An entrant, while its members may still change."""

    owner: str
    members: tuple[int, ...]
    name: str
    alias: str | None = None


class Register:
    """A home's people and entrants, in memory until `entrants()` is saved."""

    def __init__(self, store: Store, game: str) -> None:
        entrants = store.entrants.all()
        numbers = [person.number or 0 for each in entrants for person in each.members]
        self._numbers = count(max(numbers, default=0) + 1)
        owners = [each.owner for each in store.bots.versions()]
        owners += (each.owner for each in store.bots.uploads(game) if each.status != "missing")
        owners += (key[1:] for key in store.entrants.sources() if key.startswith("/"))
        self._senders = {name_key(owner) for owner in owners if owner}
        self._memberships: dict[int, list[Record]] = defaultdict(list)
        self.people: dict[int, Person] = {}
        self.records: dict[str, Record] = {}
        self.dropped: list[str] = []
        """Owners who had sent nothing, and are now part of another entrant."""
        for each in entrants:
            self._put(
                Record(each.owner, tuple(map(self._add, each.members)), each.name, each.alias)
            )

    def _put(self, record: Record) -> Record:
        if old := self.records.get(name_key(record.owner)):
            self._unlist(old)
        self.records[name_key(record.owner)] = record
        for number in record.members:
            self._memberships[number].append(record)
        return record

    def _unlist(self, record: Record) -> None:
        for number in record.members:
            self._memberships[number].remove(record)

    def _add(self, person: Person) -> int:
        number = person.number or next(self._numbers)
        self.people[number] = replace(person, number=number)
        return number

    def recognise(
        self, people: Sequence[Person], *, sure: bool = False, senders: bool = False
    ) -> list[Identity]:
        """Each one's stored self, with what is new added. If `sure`, an unclear one is new."""
        labels: dict[int, set[tuple[str, str]]] = {number: set() for number in self.people}
        for key, record in self.records.items():
            if len(record.members) == 1:
                labels[record.members[0]].add((OWNER, key))
        known = [replace(each, ids=each.ids | labels[n]) for n, each in self.people.items()]
        people, added, found = in_assignment(people, known), dict[Person, int](), []
        for person, match in zip(people, match_people(people, known), strict=True):
            if match.candidates and not sure:
                found.append(match)
                continue
            number = match.person.number if match.person else added.get(person)
            fresh = replace(person, ids=frozenset(id for id in person.ids if id[0] != OWNER))
            if number is not None:
                old = self.people[number]
                timed = fresh if _tells_deadline(fresh, old) else old
                # A spreadsheet writes "?" for each letter that its encoding lacks.
                is_newer = fresh.on_roster and "?" not in fresh.name
                fresh = replace(
                    fresh if fresh.on_roster else old,
                    name=(fresh.name or old.name) if is_newer else (old.name or fresh.name),
                    ids=old.ids | fresh.ids,
                    team=fresh.team if _tells_team(fresh) else old.team,
                    number=number,
                    deadline=timed.deadline,
                    replaces=timed.replaces,
                    by_name=_linked_by_name(person, old, match, is_sender=senders),
                )
            number = self._add(fresh)
            if person.ids:
                added[person] = number
            found.append(Identity(self.people[number], by_name=match.by_name))
        return found

    def recognise_rows(self, rows: Sequence[RosterRow], *, sure: bool = False) -> list[Identity]:
        owners = [{(OWNER, name_key(row.owner))} if row.owner else set() for row in rows]
        pairs = zip((row.person for row in rows), owners, strict=True)
        return self.recognise([replace(one, ids=one.ids | ids) for one, ids in pairs], sure=sure)

    def records_of(self, number: int) -> list[Record]:
        """Those that have sent something, or else the others."""
        own = self._memberships[number]
        return list(filter(self.has_sent, own)) or own

    def has_sent(self, record: Record) -> bool:
        return name_key(record.owner) in self._senders

    def teams(self) -> dict[str, Party]:
        """The roster's teams and groups, by the letters of their names."""
        members = defaultdict(list)
        for number, person in self.people.items():
            members[letters(person.team)].append(number)
        return {key: Party(tuple(m), self.people[m[-1]].team) for key, m in members.items() if key}

    def take_owners(self, rows: Sequence[RosterRow]) -> None:
        """From a roster that gives each file its owner. Its word is final."""
        members = defaultdict(list)
        for row, found in zip(rows, self.recognise_rows(rows, sure=True), strict=True):
            members[row.owner].append(found.number)
        for owner, listed in members.items():
            numbers = tuple(dict.fromkeys(listed))
            name = owner if numbers[1:] else self.people[numbers[0]].name
            self._put(Record(owner, numbers, name or owner))

    def assign(self, parties: Iterable[Party]) -> dict[Party, Record]:
        """A record for each, and never the same for two. New members are the caller's to set."""
        named = defaultdict(list)
        for record in self.records.values():
            named[letters(record.name)].append(record)

        def related(party: Party) -> list[Record]:
            found = [each for number in party.members for each in self._memberships[number]]
            found += filter(None, [self.records.get(name_key(party.owner))])
            return list(dict.fromkeys(found + (named[letters(party.name)] if party.name else [])))

        waiting, found = {party: related(party) for party in parties}, dict[Party, Record]()
        for must_have_sent, fits in (
            (True, _same_members),
            (False, lambda party, record: same_name(party.owner, record.owner)),
            (True, self._same_team),
            (True, self._grown_or_shrunk),
            (False, _same_members),
        ):
            free = set(filter(self.has_sent if must_have_sent else None, self.records.values()))
            free -= set(found.values())
            options = {
                party: [each for each in records if each in free and fits(party, each)]
                for party, records in waiting.items()
            }
            suitors = Counter(chain(*options.values()))
            for party, each in options.items():
                if each and suitors[each[0]] == 1 and (len(each) == 1 or fits is _same_members):
                    found[party] = each[0]
                    del waiting[party]
        return found | {party: self.new_record(party) for party in waiting}

    def _same_team(self, party: Party, record: Record) -> bool:
        """A name such as "Group 1" may be given to other people later."""
        if not party.name or letters(party.name) != letters(record.name):
            return False
        was_unknown = not any(self.people[number].on_roster for number in record.members)
        return was_unknown or not set(party.members).isdisjoint(record.members)

    def _grown_or_shrunk(self, party: Party, record: Record) -> bool:
        """The owner names the private folder, so it never passes from those that it names."""
        new, old = set(party.members), set(record.members)
        if not new <= old:
            return new >= old
        named = {number for number in old if _is_named_for(record.owner, self.people[number])}
        return not named or not named.isdisjoint(new)

    def new_record(self, party: Party) -> Record:
        first, *others = party.members
        label = self._names(party) if others else label_of(self.people[first])
        wish = (party.owner or party.name or label)[:MAX_OWNER_LENGTH]
        owner = next(each for each in numbered(wish) if name_key(each) not in self.records)
        return self._put(Record(owner, party.members, party.name or self._names(party)))

    def set_members(self, record: Record, party: Party) -> None:
        keeps_name = party.members[1:] and _same_members(party, record)
        record.name = party.name or (record.name if keeps_name else self._names(party))
        self._unlist(record)
        record.members = party.members
        for number in record.members:
            self._memberships[number].append(record)

    def _names(self, party: Party) -> str:
        people = (self.people[number] for number in party.members)
        return " + ".join(each.name or label_of(each) for each in people)

    def drop_idle(self, current: Collection[Record]) -> None:
        """Forget owners who never sent anything, if all their members are now in other entrants."""
        placed = {number for record in current for number in record.members}
        for key, each in list(self.records.items()):
            if each not in current and not self.has_sent(each) and placed >= set(each.members):
                self._unlist(self.records.pop(key))
                self.dropped.append(each.owner)

    def entrants(self) -> list[Entrant]:
        return [
            Entrant(each.owner, tuple(self.people[n] for n in each.members), each.name, each.alias)
            for each in self.records.values()
        ]


def _linked_by_name(new: Person, old: Person, match: Identity, *, is_sender: bool) -> frozenset[Id]:
    """The ids of the two that only a name ties to the upload. A roster's owner settles it."""
    if new.by_name:
        return new.by_name
    if OWNER in dict(new.ids) or (not match.by_name and is_linked(new, old)):
        return old.by_name - new.ids
    if is_sender:
        return old.ids - new.ids - (frozenset() if match.by_name else old.by_name)
    return old.by_name | new.ids - old.ids


def _same_members(party: Party, record: Record) -> bool:
    return set(party.members) == set(record.members)


def _is_named_for(owner: str, person: Person) -> bool:
    parts = {*name_key(owner).split(" + "), name_key(owner).rpartition(" (")[2].removesuffix(")")}
    return not parts.isdisjoint([name_key(person.name), *(value for _, value in person.ids)])


def _tells_team(person: Person) -> bool:
    """An empty cell takes them out of their team. A roster with no such column does not."""
    return bool(person.team or {"team", "group"} & find_columns(list(person.columns)).keys())


def _tells_deadline(fresh: Person, old: Person) -> bool:
    """Moodle's worksheet does not take away what a column named deadline gave."""
    if fresh.deadline is None:
        return False
    is_moodles, was_given = fresh.replaces is None, old.replaces is not None
    return not (is_moodles and was_given and (old.deadline or 0) >= fresh.deadline)
