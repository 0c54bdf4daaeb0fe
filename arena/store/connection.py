"""One connection to SQLite, which serves one thread at a time.

Only SQLite may open arena.db and its -shm file. Closing any other descriptor of them drops every
lock that this process holds there: https://sqlite.org/howtocorrupt.html, section 2.2.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from sqlalchemy import Engine, StaticPool, create_engine

from arena.errors import HostError
from arena.store import files, migrations
from arena.store.failures import damaged


class Connection(sqlite3.Connection):
    writable = True
    worth_keeping = True

    def __init__(self, uri: str) -> None:
        super().__init__(
            uri, timeout=files.LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        self.closed = False
        self.in_use = threading.RLock()
        """Closing a connection under another thread's statement can crash Python."""

    @classmethod
    def to(cls, path: Path, options: str = "mode=rw") -> Self:
        return cls(f"{path.absolute().as_uri()}?{options}")

    @cached_property
    def engine(self) -> Engine:
        return create_engine("sqlite://", creator=lambda: self, poolclass=StaticPool)

    def pragma(self, name: str) -> int:
        return int(self.execute(f"PRAGMA {name}").fetchone()[0])

    def schema_version(self, path: Path) -> int:
        """Refuses one that this arena cannot read. `path` is for the message."""
        version = self.pragma("user_version")
        if version > migrations.SCHEMA_VERSION:
            raise HostError(
                f"{path} is from a newer arena (schema {version}; this one reads up to "
                f"{migrations.SCHEMA_VERSION}), and was left untouched. Upgrade startups-arena."
            )
        if version < 1:
            raise damaged(path, "it has no schema version")
        return version

    def is_outdated(self) -> bool:
        """Whether a new transaction would miss something that is committed."""
        return False

    def check_reads(self) -> None:
        """Raises Busy if what was read may mix two moments."""

    def commit(self) -> None:
        """Nothing: transactions end in SQL, so that an ORM session cannot end one around it."""

    def rollback(self) -> None:
        """Nothing, as for `commit`."""

    def close(self) -> None:
        with self.in_use:
            self.closed = True
            super().close()

    @contextmanager
    def closed_on_error(self) -> Iterator[Self]:
        try:
            yield self
        except BaseException:
            self.close()
            raise
