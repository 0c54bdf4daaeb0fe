"""A plug-in's match counts only if its record replays."""

from arena.model.match import MatchResult
from arena.play.game_calls import GameCalls
from arena_protocol.games import Game, GameError
from arena_protocol.games.registry import OWN_ENTRIES
from arena_protocol.replay import OtherRules, restore, walk


def require_replayable(game: Game, result: MatchResult, calls: GameCalls) -> None:
    if game.name.partition(":")[0] in OWN_ENTRIES:
        return
    record = result.record
    try:
        with calls:
            moves = walk(record, restore(record))
        while True:
            with calls:  # For each move, or a long match would pass for one stuck call.
                if next(moves, None) is None:
                    return
    except OtherRules as error:
        raise GameError(
            f"{game.title} gave another match when the same deal and moves were replayed. It must "
            "take all chance from `Chance(key)`, and keep nothing between matches: see "
            f"`arena games check {game.name}`. The replay stopped here: {error.problem}."
        ) from None
