"""The one folder that holds all state: the database, the snapshots and a cache."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arena.bots.intake.reading import read_entry
from arena.bots.samples import quick_samples
from arena.errors import Busy, HostError, InvalidInput, NotFound
from arena.model.match import Contender
from arena.model.versions import Submission, Version
from arena.store.snapshots import SnapshotStore
from arena_protocol.games import GAME_NAMES

HOME_NAME = ".arena"
_DATABASE = "arena.db"
HOME_CONTENTS = (_DATABASE, "snapshots", "cache", "tournament.lock", ".gitignore")
"""What the names of the arena's own files start with. A home may hold a user's files too."""


def locate_home(given: Path | None) -> Path:
    """The home to use, which may not exist yet."""
    chosen = given or os.environ.get("ARENA_HOME")
    if chosen:
        path = Path(chosen).expanduser().absolute()
        return path / HOME_NAME if is_home(path / HOME_NAME) and not is_home(path) else path
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / HOME_NAME).is_dir():
            return folder / HOME_NAME
    return here / HOME_NAME


def is_home(path: Path) -> bool:
    return (path / _DATABASE).exists()


class Home:
    def __init__(self, path: Path) -> None:
        from arena.store.store import (
            Store,  # Half a second, which a caller can spend starting workers.
        )

        if not is_home(path):
            raise NotFound(
                f"There is no arena home at {path}. `arena tournament` or `arena submit` "
                "creates one; --home or ARENA_HOME points to another."
            )
        self.path = path
        self.store = Store(path / _DATABASE)
        self.snapshots = SnapshotStore(path / "snapshots")
        self.cache = path / "cache"

    def close(self) -> None:
        self.store.close()

    def contender(self, version: Version) -> Contender:
        """Refuses a version whose snapshot no longer matches its hash."""
        program = self.snapshots.program(self.snapshots.fetch(version.hash, version.label))
        return Contender(version.player, program, version.id)

    @contextmanager
    def tournament_lock(self) -> Iterator[None]:
        """The kernel releases it when its holder dies, so it is never stale."""
        with (self.path / "tournament.lock").open("a+") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Busy(
                    f"Another tournament is running in {self.path}. Wait for it to end, or use "
                    "another home."
                ) from None
            yield


def create_home(path: Path) -> bool:
    """Create a home with the quick sample bots. False if there already is one."""
    from arena.store.store import Store

    if is_home(path):
        return False
    if path.exists() and not path.is_dir():
        raise InvalidInput(f"{path} is a file, so it cannot be the arena's home.")
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        if is_home(path):
            return False
        if (path / f"{_DATABASE}-wal").exists():
            raise HostError(f"{path} has lost its {_DATABASE}. Restore it, or use another home.")
        if not (path / ".gitignore").exists():
            (path / ".gitignore").write_text("".join(f"/{name}*\n" for name in HOME_CONTENTS))
        # Built under another name, so that a kill leaves no half-made home.
        for leftover in path.glob(f"new-{_DATABASE}*"):
            leftover.unlink()
        fresh = path / f"new-{_DATABASE}"
        fresh.touch(mode=0o600)  # It will hold secret seeds.
        store, snapshots = Store(fresh, create=True), SnapshotStore(path / "snapshots")
        try:
            for game in GAME_NAMES:
                for name, script in quick_samples(game).items():
                    snapshot = read_entry(script).snapshot
                    snapshots.keep(snapshot, durably=True)
                    store.bots.enrol(Submission(name, game, snapshot.hash, {}, sample=True))
        finally:
            store.close()
        fresh.rename(path / _DATABASE)
        return True
    finally:
        os.close(folder)
