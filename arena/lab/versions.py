"""`diff` and `checkout`."""

import os
from dataclasses import dataclass
from pathlib import Path

from arena.errors import InvalidInput
from arena.lab.changes import Line, changes
from arena.model.params import param_flags
from arena.model.snapshot import Snapshot
from arena.model.values import Detailed, Value
from arena.model.versions import Version
from arena.model.wording import as_path
from arena.workspace import Workspace


@dataclass(frozen=True)
class Side:
    name: str
    label: str
    snapshot: Snapshot
    version: Version | None = None


@dataclass(frozen=True)
class Diff(Value, Detailed[tuple[Side, Side, list[Line]]]):
    old: str
    new: str
    text: str
    """A unified diff of all files."""


@dataclass(frozen=True)
class Checkout(Value, Detailed[bool]):
    """Its detail is whether the bot is a sample."""

    bot: str
    version: int
    files: list[Path]
    command: str
    """The one that submits the folder as this version."""


def diff(space: Workspace, first: str, second: str | None) -> Diff:
    """With one bot, against the version before it."""
    new = _side(space, first if second is None else second)
    old = _previous(space, new) if second is None else _side(space, first)
    lines = list(changes(old.snapshot, new.snapshot, (old.label, new.label)))
    text = "".join(f"{line}\n" for _, line in lines)
    return Diff(old.label, new.label, text)._with((old, new, lines))


def _stored(space: Workspace, version: Version) -> Side:
    snapshot = space.home.snapshots.fetch(version.hash, version.label)
    return Side(version.name, version.label, snapshot, version)


def _side(space: Workspace, reference: str) -> Side:
    if version := space.enrolled(reference):
        return _stored(space, version)
    name, entry = space.read_bot(reference)
    return Side(name, reference.rstrip("/"), entry.snapshot)


def _previous(space: Workspace, new: Side) -> Side:
    """For files on disk, the current version of the bot that they would be submitted as."""
    bots = space.home.store.bots
    if new.version is None:
        return _stored(space, bots.resolve(new.name))
    if new.version.number == 1:
        raise InvalidInput(
            f"{new.label} is the first version. Name a second bot to compare it with."
        )
    return _stored(space, bots.resolve(f"{new.name}@{new.version.number - 1}"))


def checkout(space: Workspace, bot: str, folder: Path) -> Checkout:
    bots = space.home.store.bots
    version = bots.resolve(bot)
    snapshot = _stored(space, version).snapshot
    games = [entry.game for entry in bots.enrolments() if entry.version.name == version.name]
    game = None if space.settings.game in games else games[0]
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise InvalidInput(f"{folder} exists and is not an empty folder, so nothing was written.")
    snapshot.write(folder)
    identity = [] if version.sample else [("--name", version.name), ("--owner", version.owner)]
    words = [word for pair in (*identity, ("--game", game)) if pair[1] for word in pair]
    command = space.command("submit", as_path(folder), *words, *param_flags(version.params))
    files = [folder / name for name in snapshot.files]
    return Checkout(version.name, version.number, files, command)._with(version.sample)
