"""The one way in: try a snapshot out, then store and enrol it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from arena.bots.tryout import Tryout, TryoutTable, guest
from arena.errors import ArenaError, BotRejected, HostError, HostFailure, InvalidInput, Unfit
from arena.model.match import Block, MatchResult
from arena.model.snapshot import Snapshot
from arena.model.versions import PROCESSOR, PYTHON, Change, Submission, Version
from arena.play.runner import ATTEMPTS, Runner, play_blocks
from arena.store.snapshots import SnapshotStore

if TYPE_CHECKING:
    from arena.store.bots import Bots


class FailedTryout(BotRejected):
    """Its message is the fault."""

    def __init__(self, tryout: Tryout) -> None:
        super().__init__(tryout.failure)
        self.tryout = tryout


@dataclass(frozen=True)
class Accepted:
    version: Version
    change: Change
    tryout: Tryout | None


@dataclass(frozen=True)
class Submitter:
    bots: Bots
    snapshots: SnapshotStore
    table: TryoutTable
    runner: Runner | None
    """None skips the try-outs."""
    take_over: bool = False
    """Whether a sample's or another owner's name may be taken."""

    def submit_all(
        self,
        uploads: Iterable[tuple[int, Submission, Snapshot]],
        on_outcome: Callable[[int, Accepted | ArenaError], None],
    ) -> None:
        """Each upload has a number of its own. Only those being tried out are held at once.

        A failure of the store or the sandbox is no upload's outcome: it is raised.
        """
        staged: dict[int, tuple[Submission, Snapshot, TemporaryDirectory[str]]] = {}

        def decide(
            number: int, result: list[MatchResult] | HostFailure | ArenaError | None
        ) -> None:
            submission, snapshot, staging = staged.pop(number)
            staging.cleanup()
            verdict = _judge(result)
            if isinstance(verdict, ArenaError):
                on_outcome(number, verdict)
            else:
                on_outcome(number, self._enrol(submission, snapshot, verdict))

        def blocks() -> Iterator[Block]:
            for number, submission, snapshot in uploads:
                staging = TemporaryDirectory(prefix="arena-upload-")
                staged[number] = submission, snapshot, staging
                block = self._stage(number, submission, snapshot, Path(staging.name))
                if isinstance(block, Block):
                    yield block
                else:
                    decide(number, block)

        try:
            if self.runner is None:
                for block in blocks():
                    decide(block.number, None)
            else:
                for block, result in play_blocks(self.runner, blocks()):
                    decide(block.number, result)
        finally:
            for *_, staging in staged.values():
                staging.cleanup()

    def _stage(
        self, number: int, submission: Submission, snapshot: Snapshot, folder: Path
    ) -> Block | ArenaError:
        try:
            if not self.take_over:
                self.bots.check_claim(submission)
        except InvalidInput as error:
            return error
        snapshot = self.snapshots.settled(snapshot)
        try:
            bot = guest(SnapshotStore(folder), submission.name, snapshot, submission.params)
        except ArenaError as error:
            return error
        survey: tuple[str, ...] = (PROCESSOR,)
        if bot.program.is_python:
            survey = (PYTHON, *snapshot.start.imports)
        return replace(self.table.block(number, bot.watched), survey=survey)

    def _enrol(
        self, submission: Submission, snapshot: Snapshot, tryout: Tryout | None
    ) -> Accepted | InvalidInput:
        self.snapshots.keep(snapshot, durably=True)
        if tryout:
            submission = replace(submission, timing=tryout.timing, software=tryout.result.software)
        try:
            return Accepted(*self.bots.enrol(submission, replace=self.take_over), tryout)
        except InvalidInput as error:  # Someone may have taken the name meanwhile.
            return error


def _judge(
    result: list[MatchResult] | HostFailure | ArenaError | None,
) -> Tryout | ArenaError | None:
    if isinstance(result, Unfit):
        return result.as_error()
    if isinstance(result, HostFailure):
        return HostError(
            f"This machine failed {ATTEMPTS} times to try it out ({result}), which is not the "
            "entry's fault. Try again."
        )
    if not isinstance(result, list):
        return result
    tryout = Tryout(result[0])
    return FailedTryout(tryout) if tryout.failure else tryout
