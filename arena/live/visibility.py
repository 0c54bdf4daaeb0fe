"""Which matches a caller may see, and how much of each. Bots are known only by public name.

Anyone sees the rated matches, unless a disqualified bot sat there. An entrant also sees the other
tournament matches of their own bots, and their own failed try-outs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from arena.bots.aliases import record_for_owner
from arena.live.contest import Contest
from arena.live.entrant_bots import is_owner
from arena.live.refusals import Refusal, Unknown
from arena.live.tokens import Caller
from arena.model.history import MatchSummary
from arena.model.live import BotFacts
from arena.model.names import name_key
from arena_protocol.record import Record

PAGE = 50


@dataclass(frozen=True)
class View:
    """One match as one caller may see it. Callers with equal views get the same record."""

    serial: int
    names: tuple[str, ...]
    """By seat."""
    own: frozenset[int]
    """The caller's seats."""


class Visibility:
    """For one request."""

    def __init__(self, contest: Contest, caller: Caller | None) -> None:
        self._contest, self._live, self._caller = contest, contest.live, caller
        self._bots = self._live.bots()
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
            names = public_name(self._contest, caller), *(seat.bot for seat in summary.seats[1:])
            return View(summary.serial, names, frozenset({0}))
        hint = "" if caller else " If it is a try-out of yours, open your private link first."
        raise Unknown(f"There is no such match.{hint}")


def record_in(contest: Contest, view: View) -> Record:
    record = contest.home.store.matches.record(view.serial)
    shown = record_for_owner(record, {}, {record["seats"][seat]["bot"] for seat in view.own})
    for number, (seat, name) in enumerate(zip(shown["seats"], view.names, strict=True)):
        seat["bot"] = name
        if number not in view.own:
            seat["hash"] = ""  # It is the name of the snapshot's folder, which a bot can look for.
    return shown


def public_name(contest: Contest, caller: Caller) -> str:
    bot = contest.bot_of(caller.key)
    return bot.public_name if bot else caller.wished_alias


def _under_aliases(summary: MatchSummary, bots: Mapping[str, BotFacts]) -> MatchSummary:
    """A bot that was enrolled during this request has no alias here yet, and gets no name."""
    names = [bots[seat.bot].public_name if seat.bot in bots else "" for seat in summary.seats]
    seats = [replace(seat, bot=name) for seat, name in zip(summary.seats, names, strict=True)]
    return replace(summary, seats=seats)
