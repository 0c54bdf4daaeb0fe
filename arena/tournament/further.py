"""The next batch of a tournament that plays until it is settled, or of a live ladder."""

from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, islice, permutations, product

from arena.model.repeats import Repeats
from arena.tournament.plan import Plan
from arena.tournament.schedule import Field, Table, focused_tables
from arena_leaderboard.ranking import Strengths
from arena_protocol.chance import Stream


def further_tables(
    plan: Plan, found: Strengths, repeats: Repeats, doubts: Sequence[float], count: int, key: bytes
) -> list[Table]:
    """Up to `count` tables for the entrants in doubt. Empty if they could only play copies."""

    def is_fresh(table: Table) -> bool:
        return not repeats.is_spent(tuple(plan.entrants[bot] for bot in table))

    field, (weights, order) = plan.field, found.focus(plan.entrants, doubts)
    tables = list(filter(is_fresh, focused_tables(field, weights, count, key, order)))
    if lacking := count - len(tables):
        # Their neighbours have nothing more to show them, but other opponents may.
        doubted = sorted((at for at in order if doubts[at]), key=lambda at: -doubts[at])
        stream = Stream(key, "fresh")
        fresh = (next(filter(is_fresh, _tables_of(bot, field, stream)), None) for bot in doubted)
        tables += islice(cycle(filter(None, fresh)), lacking)
    return tables


def _tables_of(bot: int, field: Field, stream: Stream) -> Iterator[Table]:
    """Every table that it can sit at. They are many, but only those that were played are spent."""
    seated = tuple(dict.fromkeys((bot, *field.fixed)))
    if len({field.owner_numbers[each] for each in seated}) < len(seated):
        return
    groups = [group for group in field.groups if bot not in group]
    stream.shuffle(groups)
    for size in field.playable_sizes:
        for owners in combinations(groups, size - len(seated)):
            for others in product(*owners):
                yield from ((bot, *rest) for rest in permutations((*seated[1:], *others)))
