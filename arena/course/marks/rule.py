"""Each entry's mark under the rule, whether more matches could change it, and whose it is."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from statistics import NormalDist
from typing import Literal

import numpy as np

from arena.course.marks.results import Row
from arena.course.marks.totals import ReferenceScore
from arena.course.matching import label_of
from arena.model.entrants import Person
from arena.model.marking import SCORE_DIGITS, MarkingRule, figure
from arena.model.names import name_key
from arena.tournament.result_set import ResultSet
from arena_leaderboard.ranking import APART_ERRORS, Strengths, current_ids
from arena_leaderboard.standings import PROVISIONAL_MATCHES, Standing
from arena_protocol.text import plural

CHANCE = 0.8
"""That the matches advised do settle a mark."""
_STEPS = (10, 20, 30, 50, 70, 100, 150, 200, 300, 400, 500, 700, 1000, 1500, 2000, 3000, 4000, 5000)
"""Round numbers, since the estimate is no finer."""
MAX_MORE_MATCHES = _STEPS[-1]
"""For one bot. More is not practical."""
_ERRORS = 1.96


@dataclass(frozen=True)
class Estimate:
    """A measured figure: a reference score, or the lead in rating over a rival."""

    value: float
    margin: float
    """Half of its 95% interval."""
    matches: int

    @classmethod
    def of(cls, score: ReferenceScore) -> "Estimate":
        """A few matches say little of the spread, so they are given the widest."""
        few = score.matches < PROVISIONAL_MATCHES
        mean, (low, high) = score.mean or 0.0, score.bounds
        error = (high - low) / 2 / math.sqrt(score.matches) if few else score.error or 0
        # What never happened in n matches may still happen 3 times in n.
        unseen = 3 * max(high - mean, mean - low) / score.matches
        return cls(mean, max(_ERRORS * error, unseen, 10**-SCORE_DIGITS / 2), score.matches)

    def near(self, boundaries: Sequence[float]) -> list[float]:
        return [edge for edge in boundaries if -self.margin < edge - self.value <= self.margin]

    def matches_to_settle(self, boundaries: Sequence[float]) -> int | None:
        """That take the interval clear of every boundary. None if no practical number would.

        The value moves as the interval shrinks, so the usual square-root rule would succeed only
        about half of the time.
        """
        for more in _STEPS:
            old = self.matches / (self.matches + more)
            later = NormalDist(self.value, self.margin / _ERRORS * math.sqrt(1 - old))
            margin = self.margin * math.sqrt(old)
            chance = sum(
                max(0.0, later.cdf(high - margin) - later.cdf(low + margin))
                for low, high in pairwise([-math.inf, *sorted(boundaries), math.inf])
            )
            if chance >= CHANCE and self.matches + more >= PROVISIONAL_MATCHES:
                return more
        return None


class Ranks:
    """Of `rows`, best first, among themselves. A place is an index into them."""

    def __init__(self, strengths: Strengths, rows: Sequence[Standing]) -> None:
        self._rows, ids = rows, [row.id for row in rows]
        self._gap, error = strengths.gaps(ids)
        self._margin = self._luck = APART_ERRORS * error
        if strengths.results.copies:
            self._luck = APART_ERRORS * strengths.gaps(ids, luck_only=True)[1]
        shown = np.array([row.rank for row in rows])
        self._rank = np.searchsorted(shown, shown) + 1
        self._low, self._high = strengths.intervals(ids, self._rank, self._gap > self._margin)

    def rank(self, place: int) -> int:
        """Equal results share one."""
        return int(self._rank[place])

    def interval(self, place: int) -> tuple[int, int]:
        """The best rank and the worst, as the leaderboard finds them."""
        return self._low[place], self._high[place]

    def near(self, last_rank: int) -> list[int]:
        """The places that may be on either side of the line under that rank."""
        places = range(len(self._rows))
        return [at for at in places if self._low[at] <= last_rank < self._high[at]]

    def is_drawn(self, last_rank: int) -> bool:
        """Whether all near that line share a rank, and have only ever drawn."""
        near = [self._rows[at] for at in self.near(last_rank)]
        return all((row.rank, row.draws) == (near[0].rank, row.matches) for row in near)

    def _rival(self, place: int, last_rank: int) -> int | None:
        """The bot across that line that it is the hardest to tell from. None in a tie there."""
        peers, margin = np.flatnonzero(self._rank == self._rank[place]), self._margin[place]
        if peers[0] < last_rank <= peers[-1]:
            return None
        across = range(last_rank, len(self._rows)) if place < last_rank else range(last_rank)
        lead = self._gap[place] * (1 if place < last_rank else -1)
        unsure = (at for at in across if margin[at])
        return min(unsure, key=lambda at: lead[at] / margin[at], default=None)

    def rests_on_copies(self, place: int, last_rank: int) -> bool:
        """Whether most of the doubt about its lead is of a kind that no matches would shrink."""
        rival = self._rival(place, last_rank)
        return rival is not None and 2 * self._luck[place, rival] < self._margin[place, rival]

    def matches_to_settle(self, place: int, last_rank: int) -> int | None:
        if (rival := self._rival(place, last_rank)) is None:
            return None
        gap, margin = self._gap[place] * (1 if place < last_rank else -1), self._margin[place]
        matches = (self._rows[place].matches + self._rows[rival].matches) // 2
        return Estimate(float(gap[rival]), float(margin[rival]), matches).matches_to_settle([0])


@dataclass(frozen=True)
class Doubt:
    tables: Literal["reference", "rated"]
    cause: str
    more: int | None
    """The matches at those tables that would settle it. None if no practical number would."""
    players: Sequence[int] = ()
    """For a rank: the versions near the same boundary, which must all play so many."""
    lasting: bool = False
    """More matches would be copies, and so could change nothing."""

    def __str__(self) -> str:
        if self.lasting:
            return f"{self.cause} That rests on copies, which more matches would only repeat."
        if self.more is None:
            return f"{self.cause} Even {MAX_MORE_MATCHES:,} more matches may not settle it."
        return f"{self.cause} About {self.more:,} more {self.tables} matches should settle it."


@dataclass(frozen=True)
class Mark:
    row: Row
    value: Decimal | None
    reason: str = ""
    """Why there is no mark, or why it is a fixed one."""
    steps: Sequence[tuple[Decimal, str]] = ()
    interval: tuple[Decimal, Decimal] | None = None
    """The marks at the two ends of the 95% intervals of its score and rank."""
    doubts: Sequence[Doubt] = ()
    awaits_play: bool = False

    @property
    def sum(self) -> str:
        parts = (f"{signed(amount)} ({words})" for amount, words in self.steps)
        return " ".join(parts).removeprefix("+") or self.reason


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


def signed(amount: Decimal) -> str:
    return ("-" if amount < 0 else "+") + figure(abs(amount))


def mark_rows(rule: MarkingRule, rows: Sequence[Row], result_set: ResultSet) -> list[Entry]:
    """A sample or a reference bot has no mark, and takes no one's rank."""

    def is_entry(row: Row) -> bool:
        return not row.version or row.name not in result_set.roles

    marker = _Marker(rule, [row for row in rows if is_entry(row)], result_set)
    return [(row, marker.mark(row) if is_entry(row) else None) for row in rows]


class _Marker:
    def __init__(self, rule: MarkingRule, rows: Sequence[Row], result_set: ResultSet) -> None:
        self._rule, self._result_set = rule, result_set
        self._for_score = result_set.ladder.config.objective == "score"
        require_unit = rule.require_game_units if self._for_score else rule.require_shares
        require_unit(result_set.ladder.config.title)
        self._ranked = [row.standing for row in rows if row.standing]
        self._places = {standing.id: place for place, standing in enumerate(self._ranked)}

    @cached_property
    def _ranks(self) -> Ranks:
        field = current_ids(self._result_set.entrants)
        return Ranks(Strengths(self._result_set.results, field), self._ranked)

    @cached_property
    def _with_chance(self) -> Collection[int]:
        """The versions that have a rated match which is no copy."""
        results = self._result_set.results
        return results.only(results.times == 1).played()

    def mark(self, row: Row) -> Mark:
        rule = self._rule
        if row.status in ("missing", "refused", "disqualified"):
            reason = "late, and left out" if row.late_left_out and not row.version else row.status
            return Mark(row, getattr(rule, row.status), reason)
        if row.status == "retired" or not row.version:
            return Mark(row, None, row.status)
        if rule.rank_bonus and not row.standing:
            return Mark(row, None, "no rated matches", awaits_play=True)
        if rule.uses_score and not row.totals.reference.matches:
            return Mark(row, None, "no reference matches", awaits_play=True)
        return self._earned(row, self._places.get(row.version.id, 0))

    def _earned(self, row: Row, place: int) -> Mark:
        rule, field = self._rule, len(self._ranked)
        score = Estimate.of(row.totals.reference) if rule.uses_score else None
        mean, margin = (score.value, score.margin) if score else (0.0, 0.0)
        scores = mean - margin, mean + margin
        if not self._for_score:
            scores = max(0.0, scores[0]), min(1.0, scores[1])
        ranks = self._ranks.interval(place) if rule.rank_bonus else (1, 1)

        def mark_at(score: float, rank: int) -> Decimal:
            return rule.apply(score, rank, field, late=row.late).mark

        # A boundary is none if the maximum, say, gives the same mark on both sides of it.
        boundaries = [
            edge
            for edge in (float(band.score) for band in rule.bands if band.score or self._for_score)
            if any(mark_at(edge - 10**-SCORE_DIGITS, at) != mark_at(edge, at) for at in ranks)
        ]
        lasts = [
            last
            for last in sorted({bonus.last_rank(field) for bonus in rule.rank_bonus})
            if ranks[0] <= last < ranks[1]
            and not self._ranks.is_drawn(last)
            and any(mark_at(at, last) != mark_at(at, last + 1) for at in scores)
        ]
        doubts = list(_score_doubts(row.totals.reference, scores, boundaries)) if score else []
        doubts += [self._rank_doubt(place, lasts)] if lasts else []
        rank = self._ranks.rank(place) if rule.rank_bonus else 1
        total = rule.apply(mean, rank, field, late=row.late)
        interval = mark_at(scores[0], ranks[1]), mark_at(scores[1], ranks[0])
        return Mark(row, total.mark, "", total.steps, interval, doubts)

    def _rank_doubt(self, place: int, lasts: Sequence[int]) -> Doubt:
        low, high = self._ranks.interval(place)
        cause = (
            f"Its rank may be from {low:,} to {high:,}, and a bonus ends at rank "
            f"{' and '.join(map(str, lasts))}."
        )
        on_copies = any(self._ranks.rests_on_copies(place, last) for last in lasts)
        if on_copies or self._ranked[place].id not in self._with_chance:
            return Doubt("rated", cause, None, lasting=True)
        needs = [self._ranks.matches_to_settle(place, last) for last in lasts]
        near = [self._ranked[at].id for last in lasts for at in self._ranks.near(last)]
        # An expected score needs every opponent, and neighbours may have only copies to play.
        if self._for_score or self._result_set.results.copies:
            near = list(self._places)
        return Doubt("rated", cause, max(filter(None, needs)) if all(needs) else None, near)


def _score_doubts(
    reference: ReferenceScore, interval: tuple[float, float], boundaries: Sequence[float]
) -> Iterator[Doubt]:
    causes, score = [], Estimate.of(reference)
    if score.matches < PROVISIONAL_MATCHES:
        kind = "different reference" if reference.varied < score.matches else "reference"
        causes.append(f"It has only {plural(score.matches, f'{kind} match', f'{kind} matches')}.")
    if near := score.near(boundaries):
        low, high = interval
        causes.append(
            f"Its reference score may be from {low:.3f} to {high:.3f}, and a band starts at "
            f"{' and '.join(f'{edge:g}' for edge in near)}."
        )
    if causes and not reference.varied:
        yield Doubt("reference", " ".join(causes), None, lasting=True)
    elif causes:
        yield Doubt("reference", " ".join(causes), score.matches_to_settle(boundaries))


def person_results(entries: Sequence[Entry]) -> list[PersonResult]:
    """In order of name. Each member of a team has the team's result."""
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
