"""Plays a whole match in this process: the rules, and every seat's script.

A script's call of `run` starts the next seat's script, and the last one's plays the match. So each
script is inside `run` for the whole match, as it is in a process of its own.

The arena is sent lists that start with LOGS, RECORD or UNABLE. Whatever else goes wrong ends the
process, and the arena plays the deal again in separate ones.
"""

import os
import sys
import traceback
from _thread import get_ident
from collections.abc import Callable, Collection
from contextlib import suppress
from contextvars import Context, copy_context
from functools import partial
from time import perf_counter, process_time
from typing import Any, NoReturn

import msgpack

import arena_protocol.bot
from arena_protocol.bot import Conversation, to_plain
from arena_protocol.chance import bot_seed
from arena_protocol.columns import to_columns
from arena_protocol.games import GAME_NAMES, IllegalAction, load_game
from arena_protocol.local import Ask, as_sent, own_copy, play, play_turns
from arena_protocol.match import Match
from arena_protocol.record import START_UP
from arena_protocol.seeding import seed_globals
from arena_protocol.wire import NoMove, fault_kind

from ...sandbox.spawner.bytecode import use_compiled
from ...sandbox.spawner.script import own_traceback
from ...sandbox.spawner.startup import Startup, enter
from . import LOGS, RECORD, REPORT_SECONDS, UNABLE
from .seat_globals import SeatGlobals, rules_data, shared_numpy

_HELD_LOG_BYTES = 32_768
_BRIEF_SECONDS = 0.001

_library_names: set[str] = set()
"""Top-level modules that are loaded here, and might not be in a bot's own process."""


def prepare(game: str, libraries: Collection[str]) -> None:
    """In the fork server: do once what every table of this game would do."""
    before = set(sys.modules)
    with suppress(Exception):  # The table will say what is wrong.
        players = load_game(game).seats[0]
        # Python tunes code as it runs it, which each child would otherwise start from scratch.
        if game in GAME_NAMES:
            play([lambda turn: turn.random.choice(turn.legal)] * players, game=game, seed=0)
        rules_data(game)
    if "numpy.random" in sys.modules:
        shared_numpy()
    _library_names.update(libraries, sys.modules.keys() - before)


def main(request: dict[str, Any], scratch: str) -> NoReturn:
    _or_exit(lambda: _Table(request, scratch).seat(0))
    os._exit(0)


def _or_exit(work: Callable[[], None]) -> None:
    """No script may catch a failure of the rules, or of the arena's own code."""
    try:
        work()
    except BaseException as error:
        os.write(2, "".join(traceback.format_exception(error)).encode(errors="replace"))
        os._exit(1)


class _Fault(Exception):
    """Its arguments are the kind and the message."""


class _Table:
    def __init__(self, request: dict[str, Any], scratch: str) -> None:
        self._outbox = arena_protocol.bot.claim_pipes()[1]
        self._programs: list[dict[str, Any]] = request["programs"]
        game = load_game(request["game"], request["rules_version"])
        self._rules_data = rules_data(request["game"])
        self._globals: list[SeatGlobals] = []
        for number, program in enumerate(self._programs):
            os.mkdir(own := f"{scratch}/{number}")
            seed = bot_seed(request["key"], number)
            self._globals.append(SeatGlobals(program["folder"], own, seed, self._log))
        self._replies: list[Callable[[dict[str, Any]], Any]] = []
        self._start_ms: list[float] = []
        self._logs: list[tuple[int, int, int, bytes]] = []
        self._held, self._reported, self._began = 0, perf_counter(), 0.0
        self._thread, self._current, self._playing = get_ident(), 0, False
        self._asked = 0
        self._require_no_namesake(_library_names)
        sys.dont_write_bytecode = True
        del sys.modules["__main__"]
        arena_protocol.bot.table = self._join
        # A plug-in's rules may print, import or use a global generator, so they are kept apart too.
        self._rules = None if game.name in GAME_NAMES else len(self._globals)
        if self._rules:
            self._globals.append(SeatGlobals(scratch, scratch, 0, lambda _: None))
            self._current = self._rules
        self._globals[self._current].enter()
        self._match = Match.deal(
            game, request["options"], request["limits"], request["players"], request["key"]
        )

    def seat(self, number: int) -> None:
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
            code = use_compiled(str(script.__file__), program["bytecode"])
            Context().run(exec, code, script.__dict__)
        except BaseException as error:
            why = f"it raised {traceback.format_exception_only(error)[-1].strip():.200}"
            if not isinstance(error, SystemExit):
                self._log_traceback(error)
        if len(self._replies) <= number:
            self._give_up(number, why)
        if self._logs:
            self._report()

    def _join(self, conversation: Conversation) -> None:
        """What `run` does here."""
        number = self._current
        if get_ident() != self._thread:
            self._give_up(number, "it calls run(act) in a thread")
        if len(self._replies) > number:
            return
        message = as_sent(self._match.start_message(number))
        seed_globals(message["seed"])
        conversation.exchange = lambda _: self._give_up(number, "it asks a model")
        conversation.reply(message)
        self._start_ms.append(round((process_time() - self._began) * 1000, 2))
        in_context: Callable[..., Any] = copy_context().run
        self._replies.append(partial(in_context, conversation.reply))
        if perf_counter() - self._reported > REPORT_SECONDS:
            self._report()
        _or_exit(lambda: self.seat(number + 1))
        _or_exit(lambda: self._switch(number))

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
        match, self._playing, ask = self._match, True, self._asker()
        while match.state.to_act is not None:
            if self._rules:
                self._switch(self._rules)
            try:
                play_turns(match, ask)
            except _Fault as fault:
                match.fault(self._asked, *fault.args)
            except IllegalAction as error:
                match.fault(self._asked, fault_kind(error), str(error))

    def _asker(self) -> Ask:
        """A closure, because locals are quicker than attributes, and a move takes microseconds."""
        replies, rules, pack = self._replies, self._rules, msgpack.Packer(default=to_plain).pack
        marked, cpu = perf_counter(), process_time()

        def ask(seat: int, message: dict[str, Any]) -> tuple[object, float, str | None]:
            nonlocal marked, cpu
            self._asked = seat
            if seat != self._current:
                self._switch(seat)
            began = perf_counter()
            # The CPU clock is slow to read, and matters only for a move that is not brief.
            if began - marked > _BRIEF_SECONDS:
                marked, cpu = began, process_time()
                if began - self._reported > REPORT_SECONDS:
                    self._report()
            try:
                answer = replies[seat](message)
                seconds = perf_counter() - began
                packed = pack(answer["action"])
            except (MemoryError, NoMove):
                raise
            except BaseException as error:
                self._log_traceback(error)
                raise _Fault("crash", "raised an exception") from None
            if seconds > _BRIEF_SECONDS:
                seconds = min(seconds, process_time() - cpu)
            if rules:
                self._switch(rules)
            try:
                return msgpack.unpackb(packed), int(seconds * 100_000) / 100, answer.get("note")
            except (ValueError, TypeError) as error:
                raise _Fault("protocol", f"sent a malformed message ({error})") from None

        return ask

    def _finish(self) -> None:
        match = self._match
        if self._rules_data.changed:
            self._give_up(None, "had a bot change the rules' own data, such as a sampled action")
        self._switch((self._current + 1) % len(self._programs))  # To see its last imports.
        if self._rules:
            self._switch(self._rules)
        playing = [number for number, seat in enumerate(match.seats) if not seat["fault"]]
        endings = [own_copy(match.end_message(number)) for number in playing]
        if self._logs:
            self._report()
        # First, since nothing that a bot does from here on can change the result.
        self._send(RECORD, to_columns(match.record("")), self._start_ms)
        for number, message in zip(playing, endings, strict=True):
            self._switch(number)
            try:
                self._replies[number](message)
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
        self._send(LOGS, logs, progress)
        if progress:
            self._reported = perf_counter()

    def _give_up(self, number: int | None, why: str) -> NoReturn:
        self._send(UNABLE, number, why)
        os._exit(0)

    def _send(self, *message: object) -> None:
        unsent = memoryview(msgpack.packb(message, unicode_errors="backslashreplace"))
        while unsent:
            unsent = unsent[os.write(self._outbox, unsent) :]
