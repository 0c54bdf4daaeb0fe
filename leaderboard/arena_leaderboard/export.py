"""The leaderboard for spreadsheets."""

import csv
import io
from collections.abc import Iterable

from arena_leaderboard.standings import Standing
from arena_protocol.text import spreadsheet_cell

_COLUMNS = (
    "rank",
    "bot",
    "version",
    "score",
    "mu",
    "sigma",
    "matches",
    "wins",
    "mean_place",
    "faults",
    "rank_low",
    "rank_high",
    "like_next",
    "provisional",
    "current",
)


def leaderboard_csv(standings: Iterable[Standing]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    writer.writerows([_cell(getattr(row, key)) for key in _COLUMNS] for row in standings)
    return text.getvalue()


def _cell(value: str | float) -> str | float:
    if isinstance(value, bool):
        return "true" if value else "false"
    return spreadsheet_cell(value) if isinstance(value, str) else value
