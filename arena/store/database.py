"""Opens the SQLite file, and turns its failures into refusals."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import StaticPool
from sqlmodel import Session, SQLModel, create_engine

from arena.errors import HostError
from arena.store.schema import SCHEMA_VERSION

_BUSY_SECONDS = 60
_HEADER = b"SQLite format 3\0"


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


class Database:
    def __init__(self, path: Path, *, create: bool) -> None:
        self._path = path
        self._frozen: Session | None = None
        if not create:
            self._check_header()
        with self._explained():
            self._sqlite = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        self._engine = create_engine(
            "sqlite://", creator=lambda: self._sqlite, poolclass=StaticPool
        )
        try:
            with self._explained():
                if create:
                    # Records of 1 to 3 KB would leave a third of the default page empty.
                    self._sqlite.execute("PRAGMA page_size = 8192")
                    SQLModel.metadata.create_all(self._engine)
                    self._sqlite.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
                    self._sqlite.execute("PRAGMA journal_mode = WAL")
                self._check_version(self._sqlite.execute("PRAGMA user_version").fetchone()[0])
                self._sqlite.execute("PRAGMA foreign_keys = ON")
        except BaseException:
            self.close()
            raise

    def _check_header(self) -> None:
        """Read the version from the file itself: even a reading connection may write."""
        with self._path.open("rb") as file:
            header = file.read(100)
        if not header.startswith(_HEADER):
            raise self._damaged("it is not an SQLite file")
        self._check_version(int.from_bytes(header[60:64], "big"))

    def _check_version(self, version: int) -> None:
        if version > SCHEMA_VERSION:
            raise HostError(
                f"{self._path} is from a newer arena (schema {version}; this one reads up to "
                f"{SCHEMA_VERSION}), and was left untouched. Upgrade startups-arena."
            )
        if version < 1:
            raise self._damaged("it has no schema version")

    def close(self) -> None:
        self._engine.dispose()
        self._sqlite.close()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Every read inside sees one moment, even while a tournament is writing."""
        with self.session() as self._frozen:
            try:
                yield
            finally:
                self._frozen = None

    @contextmanager
    def session(self, *, write: bool = False) -> Iterator[Session]:
        """One transaction, committed at the end."""
        if self._frozen is not None and not write:
            with self._explained():
                yield self._frozen
            return
        with self._explained(), Session(self._engine, expire_on_commit=False) as session:
            session.connection().exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            yield session
            session.commit()

    @contextmanager
    def bulk_write(self) -> Iterator[sqlite3.Connection]:
        """One transaction without the ORM, for what is written thousands of times.

        It does not wait for the disk. A power cut can undo it, but only as a whole.
        """
        with self._explained():
            self._sqlite.execute("PRAGMA synchronous = NORMAL")
            try:
                with self._sqlite:
                    self._sqlite.execute("BEGIN IMMEDIATE")
                    yield self._sqlite
            finally:
                if not self._sqlite.in_transaction:
                    self._sqlite.execute("PRAGMA synchronous = FULL")

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """One query without the ORM, for what is read by the hundred thousand."""
        with self._explained():
            return self._sqlite.execute(sql, parameters).fetchall()

    def integrity_problems(self) -> list[str]:
        problems = [text for (text,) in self.rows("PRAGMA integrity_check") if text != "ok"]
        orphans = {(row[0], row[2]) for row in self.rows("PRAGMA foreign_key_check")}
        return problems + [f"a {child} row has lost its {parent}" for child, parent in orphans]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise HostError(
                    f"Could not write to {self._path}: the disk is full or failing ({cause}). "
                    "What was stored is safe. Make room, then try again; "
                    "`arena tournament --resume` continues a tournament."
                ) from error
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "no such" in str(cause):
                raise self._damaged(str(cause)) from error
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
                raise HostError(f"Could not use {self._path}: {cause}.") from error
            raise

    def _damaged(self, detail: str) -> HostError:
        return HostError(
            f"The database {self._path} is damaged ({detail}), and was left as it is. Restore it "
            "from a backup, or try sqlite3's .recover on a copy."
        )
