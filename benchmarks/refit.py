"""What the live ladder's refit costs as versions pile up: the part `refit` of `make bench`.

A refit is the fit, the doubts about all who are shown, and the next batch's tables. The rows of the
leaderboard have a fit of their own. Each case has a process, which loads only what these need.
"""

import json
import os
import pickle
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import NamedTemporaryFile

import numpy as np

from arena.live.ladder import Refits
from arena.model.repeats import Repeats
from arena.tournament.further import further_tables
from arena.tournament.plan import Plan
from arena_leaderboard.ranking import Strengths, current_ids
from tests.leaderboard import simulation as sim

MATCHES, TABLES, TURNS = 20_000, 25, 3


def for_score(rng, *sizes):
    results, entrants = sim.ladder_history(rng, *sizes)
    return replace(results, objective="score", scores=rng.normal(-results.ranks)), entrants


# Each is compared with the first of its group.
GROUPS = [
    {
        "300 bots, 300 versions": (sim.ladder_history, 300, 1, MATCHES),
        "300 bots, 3,000 versions": (sim.ladder_history, 300, 10, MATCHES),
        "300 bots, 30,000 versions, 10 x the matches": (sim.ladder_history, 300, 100, 10 * MATCHES),
    },
    {
        "For a score, 300 versions": (for_score, 300, 1, MATCHES),
        "For a score, 3,000 versions": (for_score, 300, 10, MATCHES),
    },
    {
        "Random tables, 300 versions": (sim.random_meetings, 300, 300, MATCHES),
        "Random tables, 3,000 versions, 300 shown": (sim.random_meetings, 3000, 300, MATCHES),
        "Random tables, 3,000 versions, all shown": (sim.random_meetings, 3000, 3000, MATCHES),
    },
]


def choose(refits, results, ids):
    found, plan = refits.fresh(results, ids), Plan(tuple(ids), (None,) * len(ids), (4,), None)
    tables = further_tables(plan, found, Repeats(), found.doubt(ids), TABLES, bytes(32))
    assert len(tables) == TABLES
    return found


def serve(file):
    """For each line of input: a first refit, one after another batch, and the rows after it."""
    results, entrants = pickle.loads(Path(file).read_bytes())
    numbers, ids = np.arange(len(results.sizes)), current_ids(entrants)
    before = results.only(numbers < len(numbers) - 4 * TABLES)
    for _ in sys.stdin:
        refits, clock = Refits(), [time.process_time()]
        earlier = choose(refits, replace(before), ids)
        clock.append(time.process_time())
        choose(refits, replace(results), ids)
        clock.append(time.process_time())
        Strengths(replace(results), ids, earlier).standings(entrants, all_versions=False)
        clock.append(time.process_time())
        peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        print(json.dumps([*np.diff(clock), peak]), flush=True)
        del earlier


def start(simulate, *sizes):
    with NamedTemporaryFile() as file:
        Path(file.name).write_bytes(pickle.dumps(simulate(np.random.default_rng(0), *sizes)))
        child = subprocess.Popen(
            [sys.executable, "-m", "benchmarks.refit", file.name],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # As the command does.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        turn(child)  # Loads the file, and warms up.
    return child


def turn(child):
    print(file=child.stdin, flush=True)
    return json.loads(child.stdout.readline())


def refit():
    print(f"Refit of {MATCHES:,} matches. Median of {TURNS}, and its ratio to the group's first.")
    print("| Case | CPU s: first refit | After a batch | The leaderboard's rows | Peak MB |")
    for group in GROUPS:
        children = [start(*case) for case in group.values()]
        # Taking turns spreads any drift of the machine over all of them.
        turns = np.array([[turn(child) for child in children] for _ in range(TURNS)])
        for at, (name, child) in enumerate(zip(group, children, strict=True)):
            child.communicate()
            ratios = turns[:, at] / turns[:, 0]
            figures = zip(turns[:, at].T, ratios.T, (2, 2, 2, 0), strict=True)
            cells = (f"{median(own):.{n}f} ({median(ratio):.1f} x)" for own, ratio, n in figures)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
