"""The game interface: all that a game's rules need, and `load_game` to find one by name."""

from arena_protocol.chance import Chance
from arena_protocol.games.base import (
    OBSERVER,
    ChanceError,
    Encoding,
    Forecast,
    Game,
    GameError,
    IllegalAction,
    State,
    Traits,
)
from arena_protocol.games.registry import DEFAULT_GAME as DEFAULT_GAME
from arena_protocol.games.registry import GAME_MODULES as GAME_MODULES
from arena_protocol.games.registry import GAME_NAMES as GAME_NAMES
from arena_protocol.games.registry import GameUnavailable as GameUnavailable
from arena_protocol.games.registry import load_game
from arena_protocol.options import Option

__all__ = [
    "OBSERVER",
    "Chance",
    "ChanceError",
    "Encoding",
    "Forecast",
    "Game",
    "GameError",
    "IllegalAction",
    "Option",
    "State",
    "Traits",
    "load_game",
]
