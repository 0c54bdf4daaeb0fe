"""Turns failures of SQLite and of the disk into errors that say what to do."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arena.errors import DISK_FULL, ArenaError, Busy, HostError

_LOCKED = sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL
# A reader that may not write meets these while another process prepares the -shm file.
_NOT_READY = sqlite3.SQLITE_READONLY_RECOVERY, sqlite3.SQLITE_READONLY_CANTINIT


class Unwritable(HostError):
    """The disk is full, or writing is not allowed. Reading may still work."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """For work on `path`. A mistake in our own SQL passes through as it is."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, "orig", error)  # SQLAlchemy wraps SQLite's errors.
        if isinstance(cause, OSError):
            raise _from_disk(path, cause) from error
        if isinstance(cause, sqlite3.Error) and (failure := _from_sqlite(path, cause)):
            raise failure from error
        raise


def busy(path: Path) -> Busy:
    return Busy(f"{path} is locked by another command or program. Try again when that has ended.")


def damaged(path: Path, cause: object) -> HostError:
    return HostError(
        f"The database {path} is damaged ({cause}), and was left as it is. Restore it from a "
        "backup, or try sqlite3's .recover on a copy."
    )


def read_only(path: Path, cause: object) -> Unwritable:
    return Unwritable(
        f"Could not write to {path}: it is read-only ({cause}). Get write permission, or copy "
        "the home to a folder of your own and use that."
    )


def _full(path: Path, cause: object) -> Unwritable:
    return Unwritable(
        f"Could not write to {path}: the disk is full or failing ({cause}). What was stored is "
        "safe. Make room, then try again; `arena tournament --resume` continues a tournament."
    )


def _unusable(path: Path, cause: object) -> HostError:
    return HostError(
        f"Could not use {path}: {cause}. Check that it exists, that you have permission, and "
        "that it is on a local disk."
    )


def _from_disk(path: Path, error: OSError) -> HostError:
    if error.errno in DISK_FULL:
        return _full(path, error.strerror)
    if error.errno == errno.EROFS:
        return read_only(path, error.strerror)
    return _unusable(path, error.strerror or error)


def _from_sqlite(path: Path, error: sqlite3.Error) -> ArenaError | None:
    exact = getattr(error, "sqlite_errorcode", 0)
    code = exact & 0xFF
    if code in _LOCKED or exact in _NOT_READY:
        return busy(path)
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return _full(path, error)
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "no such" in str(error):
        return damaged(path, error)
    if code == sqlite3.SQLITE_READONLY:
        return read_only(path, error)
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return _unusable(path, error)
    return None
