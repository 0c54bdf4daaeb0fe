"""Plays tables in one confined process, for bots that their author trusts.

A deal goes to the first of these that can play it: the process that is kept from deal to deal, a
process for that deal alone, and separate processes.
"""

import os
import select
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import msgpack

from arena.errors import HostFailure
from arena.model.match import Block, Contender, MatchConfig, MatchResult, MatchSpec
from arena.play.fast_table import LOGS, OVER, RECORD, UNABLE
from arena.play.referee import match_result
from arena.play.seat import GRACE_MS, BotLog
from arena.sandbox.launcher import Sandbox
from arena.sandbox.process import Process
from arena.sandbox.program import Program
from arena.sandbox.spec import Driver
from arena_protocol.columns import Columns
from arena_protocol.options import Limits
from arena_protocol.record import MAX_RECORD_BYTES

_LOOK_MS = 50
_MOST_PROGRAMS = 200  # A process opens each one's folder while it is being confined.
_WORTH_KEEPING, _LONGEST_PAUSE = 8, 256  # In matches.
_CALM_MATCHES = 16
_QUICK_SECONDS = 0.2  # Beside a longer match, a thorough check costs little.


class _GaveUp(Exception):
    """The text says why. With a seat, that bot is the cause."""

    def __init__(self, why: str, seat: int | None = None) -> None:
        super().__init__(why)
        self.seat = seat


class _Hung(_GaveUp):
    pass


class _Played(NamedTuple):
    record: Columns
    start_ms: list[float]
    peak_kb: int
    libraries: list[str]
    """Those that its bots imported."""
    seconds: float

    @property
    def crashed(self) -> list[int]:
        faults = [seat["fault"] for seat in self.record.head["seats"]]
        return [at for at, fault in enumerate(faults) if fault and fault["kind"] == "crash"]


def play_fast(
    sandbox: Sandbox, block: Block, separately: Callable[[MatchSpec], MatchResult]
) -> list[tuple[MatchResult, list[str]]]:
    """Each result, which may be of separate processes after all, with its warnings."""
    if not isinstance(keeper := sandbox.kept, _Keeper):
        keeper = sandbox.kept = _Keeper(sandbox)
    try:
        if run := keeper.play_run(block):
            return [_result(sandbox, block.config, *pair) for pair in run]
        return [_play_one(sandbox, keeper, block, spec, separately) for spec in block.specs]
    except BaseException:
        keeper.close()  # It may be in the middle of a match.
        raise


def _play_one(
    sandbox: Sandbox,
    keeper: "_Keeper",
    block: Block,
    spec: MatchSpec,
    separately: Callable[[MatchSpec], MatchResult],
) -> tuple[MatchResult, list[str]]:
    if sandbox.spec.kind == "seatbelt":
        return separately(spec), ["Warning: --fast needs Linux, so seats are separate processes."]
    if unable := [_cannot_join(bot, why) for bot in spec.seats if (why := _obstacle(bot))]:
        return separately(spec), unable
    try:
        return _result(sandbox, block.config, spec, keeper.play(block, spec))
    except _GaveUp as error:
        why, seat = str(error), error.seat
    result = separately(spec)
    if seat is None:
        return result, [f"Warning: a --fast table {why}. Such a deal is played again without it."]
    if result.seats[seat].fault and not result.seats[seat].start_ms:
        return result, []  # It does not start by itself either, and its fault says why.
    return result, [_cannot_join(spec.seats[seat], why)]


def _obstacle(bot: Contender) -> str:
    if not bot.program.is_python:
        return "it is not written in Python"
    if not bot.program.startup.calls_run:
        return "it does not leave its messages to run(act)"
    return "seats would share its native code" if _has_native_code(bot.program.folder) else ""


@lru_cache(maxsize=256)
def _has_native_code(folder: str) -> bool:
    return any(".so" in path.suffixes for path in Path(folder).rglob("*"))


def _cannot_join(bot: Contender, why: str) -> str:
    return (
        f"Warning: {bot.label} cannot join a --fast table: {why}. "
        "Its matches are played in separate processes."
    )


def _result(
    sandbox: Sandbox, config: MatchConfig, spec: MatchSpec, played: _Played
) -> tuple[MatchResult, list[str]]:
    record = played.record
    record.head.update(id=spec.id, sandbox=sandbox.spec.kind, fast=True)
    usage = [(ms, played.peak_kb) for ms in played.start_ms]
    return match_result(record, spec.key, usage, monotonic() - played.seconds), [
        f"Warning: {spec.seats[seat].label} ran out of time. That is a fault only without --fast."
        for seat in _overdrawn(record, config.limits)
    ]


def _overdrawn(record: Columns, limits: Limits) -> list[int]:
    allowed, banked = limits["move_ms"] * 100, Counter[int]()
    if max(record.times, default=0) > allowed:
        for seat, time in zip(record.seats, record.times, strict=True):
            banked[seat] += max(0, time - allowed)
    return [seat for seat, used in banked.items() if used > limits["bank_ms"] * 100]


def _swelled(process: Process) -> str:
    return f"passed {process.memory_mb:,} MB, or its limit on threads or files"


class _Keeper:
    """Keeps a process from one deal to the next, and knows what the next process should hold."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._table: _Table | None = None
        self._programs: dict[Program, None] = {}
        self._libraries: dict[str, None] = {}
        self._crashers: set[Program] = set()
        self._pause = self._last_pause = 1
        """So many deals get a process each. The first shows what the bots import."""

    def close(self) -> None:
        table, self._table = self._table, None
        if table:
            with suppress(HostFailure):  # It has then ended with its fork server.
                table.close()

    def play_run(self, block: Block) -> list[tuple[MatchSpec, _Played]]:
        """All its matches or none, with one thorough check after the last, not one after each."""
        table, config, specs = self._table, block.config, block.specs
        if not table or table.calm < _CALM_MATCHES or table.seconds > _QUICK_SECONDS:
            return []
        places = [table.places_for(config, spec) for spec in specs]
        if not all(places):
            return []
        run = []
        with suppress(_GaveUp):
            for spec, played in zip(specs, table.play_all(config, specs, places), strict=True):
                if not table.stays or self._has_new_crash(spec, played):
                    break
                run.append((spec, played))
            else:
                each = sum(played.seconds for _, played in run) / len(run)  # They arrive together.
                run = [(spec, played._replace(seconds=each)) for spec, played in run]
                return run if table.calm else []
        self.close()
        return []

    def _has_new_crash(self, spec: MatchSpec, played: _Played) -> bool:
        return any(spec.seats[at].program not in self._crashers for at in played.crashed)

    def play(self, block: Block, spec: MatchSpec) -> _Played:
        # With no sandbox, a bot can change its own files.
        if self._pause or self._sandbox.spec.kind == "none":
            self._pause = max(0, self._pause - 1)
            return self._play_alone(block.config, spec)
        try:
            played = self._play_kept(block, spec)
        except _GaveUp as error:
            self._start_again()
            if isinstance(error, _Hung):
                raise
            return self._play_alone(block.config, spec)
        if not self._has_new_crash(spec, played):
            return played
        # No bot is blamed for what an earlier match may have left in a library.
        alone = self._play_alone(block.config, spec)
        if alone.crashed != played.crashed:
            self._start_again()
        return alone

    def _play_alone(self, config: MatchConfig, spec: MatchSpec) -> _Played:
        programs = [bot.program for bot in spec.seats]
        with closing(_Table(self._sandbox, config, programs, len(programs))) as table:
            played = table.play(config, spec, range(len(programs)))
        self._libraries |= dict.fromkeys(played.libraries)
        self._crashers.update(programs[at] for at in played.crashed)
        return played

    def _play_kept(self, block: Block, spec: MatchSpec) -> _Played:
        config, seats = block.config, len(spec.seats)
        places = self._table.places_for(config, spec) if self._table else []
        if not self._table or not places:
            self.close()
            if len(self._programs) > _MOST_PROGRAMS:
                self._programs, self._libraries = {}, {}
            self._programs |= {bot.program: None for bot in block.contenders if not _obstacle(bot)}
            programs, libraries = list(self._programs), list(self._libraries)
            self._table = _Table(self._sandbox, config, programs, seats, libraries)
            places = [programs.index(bot.program) for bot in spec.seats]
        played = self._table.play(config, spec, places)
        if self._table.played == _WORTH_KEEPING:
            self._last_pause = 1
        if not self._table.stays:
            if self._libraries.keys() >= {*played.libraries}:
                self._give_pause()
            self._libraries |= dict.fromkeys(played.libraries)
            self.close()
        return played

    def _start_again(self) -> None:
        """The trouble may have come from a bot or a library that is not at this table."""
        self._give_pause()
        self.close()
        self._programs, self._libraries = {}, {}

    def _give_pause(self) -> None:
        """A process costs more to start if it is to be kept, so that is tried ever less often."""
        if not self._table or self._table.played < _WORTH_KEEPING:
            self._pause = self._last_pause = min(2 * self._last_pause, _LONGEST_PAUSE)


class _Table:
    """The arena's side of the process."""

    def __init__(
        self,
        sandbox: Sandbox,
        config: MatchConfig,
        programs: list[Program],
        seats: int,
        libraries: list[str] | None = None,
    ) -> None:
        """With `libraries` to import first, it stays for more matches if it can."""
        self.played, self.stays = 0, False
        self.calm = 0
        """The matches since it last found a change of a new kind."""
        self.seconds = 0.0
        """Of CPU, for each of its last matches."""
        self._made_for = config.game_name, config.limits["memory_mb"], seats
        self._places = {program: at for at, program in enumerate(programs)}
        self._unsent = b""
        self._unpacker = msgpack.Unpacker(read_size=65_536, max_buffer_size=MAX_RECORD_BYTES)
        self._process, self._folders = sandbox.spawn_together(
            programs,
            config.limits["memory_mb"] * seats,
            Driver("arena.play.fast_table.driver", config.game.name),
            {"seats": seats, "kept": libraries is not None, "libraries": libraries},
        )
        self.close = self._process.close
        try:
            self._process.block_until_confined()
        except BaseException:
            self.close()
            raise

    def places_for(self, config: MatchConfig, spec: MatchSpec) -> list[int]:
        """Each seat's among its programs, or none if it cannot play this match."""
        if self._made_for == (config.game_name, config.limits["memory_mb"], len(spec.seats)):
            with suppress(KeyError):
                return [self._places[bot.program] for bot in spec.seats]
        return []

    def play(self, config: MatchConfig, spec: MatchSpec, places: Sequence[int]) -> _Played:
        (played,) = self.play_all(config, [spec], [places])
        return played

    def play_all(
        self, config: MatchConfig, specs: Sequence[MatchSpec], places: Sequence[Sequence[int]]
    ) -> Iterator[_Played]:
        """The process is checked thoroughly after the last. Go on only while it `stays`."""
        rules = {
            "game": config.game_name,
            "rules_version": config.rules_version,
            "options": config.options,
            "limits": config.limits,
        }
        for number, (spec, own) in enumerate(zip(specs, places, strict=True), 1):
            orders = {
                "players": [bot.player for bot in spec.seats],
                "programs": list(own),
                "key": spec.key,
                "thorough": number == len(specs),
            }
            self._unsent += msgpack.packb(rules | orders, unicode_errors="surrogateescape")
        cpu_ms = self._process.usage.cpu_ms()
        for own in places:
            yield self._next_match(config.limits, own)
        if self.stays:
            self.seconds = (self._process.usage.cpu_ms() - cpu_ms) / 1000 / len(specs)

    def _next_match(self, limits: Limits, places: Sequence[int]) -> _Played:
        process, began = self._process, monotonic()
        self._logs = [BotLog(self._folders[at]) for at in places]
        self._native = BotLog(process.folder)
        """What went past `sys.stdout` and `sys.stderr`, and so has no seat."""
        self._record: Columns | None = None
        self._start_ms: list[float] = []
        self._libraries: list[str] | None = None
        """Known once the match is over."""
        self._stalled_ms, self._peak_kb, self.stays = 0.0, 0, False
        patience_ms = max(limits["start_ms"], limits["move_ms"] + limits["bank_ms"]) + GRACE_MS
        self._follow(patience_ms)
        peak_kb = self._peak_kb if self.stays else process.kill().peak_kb
        if peak_kb > process.memory_mb << 10:
            raise _GaveUp(_swelled(process))
        self.played += 1
        record, libraries = self._finished_record(), self._libraries or []
        return _Played(record, self._start_ms, peak_kb, libraries, monotonic() - began)

    def _send(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._process.stdin, self._unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # Its other pipe will say why.
            self._unsent = b""

    def _follow(self, patience_ms: int) -> None:
        """Until the match is over. It may take `patience_ms` over one step, and a grace after."""
        self._hear(b"")  # It may have come with the last.
        if self._libraries is not None:
            return
        process, poller = self._process, select.poll()
        for pipe in (process.stdout, process.stderr):
            poller.register(pipe, select.POLLIN)
        looked, cpu = monotonic(), process.usage.cpu_ms()
        while self._stalled_ms <= (GRACE_MS if self._record else patience_ms):
            if self._unsent:
                self._send()
            for pipe, _ in poller.poll(1 if self._unsent else _LOOK_MS):
                data = os.read(pipe, 65_536)
                if pipe == process.stdout:
                    if not data:
                        self._require_record()
                        return
                    self._hear(data)
                elif data:
                    self._native.add((0, 0), data)
                else:
                    poller.unregister(pipe)
            if self._libraries is not None:
                return
            if (elapsed := (monotonic() - looked) * 1000) >= _LOOK_MS:
                reading, before, cpu = process.usage.read(), cpu, process.usage.cpu_ms()
                if process.breach(reading):
                    raise _GaveUp(_swelled(process))
                # Neither waiting for a core nor a suspended arena makes a hang.
                asleep = 0.0 if reading.working else min(elapsed, 2 * _LOOK_MS)
                self._stalled_ms += max(cpu - before, asleep)
                looked = monotonic()
        if not self._record:
            raise _Hung(f"hung for {patience_ms / 1000:g} s")

    def _require_record(self) -> None:
        if not self._record:
            with suppress(BlockingIOError):
                self._native.add((0, 0), os.read(self._process.stderr, 1 << 20))
            words = self._native.last_words().rpartition("\n")[2].rstrip(".")
            raise _GaveUp(f"died ({words:.200})" if words else "died")

    def _hear(self, data: bytes) -> None:
        try:
            self._unpacker.feed(data)
            for message in self._unpacker:
                self._take(*message)
                if self._libraries is not None:
                    return
        except (ValueError, TypeError, LookupError, msgpack.UnpackException):
            raise _GaveUp("had its pipe written to by a bot") from None

    def _take(self, kind: str, first: Any, second: Any, *more: Any) -> None:
        if kind == LOGS:
            for seat, round_index, move, data in first:
                self._logs[seat].add((round_index, move), data)
            if second:
                self._stalled_ms = 0.0
        elif kind == RECORD:
            self._record, self._start_ms, self._stalled_ms = Columns(*first), second, 0.0
        elif kind == OVER and self._record:
            self._libraries, self._peak_kb, (self.stays, surprised) = first, second, more
            self.calm = 0 if surprised else self.calm + 1
        elif kind != UNABLE:
            raise ValueError(kind)
        elif not self._record:
            raise _GaveUp(second, first)

    def _finished_record(self) -> Columns:
        assert self._record
        for seat, log in zip(self._record.head["seats"], self._logs, strict=True):
            seat["stderr"] = log.entries()
            if (fault := seat["fault"]) and fault["kind"] == "crash":
                fault["message"] += f"\n{log.last_words()}"
        return self._record
