"""Chess and Chess960. In OpenSpiel, seat 0 is Black."""

import re
from typing import Any

from arena_leaderboard.games import Audience, Grid, chess_board
from arena_leaderboard.games.openspiel.boards import BoardGame, Cell
from arena_protocol.games.openspiel.views import chess_draw

_NAMES = {"K": "king", "Q": "queen", "R": "rook", "B": "bishop", "N": "knight", "": "pawn"}
_SAN = re.compile(r"([KQRBN]?)[a-h]?[1-8]?(x?)([a-h][1-8])(?:=([QRBN]))?")
_DRAWS = {
    "stalemate": "by stalemate: {side} has no legal move, and is not in check",
    "material": "because neither side has enough pieces to give checkmate",
    "fifty": "by the fifty-move rule: each side made 50 moves with no capture and no pawn move",
    "repetition": "by repetition: the same position arose three times",
}
# An action is 73 * (8 * file + rank) + step, as the mover sees the board: see OpenSpiel's chess.cc.
_STEPS = [
    *[(0, 1), (1, 1), (-1, 1)] * 3,
    *((x * n, y * n) for x, y in [(0, 1), (1, 0), (1, 1), (1, -1)] for n in range(-7, 8) if n),
    *[(-2, -1), (-2, 1), (-1, -2), (-1, 2), (2, -1), (2, 1), (1, -2), (1, 2)],
]
_CASTLED = {4672: [(2, 0), (3, 0)], 4673: [(6, 0), (5, 0)]}


class Chess(BoardGame):
    marks = ("k", "K")

    def to_move(self, view: Any) -> int:
        return int(view["observation"].split()[1] == "w")

    def grid(self, view: Any) -> Grid:
        moves = view["history"][self.parameters["chess960"] :]
        last = _squares(moves[-1], by_black=bool(self.to_move(view))) if moves else []
        return chess_board(view["observation"], last)

    def narrate(self, event: Any, audience: Audience) -> list[str]:
        if event["kind"] == "chance":
            return ["The pieces of the back ranks are shuffled."]
        return super().narrate(event, audience)

    def deed(self, action: Any) -> str:
        text = action["text"]
        if found := _SAN.match(text):
            piece, takes, square, promoted = found.groups()
            words = f"{_NAMES[piece]} {'takes on' if takes else 'to'} {square}"
            words += f", and becomes a {_NAMES[promoted]}" if promoted else ""
        else:
            words = f"castles on the {'queen' if 'O-O-O' in text else 'king'}'s side"
        return f"plays {text}: {words}" + {"+": ", check", "#": ", checkmate"}.get(text[-1], "")

    def how(self, view: Any, grid: Grid, winner: int | None) -> str:
        if winner is not None:
            return " by checkmate"
        side = self.sides[self.to_move(view)]
        return " " + _DRAWS[chess_draw(view["observation"])].format(side=side)


def _squares(action: int, by_black: bool) -> list[Cell]:
    if not (squares := _CASTLED.get(action)):
        (file, rank), (right, up) = divmod(action // 73, 8), _STEPS[action % 73]
        squares = [(file, rank), (file + right, rank + up)]
    return [(rank if by_black else 7 - rank, file) for file, rank in squares]
