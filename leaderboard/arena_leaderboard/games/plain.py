"""The default picture of a position in the terminal: the seats, and an outline of the view."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from arena_leaderboard.games.outline import Outline
from arena_leaderboard.text import flowed, short_names

_GAP = 4
_SHORT_CHARS = 30
_TINTS = [f"color({number})" for number in (167, 178, 170, 37, 172, 70, 135, 33)]


@dataclass(frozen=True)
class PlainPicture:
    outline: Outline
    names: Sequence[str]
    above_a_prompt: bool = False
    """There the last lines stay in sight, so long values, such as a history, come first."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width, cut = options.max_width, "~" if options.ascii_only else "…"
        names = short_names(self.names, max(2 * width // len(self.names) - 6, 12), cut)
        seats = [(str(seat), name) for seat, name in enumerate(names)]
        yield from flowed([(f"Seat {seats[0][0]}", names[0]), *seats[1:]], width)
        if isinstance(self.outline, str) or "fields" not in self.outline:
            yield _drawn(self.outline, options)
            return
        fields = self.outline["fields"]
        lines = [(name, part) for name, part in fields if isinstance(part, str)]
        yield from flowed([line for line in lines if len(line[1]) <= _SHORT_CHARS], width, "dim")
        blocks = [
            Group(Text(name, "dim"), _drawn(part, options))
            for name, part in fields
            if not isinstance(part, str)
        ]
        parts: list[RenderableType] = [_SideBySide(blocks)]
        if long := [line for line in lines if len(line[1]) > _SHORT_CHARS]:
            parts.append(_drawn({"fields": long}, options))
        yield from reversed(parts) if self.above_a_prompt else parts


@dataclass(frozen=True)
class _SideBySide:
    """As many to a row as fit whole, since a screen has few lines."""

    blocks: Sequence[RenderableType]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rows: list[list[RenderableType]] = []
        free = 0
        for block in self.blocks:
            needed = Measurement.get(console, options, block).maximum
            if not rows or needed > free:
                rows.append([])
                free = options.max_width
            rows[-1].append(block)
            free -= needed + _GAP
        for row in rows:
            grid = Table.grid(padding=(0, _GAP))
            grid.add_row(*row)
            yield grid if len(row) > 1 else row[0]


def _drawn(part: Outline, options: ConsoleOptions) -> RenderableType:
    if isinstance(part, str):
        return Text(part, overflow="fold")
    if "lines" in part:
        return Text("\n".join(part["lines"]), overflow="fold")
    if "paragraphs" in part:
        return _SideBySide([_drawn({"lines": each}, options) for each in part["paragraphs"]])
    empty = "." if options.ascii_only else "·"
    if "board" in part:
        return _board(part["board"], part["tinted"], empty)
    if "chess" in part:
        return Group(_chess(part["chess"], empty), Text(part["fen"], "dim", overflow="fold"))
    table = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False, header_style="dim")
    if "fields" in part:
        table.show_header = False
        headings, rows = [""], [(name, [_drawn(each, options)]) for name, each in part["fields"]]
    else:
        headings = part["columns"]
        rows = [(str(number), [*map(Text, row)]) for number, row in enumerate(part["rows"])]
    for heading in ["", *headings]:
        table.add_column(Text(heading), overflow="fold")
    for name, cells in rows:
        table.add_row(Text(name, "dim"), *cells)
    return table


def _chess(ranks: Sequence[Sequence[str]], empty: str) -> Text:
    board = Text()
    for number, rank in zip("87654321", ranks, strict=True):
        board.append(number, "dim")
        for piece in rank:
            tint = _TINTS[1] if piece.isupper() else _TINTS[-1]
            board.append(f" {piece or empty}", f"bold {tint}" if piece.isalpha() else "dim")
        board.append("\n")
    return board.append("  a b c d e f g h", "dim")


def _board(rows: Sequence[Sequence[str]], tinted: bool, empty: str) -> Text:
    """Rows and columns are numbered as the view's lists are."""
    numbers = [str(column) for column in range(len(rows[0]))]
    width = 1 + max(cell_len(cell) for row in [numbers, *rows] for cell in row)
    margin = len(str(len(rows) - 1))
    board = Text(overflow="fold")
    board.append(" " * margin + "".join(number.rjust(width) for number in numbers), "dim")
    for number, row in enumerate(rows):
        board.append(f"\n{number:{margin}}", "dim")
        for cell in row:
            # The same tints as on the web. They tell apart x and o, B and W, 1 and 2.
            style = "" if cell else "dim"
            if tinted and cell:
                style = "dim" if cell == "0" else f"bold {_TINTS[ord(cell) % len(_TINTS)]}"
            board.append(" " * (width - cell_len(cell or empty)) + (cell or empty), style)
    return board
