"""What an entrant may see and change of their own."""

import time
from collections import defaultdict, deque
from dataclasses import dataclass

from arena.errors import InvalidInput
from arena.live.contest import Contest
from arena.live.refusals import NotAllowed, Refusal, TooMany, Unknown
from arena.live.tokens import Caller
from arena.live.uploads import HOUR, shown_reason
from arena.live.visibility import public_name
from arena.model.live import WAITING, Ticket
from arena.model.names import check_name, name_key
from arena.model.versions import Version

ALIASES_PER_HOUR = 10
_UPLOADS_SHOWN = 20


@dataclass(frozen=True)
class Outcome:
    """An upload, as its owner sees it."""

    id: str
    status: str
    bot: str
    version: int | None
    """The one that plays now, which after a refusal is an older one."""
    reason: str | None
    notes: list[str]
    match: str | None
    file: str
    received: float
    ahead: int
    """Uploads that wait before it."""


@dataclass(frozen=True)
class Account:
    alias: str
    versions: list[Version]
    """Newest first."""
    current: int | None
    """The id of the one that plays."""
    disqualified: str | None
    uploads: list[Outcome]


class Accounts:
    def __init__(self, contest: Contest) -> None:
        self._contest, self._live = contest, contest.live
        self._renamed = defaultdict[str, deque[float]](lambda: deque(maxlen=ALIASES_PER_HOUR))

    def of(self, caller: Caller) -> Account:
        contest, live = self._contest, self._live
        with contest.home.store.database.frozen():
            bot = contest.bot_of(caller.key)
            alias = bot.public_name if bot else caller.wished_alias
            uploads = [self._outcome(x, alias) for x in live.tickets_of(caller.key, _UPLOADS_SHOWN)]
            if bot is None:
                return Account(alias, [], None, None, uploads)
            versions = contest.home.store.bots.versions(bot.name)[::-1]
            current, retired = live.enrolments_of(contest.config.game_name).get(bot.name, (0, True))
        return Account(alias, versions, None if retired else current, bot.disqualified, uploads)

    def outcome(self, caller: Caller, id: str) -> Outcome:
        if ticket := self._live.ticket(caller.key, id):
            return self._outcome(ticket, public_name(self._contest, caller))
        raise Unknown("You have no such upload.")

    def _outcome(self, ticket: Ticket, alias: str) -> Outcome:
        return Outcome(
            *(ticket.id, ticket.status, alias, ticket.version, shown_reason(ticket)),
            *(ticket.notes.splitlines(), ticket.match, ticket.file, ticket.received),
            ahead=self._live.ahead_of(ticket.id) if ticket.status == WAITING else 0,
        )

    def choose_alias(self, caller: Caller, wish: str) -> None:
        """Only public names can be in the way, or a refusal would show who takes part."""
        contest, live = self._contest, self._live
        try:
            alias = check_name(" ".join(wish.split()))
        except InvalidInput as error:
            raise Refusal(str(error)) from None
        if contest.is_closed():
            raise NotAllowed(f"Aliases are fixed since the deadline, {contest.deadline}.")
        with live.writing():
            times, now = self._renamed[caller.key], time.time()
            if len(times) == ALIASES_PER_HOUR and times[0] > now - HOUR:
                wait = times[0] + HOUR - now
                raise TooMany(f"The limit is {ALIASES_PER_HOUR} new aliases an hour.", wait)
            if live.usage(caller.key, now)[0]:  # Its try-out would put the old alias back.
                raise TooMany("An upload of yours is being tried out. Wait for the result.")
            own = contest.bot_of(caller.key)
            taken = [bot.public_name for bot in live.bots().values() if bot != own]
            taken += (each for key, each in live.wished_aliases().items() if key != caller.key)
            if name_key(alias) in map(name_key, taken):
                raise Refusal(f"Another bot goes by {alias}. Choose another alias.")
            live.wish_alias(caller.key, alias)
            if own:
                contest.home.store.bots.relabel({own.name: (own.owner, alias)})
            times.append(now)
