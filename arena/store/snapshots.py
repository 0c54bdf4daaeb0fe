"""A folder of snapshots, each under its hash, ready for the sandbox to run."""

import shutil
import tempfile
from pathlib import Path

from arena.errors import HostError
from arena.model.imports import outside_imports
from arena.model.snapshot import Snapshot
from arena.sandbox.program import Program
from arena.store.failures import explained
from arena.store.files import locked, require_permission, sync


def write_snapshot(snapshot: Snapshot, folder: Path) -> None:
    snapshot.write(folder)


def read_snapshot(folder: Path) -> Snapshot:
    return Snapshot.read_back(folder)


class SnapshotStore:
    def __init__(self, folder: Path, bots: object = None) -> None:
        self._folder = folder.resolve()

    def keep(self, snapshot: Snapshot, *, durably: bool = False) -> Program:
        """Write a snapshot, whole or not at all. A damaged copy of it is replaced."""
        with explained(self._folder):
            if self._read(snapshot.hash) is None:
                self._write(snapshot, durably)
        return self.program(snapshot)

    def fetch(self, digest: str, label: str) -> Snapshot:
        with explained(self._folder / digest):
            snapshot = self._read(digest)
        if snapshot is None:
            raise HostError(
                f"The snapshot of {label} ({self._folder / digest}) is missing or was altered. "
                "Submitting the original code again fixes it."
            )
        return snapshot

    def program(self, snapshot: Snapshot) -> Program:
        command = snapshot.command or Program.command
        packages = {name.partition(".")[0] for name in outside_imports(snapshot, command)}
        return Program(
            str(self._folder / snapshot.hash),
            command,
            uses_sdk=snapshot.mentions("arena_protocol"),
            uses_numpy=snapshot.mentions("numpy"),
            startup=snapshot.startup,
            imports=tuple(sorted(packages)),
        )

    def _read(self, digest: str) -> Snapshot | None:
        try:
            snapshot = Snapshot.read_back(self._folder / digest)
        except (FileNotFoundError, ValueError):
            return None
        return snapshot if snapshot.hash == digest else None

    def _write(self, snapshot: Snapshot, durably: bool) -> None:
        target = self._folder / snapshot.hash
        self._folder.mkdir(exist_ok=True)
        require_permission(self._folder)
        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".new-") as staging:
            fresh = Path(staging, "bot")
            snapshot.write(fresh)
            if durably:
                sync(fresh, *fresh.rglob("*"))
            # Another submission of the same code may have got there, and may be playing it.
            with locked(self._folder):
                if self._read(snapshot.hash) is None:
                    shutil.rmtree(target, ignore_errors=True)
                    fresh.rename(target)
        if durably:
            sync(self._folder)
