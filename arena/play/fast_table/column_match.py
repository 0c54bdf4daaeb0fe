"""A match that writes its moves straight into columns."""

from itertools import pairwise
from typing import Any

import msgpack

from arena_protocol.columns import Columns
from arena_protocol.games.base import Data
from arena_protocol.match import Match
from arena_protocol.record import Move


class ColumnMatch(Match):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.indexes: dict[bytes, int] = {}
        """Of each action that was played, by its packed form."""
        self._extras: list[list[Any]] = []
        self._seated: list[int] = []
        self._chosen: list[int] = []
        self._times: list[int] = []
        self._round_starts = [0]

    @property
    def move_index(self) -> tuple[int, int]:
        return len(self._round_starts) - 1, len(self._seated) - self._round_starts[-1]

    def play_plain(self, seat: int, action: Data, index: int, time: int) -> None:
        """A legal action that is in `indexes`, with no note, and within the move's own time."""
        self._seated.append(seat)
        self._chosen.append(index)
        self._times.append(time)
        self.state.apply(action)
        if self.state.round == len(self._round_starts):
            self._round_starts.append(len(self._seated))

    def _apply(self, move: Move) -> None:
        rest: dict[str, Any] = dict(move)
        seat, action, ms = rest.pop("seat"), rest.pop("action"), rest.pop("ms")
        if rest:
            self._extras.append([len(self._seated), rest])
        index = self.indexes.setdefault(msgpack.packb(action), len(self.indexes))
        self.play_plain(seat, action, index, round(ms * 100))

    def columns(self) -> Columns:
        self._moves = [[] for _ in self._round_starts]
        head: dict[str, Any] = dict(self.record(""))
        bounds = pairwise([*self._round_starts, len(self._seated)])
        for played, (first, end) in zip(head["rounds"], bounds, strict=True):
            played["moves"] = end - first
        actions = list(self.indexes)
        return Columns(head, actions, self._extras, self._seated, self._chosen, self._times)
