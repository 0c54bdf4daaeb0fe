"""What every rating and table is made from."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from arena_leaderboard.standings import MeanUsage


@dataclass(frozen=True)
class Results:
    """Rated matches in schedule order, with their seats in the order of play."""

    sizes: NDArray[np.int64]
    """For each match: its number of seats."""
    players: NDArray[np.int64]
    """For each seat, match after match: the `Entrant.id` in it. No id sits twice in one match."""
    ranks: NDArray[np.int64]
    faults: NDArray[np.bool_]
    scores: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    """For each seat: the game's own score, with any fault already allowed for. Default: 0."""
    exact: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, np.bool_))
    """For each match: its seating always plays this same match, which is listed once."""
    objective: Literal["place", "score"] = "place"
    times: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    """For each match: how often it was played. Over 1, the rest were copies, and are not listed."""
    no_moves: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, np.bool_))
    """For each seat: its fault is of the kind no_move."""
    usage: Mapping[int, MeanUsage] = field(default_factory=dict)
    """By player, for those that asked a model."""

    def __post_init__(self) -> None:
        if not len(self.no_moves):
            object.__setattr__(self, "no_moves", np.zeros(len(self.players), np.bool_))
        if not len(self.scores):
            object.__setattr__(self, "scores", np.zeros(len(self.players)))
        if not len(self.exact):
            object.__setattr__(self, "exact", np.zeros(len(self.sizes), np.bool_))
        if not len(self.times):
            object.__setattr__(self, "times", np.ones(len(self.sizes), np.int64))

    @property
    def copies(self) -> int:
        return int(self.times.sum()) - len(self.sizes)

    @cached_property
    def numbered(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The ids of all who have played, ascending, and for each seat its index into them."""
        return distinct(self.players)

    def played(self) -> Counter[int]:
        """Each player's matches, with the copies."""
        ids, seated = self.numbered
        counts = np.bincount(seated, np.repeat(self.times, self.sizes)).astype(np.int64)
        return Counter(dict(zip(ids.tolist(), counts.tolist(), strict=True)))

    @classmethod
    def of(cls, matches: Iterable[Sequence[tuple[int, int, bool]]]) -> Self:
        """From each match's seats, as player, rank and whether it faulted."""
        listed = list(matches)
        seats = np.array([seat for match in listed for seat in match], np.int64).reshape(-1, 3)
        sizes = np.array([len(match) for match in listed], np.int64)
        return cls(sizes, seats[:, 0], seats[:, 1], seats[:, 2].astype(np.bool_))

    def only(self, kept: NDArray[np.bool_]) -> Self:
        """The matches for which `kept` is true."""
        seats = np.repeat(kept, self.sizes)
        by_seat = self.players[seats], self.ranks[seats], self.faults[seats], self.scores[seats]
        sizes, exact, times = self.sizes[kept], self.exact[kept], self.times[kept]
        return type(self)(
            sizes, *by_seat, exact, self.objective, times, self.no_moves[seats], self.usage
        )

    def firsts(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """For each seat: whether it won, which is to come first alone, and whether it drew."""
        match = np.repeat(np.arange(len(self.sizes)), self.sizes)
        first = self.ranks == 1
        shared = np.bincount(match, first)[match] > 1
        return first & ~shared, first & shared


def distinct(numbers: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """As `np.unique` with its inverse, for numbers from 0. Small ones need no sorting."""
    most, bits = int(numbers.max(initial=0)), len(numbers).bit_length()
    if most < 4 * len(numbers):
        present = np.bincount(numbers) > 0
        return np.flatnonzero(present), (np.cumsum(present) - 1)[numbers]
    if most.bit_length() + bits > 63:
        return np.unique(numbers, return_inverse=True)
    # Each takes its index along, since numpy sorts several times as fast as it finds an order.
    packed = np.sort(numbers << bits | np.arange(len(numbers)))
    ascending, inverse = packed >> bits, np.empty_like(packed)
    is_new = np.diff(ascending, prepend=-1) > 0
    inverse[packed & (1 << bits) - 1] = np.cumsum(is_new) - 1
    return ascending[is_new], inverse


def seat_numbers(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each seat's number at its own table."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def opposed_seats(sizes: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every ordered pair of seats that shared a table, as indices into all the seats."""
    starts = np.cumsum(sizes) - sizes
    firsts, seconds = [starts[:0]], [starts[:0]]
    for first, second in combinations(range(sizes.max(initial=0)), 2):
        large_enough = starts[sizes > second]
        firsts.append(large_enough + first)
        seconds.append(large_enough + second)
    return np.concatenate(firsts + seconds), np.concatenate(seconds + firsts)
