"""`leaderboard` on a ladder of 2,000 versions, beside the first release. `speed` runs this."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import first_release
from tests.leaderboard import simulation as sim

VERSIONS, TRIALS = 2000, 2
LADDERS = (100, 20_000, 0.02), (100, 100_000, 0), (2000, 20_000, 0.02)
"""Bots, matches, and the share of versions that always crash, which take a fit more passes."""
NOW = [sys.executable, "-P", "-m", "arena"]


def invent_home(first, home, bots, matches, broken):
    """A home of the first release, in which a bot's versions followed one another in time."""
    table = "miser", "random", "collector", "challenger"
    words = "tournament", *table, "--repeats", "1", "--rounds", "1", "--home", home
    subprocess.run([*first, *words], check=True, capture_output=True)
    rng, each, skipped = np.random.default_rng(0), VERSIONS // bots, 100
    skills = (rng.normal(25, 3, (bots, 1)) + rng.normal(0.1, 0.5, (bots, each)).cumsum(1)).ravel()
    # Each bot is resubmitted at its own pace, so the versions form one long chain.
    seated = np.array([rng.choice(bots, 4, replace=False) for _ in range(matches)])
    age = np.arange(matches)[:, None] / matches * each + rng.uniform(-0.5, 0.5, bots)[seated]
    tables = seated * each + age.astype(int).clip(0, each - 1)
    played = sim.play(rng, skills, tables, fault_rates=1.0 * (rng.random(VERSIONS) < broken))
    with closing(sqlite3.connect(home / "arena.db")) as database, database:
        ((start,),) = database.execute("SELECT max(position) + 1 FROM match")
        database.executemany(
            "INSERT INTO bot (id, name, key, sample) VALUES (?, ?, ?, 0)",
            [(skipped + n, f"bot{n}", f"bot{n}") for n in range(bots)],
        )
        database.executemany(
            "INSERT INTO version VALUES (?, ?, ?, ?, '{}', '', 0)",
            [(skipped + n, skipped + n // each, n % each + 1, f"{n:064}") for n in range(VERSIONS)],
        )
        database.executemany(
            "INSERT INTO enrolment VALUES (?, 'startups', ?, 0, NULL, NULL)",
            [(skipped + n, skipped + (n + 1) * each - 1) for n in range(bots)],
        )
        database.executemany(
            "INSERT INTO match VALUES (?, ?, 1, 1, 1, x'', NULL, NULL)",
            [(start + n, f"{n:012}") for n in range(matches)],
        )
        seats = enumerate(seat for match in sim.matches_of(played) for seat in match)
        database.executemany(
            "INSERT INTO result VALUES (?, ?, ?, NULL, ?, iif(?, 'crash', NULL))",
            [(start + n // 4, n % 4, skipped + player, *rest) for n, (player, *rest) in seats],
        )


# A child's peak memory is never below its parent's, so a small process starts the command.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)
"""


def refit(program, home, *flags):
    """CPU seconds, peak MB and the output of a leaderboard that has nothing cached."""
    shutil.rmtree(home / "cache", ignore_errors=True)
    command = [sys.executable, "-c", _METER, *program, "leaderboard", "--home", home, *flags]
    env = os.environ | {"COLUMNS": "80", "PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    return *map(float, done.stderr.split()[-2:]), done.stdout


def largest_difference(old, new):
    """Among the real numbers. All else, ranks and their intervals included, must be equal."""
    if isinstance(old, dict):
        return max(largest_difference(old[key], new[key]) for key in old)
    if isinstance(old, list):
        return max(largest_difference(*pair) for pair in zip(old, new, strict=True))
    if isinstance(old, float):
        return abs(old - new)
    assert old == new, (old, new)
    return 0


def versions():
    print(f"leaderboard after new results: {VERSIONS:,} versions, simulated matches")
    print(f"CPU seconds, mean of {TRIALS}, and peak memory")
    with first_release.command() as first:
        for bots, matches, broken in LADDERS:
            with tempfile.TemporaryDirectory() as folder:
                sides = (first, Path(folder, "old")), (NOW, Path(folder, "new"))
                invent_home(*sides[0], bots, matches, broken)
                shutil.copytree(sides[0][1], sides[1][1])
                # This also migrates the copy, which is not to be timed.
                rows = [json.loads(refit(*side, "--all", "--json")[2]) for side in sides]
                apart = largest_difference(*rows)
                assert len(rows[0]) > VERSIONS and apart < 1e-5
                trials = [[refit(*side)[:2] for side in sides] for _ in range(TRIALS)]
            (old, old_mb), (new, new_mb) = (
                map(fmean, zip(*side, strict=True)) for side in zip(*trials, strict=True)
            )
            print(
                f"  {bots:,} bots, {matches:,} matches, {broken:.0%} of versions broken:\n"
                f"    first release {old:.2f} s, {old_mb:.0f} MB; "
                f"now {new:.2f} s, {new_mb:.0f} MB; {old / new:.1f} x faster. "
                f"Same ranks and intervals; ratings within {apart:.0e}"
            )


if __name__ == "__main__":
    versions()
