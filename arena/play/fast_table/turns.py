"""A seat's turns, made without a message. Events are copied only for a bot that reads them."""

from collections.abc import Sequence
from contextvars import copy_context
from typing import Any

from arena_protocol.bot import Conversation, Exchange, Start, Turn
from arena_protocol.local import own_items

_new = object.__new__
_get_names, _set_names = vars(Start)["__dict__"].__get__, vars(Start)["__dict__"].__set__


class Player:
    """A bot that has been sent its `start` message."""

    def __init__(self, conversation: Conversation, exchange: Exchange, *, lazy: bool) -> None:
        """`lazy` needs rules that never change an event after they have handed it out."""
        self.conversation, self.act, self.exchange = conversation, conversation._act, exchange
        self._start = vars(conversation._start)
        self.in_context = copy_context().run
        self.history: list[Any] = []
        self.unread: list[Sequence[Any]] | None = [] if lazy else None
        """Each turn's events, which are still the rules' own. None once the bot has read any."""

    def turn(
        self, view: object, events: Sequence[Any], legal: object, bank_ms: int
    ) -> Turn[Any, Any, Any]:
        names = self._start.copy()
        names["view"], names["legal"], names["bank_ms"] = view, legal, bank_ms
        names["_note"], names["_exchange"] = None, self.exchange
        if self.unread is None:
            names["events"], names["history"] = (own := own_items(events)), self.history
            self.history += own
            turn = _new(Turn)
        else:
            names["_unread"] = self, events
            self.unread.append(events)
            turn = _new(_UnreadTurn)
        _set_names(turn, names)
        return turn

    def read(self) -> list[Any]:
        unread: Any
        unread, self.unread = self.unread or (), None
        for events in unread:
            events[:] = own_items(events)
            self.history += events
        return self.history


class _OnceRead:
    """Unlike a property, it lets a bot set the attribute."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, turn: object, _: object) -> Any:
        return self if turn is None else vars(turn)[self._name]


class _UnreadTurn(Turn[Any, Any, Any]):
    """It becomes a plain Turn as soon as its events could be seen, as by `vars` or in a copy."""

    def _read(self) -> dict[str, Any]:
        names: dict[str, Any] = _get_names(self)
        player, events = names.pop("_unread")
        names.setdefault("history", player.read())
        names.setdefault("events", events)
        self.__class__ = Turn  # type: ignore[assignment]
        return names

    __dict__ = property(_read)
    history, events = _OnceRead("history"), _OnceRead("events")

    def __reduce_ex__(self, protocol: Any) -> Any:
        self._read()
        return self.__reduce_ex__(protocol)
