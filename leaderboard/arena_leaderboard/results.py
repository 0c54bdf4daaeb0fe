"""What every rating and table is made from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray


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

    def __post_init__(self) -> None:
        if not len(self.scores):
            object.__setattr__(self, "scores", np.zeros(len(self.players)))
        if not len(self.exact):
            object.__setattr__(self, "exact", np.zeros(len(self.sizes), np.bool_))
        if not len(self.times):
            object.__setattr__(self, "times", np.ones(len(self.sizes), np.int64))

    @property
    def copies(self) -> int:
        return int(self.times.sum()) - len(self.sizes)

    def played(self) -> Counter[int]:
        """Each player's matches, with the copies."""
        ids, seated = np.unique(self.players, return_inverse=True)
        counts = np.bincount(seated, np.repeat(self.times, self.sizes)).astype(np.int64)
        return Counter(dict(zip(ids.tolist(), counts.tolist(), strict=True)))

    @classmethod
    def of(cls, matches: Iterable[Sequence[tuple[int, int, bool]]]) -> Self:
        """From each match's seats, as player, rank and whether it faulted."""
        listed = list(matches)
        seats = np.array([seat for match in listed for seat in match], np.int64).reshape(-1, 3)
        sizes = np.array([len(match) for match in listed], np.int64)
        return cls(sizes, seats[:, 0], seats[:, 1], seats[:, 2].astype(np.bool_))

    def followed_by(self, others: Sequence[Self]) -> Self:
        names = [each.name for each in fields(self) if each.name != "objective"]
        parts = self, *others
        return replace(
            self, **{name: np.concatenate([vars(part)[name] for part in parts]) for name in names}
        )

    def only(self, kept: NDArray[np.bool_]) -> Self:
        """The matches for which `kept` is true."""
        seats = np.repeat(kept, self.sizes)
        by_seat = (each[seats] for each in (self.players, self.ranks, self.faults, self.scores))
        players, ranks, faults, scores = by_seat
        sizes, exact, times = self.sizes[kept], self.exact[kept], self.times[kept]
        return type(self)(sizes, players, ranks, faults, scores, exact, self.objective, times)
