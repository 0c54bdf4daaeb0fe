"""Whether this machine can still give a bot all that the limits allow it."""

import mmap
import os
import resource
import tempfile
import threading

from arena.sandbox.process import MAX_THREADS
from arena.sandbox.spawner.scratch import SCRATCH_BYTES, SCRATCH_FILES

_STACK_BYTES = 256 << 10


def shortage(memory_mb: int, *, scratch_on_disk: bool) -> str | None:
    """What it cannot give, and how to fix that."""
    folder = tempfile.gettempdir()
    if scratch_on_disk and not _has_room(folder):
        return (
            f"{folder} has no room for a scratch folder of {SCRATCH_BYTES >> 20} MB. Free some "
            "space there, or set TMPDIR"
        )
    if 0 <= resource.getrlimit(resource.RLIMIT_FSIZE)[1] < SCRATCH_BYTES:
        return f"this machine allows no file of {SCRATCH_BYTES >> 20} MB. Raise `ulimit -f`"
    if not _has_memory(memory_mb):
        return (
            f"this machine cannot give a process {memory_mb:,} MB. Raise `ulimit -v` and "
            "`ulimit -d`, or lower memory_mb"
        )
    if not _has_threads():
        return (
            f"this machine refuses {MAX_THREADS} more threads. Raise `ulimit -u` or the "
            "container's limit on processes, or use fewer --workers"
        )
    return None


def _has_room(folder: str) -> bool:
    disk = os.statvfs(folder)
    has_files = disk.f_favail >= SCRATCH_FILES or not disk.f_files  # Btrfs counts none.
    return has_files and disk.f_bavail * disk.f_frsize >= SCRATCH_BYTES


def _has_memory(memory_mb: int) -> bool:
    """It is reserved and never touched. A limit above all the machine's memory means that much."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    try:
        mmap.mmap(-1, min(memory_mb << 20, physical), flags=mmap.MAP_PRIVATE).close()
    except OSError:
        return False
    return True


def _has_threads() -> bool:
    done, started = threading.Event(), []
    usual = threading.stack_size(_STACK_BYTES)
    try:
        for _ in range(MAX_THREADS):
            thread = threading.Thread(target=done.wait)
            thread.start()
            started.append(thread)
    except RuntimeError:
        return False
    finally:
        threading.stack_size(usual)
        done.set()
        for thread in started:
            thread.join()
    return True
