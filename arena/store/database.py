"""Transactions on the SQLite file, for any number of threads."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlmodel import Session

from arena.errors import InvalidInput
from arena.store.files import Unwritable, explained, locked, require_writable
from arena.store.opening import Connection, connect, private_copy


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


class _ThreadState(threading.local):
    connection: Connection | None = None
    writing = False


class Database:
    """A read joins the transaction that its thread is in. A write joins only a write.

    Connections are lent. None belongs to a thread, so none is lost when a thread ends.
    """

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()  # SQLite keeps its other files beside the target of a link.
        self._home = path.parent
        self._thread, self._lock = _ThreadState(), threading.Lock()
        self._open: list[Connection] = []
        self._idle: list[Connection] = []
        self._closed = False
        self._copy: Connection | None = None
        """What all threads read if the home cannot be written, until a write succeeds."""
        try:
            self._idle.append(self._connect(first=True))
        except Unwritable:
            self._copy = private_copy(self._path, self._home)
            self._open.append(self._copy)

    def close(self) -> None:
        """From any thread. It waits for reads and writes that are under way."""
        with self._lock:
            self._closed = True
        for sqlite in self._open:
            sqlite.close()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Every read inside, by this thread, sees one moment, even while others are writing."""
        with self._borrowed(write=False) as sqlite:
            with self._using(sqlite):
                if not sqlite.in_transaction:
                    sqlite.execute("BEGIN")
                    sqlite.pragma("user_version")  # The moment is that of the first read.
            yield

    @contextmanager
    def session(self, *, write: bool = False) -> Iterator[Session]:
        """One transaction, committed at the end. No other write comes between its statements."""
        with (
            self._writing("FULL") if write else self._reading() as sqlite,
            Session(sqlite.engine, expire_on_commit=False) as session,
        ):
            yield session
            session.flush()

    def bulk_write(self) -> AbstractContextManager[sqlite3.Connection]:
        """One transaction without the ORM, for what is written thousands of times.

        It does not wait for the disk. A power cut can undo it, but only as a whole.
        """
        return self._writing("NORMAL")

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """One query without the ORM, for what is read by the hundred thousand."""
        with self._borrowed(write=False) as sqlite, self._using(sqlite):
            return sqlite.execute(sql, parameters).fetchall()

    def checkpoint(self) -> None:
        """Move the -wal file into the database. Closing does too, but hides a full disk."""
        with self._alone():
            self.rows("PRAGMA wal_checkpoint")

    def integrity_problems(self) -> list[str]:
        problems = [text for (text,) in self.rows("PRAGMA integrity_check") if text != "ok"]
        orphans = {(row[0], row[2]) for row in self.rows("PRAGMA foreign_key_check")}
        return problems + [f"a {child} row has lost its {parent}" for child, parent in orphans]

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with self.frozen(), self._borrowed(write=False) as sqlite, self._using(sqlite):
            yield sqlite

    @contextmanager
    def _writing(self, synchronous: str) -> Iterator[Connection]:
        with self._borrowed(write=True) as sqlite, self._using(sqlite):
            if sqlite.in_transaction:
                yield sqlite
                return
            sqlite.execute(f"PRAGMA synchronous = {synchronous}")
            with self._alone():
                sqlite.execute("BEGIN IMMEDIATE")
                yield sqlite
                sqlite.execute("COMMIT")

    def _alone(self) -> AbstractContextManager[None]:
        """Keeps every write away from every checkpoint, which SQLite's own lock does not.

        A COMMIT may end in a checkpoint. Before 3.51.3, a write that resets the log just then can
        later be lost: https://sqlite.org/wal.html#walresetbug.
        """
        return locked(self._path.parent)

    @contextmanager
    def _borrowed(self, *, write: bool) -> Iterator[Connection]:
        thread = self._thread
        if thread.connection and (thread.writing or not write):
            yield thread.connection
            return
        outer = thread.connection
        sqlite = self._take(write=write)
        try:
            thread.connection, thread.writing = sqlite, write
            yield sqlite
        finally:
            thread.connection, thread.writing = outer, False
            self._give_back(sqlite)

    @contextmanager
    def _using(self, sqlite: Connection) -> Iterator[None]:
        with sqlite.in_use, explained(self._path):
            if sqlite.closed:
                raise self._closed_error()
            yield

    def _take(self, *, write: bool) -> Connection:
        with self._lock:
            if self._closed:
                raise self._closed_error()
            if self._idle:
                return self._idle.pop()
            if self._copy and not write:
                return self._copy
        return self._connect(first=self._copy is not None)

    def _connect(self, *, first: bool) -> Connection:
        with explained(self._path):
            if first:  # Later ones share its -shm file, so they can read even on a full disk.
                require_writable(self._path)
            sqlite = connect(self._path, self._home)
        with self._lock:
            if not self._closed:
                self._open.append(sqlite)
                self._copy = None
                return sqlite
        sqlite.close()
        raise self._closed_error()

    def _give_back(self, sqlite: Connection) -> None:
        """Undoes whatever was not committed."""
        with sqlite.in_use:
            if sqlite.closed or sqlite.is_copy:
                return
            if sqlite.in_transaction:
                with explained(self._path), sqlite.closed_on_error():
                    sqlite.execute("ROLLBACK")
        with self._lock:
            self._idle.append(sqlite)

    def _closed_error(self) -> InvalidInput:
        return InvalidInput(f"{self._path} has been closed. Open the home again to use it.")
