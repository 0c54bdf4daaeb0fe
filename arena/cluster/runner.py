"""A `Runner` on a Dask cluster: which workers may play, and which gets each block."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from time import monotonic, sleep
from typing import Any, Self

from arena import __version__
from arena.blocks import Block
from arena.cluster.link import Link, Worker
from arena.cluster.member import Member
from arena.cluster.terms import Report, StationLost, Terms, code_hash
from arena.errors import HostError, Refusal
from arena.pool import Outcome
from arena.settings import SETTINGS_NAME, Settings
from arena_leaderboard.text import plural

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
        tell: Callable[[str], None],
        most_tables: int | None = None,
        *,
        unsafe: bool = False,
    ) -> None:
        self._link = Link(address)
        self._tell, self._most_tables = tell, most_tables
        self._terms: Terms = {
            "version": __version__,
            "code": code_hash(),
            "unsafe": unsafe,
            "python": settings.python,
            "settings": str(settings.path or SETTINGS_NAME),
            "home": str(home),
        }
        self._candidates: dict[Worker, Member] = {}
        self._members: dict[Worker, Member] = {}
        self._barred: set[Worker] = set()
        self._needs: dict[str, str] = {}
        """For each runtime, a bot that needs it."""
        self._first_admitted: tuple[Worker, dict[str, str]] | None = None
        self._waiting: list[Block] = []
        self._ended: list[Outcome] = []
        self._failed_blocks = defaultdict[Worker, set[int]](set)
        """Since each worker's last success."""
        self._next_roll_call = 0.0
        if unsafe:
            tell("Warning: bots run with no sandbox, and can do all that the Dask workers can.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._link.close()

    @property
    def capacity(self) -> int:
        tables = sum(member.tables for member in self._members.values())
        return min(tables, self._most_tables or tables)

    def require_confinement(self) -> None:
        """Test the workers. Refuse now, before anything is stored, if none may play."""
        self._call_roll()
        deadline = monotonic() + OPENING_SECONDS
        while monotonic() < deadline and (self._candidates or not (self._members or self._barred)):
            self._advance()
        if self._candidates and not self._members:
            self._tell("Waiting for the workers, which are slow or busy with other tasks.")
            while self._candidates and not self._members:
                self._advance()
        self._require_members()

    def require_runtime(self, runtime: str, label: str) -> None:
        """From now on, leave out the workers that lack what this bot needs. Refuse if all do."""
        self._needs.setdefault(runtime, label)
        for member in list(self._members.values()):
            if objection := self._objection(member.report.result()):
                self._bar(member, objection)
        while self._candidates and not self._members:
            self._advance()
        self._require_members()

    def _require_members(self) -> None:
        if self._members:
            return
        if self._barred:
            raise Refusal(f"No worker of {self._link.address} can play, for the reasons above.")
        raise Refusal(
            f"The scheduler has no workers. Start some with: dask worker {self._link.address}"
        )

    def submit(self, block: Block) -> None:
        self._waiting.append(block)
        self._deal()

    def collect(self) -> list[Outcome]:
        """Returns early, with nothing, when there is room for more blocks."""
        capacity = max(1, self.capacity)
        while not self._ended and self.capacity <= capacity:
            if not (self._members or self._candidates):
                self._await_worker()
            self._advance()
            self._deal()
        ended, self._ended = self._ended, []
        return ended

    def _await_worker(self) -> None:
        self._call_roll()
        if self._candidates:
            return
        self._tell(f"No worker is left. Waiting up to {PATIENCE_SECONDS} s for one.")
        deadline = monotonic() + PATIENCE_SECONDS
        while not self._members:
            if monotonic() > deadline and not self._candidates:
                raise Refusal(f"The cluster has had no usable worker for {PATIENCE_SECONDS} s.")
            self._advance()

    def _deal(self) -> None:
        for block in list(self._waiting):
            members = list(self._members.values())
            # A sick worker is always the first to be free, and would use up a block's attempts.
            untried = [m for m in members if block.number not in self._failed_blocks[m.worker]]
            idlest = max(untried or members, key=lambda m: m.free_tables, default=None)
            if idlest and idlest.free_tables:
                self._waiting.remove(block)
                idlest.play(block)

    def _advance(self) -> None:
        """Wait a moment for news from the cluster, and act on it."""
        pending: list[Future[Any]] = [each.report for each in self._candidates.values()]
        pending += [future for member in self._members.values() for future in member.playing]
        pause = max(0, self._next_roll_call - monotonic())
        if pending:
            wait(pending, pause, FIRST_COMPLETED)
        else:
            sleep(pause)
        for candidate in [each for each in self._candidates.values() if each.report.done()]:
            self._judge(candidate)
        for member in list(self._members.values()):
            self._hear(member)
        if monotonic() >= self._next_roll_call:
            self._call_roll()

    def _call_roll(self) -> None:
        present = self._link.workers()
        self._next_roll_call = monotonic() + _ROLL_CALL_SECONDS
        for worker, member in (self._candidates | self._members).items():
            if worker not in present:
                self._tell(f"Worker {worker} has left the cluster.")
                self._drop(member, "it left the cluster")
        for worker in present - self._barred - self._candidates.keys() - self._members.keys():
            tables = min(worker.threads, self._most_tables or worker.threads)
            self._candidates[worker] = Member(self._link, worker, tables, self._terms)

    def _judge(self, candidate: Member) -> None:
        worker, report = candidate.worker, candidate.report.result()
        if objection := self._objection(report):
            self._bar(candidate, objection)
            return
        self._members[worker] = self._candidates.pop(worker)
        self._tell(f"Worker {worker} is ready for {plural(candidate.tables, 'table')} at once.")
        self._first_admitted = self._first_admitted or (worker, report["software"])
        first, software = self._first_admitted
        if differences := _differences(report["software"], software):
            self._tell(
                f"Warning: bots may play differently on {worker} and on {first}: {differences}."
            )

    def _objection(self, report: Report) -> str | None:
        if report["refusal"]:
            return report["refusal"]
        for runtime, label in self._needs.items():
            if runtime not in report["runtimes"]:
                return f"It has no {runtime} on its PATH, which {label} needs."
        return None

    def _hear(self, member: Member) -> None:
        worker, lost = member.worker, None
        failed = self._failed_blocks[worker]
        for future in [each for each in member.playing if each.done()]:
            block, result = member.playing.pop(future), future.result()
            if isinstance(result, HostError):
                if isinstance(result, StationLost):
                    self._link.workers()  # If the scheduler has gone, the worker is not to blame.
                    lost = str(result)
                failed.add(block.number)
                result = HostError(f"worker {worker}: {result}")
            else:
                failed.clear()
            self._ended.append((block, result))
        # The last worker stays: the tournament has its own rule for when all is failing.
        if len(failed) >= _FAILED_BLOCKS_IN_A_ROW and len(self._members) > 1:
            self._bar(member, f"It failed {len(failed)} blocks in a row.")
        elif lost:
            self._drop(member, lost)  # The next roll call tests it afresh.

    def _bar(self, member: Member, reason: str) -> None:
        self._tell(f"Worker {member.worker} is left out. {reason}")
        self._barred.add(member.worker)
        self._drop(member, "it was left out")

    def _drop(self, member: Member, cause: str) -> None:
        member.dismiss()
        self._candidates.pop(member.worker, None)
        self._members.pop(member.worker, None)
        error = HostError(f"worker {member.worker}: {cause}")
        self._ended += [(block, error) for block in member.playing.values()]


def _differences(ours: dict[str, str], theirs: dict[str, str]) -> str:
    found = [
        f"{name} {ours.get(name, 'missing')} and {theirs.get(name, 'missing')}"
        for name in ours | theirs
        if ours.get(name) != theirs.get(name)
    ]
    more = len(found) - _DIFFERENCES_SHOWN
    return "; ".join(found[:_DIFFERENCES_SHOWN]) + (f"; {more} more" if more > 0 else "")
