import fcntl
import gc
import json
import os
import shutil
import signal

# As the command does, before numpy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

from arena.bots.samples import create_home
from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SandboxSpec
from tests.command import Command

PLAYED = ("tournament", "--repeats", 1, "--rounds", 1, "--seed", "fixture")
# A file runs in one process, to build its fixtures once. These go first, so that none runs alone
# at the end.
SLOWEST = (
    "course/test_rehearsal.py",
    "cli/test_tournament.py",
    "leaderboard/site/test_browser.py",
    "manual/test_walks.py",
    "test_api.py",
    "play/test_cluster.py",
    "course/test_contest.py",
    "live/web/test_running.py",
    "live/web/test_routes.py",
    "play/test_bad_bots.py",
    "play/test_fast.py",
    "manual/test_readme.py",
    "tournament/test_recovery.py",
)

# A shell starts a background job with Ctrl-C ignored, and every command would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Collection makes a great many objects that are never garbage.
gc.set_threshold(50_000)


def pytest_collection_modifyitems(items):
    def place(item):
        path = item.nodeid.partition("::")[0].removeprefix("tests/")
        return SLOWEST.index(path) if path in SLOWEST else len(SLOWEST)

    items.sort(key=place)
    gc.freeze()


@pytest.fixture
def bare(tmp_path):
    """The command, with no home yet."""
    return Command(tmp_path)


@pytest.fixture(scope="session")
def _new_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("new") / ".arena"
    create_home(home)
    return home


@pytest.fixture
def arena(bare, _new_home):
    """The command, with a home that holds the sample bots."""
    shutil.copytree(_new_home, bare.home)
    return bare


@pytest.fixture(scope="session")
def first_tournament(tmp_path_factory):
    """Its home, stdout and stderr. Whichever of the parallel processes needs it first plays it."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    home, output = shared / "played-home", shared / "played-home.json"
    with (shared / "played-home.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not home.exists():
            arena = Command(tmp_path_factory.mktemp("played"))
            done = arena.run(*PLAYED, "--workers", 1)
            output.write_text(json.dumps([done.stdout, done.stderr]))
            arena.home.rename(home)
    return home, *json.loads(output.read_text())


@pytest.fixture(scope="session")
def _played_home(first_tournament):
    return first_tournament[0]


@pytest.fixture
def played(bare, _played_home):
    """The command, with a home in which the samples have played 60 single rounds."""
    shutil.copytree(_played_home, bare.home)
    return bare


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox(SandboxSpec()) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def polled():
    """As on a machine that allows no namespaces."""
    with Sandbox(SandboxSpec(mounts=False)) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def unconfined():
    with Sandbox(SandboxSpec(kind="none")) as sandbox:
        yield sandbox
