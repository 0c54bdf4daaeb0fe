"""The deals of a comparison or a tuning, on disk, so that a later command can go on from them.

An interrupted run is taken up whatever the budget. One that has ended is set aside under its
budget, and only a larger budget takes it up: to repeat a command is to ask for new deals.
"""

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
_KEPT_ENDED = 30
_ENDED = "_"

Size = tuple[int, ...]
"""A run's budgets, in matches. The first that differs says which run is larger."""


class Journal:
    """A line for the seed, and one for each deal. Those from the first damaged one on are lost."""

    def __init__(self, space: Workspace, seed: str, command: str, size: Size = ()) -> None:
        self._space, self._command, self._size = space, command, size
        self.seed, self.run = seed, secrets.token_hex(16)
        self.earlier: list[list[MatchResult]] = []
        """The deals of earlier commands, without their records."""
        self.was_there = self._has_grown = False
        self._passed_over: Size = ()
        self._file: BinaryIO | None = None
        self._path = Path()

    @property
    def is_kept(self) -> bool:
        return self._file is not None

    def peek(self, facts: object) -> None:
        """Reads what `opened` would take up, and changes nothing."""
        with suppress(OSError):
            self._load(_whole_lines(self._source(facts).read_bytes()))

    @contextmanager
    def opened(self, facts: object, note: object = None) -> Iterator[None]:
        """Takes up the journal that has the same `facts`. They and the `note` are JSON."""

        def locked(path: Path) -> BinaryIO:
            file = stack.enter_context(path.open("a+b", buffering=0))
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return file

        self.earlier = []
        with ExitStack() as stack:
            with self._optional():
                _tidy(self._space, self._command)
                source = self._source(facts)
                file = locked(self._path)
                if source != self._path:
                    file = locked(source)
                    source.replace(self._path)
                self._file = file
                file.seek(0)
                lines = _whole_lines(file.read())
                file.truncate(sum(map(len, lines)))
                self._load(lines)
                self._write({"seed": self.seed, "run": self.run, "note": note})
            yield

    def _source(self, facts: object) -> Path:
        """Of the interrupted run and the ended ones with less budget, the one that got furthest."""
        digest = sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]
        self._path = _folder(self._space) / f"{self._command}-{digest}"
        lengths = {self._path: self._path.stat().st_size if self._path.exists() else 0}
        for path in self._path.parent.glob(f"{self._path.name}{_ENDED}*"):
            with suppress(ValueError, FileNotFoundError):
                size = tuple(map(int, path.name.split(_ENDED)[1:]))
                if size < self._size:
                    lengths[path] = path.stat().st_size
                else:
                    self._passed_over = max(self._passed_over, size)
        return max(lengths, key=lengths.__getitem__)

    @contextmanager
    def resumable(self) -> Iterator[None]:
        """Says when the work within goes on from earlier deals, and when it stops short."""
        remark = self._space.progress.remark
        if before := min([sum(map(len, self.earlier)), *self._size[:1]]):
            remark(f"Resuming after {before:,} matches. Another --seed starts afresh.")
        elif self._size and self._passed_over:
            most = self._passed_over[0]
            remark(f"Starting afresh. A budget above {most:,} would go on from an earlier run.")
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

    def set_aside(self) -> None:
        """For a run that has ended, and that a larger budget can go on from."""
        if self._file:
            with self._optional():
                self._path.replace(_ENDED.join(map(str, (self._path, *self._size))))
                self._file = None
                _tidy(self._space, self._command)

    def _load(self, lines: Sequence[bytes]) -> None:
        """Each command that took it up has left a heading among the deals."""
        self.was_there = bool(lines)
        for entry in map(_entry, lines):
            if isinstance(entry, dict):
                self.seed, self.run = entry["seed"], entry["run"]
            else:
                self.earlier.append([_result(*played) for played in entry])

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
            self._space.progress.remark(f"Warning: a later command cannot resume this. {cause}")


def journal_notes(space: Workspace, command: str) -> list[Any]:
    """The notes of this command's interrupted runs, the last written first."""
    found = []
    for path in _newest_first(space, command):
        with suppress(OSError):
            lines = [] if _ENDED in path.name else _whole_lines(path.read_bytes())
            found += [_entry(line)["note"] for line in lines if line.endswith(b"}\n")][-1:]
    return found


def _whole_lines(data: bytes) -> list[bytes]:
    return list(takewhile(_is_whole, data.splitlines(keepends=True)))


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


def _folder(space: Workspace) -> Path:
    """The home's cache, or with no home, the user's."""
    if space.has_home:
        return space.home.cache
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(cache, "startups-arena")


def _newest_first(space: Workspace, command: str) -> dict[Path, float]:
    written = {}
    with suppress(OSError):
        for path in _folder(space).glob(f"{command}-*"):
            with suppress(FileNotFoundError):
                written[path] = path.stat().st_mtime
    return dict(sorted(written.items(), key=lambda pair: -pair[1]))


def _tidy(space: Workspace, command: str) -> None:
    """Journals that nobody came back for go."""
    _folder(space).mkdir(mode=0o700, parents=True, exist_ok=True)
    written = _newest_first(space, command)
    ended = [path for path in written if _ENDED in path.name]
    old = [path for path, moment in written.items() if moment < time.time() - _KEPT_SECONDS]
    for path in (*ended[_KEPT_ENDED:], *old):
        path.unlink(missing_ok=True)
