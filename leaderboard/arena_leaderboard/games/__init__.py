"""How the games are shown. Each is a package here, named as its game.

The package has `DRAWING`, for the terminal. Its subpackage `web`, which only a site loads, has
`STAGE` and the scripts and style sheets of the replay viewer.
"""

from importlib import import_module

from arena_leaderboard.games.base import Drawing, Stage
from arena_protocol.games import load_game


def load_drawing(game: str) -> Drawing:
    drawing: Drawing = import_module(f"{__name__}.{load_game(game).name}").DRAWING
    return drawing


def web_package(game: str) -> str:
    return f"{__name__}.{load_game(game).name}.web"


def load_stage(game: str) -> Stage:
    stage: Stage = import_module(web_package(game)).STAGE
    return stage
