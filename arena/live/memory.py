"""Gives unused memory back, in a process that runs for weeks.

Python seldom looks at old objects for cycles. And glibc gives each thread a heap of its own, which
stays as large as it ever was: https://man7.org/linux/man-pages/man3/mallopt.3.html.
"""

import ctypes
import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

TIDY_SECONDS = 10.0
_M_ARENA_MAX = -8


@contextmanager
def kept_small() -> Iterator[None]:
    """Enter it after the imports, and before any thread starts."""
    libc, stop = ctypes.CDLL(None), threading.Event()
    is_glibc = hasattr(libc, "malloc_trim")

    def tidy() -> None:
        while not stop.wait(TIDY_SECONDS):
            gc.collect()
            if is_glibc:
                libc.malloc_trim(0)

    if is_glibc:
        libc.mallopt(_M_ARENA_MAX, 1)
    gc.freeze()  # Or each collection would hold up requests, to look at all the modules.
    threading.Thread(target=tidy, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        gc.unfreeze()
