"""Shows another process whether the game's own code is running."""

from mmap import mmap

COUNT_BYTES = 8


class GameCalls:
    """Entered around each call of the rules. The count is odd while one is in progress."""

    def __init__(self, shared: mmap | None = None) -> None:
        self._count = memoryview(shared or bytearray(COUNT_BYTES)).cast("Q")

    def __enter__(self) -> None:
        self._count[0] += 1

    def __exit__(self, *_: object) -> None:
        self._count[0] += 1
