"""A game author's jobs: list the installed games, write a first one, and check it."""

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Template

from arena.errors import InvalidInput
from arena.lab.new import TEMPLATES, write_new
from arena.model.progress import Reporter
from arena.model.values import Detailed, Rows, Value
from arena.wording import as_path
from arena.workspace import Workspace
from arena_protocol.conformance import Report as Report
from arena_protocol.conformance import check_game as check_game
from arena_protocol.games import GameUnavailable, load_game
from arena_protocol.games.base import GAME_NAME, Objective
from arena_protocol.games.registry import (
    OWN_ENTRIES,
    Family,
    declared_entries,
    find_entry,
    game_names,
    load_entry,
)
from arena_protocol.options import OptionError
from arena_protocol.text import install_line


@dataclass(frozen=True)
class GameRow(Value):
    name: str
    title: str
    seats: list[int]
    rules_version: int
    objective: Objective


@dataclass(frozen=True)
class NewGame(Value, Detailed[dict[str, str]]):
    """Its detail is the commands to run next, with their purposes."""

    path: Path
    game: str
    files: list[Path]


def list_games(progress: Reporter) -> Rows[GameRow]:
    """A game that cannot be loaded is left out, with a remark."""
    for entry in declared_entries():
        if entry.name in OWN_ENTRIES:
            progress.remark(
                f"The game {entry.name} of the package {entry.package} is ignored: "
                "the arena has one of that name. Rename or uninstall it."
            )
    rows: Rows[GameRow] = Rows()
    for name in [*game_names(), *_family_members()]:
        try:
            game = load_game(name)
        except OptionError as error:
            progress.remark(str(error))
        else:
            rows.append(GameRow._of(game, seats=list(game.seats)))
    return rows


def _family_members() -> Iterator[str]:
    for name in OWN_ENTRIES:
        try:
            family = load_entry(find_entry(name))
            members = family.members() if isinstance(family, Family) else ()
        except GameUnavailable:
            continue  # Its extra is not installed.
        yield from (f"{name}:{member}" for member in members)


def new_game(space: Workspace, path: Path) -> NewGame:
    name = _name_for(path)
    module = f"{name.replace('-', '_')}_rules"
    words = re.findall("[a-z0-9]+", name)
    fields = {"name": name, "module": module, "package": "-".join(words)}
    fields["title"] = " ".join(words).title()
    files = {
        path / target: Template((TEMPLATES / "game" / source).read_text("utf-8")).substitute(fields)
        for target, source in (
            (f"{module}.py", "rules.py.in"),
            (f"test_{module}.py", "test_rules.py.in"),
            ("pyproject.toml", "pyproject.toml.in"),
        )
    }
    targets = {target: text.encode() for target, text in files.items()}
    written = write_new(targets, [] if path.is_dir() else [path])
    steps = {
        install_line("-e", as_path(path)): "install it, once",
        space.command("games", "check", name): "test it, after every change",
        space.command("new", "my_bot.py", "--game", name): "write a bot for it",
        space.command("submit", "my_bot.py", "--game", name): "enrol the bot",
        space.command("tournament", "--game", name): "play it against `random`",
    }
    return NewGame(path, name, written)._with(steps)


def _name_for(path: Path) -> str:
    """From the folder's name, as in "Café Wars" to cafe-wars."""
    folder = Path(os.path.abspath(path)).name
    if folder.endswith(".py"):
        raise InvalidInput(f"A game is a folder, and not a file. Try {path.with_suffix('')}.")
    letters = unicodedata.normalize("NFKD", folder.casefold()).encode("ascii", "ignore").decode()
    name = re.sub("[^a-z0-9_]+", "-", letters).strip("-_")
    if not GAME_NAME.fullmatch(name):
        raise InvalidInput(
            f"The game would be named after its folder, {folder}. Choose a folder whose name has "
            "up to 40 Latin letters and digits, with a letter first."
        )
    if name in OWN_ENTRIES or name in game_names():
        raise InvalidInput(f"A game named {name} is installed already. Choose another folder name.")
    return name
