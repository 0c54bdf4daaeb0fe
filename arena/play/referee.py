"""Plays one match between seats. No database and no printing."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from time import monotonic

import trio

from arena.errors import HostFailure
from arena.model.language_models import uses_of
from arena.model.match import PERSON, MatchConfig, MatchResult, MatchSpec, SeatResult, seal
from arena.model.packing import line_of, pack_columns
from arena.play.models.seat_calls import Consult, SeatCalls
from arena.play.seat import BotFault, BotSeat, Seat
from arena.play.watchdog import GameCalls
from arena.sandbox.launcher import Sandbox
from arena_protocol.asking import usage_of
from arena_protocol.columns import Columns, to_columns
from arena_protocol.games.base import IllegalAction, State
from arena_protocol.match import Match, Opening
from arena_protocol.scoring import counted_scores
from arena_protocol.wire import fault_kind


async def play_match(
    sandbox: Sandbox,
    config: MatchConfig,
    spec: MatchSpec,
    calls: GameCalls,
    seat_person: Callable[[State, int], Seat] | None = None,
    consult: Consult | None = None,
) -> MatchResult:
    """Play to the end, whatever the bots do. Raises HostFailure or GameError.

    `seat_person` makes the seat of PERSON, if the table has one.
    """
    began, players = monotonic(), [contender.player for contender in spec.seats]
    with calls:
        match = Match.deal(config.game, config.options, config.limits, players, spec.key)
    match.follow(spec.opening or Opening())
    asked = [SeatCalls(consult, spec, number, match.opening) for number in range(len(players))]
    seats = [
        seat_person(match.state, number)
        if seat_person and contender is PERSON
        else BotSeat(sandbox, contender.program, config.limits, asked[number].answer)
        for number, contender in enumerate(spec.seats)
    ]
    try:
        with ExitStack() as cleanup:
            for seat in seats:
                cleanup.callback(seat.close)
            sandbox.expect([each.program for each in spec.seats if each is not PERSON])
            await _start(match, seats)
            await play_turns(match, dict(enumerate(seats)), calls)
            await _finish(match, seats, calls)
    except OSError as error:
        # No bot can cause one: pipes and signals fail only if the spawner or the host has.
        raise HostFailure(str(error)) from error
    for entry, seat, own_calls in zip(match.seats, seats, asked, strict=True):
        entry["stderr"] = seat.log()
        if own_calls.calls:
            entry["calls"], entry["usage"] = own_calls.calls, usage_of(own_calls.calls)
    with calls:
        record = match.record(sandbox.spec.kind)
    record["id"] = spec.id
    usage = [(seat.start_ms, seat.peak_kb) for seat in seats]
    result = match_result(to_columns(record), spec.key, usage, began)
    told = (
        replace(
            own, missed=seat.missed(), used_ms=seat.used_ms, models=uses_of(made.calls, own.moves)
        )
        if isinstance(seat, BotSeat)
        else own
        for own, seat, made in zip(result.seats, seats, asked, strict=True)
    )
    return replace(result, seats=tuple(told))


async def _for_each(count: int, work: Callable[[int], Awaitable[None]]) -> None:
    try:
        async with trio.open_nursery() as nursery:
            for index in range(count):
                nursery.start_soon(work, index)
    except BaseExceptionGroup as group:
        raise group.exceptions[0] from None


async def _start(match: Match, seats: Sequence[Seat]) -> None:
    async def start(index: int) -> None:
        try:
            await seats[index].start(match.start_message(index))
        except BotFault as fault:
            seats[index].close()
            match.fault(index, fault.kind, fault.message, at_start=True)

    await _for_each(len(seats), start)


async def play_turns(match: Match, seats: Mapping[int, Seat], calls: GameCalls) -> None:
    """The turn loop for bots in other processes. It runs for as long as one of these is to act."""
    state, count = match.state, calls.count
    while (index := state.to_act) is not None and index in seats:
        if match.due_faults:
            for faulted in match.repeat_faults():
                seats[faulted].close()
        if match.seats[index]["fault"]:
            with calls:
                match.play_stand_in(index)
            continue
        seat = seats[index]
        count[0] += 1  # As `with calls` does, which is too slow for every move.
        try:
            message = match.act_message(index, type(seat) is BotSeat)
        finally:
            count[0] += 1
        try:
            (action, note), ms = await seat.ask(message, match.move_index, match.banks[index])
            count[0] += 1
            try:
                match.play(index, action, ms, note)
            finally:
                count[0] += 1
        except BotFault as fault:
            seat.close()
            match.fault(index, fault.kind, fault.message)
        except IllegalAction as error:
            seat.close()
            match.fault(index, fault_kind(error), str(error))
        if state.to_act != index:
            seat.pause()


async def _finish(match: Match, seats: Sequence[Seat], calls: GameCalls) -> None:
    async def finish(index: int) -> None:
        if not match.seats[index]["fault"]:
            with calls:
                message = match.end_message(index)
            await seats[index].finish(message, match.move_index)

    await _for_each(len(seats), finish)


def match_result(
    columns: Columns, key: bytes, usage: list[tuple[float, int]], began: float
) -> MatchResult:
    """`usage` is each seat's start-up time and peak memory."""
    head, packed = columns.head, pack_columns(columns)
    times: list[list[int]] = [[] for _ in usage]
    for seat, time in zip(columns.seats, columns.times, strict=True):
        times[seat].append(time)
    faults = [seat["fault"]["kind"] if seat["fault"] else None for seat in head["seats"]]
    seats = tuple(
        SeatResult(seat["rank"], fault, len(own), sum(own) / 100, *used, score)
        for seat, fault, own, used, score in zip(
            head["seats"], faults, times, usage, counted_scores(head), strict=True
        )
    )
    return MatchResult(packed, seal(packed, key), seats, monotonic() - began, line_of(columns))
