"""The figures on comparisons in docs/ratings.md, from simulated four-seat blocks."""

from collections import Counter

import numpy as np

from arena_leaderboard.sequential import DEFAULT_BUDGET
from tests.leaderboard import simulation as sim

RUNS = 1000


def measure(rng, gain, alike, **settings):
    runs = [
        sim.compare(sim.block_samples(rng, gain, DEFAULT_BUDGET, alike), **settings)
        for _ in range(RUNS)
    ]
    verdicts = Counter(run.verdict for run in runs)
    shares = [
        f"{name} {verdicts[name] / RUNS:6.1%}" for name in ("better", "worse", "same", "undecided")
    ]
    blocks = np.median([run.samples for run in runs])
    print(f"gain {gain:4}, alike {alike:4.0%}:", *shares, f"median {blocks:.0f} blocks", settings)


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    for gain, alike in ((0, 0), (0, 0.8), (0, 0.99), (0.05, 0), (0.15, 0), (0.15, 0.8), (0.6, 0)):
        measure(rng, gain, alike)
    measure(rng, 0, 0, margin=0)
