"""Transactions on the SQLite file, for any number of threads."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlmodel import Session

from arena.store.connection import Connection
from arena.store.failures import explained
from arena.store.pool import ConnectionPool


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


class _ThreadState(threading.local):
    connection: Connection | None = None
    writing = False


class Database:
    """A read joins the transaction that its thread is in. A write joins only a write."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()  # SQLite keeps its other files beside the target of a link.
        self._pool = ConnectionPool(self._path)
        self._thread = _ThreadState()
        self._pool.give_back(self._pool.take(write=False))

    def close(self) -> None:
        """From any thread. It waits for reads and writes that are under way."""
        self._pool.close()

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
            sqlite.execute("BEGIN IMMEDIATE")
            yield sqlite
            sqlite.execute("COMMIT")

    @contextmanager
    def _borrowed(self, *, write: bool) -> Iterator[Connection]:
        thread = self._thread
        if thread.connection and (thread.writing or not write):
            yield thread.connection
            return
        outer = thread.connection
        sqlite = self._pool.take(write=write)
        try:
            thread.connection, thread.writing = sqlite, write
            yield sqlite
        finally:
            thread.connection, thread.writing = outer, False
            self._pool.give_back(sqlite)

    @contextmanager
    def _using(self, sqlite: Connection) -> Iterator[None]:
        with sqlite.in_use, explained(self._path):
            if sqlite.closed:
                raise self._pool.closed_error()
            try:
                yield
            finally:
                sqlite.check_reads()  # Also after an error, which a torn read may have caused.
