"""Inverting a symmetric, positive definite matrix, of which only the lower triangle is given.

`numpy.linalg.inv` would make no use of the symmetry, and hold three more copies.
"""

import numpy as np

from arena_leaderboard.ratings.batch import Floats

BAND = 128
"""Rows that are worked on at once."""


def bands(size: int, rows: int = BAND) -> list[tuple[int, int]]:
    return [(start, min(start + rows, size)) for start in range(0, size, rows)]


def inverse(lower: Floats) -> Floats:
    """The whole inverse, written over `lower`."""
    parts = bands(len(lower))
    # Cholesky's factor, with the inverse of each of its squares on the diagonal in that square.
    for start, end in parts:
        strip = lower[start:, start:end] - lower[start:, :start] @ lower[start:end, :start].T
        corner = np.linalg.inv(np.linalg.cholesky(strip[: end - start]))
        lower[start:end, start:end] = corner
        lower[end:, start:end] = strip[end - start :] @ corner.T
    # From the last band back, each follows from the inverse's square below it.
    for start, end in reversed(parts):
        corner = lower[start:end, start:end]
        follows = lower[end:, start:end] @ corner
        lower[end:, start:end] = side = lower[end:, end:] @ -follows
        lower[start:end, end:] = side.T
        square = corner.T @ corner - follows.T @ side
        corner[:] = (square + square.T) / 2
    return lower


def sandwich(lower: Floats, sides: Floats) -> Floats:
    """`sides @ whole @ sides`, both symmetric, written over `lower`: `whole` with zeros on top."""
    parts = bands(len(lower))
    lower[np.diag_indices_from(lower)] /= 2
    for start, end in parts:
        lower[start:end] = lower[start:end, :end] @ sides[:end]
    for start, end in bands(len(lower), 2 * BAND):
        lower[:, start:end] = sides @ lower[:, start:end]
    for start, end in parts:
        lower[start:end, :end] += lower[:end, start:end].T
        lower[:start, start:end] = lower[start:end, :start].T
    return lower
