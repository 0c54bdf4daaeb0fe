"""The manual's figures from real, sandboxed play: identical bots, and settling.

Arguments choose among the parts: identical and settling. The default is both.
"""

import sys
import tempfile
from collections import Counter
from contextlib import closing
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np

from arena.store.home import Home
from arena_leaderboard.ranking import APART_ERRORS, doubt
from arena_leaderboard.ratings.converged import fit
from arena_leaderboard.results import Results
from benchmarks.scale import arena_with
from tests.command import Command

COPIES = [f"copy{number}" for number in range(12)]
FIELDS = 20
SETTLING_SEEDS = 3


def results_of(arena, tournament=None):
    with closing(Home(arena.home)) as home:
        return home.store.matches.results(1, tournament)


def window(results, start, count):
    seats = slice(4 * start, 4 * (start + count))
    parts = results.players, results.ranks, results.faults
    return Results(results.sizes[start : start + count], *(part[seats] for part in parts))


def identical():
    """One long tournament of copies, cut into separate fields."""
    with arena_with(COPIES) as arena:
        arena.run("tournament", *COPIES, "--rounds", 1, "--repeats", 2, "--seed", "identical")
        results = results_of(arena)
    size, apart = len(results.sizes) // FIELDS // 4 * 4, Counter()
    for field in range(FIELDS):
        fitted = fit(window(results, field * size, size))
        gap, error = fitted.gaps(fitted.players.tolist())
        for pair in combinations(range(len(COPIES)), 2):
            apart[bool(abs(gap[pair]) > APART_ERRORS * error[pair])] += 1
    print(
        f"Identical bots told apart: {apart[True] / apart.total():.1%} of {apart.total():,} pairs "
        f"({FIELDS} fields of {len(COPIES)} copies, {size} matches each)"
    )


def settling():
    """The sample bots, until settled: with chosen batches, and with whole passes."""
    chosen, uniform = [], []
    for seed in range(SETTLING_SEEDS):
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            arena = Command(Path(one))
            said = arena.run("tournament", "--until-settled", "--seed", seed).stderr
            assert "The ranks are settled" in said, said
            chosen.append(arena.stored_matches())
            arena, passes = Command(Path(other)), 0
            while len(uniform) <= seed:
                passes += 1
                arena.run("tournament", "--repeats", 5, "--seed", f"{seed}/{passes}")
                results = results_of(arena)
                ids = np.unique(results.players).tolist()
                looks = range(len(results.sizes) - 240, len(results.sizes) + 1, 60)
                uniform += [n for n in looks if not any(doubt(window(results, 0, n), ids))][:1]
    print(f"Matches until settled: {chosen} with chosen batches, {uniform} with whole passes")
    print(f"Saved: {1 - fmean(chosen) / fmean(uniform):.0%}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("identical", "settling"):
        {"identical": identical, "settling": settling}[name]()
