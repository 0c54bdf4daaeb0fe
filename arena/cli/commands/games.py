"""`games`, `games new` and `games check`."""

from pathlib import Path
from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_indented, print_out, print_result, print_wrapped
from arena.cli.progress import ProgressDisplay
from arena.lab.games import GameRow
from arena_protocol.conformance import Report
from arena_protocol.text import plural, printable


@command(flags.JSON)
def games(arena: Arena, json: bool) -> None:
    with ProgressDisplay() as progress:
        rows = arena.games(progress=progress)
    print_result(list(rows), json, _print_games)


def _print_games(rows: list[GameRow]) -> None:
    width = max(len(row.name) for row in rows)
    print_out(f"{'Game':{width}}  Seats  Rules  Title")
    for row in rows:
        first, last = row.seats[0], row.seats[-1]
        unbroken = 1 < len(row.seats) == last - first + 1
        seats = f"{first}-{last}" if unbroken else ",".join(map(str, row.seats))
        print_out(f"{row.name:{width}}  {seats:5}  {row.rules_version:<5}  {printable(row.title)}")


@command(word("path", "PATH", "A folder. Its name becomes the game's.", Path))
def games_new(arena: Arena, path: Path) -> None:
    game = arena.games_new(path)
    print_wrapped(f"Wrote the game {game.game}. Its rules are in {game.files[0]}.")
    print_out("\nNext:", multiline=True)
    for step, purpose in game.detail.items():
        print_indented(f"{step}  # {purpose}")


@command(
    word("name", "NAME", "An installed game."),
    flag("--matches N", "Play at least so many. Default: about 3,000 moves.", int),
    flag("--set KEY=VALUE", "Hold an option at one value. May be repeated.", list[str], "options"),
    flags.JSON,
)
def games_check(arena: Arena, name: str, json: bool, **given: Any) -> int:
    report = arena.games_check(name, **given)
    print_result(report, json, _print_report)
    return not report.ok


def _print_report(report: Report) -> None:
    print_out(f"Checked {report.game} in {plural(report.matches, 'match', 'matches')}.")
    print_indented(str(report))
