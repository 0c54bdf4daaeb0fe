"""Plays tables in one confined process, for bots that their author trusts.

A deal goes to the first of these that can play it: the process that is kept from deal to deal, a
process for that deal alone, and separate processes.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from time import monotonic

from arena.errors import HostFailure
from arena.model.match import Block, Contender, MatchConfig, MatchResult, MatchSpec
from arena.play.fast_process import FastProcess, GaveUp, Hung, Played
from arena.play.referee import match_result
from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import Program
from arena_protocol.columns import Columns
from arena_protocol.options import Limits

_MOST_PROGRAMS = 200  # A process opens each one's folder while it is being confined.
_WORTH_KEEPING, _LONGEST_PAUSE = 8, 256  # In matches.
_CALM_MATCHES = 16
_QUICK_SECONDS = 0.2  # Beside a longer match, a thorough check costs little.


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
    except GaveUp as error:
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
    sandbox: Sandbox, config: MatchConfig, spec: MatchSpec, played: Played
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


class _Keeper:
    """Keeps a process from one deal to the next, and knows what the next process should hold."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._process: FastProcess | None = None
        self._programs: dict[Program, None] = {}
        self._libraries: dict[str, bool] = {}
        self._crashers: set[Program] = set()
        self._pause = self._last_pause = 1
        """So many deals get a process each. The first shows what the bots import."""

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(HostFailure):  # It has then ended with its fork server.
                process.close()

    def play_run(self, block: Block) -> list[tuple[MatchSpec, Played]]:
        """All its matches or none, with one thorough check after the last, not one after each."""
        process, config, specs = self._process, block.config, block.specs
        if not process or process.calm < _CALM_MATCHES or process.seconds > _QUICK_SECONDS:
            return []
        places = [process.places_for(config, spec) for spec in specs]
        if not all(places):
            return []
        run = []
        with suppress(GaveUp):
            for spec, played in zip(specs, process.play_all(config, specs, places), strict=True):
                if not process.stays or self._has_new_crash(spec, played):
                    break
                run.append((spec, played))
            else:
                each = sum(played.seconds for _, played in run) / len(run)  # They arrive together.
                run = [(spec, played._replace(seconds=each)) for spec, played in run]
                return run if process.calm else []
        self.close()
        return []

    def _has_new_crash(self, spec: MatchSpec, played: Played) -> bool:
        return any(spec.seats[at].program not in self._crashers for at in played.crashed)

    def play(self, block: Block, spec: MatchSpec) -> Played:
        # With no sandbox, a bot can change its own files.
        if self._pause or self._sandbox.spec.kind == "none":
            self._pause = max(0, self._pause - 1)
            return self._play_alone(block.config, spec)
        try:
            played = self._play_kept(block, spec)
        except GaveUp as error:
            self._start_again()
            if isinstance(error, Hung):
                raise
            return self._play_alone(block.config, spec)
        if not self._has_new_crash(spec, played):
            return played
        # No bot is blamed for what an earlier match may have left in a library.
        alone = self._play_alone(block.config, spec)
        if alone.crashed != played.crashed:
            self._start_again()
        return alone

    def _play_alone(self, config: MatchConfig, spec: MatchSpec) -> Played:
        programs = [bot.program for bot in spec.seats]
        with closing(FastProcess(self._sandbox, config, programs, len(programs))) as process:
            played = process.play(config, spec, range(len(programs)))
        self._learn_libraries(played)
        self._crashers.update(programs[at] for at in played.crashed)
        return played

    def _play_kept(self, block: Block, spec: MatchSpec) -> Played:
        config, seats = block.config, len(spec.seats)
        places = self._process.places_for(config, spec) if self._process else []
        if not self._process or not places:
            self.close()
            if len(self._programs) > _MOST_PROGRAMS:
                self._programs, self._libraries = {}, {}
            self._programs |= {bot.program: None for bot in block.contenders if not _obstacle(bot)}
            programs = list(self._programs)
            self._process = FastProcess(self._sandbox, config, programs, seats, self._libraries)
            places = [programs.index(bot.program) for bot in spec.seats]
        played = self._process.play(config, spec, places)
        if self._process.played == _WORTH_KEEPING:
            self._last_pause = 1
        if not self._process.stays:
            if self._libraries.keys() >= {*played.libraries}:
                self._give_pause()
            self._learn_libraries(played)
            self.close()
        return played

    def _learn_libraries(self, played: Played) -> None:
        for name, is_late in played.libraries.items():
            self._libraries[name] = is_late or self._libraries.get(name, False)

    def _start_again(self) -> None:
        """The trouble may have come from a bot or a library that is not at this table."""
        self._give_pause()
        self.close()
        self._programs, self._libraries = {}, {}

    def _give_pause(self) -> None:
        """A process costs more to start if it is to be kept, so that is tried ever less often."""
        if not self._process or self._process.played < _WORTH_KEEPING:
            self._pause = self._last_pause = min(2 * self._last_pause, _LONGEST_PAUSE)
