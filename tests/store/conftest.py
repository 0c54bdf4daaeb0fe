import shutil
from contextlib import closing

import pytest

from tests.command import REPOSITORY
from tests.store.children import Signal
from tests.store.homes import opened

FROZEN = REPOSITORY / "tests" / "frozen" / "home-1.zip"
NAME = "a home?#%41"  # It needs quoting in a URI.


@pytest.fixture
def frozen(tmp_path):
    """A home of schema 1."""
    shutil.unpack_archive(FROZEN, tmp_path / NAME)
    return tmp_path / NAME


@pytest.fixture(scope="session")
def _migrated(tmp_path_factory):
    path = tmp_path_factory.mktemp("migrated")
    shutil.unpack_archive(FROZEN, path)
    with opened(path):
        pass
    for backup in path.glob("*.backup"):
        backup.unlink()
    return path


@pytest.fixture
def path(tmp_path, _migrated):
    """The same home, at today's schema."""
    return shutil.copytree(_migrated, tmp_path / NAME)


@pytest.fixture
def home(path):
    with opened(path) as home:
        yield home


@pytest.fixture
def ready():
    with closing(Signal()) as signal:
        yield signal


@pytest.fixture
def go():
    with closing(Signal()) as signal:
        yield signal
