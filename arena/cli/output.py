"""Results go to stdout, and everything else to stderr. Nothing printed here is markup."""

import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from arena_leaderboard.text import printable, wrap

if TYPE_CHECKING:
    from rich.console import Console, RenderableType


def say(text: str = "", *, multiline: bool = False) -> None:
    print(printable(text, multiline=multiline), flush=True)


def tell(text: str = "", *, multiline: bool = False) -> None:
    print(printable(text, multiline=multiline), file=sys.stderr, flush=True)


def fitted(text: str, indent: str = "", *, first: str | None = None) -> str:
    """Prose, wrapped to the terminal. Commands are never wrapped, so that they can be copied."""
    return wrap(text, indent, first=first, width=min(100, shutil.get_terminal_size().columns))


def say_wrapped(text: str) -> None:
    say(fitted(text), multiline=True)


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def print_json_list(items: Iterable[object]) -> None:
    """One item to a line, without holding them all."""
    opening = "[\n"
    for item in items:
        sys.stdout.write(opening + json.dumps(item))
        opening = ",\n"
    print("[]" if opening == "[\n" else "\n]")


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def show(picture: "RenderableType") -> None:
    from arena_leaderboard.terminal.encodable import Encodable

    console().print(Encodable(picture))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A plain table. A heading that starts with > is aligned to the right."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        right = heading.startswith(">")
        table.add_column(heading.lstrip(">"), justify="right" if right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    show(table)


def some(names: Sequence[str], most: int = 12) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60:,} h {minutes % 60:02} min"


def moment(timestamp: float) -> str:
    from time import localtime, strftime

    return strftime("%Y-%m-%d %H:%M", localtime(timestamp))
