"""What the store's tests do to a home."""

import sqlite3
from contextlib import closing

from arena.model.versions import Submission
from arena.store import migrations
from arena.store.home import Home
from tests.store.children import die, in_child

FROZEN_MATCHES = 11


def opened(path):
    return closing(Home(path))


def enrol(home, name, digest="0", **facts):
    return home.store.bots.enrol(Submission(name, "startups", digest, {}, **facts))[0]


def names(home):
    return {version.name for version in home.store.bots.versions()}


def contents(folder):
    return {
        str(path.relative_to(folder)): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def dump(file):
    """The schema version, and every table and row."""
    with closing(sqlite3.connect(file)) as sqlite:
        return sqlite.execute("PRAGMA user_version").fetchone()[0], list(sqlite.iterdump())


def leave_in_wal(path, statement, *, shm=True):
    """Commit, and be killed before the database file hears of it."""

    def write():
        sqlite = sqlite3.connect(path / "arena.db", isolation_level=None)
        sqlite.execute(statement)
        die()

    before = (path / "arena.db").read_bytes()
    in_child(write)
    assert (path / "arena.db").read_bytes() == before
    if not shm:
        (path / "arena.db-shm").unlink()


def release_with(monkeypatch, *steps):
    """Become a later release, which has these steps too."""
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, *steps])
    monkeypatch.setattr(migrations, "SCHEMA_VERSION", migrations.SCHEMA_VERSION + len(steps))


def add_notes(sqlite, home):
    sqlite.execute("CREATE TABLE note (text VARCHAR)")
    sqlite.execute("INSERT INTO note SELECT id FROM match")


def rebuild_bots(sqlite, home):
    """Other tables refer to this one."""
    sqlite.execute("PRAGMA cache_size = 1")  # Pages reach the disk before the commit.
    ((old,),) = sqlite.execute("SELECT sql FROM sqlite_master WHERE name = 'bot'")
    columns = old.partition("(")[2].replace("name VARCHAR", "name VARCHAR CHECK (name != '')")
    sqlite.execute(f"CREATE TABLE new_bot ({columns}")
    sqlite.execute("INSERT INTO new_bot SELECT * FROM bot")
    sqlite.execute("DROP TABLE bot")
    sqlite.execute("ALTER TABLE new_bot RENAME TO bot")
