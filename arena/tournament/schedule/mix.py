"""How a schedule is shared between table sizes."""

from collections.abc import Mapping


def thinnest(tables: Mapping[int, int]) -> int:
    """Given the number of tables by size, the size at which bots play fewest matches."""
    return min(tables, key=lambda size: _seats_played(size, tables[size]))


def is_even(tables: Mapping[int, int]) -> bool:
    """Whether no size gives bots over half as many matches again as another."""
    played = [_seats_played(size, count) for size, count in tables.items()]
    return min(played) > 0 and 2 * max(played) <= 3 * min(played)


def _seats_played(size: int, tables: int) -> int:
    return tables * size * size  # A block is `size` matches of `size` seats.
