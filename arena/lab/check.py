"""`check`: a bot's rehearsal, with warnings and the commands that reproduce a fault."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from math import fsum
from pathlib import Path
from statistics import median
from typing import Any

from arena.bots.advice import Findings, warnings_on
from arena.bots.missed import AUTHOR
from arena.bots.requirements import bots_python
from arena.model.match import (
    Block,
    Contender,
    Failure,
    MatchConfig,
    MatchResult,
    MatchSpec,
    casual_spec,
    logged_fault,
)
from arena.model.params import param_flags
from arena.model.progress import Reporter
from arena.model.values import Detailed, Rows, Value
from arena.play.pool import usable_cores
from arena.play.runner import Runner, play_all
from arena.settings import SETTINGS_NAME
from arena.workspace import Workspace
from arena_protocol.games.base import Data
from arena_protocol.options import Limits, Options
from arena_protocol.record import Fault, Move, Record


@dataclass(frozen=True)
class Usage(Value):
    """What the bot used at one table, and its fault if it had one."""

    seats: int
    seat: int
    fault: Failure | None
    moves: int
    mean_ms: float
    worst_ms: float
    bank_used_ms: float
    start_ms: float
    peak_mb: float


@dataclass(frozen=True)
class Divergence(Value):
    """The first move that the bot made differently on the same deal."""

    seats: int
    move: int
    first: Data
    second: Data


@dataclass(frozen=True)
class Table:
    spec: MatchSpec
    seat: int
    result: MatchResult
    record: Record

    @property
    def size(self) -> int:
        return len(self.spec.seats)

    @property
    def fault(self) -> Fault | None:
        return self.record["seats"][self.seat]["fault"]

    @property
    def moves(self) -> list[Move]:
        return [move for played in self.record["rounds"] for move in played["moves"]]

    @property
    def usage(self) -> Usage:
        own = [move for move in self.moves if move["seat"] == self.seat]
        times = [move["ms"] for move in own if not move.get("stand_in")]
        allowed, result = self.record["limits"]["move_ms"], self.result.seats[self.seat]
        return Usage(
            seats=self.size,
            seat=self.seat,
            fault=logged_fault(self.record, self.seat),
            moves=len(times),
            mean_ms=round(sum(times) / max(1, len(times)), 2),
            worst_ms=max(times, default=0.0),
            bank_used_ms=round(fsum(max(0, ms - allowed) for ms in times), 2),
            start_ms=result.start_ms,
            peak_mb=round(result.peak_kb / 1024, 1),
        )


@dataclass(frozen=True)
class Rehearsal:
    tables: list[Table]
    divergence: Divergence | None = None

    @property
    def failures(self) -> list[Table]:
        return [table for table in self.tables if table.fault]

    @property
    def asks(self) -> bool:
        return any(any(table.result.seats[table.seat].models) for table in self.tables)

    @property
    def repeats(self) -> bool | None:
        """None if a fault or a model left the question open."""
        return None if self.failures or self.asks else self.divergence is None


def rehearse(
    runner: Runner,
    config: MatchConfig,
    bot: Contender,
    opponent: Contender,
    sizes: Sequence[int],
    seed: str,
    progress: Reporter | None = None,
) -> Rehearsal:
    # Some bots work only in the first seat. So each size has another, and a lone size has all.
    smallest, *larger = config.game.seats
    places = [
        (size, seat) for size in sizes for seat in ([size - smallest] if larger else range(size))
    ]
    reporter, numbers, total = progress or Reporter(), count(1), 2 * len(places)

    def table_of(size: int, own: int) -> MatchSpec:
        return casual_spec(seed, [bot if seat == own else opponent for seat in range(size)])

    def play() -> list[Table]:
        tables = []
        blocks = [Block(at, config, (table_of(*place),)) for at, place in enumerate(places)]
        for block, (result,) in play_all(runner, blocks):
            tables.append(Table(block.specs[0], places[block.number][1], result, result.record))
            done = next(numbers)
            reporter.count(f"Played {done} of {total} matches", done, total)
        return sorted(tables, key=lambda table: (table.size, table.seat))

    first = Rehearsal(play())
    if first.failures or first.asks:  # A model's answers vary, and are paid for.
        return first
    pairs = list(zip(first.tables, play(), strict=True))
    divergences = filter(None, (_divergence(*pair) for pair in pairs))
    tables = [again if again.fault else table for table, again in pairs]
    return Rehearsal(tables, next(divergences, None))


def _divergence(table: Table, again: Table) -> Divergence | None:
    for number, (one, other) in enumerate(zip(table.moves, again.moves, strict=False), 1):
        if one["action"] != other["action"]:
            # Under tight limits an opponent may fault in one match only. That is not the bot's.
            if one["seat"] != table.seat or other.get("stand_in"):
                return None
            return Divergence(table.size, number, one["action"], other["action"])
    return None


USUAL_SEED = "check"
_SUGGESTED_FILE = "fault.json"
_SLOW_START_MS = 100
_NEAR = 0.8  # Of a limit. Another deal or a slower machine may take the rest.


@dataclass(frozen=True)
class Check(Value, Detailed[MatchConfig]):
    bot: str
    passed: bool
    game: str
    options: Options
    limits: Limits
    tables: Rows[Usage]
    repeats: bool | None
    difference: Divergence | None
    warnings: list[str]
    match: str | None
    reproduce: list[str]

    def __bool__(self) -> bool:
        return self.passed


def check(
    space: Workspace,
    config: MatchConfig,
    bot: str,
    params: dict[str, Any],
    sizes: Sequence[int],
    seed: str,
    save: Path | None,
) -> Check:
    for size in sizes:
        config.game.check_players(size)
    pool = space.pool(min(len(sizes), len(usable_cores())))
    contender = space.contender(bot, config.game_name, params)
    watched = contender.watched
    rehearsal = rehearse(pool, config, watched, space.baseline, sizes, seed, space.progress)
    logged, commands, entry = None, [], space.entry_of(contender)
    missed = [miss for each in rehearsal.tables for miss in each.result.seats[each.seat].missed]
    fault = next((each.usage.fault for each in rehearsal.failures), None)
    found = Findings(entry, lambda: bots_python(space.settings), missed, fault)
    remarks = found.account(AUTHOR) + warnings_on(entry, params)
    for failed in rehearsal.failures[:1]:
        if space.log_if_possible(config, seed, failed.spec, failed.result):
            logged = failed.spec.id
        if save:
            save.write_text(json.dumps(failed.record) + "\n")
        source = save or logged or _SUGGESTED_FILE
        if not (save or logged):
            same = [*space.settings_flags(config), *("--seed", seed) * (seed != USUAL_SEED)]
            again = bot, "--seats", failed.size, *same, *param_flags(params), "--save", source
            commands.append(["check", *again])
        commands.append(["debug", source, "--seat", failed.seat, bot])
    if not rehearsal.failures:
        remarks += _preload_advice(space, pool, config, contender, rehearsal)
    unsafe = ["--unsafe-no-sandbox"] * space.unsafe
    return Check(
        bot=contender.label,
        passed=not rehearsal.failures,
        game=config.game_name,
        options=config.options,
        limits=config.limits,
        tables=Rows(table.usage for table in rehearsal.tables),
        repeats=rehearsal.repeats,
        difference=rehearsal.divergence,
        warnings=remarks + _warnings(rehearsal, config),
        match=logged,
        reproduce=[space.command(*words, *unsafe, with_settings=True) for words in commands],
    )._with(config)


def _preload_advice(
    space: Workspace, runner: Runner, config: MatchConfig, bot: Contender, rehearsal: Rehearsal
) -> list[str]:
    start_ms = median(table.usage.start_ms for table in rehearsal.tables)
    moves_ms = median(table.result.seats[table.seat].thinking_ms for table in rehearsal.tables)
    if not bot.program.is_python or start_ms < max(_SLOW_START_MS, moves_ms):
        return []
    listed = space.settings.preload
    loaded = {"numpy", *(".".join(name.split(".")[:end]) for name in listed for end in (1, 2))}
    imports = space.entry_of(bot).snapshot.start.imports
    if not (wanted := [n for n in imports if n not in loaded and not n.startswith("numpy.")]):
        return []
    table = casual_spec(USUAL_SEED, [space.baseline] * config.game.seats[0])
    ((_, (result,)),) = play_all(runner, [Block(0, config, (table,), survey=tuple(wanted))])
    if not result.software:
        return []
    return [
        f"It takes {start_ms:,.0f} ms to start in every match, and {moves_ms:,.0f} ms for all its "
        f"moves. To import its libraries only once, put this line at the top of {SETTINGS_NAME}: "
        f"preload = {json.dumps([*listed, *result.software])}"
    ]


def _warnings(rehearsal: Rehearsal, config: MatchConfig) -> list[str]:
    warnings = []
    if split := rehearsal.divergence:
        warnings.append(
            f"It does not repeat. On the same deal at {split.seats} seats, its move {split.move} "
            f"was {json.dumps(split.first)} and then {json.dumps(split.second)}. So `arena debug` "
            "may not reproduce its matches. Take chance from the match's seed, and count steps "
            "instead of time."
        )
    usages = [table.usage for table in rehearsal.tables if not table.fault]
    for name, limit, used in (
        ("bank_ms", config.limits["bank_ms"], [usage.bank_used_ms for usage in usages]),
        ("start_ms", config.limits["start_ms"], [usage.start_ms for usage in usages]),
        ("memory_mb", config.limits["memory_mb"], [usage.peak_mb for usage in usages]),
    ):
        if max(used, default=0) > _NEAR * limit:
            warnings.append(f"It came near to {name}: {max(used):,.0f} of {limit:,}.")
    return warnings
