"""Stored seats as the arrays that ratings are made from."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.model.repeats import Repeats
from arena_leaderboard.results import Results
from arena_leaderboard.standings import MeanUsage
from arena_protocol.games.base import Objective

_SEAT = np.dtype([("facts", np.int64), ("score", np.float64), ("line", np.int64)])


def seat_columns(*, trust_faults: bool) -> str:
    """Few numbers for each seat: a Python object for every column would take far longer."""
    score = "score" if trust_faults else "CASE WHEN fault IS NULL THEN score END"
    return (
        "version_id * 512 + (fault IS 'no_move') * 256 + rank * 4 + (seat = 0) * 2 "
        f"+ (fault IS NOT NULL), {score}, "
        "CASE seat WHEN 0 THEN coalesce(line, position) ELSE 0 END"
    )


def results_of(
    pages: Iterable[list[Any]],
    barred: Sequence[int],
    objective: Objective,
    read_repeats: Callable[[], Repeats],
) -> Results:
    seats = np.concatenate([np.zeros(0, _SEAT), *(np.array(page, _SEAT) for page in pages)])
    starts = np.flatnonzero(seats["facts"] & 2)
    players, faults = seats["facts"] >> 9, (seats["facts"] & 1).astype(bool)
    results = Results(
        np.diff(starts, append=len(seats)),
        players,
        seats["facts"] >> 2 & 63,
        faults,
        _filled(seats["score"].copy(), players, faults),
        objective=objective,
        no_moves=(seats["facts"] & 256).astype(bool),
    )
    lines = np.sort(seats["line"][starts])
    del seats
    kept = ~np.logical_or.reduceat(np.isin(players, barred), starts)
    if (lines[1:] == lines[:-1]).any() and (repeats := read_repeats()).count:
        listed: dict[tuple[int, ...], int] = {}
        exact, times = np.zeros(len(starts), bool), np.ones(len(starts), np.int64)
        for match, (start, size) in enumerate(zip(starts, results.sizes, strict=True)):
            seating = tuple(players[start : start + size].tolist())
            if repeats.is_copied(seating):
                if (first := listed.setdefault(seating, match)) != match:
                    kept[match] = False
                    times[first] += 1
                exact[match] = repeats.is_exact(seating)
        results = replace(results, exact=exact, times=times)
    return results if kept.all() else results.only(kept)


def with_usage(results: Results, totals: Sequence[Any]) -> Results:
    """`totals` has a row for each player that asked a model: its id, calls, tokens and cost."""
    played = results.played() if totals else Counter[int]()
    usage = {
        id: MeanUsage(calls / count, read / count, written / count, cost and cost / count)
        for id, calls, read, written, cost in totals
        if (count := played[id])
    }
    return replace(results, usage=usage)


def _filled(
    scores: NDArray[np.float64], players: NDArray[np.int64], faults: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """A score that was lost is the lowest there is after a fault, and else its bot's mean."""
    lost = np.isnan(scores)
    if lost.any():
        scores[lost & faults] = np.nan_to_num(np.fmin.reduce(scores))
        known = ~np.isnan(scores)
        sums, counts = np.bincount(players, np.nan_to_num(scores)), np.bincount(players, known)
        scores[~known] = (sums / np.maximum(counts, 1))[players[~known]]
    return scores
