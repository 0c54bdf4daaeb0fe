"""What the live ladder's refit costs as versions pile up: the part `refit` of `make bench`.

A refit is all that the ladder does between two batches: it reads the field and the results from the
store, fits, works out the doubts, and chooses and stores the next tables. Here every batch gets a
refit, and no newcomer goes first. The pages have a fit of their own. Each case has a process.
"""

import gc
import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from arena.live import ladder as module
from arena.live.views import read_board
from arena.model.entrants import LIVE_UPLOAD
from arena.model.match import MatchConfig
from arena.tournament.plan import Plan
from tests.leaderboard import simulation as sim
from tests.live.opened import opened
from tests.live.virtual import OwnLane, VirtualWorkers

MATCHES, TABLES, TURNS = 20_000, 25, 5
FIRST_ID = 100  # After those of the samples.

# Each is compared with the first of its group.
GROUPS = {
    "ladder": {
        "300 bots, 300 versions": ("place", sim.ladder_history, 300, 1, MATCHES),
        "300 bots, 3,000 versions": ("place", sim.ladder_history, 300, 10, MATCHES),
        "30,000 versions, 10 x the matches": ("place", sim.ladder_history, 300, 100, 200_000),
    },
    "score": {
        "For a score, 300 versions": ("score", sim.ladder_history, 300, 1, MATCHES),
        "For a score, 3,000 versions": ("score", sim.ladder_history, 300, 10, MATCHES),
    },
    "random": {
        "Random tables, 300 versions": ("place", sim.random_meetings, 300, 300, MATCHES),
        "The same, 3,000, 300 shown": ("place", sim.random_meetings, 3000, 300, MATCHES),
        "The same, 3,000, all shown": ("place", sim.random_meetings, 3000, 3000, MATCHES),
    },
}


def insert(sqlite, table, **columns):
    """Each column is a list, or one value for all rows."""
    count = max(len(each) for each in columns.values() if isinstance(each, list))
    values = (x if isinstance(x, list) else [x] * count for x in columns.values())
    query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    sqlite.executemany(query, zip(*values, strict=True))


def store_bots(contest, entrants):
    game, ids = contest.config.game_name, [each.id + FIRST_ID for each in entrants]
    names, hashes = [each.name for each in entrants], list(map(str, ids))
    bots = dict(zip(names, ids, strict=True))
    known, of_bot = list(bots), [bots[name] for name in names]
    current = [each.id + FIRST_ID for each in entrants if each.current]
    with contest.home.store.database.bulk_write() as sqlite:
        insert(sqlite, "bot", id=[*bots.values()], name=known, key=known, owner=known, sample=False)
        own = {"hash": hashes, "created": 0}
        insert(sqlite, "version", id=ids, bot_id=of_bot, number=ids, params="{}", message="", **own)
        own |= {"bot": names, "owner": names, "entry": "bot.py", "status": "enrolled", "reason": ""}
        insert(sqlite, "attempt", game=game, version_id=ids, layout=LIVE_UPLOAD, late=False, **own)
        insert(sqlite, "enrolment", bot_id=current, game=game, version_id=current, retired=False)


def store_matches(contest, tournament, first_block, results, rng):
    serials = [tournament.serial(first_block + at // 4, at % 4) for at in range(len(results.sizes))]
    facts = {"ladder_id": tournament.ladder.id, "tournament_id": tournament.id, "rated": True}
    with contest.home.store.database.bulk_write() as sqlite:
        insert(sqlite, "match", position=serials, id=list(map(str, serials)), seal=b"", **facts)
        insert(
            sqlite,
            "result",
            position=np.repeat(serials, 4).tolist(),
            seat=[0, 1, 2, 3] * len(serials),
            version_id=results.players.tolist(),
            rank=results.ranks.tolist(),
            score=rng.normal(-10 * results.ranks, 10).round().tolist(),
        )
        sqlite.execute("UPDATE block SET done = 1")


def make_home(folder, simulate, *sizes):
    tables = "[schedule]\nseats = [4]\n[serve]\nmatches_per_version = 1000000"
    (folder / "arena.toml").write_text(f"samples = false\n{tables}")
    results, entrants = simulate(rng := np.random.default_rng(0), *sizes)
    with opened(folder / "home", folder / "arena.toml") as contest:
        store_bots(contest, entrants)
        tournaments, plan = contest.home.store.tournaments, Plan((), (), (4,), None).dump()
        tournament = tournaments.create(
            contest.config, "seed", seed_chosen=True, seed_hash="", plan=plan, slots=()
        )
        results = replace(results, players=results.players + FIRST_ID)
        store_matches(contest, tournament, 0, results, rng)
        tournaments.finish(tournament.id)


def serve(folder):
    """For each line of input: a new server's first refit, one after a batch, and the pages' fit."""
    module._UNFITTED, module.PROVISIONAL_MATCHES = -1, 0
    rng = np.random.default_rng(1)
    gc.freeze()  # As the playing process does.

    def timed(work):
        began = time.process_time()
        found = work()
        seconds.append(time.process_time() - began)
        return found

    def batch(contest, ladder):
        ladder._tables = TABLES
        tournament, slots = timed(lambda: ladder._choose(ladder._current()))
        assert len(slots) == TABLES
        seats = np.array([np.roll(slot.versions, -turn) for slot in slots for turn in range(4)])
        found = ladder._refits._last
        skills = np.zeros(found.players.max() + 1)
        skills[found.players] = found.ratings.mu
        store_matches(contest, tournament, slots[0].number, sim.play(rng, skills, seats), rng)

    for _ in sys.stdin:
        with opened(folder / "home", folder / "arena.toml") as contest:
            seconds, lane = [], OwnLane(VirtualWorkers(2))
            ladder = module.LiveLadder(contest, lane, lambda _: None, print)
            batch(contest, ladder)
            batch(contest, ladder)
            board = timed(lambda: read_board(contest))
        peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        print(json.dumps([*seconds, peak]), flush=True)
        del board, ladder


def start(folder, objective, *case):
    folder.mkdir()
    with patch.object(MatchConfig, "objective", objective):
        make_home(folder, *case)
    child = subprocess.Popen(
        [sys.executable, "-m", "benchmarks.refit", folder, objective],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # As the command does.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    turn(child)  # Warms up.
    return child


def turn(child):
    print(file=child.stdin, flush=True)
    return json.loads(child.stdout.readline())


def refit():
    print(f"Refit of {MATCHES:,} matches. Median of {TURNS}, and its ratio to the group's first.")
    print("| Case | CPU s: first refit | After a batch | The pages' exact ranking | Peak MB |")
    for group in GROUPS.values():
        with TemporaryDirectory() as top:
            children = [start(Path(top, str(at)), *case) for at, case in enumerate(group.values())]
            # Taking turns spreads any drift of the machine over all of them.
            turns = np.array([[turn(child) for child in children] for _ in range(TURNS)])
            for child in children:
                child.communicate()
        for at, name in enumerate(group):
            ratios = turns[:, at] / turns[:, 0]
            figures = zip(turns[:, at].T, ratios.T, (2, 2, 2, 0), strict=True)
            cells = (f"{median(own):.{n}f} ({median(ratio):.1f} x)" for own, ratio, n in figures)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with patch.object(MatchConfig, "objective", sys.argv[2]):
        serve(Path(sys.argv[1]))
