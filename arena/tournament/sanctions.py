"""Takes a bot's tables out of the ratings, and puts them back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from arena.errors import InvalidInput, NotInstalled, UsageError
from arena.model.values import Detailed, Rows, Value
from arena.model.versions import Version
from arena.store.home import Home
from arena.tournament.result_set import ResultSet, choose_results, published_results
from arena.tournament.shortfall import top_up_command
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


@dataclass(frozen=True)
class Sanction(Value, Detailed[SanctionDetail]):
    bot: str
    changed: bool
    matches: int
    """Dropped or restored."""
    short: Rows[ShortBot]
    command: str | None
    """The top-up that makes up the difference."""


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
    """The results named, or else the latest of the bot's game, unless a live ladder plays on."""
    games = [each.game for each in home.store.bots.enrolments() if each.version.name == bot.name]
    game = None if ids or games[1:] else games[0]
    found = choose_results(home, ids, game=game)
    if found is None or ids or any(each.live for each in found.tournaments):
        return found
    return published_results(home, game=game)


def _kept_out(space: Workspace, result_set: ResultSet, bot: Version) -> list[int]:
    """The version that would have been entered, if it was disqualified at the time."""
    own = (x for x in result_set.participants(space.settings.entries) if x.name == bot.name)
    return [each.version_id for each in own if each.version_id and not each.retired]


def _counted(result_set: ResultSet) -> int:
    return result_set.count_rated() - result_set.dropped


def _change(space: Workspace, bot: Version, reason: str | None, ids: Sequence[int]) -> Sanction:
    """With no reason, it reinstates."""
    before, changed = _results(space.home, bot, ids), bool(reason) != bool(bot.disqualified)
    had, total = (before.results.played(), _counted(before)) if before else (Counter(), 0)
    space.home.store.bots.set_disqualified(bot.name, reason)
    if not changed or not (after := _results(space.home, bot, ids)):
        return Sanction(bot.name, changed, 0, Rows(), None)._with(SanctionDetail())
    has, command = after.results.played(), None
    dues = {each.id: had[each.id] for each in after.field if reason}
    if not reason and (own := after.entered.get(bot.name) or _kept_out(space, after, bot)):
        # The others may have played on without it.
        most_played = max(own, key=has.__getitem__)
        others = [has[each.id] for each in after.field if each.name != bot.name]
        dues[most_played] = median_low(others or [0])
    losers = sorted((id for id in dues if has[id] < dues[id]), key=has.__getitem__)
    detail = SanctionDetail(after.title, bool(losers))
    # A live ladder plays those who are short by itself, and holds the lock that a top-up needs.
    detail.live = any(each.live for each in after.tournaments)
    exact = {row.id for row in after.standings if row.exact} if after.results.copies else ()
    short = [
        id
        for id in losers
        if id not in exact  # It could play only copies.
        if has[id] < max(PROVISIONAL_MATCHES, dues[id] * (1 - TOLERATED_LOSS)) and not detail.live
    ]
    if short:
        try:
            command = top_up_command(space, after, {id: dues[id] - has[id] for id in short})
        except (InvalidInput, NotInstalled) as error:
            detail.obstacle = str(error)
    rows = Rows(ShortBot(after.versions[id].name, has[id], dues[id]) for id in short)
    return Sanction(bot.name, True, abs(_counted(after) - total), rows, command)._with(detail)
