"""Ladders, tournaments and stored matches, as the store hands them out."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from arena.model.match import MatchConfig

# A match's serial number is its place in schedule order: tournament, then block, then rotation. A
# match outside any tournament goes after the blocks of the latest one.
_TOURNAMENT_SHIFT = 36
_CASUAL = 1 << (_TOURNAMENT_SHIFT - 1)
# Stored numbers have room for 8 rotations. A tournament with larger tables sets a bit, and has 16.
_WIDE = _CASUAL >> 1
_ROTATIONS, _WIDE_ROTATIONS = 8, 16

MAX_REPEATS = 1_000_000
MAX_MATCHES = 100_000_000
"""In one tournament."""

LIVE = "live"
"""A key in the plan of each tournament that a live contest's ladder starts."""
STAFF = "staff"
"""A key in such a plan: the names under `[reference]`, which only the final plays as such."""
TOPS_UP, PRACTICE, MARKS = "tops_up", "practice", "marks"
"""Keys of a plan: the tournament that it tops up; that it is no result; the marking rule then."""
TRIAL = "trial"
"""The value of PRACTICE for a tournament that nobody called practice, but that is too small."""
ALLOWANCES = "allowances"
"""A key of a live final's plan."""
ENTRY_SEAL = "entry_seal"
"""A key of a plan: the hash of who entered, and on what terms. Older tournaments have none."""


def serial_of(tournament_id: int, block: int, rotation: int, most_seats: int = _ROTATIONS) -> int:
    start, step = (_WIDE, _WIDE_ROTATIONS) if most_seats > _ROTATIONS else (0, _ROTATIONS)
    assert rotation < step
    return tournament_id << _TOURNAMENT_SHIFT | start + block * step + rotation


def block_and_rotation(serial: int) -> tuple[int, int]:
    return divmod(serial % _WIDE, _WIDE_ROTATIONS if serial & _WIDE else _ROTATIONS)


def tournament_serials(tournament_id: int) -> tuple[int, int]:
    """The first and last serial number that a tournament's matches can have."""
    first = serial_of(tournament_id, 0, 0)
    return first, first + _CASUAL - 1


@dataclass(frozen=True)
class Ladder:
    id: int
    config: MatchConfig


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

    @property
    def live(self) -> bool:
        """Whether a live contest's ladder goes on adding matches to it."""
        return LIVE in self.plan and not self.finished

    @property
    def abandoned(self) -> bool:
        return bool(self.plan.get("ending", {}).get("abandoned"))

    @property
    def completed(self) -> bool:
        return self.finished and not self.abandoned

    @property
    def practice(self) -> bool:
        return LIVE in self.plan or PRACTICE in self.plan

    @property
    def result_id(self) -> int:
        """The tournament that it tops up, or else itself."""
        return int(self.plan.get(TOPS_UP, self.id))

    def serial(self, block: int, rotation: int) -> int:
        return serial_of(self.id, block, rotation, max(self.plan["sizes"]))


@dataclass(frozen=True)
class Slot:
    """A block in a tournament's schedule."""

    number: int
    batch: int
    versions: tuple[int, ...]
    rated: bool = True
    done: bool = False
    skipped: bool = False
    """It is done without a match, since its matches would have been copies."""


@dataclass(frozen=True, slots=True)
class SeatSummary:
    bot: str
    version: int
    version_id: int | None
    rank: int
    fault: str | None
    score: float | None = None


@dataclass(frozen=True, slots=True)
class MatchSummary:
    serial: int
    id: str
    ladder_id: int
    tournament_id: int | None
    rated: bool
    seats: list[SeatSummary]
    line: int | None = None
    moves: int | None = None


@dataclass(frozen=True)
class MatchFilter:
    versions: Collection[int] | None = None
    """Only matches that seat one of these."""
    faults: bool = False
    """Only matches with a fault; with `versions`, a fault of one of those."""
    game: str | None = None
    ladder_id: int | None = None
    tournament_id: int | None = None
    guest: str | None = None
    """A guest of this name counts as one of the `versions`."""
