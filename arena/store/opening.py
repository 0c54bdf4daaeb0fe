"""Makes a database, or connects to one in the best way that its home allows."""

import threading
from contextlib import closing
from pathlib import Path

from sqlmodel import SQLModel

from arena.errors import Busy
from arena.store import files, migrations
from arena.store import schema as schema  # Importing it registers the tables.
from arena.store.connection import Connection
from arena.store.failures import Unwritable, explained
from arena.store.read_only import open_read_only, open_untouched
from arena.store.upgrade import try_upgrade

UPGRADE_SECONDS = 5.0
"""How long a migration waits for others to close the database. A tournament would take hours."""

# A process maps a -shm file once. A connection that opens beside a look by `open_untouched` would
# share its read-only mapping, and could never write.
_ONE_AT_A_TIME = threading.Lock()


def create_database(path: Path) -> None:
    with explained(path):
        path.touch(mode=0o600)  # It will hold secret seeds.
        with closing(Connection.to(path)) as sqlite:
            # Records of 1 to 3 KB would leave a third of the default page empty.
            sqlite.execute("PRAGMA page_size = 8192")
            sqlite.execute("BEGIN")
            SQLModel.metadata.create_all(sqlite.engine)
            sqlite.execute(f"PRAGMA user_version = {migrations.SCHEMA_VERSION}")
            sqlite.execute("COMMIT")


def connect(path: Path, *, write: bool) -> Connection:
    """At the current schema. Without `write`, it may be a connection that can only read."""
    try:
        with explained(path):
            files.require_writable(path)
            return _open_migrated(path)
    except Unwritable:
        if write:
            raise
    with explained(path):
        return open_read_only(path)


def _open_migrated(path: Path) -> Connection:
    for _ in files.attempts(UPGRADE_SECONDS):
        with _open(path).closed_on_error() as sqlite:
            if sqlite.schema_version(path) == migrations.SCHEMA_VERSION:
                return sqlite
            upgraded = try_upgrade(sqlite, path)
        sqlite.close()  # Also after a failure: a rival that wants to migrate is waiting for this.
        if upgraded:
            return _open(path)
    raise Busy(
        f"{path} must be migrated for this version of the arena, but another program has it open, "
        "probably an older arena. Wait for that to end, or stop it: `arena tournament --resume` "
        "continues a tournament."
    )


def _open(path: Path) -> Connection:
    with _ONE_AT_A_TIME:
        if Path(f"{path}-wal").exists():
            # Closing an ordinary connection moves that file into the database, even a newer one.
            open_untouched(path).close()
        with Connection.to(path).closed_on_error() as sqlite:
            sqlite.schema_version(path)
            sqlite.execute("PRAGMA journal_mode = WAL")  # A new or recovered file lacks it.
            sqlite.execute("PRAGMA foreign_keys = ON")
            return sqlite
