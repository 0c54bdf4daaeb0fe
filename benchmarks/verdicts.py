"""The matches that `compare` needs, beside the first release's rule, and its false verdicts.

All figures are counts, so they do not depend on the machine's load. `speed` runs this. Alone, it
takes a number that multiplies the runs, and then any of: simulated, errors, deals and real.
"""

import os
import runpy
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from unittest.mock import patch

import numpy as np

from arena.lab.paired_matches import Evidence, Lineup, PairedMatches
from benchmarks import first_release
from tests.lab import equal_bots
from tests.leaderboard import simulation as sim
from tests.plugged import TOY_GAMES

DEALS = 6000
GAINS = (0, 1), (0, 0.8), (0, 0), (0.15, 0.8), (0.15, 0), (0.3, 0.5), (0.6, 0), (1, 0)
REAL_PAIRS = (
    ("card_counter", "card_counter"),
    ("card_counter", "random"),
    ("card_counter", "challenger"),
    ("challenger", "collector"),
    ("collector", "miser"),
)
RIVALS = "card_counter", "challenger", "collector", "miser"


def by_blocks(rule, samples, seats=4, **settings):
    """The first release bet once on the mean of a deal for each seat."""
    test = rule(seats, **settings)
    for block in samples.reshape(-1, seats).mean(axis=1).tolist():
        test.add(block)
        if test.verdict:
            break
    return test


def report(name, old, new):
    """Each side is a list of finished tests. Returns the ratio of their mean matches."""
    before = np.mean([2 * test.seats * test.samples for test in old])
    now = np.mean([2 * test.samples for test in new])
    verdicts = [test.verdict for test in new]
    usual = max(sorted(set(verdicts)), key=verdicts.count)
    shares = (np.mean([test.verdict == usual for test in side]) for side in (old, new))
    agreed = "{:.0%} and {:.0%}".format(*shares)
    print(f"  {name:36}{before:7,.0f}{now:7,.0f}{now / before:6.2f}   {usual} in {agreed}")
    return now / before


def simulated(rule, rng, runs):
    print(f"Mean matches in {runs} simulated comparisons: first release's rule, today's, ratio")
    ratios = []
    for gain, alike in GAINS:
        drawn = [sim.deal_samples(rng, gain, DEALS, alike) for _ in range(runs)]
        old, new = [by_blocks(rule, each) for each in drawn], list(map(sim.compare, drawn))
        ratios.append(report(f"gain {gain}, alike {alike:.0%}", old, new))
    print(f"  Geometric mean: {geometric_mean(ratios):.2f}")
    for wins in (0.5, 0.6):
        old, new = [], []
        for _ in range(runs):
            won, again, control = (rng.random((3, 3000)) < [[wins], [wins], [0.5]]).astype(float)
            old.append(by_blocks(rule, won - control, 2, margin=0.05))
            new.append(sim.compare((won + again - 1) / 2, 2, reach=0.5))
        report(f"two seats, NEW wins {wins:.0%}", old, new)


def false_share(name, tests):
    false = [test.verdict in ("better", "worse") for test in tests]
    print(f"  {name:36}{np.mean(false):6.1%}  ({sum(false)} of {len(false):,})", flush=True)


def simulated_errors(rule, rng, runs):
    print("False verdicts on equal bots, simulated, at the defaults")
    kinds = {
        "alike 0%": lambda: sim.deal_samples(rng, 0, DEALS),
        "alike 80%": lambda: sim.deal_samples(rng, 0, DEALS, 0.8),
        "strength by seat or opponent": lambda: sim.uneven_samples(rng, DEALS),
        "rare heavy losses": lambda: rng.choice([0.25, -3], DEALS, p=[12 / 13, 1 / 13]),
    }
    for name, draw in kinds.items():
        false_share(name, (sim.compare(draw()) for _ in range(runs)))
    old = (by_blocks(rule, kinds["alike 0%"]()) for _ in range(runs))
    false_share("alike 0%, first release's rule", old)
    shared = (sim.compare(sim.uneven_samples(rng, DEALS, 4)) for _ in range(runs // 2))
    false_share("if four deals shared a table", shared)


def replayed(lineup, played, picks):
    evidence = Evidence(lineup, None, None)
    for pick in picks.tolist():
        evidence.add(*played[pick])
        if evidence.test.verdict:
            break
    return evidence.test


def real_deals(rule, rng, folder, deals, runs):
    print(f"Mean matches in {runs} comparisons, drawn from {deals} real deals of Startups a pair")
    ratios = []
    with equal_bots.workspace(folder) as space:
        config, pool = space.config(), space.pool()
        for pair in REAL_PAIRS:
            rivals = [name for name in RIVALS if name not in pair][:2]
            new, old, *rest = (space.contender(f"sample:{n}", "startups") for n in (*pair, *rivals))
            lineup = Lineup(new, old, [old, *rest], 4)
            paired = PairedMatches(config, lineup, "verdicts", "", fast=True)
            played = list(paired.play(pool, range(deals if new != old else 20)))
            gains = np.array([b.place(deal.seat) - a.place(deal.seat) for deal, (a, b) in played])
            drawn = rng.integers(len(played), size=(runs, DEALS))
            before = [by_blocks(rule, gains[picks]) for picks in drawn]
            now = [replayed(lineup, played, picks) for picks in drawn]
            ratios.append(report(f"{pair[0]}, {pair[1]}: {gains.mean():+.2f}", before, now))
    print(f"  Geometric mean: {geometric_mean(ratios):.2f}")


def real_errors(folder, runs, matches=200):
    print(f"False verdicts on equal bots, in real comparisons of up to {matches} matches")
    for name in equal_bots.pairs(folder):
        false_share(name, equal_bots.comparisons(folder, name, runs, matches=matches, fast=True))


def verdicts(scale=1, parts=("simulated", "errors", "deals", "real")):
    with first_release.source() as folder:
        rule = runpy.run_path(folder / "leaderboard/arena_leaderboard/sequential.py")["Comparison"]
    sys.path.append(str(TOY_GAMES))
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, PYTHONPATH=str(TOY_GAMES)):
        for part in parts:
            rng, folder = np.random.default_rng(1), Path(name)
            {
                "simulated": partial(simulated, rule, rng, 100 * scale),
                "errors": partial(simulated_errors, rule, rng, 200 * scale),
                "deals": partial(real_deals, rule, rng, folder, 300 * scale, 40 * scale),
                "real": partial(real_errors, folder, 15 * scale),
            }[part]()


if __name__ == "__main__":
    verdicts(*map(int, sys.argv[1:2]), *[sys.argv[2:]] * (len(sys.argv) > 2))
