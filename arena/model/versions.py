"""Bots and their versions, as the store hands them out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from arena.model.language_models import Uses
from arena_protocol.record import Player

Software = dict[str, str]
"""What a try-out had, with versions: the bot's imports, and PYTHON or PROCESSOR. It is stored."""
PYTHON, PROCESSOR = "Python", "processor"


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
    software: Software = field(default_factory=dict, compare=False)
    """Empty if no try-out has recorded it."""
    models: Uses = field(default_factory=dict, compare=False)
    """Those that it has asked."""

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
    software: Software | None = None
    models: Uses = field(default_factory=dict)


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
    status: Literal["enrolled", "refused", "missing", "untried"]
    reason: str
    hash: str | None
    version_id: int | None
    """What was current under its name after that import, unless the name is someone else's."""


def public_names(versions: Iterable[Version]) -> dict[str, str]:
    return {version.name: version.alias or version.name for version in versions}
