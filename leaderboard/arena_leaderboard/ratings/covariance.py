"""The covariance of the versions that are shown, without that of all the others.

The model's is the inverse of the curvature. The observed one is that inverse on both sides of the
results' own scatter. There are two ways to their corner for the shown versions, with one answer.

- On a ladder, a replaced version has met only those of its own time. So the hidden versions are
  eliminated in the order of their going, and only those of one time are ever held in a square.
- Where they have met at random, that square would grow to hold nearly all. But news spreads fast
  there, so conjugate gradients find each shown version's column in a few steps.
"""

import numpy as np

from arena_leaderboard.ratings.batch import Floats, Ints
from arena_leaderboard.ratings.cholesky import bands, inverse, sandwich
from arena_leaderboard.ratings.sparse import Pairs, Sparse, conjugate_gradients

_TOLERANCE, _ROUGH_TOLERANCE = 1e-7, 1e-4
_COLUMNS = 48  # Solved at once.
_ELIMINATED = 48  # At once.
_WIDEST = 512
"""A square may hold so many, on top of twice those that are shown."""


def variances(curvature: Sparse, scatter: Sparse, shown: Ints, *, is_rough: bool) -> Floats:
    """Of the difference of each pair of `shown`, which is ascending: the larger of the two.

    Rough ones have about four digits, and take half the time.
    """
    order = _Elimination(curvature.pairs, shown)
    if order.widest <= _WIDEST + 2 * len(shown):
        rest = order.eliminate(curvature, scatter, np.float32 if is_rough else np.float64)
        model = inverse(order.corner(curvature, rest[0]))
        observed = sandwich(order.corner(scatter, rest[1]), model)
    else:
        tolerance = _ROUGH_TOLERANCE if is_rough else _TOLERANCE
        model, observed = _by_columns(curvature, scatter, shown, tolerance)
    return np.maximum(of_differences(observed), of_differences(model), out=observed)


def of_differences(covariance: Floats) -> Floats:
    """The variance of each pair's difference, written over their covariance."""
    own = covariance.diagonal().copy()
    covariance *= -2
    covariance += own
    covariance += own[:, None]
    return covariance


class _Elimination:
    """Versions are numbered by their turn here, and those that are shown come last.

    The front is those that have met an eliminated one, and are not eliminated themselves.
    """

    def __init__(self, pairs: Pairs, shown: Ints) -> None:
        size, self._hidden = pairs.size, pairs.size - len(shown)
        # Ids are given in the order of upload, so the newest opponent tells when a version went.
        went = np.arange(size)
        np.maximum.at(went, pairs.earlier, pairs.later)
        went[shown] = size
        self._order = np.argsort(went, kind="stable")
        turn = np.argsort(self._order)
        one, other = turn[pairs.earlier], turn[pairs.later]
        self._first, self._second = np.minimum(one, other), np.maximum(one, other)
        self._joins = np.arange(size)
        """The turn at which each joins the front."""
        np.minimum.at(self._joins, self._second, self._first)
        self._front = np.flatnonzero(self._joins[self._hidden :] < self._hidden)
        """Those that are shown, and in the last front."""
        widths = np.cumsum(np.bincount(self._joins, minlength=size)) - np.arange(size)
        self.widest = int(widths[: self._hidden].max(initial=0))

    def eliminate(self, curvature: Sparse, scatter: Sparse, kind: type) -> tuple[Floats, Floats]:
        """What the hidden versions add to each matrix, between those of the last front."""
        first, second, early = self._first, self._second, np.flatnonzero(self._first < self._hidden)
        early = early[np.argsort(first[early], kind="stable")]
        firsts = first[early]
        between = np.array([curvature.between, scatter.between])
        diagonal = np.array([curvature.diagonal, scatter.diagonal])[:, self._order]
        size = len(self._joins)
        # Each in the front has a row and a column, which a later one then takes over.
        width = min(self.widest + _ELIMINATED, size)
        squares: Floats = np.zeros((3, width, width), kind)
        model, half, product = squares  # The scatter gains `half` and its transpose.
        slot, is_free = np.zeros(size, np.int64), np.ones(width, np.bool_)
        joining = np.argsort(self._joins, kind="stable")
        joins = self._joins[joining]
        for start, end in bands(self._hidden, _ELIMINATED):
            new = joining[slice(*np.searchsorted(joins, [start, end]))]
            slot[new] = np.flatnonzero(is_free)[: len(new)]
            is_free[slot[new]] = False
            going = slot[start:end]
            own = early[slice(*np.searchsorted(firsts, [start, end]))]
            one, other = slot[first[own]], slot[second[own]]
            model[one, other] += between[0, own]
            model[other, one] += between[0, own]
            model[going, going] += diagonal[0, start:end]
            half[one, other] += between[1, own]
            half[going, going] += diagonal[1, start:end] / 2
            bend, spread = model[going], half[going] + half.take(going, axis=1).T
            # How far each that goes would follow each other one. This also clears their slots.
            follows = np.linalg.inv(bend.take(going, axis=1)) @ bend
            spread -= spread.take(going, axis=1) / 2 @ follows
            model -= np.matmul(follows.T, bend, out=product)
            half -= np.matmul(follows.T, spread, out=product)
            is_free[going] = True
        last = np.ix_(*[slot[self._hidden + self._front]] * 2)
        return model[last], half[last] + half[last].T

    def corner(self, matrix: Sparse, added: Floats) -> Floats:
        """The lower triangle for those that are shown, with what `eliminate` found for it."""
        hidden, own = self._hidden, self._first >= self._hidden
        lower = np.diag(matrix.diagonal[self._order[hidden:]])
        lower[self._second[own] - hidden, self._first[own] - hidden] = matrix.between[own]
        lower[np.ix_(self._front, self._front)] += np.tril(added)
        return lower


def _by_columns(
    curvature: Sparse, scatter: Sparse, shown: Ints, tolerance: float
) -> tuple[Floats, Floats]:
    size, parts = curvature.pairs.size, bands(len(shown), _COLUMNS)
    columns = np.empty((size, len(shown)))
    for start, end in parts:
        # The mean of all is the slowest to be found, and no difference depends on it.
        given = np.full((size, end - start), -1 / size)
        given[shown[start:end], np.arange(end - start)] += 1
        columns[:, start:end] = conjugate_gradients(
            curvature.times, curvature.diagonal, given, tolerance, 10 * size
        )
    model, observed = columns[shown], np.empty((len(shown), len(shown)))
    for start, end in parts:
        observed[start:end] = scatter.times(columns[:, start:end].copy()).T @ columns
    return (model + model.T) / 2, (observed + observed.T) / 2
