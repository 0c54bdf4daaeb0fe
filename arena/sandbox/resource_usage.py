"""Readings of a running bot: from procfs on Linux, and through psutil anywhere."""

import os
import re
import struct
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

    def read(self, in_detail: bool = True) -> Reading:
        """Without the detail, `working` may miss a thread."""

    def deleted_files(self) -> Iterator[os.stat_result]:
        """Files that the bot holds open after removing their names."""

    def waits_only_for(self, pipe: int, ms: float) -> bool:
        """Whether it is known to wait for this pipe, with no thread to wake within `ms`."""


_STATUS = re.compile(rb"\n(State|VmHWM|VmPTE|Threads):\s+(\w+)")
_CHUNK = 8192
_HELD = {b"%d" % number for number in (*numbers_here(HELD).values(), *WATCHED)}
_CALLS = {b"%d" % number: name for name, number in numbers_here(ALLOWED).items()}
_POLLED = re.compile(rb"^tfd:\s+(\d+)", re.MULTILINE)
# These wake by the clock, but never to run the bot's code. Linux keeps 15 letters of a name.
_JVM_THREAD = re.compile(
    rb"VM Thread|VM Periodic Tas|C[12] CompilerThre|Sweeper thread|Monitor Deflati|Common-Cleaner"
    rb"|G1 Service|G1 Refine#|Service Thread"
)
_UNTIMED_FILES = ("pipe:", "anon_inode:[eventfd]")
_RELATIVE_WAITS = (0, 128)  # FUTEX_WAIT, shared and private.
_GO_IDLE_MS = 60_000  # Go's monitor thread sleeps this long, unless a timer is due sooner.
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

    def read(self, in_detail: bool = True) -> Reading:
        status = dict(_STATUS.findall(_slurp(f"{self._proc}/status")))
        state, threads = status[b"State"], int(status[b"Threads"])
        return Reading(
            peak_kb=int(status.get(b"VmHWM", 0)) + int(status.get(b"VmPTE", 0)),
            threads=threads,
            working=state == b"R"
            or (in_detail and ((threads > 1 and self._any_thread_runs()) or self._is_held())),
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

    def waits_only_for(self, pipe: int, ms: float) -> bool:
        """Being idle is not enough: a thread that sleeps may yet wake up and answer."""
        cpu = self.cpu_ms()
        awaited: list[str] = []
        with suppress(OSError, ValueError, OverflowError, struct.error):
            for thread in os.listdir(f"{self._proc}/task"):
                if (more := self._awaited_by(f"{self._proc}/task/{thread}", ms)) is None:
                    return False
                awaited += (f"{self._proc}/fd/{descriptor}" for descriptor in more)
            return (
                any(os.path.samestat(os.stat(each), os.fstat(pipe)) for each in awaited)
                and all(os.readlink(each).startswith(_UNTIMED_FILES) for each in awaited)
                and self.cpu_ms() == cpu  # Or one thread may have woken another meanwhile.
            )
        return False

    def _awaited_by(self, thread: str, ms: float) -> list[int] | None:
        """The descriptors that a thread is blocked on. None if it may go on by itself."""
        number, *words = _slurp(f"{thread}/syscall").split()
        match _CALLS.get(number), [int(word, 16) for word in words]:
            case "read" | "readv", [descriptor, *_]:
                return [descriptor]
            case "epoll_wait" | "epoll_pwait", [poll, _, _, timeout, *_] if timeout & 1 << 31:
                return list(map(int, _POLLED.findall(_slurp(f"{self._proc}/fdinfo/{poll}"))))
            case "futex", [_, operation, _, timeout, *_]:
                if not timeout or _JVM_THREAD.match(_slurp(f"{thread}/comm")):
                    return []
                if operation in _RELATIVE_WAITS:
                    with open(f"{self._proc}/mem", "rb", buffering=0) as memory:
                        (seconds,) = struct.unpack("q", os.pread(memory.fileno(), 8, timeout))
                    return [] if seconds * 1000 >= max(ms, _GO_IDLE_MS) else None
        return None


class PortableUsage:
    counts_cpu = False

    def __init__(self, pid: int) -> None:
        import psutil  # Only without Landlock, so a worker does not wait for it.

        self._process = psutil.Process(pid)
        self._gone = psutil.Error

    def cpu_ms(self) -> float:
        return 0.0

    def read(self, in_detail: bool = True) -> Reading:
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

    def waits_only_for(self, pipe: int, ms: float) -> bool:
        return False
