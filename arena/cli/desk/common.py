"""What the desk's commands share."""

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
