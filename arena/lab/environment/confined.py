"""An environment's bot in the sandbox, with a fresh process and a clock as in a rated match."""

import os
import warnings
from collections.abc import Awaitable, Callable
from contextlib import closing

from arena.errors import BotRejected, HostFailure, UsageError, typed_errors
from arena.lab.in_process import LoopThread, open_sandbox
from arena.model.match import Contender
from arena.play.plugins import offer_rules
from arena.play.referee import play_turns
from arena.play.seat import BotFault, BotSeat
from arena.play.watchdog import GameCalls
from arena.workspace import Workspace
from arena_protocol.match import Match


class Host:
    """A sandbox, and a loop that talks to its bots. Both end with `space`."""

    def __init__(self, space: Workspace, game: str) -> None:
        self.sandbox, self._pid = open_sandbox(space), os.getpid()
        offer_rules(self.sandbox, game)
        self._loop = space.enter_context(closing(LoopThread(space.progress)))

    def run(self, work: Callable[[], Awaitable[None]]) -> None:
        self.require_own_process()
        with typed_errors():
            try:
                self._loop.run(work)
            except OSError as error:
                raise HostFailure(str(error)) from error

    def require_own_process(self) -> None:
        if os.getpid() != self._pid:
            raise UsageError(
                "An environment with sandboxed bots cannot move to another process. "
                "Call env() in the process that uses it."
            )


class Confined:
    def __init__(self, host: Host, bot: Contender) -> None:
        self.player = bot.player
        self._host, self._bot = host, bot
        self._seat: BotSeat | None = None

    def start(self, match: Match, seat: int) -> None:
        process = self._seat = BotSeat(self._host.sandbox, self._bot.program, match.limits)
        try:
            self._host.run(lambda: process.start(match.start_message(seat)))
        except BotFault as fault:
            self.leave()
            raise BotRejected(f"{self._bot.label} does not start: {fault.message}") from None

    def move(self, match: Match, seat: int) -> None:
        process = self._seat
        if process is None:
            match.play_stand_in(seat)
            return
        self._host.run(lambda: play_turns(match, {seat: process}, GameCalls()))
        if fault := match.seats[seat]["fault"]:
            self._keep_log(match, seat)
            warnings.warn(
                f"{self._bot.label} had a fault ({fault['kind']}). It takes last place, and a "
                "stand-in makes its moves. The environment's record() has the cause.",
                stacklevel=1,
            )

    def finish(self, match: Match, seat: int) -> None:
        if process := self._seat:
            self._host.run(lambda: process.finish(match.end_message(seat), match.move_index))
            self._keep_log(match, seat)

    def _keep_log(self, match: Match, seat: int) -> None:
        process = self._seat
        assert process
        self.leave()
        match.seats[seat]["stderr"] = process.log()

    def leave(self) -> None:
        if process := self._seat:
            self._host.require_own_process()
            self._seat = None
            process.close()
