"""The process that plays for one coordinator on one Dask worker.

When its stdin closes, as it does however the Dask worker dies, it deletes its snapshots and exits.
Its pools and their bots end with it. Until then it writes to stdout, to show that it is not frozen.
"""

import json
import os
import pickle
import select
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

from arena.errors import ArenaError, HostError, HostFailure
from arena.model.match import Block, Contender, MatchResult
from arena.model.snapshot import Snapshot
from arena.play.cluster.admission import admit
from arena.play.cluster.handshake import AgentLost
from arena.play.pool import Pool
from arena.sandbox.program import Program
from arena.store.snapshots import SnapshotStore

_BEAT_SECONDS = 0.5


class Agent:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._snapshots = SnapshotStore(folder / "snapshots")
        self._programs: dict[str, Program] = {}
        self._writing = threading.Lock()

    def run(self, lines: list[Connection]) -> NoReturn:
        try:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            self._in_thread(lambda: self._open(lines))
            while not select.select([0], [], [], _BEAT_SECONDS)[0]:
                os.write(1, b".")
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
        handshake = json.loads(lines[0].recv_bytes())
        try:
            pools, report = admit(handshake, self._folder, len(lines))
        except (ArenaError, HostFailure, OSError) as error:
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
            answer: list[MatchResult] | HostFailure | None = None
            try:
                if isinstance(request, Block):
                    answer = self._play(pool, request)
                else:
                    self._keep(*request)
            except (ArenaError, OSError, ValueError) as error:
                answer = AgentLost(str(error).rstrip("."))
            line.send_bytes(pickle.dumps(answer))

    def _keep(self, digest: str, packed: bytes) -> None:
        snapshot = Snapshot.unpack(packed)
        if snapshot.hash != digest:
            raise HostError(f"the snapshot {digest[:12]} arrived with other contents")
        with self._writing:
            self._programs[digest] = self._snapshots.keep(snapshot)

    def _play(self, pool: Pool, block: Block) -> list[MatchResult] | HostFailure:
        specs = tuple(
            replace(spec, seats=tuple(map(self._local, spec.seats))) for spec in block.specs
        )
        pool.submit(replace(block, specs=specs))
        while not (outcomes := pool.collect()):
            pass
        ((_, result),) = outcomes
        if isinstance(result, HostFailure):
            self._require_intact(block)
        return result

    def _local(self, contender: Contender) -> Contender:
        program = self._programs.get(contender.player["hash"])
        if program is None:
            raise HostError(f"it has no snapshot of {contender.player['bot']}")
        return replace(contender, program=program)

    def _require_intact(self, block: Block) -> None:
        """Cleaners sweep temporary folders, and the coordinator can send a snapshot again."""
        for bot in block.contenders:
            digest, name = bot.player["hash"], bot.player["bot"]
            try:
                self._snapshots.fetch(digest, name)
            except ArenaError:
                raise HostError(f"its snapshot of {name} was deleted or altered") from None


if __name__ == "__main__":
    Agent(Path(sys.argv[1])).run([Connection(int(number)) for number in sys.argv[2:]])
