"""What is late, and which version plays because of that.

Only the time of each upload is stored as a fact. Imports, the live contest and every draw of a
tournament judge it here, by the deadlines of the moment.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from arena.model.entrants import Attempt
from arena.model.names import name_key
from arena.model.versions import Enrolment, Version
from arena.settings import EntryRules
from arena.store.home import Store


class Deadlines:
    """The contest's, and entrants' own."""

    def __init__(self, store: Store, rules: EntryRules, *, is_live: bool = False) -> None:
        """`is_live` is for a live upload, which may be the home's first."""
        self.rules, self.usual = rules, rules.closes
        self._store, self._is_live = store, is_live
        members = defaultdict(list)
        for key, deadline, replaces in store.entrants.deadlines():
            members[key].append(self._of_person(deadline, replaces) or math.inf)
        self.own = {
            key: latest
            for key, times in members.items()
            if (latest := max(times)) not in (self.usual, math.inf)
        }
        """By the owner's key, where it is not the usual one. A team has its members' latest."""

    def _of_person(self, own: float | None, replaces: float | None) -> float | None:
        """Last week's extension must not make this week's upload late."""
        if own and replaces == (self.usual or 0):
            return own
        return self.usual and max(self.usual, own or 0)

    @property
    def last(self) -> float | None:
        """None if anyone has no deadline."""
        return self.usual and max([self.usual, *self.own.values()])

    def of(self, owner: str | None) -> float | None:
        return self.own.get(name_key(owner or ""), self.usual)

    def is_late(self, owner: str | None, submitted: float | None, flagged: bool) -> bool:
        """`flagged` is the course system's word, which decides where no time can."""
        deadline = self.of(owner)
        return flagged if submitted is None or deadline is None else submitted > deadline

    def is_extended(self, owner: str | None) -> bool:
        return self.own.get(name_key(owner or ""), 0) > (self.usual or 0)

    @cached_property
    def excludes(self) -> bool:
        """A live contest turns late uploads away, so by default it takes none by import either."""
        if self.rules.late:
            return self.rules.late == "exclude"
        return self._is_live or self._store.entrants.has_live_uploads()

    def leaves_out(self, owner: str | None, attempt: Attempt) -> bool:
        return self.is_late(owner, attempt.submitted, attempt.late) and self.excludes


@dataclass(frozen=True)
class Receipt:
    submitted: float | None
    """None if nothing says, as for a version that the organiser submitted."""
    deadline: float | None
    """Its entrant's."""
    late: bool


class Lateness:
    """The rule, applied to all that was handed in for one game, or only for one bot of it."""

    def __init__(self, store: Store, rules: EntryRules, game: str, bot: str | None = None) -> None:
        self.deadlines, self._store = Deadlines(store, rules), store
        self._game, self._bot = game, bot

    @cached_property
    def _log(self) -> dict[str, list[Attempt]]:
        log = defaultdict[str, list[Attempt]](list)
        for attempt in self._store.entrants.attempts(self._game, self._bot):
            log[name_key(attempt.bot)].append(attempt)
        return log

    @cached_property
    def _versions(self) -> dict[int, Version]:
        return {each.id: each for each in self._store.bots.versions()}

    @cached_property
    def _enrolments(self) -> list[Enrolment]:
        return self._store.bots.enrolments()

    def _attempts(self, version: Version) -> Sequence[Attempt]:
        return [each for each in self._log[name_key(version.name)] if each.version_id == version.id]

    def receipt(self, version: Version) -> Receipt:
        """A version is late if it was never handed in on time."""
        owner, deadlines = version.owner, self.deadlines
        times = [
            (deadlines.is_late(owner, each.submitted, each.late), each.submitted)
            for each in reversed(self._attempts(version))
        ]
        late, submitted = min(times, key=lambda each: each[0], default=(False, None))
        return Receipt(submitted, deadlines.of(owner), late)

    def latest_is_left_out(self, bot: str, owner: str | None) -> bool:
        """Whether the bot's latest upload is late and does not count, be it enrolled or refused."""
        for each in self._log[name_key(bot)][-1:]:
            return self.deadlines.leaves_out(owner, each) if each.version_id else each.late
        return False

    def playing(self, current: Version) -> Version | None:
        """The bot's current version, or if that came too late, the last that did not."""
        own = self._attempts(current)
        if not (own and self.deadlines.leaves_out(current.owner, own[-1])):
            return current
        log = self._log[name_key(current.name)]
        counted = [
            (each.created, self._versions[each.version_id])
            for each in log
            if each.version_id and not self.deadlines.leaves_out(current.owner, each)
        ][-1:]
        counted += ((each.created, each) for each in self._submitted_by_hand(current.name))
        return max(counted, key=lambda each: each[0])[1] if counted else None

    def _submitted_by_hand(self, bot: str) -> list[Version]:
        """None for a bot of several games, since a version does not say which it plays."""
        if sum(each.version.name == bot for each in self._enrolments) > 1:
            return []
        uploaded = {each.hash for each in self._log[name_key(bot)]}
        return [x for x in self._versions.values() if x.name == bot and x.hash not in uploaded]

    def field(self, versions: Iterable[Version]) -> list[Version]:
        """Of current versions, those that play. Only a late one needs the whole log."""
        current = list(versions)
        owners: dict[int | None, str | None] = {each.id: each.owner for each in current}
        own = self._store.entrants.attempts(self._game, self._bot, [each.id for each in current])
        late = {x.version_id for x in own if self.deadlines.leaves_out(owners[x.version_id], x)}
        return list(filter(None, (self.playing(x) if x.id in late else x for x in current)))
