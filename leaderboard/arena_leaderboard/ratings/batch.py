"""Expectation propagation inside many matches at once.

A match is a chain of levels, best first, with a gap between each level and the next. A level is
one seat's performance, or the one performance that tied seats share, which treats them alike.
Each gap must exceed the draw margin; that fact is approximated by a Gaussian, the gap's site.
Gaussians are held as a precision and a pull, which is the precision times the mean.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from arena_leaderboard.ratings.model import DRAW_MARGIN, LUCK_VARIANCE, PRIOR_SIGMA

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_BATCH_MATCHES = 4096  # Keeps a batch's arrays in the processor's cache.
_REACH = 30
_STEPS = 512


@cache
def _truncation_table() -> tuple[Floats, Floats]:
    # numpy has no erfc, and looking one up is quicker than any series.
    leads = np.arange(-_REACH * _STEPS, _REACH * _STEPS + 2) / _STEPS
    tails = np.array([math.erfc(-lead / math.sqrt(2)) for lead in leads.tolist()])
    v = math.sqrt(2 / math.pi) * np.exp(-(leads**2) / 2) / tails
    return v, v * (v + leads)


def _truncation(lead: Floats) -> tuple[Floats, Floats]:
    """TrueSkill's v and w: how a win by an expected `lead` moves the mean and cuts the variance."""
    v, w = _truncation_table()
    inside = np.clip(lead, -_REACH, _REACH)
    steps = (inside + _REACH) * _STEPS
    left = steps.astype(np.int64)
    right, share = left + 1, steps - left
    v_left, w_left = v[left], w[left]
    beyond = np.maximum(inside - lead, 0)
    return v_left + share * (v[right] - v_left) + beyond, w_left + share * (w[right] - w_left)


class Batch:
    """Distinct matches with one pattern of ties. A row is a seat or a gap; a column is a match."""

    def __init__(self, levels: Ints, players: Ints, repeats: Ints, seats: Ints) -> None:
        self.players = players
        self.repeats = repeats.astype(np.float64)
        self.seats, self.columns = seats, np.repeat(np.arange(len(repeats)), repeats)
        """For every match, repeats too: where its seats are in the results, and its column here."""
        self.levels = levels
        self._members = [np.flatnonzero(levels == level) for level in range(levels[-1] + 1)]
        self.state = np.zeros((3, *players.shape))
        """All that refining changes. By seat, with the gaps in the rows of the first seats."""
        self.seat_precision = self.state[0]
        self._gap_precision, self._gap_pull = self.state[1:, : len(self._members) - 1]

    def weigh(self, by_seat: Floats) -> Floats:
        """Let each match stand for so many. Returns how much more each column then varies than so
        many separate matches would, in units of their variance."""
        weights = by_seat[self.seats[0]]
        self.repeats = np.asarray(np.bincount(self.columns, weights), np.float64)
        return np.bincount(self.columns, weights**2) / self.repeats - 1

    def _by_level(self, by_seat: Floats) -> Floats:
        if len(self._members) == len(by_seat):
            return by_seat
        return np.array([by_seat[members].sum(axis=0) for members in self._members])

    def by_player(self, by_seat: Floats, players: int) -> Floats:
        weighted = (by_seat * self.repeats).ravel()
        return np.asarray(np.bincount(self.players.ravel(), weighted, players), np.float64)

    def _from_below(self, precision: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """What each level hears from all the levels below it, through the present sites."""
        heard_precision, heard_pull = np.zeros_like(precision), np.zeros_like(pull)
        for upper in reversed(range(len(precision) - 1)):
            variance = 1 / (precision[upper + 1] + heard_precision[upper + 1])
            mean = (pull[upper + 1] + heard_pull[upper + 1]) * variance
            site = self._gap_precision[upper]
            blur = 1 / (1 + site * variance)
            heard_precision[upper] = site * blur
            heard_pull[upper] = (site * mean + self._gap_pull[upper]) * blur
        return heard_precision, heard_pull

    def refine(self, mu: Floats, skill_precision: Floats) -> Floats:
        """Update every site, and return the precision that these matches give each player."""
        # Each match is judged against what all the other matches say of its players.
        cavity_precision = skill_precision[self.players] - self.seat_precision
        cavity_variance = 1 / np.maximum(cavity_precision, PRIOR_SIGMA**-2)
        cavity_mean = mu[self.players] - cavity_variance * self.slopes(mu)
        seat_precision = 1 / (cavity_variance + LUCK_VARIANCE)
        precision = self._by_level(seat_precision)
        pull = self._by_level(seat_precision * cavity_mean)

        below_precision, below_pull = self._from_below(precision, pull)
        upper_variance, upper_mean = 1 / precision[0], pull[0] / precision[0]
        for upper in range(len(precision) - 1):
            lower = upper + 1
            lower_variance = 1 / (precision[lower] + below_precision[lower])
            gap = upper_mean - (pull[lower] + below_pull[lower]) * lower_variance
            variance = upper_variance + lower_variance
            spread = np.sqrt(variance)
            v, w = _truncation((gap - DRAW_MARGIN) / spread)
            narrowed = 1 / (variance * (1 - w))
            site = self._gap_precision[upper] = w * narrowed
            site_pull = self._gap_pull[upper] = (gap * w + spread * v) * narrowed

            blur = 1 / (1 + site * upper_variance)
            upper_pull = pull[lower] + (site * upper_mean - site_pull) * blur
            upper_variance = 1 / (precision[lower] + site * blur)
            upper_mean = upper_pull * upper_variance

        heard = self._from_below(precision, pull)[0] + self._from_above(precision)
        others = (heard + precision)[self.levels] - seat_precision
        self.seat_precision[:] = others / (1 + others * LUCK_VARIANCE)
        return self.by_player(self.seat_precision, len(mu))

    def _from_above(self, precision: Floats) -> Floats:
        heard = np.zeros_like(precision)
        for upper, site in enumerate(self._gap_precision):
            heard[upper + 1] = site / (1 + site / (precision[upper] + heard[upper]))
        return heard

    def slopes(self, mu: Floats) -> Floats:
        """How hard each match pulls each of its players up, were the skills exactly `mu`."""
        skills = mu[self.players]
        pull = self._by_level(skills / LUCK_VARIANCE)
        precision = self._known_skill_precision()
        below_precision, below_pull = self._from_below(precision, pull)
        total, pull = precision + below_precision, pull + below_pull
        performance = np.empty_like(pull)
        performance[0] = pull[0] / total[0]
        for upper, site in enumerate(self._gap_precision):
            from_above = site * performance[upper] - self._gap_pull[upper]
            performance[upper + 1] = (pull[upper + 1] + from_above) / (total[upper + 1] + site)
        return (performance[self.levels] - skills) / LUCK_VARIANCE

    def _known_skill_precision(self) -> Floats:
        return self._by_level(np.full(self.players.shape, 1 / LUCK_VARIANCE))

    def couplings(self) -> Iterator[Floats]:
        """For each pair of seats, how much one's slope rises with the other's skill."""
        precision = self._known_skill_precision()
        below = precision + self._from_below(precision, precision)[0]
        variance = 1 / (below + self._from_above(precision))
        follows = self._gap_precision / (below[1:] + self._gap_precision)
        for first, second in combinations(range(len(self.players)), 2):
            upper, lower = self.levels[first], self.levels[second]
            covariance = variance[upper] * follows[upper:lower].prod(axis=0)
            yield covariance / LUCK_VARIANCE**2


def excerpt(chosen: Sequence[tuple[Batch, Ints]], numbers: Ints) -> Batch:
    """A copy of those columns of batches with one pattern of ties. `numbers` renames players."""
    players = numbers[np.hstack([batch.players[:, at] for batch, at in chosen])]
    part = Batch(chosen[0][0].levels, players, np.ones(players.shape[1], np.int64), players[:, :0])
    part.repeats = np.hstack([batch.repeats[at] for batch, at in chosen])
    part.state[:] = np.dstack([batch.state[:, :, at] for batch, at in chosen])
    return part


def batches(sizes: Ints, players: Ints, ranks: Ints) -> Iterator[Batch]:
    """The matches in one canonical order, with repeats merged, whatever order they came in."""
    starts = np.cumsum(sizes) - sizes
    for size in (2 + np.flatnonzero(np.bincount(sizes)[2:])).tolist():
        seats = starts[sizes == size, None] + np.arange(size)
        by_rank = np.argsort(ranks[seats] * (players.max() + 1) + players[seats], axis=1)
        seats = seats[:, :1] + by_rank
        steps = np.diff(ranks[seats], prepend=ranks[seats[:, :1]]) > 0
        rows = np.hstack([np.cumsum(steps, axis=1), players[seats]])
        keys = _packed(rows)
        order = np.lexsort(keys[::-1])
        seats, distinct = seats[order], _run_starts(keys[:, order].T)
        repeats = np.diff(distinct, append=len(rows))
        rows = rows[order[distinct]]
        for pattern in np.split(np.arange(len(rows)), _run_starts(rows[:, :size])[1:]):
            for part in np.array_split(pattern, math.ceil(len(pattern) / _BATCH_MATCHES)):
                seated = np.ascontiguousarray(rows[part, size:].T)
                own = seats[distinct[part[0]] : distinct[part[-1]] + repeats[part[-1]]]
                yield Batch(rows[part[0], :size], seated, repeats[part], own.T)


def _packed(rows: Ints) -> Ints:
    """A few keys for each row, which sort as its many columns do."""
    keys, room = [np.zeros(len(rows), np.int64)], 63
    for column in rows.T:
        bits = int(column.max()).bit_length()
        if bits > room:
            keys, room = [*keys, np.zeros_like(keys[0])], 63
        keys[-1], room = keys[-1] << bits | column, room - bits
    return np.array(keys)


def _run_starts(rows: Ints) -> Ints:
    return np.flatnonzero(np.append(True, (rows[1:] != rows[:-1]).any(axis=1)))
