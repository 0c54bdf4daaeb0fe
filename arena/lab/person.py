"""A match with a person in one seat, and sandboxed bots in the others."""

from functools import partial
from typing import Any

import trio

from arena.lab.interrupts import run_interruptibly
from arena.match.block import play_match
from arena.match.bot_log import MoveIndex
from arena.model.match import MatchConfig, MatchResult, MatchSpec
from arena.sandbox.launcher import Sandbox
from arena_leaderboard.terminal.human import HumanSeat
from arena_protocol.games.base import State
from arena_protocol.record import LogEntry
from arena_protocol.wire import Answer


class PersonSeat:
    """It has no clock. The referee has paused every bot before it asks, so waiting costs them
    nothing, and blocking the event loop keeps nobody waiting."""

    start_ms, peak_kb = 0.0, 0

    def __init__(self, human: HumanSeat, state: State, seat: int) -> None:
        self._human, self._state, self._seat = human, state, seat

    async def start(self, message: dict[str, Any]) -> None:
        pass

    async def ask(
        self, message: dict[str, Any], move_index: MoveIndex, bank_ms: float
    ) -> tuple[Answer, float]:
        await trio.lowlevel.checkpoint()
        return Answer(self._human.choose(message, self._state.check), None), 0.0

    def pause(self) -> None:
        pass

    async def finish(self, message: dict[str, Any], move_index: MoveIndex) -> None:
        self._human.finish(message, self._state.view(self._seat))

    def close(self) -> None:
        pass

    def log(self) -> list[LogEntry]:
        return []


def play_with_person(
    sandbox: Sandbox, config: MatchConfig, spec: MatchSpec, human: HumanSeat
) -> MatchResult:
    """`human` answers for the seat of PERSON. Raises PlayerLeft if they leave."""
    return run_interruptibly(lambda: play_match(sandbox, config, spec, partial(PersonSeat, human)))
