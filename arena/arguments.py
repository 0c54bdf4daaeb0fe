"""How a command is declared: one annotated method, which the API checks and the command reads."""

import inspect
import os
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, ParamSpec, TypeVar, get_args, get_origin, overload

from annotated_types import Interval

from arena.errors import UsageError
from arena.model.history import MAX_MATCHES, MAX_REPEATS
from arena.model.progress import Progress
from arena.wording import as_path
from arena_protocol.options import suggestion

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Help:
    """Makes a parameter a word or a flag of the command. A flag is spelt as its keyword is."""

    text: str
    value: str = ""
    """What stands for its value, such as FILE. A switch has none. With dots, it takes several."""
    spelling: str = ""


# Kinds of value. The text is what a refusal says that it should be.
PathName = Annotated[str | Path, "a path"]
# Text may be a bot's name, or a path. A Path is always a path.
Bot = Annotated[str | Path, "a bot's name, or the path of its file or folder"]
Id = Annotated[int, Interval(ge=1, le=2**26)]
Count = Annotated[int, Interval(ge=1, le=2**40), "a whole number from 1"]
Index = Annotated[int, Interval(ge=0), "a whole number from 0"]
Repeats = Annotated[int, Interval(ge=1, le=MAX_REPEATS)]
Matches = Annotated[int, Interval(ge=1, le=MAX_MATCHES)]
Rollouts = Annotated[int, Interval(ge=100, le=100_000)]
Reviewed = Annotated[int, Interval(ge=20, le=2000)]
Port = Annotated[int, Interval(ge=0, le=65_535)]
Time = Annotated[str, 'text with a unit, such as "90s", "45m" or "8h"']
Seats = Annotated[int | str | Sequence[int], 'a number, a range such as "3-7", or a list of them']
Options = Annotated[
    Mapping[str, int | str], 'a dict of whole numbers and text, such as {"move_ms": 50}'
]
Params = Annotated[
    Mapping[str, int | float | str | bool | None],
    "a dict whose values are numbers, text, True, False or None",
]
Ranges = Annotated[
    str | Sequence[str] | Mapping[str, Any],
    'a dict such as {"k": (0.0, 1.0)}, or a list such as ["k=0.0:1.0"]',
]
OnProgress = Annotated[Callable[[Progress], object] | None, "a function of one argument"]
_PLAIN_KINDS = {str: "text", int: "a whole number", float: "a number", bool: "True or False"}

# Flags that several commands share.
Game = Annotated[str | None, Help("startups, fund, or another that `arena games` lists.", "GAME")]
Rounds = Annotated[int | None, Help("Rounds in a match, where the game has a choice.", "N")]
Set = Annotated[
    Options | None, Help("A game option, a limit or rules_version.", "KEY=VALUE", "--set")
]
Param = Annotated[Params | None, Help("For the bot's turn.params.", "KEY=VALUE", "--param")]
Seed = Annotated[str | int | None, Help("The same seed gives the same deals.", "SEED")]
TableSize = Annotated[int | None, Help("Table size. Default: nearest to 4.", "N")]
DryRun = Annotated[bool, Help("Say what would be played, and for how long.")]
Fast = Annotated[bool, Help("Play each table in one process. Only for bots that you trust.")]
Workers = Annotated[
    Annotated[int, Interval(ge=1, le=512)] | None,
    Help("Processes at once. Default: one for each core.", "N"),
]
Cluster = Annotated[str | None, Help("Play on this Dask scheduler's workers.", "ADDRESS")]
Insecure = Annotated[bool, Help("Allow a connection without TLS beyond this machine.")]
Unsafe = Annotated[bool, Help("Run bots unconfined, with all of your rights.")]
Settings = Annotated[
    PathName | None, Help("The settings. Default: the nearest arena.toml.", "FILE")
]
Ladder = Annotated[Id | None, Help("Default: the one last played.", "ID")]
Tournament = Annotated[Id | None, Help("Only this tournament.", "ID")]
Tournaments = Annotated[
    Id | Sequence[Id], Help("This result. Default: the latest that is finished.", "ID")
]
Owner = Annotated[
    str | None, Help("Only theirs: an owner, or a person's name, id or email.", "WHO")
]
Encoding = Annotated[
    str | None, Help("For a CSV file that is not UTF-8, UTF-16 or UTF-32, such as cp1250.", "NAME")
]
Lens = Annotated[str | None, Help("For Fund: kid, standard or pro.", "LENS")]
OutputFolder = Annotated[
    PathName, Help("New, empty, or from an earlier run of this command.", "DIR")
]


def checked(method: Callable[P, T]) -> Callable[P, T]:
    """Holds a method's arguments to its annotations."""

    @wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        signature = inspect.signature(method)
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
                bound.arguments[name] = tuple(convert(parameter, each, name) for each in value)
            elif value is not parameter.default:
                bound.arguments[name] = convert(parameter, value, name)
        return method(*bound.args, **bound.kwargs)

    return call


def convert(parameter: inspect.Parameter, given: object, name: str) -> Any:
    """The value as its annotation's type. `name` is what a refusal calls it."""
    from pydantic import TypeAdapter, ValidationError  # `arena --help` need not wait for it.

    value, problem = _plain(given), f"{name} cannot be {reprlib.repr(given)}."
    if any(isinstance(each, str | Path) and "\0" in str(each) for each in listed(value)):
        raise UsageError(f"{problem} It holds a zero character.")
    try:
        return TypeAdapter(parameter.annotation).validate_python(value)
    except ValidationError:
        wanted = _wanted(parameter.annotation)
        if parameter.kind is parameter.VAR_POSITIONAL and isinstance(value, list | tuple):
            wanted += ": pass a list as separate arguments, with * before it"
        raise UsageError(f"{problem} It should be {wanted}.") from None


def _wanted(kind: Any) -> str:
    if get_origin(kind) is Annotated:
        kind, *notes = get_args(kind)
        match [note for note in notes if not isinstance(note, Help)]:
            case [*_, str(text)]:
                return text
            case [Interval(ge=low, le=high)]:
                return f"a whole number from {low} to {high:,}"
    if get_origin(kind) is Sequence:
        return "a list of those"
    choices = (each for each in get_args(kind) if each is not NoneType)
    return _PLAIN_KINDS.get(kind) or ", or ".join(map(_wanted, choices))


def _plain(value: Any) -> Any:
    """Python's own numbers and lists for numpy's and pandas', whose 1 would become 1.0."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def listed(given: T | Sequence[T]) -> list[T]:
    """For a flag that may be repeated, which takes one value or several."""
    many = isinstance(given, Sequence) and not isinstance(given, str)
    return list(given) if many else [given]  # type: ignore[arg-type, list-item]


@overload
def file(given: PathName) -> Path: ...
@overload
def file(given: None) -> None: ...
def file(given: PathName | None) -> Path | None:
    return None if given is None else Path(os.path.expanduser(given))  # No shell has done it.


@overload
def word(given: Bot) -> str: ...
@overload
def word(given: None) -> None: ...
def word(given: Bot | None) -> str | None:
    """As it would be typed in a command."""
    if isinstance(given, Path):
        return as_path(file(given))
    return given and os.path.expanduser(given)


def words(given: Bot | Sequence[Bot]) -> list[str]:
    bots: list[Bot] = listed(given)
    return [word(bot) for bot in bots]
