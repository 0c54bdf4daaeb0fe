"""One bot in depth: its versions, their histories, and where they do well."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import NDArray

from arena_leaderboard.ranking import Strengths, current_ids
from arena_leaderboard.ratings.batch import Floats
from arena_leaderboard.ratings.model import PRIOR_MU, PRIOR_SIGMA
from arena_leaderboard.results import Results, opposed_seats, seat_numbers
from arena_leaderboard.standings import BAR_SIGMAS, Duels, Entrant, MeanUsage, Standing, bar_ends

HISTORY_POINTS = 100

Point = tuple[int, float, float]
"""Matches played so far, an estimate and its standard error: as a rule, mu and sigma."""


@dataclass(frozen=True)
class Meetings:
    meetings: int
    above: int
    tied: int
    mean_score: float | None = field(default=None, kw_only=True)
    """Of the first of the two, with each seating counted once. None unless scores rank."""
    margin: float | None = field(default=None, kw_only=True)
    """Half of its 95% interval."""

    @property
    def _duels(self) -> Duels:
        return Duels(self.above, self.tied, self.meetings - self.above - self.tied)


@dataclass(frozen=True)
class HeadToHead:
    """How one bot did with another at the table, in the game's objective, and the 95% interval.

    That is its mean score there, or else how often it finished above the other, a tie being half.
    """

    meetings: int
    value: float
    low: float
    high: float
    par: float
    duels: Duels

    @classmethod
    def of(cls, met: Meetings, par_score: float | None) -> Self:
        if met.mean_score is None or met.margin is None or par_score is None:
            share = (met.above + met.tied / 2) / met.meetings
            return cls(met.meetings, share, *wilson_interval(share, met.meetings), 0.5, met._duels)
        ends = met.mean_score - met.margin, met.mean_score + met.margin
        return cls(met.meetings, met.mean_score, *ends, par_score, met._duels)

    @property
    def verdict(self) -> str:
        return "ahead" if self.low > self.par else "behind" if self.high < self.par else "open"


def score_ends(pairs: Sequence[HeadToHead]) -> list[float]:
    """What a scale of mean scores must span."""
    ends = bar_ends(
        [(met.meetings, met.value, (met.high - met.value) / BAR_SIGMAS) for met in pairs]
    )
    return ends + [each for met in pairs for each in (met.value, met.par)]


def par_score(rows: Sequence[Standing]) -> float | None:
    """The mean expected score of the field. None if places rank."""
    ranked = [row for row in rows if row.current] or rows
    scores = [row.expected_score for row in ranked if row.expected_score is not None]
    return round(fmean(scores), 9) if scores else None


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
    draws: int
    mean_score: float

    @property
    def _duels(self) -> Duels:
        """If every match had two seats."""
        return Duels(self.wins, self.draws, self.matches - self.wins - self.draws)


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
    draws: int
    mean_score: float
    expected_score: float | None
    margin: float | None
    score_history: list[Point] | None
    """Of the expected score. None if places rank."""
    no_moves: int
    usage: MeanUsage | None


@dataclass(frozen=True)
class Profile:
    bot: str
    versions: list[VersionProfile]
    """Those with a rated match, oldest first."""
    unrated_versions: list[int]
    current_version: int | None
    """None for a retired bot."""
    par_score: float | None
    """The mean expected score of the field. None if places rank."""


def profile(results: Results, entrants: Sequence[Entrant], name: str) -> Profile:
    """Raises KeyError unless an entrant has exactly this name."""
    own = [entrant for entrant in entrants if entrant.name == name]
    if not own:
        raise KeyError(name)
    found = Strengths(results, current_ids(entrants))
    table = found.standings(entrants, all_versions=True, intervals=False)
    rated = sorted((row for row in table if row.bot == name), key=lambda row: row.version)
    histories, met = Histories(found), cache(Rivals(found).of)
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
            history=histories.of_rating(row.id),
            by_seat=[SeatSplit(*split) for split in splits.of(row.id, splits.seat)],
            by_size=[SizeSplit(*split) for split in splits.of(row.id, splits.size)],
            by_opponent=[
                Opponent(**vars(pair), bot=other.bot, version=other.version, current=other.current)
                for other in table
                if (pair := met(row.id).get(other.id))
            ],
            draws=row.draws,
            mean_score=row.mean_score,
            expected_score=row.expected_score,
            margin=row.margin,
            score_history=histories.of_score(row.id),
            no_moves=row.no_moves,
            usage=row.usage,
        )
        for row in rated
    ]
    unrated = {entrant.version for entrant in own} - {row.version for row in rated}
    current = next((entrant.waiting or entrant.version for entrant in own if entrant.current), None)
    return Profile(name, versions, sorted(unrated), current, par_score(table))


class Histories:
    """What a player's first matches say of it, with its opponents as they are known now.

    Each match adds the evidence that it gave to the whole fit, so a history ends at the
    leaderboard's figure, and no fit is repeated.
    """

    def __init__(self, found: Strengths) -> None:
        self._found, players = found, found.results.players
        self._seats = np.split(np.argsort(players, kind="stable"), np.cumsum(found.matches))
        self._ratings = found.ratings.evidence(len(players))
        self._scores = found.scores.evidence() if found.scores else None

    def of_rating(self, player: int) -> list[Point]:
        (at,), (mu, sigma) = self._found.at([player]), self._found.ratings.rating(player)
        gained, pull = (each[self._seats[at]].cumsum() for each in self._ratings)
        precision = PRIOR_SIGMA**-2 + gained
        mus = mu + (pull + (PRIOR_MU - mu) * PRIOR_SIGMA**-2) / precision
        return _points(mus, precision**-0.5, (mu, sigma))

    def of_score(self, player: int) -> list[Point] | None:
        if not (self._scores and (scores := self._found.scores)):
            return None
        (at,) = self._found.at([player])
        weight, pull = (each[self._seats[at]] for each in self._scores)
        expected, error = float(scores.expected[at]), float(scores.error[at])
        # An early figure has the error of the last, and that of the matches which it lacks.
        part = weight.cumsum()
        lacking = (weight**2).cumsum() / part**2 * (1 - part).clip(min=0)
        errors = np.sqrt(error**2 + scores.spread**2 * lacking)
        return _points(expected + pull.cumsum() / part, errors, (expected, error))


def _points(values: Floats, errors: Floats, last: tuple[float, float]) -> list[Point]:
    """Up to `HISTORY_POINTS`, at even steps. `last` is the end, without the rounding of sums."""
    played = np.unique(np.linspace(1, len(values), HISTORY_POINTS).round().astype(int))[:-1]
    columns = played.tolist(), values[played - 1].tolist(), errors[played - 1].tolist()
    return [*zip(*columns, strict=True), (len(values), *last)]


class Rivals:
    """Who has met whom. One player at a time, since a long history has a million pairs."""

    def __init__(self, found: Strengths) -> None:
        self._found, sizes = found, found.results.sizes
        self._ends = np.cumsum(sizes)
        self._scores = None
        if found.scores:
            seated, (own, other) = found.results.numbered[1], opposed_seats(sizes)
            pairs = np.unique(seated[own] * len(found.players) + seated[other])
            self._scores = found.players[pairs // len(found.players)], *found.scores.pairs()

    def of(self, player: int) -> dict[int, Meetings]:
        """How it fared against each one that it has met, by id."""
        results = self._found.results
        own = np.flatnonzero(results.players == player)
        matches = np.searchsorted(self._ends, own, "right")
        sizes = results.sizes[matches]
        seats = np.repeat(self._ends[matches] - sizes, sizes) + seat_numbers(sizes)
        own = np.repeat(own, sizes)
        own, other = own[own != seats], seats[own != seats]
        ids, rival = np.unique(results.players[other], return_inverse=True)
        lead = results.ranks[other] - results.ranks[own]
        counts = [
            np.bincount(rival[chosen], minlength=len(ids)).tolist()
            for chosen in (slice(None), lead > 0, lead == 0)
        ]
        means = margins = [None] * len(ids)
        if self._scores:
            firsts, mean, error = self._scores
            part = slice(*np.searchsorted(firsts, [player, player + 1]))
            means, margins = mean[part].tolist(), (BAR_SIGMAS * error[part]).tolist()
        columns = zip(ids.tolist(), means, margins, *counts, strict=True)
        return {
            id: Meetings(*totals, mean_score=mean, margin=margin)
            for id, mean, margin, *totals in columns
        }

    @property
    def mean_scores(self) -> Floats:
        """Of every ordered pair. None are there if places rank."""
        return self._scores[1] if self._scores else np.zeros(0)


class _Splits:
    def __init__(self, results: Results) -> None:
        self._results = results
        self.size, self.seat = np.repeat(results.sizes, results.sizes), seat_numbers(results.sizes)
        own, other = opposed_seats(results.sizes)
        points = (np.sign(results.ranks[other] - results.ranks[own]) + 1) / 2
        self._outplaced = np.bincount(own, points, len(self.seat)) / (self.size - 1)
        self._firsts = results.firsts()

    def of(
        self, player: int, keys: NDArray[np.int64]
    ) -> list[tuple[int, int, float, float, int, float, int]]:
        """The fields of a `Split`, then the key, for each key that the player has had."""
        own = np.flatnonzero(self._results.players == player)
        splits = []
        for key in np.unique(keys[own]).tolist():
            seats = own[keys[own] == key]
            wins, draws = (int(each[seats].sum()) for each in self._firsts)
            by_seat = self._results.ranks, self._outplaced, self._results.scores
            place, outplaced, score = (float(each[seats].mean()) for each in by_seat)
            splits.append((len(seats), wins, place, outplaced, draws, score, key))
        return splits
