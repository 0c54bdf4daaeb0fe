"""Commands that take a bot's tables out of the ratings, and put them back."""

import shlex
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.desk.common import Tournaments
from arena.cli.output import fitted, say, tell
from arena.errors import ArenaError, InvalidInput
from arena_leaderboard.text import plural

if TYPE_CHECKING:
    from arena.cli.workspace import Workspace
    from arena.contest.shortfall import Shortfall, TopUp
    from arena.model.versions import Version
    from arena.tournament.result_set import ResultSet

MAX_REASON_CHARS = 2000
_NO_REASON = "No reason was given."

Bot = Annotated[str, typer.Argument(metavar="BOT", help="Its name, for all of its versions.")]


def disqualify(
    name: Bot,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="For the report. Its owner will read it.")
    ] = "",
    tournaments: Tournaments = None,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Drop a bot's tables from the ratings, until it is reinstated."""
    from arena.cli.matches import command_line
    from arena.cli.workspace import Workspace
    from arena.contest.shortfall import after_disqualifying, match_counts

    if len(reason) > MAX_REASON_CHARS:
        raise typer.BadParameter(f"--reason takes up to {MAX_REASON_CHARS:,} characters.")
    reason = reason.strip().encode(errors="replace").decode()
    with Workspace(home, settings) as space:
        bot, reference = _find(space, name), space.settings.reference
        before = _counted(space, bot, tournaments)
        had = match_counts(before) if before else {}
        space.home.store.bots.set_disqualified(bot.name, reason or bot.disqualified or _NO_REASON)
        if bot.disqualified:
            say(f"{bot.name} was already disqualified.{' The reason is new.' if reason else ''}")
            return
        say(f"Disqualified {bot.name}. To undo it: {command_line(home, 'reinstate', bot.name)}")
        if bot.name.casefold() in (each.partition("@")[0].casefold() for each in reference):
            tell("Warning: it is a reference bot. Take it out of the settings before playing on.")
        after = _counted(space, bot, tournaments)
        if before and after:
            dropped = len(before.results.sizes) - len(after.results.sizes)
            say(f"That drops {plural(dropped, 'match', 'matches')} of {after.title}.")
            _advise(space, after, after_disqualifying(after, had), home, settings)


def reinstate(
    name: Bot,
    tournaments: Tournaments = None,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Undo a disqualification."""
    from arena.cli.workspace import Workspace
    from arena.contest.shortfall import after_reinstating, match_counts

    with Workspace(home, settings) as space:
        bot = _find(space, name)
        if not bot.disqualified:
            say(f"{bot.name} is not disqualified.")
            return
        before = _counted(space, bot, tournaments)
        had = len(before.results.sizes) if before else 0
        space.home.store.bots.set_disqualified(bot.name, None)
        say(f"Reinstated {bot.name}.")
        if after := _counted(space, bot, tournaments):
            back = len(after.results.sizes) - had
            say(f"That restores {plural(back, 'match', 'matches')} of {after.title}.")
            enrolment, counts = after.enrolments.get(bot.name), match_counts(after)
            if enrolment and enrolment.active:
                ids = after.entered.get(bot.name, [enrolment.version.id])
                version = after.versions[max(ids, key=counts.__getitem__)]
                _advise(space, after, after_reinstating(after, version), home, settings)


def _find(space: "Workspace", name: str) -> "Version":
    if "@" in name:
        raise InvalidInput(
            f"This is for all versions of a bot. Name it as {name.partition('@')[0]}."
        )
    return space.home.store.bots.resolve(name)


def _counted(space: "Workspace", bot: "Version", ids: Sequence[int] | None) -> "ResultSet | None":
    """The tournaments named, or else the ladder last played in the bot's game."""
    from arena.tournament.result_set import NothingPlayed, ResultSet

    enrolments = space.home.store.bots.enrolments()
    games = [each.game for each in enrolments if each.version.name == bot.name]
    try:
        return ResultSet(space.home, ids or (), game=None if ids or games[1:] else games[0])
    except NothingPlayed:
        return None


def _advise(
    space: "Workspace",
    result_set: "ResultSet",
    shortfalls: Sequence["Shortfall"],
    home: Path | None,
    settings: Path | None,
) -> None:
    from arena.cli.matches import command_line
    from arena.contest.shortfall import TOLERATED_LOSS, top_up

    short = [each for each in shortfalls if each.matters]
    if not short:
        aside = f": none is over {TOLERATED_LOSS:.0%} short" if shortfalls else ""
        say(f"No bot needs more matches{aside}.")
        return
    say(f"\n{plural(len(short), 'bot needs', 'bots need')} more matches:", multiline=True)
    ordered = sorted(short, key=lambda each: (each.has, each.due))
    for (has, due), alike in groupby(ordered, lambda each: (each.has, each.due)):
        names = ", ".join(each.version.name for each in alike)
        say(fitted(f"{has:,} of {due:,}: {names}", "    ", first="  "), multiline=True)
    try:
        words = _top_up_words(space, result_set, top_up(result_set, short))
    except ArenaError as refusal:
        say(fitted(f"They cannot play yet. {refusal}"), multiline=True)
        return
    say("\nThis makes up the difference:", multiline=True)
    say("  " + command_line(home, *words, *(("--settings", settings) if settings else ())))
    if result_set.named:
        following = max(each.id for each in space.home.store.tournaments.all()) + 1
        numbers = [*(each.id for each in result_set.tournaments), following]
        named = shlex.join(word for number in numbers for word in ("--tournament", str(number)))
        say(fitted(f"Then give `report` and `site` {named}."), multiline=True)


def _top_up_words(space: "Workspace", result_set: "ResultSet", plan: "TopUp") -> list[object]:
    """Only the flags that the settings do not already imply."""
    from arena.model.match import DEFAULT_SEATS

    settings, rules = space.settings, result_set.ladder.config
    roster = [each.version for each in result_set.enrolments.values() if each.active]
    everyone = [version for version in roster if settings.samples or not version.sample]

    def reference(version: "Version") -> str:
        return version.name if version in roster else version.label

    words: list[object] = ["tournament"]
    if {version.id for version in plan.versions} != {version.id for version in everyone}:
        words += map(reference, plan.versions)
    if plan.gauntlet:
        words += "--gauntlet", reference(plan.gauntlet)
    if rules.game_name != settings.game:
        words += "--game", rules.game_name
    if plan.sizes != (settings.schedule.seats or (DEFAULT_SEATS,)):
        words += "--seats", ",".join(map(str, plan.sizes))
    usual = settings.config(rules.game_name)
    for key, value in (*rules.options.items(), *rules.limits.items()):
        if {**usual.options, **usual.limits}[key] != value:
            words += "--set", f"{key}={value}"
    if settings.reference:
        words.append("--no-reference")  # More of those would move scores that no rival may move.
    return [*words, "--repeats", plan.repeats]
