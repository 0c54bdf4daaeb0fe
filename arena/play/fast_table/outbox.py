"""Messages to the arena. Each write wakes it, so in a run of matches they wait for each other."""

import os
from time import perf_counter

import msgpack

from . import REPORT_SECONDS

_HELD_BYTES = 48 << 10


class Outbox:
    def __init__(self, pipe: int) -> None:
        self._pipe, self._unsent = pipe, bytearray()
        self._written = perf_counter()
        self.holds = False

    def send(self, *message: object) -> None:
        self._unsent += msgpack.packb(message, unicode_errors="backslashreplace")
        is_due = perf_counter() - self._written > REPORT_SECONDS or len(self._unsent) > _HELD_BYTES
        if is_due or not self.holds:
            self.flush()

    def flush(self) -> None:
        while self._unsent:
            del self._unsent[: os.write(self._pipe, self._unsent)]
        self._written = perf_counter()
