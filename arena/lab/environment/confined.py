"""An environment's bot in the sandbox, with a fresh process and a clock as in a rated match."""

import os
import warnings
from collections.abc import Awaitable, Callable
from queue import SimpleQueue
from threading import Thread

import trio

from arena.errors import BotRejected, HostFailure, UsageError, typed_errors
from arena.lab.in_process import open_sandbox
from arena.model.match import Contender
from arena.play.seat import BotFault, BotSeat
from arena.workspace import Workspace
from arena_protocol.games import IllegalAction
from arena_protocol.match import Match
from arena_protocol.record import FaultKind


class Host:
    """A sandbox, and a thread whose trio loop talks to its bots. Both end with `space`.

    The caller's thread may have a loop of its own, and starting one for each move is slow.
    """

    def __init__(self, space: Workspace, game: str) -> None:
        self.sandbox = open_sandbox(space)
        self.sandbox.offer_rules(game)
        self._pid, self._lock, self._is_working = os.getpid(), trio.Lock(), False
        tokens, closed = SimpleQueue[trio.lowlevel.TrioToken](), trio.Event()

        async def serve() -> None:
            tokens.put(trio.lowlevel.current_trio_token())
            await closed.wait()

        Thread(target=trio.run, args=(serve,), daemon=True).start()
        self._token = tokens.get()
        space.callback(self._token.run_sync_soon, closed.set)

    def run(self, work: Callable[[], Awaitable[None]]) -> None:
        async def in_turn() -> None:
            async with self._lock:
                try:
                    await work()
                except OSError as error:
                    raise HostFailure(str(error)) from error
                finally:
                    self._is_working = False

        self._require_own_process()
        self._is_working = True
        with typed_errors():
            trio.from_thread.run(in_turn, trio_token=self._token)

    def rest(self) -> None:
        """Work that Ctrl-C stopped waiting for may still be running."""
        self._require_own_process()
        if self._is_working:
            self.run(trio.lowlevel.checkpoint)

    def _require_own_process(self) -> None:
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

        async def play() -> None:
            while match.state.to_act == seat:
                message = match.act_message(seat)
                answer, ms = await process.ask(message, match.move_index, match.banks[seat])
                match.play(seat, answer.action, ms, answer.note)
            process.pause()

        try:
            self._host.run(play)
        except BotFault as fault:
            self._fault(match, seat, fault.kind, fault.message)
        except IllegalAction as error:
            self._fault(match, seat, "illegal", str(error))

    def _fault(self, match: Match, seat: int, kind: FaultKind, message: str) -> None:
        match.fault(seat, kind, message)
        self._keep_log(match, seat)
        warnings.warn(
            f"{self._bot.label} had a fault ({kind}). It takes last place, and a stand-in makes "
            "its moves. The environment's record() has the cause.",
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
            self._host.rest()
            self._seat = None
            process.close()
