"""Which params to try next, and which are best. It plays nothing itself.

CMA-ES moves a cloud of candidates towards better places. A match says very little, so the cloud is
large and each candidate plays once: the noise averages out over the cloud. A few candidates share
each deal, and count only against each other, which takes the deal's luck out.

Near the best, noise hides the differences, and CMA-ES would wander and shrink its cloud until the
matches said nothing. So from there the cloud centres on the best point of a surface that is fitted
to the matches. It narrows where that surface is steep, and widens where it is flat.

The budget only says where to stop, so a longer search begins with the matches of a shorter one.

In a game for score, a "place" here is minus the score.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arena.errors import missing_extra
from arena.lab.tune.ranges import Choices, Floats, Numbers, Range, width
from arena.lab.tune.surface import Surface
from arena_protocol.chance import derive, seed_key
from arena_protocol.games.base import Objective

DEAL_SIZE = 8
"""How many candidates play one deal."""
MIN_MATCHES = 2 * DEAL_SIZE
_CANDIDATES_PER_RANGE = 8
_MOST_CANDIDATES = 64 * DEAL_SIZE
_FIRST_SPREAD = 0.25
_LEAST_CLIMB = 6  # Generations.
_RECENT = 3  # Generations.
_CLEAR_SIGNAL = 0.45
_REFIT_GROWTH = 1.1  # A fit reads every match, so a long run cannot afford one for each generation.
_FIRST_STEP, _WIDEST, _BALANCE = 1.3, 0.3, 1.0
_LEAST_STEP = 0.7  # Of the mean step. A candidate at the centre says nothing of the slope.
_INNER_PAIRS, _INNER_STEP = 4, 0.35  # One pair in so many stays near it, or no peak would show.
_FLAT, _STEEP = 0.2, 0.42  # By how much of the noise candidates trail the best, for one param.
_WIDER, _NARROWER, _LEAST_FIT = 1.4, 0.6, 10 * DEAL_SIZE
_CHOICE_GAP = 0.3  # A choice that is behind by this share of the noise is tried e times less.


def require_optimiser() -> str:
    """Its version."""
    try:
        import cmaes
    except ImportError:
        raise missing_extra("`arena tune`", "tune") from None
    return str(cmaes.__version__)


class Search:
    """Call `ask` and `tell` in turn until it `is_done`. A point has a position for each range."""

    def __init__(
        self,
        ranges: Sequence[Range],
        start: Mapping[str, Any],
        matches: int,
        seed: str,
        objective: Objective = "place",
    ) -> None:
        from cmaes import CMA  # An extra.

        self.ranges, self._budget, self._objective = ranges, matches, objective
        self._seed = int.from_bytes(derive(seed_key(seed), "search")[:4], "big")
        size = _whole_deals(_CANDIDATES_PER_RANGE * len(ranges))
        mean = np.concatenate([_first_mean(each, start) for each in ranges] + [[0.5]])
        # It needs two dimensions, so a lone range gets an idle one beside it.
        mean = mean[: max(2, len(mean) - 1)]
        self._cma = CMA(mean, _FIRST_SPREAD, seed=self._seed, population_size=size)
        self._chance = np.random.default_rng(self._seed)
        self._asked: Floats = np.empty(0)
        self._next: Floats = np.empty(0)
        self._points: list[Floats] = []
        self._places: list[Floats] = []
        self._first = 0  # Earlier generations were too far from the best to say much about it.
        self._steps: Floats | None = None  # The cloud's width, once CMA-ES has finished.
        self._narrowed = 0  # The generation with which it last got narrower.
        self._fitted: tuple[int, Surface, Floats] | None = None
        self.matches = 0

    @property
    def is_done(self) -> bool:
        return self.matches >= self._budget

    def ask(self) -> Floats:
        """The next points. Each DEAL_SIZE of them in a row are to play the same deal."""
        count = self._cma.population_size
        if self._steps is None:
            self._asked = np.array([self._cma.ask() for _ in range(count)])
            points = self._decode(self._asked)
        else:
            # A wide cloud measures slopes well, but misplaces a lopsided peak. With many matches
            # for each param, that is the greater error.
            balance = _BALANCE * (len(self.ranges) ** 2 / self.matches) ** 0.25
            count = _whole_deals(max(count, self.matches // 9))
            points = self._around_best(np.minimum(self._steps, balance), count)
        self._next = points[: self._budget - self.matches]
        return self._next

    def tell(self, places: Sequence[float] | Floats) -> None:
        self._points.append(self._next)
        self._places.append(np.array(places, np.float64))
        self.matches += len(places)
        if self.is_done:
            return
        if self._steps is None:
            self._climb()
        elif self._narrowed > self._first:
            if sum(map(len, self._points[self._narrowed :])) >= _LEAST_FIT:
                self._first, self._fitted = self._narrowed, None
        elif (steepness := self._steepness()) > _STEEP:
            self._steps, self._narrowed = _NARROWER * self._steps, len(self._points)
        elif steepness < _FLAT:
            self._steps = np.minimum(_WIDER * self._steps, _WIDEST)

    def _climb(self) -> None:
        deals = self._places[-1].reshape(-1, DEAL_SIZE)
        behind = (deals - deals.mean(axis=1, keepdims=True)).ravel()
        if self._objective == "score":
            # CMA-ES reads only the order, which would favour many small wins over a few great ones.
            behind = self.surface(max(0, len(self._points) - _RECENT)).places(self._next)
        self._cma.tell(list(zip(self._asked, behind, strict=True)))
        if len(self._points) < _LEAST_CLIMB:
            return
        recent = len(self._points) - _RECENT
        if self.surface(recent).signal > _CLEAR_SIGNAL:
            self._first = recent
        else:
            spread = np.concatenate(self._points[self._first :]).std(axis=0)
            self._steps = np.minimum(_FIRST_STEP * spread, _WIDEST)

    def _steepness(self) -> float:
        assert self._fitted
        _, surface, best = self._fitted
        behind = surface.places(self._next).mean() - surface.places(best[None])[0]
        return float(behind / surface.noise / len(self.ranges) ** 0.5)

    def _around_best(self, steps: Floats, count: int) -> Floats:
        """Candidates come in pairs, on opposite sides of the best."""
        if not self._fitted or self.matches >= _REFIT_GROWTH * self._fitted[0]:
            self._fitted = self._fit()
        (_, surface, best), columns = self._fitted, []
        normal = self._chance.standard_normal(((count + 1) // 2, len(self.ranges)))
        sides = np.copysign(_LEAST_STEP, normal) + (1 - _LEAST_STEP) * normal
        sides[::_INNER_PAIRS] *= _INNER_STEP
        sides = np.stack([sides, -sides], axis=1).reshape(-1, len(self.ranges))[:count]
        for at, each in enumerate(self.ranges):
            if isinstance(each, Numbers):
                step = max(steps[at], each.gap(best[at]))
                columns.append(each.snap((best[at] + step * sides[:, at]).clip(0, 1)))
            else:
                places = surface.places(points := surface.along(at, best))
                odds = np.exp((places.min() - places) / (_CHOICE_GAP * surface.noise))
                columns.append(self._chance.choice(points[:, at], count, p=odds / odds.sum()))
        return np.stack(columns, axis=1)

    def _decode(self, asked: Floats) -> Floats:
        columns, at = [], 0
        for each in self.ranges:
            own, at = asked[:, at : at + width(each)], at + width(each)
            if isinstance(each, Choices):
                columns.append(own.argmax(axis=1).astype(np.float64))
            else:
                # The ends are mirrors. Walls would pile candidates up, or push the cloud away.
                columns.append(each.snap(1 - np.abs(own[:, 0] % 2 - 1)))
        return np.stack(columns, axis=1)

    def params(self, point: Floats) -> dict[str, Any]:
        return {each.key: each.value(at) for each, at in zip(self.ranges, point, strict=True)}

    @property
    def points(self) -> Floats:
        return np.concatenate(self._points)

    def surface(self, first: int = 0, *, bowl: bool = False) -> Surface:
        """Fitted to the matches from this generation on."""
        points, places = np.concatenate(self._points[first:]), np.concatenate(self._places[first:])
        return Surface(self.ranges, points, places, DEAL_SIZE, bowl=bowl)

    def best(self) -> Floats:
        return self._fit()[2]

    def _fit(self) -> tuple[int, Surface, Floats]:
        """The matches so far, their surface, and its best point."""
        surface = self.surface(self._first, bowl=True)
        return self.matches, surface, surface.best(self._points[-1])


def _whole_deals(candidates: int) -> int:
    return min(max(candidates, MIN_MATCHES), _MOST_CANDIDATES) // DEAL_SIZE * DEAL_SIZE


def _first_mean(each: Range, start: Mapping[str, Any]) -> list[float]:
    """Each choice has a coordinate, and the highest is the one chosen."""
    if isinstance(each, Choices):
        return [0.0] * width(each)
    return [float(each.position(start[each.key])) if each.holds(start.get(each.key)) else 0.5]
