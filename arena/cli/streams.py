"""The command's standard streams. Whatever becomes of them, its work goes on."""

import io
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from arena.descriptors import fill_standard_descriptors
from arena.errors import HostError


class ReaderLeft(BaseException):
    """Nobody reads stdout any more, and printing was all that was left to do."""


class _Output(io.FileIO):
    """After a write has failed, it discards the rest."""

    failure: OSError | None = None
    needs_reader = False

    def write(self, data: Any, /) -> int:
        try:
            while not self.failure:
                if (written := super().write(data)) is not None:
                    return written
                select.select([], [self], [])  # Whoever shares the pipe has made it non-blocking.
        except OSError as error:
            self.failure = error
        if self.needs_reader:
            self.needs_reader = False
            raise ReaderLeft
        return len(data)


_outputs: dict[int, _Output] = {}


def open_streams() -> None:
    """A stream that was closed, as by `>&-`, becomes /dev/null."""
    fill_standard_descriptors()
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    sys.stdout, sys.stderr = _reopen(1, sys.stdout), _reopen(2, sys.stderr)


def _reopen(descriptor: int, old: TextIO | None) -> TextIO:
    raw = _outputs[descriptor] = _Output(descriptor, "w", closefd=False)
    return io.TextIOWrapper(
        io.BufferedWriter(raw),
        encoding=old.encoding if old else "utf-8",
        errors="backslashreplace",
        line_buffering=descriptor == 2 or raw.isatty(),
    )


@contextmanager
def only_for_a_reader() -> Iterator[None]:
    """Around work that has no purpose but what it prints. It ends when stdout does."""
    _outputs[1].needs_reader = True
    try:
        yield
    finally:
        _outputs[1].needs_reader = False


def flush_results() -> None:
    """A reader that left chose to. Any other failure has lost results that somebody wanted."""
    sys.stdout.flush()
    failure = _outputs[1].failure
    if failure and not isinstance(failure, ConnectionError):
        raise HostError(
            f"The output could not be written: {failure.strerror}. Whatever the command "
            "stored is safe."
        )
