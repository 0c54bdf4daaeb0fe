"""Rehearses bots against the baseline sample, under the real rules and limits."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from arena.blocks import Block, Contender, Pairing, Played, Rules
from arena.intake.reading import read_entry
from arena.intake.snapshot import Snapshot
from arena.model import Timing
from arena.pool import Runner, play_all
from arena.samples import BASELINE, sample_path
from arena.shelf import Shelf
from arena_protocol.chance import seed_key
from arena_protocol.match import match_id
from arena_protocol.record import START_UP, Record, move_number

DEFAULT_SEATS = 4


def guest(
    shelf: Shelf, name: str, snapshot: Snapshot, params: dict[str, Any] | None = None
) -> Contender:
    """A bot that is not on the roster. Refuses one whose runtime or program is missing."""
    program = shelf.keep(snapshot)
    program.locate()
    return Contender(
        {"bot": name, "version": 0, "hash": snapshot.hash, "params": params or {}}, program
    )


def baseline(shelf: Shelf) -> Contender:
    return guest(shelf, BASELINE, read_entry(sample_path(BASELINE)).snapshot)


def casual_pairing(seed: str, seats: Sequence[Contender]) -> Pairing:
    """A match outside any tournament. A seed may be played twice, so the id is its own."""
    return Pairing(match_id(os.urandom(32)), seed_key(seed), tuple(seats))


def describe_fault(record: Record, seat: int) -> str | None:
    fault = record["seats"][seat]["fault"]
    if fault is None:
        return None
    number = move_number(record, fault["round"], fault["move"])
    when = "at start-up" if fault["move"] == START_UP else f"at move {number}"
    return f"{fault['kind']} {when}: {fault['message']}"


@dataclass(frozen=True)
class Tryout:
    """A match with the bot in seat 0."""

    played: Played

    @property
    def failure(self) -> str | None:
        return describe_fault(self.played.record, 0) if self.played.seats[0].fault else None

    @property
    def timing(self) -> Timing:
        seat = self.played.seats[0]
        return Timing(seat.thinking_ms / max(1, seat.moves), seat.start_ms)


def try_out(
    runner: Runner, rules: Rules, bots: Sequence[Contender], opponent: Contender, seats: int
) -> Iterator[tuple[int, Tryout]]:
    """Each bot's index and try-out, as they end. All get the same deal."""
    blocks = (
        Block(index, rules, (casual_pairing("try-out", [bot, *[opponent] * (seats - 1)]),))
        for index, bot in enumerate(bots)
    )
    for block, (played,) in play_all(runner, blocks):
        yield block.number, Tryout(played)
