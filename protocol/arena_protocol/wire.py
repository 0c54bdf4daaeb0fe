"""Messages as bytes, to a bot and from it. No I/O. Every error here is the bot's."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal

import msgpack

from arena_protocol.games.base import IllegalAction, brief

PROTOCOL_VERSION = 1
MAX_MESSAGE_BYTES = 65_536
MAX_DEPTH = 64
MAX_NOTE_CHARS = 200
MAX_REASON_CHARS = 1000

_MAP_TAGS = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])
# Tag: bytes that follow it.
_FIXED = {0xCA: 4, 0xCB: 8, 0xCC: 1, 0xCD: 2, 0xCE: 4, 0xCF: 8, 0xD0: 1, 0xD1: 2, 0xD2: 4, 0xD3: 8}
# Tag: width of its length field, and values for each unit of length (0 if the units are bytes).
_SIZED = {
    **{0xC4: (1, 0), 0xC5: (2, 0), 0xC6: (4, 0), 0xD9: (1, 0), 0xDA: (2, 0), 0xDB: (4, 0)},
    **{0xDC: (2, 1), 0xDD: (4, 1), 0xDE: (2, 2), 0xDF: (4, 2)},
}
_UNUSED_TAGS = frozenset([0xC1, 0xC7, 0xC8, 0xC9, *range(0xD4, 0xD9)])

_pack: Callable[[object], bytes] = msgpack.Packer().pack
_VIEW_KEY = _pack("view")
_NO_VIEW = _VIEW_KEY + _pack(None)


class WireError(Exception):
    """The bot broke the protocol."""


class NoMove(IllegalAction):
    """Raise it in `act` if the bot has no move, as when its model names none. It is a fault."""

    def __init__(self, reason: object = "") -> None:
        text = str(reason)[:MAX_REASON_CHARS].encode(errors="replace").decode()
        super().__init__(text or "gave no reason")


def fault_kind(error: IllegalAction) -> Literal["illegal", "no_move"]:
    return "no_move" if isinstance(error, NoMove) else "illegal"


def pack_act(message: dict[str, Any]) -> bytes:
    """Its view may be packed already."""
    view = message["view"]
    if type(view) is not bytes:
        return _pack(message)
    return _pack({**message, "view": None}).replace(_NO_VIEW, _VIEW_KEY + view, 1)


class Decoder:
    """Splits a bot's output into messages.

    msgpack's own stream reader waits for the bytes that a header announces. This one reads the
    headers itself, so that it can refuse an oversized or endless message at once.
    """

    def __init__(self) -> None:
        self.pending = b""
        """What has arrived, and is not yet a message."""
        self._scanned = 0
        self._awaited = [1]  # Values still to come, for each open container.

    def feed(self, data: bytes) -> dict[str, Any] | None:
        """Add bytes, and return the next message if it is now complete."""
        buffer = self.pending = self.pending + data
        if not buffer:
            return None
        if buffer[0] not in _MAP_TAGS:
            text = buffer[:200].decode(errors="replace")
            raise WireError(
                f"expected a msgpack map on stdout but got {text!r}. Print to stderr instead."
            )
        message: dict[str, Any]
        if len(buffer) <= MAX_DEPTH and not self._scanned:
            # Too short to pass any limit, and nearly always one whole message.
            try:
                message = msgpack.unpackb(buffer, max_ext_len=0, ext_hook=_refuse_extension)
            except (ValueError, TypeError):
                pass
            else:
                self.pending = b""
                return message
        if not self._scan() or self._scanned > len(buffer):
            return None
        whole, self.pending = buffer[: self._scanned], buffer[self._scanned :]
        self._scanned, self._awaited = 0, [1]
        try:
            message = msgpack.unpackb(whole)
        except (ValueError, TypeError) as error:
            raise WireError(f"sent a malformed message ({error})") from None
        return message

    def _scan(self) -> bool:
        """Read on through the headers. True once the message's last header has been read."""
        buffer, awaited = self.pending, self._awaited
        while awaited and self._scanned < len(buffer):
            tag, end, children = buffer[self._scanned], self._scanned + 1, 0
            if 0x80 <= tag <= 0x9F:
                children = (tag & 15) * (2 if tag < 0x90 else 1)
            elif 0xA0 <= tag <= 0xBF:
                end += tag & 31
            elif tag in _SIZED:
                width, values_each = _SIZED[tag]
                if end + width > len(buffer):
                    return False
                length = int.from_bytes(buffer[end : end + width], "big")
                children = length * values_each
                end += width if values_each else width + length
            elif tag in _UNUSED_TAGS:
                raise WireError(f"sent msgpack type 0x{tag:02x}, which the protocol does not use")
            else:
                end += _FIXED.get(tag, 0)
            if end + children > MAX_MESSAGE_BYTES:
                raise WireError(
                    f"announced a message of at least {end + children:,} bytes; "
                    f"the limit is {MAX_MESSAGE_BYTES:,}"
                )
            self._scanned = end
            awaited[-1] -= 1
            if children:
                if len(awaited) > MAX_DEPTH:
                    raise WireError(f"nested a message deeper than the limit of {MAX_DEPTH}")
                awaited.append(children)
            while awaited and not awaited[-1]:
                awaited.pop()
        return not awaited


def _refuse_extension(code: int, data: bytes) -> None:
    raise ValueError("extension type")


Answer = tuple[object, str | None]
"""An action, and its note."""


def read_ready(message: dict[str, Any]) -> None:
    if message.get("type") != "ready":
        raise WireError(f"answered start with {brief(message)}; expected type 'ready'")
    version = message.get("protocol", PROTOCOL_VERSION)
    if type(version) is not int or version != PROTOCOL_VERSION:
        raise WireError(f"speaks protocol {brief(version)}; the arena speaks {PROTOCOL_VERSION}")


def read_answer(message: dict[str, Any], request_id: int) -> Answer:
    """Raises NoMove if that is what the bot says."""
    kind, answered = message.get("type"), message.get("id")
    gives_up = kind != "action" or "action" not in message
    if gives_up and kind != "no_move":
        raise WireError(
            f"answered act with {brief(message)}; expected type 'action', an id and an action"
        )
    if type(answered) is not int or answered != request_id:
        raise WireError(f"answered with id {brief(answered)}; expected id {request_id}")
    if gives_up:
        raise NoMove(message.get("message") or "")
    if (note := message.get("note")) is None:
        return message["action"], None
    if type(note) is not str:
        raise WireError(f"sent the note {brief(note)}; a note is text")
    return message["action"], note[:MAX_NOTE_CHARS] or None


@lru_cache(maxsize=8192)
def whole_answer(output: bytes, request_id: int) -> Answer | None:
    """If a bot's short output is exactly one move. Most have come before. Do not change it."""
    decoder = Decoder()
    with suppress(WireError, NoMove):
        if (message := decoder.feed(output)) and not decoder.pending:
            return read_answer(message, request_id)
    return None
