"""`play`: a match with a person in one seat, and sandboxed bots in the others."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from itertools import cycle, islice
from random import Random
from typing import Any, Protocol

import trio

from arena.errors import HostFailure, NotFound, Unfit, UsageError
from arena.lab.in_process import LoopThread, open_sandbox
from arena.model.language_models import Ask, Reply
from arena.model.match import PERSON, Block, Contender, MatchConfig, casual_spec
from arena.play.plugins import offer_rules
from arena.play.referee import play_match
from arena.play.seat import MoveIndex
from arena.play.watchdog import GameCalls
from arena.workspace import Workspace
from arena_protocol.games.base import Data, State
from arena_protocol.record import LogEntry, Record
from arena_protocol.wire import Answer


class Person(Protocol):
    def choose(self, message: dict[str, Any], check: Callable[[object], object]) -> Data: ...

    def finish(self, message: dict[str, Any], view: Any) -> None: ...


class PersonSeat:
    """It has no clock. The referee pauses every bot before it asks, so waiting is free."""

    start_ms, peak_kb = 0.0, 0

    def __init__(self, person: Person, loop: LoopThread, state: State, seat: int) -> None:
        self._person, self._ask, self._state, self._seat = person, loop.ask_caller, state, seat

    async def start(self, message: dict[str, Any]) -> None:
        pass

    async def ask(
        self, message: dict[str, Any], move_index: MoveIndex, bank_ms: float
    ) -> tuple[Answer, float]:
        action = await self._ask(lambda: self._person.choose(message, self._state.check))
        return (action, None), 0.0

    def pause(self) -> None:
        pass

    async def finish(self, message: dict[str, Any], move_index: MoveIndex) -> None:
        await self._ask(lambda: self._person.finish(message, self._state.view(self._seat)))

    def close(self) -> None:
        pass

    def log(self) -> list[LogEntry]:
        return []


def lay_table(
    space: Workspace,
    config: MatchConfig,
    bots: Sequence[str],
    seats: int | None,
    seat: int,
    seed: str,
) -> list[Contender]:
    """PERSON at `seat`, among the bots named, or else some of those enrolled."""
    if seats is None:
        enough = bots and len(bots) + 1 >= config.game.seats[0]
        seats = len(bots) + 1 if enough else space.table_size(config)
    config.game.check_players(seats)
    if len(bots) >= seats:
        raise UsageError(f"You and {len(bots)} bots need {len(bots) + 1} seats, not {seats}.")
    if not 0 <= seat < seats:
        raise UsageError(f"This table has seats 0 to {seats - 1}, not {seat}.")
    home = space.ensure_home()
    rivals = [space.contender(bot, config.game_name) for bot in bots]
    if not rivals:
        active = [
            each.version
            for each in home.store.bots.enrolments(config.game_name)
            if each.active and not any(each.version.models)
        ]
        if not active:
            raise NotFound(f"No enrolled bot plays {config.game.title}. Name one, or submit one.")
        rivals = list(map(home.contender, Random(seed).sample(active, min(seats - 1, len(active)))))
    table = list(islice(cycle(rivals), seats - 1))
    return [*table[:seat], PERSON, *table[seat:]]


def play_with_person(
    space: Workspace, config: MatchConfig, table: Sequence[Contender], seed: str, person: Person
) -> Record:
    """The match is logged, unless `person` leaves it by raising."""
    sandbox, spec = open_sandbox(space), casual_spec(seed, table)
    offer_rules(sandbox, config.game_name)
    with closing(LoopThread(space.progress)) as loop:
        seat_person = partial(PersonSeat, person, loop)

        async def consult(ask: Ask) -> Reply:
            coming = await loop.ask_caller(lambda: space.desk.start(Block(0, config, (spec,)), ask))
            reply = await trio.to_thread.run_sync(coming.result, abandon_on_cancel=True)
            if isinstance(reply, HostFailure):
                raise reply
            return reply

        try:
            result = loop.run(
                lambda: play_match(sandbox, config, spec, GameCalls(), seat_person, consult)
            )
        except Unfit as error:
            raise error.as_error() from None
    space.home.store.matches.store_casual(config, seed, spec, result)
    return result.record
