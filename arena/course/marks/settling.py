"""How many more matches would take a score or a rank clear of a boundary.

The true value may be nearer the boundary than the measured one, so the usual square-root rule
would succeed only about half of the time. These estimates allow for that.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from arena.course.marks.totals import ReferenceScore
from arena_leaderboard.ranking import APART_ERRORS
from arena_leaderboard.ratings.converged import Fit
from arena_leaderboard.standings import PROVISIONAL_MATCHES

CHANCE = 0.8
"""That the matches advised do settle it."""

_ERRORS = 1.96
_WIDEST_SPREAD = 0.5  # Of anything between 0 and 1.
_DRAWS = 400
_STEPS = (10, 20, 30, 50, 70, 100, 150, 200, 300, 400, 500, 700, 1000, 1500, 2000, 3000, 4000, 5000)
"""Round numbers, since the estimate is no finer."""
MAX_MORE_MATCHES = _STEPS[-1]
"""For one bot. More is not practical."""


@dataclass(frozen=True)
class ScoreEstimate:
    mean: float
    spread: float
    """The standard deviation of one match."""
    matches: int

    @classmethod
    def of(cls, score: ReferenceScore) -> "ScoreEstimate":
        """A few matches say little of the spread, so they are given the widest."""
        few = score.matches < PROVISIONAL_MATCHES
        spread = _WIDEST_SPREAD if few else (score.error or 0) * math.sqrt(score.matches)
        return cls(score.mean or 0.0, spread, score.matches)

    def _margin(self, matches: int) -> float:
        # What never happened in n matches may still happen 3 times in n.
        return max(_ERRORS * self.spread / math.sqrt(matches), 3 / matches)

    @property
    def interval(self) -> tuple[float, float]:
        """Of 95%."""
        margin = self._margin(self.matches)
        return max(0.0, self.mean - margin), min(1.0, self.mean + margin)

    def near(self, boundaries: Sequence[float]) -> list[float]:
        low, high = self.interval
        return [boundary for boundary in boundaries if low < boundary <= high]

    def matches_to_settle(self, boundaries: Sequence[float]) -> int | None:
        """None if no practical number would."""
        spread = self._margin(self.matches) * math.sqrt(self.matches) / _ERRORS

        def chance(more: int) -> float:
            total = self.matches + more
            if total < PROVISIONAL_MATCHES:
                return 0.0
            later = NormalDist(self.mean, spread * math.sqrt(1 / self.matches - 1 / total))
            margin = self._margin(total)
            return sum(
                max(0.0, later.cdf(high - margin) - later.cdf(low + margin))
                for low, high in pairwise([-math.inf, *sorted(boundaries), math.inf])
            )

        return next((more for more in _STEPS if chance(more) >= CHANCE), None)


class RankEstimate:
    """Of `ids`, best first, among themselves. A place is an index into them."""

    def __init__(self, fitted: Fit, ids: Sequence[int], matches: Sequence[int]) -> None:
        gap, self._error = fitted.gaps(ids)
        self._mu, self._matches = gap[:, 0], np.array(matches)
        stronger, places = gap > APART_ERRORS * self._error, np.arange(len(ids))
        self._low = np.minimum(places, stronger.sum(axis=0)) + 1
        self._high = np.maximum(places + 1, len(ids) - stronger.sum(axis=1))

    def interval(self, place: int) -> tuple[int, int]:
        """The best rank and the worst, as the leaderboard finds them."""
        return int(self._low[place]), int(self._high[place])

    def near(self, last_rank: int) -> list[int]:
        """The places that may be on either side of the line under that rank."""
        return list(map(int, np.flatnonzero((self._low <= last_rank) & (last_rank < self._high))))

    def matches_to_settle(self, last_rank: int) -> dict[int, int | None]:
        """For each place near that line: how many more all of those would have to play."""
        near = self.near(last_rank)
        if not near:
            return {}
        chances = {more: self._chances(last_rank, near, more) for more in _STEPS}
        return {
            place: next((more for more in chances if chances[more][at] >= CHANCE), None)
            for at, place in enumerate(near)
        }

    def _chances(self, last_rank: int, near: list[int], more: int) -> list[float]:
        """Draws the ratings as they may be afterwards. Each must clear the nearest one across."""
        squares = self._error**2
        # Each bot's own part in the errors of the gaps.
        before = (squares.mean(axis=1) - squares.mean() / 2).clip(min=0)
        before *= len(before) / (len(before) - 1)
        after = before.copy()
        after[near] *= self._matches[near] / (self._matches[near] + more)
        noise = np.random.default_rng(0).standard_normal((_DRAWS, len(before)))
        mu = self._mu + noise * np.sqrt(before - after)
        order, draws = np.argsort(-mu, axis=1), np.arange(_DRAWS)[:, None]
        last_in, first_out = order[:, [last_rank - 1]], order[:, [last_rank]]
        rival = np.where(mu[:, near] >= mu[draws, last_in], first_out, last_in)
        apart = np.abs(mu[:, near] - mu[draws, rival])
        settled = apart > APART_ERRORS * np.sqrt(after[near] + after[rival])
        return list(settled.mean(axis=0))
