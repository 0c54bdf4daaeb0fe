"""`replay`."""

from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_json
from arena.cli.screen import console
from arena.errors import UsageError
from arena_leaderboard.terminal.replay import print_replay
from arena_leaderboard.terminal.stepper import step_through
from arena_protocol.games.base import OBSERVER


@command(
    word("match", "[ID|FILE]", "Default: the latest match."),
    flag("--bot BOT", "The latest match of this bot, or of name@version."),
    flags.GAME,
    flag("--seat N", "Show only what this seat knew.", int),
    flags.LENS,
    flag("--step", "Step through it with the keys."),
    flag("--public", "Drop notes, stderr and fault messages; use aliases."),
    flag("--json", "Print the record."),
)
def replay(
    arena: Arena,
    json: bool,
    step: bool,
    seat: int | None = None,
    lens: str | None = None,
    match: str | None = None,
    **given: Any,
) -> None:
    if seat is not None and seat < 0:
        raise UsageError(f"--seat cannot be {seat}. Seats count from 0.")
    if seat is not None and json:
        raise UsageError("A record holds every seat's cards, so --json takes no --seat.")
    record = arena.replay(match, **given)
    if json:
        print_json(record)
    else:
        draw = step_through if step else print_replay
        draw(console(), record, seat=OBSERVER if seat is None else seat, lens=lens)
