"""Reads an entry, which is a script, a folder or a zip. Writes nothing and runs nothing."""

import os
import posixpath
import re
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from arena.bots.intake.advice import advice_on, is_document
from arena.bots.intake.archive import read_zip
from arena.bots.intake.disk import DiskNode, outward_link, real_path
from arena.bots.intake.entry_point import find_entry_point
from arena.bots.intake.layout import command_snapshot, python_snapshot
from arena.bots.intake.tree import check_size, is_environment, is_litter, read_tree
from arena.errors import ArenaError, BotRejected, InvalidInput, NotFound
from arena.model.decoding import skim_text
from arena.model.manifest import MANIFEST
from arena.model.names import name_key
from arena.model.snapshot import Snapshot
from arena_leaderboard.text import printable

_IMPORT = re.compile(r"^(import \w|from [\w.]+ import )", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    snapshot: Snapshot
    skipped: list[str]
    """The files and whole folders that were left out, as paths within what was sent."""
    entry_point: str
    """The path, within what was sent, of what is now bot.py or bot.toml."""


def read_entry(path: Path, *, skip: Sequence[Path] = (), within: Path | None = None) -> Entry:
    """The bot at `path`, without the `skip` paths. A path to a bot.toml stands for its folder.

    `within` is the folder of uploads that holds `path`, if a stranger put it there: it may then
    neither be a link out of that folder, nor stand for the whole of it.
    """
    if within is not None and not real_path(path).is_relative_to(real_path(within)):
        raise outward_link(path.name)
    if within is not None and path.name.lower() == MANIFEST:
        raise BotRejected(f"{MANIFEST} alone is not a bot. Send its whole folder, or a zip of it.")
    try:
        return _read(path, frozenset(map(real_path, skip)))
    except OSError as error:
        raise unreadable(path, error) from None


def list_entries(folder: Path) -> list[Path]:
    """All that might be an entry in a folder of uploads, in order of name."""
    try:
        paths = [
            path
            for path in folder.iterdir()
            if not is_litter(path.name) and path.name != "arena.toml" and not _is_environment(path)
        ]
    except NotADirectoryError:
        raise InvalidInput(
            f"{printable(str(folder))} is a file, not a folder of entries."
        ) from None
    except OSError as error:
        raise unreadable(folder, error) from None
    return sorted(paths, key=lambda path: (name_key(path.name), path.name))


def unreadable(path: Path, error: OSError) -> ArenaError:
    name = printable(str(error.filename or path))
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return NotFound(f"{name} does not exist.")
    return InvalidInput(f"{name} cannot be read: {(error.strerror or str(error)).lower()}.")


def _is_environment(path: Path) -> bool:
    try:
        return is_environment(os.listdir(path))
    except OSError:
        return False


def _read(path: Path, skip: frozenset[Path]) -> Entry:
    status = path.stat()
    name = printable(path.name)
    if stat.S_ISDIR(status.st_mode):
        return _read_folder(path, skip)
    if not stat.S_ISREG(status.st_mode):
        raise BotRejected(f"{name} is a device, a pipe or a socket, not a file.")
    if status.st_size == 0:
        raise BotRejected(f"{name} is empty.")
    if path.name.lower() == MANIFEST:
        return _read_folder(path.parent, skip)
    if _is_zip(path):
        return _assemble(*read_zip(path))
    if advice := advice_on(path.name):
        raise BotRejected(f"{name} {advice}")
    check_size({path.name: status.st_size})
    content = DiskNode(real_path(path), real_path(path.parent)).read()
    if path.suffix.lower() != ".py" and (
        is_document(path.name) or not _IMPORT.search(skim_text(content))
    ):
        raise BotRejected(f"{name} is not a bot. A bot is a Python script, a folder or a zip.")
    return Entry(python_snapshot({path.name: content}, path.name), [], path.name)


def _is_zip(path: Path) -> bool:
    if path.suffix.lower() == ".zip":
        return True
    if advice_on(path.name) or is_document(path.name):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _read_folder(folder: Path, skip: frozenset[Path]) -> Entry:
    root = real_path(folder)
    return _assemble(*read_tree(DiskNode(root, root, skip)))


def _assemble(files: dict[str, bytes], skipped: list[str]) -> Entry:
    """The bot is the folder that holds the entry point; what lies around it is left out."""
    entry_point = find_entry_point(files)
    name = entry_point.rpartition("/")[2]
    prefix = entry_point.removesuffix(name)
    own = {path.removeprefix(prefix): files[path] for path in files if path.startswith(prefix)}
    around = {_top_outside(path, prefix) for path in files if not path.startswith(prefix)}
    lay_out = command_snapshot if name.lower() == MANIFEST else python_snapshot
    return Entry(lay_out(own, name), sorted([*skipped, *around]), entry_point)


def _top_outside(path: str, prefix: str) -> str:
    """The highest folder of `path` that is not on the way to `prefix`, or `path` itself."""
    folders = accumulate(path.split("/"), posixpath.join)
    return next(folder for folder in folders if not prefix.startswith(folder + "/"))
