"""One bot in depth: its versions, their histories, and where they do well."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray

from arena_leaderboard.ranking import standings
from arena_leaderboard.ratings.running import RunningRatings
from arena_leaderboard.results import Results
from arena_leaderboard.standings import Duels, Entrant

HISTORY_POINTS = 100

Point = tuple[int, float, float]
"""Matches played so far, mu and sigma."""


@dataclass(frozen=True)
class Meetings:
    meetings: int
    above: int
    tied: int

    @property
    def _duels(self) -> Duels:
        return Duels(self.above, self.tied, self.meetings - self.above - self.tied)


@dataclass(frozen=True)
class HeadToHead:
    """How often one bot finished above another, a tie being half, with Wilson's 95% interval."""

    meetings: int
    share: float
    low: float
    high: float
    duels: Duels

    @classmethod
    def of(cls, met: Meetings) -> Self:
        share = (met.above + met.tied / 2) / met.meetings
        return cls(met.meetings, share, *wilson_interval(share, met.meetings), met._duels)

    @property
    def verdict(self) -> str:
        return "ahead" if self.low > 0.5 else "behind" if self.high < 0.5 else "open"

    @property
    def shade(self) -> int:
        """From 0, for an even share, to 4."""
        return min(int(abs(self.share - 0.5) * 12), 4)


def wilson_interval(share: float, trials: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    weight = 1.96**2 / trials
    middle = (share + weight / 2) / (1 + weight)
    reach = (weight * (share * (1 - share) + weight / 4)) ** 0.5 / (1 + weight)
    return max(middle - reach, 0), min(middle + reach, 1)


@dataclass(frozen=True)
class Split:
    """The results from one seat, or at one table size."""

    matches: int
    wins: int
    mean_place: float
    outplaced: float
    """The share of opponents finished above, a tie being half. Par is 0.5 at any table size."""

    @property
    def _duels(self) -> Duels:
        """If every match had two seats."""
        lost = round((self.mean_place - 1) * self.matches)
        drawn = round(2 * (self.matches * (1 - self.outplaced) - lost))
        return Duels(self.matches - drawn - lost, drawn, lost)


@dataclass(frozen=True)
class SeatSplit(Split):
    seat: int


@dataclass(frozen=True)
class SizeSplit(Split):
    seats: int


@dataclass(frozen=True)
class Opponent(Meetings):
    """`above` counts the meetings in which the profiled version finished above this one."""

    bot: str
    version: int
    current: bool


@dataclass(frozen=True)
class VersionProfile:
    version: int
    current: bool
    mu: float
    sigma: float
    score: float
    matches: int
    wins: int
    mean_place: float
    faults: int
    provisional: bool
    history: list[Point]
    by_seat: list[SeatSplit]
    by_size: list[SizeSplit]
    by_opponent: list[Opponent]
    """Strongest first."""


@dataclass(frozen=True)
class Profile:
    bot: str
    versions: list[VersionProfile]
    """Those with a rated match, oldest first."""
    unrated_versions: list[int]
    current_version: int | None
    """None for a retired bot."""


def profile(results: Results, entrants: Sequence[Entrant], name: str) -> Profile:
    """Raises KeyError unless an entrant has exactly this name."""
    own = [entrant for entrant in entrants if entrant.name == name]
    if not own:
        raise KeyError(name)
    table = standings(results, entrants, all_versions=True)
    rated = sorted((row for row in table if row.bot == name), key=lambda row: row.version)
    history = histories(results) if rated else {}
    met = head_to_head(results)
    splits = _Splits(results)
    versions = [
        VersionProfile(
            version=row.version,
            current=row.current,
            mu=row.mu,
            sigma=row.sigma,
            score=row.score,
            matches=row.matches,
            wins=row.wins,
            mean_place=row.mean_place,
            faults=row.faults,
            provisional=row.provisional,
            history=history[row.id],
            by_seat=[SeatSplit(*split) for split in splits.of(row.id, splits.seat)],
            by_size=[SizeSplit(*split) for split in splits.of(row.id, splits.size)],
            by_opponent=[
                Opponent(
                    pair.meetings, pair.above, pair.tied, other.bot, other.version, other.current
                )
                for other in table
                if (pair := met.get((row.id, other.id)))
            ],
        )
        for row in rated
    ]
    unrated = {entrant.version for entrant in own} - {row.version for row in rated}
    current = next((entrant.waiting or entrant.version for entrant in own if entrant.current), None)
    return Profile(name, versions, sorted(unrated), current)


def histories(results: Results) -> dict[int, list[Point]]:
    """Each player's running rating at up to `HISTORY_POINTS` even steps, first match to last."""
    ids, totals = np.unique(results.players, return_counts=True)
    due = {
        player: set(np.linspace(1, total, HISTORY_POINTS).round().astype(int).tolist())
        for player, total in zip(ids.tolist(), totals.tolist(), strict=True)
    }
    points: dict[int, list[Point]] = {player: [] for player in due}
    played: defaultdict[int, int] = defaultdict(int)
    running = RunningRatings()
    players, ranks = results.players.tolist(), results.ranks.tolist()
    end = 0
    for size in results.sizes.tolist():
        start, end = end, end + size
        table = players[start:end]
        running.update(table, ranks[start:end])
        for player in table:
            played[player] += 1
            if played[player] in due[player]:
                points[player].append((played[player], *running.rating(player)))
    return points


def head_to_head(results: Results) -> dict[tuple[int, int], Meetings]:
    """For each ordered pair of ids that have met, how the first fared against the second."""
    ids, seated = np.unique(results.players, return_inverse=True)
    own, other = _opposed_seats(results)
    pairs, pair_of = np.unique(seated[own] * len(ids) + seated[other], return_inverse=True)
    lead = results.ranks[other] - results.ranks[own]
    counts = [
        np.bincount(pair_of[chosen], minlength=len(pairs)).tolist()
        for chosen in (slice(None), lead > 0, lead == 0)
    ]
    firsts, seconds = ids[pairs // len(ids)].tolist(), ids[pairs % len(ids)].tolist()
    return {
        (first, second): Meetings(*totals)
        for first, second, *totals in zip(firsts, seconds, *counts, strict=True)
    }


def _opposed_seats(results: Results) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every ordered pair of seats that shared a match, as indices into the results."""
    starts = np.cumsum(results.sizes) - results.sizes
    firsts, seconds = [starts[:0]], [starts[:0]]
    for first, second in combinations(range(results.sizes.max(initial=0)), 2):
        large_enough = starts[results.sizes > second]
        firsts.append(large_enough + first)
        seconds.append(large_enough + second)
    return np.concatenate(firsts + seconds), np.concatenate(seconds + firsts)


class _Splits:
    def __init__(self, results: Results) -> None:
        self._results = results
        self.size = np.repeat(results.sizes, results.sizes)
        starts = np.repeat(np.cumsum(results.sizes) - results.sizes, results.sizes)
        self.seat = np.arange(len(starts)) - starts
        own, other = _opposed_seats(results)
        points = (np.sign(results.ranks[other] - results.ranks[own]) + 1) / 2
        self._outplaced = np.bincount(own, points, len(starts)) / (self.size - 1)

    def of(self, player: int, keys: NDArray[np.int64]) -> list[tuple[int, int, float, float, int]]:
        """The fields of a `Split`, then the key, for each key that the player has had."""
        own = np.flatnonzero(self._results.players == player)
        splits = []
        for key in np.unique(keys[own]).tolist():
            seats = own[keys[own] == key]
            ranks = self._results.ranks[seats]
            wins = int(((ranks == 1) & ~self._results.faults[seats]).sum())
            outplaced = float(self._outplaced[seats].mean())
            splits.append((len(seats), wins, float(ranks.mean()), outplaced, key))
        return splits
