import shutil
from contextlib import closing

import pytest

from tests.command import REPOSITORY
from tests.store.children import Signal
from tests.store.homes import opened


@pytest.fixture
def frozen(tmp_path):
    """The home that the first release made. Its name needs quoting in a URI."""
    path = tmp_path / "a home?#%41"
    shutil.unpack_archive(REPOSITORY / "tests" / "frozen" / "home-1.zip", path)
    return path


@pytest.fixture
def path(frozen):
    """The same home, at today's schema."""
    with opened(frozen):
        pass
    for backup in frozen.glob("*.backup"):
        backup.unlink()
    return frozen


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
