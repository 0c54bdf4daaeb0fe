"""Worker processes on this machine."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Self

from arena.errors import HostFailure
from arena.model.match import Block
from arena.model.progress import CHECKPOINT_SECONDS, Reporter
from arena.runners.runner import Outcome
from arena.sandbox.spec import SandboxSpec


def usable_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


@dataclass
class _Worker:
    process: subprocess.Popen[bytes]
    connection: Connection
    tested: bool = False
    block: Block | None = None


class Pool:
    """Worker processes on this machine. They and their bots end with it, however it ends."""

    def __init__(
        self,
        spec: SandboxSpec,
        workers: int | None,
        hidden: Path | None,
        progress: Reporter | None = None,
    ) -> None:
        """`hidden` is a folder that bots must not be able to read."""
        self._progress = progress or Reporter()
        cores = usable_cores()
        self.capacity = workers or len(cores)
        # Fewer workers than cores may be sharing the machine, so the kernel places those.
        pin = spec.kind == "landlock" and self.capacity % len(cores) == 0
        self._orders = [
            (spec, hidden, cores[index % len(cores)] if pin else None)
            for index in range(self.capacity)
        ]
        self._lifeline = os.pipe()
        self._workers: list[_Worker] = []
        try:
            for index in range(self.capacity):
                self._workers.append(self._start(index))
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for end in self._lifeline:
            os.close(end)
        for worker in self._workers:
            self._stop(worker)

    def _start(self, index: int) -> _Worker:
        ours, theirs = Pipe()
        ours.send(self._orders[index])  # First: a worker watches the lifeline once it has this.
        descriptors = theirs.fileno(), self._lifeline[0]
        # Workers inherit the mask: Ctrl-C is for this process to handle.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "arena.runners.worker", *map(str, descriptors)],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    pass_fds=descriptors,
                )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return _Worker(process, ours)

    def _stop(self, worker: _Worker) -> None:
        worker.connection.close()
        try:
            worker.process.wait(5)
        except subprocess.TimeoutExpired:
            worker.process.kill()
            worker.process.wait()

    def require_confinement(self) -> None:
        """Refuse now, before anything is stored, if the workers' self-tests fail."""
        for worker in self._workers:
            if not worker.tested:
                with suppress(EOFError, OSError):  # A dead worker is replaced at its first block.
                    self._hear_test(worker)

    def _hear_test(self, worker: _Worker) -> None:
        refusal = worker.connection.recv()
        if refusal is not None:
            raise refusal
        worker.tested = True

    def submit(self, block: Block) -> None:
        worker = next(worker for worker in self._workers if worker.block is None)
        worker.block = block
        with suppress(OSError):  # `collect` reports the death.
            worker.connection.send(block)

    def collect(self) -> list[Outcome]:
        self._progress.checkpoint()
        busy = [worker.connection for worker in self._workers if worker.block]
        ready = wait(busy, CHECKPOINT_SECONDS)
        outcomes: list[Outcome] = []
        for index, worker in enumerate(self._workers):
            if worker.block is None or worker.connection not in ready:
                continue
            try:
                if not worker.tested:
                    self._hear_test(worker)
                    continue
                outcomes.append((worker.block, worker.connection.recv()))
                worker.block = None
            except (EOFError, OSError):
                self._stop(worker)
                error = HostFailure(f"a worker died with status {worker.process.returncode}")
                assert worker.block is not None
                outcomes.append((worker.block, error))
                self._workers[index] = self._start(index)
        return outcomes
