"""The deals of a comparison or a tuning, on disk, so that it can go on after an interruption."""

import fcntl
import json
import os
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO
from zlib import crc32

from arena.errors import Cancelled
from arena.model.match import MatchResult, SeatResult
from arena.workspace import Workspace

_KEPT_SECONDS = 30 * 24 * 3600


class Journal:
    """A line for the seed, and one for each deal. Those from the first damaged one on are lost."""

    def __init__(self, space: Workspace, seed: str, command: str) -> None:
        self._space, self._command = space, command
        self.seed, self.run = seed, secrets.token_hex(16)
        self.earlier: list[list[MatchResult]] = []
        """The deals from before the interruption, without their records."""
        self.was_there = self._has_grown = False
        self._file: BinaryIO | None = None
        self._path = Path()

    @property
    def is_kept(self) -> bool:
        return self._file is not None

    @contextmanager
    def opened(self, facts: object, note: object = None) -> Iterator[None]:
        """Takes up the journal that has the same `facts`. They and the `note` are JSON."""
        digest = sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]
        with ExitStack() as stack:
            with self._optional():
                self._path = _folder(self._space, self._command) / f"{self._command}-{digest}"
                file = stack.enter_context(self._path.open("a+b", buffering=0))
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._file = file
                self._read(file, note)
            yield

    @contextmanager
    def resumable(self) -> Iterator[None]:
        """Says when the work within goes on from earlier deals, and when it stops short."""
        remark = self._space.progress.remark
        if before := sum(map(len, self.earlier)):
            remark(f"Resuming after {before:,} matches. Another --seed starts afresh.")
        try:
            yield
        except BaseException:
            if not (before or self._has_grown):
                self.discard()
            elif self.is_kept:
                with suppress(Cancelled):
                    remark("Stopped. The same command goes on from here.")
            raise

    def add(self, results: Sequence[MatchResult]) -> None:
        self._has_grown = True
        self._write(
            [
                [played.line, [[s.rank, s.fault, s.moves, s.score] for s in played.seats]]
                for played in results
            ]
        )

    def discard(self) -> None:
        if self._file:
            with suppress(OSError):
                self._path.unlink()
            self._file = None

    def _read(self, file: BinaryIO, note: object) -> None:
        file.seek(0)
        lines = list(takewhile(_is_whole, file.read().splitlines(keepends=True)))
        file.truncate(sum(map(len, lines)))
        if lines:
            (self.seed, self.run, *_), *deals = map(_entry, lines)
            self.earlier = [[_result(*played) for played in deal] for deal in deals]
            self.was_there = True
        else:
            self._write([self.seed, self.run, note])

    def _write(self, entry: object) -> None:
        if self._file:
            with self._optional():
                self._file.write(_line(json.dumps(entry, separators=(",", ":")).encode()))

    @contextmanager
    def _optional(self) -> Iterator[None]:
        """A verdict is worth more than the means to resume."""
        try:
            yield
        except OSError as error:
            self.discard()
            busy = isinstance(error, BlockingIOError)
            cause = "The same command is running elsewhere." if busy else error
            self._space.progress.remark(f"Warning: if interrupted, this cannot resume. {cause}")


def journal_notes(space: Workspace, command: str) -> list[Any]:
    """The notes of this command's unfinished journals, the last written first."""
    found = []
    with suppress(OSError):
        for path in _folder(space, command).glob(f"{command}-*"):
            with suppress(OSError), path.open("rb") as file:
                if _is_whole(line := file.readline()):
                    found.append((path.stat().st_mtime, _entry(line)[2]))
    return [note for _, note in sorted(found, key=lambda pair: -pair[0])]


def _is_whole(line: bytes) -> bool:
    return line == _line(line.partition(b" ")[2].removesuffix(b"\n"))


def _entry(line: bytes) -> Any:
    return json.loads(line.partition(b" ")[2])


def _line(text: bytes) -> bytes:
    return b"%08x %b\n" % (crc32(text), text)


def _result(line: int, seats: list[tuple[int, str | None, int, float]]) -> MatchResult:
    results = (
        SeatResult(rank, fault, moves, 0, 0, 0, score) for rank, fault, moves, score in seats
    )
    return MatchResult(b"", b"", tuple(results), 0, line)


def _folder(space: Workspace, command: str) -> Path:
    """The home's cache, or with no home, the user's. Journals that nobody came back for go."""
    if space.has_home:
        folder = space.home.cache
    else:
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        folder = Path(cache, "startups-arena")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in folder.glob(f"{command}-*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
    return folder
