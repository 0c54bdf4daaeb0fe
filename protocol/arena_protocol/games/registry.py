"""Finds a game by its name. Packages add theirs to the entry point group `arena.games`."""

import copyreg
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from arena_protocol.games.base import Game, brief
from arena_protocol.options import OptionError, suggestion

GROUP = "arena.games"

OWN_ENTRIES = {
    "startups": "arena_protocol.games.startups:GAME",
    "fund": "arena_protocol.games.fund:GAME",
    "openspiel": "arena_protocol.games.openspiel:FAMILY",
}
"""The arena's own entry points. Reading those of all packages would slow every start."""

GAME_NAMES = ("startups", "fund")
"""The games that are always there."""
DEFAULT_GAME = GAME_NAMES[0]
GAME_MODULES = tuple(OWN_ENTRIES[name].partition(":")[0] for name in GAME_NAMES)


class GameUnavailable(OptionError):
    """The game, or that version of its rules, is not installed or cannot be loaded."""


@dataclass(frozen=True)
class Family:
    """Many games under one entry point, each named `family:member`."""

    load: Callable[[str], Game]
    """From the text after the colon. One game has one `name`, however it was spelled."""
    members: Callable[[], Sequence[str]]
    """Those to list. Raises GameUnavailable, as `load` does, if a library is missing."""
    package: str = ""
    """The library that holds the rules. Machines that play together need the same version."""


@dataclass(frozen=True)
class Entry:
    """An entry point, and the package that declares it. The arena's own name no package."""

    name: str
    target: str
    package: str = ""
    version: str = ""


_known = {name: Entry(name, target) for name, target in OWN_ENTRIES.items()}
_loaded: dict[str, Game] = {}


def load_game(name: str, rules_version: int | None = None) -> Game:
    """The installed game of this name, under its newest rules unless others are named."""
    game = _loaded.get(name) if isinstance(name, str) else None
    if game is None:
        game = _loaded[name] = _load(str(name))
    if rules_version is None:
        return game
    versions = {each.rules_version: each for each in (*game.earlier, game)}
    if type(rules_version) is not int or rules_version not in versions:
        raise GameUnavailable(
            f"{game.title} rules {brief(rules_version)} are not installed. "
            f"This arena has rules {', '.join(map(str, sorted(versions)))}."
        )
    return versions[rules_version]


def _reduce(game: Game) -> Any:
    """An installed game is pickled by its name, since its functions may be lambdas."""
    if any(game is each for found in _loaded.values() for each in (found, *found.earlier)):
        return load_game, (game.name, game.rules_version)
    return object.__reduce_ex__(game, 4)


copyreg.pickle(Game, _reduce)


def _load(name: str) -> Game:
    entry_name, colon, member = name.partition(":")
    found = load_entry(find_entry(entry_name))
    if isinstance(found, Family):
        if not member:
            raise OptionError(f"{entry_name} has many games. Name one, as {entry_name}:NAME.")
        return found.load(member)
    if colon:
        raise GameUnavailable(f"Unknown game {brief(name)}. Did you mean {entry_name}?")
    return found


def find_entry(name: str) -> Entry:
    if name in _known:
        return _known[name]
    claims = [entry for entry in declared_entries() if entry.name == name]
    if len(claims) > 1:
        packages = " and ".join(entry.package for entry in claims)
        raise GameUnavailable(f"The packages {packages} each have a game {name}. Keep only one.")
    if not claims:
        names = game_names()
        hint = " OpenSpiel's are named openspiel:NAME. Any other needs its package installed."
        raise GameUnavailable(
            f"Unknown game {brief(name)}. Allowed: {', '.join(names)}."
            + (suggestion(name, names) or hint)
        )
    return claims[0]


def load_entry(entry: Entry) -> Game | Family:
    module, _, attribute = (part.strip() for part in entry.target.partition(":"))
    whose = f"The game {entry.name}" + f" of the package {entry.package}" * bool(entry.package)
    try:
        found = getattr(import_module(module), attribute or "GAME")
    except (Exception, SystemExit) as error:
        summary = describe_exception(error)[0] + _where_import_failed(error)
        raise GameUnavailable(
            f"{whose} cannot be loaded: {summary}. Fix or uninstall it."
        ) from error
    if not isinstance(found, Game | Family):
        raise GameUnavailable(f"{whose} cannot be loaded: {entry.target} is not a Game.")
    if isinstance(found, Game) and found.name != entry.name:
        raise GameUnavailable(
            f"{whose} calls itself {found.name}. Give it and its entry point the same name."
        )
    return found


def _where_import_failed(error: BaseException) -> str:
    from traceback import extract_tb  # Needed only once a game has failed.

    modules = [frame for frame in extract_tb(error.__traceback__) if frame.name == "<module>"]
    return f" ({modules[-1].filename}, line {modules[-1].lineno})" if modules else ""


def game_names() -> list[str]:
    """The games that packages declare, built-in ones first. It loads none, and lists no family."""
    others = {entry.name for entry in declared_entries()} - OWN_ENTRIES.keys()
    return [*GAME_NAMES, *sorted(others)]


def adopt_entry(name: str, target: str) -> None:
    """Make a game known where its package's metadata is not, as in the sandbox."""
    _known.setdefault(name, Entry(name, target))


def declared_entries() -> tuple[Entry, ...]:
    """What installed packages declare, without the arena's own."""
    return _declared_on(tuple(sys.path))


@cache
def _declared_on(path: tuple[str, ...]) -> tuple[Entry, ...]:
    from importlib.metadata import distributions  # Slow to import.

    entries: dict[tuple[str, str], Entry] = {}
    for package in distributions():
        try:
            for point in package.entry_points.select(group=GROUP):
                if OWN_ENTRIES.get(point.name) != point.value:
                    entry = Entry(point.name, point.value, package.name, package.version)
                    # Of two copies of a package, Python imports the first.
                    entries.setdefault((entry.name, entry.package), entry)
        except Exception:
            continue  # Damaged metadata of any package would otherwise hide every game.
    return tuple(entries.values())


def describe_exception(error: BaseException) -> tuple[str, str]:
    """One line, and the traceback without the frame that caught it."""
    from traceback import format_exception  # Needed only once a game has failed.

    frames = error.__traceback__ and error.__traceback__.tb_next
    summary = f"{type(error).__name__}: {str(error)[:300]}".rstrip(": .")
    return summary, "".join(format_exception(type(error), error, frames))
