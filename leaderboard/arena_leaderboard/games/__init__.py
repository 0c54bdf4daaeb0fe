"""The public names for a game's own drawings. The built-in games, in this folder, use no other.

`Game.drawing` names a module that has `DRAWING`. If that is a package, its subpackage `web` may
have `STAGE`, scripts, style sheets, `rules.html` and `terms.html`. Only web pages load it.
"""

from arena_leaderboard.games.base import PICTURE_LINES, Audience, Drawing, Stage, picture
from arena_leaderboard.games.base import load_drawing as load_drawing
from arena_leaderboard.games.base import load_stage as load_stage
from arena_leaderboard.games.base import web_package as web_package
from arena_leaderboard.games.pieces import Cards, Grid, Piece, Seats, chess_board
from arena_leaderboard.text import listed, short_names
from arena_protocol.text import plural

__all__ = [
    "PICTURE_LINES",
    "Audience",
    "Cards",
    "Drawing",
    "Grid",
    "Piece",
    "Seats",
    "Stage",
    "chess_board",
    "listed",
    "picture",
    "plural",
    "short_names",
]
