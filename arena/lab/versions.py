"""`diff` and `checkout`."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from typing import Literal

from arena.bots.start import chosen_entry
from arena.errors import InvalidInput
from arena.model.params import param_flags
from arena.model.snapshot import Snapshot
from arena.model.values import Detailed, Value
from arena.model.versions import Version
from arena.store.snapshots import write_snapshot
from arena.wording import as_path
from arena.workspace import Workspace

MAX_DIFFED_BYTES = 1_000_000

Role = Literal["file", "hunk", "added", "removed", "context"]
Line = tuple[Role, str]

_ROLES: dict[str, Role] = {"@": "hunk", "+": "added", "-": "removed"}


def changes(old: Snapshot, new: Snapshot, labels: tuple[str, str]) -> Iterator[Line]:
    """The lines hold the files' own text, which is not yet safe to print."""
    if chosen_entry(old) != chosen_entry(new):
        commands = (shlex.join(side.start.command) for side in (old, new))
        yield "file", "It starts with: " + " -> ".join(commands)
    for path in sorted(old.files.keys() | new.files.keys()):
        before, after = old.files.get(path), new.files.get(path)
        if before == after:
            continue
        sides = before or b"", after or b""
        if kind := _undiffable(path, sides):
            fate = "added" if before is None else "removed" if after is None else "changed"
            sizes = " -> ".join(f"{len(side):,}" for side in (before, after) if side is not None)
            yield "file", f"{kind} file {path} {fate} ({sizes} bytes)"
            continue
        yield "file", "--- " + ("/dev/null" if before is None else f"{labels[0]}/{path}")
        yield "file", "+++ " + ("/dev/null" if after is None else f"{labels[1]}/{path}")
        yield from _hunks(sides)


def _undiffable(path: str, sides: tuple[bytes, bytes]) -> str | None:
    if any(_is_binary(path, side) for side in sides):
        return "Binary"
    if max(map(len, sides)) > MAX_DIFFED_BYTES:
        return "Large"
    return None if any(sides) else "Empty"


def _is_binary(path: str, content: bytes) -> bool:
    try:
        return "\0" in content.decode()
    except UnicodeDecodeError:
        return not path.endswith(".py")  # Python source may declare another encoding.


def _hunks(sides: tuple[bytes, bytes]) -> Iterator[Line]:
    texts = [side.decode(errors="backslashreplace") for side in sides]
    # Carriage returns are worth showing only where line endings are what changed.
    if all(text.count("\r\n") == text.count("\n") for text in texts):
        texts = [text.replace("\r\n", "\n") for text in texts]
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in texts)
    for line in list(unified_diff(before, after))[2:]:
        yield _ROLES.get(line[0], "context"), line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "context", "\\ No newline at end of file"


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
    write_snapshot(snapshot, folder)
    identity = [] if version.sample else [("--name", version.name), ("--owner", version.owner)]
    flags = *identity, ("--game", game), ("--entry", chosen_entry(snapshot))
    words = [word for pair in flags if pair[1] for word in pair]
    command = space.command("submit", as_path(folder), *words, *param_flags(version.params))
    files = [folder / name for name in snapshot.files]
    return Checkout(version.name, version.number, files, command)._with(version.sample)
