"""A match with a person in one seat, and sandboxed bots in the others."""

from time import monotonic
from typing import Any

import trio

from arena.bench.interrupts import run_interruptibly
from arena.blocks import Contender, Pairing, Played, Rules
from arena.botlog import Position
from arena.referee import referee
from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import Program
from arena.seat import BotSeat
from arena_leaderboard.terminal.human import HumanSeat
from arena_protocol.games.base import State
from arena_protocol.match import Match
from arena_protocol.record import LogEntry
from arena_protocol.wire import Answer

PERSON = Contender({"bot": "human", "version": 0, "hash": "", "params": {}}, Program(folder=""))


class PersonSeat:
    """It has no clock. The referee has paused every bot before it asks, so waiting costs them
    nothing, and blocking the event loop keeps nobody waiting."""

    start_ms, peak_kb = 0.0, 0

    def __init__(self, human: HumanSeat, state: State, seat: int) -> None:
        self._human, self._state, self._seat = human, state, seat

    async def start(self, message: dict[str, Any]) -> None:
        pass

    async def ask(
        self, message: dict[str, Any], position: Position, bank_ms: float
    ) -> tuple[Answer, float]:
        await trio.lowlevel.checkpoint()
        return Answer(self._human.choose(message, self._state.check), None), 0.0

    def pause(self) -> None:
        pass

    async def finish(self, message: dict[str, Any], position: Position) -> None:
        self._human.finish(message, self._state.view(self._seat))

    def close(self) -> None:
        pass

    def log(self) -> list[LogEntry]:
        return []


def play_with_person(sandbox: Sandbox, rules: Rules, pairing: Pairing, human: HumanSeat) -> Played:
    """`human` answers for the seat of PERSON. Raises PlayerLeft if they leave."""
    began = monotonic()
    players = [contender.player for contender in pairing.seats]
    match = Match.deal(rules.game, rules.options, rules.limits, players, pairing.key)
    seats = [
        PersonSeat(human, match.state, number)
        if contender is PERSON
        else BotSeat(sandbox, contender.program, rules.limits)
        for number, contender in enumerate(pairing.seats)
    ]
    record = run_interruptibly(lambda: referee(match, seats, sandbox.spec.kind))
    record["id"] = pairing.id
    return Played.of(record, pairing.key, [(seat.start_ms, seat.peak_kb) for seat in seats], began)
