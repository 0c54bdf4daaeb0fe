"""Small parts that the pictures share. A seat's number, not its colour, is what identifies it."""

from collections.abc import Sequence
from math import atan2, tau
from typing import NamedTuple

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from arena_leaderboard.games import short_names
from arena_leaderboard.games.fund.figures import Lens, percent, pie
from arena_protocol.games.fund.house_rules import space_name

WIDTH = 80
LONG_SHOT = "*"
_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_OUTSIDE, _FOUNDERS = "▒", "░"
PIE_KEY = f"{_OUTSIDE} outside investors  {_FOUNDERS} founders"
_BAR_WIDTHS = range(len("Ownership"), 15)
_PIE_ROWS = (7, 11, 13, 11, 7)
_NAME_WISH, _NAME_CEILING = 12, 30
_STAND_IN = "stand-in"
_LABELS = {
    "Startup": "(empty)",
    "Sunny Bakery": "Bakery",
    "Bubbles Car Wash": "Car Wash",
    "Spoke & Pedal Bikes": "Bikes",
    "Slice Pizza Co.": "Pizza",
    "Pitch Night": "Pitch",
    "Board Meeting": "Meeting",
}


def label(space: int) -> str:
    return _LABELS.get(space_name(space), space_name(space))


def token(seat: int) -> Text:
    return Text(str(seat), f"bold {_COLOURS[seat]}")


def short(names: Sequence[str], width: int) -> list[str]:
    """However narrow, a stand-in is not mistaken for its bot."""
    return [
        _STAND_IN if name.startswith(_STAND_IN) and not cut.startswith(_STAND_IN) else cut
        for name, cut in zip(names, short_names(names, width), strict=True)
    ]


def players(names: Sequence[str], width: int) -> list[Text]:
    return [Text.assemble(token(seat), " ", name) for seat, name in enumerate(short(names, width))]


class Column(NamedTuple):
    heading: str
    """One that starts with < has its column set to the left."""
    cells: Sequence[str | Text]
    spare: int = 0
    """If the columns do not fit, the highest goes first. 0 never goes."""


def _width(columns: Sequence[Column]) -> int:
    """With a space after each."""
    return sum(
        1 + max(cell_len(str(text)) for text in (column.heading.lstrip("<"), *column.cells))
        for column in columns
    )


def _fitted(columns: Sequence[Column], width: int) -> list[Column]:
    kept = list(columns)
    while _width(kept) > width + 1 and any(column.spare for column in kept):
        kept.remove(max(kept, key=lambda column: column.spare))
    return kept


def sheet(columns: Sequence[Column], width: int) -> Table:
    """A table without lines, and with one line for each row."""
    kept = _fitted(columns, width)
    table = Table(box=None, padding=(0, 1, 0, 0), pad_edge=False)
    for column in kept:
        left = column.heading.startswith("<")
        heading = column.heading.lstrip("<")
        table.add_column(heading, justify="left" if left else "right", no_wrap=True)
    for row in zip(*(column.cells for column in kept), strict=True):
        table.add_row(*(Text(cell) if isinstance(cell, str) else cell for cell in row))
    return table


def seat_sheet(
    columns: Sequence[Column],
    names: Sequence[str],
    width: int,
    to_act: int | None = None,
    title: str = "",
    order: Sequence[int] = (),
    before: Sequence[Column] = (),
) -> Table:
    """A row for each seat, whose name gets the room that the columns leave."""
    mark = ">" * (to_act is not None)
    room = width - len(f"{mark}0 ") - _width(before)
    kept = _fitted(columns, room - 1 - min(_NAME_WISH, max(map(cell_len, names))))
    named = players(names, min(room - _width(kept), _NAME_CEILING))
    seats = [
        Text.assemble((mark if seat == to_act else " " * len(mark), "bold"), named[seat])
        for seat in order or range(len(names))
    ]
    return sheet([*before, Column(f"<{title}", seats), *kept], width)


def with_owners(
    columns: Sequence[Column],
    holdings: Sequence[tuple[Sequence[int], int]],
    seats: int,
    lens: Lens,
    width: int,
) -> list[Column]:
    """Adds a column for each seat, from each startup's shares by seat and in all."""

    def stake(held: int, total: int, seat: int) -> Text:
        if not held:
            return Text(".", "dim")
        return Text(percent(held / total) if lens.name == "pro" else str(held), _COLOURS[seat])

    by_seat = [
        Column(str(seat), [stake(shares[seat], total, seat) for shares, total in holdings])
        for seat in range(seats)
    ]
    result = [*columns, *by_seat]
    room = min(width - _width(result), _BAR_WIDTHS[-1])
    if lens.name == "standard" and room in _BAR_WIDTHS:
        result.append(Column("<Ownership", [flat_pie(*each, room) for each in holdings]))
    return result


def _cells(shares: Sequence[int], total: int, count: int) -> list[Text]:
    """`count` characters, shared out by ownership. Even the smallest holder gets one."""
    slices = pie(shares, total)
    sizes = [max(1, round(count * part / total)) if part else 0 for part in slices]
    while excess := sum(sizes) - count:
        sizes[sizes.index(max(sizes))] -= 1 if excess > 0 else -1
    marks = [*map(token, range(len(shares))), Text(_OUTSIDE, "dim"), Text(_FOUNDERS, "dim")]
    return [mark for mark, size in zip(marks, sizes, strict=True) for _ in range(size)]


def flat_pie(shares: Sequence[int], total: int, width: int) -> Text:
    """An ownership pie, unrolled to fit on one line."""
    return Text().join(_cells(shares, total, width))


def round_pie(shares: Sequence[int], total: int) -> Text:
    """Slices run clockwise from the top."""
    middle = len(_PIE_ROWS) // 2
    rows = [
        [(column - width // 2, middle - row) for column in range(width)]
        for row, width in enumerate(_PIE_ROWS)
    ]
    # A character is about twice as tall as it is wide.
    spots = sorted(
        (spot for row in rows for spot in row), key=lambda s: atan2(s[0], 2 * s[1]) % tau
    )
    cells = dict(zip(spots, _cells(shares, total, len(spots)), strict=True))
    return Text("\n").join(
        Text.assemble(" " * ((max(_PIE_ROWS) - len(row)) // 2), *(cells[spot] for spot in row))
        for row in rows
    )
