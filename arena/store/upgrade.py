"""Runs the migrations that a database lacks: all of them, or none."""

import sqlite3
from contextlib import closing
from pathlib import Path

from arena.errors import HostError
from arena.store import migrations
from arena.store.connection import Connection
from arena.store.files import sync


def try_upgrade(sqlite: Connection, path: Path) -> bool:
    """Back up and migrate. False if another connection is open. Close `sqlite` afterwards."""
    # In WAL mode, even an idle connection denies this lock. So no older arena, which checked the
    # version when it started, is left to write old rows into new tables.
    sqlite.execute("PRAGMA busy_timeout = 0")
    sqlite.execute("PRAGMA locking_mode = EXCLUSIVE")
    try:
        sqlite.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            return False
        raise
    sqlite.execute("COMMIT")  # The lock stays.
    version = sqlite.schema_version(path)
    backup = path.with_name(f"{path.name}.v{version}.backup")
    _back_up(sqlite, backup)
    try:
        run_steps(sqlite, path)
    finally:
        if sqlite.schema_version(path) == version:
            backup.unlink()  # It equals the database, and may have taken the last free space.
    return True


def run_steps(sqlite: Connection, path: Path) -> None:
    version = sqlite.schema_version(path)
    sqlite.execute("PRAGMA foreign_keys = OFF")  # Or dropping a table would fail.
    sqlite.execute("BEGIN IMMEDIATE")
    try:
        orphans = _count_orphans(sqlite)  # These are for `arena verify` to report.
        _run_from(version, sqlite, path)
        if _count_orphans(sqlite) > orphans:
            raise _failed(path, "some rows would refer to rows that do not exist")
        sqlite.execute(f"PRAGMA user_version = {migrations.SCHEMA_VERSION}")
        sqlite.execute("COMMIT")
    finally:
        if sqlite.in_transaction:
            sqlite.execute("ROLLBACK")


def _run_from(version: int, sqlite: Connection, path: Path) -> None:
    sqlite.set_authorizer(_deny_commits)
    try:
        for step in migrations.STEPS[version - 1 :]:
            step(sqlite)
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CORRUPT):
            raise  # The step is not at fault.
        raise _failed(path, error) from error
    finally:
        sqlite.set_authorizer(None)


def _deny_commits(action: int, *_: str | None) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_TRANSACTION else sqlite3.SQLITE_OK


def _count_orphans(sqlite: Connection) -> int:
    return sum(1 for _ in sqlite.execute("PRAGMA foreign_key_check"))


def _back_up(sqlite: Connection, backup: Path) -> None:
    partial = backup.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    try:
        partial.touch(mode=0o600)  # It will hold secret seeds.
        with closing(Connection.to(partial)) as target:
            target.execute("PRAGMA journal_mode = OFF")
            sqlite.backup(target)
        sync(partial)
        partial.replace(backup)
        sync(backup.parent)
    finally:
        partial.unlink(missing_ok=True)


def _failed(path: Path, cause: object) -> HostError:
    return HostError(
        f"Could not migrate {path} to schema {migrations.SCHEMA_VERSION} ({cause}). It was left as "
        "it is. Run `arena verify` with the release that made it, and report this as a bug."
    )
