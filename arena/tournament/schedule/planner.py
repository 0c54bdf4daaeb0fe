"""The passes of a round-robin."""

from itertools import combinations, product
from math import inf

from arena.tournament.schedule.covering import covering_tables
from arena.tournament.schedule.field import Checkpoint, Field, Table, is_even, thinnest
from arena.tournament.schedule.focus import focused_tables
from arena.tournament.schedule.seating import Seating, spread_out
from arena_protocol.chance import Stream, derive

PLANNER_VERSION = 1
"""Raise it with any change to the tables that a seed gives, the reference tables included.

Keep the older planner then: an unfinished tournament may need it for its later passes.
"""

# The design is the same for every key, so that a dry run counts what the real run will play.
# The key decides which bot takes which part in it.
_DESIGN_KEY = b"design"
_CYCLE_LENGTHS = (60, 24, 12, 6, 3, 2)
_CYCLE_TABLES = 10_000

MATCH_BUDGET = 2000
"""The most matches in a pass that plays every table, at three seats or more."""


class Planner:
    """A pass is balanced by itself, and depends only on the field, the key and its number.

    The passes of a cycle are seated one after another, each evening out those before it. Later
    cycles repeat the first with the bots' parts exchanged, which costs almost nothing.
    """

    def __init__(
        self,
        field: Field,
        key: bytes,
        budget: int = MATCH_BUDGET,
        checkpoint: Checkpoint = lambda: None,
        length: int | None = None,
    ) -> None:
        """A pass is every table if those take at most `budget` matches.

        With `length`, it is that many tables instead, shared out as evenly as they can be.
        """
        self.budget = budget
        self._field = field
        self._key = key
        tables = None if length else _every_table(field, budget)
        self.complete = tables is not None
        """Whether a pass is every table of the field."""
        if length:
            tables = focused_tables(field, [1] * field.bots, length, _DESIGN_KEY, range(field.bots))
        elif tables is None:
            tables = covering_tables(field, _DESIGN_KEY, checkpoint)
        else:
            Stream(_DESIGN_KEY, "order").shuffle(tables)
        self._design = spread_out(field.bots, tables, checkpoint)
        self.pass_length = len(tables)
        self._cycle_length = next(
            (length for length in _CYCLE_LENGTHS if length * len(tables) <= _CYCLE_TABLES),
            _CYCLE_LENGTHS[-1],
        )
        self._seating = Seating(field, derive(key, "seating"), checkpoint)
        self._first_cycle: list[list[Table]] = []

    def tables(self, pass_number: int) -> list[Table]:
        """The tables of a pass, in playing order. Passes count from 0, and are equally long."""
        if pass_number < 0:
            raise ValueError("passes count from 0")
        cycle, place = divmod(pass_number, self._cycle_length)
        while len(self._first_cycle) <= place:
            tables = self._relabel(self._design, "pass", len(self._first_cycle))
            self._first_cycle.append(self._seating.seat(tables))
        return self._relabel(self._first_cycle[place], "cycle", cycle)

    def _relabel(self, tables: list[Table], *path: int | str) -> list[Table]:
        """Exchange bots of one owner, and owners of equally many bots."""
        stream = Stream(self._key, *path)
        shuffled = [list(group) for group in self._field.groups]
        stream.shuffle(shuffled)
        label = list(range(self._field.bots))
        for old, new in zip(
            sorted(self._field.groups, key=len), sorted(shuffled, key=len), strict=True
        ):
            stream.shuffle(new)
            for bot, replacement in zip(old, new, strict=True):
                label[bot] = replacement
        return [tuple(map(label.__getitem__, table)) for table in tables]


def _every_table(field: Field, most_matches: int) -> list[Table] | None:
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
