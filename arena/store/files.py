"""A home's files: locking, syncing, and failures of the disk or SQLite that say what to do."""

import errno
import fcntl
import os
import random
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from arena.errors import DISK_FULL, ArenaError, Busy, HostError

LOCK_SECONDS = 60.0
"""How long to wait for any lock."""
_ROOM_BYTES = 64 * 1024  # Even to read, SQLite makes a -shm file of half this size.

_LOCKED = sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL
# A reader that may not write meets these while another process prepares the -shm file.
_NOT_READY = sqlite3.SQLITE_READONLY_RECOVERY, sqlite3.SQLITE_READONLY_CANTINIT

# SQLite's locks and its shared index hold only within one machine: https://sqlite.org/wal.html.
_NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "webdav", "davfs"),
    *("ceph", "ceph-fuse", "glusterfs", "lustre", "gpfs", "beegfs"),
    *("sshfs", "rclone", "s3fs", "gcsfuse", "gvfsd-fuse"),
    *("9p", "drvfs", "vboxsf", "vmhgfs-fuse", "prl_fs"),  # Shared with a virtual machine's host.
}


class Unwritable(HostError):
    """The disk is full, or writing is not allowed. Reading may still work."""


def attempts(seconds: float) -> Iterator[None]:
    """Yields until the time is up. The pauses are random, so that rivals fall out of step."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        time.sleep(random.uniform(0.001, 0.02))
        yield


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps out other threads and processes. The kernel releases it when its holder dies."""
    with _descriptor(folder) as descriptor:
        for _ in attempts(LOCK_SECONDS):
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
        else:
            raise busy(folder)
        try:
            yield
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # A forked child may share the descriptor.


def sync(*paths: Path) -> None:
    for path in paths:
        with _descriptor(path) as descriptor:
            os.fsync(descriptor)


def require_permission(path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        mounted = os.statvfs(path).f_flag & os.ST_RDONLY
        raise _read_only(path, "a read-only file system" if mounted else "no write permission")


def require_local(home: Path) -> None:
    kinds = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    real = home.resolve()
    kind = next((kinds[folder] for folder in (real, *real.parents) if folder in kinds), "")
    if kind.removeprefix("fuse.") in _NETWORK_FILE_SYSTEMS:
        raise Unwritable(
            f"Could not write to {home}: it is on a network file system ({kind}), where that can "
            "damage a database. Name a folder on a local disk with --home or ARENA_HOME, such as "
            "/var/tmp/$USER/arena. If this home has results, copy it there first."
        )


def require_writable(database: Path) -> None:
    """Raises Unwritable, and leaves no trace. It really writes, as nothing else shows a quota."""
    require_local(database.parent)
    require_permission(database.parent)
    require_permission(database)
    with explained(database), tempfile.TemporaryFile(dir=database.parent) as probe:
        probe.write(bytes(_ROOM_BYTES))


@contextmanager
def _descriptor(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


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


def _read_only(path: Path, cause: object) -> Unwritable:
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
        return _read_only(path, error.strerror)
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
        return _read_only(path, error)
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return _unusable(path, error)
    return None
