"""The coordinator's dealings with one station. Its coroutines run in the link's thread."""

import asyncio
import json
import pickle
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from arena.blocks import Block, Contender, Played
from arena.cluster.link import Link, Worker, new_key, one_line
from arena.cluster.terms import Report, StationLost, Terms
from arena.errors import HostError
from arena.shelf import Shelf


class Member:
    def __init__(self, link: Link, worker: Worker, tables: int, terms: Terms) -> None:
        self.worker, self.tables = worker, tables
        self.playing: dict[Future[list[Played] | HostError], Block] = {}
        self._link = link
        self._lease = new_key("station")
        self._held: list[Any] = []
        self._shipments: dict[str, asyncio.Task[object]] = {}
        self.report = link.start(self._open(terms))

    @property
    def free_tables(self) -> int:
        return self.tables - len(self.playing)

    def play(self, block: Block) -> None:
        self.playing[self._link.start(self._play(block))] = block

    def dismiss(self) -> None:
        self.report.cancel()
        for future in self.playing:
            future.cancel()
        self._link.start(self._release())

    async def _release(self) -> None:
        for shipment in self._shipments.values():
            shipment.cancel()
        for future in self._held:
            future.release()

    async def _open(self, terms: Terms) -> Report:
        link, worker = self._link, self.worker
        try:
            self._asker, opener = (link.load(worker, f"{verb}_station") for verb in ("ask", "open"))
            arguments = self._lease.encode(), self.tables, json.dumps(terms).encode()
            opened = link.call(worker, self._lease, opener, *arguments)
            self._held = [self._asker, opener, opened]
            answer = await opened
        except (ImportError, AttributeError) as error:
            return {"refusal": f"It lacks arena {terms['version']} ({one_line(error)})."}
        except Exception as error:
            return {"refusal": f"It could not start the arena ({one_line(error)})."}
        with suppress(ValueError):
            report: Report = json.loads(answer)
            return report
        return {"refusal": "The arena crashed as it started. The worker's log says why."}

    async def _play(self, block: Block) -> list[Played] | HostError:
        seated = {who.player["hash"]: who for pairing in block.pairings for who in pairing.seats}
        for digest in seated.keys() - self._shipments.keys():
            self._shipments[digest] = asyncio.create_task(self._ship(seated[digest]))
        try:
            for digest in seated:
                await self._shipments[digest]
            played: list[Played] = await self._ask("block", block)
        except HostError as error:
            return error
        return played

    async def _ship(self, contender: Contender) -> None:
        shelf = Shelf(Path(contender.program.folder).parent)
        digest, name = contender.player["hash"], contender.player["bot"]
        packed = await asyncio.to_thread(lambda: shelf.fetch(digest, name).pack())
        await self._ask("snapshot", (digest, packed))

    async def _ask(self, kind: str, request: object) -> Any:
        arguments = self._lease.encode(), pickle.dumps(request)
        try:
            # Nothing else refers to the future, so Dask forgets the task as soon as this ends.
            answer = await self._link.call(self.worker, new_key(kind), self._asker, *arguments)
        except Exception as error:
            raise StationLost(one_line(error)) from None
        result = pickle.loads(answer) if answer else StationLost("its arena process died")
        if isinstance(result, HostError):
            raise result
        return result
