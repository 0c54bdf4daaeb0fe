"""The one folder that holds all state: the database, the snapshots and a cache."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import Busy, HostError, InvalidInput, NotFound
from arena.model.match import Contender, MatchConfig
from arena.model.versions import Version
from arena.store.files import explained, locked, require_local, require_writable, sync
from arena.store.snapshots import SnapshotStore
from arena_protocol.games import load_game

if TYPE_CHECKING:
    from arena.store.bots import Bots

Enrol = Callable[["Bots", SnapshotStore], None]

HOME_NAME = ".arena"
_DATABASE = "arena.db"
_LOCK = "tournament.lock"
HOME_CONTENTS = (_DATABASE, "snapshots", "cache", "serve-queue", _LOCK, ".gitignore")
"""What the names of the arena's own files start with. A home may hold a user's files too."""


def locate_home(given: Path | None) -> Path:
    """The home to use, which may not exist yet."""
    chosen = given or os.environ.get("ARENA_HOME")
    if chosen:
        path = Path(os.path.expanduser(chosen))
        if str(path).startswith("~") and not os.path.lexists(path.parts[0]):
            raise InvalidInput(
                f"The home cannot be {chosen}: this machine knows no folder for {path.parts[0]}. "
                "Give the full path."
            )
        path = path.absolute()
        return path / HOME_NAME if is_home(path / HOME_NAME) and not is_home(path) else path
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / HOME_NAME).is_dir():
            return folder / HOME_NAME
    return here / HOME_NAME


def is_home(path: Path) -> bool:
    with explained(path):
        return (path / _DATABASE).exists()


class Store:
    """The database, by subject. It hands out plain values."""

    def __init__(self, path: Path) -> None:
        # These take half a second to load, which a caller can spend starting workers.
        from arena.store import (
            answers,
            bots,
            challenges,
            database,
            entrants,
            live,
            matches,
            tournaments,
        )

        self.database = database.Database(path)
        self.answers = answers.Answers(self.database)
        self.bots = bots.Bots(self.database)
        self.entrants = entrants.Entrants(self.database)
        self.tournaments = tournaments.Tournaments(self.database)
        self.matches = matches.Matches(self.database)
        self.live = live.Live(self.database)
        self.challenges = challenges.Challenges(self.database)

    def close(self) -> None:
        self.database.close()


class Home:
    def __init__(self, path: Path) -> None:
        if not is_home(path):
            raise NotFound(
                f"There is no arena home at {path}. `arena tournament` or `arena submit` "
                "creates one; --home or ARENA_HOME points to another."
            )
        self.path = path
        self.store = Store(path / _DATABASE)
        self.snapshots = SnapshotStore(path / "snapshots", self.store.bots)
        self.cache = path / "cache"

    def close(self) -> None:
        self.store.close()

    def contender(self, version: Version) -> Contender:
        """Refuses a version whose snapshot no longer matches its hash."""
        snapshot = self.snapshots.fetch(version.hash, version.label)
        program = self.snapshots.program(snapshot, version.label)
        return Contender(version.player, program, version.id, version.software, version.models)

    def holds(self, game: str) -> bool:
        """Whether a game of exactly this name was ever used here, installed now or not."""
        ladders = self.store.tournaments.ladders().values()
        played = any(ladder.config.game_name == game for ladder in ladders)
        return played or bool(game.isprintable() and self.store.bots.enrolments(game))

    def game_name(self, given: str | None) -> str | None:
        """As it is stored. What is only listed or ranked needs no installed game."""
        return given if given is None or self.holds(given) else load_game(given).name

    def configs(self, game: str) -> list[MatchConfig]:
        """Of the tournaments of this game, with the newest rules last."""
        configs = [each.ladder.config for each in self.store.tournaments.all()]
        played = [config for config in configs if config.game_name == game]
        return sorted(played, key=lambda config: config.rules_version)

    def write_cache(self, name: str, text: str) -> None:
        """Replace a file in the cache, whole. Does nothing if the home cannot be written."""
        with suppress(OSError, HostError):
            require_writable(self.path / _DATABASE)
            self.cache.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.cache, prefix=".new-") as staging:
                fresh = Path(staging, "text")
                fresh.write_text(text, encoding="utf-8")
                fresh.replace(self.cache / name)

    @contextmanager
    def tournament_lock(self) -> Iterator[None]:
        """The kernel releases it when its holder dies, so it is never stale."""
        require_writable(self.path / _DATABASE)
        with ExitStack() as stack:
            with explained(self.path / _LOCK):
                file = stack.enter_context((self.path / _LOCK).open("a+"))
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise Busy(
                        f"Another tournament is running in {self.path}. Wait for it to end, or "
                        "use another home."
                    ) from None
            yield


def make_home(path: Path, enrol: Enrol) -> bool:
    """Make a home, with the bots that `enrol` puts in it. False if there already is one."""
    if is_home(path):
        return False
    if path.exists() and not path.is_dir():
        raise InvalidInput(f"{path} is a file, so it cannot be the arena's home.")
    with explained(path):
        require_local(path)
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(path):
            if is_home(path):
                return False
            _fill_home(path, enrol)
            return True


def _fill_home(path: Path, enrol: Enrol) -> None:
    from arena.store.opening import create_database  # Loaded late, as in Store.

    if (path / f"{_DATABASE}-wal").exists():
        raise HostError(f"{path} has lost its {_DATABASE}. Restore it, or use another home.")
    require_writable(path / _DATABASE)
    if not (path / ".gitignore").exists():
        (path / ".gitignore").write_text("".join(f"/{name}*\n" for name in HOME_CONTENTS))
    # Built in another folder, so that a kill leaves no half-made home.
    fresh = path / f"{_DATABASE}.making" / _DATABASE
    shutil.rmtree(fresh.parent, ignore_errors=True)
    fresh.parent.mkdir()
    create_database(fresh)
    with closing(Store(fresh)) as store:
        enrol(store.bots, SnapshotStore(path / "snapshots", store.bots))
        store.database.checkpoint()
    fresh.rename(path / _DATABASE)
    shutil.rmtree(fresh.parent)
    sync(path)
