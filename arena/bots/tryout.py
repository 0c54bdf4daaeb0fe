"""Rehearses bots against the baseline sample, under the real rules and limits."""

from collections.abc import Iterator, Sequence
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
from arena.runners.runner import Runner, play_all
from arena.store.snapshots import SnapshotStore


def guest(
    snapshots: SnapshotStore, name: str, snapshot: Snapshot, params: dict[str, Any] | None = None
) -> Contender:
    """A bot that is not on the roster. Refuses one whose runtime or program is missing."""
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

    played: MatchResult

    @property
    def failure(self) -> str | None:
        return describe_fault(self.played.record, 0) if self.played.seats[0].fault else None

    @property
    def timing(self) -> Timing:
        seat = self.played.seats[0]
        return Timing(seat.thinking_ms / max(1, seat.moves), seat.start_ms)


def try_out(
    runner: Runner, config: MatchConfig, bots: Sequence[Contender], opponent: Contender, seats: int
) -> Iterator[tuple[int, Tryout]]:
    """Each bot's index and try-out, as they end. All get the same deal."""
    blocks = (
        Block(index, config, (casual_spec("try-out", [bot, *[opponent] * (seats - 1)]),))
        for index, bot in enumerate(bots)
    )
    for block, (played,) in play_all(runner, blocks):
        yield block.number, Tryout(played)
