"""Small parts that the pictures share. A seat's letter, not its colour, is what identifies it."""

from collections.abc import Sequence
from math import atan2, tau
from string import ascii_uppercase

from rich.table import Table
from rich.text import Text

from arena_leaderboard.games.fund.figures import pie

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_OUTSIDE, _FOUNDERS = "▒", "░"
PIE_KEY = f"{_OUTSIDE} outside investors  {_FOUNDERS} founders"
LONG_SHOT = "*"
_BAR_WIDTH = 14
_PIE_ROWS = (7, 11, 13, 11, 7)


def token(seat: int) -> Text:
    return Text(ascii_uppercase[seat], f"bold {_COLOURS[seat]}")


def player(seat: int, names: Sequence[str], width: int) -> Text:
    text = Text.assemble(token(seat), " ", names[seat])
    text.truncate(width, overflow="ellipsis")
    return text


def players_key(names: Sequence[str]) -> Text:
    return Text("  ").join(player(seat, names, 24) for seat in range(len(names)))


def grid(*headings: str) -> Table:
    """A table without lines. A heading that starts with > has its column set to the right."""
    table = Table(box=None, padding=(0, 1), collapse_padding=True, pad_edge=False)
    for heading in headings:
        table.add_column(heading.lstrip(">"), justify="right" if heading[:1] == ">" else "left")
    return table


def holders(shares: Sequence[int], labels: Sequence[str]) -> Text:
    """The letter of each seat that holds shares, with its label."""
    return Text(" ").join(token(seat) + labels[seat] for seat, held in enumerate(shares) if held)


def holdings(shares: Sequence[int]) -> Text:
    return holders(shares, list(map(str, shares)))


def _cells(shares: Sequence[int], total: int, count: int) -> list[Text]:
    """`count` characters, shared out by ownership. Even the smallest holder gets one."""
    slices = pie(shares, total)
    sizes = [max(1, round(count * part / total)) if part else 0 for part in slices]
    while excess := sum(sizes) - count:
        sizes[sizes.index(max(sizes))] -= 1 if excess > 0 else -1
    marks = [*map(token, range(len(shares))), Text(_OUTSIDE, "dim"), Text(_FOUNDERS, "dim")]
    return [mark for mark, size in zip(marks, sizes, strict=True) for _ in range(size)]


def flat_pie(shares: Sequence[int], total: int) -> Text:
    """An ownership pie, unrolled to fit on one line."""
    return Text().join(_cells(shares, total, _BAR_WIDTH))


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
