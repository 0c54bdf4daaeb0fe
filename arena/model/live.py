"""The plain values of a live contest."""

from dataclasses import dataclass
from typing import Any, Literal

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000
WAITING, UNTRIED = "waiting", "untried"
TURNED_AWAY, FAILED = "turned away", "failed"
"""Of an upload that was not taken in: it was refused at once, or the host failed to store it."""


@dataclass(frozen=True)
class Ticket:
    """An upload, from its arrival to its verdict."""

    id: str
    key: str
    """Its entrant's."""
    owner: str
    file: str
    size: int
    """What it takes on the disk: as it came, and after the verdict as a snapshot."""
    received: float
    status: str = WAITING
    tries: int = 0
    version: int | None = None
    hash: str | None = None
    reason: str | None = None
    notes: str = ""
    match: str | None = None
    """Its try-out, if it failed that."""
    game: str | None = None
    back_to: int | None = None
    """The number of the earlier version that it asks for. It then brings no file."""


GIVEN_UP_AFTER = "given_up_after"
"""A key of a final's terms: the latest tournament when the organiser asked for a new final."""


@dataclass(frozen=True)
class Draw:
    """That a tournament is a final, and what it was drawn from."""

    tournament: int
    seed: str
    terms: dict[str, Any] | None
    """The settings and uploads of that moment, or those under which the organiser kept it."""
    choice: Literal["keep", "new"] | None = None


@dataclass(frozen=True)
class BotFacts:
    name: str
    owner: str | None
    alias: str | None
    disqualified: str | None

    @property
    def public_name(self) -> str:
        return self.alias or self.name
