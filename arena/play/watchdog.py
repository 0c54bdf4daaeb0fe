"""Watches a worker from outside, where native code cannot hold the watcher up or end it.

It tells a frozen worker from a slow one, and finds a game that is stuck in one call or has crashed.
"""

import faulthandler
import os
import signal
import sys
import tempfile
from contextlib import suppress
from itertools import takewhile
from mmap import mmap
from time import monotonic
from typing import Any

from arena.errors import GameFailure
from arena.model.match import Block
from arena_protocol import guard

FROZEN_SECONDS = 15
STUCK_SECONDS = 10
_LOOK_SECONDS = 1.0
_TIDY_SECONDS = 2
_COUNT_BYTES = 8
_REPORT_AND_DIE = signal.SIGUSR1
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)


class FreezeWatch:
    """A worker looks at the bot on turn every few milliseconds, however long that bot thinks.

    So one that never runs is stopped, or is waiting for a fork server that is.
    """

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._activity: object = None
        self.reset()

    def reset(self) -> None:
        self._looked, self._still_seconds = monotonic(), 0.0

    def is_frozen(self) -> bool:
        """Call it often. A long gap counts as a short one: this process was suspended too."""
        if monotonic() - self._looked >= _LOOK_SECONDS:
            before, self._activity = self._activity, _activity(self._pid)
            moved = self._activity is None or self._activity != before
            self._still_seconds = 0.0 if moved else self._still_seconds + _LOOK_SECONDS
            self._looked = monotonic()
        return self._still_seconds >= FROZEN_SECONDS


def _activity(pid: int) -> object:
    """A value that changes when a worker or its fork servers run. None if one is running now."""
    import psutil  # Most blocks end before the first look.

    with suppress(psutil.Error):
        worker = psutil.Process(pid)
        family = [worker, *worker.children()]
        if all(member.status() != psutil.STATUS_RUNNING for member in family):
            return [(member.cpu_times()[:2], member.num_ctx_switches()) for member in family]
    return None


def end_frozen(pid: int) -> None:
    """Kill a worker. Its fork servers are woken, to end their bots and remove their folders."""
    import psutil

    with suppress(psutil.Error):
        worker = psutil.Process(pid)
        spawners = worker.children()
        worker.kill()
        _signal(spawners, signal.SIGCONT)
        _signal(psutil.wait_procs(spawners, _TIDY_SECONDS)[1], signal.SIGKILL)


def _signal(processes: list[Any], number: int) -> None:
    import psutil

    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


class GameCalls:
    """Entered around each call of the rules. The count is odd while one is in progress."""

    def __init__(self, shared: mmap | None = None) -> None:
        self._count = memoryview(shared or bytearray(_COUNT_BYTES)).cast("Q")

    def __enter__(self) -> None:
        self._count[0] += 1

    def __exit__(self, *_: object) -> None:
        self._count[0] += 1


def report_to(descriptor: int) -> GameCalls:
    """In the worker: the file gets the count of calls, and after it the stack of a crash."""
    os.lseek(descriptor, _COUNT_BYTES, os.SEEK_SET)
    faulthandler.enable(descriptor, all_threads=False)
    signal.signal(_REPORT_AND_DIE, signal.SIG_DFL)
    faulthandler.register(_REPORT_AND_DIE, descriptor, all_threads=False, chain=True)
    return GameCalls(mmap(descriptor, _COUNT_BYTES))


class GameWatch:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - the pool closes it
        self.file.write(bytes(_COUNT_BYTES))
        self._looked, self._call = monotonic(), 0
        self._seconds = 0.0
        self._cpu: float | None = None

    def _call_in_progress(self) -> int:
        count = int.from_bytes(os.pread(self.file.fileno(), _COUNT_BYTES, 0), sys.byteorder)
        return count if count % 2 else 0

    def end_if_stuck(self, pid: int) -> None:
        """Call it often. Time spent suspended, or waiting for a core, is not the game's."""
        if monotonic() - self._looked < _LOOK_SECONDS:
            return
        self._looked = monotonic()
        before, self._call = self._call, self._call_in_progress()
        if not self._call or self._call != before:
            self._seconds, self._cpu = 0.0, None
            return
        import psutil  # Hardly any call lasts from one look to the next.

        with suppress(psutil.Error):
            worker = psutil.Process(pid)
            cpu, status = sum(worker.cpu_times()[:2]), worker.status()
            used = 0.0 if self._cpu is None else cpu - self._cpu
            was_asked = self._seconds >= STUCK_SECONDS  # One look can add many seconds.
            self._seconds += _LOOK_SECONDS if status == psutil.STATUS_SLEEPING else used
            self._cpu = cpu
            if was_asked and self._seconds >= STUCK_SECONDS + 2 * _LOOK_SECONDS:
                worker.kill()  # The game has taken the signal for itself.
            elif self._seconds >= STUCK_SECONDS:
                worker.send_signal(_REPORT_AND_DIE)

    def failure(self, block: Block, status: int) -> GameFailure | None:
        """For a worker that has ended. None if the game did not bring that about."""
        if not self._call_in_progress():
            return None
        if self._seconds >= STUCK_SECONDS:
            what = f"was stuck in one call for {STUCK_SECONDS} s"
        elif -status in _CRASHES:
            what = f"crashed its process ({signal.strsignal(-status)})"
        elif status >= 0:
            what = f"ended its process with status {status}"
        else:
            return None
        return GameFailure(block.account(f"{block.config.title} {what}.", self._traceback()))

    def _traceback(self) -> str:
        dump = os.pread(self.file.fileno(), 1 << 16, _COUNT_BYTES).decode(errors="replace")
        frames = [line for line in dump.splitlines() if line.startswith('  File "')]
        own = list(takewhile(lambda line: guard.__file__ not in line, frames)) or frames
        return "\n".join(["Traceback (most recent call last):", *reversed(own)]) if own else ""
