"""A home with the rules that it is served under, who calls on it, and how they are refused."""

import shutil
import time
from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path

from arena.errors import ArenaError
from arena.model.history import Ladder, Tournament
from arena.model.live import BotFacts
from arena.model.match import MatchConfig
from arena.model.names import name_key
from arena.model.snapshot import MEGABYTE
from arena.settings import Settings
from arena.store.home import Home
from arena.store.live import Live

ORGANISER = ""
"""The key of the organiser's invite, which no owner can have."""
RESERVE_BYTES = 500 * MEGABYTE
"""With less free on the disk, uploads and the ladder pause, so that the final has room."""


@dataclass(frozen=True)
class Caller:
    key: str
    owner: str = ""
    name: str = ""
    wished_alias: str = ""

    @property
    def is_organiser(self) -> bool:
        return self.key == ORGANISER


class Refusal(ArenaError):
    """What a caller may be told. Other errors can name anyone, so none of them is shown."""

    http_status = 400


class NotSignedIn(Refusal):
    http_status = 401


class NotAllowed(Refusal):
    http_status = 403


class Unknown(Refusal):
    """Also for what exists and is someone else's, so that the two cannot be told apart."""

    http_status = 404


class TooLarge(Refusal):
    http_status = 413


class TooMany(Refusal):
    http_status = 429

    def __init__(self, message: str, seconds: float = 10) -> None:
        super().__init__(message)
        self.seconds = seconds
        """After which it is worth asking again."""


@dataclass(frozen=True)
class Contest:
    """Any number of threads may share it."""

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

    def public_name(self, caller: Caller) -> str:
        bot = self.bot_of(caller.key)
        return bot.public_name if bot else caller.wished_alias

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


def is_owner(key: str, bot: BotFacts) -> bool:
    return bool(key) and name_key(bot.owner or "") == key


def bot_of(
    key: str, bots: Mapping[str, BotFacts], sources: Mapping[str, str], enrolled: Container[str]
) -> BotFacts | None:
    """Where an entrant's uploads go, as an import decides it. None until one has passed."""
    own = [bot for bot in bots.values() if is_owner(key, bot)]
    if name := sources.get(f"/{key}"):
        return next((bot for bot in own if bot.name == name), None)
    own = [bot for bot in own if bot.name in enrolled]
    return own[0] if len(own) == 1 else None
