"""From results to ranks, and how sure those ranks are."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from arena_leaderboard.ratings.batch import Floats
from arena_leaderboard.ratings.converged import Fit, fit, is_long
from arena_leaderboard.ratings.expected import ScoreFit
from arena_leaderboard.ratings.seatings import Seatings
from arena_leaderboard.results import Results
from arena_leaderboard.standings import (
    BAR_SIGMAS,
    PROVISIONAL_MATCHES,
    Entrant,
    Predecessor,
    Standing,
    conservative_score,
    figure,
)

APART_ERRORS = 2.1
"""Two bots are told apart when their strengths differ by this many standard errors.

The errors are estimates too, and at 1.96 identical bots were told apart in 6 to 7% of pairs.
"""
SETTLED_ERRORS = 3.0
"""Stricter, since a run that looks after every batch would otherwise stop on a lucky streak."""
LEVEL_MARGIN = 0.5
"""Bots surely this close in mu, about 0.1 of a place at four seats, are settled as level."""
LEVEL_LUCK = 0.1
"""The same for expected scores, as a part of one match's luck."""
_SAME_RATING = 1e-5
"""The fit stops near its fixed point, not on it."""
_SAME_SCORE = 1e-9
"""As a part of the scores' range, or of the figure itself if faults make that larger."""


class Strengths:
    """How strong each player is, in the game's objective. `field` has the ids that are ranked.

    The arrays are in the order of `players`. The ladder's `earlier` strengths speed up a long
    history's fit, and make it rough.
    """

    def __init__(
        self, results: Results, field: Collection[int], earlier: "Strengths | None" = None
    ) -> None:
        self.results, self._field = results, field
        self.players, self._seated = results.numbered
        self.is_rough = bool(earlier) and is_long(results)
        self._fit: Fit | None = earlier._fit if earlier else None
        self._doubts: dict[tuple[int, ...], list[float]] = {}
        self._apart: dict[tuple[int, ...], NDArray[np.bool_]] = {}
        self.matches = self.totals(np.ones(len(self._seated)))
        self.wins, self.draws = map(self.totals, results.firsts())
        self._exact_matches = self.totals(np.repeat(results.exact, results.sizes))

    def is_of(self, results: Results, field: Collection[int]) -> bool:
        """Whether it stands for these too. A version that has not played changes nothing."""
        differing = list(set(field).symmetric_difference(self._field))
        return results is self.results and not np.isin(differing, self.players).any()

    def totals(self, by_seat: np.ndarray) -> NDArray[np.int64]:
        return np.bincount(self._seated, by_seat, len(self.players)).astype(np.int64)

    @property
    def ratings(self) -> Fit:
        if not self._fit or self._fit.results is not self.results:
            self._fit = fit(self.results, self._fit)
        return self._fit

    @cached_property
    def scores(self) -> ScoreFit | None:
        if self.results.objective == "place":
            return None
        return ScoreFit(self.results, self._field, is_rough=self.is_rough)

    @cached_property
    def mean_scores(self) -> list[float]:
        """Summed exactly, so that the order of the matches leaves no trace."""
        # The narrowest type, since numpy sorts up to 16 bits in linear time.
        seated = self._seated.astype(np.min_scalar_type(len(self.players)))
        scores = self.results.scores[np.argsort(seated, kind="stable")]
        ends, view = np.cumsum([0, *self.matches.tolist()]).tolist(), scores.astype(float).data
        return [math.fsum(view[start:end]) / (end - start) for start, end in pairwise(ends)]

    @cached_property
    def exact(self) -> NDArray[np.bool_]:
        """It has played every seating with the field, and no seating of its can end otherwise."""
        exact = self._exact_matches == self.matches
        if exact.any():
            seatings = Seatings(self.results)
            shares = seatings.shares(np.isin(self.players, list(self._field)).astype(np.float64))
            exact &= seatings.by_player(shares).round(12) == 1
        return np.asarray(exact)

    @property
    def provisional(self) -> NDArray[np.bool_]:
        """It takes enough matches to show that one is exact, though they count once."""
        return np.asarray((self.matches < PROVISIONAL_MATCHES) & (self._exact_matches == 0))

    def at(self, ids: Sequence[int]) -> NDArray[np.intp]:
        return np.searchsorted(self.players, ids)

    def equal(self, ids: Sequence[int]) -> NDArray[np.bool_]:
        """For each pair, whether their results are equal. All must have played."""
        record = self._records(ids)
        return np.asarray(record[:, None] == record)

    def _records(self, ids: Sequence[int]) -> NDArray[np.int64]:
        """A number for each, which those with equal results share."""
        at = self.at(ids)

        def runs(values: Floats, tolerance: float) -> NDArray[np.int64]:
            # Runs of near values, from 1, so that two who equal a third equal each other.
            order = np.argsort(values[at])
            run = np.cumsum(np.diff(values[at][order], prepend=-np.inf) > tolerance)
            return run[np.argsort(order)].astype(np.int64)

        if self.scores:
            return runs(np.arcsinh(self.scores.relative), _SAME_SCORE)
        # Between two that only ever draw, more draws are no better result.
        sureness = runs(self.ratings.sigma, _SAME_RATING) * (self.draws != self.matches)[at]
        return np.asarray(runs(self.ratings.mu, _SAME_RATING) * (len(at) + 1) + sureness)

    def gaps(self, ids: Sequence[int], *, luck_only: bool = False) -> tuple[Floats, Floats]:
        """Row's strength less column's, and its standard error, which is 0 if it is exact.

        `luck_only` leaves out the error of copied matches, which no more matches would shrink.
        """
        if self.scores:
            gap, error = self.scores.gaps(ids)
        else:
            gap, error = self.ratings.gaps(ids, luck_only=luck_only)
        gap[self.equal(ids)] = 0
        return gap, error

    def tied_for_good(self, ids: Sequence[int]) -> NDArray[np.bool_]:
        """For each pair, whether they are equal, and more matches would only say so again."""
        lasting = (self.exact | ((self.draws == self.matches) & ~self.provisional))[self.at(ids)]
        return np.asarray(self.equal(ids) & lasting[:, None] & lasting)

    def told_apart(self, ids: Sequence[int]) -> NDArray[np.bool_]:
        """For each pair, whether the row is surely the stronger."""
        if tuple(ids) not in self._apart:  # A live contest asks again after each upload.
            gap, error = self.gaps(ids)
            self._apart = {tuple(ids): gap > np.multiply(error, APART_ERRORS, out=error)}
        return self._apart[tuple(ids)].copy()

    def intervals(
        self, ids: Sequence[int], rank: NDArray[np.int64], stronger: NDArray[np.bool_]
    ) -> tuple[list[int], list[int]]:
        """The best ranks and the worst among `ids`. Those who share a rank share these too."""
        not_above = stronger | self.tied_for_good(ids) | np.eye(len(ids), dtype=np.bool_)
        lows, highs = 1 + stronger.sum(axis=0), 1 + (~not_above).sum(axis=1)
        best, worst = np.arange(rank.max(initial=0) + 1), np.arange(rank.max(initial=0) + 1)
        np.minimum.at(best, rank, lows)
        np.maximum.at(worst, rank, highs)
        return best[rank].tolist(), worst[rank].tolist()

    def standings(
        self, entrants: Sequence[Entrant], *, all_versions: bool, intervals: bool = True
    ) -> list[Standing]:
        """Without `intervals`, no pair is compared: a rank has none, and no row is `like_next`."""
        results, index = self.results, {id: at for at, id in enumerate(self.players.tolist())}
        rated = [entrant for entrant in entrants if entrant.id in index]
        before: dict[int, Entrant | None] = {}
        latest: dict[str, Entrant] = {}
        for entrant in sorted(rated, key=lambda entrant: entrant.version):
            before[entrant.id], latest[entrant.name] = latest.get(entrant.name), entrant
        shown = [entrant for entrant in rated if all_versions or entrant.current]
        figures = {entrant.id: self._figures(entrant, index[entrant.id]) for entrant in shown}
        late = self._latecomers([entrant.id for entrant in shown])

        def proven(entrant: Entrant) -> float:
            own = figures[entrant.id]
            return figure(own) - (own.margin or 0) * (entrant.id in late)

        shown.sort(key=proven, reverse=True)
        record = self._records([entrant.id for entrant in shown])
        ranks: dict[int, int] = {}
        for row, entrant in enumerate(shown):
            shares = row and record[row] == record[row - 1]
            ranks[entrant.id] = ranks[shown[row - 1].id] if shares else row + 1
        shown.sort(key=lambda x: (ranks[x.id], bool(x.role), x.name, -x.version))

        competing = [row for row, entrant in enumerate(shown) if not entrant.role]
        ids = [shown[row].id for row in competing]
        among_all = np.array([ranks[id] for id in ids], np.int64)
        rank = np.searchsorted(among_all, among_all) + 1
        place_of, sharing = dict(zip(ids, rank.tolist(), strict=True)), Counter(rank.tolist())
        bounds, like_next = {}, [False] * len(shown)
        if intervals:
            stronger = self.told_apart([entrant.id for entrant in shown])
            lows, highs = self.intervals(ids, rank, stronger[competing][:, competing])
            bounds = dict(zip(ids, zip(lows, highs, strict=True), strict=True))
            like_next = [*(~stronger.diagonal(1)).tolist(), False]
        places, faults = self.totals(results.ranks), self.totals(results.faults)
        no_moves = self.totals(results.no_moves)
        provisional, two_seats = self.provisional, bool((results.sizes == 2).all())
        rows = []
        for row, entrant in enumerate(shown):
            at, own = index[entrant.id], figures[entrant.id]
            place, (low, high) = place_of.get(entrant.id), bounds.get(entrant.id, (None, None))
            older = before[entrant.id]
            rows.append(
                Standing(
                    id=entrant.id,
                    bot=entrant.name,
                    version=entrant.version,
                    current=entrant.current,
                    waiting=entrant.waiting,
                    role=entrant.role,
                    rank=place,
                    rank_low=low,
                    rank_high=high,
                    tied=sharing[place] > 1,
                    like_next=like_next[row],
                    mu=own.mu,
                    sigma=own.sigma,
                    score=own.score,
                    expected_score=own.expected_score,
                    margin=own.margin,
                    predecessor=self._figures(older, index[older.id]) if older else None,
                    matches=int(self.matches[at]),
                    wins=int(self.wins[at]),
                    draws=int(self.draws[at]),
                    mean_place=float(places[at] / self.matches[at]),
                    mean_score=self.mean_scores[at],
                    faults=int(faults[at]),
                    no_moves=int(no_moves[at]),
                    usage=results.usage.get(entrant.id),
                    provisional=bool(provisional[at]),
                    exact=bool(self.exact[at]),
                    two_seats=two_seats,
                )
            )
        return rows

    def doubt(self, ids: Sequence[int]) -> list[float]:
        """How much each one's rank among `ids` would gain from more matches, from 0 to 1.

        It is 1 for a provisional or unplayed version. It is 0 for an exact one, and for one that is
        told apart from, or level with, each of the others. All zero means settled.
        """
        if tuple(ids) not in self._doubts:  # A live ladder asks again for each batch.
            self._doubts = {tuple(ids): self._doubt(ids)}
        return list(self._doubts[tuple(ids)])

    def _doubt(self, ids: Sequence[int]) -> list[float]:
        known = sorted(set(ids).intersection(self.players[~self.provisional].tolist()))
        at = self.at(known)
        gap, error = self.gaps(known, luck_only=True)
        if self.scores:
            # Where hardly any luck is seen, a hundredth of the spread of all scores is level.
            level = LEVEL_LUCK * max(self.scores.luck, self.scores.spread / 10)
            variance = self.scores.error[at] ** 2
        else:
            level, variance = LEVEL_MARGIN, self.ratings.sigma[at] ** 2
        distance = np.abs(gap)
        undecided = (distance <= SETTLED_ERRORS * error) & (distance + APART_ERRORS * error > level)
        undecided &= ~self.tied_for_good(known) & ~self.exact[at, None]
        np.fill_diagonal(undecided, False)
        # Each open pair counts by how easily its order could be wrong, and falls mostly on the one
        # of the two that is less well known.
        one, other = np.nonzero(undecided)
        closeness = np.exp(-((distance[one, other] / error[one, other]) ** 2) / 2)
        share = variance[one] / (variance[one] + variance[other])
        need = np.bincount(one, closeness * share, len(known))
        weights = dict(zip(known, (need / (1 + need)).tolist(), strict=True))
        return [weights.get(player, 1.0) for player in ids]

    def focus(self, ids: Sequence[int], doubts: Sequence[float]) -> tuple[list[float], list[int]]:
        """How often each of `ids` should play next, and an order in which neighbours should meet.

        A rating learns most from equals. An expected score needs every opponent: so there the
        settled ones play too, and the order is shuffled anew as results come in.
        """
        if self.results.objective == "score":
            order = np.random.RandomState(len(self.results.sizes)).permutation(len(ids)).tolist()
            least = sum(doubts) / len(ids)
            return [max(each, least) for each in doubts], order
        return list(doubts), sorted(
            range(len(ids)), key=lambda at: -self.ratings.rating(ids[at])[0]
        )

    def _latecomers(self, ids: Sequence[int]) -> set[int]:
        """Provisional, and far behind in matches. One lucky pot must not put them on top."""
        thin = self.players[self.provisional].tolist() if self.scores else []
        played = self.results.played() if thin else {}
        most = max((played.get(id, 0) for id in ids), default=0)
        return {id for id in thin if 2 * played[id] < most}

    def _figures(self, entrant: Entrant, at: int) -> Predecessor:
        mu, sigma = self.ratings.rating(entrant.id)
        rating = entrant.label, mu, sigma, conservative_score(mu, sigma)
        if not self.scores:
            return Predecessor(*rating)
        margin = BAR_SIGMAS * float(self.scores.error[at])
        return Predecessor(*rating, float(self.scores.expected[at]), margin)


def current_ids(entrants: Sequence[Entrant]) -> list[int]:
    return [entrant.id for entrant in entrants if entrant.current]


def standings(
    results: Results, entrants: Sequence[Entrant], *, all_versions: bool = False
) -> list[Standing]:
    """Best first. Every result counts, but only the versions shown are ranked."""
    return Strengths(results, current_ids(entrants)).standings(entrants, all_versions=all_versions)


def doubt(results: Results, ids: Sequence[int]) -> list[float]:
    return Strengths(results, ids).doubt(ids)
