"""Processes for the lab's own sums. They run a game's rules, and no bot's code."""

import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from arena.errors import ArenaError, HostError, typed_errors
from arena.model.progress import CHECKPOINT_SECONDS, Reporter
from arena.play.child import start_child

Q = TypeVar("Q")
A = TypeVar("A")

_AHEAD = 3
"""For each process, the answers that may wait for a slower one before them."""


class JobPool(ExitStack):
    def __init__(self, most: int, progress: Reporter) -> None:
        super().__init__()
        self._most, self._progress = most, progress
        self._processes: dict[Connection, subprocess.Popen[bytes]] = {}

    def map(self, job: Callable[[Q], A], questions: Iterable[Q]) -> Iterator[A]:
        """In order, and in flat memory. A process starts when there is work for it."""
        waiting, idle = enumerate(questions), list(self._processes)
        busy, arrived, due = dict[Connection, int](), dict[int, A](), 0
        while True:
            while len(busy) < self._most and len(arrived) < _AHEAD * self._most:
                if (numbered := next(waiting, None)) is None:
                    break
                line = idle.pop() if idle else self._start()
                busy[line] = numbered[0]
                with suppress(ConnectionError):  # Reading reports the loss.
                    line.send((job, numbered[1]))
            if not busy and not arrived:
                return
            if due in arrived:
                yield arrived.pop(due)
                due += 1
                continue
            self._progress.checkpoint()
            ready = wait(list(busy), CHECKPOINT_SECONDS)
            for line in [line for line in busy if line in ready]:
                arrived[busy.pop(line)] = self._receive(line)
                idle.append(line)

    def _start(self) -> Connection:
        process, line = start_child(__name__)
        self._processes[self.enter_context(line)] = process
        self.callback(process.wait)
        self.callback(process.kill)
        return line

    def _receive(self, line: Connection) -> Any:
        try:
            answer = line.recv()
        except (EOFError, OSError):
            raise HostError(
                f"A worker died with status {self._processes[line].wait()}. The machine may be "
                "short of memory, or the game may have crashed it: try `arena games check`."
            ) from None
        if isinstance(answer, ArenaError):
            raise answer
        return answer


def main(line: Connection) -> None:
    while True:
        job, question = line.recv()
        try:
            with typed_errors():
                answer = job(question)
        except ArenaError as error:
            answer = error
        line.send(answer)
