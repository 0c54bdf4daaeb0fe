"""The one way in: try a snapshot out, then store and enrol it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from arena.bots.tryout import Tryout, TryoutTable, guest
from arena.errors import ArenaError, BotRejected, HostError, HostFailure, InvalidInput, Unfit
from arena.model.match import Block, MatchResult
from arena.model.snapshot import MAX_BYTES, Built, Snapshot
from arena.model.versions import PROCESSOR, PYTHON, Change, Submission, Version
from arena.play.runner import ATTEMPTS, Runner, play_blocks
from arena.store.snapshots import SnapshotStore

if TYPE_CHECKING:
    from arena.bots.build import Builder
    from arena.store.bots import Bots

_WAITING_BYTES = 4 * MAX_BYTES
"""Of the uploads that wait for their builds. Past that, no more are read for now."""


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
    compiler: str = ""


@dataclass
class _Upload:
    number: int
    submission: Submission
    snapshot: Snapshot
    built: Built | None = None


@dataclass(frozen=True)
class Submitter:
    bots: Bots
    snapshots: SnapshotStore
    table: TryoutTable
    runner: Runner | None
    """None skips the try-outs."""
    builder: Builder
    take_over: bool = False
    """Whether a sample's or another owner's name may be taken."""

    def submit_all(
        self,
        uploads: Iterable[tuple[int, Submission, Snapshot]],
        on_outcome: Callable[[int, Accepted | ArenaError], None],
    ) -> None:
        """Each upload has a number of its own. Only those being built or tried out are held at
        once, and each is tried out as soon as it is ready, whatever else is being built.

        A failure of the store or the sandbox is no upload's outcome: it is raised.
        """
        staged: dict[int, tuple[_Upload, TemporaryDirectory[str]]] = {}
        building: dict[Future[Built], _Upload] = {}
        unread = iter(uploads)

        def decide(
            number: int, result: list[MatchResult] | HostFailure | ArenaError | None
        ) -> None:
            upload, staging = staged.pop(number)
            staging.cleanup()
            verdict = _judge(result)
            if isinstance(verdict, FailedTryout) and upload.built:  # For `arena debug`.
                self.snapshots.keep(upload.snapshot, upload.built, durably=True)
            if isinstance(verdict, ArenaError):
                on_outcome(number, verdict)
            else:
                on_outcome(number, self._enrol(upload, verdict))

        def ready() -> Iterator[_Upload]:
            """It ends rather than wait for a build."""
            while True:
                build = next(filter(Future.done, building), None)
                if build:
                    upload = building.pop(build)
                elif _size(building.values()) > _WAITING_BYTES or not (new := next(unread, None)):
                    return
                else:
                    upload = _Upload(*new)
                try:
                    if build:
                        upload.built = build.result()
                    elif self._needs_build(upload):
                        building[self.builder.start(upload.snapshot)] = upload
                        continue
                except (BotRejected, InvalidInput) as error:
                    on_outcome(upload.number, error)
                except HostError as error:
                    if not build:
                        raise
                    on_outcome(upload.number, error)
                else:
                    yield upload

        def blocks() -> Iterator[Block]:
            for upload in ready():
                staging = TemporaryDirectory(prefix="arena-upload-")
                staged[upload.number] = upload, staging
                block = self._stage(upload, Path(staging.name))
                if isinstance(block, Block):
                    yield block
                else:
                    decide(upload.number, block)

        try:
            while True:
                if self.runner is None:
                    for block in blocks():
                        decide(block.number, None)
                else:
                    for block, result in play_blocks(self.runner, blocks()):
                        decide(block.number, result)
                if not building:
                    return
                self.builder.wait(building)
        finally:
            for _, staging in staged.values():
                staging.cleanup()

    def _needs_build(self, upload: _Upload) -> bool:
        """Settles what the home already knows of it. Refuses a name that is someone else's."""
        if not self.take_over:
            self.bots.check_claim(upload.submission)
        upload.snapshot = self.snapshots.settled(upload.snapshot)
        if upload.snapshot.start.lang:
            upload.built = self.snapshots.settled_build(upload.snapshot)
            return upload.built is None
        return False

    def _stage(self, upload: _Upload, folder: Path) -> Block | ArenaError:
        submission, snapshot, store = upload.submission, upload.snapshot, SnapshotStore(folder)
        try:
            if upload.built:
                store.keep(snapshot, upload.built)
            bot = guest(store, submission.name, snapshot, submission.params)
        except ArenaError as error:
            return error
        survey: tuple[str, ...] = (PROCESSOR,)
        if bot.program.is_python:
            survey = (PYTHON, *snapshot.start.imports)
        return replace(self.table.block(upload.number, bot.watched), survey=survey)

    def _enrol(self, upload: _Upload, tryout: Tryout | None) -> Accepted | InvalidInput:
        submission, compiler = upload.submission, upload.built.compiler if upload.built else ""
        self.snapshots.keep(upload.snapshot, upload.built, durably=True)
        if tryout:
            submission = replace(submission, timing=tryout.timing, software=tryout.result.software)
            submission = replace(submission, models=tryout.result.seats[0].models)
        try:
            return Accepted(*self.bots.enrol(submission, replace=self.take_over), tryout, compiler)
        except InvalidInput as error:  # Someone may have taken the name meanwhile.
            return error


def _size(uploads: Iterable[_Upload]) -> int:
    return sum(len(data) for upload in uploads for data in upload.snapshot.files.values())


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
