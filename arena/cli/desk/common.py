"""What the desk's commands share."""

from collections.abc import Sequence
from typing import Annotated

import typer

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


def some(names: Sequence[str], most: int = 12) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")
