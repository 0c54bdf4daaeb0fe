"""Commands that show ratings."""

import sys
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.output import console, print_json, say, say_wrapped, show, show_table

if TYPE_CHECKING:
    from arena.home import Home
    from arena.tournament.rankings import Scope

NOTHING_PLAYED = "No rated matches yet. `arena tournament` plays some."


def leaderboard(
    game: flags.Game = None,
    ladder: flags.Ladder = None,
    tournament: flags.Tournament = None,
    all_versions: Annotated[bool, typer.Option("--all", help="Every version of each bot.")] = False,
    as_json: flags.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    home: flags.Home = None,
) -> None:
    """Show the ratings."""
    from arena.cli.workspace import Workspace
    from arena.tournament.rankings import choose_scope

    if as_json and as_csv:
        raise typer.BadParameter("choose one of --json and --csv.")
    with Workspace(home) as space:
        scope = choose_scope(space.home, game=game, ladder_id=ladder, tournament_id=tournament)
        form = "json" if as_json else "csv" if as_csv else "table"
        print_leaderboard(space.home, scope, form, all_versions=all_versions)


def print_leaderboard(
    home: "Home",
    scope: "Scope | None",
    form: str,
    *,
    all_versions: bool = False,
    featured: Collection[int] = (),
) -> None:
    from arena.tournament.rankings import Ranking
    from arena_leaderboard.export import leaderboard_csv, leaderboard_json

    ranking = Ranking(home, scope, all_versions=all_versions, featured=featured) if scope else None
    standings = ranking.standings() if ranking else []
    if form == "json":
        print_json(leaderboard_json(standings))
    elif form == "csv":
        sys.stdout.buffer.write(leaderboard_csv(standings).encode())
    elif scope is None or ranking is None:
        say(NOTHING_PLAYED)
    else:
        from arena_leaderboard.terminal.leaderboard import leaderboard_table

        title = f"{scope.title} ({scope.ladder.config.describe()})"
        show(leaderboard_table(standings, title=title, width=console().width))
        samples = {version.id for version in home.store.bots.versions() if version.sample}
        accounted = samples | {standing.id for standing in standings}
        if waiting := [e.label for e in ranking.entrants if e.current and e.id not in accounted]:
            say_wrapped(f"Not rated here yet: {', '.join(waiting)}.")


def ladders(as_json: flags.Json = False, home: flags.Home = None) -> None:
    """List the ladders: each set of rules has its own ratings."""
    from arena.cli.workspace import Workspace

    with Workspace(home) as space:
        store = space.home.store
        played = {each.ladder.id: each.ladder for each in store.tournaments.all()}
        rows = [(played[id], store.matches.rated_count(id)) for id in sorted(played)]
    if as_json:
        print_json(
            [
                {
                    "id": ladder.id,
                    "game": ladder.config.game_name,
                    "rules_version": ladder.rules_version,
                    "options": ladder.config.options,
                    "limits": ladder.config.limits,
                    "matches": matches,
                }
                for ladder, matches in rows
            ]
        )
    elif rows:
        show_table(
            (">ladder", "game", ">matches", "rules"),
            (
                (one.id, one.config.game_name, f"{count:,}", one.config.describe())
                for one, count in rows
            ),
        )
    else:
        say(NOTHING_PLAYED)
