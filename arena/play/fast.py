"""Plays a table in one confined process, for bots that their author trusts."""

import os
import select
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from time import monotonic
from typing import Any

import msgpack

from arena.model.match import Contender, MatchConfig, MatchResult, MatchSpec
from arena.play.fast_table import LOGS, RECORD, UNABLE
from arena.play.referee import match_result
from arena.play.seat import GRACE_MS, BotLog
from arena.sandbox.launcher import Sandbox
from arena.sandbox.process import Process
from arena.sandbox.spec import Driver
from arena_protocol.columns import Columns
from arena_protocol.options import Limits
from arena_protocol.record import MAX_RECORD_BYTES

_LOOK_MS = 10


class _GaveUp(Exception):
    """The text says why. With a seat, that bot is the cause."""

    def __init__(self, why: str, seat: int | None = None) -> None:
        super().__init__(why)
        self.seat = seat


def play_fast(
    sandbox: Sandbox, config: MatchConfig, spec: MatchSpec, separately: Callable[[], MatchResult]
) -> tuple[MatchResult, list[str]]:
    """The result, which may be of separate processes after all, and warnings."""
    if sandbox.spec.kind == "seatbelt":
        return separately(), ["Warning: --fast needs Linux, so seats are separate processes."]
    if unable := [_cannot_join(bot, why) for bot in spec.seats if (why := _obstacle(bot))]:
        return separately(), unable
    try:
        return _play(sandbox, config, spec)
    except _GaveUp as error:
        why, seat = str(error), error.seat
    result = separately()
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


def _play(sandbox: Sandbox, config: MatchConfig, spec: MatchSpec) -> tuple[MatchResult, list[str]]:
    began, limits = monotonic(), config.limits
    match = {
        "game": config.game.name,
        "rules_version": config.rules_version,
        "options": config.options,
        "limits": limits,
        "players": [bot.player for bot in spec.seats],
        "key": spec.key,
    }
    programs = [bot.program for bot in spec.seats]
    driver = Driver("arena.play.fast_table.table", config.game.name)
    memory_mb = limits["memory_mb"] * len(programs)
    process, folders = sandbox.spawn_together(programs, memory_mb, driver, match)
    try:
        process.block_until_confined()
        table = _Table(process, folders)
        table.follow(max(limits["start_ms"], limits["move_ms"] + limits["bank_ms"]) + GRACE_MS)
        peak_kb = process.kill().peak_kb
    finally:
        process.close()
    if peak_kb > process.memory_mb << 10:
        raise _GaveUp(_swelled(process))
    record = table.finished_record()
    record.head.update(id=spec.id, sandbox=sandbox.spec.kind, fast=True)
    usage = [(ms, peak_kb) for ms in table.start_ms]
    return match_result(record, spec.key, usage, began), [
        f"Warning: {spec.seats[seat].label} ran out of time. That is a fault only without --fast."
        for seat in _overdrawn(record, limits)
    ]


def _overdrawn(record: Columns, limits: Limits) -> list[int]:
    allowed, banked = limits["move_ms"] * 100, Counter[int]()
    if max(record.times, default=0) > allowed:
        for seat, time in zip(record.seats, record.times, strict=True):
            banked[seat] += max(0, time - allowed)
    return [seat for seat, used in banked.items() if used > limits["bank_ms"] * 100]


def _swelled(process: Process) -> str:
    return f"passed {process.memory_mb:,} MB, or its limit on threads or files"


class _Table:
    """The arena's side of the process."""

    def __init__(self, process: Process, folders: list[str]) -> None:
        self._process = process
        self._logs = [BotLog(folder) for folder in folders]
        self._native = BotLog(process.folder)
        """What went past `sys.stdout` and `sys.stderr`, and so has no seat."""
        self._unpacker = msgpack.Unpacker(read_size=65_536, max_buffer_size=MAX_RECORD_BYTES)
        self._record: Columns | None = None
        self._stalled_ms = 0.0
        self.start_ms: list[float] = []

    def follow(self, patience_ms: int) -> None:
        """Until the process ends. It may take `patience_ms` over one step, and a grace after."""
        process, poller = self._process, select.poll()
        for pipe in (process.stdout, process.stderr):
            poller.register(pipe, select.POLLIN)
        looked, cpu = monotonic(), 0.0
        while self._stalled_ms <= (GRACE_MS if self._record else patience_ms):
            for pipe, _ in poller.poll(_LOOK_MS):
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
            if (elapsed := (monotonic() - looked) * 1000) >= _LOOK_MS:
                reading, before, cpu = process.usage.read(), cpu, process.usage.cpu_ms()
                if process.breach(reading):
                    raise _GaveUp(_swelled(process))
                # Neither waiting for a core nor a suspended arena makes a hang.
                asleep = 0.0 if reading.working else min(elapsed, 2 * _LOOK_MS)
                self._stalled_ms += max(cpu - before, asleep)
                looked = monotonic()
        if not self._record:
            raise _GaveUp(f"hung for {patience_ms / 1000:g} s")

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
        except (ValueError, TypeError, LookupError, msgpack.UnpackException):
            raise _GaveUp("had its pipe written to by a bot") from None

    def _take(self, kind: str, first: Any, second: Any) -> None:
        if kind == LOGS:
            for seat, round_index, move, data in first:
                self._logs[seat].add((round_index, move), data)
            if second:
                self._stalled_ms = 0.0
        elif kind == RECORD:
            self._record, self.start_ms, self._stalled_ms = Columns(*first), second, 0.0
        elif kind != UNABLE:
            raise ValueError(kind)
        elif not self._record:
            raise _GaveUp(second, first)

    def finished_record(self) -> Columns:
        assert self._record
        for seat, log in zip(self._record.head["seats"], self._logs, strict=True):
            seat["stderr"] = log.entries()
            if (fault := seat["fault"]) and fault["kind"] == "crash":
                fault["message"] += f"\n{log.last_words()}"
        return self._record
