"""The matches that `compare` needs, how well it foresees them, and its false verdicts.

Only `dry_runs` depends on the machine. Arguments choose among the parts at the end of this file.
The default is all.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from itertools import product
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

from arena_leaderboard.sequential import SequentialTest
from benchmarks.harness import arena_with, run_parts
from tests.lab import equal_bots
from tests.lab.table import sdk_bot
from tests.leaderboard import simulation as sim
from tests.leaderboard.test_sequential import rare_losses, scored
from tests.plugged import TOY_GAMES

DEALS = 6000
GAINS = (0, 0.8), (0, 0), (0.15, 0.8), (0.15, 0), (0.3, 0.5), (0.6, 0), (1, 0)


def report(name, tests):
    ((usual, count),) = Counter(test.verdict for test in tests).most_common(1)
    matches = fmean(2 * test.samples for test in tests)
    print(f"  {name:36}{matches:7,.0f}   {usual} in {count / len(tests):.0%}", flush=True)


def needed(runs=100):
    rng = np.random.default_rng(1)
    print(f"Mean matches in {runs} simulated comparisons")
    for gain, alike in GAINS:
        tests = [sim.compare(sim.deal_samples(rng, gain, DEALS, alike)) for _ in range(runs)]
        report(f"gain {gain}, alike {alike:.0%}", tests)
    for wins in (0.5, 0.6):
        deals = (rng.random((runs, 2, 3000)) < wins).mean(axis=1) - 0.5
        report(f"two seats, NEW wins {wins:.0%}", [sim.compare(d, 2, reach=0.5) for d in deals])


def advice_and_truth(rng, gain, alike, stops):
    """For each stop at which it is undecided: the deals advised, and those that it then took."""
    test, advised = SequentialTest(4, budget=10**9), {}
    while not test.verdict:
        for sample in sim.deal_samples(rng, gain, 50, alike).tolist():
            test.add(sample)
        if test.samples in stops and not test.verdict:
            advised[test.samples] = test.deals_to_come(0.5, 0.9)
    return test, {stop: (*advice, test.samples - stop) for stop, advice in advised.items()}


def more(runs=600, stops=(50, 250, 1000)):
    rng, found = np.random.default_rng(1), {}
    print(f"Advice of undecided runs, in {runs} simulated comparisons that go on to a verdict")
    for _ in range(runs):
        gain, alike = rng.choice([0, 0.05, 0.1, 0.2]), rng.choice([0, 0.5, 0.8])
        test, outcomes = advice_and_truth(rng, gain, alike, stops)
        found.setdefault("equal", []).extend([test] * int(gain == 0))
        for stop, outcome in outcomes.items():
            for key in (f"after {2 * stop:5,} matches", f"true gain {gain:g}"):
                found.setdefault(key, []).append(outcome)
    equal = found.pop("equal")
    print(f"  {'':24}cases  advised   needed  within it  within the next budget")
    for key, outcomes in sorted(found.items()):
        likely, enough, took = 2 * np.array(outcomes).T
        medians = f"{np.median(likely):9,.0f}{np.median(took):9,.0f}"
        shares = f"{np.mean(took <= likely):11.0%}{np.mean(took <= enough):8.0%}"
        print(f"  {key:24}{len(took):5}{medians}{shares}")
    false_share("false verdicts on equal bots", equal)


def false_share(name, tests):
    false = [test.verdict in ("better", "worse") for test in tests]
    print(f"  {name:36}{np.mean(false):6.1%}  ({sum(false)} of {len(false):,})", flush=True)


def errors(runs=1000):
    rng = np.random.default_rng(1)
    print("False verdicts on equal bots, simulated, at the defaults")
    kinds = {
        "alike 0%": lambda: sim.deal_samples(rng, 0, DEALS),
        "alike 80%": lambda: sim.deal_samples(rng, 0, DEALS, 0.8),
        "strength by seat or opponent": lambda: sim.uneven_samples(rng, DEALS),
        "rare heavy losses": lambda: rng.choice([0.25, -3], DEALS, p=[12 / 13, 1 / 13]),
    }
    for name, draw in kinds.items():
        false_share(name, (sim.compare(draw()) for _ in range(runs)))
    shared = (sim.compare(sim.uneven_samples(rng, DEALS, 4)) for _ in range(runs // 2))
    false_share("if four deals shared a table", shared)


def scores(runs=100, deals=1000):
    rng = np.random.default_rng(1)
    print(f"Games for score: false verdicts on equal bots, in up to {deals:,} deals")
    kinds = {
        "heavy tails": lambda: scored(*rng.standard_t(2.2, (2, deals))),
        "a loss of 14 in 1 deal of 15": lambda: scored(rare_losses(rng, 15, deals)),
        "99 in 100, as the lowest score": lambda: scored(rare_losses(rng, 100, deals), lowest=-99),
        "99 in 100, and none is declared": lambda: scored(rare_losses(rng, 100, deals)),
    }
    for name, run in kinds.items():
        false_share(name, (run() for _ in range(runs)))


def real_errors(runs=60, matches=200):
    print(f"False verdicts on equal bots, in real comparisons of up to {matches} matches")
    sys.path.append(str(TOY_GAMES))
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, PYTHONPATH=str(TOY_GAMES)):
        for pair in equal_bots.pairs(Path(name)):
            tests = equal_bots.comparisons(Path(name), pair, runs, matches=matches, fast=True)
            false_share(pair, tests)


def dry_runs(seconds=15):
    print("The dry run's seconds, and those of the whole command, for a budget that is all used")
    source = sdk_bot('return turn.random.choice(turn.legal[: turn.params.get("first", 6)])')
    commands = {
        "compare": ["compare", "new.py", "old.py"],  # They play alike, so there is no verdict.
        "tune": ["tune", "new.py", "--range", "first=1:6", "--confirm", 2],
    }
    with arena_with(["rival"]) as arena:
        arena.write("new.py", source), arena.write("old.py", f"{source}# A copy.")
        for (name, words), mode in product(commands.items(), ([], ["--fast"])):
            words = [*words, "--against", "rival", "miser", "card_counter", "--margin", 0, *mode]
            found = arena.json(*words, "--dry-run")
            each = found["likely_seconds"] / found["matches"]
            matches, began = 2 * round(seconds / each / 2), time.monotonic()
            assert arena.json(*words, "--matches", matches)["matches"] == matches
            took = time.monotonic() - began
            label = " ".join([name, *mode])
            print(f"  {label:16}{matches:7,} matches{matches * each:6.1f}{took:6.1f}", flush=True)


if __name__ == "__main__":
    run_parts(needed, more, errors, scores, real_errors, dry_runs)
