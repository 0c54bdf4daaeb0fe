import pytest

from arena import Arena
from arena.workspace import Workspace
from tests.lab.table import open_table


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    with open_table(tmp_path_factory.mktemp("table")) as table:
        yield table


@pytest.fixture
def api(bare, table, monkeypatch):
    """Its matches are played in the one sandbox that all these tests share, and not by workers."""
    monkeypatch.chdir(bare.folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(bare.folder / "user-cache"))
    monkeypatch.setattr(Workspace, "pool", lambda space, workers=None: table)
    return Arena(bare.home)
