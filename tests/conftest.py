import shutil
import signal

import pytest

from arena.home import create_home
from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SandboxSpec
from tests.command import Command

PLAYED = ("tournament", "--repeats", 1, "--rounds", 1, "--seed", "fixture")

# A shell starts a background job with Ctrl-C ignored, and every command would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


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
def _played_home(tmp_path_factory):
    arena = Command(tmp_path_factory.mktemp("played"))
    arena.run(*PLAYED)
    return arena.home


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
