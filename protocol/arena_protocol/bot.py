"""The bot's side of the conversation."""

import os
import sys
from _thread import allocate_lock
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from io import TextIOWrapper
from random import Random
from typing import Any, Generic, TypeVar

import msgpack

from arena_protocol.asking import ModelError, answer_message
from arena_protocol.options import Limits, Options
from arena_protocol.seeding import seed_globals
from arena_protocol.wire import MAX_MESSAGE_BYTES, MAX_NOTE_CHARS, PROTOCOL_VERSION, NoMove

ViewT = TypeVar("ViewT")
EventT = TypeVar("EventT")
ActionT = TypeVar("ActionT")
Exchange = Callable[[dict[str, Any]], dict[str, Any]]
"""From an `ask` to its `answer`."""


def _no_arena(ask: dict[str, Any]) -> dict[str, Any]:
    why = "A model can be asked only during the bot's move, in a match that `arena` plays."
    return answer_message("", "unavailable", why)


class Start:
    """What a bot learns before its first move."""

    def __init__(self, message: dict[str, Any]) -> None:
        self.game: str = message["game"]
        self.rules_version: int = message["rules_version"]
        self.seat: int = message["seat"]
        self.players: int = message["players"]
        self.options: Options = message["options"]
        self.limits: Limits = message["limits"]
        self.params: dict[str, Any] = message["params"]
        self.seed: int = message["seed"]
        self.random = Random(self.seed)
        """This seat's own generator, seeded for the match."""
        self.memory: dict[str, Any] = {}
        """Yours to fill. It lasts for one match."""


class Turn(Start, Generic[ViewT, EventT, ActionT]):
    """One decision. It also has every attribute of `Start`."""

    _exchange: Exchange = staticmethod(_no_arena)

    def __init__(self, start: Start, message: dict[str, Any], history: list[EventT]) -> None:
        self.__dict__ = start.__dict__.copy()
        self.view: ViewT = message["view"]
        self.events: list[EventT] = message["events"]
        """What this seat saw since its last decision."""
        self.history = history
        """All that this seat has seen in the match, `events` included."""
        self.legal: list[ActionT] = message["legal"]
        self.bank_ms: int = message["bank_ms"]
        self._note: str | None = None

    def note(self, text: object) -> None:
        """Attach a short text to this move, for the replay."""
        self._note = str(text)[:MAX_NOTE_CHARS].encode(errors="replace").decode()

    def ask(self, messages: str | Sequence[Mapping[str, str]], model: str | None = None) -> str:
        """A language model's answer, to one text or a list of `{role, content}`.

        Raises ModelError if there is no whole answer. The wait is not charged to the clock.
        """
        ask = {"type": "ask", "model": model, "messages": messages}
        packed = msgpack.packb(ask, default=to_plain, unicode_errors="replace")
        if len(packed) > MAX_MESSAGE_BYTES:
            why = (
                f"The request has {len(packed):,} bytes; no message may pass {MAX_MESSAGE_BYTES:,}."
            )
            raise ModelError("too_long", why)
        answer = self._exchange(msgpack.unpackb(packed))
        if answer["error"]:
            raise ModelError(answer["error"], answer["message"], answer["text"])
        return str(answer["text"])


@dataclass(frozen=True)
class End:
    """How the match ended. `ranks` is by seat, and 1 is best."""

    seat: int
    events: list[Any]
    ranks: list[int]


Act = Callable[[Turn[Any, Any, Any]], object]


class Conversation:
    """Turns the arena's messages into calls of a bot's functions, and those into replies."""

    def __init__(
        self,
        act: Act,
        on_start: Callable[[Start], object] | None = None,
        on_end: Callable[[End], object] | None = None,
    ) -> None:
        self._act, self._on_start, self._on_end = act, on_start, on_end
        self._history: list[Any] = []
        self._start: Start
        self.exchange: Exchange = _no_arena

    def reply(self, message: dict[str, Any]) -> dict[str, Any] | None:
        kind = message.get("type")
        if kind == "act":
            self._history += message["events"]
            turn: Turn[Any, Any, Any] = Turn(self._start, message, self._history)
            turn._exchange = self.exchange
            answer = {"type": "action", "id": message["id"], "action": self._act(turn)}
            turn._exchange = _no_arena
            if turn._note:
                answer["note"] = turn._note
            return answer
        if kind == "start":
            self._start = Start(message)
            if self._on_start:
                self._on_start(self._start)
            return {"type": "ready", "protocol": PROTOCOL_VERSION}
        if kind == "end" and self._on_end:
            self._on_end(End(self._start.seat, message["events"], message["ranks"]))
        return None


table: Callable[[Conversation], None] | None = None
"""Where all seats share a process, it plays the match for `run`."""


def to_plain(value: Any) -> object:
    """A stand-in for what msgpack cannot pack: numpy's values, or else a description."""
    if type(value).__module__ == "numpy":
        return value.tolist()
    return repr(value)[:200]  # The referee then calls it illegal, and shows it.


def run(
    act: Act,
    *,
    on_start: Callable[[Start], object] | None = None,
    on_end: Callable[[End], object] | None = None,
) -> None:
    """Play one match over stdin and stdout, calling `act` for each decision."""
    conversation = Conversation(act, on_start, on_end)
    if table:
        table(conversation)
        return
    if os.isatty(0):
        sys.exit(f"This is a bot: the arena talks to it. Try: arena check {sys.argv[0]}")
    inbox, outbox = claim_pipes()
    # The default read size would set a megabyte aside in every bot.
    unpacker = msgpack.Unpacker(read_size=16_384)
    pack = msgpack.Packer(default=to_plain).pack
    one_at_a_time = allocate_lock()

    def exchange(ask: dict[str, Any]) -> dict[str, Any]:
        with one_at_a_time:
            flush_streams()
            packed = msgpack.packb(ask)
            while packed:
                packed = packed[os.write(outbox, packed) :]
            while True:
                for message in unpacker:
                    if message.get("type") == "answer":
                        return dict(message)
                if not (data := os.read(inbox, 65_536)):
                    return _no_arena(ask)
                unpacker.feed(data)

    conversation.exchange = exchange
    while data := os.read(inbox, 65_536):
        unpacker.feed(data)
        for message in unpacker:
            if message.get("type") == "start":
                seed_globals(message["seed"])
            try:
                reply = conversation.reply(message)
            except NoMove as error:
                if message["type"] != "act":
                    raise
                reply = {"type": "no_move", "id": message["id"], "message": str(error)}
            if reply is not None:
                flush_streams()
                packed = pack(reply)
                while packed:
                    packed = packed[os.write(outbox, packed) :]


def flush_streams() -> None:
    """Whichever of them the bot has not closed or taken away."""
    for stream in (sys.stdout, sys.stderr):
        try:  # noqa: SIM105 - `suppress` costs more than the flush, in every move
            stream.flush()
        except Exception:
            pass


@cache
def claim_pipes() -> tuple[int, int]:
    """Take stdin and stdout for the protocol, so that no `print` or `input` can disturb it.

    In a match, the arena has done so before the bot's first line.
    """
    inbox, outbox = os.dup(0), os.dup(1)
    if sys.platform == "win32":
        import msvcrt

        msvcrt.setmode(inbox, os.O_BINARY)
        msvcrt.setmode(outbox, os.O_BINARY)
    os.dup2(2, 1)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    return inbox, outbox
