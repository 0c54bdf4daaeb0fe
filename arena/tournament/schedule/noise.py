"""Cheap tie-breaks. numpy's own generators do not promise the same draws in every release."""

from hashlib import shake_128

import numpy as np

from arena.tournament.schedule.field import Counts
from arena_protocol.chance import Stream, derive

NOISE = 1 << 8
"""Every draw is below this."""

_POOL = 1 << 14


class Noise:
    def __init__(self, key: bytes, longest: int, *path: int | str) -> None:
        self._stream = Stream(key, "offsets", *path)
        pool = shake_128(derive(key, "noise", *path)).digest(_POOL + longest)
        self._pool = np.frombuffer(pool, np.uint8).astype(np.int64)

    def draw(self, length: int) -> Counts:
        start = self._stream.below(_POOL)
        return self._pool[start : start + length]
