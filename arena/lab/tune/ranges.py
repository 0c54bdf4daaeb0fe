"""The values that a param may take, from the words of `--range`."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.errors import UsageError
from arena.model.params import parse_params, value_text

Floats = NDArray[np.float64]

MAX_WIDTH = 48
"""A range of numbers counts one, and so does each choice."""
_LARGEST = 1e15  # Whole numbers up to here are exact as floats.
_STEPS = 1000  # Reals are rounded to this many steps or more, so that they can be read.
_WORDS = ("log", "int", "real")
_FORMS = "Write k=0.0:1.0, depth=1:6, rate=0.001:10:log or style=bold,safe."


@dataclass(frozen=True)
class Numbers:
    """A position runs from 0 at the low end to 1 at the high end."""

    key: str
    low: float
    high: float
    whole: bool = False
    log: bool = False

    def __str__(self) -> str:
        kind = "whole numbers" if self.whole else "real numbers"
        scale = " on a log scale" * self.log
        return f"{kind} from {self.low:.15g} to {self.high:.15g}{scale}"

    def holds(self, value: object) -> bool:
        return (
            isinstance(value, int | float)
            and not isinstance(value, bool)
            and self.low <= value <= self.high
            and (value == int(value) or not self.whole)
        )

    @property
    def _ends(self) -> tuple[float, float]:
        pad = 0.5 * self.whole  # So that the two ends are as likely as their neighbours.
        low, high = self.low - pad, self.high + pad
        return (math.log(low), math.log(high)) if self.log else (low, high)

    def position(self, value: Any) -> Any:
        low, high = self._ends
        return ((np.log(value) if self.log else value) - low) / (high - low)

    def _exact(self, position: Any) -> Any:
        low, high = self._ends
        value = low + position * (high - low)
        return np.clip(np.exp(value) if self.log else value, self.low, self.high)

    def snap(self, positions: Floats) -> Floats:
        """The positions of the values that these stand for."""
        return self.position(np.round(self._exact(positions))) if self.whole else positions

    def gap(self, position: float) -> float:
        """How far it is from here to the next value up."""
        return float(self.position(self._exact(position) + 1) - position) if self.whole else 0.0

    def value(self, position: float) -> int | float:
        exact = float(self._exact(position))
        if self.whole:
            return round(exact)
        low, high = self._ends
        size = math.log10(high - low) + (math.log10(exact) if self.log else 0)
        rounded = round(exact, -math.floor(size - math.log10(_STEPS)))
        return float(min(self.high, max(self.low, rounded))) + 0.0  # Never -0.0.


@dataclass(frozen=True)
class Choices:
    """A position is the number of a choice."""

    key: str
    values: tuple[Any, ...]

    def __str__(self) -> str:
        return "one of " + ", ".join(map(value_text, self.values))

    def holds(self, value: object) -> bool:
        return _identity(value) in map(_identity, self.values)

    def position(self, value: object) -> int:
        return list(map(_identity, self.values)).index(_identity(value))

    def value(self, position: float) -> Any:
        return self.values[round(position)]


Range = Numbers | Choices


def width(each: Range) -> int:
    return len(each.values) if isinstance(each, Choices) else 1


def _identity(value: object) -> object:
    return isinstance(value, bool), value  # Python takes True for 1.


def range_words(given: str | Iterable[str] | Mapping[str, Any]) -> list[str]:
    """What the API takes, as the command would be given it."""
    if isinstance(given, Mapping):
        return [f"{key}={_range_text(key, value)}" for key, value in given.items()]
    return [given] if isinstance(given, str) else list(given)


def _range_text(key: str, given: object) -> str:
    if isinstance(given, str):
        return given
    if isinstance(given, tuple):
        return ":".join(map(str, given))
    if not isinstance(given, list) or not all(
        isinstance(each, int | float | str | None) for each in given
    ):
        raise UsageError(
            f"The range of {key} cannot be {given!r:.60}. Give a tuple (low, high), a list of "
            "choices, or text as in the command."
        )
    if len(given) == 2 and all(type(each) in (int, float) for each in given):
        low, high = given
        raise UsageError(
            f"The range of {key} could be two ends or two choices. Write ({low}, {high}) for the "
            f'ends, or "{low},{high}" for the choices.'
        )
    if any("," in value_text(each) for each in given):
        raise UsageError(f"A choice of {key} holds a comma, which only separates choices.")
    return ",".join(map(value_text, given))


def parse_ranges(words: Iterable[str], start: Mapping[str, Any]) -> list[Range]:
    """Sorted by key. A starting value that is a real makes its range one of reals."""
    ranges: dict[str, Range] = {}
    for word in words:
        key, equals, text = (part.strip() for part in word.partition("="))
        if not (key and equals):
            raise UsageError(f"--range takes KEY=LO:HI, not {word!r}. {_FORMS}")
        if key in ranges:
            raise UsageError(f"--range names {key} twice.")
        try:
            ranges[key] = _choices(key, text) if "," in text else _numbers(key, text, start)
        except _Malformed as error:
            raise UsageError(f"--range {word}: {error}") from None
    if not ranges:
        raise UsageError(f"Say what to tune, with --range. {_FORMS}")
    if (total := sum(map(width, ranges.values()))) > MAX_WIDTH:
        raise UsageError(
            f"That is {total} ranges and choices; the limit is {MAX_WIDTH}. Tune some at a time."
        )
    return [ranges[key] for key in sorted(ranges)]


class _Malformed(Exception):
    pass


def _parse(text: str) -> Any:
    return parse_params([f"k={text.strip()}"])["k"]


def _choices(key: str, text: str) -> Choices:
    parts = text.split(",")
    if any(":" in part and isinstance(_parse(part.split(":")[0]), int | float) for part in parts):
        raise _Malformed(
            "commas separate choices. Give each param its own --range, and write 0.5, not 0,5."
        )
    if not all(map(str.strip, parts)):
        raise _Malformed("a choice is empty.")
    values = tuple(map(_parse, parts))
    if len(set(map(_identity, values))) < len(values):
        raise _Malformed("a choice is there twice.")
    return Choices(key, values)


def _numbers(key: str, text: str, start: Mapping[str, Any]) -> Numbers:
    parts = [part.strip() for part in text.split(":")]
    if len(parts) < 2:
        raise _Malformed(f"it needs two ends, or choices. {_FORMS} One value goes in --param.")
    (low, high), words = map(_end, parts[:2]), parts[2:]
    if unknown := [word for word in words if word not in _WORDS]:
        raise _Malformed(f"after the ends comes log, int or real, not {unknown[0]!r}.")
    if not low < high:
        raise _Malformed("the low end comes first, and is below the high end.")
    if "log" in words and low <= 0:
        raise _Malformed("a log scale needs a low end above 0.")
    if "int" in words and ("real" in words or low % 1 or high % 1):
        raise _Malformed("int needs whole ends, and does not go with real.")
    is_real = any(isinstance(each, float) for each in (low, high, start.get(key)))
    whole = "int" in words or not (is_real or "real" in words or (low, high) == (0, 1))
    numbers = Numbers(key, low, high, whole, "log" in words)
    if not numbers._ends[0] < numbers._ends[1]:
        raise _Malformed("the ends are too close to tell apart.")
    return numbers


def _end(text: str) -> float:
    for kind in (int, float):
        try:
            number = kind(text)
        except ValueError:
            continue
        if abs(number) <= _LARGEST:
            return number
        raise _Malformed(f"an end is from -{_LARGEST:g} to {_LARGEST:g}.")
    raise _Malformed(f"{text!r} is not a number. {_FORMS}")
