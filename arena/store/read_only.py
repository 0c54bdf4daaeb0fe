"""Reads a database without changing any file beside it.

SQLite reads a WAL database only if its -wal and -shm files exist or can be made:
https://sqlite.org/wal.html, section 5. So there are three ways.

- Both exist, and a writer may be at work. SQLite reads in place, under its usual locks.
- There is no -wal file, or an empty one. Nobody is writing, but somebody may start. SQLite reads in
  place with no locks, and we check afterwards that the file has not changed.
- A -wal file was left without its -shm file, or is damaged. A private copy of both is read.
"""

import sqlite3
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from arena.errors import Busy, HostError
from arena.store import files, migrations
from arena.store.connection import Connection
from arena.store.failures import busy, damaged, explained
from arena.store.upgrade import run_steps

_TICK_SECONDS = 0.02  # Two writes that are closer than this can leave the same time on a file.
_WAL_HEADER_BYTES = 32
_WAL_MAGIC = b"\x37\x7f\x06"


class _Stamp(NamedTuple):
    inode: int
    size: int
    changed: float
    """The mtime. For root, SQLite changes the ctime of a file just by opening it."""


class _State(NamedTuple):
    database: _Stamp | None
    wal: _Stamp | None
    shm: _Stamp | None

    @property
    def has_log(self) -> bool:
        return self.wal is not None and self.wal.size > _WAL_HEADER_BYTES


def _stamp(path: Path | str) -> _Stamp | None:
    with suppress(FileNotFoundError):
        status = Path(path).stat()
        return _Stamp(status.st_ino, status.st_size, status.st_mtime)
    return None


def _state(path: Path) -> _State:
    return _State(_stamp(path), _stamp(f"{path}-wal"), _stamp(f"{path}-shm"))


class _Reader(Connection):
    writable = False
    worth_keeping = False  # The best of the three ways can change at any time.
    path: Path
    state: _State
    """From before the first read."""


class _Unlocked(_Reader):
    def check_reads(self) -> None:
        # A commit alone does no harm: it goes to the -wal file.
        if _stamp(self.path) != self.state.database:
            raise Busy(f"Someone else wrote to {self.path} while it was being read. Try again.")


class _Copy(_Reader):
    worth_keeping = True
    source: Connection | None = None
    source_version = 0

    def is_outdated(self) -> bool:
        with suppress(sqlite3.Error, OSError):  # Opening it again says what is wrong, if anything.
            return _state(self.path) != self.state or (
                self.source is not None
                and self.source.pragma("data_version") != self.source_version
            )
        return True

    def close(self) -> None:
        with self.in_use:
            super().close()
            if self.source:
                self.source.close()


def open_read_only(path: Path) -> Connection:
    """An old schema is migrated in a private copy."""
    source = open_untouched(path)
    with source.closed_on_error():
        if source.schema_version(path) == migrations.SCHEMA_VERSION:
            source.execute("PRAGMA temp_store = MEMORY")  # The disk may have no room for a sort.
            return source
        version = source.pragma("data_version")
        copy = _private_copy(source, path, migrate=True)
        source.execute("COMMIT")
    copy.path, copy.state = path, source.state
    if source.state.has_log and source.state.shm:
        # A commit shows in the -wal file before readers can see it, so only SQLite can tell when.
        copy.source, copy.source_version = source, version
    else:
        source.close()
    return copy


def open_untouched(path: Path) -> _Reader:
    """The database as it is, in a transaction. Refuses one that is damaged, or too new."""
    for _ in files.attempts(files.LOCK_SECONDS):
        state = _state(path)
        try:
            with explained(path), _open(path, state).closed_on_error() as reader:
                reader.path, reader.state = path, state
                reader.execute("BEGIN")  # Only a first read can fail because a writer came or went.
                reader.schema_version(path)
                reader.check_reads()
                return reader
        except Busy:
            pass
        except HostError:
            if _state(path) == state:  # Otherwise a writer came or went, and another way may work.
                raise
    raise busy(path)


def _open(path: Path, state: _State) -> _Reader:
    if state.database and not state.database.size:
        raise damaged(path, "it is empty")  # SQLite would delete the -wal file.
    if state.wal and state.shm and not _is_cut_short(path):
        return _Reader.to(path, "mode=ro&readonly_shm=1")
    if any(stamp and abs(time.time() - stamp.changed) < _TICK_SECONDS for stamp in state):
        time.sleep(_TICK_SECONDS)
    if _state(path) != state:
        raise busy(path)
    if not state.has_log:
        return _Unlocked.to(path, "immutable=1")
    with _copy_with_log(path).closed_on_error() as copy:
        if _state(path) != state:
            raise busy(path)
        return copy


def _is_cut_short(path: Path) -> bool:
    """Whether a crash left a -wal file with no valid start. Read-only, SQLite retries for ever."""
    with open(f"{path}-wal", "rb") as file:
        start = file.read(_WAL_HEADER_BYTES + 1)
    return bool(start) and not (len(start) > _WAL_HEADER_BYTES and start.startswith(_WAL_MAGIC))


def _copy_with_log(path: Path) -> _Copy:
    cause = ""
    for parent in (None, "/dev/shm"):  # The temporary folder may be on the same full disk.
        try:
            with ExitStack() as stack:
                folder = stack.enter_context(tempfile.TemporaryDirectory("", "arena-", parent))
                # By another process, so that this one keeps its locks: see connection.py.
                command = ["cp", str(path), f"{path}-wal", folder]
                subprocess.run(command, check=True, capture_output=True, text=True)
                for file in Path(folder).iterdir():
                    file.chmod(0o600)
                source = stack.enter_context(closing(Connection.to(Path(folder, path.name))))
                source.execute("PRAGMA locking_mode = EXCLUSIVE")  # It then needs no -shm file.
                return _private_copy(source, path)
        except (OSError, subprocess.CalledProcessError) as error:
            cause = str(getattr(error, "stderr", error)).strip()
    raise HostError(
        f"Could not make a temporary copy of {path} to read ({cause}). Check that you have "
        "permission to read it, and set TMPDIR to a folder with room for it."
    )


def _private_copy(source: Connection, path: Path, *, migrate: bool = False) -> _Copy:
    def copy_to(name: str) -> _Copy:
        with explained(path), _Copy(name).closed_on_error() as copy:
            if name == ":memory:":
                copy.execute("PRAGMA temp_store = MEMORY")
            try:
                source.backup(copy)
            finally:
                source.check_reads()
            if migrate:
                run_steps(copy, path)
            copy.execute("PRAGMA query_only = ON")
            return copy

    try:
        return copy_to("")  # A temporary file with no name, so that not even a kill leaves it.
    except HostError:  # There may be no room for one.
        return copy_to(":memory:")
