"""Results by seating, which is one order of players at a table. A row is one seat of a seating."""

import math
from functools import cached_property

import numpy as np

from arena_leaderboard.ratings.batch import Floats, Ints
from arena_leaderboard.results import Results, distinct, opposed_seats


def sums(groups: Ints, values: Floats | None = None, count: int = 0) -> Floats:
    return np.asarray(np.bincount(groups, values, count), np.float64)


class Seatings:
    """The distinct seatings, in an order that does not depend on the order of the matches."""

    def __init__(self, results: Results) -> None:
        self.ids, seated = results.numbered
        starts = np.cumsum(results.sizes) - results.sizes
        self.row_of = np.zeros(len(seated), np.int64)
        """For each seat of the results."""
        sizes, rows = list[int](), 0
        for size in distinct(results.sizes)[0].tolist():
            seats = starts[results.sizes == size, None] + np.arange(size)
            seats = seats[np.lexsort(seated[seats].T)]
            is_new = np.append(True, np.diff(seated[seats], axis=0).any(axis=1))
            self.row_of[seats] = rows + (np.cumsum(is_new) - 1)[:, None] * size + np.arange(size)
            sizes += [size] * int(is_new.sum())
            rows += size * int(is_new.sum())
        self.sizes = np.array(sizes, np.int64)
        self.table = np.repeat(np.arange(len(sizes)), self.sizes)
        """For each row, its seating. The arrays below are by row too."""
        self.size = self.sizes[self.table]
        self.who = np.zeros(rows, np.int64)
        self.who[self.row_of] = seated
        self.played = sums(self.row_of)
        self.exact, self.copied = (
            self.mean(np.repeat(flags, results.sizes).astype(np.float64)) == 1
            for flags in (results.exact, results.exact | (results.times > 1))
        )

    @cached_property
    def met(self) -> tuple[Ints, Ints, Ints, Ints]:
        """Each pair's first and second player; and for each meeting, its pair and first's row."""
        own, other = opposed_seats(self.sizes)
        pairs, pair = distinct(self.who[own] * len(self.ids) + self.who[other])
        first, second = np.divmod(pairs, max(len(self.ids), 1))
        return first, second, pair, own

    def mean(self, by_seat: Floats) -> Floats:
        return sums(self.row_of, by_seat) / self.played

    def by_player(self, by_row: Floats | None = None) -> Floats:
        return sums(self.who, by_row, len(self.ids))

    def of_others(self, by_row: Floats) -> Floats:
        """For each row, the sum over the other rows of its seating."""
        return sums(self.table, by_row)[self.table] - by_row

    def shares(self, in_field: Floats) -> Floats:
        """What part each row is of its player's seatings with the field. 0 with an outsider."""
        shares, field = np.zeros(len(self.who)), int(in_field.sum())
        inside = in_field[self.who]
        among = self.of_others(inside) == self.size - 1
        for size, weight in self.size_weights(field).items():
            for member in (0, 1):
                rows = among & (self.size == size) & (inside == member)
                shares[rows] = weight / (size * math.perm(field - member, size - 1))
        return shares

    def size_weights(self, field: int) -> dict[int, float]:
        """The table sizes that a field of so many can fill count alike."""
        sizes = np.flatnonzero(np.bincount(self.sizes)[: field + 1]).tolist()
        return {size: 1 / len(sizes) for size in sizes}
