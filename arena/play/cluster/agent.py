"""The process that plays for one coordinator on one Dask worker, if that machine may.

When its lifeline closes, as it does however the Dask worker dies, it deletes its snapshots and
exits. Its pools and their bots end with it. Until then it sends beats, to show it is not frozen.
"""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import NoReturn

from arena import __version__
from arena.errors import ArenaError, HostError, HostFailure
from arena.model.language_models import Ask, Reply
from arena.model.match import Block, Contender, MatchResult
from arena.model.snapshot import Snapshot
from arena.play.cluster.handshake import (
    AgentLost,
    GoOn,
    Handshake,
    ModelRequest,
    Report,
    Rules,
    Waiting,
    code_hash,
    installed_rules,
    snapshots_of,
)
from arena.play.models.provider import Provider
from arena.play.plugins import offer_rules
from arena.play.pool import Pool
from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import RUNTIMES
from arena.sandbox.selftest import require_hidden
from arena.sandbox.spec import ENVIRONMENT, NATIVE_KIND, SandboxSpec
from arena.settings import SETTINGS_NAME, Settings
from arena.store.snapshots import SnapshotStore
from arena_protocol.games import GAME_MODULES, load_game
from arena_protocol.options import OptionError

_BEAT_SECONDS = 0.5
_LIST_SOFTWARE = """
import importlib.metadata, json, platform
found = {str(each.name).lower(): each.version for each in importlib.metadata.distributions()}
print(json.dumps({"processor": platform.machine(), "Python": platform.python_version(), **found}))
"""


class _Table:
    """A pool of one, whose questions to models go to the coordinator."""

    at_once = 0

    def __init__(self, pool: Pool) -> None:
        self.pool, pool.open_desk = pool, lambda: self
        self.block: Block
        """As the coordinator sent it."""
        self.asked: tuple[Ask, Future[Reply | HostFailure]] | None = None

    def start(self, block: Block, ask: Ask) -> Future[Reply | HostFailure]:
        self.asked = ask, Future()
        return self.asked[1]

    def speak(self) -> None:
        pass


class Agent:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._snapshots = SnapshotStore(folder / "snapshots")
        self._kept: dict[str, str] = {}
        """Each snapshot's folder, by its hash."""
        self._writing = threading.Lock()
        self._tables: list[_Table] = []
        self._idle, self._provider = SimpleQueue[int](), Provider()

    def run(self, lifeline: Connection, lines: list[Connection]) -> NoReturn:
        try:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            self._in_thread(lambda: self._open(lines))
            while not lifeline.poll(_BEAT_SECONDS):
                lifeline.send_bytes(b"")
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
            pools, report = _admit(handshake, self._folder, len(lines))
        except (ArenaError, HostFailure, OSError) as error:
            lines[0].send_bytes(json.dumps({"refusal": str(error)}).encode())
            return
        lines[0].send_bytes(json.dumps(report).encode())
        self._tables += map(_Table, pools)
        for number in range(len(pools)):
            self._idle.put(number)
        first, *rest = (partial(self._serve, line) for line in lines)
        for serve in rest:
            self._in_thread(serve)
        first()

    def _serve(self, line: Connection) -> None:
        """A request comes on whichever line is free."""
        while True:
            request = pickle.loads(line.recv_bytes())
            answer: object = None
            try:
                if isinstance(request, Block):
                    answer = self._play(request)
                elif isinstance(request, ModelRequest):
                    answer = self._provider.send(*request)
                elif isinstance(request, GoOn):
                    answer = self._go_on(*request)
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
            self._kept[digest] = self._snapshots.keep(snapshot).folder

    def _play(self, block: Block) -> list[MatchResult] | HostFailure | Waiting:
        specs = tuple(
            replace(spec, seats=tuple(map(self._local, spec.seats))) for spec in block.specs
        )
        number = self._idle.get()
        self._tables[number].block = block
        self._tables[number].pool.submit(replace(block, specs=specs))
        return self._go_on(number, None)

    def _go_on(
        self, number: int, reply: Reply | HostFailure | None
    ) -> list[MatchResult] | HostFailure | Waiting:
        table = self._tables[number]
        if table.asked and reply:
            table.asked[1].set_result(reply)
        while not (outcomes := table.pool.collect()):
            if table.asked and not table.asked[1].done():
                return Waiting(number, table.asked[0])
        ((_, result),), block = outcomes, table.block
        self._idle.put(number)
        if isinstance(result, HostFailure):
            self._require_intact(block)
        return result

    def _local(self, contender: Contender) -> Contender:
        if not self._kept.keys() >= {*snapshots_of(contender)}:
            raise HostError(f"it has no snapshot of {contender.player['bot']}")
        folder, *built = (self._kept[digest] for digest in snapshots_of(contender))
        program = replace(contender.program, folder=folder, built="".join(built))
        return replace(contender, program=program)

    def _require_intact(self, block: Block) -> None:
        """Cleaners sweep temporary folders, and the coordinator can send a snapshot again."""
        for bot in block.contenders:
            name = bot.player["bot"]
            try:
                for digest in snapshots_of(bot):
                    self._snapshots.fetch(digest, name)
            except ArenaError:
                raise HostError(f"its snapshot of {name} was deleted or altered") from None


def main(lifeline: Connection, *tables: int) -> None:
    folder = Path(os.fsdecode(lifeline.recv_bytes()))
    Agent(folder).run(lifeline, list(map(Connection, tables)))


def _admit(handshake: Handshake, folder: Path, tables: int) -> tuple[list[Pool], Report]:
    """A tested pool of one for each table, or an ArenaError. Snapshots will be kept in `folder`."""
    if handshake["version"] != __version__:
        raise HostError(
            f"It has arena {__version__}, and the coordinator has {handshake['version']}."
        )
    if handshake["code"] != code_hash():
        raise HostError(f"Its copy of arena {__version__} has other code than the coordinator's.")
    if rules := handshake.get("rules"):
        _require_rules(rules)
    spec = SandboxSpec(
        kind="none" if handshake["unsafe"] else NATIVE_KIND,
        python=_find_python(handshake),
        preload=GAME_MODULES,
        libraries=tuple(handshake["preload"]),
    )
    software = _list_software(spec.python)
    pools = [Pool(spec, 1, folder) for _ in range(tables)]
    for pool in pools:
        pool.require_confinement()
    home = Path(handshake["home"])
    if not handshake["unsafe"] and home.exists():  # This may be the coordinator's own machine.
        with Sandbox(spec) as sandbox:
            if rules:
                offer_rules(sandbox, rules["game"])
            require_hidden(sandbox, home)
    runtimes = [name for name in RUNTIMES if shutil.which(name)]
    return pools, {"refusal": None, "runtimes": runtimes, "software": software}


def _require_rules(theirs: Rules) -> None:
    game, package = theirs["game"], theirs["package"]
    try:
        ours = installed_rules(game, theirs["rules_version"])
        if ours["package"] == package:
            load_game(game, theirs["rules_version"])
    except OptionError as error:
        install = f" Install {package} there." * bool(package)
        raise HostError(f"It lacks the game {game}: {error}{install}") from None
    if ours["package"] != package:
        raise HostError(
            f"It has the game {game} from {ours['package']}, and the coordinator from {package}."
        )
    if ours["code"] != theirs["code"]:
        raise HostError(
            f"Its copy of the game {game} ({package}) has other code than the coordinator's."
        )


def _find_python(handshake: Handshake) -> str:
    for settings in (Path(handshake["settings"]), Path(SETTINGS_NAME)):
        with suppress(ArenaError):
            return (
                Settings(path=settings, python=handshake["python"]).interpreter() or sys.executable
            )
    raise HostError(f"It lacks the settings' python, {handshake['python']!r}.")


def _list_software(python: str) -> dict[str, str]:
    command = [python, "-s", "-P", "-c", _LIST_SOFTWARE]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=ENVIRONMENT, timeout=60
        )
        return dict(json.loads(done.stdout))
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise HostError(f"Its {python} does not run as Python 3.11 or later.") from None
