"""What every rating and table is made from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Results:
    """Rated matches in schedule order. The last three arrays have one entry for each seat."""

    sizes: NDArray[np.int64]
    """The number of seats of each match."""
    players: NDArray[np.int64]
    """The `Entrant.id` in each seat, match after match. No id sits twice in one match."""
    ranks: NDArray[np.int64]
    faults: NDArray[np.bool_]

    @classmethod
    def of(cls, matches: Iterable[Sequence[tuple[int, int, bool]]]) -> Self:
        """From each match's seats, as player, rank and whether it faulted."""
        listed = list(matches)
        seats = np.array([seat for match in listed for seat in match], np.int64).reshape(-1, 3)
        sizes = np.array([len(match) for match in listed], np.int64)
        return cls(sizes, seats[:, 0], seats[:, 1], seats[:, 2].astype(np.bool_))

    def followed_by(self, others: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in (self, *others)), strict=True)
        return type(self)(*map(np.concatenate, columns))
