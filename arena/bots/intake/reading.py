"""Reads an entry, which is a script, a folder or a zip. Writes nothing and runs nothing."""

import os
import posixpath
import re
import stat
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from arena.bots.intake.advice import advice_on, is_document
from arena.bots.intake.archive import read_zip
from arena.bots.intake.disk import DiskNode, is_the_hosts, outward_link, real_path
from arena.bots.intake.doubts import garbled, missed_files, other_players
from arena.bots.intake.entry_point import (
    EntryPoint,
    find_entry_point,
    is_manifest,
    named_entry_point,
)
from arena.bots.intake.layout import flat_snapshot
from arena.bots.intake.shape import lay_out
from arena.bots.intake.tree import Node, check_size, is_environment, is_litter, read_tree
from arena.bots.intake.upload import Upload
from arena.errors import ArenaError, BotRejected, HostError, InvalidInput, NotFound
from arena.model.decoding import skim_text
from arena.model.manifest import MANIFEST, plain_path
from arena.model.names import name_key
from arena.model.snapshot import SCRIPT, Snapshot
from arena.model.source.trace import is_inside
from arena_protocol.text import printable

_IMPORT = re.compile(r"^(import \w|from [\w.]+ import )", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    snapshot: Snapshot
    skipped: list[str]
    """The files and whole folders that were left out, as paths within what was sent."""
    entry_point: str
    """The script that starts, or the bot.toml with its command, within what was sent."""
    choice: str = ""
    """Why that one, as the end of a sentence. Empty if there was no other."""
    root: str = ""
    """The folder, within what was sent, that the snapshot holds."""
    left_out: Sequence[str] = ()
    """The files outside that folder."""
    remarks: Sequence[str] = ()
    alone: Path | None = None
    """The path of a script that was sent by itself."""

    @property
    def start(self) -> str:
        """A sentence that says where it starts, and why."""
        name = posixpath.basename(self.entry_point)
        if is_manifest(name):
            return printable(f"It starts with the command in {self.entry_point}.")
        renamed = f" (stored as {SCRIPT})" * (name != SCRIPT and not self.snapshot.manifest)
        return printable(f"It starts at {self.entry_point}{renamed}{self.choice}.")


def read_entry(
    path: Path, *, entry: str | None = None, skip: Sequence[Path] = (), within: Path | None = None
) -> Entry:
    """The bot at `path`, without the `skip` paths. A path to a bot.toml stands for its folder.

    `within` is the folder of uploads that holds `path`, if a stranger put it there: it may then
    neither be a link out of that folder, nor stand for the whole of it.
    """
    if within is not None and not real_path(path).is_relative_to(real_path(within)):
        raise outward_link(path.name)
    if within is not None and path.name.lower() == MANIFEST:
        raise BotRejected(f"{MANIFEST} alone is not a bot. Send its whole folder, or a zip of it.")
    try:
        return _read(path, entry, frozenset(map(real_path, skip)), is_own=within is None)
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
            f"{printable(str(folder))} is a file, not a folder of entries or a zip."
        ) from None
    except OSError as error:
        raise unreadable(folder, error) from None
    return sorted(paths, key=lambda path: (name_key(path.name), path.name))


def unreadable(path: Path, error: OSError) -> ArenaError:
    name = printable(str(error.filename or path))
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return NotFound(f"{name} does not exist.")
    kind = HostError if is_the_hosts(error) else InvalidInput
    return kind(f"{name} cannot be read: {(error.strerror or str(error)).lower()}.")


def _is_environment(path: Path) -> bool:
    try:
        return is_environment(os.listdir(path))
    except OSError:
        return False


def _read(path: Path, entry: str | None, skip: frozenset[Path], *, is_own: bool) -> Entry:
    status = path.stat()
    name = printable(path.name)
    if stat.S_ISDIR(status.st_mode):
        return _read_folder(path, entry, skip)
    if not stat.S_ISREG(status.st_mode):
        raise BotRejected(f"{name} is a device, a pipe or a socket, not a file.")
    if status.st_size == 0:
        raise BotRejected(f"{name} is empty.")
    if path.name.lower() == MANIFEST:
        return _read_folder(path.parent, entry, skip)
    if _is_zip(path):
        return assemble(*read_zip(path, path.name), path.stem, entry)
    node = DiskNode(real_path(path), real_path(path.parent))
    script = read_script(path.name, node)
    if entry is not None and posixpath.basename(plain_path(entry)) != path.name:
        raise BotRejected(f"{name} is one script. --entry is for a folder or a zip.")
    return replace(script, alone=path if is_own else None)


def read_script(name: str, node: Node) -> Entry:
    """A file that was sent by itself, and is no zip."""
    shown = printable(name)
    if advice := advice_on(name) if node.size() else "is empty.":
        raise BotRejected(f"{shown} {advice}")
    check_size({name: node.size()})
    files = {name: node.read()}
    if not name.lower().endswith(".py") and (
        is_document(name) or not _IMPORT.search(skim_text(files[name]))
    ):
        raise BotRejected(f"{shown} is not a bot. A bot is a Python script, a folder or a zip.")
    return Entry(flat_snapshot(files, name), [], name, remarks=garbled(files))


def _is_zip(path: Path) -> bool:
    if path.suffix.lower() == ".zip":
        return True
    if advice_on(path.name) or is_document(path.name):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _read_folder(folder: Path, entry: str | None, skip: frozenset[Path]) -> Entry:
    root = real_path(folder)
    return assemble(*read_tree(DiskNode(root, root, skip)), root.name, entry)


def assemble(files: dict[str, bytes], skipped: list[str], name: str, entry: str | None) -> Entry:
    upload = Upload(files, name)
    if entry is None:
        chosen = find_entry_point(upload)
    else:
        chosen = EntryPoint(named_entry_point(upload, entry, name, "--entry"), "as --entry says")
    snapshot, root, start = lay_out(upload, chosen.path)
    why = chosen.why if start == chosen.path else f"as {MANIFEST} says"
    why = why and f", {why}"
    left_out = [path for path in files if not is_inside(path, root)]
    if snapshot.manifest and not is_manifest(chosen.path):
        why += f". A {MANIFEST} was added that says so, and every file keeps its place"
    around = {_top_outside(path, root) for path in left_out}
    remarks = [
        *other_players(chosen.path, chosen.passed_over),
        *missed_files(upload, start, root, skipped),
        *garbled({path: files[path] for path in files if is_inside(path, root)}),
    ]
    return Entry(snapshot, sorted([*skipped, *around]), start, why, root, left_out, remarks)


def _top_outside(path: str, root: str) -> str:
    """The highest folder of `path` that is not on the way to `root`, or `path` itself."""
    folders = accumulate(path.split("/"), posixpath.join)
    return next(folder for folder in folders if not is_inside(root, folder))
