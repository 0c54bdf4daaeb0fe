"""Readings of a running bot: from procfs on Linux, and through psutil anywhere."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from arena.sandbox.spawner.lookups import WATCHED
from arena.sandbox.syscalls import ALLOWED, HELD, numbers_here


@dataclass(slots=True)
class Reading:
    peak_kb: int
    threads: int
    working: bool
    """A thread is running, or waiting for a core or for the sandbox."""
    stopped: bool
    exited: bool


class ResourceUsage(Protocol):
    counts_cpu: bool
    """If false, `cpu_ms` is always 0 and the bot is charged wall time."""

    def cpu_ms(self) -> float: ...

    def read(self) -> Reading: ...

    def deleted_files(self) -> Iterator[os.stat_result]:
        """Files that the bot holds open after removing their names."""

    def is_reading(self, pipe: int) -> bool:
        """Whether its main thread is known to be blocked in a read of this pipe."""


_STATUS = re.compile(rb"\n(State|VmHWM|VmPTE|Threads):\s+(\w+)")
_CHUNK = 8192
_HELD = {b"%d" % number for number in (*numbers_here(HELD).values(), *WATCHED)}
_READS = {b"%d" % numbers_here(ALLOWED)[name] for name in ("read", "readv")}
_EXCUSED_READINGS = 500


def _slurp(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        # A user in many groups has a long status, with the memory figures after the groups.
        text = chunk = os.read(descriptor, _CHUNK)
        while len(chunk) == _CHUNK:
            text += (chunk := os.read(descriptor, _CHUNK))
        return text
    finally:
        os.close(descriptor)


class LinuxUsage:
    counts_cpu = True

    def __init__(self, pid: int) -> None:
        self._proc = f"/proc/{pid}"
        self._clock = (~pid << 3) | 2  # As clock_getcpuclockid: all threads, dead ones too.
        self._excuses = _EXCUSED_READINGS

    def cpu_ms(self) -> float:
        return time.clock_gettime(self._clock) * 1000

    def read(self) -> Reading:
        status = dict(_STATUS.findall(_slurp(f"{self._proc}/status")))
        state, threads = status[b"State"], int(status[b"Threads"])
        return Reading(
            peak_kb=int(status.get(b"VmHWM", 0)) + int(status.get(b"VmPTE", 0)),
            threads=threads,
            working=state == b"R" or (threads > 1 and self._any_thread_runs()) or self._is_held(),
            stopped=state == b"T",
            exited=state == b"Z",  # Also when only the main thread has, which hides its memory.
        )

    def _any_thread_runs(self) -> bool:
        for thread in os.listdir(f"{self._proc}/task"):
            with suppress(FileNotFoundError, ProcessLookupError):
                if _slurp(f"{self._proc}/task/{thread}/stat").rpartition(b") ")[2][:1] == b"R":
                    return True
        return False

    def _is_held(self) -> bool:
        """Waiting for its attendant is not sleep, up to a point: a match must still end."""
        for thread in os.listdir(f"{self._proc}/task") if self._excuses else ():
            with suppress(OSError):
                if _slurp(f"{self._proc}/task/{thread}/syscall").partition(b" ")[0] in _HELD:
                    self._excuses -= 1
                    return True
        return False

    def deleted_files(self) -> Iterator[os.stat_result]:
        with suppress(PermissionError, ProcessLookupError):  # It is exiting.
            for number in os.listdir(f"{self._proc}/fd"):
                with suppress(FileNotFoundError):
                    facts = os.stat(f"{self._proc}/fd/{number}")
                    if facts.st_nlink == 0:
                        yield facts

    def is_reading(self, pipe: int) -> bool:
        with suppress(OSError, ValueError):
            call, descriptor, *_ = _slurp(f"{self._proc}/syscall").split()
            if call in _READS:
                theirs = os.stat(f"{self._proc}/fd/{int(descriptor, 16)}")
                return os.path.samestat(theirs, os.fstat(pipe))
        return False


class PortableUsage:
    counts_cpu = False

    def __init__(self, pid: int) -> None:
        import psutil  # Only without Landlock, so a worker does not wait for it.

        self._process = psutil.Process(pid)
        self._gone = psutil.Error

    def cpu_ms(self) -> float:
        return 0.0

    def read(self) -> Reading:
        try:
            with self._process.oneshot():
                status = self._process.status()
                return Reading(
                    peak_kb=self._process.memory_info().rss >> 10,
                    threads=self._process.num_threads(),
                    working=False,
                    stopped=status == "stopped",
                    exited=status == "zombie",
                )
        except self._gone:
            return Reading(0, 0, working=False, stopped=False, exited=True)

    def deleted_files(self) -> Iterator[os.stat_result]:
        return iter(())

    def is_reading(self, pipe: int) -> bool:
        return False
