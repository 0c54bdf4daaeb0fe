"""Stored seats as the arrays that ratings are made from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.model.repeats import Repeats
from arena.store.database import Database
from arena_leaderboard.results import Results
from arena_leaderboard.standings import MeanUsage
from arena_protocol.games.base import Objective

Seats = tuple[NDArray[np.int64], NDArray[np.float64]]
"""For each seat: `_FACTS`, and its score."""
_FACTS = (
    "version_id * 512 + (fault IS 'no_move') * 256 + rank * 4 + (seat = 0) * 2 + (fault NOT NULL)"
)


def read_seats(database: Database, query: str, *, trust_faults: bool) -> Seats:
    """`query` lacks only its columns.

    They come as two texts. Python makes an object for each row, and waits for its other threads.
    """
    score = "score" if trust_faults else "CASE WHEN fault IS NULL THEN score END"
    with database.frozen():
        # SQLite keeps a subquery's order for group_concat: https://sqlite.org/optoverview.html.
        (texts,) = database.rows(
            "SELECT group_concat(facts), group_concat(CASE WHEN score = CAST(score AS INTEGER) "
            "THEN CAST(score AS INTEGER) END) "
            f"FROM (SELECT {_FACTS} AS facts, {score} AS score {query})"
        )
        facts, whole = (np.fromstring(text or "", np.int64, sep=",") for text in texts)
        if len(whole) == len(facts):
            return facts, whole.astype(np.float64)
        scores = database.rows(f"SELECT {score} {query}")  # A text would round a fraction.
    return facts, np.array([score for (score,) in scores], np.float64)


def results_of(
    pages: Iterable[Seats], barred: Sequence[int], objective: Objective, repeats: Repeats
) -> Results:
    none = np.zeros(0, np.int64), np.zeros(0)
    facts, scores = map(np.concatenate, zip(none, *pages, strict=True))
    starts = np.flatnonzero(facts & 2)
    players, faults = facts >> 9, (facts & 1).astype(bool)
    results = Results(
        np.diff(starts, append=len(facts)),
        players,
        facts >> 2 & 63,
        faults,
        _filled(scores, players, faults),
        objective=objective,
        no_moves=(facts & 256).astype(bool),
    )
    kept = ~np.logical_or.reduceat(np.isin(players, barred), starts)
    if repeats.count:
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
