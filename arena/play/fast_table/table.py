"""Plays a whole match in this process: the rules, and every seat's script.

A script's call of `run` starts the next seat's script, and the last one's plays the match. So each
script is inside `run` for the whole match, as it is in a process of its own.

The arena is sent lists that start with LOGS, RECORD or UNABLE. Whatever else goes wrong ends the
process, and the arena plays the deal again elsewhere.
"""

import os
import traceback
from _thread import get_ident
from collections.abc import Callable, Collection, Sequence
from contextvars import Context
from time import perf_counter, process_time
from types import CodeType
from typing import Any, NoReturn, cast

import msgpack

import arena_protocol.bot
from arena_protocol.bot import Conversation, _no_arena, to_plain
from arena_protocol.chance import bot_seed
from arena_protocol.games import GAME_NAMES, IllegalAction, load_game
from arena_protocol.games.base import Data
from arena_protocol.guard import GuardedState
from arena_protocol.local import as_sent, own_copy, own_items
from arena_protocol.record import START_UP
from arena_protocol.seeding import seed_globals
from arena_protocol.wire import NoMove, fault_kind

from ...sandbox.spawner.script import own_traceback
from ...sandbox.spawner.startup import Startup, enter
from . import LOGS, RECORD, REPORT_SECONDS, UNABLE
from .column_match import ColumnMatch
from .outbox import Outbox
from .seat_globals import SeatGlobals, rules_data
from .turns import Player

_HELD_LOG_BYTES = 32_768
_BRIEF_SECONDS = 0.001


def or_exit(work: Callable[[], None]) -> None:
    """No script may catch a failure of the rules, or of the arena's own code."""
    try:
        work()
    except BaseException as error:
        os.write(2, "".join(traceback.format_exception(error)).encode(errors="replace"))
        os._exit(1)


class Table:
    def __init__(
        self,
        orders: dict[str, Any],
        programs: list[dict[str, Any]],
        scratches: Sequence[str],
        libraries: Collection[str],
        code_of: Callable[[str], CodeType],
        outbox: Outbox,
        *,
        kept: bool,
    ) -> None:
        """`libraries` are loaded here, and might not be in a bot's own process."""
        self._programs, self._code_of, self._kept = programs, code_of, kept
        self._outbox = outbox
        game = load_game(orders["game"], orders["rules_version"])
        self._rules_data = rules_data(orders["game"])
        self._globals: list[SeatGlobals] = []
        for number, (program, own) in enumerate(zip(programs, scratches, strict=True)):
            seed = bot_seed(orders["key"], number)
            self._globals.append(SeatGlobals(program["folder"], own, seed, self._log))
        self._players: list[Player] = []
        self._start_ms: list[float] = []
        self._logs: list[tuple[int, int, int, bytes]] = []
        self._held, self._reported, self._began = 0, perf_counter(), 0.0
        self._thread, self._current, self._playing = get_ident(), 0, False
        self._require_no_namesake(libraries)
        arena_protocol.bot.table = self._join
        # A plug-in's rules may print, import or use a global generator, so they are kept apart too.
        self._rules = None if game.name in GAME_NAMES else len(self._globals)
        if self._rules:
            scratch = os.path.dirname(scratches[0])
            self._globals.append(SeatGlobals(scratch, scratch, 0, lambda _: None))
            self._current = self._rules
        self._globals[self._current].enter()
        self._match = ColumnMatch.deal(
            game, orders["options"], orders["limits"], orders["players"], orders["key"]
        )
        if not self._rules:  # Should the arena's own rules fail, separate processes will say how.
            self._match.state = cast(GuardedState, self._match.state.rules)

    def play(self) -> None:
        self._seat(0)
        self._globals[self._current].leave()
        for seat in self._globals:
            seat.close()
        vars(self).clear()  # Much quicker than leaving the match to the collector.

    def _seat(self, number: int) -> None:
        """Run this seat's script, and inside it all that is left of the match."""
        if number == len(self._programs):
            self._play()
            self._finish()
            return
        program = self._programs[number]
        self._switch(number)
        self._began, why = process_time(), "it ended without calling run(act)"
        try:
            script = enter(program["argv"], Startup(*program["startup"]))
            code = self._code_of(str(script.__file__))
            Context().run(exec, code, script.__dict__)
        except BaseException as error:
            why = f"it raised {traceback.format_exception_only(error)[-1].strip():.200}"
            if not isinstance(error, SystemExit):
                self._log_traceback(error)
        if len(self._players) <= number:
            self._give_up(number, why)
        if self._logs:
            self._report()

    def _join(self, conversation: Conversation) -> None:
        """What `run` does here."""
        number = self._current
        if get_ident() != self._thread:
            self._give_up(number, "it calls run(act) in a thread")
        if len(self._players) > number:
            return
        message = as_sent(self._match.start_message(number))
        seed_globals(message["seed"])
        conversation.reply(message)
        self._start_ms.append(round((process_time() - self._began) * 1000, 2))

        def ask(_: object) -> NoReturn:  # A deep copy of a turn stops at a function.
            self._give_up(number, "it asks a model")

        self._players.append(Player(conversation, ask, lazy=not self._rules))
        if perf_counter() - self._reported > REPORT_SECONDS:
            self._report()
        or_exit(lambda: self._seat(number + 1))
        or_exit(lambda: self._switch(number))

    def _switch(self, number: int) -> None:
        if number != self._current:
            if shared := self._globals[self._current].leave():
                self._require_no_namesake(shared)
            self._current = number
            self._globals[number].enter()

    def _require_no_namesake(self, libraries: Collection[str]) -> None:
        for number, program in enumerate(self._programs):
            for name in program["modules"]:
                if name in libraries:
                    self._give_up(number, f"its module {name} has the name of a library in use")

    def _play(self) -> None:
        """A quick bot's move takes microseconds, so this loop calls little, and uses locals."""
        match, self._playing = self._match, True
        state, seats, banks = match.state, match.seats, match.banks
        players, rules, pack = self._players, self._rules, msgpack.Packer(default=to_plain).pack
        copy: Any = dict.copy
        checked: dict[bytes, tuple[Data, int]] = {}
        """For an answer that was given before: the rules' own action, and its index."""
        marked, cpu = perf_counter(), process_time()
        for _ in range(match.game.max_moves + len(seats) + 1):
            if rules:
                self._switch(rules)
            if (seat := state.to_act) is None:
                return
            if seats[seat]["fault"]:
                match.play_stand_in(seat)
                continue
            view, events, legal = state.view(seat), state.news(seat), state.legal()
            # No legal action of a built-in game holds a list or a dict.
            own = own_items(legal) if rules else [*map(copy, legal)]
            turn = (player := players[seat]).turn(view, events, own, int(banks[seat]))
            if seat != self._current:
                self._switch(seat)
            began = perf_counter()
            # The CPU clock is slow to read, and matters only for a move that is not brief.
            if began - marked > _BRIEF_SECONDS:
                marked, cpu = began, process_time()
                if began - self._reported > REPORT_SECONDS:
                    self._report()
            try:
                action = player.in_context(player.act, turn)
                seconds = perf_counter() - began
                turn._exchange = _no_arena
                packed = pack(action)
            except (MemoryError, NoMove):
                raise
            except BaseException as error:
                self._log_traceback(error)
                match.fault(seat, "crash", "raised an exception")
                continue
            if seconds > _BRIEF_SECONDS:
                seconds = min(seconds, process_time() - cpu)
            elif not turn._note and (known := checked.get(packed)) and known[0] in legal:
                match.play_plain(seat, known[0], known[1], int(seconds * 100_000))
                continue
            if rules:
                self._switch(rules)
            try:
                action = msgpack.unpackb(packed)
            except (ValueError, TypeError) as error:
                match.fault(seat, "protocol", f"sent a malformed message ({error})")
                continue
            try:
                match.play(seat, action, seconds * 1000, turn._note)
            except IllegalAction as error:
                match.fault(seat, fault_kind(error), str(error))
                continue
            if not rules and action in legal:
                action = legal[legal.index(action)]
                checked[packed] = action, match.indexes[pack(action)]
        raise RuntimeError("the match does not end")

    def _finish(self) -> None:
        match = self._match
        if self._rules_data.changed:
            self._give_up(None, "had a bot change the rules' own data, such as a sampled action")
        self._switch((self._current + 1) % len(self._programs))  # To see its last imports.
        if self._kept and any(seat.has_set_environment for seat in self._globals):
            self._give_up(None, "had imported libraries before a bot set their environment")
        if self._rules:
            self._switch(self._rules)
        playing = [
            number
            for number, player in enumerate(self._players)
            if player.conversation._on_end and not match.seats[number]["fault"]
        ]
        endings = [own_copy(match.end_message(number)) for number in playing]
        if self._logs:
            self._report()
        # First, since nothing that a bot does from here on can change the result.
        self._outbox.send(RECORD, match.columns(), self._start_ms)
        for number, message in zip(playing, endings, strict=True):
            player = self._players[number]
            self._switch(number)
            try:
                player.in_context(player.conversation.reply, message)
            except BaseException as error:
                self._log_traceback(error)
            if self._logs:
                self._report()

    def _log_traceback(self, error: BaseException) -> None:
        self._log(own_traceback(error, os.path.dirname(__file__)).encode(errors="replace"))

    def _log(self, data: bytes) -> None:
        if self._current == self._rules or self._match.seats[self._current]["fault"]:
            return  # Its script goes on after `run`, where its own process would have ended.
        round_index, move = self._match.move_index if self._playing else (0, START_UP)
        self._logs.append((self._current, round_index, move, data))
        self._held += len(data) + 16
        if self._held > _HELD_LOG_BYTES:
            self._report(progress=False)

    def _report(self, *, progress: bool = True) -> None:
        """A seat that prints for ever makes no progress."""
        logs, self._logs, self._held = self._logs, [], 0
        self._outbox.send(LOGS, logs, progress)
        if progress:
            self._reported = perf_counter()

    def _give_up(self, number: int | None, why: str) -> NoReturn:
        self._outbox.send(UNABLE, number, why)
        self._outbox.flush()
        os._exit(0)
