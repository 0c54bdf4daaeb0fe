"""Games of two sides on a board, in which nothing is hidden."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from string import ascii_lowercase
from typing import Any, ClassVar

from rich.console import RenderableType

from arena_leaderboard.games import Audience, Drawing, Grid, Piece, Seats, picture, plural

Cell = tuple[int, int]
_STONES = {"x": Piece("black"), "o": Piece("white")}


class BoardGame(Drawing):
    sides: ClassVar[Sequence[str]] = ("Black", "White")
    marks: ClassVar[Sequence[str]] = ("x", "o")
    """By seat, as the terminal shows them."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = parameters

    def grid(self, view: Any) -> Grid:
        raise NotImplementedError

    def how(self, view: Any, grid: Grid, winner: int | None) -> str:
        """What follows "NAME wins" or "It is a draw"."""
        raise NotImplementedError

    def deed(self, action: Any) -> str:
        return f"plays {self.move(action)}"

    def move(self, action: Any) -> str:
        return str(action["text"])

    def facts(self, grid: Grid) -> dict[str, Sequence[object]]:
        return {}

    def to_move(self, view: Any) -> int:
        return len(view["history"]) % 2

    def table(self, view: Any, audience: Audience) -> RenderableType:
        grid, acting = self.grid(view), None
        if "returns" not in view:
            acting = self.to_move(view)
            status = f"{self.sides[acting]} to move."
        elif any(view["returns"]):
            winner = view["returns"].index(1)
            status = f"{self._who(winner, audience)} wins{self.how(view, grid, winner)}."
        else:
            status = f"It is a draw{self.how(view, grid, None)}."
        sides = [
            side if side.lower() == mark else f"{side} ({mark})"
            for side, mark in zip(self.sides, self.marks, strict=True)
        ]
        return picture(audience, status, Seats({"Side": sides, **self.facts(grid)}, acting), grid)

    def narrate(self, event: Any, audience: Audience) -> list[str]:
        return [f"{self._who(event['seat'], audience)} {self.deed(event['action'])}."]

    def describe(self, action: Any, view: Any, audience: Audience) -> str:
        return self.move(action)

    def terms(self, audience: Audience) -> Sequence[tuple[str, str]]:
        return [
            ("( )", "The last move. On the web it is green, or has a dot."),
            ("[ ]", "A winning line, if the game has one. On the web it has blue rings."),
        ]

    def _who(self, seat: int, audience: Audience) -> str:
        return f"{audience.names[seat]} ({self.sides[seat]})"


def _cells(rows: Sequence[Sequence[object]]) -> dict[Cell, object]:
    return {(y, x): mark for y, row in enumerate(rows) for x, mark in enumerate(row)}


def _lines(rows: Sequence[str], length: int) -> list[Cell]:
    """All cells that are in a straight line of so many equal marks."""
    cells, found = _cells(rows), set[Cell]()
    for (y, x), (down, right) in product(cells, [(0, 1), (1, 0), (1, 1), (1, -1)]):
        line = [(y + n * down, x + n * right) for n in range(length)]
        if cells[y, x] != "." and all(cells.get(cell) == cells[y, x] for cell in line):
            found.update(line)
    return sorted(found)


def _spread(starts: Iterable[Cell], around: Callable[[Cell], list[Cell]]) -> dict[Cell, list[Cell]]:
    """The shortest path to each cell that can be reached, nearest first."""
    paths = {start: [start] for start in starts}
    for cell in (queue := list(paths)):
        for near in around(cell):
            if near not in paths:
                paths[near] = [*paths[cell], near]
                queue.append(near)
    return paths


def _named(grid: Grid, cell: Cell) -> str:
    assert grid.columns and grid.rows
    return f"{grid.columns[cell[1]]}{grid.rows[cell[0]]}"


class TicTacToe(BoardGame):
    sides = ("X", "O")

    def grid(self, view: Any) -> Grid:
        rows, last = view["observation"].split(), [divmod(at, 3) for at in view["history"][-1:]]
        pieces = {"x": Piece("blue", "✕"), "o": Piece("red", "○")}
        return Grid(rows, pieces, "squares", "abc", "123", last, _lines(rows, 3))

    def move(self, action: Any) -> str:
        return f"{'abc'[action['id'] % 3]}{action['id'] // 3 + 1}"

    def how(self, view: Any, grid: Grid, winner: int | None) -> str:
        if winner is None:
            return ": the board is full, and nobody has three in a line"
        return f" with three in a line: {', '.join(_named(grid, cell) for cell in grid.line)}"


class ConnectFour(BoardGame):
    sides = ("Red", "Yellow")

    def grid(self, view: Any) -> Grid:
        rows, history = view["observation"].split(), view["history"]
        last = [(len(rows) - history.count(column), column) for column in history[-1:]]
        line = _lines(rows, self.parameters["x_in_row"]) if "returns" in view else []
        return Grid(rows, {"x": Piece("red"), "o": Piece("yellow")}, rows="", last=last, line=line)

    def move(self, action: Any) -> str:
        return str(action["id"])

    def deed(self, action: Any) -> str:
        return f"drops a disc into column {action['id']}"

    def how(self, view: Any, grid: Grid, winner: int | None) -> str:
        length = self.parameters["x_in_row"]
        if winner is None:
            return f": the board is full, and nobody has {length} in a line"
        first, *others = sorted({x for _, x in grid.line})
        where = f"columns {first} to {others[-1]}" if others else f"column {first}"
        return f" with a line in {where}"


class Othello(BoardGame):
    _PASS = 64

    def grid(self, view: Any) -> Grid:
        found = re.findall(r"(?m)^\d (.*) \d$", view["observation"])
        rows = [row.replace("-", ".").split() for row in found]
        last = [divmod(at, 8) for at in view["history"][-1:] if at != self._PASS]
        return Grid(rows, _STONES, "squares", "abcdefgh", "12345678", last)

    def facts(self, grid: Grid) -> dict[str, Sequence[object]]:
        return {"Discs": [sum(row.count(mark) for row in grid.cells) for mark in self.marks]}

    def deed(self, action: Any) -> str:
        return "has no move, and passes" if action["id"] == self._PASS else super().deed(action)

    def how(self, view: Any, grid: Grid, winner: int | None) -> str:
        discs, first = self.facts(grid)["Discs"], winner or 0
        return f", with {discs[first]} discs to {discs[1 - first]}. Neither side can move"


class Hex(BoardGame):
    _JOINS = ("top and bottom", "left and right")
    _AROUND = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))

    def grid(self, view: Any) -> Grid:
        rows = [row.split() for row in view["observation"].splitlines()]
        cells, last = _cells(rows), [divmod(at, len(rows[0])) for at in view["history"][-1:]]
        if last and last[0] not in cells:  # The swap, which leaves one stone.
            last = [cell for cell, mark in cells.items() if mark != "."]
        line = self._chain(cells, view["returns"].index(1)) if "returns" in view else []
        numbers = range(1, len(rows) + 1)
        return Grid(
            rows, _STONES, "hexes", ascii_lowercase, numbers, last, line, ("black", "white")
        )

    def _chain(self, cells: Mapping[Cell, object], seat: int) -> list[Cell]:
        own = {cell for cell, mark in cells.items() if mark == self.marks[seat]}

        def around(cell: Cell) -> list[Cell]:
            return [near for y, x in self._AROUND if (near := (cell[0] + y, cell[1] + x)) in own]

        paths = _spread(sorted(cell for cell in own if cell[seat] == 0), around)
        far = max(cells)[seat]
        return next((path for end, path in paths.items() if end[seat] == far), [])

    def facts(self, grid: Grid) -> dict[str, Sequence[object]]:
        return {"Joins": self._JOINS}

    def deed(self, action: Any) -> str:
        if action["text"] == "swap":
            return "swaps: the first stone is mirrored, and turns white"
        return super().deed(action)

    def how(self, view: Any, grid: Grid, winner: int | None) -> str:
        ends = " to ".join(_named(grid, cell) for cell in [*grid.line][:1] + [*grid.line][-1:])
        return f" by joining the {self._JOINS[winner or 0]} edges, from {ends}"


class Go(BoardGame):
    marks = ("X", "O")

    def grid(self, view: Any) -> Grid:
        found = re.findall(r"(?m)^ ?\d+ ([+XO]+)$", view["observation"])
        rows, size = [row.replace("+", ".") for row in found], len(found)
        last = [(size - 1 - at // size, at % size) for at in view["history"][-1:] if at < size**2]
        pieces, letters = {"X": Piece("black"), "O": Piece("white")}, "abcdefghjklmnopqrst"
        return Grid(rows, pieces, "points", letters, range(size, 0, -1), last)

    @property
    def _handicap(self) -> int:
        stones: int = self.parameters["handicap"]
        return stones if stones > 1 else 0

    def to_move(self, view: Any) -> int:
        return (len(view["history"]) + bool(self._handicap)) % 2

    def move(self, action: Any) -> str:
        return str(action["text"].split()[-1].lower())

    def deed(self, action: Any) -> str:
        return "passes" if self.move(action) == "pass" else super().deed(action)

    def facts(self, grid: Grid) -> dict[str, Sequence[object]]:
        return {"Stones": [sum(row.count(mark) for row in grid.cells) for mark in self.marks]}

    def _areas(self, grid: Grid) -> list[int]:
        """Each side's stones, and the empty points that reach only those."""
        cells = _cells(grid.cells)

        def empty_around(cell: Cell) -> list[Cell]:
            y, x = cell
            near = [(y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)]
            return [each for each in near if cells.get(each) == "."]

        black, white = (
            _spread([cell for cell in cells if cells[cell] == mark], empty_around).keys()
            for mark in self.marks
        )
        return [len(black - white), len(white - black)]

    def _limit(self) -> int:
        return int(self.parameters["max_game_length"] or 2 * self.parameters["board_size"] ** 2)

    def how(self, view: Any, grid: Grid, winner: int | None) -> str:
        (black, white), history = self._areas(grid), view["history"]
        bonus = self.parameters["komi"] + self._handicap
        lead = abs(black - white - bonus)
        if history[-2:] == [len(grid.cells) ** 2] * 2:
            why = "Both sides passed"
        elif winner is None and (lead or len(history) < self._limit()):
            return ": the last move repeated an earlier position (superko)"
        else:
            why = f"The limit of {plural(len(history), 'move')} was reached"
        count = f"Black has {plural(black, 'point')}, and White {white} + {bonus:g} komi"
        return f"{f' by {lead:g}' if lead else ''}. {why}. {count}"
