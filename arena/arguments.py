"""The kinds of argument that the API takes, and the checking of them."""

import inspect
import os
import reprlib
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from arena.errors import UsageError
from arena.model.progress import Progress
from arena.settings import MAX_MATCHES, MAX_REPEATS
from arena.wording import as_path
from arena_protocol.options import suggestion

P = ParamSpec("P")
T = TypeVar("T")

_LARGEST_ID, _MAX_WORKERS = 2**26, 512
_FEWEST_ROLLOUTS, _MOST_ROLLOUTS = 100, 100_000

PathName = str | Path
Bot = str | Path
"""Text may be a bot's name, or a path. A Path is always a path."""
Id = Annotated[int, Field(ge=1, le=_LARGEST_ID)]
Count = Annotated[int, Field(ge=1, le=2**40)]
Repeats = Annotated[int, Field(ge=1, le=MAX_REPEATS)]
Matches = Annotated[int, Field(ge=1, le=MAX_MATCHES)]
Time = str
Seat = Annotated[int, Field(ge=0)]
Seats = int | str | Sequence[int]
Seed = str | int
Workers = Annotated[int, Field(ge=1, le=_MAX_WORKERS)]
Rollouts = Annotated[int, Field(ge=_FEWEST_ROLLOUTS, le=_MOST_ROLLOUTS)]
Port = Annotated[int, Field(ge=0, le=65_535)]
Options = Mapping[str, int | str]
Params = Mapping[str, int | float | str | bool | None]
Ranges = str | Sequence[str] | Mapping[str, Any]
OnProgress = Callable[[Progress], object]

_WANTED = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "True or False",
    "PathName": "a path",
    "Bot": "a bot's name, or the path of its file or folder",
    "Id": f"an id from 1 to {_LARGEST_ID:,}",
    "Count": "a whole number from 1",
    "Repeats": f"a whole number from 1 to {MAX_REPEATS:,}",
    "Matches": f"a whole number from 1 to {MAX_MATCHES:,}",
    "Seat": "a whole number from 0",
    "Seats": 'a number, a range such as "3-7", or a list of numbers',
    "Seed": "text or a whole number",
    "Time": 'text with a unit, such as "90s", "45m" or "8h"',
    "Workers": f"a whole number from 1 to {_MAX_WORKERS}",
    "Rollouts": f"a whole number from {_FEWEST_ROLLOUTS} to {_MOST_ROLLOUTS:,}",
    "Port": "a whole number from 0 to 65535",
    "Options": 'a dict of whole numbers and text, such as {"move_ms": 50}',
    "Params": "a dict whose values are numbers, text, True, False or None",
    "Ranges": 'a dict such as {"k": (0.0, 1.0)}, or a list such as ["k=0.0:1.0"]',
    "OnProgress": "a function of one argument",
    "Sequence": "a list of those",
}


class BadArgument(UsageError):
    """Its message starts with a keyword, which the command spells as a flag."""


def checked(method: Callable[P, T]) -> Callable[P, T]:
    """Holds a method's arguments to its annotations, which are text made of the names above."""
    signature = inspect.signature(method)

    @wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            unknown = kwargs.keys() - signature.parameters.keys()
            hint = "".join(suggestion(name, signature.parameters) for name in unknown)
            if unknown and not hint and "options" in signature.parameters:
                hint = " A game's options and the limits go in options={...}."
            raise TypeError(f"{method.__qualname__}(): {error}.{hint}") from None
        for name, value in list(bound.arguments.items())[1:]:
            parameter = signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                bound.arguments[name] = tuple(_check(parameter, each) for each in value)
            elif value is not parameter.default:
                bound.arguments[name] = _check(parameter, value)
        return method(*bound.args, **bound.kwargs)

    return call


def _check(parameter: inspect.Parameter, given: object) -> Any:
    value, problem = _plain(given), f"{parameter.name} cannot be {reprlib.repr(given)}."
    if any(isinstance(each, str | Path) and "\0" in str(each) for each in listed(value)):
        raise BadArgument(f"{problem} It holds a zero character.")
    if "PathName" in parameter.annotation and isinstance(value, str | Path):
        value = type(value)(os.path.expanduser(value))  # No shell has done it.
    try:
        return TypeAdapter(eval(parameter.annotation)).validate_python(value)
    except ValidationError:
        kinds = [kind.partition("[")[0] for kind in parameter.annotation.split(" | ")]
        wanted = ", or ".join(_WANTED[kind] for kind in kinds if kind != "None")
        if parameter.kind is parameter.VAR_POSITIONAL and isinstance(value, list | tuple):
            wanted += ": pass a list as separate arguments, with * before it"
        raise BadArgument(f"{problem} It should be {wanted}.") from None


def _plain(value: Any) -> Any:
    """Python's own numbers and lists for numpy's and pandas', whose 1 would become 1.0."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def listed(given: T | Sequence[T]) -> list[T]:
    """For a flag that may be repeated, which takes one value or several."""
    many = isinstance(given, Sequence) and not isinstance(given, str)
    return list(given) if many else [given]  # type: ignore[arg-type, list-item]


def word(bot: Bot) -> str:
    """As it would be typed in a command."""
    return bot if isinstance(bot, str) else as_path(bot)


def optional_word(bot: Bot | None) -> str | None:
    return None if bot is None else word(bot)
