import fcntl
import os
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from arena.bots.samples import create_home
from arena.errors import Busy, InvalidInput
from arena.model.history import MatchFilter
from arena.model.match import PERSON, MatchResult, SeatResult, casual_spec
from arena.model.snapshot import Snapshot
from arena.store import files
from arena.store.snapshots import write_snapshot
from tests.store.children import Child
from tests.store.homes import FROZEN_MATCHES, enrol, names, opened


def together(count, work):
    """The results of `work(number)`, from threads that start at one moment."""
    barrier = threading.Barrier(count)

    def run(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(run, range(count)))


def in_thread(work):
    return together(1, lambda _: work())[0]


def open_files(path):
    return [file.path for file in psutil.Process().open_files() if file.path.startswith(str(path))]


def test_threads_of_several_stores_and_processes_lose_no_write(path, go):
    played = MatchResult(b"record", b"seal", (SeatResult(1, None, 0, 0, 0, 0),), 0)

    def write(home, label):
        config = home.store.tournaments.ladders()[1].config
        config.limits["bank_ms"] = 1234  # A ladder that the first writer must add.
        home.store.matches.store_casual(config, "seed", casual_spec("seed", [PERSON]), played)
        return enrol(home, "rival", label).number

    def process(label):
        def thread(number):
            with opened(path) as own:
                return write(own if number % 2 else shared, f"{label}-{number}")

        go.wait()
        with opened(path) as shared:
            return together(6, thread)

    children = [Child(process, label) for label in "abc"]
    go.send(3)
    assert sorted(number for child in children for number in child.result()) == [*range(1, 19)]
    with opened(path) as home:
        assert home.store.matches.count(MatchFilter(ladder_id=4)) == 18
        assert home.store.matches.count(MatchFilter()) == FROZEN_MATCHES + 18
        assert home.store.database.integrity_problems() == []


def test_one_of_several_owners_gets_a_name(home):
    def claim(number):
        with suppress(InvalidInput):
            return enrol(home, "wanted", owner=f"Owner {number}").owner

    (winner,) = filter(None, together(6, claim))
    assert [version.owner for version in home.store.bots.versions("wanted")] == [winner]


def test_frozen_holds_one_moment_for_its_own_thread_only(home):
    before, database = names(home), home.store.database
    with database.frozen():
        in_thread(lambda: enrol(home, "theirs"))
        with database.frozen():
            enrol(home, "ours")
        assert in_thread(lambda: names(home)) == before | {"theirs", "ours"}
        assert names(home) == before
        assert database.rows("SELECT count(*) FROM bot") == [(len(before),)]
    assert names(home) == before | {"theirs", "ours"}


def test_a_write_that_fails_is_undone_and_frees_the_lock(home):
    before = names(home)
    with pytest.raises(KeyboardInterrupt), home.store.database.bulk_write():
        enrol(home, "undone")
        assert "undone" in names(home)
        raise KeyboardInterrupt
    in_thread(lambda: enrol(home, "kept"))
    assert names(home) == before | {"kept"}


def test_threads_that_come_and_go_leave_no_connection(home):
    names(home)
    before = open_files(home.path)
    for _ in range(20):
        in_thread(lambda: names(home))
    assert open_files(home.path) == before


def test_any_thread_closes_every_connection_even_those_in_use(home):
    reading, closed = threading.Barrier(3), threading.Event()

    def work(number):
        if number == 0:
            reading.wait()
            home.close()
            left = open_files(home.path)
            closed.set()
            return left
        with pytest.raises(InvalidInput, match="has been closed"), home.store.database.frozen():
            reading.wait()
            if number == 1:
                closed.wait()
            while True:
                names(home)
        return []

    assert together(3, work) == [[], [], []]
    assert not list(home.path.glob("arena.db-*"))
    with pytest.raises(InvalidInput, match="has been closed"):
        enrol(home, "late")


def test_a_second_store_does_not_cost_the_first_its_locks(home):
    """Without them, another process would think itself the last, and delete the -wal file."""
    with opened(home.path):
        pass
    visit = "import sqlite3; c = sqlite3.connect('arena.db'); c.execute('PRAGMA user_version')"
    subprocess.run([sys.executable, "-c", f"{visit}; c.close()"], cwd=home.path, check=True)
    assert (home.path / "arena.db-wal").exists()


def test_a_lock_that_is_not_granted_in_time_is_busy(path, monkeypatch):
    monkeypatch.setattr(files, "LOCK_SECONDS", 0.02)
    with opened(path) as home:
        with closing(sqlite3.connect(path / "arena.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(Busy, match=r"arena\.db is locked .* Try again"):
                enrol(home, "patient")
            assert "miser" in names(home)
        assert enrol(home, "patient").number == 1
        with files.locked(path / "snapshots"), pytest.raises(Busy, match="snapshots is locked"):
            home.snapshots.keep(Snapshot({"bot.py": b"new"}))
        with home.tournament_lock(), pytest.raises(Busy, match="Another tournament"):
            in_thread(home.tournament_lock().__enter__)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_snapshot_kept_by_many_at_once_is_never_replaced_under_one(home, damaged):
    def keep(snapshot):
        folder = home.snapshots.keep(snapshot).folder
        assert home.snapshots.fetch(snapshot.hash, "it") == snapshot
        return os.stat(folder).st_ino

    for attempt in range(5):
        snapshot = Snapshot({"bot.py": b"%d" % attempt, "data/more": b""})
        if damaged:
            write_snapshot(
                Snapshot({"bot.py": b"altered"}), home.path / "snapshots" / snapshot.hash
            )
        assert len(set(together(6, lambda _, snapshot=snapshot: keep(snapshot)))) == 1
    assert not list(home.path.glob("snapshots/.new-*"))


def test_one_of_many_creates_the_home(tmp_path, go):
    def create(_):
        created = create_home(tmp_path / "home")
        with opened(tmp_path / "home") as home:
            assert home.store.bots.resolve("miser").number == 1
        return created

    children = [Child(lambda: go.wait() or together(3, create)) for _ in range(2)]
    go.send(2)
    assert sum(sum(child.result()) for child in children) == 1
    assert sorted(os.listdir(tmp_path / "home"))[:2] == [".gitignore", "arena.db"]
    assert (tmp_path / "home" / "arena.db").stat().st_mode & 0o777 == 0o600


def test_a_cache_file_is_always_whole(home):
    texts = [letter * 100_000 for letter in "abcd"]

    def write(number):
        for _ in range(10):
            home.write_cache("table", texts[number])
            assert (home.cache / "table").read_text() in texts

    together(4, write)
    assert os.listdir(home.cache) == ["table"]


def test_workers_can_start_before_sqlmodel_loads():
    check = "import sys, arena.store.home; assert not {'sqlmodel', 'sqlalchemy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_no_write_can_start_beside_the_checkpoint_that_ends_a_commit(home, path):
    """Otherwise SQLite before 3.51.3 can lose a write."""
    seen = {}

    def look(statement):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            seen[statement] = "free"
        except BlockingIOError:
            seen[statement] = "held"
        os.close(descriptor)

    database = home.store.database
    with database.bulk_write() as sqlite:
        sqlite.set_trace_callback(look)
    with database.session(write=True):
        pass
    database.checkpoint()
    database.rows("SELECT 1")
    assert {seen[each] for each in ("BEGIN IMMEDIATE", "COMMIT", "PRAGMA wal_checkpoint")} == {
        "held"
    }
    assert seen["SELECT 1"] == "free"
