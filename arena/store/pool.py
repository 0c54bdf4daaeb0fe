"""Lends connections. None belongs to a thread, so none is lost when a thread ends."""

import threading
from pathlib import Path

from arena.errors import InvalidInput
from arena.store.connection import Connection
from arena.store.failures import explained
from arena.store.opening import connect


class ConnectionPool:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._open: set[Connection] = set()
        self._idle: list[Connection] = []
        self._closed = False

    def take(self, *, write: bool) -> Connection:
        while sqlite := self._take_idle():
            if sqlite.writable or (not write and self._is_current(sqlite)):
                return sqlite
            self._discard(sqlite)
        sqlite = connect(self._path, write=write)
        with self._lock:
            if not self._closed:
                self._open.add(sqlite)
                return sqlite
        sqlite.close()
        raise self.closed_error()

    def give_back(self, sqlite: Connection) -> None:
        """Undoes whatever was not committed."""
        with sqlite.in_use:
            if sqlite.closed or not sqlite.worth_keeping:
                self._discard(sqlite)
                return
            if sqlite.in_transaction:
                with explained(self._path), sqlite.closed_on_error():
                    sqlite.execute("ROLLBACK")
        with self._lock:
            self._idle.append(sqlite)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            connections = list(self._open)
        for sqlite in connections:
            self._discard(sqlite)

    def closed_error(self) -> InvalidInput:
        return InvalidInput(f"{self._path} has been closed. Open the home again to use it.")

    def _take_idle(self) -> Connection | None:
        with self._lock:
            if self._closed:
                raise self.closed_error()
            return self._idle.pop() if self._idle else None

    def _is_current(self, sqlite: Connection) -> bool:
        with sqlite.in_use:
            return not (sqlite.closed or sqlite.is_outdated())

    def _discard(self, sqlite: Connection) -> None:
        sqlite.close()
        with self._lock:
            self._open.discard(sqlite)
