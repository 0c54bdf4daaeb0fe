"""Takes uploads in, within each entrant's limits. What it accepts is on the disk."""

import re
import secrets
import shutil
import threading
import time
from collections import Counter
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import BinaryIO

from arena.live.closing import Arrivals
from arena.live.contest import RESERVE_BYTES, Contest
from arena.live.refusals import NotAllowed, Refusal, TooLarge, TooMany, Unknown
from arena.live.tokens import Caller
from arena.model.limits import MEGABYTE
from arena.model.live import UNTRIED, WAITING, Ticket
from arena.model.names import tidy_name
from arena.store.files import sync
from arena.wording import duration
from arena_protocol.text import plural

HOUR = 3600
MAX_TRIES = 3
"""Of one upload, on a host that fails, until the server is started again."""


class Uploads:
    def __init__(self, contest: Contest) -> None:
        self._contest, self._live, self._rules = contest, contest.live, contest.settings.serve
        self.max_bytes = self._rules.upload_mb * MEGABYTE
        self.arrivals = Arrivals(contest)
        self._arriving, self._lock = Counter[str](), threading.Lock()

    def recover(self) -> None:
        """At the start: give each upload without a verdict a fresh chance, and drop other files."""
        contest, live = self._contest, self._live
        if not (contest.is_closed() and contest.final()):  # From then on, nothing is tried out.
            live.forget_tries()
            live.try_again(MAX_TRIES)
        kept = {ticket.id for status in (WAITING, UNTRIED) for ticket in live.with_status(status)}
        for folder in contest.uploads.iterdir():
            if folder.name not in kept:
                shutil.rmtree(folder, ignore_errors=True)

    def too_large(self) -> TooLarge:
        return TooLarge(
            f"An upload may be up to {self._rules.upload_mb} MB. Leave out what the bot does "
            "not need, such as a virtual environment or training data."
        )

    def expect(self, caller: Caller) -> None:
        """Refuses before a byte is read. Otherwise `arrived` must follow, whatever happens."""
        self._admit(caller, time.time(), size=0)
        with self._lock:
            if self._arriving[caller.key] >= self._rules.pending:
                raise TooMany("Other uploads of yours are still arriving. Wait for those.")
            self._arriving[caller.key] += 1

    def arrived(self, caller: Caller) -> None:
        with self._lock:
            self._arriving[caller.key] -= 1

    def accept(self, caller: Caller, name: str, file: BinaryIO, size: int, now: float) -> Ticket:
        """`now` is from `arrivals.storing`, inside which this is called."""
        if size > self.max_bytes:
            raise self.too_large()
        if not size:
            raise Refusal("The file is empty. Choose your bot's script, or a zip of its folder.")
        ticket = self._ticket(caller, _file_name(name), size, now)
        folder = self._contest.uploads / ticket.id
        try:
            folder.mkdir()
            with (folder / ticket.file).open("xb") as stored:
                shutil.copyfileobj(file, stored)
            sync(folder / ticket.file, folder, folder.parent)
            return self._queue(caller, ticket)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    def go_back(self, caller: Caller, number: str) -> Ticket:
        """The earlier files are handed in again, so they keep their place among the uploads."""
        bot = self._contest.bot_of(caller.key)
        for version in self._contest.home.store.bots.versions(bot.name) if bot else ():
            if str(version.number) == number and not version.params:
                with self.arrivals.storing() as now:
                    ticket = self._ticket(caller, f"version {number}", 0, now)
                    return self._queue(caller, replace(ticket, hash=version.hash))
        raise Unknown("You have no such version to go back to.")

    def _ticket(self, caller: Caller, file: str, size: int, now: float) -> Ticket:
        return Ticket(secrets.token_hex(8), caller.key, caller.owner, file, size, now)

    def _queue(self, caller: Caller, ticket: Ticket) -> Ticket:
        with self._live.writing():
            self._admit(caller, ticket.received, ticket.size)
            self._live.add(ticket)
        return ticket

    def _admit(self, caller: Caller, now: float, size: int) -> None:
        contest, rules = self._contest, self._rules
        if contest.is_closed(now):
            raise NotAllowed(f"Uploads closed at {contest.deadline}.")
        if bot := contest.bot_of(caller.key):
            if bot.disqualified:
                raise NotAllowed(f"Your bot is disqualified: {bot.disqualified}")
            if self._live.enrolments_of(contest.config.game_name).get(bot.name, (0, False))[1]:
                raise NotAllowed("The organiser has retired your bot, so it takes no uploads.")
        waiting, recent, stored = self._live.usage(caller.key, now - HOUR)
        if waiting >= rules.pending:
            raise TooMany(
                f"You have {plural(waiting, 'upload')} waiting for a try-out, which is the limit. "
                "Wait for the result."
            )
        if len(recent) >= rules.uploads_per_hour:
            wait = recent[-rules.uploads_per_hour] + HOUR - now
            raise TooMany(
                f"The limit is {plural(rules.uploads_per_hour, 'upload')} an hour. "
                f"Try again in {duration(wait)}.",
                wait,
            )
        if size and stored + size > rules.storage_mb * MEGABYTE:
            raise TooLarge(
                f"Your uploads take {stored / MEGABYTE:,.1f} MB, and this one would pass the limit "
                f"of {rules.storage_mb:,} MB. Ask the organiser for more room."
            )
        if contest.free_bytes() < RESERVE_BYTES:
            raise TooMany("The server's disk is nearly full. Tell the organiser.", 600)


def shown_reason(ticket: Ticket) -> str | None:
    """The cause of a host's failure is for the organiser."""
    if ticket.status != UNTRIED:
        return ticket.reason
    step = "It will be tried again" if ticket.tries < MAX_TRIES else "Tell the organiser"
    return f"The server failed to try this upload out, and has kept it. {step}."


def _file_name(given: str) -> str:
    path = PureWindowsPath(given)  # It splits at both kinds of slash.
    suffix = path.suffix if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", path.suffix) else ""
    return tidy_name(path.name.removesuffix(suffix)) + suffix
