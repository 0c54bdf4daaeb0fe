"""Rehearses a bot against the baseline sample, and keeps a failure to be replayed and debugged."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from arena.bots.advice import Findings
from arena.bots.read import Entry, read_entry
from arena.bots.requirements import BotsPython
from arena.bots.samples import BASELINE, sample_path
from arena.errors import NotFound
from arena.model.match import (
    Block,
    Contender,
    MatchConfig,
    MatchResult,
    MatchSpec,
    casual_spec,
    describe_fault,
    logged_fault,
)
from arena.model.snapshot import Snapshot
from arena.model.versions import Timing
from arena.store.snapshots import SnapshotStore
from arena.wording import gist
from arena_protocol.chance import seed_key
from arena_protocol.record import Record, RecordError

if TYPE_CHECKING:
    from arena.store.matches import Matches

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
        fails = self.result.seats[0].fault and not self.lapse
        return describe_fault(self.result.record, 0) if fails else None

    @property
    def lapse(self) -> str | None:
        """Its model named no move. That bars no bot: how often it happens is a result."""
        if self.result.seats[0].fault != "no_move":
            return None
        record = self.result.record
        answered = any(
            call["error"] in (None, "truncated", "empty")
            for call in record["seats"][0].get("calls", ())
        )
        return describe_fault(record, 0) if answered else None

    @property
    def timing(self) -> Timing:
        seat = self.result.seats[0]
        return Timing(seat.thinking_ms / max(1, seat.moves), seat.start_ms)


def findings(
    entry: Entry, tryout: Tryout | None, python: Callable[[], BotsPython | None]
) -> Findings:
    if tryout is None:
        return Findings(entry, python)
    seat = tryout.result.seats[0]
    failure = logged_fault(tryout.result.record, 0) if seat.fault else None
    return Findings(entry, python, seat.missed, failure)


@dataclass(frozen=True)
class TryoutTable:
    config: MatchConfig
    opponent: Contender
    seats: int

    def block(self, number: int, bot: Contender, seeds: Sequence[str] = TRY_OUT) -> Block:
        table = [bot, *[self.opponent] * (self.seats - 1)]
        return Block(number, self.config, tuple(casual_spec(seed, table) for seed in seeds))


def keep_refusal(
    matches: Matches,
    snapshots: SnapshotStore,
    table: TryoutTable,
    entry: Entry,
    tryout: Tryout,
    earlier: str | None = None,
) -> str:
    """The id of the match, which is logged unrated.

    `earlier` is the match in which the same files failed before. It serves if nothing differs.
    """
    record, (seed,) = tryout.result.record, TRY_OUT
    program = snapshots.keep(entry.snapshot, durably=True)
    with suppress(NotFound, RecordError):
        if earlier and _outline(matches.record(matches.find(earlier))) == _outline(record):
            return earlier
    bot = Contender(record["seats"][0], program)
    seats = bot, *[table.opponent] * (table.seats - 1)
    spec = MatchSpec(record["id"], seed_key(seed), seats)
    matches.store_casual(table.config, seed, spec, tryout.result)
    return spec.id


def _outline(record: Record) -> tuple[object, ...]:
    """Without what changes from run to run, such as times and addresses."""
    fault = logged_fault(record, 0)
    cause = fault and (fault.kind, re.sub(r"0x\w+|[\d.,]+", "", gist(fault.message)))
    return record["rules_version"], record["options"], record["limits"], cause
