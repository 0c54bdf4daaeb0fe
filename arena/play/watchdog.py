"""Watches a worker from outside, where native code cannot hold the watcher up or end it.

It tells a frozen worker from a slow one, and finds a game that is stuck in one call or has crashed.
"""

import faulthandler
import os
import signal
import sys
from contextlib import suppress
from itertools import takewhile
from mmap import mmap
from time import monotonic
from typing import IO, Any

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


class GameCalls:
    """Entered around each call of the rules. The count is odd while one is in progress."""

    def __init__(self, shared: mmap | None = None) -> None:
        self.count = memoryview(shared or bytearray(_COUNT_BYTES)).cast("Q")

    def __enter__(self) -> None:
        self.count[0] += 1

    def __exit__(self, *_: object) -> None:
        self.count[0] += 1


def report_to(descriptor: int) -> GameCalls:
    """In the worker: the file gets the count of calls, and after it the stack of a crash."""
    os.write(descriptor, bytes(_COUNT_BYTES))
    faulthandler.enable(descriptor, all_threads=False)
    signal.signal(_REPORT_AND_DIE, signal.SIG_DFL)
    faulthandler.register(_REPORT_AND_DIE, descriptor, all_threads=False, chain=True)
    return GameCalls(mmap(descriptor, _COUNT_BYTES))


class Watchdog:
    """Time for which a worker is suspended with the pool, or waits for a core, does not count."""

    def __init__(self, pid: int, report: IO[bytes]) -> None:
        self.frozen, self._pid, self.report = False, pid, report
        self._looked, self._call = monotonic(), 0
        self._activity: object = None
        self._cpu: float | None = None
        self._still_seconds = self._call_seconds = 0.0

    def reset(self) -> None:
        self._looked, self._still_seconds = monotonic(), 0.0

    def look(self) -> None:
        """Call it often. A long gap counts as a short one: this process was suspended too."""
        if monotonic() - self._looked < _LOOK_SECONDS:
            return
        import psutil  # Most blocks end before the first look.

        with suppress(psutil.Error):
            worker = psutil.Process(self._pid)
            self._end_if_stuck(worker)
            # A worker looks at the bot on turn every few milliseconds, however long that bot
            # thinks. So one that never runs is stopped, or is waiting for a fork server that is.
            family, before = [worker, *worker.children()], self._activity
            self._activity = [(each.cpu_times()[:2], each.num_ctx_switches()) for each in family]
            moved = self._activity != before or any(each.status() == "running" for each in family)
            self._still_seconds = 0.0 if moved else self._still_seconds + _LOOK_SECONDS
        self._looked = monotonic()
        self.frozen |= self._still_seconds >= FROZEN_SECONDS

    def _call_in_progress(self) -> int:
        count = int.from_bytes(os.pread(self.report.fileno(), _COUNT_BYTES, 0), sys.byteorder)
        return count if count % 2 else 0

    def _end_if_stuck(self, worker: Any) -> None:
        before, self._call = self._call, self._call_in_progress()
        if not self._call or self._call != before:
            self._call_seconds, self._cpu = 0.0, None
            return
        cpu = sum(worker.cpu_times()[:2])
        used = 0.0 if self._cpu is None else cpu - self._cpu
        was_asked = self._call_seconds >= STUCK_SECONDS  # One look can add many seconds.
        self._call_seconds += _LOOK_SECONDS if worker.status() == "sleeping" else used
        self._cpu = cpu
        if was_asked and self._call_seconds >= STUCK_SECONDS + 2 * _LOOK_SECONDS:
            worker.kill()  # The game has taken the signal for itself.
        elif self._call_seconds >= STUCK_SECONDS:
            worker.send_signal(_REPORT_AND_DIE)

    def kill(self) -> None:
        """Its fork servers are woken, to end their bots and remove their folders."""
        import psutil

        def send(processes: list[Any], number: int) -> None:
            for process in processes:
                with suppress(psutil.Error):
                    process.send_signal(number)

        with suppress(psutil.Error):
            worker = psutil.Process(self._pid)
            spawners = worker.children()
            worker.kill()
            send(spawners, signal.SIGCONT)
            send(psutil.wait_procs(spawners, _TIDY_SECONDS)[1], signal.SIGKILL)

    def failure(self, block: Block, status: int) -> GameFailure | None:
        """For a worker that has ended. None if the game did not bring that about."""
        if not self._call_in_progress():
            return None
        if self._call_seconds >= STUCK_SECONDS:
            what = f"was stuck in one call for {STUCK_SECONDS} s"
        elif -status in _CRASHES:
            what = f"crashed its process ({signal.strsignal(-status)})"
        elif status >= 0:
            what = f"ended its process with status {status}"
        else:
            return None
        return GameFailure(block.account(f"{block.config.title} {what}.", self._traceback()))

    def _traceback(self) -> str:
        dump = os.pread(self.report.fileno(), 1 << 16, _COUNT_BYTES).decode(errors="replace")
        frames = [line for line in dump.splitlines() if line.startswith('  File "')]
        own = list(takewhile(lambda line: guard.__file__ not in line, frames)) or frames
        return "\n".join(["Traceback (most recent call last):", *reversed(own)]) if own else ""
