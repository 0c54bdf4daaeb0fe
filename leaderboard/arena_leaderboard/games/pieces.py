"""What most games are drawn with. Each piece is a plain value, for the terminal and the web alike.

`picture` makes an outline of them, in the shapes that outline.py lists.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from arena_protocol.text import printable

Colour = Literal["black", "white", "red", "yellow", "green", "blue"]
Shape = Literal["squares", "chequered", "points", "hexes"]
Cell = tuple[int, int]
"""A row from the top and a column from the left, both from 0."""


@dataclass(frozen=True)
class Piece:
    """How the text of a cell looks. On the web it is a disc, or else its `symbol`."""

    colour: Colour
    symbol: str = ""

    def __post_init__(self) -> None:
        _check("The colour of a Piece", self.colour, get_args(Colour))


@dataclass(frozen=True)
class Grid:
    """A board. `cells` is rows from the top. A cell that is None, "", " " or "." is empty."""

    cells: Sequence[Sequence[object]]
    pieces: Mapping[Any, Piece] = field(default_factory=dict)
    shape: Shape = "squares"
    """Each row of hexes lies half a cell to the right of the row above."""
    columns: Sequence[object] | None = None
    rows: Sequence[object] | None = None
    """The coordinates. By default they count from 0."""
    last: Collection[Cell] | None = None
    """The last move. By default the web marks the cells that have changed."""
    line: Collection[Cell] = ()
    """The cells that won."""
    edges: tuple[Colour, Colour] | None = None
    """The colour of the top and bottom edges, and that of the left and right."""

    def __post_init__(self) -> None:
        _check("The shape of a Grid", self.shape, get_args(Shape))
        for colour in self.edges or ():
            _check("The colour of an edge", colour, get_args(Colour))
        if len({len(row) for row in self.cells}) != 1 or not self.cells[0]:
            raise ValueError("The rows of a Grid must be equally long, with at least one cell.")

    def outline(self) -> dict[str, Any]:
        height, width = len(self.cells), len(self.cells[0])
        return {
            "grid": [
                ["" if cell in (None, "", " ", ".") else _text(cell) for cell in row]
                for row in self.cells
            ],
            "pieces": [
                [_text(key), it.colour, _text(it.symbol)] for key, it in self.pieces.items()
            ],
            "shape": self.shape,
            "across": _labels(self.columns, width),
            "down": _labels(self.rows, height),
            "last": None if self.last is None else [list(cell) for cell in self.last],
            "line": [list(cell) for cell in self.line],
            "edges": list(self.edges or ()),
        }


@dataclass(frozen=True)
class Cards:
    """Each card is a short text, such as "Q♠", or None if it lies face down. ♥ and ♦ are red."""

    cards: Sequence[object]
    label: str = ""
    marked: Collection[object] = ()

    def outline(self) -> dict[str, Any]:
        faces = [[None if it is None else _text(it), it in self.marked] for it in self.cards]
        return {"cards": faces, "label": _text(self.label)}


@dataclass(frozen=True)
class Seats:
    """A row for each seat, with its player. Under each heading, a text, number or Cards by seat."""

    columns: Mapping[str, Sequence[object]]
    acting: int | None = None
    """The seat whose turn it is."""

    def outline(self) -> dict[str, Any]:
        rows = [
            [it.outline() if isinstance(it, Cards) else _text(it) for it in row]
            for row in zip(*self.columns.values(), strict=True)
        ]
        return {"seats": rows, "headings": list(map(_text, self.columns)), "acting": self.acting}


def chess_board(fen: str, last: Collection[Cell] | None = None) -> Grid:
    """White is at the bottom."""
    ranks = fen.split()[0].partition("[")[0].split("/")
    cells = ["".join("." * int(it) if it.isdigit() else it for it in rank) for rank in ranks]
    symbols = dict(zip("kqrbnp", [*"♚♛♜♝♞", "♟\ufe0e"], strict=True))  # The pawn is no emoji.
    pieces = {letter: Piece("black", symbol) for letter, symbol in symbols.items()}
    pieces |= {letter.upper(): Piece("white", symbol) for letter, symbol in symbols.items()}
    return Grid(cells, pieces, "chequered", "abcdefgh", "87654321", last)


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is None else printable(str(value))


def _labels(given: Sequence[object] | None, count: int) -> list[str]:
    labels = [_text(each) for each in (range(count) if given is None else given)]
    return (labels + [""] * count)[:count]


def _check(what: str, value: str, allowed: Sequence[str]) -> None:
    if value not in allowed:
        raise ValueError(f"{what} cannot be {value!r}. Allowed: {', '.join(allowed)}.")
