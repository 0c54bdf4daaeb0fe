"""A folder of snapshots, each under its hash, ready for the sandbox to run."""

from __future__ import annotations

import os
import re
import shutil
import stat
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import HostError
from arena.model.snapshot import Built, Snapshot
from arena.sandbox.program import Program
from arena.store.files import explained, locked, require_local, require_permission, sync

if TYPE_CHECKING:
    from arena.store.bots import Bots


def write_snapshot(snapshot: Snapshot, folder: Path) -> None:
    """Write plain files into a folder that is new or empty."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty")
    for path, content in snapshot.files.items():
        target = folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            file.write(content)
        target.chmod(0o755 if path in snapshot.executables else 0o644)


def read_snapshot(folder: Path) -> Snapshot:
    """Exactly what is in a folder. Raises ValueError for what no snapshot holds."""
    files: dict[str, bytes] = {}
    executables = set()
    pending = [folder]
    while pending:
        for child in pending.pop().iterdir():
            path = child.relative_to(folder).as_posix()
            mode = child.lstat().st_mode
            if stat.S_ISREG(mode):
                files[path] = child.read_bytes()
                if mode & stat.S_IXUSR:
                    executables.add(path)
            elif stat.S_ISDIR(mode) and os.listdir(child):
                pending.append(child)
            else:
                raise ValueError(f"{path!r} is a link, a device or an empty folder")
    return Snapshot(files, frozenset(executables))


class SnapshotStore:
    def __init__(self, folder: Path, bots: Bots | None = None) -> None:
        """A home's `bots` remembers how each snapshot starts. Without it, only files are kept."""
        self._folder, self._bots = folder.resolve(), bots

    def settled(self, snapshot: Snapshot) -> Snapshot:
        """As it would play here: files that are already a version start as that one does."""
        start = self._bots and self._bots.start_of(snapshot.hash, only_of_a_version=True)
        return replace(snapshot, start=start) if start else snapshot

    def settled_build(self, snapshot: Snapshot) -> Built | None:
        """A version keeps its first program, whatever compiler the host has later."""
        is_version = self._bots and self._bots.start_of(snapshot.hash, only_of_a_version=True)
        return self._built(snapshot.hash) if is_version else None

    def keep(
        self, snapshot: Snapshot, built: Built | None = None, *, durably: bool = False
    ) -> Program:
        """Write a snapshot, whole or not at all. A damaged copy of it is replaced."""
        with explained(self._folder):
            if self._read(snapshot.hash) is None:
                self._write(snapshot, durably)
            if built and not self.settled_build(snapshot):
                self._write_built(snapshot.hash, built, durably)
        snapshot = self.settled(snapshot)
        if self._bots and self._bots.start_of(snapshot.hash) != snapshot.start:
            self._bots.keep_start(snapshot.hash, snapshot.start)
        return self.program(snapshot)

    def fetch(self, digest: str, label: str) -> Snapshot:
        with explained(self._folder / digest):
            snapshot = self._read(digest)
        if snapshot is None:
            raise _damaged(f"The snapshot of {label} ({self._folder / digest})")
        if self._bots is None:
            return snapshot
        if (start := self._bots.start_of(digest)) is None:
            raise _damaged(f"The database's record of how {label} starts")
        return replace(snapshot, start=start)

    def program(self, snapshot: Snapshot, label: str = "this bot") -> Program:
        start = snapshot.start
        built = self._built(snapshot.hash) if start.lang else None
        if start.lang and not built:
            raise _damaged(f"The compiled program of {label} ({self._pointer(snapshot.hash)})")
        return Program(
            str(self._folder / snapshot.hash),
            start.command,
            uses_sdk=start.uses_sdk,
            uses_numpy=start.uses_numpy,
            startup=start.startup,
            imports=tuple(sorted({name.partition(".")[0] for name in start.imports})),
            built=str(self._folder / built.snapshot.hash) if built else "",
            needs=built.needs if built else "",
        )

    def _pointer(self, digest: str) -> Path:
        """It holds the hash of what was built from that source."""
        return self._folder / f"{digest}.built"

    def _built(self, digest: str) -> Built | None:
        with explained(self._pointer(digest)), suppress(FileNotFoundError):
            name = self._pointer(digest).read_text(errors="replace")
            if re.fullmatch("[0-9a-f]{64}", name) and (snapshot := self._read(name)):
                return Built(snapshot) if Built.FACTS in snapshot.files else None
        return None

    def _write_built(self, digest: str, built: Built, durably: bool) -> None:
        self._write(built.snapshot, durably)
        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".new-") as staging:
            (fresh := Path(staging, "pointer")).write_text(built.snapshot.hash)
            sync(*[fresh] * durably)
            fresh.replace(self._pointer(digest))
        sync(*[self._folder] * durably)

    def _read(self, digest: str) -> Snapshot | None:
        try:
            snapshot = read_snapshot(self._folder / digest)
        except (FileNotFoundError, ValueError):
            return None
        return snapshot if snapshot.hash == digest else None

    def _write(self, snapshot: Snapshot, durably: bool) -> None:
        target = self._folder / snapshot.hash
        if self._bots:  # It is a home's.
            require_local(self._folder)
        self._folder.mkdir(exist_ok=True)
        require_permission(self._folder)
        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".new-") as staging:
            fresh = Path(staging, "bot")
            write_snapshot(snapshot, fresh)
            if durably:
                sync(fresh, *fresh.rglob("*"))
            # Another submission of the same code may have got there, and may be playing it.
            with locked(self._folder):
                if self._read(snapshot.hash) is None:
                    shutil.rmtree(target, ignore_errors=True)
                    fresh.rename(target)
        if durably:
            sync(self._folder)


def _damaged(what: str) -> HostError:
    return HostError(
        f"{what} is missing or was altered. Submitting the original code again fixes it."
    )
