"""What callers see: the ranking, matches and their own account. Bots go by public name."""

import time
from collections import defaultdict, deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from arena.bots.aliases import publish_standing, record_for_owner
from arena.errors import InvalidInput
from arena.live.contest import Caller, Contest, NotAllowed, Refusal, TooMany, Unknown, is_owner
from arena.live.queue import HOUR, MAX_TRIES
from arena.model.history import MatchSummary
from arena.model.live import UNTRIED, WAITING, BotFacts, Ticket
from arena.model.names import check_name, name_key
from arena.model.versions import Version
from arena.publish.site import bot_key
from arena.tournament.history import progress_of
from arena.tournament.rankings import LeaderboardRow
from arena.tournament.result_set import ResultSet
from arena.wording import for_entrant
from arena_leaderboard.site.content import BotPage, SiteContent
from arena_protocol.record import Record

_TOURNAMENTS_LISTED = 3
PAGE = 50
ALIASES_PER_HOUR = 10
_UPLOADS_SHOWN = 20


@dataclass(frozen=True)
class Board:
    """The public ranking at one moment."""

    content: SiteContent
    ladder_id: int
    is_final: bool
    """It then counts the final and its top-ups alone."""
    final_progress: tuple[int, int] | None
    """Matches played and scheduled, while the final is played."""
    names: Mapping[str, str]
    """The public names that the final keeps. Before it, none."""

    @property
    def rows(self) -> list[LeaderboardRow]:
        return list(map(LeaderboardRow._of, self.content.standings))


def read_board(contest: Contest) -> Board:
    home = contest.home
    with home.store.database.frozen():
        final, ladder = contest.final(), contest.ladder()
        counted = [final.id] if final and final.finished else []
        ladder = final.ladder if final and counted else ladder
        on_time = [] if counted else [each.id for each in contest.field()]
        found, config = ResultSet(home, ladder, counted, featured=on_time), ladder.config
        results = found.results
        progress = progress_of(home, final) if final and not counted else None
        names = found.public_names
    entrants = [replace(each, name=names[each.name]) for each in found.entrants]
    ranked = {standing.id for standing in found.standings}
    waiting = [each for each in entrants if each.current and each.id not in ranked]
    facts = []
    for each in reversed(found.tournaments[-_TOURNAMENTS_LISTED:]):
        facts.append((f"Tournament {each.id}: seed hash", each.seed_hash))
        facts += [(f"Tournament {each.id}: results digest", each.digest)] if each.digest else []
    content = SiteContent(
        title=contest.title,
        game=config.game_name,
        description=f"{'the final' if counted else 'live ladder'} \u00b7 {config.describe()}",
        results=results,
        entrants=entrants,
        standings=[publish_standing(standing, names) for standing in found.standings],
        replays=(),
        replay_note="",
        facts=facts,
        options=config.options,
        rules_version=config.rules_version,
        unrated=[each.label for each in waiting if not found.versions[each.id].sample],
        bot_pages=[
            BotPage(bot_key(version), names[version.name], version.number)
            for version in found.versions.values()
            if not version.disqualified
        ],
    )
    return Board(content, ladder.id, bool(counted), progress, names if counted else {})


@dataclass(frozen=True)
class View:
    """One match as one caller may see it. Callers with equal views get the same record."""

    serial: int
    names: tuple[str, ...]
    """By seat."""
    own: frozenset[int]
    """The caller's seats."""


class Visibility:
    """Which matches one request may see, and how much of each.

    Anyone sees the rated matches, unless a disqualified bot sat there. An entrant also sees the
    other tournament matches of their own bots, and their own failed try-outs.
    """

    def __init__(
        self, contest: Contest, caller: Caller | None, names: Mapping[str, str] | None = None
    ) -> None:
        """`names` are the board's, so that a bot goes by one name on every page."""
        self._contest, self._live, self._caller = contest, contest.live, caller
        self._bots = self._live.bots()
        for name, alias in (names or {}).items():
            self._bots[name] = replace(self._bots[name], alias=alias)
        self._own = {
            name for name, bot in self._bots.items() if caller and is_owner(caller.key, bot)
        }

    def matches(
        self,
        ladder_id: int,
        bot: str | None = None,
        before: str | None = None,
        *,
        faults: bool = False,
        most: int = PAGE,
    ) -> list[MatchSummary]:
        """Newest first. `bot` is a public name, or `name@version`."""
        versions, is_own = None, False
        if bot is not None:
            found, versions = self._versions(bot)
            is_own = found.name in self._own
        try:
            serial = None if before is None else self.view(before).serial
        except Unknown:
            raise Refusal("before is the id of the last match on the page before.") from None
        summaries = self._live.latest_matches(
            ladder_id, versions, serial, most, public=not is_own, faults=faults
        )
        return [_under_aliases(summary, self._bots) for summary in summaries]

    def _versions(self, reference: str) -> tuple[BotFacts, list[int]]:
        name, at, number = reference.rpartition("@")
        key = name_key(name if at else reference)
        for bot in self._bots.values():
            is_shown = not bot.disqualified or bot.name in self._own
            if is_shown and name_key(bot.public_name) == key:
                known = self._live.version_ids(bot.name)
                if ids := [id for each, id in known.items() if not at or str(each) == number]:
                    return bot, ids
        raise Unknown("No bot goes by that name.")

    def view(self, match_id: str) -> View:
        summary, caller = self._live.match(match_id), self._caller
        if summary and summary.tournament_id is not None:
            bots = [self._bots[seat.bot] for seat in summary.seats]
            own = frozenset(seat for seat, bot in enumerate(bots) if bot.name in self._own)
            if own or (summary.rated and not any(bot.disqualified for bot in bots)):
                return View(summary.serial, tuple(bot.public_name for bot in bots), own)
        elif summary and caller and self._live.is_try_out_of(caller.key, match_id):
            names = self._contest.public_name(caller), *(seat.bot for seat in summary.seats[1:])
            return View(summary.serial, names, frozenset({0}))
        hint = "" if caller else " If it is a try-out of yours, open your private link first."
        raise Unknown(f"There is no such match.{hint}")


def record_in(contest: Contest, view: View) -> Record:
    record = contest.home.store.matches.record(view.serial)
    shown = record_for_owner(record, {}, {record["seats"][seat]["bot"] for seat in view.own})
    for seat, name in zip(shown["seats"], view.names, strict=True):
        seat["bot"] = name
    return shown


def _under_aliases(summary: MatchSummary, bots: Mapping[str, BotFacts]) -> MatchSummary:
    """A bot that was enrolled during this request has no alias here yet, and gets no name."""
    names = [bots[seat.bot].public_name if seat.bot in bots else "" for seat in summary.seats]
    seats = [replace(seat, bot=name) for seat, name in zip(summary.seats, names, strict=True)]
    return replace(summary, seats=seats)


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
    late: Collection[int] = ()
    """The ids of versions."""


class Accounts:
    """What an entrant may see and change of their own."""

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
            latest = [each for each in versions if each.id == current and not retired]
            rule = contest.lateness(bot.name)
            playing = next((each.id for each in rule.field(latest)), None)
            late = {each.id for each in versions if rule.receipt(each).late}
        return Account(alias, versions, playing, bot.disqualified, uploads, late)

    def outcome(self, caller: Caller, id: str) -> Outcome:
        if ticket := self._live.ticket(caller.key, id):
            return self._outcome(ticket, self._contest.public_name(caller))
        raise Unknown("You have no such upload.")

    def _outcome(self, ticket: Ticket, alias: str) -> Outcome:
        return Outcome(
            *(ticket.id, ticket.status, alias, ticket.version, _shown_reason(ticket)),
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
        if contest.is_closed_to(caller.key):
            raise NotAllowed("Aliases are fixed, since uploads have closed.")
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


def _shown_reason(ticket: Ticket) -> str | None:
    """The cause of a host's failure is for the organiser."""
    if ticket.status != UNTRIED:
        return ticket.reason and for_entrant(ticket.reason)
    step = "It will be tried again" if ticket.tries < MAX_TRIES else "Tell the organiser"
    return f"The server failed to try this upload out, and has kept it. {step}."
