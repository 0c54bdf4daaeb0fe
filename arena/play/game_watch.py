"""Finds a worker whose game is stuck in one call, or has crashed it, and where that was.

It looks from outside, since native code can hold on to the interpreter or end it.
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

from arena.model.match import Block, GameFailure
from arena.play.game_calls import COUNT_BYTES, GameCalls
from arena_protocol import guard

STUCK_SECONDS = 10
_LOOK_SECONDS = 1.0
_REPORT_AND_DIE = signal.SIGUSR1
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)


def report_to(descriptor: int) -> GameCalls:
    """In the worker: the file gets the count of calls, and after it the stack of a crash."""
    os.lseek(descriptor, COUNT_BYTES, os.SEEK_SET)
    faulthandler.enable(descriptor, all_threads=False)
    signal.signal(_REPORT_AND_DIE, signal.SIG_DFL)
    faulthandler.register(_REPORT_AND_DIE, descriptor, all_threads=False, chain=True)
    return GameCalls(mmap(descriptor, COUNT_BYTES))


class GameWatch:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - the pool closes it
        self.file.write(bytes(COUNT_BYTES))
        self._looked, self._call = monotonic(), 0
        self._seconds = 0.0
        self._cpu: float | None = None

    def _call_in_progress(self) -> int:
        count = int.from_bytes(os.pread(self.file.fileno(), COUNT_BYTES, 0), sys.byteorder)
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
        return GameFailure.at(block, f"{block.config.title} {what}.", self._traceback())

    def _traceback(self) -> str:
        dump = os.pread(self.file.fileno(), 1 << 16, COUNT_BYTES).decode(errors="replace")
        frames = [line for line in dump.splitlines() if line.startswith('  File "')]
        own = list(takewhile(lambda line: guard.__file__ not in line, frames)) or frames
        return "\n".join(["Traceback (most recent call last):", *reversed(own)]) if own else ""
