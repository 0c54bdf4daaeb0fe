"""Who is ranked, and a leaderboard's rows. It loads no numpy, so cached rows show quickly."""

import csv
import io
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple, Protocol

from arena_protocol.text import spreadsheet_cell

PROVISIONAL_MATCHES = 30
"""A version with fewer matches than this is provisional."""
_CSV_COLUMNS = (
    *("rank", "bot", "version", "score", "mu", "sigma", "matches", "wins", "mean_place", "faults"),
    *("rank_low", "rank_high", "like_next", "provisional", "current", "waiting"),
    *("draws", "mean_score", "expected_score", "margin", "role", "no_moves"),
)
BAR_SIGMAS = 2
"""How far a rating's bar reaches to either side of mu, in standard errors."""
Role = Literal["sample", "reference"]
"""Of a bot that plays in a contest, but does not compete in it. It has a rating, and no rank."""


@dataclass(frozen=True)
class Entrant:
    """One version of a bot."""

    id: int
    name: str
    version: int
    current: bool = True
    """False for a replaced version, and for every version of a retired bot."""
    waiting: int | None = None
    """The number of a newer version that has no results yet."""
    role: Role | None = None

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"


def conservative_score(mu: float, sigma: float) -> float:
    return mu - 3 * sigma


class Rated(Protocol):
    """A version's figures. The last two are None unless the game is played for a score."""

    @property
    def mu(self) -> float: ...
    @property
    def sigma(self) -> float: ...
    @property
    def score(self) -> float: ...
    @property
    def expected_score(self) -> float | None: ...
    @property
    def margin(self) -> float | None: ...


def is_for_score(rows: Iterable[Rated]) -> bool:
    return any(row.expected_score is not None for row in rows)


def figure(row: Rated) -> float:
    """What it is ranked by."""
    return row.score if row.expected_score is None else row.expected_score


def estimate(row: Rated) -> tuple[float, float]:
    """The middle of its bar, and the standard error."""
    if row.expected_score is None or row.margin is None:
        return row.mu, row.sigma
    return row.expected_score, row.margin / BAR_SIGMAS


def decimals(rows: Iterable[Rated]) -> int:
    """Two, or as many as show three digits of the spread of the expected scores."""
    scores = [row.expected_score for row in rows if row.expected_score is not None] or [0]
    spread = max(scores) - min(scores) or abs(scores[0]) or 1
    return min(max(2 - math.floor(math.log10(spread)), 2), 12)


def bar_ends(estimates: Sequence[tuple[int, float, float]]) -> list[float]:
    """What a scale must span, from each estimate's matches, middle and standard error.

    A provisional bar may run off the scale, so that it does not squash the others.
    """
    firm = [each for each in estimates if each[0] >= PROVISIONAL_MATCHES] or estimates
    return [middle + side * BAR_SIGMAS * error for _, middle, error in firm for side in (-1, 1)]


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
    expected_score: float | None = None
    margin: float | None = None


@dataclass(frozen=True)
class MeanUsage:
    """What a bot asks of language models in a match, on average."""

    calls: float
    input_tokens: float
    output_tokens: float
    cost: float | None
    """None without prices."""

    def __str__(self) -> str:
        calls = f"{self.calls:,.1f}".removesuffix(".0") + " call" + "s" * (self.calls != 1)
        cost = "no prices set"
        if self.cost is not None:
            digits = max(2, 1 - math.floor(math.log10(self.cost))) if self.cost > 0 else 2
            cost = f"cost {self.cost:,.{digits}f}"
        return (
            f"{calls}, {self.input_tokens:,.0f} tokens in and {self.output_tokens:,.0f} out, {cost}"
        )


@dataclass(frozen=True)
class Standing:
    id: int
    bot: str
    version: int
    current: bool
    rank: int | None
    """Equal for equal results: 1, 1, 3. None, as is its interval, if it has a `role`."""
    rank_low: int | None
    """The best rank in the 95% interval, so `rank_low <= rank <= rank_high`."""
    rank_high: int | None
    mu: float
    sigma: float
    score: float
    matches: int
    wins: int
    """First places that it did not share."""
    mean_place: float
    faults: int
    provisional: bool
    like_next: bool
    """The results do not show that this row is stronger than the row below."""
    predecessor: Predecessor | None
    draws: int = 0
    """First places that it shared."""
    mean_score: float = 0.0
    """The game's own score a match, against whoever it met."""
    expected_score: float | None = None
    """The score a match against the field, which ranks it. None if places do."""
    margin: float | None = None
    """Half of the 95% interval of the expected score."""
    tied: bool = False
    """It shares its rank."""
    exact: bool = False
    """It has played every seating with the field, and each always plays the same match."""
    two_seats: bool = False
    """Every match of the ladder had two seats."""
    waiting: int | None = None
    role: Role | None = None
    no_moves: int = 0
    """Those of its faults in which it, or its model, named no move."""
    usage: MeanUsage | None = None

    @property
    def label(self) -> str:
        return f"{self.bot}@{self.version}"

    def shares_rank(self, other: "Standing") -> bool:
        return self.rank is not None and self.rank == other.rank

    @property
    def duels(self) -> Duels | None:
        lost = self.matches - self.wins - self.draws
        return Duels(self.wins, self.draws, lost) if self.two_seats else None


def dump_standings(standings: Iterable[Standing]) -> str:
    return json.dumps([asdict(standing) for standing in standings])


def load_standings(dumped: str) -> list[Standing]:
    """Raises ValueError for anything but this release's `dump_standings`."""
    try:
        return [
            Standing(
                **row
                | {"predecessor": row["predecessor"] and Predecessor(**row["predecessor"])}
                | {"usage": row["usage"] and MeanUsage(**row["usage"])}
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
