"""What the desk's commands share."""

import shutil
from collections.abc import Sequence
from typing import Annotated

import typer

from arena.desk.wording import wrap

Tournaments = Annotated[
    list[int] | None,
    typer.Option(
        "--tournament",
        metavar="ID",
        min=1,
        max=2**26,
        help="Count only this tournament. May be repeated. Else the whole ladder counts.",
    ),
]


def fitted(text: str, indent: str = "", *, first: str | None = None) -> str:
    """Printable, and wrapped to the terminal."""
    return wrap(text, indent, first=first, width=min(100, shutil.get_terminal_size().columns))


def some(names: Sequence[str], most: int = 12) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")
