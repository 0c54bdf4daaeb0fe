"""The database. Only this package imports sqlmodel, and it hands out plain values."""

from pathlib import Path

from arena.store.database import Database
from arena.store.matches import Matches
from arena.store.roster import Roster
from arena.store.tournaments import Tournaments


class Store:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.database = Database(path, create=create)
        self.roster = Roster(self.database)
        self.tournaments = Tournaments(self.database)
        self.matches = Matches(self.database)

    def close(self) -> None:
        self.database.close()
