"""Kills tournaments while matches are being played, and compares each with an unbroken run."""

import argparse
import multiprocessing
import os
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from arena.play.pool import usable_cores
from tests import warm
from tests.command import Command
from tests.tournament.kills import WAYS, family, history, kill

FIELD = "miser", "random", "collector"
PLAY = "tournament", *FIELD, "--seats", 3, "--rounds", 1, "--repeats", 100, "--seed", "soak"
FORK = multiprocessing.get_context("fork")


class Forked(FORK.Process):
    """The command, from this process, whose imports would take half of the time for each kill."""

    def __init__(self, arena, words):
        super().__init__()
        self._arena, self._words, self._said = arena, words, arena.folder / "said"
        self.start()

    def run(self):
        os.setsid()
        with self._said.open("w") as said:
            for stream in (1, 2):
                os.dup2(said.fileno(), stream)
        folder = str(self._arena.folder)
        # A killed spawner cannot remove its empty folder.
        warm._become([*map(str, self._words)], folder, self._arena.env | {"TMPDIR": folder})

    def communicate(self):
        self.join()
        return "", self._said.read_text()


def fresh(parent):
    return Command(Path(tempfile.mkdtemp(dir=parent)))


def is_over(arena):
    return arena.stored_matches() and not arena.sql("SELECT 1 FROM tournament WHERE digest IS NULL")


def seals(arena):
    return set(arena.sql("SELECT position, seal FROM match"))


def await_a_seated_bot(arena, process):
    """True as soon as one is seen, and false if the tournament ends first."""
    while process.is_alive():
        for member in reversed(family(process)):
            with suppress(psutil.Error):  # Only a live bot works in a snapshot.
                if member.cwd().startswith(str(arena.home / "snapshots")):
                    return True
    return False


def kill_in_play(arena, rng):
    """The way in which it was killed, or None if it ended first."""
    before, way, landed = arena.stored_matches(), rng.choice(list(WAYS)), []
    words = ("tournament", "--resume") if before else PLAY
    process = Forked(arena, [*words, "--workers", rng.randint(1, 2)])
    while process.is_alive() and arena.stored_matches() == before:
        time.sleep(0.03)
    time.sleep(rng.uniform(0, 0.1))
    stored = seals(arena)
    said = kill(arena, process, way, lambda: landed.append(await_a_seated_bot(arena, process)))
    assert stored <= seals(arena), "a stored match was lost"
    if is_over(arena):
        return None
    assert landed == [True] and len(stored) > before, said
    return way


def soak(parent, kills, seed, unbroken):
    rng, ways, homes = random.Random(seed), Counter(), 0
    while ways.total() < kills:
        arena, homes = fresh(parent), homes + 1
        while ways.total() < kills and (way := kill_in_play(arena, rng)):
            ways[way] += 1
        if not is_over(arena):
            arena.run("tournament", "--resume")
        assert (arena.json("leaderboard"), history(arena)) == unbroken, "the results differ"
        arena.run("verify")
    return ways, homes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", default="0")
    given, lanes = parser.parse_args(), len(usable_cores())
    warm._import_commands()
    with tempfile.TemporaryDirectory() as parent, ProcessPoolExecutor(lanes, FORK) as pool:
        arena = fresh(parent)
        arena.cold = True  # Each lane needs a warm process of its own.
        arena.run(*PLAY)
        unbroken = arena.json("leaderboard"), history(arena)
        jobs = [
            pool.submit(soak, parent, len(share), f"{given.seed} {lane}", unbroken)
            for lane in range(lanes)
            if (share := range(lane, given.kills, lanes))
        ]
        ways, homes = zip(*(job.result() for job in jobs), strict=True)
    total = sum(ways, Counter())
    print(f"{total.total()} kills, each after a block was stored and with a bot seated:")
    print(", ".join(f"{way} {count}" for way, count in sorted(total.items())))
    print(
        f"No stored match was lost. All {sum(homes)} tournaments of {len(unbroken[1]):,} matches "
        "have the moves and the table of an unbroken run."
    )


if __name__ == "__main__":
    main()
