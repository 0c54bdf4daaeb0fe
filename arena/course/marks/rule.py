"""Each entry's mark under the rule, and whether the matches so far are enough to be sure of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal

from arena.course.marks.rows import Row, reference_names
from arena.course.marks.settling import MAX_MORE_MATCHES, RankEstimate, ScoreEstimate
from arena.model.marking import SCORE_DIGITS, MarkingRule, figure
from arena.tournament.result_set import ResultSet
from arena_leaderboard.ratings.converged import fit
from arena_leaderboard.standings import PROVISIONAL_MATCHES
from arena_protocol.text import plural


@dataclass(frozen=True)
class Doubt:
    tables: Literal["reference", "rated"]
    cause: str
    more: int | None
    """The matches at those tables that would settle it. None if no practical number would."""
    players: Sequence[int] = ()
    """For a rank: the versions near the same boundary, which must all play so many."""

    def __str__(self) -> str:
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


def signed(amount: Decimal) -> str:
    return ("-" if amount < 0 else "+") + figure(abs(amount))


def mark_rows(rule: MarkingRule, rows: Sequence[Row], result_set: ResultSet) -> list[Mark | None]:
    """One for each row. A sample or a reference bot has None, and takes no one's rank."""
    reference = reference_names(result_set)

    def is_entry(row: Row) -> bool:
        bot = row.version
        return not bot or not (bot.sample or (bot.name in reference and not row.owner))

    marker = _Marker(rule, [row for row in rows if is_entry(row)], result_set)
    return [marker.mark(row) if is_entry(row) else None for row in rows]


class _Marker:
    def __init__(self, rule: MarkingRule, rows: Sequence[Row], result_set: ResultSet) -> None:
        self._rule, self._result_set = rule, result_set
        self._ranked = [row.standing for row in rows if row.standing]
        self._places = {standing.id: place for place, standing in enumerate(self._ranked)}

    @cached_property
    def _ranks(self) -> RankEstimate:
        matches = [standing.matches for standing in self._ranked]
        return RankEstimate(fit(self._result_set.results), list(self._places), matches)

    @cached_property
    def _rank_needs(self) -> dict[int, dict[int, int | None]]:
        """By the last rank of each bonus."""
        lasts = {bonus.last_rank(len(self._ranked)) for bonus in self._rule.rank_bonus}
        return {last: self._ranks.matches_to_settle(last) for last in sorted(lasts)}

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
        score = ScoreEstimate.of(row.totals.reference) if rule.uses_score else None
        mean, scores = (score.mean, score.interval) if score else (0.0, (0.0, 0.0))
        ranks = self._ranks.interval(place) if rule.rank_bonus else (1, 1)

        def mark_at(score: float, rank: int) -> Decimal:
            return rule.apply(score, rank, field, late=row.late).mark

        # A boundary is none if the maximum, say, gives the same mark on both sides of it.
        boundaries = [
            edge
            for edge in (float(band.score) for band in rule.bands if band.score)
            if any(mark_at(edge - 10**-SCORE_DIGITS, at) != mark_at(edge, at) for at in ranks)
        ]
        doubts = list(_score_doubts(score, boundaries)) if score else []
        needs = {
            last: needs[place]
            for last, needs in self._rank_needs.items()
            if place in needs and any(mark_at(at, last) != mark_at(at, last + 1) for at in scores)
        }
        if needs:
            cause = (
                f"Its rank may be from {ranks[0]:,} to {ranks[1]:,}, and a bonus ends at rank "
                f"{' and '.join(map(str, needs))}."
            )
            more = None if None in needs.values() else max(filter(None, needs.values()))
            near = [self._ranked[at].id for last in needs for at in self._rank_needs[last]]
            doubts.append(Doubt("rated", cause, more, near))
        total = rule.apply(mean, place + 1, field, late=row.late)
        interval = mark_at(scores[0], ranks[1]), mark_at(scores[1], ranks[0])
        return Mark(row, total.mark, "", total.steps, interval, doubts)


def _score_doubts(score: ScoreEstimate, boundaries: Sequence[float]) -> Iterator[Doubt]:
    causes = []
    if score.matches < PROVISIONAL_MATCHES:
        causes.append(
            f"It has only {plural(score.matches, 'reference match', 'reference matches')}."
        )
    if near := score.near(boundaries):
        low, high = score.interval
        causes.append(
            f"Its reference score may be from {low:.3f} to {high:.3f}, and a band starts at "
            f"{' and '.join(f'{edge:g}' for edge in near)}."
        )
    if causes:
        yield Doubt("reference", " ".join(causes), score.matches_to_settle(boundaries))
