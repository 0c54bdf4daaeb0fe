"""What the commands do when the host fails a bot."""

import json
import resource
import shutil
import tempfile

import pytest

from arena import Arena
from arena.errors import HostError, Unfit
from arena.play.pool import Pool
from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SandboxSpec
from tests import needs
from tests.command import FIRST_MOVE_BOT
from tests.store.children import in_child, mount, need_namespaces, own_mounts
from tests.table import bots_python, play, stored, without_workers

FIELD = "mine", "miser", "random"
SHORT = {"seats": 3, "rounds": 1, "workers": 1, "repeats": 1}
WISE = "import wisdom\nfrom arena_protocol import run\nrun(lambda turn: turn.legal[0])"


@pytest.fixture
def api(arena, monkeypatch):
    monkeypatch.chdir(arena.folder)
    return Arena(arena.home)


def faults(arena):
    return arena.sql("SELECT count(*) FROM result WHERE fault IS NOT NULL")[0][0]


@pytest.mark.long
def test_a_snapshot_deleted_in_mid_run_stops_the_run_until_it_is_back(arena, api):
    api.submit(arena.write("mine.py"), no_check=True)
    ((digest,),) = arena.sql("SELECT hash FROM version ORDER BY id DESC LIMIT 1")

    def delete_it(progress):
        if progress.done:
            shutil.rmtree(arena.home / "snapshots" / digest, ignore_errors=True)

    with without_workers():
        with pytest.raises(HostError, match="No bot is at fault, but the snapshot of mine@1"):
            api.tournament(*FIELD, **SHORT | {"repeats": 4}, progress=delete_it)
        api.submit("mine.py", no_check=True)
        api.tournament(resume=True)
    assert (arena.stored_matches(), faults(arena)) == (12, 0)


@pytest.mark.long
def test_a_python_without_the_try_outs_package_is_refused_before_anything_is_stored(arena, api):
    python, site = bots_python(arena.folder / "env", wisdom="__version__ = '1.0'")
    settings = arena.write("aside.toml", f'python = "{python}"')
    mine = arena.write("mine.py", f"try: import absent\nexcept: pass\n{WISE}")
    with without_workers():
        api.submit(mine, rounds=1, settings=settings)
    ((software,),) = arena.sql("SELECT software FROM version WHERE software NOT NULL")
    assert json.loads(software).keys() == {"Python", "wisdom"}

    with pytest.raises(HostError, match=r"mine@1 had wisdom at its try-out.*`python` setting"):
        api.tournament(*FIELD, **SHORT)
    assert arena.sql("SELECT * FROM tournament") == []

    (site / "wisdom/__init__.py").write_text("__version__ = '2.0.0'")
    said = []
    api.tournament(*FIELD, **SHORT | {"repeats": 2}, settings=settings, progress=said.append)
    warning = "Warning: mine@1 was tried out with wisdom 1.0, and plays with wisdom 2.0.0."
    assert [each.message for each in said].count(warning) == 1
    assert (arena.stored_matches(), faults(arena)) == (6, 0)


def test_import_refuses_nobody_for_the_hosts_failure(arena, api, monkeypatch):
    arena.write("in/fine.py")
    arena.write("in/crash.py", f"{FIRST_MOVE_BOT}\n    1 / 0".replace("run(act)", ""))
    arena.write("in/absent/bot.toml", 'run = ["php", "bot.php"]')
    arena.write("in/shimmed/bot.toml", 'run = ["lua", "bot.lua"]')
    arena.write("in/absent/bot.php", "<?php")
    arena.write("in/shimmed/bot.lua", "-- a bot")
    arena.write("bin/lua", "#!/bin/sh\nexit 126").chmod(0o755)
    monkeypatch.setenv("PATH", str(arena.folder / "bin"))
    with without_workers():
        rows = api.import_("in", rounds=1).entries
    statuses = {"fine": "new", "crash": "refused", "absent": "untried", "shimmed": "untried"}
    assert {row.bot: row.status for row in rows} == statuses
    assert dict(arena.sql("SELECT name, status FROM upload")) == statuses | {"fine": "enrolled"}


@pytest.mark.long
def test_import_refuses_nobody_when_a_snapshot_cannot_be_repaired(arena, api):
    arena.write("in/mine.py")
    with without_workers():
        api.import_("in", rounds=1)
    shutil.rmtree(arena.home / "snapshots")
    (arena.home / "snapshots").touch()
    (row,) = arena.json("import", "in", "--workers", 1, status=1)["entries"]
    assert (row["status"], row["version"]) == ("untried", 1)


def write_on_a_small_disk(folder):
    own_mounts()
    (folder / "small").mkdir()
    mount("-t", "tmpfs", "-o", "size=1m", "small", folder / "small")
    tempfile.tempdir = str(folder / "small")
    writer = "import os\nopen(os.environ['TMPDIR'] + '/cache', 'wb').write(bytes(4 << 20))\n"
    bot = stored(folder / "bots", {"bot.py": WISE.replace("import wisdom\n", writer)})
    with (
        Sandbox(SandboxSpec(mounts=False)) as sandbox,
        pytest.raises(Unfit, match="no room for a scratch folder"),
    ):
        play(sandbox, [bot] * 3, rounds=1)


@pytest.mark.long
def test_a_full_scratch_disk_is_nobodys_fault(tmp_path):
    need_namespaces()
    in_child(write_on_a_small_disk, tmp_path)


def start_workers_with_no_room_for_a_thread():
    resource.setrlimit(resource.RLIMIT_STACK, (64 << 30, 64 << 30))
    resource.setrlimit(resource.RLIMIT_AS, (32 << 30, 32 << 30))
    with Pool(SandboxSpec(), 1, None) as pool, pytest.raises(HostError, match="its thread"):
        pool.require_confinement()


def test_a_worker_that_is_refused_a_thread_says_so():
    if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
        needs.missing("this machine has a hard limit on stacks")
    in_child(start_workers_with_no_room_for_a_thread)
