"""Worker processes on this machine."""

import os
import socket
import struct
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Self

from arena.errors import HostFailure
from arena.model.match import Block
from arena.model.progress import CHECKPOINT_SECONDS, Reporter
from arena.play import watchdog
from arena.play.child import start_child
from arena.play.runner import Outcome, Warnings
from arena.sandbox.machine import require_open_files
from arena.sandbox.spec import SandboxSpec

_EXIT_SECONDS = 5


def usable_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


@dataclass
class _Worker:
    process: subprocess.Popen[bytes]
    connection: Connection
    watch: watchdog.Watchdog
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
        self._warnings = Warnings(self._progress)
        cores = usable_cores()
        self.capacity = workers or len(cores)
        require_open_files(64 + 3 * self.capacity)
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
            worker.watch.report.close()

    def _start(self, index: int) -> _Worker:
        report = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as the worker
        process, line = start_child("arena.play.worker", self._lifeline[0], report.fileno())
        # A worker may freeze in the middle of a message. The kernel's timeouts, unlike Python's,
        # start again when this process is resumed.
        patience = struct.pack("ll", watchdog.FROZEN_SECONDS, 0)
        with socket.socket(fileno=os.dup(line.fileno())) as same:
            same.setblocking(True)
            for option in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
                same.setsockopt(socket.SOL_SOCKET, option, patience)
        with suppress(ConnectionError):  # `collect` reports the loss.
            line.send(self._orders[index])
        return _Worker(process, line, watchdog.Watchdog(process.pid, report))

    def _stop(self, worker: _Worker) -> None:
        worker.connection.close()
        try:
            worker.process.wait(0 if worker.watch.frozen else _EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            worker.watch.kill()
            worker.process.wait()

    def require_confinement(self) -> None:
        """Refuse now, before anything is stored, if the workers' self-tests fail."""
        for worker in self._workers:
            with suppress(EOFError, OSError):  # A lost worker is replaced at its first block.
                while not worker.tested:
                    self._progress.checkpoint()
                    self._hear(worker, worker.connection.poll(CHECKPOINT_SECONDS))

    def _hear(self, worker: _Worker, has_spoken: bool) -> Outcome | None:
        """Raises EOFError or OSError if the worker is lost."""
        if worker.watch.frozen or not has_spoken:
            worker.watch.look()
            if worker.watch.frozen:
                raise EOFError
            return None
        try:
            message = worker.connection.recv()
        except BlockingIOError:
            worker.watch.frozen = True
            raise
        if not worker.tested:
            if message is not None:
                raise message
            worker.tested = True
            return None
        block, worker.block = worker.block, None
        assert block is not None
        return block, message

    def submit(self, block: Block) -> None:
        worker = next(worker for worker in self._workers if worker.block is None)
        worker.block = block
        worker.watch.reset()
        try:
            worker.connection.send(block)
        except OSError as error:  # `collect` reports the loss.
            worker.watch.frozen = isinstance(error, BlockingIOError)

    def collect(self) -> list[Outcome]:
        self._progress.checkpoint()
        busy = [worker.connection for worker in self._workers if worker.block]
        ready = wait(busy, CHECKPOINT_SECONDS)
        outcomes: list[Outcome] = []
        for index, worker in enumerate(self._workers):
            if (block := worker.block) is None:
                continue
            try:
                if outcome := self._hear(worker, worker.connection in ready):
                    outcomes.append(outcome)
            except (EOFError, OSError):
                self._stop(worker)
                status = worker.process.returncode
                cause = f"a worker died with status {status}"
                if worker.watch.frozen:
                    cause = f"a worker or its fork server froze for {watchdog.FROZEN_SECONDS} s"
                outcomes.append((block, worker.watch.failure(block, status) or HostFailure(cause)))
                worker.watch.report.close()
                self._workers[index] = self._start(index)
        for _, result in outcomes:
            self._warnings.hear(result)
        return outcomes
