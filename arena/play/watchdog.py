"""Tells a frozen worker from a slow one."""

import signal
from contextlib import suppress
from time import monotonic
from typing import Any

FROZEN_SECONDS = 15
_LOOK_SECONDS = 1.0
_TIDY_SECONDS = 2


class Watchdog:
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
