"""Ratings updated one match at a time, for live tables and histories.

This is the trueskill package's update as plain arithmetic. It agrees to within 0.001 and is about
30 times as fast: the package needs over a minute for the history of 100,000 matches.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from math import erfc, exp, pi, sqrt

from arena_leaderboard.ratings.model import (
    DRAW_MARGIN,
    LUCK_VARIANCE,
    MODEL,
    PRIOR_MU,
    PRIOR_SIGMA,
    Rating,
)

_ROOT_HALF = sqrt(0.5)
_ROOT_TWO_OVER_PI = sqrt(2 / pi)
_SWEEPS, _SWEEPS_FOR_TIES_OR_CROWDS = 3, 5  # With 2, a new ladder strays by 0.005.


class RunningRatings:
    def __init__(self, start: Mapping[int, Rating] | None = None) -> None:
        self._ratings = dict(start or {})

    def rating(self, player: int) -> Rating:
        return self._ratings.get(player, (PRIOR_MU, PRIOR_SIGMA))

    def update(self, players: Sequence[int], ranks: Sequence[int]) -> None:
        try:
            rated = _rate([self.rating(player) for player in players], ranks)
        except ArithmeticError:
            # The ratings are so far apart that the result's probability rounds to 0 or 1.
            # They stay as they are; the leaderboard's fit still counts the match.
            return
        self._ratings.update(zip(players, rated, strict=True))


@cache
def _visits(seats: int, tied: bool) -> tuple[int, ...]:
    """Down the finishing order and back, as the package goes. Gap `g` lies below place `g`."""
    there_and_back = (*range(1, seats - 1), *range(seats - 3, -1, -1))
    sweeps = _SWEEPS_FOR_TIES_OR_CROWDS if tied or seats > 5 else _SWEEPS
    return (0, *there_and_back * sweeps)


def _rate(ratings: Sequence[Rating], ranks: Sequence[int]) -> list[Rating]:
    seats = len(ratings)
    order = sorted(range(seats), key=ranks.__getitem__)
    # Gaussians are held as a precision and a pull, which is the precision times the mean.
    precision = [1 / (ratings[seat][1] ** 2 + LUCK_VARIANCE) for seat in order]
    pull = [ratings[seat][0] * precision[place] for place, seat in enumerate(order)]
    above_precision, above_pull = [0.0] * seats, [0.0] * seats
    below_precision, below_pull = [0.0] * seats, [0.0] * seats

    for upper in _visits(seats, len(set(ranks)) < seats):
        lower = upper + 1
        upper_variance = 1 / (precision[upper] + above_precision[upper])
        lower_variance = 1 / (precision[lower] + below_precision[lower])
        upper_mean = (pull[upper] + above_pull[upper]) * upper_variance
        lower_mean = (pull[lower] + below_pull[lower]) * lower_variance
        variance = upper_variance + lower_variance
        spread = sqrt(variance)
        if ranks[order[upper]] == ranks[order[lower]]:
            scaled = (upper_mean - lower_mean) / spread, DRAW_MARGIN / spread
            v, w = MODEL.v_draw(*scaled), MODEL.w_draw(*scaled)
        else:
            lead = (upper_mean - lower_mean - DRAW_MARGIN) / spread
            v = _ROOT_TWO_OVER_PI * exp(-0.5 * lead * lead) / erfc(-lead * _ROOT_HALF)
            w = v * (v + lead)
        push = v * spread
        scale = variance - w * upper_variance
        below_precision[upper], below_pull[upper] = w / scale, (w * upper_mean + push) / scale
        scale = variance - w * lower_variance
        above_precision[lower], above_pull[lower] = w / scale, (w * lower_mean - push) / scale

    rated = list(ratings)
    for place, seat in enumerate(order):
        mu, sigma = ratings[seat]
        learnt = above_precision[place] + below_precision[place]
        blur = 1 + learnt * LUCK_VARIANCE
        variance = 1 / (1 / (sigma * sigma) + learnt / blur)
        step = (above_pull[place] + below_pull[place] - learnt * mu) / blur
        rated[seat] = mu + step * variance, sqrt(variance)
    return rated
