"""How a long call says what it is doing, and how it is stopped."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from arena.errors import ArenaError, Cancelled
from arena.model.values import Value

CHECKPOINT_SECONDS = 0.2
"""The longest wait between two calls of `Reporter.checkpoint`."""


@dataclass(frozen=True)
class Progress(Value):
    """What a `progress` callback gets: a count of the work done, or a remark."""

    message: str
    done: int | None = None
    """None for a remark, such as a warning or a tournament's seed hash."""
    total: int | None = None
    """None for a remark, and if the end is not known."""

    def __str__(self) -> str:
        return self.message


class Display:
    """A callback that also gets each event's detail, which is alive only during the call."""

    def show(self, progress: Progress, detail: Any) -> None:
        raise NotImplementedError

    def __call__(self, progress: Progress) -> None:
        self.show(progress, None)


class Reporter:
    def __init__(self, callback: Callable[[Progress], object] | None = None) -> None:
        self._callback = callback
        self.cancelled = False
        """Another thread may set it."""

    def remark(self, message: str, *, is_result: bool = False) -> None:
        """`is_result` marks a line that the command prints on stdout."""
        self._send(Progress(message), is_result)

    def count(self, message: str, done: int, total: int | None, detail: object = None) -> None:
        """`detail` is what the command draws its live picture from."""
        self._send(Progress(message, done, total), detail)
        self.checkpoint()

    def _send(self, progress: Progress, detail: object) -> None:
        try:
            if isinstance(self._callback, Display):
                self._callback.show(progress, detail)
            elif self._callback:
                self._callback(progress)
        except Exception as error:
            raise Cancelled(error) from None

    def checkpoint(self) -> None:
        """Whatever waits or works for long calls this, a few times a second."""
        if self.cancelled:
            raise Cancelled(ArenaError("The call was stopped, because its Arena was closed."))
