"""Plays without workers, for work that talks to one bot or to a person."""

from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

import trio

from arena.model.progress import CHECKPOINT_SECONDS, Reporter
from arena.sandbox.launcher import Sandbox
from arena.sandbox.selftest import require_confinement
from arena.workspace import Workspace

T = TypeVar("T")


def open_sandbox(space: Workspace) -> Sandbox:
    """A sandbox in this process, tested as a worker's is."""
    sandbox = space.enter_context(Sandbox(space.sandbox_spec))
    require_confinement(sandbox, hidden=space.home_path)
    return sandbox


class LoopThread:
    """Runs trio once, in a thread of its own.

    The caller's thread may have a loop running already, and its signal handlers may raise, which
    is never safe inside trio. Whatever is raised there cancels the work, and waits for it to end.
    """

    def __init__(self, progress: Reporter) -> None:
        self._progress = progress
        self._jobs = SimpleQueue[Callable[[], object]]()

    def run(self, work: Callable[[], Awaitable[T]]) -> T:
        scope, tokens = trio.CancelScope(), SimpleQueue[trio.lowlevel.TrioToken]()
        results: list[T] = []

        async def cancellable() -> None:
            tokens.put(trio.lowlevel.current_trio_token())
            with scope:
                results.append(await work())

        with ThreadPoolExecutor(1) as executor:
            running = executor.submit(trio.run, cancellable)
            try:
                running.add_done_callback(lambda _: self._jobs.put(lambda: None))
                while not running.done():
                    self._progress.checkpoint()
                    with suppress(Empty):
                        self._jobs.get(timeout=CHECKPOINT_SECONDS)()
            except BaseException:
                with suppress(trio.RunFinishedError, Empty):
                    tokens.get(timeout=5).run_sync_soon(scope.cancel)
                raise
        running.result()
        return results[0]

    async def ask_caller(self, job: Callable[[], T]) -> T:
        """Do a job in the caller's thread, where Ctrl-C can interrupt it."""
        send, receive = trio.open_memory_channel[T](1)
        token = trio.lowlevel.current_trio_token()
        self._jobs.put(lambda: token.run_sync_soon(send.send_nowait, job()))
        return await receive.receive()
