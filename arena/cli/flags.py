"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

_LARGEST_ID = 2**26

Home = Annotated[
    Path | None,
    Option(
        "--home", metavar="DIR", help="The state folder. Else ARENA_HOME, or the nearest .arena."
    ),
]
SettingsFile = Annotated[
    Path | None,
    Option("--settings", metavar="FILE", help="The settings. Else the nearest arena.toml."),
]
Game = Annotated[str | None, Option("--game", metavar="GAME", help="startups or fund.")]
Rounds = Annotated[int | None, Option("--rounds", metavar="1|4", help="Rounds in a match.")]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A game option or a limit. May be repeated."),
]
Params = Annotated[
    list[str] | None,
    Option("--param", metavar="KEY=VALUE", help="Reaches the bot in turn.params. May be repeated."),
]
Seed = Annotated[str | None, Option("--seed", metavar="SEED", help="Fixes all chance.")]
Workers = Annotated[
    int | None,
    Option(
        "--workers", metavar="N", min=1, max=512, help="Tables at once. Else one for each core."
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Unsafe = Annotated[
    bool, Option("--unsafe-no-sandbox", help="Run bots unconfined, with all of your rights.")
]
Ladder = Annotated[
    int | None,
    Option("--ladder", metavar="ID", min=1, max=_LARGEST_ID, help="Else the one last played."),
]
Tournament = Annotated[
    int | None,
    Option("--tournament", metavar="ID", min=1, max=_LARGEST_ID, help="This tournament alone."),
]
Lens = Annotated[
    str | None, Option("--lens", metavar="LENS", help="For Fund: kid, standard or pro.")
]
