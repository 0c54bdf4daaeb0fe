"""The steps that every schedule takes: deal bots to tables, order the tables, and seat each."""

from collections.abc import Callable, Iterator
from functools import cache
from hashlib import shake_128
from itertools import permutations

import numpy as np

from arena.tournament.schedule.field import Checkpoint, Counts, Field, Table
from arena_protocol.chance import Stream, derive

NOISE = 1 << 8
"""Every draw is below this."""

_POOL = 1 << 14

BARRED = 1 << 50
"""A cost above all others."""

Cost = Callable[[list[int]], Counts]
"""For each bot, how unwelcome it is beside those already at the table."""

_WINDOW = 512
_SCALE = 1 << 20

_VISITS = 3000  # Tables reconsidered in one call, unless a single sweep is more.
_MOST_SWEEPS = 30
_MOST_SEARCHED = 7  # Seats. At 7 there are 720 orders, and at 16 over a trillion.


class Noise:
    """Cheap tie-breaks. numpy's own generators do not promise the same draws in every release."""

    def __init__(self, key: bytes, longest: int, *path: int | str) -> None:
        self._stream = Stream(key, "offsets", *path)
        pool = shake_128(derive(key, "noise", *path)).digest(_POOL + longest)
        self._pool = np.frombuffer(pool, np.uint8).astype(np.int64)

    def draw(self, length: int) -> Counts:
        start = self._stream.below(_POOL)
        return self._pool[start : start + length]


def deal(field: Field, size: int, quotas: Counts, cost: Cost) -> Iterator[Table]:
    """Each bot takes exactly its quota of seats, and one owner's bots stay apart.

    Needs quotas that fill whole tables, with no owner's total above the number of tables. An owner
    with as many seats left as there are tables is seated at once, so there is no dead end.
    """
    seats = size - len(field.fixed)
    owners = np.array(field.owner_numbers)
    kin = {bot: list(group) if len(group) > 1 else bot for group in field.groups for bot in group}
    left = quotas.copy()
    owed = np.zeros(field.bots, np.int64)
    np.add.at(owed, owners, quotas)
    spent = np.where(left > 0, 0, BARRED)
    for tables_left in range(int(quotas.sum()) // seats, 0, -1):
        urgent = owed == tables_left
        urgent_left = np.count_nonzero(urgent)
        barred = spent.copy()
        table: list[int] = []
        for free in range(seats, 0, -1):
            if urgent_left == free:
                barred[~urgent[owners]] = BARRED
            bot = int((cost(table) + barred).argmin())
            table.append(bot)
            barred[kin[bot]] = BARRED
            owner = field.owner_numbers[bot]
            urgent_left -= bool(urgent[owner])
            owed[owner] -= 1
            left[bot] -= 1
            if not left[bot]:
                spent[bot] = BARRED
        yield (*field.fixed, *table)


def spread_out(
    bots: int, tables: list[Table], checkpoint: Checkpoint = lambda: None
) -> list[Table]:
    """Every bot and every size advances at one pace, so a schedule stopped early is even."""
    paced = []
    for size in sorted({len(table) for table in tables}):
        ordered = _pace(bots, [table for table in tables if len(table) == size], checkpoint)
        paced += [((place + 0.5) / len(ordered), table) for place, table in enumerate(ordered)]
    return [table for _, table in sorted(paced)]


def _pace(bots: int, tables: list[Table], checkpoint: Checkpoint) -> list[Table]:
    """Of the next few hundred tables, always play the one whose bots are furthest behind."""
    seats = np.array(tables)
    step = _SCALE // np.maximum(np.bincount(seats.ravel(), minlength=bots), 1)
    progress = step // 2
    window = seats[:_WINDOW].T.copy()
    ordered = []
    for upcoming in range(window.shape[1], window.shape[1] + len(tables)):
        checkpoint()
        best = progress[window].sum(axis=0).argmin()
        chosen = window[:, best]
        progress[chosen] += step[chosen]
        ordered.append(tuple(chosen.tolist()))
        if upcoming < len(tables):
            window[:, best] = seats[upcoming]
        else:
            window = np.delete(window, best, axis=1)
    return ordered


class Seating:
    """Evens out how often one bot follows another: each batch makes up for those before it.

    Rotating a table keeps its neighbours, and in most games it matters who plays just before you.
    """

    def __init__(self, field: Field, key: bytes, checkpoint: Checkpoint = lambda: None) -> None:
        self._checkpoint = checkpoint
        self._follows = np.zeros((field.bots, field.bots), np.int64)
        self._pairs = field.pairs_to_meet()
        searched = min(max(field.playable_sizes), _MOST_SEARCHED)
        self._noise = Noise(key, len(_orders(searched)[0]), "seating")

    def seat(self, tables: list[Table]) -> list[Table]:
        """The same tables in the same order, each seated anew."""
        seated = [self._best_order(table) for table in tables]
        for _ in range(min(_MOST_SWEEPS, _VISITS // max(len(tables), 1))):
            if np.ptp(self._follows[self._pairs]) <= 1:
                break
            for place, table in enumerate(seated):
                self._count(table, -1)
                seated[place] = self._best_order(table)
        return seated

    def _best_order(self, table: Table) -> Table:
        """Lowers the sum of squared counts most. Ties go by chance, to wander off a plateau."""
        self._checkpoint()
        counts = self._follows.take(table, axis=0).take(table, axis=1)
        if len(table) > _MOST_SEARCHED:
            order = self._greedy_order(counts)
        else:
            orders, links = _orders(len(table))
            cost = counts.take(links).sum(axis=0) * NOISE + self._noise.draw(len(orders))
            order = orders[cost.argmin()]
        seated = tuple(table[seat] for seat in order)
        self._count(seated, 1)
        return seated

    def _greedy_order(self, counts: Counts) -> Table:
        """Each seat goes to whoever has least followed the last. A better old order stays."""
        size = len(counts)
        costs = (counts * NOISE + self._noise.draw(size * size).reshape(size, size)).tolist()
        order = [int(self._noise.draw(1)[0]) % size]
        left = [seat for seat in range(size) if seat != order[0]]
        while left:
            order.append(min(left, key=costs[order[-1]].__getitem__))
            left.remove(order[-1])
        orders = tuple(order), tuple(range(size))
        return min(orders, key=lambda each: counts[each[-1:] + each[:-1], each].sum())

    def _count(self, table: Table, change: int) -> None:
        for seat, bot in enumerate(table):
            self._follows[table[seat - 1], bot] += change


@cache
def _orders(size: int) -> tuple[list[Table], Counts]:
    """Every order around a table, and where its neighbours are in a size by size matrix."""
    orders = [(0, *rest) for rest in permutations(range(1, size))]
    links = [[order[seat - 1] * size + order[seat] for order in orders] for seat in range(size)]
    return orders, np.array(links)
