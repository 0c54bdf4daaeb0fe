"""The arena's throughput beside its peers', as ratios within one run. Use an idle machine.

Arguments choose among the parts that `main` lists. The default is all.
"""

import os
import platform
import random
import sys
import time
from statistics import median

from arena_protocol.games.startups import GAME, sample_round
from benchmarks.match_cost import fast, preload, rated, tournament
from benchmarks.rivals import PEERS, install_peers, peer, psyleague
from benchmarks.scale import endurance, history
from benchmarks.verdicts import verdicts
from benchmarks.versions import versions

CORES = sorted(os.sched_getaffinity(0))[:2]
ROUNDS = 4
TRIALS = 3
ARENA_SERIES = 1000


def kaggle(series=5):
    return ROUNDS * series / float(peer(PEERS / "kaggle_startups.py", series).split()[-1])


def bare_pipes(series=150):
    return ROUNDS * series / float(peer(PEERS / "bare_referee.py", series, python=sys.executable))


def playouts(rounds=20_000):
    """Whole rounds through the public SDK: sample the hidden cards, play out, and score."""
    options = {option.name: option.default for option in GAME.options}
    view, rng = GAME.deal(4, options, bytes(32)).view(0), random.Random(0)
    began = time.perf_counter()
    for _ in range(rounds):
        table = sample_round(view, rng)
        table.playout(rng)
        table.order()
    return rounds / (time.perf_counter() - began)


def throughput():
    one, two = CORES[:1], CORES
    measures = {
        "arena, two cores": (two, lambda: ROUNDS * 1000 / tournament(ARENA_SERIES).wall),
        "arena, one core": (one, lambda: ROUNDS * 1000 / tournament(ARENA_SERIES).wall),
        "arena, Fund (matches/s)": (two, lambda: 1000 / tournament(400, "fund").wall),
        "bare pipes, two cores": (two, bare_pipes),
        "bare pipes, one core": (one, bare_pipes),
        "SDK playouts, one core": (one, playouts),
    }
    if install_peers():
        measures["psyleague"] = two, lambda: ROUNDS * 1000 / psyleague().wall
        measures["kaggle-environments"] = one, kaggle
    samples = {name: [] for name in measures}
    for _ in range(TRIALS):  # Taking turns spreads any drift of the machine over all of them.
        for name, (cores, measure) in measures.items():
            os.sched_setaffinity(0, cores)
            samples[name].append(measure())
    os.sched_setaffinity(0, CORES)
    rate = {name: median(values) for name, values in samples.items()}
    print(f"Rounds a second: median of {TRIALS} (lowest to highest)")
    for name, values in samples.items():
        print(f"  {name:26}{rate[name]:9,.1f}  ({min(values):,.1f} to {max(values):,.1f})")
    rate["bare pipes"] = max(rate["bare pipes, two cores"], rate["bare pipes, one core"])
    pairs = [("arena, two cores", other) for other in ("psyleague", "kaggle-environments")]
    pairs += [("arena, two cores", "bare pipes"), ("arena, two cores", "arena, one core")]
    for ours, other in [*pairs, ("SDK playouts, one core", "bare pipes")]:
        ratio = f"{rate[ours] / rate[other]:.2f} x" if other in rate else "not measured"
        print(f"  {ours} / {other}: {ratio}")


def main():
    parts = {
        part.__name__: part
        for part in (throughput, rated, fast, preload, verdicts, history, versions, endurance)
    }
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"Unknown part {unknown.pop()!r}. Choose from: {', '.join(parts)}.")
    os.sched_setaffinity(0, CORES)
    print(f"{platform.platform()}, Python {platform.python_version()}, {len(CORES)} cores")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
