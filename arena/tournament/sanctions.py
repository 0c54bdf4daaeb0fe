"""Takes a bot's tables out of the ratings, and puts them back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median_low

from arena.errors import InvalidInput, NotInstalled, UsageError
from arena.model.values import Detailed, Rows, Value
from arena.model.versions import Version
from arena.store.home import Home
from arena.tournament.result_set import ResultSet, choose_results
from arena.tournament.shortfall import field_of, match_counts, to_count, top_up_command
from arena.wording import storable
from arena.workspace import Workspace
from arena_leaderboard.standings import PROVISIONAL_MATCHES

TOLERATED_LOSS = 0.05
MAX_REASON_CHARS = 2000
_NO_REASON = "No reason was given."


@dataclass(frozen=True)
class ShortBot(Value):
    bot: str
    has: int
    due: int


@dataclass
class SanctionDetail:
    counted: str | None = None
    """The tournaments, in words. None if there are none."""
    some_lost: bool = False
    tolerated_loss: float = TOLERATED_LOSS
    """The share of its matches that a bot may lose, and need no more."""
    live: bool = False
    obstacle: str | None = None
    """Why the bots that are short cannot play."""
    to_count: list[int] = field(default_factory=list)
    """The tournaments that were named, and the one that will make up the difference."""


@dataclass(frozen=True)
class Sanction(Value, Detailed[SanctionDetail]):
    bot: str
    changed: bool
    matches: int
    """Dropped or restored."""
    short: Rows[ShortBot]
    command: str | None
    """The tournament that makes up the difference."""


def disqualify(space: Workspace, name: str, reason: str, tournaments: Sequence[int]) -> Sanction:
    if len(reason) > MAX_REASON_CHARS:
        raise UsageError(f"--reason takes up to {MAX_REASON_CHARS:,} characters.")
    bot = _find(space.home, name)
    reference = (each.partition("@")[0].casefold() for each in space.settings.reference)
    done = _change(space, bot, storable(reason) or bot.disqualified or _NO_REASON, tournaments)
    if done.changed and bot.name.casefold() in reference:
        space.progress.remark(
            f"Warning: {bot.name} is a reference bot. Remove it from the settings before you play."
        )
    return done


def reinstate(space: Workspace, name: str, tournaments: Sequence[int]) -> Sanction:
    return _change(space, _find(space.home, name), None, tournaments)


def _find(home: Home, name: str) -> Version:
    if "@" in name:
        plain = name.partition("@")[0]
        raise InvalidInput(f"This is for all versions of a bot. Name it as {plain}.")
    return home.store.bots.resolve(name)


def _results(home: Home, bot: Version, ids: Sequence[int]) -> ResultSet | None:
    """The tournaments named, or else the ladder last played in the bot's game."""
    games = [each.game for each in home.store.bots.enrolments() if each.version.name == bot.name]
    return choose_results(home, ids, game=None if ids or games[1:] else games[0], as_entered=True)


def _change(space: Workspace, bot: Version, reason: str | None, ids: Sequence[int]) -> Sanction:
    """With no reason, it reinstates."""
    before, changed = _results(space.home, bot, ids), bool(reason) != bool(bot.disqualified)
    had, total = (match_counts(before), len(before.results.sizes)) if before else (Counter(), 0)
    space.home.store.bots.set_disqualified(bot.name, reason)
    if not changed or not (after := _results(space.home, bot, ids)):
        return Sanction(bot.name, changed, 0, Rows(), None)._with(SanctionDetail())
    has, command, enrolment = match_counts(after), None, after.enrolments.get(bot.name)
    dues = {each.id: had[each.id] for each in field_of(after) if reason}
    if not reason and enrolment and enrolment.active:
        # The others may have played on without it.
        most_played = max(after.entered.get(bot.name, [enrolment.version.id]), key=has.__getitem__)
        others = [has[each.id] for each in field_of(after) if each.name != bot.name]
        dues[most_played] = median_low(others or [0])
    losers = sorted((id for id in dues if has[id] < dues[id]), key=has.__getitem__)
    detail = SanctionDetail(after.title, bool(losers), to_count=to_count(space, after, 1))
    # A live ladder plays those who are short by itself, and holds the lock that a top-up needs.
    detail.live = any(each.live for each in after.tournaments)
    short = [
        id
        for id in losers
        if has[id] < max(PROVISIONAL_MATCHES, dues[id] * (1 - TOLERATED_LOSS)) and not detail.live
    ]
    if short:
        try:
            command = top_up_command(space, after, {id: dues[id] - has[id] for id in short})
        except (InvalidInput, NotInstalled) as error:
            detail.obstacle = str(error)
    rows = Rows(ShortBot(after.versions[id].name, has[id], dues[id]) for id in short)
    return Sanction(bot.name, True, abs(len(after.results.sizes) - total), rows, command)._with(
        detail
    )
