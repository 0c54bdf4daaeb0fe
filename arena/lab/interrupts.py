"""Runs trio in a process whose signal handlers raise exceptions."""

import signal
from collections.abc import Awaitable, Callable
from types import FrameType
from typing import TypeVar

import trio

ResultT = TypeVar("ResultT")

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_interruptibly(work: Callable[[], Awaitable[ResultT]]) -> ResultT:
    """As `trio.run`. A signal that lands inside trio, where no exception is safe, cancels the
    work, and its handler runs afterwards."""
    handlers = {int(n): handler for n in _SIGNALS if callable(handler := signal.getsignal(n))}
    postponed: list[int] = []
    results: list[ResultT] = []

    async def guarded() -> None:
        token = trio.lowlevel.current_trio_token()

        def on_signal(number: int, frame: FrameType | None) -> None:
            if trio.lowlevel.currently_ki_protected():
                postponed.append(number)
                token.run_sync_soon(scope.cancel)
            else:
                handlers[number](number, frame)

        with trio.CancelScope() as scope:
            try:
                for number in handlers:
                    signal.signal(number, on_signal)
                results.append(await work())
            finally:
                for number, handler in handlers.items():
                    signal.signal(number, handler)

    trio.run(guarded)
    for number in postponed:
        handlers[number](number, None)
    return results[0]
