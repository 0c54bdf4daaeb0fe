"""Chance from a keyed hash: the same on every Python, and no outcome gives away another."""

from hashlib import blake2b
from typing import Any

_REFILL_BELOW = 1 << 128  # Keeps the bias of `below` far under anything measurable.


def seed_key(seed: int | str) -> bytes:
    """The key for a seed that a person chose or that a tournament drew."""
    return blake2b(str(seed).encode(errors="surrogateescape"), digest_size=32).digest()


def derive(key: bytes, *path: int | str) -> bytes:
    """A key for one purpose, which reveals neither `key` nor its other children."""
    return blake2b("/".join(map(str, path)).encode(), key=key, digest_size=32).digest()


def bot_seed(match_key: bytes, seat: int) -> int:
    return int.from_bytes(derive(match_key, "bot", seat)[:4], "big")


class Stream:
    """An endless sequence of draws, named by a path under a key."""

    __slots__ = ("_blocks", "_key", "_pool", "_span")

    def __init__(self, key: bytes, *path: int | str) -> None:
        self._key = derive(key, *path)
        self._blocks = 0
        self._pool = 0
        self._span = 0

    def below(self, bound: int) -> int:
        if self._span < _REFILL_BELOW:
            block = blake2b(self._blocks.to_bytes(8, "big"), key=self._key).digest()
            self._blocks += 1
            self._pool, self._span = int.from_bytes(block, "big"), 1 << 512
        self._span //= bound
        self._pool, value = divmod(self._pool, bound)
        return value

    def shuffle(self, items: list[Any]) -> None:
        for last in range(len(items) - 1, 0, -1):
            other = self.below(last + 1)
            items[last], items[other] = items[other], items[last]
