"""Drawings of the games. Each is a module or package here, named as its game, with `DRAWING`."""

from importlib import import_module

from arena_leaderboard.games.base import Drawing
from arena_protocol.games import load_game


def load_drawing(game: str) -> Drawing:
    drawing: Drawing = import_module(f"{__name__}.{load_game(game).name}").DRAWING
    return drawing
