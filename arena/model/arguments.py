"""The kinds of argument that the API takes, and the checking of them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from arena.errors import UsageError
from arena.model.progress import Progress
from arena.model.wording import as_path

P = ParamSpec("P")
T = TypeVar("T")

PathName = str | Path
Bot = str | Path
"""Text may be a bot's name, or a path. A Path is always a path."""
Id = Annotated[int, Field(ge=1, le=2**26)]
Count = Annotated[int, Field(ge=1, le=2**40)]
Seat = Annotated[int, Field(ge=0)]
Seats = int | str | Sequence[int]
Seed = str | int
Workers = Annotated[int, Field(ge=1, le=512)]
Options = Mapping[str, int | str]
# Without this, numpy's 1 would reach the bot as 1.0.
_PLAIN = BeforeValidator(
    lambda value: value.item() if getattr(value, "shape", None) == () else value
)
Params = Mapping[str, Annotated[int | float | str | bool | None, _PLAIN]]
OnProgress = Callable[[Progress], object]


class BadArgument(UsageError):
    """Its message starts with a keyword, which the command spells as a flag."""


def checked(method: Callable[P, T]) -> Callable[P, T]:
    """Holds a method's arguments to its annotations, and makes numpy's numbers plain."""
    signature = inspect.signature(method)

    def check(name: str, value: object) -> Any:
        if isinstance(value, str | Path) and "\0" in str(value):
            raise BadArgument(f"{name} cannot be {value!r:.80}: it holds a zero character.")
        try:
            return TypeAdapter(signature.parameters[name].annotation).validate_python(value)
        except ValidationError as error:
            wanted = dict.fromkeys(
                each["msg"].removeprefix("Input should be ") for each in error.errors()
            )
            raise BadArgument(
                f"{name} cannot be {error.errors()[0]['input']!r:.80}. "
                f"It should be {', or '.join(wanted)}."
            ) from None

    @wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        bound = signature.bind(*args, **kwargs)
        for name, value in list(bound.arguments.items())[1:]:
            parameter = signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                bound.arguments[name] = tuple(check(name, each) for each in value)
            elif value is not parameter.default:
                bound.arguments[name] = check(name, value)
        return method(*bound.args, **bound.kwargs)

    return call


def listed(given: T | Sequence[T]) -> list[T]:
    """For a flag that may be repeated, which takes one value or several."""
    many = isinstance(given, Sequence) and not isinstance(given, str)
    return list(given) if many else [given]  # type: ignore[arg-type, list-item]


def word(bot: Bot) -> str:
    """As it would be typed in a command."""
    return bot if isinstance(bot, str) else as_path(bot)
