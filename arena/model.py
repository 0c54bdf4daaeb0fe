"""What the store hands out: plain values, cheap to import."""

from dataclasses import dataclass
from typing import Any, Literal

from arena.blocks import Rules
from arena_protocol.record import Player


@dataclass(frozen=True)
class Version:
    """An immutable snapshot with its params, and the bot that it belongs to."""

    id: int
    name: str
    number: int
    hash: str
    params: dict[str, Any]
    message: str
    created: float
    owner: str | None
    alias: str | None
    sample: bool
    disqualified: str | None

    @property
    def label(self) -> str:
        return f"{self.name}@{self.number}"

    @property
    def player(self) -> Player:
        return {"bot": self.name, "version": self.number, "hash": self.hash, "params": self.params}


@dataclass(frozen=True)
class Timing:
    """From a try-out."""

    move_ms: float
    start_ms: float


@dataclass(frozen=True)
class Enrolment:
    version: Version
    game: str
    retired: bool
    timing: Timing | None

    @property
    def active(self) -> bool:
        return not self.retired and self.version.disqualified is None


@dataclass(frozen=True)
class Submission:
    name: str
    game: str
    hash: str
    params: dict[str, Any]
    message: str = ""
    owner: str | None = None
    alias: str | None = None
    sample: bool = False
    timing: Timing | None = None


Change = Literal["new", "updated", "restored", "unchanged"]


@dataclass(frozen=True)
class Upload:
    """What became of an entry at its last import."""

    name: str
    """Empty for someone on the roster who has no entry."""
    folder: str
    """The folder that was imported."""
    owner: str | None
    alias: str | None
    status: Literal["enrolled", "refused", "missing"]
    reason: str
    hash: str | None
    version_id: int | None
    """What was current under its name after that import, unless the name is someone else's."""


@dataclass(frozen=True)
class Ladder:
    id: int
    rules: Rules
    rules_version: int


@dataclass(frozen=True)
class Tournament:
    id: int
    ladder: Ladder
    seed: str
    seed_chosen: bool
    seed_hash: str
    plan: dict[str, Any]
    created: float
    seconds: float
    digest: str | None

    @property
    def finished(self) -> bool:
        return self.digest is not None


@dataclass(frozen=True)
class Slot:
    """A block in a tournament's schedule."""

    number: int
    batch: int
    versions: tuple[int, ...]
    rated: bool = True
    done: bool = False


@dataclass(frozen=True, slots=True)
class SeatSummary:
    bot: str
    version: int
    version_id: int | None
    rank: int
    fault: str | None


@dataclass(frozen=True, slots=True)
class MatchSummary:
    position: int
    id: str
    ladder_id: int
    tournament_id: int | None
    rated: bool
    seats: list[SeatSummary]
