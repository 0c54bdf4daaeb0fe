"""What a long history, a long run and a large export cost. `make bench` runs these."""

import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from arena import Arena
from arena.env import env
from arena.model.history import Slot
from arena.model.match import Block, MatchResult, MatchSpec, SeatResult, rotations
from arena.store.home import Home
from benchmarks.harness import arena_with

HISTORY_BOTS = [f"bot{number}" for number in range(60)]
HISTORY_MATCHES = 100_000
LONG_RUN = 20_000
PLAYED, COPIES = 24, 12
FIELDS = {
    "startups": ("card_counter", "miser", "collector", "random"),
    "fund": ("venture", "buyout", "mixed", "random"),
}


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def invent_history(arena, names=HISTORY_BOTS, matches=HISTORY_MATCHES):
    """Store one tournament of simulated results, each with a copy of one real record."""
    with closing(Home(arena.home)) as home, home.store.database.bulk_write():
        store, real = home.store, home.store.tournaments.get(1)
        rng = random.Random(len(store.tournaments.all()))
        current = {each.version.name: each.version for each in store.bots.enrolments()}
        bots = [home.contender(current[name]) for name in names]
        skill = {bot.version_id: rng.gauss(0, 3) for bot in bots}
        ((packed,),) = store.database.rows("SELECT packed FROM record LIMIT 1")
        tables = [rng.sample(bots, 4) for _ in range(matches // 4)]
        slots = (
            Slot(n, 1, tuple(bot.version_id for bot in table)) for n, table in enumerate(tables)
        )
        tournament = store.tournaments.create(
            real.ladder.config,
            f"invented {rng.random()}",
            seed_chosen=True,
            seed_hash="",
            plan=real.plan | {"entrants": sorted(skill), "owners": [None] * len(skill)},
            slots=slots,
        )
        for number, table in enumerate(tables):
            specs, results = [], []
            for seats in rotations(tuple(table)):
                form = [rng.gauss(skill[bot.version_id], 4) for bot in seats]
                ranks = [1 + sum(other > own for other in form) for own in form]
                specs.append(MatchSpec(rng.randbytes(6).hex(), b"", seats))
                ended = tuple(SeatResult(rank, None, 0, 0, 0, 0, 5 - 2 * rank) for rank in ranks)
                results.append(MatchResult(packed, bytes(16), ended, 0, rng.getrandbits(62)))
            block = Block(number, real.ladder.config, tuple(specs))
            store.matches.store_block(tournament, block, results, rated=True, seconds=0)
        store.tournaments.finish(tournament.id)


def history():
    with arena_with(HISTORY_BOTS) as arena:

        def play():
            """Seconds of play, apart from start-up and the final table."""
            arena.run("tournament", *HISTORY_BOTS[:4], "--matches", 120)
            return arena.sql("SELECT seconds FROM tournament ORDER BY id DESC")[0][0]

        def seconds(*words):
            return median(timed(lambda: arena.run(*words)) for _ in range(5))

        def refit():
            for cached in (arena.home / "cache").iterdir():
                cached.unlink()
            return timed(lambda: arena.run("leaderboard"))

        before = play()
        matches = arena.stored_matches()
        invent_history(arena)
        after = play()
        some_match = arena.json("matches", "--last", 5000)[0]["id"]
        print(
            f"Seconds, on a home of {arena.stored_matches():,} matches of {len(HISTORY_BOTS)} bots"
        )
        for name, value in {
            "leaderboard, after new results": median(refit() for _ in range(3)),
            "leaderboard, nothing new": seconds("leaderboard"),
            "replay ID": seconds("replay", some_match),
            "matches --bot B": seconds("matches", "--bot", "bot7"),
            "matches --bot B --json": seconds("matches", "--bot", "bot7", "--json"),
            "--help": seconds("--help"),
        }.items():
            print(f"  {name:34}{value:6.2f}")
        print(f"  ms a match: {before / matches * 1000:.1f} with no history, ", end="")
        print(f"{after / matches * 1000:.1f} with this one")


def watch_run(matches):
    """Peak memory of each arena process, and its descriptors and processes as the run goes."""
    with arena_with("abcd") as arena:
        empty = (arena.home / "arena.db").stat().st_size
        peaks, counts = {}, []
        with arena.start("tournament", *"abcd", "--matches", matches) as process:
            top = psutil.Process(process.pid)
            while process.poll() is None:
                with suppress(psutil.Error, OSError, IndexError):
                    workers = top.children()
                    ours = [top, *workers, *(each for one in workers for each in one.children())]
                    for member in ours:
                        status = Path(f"/proc/{member.pid}/status").read_text()
                        peaks[member.pid] = int(status.split("VmHWM:")[1].split()[0]) / 1024
                    descriptors = sum(member.num_fds() for member in ours)
                    counts.append((descriptors, 1 + len(top.children(recursive=True))))
                time.sleep(0.1)
        assert arena.stored_matches() == matches
        size = ((arena.home / "arena.db").stat().st_size - empty) / matches
        ((packed,),) = arena.sql("SELECT avg(length(packed)) FROM record")
        ((seconds,),) = arena.sql("SELECT seconds FROM tournament")
    quarter = len(counts) // 4
    early, late = (
        tuple(map(max, zip(*part, strict=True))) for part in (counts[:quarter], counts[-quarter:])
    )
    print(f"{matches:,} matches of 4 bots, at {seconds / matches * 1000:.1f} ms a match")
    print(f"  peak MB: {max(peaks.values()):.0f} in one process, {sum(peaks.values()):.0f} in all")
    print(f"  most descriptors and processes: {early} in the first quarter, {late} in the last")
    print(f"  bytes a series: {size:,.0f} on disk, of which the record is {packed:,.0f}")
    return max(peaks.values()), sum(peaks.values())


def endurance():
    short, long = watch_run(LONG_RUN // 10), watch_run(LONG_RUN)
    print(
        f"Peak memory at 10 times the matches: {long[0] / short[0]:.2f} x in one process, ", end=""
    )
    print(f"{long[1] / short[1]:.2f} x in all")


def timed_export(home, file, *flags):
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
    small = {end: timed_export(home, scratch / f"a{end}", "--workers=1")[3] for end in formats}
    multiply(home)
    for end in formats:
        for count in workers:
            rows, seconds, cpu, peak, size = timed_export(
                home, scratch / f"a{end}", f"--workers={count}"
            )
            print(
                f"{game:8} {end:9} workers={count}  {rows:,} rows  {rows / seconds:7,.0f}/s  "
                f"{rows / cpu:7,.0f}/CPU s  {size / rows:5,.0f} bytes a row  "
                f"{peak:.0f} MB, and {small[end]:.0f} MB for 1/{COPIES} of the rows"
            )
    play = "--play", *FIELDS[game], f"--game={game}", "--fast", "--matches=100"
    rows, seconds, *_ = timed_export(home, scratch / "a.npz", *play, f"--workers={workers[-1]}")
    print(f"{game:8} --play --fast to .npz, workers={workers[-1]}  {rows / seconds:,.0f}/s")


def steps(game, bots, count):
    table, rng, done = env(game, bots=bots), random.Random(0), 0
    table.reset(seed=0)
    began = time.process_time()
    while done < count:
        for _ in table.agent_iter():
            observation, _, over, _, _ = table.last()
            table.step(None if over else rng.choice(observation["action_mask"].nonzero()[0]))
            done += not over
        table.reset()
    print(f"{game:8} env with {bots[1] or 'agents'}: {done / (time.process_time() - began):,.0f}")


def export():
    """Its matches are a few dozen real ones, each stored several times."""
    with TemporaryDirectory() as scratch:
        for game in FIELDS:
            exports(game, Path(scratch), (1, 2))
    print("Agents' steps for each CPU second:")
    for game, field in FIELDS.items():
        steps(game, [None] * 4, 20_000)
        steps(game, [None, *[f"sample:{field[0]}"] * 3], 3000)
