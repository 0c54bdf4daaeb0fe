"""`arena serve` under load, on loopback: python -m benchmarks.serve_load [--help]

Three parts, on one home: a quiet server; a rush of uploads while readers browse and the ladder
plays; and the same readers again, once the home holds a long history.
"""

import argparse
import random
import re
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import psutil

from arena.bots.samples import sample_path
from arena.live.client import _poll_seconds
from arena.store.home import Home
from benchmarks.scale import invent_history
from tests.command import Command
from tests.live.web.serving import Server, invite

PAGES = {
    "leaderboard": 35,
    "bot": 25,
    "matches": 10,
    "own page": 10,
    "JSON": 10,
    "replay": 5,
    "head to head": 5,
}
"""Each kind's share of what readers ask for. A replay is of a match that nobody has opened."""
READING_SECONDS = 3
"""The mean pause between two pages of one reader."""


def bot(name):
    return f"{sample_path('miser').read_text()}\n# {name}\n"


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


class Load:
    def __init__(self, server, tokens):
        self.server, self.tokens = server, tokens
        self.seconds, self.failures, self.memory = defaultdict(list), Counter(), []
        self.done = threading.Event()

    def timed(self, kind, ask, wanted=200):
        began = time.perf_counter()
        try:
            answer = ask()
        except OSError as error:
            self.failures[f"{kind}: {error}"] += 1
            return None
        self.seconds[kind].append(time.perf_counter() - began)
        if answer.status != wanted:
            self.failures[f"{kind}: {answer.status}"] += 1
            return None
        return answer

    def read(self, number):
        rng, stranger = random.Random(number), self.server.caller()
        entrant = self.server.caller(rng.choice(list(self.tokens.values())))
        while not self.done.wait(rng.expovariate(1 / READING_SECONDS)):
            (kind,) = rng.choices(list(PAGES), list(PAGES.values()))
            path = {
                "leaderboard": "/",
                "bot": f"/{rng.choice(self.bots)}",
                "matches": "/replays.html",
                "own page": "/me",
                "JSON": rng.choice(["/api/leaderboard", "/api/matches"]),
                "head to head": "/head-to-head.html",
            }.get(kind) or f"/replays/{self.any_match(rng)}.html"
            caller = entrant if kind == "own page" else stranger
            answer = self.timed(kind, lambda: caller.get(path))  # noqa: B023
            if answer and kind == "leaderboard":
                self.bots = re.findall(r"bots/\w+\.html", answer.text) or self.bots

    def any_match(self, rng):
        # Ids are random, so the one after a random id is a random match.
        query = "SELECT id FROM match WHERE rated AND id >= ? ORDER BY id LIMIT 1"
        sql = self.server.arena.sql
        return (sql(query, rng.randbytes(6).hex()) or sql(query, ""))[0][0]

    def watch_memory(self):
        processes = psutil.Process(self.server.process.pid), self.server.player
        while not self.done.wait(1):
            self.memory.append([each.memory_info().rss / 2**20 for each in processes])

    def upload(self, name, delay):
        """As `submit --to` does. Returns the status, and the seconds until it was known."""
        time.sleep(delay)
        caller, began = self.server.caller(self.tokens[name]), time.monotonic()
        if not (answer := self.timed("upload", lambda: caller.send(bot(name)), 202)):
            return "lost", 0
        address = f"/api/submissions/{answer.json['id']}"
        while time.monotonic() - began < 1800:
            time.sleep(_poll_seconds(time.monotonic() - began))
            answer = self.timed("upload's status", lambda: caller.get(address))
            if answer and answer.json["status"] != "waiting":
                return answer.json["status"], time.monotonic() - began
        return "lost", 0

    @contextmanager
    def readers(self, count):
        self.bots = re.findall(r"bots/\w+\.html", self.server.caller().get("/").text)
        before = self.server.arena.stored_matches()
        with ThreadPoolExecutor(count + 1) as threads:
            jobs = [threads.submit(self.read, number) for number in range(count)]
            jobs.append(threads.submit(self.watch_memory))
            try:
                yield
            finally:
                self.done.set()
        for job in jobs:
            job.result()
        self.report(self.server.arena.stored_matches() - before)

    def report(self, played):
        pages = [each for kind in PAGES for each in self.seconds.get(kind, ())]
        print(f"  {'ms':18}{'requests':>9}{'median':>8}{'95%':>8}{'most':>8}")
        for kind, values in {"all pages": pages, **dict(sorted(self.seconds.items()))}.items():
            figures = (f"{percentile(values, share) * 1000:8.0f}" for share in (0.5, 0.95, 1))
            print(f"  {kind:18}{len(values):9,}{''.join(figures)}")
        print(f"  Failed requests: {dict(self.failures) or 0}. Matches meanwhile: {played:,}.")
        quarters = [self.memory[(len(self.memory) - 1) * part // 4] for part in range(5)]
        for name, megabytes in zip(("server", "player"), zip(*quarters, strict=True), strict=True):
            print(f"  MB of the {name}, by quarter: {', '.join(f'{x:.0f}' for x in megabytes)}")


def quiet(server, tokens):
    feedback, rating = [], []
    for name, token in tokens.items():
        caller, began = server.caller(token), time.monotonic()
        verdict = caller.upload(bot(name))
        feedback.append(time.monotonic() - began)
        caller.wait_for_rating(verdict["bot"], verdict["version"])
        rating.append(time.monotonic() - began)
    for name, values in {"Feedback": feedback, "A first rating": rating}.items():
        print(f"  {name}: median {median(values):.1f} s, most {max(values):.1f} s")


def rush(server, tokens, readers, seconds):
    load, rng = Load(server, tokens), random.Random(0)
    with load.readers(readers), ThreadPoolExecutor(len(tokens)) as threads:
        outcomes = list(threads.map(load.upload, tokens, [rng.uniform(0, seconds) for _ in tokens]))
        time.sleep(seconds)  # The ladder then rates them.
    waits = [wait for _, wait in outcomes]
    print(f"  Verdicts: {dict(Counter(status for status, _ in outcomes))}", end=", ")
    print(f"after a median of {median(waits):.0f} s, and at most {max(waits):.0f} s.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"entrants": 300, "readers": 50, "seconds": 60, "history": 10**5}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        arena = Command(Path(folder))
        arena.cold = True
        arena.write("arena.toml", "")
        early, late = (invite(arena, *(f"{kind} {n}" for n in range(5))) for kind in "ab")
        tokens = invite(arena, *(f"entrant {number}" for number in range(given.entrants)))
        workers = "--workers", len(psutil.Process().cpu_affinity())
        with Server(arena, *workers) as server:
            print("Five uploads, one after another, while the ladder plays")
            quiet(server, early)
            print(f"{given.entrants} uploads in {given.seconds} s, with {given.readers} readers")
            rush(server, tokens, given.readers, given.seconds)
        faults = arena.sql("SELECT fault, count(*) FROM result WHERE fault NOT NULL GROUP BY 1")
        print(f"  Bots' faults: {dict(faults) or 0}. verify: {arena.json('verify')['ok']}.")
        with closing(Home(arena.home)) as home:
            names = [each.version.name for each in home.store.bots.enrolments("startups")]
        invent_history(arena, names, given.history)
        with Server(arena, *workers) as server:
            print(f"{given.readers} readers, at {arena.stored_matches():,} matches")
            with Load(server, tokens).readers(given.readers):
                time.sleep(given.seconds)
            quiet(server, dict(list(late.items())[:3]))


if __name__ == "__main__":
    main()
