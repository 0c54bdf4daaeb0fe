"""Bars, scales and tables that fit the terminal's width and its character set."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Literal, Self

from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.measure import Measurement
from rich.segment import Segment
from rich.text import Text

from arena_leaderboard.standings import Duels, Rated, decimals, is_for_score
from arena_leaderboard.text import short_names
from arena_protocol.text import printable

_NAME_FLOOR = 16
_CHART_FLOOR = 9
_CHART_WISH = 13
_CHART_CEILING = 48


@dataclass(frozen=True)
class Pen:
    """What the output can show."""

    width: int
    encoding: str
    ascii_only: bool

    def pick(self, fine: str, plain: str) -> str:
        return plain if self.ascii_only else fine

    def text(self, untrusted: str, style: str = "") -> Text:
        encoded = printable(untrusted).encode(self.encoding, "backslashreplace")
        return Text(encoded.decode(self.encoding), style)

    def error(self, sigma: float, decimals: int = 2) -> str:
        return f"{self.pick('±', '+-')}{sigma:.{decimals}f}"


@dataclass(frozen=True)
class Drawn:
    """A picture that is drawn only when the console is known."""

    draw: Callable[[Pen], RenderableType]
    width: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = min(self.width, options.max_width)
        picture = self.draw(Pen(width, options.encoding, options.ascii_only))
        yield from console.render(picture, options.update_width(width))

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(self.width, self.width)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    width: int

    @classmethod
    def spanning(cls, values: Sequence[float], width: int) -> Self:
        """Between whole numbers, or round fractions if the values are close."""
        least, most = min(values, default=0), max(values, default=0)
        parts = 10 ** max(0, -math.floor(math.log10((most - least) / 2 or 1)))
        low = math.floor(least * parts)
        return cls(low / parts, max(math.ceil(most * parts), low + 1) / parts, width)

    def cell(self, value: float) -> int:
        return self._half_cell(value) // 2

    def _half_cell(self, value: float) -> int:
        half = int((value - self.low) / (self.high - self.low) * 2 * self.width)
        return min(max(half, 0), 2 * self.width - 1)

    def ends(self) -> Text:
        # The brackets keep the scale from being read with the headings beside it.
        low, high = f"[{self.low:g}", f"{self.high:g}]"
        return Text(low + high.rjust(self.width - len(low)), "dim not bold")

    def bar(self, low: float, middle: float, high: float, colour: str, pen: Pen) -> Text:
        """An interval with a dot at `middle`, and an arrow where it leaves the scale."""
        first, last = self._half_cell(low), self._half_cell(high)
        cells = [" "] * self.width
        for cell in range(first // 2, last // 2 + 1):
            cells[cell] = pen.pick("━", "-")
        if first % 2:
            cells[first // 2] = pen.pick("╺", "-")
        if not last % 2:
            cells[last // 2] = pen.pick("╸", "-")
        if low < self.low:
            cells[0] = "<"
        if high > self.high:
            cells[-1] = ">"
        cells[self.cell(middle)] = pen.pick("●", "o")
        return Text("".join(cells), colour)


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[Text] = ()
    justify: Literal["left", "right"] = "right"
    folds: bool = False
    """A name, which continues on the next line if it must."""
    cuts: bool = False
    """Names, which are shortened if they must be."""
    chart: Callable[[int], tuple[Text, list[Text]]] | None = None
    """Draws the heading and cells to a width."""
    spare: int = 0
    """On a narrow terminal the highest goes first. 0 never goes."""
    airy: bool = False
    """Gets a second space before it when there is not room for every column to have one."""

    @cached_property
    def wanted(self) -> int:
        if self.chart:
            return _CHART_FLOOR
        lines = [line for cell in self.cells for line in cell.plain.split("\n")]
        return max(map(cell_len, [self.heading, *lines]))

    @property
    def needed(self) -> int:
        return min(self.wanted, _NAME_FLOOR) if self.folds or self.cuts else self.wanted


def fitted(columns: Sequence[Column], pen: Pen) -> RenderableType:
    """A table with at most one name and one chart, which share the room that the figures leave."""
    kept = list(columns)

    def room(gap: int) -> int:
        return pen.width - sum(column.needed + gap for column in kept) + gap

    while room(1) < 0 and any(column.spare for column in kept):
        kept.remove(max(kept, key=lambda column: column.spare))
    name_wish = sum(column.wanted - column.needed for column in kept)
    has_chart = any(column.chart for column in kept)
    wishes = name_wish + has_chart * (_CHART_WISH - _CHART_FLOOR)
    gap = 2 if room(2) >= wishes else 1
    airy = [column for column in kept if column.airy and gap == 1][: max(room(1) - wishes, 0)]
    free = max(room(gap) - len(airy), 0)
    name_extra = min(name_wish, free)

    contents = []
    for column in kept:
        heading, cells, width = Text(column.heading), column.cells, column.needed
        if column.chart:
            width = min(width + free - name_extra, _CHART_CEILING)
            heading, cells = column.chart(width)
        elif column.folds or column.cuts:
            width += name_extra
            if column.cuts:
                names = short_names([cell.plain for cell in cells], width, pen.pick("…", "~"))
                cells = list(map(Text, names))
            cells = [_fold(cell, width) for cell in cells]
        if column in airy:
            heading, cells, width = Text(" ") + heading, [Text(" ") + c for c in cells], width + 1
        is_right = column.justify == "right" and not column.chart
        contents.append(_Strip(heading, cells, width, is_right))
    return _Grid(contents, gap, pen.pick("─", "-"))


@dataclass(frozen=True)
class _Strip:
    heading: Text
    cells: Sequence[Text]
    width: int
    is_right: bool


@dataclass(frozen=True)
class _Grid:
    """Cells that already fit. rich's Table would measure and wrap each, at 2 ms a row."""

    strips: Sequence[_Strip]
    gap: int
    rule: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = sum(strip.width + self.gap for strip in self.strips) - self.gap
        headings = [Text.assemble(strip.heading, style="bold") for strip in self.strips]
        lines = [
            *self._row(console, headings),
            [Segment(self.rule * width, console.get_style("dim"))],
        ]
        for row in zip(*(strip.cells for strip in self.strips), strict=True):
            lines += self._row(console, row)
        for line in lines:
            too_wide = width > options.max_width
            yield from Segment.adjust_line_length(line, options.max_width) if too_wide else line
            yield Segment.line()

    def _row(self, console: Console, cells: Sequence[Text]) -> Iterator[list[Segment]]:
        stacks = [list(cell.split("\n")) if "\n" in cell.plain else [cell] for cell in cells]
        for pieces in zip_longest(*stacks, fillvalue=Text()):
            line, blank = [], 0
            for strip, piece in zip(self.strips, pieces, strict=True):
                spare = strip.width - piece.cell_len
                if spare < 0:
                    piece, spare = piece.copy(), 0
                    piece.truncate(strip.width, overflow="crop", pad=True)
                line.append(Segment(" " * (blank + spare * strip.is_right)))
                if piece.spans:
                    line += piece.render(console)
                else:
                    line.append(Segment(piece.plain, console.get_style(piece.style or "none")))
                blank = self.gap + spare * (not strip.is_right)
            yield [*line, Segment(" " * (blank - self.gap))]


def _fold(name: Text, width: int) -> Text:
    pieces: list[Text] = []
    for line in name.split("\n"):
        start = 0
        for piece in chop_cells(line.plain, width):
            pieces.append(line[start : start + len(piece)])
            pieces[-1].style = name.style
            start += len(piece)
    return Text("\n").join(pieces)


def count_of_faults(faults: int) -> Text:
    return Text(f"{faults:,}", "bold red" if faults else "dim")


def duels_column(results: Sequence[Duels | None]) -> Column:
    return Column("won-drew-lost", [Text(str(each)) for each in results], spare=2, airy=True)


def figure_columns(rows: Sequence[Rated], pen: Pen) -> list[Column]:
    """What the rows are ranked by, and how sure that is."""
    if not is_for_score(rows):
        ratings = [Text.assemble(f"{row.mu:z.2f}", (pen.error(row.sigma), "dim")) for row in rows]
        return [
            Column("score", [Text(f"{row.score:z.2f}", "bold") for row in rows]),
            Column(pen.pick("mu±sigma", "mu+-sigma"), ratings, spare=3, airy=True),
        ]
    digits = decimals(rows)
    return [
        Column("expected", [Text(f"{row.expected_score:z.{digits}f}", "bold") for row in rows]),
        Column(
            "", [Text(pen.error(row.margin or 0, digits), "dim") for row in rows], "left", spare=2
        ),
    ]
