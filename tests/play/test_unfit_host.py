"""What the commands do when the host fails a bot."""

import json
import resource
import shlex
import shutil
import subprocess

import pytest

from arena.errors import HostError
from arena.play.pool import Pool
from arena.sandbox.spec import SandboxSpec
from tests import needs
from tests.command import FIRST_MOVE_BOT, wait_until
from tests.store.children import in_child
from tests.table import bots_python

FIELD = "tournament", "mine", "miser", "random", "--seats", 3, "--rounds", 1, "--workers", 1
WISE = "import wisdom\nfrom arena_protocol import run\nrun(lambda turn: turn.legal[0])"


def faults(arena):
    return arena.sql("SELECT count(*) FROM result WHERE fault IS NOT NULL")[0][0]


@pytest.mark.long
def test_a_snapshot_deleted_in_mid_run_stops_the_run_until_it_is_back(arena):
    arena.run("submit", arena.write("mine.py"), "--no-check")
    ((digest,),) = arena.sql("SELECT hash FROM version ORDER BY id DESC LIMIT 1")
    with arena.start(*FIELD, "--repeats", 15) as process:
        wait_until(arena.stored_matches)
        (arena.home / "snapshots" / digest / "bot.py").unlink()
        said = process.communicate()[1]
    assert process.returncode == 1 and "--resume" in said
    assert "Error: No bot is at fault, but the snapshot of mine@1" in said
    arena.run("submit", "mine.py", "--no-check")
    arena.run("tournament", "--resume")
    assert (arena.stored_matches(), faults(arena)) == (45, 0)


@pytest.mark.long
def test_a_python_without_the_try_outs_package_is_refused_before_anything_is_stored(arena):
    python, site = bots_python(arena.folder / "env", wisdom="__version__ = '1.0'")
    settings = arena.write("arena.toml", f'python = "{python}"')
    arena.run("submit", arena.write("mine.py", f"try: import absent\nexcept: pass\n{WISE}"))
    ((software,),) = arena.sql("SELECT software FROM version WHERE software NOT NULL")
    assert json.loads(software).keys() == {"Python", "wisdom"}

    settings.rename(arena.folder / "aside.toml")
    said = arena.refused(*FIELD, "--repeats", 1)
    assert "mine@1 had wisdom at its try-out" in said and "`python` setting" in said
    assert arena.sql("SELECT * FROM tournament") == []

    (site / "wisdom/__init__.py").write_text("__version__ = '2.0.0'")
    said = arena.run(*FIELD, "--repeats", 2, "--settings", "aside.toml").stderr
    assert said.count("mine@1 was tried out with wisdom 1.0, and plays with wisdom 2.0.0") == 1
    assert (arena.stored_matches(), faults(arena)) == (6, 0)


def test_import_refuses_nobody_for_the_hosts_failure(arena):
    arena.write("in/fine.py")
    arena.write("in/crash.py", f"{FIRST_MOVE_BOT}\n    1 / 0".replace("run(act)", ""))
    arena.write("in/absent/bot.toml", 'run = ["php", "bot.php"]')
    arena.write("in/shimmed/bot.toml", 'run = ["lua", "bot.lua"]')
    arena.write("in/absent/bot.php", "<?php")
    arena.write("in/shimmed/bot.lua", "-- a bot")
    arena.write("bin/lua", "#!/bin/sh\nexit 126").chmod(0o755)
    arena.env["PATH"] = str(arena.folder / "bin")
    rows = arena.json("import", "in", "--workers", 1, status=1)["entries"]
    statuses = {"fine": "new", "crash": "refused", "absent": "untried", "shimmed": "untried"}
    assert {row["bot"]: row["status"] for row in rows} == statuses
    assert dict(arena.sql("SELECT name, status FROM upload")) == statuses | {"fine": "enrolled"}


@pytest.mark.long
def test_import_refuses_nobody_when_a_snapshot_cannot_be_repaired(arena):
    arena.write("in/mine.py")
    arena.run("import", "in")
    shutil.rmtree(arena.home / "snapshots")
    (arena.home / "snapshots").touch()
    (row,) = arena.json("import", "in", status=1)["entries"]
    assert (row["status"], row["version"]) == ("untried", 1)


@pytest.mark.long
def test_a_full_scratch_disk_is_nobodys_fault(arena):
    private = [needs.program("unshare"), "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*private, "true"], check=False).returncode:
        needs.missing("this machine allows no user namespaces, and so no small disk")
    writer = "import os\nopen(os.environ['TMPDIR'] + '/cache', 'wb').write(bytes(4 << 20))\n"
    arena.run("submit", arena.write("mine.py", WISE.replace("import wisdom\n", writer)))
    (arena.folder / "small").mkdir()
    # Unconfined, so that scratch folders lie on that disk, and get no tmpfs of their own.
    command = shlex.join(arena.command(*FIELD, "--repeats", 1, "--unsafe-no-sandbox"))
    script = f"mount -t tmpfs -o size=1m small small && TMPDIR=$PWD/small {command}"
    done = subprocess.run(
        [*private, script], cwd=arena.folder, env=arena.env, capture_output=True, text=True
    )
    assert done.returncode == 1 and "no room for a scratch folder" in done.stderr, done.stderr
    arena.run("tournament", "--resume")
    assert (arena.stored_matches(), faults(arena)) == (3, 0)


def start_workers_with_no_room_for_a_thread():
    resource.setrlimit(resource.RLIMIT_STACK, (64 << 30, 64 << 30))
    resource.setrlimit(resource.RLIMIT_AS, (32 << 30, 32 << 30))
    with Pool(SandboxSpec(), 1, None) as pool, pytest.raises(HostError, match="its thread"):
        pool.require_confinement()


def test_a_worker_that_is_refused_a_thread_says_so():
    if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
        needs.missing("this machine has a hard limit on stacks")
    in_child(start_workers_with_no_room_for_a_thread)
