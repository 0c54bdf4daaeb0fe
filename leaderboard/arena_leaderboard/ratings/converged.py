"""TrueSkill with fixed skills, iterated over all results until it settles.

The leaderboard cannot use running ratings: they depend on the order of results, lie further from
the true skills, and give no covariance for the rank intervals. One pass of them is also slower.

Plain expectation propagation moves one player at a time, so a group that has mostly played within
itself takes thousands of passes to drift to its place. Here each pass solves for all the means
together, which has the same fixed point and usually needs about ten passes.

A pass costs as much as there are results, however many players they have. The few players who are
slow to settle, such as a newcomer who has won every match, get passes of their own matches alone.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby

import numpy as np

from arena_leaderboard.ratings.batch import Batch, Floats, Ints, batches, excerpt
from arena_leaderboard.ratings.covariance import variances
from arena_leaderboard.ratings.model import PRIOR_MU, PRIOR_SIGMA, Rating
from arena_leaderboard.ratings.seatings import Seatings
from arena_leaderboard.ratings.sparse import Pairs, Sparse, conjugate_gradients
from arena_leaderboard.results import Results, distinct

TOLERANCE = 1e-6
ROUGH_TOLERANCE, MANY_MATCHES = 0.005, 5000
"""With more matches, a fit may go on from an earlier one, and then stops at this tolerance."""
MAX_PASSES = 200
FEW_PLAYERS = 128
"""Up to so many, a pass solves for the means exactly."""
_STEP_TOLERANCE = 0.01  # With more, the next pass mends what this one leaves.
_SLOW = 0.1
"""A player is slow if it moved by this part of the largest move, in a pass that gained little."""
_FEW_MATCHES = 0.15
"""The part of all matches up to which those of the slow players are refined alone."""
_LAST_ALONE = 20
"""After so many passes, that has not helped."""
_PRIOR_PRECISION = PRIOR_SIGMA**-2
_BRAKE, _RECOVERY = 0.6, 1.2
_STALE = 0.04  # Root mean square of the relative changes in precision.
_DECIMALS = 9  # Drops the solver's rounding noise, so that equal records get equal ratings.


@dataclass(frozen=True)
class Fit:
    """The arrays are in the order of `players`, the ids of all who have played, ascending."""

    results: Results
    players: Ints
    mu: Floats
    sigma: Floats
    passes: int
    is_rough: bool
    """It went on from an earlier fit, so that its last digits depend on that one."""
    _links: "_Links"
    _excess: Sequence[Floats]
    """For each batch, how much more its copied matches vary. Empty if there are none."""
    _weights: Floats | float

    def rating(self, player: int) -> Rating:
        """The prior, for one who has not played."""
        index = int(np.searchsorted(self.players, player))
        if index == len(self.players) or self.players[index] != player:
            return PRIOR_MU, PRIOR_SIGMA
        return float(self.mu[index]), float(self.sigma[index])

    def evidence(self, seats: int) -> tuple[Floats, Floats]:
        """For each seat of the results: the precision that it gave its player, and its pull on mu.

        With the prior's, a player's precisions add up to that of its rating, and its pulls to 0.
        """
        precision, pull = np.zeros((2, seats))
        for batch in self._links.played:
            precision[batch.seats] = batch.seat_precision[:, batch.columns]
            pull[batch.seats] = batch.slopes(self.mu)[:, batch.columns]
        return precision * self._weights, pull * self._weights

    def gaps(self, players: Sequence[int], *, luck_only: bool = False) -> tuple[Floats, Floats]:
        """Row's mu less column's, and its standard error, for players who have all played.

        The model's error is too small for an erratic bot, and the observed one after few matches,
        so each pair takes the larger. `luck_only` keeps the part that more matches would shrink.
        """
        chosen = np.searchsorted(self.players, players)
        # Most versions of a long history are not shown, and need no column of the covariance.
        columns, order = np.unique(chosen, return_inverse=True)
        scatter = self._links.matrix(
            pair for batch in self._links.played for pair in _scatter(batch, self.mu)
        )
        if self._excess and not luck_only:
            # A copied match shows no scatter of its own, so it is given the model's.
            copied = zip(self._links.played, self._excess, strict=True)
            more = self._links.matrix(
                pair * excess for batch, excess in copied for pair in batch.couplings()
            )
            scatter.between += more.between
            scatter.diagonal += more.diagonal - _PRIOR_PRECISION
        error = variances(self._curvature, scatter, columns, is_rough=self.is_rough)
        error = np.sqrt(error.clip(min=0, out=error), out=error)[np.ix_(order, order)]
        mu = self.mu[chosen]
        return mu[:, None] - mu, error

    @cached_property
    def _curvature(self) -> Sparse:
        """Its inverse is the skills' covariance, which unlike `sigma` knows who has played whom."""
        return self._links.curvature()


def _scatter(batch: Batch, mu: Floats) -> Iterable[Floats]:
    return (-first * second for first, second in combinations(batch.slopes(mu), 2))


def _weights(results: Results) -> Floats:
    """By seat. A copied match weighs as much as a seating with chance does, on average.

    Listed once, it would be outweighed by the pairs that use chance, and a bot could gain by
    repeating its losses and varying its wins. Until it is exact, it weighs no more than was played.
    """
    seatings = Seatings(results)
    weights = np.ones(len(results.players))
    if not seatings.copied.all():
        usual = seatings.played[~seatings.copied].mean()
        weights[:] = np.repeat(np.where(results.exact, usual, results.times), results.sizes)
        weights.clip(max=usual, out=weights)
    return weights


class _Links:
    """Who has met whom. A match tells only of differences, so a matrix's rows sum to the prior."""

    def __init__(self, played: Sequence[Batch], prior: Floats) -> None:
        self.played, self.prior = played, prior
        met = [pair for batch in played for pair in combinations(batch.players, 2)]
        self._pairs = Pairs(len(prior), *np.hstack([np.zeros((2, 0), np.int64), *met]))
        self._repeats = [batch.repeats for batch in played for _ in combinations(batch.players, 2)]

    def matrix(self, strengths: Iterable[Floats]) -> Sparse:
        """From each batch's strength for each pair of its seats, in the order of `combinations`."""
        pairs, each = self._pairs, zip(strengths, self._repeats, strict=True)
        total = pairs.totals(np.concatenate([[], *(own * repeats for own, repeats in each)]))
        own = sum(np.bincount(side, total, pairs.size) for side in (pairs.earlier, pairs.later))
        return Sparse(pairs, -total, self.prior + own)

    def curvature(self) -> Sparse:
        return self.matrix(pair for batch in self.played for pair in batch.couplings())

    def slope(self, mu: Floats) -> Floats:
        """How hard all the matches pull each player up."""
        pulls = (batch.by_player(batch.slopes(mu), len(mu)) for batch in self.played)
        return sum(pulls, np.zeros(len(mu)))


def is_long(results: Results) -> bool:
    return len(results.sizes) > MANY_MATCHES


def fit(results: Results, earlier: Fit | None = None) -> Fit:
    """Rate all the results at once. The order of matches, and of tied seats, changes nothing.

    In a long history, an `earlier` fit of nearly the same results saves most passes. The figures
    are then within a few thousandths of those from the start.
    """
    ids, seated = results.numbered
    played = list(batches(results.sizes, seated, results.ranks))
    weights = _weights(results) if results.copies else None
    excess = [] if weights is None else [batch.weigh(weights) for batch in played]
    mu, precision = np.full(len(ids), PRIOR_MU), np.full(len(ids), _PRIOR_PRECISION)
    links = _Links(played, precision.copy())
    earlier = earlier if is_long(results) else None
    if earlier:
        _, own, its = np.intersect1d(ids, earlier.players, assume_unique=True, return_indices=True)
        mu[own], precision[own] = earlier.mu[its], earlier.sigma[its] ** -2
        _take_over(earlier, results, played)
        new = [np.flatnonzero(batch.seat_precision[0] == 0) for batch in played]
        _settle_alone(played, new, mu, precision, precision, ROUGH_TOLERANCE)
    tolerance = ROUGH_TOLERANCE if earlier else TOLERANCE
    mu, precision, passes = _settle(links, PRIOR_MU, mu, precision, tolerance)
    mu, sigma = mu.round(_DECIMALS), (precision**-0.5).round(_DECIMALS)
    by_seat = 1.0 if weights is None else weights
    return Fit(results, ids, mu, sigma, passes, bool(earlier), links, excess, by_seat)


def _take_over(earlier: Fit, results: Results, played: Sequence[Batch]) -> None:
    """The matches with which both results begin go on from where the earlier fit left them."""
    old, new = earlier.results.players, results.players
    same = int(np.argmin(np.append(old[: len(new)] == new[: len(old)], False)))
    state = np.zeros((3, max(len(old), len(new))))
    for batch in earlier._links.played:
        state[:, batch.seats] = batch.state.take(batch.columns, axis=2)
    state[:, same:] = 0
    for batch in played:
        first = np.searchsorted(batch.columns, np.arange(len(batch.repeats)))
        batch.state[:] = state.take(batch.seats[:, first], axis=1)


def _settle(
    links: _Links, prior_mu: Floats | float, mu: Floats, precision: Floats, tolerance: float
) -> tuple[Floats, Floats, int]:
    """From that start: the means, their precisions, and the passes that it took."""
    count, is_whole = len(mu), isinstance(prior_mu, float)
    pace, swing = np.ones(count), np.zeros(count)
    passes, before, change = 0, np.inf, np.inf
    curvature, curved_at = None, precision
    while change > tolerance and passes < MAX_PASSES:
        wanted = sum((batch.refine(mu, precision) for batch in links.played), links.prior)
        # The sigma of a bot that always wins or loses would swing for ever, so it is slowed
        # each time that it turns back.
        last_swing, swing = swing, wanted**-0.5 - precision**-0.5
        pace = np.minimum(1, pace * np.where(swing * last_swing < 0, _BRAKE, _RECOVERY))
        precision = precision + pace * (wanted - precision)
        slope = links.slope(mu) + (prior_mu - mu) * links.prior
        # An earlier pass's curvature leads to the same point, and as fast while it is still close.
        # Scaling makes up for the few players whose precision is still far from settled.
        drift, is_few = np.log(wanted / curved_at), count <= FEW_PLAYERS
        if curvature is None or is_few or (drift**2).mean() > _STALE**2 or change > before:
            curvature, curved_at = links.curvature(), wanted
        if is_few:
            step = np.linalg.solve(curvature.dense(), slope).astype(np.float64)
        else:
            scale = np.sqrt(curved_at / wanted)
            step = scale * conjugate_gradients(
                curvature.times, curvature.diagonal, scale * slope, _STEP_TOLERANCE, count
            )
            # Only the prior holds the mean of all, so the solver would be slow to find it.
            step += (slope.sum() - step @ links.prior) / links.prior.sum()
        mu = mu + step
        moved = np.maximum(abs(step), abs(swing))
        before, change = change, moved.max(initial=0)
        passes += 1
        if is_whole and not is_few and change > tolerance and passes < _LAST_ALONE:
            slow = moved > _SLOW * change
            theirs = [np.flatnonzero(slow[batch.players].any(axis=0)) for batch in links.played]
            enough = max(min(change, _SLOW) * _SLOW**2, tolerance / 4)
            _settle_alone(links.played, theirs, mu, precision, wanted, enough)
    return mu, precision, passes


def _settle_alone(
    played: Sequence[Batch],
    columns: Sequence[Ints],
    mu: Floats,
    precision: Floats,
    wanted: Floats,
    tolerance: float,
) -> None:
    """Refines those matches of each batch, if they are few. All other matches serve as a prior."""
    if sum(map(len, columns)) > _FEW_MATCHES * sum(len(each.repeats) for each in played):
        return
    chosen = [(batch, at) for batch, at in zip(played, columns, strict=True) if len(at)]
    if not chosen:
        return
    seated = distinct(np.concatenate([batch.players[:, at].ravel() for batch, at in chosen]))[0]
    number = np.zeros(len(mu), np.int64)
    number[seated] = np.arange(len(seated))
    groups = [list(alike) for _, alike in groupby(chosen, lambda each: each[0].levels.tolist())]
    parts = [excerpt(group, number) for group in groups]
    own = sum(part.by_player(part.seat_precision, len(seated)) for part in parts)
    links = _Links(parts, np.maximum(wanted[seated] - own, _PRIOR_PRECISION))
    prior_mu = mu[seated] - links.slope(mu[seated]) / links.prior
    mu[seated], precision[seated], _ = _settle(
        links, prior_mu, mu[seated], precision[seated], tolerance
    )
    for group, part in zip(groups, parts, strict=True):
        rest = part.state
        for batch, at in group:
            batch.state[:, :, at], rest = np.dsplit(rest, [len(at)])
