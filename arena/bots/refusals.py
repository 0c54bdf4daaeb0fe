"""A failed try-out: kept, so that it can be replayed and debugged, and explained."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from arena.bots.explanation import explain
from arena.bots.intake.reading import Entry
from arena.bots.tryout import TRY_OUT, Tryout, TryoutTable
from arena.errors import NotFound
from arena.model.match import Contender, MatchSpec, logged_fault
from arena.store.snapshots import SnapshotStore
from arena.wording import gist
from arena_protocol.chance import seed_key
from arena_protocol.record import Record, RecordError

if TYPE_CHECKING:
    from arena.store.matches import Matches


def keep_refusal(
    matches: Matches,
    snapshots: SnapshotStore,
    table: TryoutTable,
    entry: Entry,
    tryout: Tryout,
    earlier: str | None = None,
) -> tuple[str, list[str]]:
    """The id of the match, which is logged unrated, and the explanation of the fault.

    `earlier` is the match in which the same files failed before. It serves if nothing differs.
    """
    record, (seed,) = tryout.result.record, TRY_OUT
    program = snapshots.keep(entry.snapshot, durably=True)
    causes = explain(logged_fault(record, 0), entry)
    with suppress(NotFound, RecordError):
        if earlier and _outline(matches.record(matches.find(earlier))) == _outline(record):
            return earlier, causes
    bot = Contender(record["seats"][0], program)
    seats = bot, *[table.opponent] * (table.seats - 1)
    spec = MatchSpec(record["id"], seed_key(seed), seats)
    matches.store_casual(table.config, seed, spec, tryout.result)
    return spec.id, causes


def _outline(record: Record) -> tuple[object, ...]:
    """Without what changes from run to run, such as times and addresses."""
    fault = logged_fault(record, 0)
    cause = fault and (fault.kind, re.sub(r"0x\w+|[\d.,]+", "", gist(fault.message)))
    return record["rules_version"], record["options"], record["limits"], cause
