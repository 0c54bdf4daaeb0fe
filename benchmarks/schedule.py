"""How near the planner comes to the fewest tables, and how evenly bots follow one another."""

import random
import time
from math import ceil

from arena.tournament.schedule import Field, Planner, balance

KEY = b"benchmark"
PASSES = (1, 12, 240)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def one_pass(bots, size):
    field = Field(bots, (size,))
    started = time.process_time()
    tables = Planner(field, KEY).tables(0)
    seconds = time.process_time() - started
    result = balance(field, tables)
    assert not result.unmet
    (matches,) = set(result.matches)
    bound = ceil(bots * ceil((bots - 1) / (size - 1)) / size)
    row(bots, size, f"{len(tables):,}", f"{bound:,}", f"{matches:,}", f"{seconds:.1f}")


def following(bots):
    field = Field(bots, (4,))
    planner, chance = Planner(field, KEY), random.Random(0)
    cells = []
    for count in PASSES:
        tables = [table for number in range(count) for table in planner.tables(number)]
        shuffled = [tuple(chance.sample(table, len(table))) for table in tables]
        spreads = [balance(field, each).follow_spread for each in (tables, shuffled)]
        cells.append("{} ({})".format(*spreads))
    row(bots, *cells)


def main():
    heading("Bots", "Seats", "Tables", "Lower bound", "Matches a bot", "CPU seconds")
    for bots, size in [
        (20, 4),
        *((60, size) for size in range(2, 8)),
        (60, 9),
        (60, 16),
        (200, 16),
        (200, 4),
        (500, 4),
    ]:
        one_pass(bots, size)
    heading("Bots", *(f"{count} pass{'es' * (count > 1)}" for count in PASSES))
    for bots in (4, 6, 12, 20, 60):
        following(bots)


if __name__ == "__main__":
    main()
