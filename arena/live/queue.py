"""The queue: an upload is stored, waits, and gets its verdict.

The server only copies its bytes. They are first read in the playing process, by `Tryouts`.
"""

import fcntl
import re
import secrets
import shutil
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from arena.bots.read import read_entry
from arena.course.importing.entries import hand_in
from arena.errors import ArenaError, HostError, typed_errors
from arena.live.calls import PaidBy
from arena.live.contest import (
    RESERVE_BYTES,
    Caller,
    Contest,
    NotAllowed,
    Refusal,
    TooLarge,
    TooMany,
    Unknown,
)
from arena.model.live import FAILED, TURNED_AWAY, UNTRIED, WAITING, Ticket
from arena.model.names import tidy_name
from arena.model.snapshot import MEGABYTE
from arena.play.runner import Runner
from arena.store.files import sync
from arena.store.snapshots import write_snapshot
from arena.wording import duration, storable
from arena.workspace import Workspace
from arena_protocol.text import plural

HOUR = 3600
MAX_TRIES = 3
"""Of one upload, on a host that fails, until the server is started again."""
NOT_TAKEN_KEPT = 200
"""Of one entrant's uploads that were not taken in, so many are remembered."""
QUICK_RETURNS, RETURN_SECONDS = 10, 60
"""After so many returns to an earlier version in an hour, two in a row are that far apart."""
_ARRIVALS_LOCK = "storing.lock"


class Uploads:
    """Takes uploads in, within each entrant's limits. What it accepts is on the disk."""

    def __init__(self, contest: Contest) -> None:
        self._contest, self._live, self._rules = contest, contest.live, contest.settings.serve
        self.max_bytes = self._rules.upload_mb * MEGABYTE
        self.arrivals = Arrivals(contest)
        self._arriving, self._lock = Counter[str](), threading.Lock()

    def recover(self) -> None:
        """At the start: give each upload without a verdict a fresh chance, and drop other files."""
        contest, live = self._contest, self._live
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
        self._admit(self._ticket(caller, "", 0, time.time()), caller)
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
        ticket = self._ticket(caller, file_name(name), size, now)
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
                    ticket = replace(ticket, hash=version.hash, back_to=version.number)
                    return self._queue(caller, ticket)
        raise Unknown("You have no such version to go back to.")

    def remember(self, caller: Caller, name: str, error: Exception) -> Ticket:
        """An upload that was not taken in. It counts towards no limit."""
        ticket = replace(
            self._ticket(caller, name and file_name(name), 0, time.time()),
            status=TURNED_AWAY if isinstance(error, Refusal) else FAILED,
            reason=storable(str(error) or repr(error))[:2000],
        )
        self._live.add_not_taken(ticket, NOT_TAKEN_KEPT)
        return ticket

    def _ticket(self, caller: Caller, file: str, size: int, now: float) -> Ticket:
        id, game = secrets.token_hex(8), self._contest.config.game_name
        return Ticket(id, caller.key, caller.owner, file, size, now, game=game)

    def _queue(self, caller: Caller, ticket: Ticket) -> Ticket:
        with self._live.writing():
            self._admit(ticket, caller)
            self._live.add(ticket)
        return ticket

    def _admit(self, ticket: Ticket, caller: Caller) -> None:
        """Going back has limits of its own, or the last upload could lock a worse bot in."""
        contest, rules, now = self._contest, self._rules, ticket.received
        if contest.was_ended():
            raise NotAllowed("Uploads have closed, and the final stands.")
        if contest.is_closed_to(caller.key, now):
            raise NotAllowed(f"Uploads closed at {contest.deadline(caller.key)}.")
        contest.require_active(caller)
        taken = self._live.taken_since(caller.key, now - HOUR)
        alike = [each for each in taken if bool(each.back_to) == bool(ticket.back_to)]
        if (waiting := sum(each.status == WAITING for each in alike)) >= rules.pending:
            what = plural(waiting, "earlier version" if ticket.back_to else "upload")
            raise TooMany(
                f"You have {what} waiting for a try-out, which is the limit. Wait for the result."
            )
        recent = [each.received for each in alike if each.received > now - HOUR]
        if not ticket.back_to:
            self._require_room(ticket, recent)
        elif len(recent) >= QUICK_RETURNS and taken[-1].back_to:
            wait = recent[-1] + RETURN_SECONDS - now
            if wait > 0:
                often = f"You have gone back {len(recent)} times in an hour."
                raise TooMany(f"{often} Try again in {duration(wait)}.", wait)

    def _require_room(self, ticket: Ticket, recent: Sequence[float]) -> None:
        contest, rules, now, size = self._contest, self._rules, ticket.received, ticket.size
        if len(recent) >= rules.uploads_per_hour:
            wait = recent[-rules.uploads_per_hour] + HOUR - now
            raise TooMany(
                f"The limit is {plural(rules.uploads_per_hour, 'upload')} an hour. "
                f"Try again in {duration(wait)}. You can still go back to an earlier version.",
                wait,
            )
        stored = self._live.stored_bytes(ticket.key)
        if size and stored + size > rules.storage_mb * MEGABYTE:
            raise TooLarge(
                f"Your uploads take {stored / MEGABYTE:,.1f} MB, and this one would pass the limit "
                f"of {rules.storage_mb:,} MB. Ask the organiser for more room."
            )
        if contest.free_bytes() < RESERVE_BYTES:
            raise TooMany("The server's disk is nearly full. Tell the organiser.", 600)


def file_name(given: str) -> str:
    path = PureWindowsPath(given)  # It splits at both kinds of slash.
    suffix = path.suffix if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", path.suffix) else ""
    return tidy_name(path.name.removesuffix(suffix)) + suffix


class Arrivals:
    """An upload that arrived in time counts, however long a busy server then takes to store it.

    The server shares a lock from the moment that it reads the clock until the upload is stored. So
    whoever gets the lock alone, after the deadline, knows that no upload in time is still to come.
    """

    def __init__(self, contest: Contest) -> None:
        self.file = (contest.folder / _ARRIVALS_LOCK).open("a+")
        self._count, self._counting = 0, threading.Lock()

    @contextmanager
    def storing(self) -> Iterator[float]:
        """Yields the time of arrival."""
        with self._counting:
            fcntl.flock(self.file, fcntl.LOCK_SH)
            self._count += 1
        try:
            yield time.time()
        finally:
            with self._counting:
                self._count -= 1
                if not self._count:
                    fcntl.flock(self.file, fcntl.LOCK_UN)


def _all_have_arrived(contest: Contest) -> bool:
    if not contest.is_closed():
        return False
    with (contest.folder / _ARRIVALS_LOCK).open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


class Tryouts:
    """Judges as an import does. Several threads may work at once, each for another entrant."""

    def __init__(self, contest: Contest) -> None:
        self._contest, self._live = contest, contest.live
        self._busy, self._lock = set[str](), threading.Lock()
        self._to_build: set[str] = set()
        """The entrants whose next upload waits for a thread that builds."""

    def judge_next(self, space: Workspace, runner: Runner, *, builds: bool = True) -> Ticket | None:
        """Without `builds` it leaves source waiting, so that no build can hold this thread up."""
        with self._lock:
            waiting = self._live.with_status(WAITING)
            passed = self._busy if builds else self._busy | self._to_build
            ticket = next((each for each in waiting if each.key not in passed), None)
            if ticket is None:
                return None
            self._busy.add(ticket.key)
            self._to_build.discard(ticket.key)
        try:
            ticket = self._judge(space, runner, ticket, builds)
            self._live.update(ticket)
        finally:
            with self._lock:  # Another thread may have just read it as waiting.
                self._busy.remove(ticket.key)
                self._to_build |= {ticket.key} if ticket.status == WAITING else set()
        if ticket.status not in (UNTRIED, WAITING):
            shutil.rmtree(self._contest.uploads / ticket.id, ignore_errors=True)
        return ticket

    def are_done(self) -> bool:
        """Whether uploads have closed, and each has had its verdict or all its tries."""
        if not _all_have_arrived(self._contest):
            return False
        self._live.try_again(MAX_TRIES)
        return not self._live.with_status(WAITING, 1)

    def _judge(self, space: Workspace, runner: Runner, ticket: Ticket, builds: bool) -> Ticket:
        if ticket.tries >= MAX_TRIES:
            return replace(ticket, status=UNTRIED, reason="The arena stopped at each try of it.")
        # Counted first, so that an upload which ends this process cannot do so for ever.
        ticket = replace(ticket, tries=ticket.tries + 1)
        self._live.update(ticket)
        try:
            with typed_errors():
                if not builds and self._is_source(ticket):
                    return replace(ticket, tries=ticket.tries - 1)
                return self._hand_in(space, runner, ticket)
        except Exception as error:  # Whatever one upload causes, the others go on.
            space.progress.checkpoint()  # A stop is no failure, and the upload keeps waiting.
            return replace(ticket, status=UNTRIED, reason=storable(str(error) or repr(error)))

    def _is_source(self, ticket: Ticket) -> bool:
        with suppress(ArenaError):  # The try-out will say why.
            path = self._contest.uploads / ticket.id / ticket.file
            return not ticket.hash and bool(read_entry(path).snapshot.start.lang)
        return False

    def _hand_in(self, space: Workspace, runner: Runner, ticket: Ticket) -> Ticket:
        folder = self._contest.uploads / ticket.id
        path = folder / ticket.file
        if ticket.hash:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            write_snapshot(space.home.snapshots.fetch(ticket.hash, ticket.file), path)
        if not path.exists():
            raise HostError(f"{path} is missing.")
        received = datetime.fromtimestamp(ticket.received, UTC)
        row = hand_in(
            space, self._contest.config, PaidBy(runner, ticket.owner), ticket.owner, path, received
        )
        reason = row.reason and storable(row.reason.replace(f"{folder}/", ""))
        if row.status == UNTRIED:
            return replace(ticket, status=UNTRIED, reason=reason)
        match = None
        if row.status == "refused" and row.bot and row.hash:
            match = self._live.failed_try_out(row.bot, row.hash)
        notes = [note for note in row.notes if not (match and match in note)]
        return replace(
            ticket,
            status=row.status,
            version=row.version,
            hash=row.hash,
            size=self._stored_bytes(row.hash),
            reason=reason,
            notes=storable("\n".join(notes)),
            match=match,
        )

    def _stored_bytes(self, digest: str | None) -> int:
        snapshots = self._contest.home.snapshots
        with suppress(HostError):  # A refusal before the try-out leaves no snapshot.
            if digest:
                program = snapshots.program(snapshots.fetch(digest, ""))
                folders = map(Path, filter(None, (program.folder, program.built)))
                # An empty folder takes room too, and a compressing disk must not hide a size.
                facts = [each.stat() for folder in folders for each in folder.rglob("*")]
                return sum(max(each.st_size, each.st_blocks * 512) for each in facts)
        return 0
