"""Rehearses bots against the baseline sample, under the real rules and limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from arena.bots.intake.reading import read_entry
from arena.bots.samples import BASELINE, sample_path
from arena.model.match import (
    Block,
    Contender,
    MatchConfig,
    MatchResult,
    casual_spec,
    describe_fault,
)
from arena.model.snapshot import Snapshot
from arena.model.versions import Timing
from arena.store.snapshots import SnapshotStore

TRY_OUT = ("try-out",)
"""The seed of every try-out, so that a bot gets one answer however it is submitted."""


def guest(
    snapshots: SnapshotStore, name: str, snapshot: Snapshot, params: dict[str, Any] | None = None
) -> Contender:
    """A bot that is not enrolled. Refuses one whose runtime or program is missing."""
    program = snapshots.keep(snapshot)
    program.locate()
    return Contender(
        {"bot": name, "version": 0, "hash": snapshot.hash, "params": params or {}}, program
    )


def baseline(snapshots: SnapshotStore) -> Contender:
    return guest(snapshots, BASELINE, read_entry(sample_path(BASELINE)).snapshot)


@dataclass(frozen=True)
class Tryout:
    """A match with the bot in seat 0."""

    result: MatchResult

    @property
    def failure(self) -> str | None:
        return describe_fault(self.result.record, 0) if self.result.seats[0].fault else None

    @property
    def timing(self) -> Timing:
        seat = self.result.seats[0]
        return Timing(seat.thinking_ms / max(1, seat.moves), seat.start_ms)


@dataclass(frozen=True)
class TryoutTable:
    config: MatchConfig
    opponent: Contender
    seats: int

    def block(self, number: int, bot: Contender, seeds: Sequence[str] = TRY_OUT) -> Block:
        table = [bot, *[self.opponent] * (self.seats - 1)]
        return Block(number, self.config, tuple(casual_spec(seed, table) for seed in seeds))
