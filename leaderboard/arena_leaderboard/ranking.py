"""From results to ranks, and how sure those ranks are."""

from collections.abc import Sequence

import numpy as np

from arena_leaderboard.ratings.converged import fit
from arena_leaderboard.results import Results
from arena_leaderboard.standings import (
    PROVISIONAL_MATCHES,
    Entrant,
    Predecessor,
    Standing,
    conservative_score,
)

APART_ERRORS = 2.1
"""Two bots are told apart when their mus differ by this many standard errors.

The errors are estimates too, and at 1.96 identical bots were told apart in 6 to 7% of pairs.
"""
SETTLED_ERRORS = 3.0
"""Stricter, since a run that looks after every batch would otherwise stop on a lucky streak."""
LEVEL_MARGIN = 0.5
"""Bots surely this close in mu, about 0.1 of a place at four seats, are settled as level."""


def standings(
    results: Results, entrants: Sequence[Entrant], *, all_versions: bool = False
) -> list[Standing]:
    """Best first. Every result counts, but only the versions shown are ranked."""
    fitted = fit(results)
    seated = np.searchsorted(fitted.players, results.players)

    def totals(by_seat: np.ndarray) -> dict[int, int]:
        sums = np.bincount(seated, by_seat, len(fitted.players)).astype(np.int64)
        return dict(zip(fitted.players.tolist(), sums.tolist(), strict=True))

    matches, places = totals(np.ones(len(seated))), totals(results.ranks)
    wins, faults = totals((results.ranks == 1) & ~results.faults), totals(results.faults)
    draws: dict[int, int] = {}
    if (results.sizes == 2).all():
        draws = totals(np.repeat(results.ranks[::2] == results.ranks[1::2], 2))

    rated = [entrant for entrant in entrants if entrant.id in matches]
    rating = {entrant.id: fitted.rating(entrant.id) for entrant in rated}
    score = {player: conservative_score(*pair) for player, pair in rating.items()}
    predecessors: dict[int, Predecessor | None] = {}
    latest: dict[str, Predecessor] = {}
    for entrant in sorted(rated, key=lambda entrant: entrant.version):
        predecessors[entrant.id] = latest.get(entrant.name)
        latest[entrant.name] = Predecessor(entrant.label, *rating[entrant.id], score[entrant.id])

    shown = [entrant for entrant in rated if all_versions or entrant.current]
    shown.sort(key=lambda entrant: (-score[entrant.id], entrant.name, -entrant.version))
    gap, error = fitted.gaps([entrant.id for entrant in shown])
    stronger = gap > np.multiply(error, APART_ERRORS, out=error)
    above, below = stronger.sum(axis=0).tolist(), stronger.sum(axis=1).tolist()
    return [
        Standing(
            id=entrant.id,
            bot=entrant.name,
            version=entrant.version,
            current=entrant.current,
            rank=row + 1,
            rank_low=min(row, above[row]) + 1,
            rank_high=max(row + 1, len(shown) - below[row]),
            mu=rating[entrant.id][0],
            sigma=rating[entrant.id][1],
            score=score[entrant.id],
            matches=matches[entrant.id],
            wins=wins[entrant.id],
            mean_place=places[entrant.id] / matches[entrant.id],
            faults=faults[entrant.id],
            provisional=matches[entrant.id] < PROVISIONAL_MATCHES,
            like_next=row + 1 < len(shown) and not stronger[row, row + 1],
            predecessor=predecessors[entrant.id],
            draws=draws.get(entrant.id),
            waiting=entrant.waiting,
        )
        for row, entrant in enumerate(shown)
    ]


def doubt(results: Results, ids: Sequence[int]) -> list[float]:
    """How much each one's rank among `ids` would gain from more matches, from 0 to 1.

    It is 1 for a provisional or unplayed version, and 0 for one that is told apart from, or level
    with, each of the others. All zero means settled.
    """
    fitted = fit(results)
    matches = dict(zip(*np.unique(results.players, return_counts=True), strict=True))
    known = sorted({player for player in ids if matches.get(player, 0) >= PROVISIONAL_MATCHES})
    gap, error = fitted.gaps(known)
    distance = np.abs(gap)
    undecided = (distance <= SETTLED_ERRORS * error) & (
        distance + APART_ERRORS * error > LEVEL_MARGIN
    )
    # Each open pair counts by how easily its order could be wrong, and falls mostly on the one
    # of the two that is less well known.
    np.fill_diagonal(error, np.inf)
    closeness = np.exp(-((distance / error) ** 2) / 2)
    variance = np.array([fitted.rating(player)[1] ** 2 for player in known])
    share = variance[:, None] / (variance[:, None] + variance)
    need = (undecided * closeness * share).sum(axis=1)
    weights = dict(zip(known, (need / (1 + need)).tolist(), strict=True))
    return [weights.get(player, 1.0) for player in ids]
