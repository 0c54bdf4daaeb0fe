"""From entries to people: each member of a team has the team's result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from arena.course.marks.rows import Row
from arena.course.marks.rule import Mark
from arena.course.matching import label_of
from arena.model.entrants import Person
from arena.model.names import name_key

Entry = tuple[Row, Mark | None]


@dataclass(frozen=True)
class PersonResult:
    person: Person
    row: Row
    """The entry that counts for them."""
    mark: Mark | None
    conflict: Sequence[Mark] = ()
    """Different marks, from entrants that they are all part of. Only the organiser can choose."""

    @property
    def value(self) -> Decimal | None:
        return self.mark.value if self.mark and not self.conflict else None

    @property
    def reason(self) -> str:
        """Why they have no mark."""
        if self.conflict:
            return "part of " + " and ".join(mark.row.name for mark in self.conflict)
        return self.mark.reason if self.mark else ""


def person_results(entries: Sequence[Entry]) -> list[PersonResult]:
    """In order of name."""
    own: dict[Person, list[Entry]] = defaultdict(list)
    for row, mark in entries:
        for person in row.members:
            own[person].append((row, mark))
    results = []
    for person in sorted(own, key=lambda person: name_key(label_of(person))):
        first, *others = sorted(own[person], key=_precedence, reverse=True)
        best: dict[str, Mark] = {}
        for row, mark in (first, *others):
            if mark and mark.steps and row.retired == first[0].retired:
                best.setdefault(name_key(row.owner or ""), mark)
        differ = len({mark.value for mark in best.values()}) > 1
        results.append(PersonResult(person, *first, list(best.values()) if differ else ()))
    return results


def _precedence(entry: Entry) -> tuple[object, ...]:
    """The best earned mark. A fixed mark never stands in for a bot that has yet to play."""
    row, mark = entry
    return (
        bool(row.version),
        not row.retired,
        bool(mark and mark.steps),
        row.status == "disqualified",
        row.status != "missing",
        -1 if not mark or mark.value is None else mark.value,
    )
