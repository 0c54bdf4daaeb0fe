"""Records that are hard to show truthfully."""

from functools import cache

from arena_protocol.replay import restore, walk
from tests.protocol.matches import random_match

BRIEF = {"startups": {"rounds": 1}, "fund": {"years": 6, "turns_per_year": 1}}
"""The options of each game's shortest match."""


@cache
def stand_in_wins(game):
    """Of three seats, seat 1 crashes early, and its stand-in alone comes first at the table."""
    for seed in range(1000):
        record = random_match(game, 3, seed, BRIEF[game], faults={1: 3}).record
        match = restore(record)
        for _ in walk(record, match):
            pass
        ranks = match.state.ranks()
        if ranks[1] == 1 and ranks.count(1) == 1:
            return record
    raise AssertionError("No stand-in won.")
