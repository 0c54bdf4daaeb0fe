"""The process that plays for one coordinator on one Dask worker.

When its stdin closes, as it does however the Dask worker dies, it deletes its snapshots and exits.
Its pools and their bots end with it.
"""

import json
import os
import pickle
import shutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from arena.blocks import Block, Contender, Played
from arena.cluster.admission import admit
from arena.cluster.terms import StationLost
from arena.errors import HostError, Refusal
from arena.intake.snapshot import Snapshot
from arena.pool import Pool
from arena.sandbox.program import Program
from arena.shelf import Shelf


class Station:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shelf = Shelf(folder / "snapshots")
        self._programs: dict[str, Program] = {}
        self._writing = threading.Lock()

    def run(self, lines: list[Connection]) -> NoReturn:
        try:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            self._in_thread(lambda: self._open(lines))
            os.read(0, 1)
        finally:
            self._end()

    def _end(self) -> NoReturn:
        with self._writing:
            shutil.rmtree(self._folder, ignore_errors=True)
            os._exit(0)

    def _in_thread(self, work: Callable[[], None]) -> None:
        def run_then_end() -> None:
            try:
                work()
            except (EOFError, ConnectionError):
                pass
            except Exception:
                traceback.print_exc()
            self._end()

        threading.Thread(target=run_then_end, daemon=True).start()

    def _open(self, lines: list[Connection]) -> None:
        terms = json.loads(lines[0].recv_bytes())
        try:
            pools, report = admit(terms, self._folder, len(lines))
        except (Refusal, HostError, OSError) as error:
            lines[0].send_bytes(json.dumps({"refusal": str(error)}).encode())
            return
        lines[0].send_bytes(json.dumps(report).encode())
        first, *rest = (partial(self._serve, *pair) for pair in zip(lines, pools, strict=True))
        for serve in rest:
            self._in_thread(serve)
        first()

    def _serve(self, line: Connection, pool: Pool) -> None:
        while True:
            request = pickle.loads(line.recv_bytes())
            answer: list[Played] | HostError | None = None
            try:
                if isinstance(request, Block):
                    answer = self._play(pool, request)
                else:
                    self._keep(*request)
            except (Refusal, OSError, ValueError) as error:
                answer = StationLost(str(error).rstrip("."))
            line.send_bytes(pickle.dumps(answer))

    def _keep(self, digest: str, packed: bytes) -> None:
        snapshot = Snapshot.unpack(packed)
        if snapshot.hash != digest:
            raise Refusal(f"the snapshot {digest[:12]} arrived with other contents")
        with self._writing:
            self._programs[digest] = self._shelf.keep(snapshot)

    def _play(self, pool: Pool, block: Block) -> list[Played] | HostError:
        pairings = tuple(
            replace(pairing, seats=tuple(map(self._local, pairing.seats)))
            for pairing in block.pairings
        )
        pool.submit(replace(block, pairings=pairings))
        while not (outcomes := pool.collect()):
            pass
        ((_, result),) = outcomes
        if isinstance(result, HostError) or any(s.fault for each in result for s in each.seats):
            self._require_intact(block)
        return result

    def _local(self, contender: Contender) -> Contender:
        program = self._programs.get(contender.player["hash"])
        if program is None:
            raise Refusal(f"it has no snapshot of {contender.player['bot']}")
        return replace(contender, program=program)

    def _require_intact(self, block: Block) -> None:
        """Cleaners sweep temporary folders, and a bot must not take the blame for that."""
        players = [seat.player for pairing in block.pairings for seat in pairing.seats]
        for digest, name in {player["hash"]: player["bot"] for player in players}.items():
            try:
                self._shelf.fetch(digest, name)
            except Refusal:
                raise Refusal(f"its snapshot of {name} was deleted or altered") from None


if __name__ == "__main__":
    Station(Path(sys.argv[1])).run([Connection(int(number)) for number in sys.argv[2:]])
