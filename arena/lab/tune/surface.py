"""A bot's place as a smooth function of its params, fitted to the matches that were played.

It is a Bayesian linear regression: a curve for each param, and a product for each two. Each deal
has a level of its own. The matches decide how large each param's curve may be, so one that does
nothing is flattened, and adds little noise to the rest.

Slopes are far easier to measure than bends, and a bend that noise has flattened would send the best
point far away. So a surface that is to give a best point expects a bowl, which all numbers share.
"""

from collections.abc import Sequence

import numpy as np

from arena.lab.tune.ranges import Choices, Floats, Numbers, Range, width

_BENDS = np.array([1.0, 0.7, 0.2, 0.1])  # How large each power of a curve is expected to be.
_BOWL, _BOWL_DOUBT = 0.3, 0.2  # Its expected depth among the points, as a share of the noise.
_PRODUCT = 0.5  # How large a product is expected to be, beside a slope.
_GRID, _EDGE = 201, 0.02
_SWEEPS, _REFITS = 3, 6
_CHUNK_DEALS = 256
_LEAST_NOISE = 1e-4  # A game without chance may have none, and nothing could then be inverted.


class Surface:
    def __init__(
        self, ranges: Sequence[Range], points: Floats, places: Floats, deal_size: int, *, bowl: bool
    ) -> None:
        self._ranges = ranges
        self._centre, self._spread = points.mean(axis=0), np.maximum(points.std(axis=0), 1e-9)
        self._grids = [_grid(each, tried) for each, tried in zip(ranges, points.T, strict=True)]
        self._shares = [
            np.bincount(tried.astype(int), minlength=width(each)) / len(tried)
            for each, tried in zip(ranges, points.T, strict=True)
        ]
        curves = [self._curve(at, grid).shape[1] for at, grid in enumerate(self._grids)]
        self._owners = np.repeat(np.arange(len(ranges)), list(map(width, ranges)))
        self._pairs = np.nonzero(self._owners[:, None] < self._owners)
        self._groups = np.repeat(np.arange(len(ranges) + 1), [*curves, len(self._pairs[0])])
        is_number = np.array([bowl and isinstance(each, Numbers) for each in ranges])
        self._bowl = is_number[self._owners] / max(1, is_number.sum())
        self._fit(points, places, deal_size)

    def _line(self, at: int, positions: Floats) -> Floats:
        """What a param brings to products."""
        if isinstance(each := self._ranges[at], Choices):
            return np.asarray(np.eye(width(each))[positions.astype(int)] - self._shares[at])
        return np.asarray((positions[:, None] - self._centre[at]) / self._spread[at])

    def _curve(self, at: int, positions: Floats) -> Floats:
        line = self._line(at, positions)
        if isinstance(self._ranges[at], Choices):
            return 2 * line
        hermite = np.polynomial.hermite_e.hermevander(line[:, 0].clip(-3, 3), len(_BENDS))[:, 1:]
        return np.asarray(hermite * _BENDS / np.sqrt([1, 2, 6, 24]))

    def _features(self, points: Floats) -> Floats:
        lines = np.hstack([self._line(at, column) for at, column in enumerate(points.T)])
        curves = [self._curve(at, column) for at, column in enumerate(points.T)]
        products = _PRODUCT * lines[:, self._pairs[0]] * lines[:, self._pairs[1]]
        return np.column_stack([*curves, products, lines.clip(-3, 3) ** 2 @ self._bowl])

    def _fit(self, points: Floats, places: Floats, deal_size: int) -> None:
        size, step = len(self._groups) + 1, _CHUNK_DEALS * deal_size
        moments, freedom = np.zeros((size + 1, size + 1)), 0
        for first in range(0, len(points), step):
            rows = np.column_stack(
                [self._features(points[first : first + step]), places[first : first + step]]
            )
            starts = np.arange(0, len(rows), deal_size)
            counts = np.diff(starts, append=len(rows))
            rows -= np.repeat(np.add.reduceat(rows, starts) / counts[:, None], counts, axis=0)
            moments += rows.T @ rows
            freedom += len(rows) - len(starts)
        gram, cross, total = moments[:-1, :-1], moments[:-1, -1], moments[-1, -1]
        noise = total / freedom + _LEAST_NOISE
        unit = noise / freedom  # The variance with which one weight can be measured.
        priors = np.full(len(self._ranges) + 1, 10 * unit)
        for _ in range(_REFITS):
            variances = np.append(priors[self._groups], _BOWL_DOUBT**2 * noise)
            expected = np.append(np.zeros(size - 1), _BOWL * np.sqrt(noise))
            self._doubt = np.linalg.inv(gram / noise + np.diag(1 / variances))
            self._weights = weights = self._doubt @ (cross / noise + expected / variances)
            # MacKay's update, with one imagined weight in each group, so that none is ruled out.
            known = 1 - np.diag(self._doubt) / variances
            squares = np.bincount(self._groups, weights[:-1] ** 2, len(priors))
            priors = (squares + unit) / (np.bincount(self._groups, known[:-1], len(priors)) + 1)
            left = total - 2 * weights @ cross + weights @ gram @ weights
            noise = (max(left, 0) + noise) / (max(freedom - known.sum(), 0) + 1) + _LEAST_NOISE
        self.signal = float(np.sqrt(max(0, weights @ gram @ weights) / freedom / noise))
        """How far the params move a place among these points, as a share of the noise."""
        self.noise = float(np.sqrt(noise))

    def places(self, points: Floats) -> Floats:
        """Up to a constant."""
        parts = np.array_split(points, 1 + len(points) // 2048)
        return np.concatenate([self._features(part) @ self._weights for part in parts])

    def along(self, at: int, point: Floats) -> Floats:
        """This point, with each position of one param that the matches can speak for."""
        points = np.tile(point, (len(self._grids[at]), 1))
        points[:, at] = self._grids[at]
        return points

    def best(self, tried: Floats) -> Floats:
        """It goes down from the best of the `tried` points, by one param at a time."""
        point = tried[self.places(tried).argmin()]
        for at in list(range(len(self._ranges))) * _SWEEPS:
            points = self.along(at, point)
            point = points[self.places(points).argmin()]
        return np.asarray(point)

    def effect(self, at: int, point: Floats) -> tuple[float, float]:
        """The places between one param's best and worst values, and their standard error."""
        features = self._features(self.along(at, point))
        places = features @ self._weights
        contrast = features[places.argmax()] - features[places.argmin()]
        return float(np.ptp(places)), float(np.sqrt(max(0, contrast @ self._doubt @ contrast)))


def _grid(each: Range, tried: Floats) -> Floats:
    """The positions that the matches can speak for."""
    if isinstance(each, Choices):
        return np.unique(tried)
    low, high = np.quantile(tried, [_EDGE, 1 - _EDGE])
    # An end of the range is often the best value, and candidates only ever come near it.
    near = 0.1 * (high - low)
    grid = np.linspace(0 if low < near else low, 1 if high > 1 - near else high, _GRID)
    return np.unique(each.snap(grid))
