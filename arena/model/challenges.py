"""An entrant's private comparison in a live contest, and the matches that are kept of it."""

from dataclasses import dataclass
from typing import Any

from arena.model.live import WAITING

PLAYING, DONE, REFUSED = "playing", "done", "refused"
DRAFT = "(draft)"
"""How its name starts in a stored record, as no bot's can."""


@dataclass(frozen=True)
class Challenge:
    """Bots are version ids, fixed when it arrives."""

    id: str
    key: str
    """Its entrant's."""
    received: float
    file: str | None
    """The draft, which is NEW. Without one, the live version is."""
    size: int
    """Of the draft, and 0 once that is no longer kept."""
    live: int | None
    old: int
    """The live version, or a rival if that is NEW or there is none."""
    opponents: list[int]
    status: str = WAITING
    tries: int = 0
    """Starts since it last got any further."""
    seconds: float = 0.0
    """What it has taken of the allowance."""
    share: float = 0.0
    """Of its limit of matches or of time, whichever is nearer."""
    result: dict[str, Any] | None = None
    """`compare`'s so far, without the bots' names."""
    reason: str | None = None
    """Why it was refused, or ended early."""
    notes: str = ""

    @property
    def is_open(self) -> bool:
        return self.status in (WAITING, PLAYING)


@dataclass(frozen=True)
class KeptMatch:
    match: str
    kind: str
    """How NEW did on its deal: `better`, `worse` or `same`. Or else `fault` or `try-out`."""
    side: str
    seat: int
    """That side's, as are the rank and the fault."""
    rank: int
    fault: str | None
