"""The coordinator's connection to a Dask scheduler, and through it to each agent.

Dask's client runs in a thread of its own, so that no wait on the network can hold up a Ctrl-C.
"""

import asyncio
import json
import logging
import operator
import pickle
import pkgutil
import socket
import threading
from collections.abc import Coroutine
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit
from uuid import uuid4

from arena.errors import HostError, HostFailure, InvalidInput, missing_extra
from arena.model.addresses import is_private
from arena.model.language_models import Model, Reply
from arena.model.match import Block, Contender, MatchResult
from arena.play.cluster.handshake import (
    AgentLost,
    GoOn,
    Handshake,
    ModelRequest,
    Report,
    Waiting,
    snapshots_of,
)
from arena.play.models.provider import Attempt, Verdict
from arena.store.snapshots import SnapshotStore
from arena_protocol.asking import Message
from arena_protocol.options import OptionError

CONNECT_SECONDS = 10
SILENCE_SECONDS = 60
_CLOSE_SECONDS = 1
_LOGGERS = ("distributed", "tornado")

T = TypeVar("T")
News = list[MatchResult] | HostFailure | Waiting


@dataclass(frozen=True)
class Worker:
    address: str
    name: str
    threads: int
    folder: str
    """New at each start, so it tells a restarted worker from the last one at its address."""

    def __str__(self) -> str:
        return self.address if self.name == self.address else f"{self.name} ({self.address})"


class DaskConnection:
    def __init__(self, address: str, *, insecure: bool) -> None:
        self.address, self._insecure = address, insecure
        host, port = _split_address(address)
        if refusal := self.refusal(address):
            raise InvalidInput(refusal)
        if find_spec("distributed") is None:
            raise missing_extra("--cluster", "cluster")
        try:
            # Dask would retry until its time was up, and then not say what was wrong.
            socket.create_connection((host, port), CONNECT_SECONDS).close()
        except OSError as error:
            raise HostError(
                f"Cannot reach a Dask scheduler at {address}: {error.strerror or error}."
            ) from None
        from distributed import Client  # An extra, which may be missing.

        # The arena reports in its own words what Dask would log.
        loggers = [name for name in logging.root.manager.loggerDict if name.startswith(_LOGGERS)]
        self._levels = {logger: logger.level for logger in map(logging.getLogger, loggers)}
        for logger in self._levels:
            logger.setLevel(logging.CRITICAL + 1)
        self._closing = asyncio.Event()
        started = Future[asyncio.AbstractEventLoop]()
        self._thread = threading.Thread(target=asyncio.run, args=[self._run(started)], daemon=True)
        self._thread.start()
        self._loop = started.result()
        self._client: Any = None
        try:
            self.start(self._connect(Client)).result(CONNECT_SECONDS)
        except BaseException as error:
            self.close()
            if not isinstance(error, Exception):
                raise
            cause = _one_line(error.__cause__ or error)
            raise HostError(
                f"{address} did not answer as a Dask scheduler ({cause}). Check the port, and "
                "that both ends use the same TLS settings."
            ) from None

    def refusal(self, address: str) -> str | None:
        """Why nothing may be sent to a scheduler or a worker there."""
        if self._insecure or is_private(address if "://" in address else f"tcp://{address}"):
            return None
        return (
            f"{address} has no TLS, so others on the network could read the bots' code and the "
            "deals. Run the cluster with TLS and give tls://HOST:PORT, or add --insecure."
        )

    async def _run(self, started: Future[asyncio.AbstractEventLoop]) -> None:
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        started.set_result(asyncio.get_running_loop())
        await self._closing.wait()
        if self._client is not None:
            with suppress(Exception):  # Dropping the connection does as well.
                await self._client.close()

    async def _connect(self, client_class: Any) -> None:
        # Kept before it connects, so that one that fails is closed too.
        self._client = client_class(
            self.address,
            asynchronous=True,
            set_as_default=False,
            name="arena",
            timeout=CONNECT_SECONDS / 2,
        )
        await self._client
        # Else what other users' tasks print would appear on our stdout.
        self._client.subscribe_topic("print", lambda _: None)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(_CLOSE_SECONDS)
        for logger, level in self._levels.items():
            logger.setLevel(level)

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def workers(self) -> set[Worker]:
        """Refuses if the scheduler is lost."""
        try:
            return self.start(self._list_workers()).result(SILENCE_SECONDS)
        except Exception:
            raise HostError(f"Lost the Dask scheduler at {self.address}.") from None

    async def _list_workers(self) -> set[Worker]:
        # Some versions of `scheduler_info` list only the first five workers.
        asking = asyncio.ensure_future(self._client.scheduler.identity())
        while self._client.status == "running" and not asking.done():
            await asyncio.wait([asking], timeout=0.1)
        if not asking.done():
            asking.cancel()
            raise ConnectionError
        listed = asking.result()["workers"]
        return {
            Worker(address, str(facts["name"]), facts["nthreads"], facts["local_directory"])
            for address, facts in listed.items()
        }

    def load(self, worker: Worker, function: str) -> Any:
        """A Dask future of a function in `relay`. Going by name, the scheduler needs no arena."""
        name = f"arena.play.cluster.relay:{function}"
        return self._submit(worker, _new_key("load"), pkgutil.resolve_name, name)

    def call(self, worker: Worker, key: str, loaded: Any, *arguments: object) -> Any:
        """A Dask future of a call to a function from `load`."""
        return self._submit(worker, key, operator.call, loaded, *arguments)

    def _submit(self, worker: Worker, key: str, *call: object) -> Any:
        return self._client.submit(*call, key=key, workers=[worker.address])


def _new_key(kind: str) -> str:
    return f"arena_{kind}-{uuid4().hex}"


def _one_line(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "timed out"
    return " ".join(str(error).split()).rstrip(".")[:300] or type(error).__name__


def _split_address(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        whole = address in (parts.netloc, f"tcp://{parts.netloc}", f"tls://{parts.netloc}")
        if whole and parts.hostname and parts.port and parts.username is None:
            return parts.hostname.encode("idna").decode(), parts.port
    raise OptionError(
        f"--cluster cannot be {address!r}. Give the scheduler's address, as tcp://HOST:PORT or "
        "tls://HOST:PORT."
    )


class AgentClient:
    """The dealings with one agent. Its coroutines run in the connection's thread."""

    def __init__(
        self, dask: DaskConnection, worker: Worker, tables: int, handshake: Handshake
    ) -> None:
        self.worker, self.tables = worker, tables
        self.playing: dict[Future[News], Block] = {}
        self._calls: set[Future[Any]] = set()
        self._dask = dask
        self._lease = _new_key("agent")
        self._held: list[Any] = []
        self._shipments: dict[str, asyncio.Task[object]] = {}
        self.report = dask.start(self._open(handshake))

    @property
    def free_tables(self) -> int:
        return self.tables - len(self.playing)

    def play(self, block: Block) -> None:
        self.playing[self._dask.start(self._play(block))] = block

    def go_on(self, block: Block, table: int, coming: Future[Reply | HostFailure]) -> None:
        async def when_it_comes() -> News:
            try:
                news: News = await self._ask(
                    "reply", GoOn(table, await asyncio.wrap_future(coming))
                )
            except HostFailure as error:
                return error
            return news

        self.playing[self._dask.start(when_it_comes())] = block

    def send(self, model: Model, messages: list[Message]) -> Attempt:
        """For the desk's threads."""
        call = self._dask.start(self._ask("call", ModelRequest(model, messages)))
        self._calls.add(call)
        try:
            attempt: Attempt = call.result(model.timeout + SILENCE_SECONDS)
        except (CancelledError, TimeoutError, AgentLost):
            raise AgentLost("it was lost during a call to a model") from None
        finally:
            self._calls.discard(call)
        where = f", on worker {self.worker.name}" * (attempt.verdict is Verdict.STOP)
        return replace(attempt, cause=attempt.cause + where)

    def dismiss(self) -> None:
        self.report.cancel()
        for future in (*self.playing, *self._calls):
            future.cancel()
        self._dask.start(self._release())

    async def _release(self) -> None:
        for shipment in self._shipments.values():
            shipment.cancel()
        for future in self._held:
            future.release()

    async def _open(self, handshake: Handshake) -> Report:
        dask, worker = self._dask, self.worker
        if refusal := dask.refusal(worker.address):  # A scheduler here can have workers elsewhere.
            return {"refusal": refusal}
        try:
            self._asker, opener = (dask.load(worker, f"{verb}_agent") for verb in ("ask", "open"))
            arguments = self._lease.encode(), self.tables, json.dumps(handshake).encode()
            opened = dask.call(worker, self._lease, opener, *arguments)
            self._held = [self._asker, opener, opened]
            answer = await opened
        except (ImportError, AttributeError) as error:
            return {"refusal": f"It lacks arena {handshake['version']} ({_one_line(error)})."}
        except Exception as error:
            return {"refusal": f"It could not start the arena ({_one_line(error)})."}
        with suppress(ValueError):
            report: Report = json.loads(answer)
            return report
        return {"refusal": "The arena crashed or froze as it started. The worker's log says why."}

    async def _play(self, block: Block) -> News:
        seated = {digest: who for who in block.contenders for digest in snapshots_of(who)}
        for digest in seated.keys() - self._shipments.keys():
            self._shipments[digest] = asyncio.create_task(self._ship(seated[digest], digest))
        try:
            for digest in seated:
                await self._shipments[digest]
            played: News = await self._ask("block", block)
        except HostFailure as error:
            return error
        return played

    async def _ship(self, contender: Contender, digest: str) -> None:
        snapshots = SnapshotStore(Path(contender.program.folder).parent)
        name = contender.player["bot"]
        packed = await asyncio.to_thread(lambda: snapshots.fetch(digest, name).pack())
        await self._ask("snapshot", (digest, packed))

    async def _ask(self, kind: str, request: object) -> Any:
        arguments = self._lease.encode(), pickle.dumps(request)
        try:
            # Nothing else refers to the future, so Dask forgets the task as soon as this ends.
            answer = await self._dask.call(self.worker, _new_key(kind), self._asker, *arguments)
        except Exception as error:
            raise AgentLost(_one_line(error)) from None
        result = pickle.loads(answer) if answer else AgentLost("its arena process died or froze")
        if isinstance(result, HostFailure):
            raise result
        return result
