"""What a bot looked for in its try-out, and did not get. The bot itself reports it: trust none."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from arena.sandbox.spawner.watch import MARK, MOST_CHARS, MOST_OF_A_KIND

NEVER_READY = (
    "waits for more input, and has not answered start (are its reads and writes unbuffered?)"
)
"""The fault of a try-out that was ended early."""

_KINDS = ("file", "probe", "module", "lookup")
_REPORT = re.compile(re.escape(MARK) + rb"([^\n\0]{1,2500})\n")


class Miss(NamedTuple):
    kind: str
    """`file`, `module`, or `probe` for a file that a library tried, or one in the scratch.

    A `lookup` is any path, found or not, that a bot in another language asked for.
    """
    asked: str
    detail: str = ""
    """A file's path from the top of the bot's folder. A module's error, unless it is absent."""


class Misses:
    """Takes the reports out of a bot's log."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, str], Miss] = {}

    def sift(self, data: bytes) -> bytes:
        return _REPORT.sub(self._take, data)

    def all(self) -> tuple[Miss, ...]:
        return tuple(self._open.values())

    def _take(self, report: re.Match[bytes]) -> bytes:
        with suppress(ValueError, RecursionError):
            match json.loads(report[1]):
                case [str(kind), str(asked), None]:  # It found the thing after all.
                    self._open.pop((kind, asked), None)
                case [str(kind), str(asked), str(detail)] if kind in _KINDS and asked:
                    if len(self._open) < len(_KINDS) * MOST_OF_A_KIND:
                        self._open[kind, asked] = Miss(
                            kind, asked[:MOST_CHARS], detail[:MOST_CHARS]
                        )
        return b""
