"""Makes a database, or connects to one at today's schema: in place, or else to a private copy.

Only SQLite may open arena.db and its -shm file. Closing any other descriptor of them drops every
lock that this process holds there: https://sqlite.org/howtocorrupt.html, section 2.2.
"""

import sqlite3
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Self

from sqlalchemy import Engine, StaticPool, create_engine
from sqlmodel import SQLModel

from arena.errors import Busy, HostError
from arena.store import files, migrations
from arena.store import schema as schema  # Importing it registers the tables.
from arena.store.files import busy, damaged, explained

UPGRADE_SECONDS = 5.0
"""How long a migration waits for others to close the database. A tournament would take hours."""

# A process maps a -shm file once. A connection that opens beside one of `_read_untouched` would
# share its read-only mapping, and could never write.
_ONE_AT_A_TIME = threading.Lock()
_TICK_SECONDS = 0.02  # Two writes that are closer than this can leave the same time on a file.
_WAL_HEADER_BYTES, _WAL_MAGIC = 32, b"\x37\x7f\x06"


class Connection(sqlite3.Connection):
    """It serves one thread at a time."""

    is_copy = False

    def __init__(self, uri: str) -> None:
        super().__init__(
            uri,
            timeout=files.LOCK_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=32,  # Many hold their values, and so are never used again.
            uri=True,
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
                f"{migrations.SCHEMA_VERSION}), and was left untouched. Upgrade the arena."
            )
        if version < 1:
            raise damaged(path, "it has no schema version")
        return version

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


def connect(path: Path, home: Path) -> Connection:
    """To read and write. An old schema is migrated first."""
    for _ in files.attempts(UPGRADE_SECONDS):
        with _open(path).closed_on_error() as sqlite:
            if sqlite.schema_version(path) == migrations.SCHEMA_VERSION:
                return sqlite
            upgraded = _try_upgrade(sqlite, path, home)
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
            _read_untouched(path, lambda source: None)
        with Connection.to(path).closed_on_error() as sqlite:
            sqlite.schema_version(path)
            sqlite.execute("PRAGMA journal_mode = WAL")  # A new or recovered file lacks it.
            sqlite.execute("PRAGMA foreign_keys = ON")
            # In KB. A server has a dozen connections, and the system caches the file for them all.
            sqlite.execute("PRAGMA cache_size = -256")
            return sqlite


def private_copy(path: Path, home: Path) -> Connection:
    """Of a home that cannot be written, as it is now. An old schema is migrated in the copy."""

    def copy_to(name: str) -> Connection:
        with explained(path), Connection(name).closed_on_error() as copy:
            if name == ":memory:":
                copy.execute("PRAGMA temp_store = MEMORY")
            with _ONE_AT_A_TIME:
                _read_untouched(path, lambda source: source.backup(copy))
            if copy.schema_version(path) < migrations.SCHEMA_VERSION:
                _migrate(copy, path, home)
            copy.execute("PRAGMA query_only = ON")
            copy.is_copy = True
            return copy

    try:
        return copy_to("")  # A temporary file with no name, so that not even a kill leaves it.
    except HostError:  # There may be no room for one.
        return copy_to(":memory:")


def _read_untouched(path: Path, read: Callable[[Connection], None]) -> None:
    """Reads one moment, and changes no file. Refuses a database that is damaged, or too new."""
    for _ in files.attempts(files.LOCK_SECONDS):
        before = _stamps(path)
        try:
            with explained(path), ExitStack() as stack:
                source, locked = _source(path, stack)
                stack.callback(source.close)
                source.execute("BEGIN")  # Only a first read can fail because a writer came or went.
                source.schema_version(path)
                read(source)
            if locked or _stamps(path) == before:
                return
        except Busy:
            pass
        except HostError:
            if _stamps(path) == before:  # Otherwise a writer came or went.
                raise
    raise busy(path)


def _source(path: Path, stack: ExitStack) -> tuple[Connection, bool]:
    """A connection that writes nothing in the home, and whether its locks hold a writer off.

    SQLite reads a -wal file only beside its -shm file: https://sqlite.org/wal.html, section 5.
    """
    if not path.stat().st_size:
        raise damaged(path, "it is empty")  # SQLite would delete the -wal file.
    start = b""
    with suppress(FileNotFoundError), open(f"{path}-wal", "rb") as file:
        start = file.read(_WAL_HEADER_BYTES + 1)
    # A crash can leave one with no valid start, on which a read-only SQLite retries for ever.
    has_log = len(start) > _WAL_HEADER_BYTES and start.startswith(_WAL_MAGIC)
    if has_log and Path(f"{path}-shm").exists():
        return Connection.to(path, "mode=ro&readonly_shm=1"), True
    if any(abs(time.time() - changed) < _TICK_SECONDS for *_, changed in _stamps(path)):
        time.sleep(_TICK_SECONDS)  # So that a write from now on shows in the stamps.
    if not has_log:
        return Connection.to(path, "immutable=1"), False
    for parent in (None, "/dev/shm"):  # The temporary folder may be on the same full disk.
        with suppress(OSError, subprocess.CalledProcessError):
            folder = stack.enter_context(tempfile.TemporaryDirectory("", "arena-", parent))
            # By another process, so that this one keeps its locks.
            subprocess.run(["cp", path, f"{path}-wal", folder], check=True, capture_output=True)
            return Connection.to(Path(folder, path.name), "mode=ro"), False
    raise HostError(
        f"Could not make a temporary copy of {path} to read. Check that you have permission to "
        "read it, and set TMPDIR to a folder with room for it."
    )


def _stamps(path: Path) -> list[tuple[int, int, float]]:
    """With the mtime: for root, SQLite changes the ctime of a file just by opening it."""
    stamps = []
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            status = Path(f"{path}{suffix}").stat()
            stamps.append((status.st_ino, status.st_size, status.st_mtime))
    return stamps


def _try_upgrade(sqlite: Connection, path: Path, home: Path) -> bool:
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
        _migrate(sqlite, path, home)
    finally:
        if sqlite.schema_version(path) == version:
            backup.unlink()  # It equals the database, and may have taken the last free space.
    return True


def _migrate(sqlite: Connection, path: Path, home: Path) -> None:
    """Runs the steps that it lacks: all of them, or none."""
    version = sqlite.schema_version(path)
    sqlite.execute("PRAGMA foreign_keys = OFF")  # Or dropping a table would fail.
    sqlite.execute("BEGIN IMMEDIATE")
    try:
        orphans = _count_orphans(sqlite)  # These are for `arena verify` to report.
        _run_from(version, sqlite, path, home)
        if _count_orphans(sqlite) > orphans:
            raise _failed(path, "some rows would refer to rows that do not exist")
        sqlite.execute(f"PRAGMA user_version = {migrations.SCHEMA_VERSION}")
        sqlite.execute("COMMIT")
    finally:
        if sqlite.in_transaction:
            sqlite.execute("ROLLBACK")


def _run_from(version: int, sqlite: Connection, path: Path, home: Path) -> None:
    sqlite.set_authorizer(_deny_commits)
    try:
        for step in migrations.STEPS[version - 1 :]:
            step(sqlite, home)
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
        files.sync(partial)
        partial.replace(backup)
        files.sync(backup.parent)
    finally:
        partial.unlink(missing_ok=True)


def _failed(path: Path, cause: object) -> HostError:
    return HostError(
        f"Could not migrate {path} to schema {migrations.SCHEMA_VERSION} ({cause}). It was left as "
        "it is. Run `arena verify` with the release that made it, and report this as a bug."
    )
