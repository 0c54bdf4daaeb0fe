"""The marking rule: from a reference score and a rank to a mark."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from decimal import ROUND_HALF_UP, Decimal
from itertools import pairwise

from arena.errors import InvalidInput

SCORE_DIGITS = 4
"""A score is marked as the report shows it, so that anyone can check the sum."""
STEP_DIGITS = 4

_ZERO = Decimal(0)


@dataclass(frozen=True)
class Point:
    score: Decimal
    mark: Decimal


@dataclass(frozen=True)
class Amount:
    """A number, or a percentage of something."""

    value: Decimal
    percent: bool = False

    def of(self, whole: Decimal | int) -> Decimal:
        return self.value * whole / 100 if self.percent else self.value

    def __str__(self) -> str:
        return figure(self.value) + "%" * self.percent


@dataclass(frozen=True)
class Bonus:
    top: Amount
    mark: Decimal

    def last_rank(self, field: int) -> int:
        return math.ceil(self.top.of(field))


@dataclass(frozen=True)
class Sum:
    """A mark, and the steps that add up to it."""

    mark: Decimal
    steps: list[tuple[Decimal, str]]


@dataclass(frozen=True)
class MarkingRule:
    bands: Sequence[Point] = ()
    scale: Sequence[Point] = ()
    rank_bonus: Sequence[Bonus] = ()
    max: Decimal | None = None
    late_penalty: Amount | None = None
    round_to: Decimal = Decimal("0.01")
    missing: Decimal | None = None
    refused: Decimal | None = None
    disqualified: Decimal | None = None
    game_units: bool = False
    """Its scores are the game's own, though they look like shares."""

    @property
    def uses_score(self) -> bool:
        return bool(self.bands or self.scale)

    @property
    def scores(self) -> list[Decimal]:
        return sorted(point.score for point in (*self.bands, *self.scale))

    @property
    def in_shares(self) -> bool:
        return all(0 <= score <= 1 for score in self.scores)

    def require_shares(self, game: str) -> None:
        if not self.in_shares:
            wrong = max(self.scores, key=lambda score: abs(2 * score - 1))
            raise InvalidInput(
                f"[marks] has the score {figure(wrong)}, but {game} is played for places, so a "
                "reference score is from 0 to 1. Write 30% as 0.3."
            )

    def require_game_units(self, game: str) -> None:
        """A rule that was written for places would give wrong marks, which look plausible."""
        if self.uses_score and self.in_shares and not self.game_units:
            raise InvalidInput(
                "The scores in [marks] are all from 0 to 1, like shares of opponents beaten. But "
                f"in {game}, a reference score is the game's own score a match. Give the scores in "
                "that unit, or if they already are, add game_units = true under [marks]. To see "
                "everyone's reference score first, write a report without [marks]."
            )

    @property
    def best(self) -> Decimal:
        return self.apply(float(max(self.scores, default=0)) + 1, 1, 1).mark

    @property
    def toml(self) -> str:
        """As arena.toml has it."""
        given = (each.name for each in fields(self) if getattr(self, each.name) != each.default)
        return "\n".join(["[marks]", *(f"{key} = {_toml(getattr(self, key))}" for key in given)])

    def apply(self, score: float, rank: int, field: int, *, late: bool = False) -> Sum:
        """`rank` is among `field` entries."""
        shown = Decimal(f"{score:z.{SCORE_DIGITS}f}")
        steps = [self._band(shown)] if self.bands else []
        steps += [self._slide(shown)] if self.scale else []
        steps += [self._bonus(rank, field)] if self.rank_bonus else []

        def total() -> Decimal:
            return sum((amount for amount, _ in steps), _ZERO)

        if self.max is not None and total() > self.max:
            steps.append((self.max - total(), f"the maximum is {figure(self.max)}"))
        if late and self.late_penalty:
            penalty = min(total(), _short(self.late_penalty.of(total())))
            steps.append((-penalty, f"late: the penalty is {self.late_penalty}"))
        mark = (total() / self.round_to).to_integral_value(ROUND_HALF_UP) * self.round_to
        mark = mark if self.max is None else min(mark, self.max)
        if mark != total():
            steps.append((mark - total(), f"rounded to the nearest {figure(self.round_to)}"))
        return Sum(mark, steps)

    def _band(self, score: Decimal) -> tuple[Decimal, str]:
        if reached := [band for band in self.bands if band.score <= score]:
            band = reached[-1]
            return band.mark, f"reference score {score}: the band from {figure(band.score)}"
        first = figure(self.bands[0].score)
        return _ZERO, f"reference score {score}: below the first band, at {first}"

    def _slide(self, score: Decimal) -> tuple[Decimal, str]:
        def spot(point: Point) -> str:
            return f"{figure(point.mark)} at {figure(point.score)}"

        for low, high in pairwise(self.scale):
            if low.score <= score <= high.score:
                share = (score - low.score) / (high.score - low.score)
                mark = _short(low.mark + share * (high.mark - low.mark))
                return mark, f"reference score {score}: between {spot(low)} and {spot(high)}"
        end, verb = (self.scale[0], "starts") if score < self.scale[0].score else (high, "ends")
        return end.mark, f"reference score {score}: the scale {verb} with {spot(end)}"

    def _bonus(self, rank: int, field: int) -> tuple[Decimal, str]:
        place = f"rank {rank:,} of {field:,} entries"
        if earned := [bonus for bonus in self.rank_bonus if rank <= bonus.last_rank(field)]:
            best = max(earned, key=lambda bonus: bonus.mark)
            return best.mark, f"{place}: the bonus for the top {best.top}"
        last = max(bonus.last_rank(field) for bonus in self.rank_bonus)
        return _ZERO, f"{place}: the last bonus is at rank {last:,}"


def figure(number: Decimal) -> str:
    """With no exponent, and no zeros after the last digit that counts."""
    return f"{number.normalize() + 0:f}"


def _toml(value: bool | Decimal | Amount | Point | Bonus | Sequence[Point | Bonus]) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return figure(value)
    if isinstance(value, Amount):
        return f'"{value}"' if value.percent else str(value)
    if isinstance(value, Point | Bonus):
        return f"{{ {', '.join(f'{key} = {_toml(each)}' for key, each in vars(value).items())} }}"
    return f"[{', '.join(map(_toml, value))}]"


def _short(number: Decimal) -> Decimal:
    return round(number, STEP_DIGITS)
