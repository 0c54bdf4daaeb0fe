"""`arena diff` and `arena checkout`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.bench.common import as_path, describe_params
from arena.cli.matches import command_line
from arena.cli.output import console, moment, say, say_wrapped
from arena.errors import ArenaError, InvalidInput
from arena.model.params import param_flags
from arena_leaderboard.text import plural, printable

if TYPE_CHECKING:
    from arena.cli.workspace import Workspace
    from arena.model.snapshot import Snapshot
    from arena.model.versions import Version

_STYLES = {"file": "bold", "hunk": "cyan", "added": "green", "removed": "red", "context": ""}


@dataclass(frozen=True)
class _Side:
    name: str
    label: str
    snapshot: "Snapshot"
    version: "Version | None" = None


def diff(
    bots: Annotated[
        list[str],
        typer.Argument(
            metavar="[OLD] NEW", help="Names, name@version or paths. OLD is else the one before."
        ),
    ],
    home: flags.Home = None,
) -> None:
    """Show what changed between two versions."""
    from rich.style import Style

    from arena.cli.workspace import Workspace
    from arena.lab.changes import changes

    if len(bots) > 2:
        raise typer.BadParameter("diff takes one bot or two.")
    with Workspace(home) as space:
        new = _side(space, bots[-1])
        old = _side(space, bots[0]) if bots[1:] else _previous(space, new)
    width = max(len(old.label), len(new.label))
    for side in (old, new):
        version = side.version
        facts = f"{moment(version.created)}  {version.message}" if version else "not submitted"
        say(f"{side.label:{width}}  {facts}".rstrip())
    if old.version and new.version:
        before, after = (describe_params(each.params) for each in (old.version, new.version))
        if before != after:
            say(f"Params: {before} -> {after}")
    say()
    if old.snapshot.hash == new.snapshot.hash:
        say("The files are the same.")
    screen = console()
    coloured = screen.color_system is not None and not screen.no_color
    for role, line in changes(old.snapshot, new.snapshot, (old.label, new.label)):
        text = "\t".join(map(printable, line.split("\t")))
        print(Style.parse(_STYLES[role]).render(text) if coloured else text)


def _stored(space: "Workspace", version: "Version") -> _Side:
    snapshot = space.home.snapshots.fetch(version.hash, version.label)
    return _Side(version.name, version.label, snapshot, version)


def _side(space: "Workspace", reference: str) -> _Side:
    """A roster name wins over a path, as in every command."""
    from arena.bots import samples

    try:
        version = space.home.store.bots.resolve(reference)
    except ArenaError:
        if not (os.path.lexists(reference) or "/" in reference or samples.PREFIX in reference):
            raise
        name, entry = space.read_bot(reference)
        return _Side(name, reference.rstrip("/"), entry.snapshot)
    return _stored(space, version)


def _previous(space: "Workspace", new: _Side) -> _Side:
    """For files on disk, the current version of the bot that they would be submitted as."""
    roster = space.home.store.bots
    if new.version is None:
        return _stored(space, roster.resolve(new.name))
    if new.version.number == 1:
        raise InvalidInput(
            f"{new.label} is the first version. Name a second bot to compare it with."
        )
    return _stored(space, roster.resolve(f"{new.name}@{new.version.number - 1}"))


def checkout(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A name or name@version.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    home: flags.Home = None,
) -> None:
    """Write a version's files into a folder."""
    from arena.cli.workspace import Workspace

    with Workspace(home) as space:
        roster = space.home.store.bots
        version = roster.resolve(bot)
        snapshot = _stored(space, version).snapshot
        games = [entry.game for entry in roster.enrolments() if entry.version.name == version.name]
        game = None if space.settings.game in games else games[0]
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise InvalidInput(f"{folder} exists and is not an empty folder, so nothing was written.")
    snapshot.write(folder)
    say_wrapped(f"Wrote {version.label} to {folder} ({plural(len(snapshot.files), 'file')}).")
    identity = [] if version.sample else [("--name", version.name), ("--owner", version.owner)]
    words = [word for pair in (*identity, ("--game", game)) if pair[1] for word in pair]
    say("To enrol it as your own:" if version.sample else "To make it current again:")
    say("  " + command_line(home, "submit", as_path(folder), *words, *param_flags(version.params)))
