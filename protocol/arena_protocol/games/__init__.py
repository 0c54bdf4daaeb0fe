"""The registry of games. Each is a package here that exports `GAME`."""

from importlib import import_module

from arena_protocol.games.base import Game
from arena_protocol.options import OptionError, suggestion

GAME_NAMES = ("startups", "fund")
DEFAULT_GAME = GAME_NAMES[0]
GAME_MODULES = tuple(f"{__name__}.{name}" for name in GAME_NAMES)


def load_game(name: str) -> Game:
    if name not in GAME_NAMES:
        raise OptionError(
            f"Unknown game {name!r}. Allowed: {', '.join(GAME_NAMES)}."
            + suggestion(str(name), GAME_NAMES)
        )
    game: Game = import_module(f"{__name__}.{name}").GAME
    return game
