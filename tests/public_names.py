"""Lists every public name, one to a line: python -m tests.public_names"""

import inspect
import typing
from collections import defaultdict
from dataclasses import fields, is_dataclass
from importlib import import_module

import typer

import arena
from arena import api, results
from arena.cli.app import build_app
from arena_leaderboard.games import Audience, Drawing, Stage
from arena_protocol import End, Start, Turn
from arena_protocol.games import GAME_MODULES, Encoding, Game, GameError, Option, State

ONLY_FOR_THE_ARENA = {"Game.check_players", "Option.parse"}


def flags_by_command():
    """Each flag as the tuple of its spellings."""
    commands = typer.main.get_command(build_app(api.COMMANDS)).commands
    return {
        name: [tuple(each.opts) for each in command.params if each.param_type_name == "option"]
        for name, command in commands.items()
    }


def methods():
    return {name: method for name, method in vars(arena.Arena).items() if not name.startswith("_")}


def attributes(hint):
    """The dotted paths of all fields of a result."""
    kind = typing.get_origin(hint) or hint
    if is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        for field in fields(kind):
            yield field.name
            yield from (f"{field.name}.{inner}" for inner in attributes(hints[field.name]))
    else:
        is_rows = isinstance(kind, type) and issubclass(kind, list) and kind is hint
        for inner in typing.get_args(kind.__orig_bases__[0] if is_rows else hint):
            yield from attributes(inner)


def members():
    """Of the classes that bots and games use. Some are set only on an instance."""
    start = Start(defaultdict(int))
    made = {Start: start, Turn: Turn(start, defaultdict(int), []), GameError: GameError("")}
    for kind in (*made, End, Encoding, Game, Option, State, Audience, Drawing, Stage):
        names = [*vars(kind), *inspect.get_annotations(kind), *vars(made.get(kind, kind))]
        yield from (f"{kind.__name__}.{name}" for name in names if not name.startswith("_"))


def public_names():
    yield from set(members()) - ONLY_FOR_THE_ARENA
    for name, flags in flags_by_command().items():
        yield f"arena {name}"
        yield from (f"arena {name} {spelling}" for flag in flags for spelling in flag)
    for_games = (
        "arena.env",
        "arena_protocol.games",
        "arena_protocol.games.openspiel",
        "arena_protocol.conformance",
        "arena_leaderboard.games",
    )
    for module in map(import_module, ("arena", "arena_protocol", *for_games, *GAME_MODULES)):
        yield from (f"{module.__name__}.{name}" for name in module.__all__)
    yield from (f"arena.Progress.{name}" for name in attributes(arena.Progress))
    types = vars(api) | {"results": results}
    for name, method in methods().items():
        yield f"Arena.{name}"
        for each in list(inspect.signature(method).parameters.values())[1:]:
            if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
                yield f"Arena.{name}({each.name}=)"
        returned = typing.get_type_hints(method, types)["return"]
        yield from (f"Arena.{name}().{path}" for path in attributes(returned))


if __name__ == "__main__":
    print(*sorted(set(public_names())), sep="\n")
