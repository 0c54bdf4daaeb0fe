"""A seat's turns, made without a message. Events are copied only for a bot that reads them."""

from collections.abc import Sequence
from contextvars import copy_context
from functools import cached_property
from typing import Any

import arena_protocol.bot
from arena_protocol.bot import Conversation, Exchange
from arena_protocol.local import own_items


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

    def turn(self, view: object, events: Sequence[Any], legal: object, bank_ms: int) -> "Turn":
        names = self._start.copy()
        names["view"], names["legal"], names["bank_ms"] = view, legal, bank_ms
        names["_exchange"] = self.exchange
        if self.unread is None:
            names["events"], names["history"] = (own := own_items(events)), self.history
            self.history += own
        else:
            names["_unread"] = self, events
            self.unread.append(events)
        turn = _new(Turn)
        turn.__dict__ = names
        return turn

    def read(self) -> list[Any]:
        unread: Any
        unread, self.unread = self.unread or (), None
        for events in unread:
            events[:] = own_items(events)
            self.history += events
        return self.history


class Turn(arena_protocol.bot.Turn[Any, Any, Any]):
    _note = None
    _unread: tuple[Player, list[Any]]

    @cached_property
    def history(self) -> list[Any]:  # type: ignore[override]
        return self._unread[0].read()

    @cached_property
    def events(self) -> list[Any]:  # type: ignore[override]
        self._unread[0].read()
        return self._unread[1]


_new = object.__new__
