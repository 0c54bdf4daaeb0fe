"""Who is at the table, and through which lens the game is shown."""

from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import Audience
from arena_protocol.games import OBSERVER, Game, load_game
from arena_protocol.options import OptionError, suggestion
from arena_protocol.record import Record, seat_label
from arena_protocol.text import printable

_MAX_NAME_CHARS = 100  # A record from a file may hold any name at all.


def audience_for(record: Record, lens: str | None) -> Audience:
    """Reads only the record's game, options and rules version, and each seat's bot and version."""
    lenses = load_drawing(record["game"]).lenses
    chosen = lenses[0] if lens is None else lens.casefold()
    if chosen not in lenses:
        raise OptionError(
            f"Unknown lens {lens!r} for {record['game']}. Allowed: {', '.join(lenses)}."
            + suggestion(chosen, lenses)
        )
    labels = [printable(seat_label(seat)[:_MAX_NAME_CHARS]).strip() for seat in record["seats"]]
    numbered = [f"{label}#{seat}" for seat, label in enumerate(labels)]
    names = [
        label if label and labels.count(label) == 1 and label not in numbered else numbered[seat]
        for seat, label in enumerate(labels)
    ]
    return Audience(names, chosen, record["options"], record.get("rules_version", 1))


def check_watcher(record: Record, seat: int) -> None:
    players = len(record["seats"])
    if seat != OBSERVER and seat not in range(players):
        raise OptionError(f"This match has seats 0 to {players - 1}, not {seat}.")


def rules_label(game: Game) -> str:
    """What follows a game's title, if it has several versions of its rules."""
    return f" (rules {game.rules_version})" if load_game(game.name).earlier else ""
