"""Commands that write results out: the report and the site."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.desk.common import Tournaments
from arena.cli.output import fitted, say, some, tell
from arena.errors import InvalidInput
from arena_leaderboard.text import plural

if TYPE_CHECKING:
    from arena.tournament.result_set import ResultSet

MAX_TITLE_CHARS = 200

Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="New, empty, or from an earlier run of this command.")
]


def report(
    folder: Folder,
    tournaments: Tournaments = None,
    game: flags.Game = None,
    ladder: flags.Ladder = None,
    home: flags.Home = None,
) -> None:
    """Write the results as CSV, and a private folder for each owner."""
    from arena.cli.workspace import Workspace
    from arena.contest.output_folder import ReportFolder
    from arena.contest.report import write_report
    from arena.tournament.result_set import ResultSet

    target = ReportFolder(folder)
    with Workspace(home) as space, space.home.store.database.frozen():
        result_set = ResultSet(space.home, tournaments or (), game=game, ladder_id=ladder)
        written = write_report(target, result_set)
        _say_what_counts(result_set)
    statuses = Counter(row.status for row in written.rows).most_common()
    totals = ", ".join(f"{count:,} {status}" for status, count in statuses)
    say(fitted(f"{plural(len(written.rows), 'row')}: {totals}."), multiline=True)
    if not any(row.totals.reference.matches for row in written.rows):
        say("There are no reference scores: see [reference] in arena.toml.")
    files = [
        ("public.csv", "may be published: aliases only"),
        ("results.csv", "private: everyone, with owners and reasons"),
    ]
    for top, count in Counter(place.partition("/")[0] for place in sorted(written.folders)).items():
        whose = "owner" if top == "owners" else "entry with no owner"
        files.append((f"{top}/", f"private: {plural(count, 'folder')}, one for each {whose}"))
    say(f"\nIn {folder}:", multiline=True)
    for name, what in files:
        say(f"  {name:<13}{what}")


def site(
    folder: Folder,
    tournaments: Tournaments = None,
    game: flags.Game = None,
    ladder: flags.Ladder = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Heads every page.")] = None,
    home: flags.Home = None,
) -> None:
    """Write a public web site, with the ranking and replays."""
    from arena.cli.workspace import Workspace
    from arena.contest.site import site_content
    from arena.tournament.result_set import ResultSet
    from arena_leaderboard.site import SiteError, write_site

    if title and len(title) > MAX_TITLE_CHARS:
        raise typer.BadParameter(f"--title takes up to {MAX_TITLE_CHARS} characters.")
    with Workspace(home) as space, space.home.store.database.frozen():
        result_set = ResultSet(space.home, tournaments or (), game=game, ladder_id=ladder)
        content = site_content(result_set, title and title.strip())
        try:
            write_site(folder, content)
        except SiteError as error:
            raise InvalidInput(str(error)) from None
        _say_what_counts(result_set)
    say(f"Wrote a site of {plural(len(content.standings), 'bot')}. All of it may be published.")
    say(f"Open {folder / 'index.html'}")


def _say_what_counts(result_set: "ResultSet") -> None:
    warnings = list(result_set.warnings())
    if not result_set.named and len(result_set.tournaments) > 1:
        warnings.append(
            f"Every tournament of ladder {result_set.ladder.id} counts, any practice included. To "
            f"count the latest alone, add --tournament {result_set.tournaments[-1].id}."
        )
    ranked = [result_set.versions[standing.id] for standing in result_set.standings]
    bare = [bot.name for bot in ranked if not (bot.alias or bot.sample)]
    if bare and any(bot.alias for bot in ranked):
        warnings.append(f"With no alias, and so public under their own names: {some(bare)}.")
    for warning in warnings:
        tell(fitted(f"Warning: {warning}"), multiline=True)
    say(fitted(result_set.describe()), multiline=True)
