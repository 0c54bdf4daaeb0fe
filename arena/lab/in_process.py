"""Plays without workers, for work that talks to one bot or to a person."""

from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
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
    """A trio loop in a thread of its own, until it is closed.

    The caller's thread may have a loop running already, and its signal handlers may raise, which
    is never safe inside trio. Whatever is raised there cancels the work, and waits for it to end.
    """

    def __init__(self, progress: Reporter) -> None:
        self._progress = progress
        self._jobs = SimpleQueue[Callable[[], object]]()
        self._turn, self._closed = trio.Lock(), trio.Event()
        tokens = SimpleQueue[trio.lowlevel.TrioToken]()

        async def serve() -> None:
            tokens.put(trio.lowlevel.current_trio_token())
            await self._closed.wait()

        Thread(target=trio.run, args=(serve,), daemon=True).start()
        self._soon = tokens.get().run_sync_soon

    def close(self) -> None:
        self._soon(self._closed.set)

    def run(self, work: Callable[[], Awaitable[T]]) -> T:
        scope = trio.CancelScope()
        try:
            outcome = self._start(work, scope)
            while not outcome.done():
                self._progress.checkpoint()
                with suppress(Empty):
                    self._jobs.get(timeout=CHECKPOINT_SECONDS)()
        except BaseException:
            self._soon(scope.cancel)
            self._start(trio.lowlevel.checkpoint, trio.CancelScope()).result()  # It waits its turn.
            raise
        return outcome.result()

    def _start(self, work: Callable[[], Awaitable[T]], scope: trio.CancelScope) -> Future[T]:
        outcome = Future[T]()

        async def task() -> None:
            with scope:
                async with self._turn:
                    try:
                        outcome.set_result(await work())
                    except trio.Cancelled:
                        raise
                    except BaseException as error:
                        outcome.set_exception(error)
                    self._jobs.put(lambda: None)  # It wakes the caller.

        self._soon(trio.lowlevel.spawn_system_task, task)
        return outcome

    async def ask_caller(self, job: Callable[[], T]) -> T:
        """Do a job in the caller's thread, where Ctrl-C can interrupt it."""
        send, receive = trio.open_memory_channel[T](1)
        self._jobs.put(lambda: self._soon(send.send_nowait, job()))
        return await receive.receive()
