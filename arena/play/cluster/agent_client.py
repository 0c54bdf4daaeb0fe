"""The coordinator's dealings with one agent. Its coroutines run in the connection's thread."""

import asyncio
import json
import pickle
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from arena.errors import HostFailure
from arena.model.match import Block, Contender, MatchResult
from arena.play.cluster.dask_connection import DaskConnection, Worker, new_key, one_line
from arena.play.cluster.handshake import AgentLost, Handshake, Report
from arena.store.snapshots import SnapshotStore


class AgentClient:
    def __init__(
        self, dask: DaskConnection, worker: Worker, tables: int, handshake: Handshake
    ) -> None:
        self.worker, self.tables = worker, tables
        self.playing: dict[Future[list[MatchResult] | HostFailure], Block] = {}
        self._dask = dask
        self._lease = new_key("agent")
        self._held: list[Any] = []
        self._shipments: dict[str, asyncio.Task[object]] = {}
        self.report = dask.start(self._open(handshake))

    @property
    def free_tables(self) -> int:
        return self.tables - len(self.playing)

    def play(self, block: Block) -> None:
        self.playing[self._dask.start(self._play(block))] = block

    def dismiss(self) -> None:
        self.report.cancel()
        for future in self.playing:
            future.cancel()
        self._dask.start(self._release())

    async def _release(self) -> None:
        for shipment in self._shipments.values():
            shipment.cancel()
        for future in self._held:
            future.release()

    async def _open(self, handshake: Handshake) -> Report:
        dask, worker = self._dask, self.worker
        try:
            self._asker, opener = (dask.load(worker, f"{verb}_agent") for verb in ("ask", "open"))
            arguments = self._lease.encode(), self.tables, json.dumps(handshake).encode()
            opened = dask.call(worker, self._lease, opener, *arguments)
            self._held = [self._asker, opener, opened]
            answer = await opened
        except (ImportError, AttributeError) as error:
            return {"refusal": f"It lacks arena {handshake['version']} ({one_line(error)})."}
        except Exception as error:
            return {"refusal": f"It could not start the arena ({one_line(error)})."}
        with suppress(ValueError):
            report: Report = json.loads(answer)
            return report
        return {"refusal": "The arena crashed or froze as it started. The worker's log says why."}

    async def _play(self, block: Block) -> list[MatchResult] | HostFailure:
        seated = {who.player["hash"]: who for who in block.contenders}
        for digest in seated.keys() - self._shipments.keys():
            self._shipments[digest] = asyncio.create_task(self._ship(seated[digest]))
        try:
            for digest in seated:
                await self._shipments[digest]
            played: list[MatchResult] = await self._ask("block", block)
        except HostFailure as error:
            return error
        return played

    async def _ship(self, contender: Contender) -> None:
        snapshots = SnapshotStore(Path(contender.program.folder).parent)
        digest, name = contender.player["hash"], contender.player["bot"]
        packed = await asyncio.to_thread(lambda: snapshots.fetch(digest, name).pack())
        await self._ask("snapshot", (digest, packed))

    async def _ask(self, kind: str, request: object) -> Any:
        arguments = self._lease.encode(), pickle.dumps(request)
        try:
            # Nothing else refers to the future, so Dask forgets the task as soon as this ends.
            answer = await self._dask.call(self.worker, new_key(kind), self._asker, *arguments)
        except Exception as error:
            raise AgentLost(one_line(error)) from None
        result = pickle.loads(answer) if answer else AgentLost("its arena process died or froze")
        if isinstance(result, HostFailure):
            raise result
        return result
