"""The drawings of those OpenSpiel games that classes use most."""

from arena_leaderboard.games import Drawing
from arena_leaderboard.games.openspiel.boards import ConnectFour, Go, Hex, Othello, TicTacToe
from arena_leaderboard.games.openspiel.chess import Chess
from arena_leaderboard.games.openspiel.hearts import Hearts
from arena_leaderboard.games.openspiel.poker import Kuhn, Leduc
from arena_protocol.games import Game
from arena_protocol.games.openspiel.names import game_types, parse

_DRAWINGS = {
    "chess": Chess,
    "connect_four": ConnectFour,
    "go": Go,
    "hearts": Hearts,
    "hex": Hex,
    "kuhn_poker": Kuhn,
    "leduc_poker": Leduc,
    "othello": Othello,
    "tic_tac_toe": TicTacToe,
}
_MAX_SIDE = 26


def _drawing(game: Game) -> Drawing:
    given = parse(game.name.removeprefix("openspiel:"))
    sides = [given.get(key, 2) for key in ("board_size", "num_cols", "num_rows", "columns", "rows")]
    if not all(1 < side <= _MAX_SIDE for side in sides):
        return Drawing()
    parameters = {**game_types()[given["name"]].parameter_specification, **given}
    drawing: Drawing = _DRAWINGS[given["name"]](parameters)
    return drawing


DRAWING = _drawing
