"""Keeps track of who is who, from one roster or download to the next."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

from arena.course.headings import find_columns
from arena.course.matching import OWNER, Match, in_assignment, label_of, letters, match_people
from arena.model.entrants import Entrant, Person
from arena.model.names import name_key

MAX_OWNER_LENGTH = 120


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
    def __init__(self, entrants: Sequence[Entrant], in_use: Collection[str]) -> None:
        """`in_use` has the owners who have sent something."""
        numbers = [person.number or 0 for each in entrants for person in each.members]
        self._numbers = count(max(numbers, default=0) + 1)
        self._in_use = set(map(name_key, in_use))
        self.people: dict[int, Person] = {}
        self.records: dict[str, Record] = {}
        for each in entrants:
            members = tuple(map(self._add, each.members))
            self.records[name_key(each.owner)] = Record(each.owner, members, each.name, each.alias)

    def _add(self, person: Person) -> int:
        number = person.number or next(self._numbers)
        self.people[number] = replace(person, number=number)
        return number

    def recognise(self, people: Sequence[Person], *, sure: bool = False) -> list[Match]:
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
                # A spreadsheet writes "?" for each letter that its encoding lacks.
                is_newer = fresh.on_roster and "?" not in fresh.name
                fresh = replace(
                    fresh if fresh.on_roster else old,
                    name=(fresh.name or old.name) if is_newer else (old.name or fresh.name),
                    ids=old.ids | fresh.ids,
                    team=fresh.team if _tells_team(fresh) else old.team,
                    number=number,
                )
            number = self._add(fresh)
            if person.ids:
                added[person] = number
            found.append(Match(self.people[number], by_name=match.by_name))
        return found

    def records_of(self, number: int) -> list[Record]:
        """Those that have sent something, or else the others."""
        own = [each for each in self.records.values() if number in each.members]
        return list(filter(self.has_sent, own)) or own

    def has_sent(self, record: Record) -> bool:
        return name_key(record.owner) in self._in_use

    def teams(self) -> dict[str, Party]:
        """The roster's teams and groups, by the letters of their names."""
        teams: dict[str, Party] = {}
        for number, person in self.people.items():
            if key := letters(person.team):
                members = teams[key].members if key in teams else ()
                teams[key] = Party((*members, number), person.team)
        return teams

    def set_owner(self, party: Party) -> None:
        """The roster's word is final."""
        name = party.owner if party.members[1:] else self.people[party.members[0]].name
        self.records[name_key(party.owner)] = Record(
            party.owner, party.members, name or party.owner
        )

    def assign(self, parties: Iterable[Party]) -> dict[Party, Record]:
        """A record for each, and never the same for two. New members are the caller's to set."""
        waiting, found = list(dict.fromkeys(parties)), dict[Party, Record]()
        sent = list(filter(self.has_sent, self.records.values()))
        everyone = list(self.records.values())
        for records, fits in (
            (sent, _same_members),
            (everyone, lambda party, record: name_key(party.owner) == name_key(record.owner)),
            (sent, self._same_team),
            (sent, self._grown_or_shrunk),
            (everyone, _same_members),
        ):
            taken = set(found.values())
            free = [each for each in records if each not in taken]
            options = {party: [each for each in free if fits(party, each)] for party in waiting}
            suitors = Counter(record for each in options.values() for record in each)
            for party, each in options.items():
                if each and suitors[each[0]] == 1 and (len(each) == 1 or fits is _same_members):
                    found[party] = each[0]
            waiting = [party for party in waiting if party not in found]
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
        people = [self.people[number] for number in party.members]
        names = " + ".join(each.name or label_of(each) for each in people)
        wish = party.owner or party.name or (names if people[1:] else label_of(people[0]))
        wish = owner = wish[:MAX_OWNER_LENGTH]
        for number in count(2):
            if name_key(owner) not in self.records:
                break
            owner = f"{wish} {number}"
        record = self.records[name_key(owner)] = Record(owner, party.members, party.name or names)
        return record

    def set_members(self, record: Record, party: Party) -> None:
        people = [self.people[number] for number in party.members]
        is_named = party.members[1:] and _same_members(party, record)
        names = (
            record.name if is_named else " + ".join(each.name or label_of(each) for each in people)
        )
        record.members, record.name = party.members, party.name or names

    def drop_idle(self, current: Collection[Record]) -> list[str]:
        """Forget owners who never sent anything, if all their members are now in other entrants."""
        placed = {number for record in current for number in record.members}
        idle = [
            key
            for key, record in self.records.items()
            if record not in current and not self.has_sent(record) and placed >= set(record.members)
        ]
        return [self.records.pop(key).owner for key in idle]

    def entrants(self) -> list[Entrant]:
        return [
            Entrant(each.owner, tuple(self.people[n] for n in each.members), each.name, each.alias)
            for each in self.records.values()
        ]


def _same_members(party: Party, record: Record) -> bool:
    return set(party.members) == set(record.members)


def _is_named_for(owner: str, person: Person) -> bool:
    parts = {*name_key(owner).split(" + "), name_key(owner).rpartition(" (")[2].removesuffix(")")}
    return not parts.isdisjoint([name_key(person.name), *(value for _, value in person.ids)])


def _tells_team(person: Person) -> bool:
    """An empty cell takes them out of their team. A roster with no such column does not."""
    return bool(person.team or {"team", "group"} & find_columns(list(person.columns)).keys())
