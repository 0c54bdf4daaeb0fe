"""TrueSkill with fixed skills, iterated over all results until it settles.

The leaderboard cannot use running ratings: they depend on the order of results, lie further from
the true skills, and give no covariance for the rank intervals. One pass of them is also slower.

Plain expectation propagation moves one player at a time, so a group that has mostly played within
itself takes thousands of passes to drift to its place. Here each pass solves for all the means
together, which has the same fixed point and usually needs about ten passes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from arena_leaderboard.ratings.batch import Batch, Floats, Ints, batches
from arena_leaderboard.ratings.cholesky import BAND, Cholesky, sandwich
from arena_leaderboard.ratings.model import PRIOR_MU, PRIOR_SIGMA, Rating
from arena_leaderboard.ratings.seatings import Seatings
from arena_leaderboard.results import Results

TOLERANCE = 1e-6
MAX_PASSES = 200
_PRIOR_PRECISION = PRIOR_SIGMA**-2
_BRAKE, _RECOVERY = 0.6, 1.2
_STALE = 0.04  # Root mean square of the relative changes in precision.
_DECIMALS = 9  # Drops the solver's rounding noise, so that equal records get equal ratings.


@dataclass(frozen=True)
class Fit:
    """The arrays are in the order of `players`, the ids of all who have played, ascending."""

    players: Ints
    mu: Floats
    sigma: Floats
    passes: int
    _curvature: Cholesky
    """Its inverse is the skills' covariance, which unlike `sigma` knows who has played whom."""
    _scatter: Floats
    """Of the results themselves, for the sandwich estimate of that covariance."""
    _with_copies: Floats
    """The same, where a copied match has the error of one match, whatever its weight."""
    _played: Sequence[Batch]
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
        for batch in self._played:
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
        sides = self._curvature.inverse(columns)
        variance = of_differences(
            sandwich(self._scatter if luck_only else self._with_copies, sides)
        )
        np.maximum(variance, of_differences(sides[columns]), out=variance)
        del sides
        error = np.sqrt(variance.clip(min=0, out=variance), out=variance)[order].take(order, axis=1)
        mu = self.mu[chosen]
        return np.subtract(
            mu[:, None], mu, out=variance if len(mu) == len(columns) else None
        ), error


def of_differences(covariance: Floats) -> Floats:
    """The variance of each pair's difference, written over their covariance."""
    own = covariance.diagonal().copy()
    covariance *= -2
    covariance += own
    covariance += own[:, None]
    return covariance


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


def fit(results: Results) -> Fit:
    """Rate all the results at once. The order of matches, and of tied seats, changes nothing."""
    ids, seated = np.unique(results.players, return_inverse=True)
    count = len(ids)
    played = list(batches(results.sizes, seated, results.ranks))
    weights = _weights(results) if results.copies else None
    excess = [] if weights is None else [(batch, batch.weigh(weights)) for batch in played]
    mu, precision = np.full(count, PRIOR_MU), np.full(count, _PRIOR_PRECISION)
    pace, swing = np.ones(count), np.zeros(count)
    passes, before, change = 0, np.inf, np.inf
    square, curvature, curved_at = np.empty((count, count)), None, precision

    def curve() -> Cholesky:
        return Cholesky(_precision_matrix(((batch, batch.couplings()) for batch in played), square))

    while change > TOLERANCE and passes < MAX_PASSES:
        gained = [batch.refine(mu, precision) for batch in played]
        wanted = sum(gained, np.full(count, _PRIOR_PRECISION))
        # The sigma of a bot that always wins or loses would swing for ever, so it is slowed
        # each time that it turns back.
        last_swing, swing = swing, wanted**-0.5 - precision**-0.5
        pace = np.minimum(1, pace * np.where(swing * last_swing < 0, _BRAKE, _RECOVERY))
        precision = precision + pace * (wanted - precision)
        slope = sum(
            (batch.by_player(batch.slopes(mu), count) for batch in played),
            (PRIOR_MU - mu) * _PRIOR_PRECISION,
        )
        # An earlier pass's curvature leads to the same point, and as fast while it is still close.
        # Scaling makes up for the few players whose precision is still far from settled.
        drift = np.log(wanted / curved_at)
        if curvature is None or count <= BAND or (drift**2).mean() > _STALE**2 or change > before:
            curvature, curved_at = curve(), wanted
        scale = np.sqrt(curved_at / wanted)
        step = scale * curvature.solve(scale * slope)
        mu = mu + step
        before, change = change, np.abs([step, swing]).max(initial=0)
        passes += 1

    linked = ((batch, _scatter(batch, mu)) for batch in played)
    scatter = with_copies = _precision_matrix(linked, np.empty_like(square))
    if excess:
        linked = ((batch, _excess(batch, more)) for batch, more in excess)
        with_copies = scatter + _precision_matrix(linked, np.empty_like(square))
        with_copies[np.diag_indices(count)] -= _PRIOR_PRECISION
    return Fit(
        ids,
        mu.round(_DECIMALS),
        (precision**-0.5).round(_DECIMALS),
        passes,
        curvature if curvature and curved_at is wanted else curve(),
        scatter,
        with_copies,
        played,
        1.0 if weights is None else weights,
    )


_Links = Iterable[tuple[int, int, Floats]]


def _scatter(batch: Batch, mu: Floats) -> _Links:
    slopes = batch.slopes(mu)
    for first, second in combinations(range(len(slopes)), 2):
        yield first, second, -slopes[first] * slopes[second]


def _excess(batch: Batch, more: Floats) -> _Links:
    """A copied match shows no scatter of its own, so it is given the model's."""
    return ((first, second, strength * more) for first, second, strength in batch.couplings())


def _precision_matrix(linked: Iterable[tuple[Batch, _Links]], lower: Floats) -> Floats:
    """The prior plus links between seats. A match tells only of differences, so rows sum to 0.

    It is symmetric, and only its lower triangle is written.
    """
    count, cells = len(lower), lower.reshape(-1)
    cells.fill(0)
    for batch, pairs in linked:
        for first, second, strength in pairs:
            one, other = batch.players[first], batch.players[second]
            at = np.maximum(one, other) * count + np.minimum(one, other)
            np.subtract.at(cells, at, strength * batch.repeats)
    ones = np.ones(count)
    np.fill_diagonal(lower, _PRIOR_PRECISION - lower @ ones - ones @ lower)
    return lower
