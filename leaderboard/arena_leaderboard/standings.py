"""Who is ranked, and a leaderboard's rows. It loads no numpy, so cached rows show quickly."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from arena_protocol.text import spreadsheet_cell

PROVISIONAL_MATCHES = 30
"""A version with fewer matches than this is provisional."""
_CSV_COLUMNS = (
    *("rank", "bot", "version", "score", "mu", "sigma", "matches", "wins", "mean_place", "faults"),
    *("rank_low", "rank_high", "like_next", "provisional", "current", "waiting"),
)
BAR_SIGMAS = 2
"""How far a rating's bar reaches to either side of mu."""


@dataclass(frozen=True)
class Entrant:
    """One version of a bot."""

    id: int
    name: str
    version: int
    current: bool = True
    """False for a replaced version, and for every version of a retired bot."""
    waiting: int | None = None
    """The number of a newer version, which has no results here yet."""

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"


def conservative_score(mu: float, sigma: float) -> float:
    return mu - 3 * sigma


def bar_ends(ratings: Sequence[tuple[int, float, float]]) -> list[float]:
    """What a scale must span, from each rating's matches, mu and sigma.

    A provisional bar may run off the scale, so that it does not squash the others.
    """
    firm = [each for each in ratings if each[0] >= PROVISIONAL_MATCHES] or ratings
    return [mu + side * BAR_SIGMAS * sigma for _, mu, sigma in firm for side in (-1, 1)]


class Duels(NamedTuple):
    """The results of matches of two seats."""

    won: int
    drawn: int
    lost: int

    def __str__(self) -> str:
        return "-".join(map(str, self))


@dataclass(frozen=True)
class Predecessor:
    """The latest earlier version that has a rating."""

    label: str
    mu: float
    sigma: float
    score: float


@dataclass(frozen=True)
class Standing:
    id: int
    bot: str
    version: int
    current: bool
    rank: int
    rank_low: int
    """The best rank in the 95% interval, so `rank_low <= rank <= rank_high`."""
    rank_high: int
    mu: float
    sigma: float
    score: float
    matches: int
    wins: int
    """First places, shared ones included."""
    mean_place: float
    faults: int
    provisional: bool
    like_next: bool
    """The results do not show that this row is stronger than the row below."""
    predecessor: Predecessor | None
    draws: int | None = None
    """None unless every match had two seats. If both bots have a fault, that is a draw too."""
    waiting: int | None = None

    @property
    def label(self) -> str:
        return f"{self.bot}@{self.version}"

    @property
    def duels(self) -> Duels | None:
        if self.draws is None:
            return None
        lost = round((self.mean_place - 1) * self.matches)
        return Duels(self.matches - self.draws - lost, self.draws, lost)


def dump_standings(standings: Iterable[Standing]) -> str:
    return json.dumps([asdict(standing) for standing in standings])


def load_standings(dumped: str) -> list[Standing]:
    """Raises ValueError for anything but this release's `dump_standings`."""
    try:
        return [
            Standing(
                **row | {"predecessor": row["predecessor"] and Predecessor(**row["predecessor"])}
            )
            for row in json.loads(dumped)
        ]
    except (KeyError, TypeError) as error:
        raise ValueError(f"not a list of standings: {error}") from error


def leaderboard_csv(standings: Iterable[Standing]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_CSV_COLUMNS)
    writer.writerows([_cell(getattr(row, key)) for key in _CSV_COLUMNS] for row in standings)
    return text.getvalue()


def _cell(value: str | float | None) -> str | float | None:
    if isinstance(value, bool):
        return "true" if value else "false"
    return spreadsheet_cell(value) if isinstance(value, str) else value
