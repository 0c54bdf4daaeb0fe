"""The server's side: it takes challenges in, shows them to their owner, and hands a draft in.

As with uploads, it only copies a draft's bytes. They are first read in the playing process.
"""

import secrets
import shutil
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from arena.lab.compare import rivals_beside_old
from arena.live.challenges.allowance import DAY, allowance_of
from arena.live.contest import RESERVE_BYTES, Caller, Contest, NotAllowed, Refusal, TooMany, Unknown
from arena.live.queue import HOUR, Uploads, file_name
from arena.model.challenges import DONE, PLAYING, Challenge, KeptMatch
from arena.model.live import Ticket
from arena.model.match import usual_seats
from arena.model.names import name_key
from arena.model.snapshot import MEGABYTE
from arena.model.versions import Timing, Version
from arena.store.files import sync
from arena.wording import duration
from arena_protocol.text import plural, printable

MAX_RIVALS, KEPT = 12, 10
_QUICK = Timing(move_ms=10, start_ms=1000)


def folder_of(contest: Contest, id: str = "") -> Path:
    return contest.folder / "challenges" / id


def end_all(contest: Contest) -> None:
    """Once uploads have closed, so that the final has the machine to itself."""
    store = contest.home.store.challenges
    with contest.live.writing():
        for challenge in store.open():
            store.end(challenge.id, "It was ended because uploads closed.")


@dataclass(frozen=True)
class Draft:
    name: str
    file: BinaryIO
    size: int


@dataclass(frozen=True)
class Shown:
    """A challenge, as its owner sees it."""

    id: str
    status: str
    result: dict[str, Any] | None
    progress: dict[str, Any] | None
    """While it plays: the result so far, with no verdict, and the `share` of its limit."""
    reason: str | None
    notes: list[str]
    replays: list[KeptMatch]
    new: str
    old: str
    opponents: list[str]
    draft: str | None
    """Its file's name, for as long as it can be made the live version."""
    received: float
    seconds: float


class Desk:
    def __init__(self, contest: Contest, uploads: Uploads) -> None:
        self._contest, self._uploads, self._rules = contest, uploads, contest.settings.serve
        self._store = contest.home.store.challenges
        self._requests, self._lock = Counter[tuple[str, str]](), threading.Lock()
        folder_of(contest).mkdir(parents=True, exist_ok=True)
        if contest.is_closed():
            end_all(contest)
        kept = self._store.with_drafts()
        playing = {each.id for each in self._store.open()}  # Play may have taken these up again.
        for folder in folder_of(contest).iterdir():
            if folder.name not in playing:
                spare = folder / "work" if folder.name in kept else folder
                shutil.rmtree(spare, ignore_errors=True)

    @contextmanager
    def counted(self, caller: Caller, what: str) -> Iterator[tuple[int, int]]:
        """How many such requests are under way, with this one: the caller's, and everyone's."""
        keys = (what, caller.key), (what, "")
        with self._lock:
            self._requests.update(keys)
            counts = self._requests[keys[0]], self._requests[keys[1]]
        try:
            yield counts
        finally:
            with self._lock:
                self._requests.subtract(keys)

    def require_open(self, caller: Caller) -> None:
        if not self._rules.challenge_minutes:
            raise NotAllowed("This contest has no challenges.")
        if self._contest.is_closed_to(caller.key):
            raise NotAllowed("Your uploads have closed, and so have your challenges.")
        self._contest.require_active(caller)

    def admit(self, caller: Caller) -> None:
        """It is called before a byte is read, and again as the challenge is stored."""
        contest, rules, now = self._contest, self._rules, time.time()
        self.require_open(caller)
        running = [each.id for each in self._store.open() if each.key == caller.key]
        if len(running) >= rules.pending:
            raise TooMany(
                f"You have {plural(len(running), 'challenge')} under way, which is the limit: "
                f"{', '.join(running)}. Wait for the result, or stop one."
            )
        recent = self._store.spent(caller.key, now - HOUR)
        if len(recent) >= rules.uploads_per_hour:
            wait = recent[-rules.uploads_per_hour][0] + HOUR - now
            limit = plural(rules.uploads_per_hour, "challenge")
            raise TooMany(f"The limit is {limit} an hour. Try again in {duration(wait)}.", wait)
        if renewed := allowance_of(contest, caller.key).renewed:
            raise TooMany(
                f"You have used your {plural(rules.challenge_minutes, 'minute')} of CPU time a "
                f"day. Some is back in {duration(renewed - now)}. You can still upload.",
                renewed - now,
            )
        if contest.free_bytes() < RESERVE_BYTES:
            raise TooMany("The server's disk is nearly full. Tell the organiser.", 600)

    def field(self, caller: Caller, ranking: Sequence[int]) -> tuple[Version | None, list[Version]]:
        """The caller's live version, and the rivals, best first. `ranking` is of version ids."""
        own, places = self._contest.bot_of(caller.key), {id: at for at, id in enumerate(ranking)}
        field = self._contest.field()
        field.sort(key=lambda each: (places.get(each.id, len(places)), name_key(_alias(each))))
        live = next((each for each in field if own and each.name == own.name), None)
        return live, [each for each in field if each is not live]

    def accept(
        self, caller: Caller, draft: Draft | None, against: Sequence[str], ranking: Sequence[int]
    ) -> Challenge:
        if draft and draft.size > self._uploads.max_bytes:
            raise self._uploads.too_large()
        if draft and not draft.size:
            raise Refusal("The file is empty. Choose your bot's script, or a zip of its folder.")
        bots = self._bots(caller, bool(draft), against, ranking)
        name, size = (file_name(draft.name), draft.size) if draft else (None, 0)
        challenge = Challenge(secrets.token_hex(8), caller.key, time.time(), name, size, *bots)
        folder = folder_of(self._contest, challenge.id)
        try:
            if draft and name:
                path = folder / "draft" / name
                path.parent.mkdir(parents=True)
                with path.open("xb") as stored:
                    shutil.copyfileobj(draft.file, stored)
                sync(path, path.parent, folder, folder.parent)
            with self._contest.live.writing():
                self.admit(caller)
                self._store.add(challenge)
                dropped = self._make_room(caller)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        for id in dropped:
            shutil.rmtree(folder_of(self._contest, id), ignore_errors=True)
        return challenge

    def _bots(
        self, caller: Caller, has_draft: bool, against: Sequence[str], ranking: Sequence[int]
    ) -> tuple[int | None, int, list[int]]:
        """The live version, OLD and the opponents."""
        config, sizes = self._contest.config, self._contest.settings.schedule.seats or ()
        live, rivals = self.field(caller, ranking)
        if not (live or has_draft):
            raise Refusal("You have no live version yet, so send a draft with the challenge.")
        named = {each.id: each for each in (_find(x, live, rivals) for x in against)}
        if len(named) > MAX_RIVALS:
            raise Refusal(f"A challenge may have up to {MAX_RIVALS} rivals. Choose fewer.")
        enrolled = self._contest.home.store.bots.enrolments(config.game_name)
        slow = {each.version.id for each in enrolled if _is_slow(each.timing)}
        # One would hold up every default verdict, or spend the caller's calls to a model.
        rivals.sort(key=lambda each: (any(each.models), each.id in slow))
        candidates = [live] if live and has_draft else [*named.values()] or rivals
        old = next((each for each in candidates if has_draft or each is not live), None)
        if old is None:
            raise Refusal(
                "There is nothing to compare your bot with. Name a rival, or wait for one."
            )
        count = rivals_beside_old(config, usual_seats(config.game, sizes))
        usual = [old.id, *[each.id for each in rivals if each is not old][:count]]
        return live.id if live else None, old.id, [*named] or usual

    def _make_room(self, caller: Caller) -> list[str]:
        """Older ones lose their files, but count against the allowance for a whole day."""
        room, dropped = self._rules.storage_mb * MEGABYTE, []
        for at, each in enumerate(self._store.of(caller.key)):
            room -= each.size
            if not each.is_open and (at >= KEPT or (each.size and room < 0)):
                is_past = at >= KEPT and each.received < time.time() - DAY
                (self._store.remove if is_past else self._store.empty)(each.id)
                dropped.append(each.id)
        return dropped

    def find(self, caller: Caller, id: str) -> Challenge:
        if challenge := self._store.get(caller.key, id):
            return challenge
        raise Unknown(f"You have no such challenge. Only your last {KEPT} are kept.")

    def stop(self, caller: Caller, id: str) -> None:
        self._store.end(self.find(caller, id).id, "You stopped it.")

    def with_draft(self, caller: Caller, id: str) -> Challenge:
        challenge = self.find(caller, id)
        if not challenge.file:
            raise Refusal("This challenge has no draft: it played your live version.")
        if not challenge.size:
            raise Unknown("Its draft is no longer kept. Upload the file itself.")
        return challenge

    def submit(self, caller: Caller, challenge: Challenge) -> Ticket:
        """The draft is uploaded now, so all the rules of an upload apply."""
        path = folder_of(self._contest, challenge.id) / "draft" / (challenge.file or "")
        with path.open("rb") as file, self._uploads.arrivals.storing() as now:
            return self._uploads.accept(caller, path.name, file, challenge.size, now)

    def latest(self, caller: Caller, names: Mapping[str, str]) -> list[Shown]:
        return [self.show(each, names) for each in self._store.of(caller.key, KEPT)]

    def show(self, challenge: Challenge, names: Mapping[str, str]) -> Shown:
        """`names` are the board's, so that a bot goes by one name on every page."""
        ids = {challenge.old, challenge.live or challenge.old, *challenge.opponents}
        labels = {
            id: f"{names.get(name, alias)}@{number}"
            for id, (name, alias, number) in self._store.versions(ids).items()
        }
        bots: dict[str, Any] = {
            "new": challenge.file or labels[challenge.live or challenge.old],
            "old": labels[challenge.old],
            "opponents": [labels[id] for id in challenge.opponents],
        }
        result = challenge.result and challenge.result | bots
        so_far = result and result | {"verdict": None, "share": challenge.share}
        return Shown(
            id=challenge.id,
            status=challenge.status,
            result=result if challenge.status == DONE else None,
            progress=so_far if challenge.status == PLAYING else None,
            reason=challenge.reason,
            notes=challenge.notes.splitlines(),
            replays=self._store.matches(challenge.id),
            draft=challenge.file if challenge.size else None,
            received=challenge.received,
            seconds=round(challenge.seconds, 3),
            **bots,
        )


def _alias(version: Version) -> str:
    return version.alias or version.name


def _is_slow(timing: Timing | None) -> bool:
    return timing is not None and (
        timing.move_ms > _QUICK.move_ms or timing.start_ms > _QUICK.start_ms
    )


def _find(word: str, live: Version | None, rivals: Sequence[Version]) -> Version:
    """One answer for a real name, a disqualified bot and a slip, so that it gives none away."""
    field, key = [*filter(None, (live, *rivals))], name_key(word)
    for each in field:
        if key in (name_key(_alias(each)), name_key(f"{_alias(each)}@{each.number}")):
            return each
    step = "See the leaderboard for aliases."
    if longer := [x for x in map(_alias, field) if name_key(x).startswith(f"{key} ")]:
        step = f'Put an alias that has a space in quotes: "{longer[0]}".'
    raise Refusal(f'No bot that plays now goes by "{printable(word[:60])}". {step}')
