"""Work off the event loop. Each kind has its own threads, so that none can starve another."""

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

import trio

from arena.live.refusals import TooMany

P = ParamSpec("P")
T = TypeVar("T")


class Queue:
    def __init__(self, threads: int, most_waiting: int) -> None:
        self._limiter, self._most_waiting = trio.CapacityLimiter(threads), most_waiting

    async def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._limiter.statistics().tasks_waiting >= self._most_waiting:
            raise TooMany("The server is busy. Try again in a moment.", 5)
        return await trio.to_thread.run_sync(
            partial(function, *args, **kwargs), limiter=self._limiter
        )
