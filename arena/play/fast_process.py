"""The arena's side of a process that plays whole tables."""

import os
import select
from collections.abc import Iterator, Sequence
from contextlib import suppress
from time import monotonic
from typing import Any, NamedTuple

import msgpack

from arena.model.match import MatchConfig, MatchSpec
from arena.play.fast_table import LOGS, OVER, RECORD, UNABLE
from arena.play.seat import GRACE_MS, BotLog
from arena.sandbox.launcher import Sandbox
from arena.sandbox.process import Process
from arena.sandbox.program import Program
from arena.sandbox.spec import Driver
from arena_protocol.columns import Columns
from arena_protocol.options import Limits
from arena_protocol.record import MAX_RECORD_BYTES

_LOOK_MS = 50


class GaveUp(Exception):
    """The text says why. With a seat, that bot is the cause."""

    def __init__(self, why: str, seat: int | None = None) -> None:
        super().__init__(why)
        self.seat = seat


class Hung(GaveUp):
    pass


class Played(NamedTuple):
    record: Columns
    start_ms: list[float]
    peak_kb: int
    libraries: dict[str, bool]
    """Those that its bots imported, and whether that was after the seeding of `random`."""
    seconds: float

    @property
    def crashed(self) -> list[int]:
        faults = [seat["fault"] for seat in self.record.head["seats"]]
        return [at for at, fault in enumerate(faults) if fault and fault["kind"] == "crash"]


def _swelled(process: Process) -> str:
    return f"passed {process.memory_mb:,} MB, or its limit on threads or files"


class FastProcess:
    def __init__(
        self,
        sandbox: Sandbox,
        config: MatchConfig,
        programs: list[Program],
        seats: int,
        libraries: dict[str, bool] | None = None,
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

    def play(self, config: MatchConfig, spec: MatchSpec, places: Sequence[int]) -> Played:
        (played,) = self.play_all(config, [spec], [places])
        return played

    def play_all(
        self, config: MatchConfig, specs: Sequence[MatchSpec], places: Sequence[Sequence[int]]
    ) -> Iterator[Played]:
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

    def _next_match(self, limits: Limits, places: Sequence[int]) -> Played:
        process, began = self._process, monotonic()
        self._logs = [BotLog(self._folders[at]) for at in places]
        self._native = BotLog(process.folder)
        """What went past `sys.stdout` and `sys.stderr`, and so has no seat."""
        self._record: Columns | None = None
        self._start_ms: list[float] = []
        self._libraries: dict[str, bool] | None = None
        """Known once the match is over."""
        self._stalled_ms, self._peak_kb, self.stays = 0.0, 0, False
        patience_ms = max(limits["start_ms"], limits["move_ms"] + limits["bank_ms"]) + GRACE_MS
        self._follow(patience_ms)
        peak_kb = self._peak_kb if self.stays else process.kill().peak_kb
        if peak_kb > process.memory_mb << 10:
            raise GaveUp(_swelled(process))
        self.played += 1
        record = self._finished_record()
        return Played(record, self._start_ms, peak_kb, self._libraries or {}, monotonic() - began)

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
                    raise GaveUp(_swelled(process))
                # Neither waiting for a core nor a suspended arena makes a hang.
                asleep = 0.0 if reading.working else min(elapsed, 2 * _LOOK_MS)
                self._stalled_ms += max(cpu - before, asleep)
                looked = monotonic()
        if not self._record:
            raise Hung(f"hung for {patience_ms / 1000:g} s")

    def _require_record(self) -> None:
        if not self._record:
            with suppress(BlockingIOError):
                self._native.add((0, 0), os.read(self._process.stderr, 1 << 20))
            words = self._native.last_words().rpartition("\n")[2].rstrip(".")
            raise GaveUp(f"died ({words:.200})" if words else "died")

    def _hear(self, data: bytes) -> None:
        try:
            self._unpacker.feed(data)
            for message in self._unpacker:
                self._take(*message)
                if self._libraries is not None:
                    return
        except (ValueError, TypeError, LookupError, msgpack.UnpackException):
            raise GaveUp("had its pipe written to by a bot") from None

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
            raise GaveUp(second, first)

    def _finished_record(self) -> Columns:
        assert self._record
        for seat, log in zip(self._record.head["seats"], self._logs, strict=True):
            seat["stderr"] = log.entries()
            if (fault := seat["fault"]) and fault["kind"] == "crash":
                fault["message"] += f"\n{log.last_words()}"
        return self._record
