"""Least squares for: a score = what the player earns + what its opponents give + its seat's worth.

Each step of the solver is one pass over the seatings, and no matrix is formed.
"""

import numpy as np

from arena_leaderboard.ratings.batch import Floats
from arena_leaderboard.ratings.seatings import Seatings, sums
from arena_leaderboard.results import seat_numbers

_MAX_STEPS = 1000


class Additive:
    """Its terms are each player's earnings, then each one's gift, then each seat's worth."""

    def __init__(self, seatings: Seatings, weights: Floats) -> None:
        self._seatings, self._weights = seatings, weights
        self._each = 1 / np.maximum(seatings.size - 1, 1)
        kinds = seatings.size * (seatings.size - 1) // 2 + seat_numbers(seatings.sizes)
        _, first, self._seat = np.unique(kinds, return_index=True, return_inverse=True)
        self.seat_sizes: list[int] = seatings.size[first].tolist()
        by_player = seatings.by_player(weights), seatings.by_player(weights * self._each)
        self._diagonal = np.concatenate([*by_player, sums(self._seat, weights)])

    def _parts(self, terms: Floats) -> list[Floats]:
        return np.split(terms, [len(self._seatings.ids), 2 * len(self._seatings.ids)])

    def predict(self, terms: Floats) -> Floats:
        (earns, gives, seat), who = self._parts(terms), self._seatings.who
        return earns[who] + self._seatings.of_others(gives[who]) * self._each + seat[self._seat]

    def _gather(self, by_row: Floats) -> Floats:
        """The transpose of `predict`, with the weights."""
        seatings, by_row = self._seatings, by_row * self._weights
        gives = seatings.by_player(seatings.of_others(by_row * self._each))
        return np.concatenate([seatings.by_player(by_row), gives, sums(self._seat, by_row)])

    def solve(self, by_row: Floats, tolerance: float, start: Floats | None = None) -> Floats:
        """By conjugate gradients. What the results cannot tell stays as it is in `start`."""
        terms = np.zeros_like(self._diagonal) if start is None else start
        slope = self._gather(by_row - self.predict(terms))
        step = slope / self._diagonal
        left = slope @ step
        enough = tolerance**2 * max(self._weights @ by_row**2, left)
        for _ in range(_MAX_STEPS):
            if left <= enough:
                break
            bend = self._gather(self.predict(step))
            length = left / (step @ bend)
            terms, slope = terms + length * step, slope - length * bend
            before, left = left, slope @ (slope / self._diagonal)
            step = slope / self._diagonal + left / before * step
        return terms

    def against(self, in_field: Floats, terms: Floats) -> Floats:
        """Each player's mean prediction, over all its seatings with the field."""
        earns, gives, seat = self._parts(terms)
        gift = (gives @ in_field - gives * in_field) / np.maximum(in_field.sum() - in_field, 1)
        weights = self._seatings.size_weights(int(in_field.sum()))
        shares = np.array([weights.get(size, 0) / size for size in self.seat_sizes])
        return np.asarray(earns + gift + seat @ shares)
