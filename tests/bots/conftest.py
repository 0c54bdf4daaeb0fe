from collections import namedtuple
from math import ceil

import pytest

from arena.bots.advice import Findings
from arena.bots.missed import AUTHOR
from arena.bots.read import read_entry
from arena.bots.tryout import baseline, guest
from arena.model.match import logged_fault
from arena.play.block import play_block
from arena.store.snapshots import SnapshotStore
from tests.bots.uploads import make_folder, make_zip
from tests.table import block

FEWEST_SEATS, MOST_SEATS = 3, 7


class Tried(namedtuple("Tried", "entry record number missed")):
    @property
    def seat(self):
        return self.record["seats"][self.number]

    @property
    def findings(self):
        fault = logged_fault(self.record, self.number)
        return Findings(self.entry, lambda: None, self.missed, fault)

    def advice(self, reader=AUTHOR):
        return " ".join(self.findings.account(reader))


@pytest.fixture(scope="session")
def try_out(sandbox, tmp_path_factory):
    """Reads uploads by name, and plays them at as few tables as will hold them.

    `alone` says of some uploads which one of their files is sent.
    """
    snapshots = SnapshotStore(tmp_path_factory.mktemp("snapshots"))
    opponent = baseline(snapshots)

    def read(files, sent):
        return read_entry(make_folder(tmp_path_factory.mktemp("sent") / "shark", files) / sent)

    def try_out(uploads, alone=None, watched=True):
        tried, tables = {}, ceil(len(uploads) / MOST_SEATS)
        for names in (list(uploads)[first::tables] for first in range(tables)):
            entries = [read(uploads[name], (alone or {}).get(name, "")) for name in names]
            seats = [guest(snapshots, "bot", entry.snapshot) for entry in entries]
            seats = [each.watched if watched else each for each in seats]
            seats += [opponent] * (FEWEST_SEATS - len(seats))
            (result,) = play_block(sandbox, block(seats, rounds=1))
            for at, name in enumerate(names):
                tried[name] = Tried(entries[at], result.record, at, result.seats[at].missed)
        return tried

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
