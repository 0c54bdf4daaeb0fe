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
from arena_leaderboard.ratings.model import PRIOR_MU, PRIOR_SIGMA, Rating
from arena_leaderboard.results import Results

TOLERANCE = 1e-6
MAX_PASSES = 200
_PRIOR_PRECISION = PRIOR_SIGMA**-2
_BRAKE, _RECOVERY = 0.6, 1.2
_DECIMALS = 9  # Drops the solver's rounding noise, so that equal records get equal ratings.


@dataclass(frozen=True)
class Fit:
    """The arrays are in the order of `players`, the ids of all who have played, ascending."""

    players: Ints
    mu: Floats
    sigma: Floats
    covariance: Floats
    """Of the skills, if the model is right. Unlike `sigma`, it knows who has played whom."""
    observed_covariance: Floats
    """The same from the scatter of the results themselves: the sandwich estimate."""
    passes: int

    def rating(self, player: int) -> Rating:
        """The prior, for one who has not played."""
        index = int(np.searchsorted(self.players, player))
        if index == len(self.players) or self.players[index] != player:
            return PRIOR_MU, PRIOR_SIGMA
        return float(self.mu[index]), float(self.sigma[index])

    def gaps(self, players: Sequence[int]) -> tuple[Floats, Floats]:
        """Row's mu less column's, and its standard error, for players who have all played.

        The model's error is too small for an erratic bot, and the observed one after few matches,
        so each pair takes the larger.
        """
        chosen = np.searchsorted(self.players, players)
        variances = []
        for covariance in (self.covariance, self.observed_covariance):
            among = covariance[np.ix_(chosen, chosen)]
            variances.append(among.diagonal()[:, None] + among.diagonal() - among - among.T)
        mu = self.mu[chosen]
        return mu[:, None] - mu, np.sqrt(np.maximum(*variances).clip(min=0))


def fit(results: Results) -> Fit:
    """Rate all the results at once. The order of matches, and of tied seats, changes nothing."""
    ids, seated = np.unique(results.players, return_inverse=True)
    count = len(ids)
    played = list(batches(results.sizes, seated, results.ranks))
    mu, precision = np.full(count, PRIOR_MU), np.full(count, _PRIOR_PRECISION)
    pace, swing = np.ones(count), np.zeros(count)
    passes, change = 0, np.inf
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
        curvature = _precision_matrix(((batch, batch.couplings()) for batch in played), count)
        step = np.linalg.solve(curvature, slope)
        mu = mu + step
        change = np.abs([step, swing]).max(initial=0)
        passes += 1

    covariance = np.asarray(np.linalg.inv(curvature), np.float64)
    scatter = _precision_matrix(((batch, _scatter(batch, mu)) for batch in played), count)
    return Fit(
        players=ids,
        mu=mu.round(_DECIMALS),
        sigma=(precision**-0.5).round(_DECIMALS),
        covariance=covariance,
        observed_covariance=covariance @ scatter @ covariance,
        passes=passes,
    )


_Links = Iterable[tuple[int, int, Floats]]


def _scatter(batch: Batch, mu: Floats) -> _Links:
    slopes = batch.slopes(mu)
    for first, second in combinations(range(len(slopes)), 2):
        yield first, second, -slopes[first] * slopes[second]


def _precision_matrix(linked: Iterable[tuple[Batch, _Links]], count: int) -> Floats:
    """The prior plus links between seats. A match tells only of differences, so rows sum to 0."""
    links = np.zeros(count * count)
    for batch, pairs in linked:
        for first, second, strength in pairs:
            cells = batch.players[first] * count + batch.players[second]
            np.add.at(links, cells, strength * batch.repeats)
    square = links.reshape(count, count)
    square = square + square.T
    return np.asarray(np.diag(square.sum(axis=1) + _PRIOR_PRECISION) - square)
