"""Kills one tournament 50 times at random moments, then compares it with an unbroken run."""

import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.command import Command
from tests.tournament.kills import WAYS, history, kill

KILLS = 50
PLAY = "tournament", "--rounds", 1, "--repeats", 100, "--seed", "soak"


def is_unfinished(arena):
    started = (arena.home / "arena.db").exists()
    return started and arena.sql("SELECT count(*) FROM tournament WHERE digest IS NULL") == [(1,)]


def main():
    rng = random.Random(int(sys.argv[1]) if sys.argv[1:] else 0)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        unbroken, broken = Command(Path(one)), Command(Path(other))
        broken.env["TMPDIR"] = other  # A killed spawner cannot remove its empty folder.
        ways = Counter()
        for _ in range(KILLS):
            words = ("tournament", "--resume") if is_unfinished(broken) else PLAY
            process = broken.start(*words, "--workers", rng.randint(1, 4), start_new_session=True)
            time.sleep(rng.uniform(0.05, 1.8))
            assert process.poll() is None, process.communicate()
            way = rng.choice(list(WAYS))
            ways[way] += 1
            kill(broken, process, way)
        print(f"{KILLS} kills, {dict(ways)}, with {broken.stored_matches():,} matches stored")
        table = broken.json("tournament", "--resume")
        assert table == unbroken.json(*PLAY), "the tables differ"
        assert history(broken) == history(unbroken), "the moves differ"
        broken.run("verify")
        print(f"All {broken.stored_matches():,} matches and the table equal an unbroken run's.")


if __name__ == "__main__":
    main()
