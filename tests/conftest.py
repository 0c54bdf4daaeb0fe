import shutil

import pytest

from arena.home import create_home
from tests.cli import Arena

PLAYED = ("tournament", "--repeats", 1, "--rounds", 1, "--seed", "fixture")


@pytest.fixture
def bare(tmp_path):
    """The command, with no home yet."""
    return Arena(tmp_path)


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
    arena = Arena(tmp_path_factory.mktemp("played"))
    arena.run(*PLAYED)
    return arena.home


@pytest.fixture
def played(bare, _played_home):
    """The command, with a home in which the samples have played 60 single rounds."""
    shutil.copytree(_played_home, bare.home)
    return bare
