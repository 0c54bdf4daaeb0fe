"""A bot's stderr: its head and its tail, tied to the moves that produced them."""

from collections import deque

import arena_protocol
from arena_protocol.record import LogEntry

_SDK_FOLDER = arena_protocol.__path__[0] + "/"
HEAD_BYTES = TAIL_BYTES = 16_384

MoveIndex = tuple[int, int]


class BotLog:
    def __init__(self, folder: str) -> None:
        self._prefix = folder + "/"
        self._head: list[tuple[MoveIndex, bytes]] = []
        self._tail: deque[tuple[MoveIndex, bytes]] = deque()
        self._head_room = HEAD_BYTES
        self._tail_size = 0
        self._dropped = 0

    def add(self, move_index: MoveIndex, data: bytes) -> None:
        if self._head_room:
            kept, data = data[: self._head_room], data[self._head_room :]
            self._head_room -= len(kept)
            self._head.append((move_index, kept))
        if data:
            self._tail.append((move_index, data))
            self._tail_size += len(data)
        while (excess := self._tail_size - TAIL_BYTES) > 0:
            where, oldest = self._tail.popleft()
            if len(oldest) > excess:
                self._tail.appendleft((where, oldest[excess:]))
            self._tail_size -= min(excess, len(oldest))
            self._dropped += min(excess, len(oldest))

    def entries(self) -> list[LogEntry]:
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode()
        marker = [(self._tail[0][0], gap)] if self._dropped else []
        merged: dict[MoveIndex, bytearray] = {}
        for move_index, data in (*self._head, *marker, *self._tail):
            merged.setdefault(move_index, bytearray()).extend(data)
        return [
            {"round": round_index, "move": move, "text": self._text(data)}
            for (round_index, move), data in merged.items()
        ]

    def last_words(self) -> str:
        """The end of what it wrote in the last move in which it wrote anything."""
        entries = self.entries()
        text = entries[-1]["text"].strip() if entries else ""
        return text if len(text) <= 3000 else "..." + text[-3000:]

    def _text(self, data: bytearray) -> str:
        # Tracebacks then name the author's files and the SDK's, not folders of this machine.
        text = data.decode(errors="replace").replace(self._prefix, "")
        return text.replace(_SDK_FOLDER, "arena_protocol/")
