"""An outline in the terminal, with the seats: the default picture, or one made of pieces."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeGuard

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.measure import Measurement
from rich.table import Column, Table
from rich.text import Text

from arena_leaderboard.games.outline import Outline
from arena_leaderboard.text import flowed, short_names

_GAP = 4
_SHORT_CHARS = 30
_TINTS = [f"color({number})" for number in (167, 178, 170, 37, 172, 70, 135, 33)]
_NAME_CELLS = 24
_BESIDE_CELLS = 40
_COLOURS = {
    "black": "bold color(33)",  # Black and white would vanish on one background or the other.
    "white": "bold",
    "red": "bold color(167)",
    "yellow": "bold color(178)",
    "green": "bold color(70)",
    "blue": "bold color(37)",
}
_SUIT_LETTERS = str.maketrans("♠♥♦♣", "SHDC")


@dataclass(frozen=True)
class PlainPicture:
    outline: Outline
    names: Sequence[str]
    above_a_prompt: bool = False
    """There the last lines stay in sight, so long values, such as a history, come first."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width, cut = options.max_width, "~" if options.ascii_only else "…"
        parts = self.outline["parts"] if _is(self.outline, "parts") else [self.outline]
        if not any(_is(part, "seats") for part in parts):
            names = short_names(self.names, max(2 * width // len(self.names) - 6, 12), cut)
            seats = [(str(seat), name) for seat, name in enumerate(names)]
            yield from flowed([(f"Seat {seats[0][0]}", names[0]), *seats[1:]], width)
        drawn = [each for part in parts for each in self._part(part, options)]
        # A screen has few lines, so all else stands beside a board that comes last.
        if len(parts) > 1 and _is(parts[-1], "grid"):
            needed = Measurement.get(console, options, drawn[-1]).maximum + _GAP
            if width - needed >= _BESIDE_CELLS:
                both = Table.grid(Column(width=needed), Column(width=width - needed))
                both.add_row(drawn[-1], Group(*drawn[:-1]))
                drawn = [both]
        yield from drawn

    def _part(self, part: Outline, options: ConsoleOptions) -> Iterator[RenderableType]:
        if _is(part, "seats"):
            yield _seats(part, self.names, options)
        elif _is(part, "fields"):
            yield from self._fields(part["fields"], options)
        else:
            yield _drawn(part, options)

    def _fields(self, fields: Sequence[Any], options: ConsoleOptions) -> Iterator[RenderableType]:
        width = options.max_width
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


def _is(part: Outline, kind: str) -> TypeGuard[dict[str, Any]]:
    return not isinstance(part, str) and kind in part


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
    if "parts" in part:
        return Group(*(_drawn(each, options) for each in part["parts"]))
    if "grid" in part:
        return _grid(part, options)
    if "cards" in part:
        return _cards(part, options)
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


def _grid(part: Mapping[str, Any], options: ConsoleOptions) -> Text:
    """Brackets mark the last move and the winning line, so that neither needs colour."""
    rows, across, down = part["grid"], part["across"], part["down"]
    styles = {text: _COLOURS[colour] for text, colour, _ in part["pieces"]}
    marks = {tuple(cell): "()" for cell in part["last"] or ()}
    marks |= {tuple(cell): "[]" for cell in part["line"]}
    width = max(1, *(cell_len(cell) for row in [across, *rows] for cell in row))
    margin, is_hex = max(map(cell_len, down)), part["shape"] == "hexes"
    pitch = width + 2 + (is_hex and width % 2)
    if margin + pitch * (len(across) + is_hex * (len(rows) - 1) / 2) > options.max_width:
        pitch = width + 1  # Only the opening brackets fit.

    def padded(text: str, room: int) -> str:
        return " " * (room - cell_len(text)) + text

    labels = "".join(padded(label, width + 1) + " " * (pitch - width - 1) for label in across)
    lines = [Text(" " * margin + labels, "dim")]
    for y, row in enumerate(rows):
        line = Text(" " * (is_hex * y * pitch // 2)).append(padded(down[y], margin), "dim")
        for x, cell in enumerate(row):
            left, right = tuple(marks.get((y, x), "  "))
            shown = padded(cell or ("." if options.ascii_only else "·"), width)
            line.append(left, "bold").append(shown, styles.get(cell, "" if cell else "dim"))
            line.append(f"{right} "[: pitch - width - 1], "bold")
        lines.append(line)
    return Text("\n", no_wrap=True, overflow="crop").join(lines)


def _cards(part: Mapping[str, Any], options: ConsoleOptions) -> Text:
    words = [Text(part["label"], "dim")] * bool(part["label"])
    for face, is_marked in part["cards"]:
        if face is None:
            words.append(Text("##", "dim"))
            continue
        style = _COLOURS["red" if face.endswith(("♥", "♦")) else "white"]
        face = face.translate(_SUIT_LETTERS) if options.ascii_only else face
        words.append(Text(f"({face})" if is_marked else face, style))
    return Text(" ").join(words)


def _seats(part: Mapping[str, Any], names: Sequence[str], options: ConsoleOptions) -> Table:
    table = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False, header_style="dim")
    table.add_column("  Seat", no_wrap=True)
    for heading in part["headings"]:
        table.add_column(Text(heading), overflow="fold")
    names = short_names(names, _NAME_CELLS, "~" if options.ascii_only else "…")
    for seat, (name, row) in enumerate(zip(names, part["seats"], strict=False)):
        is_acting = seat == part["acting"]
        who = Text(f"{'>' if is_acting else ' '} {seat} {name}", "bold" if is_acting else "")
        table.add_row(who, *(_drawn(cell, options) for cell in row))
    return table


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
