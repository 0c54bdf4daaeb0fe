"""`arena new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.bench.common import as_path, say_indented
from arena.cli.matches import command_line
from arena.cli.output import say, say_wrapped


def new(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A .py file, or a folder.")],
    game: flags.Game = None,
    language: Annotated[
        str | None,
        typer.Option("--lang", metavar="python|js|c", help="Else by PATH's ending, or python."),
    ] = None,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Write a small bot that works as it is."""
    from arena.home import locate_home
    from arena.lab.starters import SUFFIXES, choose_language, write_starter
    from arena.settings import find_settings
    from arena_protocol.games import load_game

    usual = find_settings(settings, locate_home(home)).game
    chosen = load_game(game or usual)
    language = choose_language(path, language)
    bot, files = write_starter(path.expanduser(), language, chosen.name)
    where = as_path(bot)
    if len(files) == 1:
        say_wrapped(f"Wrote {files[0]}, a {chosen.title} bot that works as it is.")
    else:
        own = bot / f"bot{SUFFIXES[language]}"
        say_wrapped(f"Wrote a {chosen.title} bot in {bot}/. The file to edit is {own}.")
    common = [
        *(("--game", chosen.name) if chosen.name != usual else ()),
        *(("--settings", settings) if settings else ()),
    ]
    steps = {
        command_line(home, "check", where, *common): "rehearse it under the real limits",
        command_line(home, "submit", where, *common): "enrol it",
        command_line(home, "tournament", *common): "rank it against the others",
    }
    if bot / "Makefile" in files:
        steps = {shlex.join(["make", "-C", where]): "build it, after every change", **steps}
    say("\nNext:", multiline=True)
    width = max(map(len, steps))
    for command, purpose in steps.items():
        say_indented(f"{command:{width}}  # {purpose}" if width <= 40 else command)
