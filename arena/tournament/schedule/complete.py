"""Every table of a field, while that is few enough."""

from itertools import combinations, product
from math import inf

from arena.tournament.schedule.field import Field, Table
from arena.tournament.schedule.mix import is_even, thinnest

MATCH_BUDGET = 2000
"""The most matches in a pass that plays every table, at three seats or more."""


def every_table(field: Field, most_matches: int) -> list[Table] | None:
    """None if over the budget. A size with few tables plays them more than once."""
    distinct = {size: _count(field, size) for size in field.playable_sizes}
    counts = dict(distinct)
    # At two seats, every pair meets only if every table is played.
    budget = inf if field.playable_sizes == (2,) else most_matches
    while sum(size * count for size, count in counts.items()) <= budget:
        if is_even(counts):
            return [
                (*field.fixed, *bots)
                for size, count in counts.items()
                for _ in range(count // distinct[size])
                for groups in combinations(field.groups, size - len(field.fixed))
                for bots in product(*groups)
            ]
        size = thinnest(counts)
        counts[size] += distinct[size]
    return None


def _count(field: Field, size: int) -> int:
    seats = size - len(field.fixed)
    ways = [1] + [0] * seats
    for group in field.groups:
        for taken in range(seats, 0, -1):
            ways[taken] += ways[taken - 1] * len(group)
    return ways[seats]
