"""An upload that arrived in time counts, however long a busy server then takes to store it.

The server shares a lock from the moment that it reads the clock until the upload is stored. So
whoever gets the lock alone, after the deadline, knows that no upload in time is still to come.
"""

import fcntl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from arena.live.contest import Contest

_LOCK = "storing.lock"


class Arrivals:
    def __init__(self, contest: Contest) -> None:
        self.file = (contest.folder / _LOCK).open("a+")
        self._count, self._counting = 0, threading.Lock()

    @contextmanager
    def storing(self) -> Iterator[float]:
        """Yields the time of arrival."""
        with self._counting:
            fcntl.flock(self.file, fcntl.LOCK_SH)
            self._count += 1
        try:
            yield time.time()
        finally:
            with self._counting:
                self._count -= 1
                if not self._count:
                    fcntl.flock(self.file, fcntl.LOCK_UN)


def all_have_arrived(contest: Contest) -> bool:
    if not contest.is_closed():
        return False
    with (contest.folder / _LOCK).open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True
