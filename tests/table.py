"""Seats real bots in a real sandbox, without the command line."""

import os
import venv
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from arena.bots.read import read_files
from arena.bots.tryout import guest
from arena.errors import HostFailure
from arena.model.match import Block, Contender, casual_spec
from arena.play.block import play_block
from arena.play.host_checks import HostChecks
from arena.play.pool import Pool
from arena.sandbox import selftest
from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import Program
from arena.settings import Settings
from arena.store.snapshots import SnapshotStore
from arena.workspace import Workspace

BAD_BOTS = Path(__file__).parent / "bad_bots"


def bot(script, *arguments, folder=BAD_BOTS, **params):
    source = (folder / script).read_text()
    program = Program(
        str(folder),
        ("python", script, *arguments),
        uses_sdk="arena_protocol" in source,
        uses_numpy="numpy" in source,
    )
    return Contender({"bot": script, "version": 0, "hash": "", "params": params}, program)


def stored(folder, files, name="stored", **params):
    """A bot that plays from a snapshot store, as an enrolled one does."""
    snapshot = read_files({path: text.encode() for path, text in files.items()}).snapshot
    return guest(SnapshotStore(folder), name, snapshot, params)


def bots_python(folder, **modules):
    """Make an environment with these modules. Returns its Python and its site-packages."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/python*/site-packages")
    for name, source in modules.items():
        (site / name).mkdir()
        (site / name / "__init__.py").write_text(source)
    return str(folder / "bin" / "python"), site


def misbehaving(misdeed="nothing", **params):
    return bot("misbehave.py", misdeed=misdeed, **params)


def block(seats, *, number=0, seed="seed", **settings):
    config = Settings().config(options=settings)
    return Block(number, config, (casual_spec(seed, seats),))


def play(sandbox, seats, **settings):
    """The record of one match."""
    (played,) = play_block(sandbox, block(seats, **settings))
    return played.record


def log_of(seat):
    return "".join(entry["text"] for entry in seat["stderr"])


def judge(sandbox, suspects, **settings):
    """Each suspect's seat, once it is clear that two honest bots at its table were not harmed."""
    verdicts = []
    for first in range(0, len(suspects), 5):
        seats = [misbehaving(), *suspects[first : first + 5], misbehaving()]
        record = play(sandbox, seats, rounds=1, **settings)
        honest, *judged, other = record["seats"]
        assert honest["fault"] is None and other["fault"] is None
        assert record["sandbox"] == sandbox.spec.kind
        assert all(seat["rank"] == 3 for seat in judged), judged
        verdicts += judged
    return verdicts


class OwnRunner(Pool):
    """Does a worker's job in this process: a worker's start costs more than a few matches."""

    capacity = 1

    def __init__(self, sandbox):
        self.sandbox, self._checks = sandbox, HostChecks(sandbox)

    def require_confinement(self):
        selftest.require_confinement(self.sandbox)

    def submit(self, block):
        self._block = block

    def collect(self):
        try:
            return [(self._block, play_block(self.sandbox, self._block, self._checks))]
        except HostFailure as failure:
            return [(self._block, failure)]


@contextmanager
def without_workers():
    """Calls of the API share one real sandbox, until the settings or the installed games change."""
    last = {}

    def pool(space, workers=None):
        setting = space.sandbox_spec, os.environ.get("PYTHONPATH")
        if last.get("setting") != setting:
            stack.close()
            last.update(setting=setting, runner=OwnRunner(stack.enter_context(Sandbox(setting[0]))))
        return last["runner"]

    with ExitStack() as stack, patch.object(Workspace, "pool", pool):
        yield
