"""What the commands for game authors print."""

from typing import TYPE_CHECKING

from arena.cli.call import Call, or_json
from arena.cli.output import (
    print_indented,
    print_next_steps,
    print_out,
    print_wrapped,
)
from arena.model.values import Rows
from arena_protocol.text import plural, printable

if TYPE_CHECKING:
    from arena import results


@or_json
def games(rows: "Rows[results.GameRow]") -> None:
    width = max(len(row.name) for row in rows)
    print_out(f"{'Game':{width}}  Seats  Rules  For    Title")
    for row in rows:
        first, last = row.seats[0], row.seats[-1]
        unbroken = 1 < len(row.seats) == last - first + 1
        seats = f"{first}-{last}" if unbroken else ",".join(map(str, row.seats))
        facts = f"{seats:5}  {row.rules_version:<5}  {row.objective}"
        print_out(f"{row.name:{width}}  {facts}  {printable(row.title)}")


def games_new(call: Call) -> None:
    game: results.NewGame = call.run()
    print_wrapped(f"Wrote the game {game.game}. Its rules are in {game.files[0]}.")
    print_next_steps(game.detail)


@or_json
def games_check(report: "results.Report") -> None:
    print_out(f"Checked {report.game} in {plural(report.matches, 'match', 'matches')}.")
    print_indented(str(report))
