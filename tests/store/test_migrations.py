import fnmatch
import itertools
import re
import shutil
import signal
import sqlite3
import sys
from contextlib import closing

import pytest

from arena.bots.samples import create_home
from arena.errors import Busy, HostError
from arena.store import migrations, opening
from arena.store.home import HOME_CONTENTS
from tests.store.children import Child, die, in_child
from tests.store.homes import (
    FROZEN_MATCHES,
    add_notes,
    contents,
    dump,
    enrol,
    leave_in_wal,
    names,
    opened,
    rebuild_bots,
    release_with,
)

TODAY = migrations.SCHEMA_VERSION
BACKUP = f"arena.db.v{TODAY}.backup"


def schema(path):
    """All but the order of columns, which ALTER TABLE cannot choose, and the spelling of SQL."""
    with opened(path) as home:
        rows = home.store.database.rows
        found = {"version": rows("PRAGMA user_version")}
        for kind, name, sql in rows("SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL"):
            words = re.findall(r"\w+|[^\s\w\"]", sql.lower())
            if kind != "table":
                found[name] = words
                continue
            indexes = rows('SELECT name, "unique", origin FROM pragma_index_list(?)', name)
            found[name] = (
                {column[1:] for column in rows("SELECT * FROM pragma_table_xinfo(?)", name)},
                {key[1:] for key in rows("SELECT * FROM pragma_foreign_key_list(?)", name)},
                {
                    (*facts, *rows("SELECT name, coll FROM pragma_index_xinfo(?) WHERE key", index))
                    for index, *facts in indexes
                },
                [words.count(word) for word in ("check", "collate", "rowid", "autoincrement")],
            )
        return found


def notes(path):
    with opened(path) as home:
        return home.store.database.rows("SELECT count(*) FROM note")[0][0]


def test_the_first_releases_home_migrates_to_the_schema_of_a_new_one(frozen, tmp_path):
    create_home(tmp_path / "new")
    assert schema(frozen) == schema(tmp_path / "new"), "schema.py and migrations.py disagree"


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE bot ADD COLUMN extra VARCHAR",
        "CREATE INDEX extra ON bot (owner)",
        "CREATE TABLE extra (id INTEGER)",
    ],
)
def test_that_comparison_sees_a_change(path, change):
    before = schema(path)
    with closing(sqlite3.connect(path / "arena.db")) as sqlite:
        sqlite.execute(change)
    assert schema(path) != before


def test_a_migration_keeps_the_rows_and_a_private_backup_to_go_back_to(path, monkeypatch):
    leave_in_wal(path, "UPDATE bot SET alias = 'Late' WHERE name = 'miser'")
    before = dump(shutil.copytree(path, path.parent / "copy") / "arena.db")
    with monkeypatch.context() as patch:
        release_with(patch, add_notes, rebuild_bots)
        with opened(path) as home:
            assert home.store.bots.resolve("miser").alias == "Late"
            assert home.store.database.integrity_problems() == []
            with (
                pytest.raises(sqlite3.IntegrityError, match="FOREIGN KEY"),
                home.store.database.bulk_write() as sqlite,
            ):
                sqlite.execute("DELETE FROM bot")
            enrol(home, "later")
        assert notes(path) == FROZEN_MATCHES
    assert dump(path / "arena.db")[0] == TODAY + 2
    assert sorted(file.name for file in path.glob("arena.db*")) == ["arena.db", BACKUP]
    assert (path / BACKUP).stat().st_mode & 0o777 == 0o600
    assert BACKUP.startswith(HOME_CONTENTS)
    ignored = (path / ".gitignore").read_text().split()
    assert any(fnmatch.fnmatch(f"/{BACKUP}", pattern) for pattern in ignored)
    (path / BACKUP).replace(path / "arena.db")
    with opened(path) as home:
        assert "later" not in names(home)
    assert dump(path / "arena.db") == before


def test_only_the_missing_steps_run(path, monkeypatch):
    release_with(monkeypatch, add_notes)
    assert notes(path) == FROZEN_MATCHES
    release_with(monkeypatch, rebuild_bots)
    assert notes(path) == FROZEN_MATCHES
    assert sorted(dump(file)[0] for file in list(path.glob("*.backup"))) == [TODAY, TODAY + 1]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda sqlite, *_: sqlite.execute("DROP TABLE missing"), "no such table"),
        (lambda sqlite, *_: sqlite.execute("DELETE FROM bot"), "rows that do not exist"),
        (lambda sqlite, *_: sqlite.executescript("DELETE FROM note"), "not authorized"),
    ],
    ids=["error", "orphans", "commit"],
)
def test_a_step_that_fails_changes_nothing(path, monkeypatch, step, cause):
    before = contents(path)
    release_with(monkeypatch, add_notes, step)
    with pytest.raises(HostError, match=f"Could not migrate .*{cause}"):
        opened(path)
    assert contents(path) == before


def test_rows_that_were_lost_earlier_do_not_prevent_a_migration(path, monkeypatch):
    leave_in_wal(path, "DELETE FROM bot WHERE name = 'talker'")
    release_with(monkeypatch, rebuild_bots)
    with opened(path) as home:
        assert "a version row has lost its bot" in home.store.database.integrity_problems()


def open_and_die_at(point, path):
    """Be killed before the SQL statement or file operation of that number."""
    operations = {"execute", "backup", "open", "close", "utime", "fsync", "replace", "unlink"}
    points = itertools.count()

    def watch(_frame, event, function):
        if event == "c_call" and function.__name__ in operations and next(points) == point:
            die()

    sys.setprofile(watch)
    with opened(path):
        pass


@pytest.mark.long
def test_a_migration_survives_a_kill_at_every_point(path, monkeypatch):
    old, start = dump(path / "arena.db"), (path / "arena.db").read_bytes()
    release_with(monkeypatch, add_notes, rebuild_bots)
    notes(path)
    new, seen = dump(path / "arena.db"), set()
    for point in itertools.count():
        for file in path.glob("arena.db*"):
            file.unlink()
        (path / "arena.db").write_bytes(start)
        ending = in_child(open_and_die_at, point, path)
        # Looking at the files would tidy them, which is the next opening's job.
        left = path.parent / f"left-{point}"
        shutil.copytree(path, left, ignore=shutil.ignore_patterns("snapshots"))
        state = dump(left / "arena.db"), (left / BACKUP).exists() and dump(left / BACKUP)
        seen.add([(old, False), (old, old), (new, old)].index(state))
        assert notes(path) == FROZEN_MATCHES
        assert (dump(path / "arena.db"), dump(path / BACKUP)) == (new, old)
        assert sorted(file.name for file in path.glob("arena.db*")) == ["arena.db", BACKUP]
        if ending != signal.SIGKILL:
            break
    assert seen == {0, 1, 2} and point > 30


def test_many_open_an_old_home_at_once_and_one_migrates_it(path, monkeypatch, go):
    def work(name):
        go.wait()
        with opened(path) as home:
            return enrol(home, name).name

    old = dump(path / "arena.db")
    release_with(monkeypatch, add_notes, rebuild_bots)
    monkeypatch.setattr(opening, "UPGRADE_SECONDS", 60)
    children = [Child(work, name) for name in "abcdef"]
    go.send(6)
    assert [child.result() for child in children] == list("abcdef")
    assert notes(path) == FROZEN_MATCHES and dump(path / BACKUP) == old


def test_a_home_is_not_migrated_under_an_older_arena(path, monkeypatch, ready, go):
    def older():
        with opened(path) as home:
            ready.send()
            go.wait()  # Idle, as a tournament is between two blocks.
            return enrol(home, "old").name

    child = Child(older)
    ready.wait()
    release_with(monkeypatch, add_notes)
    monkeypatch.setattr(opening, "UPGRADE_SECONDS", 0.02)
    try:
        with pytest.raises(Busy, match="probably an older arena"):
            opened(path)
    finally:
        go.send()
    assert child.result() == "old" and not (path / BACKUP).exists()
    assert notes(path) == FROZEN_MATCHES


@pytest.mark.parametrize("where", ["database", "wal and shm", "wal"])
def test_a_newer_home_is_refused_by_name_and_untouched(path, where):
    leave_in_wal(path, f"PRAGMA user_version = {TODAY + 1}", shm=where != "wal")
    if where == "database":
        dump(path / "arena.db")
    before = contents(path)
    with pytest.raises(HostError, match=rf"arena\.db is from a newer arena \(schema {TODAY + 1};"):
        opened(path)
    assert contents(path) == before
