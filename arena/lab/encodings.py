"""A game's encoding, for the tools that need one."""

from collections.abc import Iterator
from contextlib import contextmanager

from arena.errors import InvalidInput, game_failed
from arena_protocol.games import Game, GameError
from arena_protocol.games.base import Encoding
from arena_protocol.games.registry import describe_exception
from arena_protocol.options import Options
from arena_protocol.record import RecordError


def require_encoding(game: Game, players: int, options: Options, instead: str) -> Encoding:
    """`instead` is a sentence on what to use if the game has none."""
    if game.encoding is None:
        why = (
            "Of OpenSpiel's games, only those that hide nothing and have a tensor have one."
            if game.name.startswith("openspiel:")
            else "Its author can add one as `Game.encoding`."
        )
        raise InvalidInput(
            f"{game.title} has no encoding of its views and actions as numbers. {why} {instead}"
        )
    with encoding_errors(game):
        return game.encoding(players, dict(options))


@contextmanager
def encoding_errors(game: Game) -> Iterator[None]:
    try:
        yield
    except (RecordError, GameError, MemoryError):
        raise
    except Exception as error:
        summary, traceback = describe_exception(error)
        raise game_failed(
            f"The encoding of {game.title} failed: {summary}. "
            f"Run `arena games check {game.name}`.\n{traceback}"
        ) from error
