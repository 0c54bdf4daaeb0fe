"""A `Runner` on a Dask cluster: which workers may play, and which gets each block."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache
from pathlib import Path
from time import monotonic, sleep
from typing import Any, Self

from arena import __version__
from arena.errors import HostError, HostFailure, ModelFailure, Unfit
from arena.model.match import Block, MatchConfig
from arena.model.progress import Reporter
from arena.play.cluster.connection import AgentClient, DaskConnection, Worker
from arena.play.cluster.handshake import (
    AgentLost,
    Handshake,
    Report,
    Waiting,
    code_hash,
    installed_rules,
)
from arena.play.models.desk import Desk
from arena.play.runner import Outcome, Warnings
from arena.settings import SETTINGS_NAME, Settings
from arena_protocol.text import plural

PATIENCE_SECONDS = 120
"""How long a tournament that has lost every worker waits for another."""
OPENING_SECONDS = 10
"""How long the start waits for a first worker to connect, or for slow ones to pass their test."""
_ROLL_CALL_SECONDS = 0.5
_FAILED_BLOCKS_IN_A_ROW = 3
_DIFFERENCES_SHOWN = 5


class Cluster:
    """Whatever it starts on the workers ends with it, however it ends."""

    def __init__(
        self,
        address: str,
        settings: Settings,
        home: Path,
        progress: Reporter,
        most_tables: int | None = None,
        *,
        unsafe: bool = False,
        insecure: bool = False,
    ) -> None:
        self._remark, self._checkpoint = progress.remark, progress.checkpoint
        self._warnings = Warnings(progress)
        self._most_tables = most_tables
        self.open_desk: Callable[[], Desk] = cache(lambda: Desk(settings.models, None, progress))
        self._desk: Desk | None = None
        self._handshake: Handshake = {
            "version": __version__,
            "code": code_hash(),
            "unsafe": unsafe,
            "python": settings.python,
            "preload": list(settings.preload),
            "settings": str(settings.path or SETTINGS_NAME),
            "home": str(home),
        }
        self._candidates: dict[Worker, AgentClient] = {}
        self._agents: dict[Worker, AgentClient] = {}
        self._barred: set[Worker] = set()
        self._needs: dict[str, str] = {}
        """For each runtime, a bot that needs it."""
        self._first_admitted: tuple[Worker, dict[str, str]] | None = None
        self._waiting: list[Block] = []
        self._ended: list[Outcome] = []
        self._failed_blocks = defaultdict[Worker, set[int]](set)
        """Since each worker's last success."""
        self._unfit = defaultdict[Worker, dict[str, Unfit]](dict)
        """The bots that each worker may not play, by label."""
        self._next_roll_call = 0.0
        if unsafe:
            self._remark(
                "Warning: bots run with no sandbox, and can do all that the Dask workers can."
            )
        self._dask = DaskConnection(address, insecure=insecure)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._dask.close()

    @property
    def capacity(self) -> int:
        tables = sum(agent.tables for agent in self._agents.values())
        return min(tables, self._most_tables or tables)

    def require_game(self, config: MatchConfig) -> None:
        """Call it first. Workers that lack these very rules are then left out."""
        self._handshake["rules"] = installed_rules(config.game_name, config.rules_version)

    def require_confinement(self) -> None:
        """Test the workers. Refuse now, before anything is stored, if none may play."""
        self._call_roll()
        deadline = monotonic() + OPENING_SECONDS
        while monotonic() < deadline and (self._candidates or not (self._agents or self._barred)):
            self._advance()
        if self._candidates and not self._agents:
            self._remark("Waiting for the workers, which are slow or busy with other tasks.")
            while self._candidates and not self._agents:
                self._advance()
        self._require_agents()

    def require_runtime(self, runtime: str, label: str) -> None:
        """From now on, leave out the workers that lack what this bot needs. Refuse if all do."""
        self._needs.setdefault(runtime, label)
        for agent in list(self._agents.values()):
            if objection := self._objection(agent.report.result()):
                self._bar(agent, objection)
        while self._candidates and not self._agents:
            self._advance()
        self._require_agents()

    def _require_agents(self) -> None:
        if self._agents:
            return
        if self._barred:
            raise HostError(f"No worker of {self._dask.address} can play, for the reasons above.")
        raise HostError(
            f"The scheduler has no workers. Start some with: dask worker {self._dask.address}"
        )

    def submit(self, block: Block) -> None:
        self._waiting.append(block)
        self._deal()

    def collect(self) -> list[Outcome]:
        if not self._ended:
            if not (self._agents or self._candidates):
                self._await_worker()
            self._advance()
            self._deal()
        ended, self._ended = self._ended, []
        return ended

    def _await_worker(self) -> None:
        self._call_roll()
        if self._candidates:
            return
        self._remark(f"No worker is left. Waiting up to {PATIENCE_SECONDS} s for one.")
        deadline = monotonic() + PATIENCE_SECONDS
        while not self._agents:
            if monotonic() > deadline and not self._candidates:
                raise HostError(f"The cluster has had no usable worker for {PATIENCE_SECONDS} s.")
            self._advance()

    def _deal(self) -> None:
        for block in list(self._waiting):
            refusals = {each: self._refusal(each, block) for each in self._agents}
            agents = [agent for each, agent in self._agents.items() if not refusals[each]]
            if refusals and not agents and not self._candidates:
                self._waiting.remove(block)
                worker, refusal = refusals.popitem()
                self._ended.append((block, Unfit(f"on worker {worker}, {refusal}")))
            # A sick worker is always the first to be free, and would use up a block's attempts.
            untried = [m for m in agents if block.number not in self._failed_blocks[m.worker]]
            idlest = max(untried or agents, key=lambda m: m.free_tables, default=None)
            if idlest and idlest.free_tables:
                self._waiting.remove(block)
                idlest.play(block)

    def _refusal(self, worker: Worker, block: Block) -> Unfit | None:
        unfit = self._unfit[worker]
        return next((unfit[bot.label] for bot in block.contenders if bot.label in unfit), None)

    def _advance(self) -> None:
        """Wait a moment for news from the cluster, and act on it."""
        self._checkpoint()
        pending: list[Future[Any]] = [each.report for each in self._candidates.values()]
        pending += [future for agent in self._agents.values() for future in agent.playing]
        pause = max(0, self._next_roll_call - monotonic())
        if pending:
            wait(pending, pause, FIRST_COMPLETED)
        else:
            sleep(pause)
        for candidate in [each for each in self._candidates.values() if each.report.done()]:
            self._judge(candidate)
        for agent in list(self._agents.values()):
            self._hear(agent)
        if self._desk:
            self._desk.speak()
        if monotonic() >= self._next_roll_call:
            self._call_roll()

    def _call_roll(self) -> None:
        present = self._dask.workers()
        self._next_roll_call = monotonic() + _ROLL_CALL_SECONDS
        for worker, agent in (self._candidates | self._agents).items():
            if worker not in present:
                self._remark(f"Worker {worker} has left the cluster.")
                self._drop(agent, "it left the cluster")
        for worker in present - self._barred - self._candidates.keys() - self._agents.keys():
            tables = min(worker.threads, self._most_tables or worker.threads)
            self._candidates[worker] = AgentClient(self._dask, worker, tables, self._handshake)

    def _judge(self, candidate: AgentClient) -> None:
        worker, report = candidate.worker, candidate.report.result()
        if objection := self._objection(report):
            self._bar(candidate, objection)
            return
        self._agents[worker] = self._candidates.pop(worker)
        self._remark(f"Worker {worker} is ready for {plural(candidate.tables, 'table')} at once.")
        self._first_admitted = self._first_admitted or (worker, report["software"])
        first, software = self._first_admitted
        if differences := _differences(report["software"], software):
            self._remark(
                f"Warning: bots may play differently on {worker} and on {first}: {differences}."
            )

    def _objection(self, report: Report) -> str | None:
        if report["refusal"]:
            return report["refusal"]
        for runtime, label in self._needs.items():
            if runtime not in report["runtimes"]:
                return f"It has no {runtime} on its PATH, which {label} needs."
        return None

    def _hear(self, agent: AgentClient) -> None:
        worker, lost = agent.worker, None
        failed = self._failed_blocks[worker]
        for future in [each for each in agent.playing if each.done()]:
            block, result = agent.playing.pop(future), future.result()
            if isinstance(result, Waiting):
                self._desk = self.open_desk()
                agent.go_on(block, result.table, self._desk.start(block, result.ask, agent.send))
                continue
            # No other worker would do better.
            if isinstance(result, ModelFailure) or (isinstance(result, Unfit) and not result.bot):
                self._ended.append((block, result))
                continue
            if isinstance(result, Unfit):
                if self._unfit[worker].setdefault(result.bot, result) is result:
                    self._remark(f"Worker {worker} will not play {result.bot}: {result}.")
                self._waiting.append(block)
                continue
            self._warnings.hear(result)
            if isinstance(result, HostFailure):
                if isinstance(result, AgentLost):
                    self._dask.workers()  # If the scheduler has gone, the worker is not to blame.
                    lost = str(result)
                failed.add(block.number)
                result = HostFailure(f"worker {worker}: {result}")
            else:
                failed.clear()
            self._ended.append((block, result))
        # The last worker stays: the tournament has its own rule for when all is failing.
        if len(failed) >= _FAILED_BLOCKS_IN_A_ROW and len(self._agents) > 1:
            self._bar(agent, f"It failed {len(failed)} blocks in a row.")
        elif lost:
            self._drop(agent, lost)  # The next roll call tests it afresh.

    def _bar(self, agent: AgentClient, reason: str) -> None:
        self._remark(f"Worker {agent.worker} is left out. {reason}")
        self._barred.add(agent.worker)
        self._drop(agent, "it was left out")

    def _drop(self, agent: AgentClient, cause: str) -> None:
        agent.dismiss()
        self._candidates.pop(agent.worker, None)
        self._agents.pop(agent.worker, None)
        error = HostFailure(f"worker {agent.worker}: {cause}")
        self._ended += [(block, error) for block in agent.playing.values()]


def _differences(ours: dict[str, str], theirs: dict[str, str]) -> str:
    found = [
        f"{name} {ours.get(name, 'missing')} and {theirs.get(name, 'missing')}"
        for name in ours | theirs
        if ours.get(name) != theirs.get(name)
    ]
    more = len(found) - _DIFFERENCES_SHOWN
    return "; ".join(found[:_DIFFERENCES_SHOWN]) + (f"; {more} more" if more > 0 else "")
