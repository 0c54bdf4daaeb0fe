"""Plays one match between seats. No database and no printing."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack

import trio

from arena.errors import HostFailure
from arena.play.game_calls import GameCalls
from arena.play.seat import BotFault, Seat
from arena_protocol.games.base import IllegalAction
from arena_protocol.match import Match
from arena_protocol.record import Record


async def referee(match: Match, seats: Sequence[Seat], sandbox: str, calls: GameCalls) -> Record:
    """Play to the end, whatever the bots do. Raises HostFailure or GameError."""
    try:
        with ExitStack() as cleanup:
            for seat in seats:
                cleanup.callback(seat.close)
            await _start(match, seats)
            await _play(match, seats, calls)
            await _finish(match, seats, calls)
    except OSError as error:
        # No bot can cause one: pipes and signals fail only if the spawner or the host has.
        raise HostFailure(str(error)) from error
    for entry, seat in zip(match.seats, seats, strict=True):
        entry["stderr"] = seat.log()
    with calls:
        return match.record(sandbox)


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


async def _play(match: Match, seats: Sequence[Seat], calls: GameCalls) -> None:
    state = match.state
    while (index := state.to_act) is not None:
        if match.seats[index]["fault"]:
            with calls:
                match.play_stand_in(index)
            continue
        seat = seats[index]
        with calls:
            message = match.act_message(index)
        try:
            answer, ms = await seat.ask(message, match.move_index, match.banks[index])
            with calls:
                match.play(index, answer.action, ms, answer.note)
        except BotFault as fault:
            seat.close()
            match.fault(index, fault.kind, fault.message)
        except IllegalAction as error:
            seat.close()
            match.fault(index, "illegal", str(error))
        if state.to_act != index:
            seat.pause()


async def _finish(match: Match, seats: Sequence[Seat], calls: GameCalls) -> None:
    async def finish(index: int) -> None:
        if not match.seats[index]["fault"]:
            with calls:
                message = match.end_message(index)
            await seats[index].finish(message, match.move_index)

    await _for_each(len(seats), finish)
