"""Who is to be scheduled, who may sit with whom, and the mix of table sizes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import comb

import numpy as np
from numpy.typing import NDArray

from arena.errors import InvalidInput
from arena_protocol.text import plural

Table = tuple[int, ...]
"""Bots in seating order. A block plays it once in every rotation."""

Counts = NDArray[np.int64]

Checkpoint = Callable[[], object]
"""Long work calls it at every table, so that it can be stopped."""


@dataclass(frozen=True)
class Field:
    """Bots are numbered from 0. Refuses a field in which no table can be formed."""

    bots: int
    sizes: tuple[int, ...]
    owners: tuple[str | None, ...] = ()
    """By bot, or empty. One owner's bots never share a table; None is no owner."""
    gauntlet: int | None = None
    """A bot that sits at every table."""

    def __post_init__(self) -> None:
        if not self.sizes or not all(2 <= size <= self.bots for size in self.sizes):
            raise ValueError(f"{self.bots} bots cannot sit at tables of {self.sizes}")
        if len(self.owners) not in (0, self.bots):
            raise ValueError("owners must be given for every bot or for none")
        if self.gauntlet is not None and not 0 <= self.gauntlet < self.bots:
            raise ValueError(f"there is no bot {self.gauntlet}")
        if not self.playable_sizes:
            raise InvalidInput(
                f"No table of {min(self.sizes)} seats can be formed: one owner's bots never "
                f"share a table, and these {self.bots} bots have only "
                f"{plural(len(set(self.owner_numbers)), 'owner')}."
            )

    @cached_property
    def owner_numbers(self) -> tuple[int, ...]:
        """By bot, the first bot of the same owner."""
        first: dict[str, int] = {}
        return tuple(
            bot if owner is None else first.setdefault(owner, bot)
            for bot, owner in enumerate(self.owners or (None,) * self.bots)
        )

    @cached_property
    def playable_sizes(self) -> tuple[int, ...]:
        """The sizes for which there are enough owners."""
        most = len(set(self.owner_numbers))
        return tuple(sorted({size for size in self.sizes if size <= most}))

    @property
    def fixed(self) -> Table:
        """The bots that sit at every table."""
        return () if self.gauntlet is None else (self.gauntlet,)

    @cached_property
    def groups(self) -> tuple[tuple[int, ...], ...]:
        """The bots that take the other seats, by owner."""
        by_owner: dict[int, list[int]] = {}
        for bot, owner in enumerate(self.owner_numbers):
            by_owner.setdefault(owner, []).append(bot)
        return tuple(tuple(group) for group in by_owner.values() if self.gauntlet not in group)

    @cached_property
    def pool(self) -> tuple[int, ...]:
        return tuple(bot for group in self.groups for bot in group)

    @property
    def fewest_tables(self) -> int:
        """No pass has fewer. It comes from counting pairs, so it needs no planning."""
        if self.fixed:
            return -(-len(self.pool) // (max(self.playable_sizes) - 1))
        pairs = comb(self.bots, 2) - sum(comb(len(group), 2) for group in self.groups)
        return -(-pairs // comb(max(self.playable_sizes), 2))

    def pairs_to_meet(self) -> NDArray[np.bool_]:
        """Which pairs a pass brings together. In a gauntlet, opponents need not meet."""
        owners = np.array(self.owner_numbers)
        pairs: NDArray[np.bool_] = owners[:, None] != owners
        if self.gauntlet is not None:
            is_fixed = np.arange(self.bots) == self.gauntlet
            pairs &= is_fixed[:, None] | is_fixed
        return pairs


def thinnest(tables: Mapping[int, int]) -> int:
    """Given the number of tables by size, the size at which bots play fewest matches."""
    return min(tables, key=lambda size: _seats_played(size, tables[size]))


def is_even(tables: Mapping[int, int]) -> bool:
    """Whether no size gives bots over half as many matches again as another."""
    played = [_seats_played(size, count) for size, count in tables.items()]
    return min(played) > 0 and 2 * max(played) <= 3 * min(played)


def tables_for(field: Field, matches: int) -> int:
    """How many tables, in an even mix of the field's sizes, come to about so many matches."""
    sizes = field.playable_sizes
    return round(matches * sum(size**-2 for size in sizes) / sum(1 / size for size in sizes))


def _seats_played(size: int, tables: int) -> int:
    return tables * size * size  # A block is `size` matches of `size` seats.
