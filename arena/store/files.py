"""Locking, syncing and waiting, for the files of a home."""

import fcntl
import os
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arena.store.failures import busy, explained, read_only

LOCK_SECONDS = 60.0
"""How long to wait for any lock."""
_ROOM_BYTES = 64 * 1024  # Even to read, SQLite makes a -shm file of half this size.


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
        yield


def sync(*paths: Path) -> None:
    for path in paths:
        with _descriptor(path) as descriptor:
            os.fsync(descriptor)


def require_permission(path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        mounted = os.statvfs(path).f_flag & os.ST_RDONLY
        raise read_only(path, "a read-only file system" if mounted else "no write permission")


def require_writable(database: Path) -> None:
    """Raises Unwritable, and leaves no trace. It really writes, as nothing else shows a quota."""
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
