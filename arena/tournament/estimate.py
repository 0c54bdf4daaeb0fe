"""How long a schedule will take."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

from arena.match.seat import GRACE_MS
from arena.model.match import Block, Contender, MatchConfig, casual_spec
from arena.model.versions import Timing
from arena.runners.runner import Runner, play_all

_TRIAL_MATCHES = 5


@dataclass(frozen=True)
class TableCost:
    """What a match of one size costs apart from the bots' own time."""

    overhead_ms: float
    moves_per_seat: float


@dataclass(frozen=True)
class Estimate:
    matches: int
    matches_by_version: Counter[int]
    likely_seconds: float
    worst_seconds: float
    """If every bot used all of its start-up time, moves, bank and grace."""


def measure_tables(
    runner: Runner, config: MatchConfig, sizes: Iterable[int], baseline: Contender
) -> dict[int, TableCost]:
    def block(size: int) -> Block:
        seats = [baseline] * size
        trials = range(_TRIAL_MATCHES)
        return Block(size, config, tuple(casual_spec(f"trial {n}", seats) for n in trials))

    return {
        played_block.number: TableCost(
            overhead_ms=fmean(
                played.seconds * 1000 - sum(s.thinking_ms + s.start_ms for s in played.seats)
                for played in results
            ),
            moves_per_seat=fmean(seat.moves for played in results for seat in played.seats),
        )
        for played_block, results in play_all(runner, map(block, sizes))
    }


def estimate(
    tables: Iterable[tuple[int, ...]],
    config: MatchConfig,
    costs: Mapping[int, TableCost],
    timings: Mapping[int, Timing],
    cores: int,
) -> Estimate:
    """`tables` hold version ids, and each is one block."""
    limits = config.limits
    matches, by_version, likely_ms, worst_ms = 0, Counter[int](), 0.0, 0.0
    for table in tables:
        size, cost = len(table), costs[len(table)]
        own = [timings[id].start_ms + timings[id].move_ms * cost.moves_per_seat for id in table]
        allowed = limits["start_ms"] + limits["bank_ms"] + limits["move_ms"] * cost.moves_per_seat
        matches += size
        by_version.update(table * size)
        likely_ms += size * (cost.overhead_ms + sum(own))
        worst_ms += size * (cost.overhead_ms + size * (allowed + GRACE_MS))
    return Estimate(matches, by_version, likely_ms / 1000 / cores, worst_ms / 1000 / cores)
