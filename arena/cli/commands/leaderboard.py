"""`leaderboard`."""

import sys
from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag
from arena.cli.output import print_out, print_result, print_wrapped
from arena.cli.screen import console, print_picture
from arena.errors import UsageError
from arena.tournament.history import NOTHING_PLAYED
from arena.tournament.rankings import Leaderboard
from arena_leaderboard.export import leaderboard_csv
from arena_leaderboard.terminal.leaderboard import leaderboard_table


@command(
    flags.GAME,
    flags.LADDER,
    flags.TOURNAMENT,
    flag("--all", "Every version of each bot."),
    flags.JSON,
    flag("--csv", "Print CSV."),
)
def leaderboard(arena: Arena, json: bool, csv: bool, **given: Any) -> None:
    if json and csv:
        raise UsageError("Choose one of --json and --csv.")
    rows = arena.leaderboard(**given)
    if csv:
        sys.stdout.buffer.write(leaderboard_csv(rows.detail.standings).encode())
    else:
        print_result(rows, json, _print_with_notes)


def _print_with_notes(rows: Leaderboard) -> None:
    print_leaderboard(rows)
    for note in rows.detail.notes:
        print_wrapped(note)


def print_leaderboard(rows: Leaderboard) -> None:
    detail = rows.detail
    if detail.title is None:
        print_out(NOTHING_PLAYED)
        return
    print_picture(leaderboard_table(detail.standings, title=detail.title, width=console().width))
    if detail.unrated:
        print_wrapped(f"Not rated here yet: {', '.join(detail.unrated)}.")
