"""Symmetric matrices with an entry for each pair that has met, and solving with them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from arena_leaderboard.ratings.batch import Floats, Ints
from arena_leaderboard.results import distinct

_DENSE = 12
"""With an entry in one cell of so many, a product is quicker with all the zeros written out."""
_GATHERED = 1024
"""Entries that are worked on at once. Their rows of the other factor stay in the cache."""


class Pairs:
    """Where the entries are: on the diagonal, and between each of `one` and its `other`."""

    def __init__(self, size: int, one: Ints, other: Ints) -> None:
        cells, self._pair_of = distinct(np.maximum(one, other) * size + np.minimum(one, other))
        self.size, (self.later, self.earlier) = size, np.divmod(cells, max(size, 1))

    def totals(self, values: Floats) -> Floats:
        """For each distinct pair, from a value for each of `one`."""
        return np.asarray(np.bincount(self._pair_of, values, len(self.later)), np.float64)

    @cached_property
    def by_row(self) -> tuple[Ints, Ints, Ints]:
        """Row after row: which entry it is, and its column. Then where each row starts."""
        own, pairs = np.arange(self.size), np.arange(len(self.later))
        rows = np.concatenate([self.later, own, self.earlier])
        # The narrowest type, since numpy sorts up to 16 bits in linear time.
        order = np.argsort(rows.astype(np.min_scalar_type(self.size)), kind="stable")
        lengths = np.bincount(rows)
        entries = np.concatenate([pairs, len(pairs) + own, pairs])[order]
        columns = np.concatenate([self.earlier, own, self.later])[order]
        return entries, columns, np.cumsum(lengths) - lengths


class Sparse:
    def __init__(self, pairs: Pairs, between: Floats, diagonal: Floats) -> None:
        self.pairs, self.between, self.diagonal = pairs, between, diagonal

    def dense(self) -> Floats:
        whole, later, earlier = np.diag(self.diagonal), self.pairs.later, self.pairs.earlier
        whole[later, earlier] = whole[earlier, later] = self.between
        return whole

    @cached_property
    def _whole(self) -> Floats | None:
        return self.dense() if self.pairs.size**2 <= 2 * _DENSE * len(self.between) else None

    @cached_property
    def _values(self) -> Floats:
        return np.append(self.between, self.diagonal)[self.pairs.by_row[0]]

    @cached_property
    def _groups(self) -> list[tuple[Ints, Ints, Floats]]:
        """Rows of about one length, with their columns and values, filled up with zeros."""
        _, columns, starts = self.pairs.by_row
        lengths = np.diff(starts, append=len(columns))
        rest, groups = np.argsort(-lengths, kind="stable"), []
        while len(rest):
            along = np.arange(lengths[rest[0]])
            rows, rest = np.split(rest, [max(_GATHERED // len(along), 1)])
            real = along < lengths[rows, None]
            at = starts[rows, None] + along * real
            groups.append((rows, columns[at], (self._values[at] * real)[:, None]))
        return groups

    def times(self, given: Floats) -> Floats:
        """The product with a vector, or with several as columns."""
        if self._whole is not None:
            return self._whole @ given
        if given.ndim == 1:
            _, columns, starts = self.pairs.by_row
            return np.add.reduceat(self._values * given.take(columns), starts)
        product = np.empty_like(given)
        for rows, columns, values in self._groups:
            product[rows] = (values @ given.take(columns, axis=0))[:, 0]
        return product


def dots(one: Floats, other: Floats) -> Floats:
    """Of two vectors, or of each column with its like."""
    return np.asarray(np.einsum("i...,i...->...", one, other))


def conjugate_gradients(
    times: Callable[[Floats], Floats],
    diagonal: Floats,
    given: Floats,
    tolerance: float,
    most_steps: int,
    least_size: Floats | float = 0,
) -> Floats:
    """What `times` turns into `given`, which is a vector or several as columns.

    It stops when what is left of each is a part `tolerance` of its size at the start. Sizes are
    squares, over the matrix's `diagonal`.
    """
    shrink = 1 / diagonal if given.ndim == 1 else 1 / diagonal[:, None]
    found, rest, step = np.zeros_like(given), given.copy(), given * shrink
    left = dots(rest, step)
    enough = tolerance**2 * np.maximum(least_size, left)
    for _ in range(most_steps):
        going = left > enough
        if not going.any():
            break
        bend = times(step)
        length = going * left / np.where(going, dots(step, bend), 1)
        rest -= np.multiply(bend, length, out=bend)
        found += np.multiply(step, length, out=bend)
        before, left = left, dots(rest, np.multiply(rest, shrink, out=bend))
        step *= going * left / np.where(going, before, 1)
        step += bend
    return found
