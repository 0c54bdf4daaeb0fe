"""Which matches get a replay. Results play no part, so the choice flatters nobody."""

import heapq
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arena_leaderboard.text import plural

MAX_REPLAYS = 40


class _Candidate(NamedTuple):
    serial: int
    handle: int
    bots: tuple[int, ...]
    """Only those on the leaderboard."""


def choose_replays(
    matches: Iterable[tuple[int, Sequence[int]]], shown: Sequence[int]
) -> tuple[list[int], str]:
    """The handles of up to `MAX_REPLAYS` matches, in schedule order, and how they were chosen.

    `matches` has each match's handle and entrant ids, in schedule order. `shown` has the ids on
    the leaderboard, best first: if not all fit, the better ones are preferred.
    """
    recent: dict[int, deque[_Candidate]] = {bot: deque(maxlen=MAX_REPLAYS) for bot in shown}
    total = 0
    for total, (handle, table) in enumerate(matches, 1):
        candidate = _Candidate(total, handle, tuple(bot for bot in table if bot in recent))
        for bot in candidate.bots:
            recent[bot].append(candidate)
    chosen = sorted(_spread({match for latest in recent.values() for match in latest}, shown))
    covered = len({bot for match in chosen for bot in match.bots})
    return [match.handle for match in chosen], _note(len(chosen), total, covered, len(recent))


def _spread(candidates: set[_Candidate], shown: Sequence[int]) -> list[_Candidate]:
    """Again and again, take the match that does most for the bots seen least."""
    row = {bot: index for index, bot in enumerate(shown)}
    seen: Counter[int] = Counter()

    def cost(match: _Candidate) -> tuple[int, int, float, int]:
        unseen = [row[bot] for bot in match.bots if not seen[bot]]
        gain = sum(0.5 ** seen[bot] for bot in match.bots)
        return -len(unseen), min(unseen, default=0), -gain, -match.serial

    # A cost only ever rises, so only the cheapest entry needs bringing up to date.
    heap = sorted((cost(match), match) for match in candidates)
    chosen: list[_Candidate] = []
    while heap and len(chosen) < MAX_REPLAYS:
        listed, match = heapq.heappop(heap)
        if listed == cost(match):
            chosen.append(match)
            seen.update(match.bots)
        else:
            heapq.heappush(heap, (cost(match), match))
    return chosen


def _note(chosen: int, total: int, covered: int, bots: int) -> str:
    if not chosen:
        return "No bot on the leaderboard has played a match."
    if chosen == total:
        return "Every rated match is here."
    who = "Every bot" if covered == bots else f"{covered:,} of the {bots:,} bots"
    return (
        f"{chosen} of {plural(total, 'match', 'matches')}: recent ones, spread evenly over the "
        f"bots, whatever the result. {who} on the leaderboard can be seen in at least one."
    )
