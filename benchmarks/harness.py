"""What the benchmarks share: choosing parts, a home of copies, and timing contestants in turns."""

import ctypes
import os
import resource
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from arena.bots.samples import sample_path
from tests.command import Command

_PR_SET_CHILD_SUBREAPER = 36


def run_parts(*parts):
    """Run those that the command line names, or all."""
    by_name = {part.__name__: part for part in parts}
    if unknown := set(sys.argv[1:]) - by_name.keys():
        sys.exit(f"Unknown part {unknown.pop()!r}. Choose from: {', '.join(by_name)}.")
    for name in sys.argv[1:] or by_name:
        by_name[name]()


@contextmanager
def arena_with(names, game="startups"):
    """A new home with a copy of the random sample under each name."""
    with tempfile.TemporaryDirectory() as folder:
        arena = Command(Path(folder))
        arena.cold = True  # Start-up is part of what is measured.
        scripts = [arena.write(f"{name}.py", sample_path("random").read_text()) for name in names]
        arena.run("submit", *scripts, "--game", game, "--no-check")
        yield arena


class Cost(NamedTuple):
    """Milliseconds for a match: on the clock, and of CPU in all processes."""

    wall: float
    cpu: float


def cost(work, matches):
    def clocks():
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    # A fork server may outlive its worker by a moment. Its time counts only if someone here waits.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    others, before = psutil.Process().children(), clocks()
    work()
    while orphans := [each for each in psutil.Process().children() if each not in others]:
        os.waitpid(orphans[0].pid, 0)
    return Cost(
        *((now - then) * 1000 / matches for then, now in zip(before, clocks(), strict=True))
    )


def in_turns(measures, trials):
    """Print each one's cost, and how many times cheaper the first is than each of the others."""
    samples = {name: [] for name in measures}
    for _ in range(trials):  # Taking turns spreads any drift of the machine over all of them.
        for name, measure in measures.items():
            samples[name].append(measure())
    middle = {name: Cost(*map(median, zip(*each, strict=True))) for name, each in samples.items()}
    first, ours = next(iter(middle.items()))
    print(f"Median of {trials}. The last column is how many times faster the first row is.")
    print("| Contestant | Matches a second | Lowest to highest | CPU ms a match | Ratio |")
    for name, each in samples.items():
        wall, cpu = middle[name]
        spread = f"{1000 / max(each).wall:.3g} to {1000 / min(each).wall:.3g}"
        ratio = "" if name == first else f"{wall / ours.wall:.1f}"
        print(f"| {name} | {1000 / wall:.3g} | {spread} | {cpu:,.0f} | {ratio} |", flush=True)
