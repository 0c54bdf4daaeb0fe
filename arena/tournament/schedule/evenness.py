"""Measures how even a schedule is."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np

from arena.tournament.schedule.field import Field, Table
from arena_protocol.text import plural

_NAMES_SHOWN = 4


@dataclass(frozen=True)
class Balance:
    field: Field
    matches: tuple[int, ...]
    """By bot."""
    unmet: tuple[tuple[int, int], ...]
    """Pairs that could meet and never do. In a gauntlet, only pairs with its bot count."""
    follow_spread: int
    """Over the same pairs: the most blocks in which one follows the other, less the fewest."""

    def remarks(self, names: Sequence[str]) -> list[str]:
        """Plain sentences on any imbalance that owners forced on whole passes."""
        field = self.field
        remarks = []
        if dropped := sorted(set(field.sizes) - set(field.playable_sizes)):
            remarks.append(
                f"There are no tables of {_join([str(size) for size in dropped], 'or')} seats, "
                f"since the bots have only {len(set(field.owner_numbers))} owners."
            )
        seated = {*field.pool, *field.fixed}
        if left_out := [names[bot] for bot in range(field.bots) if bot not in seated]:
            remarks.append(
                f"{_join(left_out)} cannot play, having the same owner as {names[field.fixed[0]]}."
            )
        most = max(self.matches[bot] for bot in field.pool)
        short = [bot for bot in field.pool if self.matches[bot] < most - max(field.playable_sizes)]
        if short and len(field.groups) < len(field.pool):
            counts = [self.matches[bot] for bot in short]
            span = "" if min(counts) == max(counts) else f"{min(counts):,} to "
            remarks.append(
                f"One owner's bots never share a table, so {_join([names[b] for b in short])} "
                f"{'plays' if len(short) == 1 else 'play'} {span}"
                f"{plural(max(counts), 'match', 'matches')}, while others play up to {most:,}."
            )
        return remarks


def balance(field: Field, tables: Iterable[Table]) -> Balance:
    """The balance of playing one block at each of these tables."""
    matches = [0] * field.bots
    met: set[tuple[int, int]] = set()
    followed: Counter[tuple[int, int]] = Counter()
    for table, blocks in Counter(tables).items():
        met.update(permutations(table, 2))
        for seat, bot in enumerate(table):
            matches[bot] += blocks * len(table)
            followed[table[seat - 1], bot] += blocks
    pairs = [(first, second) for first, second in np.argwhere(field.pairs_to_meet()).tolist()]
    follows = [followed[pair] for pair in pairs]
    unmet = tuple(pair for pair in pairs if pair[0] < pair[1] and pair not in met)
    return Balance(field, tuple(matches), unmet, max(follows) - min(follows))


def even_points(tables: Sequence[Table], *, everyone_plays: bool) -> tuple[list[int], int]:
    """The numbers of blocks after which a pass may stop, and how far a bot is then ahead.

    That is one block, measured against its own share of the pass. It is more if owners or a mix
    of sizes would leave long stretches with nowhere to stop.
    """
    shares = Counter(bot for table in tables for bot in table)
    places = {bot: place for place, bot in enumerate(shares)}
    share, seated = np.array(list(shares.values())), np.zeros(len(shares), np.int64)
    leads, first = [], 0
    for played, table in enumerate(tables):
        last = (seated / share).argmin()
        ahead = seated * share[last] - share * seated[last]
        # A bot at every table, as in a gauntlet, is ahead of nobody.
        leads.append(-(-ahead[share < len(tables)].max(initial=0) // share[last]))
        if everyone_plays and not seated[last]:
            first = played + 1
        seated[[places[bot] for bot in table]] += 1
    lead = 1
    while True:
        points = [played for played, each in enumerate(leads) if each <= lead]
        if max(b - a for a, b in pairwise([*points, len(tables)])) <= 2 * len(shares):
            return [played for played in points if played >= first], lead
        lead += 1


def _join(words: list[str], conjunction: str = "and") -> str:
    if len(words) > _NAMES_SHOWN + 1:
        words = [*words[:_NAMES_SHOWN], f"{len(words) - _NAMES_SHOWN} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else words[0]
