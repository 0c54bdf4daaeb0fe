"""Which known person a row or an upload is about. Ids decide; a name only where no id can."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from arena.course.sheet import ID_KINDS
from arena.model.entrants import Id, Person
from arena.model.names import name_key

MOODLE = "moodle"
"""A participant's number holds for one assignment. It is stored with that one: "moodle 2"."""
OWNER = "owner"
"""The kind of id with which a roster names an owner outright."""
_MAX_SHARERS = 100
"""A name or an id that more people share tells nothing, and each pair would have to be compared."""
_GROUPED = re.compile(r"\d{1,3}([,. ]\d{3})+")
_MAX_WORDS = 12
"""A name of more words is compared only in the order in which it is written."""


@dataclass(frozen=True)
class Identity:
    """Who someone is, among the known people. With no person and no candidates, they are new."""

    person: Person | None = None
    candidates: tuple[Person, ...] = ()
    """Who it may be, if the evidence is unclear."""
    by_name: bool = False

    @property
    def number(self) -> int:
        """Of a person who is stored."""
        assert self.person and self.person.number
        return self.person.number


def match_people(people: Sequence[Person], known: Sequence[Person]) -> list[Identity]:
    """For all the people of one file at once, since no two of them can be the same person."""
    people = in_assignment(people, known)
    # Rows with the same ids are one person. With no id, each row is its own.
    keys: list[Hashable] = [each if each.ids else at for at, each in enumerate(people)]
    distinct = dict(zip(keys, people, strict=True))
    uses = Counter(id for each in distinct.values() for id in each.ids)
    waiting = {
        key: replace(each, ids=frozenset(id for id in each.ids if uses[id] == 1))
        for key, each in distinct.items()
    }
    free, matches = dict(enumerate(known)), dict[Hashable, Identity]()
    for clues, fits, by_name in _STEPS:
        index = defaultdict(set)
        for at, person in free.items():
            for clue in clues(person):
                index[clue].add(at)
        found = {}
        for key, each in waiting.items():
            near = {at for c in clues(each) if len(index[c]) <= _MAX_SHARERS for at in index[c]}
            found[key] = [at for at in sorted(near) if fits(each, free[at])]
        suitors = Counter(at for options in found.values() for at in options)
        for key, options in found.items():
            if len(options) == 1 and suitors[options[0]] == 1 and fits is not _in_doubt:
                matches[key] = Identity(free.pop(options[0]), by_name=by_name)
            elif options:
                matches[key] = Identity(candidates=tuple(known[at] for at in options))
        waiting = {key: each for key, each in waiting.items() if key not in matches}
    guessed = [key for key, match in matches.items() if match.by_name]
    for key in guessed if len(guessed) == 1 else ():
        if (other := matches[key].person) and _may_be_namesakes(distinct[key], other):
            matches[key] = Identity(candidates=(other,))
    return [matches.get(key, Identity()) for key in keys]


def _may_be_namesakes(one: Person, other: Person) -> bool:
    """In a new Moodle assignment, many names come back with new numbers. One proves nothing."""
    return all(
        not each.on_roster and any(kind.startswith(MOODLE) for kind, _ in each.ids)
        for each in (one, other)
    )


def in_assignment(people: Sequence[Person], known: Sequence[Person]) -> list[Person]:
    """With Moodle's numbers under the assignment in which they were seen before, or a new one."""
    earlier = defaultdict(list)
    for person in known:
        for kind, value in person.ids:
            if kind.startswith(MOODLE):
                earlier[value].append((kind, person))
    votes = Counter(
        kind
        for each in people
        for own_kind, value in each.ids
        for kind, person in earlier[value][:_MAX_SHARERS]
        if own_kind == MOODLE and _names_allow(each, person)
    )
    kinds = {kind for pairs in earlier.values() for kind, _ in pairs} - {MOODLE}
    numbers = [int(kind.removeprefix(MOODLE)) for kind in kinds]
    kind = max(
        sorted(votes), key=votes.__getitem__, default=f"{MOODLE} {max(numbers, default=0) + 1}"
    )
    return [
        replace(each, ids=frozenset((kind if k == MOODLE else k, value) for k, value in each.ids))
        for each in people
    ]


def label_of(person: Person) -> str:
    """Their name and their best id."""
    kinds = [*ID_KINDS, *sorted(kind for kind, _ in person.ids if kind.startswith(MOODLE))]
    best = next((value for kind in kinds for k, value in sorted(person.ids) if k == kind), "")
    return f"{person.name} ({best})" if person.name and best else person.name or best


def letters(name: str) -> str:
    """What is left of a name in any system's file names."""
    return "".join(_words(name))


def may_be_named(person: Person, name: str) -> bool:
    """Canvas runs a name together, with the last name first, and may lose accented letters."""
    return not _spellings(person.name).isdisjoint(_spellings(name))


@lru_cache(4096)
def _spellings(name: str) -> frozenset[str]:
    """A name that is not in Latin letters has only the one."""
    forms = (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
    plain = (form.encode("ascii", "ignore").decode() for form in forms)
    return frozenset(each for form in (name, *plain) for each in rotations(form))


@lru_cache(4096)  # One name is compared with many.
def _words(name: str) -> tuple[str, ...]:
    return tuple(filter(None, (re.sub(r"[\W_]", "", word) for word in name_key(name).split())))


def rotations(name: str) -> set[str]:
    """Its letters, from each of its words on."""
    words = _words(name)
    turns = len(words) if len(words) <= _MAX_WORDS else 1
    return {"".join(words[at:] + words[:at]) for at in range(turns)}


def _names_allow(one: Person, other: Person) -> bool:
    # Moodle may put a group's name in front.
    short, long = sorted((letters(one.name), letters(other.name)), key=len)
    return long.endswith(short) or may_be_named(one, other.name)


def _plain(id: Id) -> Id:
    """A spreadsheet drops the zeros in front of a number, and may group its thousands."""
    kind, value = id
    value = re.sub(r"\D", "", value) if _GROUPED.fullmatch(value) else value
    return kind, value.lstrip("0") if value.isdigit() else value


def _ids(person: Person) -> set[Id]:
    return set(map(_plain, person.ids))


def _conflicts(one: Person, other: Person) -> set[str]:
    """The kinds of id that both have, with no value in common."""
    kinds = {kind for kind, _ in one.ids} & {kind for kind, _ in other.ids}
    return kinds - {kind for kind, _ in _ids(one) & _ids(other)} - {OWNER}


def _same_id(one: Person, other: Person) -> bool:
    conflicts, shared = _conflicts(one, other), {kind for kind, _ in _ids(one) & _ids(other)}
    if "canvas" in conflicts | shared:
        return "canvas" in shared
    return not conflicts or (_names_allow(one, other) and shared != {OWNER})


def _values(person: Person) -> set[str]:
    """Systems call one id by different names, and a login is often the start of an email."""
    values = {value for kind, value in _ids(person) if kind in (*ID_KINDS, "file")}
    return values | {value.partition("@")[0] for value in values}


def is_linked(other: Person, known: Person) -> bool:
    """Whether `other`, who was found to be `known`, has an id that is tied to their upload."""

    def values(ids: frozenset[Id]) -> set[str]:
        return {_plain(id)[1].partition("@")[0] for id in ids}

    return not known.by_name or bool(values(other.ids) & values(known.ids - known.by_name))


def _same_value(one: Person, other: Person) -> bool:
    return _names_allow(one, other) and _conflicts(one, other) <= {"sid", "id"}


def _renamed(one: Person, other: Person) -> bool:
    """A new surname often brings a new login and email. The roster's student number stays."""
    shares_a_name = not set(_words(one.name)).isdisjoint(_words(other.name))
    return one.on_roster and other.on_roster and shares_a_name and _in_doubt(one, other)


def _in_doubt(one: Person, other: Person) -> bool:
    """For two with one student number. A roster's owner has answered the question."""
    return "canvas" not in _conflicts(one, other) and OWNER not in dict(one.ids)


def _student_numbers(person: Person) -> set[Id]:
    return {id for id in _ids(person) if id[0] == "sid"}


def _same_name(one: Person, other: Person) -> bool:
    return not _conflicts(one, other)


def _same_letters(one: Person, other: Person) -> bool:
    return _same_name(one, other) and 1 in (len(_words(one.name)), len(_words(other.name)))


_STEPS: list[
    tuple[Callable[[Person], Iterable[Hashable]], Callable[[Person, Person], bool], bool]
] = [
    (_ids, _same_id, False),
    (_values, _same_value, False),
    (_student_numbers, _renamed, False),
    (_student_numbers, _in_doubt, False),
    (lambda person: {letters(person.name)} - {""}, _same_name, True),
    (lambda person: rotations(person.name), _same_letters, True),
]
