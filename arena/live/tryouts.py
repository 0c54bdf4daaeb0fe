"""Gives each waiting upload its verdict, exactly as an import would."""

import shutil
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from arena.course.importing.entries import hand_in
from arena.errors import HostError, typed_errors
from arena.live.closing import all_have_arrived
from arena.live.contest import Contest
from arena.live.uploads import MAX_TRIES
from arena.model.live import UNTRIED, WAITING, Ticket
from arena.play.runner import Runner
from arena.wording import storable
from arena.workspace import Workspace


class Tryouts:
    """Several threads may work at once, each for another entrant."""

    def __init__(self, contest: Contest) -> None:
        self._contest, self._live = contest, contest.live
        self._busy, self._lock = set[str](), threading.Lock()

    def judge_next(self, space: Workspace, runner: Runner) -> Ticket | None:
        with self._lock:
            waiting = self._live.with_status(WAITING)
            ticket = next((each for each in waiting if each.key not in self._busy), None)
            if ticket is None:
                return None
            self._busy.add(ticket.key)
        try:
            ticket = self._judge(space, runner, ticket)
            self._live.update(ticket)
        finally:
            with self._lock:  # Another thread may have just read it as waiting.
                self._busy.remove(ticket.key)
        if ticket.status != UNTRIED:
            shutil.rmtree(self._contest.uploads / ticket.id, ignore_errors=True)
        return ticket

    def are_done(self) -> bool:
        """Whether uploads have closed, and each has had its verdict or all its tries."""
        if not all_have_arrived(self._contest):
            return False
        self._live.try_again(MAX_TRIES)
        return not self._live.with_status(WAITING, 1)

    def _judge(self, space: Workspace, runner: Runner, ticket: Ticket) -> Ticket:
        if ticket.tries >= MAX_TRIES:
            return replace(ticket, status=UNTRIED, reason="The arena stopped at each try of it.")
        # Counted first, so that an upload which ends this process cannot do so for ever.
        ticket = replace(ticket, tries=ticket.tries + 1)
        self._live.update(ticket)
        try:
            with typed_errors():
                return self._hand_in(space, runner, ticket)
        except Exception as error:  # Whatever one upload causes, the others go on.
            space.progress.checkpoint()  # A stop is no failure, and the upload keeps waiting.
            return replace(ticket, status=UNTRIED, reason=storable(str(error) or repr(error)))

    def _hand_in(self, space: Workspace, runner: Runner, ticket: Ticket) -> Ticket:
        folder = self._contest.uploads / ticket.id
        path = folder / ticket.file
        if ticket.hash:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            space.home.snapshots.fetch(ticket.hash, ticket.file).write(path)
        if not path.exists():
            raise HostError(f"{path} is missing.")
        received = datetime.fromtimestamp(ticket.received, UTC)
        row = hand_in(space, self._contest.config, runner, ticket.owner, path, received)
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
                folder = Path(snapshots.program(snapshots.fetch(digest, "")).folder)
                # An empty folder takes room too, and a compressing disk must not hide a size.
                facts = [each.stat() for each in folder.rglob("*")]
                return sum(max(each.st_size, each.st_blocks * 512) for each in facts)
        return 0
