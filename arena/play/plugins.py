"""A game that is not the arena's own: bots may import its rules, and its matches must replay."""

from arena.model.match import MatchResult
from arena.play.watchdog import GameCalls
from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SharedPackage
from arena_protocol.games import Game, GameError
from arena_protocol.games.origin import game_origin
from arena_protocol.games.registry import OWN_ENTRIES, adopt_entry
from arena_protocol.replay import OtherRules, restore, walk


def rules_package(game: str) -> SharedPackage | None:
    origin = game_origin(game)
    if not origin.paths:
        return None
    paths = tuple(str(path.resolve()) for path in origin.paths)
    announce = adopt_entry.__module__, adopt_entry.__name__, origin.entry, origin.target
    return SharedPackage(origin.module.partition(".")[0], paths, announce)


def offer_rules(sandbox: Sandbox, game: str) -> None:
    """Let bots import this game's rules. Call it between matches: it may end every process."""
    sandbox.share(rules_package(game), f"the rules of {game}")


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
