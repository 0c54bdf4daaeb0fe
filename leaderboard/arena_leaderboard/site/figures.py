"""The figures and plots behind the pages, worked out once for all bots."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from arena_leaderboard.profile import (
    HeadToHead,
    Histories,
    Meetings,
    Point,
    Rivals,
    par_score,
    score_ends,
)
from arena_leaderboard.ranking import Strengths, current_ids
from arena_leaderboard.site.content import BotPage, SiteContent
from arena_leaderboard.site.rendering import file_stem
from arena_leaderboard.standings import BAR_SIGMAS, Standing, bar_ends, decimals, estimate

MAX_OPPONENTS = 60
"""On one bot's page: the nearest in rank. Without a bound, a site grows with the bots squared."""


@dataclass(frozen=True)
class Scale:
    """Places are percentages, so that a plot fits any width."""

    low: float
    high: float
    step: float

    @classmethod
    def spanning(cls, values: Iterable[float], *, least_step: float = 0) -> Self:
        """A scale of about five round steps."""
        listed = list(values) or [0]
        rough = max((max(listed) - min(listed)) / 5, least_step) or 0.1
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
        low = math.floor(min(listed) / step) * step
        return cls(low, max(math.ceil(max(listed) / step) * step, low + step), step)

    def at(self, value: float) -> float:
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        count = round((self.high - self.low) / self.step)
        values = [self.low + index * self.step for index in range(count + 1)]
        return [(self.at(value), f"{round(value, 12):z,.8g}") for value in values]

    def interval(self, row: Standing) -> tuple[float, float, float]:
        middle, error = estimate(row)
        reach = BAR_SIGMAS * error
        return self.at(middle - reach), self.at(middle), self.at(middle + reach)


def rating_scale(rows: Sequence[Standing]) -> Scale:
    estimates = [(row.matches, *estimate(row)) for row in rows]
    return Scale.spanning(bar_ends(estimates) + [middle for _, middle, _ in estimates])


@dataclass(frozen=True)
class HistoryPlot:
    matches: Scale
    rating: Scale
    line: str
    band: str
    last: float

    @classmethod
    def of(cls, history: Sequence[Point]) -> Self:
        rating = Scale.spanning(bar_ends(history) + [mu for _, mu, _ in history])
        matches = Scale.spanning([0, history[-1][0]], least_step=1)

        def points(side: int) -> list[str]:
            return [
                f"{matches.at(played)},{100 - rating.at(mu + side * BAR_SIGMAS * sigma):.1f}"
                for played, mu, sigma in history
            ]

        # The first point is doubled, so that a history of one match shows as a dot.
        line = points(0)[:1] + points(0)
        band = points(1) + points(-1)[::-1]
        return cls(matches, rating, " ".join(line), " ".join(band), history[-1][1])


@dataclass(frozen=True)
class Finishes:
    """How often a bot took each place at one table size, or else won, drew and lost."""

    seats: int
    counts: list[int]


class SiteRanking:
    """What the leaderboard does not need is worked out when a page first asks for it."""

    def __init__(self, content: SiteContent) -> None:
        self.rows = content.standings
        self.ranked = sum(not row.role for row in self.rows)
        self.roles = {each.name: each.role for each in content.entrants}
        self._order = {row.id: at for at, row in enumerate(self.rows)}
        self.is_duel = bool(self.rows) and all(row.duels for row in self.rows)
        self._results = results = content.results
        self.has_no_moves = bool(results.no_moves.any())
        self.for_score = results.objective == "score"
        self.par = par_score(self.rows)
        self.digits = f"z.{decimals(self.rows)}f"
        """The format of a figure."""
        self._entrants = content.entrants
        self._found = content.strengths or Strengths(results, current_ids(content.entrants))
        given = {(page.bot, page.version) for page in content.bot_pages}
        self.bot_pages = [*content.bot_pages] + [
            BotPage(file_stem(row.label), row.bot, row.version)
            for row in self.rows
            if (row.bot, row.version) not in given
        ]
        self.pages = {(each.bot, each.version): f"bots/{each.stem}.html" for each in self.bot_pages}

    @cached_property
    def rated(self) -> dict[int, Standing]:
        """Every version that has a rating, by id."""
        rated = {row.id: row for row in self.rows}
        if set(self._found.players.tolist()) - rated.keys():
            everyone = self._found.standings(self._entrants, all_versions=True, intervals=False)
            return {row.id: row for row in everyone} | rated
        return rated

    @cached_property
    def _versions(self) -> dict[str, list[Standing]]:
        versions = defaultdict(list)
        for row in sorted(self.rated.values(), key=lambda row: -row.version):
            versions[row.bot].append(row)
        return versions

    @cached_property
    def _histories(self) -> Histories:
        return Histories(self._found)

    @cached_property
    def _rivals(self) -> Rivals:
        return Rivals(self._found)

    @cached_property
    def _met(self) -> Callable[[int], dict[int, Meetings]]:
        return lru_cache(4)(self._rivals.of)  # A page goes row by row.

    def head_to_head(self, row: Standing, other: Standing) -> HeadToHead | None:
        met = self._met(row.id).get(other.id)
        return HeadToHead.of(met, self.par) if met else None

    def shade(self, pair: HeadToHead) -> int:
        """From 0, at par, to 4."""
        return min(int(abs(pair.value - pair.par) / self._shade_step), 4)

    @cached_property
    def _shade_step(self) -> float:
        if self.par is None:
            return 1 / 12
        # The median, since the penalties of one broken bot would leave all others pale.
        return float(np.median(abs(self._rivals.mean_scores - self.par))) / 2 or 1

    def opponents_scale(self, row: Standing) -> Scale:
        if not self.for_score:
            return Scale(0, 1, 0.5)
        pairs = (self.head_to_head(row, other) for other in self.opponents(row))
        return Scale.spanning(score_ends([pair for pair in pairs if pair]))

    def opponents(self, row: Standing) -> list[Standing]:
        met = [other for other in self.rows if other.id in self._met(row.id)]
        order = self._order
        nearest = sorted(met, key=lambda other: abs(order[other.id] - order[row.id]))
        return sorted(nearest[:MAX_OPPONENTS], key=lambda other: order[other.id])

    def history(self, row: Standing) -> HistoryPlot:
        return HistoryPlot.of(self._histories.of_score(row.id) or self._histories.of_rating(row.id))

    def versions(self, row: Standing) -> list[Standing]:
        """The rated versions of this bot, newest first."""
        return self._versions[row.bot]

    def finishes(self, row: Standing) -> list[Finishes]:
        if row.duels:
            return [Finishes(2, list(row.duels))]
        results = self._results
        own = results.players == row.id
        sizes, ranks = np.repeat(results.sizes, results.sizes)[own], results.ranks[own]
        return [
            Finishes(size, np.bincount(ranks[sizes == size] - 1, minlength=size).tolist())
            for size in np.unique(sizes).tolist()
        ]
