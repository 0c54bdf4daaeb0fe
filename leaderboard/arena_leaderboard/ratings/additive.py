"""Least squares for: a score = what the player earns + what its opponents give + its seat's worth.

It is solved by conjugate gradients, whose steps each cost as much as there are seatings.
"""

from collections.abc import Sequence

import numpy as np

from arena_leaderboard.ratings.batch import Floats
from arena_leaderboard.ratings.seatings import Seatings, sums
from arena_leaderboard.ratings.sparse import Pairs, Sparse, conjugate_gradients
from arena_leaderboard.results import seat_numbers

TOLERANCE, _ROUGH_TOLERANCE, _MANY_TOLERANCE = 1e-12, 1e-6, 1e-4
_MAX_STEPS = 1000


class Additive:
    """Its terms are each player's earnings, then each one's gift, then each seat's worth."""

    def __init__(self, seatings: Seatings, weights: Floats, *, is_rough: bool = False) -> None:
        self._seatings, self._weights, self._is_rough = seatings, weights, is_rough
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

    def gather(self, by_row: Floats) -> Floats:
        """The transpose of `predict`, with the weights."""
        seatings, by_row = self._seatings, by_row * self._weights
        gives = seatings.by_player(seatings.of_others(by_row * self._each))
        return np.concatenate([seatings.by_player(by_row), gives, sums(self._seat, by_row)])

    def solve(self, by_row: Floats) -> Floats:
        """What the results cannot tell is left at 0."""
        return conjugate_gradients(
            lambda terms: self.gather(self.predict(terms)),
            self._diagonal,
            self.gather(by_row),
            _ROUGH_TOLERANCE if self._is_rough else TOLERANCE,
            _MAX_STEPS,
            self._weights @ by_row**2,
        )

    def solve_many(
        self, gathered: Sequence[Floats], squares: Sequence[float], starts: Sequence[Floats]
    ) -> Floats:
        """Roughly, for many sets of scores, each given by `gather` and its weighted sum of squares.

        What the results cannot tell stays as it is in `starts`.
        """
        kind: type = np.float32 if self._is_rough else np.float64
        times = self._matrix(kind).times
        start: Floats = np.column_stack(starts).astype(kind)
        given = np.column_stack(gathered).astype(kind) - times(start)
        diagonal: Floats = self._diagonal.astype(kind)
        start += conjugate_gradients(
            times, diagonal, given, _MANY_TOLERANCE, _MAX_STEPS, np.array(squares)
        )
        return start.T

    def _matrix(self, kind: type) -> Sparse:
        """`gather` after `predict`. It is quicker for many columns, but rounds more coarsely."""
        seatings, weights, each = self._seatings, self._weights, self._each
        count, kinds, who = len(seatings.ids), len(self.seat_sizes), seatings.who
        first, second, pair, row = seatings.met
        gift, others = (weights * each)[row], seatings.of_others(weights) * each**2
        # Two opponents give together to every seat but their own two.
        together = sums(pair, (others - weights * each**2)[row] / 2)
        with_seat = (
            sums(who * kinds + self._seat, weights, count * kinds),
            sums(second[pair] * kinds + self._seat[row], gift, count * kinds),
        )
        term, seat = np.divmod(np.arange(2 * count * kinds), kinds)
        pairs = Pairs(
            len(self._diagonal),
            np.concatenate([first, count + first, term]),
            np.concatenate([count + second, count + second, 2 * count + seat]),
        )
        diagonal = self._diagonal.copy()
        diagonal[count : 2 * count] = seatings.by_player(others)
        between = pairs.totals(np.concatenate([sums(pair, gift), together, *with_seat]))
        return Sparse(pairs, between.astype(kind), diagonal.astype(kind))

    def against(self, in_field: Floats, terms: Floats) -> Floats:
        """Each player's mean prediction, over all its seatings with the field."""
        earns, gives, seat = self._parts(terms)
        gift = (gives @ in_field - gives * in_field) / np.maximum(in_field.sum() - in_field, 1)
        weights = self._seatings.size_weights(int(in_field.sum()))
        shares = np.array([weights.get(size, 0) / size for size in self.seat_sizes])
        return np.asarray(earns + gift + seat @ shares)
