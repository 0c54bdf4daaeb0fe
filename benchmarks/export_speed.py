"""Decisions a second and peak memory of `arena export`, and steps a second of `arena.env`.

python -m benchmarks.export_speed [WORKERS...]

An export is timed as a whole command, start-up included. Its matches are a few dozen real ones,
each stored several times.
"""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil

from arena import Arena
from arena.env import env
from arena_protocol.replay import conversation

TARGET = 20_000
PLAYED, COPIES = 24, 12
FIELDS = {
    "startups": ("card_counter", "miser", "collector", "random"),
    "fund": ("venture", "buyout", "mixed", "random"),
}


def export(home, file, *flags):
    """Rows, seconds, CPU seconds of all its processes, and the first one's megabytes, and bytes."""
    words = [sys.executable, "-P", "-m", "arena", "export", file, "--home", home, "--json", *flags]
    began = time.monotonic()
    process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    peak = 0  # The kernel's own figure would start at the size of this process.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        time.sleep(0.05)
    _, status, used = ended
    seconds, process.returncode = time.monotonic() - began, status
    rows = json.load(process.stdout)["rows"]
    size = file.stat().st_size
    file.unlink()
    return rows, seconds, used.ru_utime + used.ru_stime, peak / 2**20, size


def by_hand(home):
    """Rows for each CPU second of a script that replays each seat and calls json.dumps."""
    arena = Arena(home)
    records = [arena.replay(match.id) for match in arena.matches(last=8)]
    began = time.process_time()
    lines = [
        json.dumps([each.message["view"], each.message["legal"], each.move["action"]])
        for record in records
        for seat in range(4)
        for each in conversation(record, seat)
        if each.move
    ]
    return len(lines) / (time.process_time() - began)


def multiply(home):
    with closing(sqlite3.connect(home / "arena.db")) as database, database:
        for table in ("match", "record", "result"):
            database.execute(f"CREATE TEMP TABLE copy AS SELECT * FROM {table}")
            for _ in range(COPIES - 1):
                database.execute("UPDATE copy SET position = position + 100000")
                if table == "match":
                    database.execute("UPDATE copy SET id = lower(hex(randomblob(6)))")
                database.execute(f"INSERT INTO {table} SELECT * FROM copy")
            database.execute("DROP TABLE copy")


def exports(game, scratch, workers):
    home, formats = scratch / game, (".jsonl", ".jsonl.gz", ".npz")
    Arena(home).tournament(*FIELDS[game], game=game, seats=4, matches=PLAYED, seed=0, workers=1)
    small = {end: export(home, scratch / f"a{end}", "--workers=1")[3] for end in formats}
    print(f"{game:8} by hand, without start-up: {by_hand(home):,.0f}/CPU s")
    multiply(home)
    for end in formats:
        for count in workers:
            rows, seconds, cpu, peak, size = export(home, scratch / f"a{end}", f"--workers={count}")
            print(
                f"{game:8} {end:9} workers={count}  {rows:,} rows  {rows / seconds:7,.0f}/s  "
                f"{rows / cpu:7,.0f}/CPU s  {size / rows:5,.0f} bytes a row  "
                f"{peak:.0f} MB, and {small[end]:.0f} MB for 1/{COPIES} of the rows"
                + "  BELOW THE TARGET"
                * (rows / seconds < TARGET)
            )
    play = "--play", *FIELDS[game], f"--game={game}", "--fast", "--matches=100"
    rows, seconds, *_ = export(home, scratch / "a.npz", *play, f"--workers={workers[-1]}")
    print(f"{game:8} --play --fast to .npz, workers={workers[-1]}  {rows / seconds:,.0f}/s")


def steps(game, bots, count):
    table, rng, done = env(game, bots=bots), Random(0), 0
    table.reset(seed=0)
    began = time.process_time()
    while done < count:
        for _ in table.agent_iter():
            observation, _, over, _, _ = table.last()
            table.step(None if over else rng.choice(observation["action_mask"].nonzero()[0]))
            done += not over
        table.reset()
    print(f"{game:8} env with {bots[1] or 'agents'}: {done / (time.process_time() - began):,.0f}")


def main(*workers):
    with TemporaryDirectory() as scratch:
        for game in FIELDS:
            exports(game, Path(scratch), workers or (1, 2))
    print("Agents' steps for each CPU second:")
    for game, field in FIELDS.items():
        steps(game, [None] * 4, 20_000)
        steps(game, [None, *[f"sample:{field[0]}"] * 3], 3000)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
