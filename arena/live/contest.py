"""A home with the rules that it is served under. Any number of threads may share it."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from arena.live.entrant_bots import bot_of
from arena.model.history import Ladder, Tournament
from arena.model.limits import MEGABYTE
from arena.model.live import BotFacts
from arena.model.match import MatchConfig
from arena.settings import Settings
from arena.store.home import Home
from arena.store.live import Live

RESERVE_BYTES = 500 * MEGABYTE
"""With less free on the disk, uploads and the ladder pause, so that the final has room."""


@dataclass(frozen=True)
class Contest:
    home: Home
    settings: Settings
    config: MatchConfig

    @property
    def live(self) -> Live:
        return self.home.store.live

    @property
    def folder(self) -> Path:
        """It is locked by the server, and `uploads` by the process that plays."""
        return self.home.path / "serve-queue"

    @property
    def uploads(self) -> Path:
        return self.folder / "uploads"

    @property
    def title(self) -> str:
        return self.settings.serve.title or f"{self.config.game.title} Arena"

    @property
    def deadline(self) -> str | None:
        rules = self.settings.entries
        return None if rules.closes is None else rules.describe(rules.closes)

    def is_closed(self, now: float | None = None) -> bool:
        closes = self.settings.entries.closes
        return closes is not None and (now or time.time()) > closes

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.home.path).free

    def bot_of(self, key: str) -> BotFacts | None:
        enrolled = self.live.enrolments_of(self.config.game_name)
        return bot_of(key, self.live.bots(), self.home.store.entrants.sources(), enrolled)

    def tournaments(self) -> list[Tournament]:
        """Those under these rules, oldest first."""
        found = self.home.store.tournaments.all()
        return sorted((x for x in found if x.ladder.config == self.config), key=lambda x: x.id)

    def ladder(self) -> Ladder:
        """Until something has been played under these rules, one that has no matches."""
        return next((each.ladder for each in self.tournaments()), Ladder(0, self.config))

    def final(self) -> Tournament | None:
        """One from before the deadline, which has since been moved, is no final."""
        seeds = self.live.final_seeds()
        for each in reversed(self.tournaments()):
            abandoned = each.plan.get("ending", {}).get("abandoned")
            if each.seed in seeds and self.is_closed(each.created) and not abandoned:
                return each
        return None
