"""Who takes part: people, the entrants that they form, and what those have sent."""

from dataclasses import dataclass, field
from typing import Literal

MAX_OWNER_LENGTH = 120
LIVE_UPLOAD = "direct"
"""The stored layout of an upload to a live contest."""

Id = tuple[str, str]
"""A kind and a value, as in ("canvas", "4101") or ("email", "ann@example.edu"). Both are stored."""


@dataclass(frozen=True)
class Person:
    name: str
    """Empty if only ids are known."""
    ids: frozenset[Id] = frozenset()
    team: str = field(default="", compare=False)
    """The team or group in which the roster puts them."""
    columns: dict[str, str] = field(default_factory=dict, compare=False)
    """Their row of the latest roster, by heading, without the entry, owner and alias."""
    on_roster: bool = field(default=False, compare=False)
    number: int | None = None
    """The store's key, once they are stored."""
    deadline: float | None = field(default=None, compare=False)
    """Their own, if a roster gave one. 0 if a roster says that they have none."""
    replaces: float | None = field(default=None, compare=False)
    """The contest's deadline, or 0 for none, in whose place theirs holds even if it is earlier."""
    by_name: frozenset[Id] = field(default=frozenset(), compare=False)
    """Those of their ids that nothing but their name links to their upload."""


@dataclass(frozen=True)
class Entrant:
    """A person or a team."""

    owner: str
    """What its bots and uploads have as their owner. No later download changes it."""
    members: tuple[Person, ...]
    name: str
    """The team's name, or else the members' names."""
    alias: str | None = None
    """The roster's wish for its bot's public name."""


@dataclass(frozen=True)
class Attempt:
    """One upload. A later one does not replace it."""

    game: str
    bot: str
    owner: str | None
    entry: str
    """Its name in the download."""
    hash: str | None
    status: Literal["enrolled", "refused", "untried"]
    reason: str = ""
    version_id: int | None = None
    """The version that it became."""
    match: str | None = None
    """The id of its try-out, if it failed that."""
    layout: str = ""
    order: int | None = None
    """Higher for a later attempt in the same layout."""
    submitted: float | None = None
    """When it was handed in, if the download or the roster says."""
    late: bool = False
    created: float = field(default=0.0, compare=False)
    """When the arena first saw it."""
    warnings: str | None = None
    """What its author is told of an upload that passed, with one on each line."""
    imports: str | None = None
    """The packages that it could not import in its try-out, with one on each line."""
