"""Homes on a read-only mount, without write permission, and on a full disk."""

import os
import runpy
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import psutil
import pytest

from arena import Arena
from arena.bots.samples import create_home
from arena.errors import HostError
from arena.model.snapshot import Snapshot
from tests.command import REPOSITORY
from tests.store.children import (
    Child,
    drop_privileges,
    in_child,
    mount,
    need_namespaces,
    own_mounts,
)
from tests.store.homes import (
    FROZEN_MATCHES,
    add_notes,
    contents,
    enrol,
    leave_in_wal,
    names,
    opened,
    rebuild_bots,
    release_with,
)

RENAME = "UPDATE bot SET alias = 'Late' WHERE name = 'miser'"


@pytest.fixture(scope="module", autouse=True)
def _namespaces():
    need_namespaces()


def read_only_mount(path):
    own_mounts()
    mount("--bind", "-o", "ro", path, path)
    return path


def no_permission(path):
    subjects = [path, *path.glob("arena.db*"), path / "snapshots"]
    for each in subjects:
        each.chmod(each.stat().st_mode & ~0o222)
    drop_privileges()
    return path


def full_disk(path, *, room=0):
    """Python's temporary folder is on it too."""
    own_mounts()
    disk = path.parent / "disk"
    disk.mkdir()
    mount("-t", "tmpfs", "-o", "size=2m", "small", disk)
    shutil.copytree(path, disk / "home")
    with (disk / "filler").open("wb", buffering=0) as filler:
        filler.truncate(filler.write(bytes(2 << 20)) - room)
    assert shutil.disk_usage(disk).free == room
    tempfile.tempdir = str(disk)
    return disk / "home"


def network_disk(path, kind="nfs4"):
    """Only the kernel's table of mounts is made up."""
    table = path.parent / "proc/self/mounts"
    table.parent.mkdir(parents=True, exist_ok=True)
    place = str(path.parent).replace(" ", "\\040")
    table.write_text(f"/dev/a / ext4 rw 0 0\na {place} autofs rw 0 0\nb:/c {place} {kind} rw 0 0\n")
    psutil.PROCFS_PATH = str(table.parents[1])
    return path


WAYS = {
    network_disk: "network file system",
    read_only_mount: "read-only file system",
    no_permission: "no write permission",
    full_disk: "the disk is full",
}


@pytest.mark.parametrize(
    ("left", "old"), [("nothing", True), ("wal and shm", False), ("wal", True)]
)
@pytest.mark.parametrize("way", WAYS)
def test_it_is_read_whole_and_never_written(path, monkeypatch, way, left, old):
    def check():
        place = way(path)
        before = contents(place)
        with opened(place) as home:
            for write in (
                lambda: enrol(home, "new"),
                lambda: home.store.tournaments.extend(3, []),
                lambda: home.snapshots.keep(Snapshot({"bot.py": b"new"})),
                home.tournament_lock().__enter__,
            ):
                with pytest.raises(HostError, match=f"Could not write to .*{WAYS[way]}"):
                    write()
            home.write_cache("table", "text")
            assert home.store.database.integrity_problems() == []
            if old:
                assert home.store.database.rows("SELECT count(*) FROM note") == [(FROZEN_MATCHES,)]
            alias = home.store.bots.resolve("miser").alias
        assert contents(place) == before
        return alias

    if left != "nothing":
        leave_in_wal(path, RENAME, shm=left != "wal")
    if old:
        release_with(monkeypatch, add_notes, rebuild_bots)
    assert in_child(check) == (None if left == "nothing" else "Late")


@pytest.mark.parametrize(("way", "schema"), [(read_only_mount, 1), (full_disk, 4)])
def test_a_home_that_a_release_made_is_read_whole(tmp_path, way, schema):
    def check():
        place = way(tmp_path / "home")
        before = contents(place)
        found = Arena(place).verify()
        assert found.problems == [] and found.matches and contents(place) == before

    shutil.unpack_archive(REPOSITORY / f"tests/frozen/home-{schema}.zip", tmp_path / "home")
    in_child(check)


def command(*words):
    """What it prints. It runs in this process, which saves a second."""
    sys.argv = ["arena", *words]
    with open(os.memfd_create("printed")) as printed:  # The disks are full.
        os.dup2(printed.fileno(), 1)
        try:
            runpy.run_module("arena", run_name="__main__")
        except SystemExit as ending:
            assert not ending.code, words
        printed.seek(0)
        return printed.read()


@pytest.mark.long
def test_every_reading_command_says_what_it_says_of_a_writable_home(path, monkeypatch, tmp_path):
    lines = (
        *("leaderboard", "matches", "replay", "bots", "ladders", "tournaments", "verify"),
        *("reveal 1", "diff talker@1 talker@2", "checkout talker talker"),
        *("report report --tournament 1", "site site --ladder 1"),
    )

    def run_all(home, name):
        (tmp_path / name).mkdir()
        os.chdir(tmp_path / name)
        os.environ["ARENA_HOME"] = str(home)
        said = [command(*line.split()) for line in lines]
        return [text.replace(name, "") for text in said], sorted(contents(tmp_path / name))

    def check():
        writable = shutil.copytree(path, tmp_path / "writable")
        full = full_disk(path)
        mount("--bind", "-o", "ro", path, path)
        before = contents(path)
        found = run_all(path, "first"), run_all(full, "second")
        assert contents(path) == contents(full) == before
        expected = run_all(writable, "third")
        assert "talker" in expected[0][0] and "site/index.html" in expected[1]
        for said, files in found:
            for text, wanted in zip(said, expected[0], strict=True):
                assert text == wanted
            assert files == expected[1]

    release_with(monkeypatch, add_notes)
    in_child(check)


@pytest.mark.parametrize("room", [128 << 10, 192 << 10], ids=["no backup", "no migration"])
def test_an_old_home_with_too_little_room_is_read_and_later_migrated(path, monkeypatch, room):
    def grow(sqlite, home):
        sqlite.execute("CREATE TABLE big AS SELECT zeroblob(100000)")

    def check():
        place = full_disk(path, room=room)
        before = contents(place)
        with opened(place) as home:
            assert home.store.database.rows("SELECT count(*) FROM big") == [(1,)]
            with pytest.raises(HostError, match="the disk is full"):
                enrol(home, "new")
            assert contents(place) == before
            (place.parent / "filler").unlink()
            enrol(home, "new")
            assert "new" in names(home)
        assert len(list(place.glob("*.backup"))) == 1

    release_with(monkeypatch, grow)
    in_child(check)


@pytest.mark.parametrize("way", WAYS)
def test_a_home_cannot_be_created_there(path, way):
    def check():
        place = way(path)
        with pytest.raises(HostError, match=r"Could not (write to|use) .*inner"):
            create_home(place / "inner")

    in_child(check)


@pytest.mark.parametrize("old", [False, True], ids=["current", "old"])
def test_each_opening_reads_one_moment_while_someone_else_writes(path, monkeypatch, ready, go, old):
    def reader():
        if old:
            release_with(monkeypatch, add_notes)
        try:
            with opened(read_only_mount(path)) as earliest:
                first, seen = names(earliest), []
                for _ in range(4):
                    ready.send()
                    go.wait()
                    with opened(path) as home:
                        seen.append("".join(sorted(names(home) - first)))
                assert names(earliest) == first
                return seen
        finally:
            ready.send(4)

    child = Child(reader)
    ready.wait()
    with opened(path) as home:  # It comes and goes between two reads.
        enrol(home, "a")
    go.send()
    ready.wait()
    with opened(path) as home:  # It stays.
        for name in "bc":
            enrol(home, name)
            go.send()
            ready.wait()
        enrol(home, "d")
    go.send()
    assert child.result() == ["a", "ab", "abc", "abcd"]


def test_a_copy_is_whole_though_a_writer_comes_and_goes(path):
    def reader():
        read_only_mount(path)
        try:
            for _ in range(6):
                with opened(path) as home:
                    assert home.store.database.integrity_problems() == []
                    assert len({version.alias for version in home.store.bots.versions()}) == 1
        finally:
            (path.parent / "done").touch()

    def write(alias):
        with opened(path) as home, home.store.database.bulk_write() as sqlite:
            sqlite.execute("UPDATE bot SET alias = ?", (alias,))

    write("first")
    child = Child(reader)
    for number in takewhile(lambda _: not (path.parent / "done").exists(), range(10**5)):
        write(str(number))
        time.sleep(0.03)
    child.result()


def test_a_disk_that_fills_up_under_an_open_home_still_reads_in_every_thread(path):
    def check():
        place = full_disk(path, room=256 << 10)
        with opened(place) as home, ThreadPoolExecutor(1) as other:
            enrol(home, "new")
            (place.parent / "rest").write_bytes(bytes(shutil.disk_usage(place).free))
            with home.store.database.frozen():
                assert "new" in other.submit(names, home).result()
            with pytest.raises(HostError, match="the disk is full"):
                enrol(home, "more")

    in_child(check)


@pytest.mark.parametrize("kind", ["nfs", "cifs", "fuse.sshfs"])
def test_no_home_is_made_on_a_network_disk_even_through_a_link(tmp_path, kind):
    def check():
        network_disk(share / "home", kind)
        with pytest.raises(HostError, match=rf"network file system \({kind}\).*ARENA_HOME"):
            create_home(tmp_path / "link/home")
        assert not (share / "home").exists()
        create_home(tmp_path / "a share too")

    (share := tmp_path / "a share").mkdir()
    (tmp_path / "link").symlink_to(share)
    in_child(check)


@pytest.mark.parametrize("way", WAYS)
def test_it_is_not_served(path, way):
    """Its pages would be of a copy that goes stale, and no upload could be kept."""

    def check():
        place = way(path)
        before = contents(place)
        refusal = pytest.raises(HostError, match=f"Could not write to .*{WAYS[way]}")
        with Arena(place) as arena, refusal:
            arena.serve(port=0)
        assert contents(place) == before and not (place / "serve-queue").exists()

    in_child(check)
