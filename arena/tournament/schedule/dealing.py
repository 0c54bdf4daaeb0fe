"""Deals bots to tables so that each takes exactly its quota of seats, and owners stay apart."""

from collections.abc import Callable, Iterator

import numpy as np

from arena.tournament.schedule.field import Counts, Field, Table

BARRED = 1 << 50
"""A cost above all others."""

Cost = Callable[[list[int]], Counts]
"""For each bot, how unwelcome it is beside those already at the table."""


def deal(field: Field, size: int, quotas: Counts, cost: Cost) -> Iterator[Table]:
    """Needs quotas that fill whole tables, with no owner's total above the number of tables.

    An owner with as many seats left as there are tables is seated at once, so there is no dead end.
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
