import pytest

from arena.bots.read import read_entry
from arena.bots.tryout import baseline, guest
from arena.store.snapshots import SnapshotStore
from tests.bots.uploads import make_folder, make_zip
from tests.table import play


@pytest.fixture(scope="session")
def _store(tmp_path_factory):
    snapshots = SnapshotStore(tmp_path_factory.mktemp("snapshots"))
    return snapshots, baseline(snapshots)


@pytest.fixture
def try_out(sandbox, tmp_path, _store):
    """Reads an upload, and plays it in seat 0. Gives the entry and the record."""
    snapshots, opponent = _store

    def try_out(files, *, send="", entry=None, params=None, **settings):
        read = read_entry(make_folder(tmp_path / "shark", files) / send, entry=entry)
        seats = [guest(snapshots, "bot", read.snapshot, params), opponent, opponent]
        return read, play(sandbox, seats, **{"rounds": 1, **settings})

    return try_out


@pytest.fixture(params=["folder", "zip"])
def send(request, tmp_path):
    def send(files, links=(), entry=None):
        if request.param == "zip":
            return read_entry(make_zip(tmp_path / "entry.ZIP", files, links), entry=entry)
        folder = make_folder(tmp_path / "entry", files)
        for name, target in links:
            (folder / name).symlink_to(target)
        return read_entry(folder, entry=entry)

    return send
