"""A home with the rules that it is served under, who calls on it, and how they are refused."""

import fcntl
import os
import re
import shutil
import time
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from arena.errors import ArenaError
from arena.model.history import Ladder, Tournament
from arena.model.live import WAITING, BotFacts
from arena.model.match import MatchConfig
from arena.model.names import name_key
from arena.model.snapshot import MEGABYTE
from arena.model.versions import Version
from arena.settings import Settings
from arena.store.home import Home
from arena.store.live import Live
from arena.tournament.lateness import Deadlines, Lateness
from arena.tournament.plan import TooFewBots, fit_sizes
from arena.tournament.proposal import default_field
from arena.workspace import Workspace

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
    final_command: str = "arena final"
    purse: str = ""
    """That of all entrants' calls to models. Only the playing process knows it."""

    @classmethod
    def of(cls, space: Workspace, config: MatchConfig) -> Self:
        return cls(space.home, space.settings, config, space.command("final", with_settings=True))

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

    @contextmanager
    def alone(self) -> Iterator[bool]:
        """Whether no server is running. None can start meanwhile."""
        self.uploads.mkdir(parents=True, exist_ok=True)
        descriptor, is_alone = os.open(self.folder, os.O_RDONLY), False
        try:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_alone = True
            yield is_alone
        finally:
            os.close(descriptor)

    @property
    def title(self) -> str:
        return self.settings.serve.title or f"{self.config.game.title} Arena"

    @property
    def about(self) -> list[str]:
        """What the contest is, in paragraphs of plain text."""
        usual = (
            f"A contest for programs that play the game {self.config.game.title}. Each entrant "
            "writes a bot, and the bots are ranked by their matches against one another."
        )
        return re.split(r"\n\s*\n", self.settings.serve.about or usual)

    def deadlines(self) -> Deadlines:
        """Read anew each time, since a roster may give an extension while the server runs."""
        return Deadlines(self.home.store, self.settings.entries)

    def deadline(self, owner: str | None = None) -> str | None:
        """In words. Without an owner, the usual one."""
        time = self.deadlines().of(owner)
        return None if time is None else self.settings.entries.describe(time)

    def is_closed_to(self, owner: str | None, now: float | None = None) -> bool:
        return self.deadlines().is_late(owner, now or time.time(), False) or self.was_ended()

    def is_closed(self) -> bool:
        """To everyone, so that the final is due."""
        last = self.deadlines().last
        return (last is not None and time.time() > last) or self.was_ended()

    def was_ended(self) -> bool:
        """Whether the organiser has kept a final, in the face of the deadlines that now hold."""
        draw = self.live.last_draw()
        if not (draw and draw.terms and draw.choice == "keep" and self.final()):
            return False
        now = self.deadlines()
        return (draw.terms["deadline"], draw.terms["own"]) == (now.usual, now.own)

    def stamp(self) -> object:
        """Changes whenever a page, or what there is to play, may have."""
        live, is_closed = self.live, self.is_closed()
        phase = is_closed, self.is_closed_to(None), is_closed and live.with_status(WAITING, 1)
        return live.stamp(self.config.game_name), self.deadlines().own, live.last_draw(), phase

    def lateness(self, bot: str | None = None) -> Lateness:
        return Lateness(self.home.store, self.settings.entries, self.config.game_name, bot)

    def field(self) -> list[Version]:
        """Who plays, each in the version that was on time."""
        current = default_field(self.home, self.config, samples=self.settings.samples)
        return self.lateness().field(current)

    def missing_bots(self) -> int:
        """How many more the final needs to fill a table, if it is due."""
        if self.is_closed() and not self.final() and not self.live.with_status(WAITING, 1):
            try:
                fit_sizes(self.config.game, owners_of(self.field()), (self.config.game.seats[0],))
            except TooFewBots as error:
                return error.missing
        return 0

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.home.path).free

    def bot_of(self, key: str) -> BotFacts | None:
        enrolled = self.live.enrolments_of(self.config.game_name)
        return bot_of(key, self.live.bots(), self.home.store.entrants.sources(), enrolled)

    def is_retired(self, bot: BotFacts) -> bool:
        return self.live.enrolments_of(self.config.game_name).get(bot.name, (0, False))[1]

    def require_active(self, caller: Caller) -> None:
        """One who is disqualified or retired may look, but not change anything."""
        if bot := self.bot_of(caller.key):
            if bot.disqualified:
                raise NotAllowed(f"Your bot is disqualified: {bot.disqualified}")
            if self.is_retired(bot):
                raise NotAllowed("The organiser has retired your bot, so it plays no more.")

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
        """The last that was drawn, whatever has changed since, until the organiser gives it up."""
        draw = self.live.last_draw()
        if draw is None or draw.choice == "new":
            return None
        final = self.home.store.tournaments.get(draw.tournament)
        return None if final.abandoned else final


def owners_of(field: Sequence[Version]) -> tuple[str | None, ...]:
    return tuple(name_key(each.owner) if each.owner else None for each in field)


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
