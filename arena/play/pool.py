"""Worker processes on this machine."""

import os
import socket
import struct
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from time import monotonic
from typing import Protocol, Self

from arena.errors import HostFailure
from arena.model.language_models import Ask, Reply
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


class Answering(Protocol):
    """Whoever gets a pool's questions to models answered. See `Desk`."""

    @property
    def at_once(self) -> int: ...

    def start(self, block: Block, ask: Ask) -> Future[Reply | HostFailure]: ...

    def speak(self) -> None: ...


@dataclass
class _Worker:
    process: subprocess.Popen[bytes]
    connection: Connection
    watch: watchdog.Watchdog
    tested: bool = False
    block: Block | None = None
    reply: Future[Reply | HostFailure] | None = None
    """What its table is waiting for."""
    asked_at: float = 0.0


class Pool:
    """Worker processes on this machine. They and their bots end with it, however it ends.

    A table that waits for a model uses no core, so another worker is started beside it. No more
    tables run at once than without models.
    """

    def __init__(
        self,
        spec: SandboxSpec,
        workers: int | None,
        hidden: Path | None,
        progress: Reporter | None = None,
        open_desk: Callable[[], Answering] | None = None,
    ) -> None:
        """`hidden` is a folder that bots must not be able to read. The desk opens at an `ask`."""
        self.open_desk = open_desk
        self._desk: Answering | None = None
        self._asked: list[tuple[_Worker, Ask]] = []
        self._table_bytes = 0
        """The most that the bots of one more table may take."""
        self._progress = progress or Reporter()
        self._warnings = Warnings(self._progress)
        cores = usable_cores()
        self._running_at_once = count = workers or len(cores)
        require_open_files(64 + 3 * count)
        # Fewer workers than cores may be sharing the machine, so the kernel places those.
        pin = spec.kind == "landlock" and count % len(cores) == 0
        self._orders = [
            (spec, hidden, cores[index % len(cores)] if pin else None) for index in range(count)
        ]
        self._lifeline = os.pipe()
        self._bell = socket.socketpair()
        """The desk's threads ring it."""
        self._workers: list[_Worker] = []
        try:
            for index in range(count):
                self._workers.append(self._start(index))
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for end in self._lifeline:
            os.close(end)
        for side in self._bell:
            side.close()
        for worker in self._workers:
            self._stop(worker)
            worker.watch.report.close()

    @property
    def capacity(self) -> int:
        if self._desk is None:
            return self._running_at_once
        import psutil

        waiting = sum(bool(each.reply and not each.reply.done()) for each in self._workers)
        wanted = self._running_at_once + min(waiting, self._desk.at_once)
        if wanted > len(self._workers) and psutil.virtual_memory().available < self._table_bytes:
            return len(self._workers)
        return wanted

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
        if isinstance(message, Ask):
            worker.reply, worker.asked_at = Future(), monotonic()
            self._asked.append((worker, message))
            return None
        block, worker.block = worker.block, None
        assert block is not None
        return block, message

    def submit(self, block: Block) -> None:
        if all(worker.block for worker in self._workers):
            require_open_files(64 + 5 * len(self._workers))
            self._orders.append((*self._orders[0][:2], None))
            self._workers.append(self._start(len(self._workers)))
        worker = next(worker for worker in self._workers if worker.block is None)
        worker.block = block
        self._send(worker, block)

    def _send(self, worker: _Worker, message: Block | Reply | HostFailure) -> None:
        worker.watch.reset()
        try:
            worker.connection.send(message)
        except OSError as error:  # `collect` reports the loss.
            worker.watch.frozen = isinstance(error, BlockingIOError)

    def _pass_on(self, worker: _Worker, ask: Ask) -> None:
        assert worker.block and worker.reply
        if self.open_desk is None:
            worker.reply.set_result(Reply(error="unavailable", message="There are no models."))
            return
        self._desk = self._desk or self.open_desk()
        seats = len(worker.block.specs[0].seats)
        self._table_bytes = seats * worker.block.config.limits["memory_mb"] << 20
        worker.reply = self._desk.start(worker.block, ask)
        worker.reply.add_done_callback(self._ring)

    def _ring(self, _: object) -> None:
        with suppress(OSError):
            self._bell[1].send(b"!", socket.MSG_DONTWAIT)

    def _deliver(self) -> None:
        """Each reply waits for a free core, so that no bot shares one."""
        free = self._running_at_once - sum(bool(x.block and not x.reply) for x in self._workers)
        for worker in sorted(self._workers, key=lambda each: each.asked_at):
            if free > 0 and (reply := worker.reply) and reply.done():
                worker.reply, free = None, free - 1
                self._send(worker, reply.result())

    def collect(self) -> list[Outcome]:
        self._progress.checkpoint()
        self._deliver()
        busy = [worker.connection for worker in self._workers if worker.block]
        ready = wait([*busy, self._bell[0]], CHECKPOINT_SECONDS)
        if self._bell[0] in ready:
            self._bell[0].recv(4096)
        outcomes: list[Outcome] = []
        for index, worker in enumerate(self._workers):
            if (block := worker.block) is None or (worker.reply and worker.connection not in ready):
                continue  # To wait for a model is not to be frozen.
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
        while self._asked:
            self._pass_on(*self._asked.pop())
        if self._desk:
            self._desk.speak()
        self._deliver()
        for _, result in outcomes:
            self._warnings.hear(result)
        return outcomes
