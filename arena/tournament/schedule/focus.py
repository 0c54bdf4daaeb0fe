"""Further tables where the ranks are still in doubt."""

from collections.abc import Sequence
from fractions import Fraction
from math import floor, isfinite

import numpy as np

from arena.tournament.schedule.field import Counts, Field, Table, thinnest
from arena.tournament.schedule.seating import NOISE, Noise, Seating, deal, spread_out
from arena_protocol.chance import Stream

_PRECISION = 1 << 40


def focused_tables(
    field: Field, weights: Sequence[float], count: int, key: bytes, order: Sequence[int]
) -> list[Table]:
    """`count` tables that seat bots in proportion to `weights`, with their neighbours in `order`.

    No owner takes more than one seat at a table, however great its weight. Bots of no weight
    only fill seats that the others cannot; if no bot has weight, all count alike.
    """
    if len(weights) != field.bots or not all(isfinite(each) and each >= 0 for each in weights):
        raise ValueError("every bot needs a finite weight of 0 or more")
    if sorted(order) != list(range(field.bots)):
        raise ValueError("the order must hold every bot once")
    places = np.argsort(order).astype(np.int64)
    stream = Stream(key, "focus")
    tables: list[Table] = []
    for size, tables_of_size in _share_sizes(field, count, stream).items():
        shares = _shares(field, weights, places, size - len(field.fixed))
        quotas = _round_fairly(field, [share * tables_of_size for share in shares], stream)
        tables += _seat_neighbours(field, size, quotas, places, Noise(key, field.bots, size))
    stream.shuffle(tables)
    return Seating(field, key).seat(spread_out(field.bots, tables))


def _share_sizes(field: Field, count: int, stream: Stream) -> dict[int, int]:
    sizes = list(field.playable_sizes)
    stream.shuffle(sizes)  # Batches too small for every size then miss different ones.
    counts = dict.fromkeys(sizes, 0)
    for _ in range(count):
        counts[thinnest(counts)] += 1
    return counts


def _shares(field: Field, weights: Sequence[float], places: Counts, seats: int) -> list[Fraction]:
    """By bot, the fraction of tables at which it sits."""
    heaviest = max(weights) or 1
    pulls = [max(1, round(each / heaviest * _PRECISION)) if each else 0 for each in weights]
    doubted = [group for group in field.groups if any(pulls[bot] for bot in group)]
    shares = _capped_shares(doubted, pulls, seats)
    if len(doubted) < seats:
        # The most telling fillers are those nearest to a bot in doubt.
        in_doubt = places[np.flatnonzero(pulls)] if any(pulls) else places
        gaps = np.abs(places[:, None] - in_doubt).min(axis=1).tolist()
        pulls = [_PRECISION // (1 + gap) ** 2 for gap in gaps]
        fillers = [group for group in field.groups if group not in doubted]
        shares |= _capped_shares(fillers, pulls, seats - len(doubted))
    return [shares.get(bot, Fraction(0)) for bot in range(field.bots)]


def _capped_shares(
    groups: list[tuple[int, ...]], pulls: list[int], seats: int
) -> dict[int, Fraction]:
    totals = {group: sum(pulls[bot] for bot in group) for group in groups}
    pull_left, seats_left = sum(totals.values()), Fraction(seats)
    shares: dict[int, Fraction] = {}
    for group in sorted(groups, key=totals.__getitem__, reverse=True):
        taken = min(Fraction(1), seats_left * totals[group] / pull_left)
        shares |= {bot: taken * pulls[bot] / totals[group] for bot in group}
        pull_left -= totals[group]
        seats_left -= taken
    return shares


def _round_fairly(field: Field, wanted: list[Fraction], stream: Stream) -> Counts:
    """Rounds each bot's and each owner's seats up or down, without bias, keeping the total."""
    groups = list(field.groups)
    stream.shuffle(groups)
    quotas = np.zeros(field.bots, np.int64)
    reached = Fraction(stream.below(_PRECISION), _PRECISION)
    for group in groups:
        for bot in group:
            quotas[bot] = floor(reached + wanted[bot]) - floor(reached)
            reached += wanted[bot]
    return quotas


def _seat_neighbours(
    field: Field, size: int, quotas: Counts, places: Counts, noise: Noise
) -> list[Table]:
    """Works down the order. Meeting again counts as distance, so that no clique forms."""
    meetings = np.zeros((field.bots, field.bots), np.int64)

    def cost(table: list[int]) -> Counts:
        if not table:
            return places
        distance: Counts = (np.abs(places - places[table, None]) + meetings[table]).sum(axis=0)
        return distance * NOISE + noise.draw(field.bots) * len(table) * 2

    tables = []
    for table in deal(field, size, quotas, cost):
        meetings[np.ix_(table, table)] += 1
        tables.append(table)
    return tables
