"""What callers see: the ranking, matches and their own account. Bots go by public name."""

import time
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from arena.bots.aliases import publish_standing, record_for_owner
from arena.errors import InvalidInput
from arena.live.contest import Caller, Contest, NotAllowed, Refusal, TooMany, Unknown, is_owner
from arena.live.queue import HOUR, MAX_TRIES
from arena.model.aliases import spellings
from arena.model.challenges import DRAFT
from arena.model.history import LIVE, MatchSummary, Tournament
from arena.model.live import FAILED, UNTRIED, WAITING, BotFacts, Ticket
from arena.model.names import check_name, name_key
from arena.model.packing import unpack_record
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
    stages: Mapping[int, str]
    """What each tournament is, by id. Before a final is drawn there is no need to say."""
    last_serial: int
    """Of the rated matches that were stored."""
    is_rough: bool
    """Its last digits may not be those of `arena leaderboard`."""

    @property
    def rows(self) -> list[LeaderboardRow]:
        return list(map(LeaderboardRow._of, self.content.standings))


def read_board(contest: Contest, earlier: Board | None = None) -> Board:
    """A long ladder's fit goes on from the `earlier` one. A final's has the digits of `report`."""
    home = contest.home
    with home.store.database.frozen():
        final, ladder = contest.final(), contest.ladder()
        counted = [final.id] if final and final.finished else []
        ladder = final.ladder if final and counted else ladder
        on_time = [] if counted else [each.id for each in contest.field()]
        reference, config = () if counted else contest.settings.reference, ladder.config
        found = ResultSet(home, ladder, counted, featured=on_time, reference=reference)
        results, last = found.results, contest.live.last_rated()
        progress = progress_of(home, final) if final and not counted else None
        names = found.public_names
        stages = {x.id: _stage(x, final) for x in home.store.tournaments.all()} if final else {}
    found.earlier = earlier.content.strengths if earlier and not counted else None
    entrants = [replace(each, name=names[each.name]) for each in found.entrants]
    ranked = {standing.id for standing in found.standings}
    waiting = [each for each in entrants if each.current and each.id not in ranked]
    facts = [("Options", config.describe())]
    for each in reversed(found.tournaments[-_TOURNAMENTS_LISTED:]):
        facts.append((f"Tournament {each.id}: seed hash", each.seed_hash))
        facts += [(f"Tournament {each.id}: results digest", each.digest)] if each.digest else []
    content = SiteContent(
        title=contest.title,
        game=config.game_name,
        description="the final" if counted else "live ladder",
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
        strengths=found.strengths,
    )
    kept, is_rough = names if counted else {}, found.strengths.is_rough
    return Board(content, ladder.id, bool(counted), progress, kept, stages, last, is_rough)


def _stage(tournament: Tournament, final: Tournament) -> str:
    if tournament.result_id == final.id:
        return "final"
    return "ladder" if LIVE in tournament.plan else "not the final"


@dataclass(frozen=True)
class Listed(MatchSummary):
    dropped: bool = False
    """A bot at its table has since been disqualified, so it counts for nobody."""


@dataclass(frozen=True)
class View:
    """One match as one caller may see it. Callers with equal views get the same record."""

    serial: int
    names: tuple[str, ...]
    """By seat."""
    own: frozenset[int]
    """The caller's seats."""
    packed: bytes = b""
    """The record of a challenge's match, which has no serial."""


class Visibility:
    """Which matches one request may see, and how much of each.

    Anyone sees the rated matches, unless a disqualified bot sat there. An entrant also sees the
    other tournament matches of their own bots, and their own failed try-outs and challenges.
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
    ) -> list[Listed]:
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
        elif caller and (
            packed := self._contest.home.store.challenges.packed(caller.key, match_id)
        ):
            return self._in_challenge(packed)
        hint = " If it is a try-out or a challenge of yours, open your private link first."
        raise Unknown("There is no such match." + hint * (not caller))

    def _in_challenge(self, packed: bytes) -> View:
        names, own = [], set()
        for at, seat in enumerate(unpack_record(packed)["seats"]):
            name, is_draft = seat["bot"], seat["bot"].startswith(DRAFT)
            bot = self._bots[name] if seat["version"] else None
            names.append(bot.public_name if bot else "draft" if is_draft else name)
            own |= {at} if is_draft or (bot and name in self._own) else set()
        return View(0, tuple(names), frozenset(own), packed)


def record_in(contest: Contest, view: View) -> Record:
    matches = contest.home.store.matches
    record = unpack_record(view.packed) if view.packed else matches.record(view.serial)
    shown = record_for_owner(record, {}, {record["seats"][seat]["bot"] for seat in view.own})
    for seat, name in zip(shown["seats"], view.names, strict=True):
        seat["bot"] = name
    return shown


def _under_aliases(summary: MatchSummary, bots: Mapping[str, BotFacts]) -> Listed:
    """A bot that was enrolled during this request has no alias here yet, and gets no name."""
    names = [bots[seat.bot].public_name if seat.bot in bots else "" for seat in summary.seats]
    seats = [replace(seat, bot=name) for seat, name in zip(summary.seats, names, strict=True)]
    dropped = any(bots[seat.bot].disqualified for seat in summary.seats if seat.bot in bots)
    played = summary.serial, summary.id, summary.ladder_id, summary.tournament_id, summary.rated
    return Listed(*played, seats, dropped=dropped)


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
    back_to: int | None


@dataclass(frozen=True)
class Account:
    alias: str
    versions: list[Version]
    """Newest first."""
    current: int | None
    """The id of the one that plays."""
    disqualified: str | None
    latest: Outcome | None
    is_waiting: bool
    """For the try-out of any upload."""
    retired: bool = False
    late: Collection[int] = ()
    """The ids of versions."""
    files: Mapping[int, str] = field(default_factory=dict)
    """The name under which each version was uploaded, by number."""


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
            upload = next(iter(self.uploads(caller, alias, 1)), None), live.is_waiting(caller.key)
            if bot is None:
                return Account(alias, [], None, None, *upload)
            versions = contest.home.store.bots.versions(bot.name)[::-1]
            enrolled = live.enrolments_of(contest.config.game_name)
            current, retired = enrolled.get(bot.name, (0, False))
            latest = [x for x in versions if x.id == current and not (retired or bot.disqualified)]
            rule = contest.lateness(bot.name)
            playing = next((each.id for each in rule.field(latest)), None)
            late = {each.id for each in versions if rule.receipt(each).late}
            files = live.files_of(caller.key)
        return Account(alias, versions, playing, bot.disqualified, *upload, retired, late, files)

    def uploads(self, caller: Caller, alias: str, most: int, skip: int = 0) -> list[Outcome]:
        """Newest first, with those that were not taken."""
        return [self._outcome(x, alias) for x in self._live.tickets_of(caller.key, most, skip)]

    def outcome(self, caller: Caller, id: str) -> Outcome:
        if ticket := self._live.ticket(caller.key, id):
            return self._outcome(ticket, self._contest.public_name(caller))
        raise Unknown("You have no such upload.")

    def _outcome(self, ticket: Ticket, alias: str) -> Outcome:
        return Outcome(
            *(ticket.id, ticket.status, alias, ticket.version, _shown_reason(ticket)),
            *(ticket.notes.splitlines(), ticket.match, ticket.file, ticket.received),
            ahead=self._live.ahead_of(ticket.id) if ticket.status == WAITING else 0,
            back_to=ticket.back_to,
        )

    def choose_alias(self, caller: Caller, wish: str) -> None:
        """One answer for every name in the way, so that it does not say which kind that is.

        A refusal uses up a try too, or a list of names could be checked against the class.
        """
        contest, live = self._contest, self._live
        try:
            alias = check_name(" ".join(wish.split()))
        except InvalidInput as error:
            raise Refusal(str(error)) from None
        if contest.is_closed_to(caller.key):
            raise NotAllowed("Aliases are fixed, since uploads have closed.")
        contest.require_active(caller)
        with live.writing():
            times, now = self._renamed[caller.key], time.time()
            if len(times) == ALIASES_PER_HOUR and times[0] > now - HOUR:
                wait = times[0] + HOUR - now
                raise TooMany(f"The limit is {ALIASES_PER_HOUR} tries at an alias an hour.", wait)
            if live.is_waiting(caller.key):  # Its try-out would put the old alias back.
                raise TooMany("An upload of yours is being tried out. Wait for the result.")
            times.append(now)
            own, wished = contest.bot_of(caller.key), spellings(alias)
            if not all(wished.isdisjoint(spellings(x)) for x in self._others_names(caller, own)):
                raise Refusal("That alias is not available. Choose another.")
            live.wish_alias(caller.key, alias)
            if own:
                contest.home.store.bots.relabel({own.name: (own.owner, alias)})

    def _others_names(self, caller: Caller, own: BotFacts | None) -> Iterator[str]:
        """Whatever another bot, team or person goes by, in public or not."""
        for bot in self._live.bots().values():
            if bot != own:
                yield from (bot.name, bot.public_name)
        for each in self._contest.home.store.entrants.all():
            if name_key(each.owner) != caller.key:
                yield from (each.owner, each.name, each.alias or "")
                for person in each.members:
                    yield person.name
                    for _, id in person.ids:
                        yield from (id, id.partition("@")[0])


def _shown_reason(ticket: Ticket) -> str | None:
    """The cause of a host's failure is for the organiser."""
    if ticket.status == FAILED:
        return "The server failed to store it. Its organiser can see why. Send it again."
    if ticket.status != UNTRIED:
        return ticket.reason and for_entrant(ticket.reason)
    step = "It will be tried again" if ticket.tries < MAX_TRIES else "Tell the organiser"
    return f"The server failed to try this upload out, and has kept it. {step}."
