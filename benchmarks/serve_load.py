"""`arena serve` under load, on loopback: python -m benchmarks.serve_load [PART] [--help]

shares: newcomers arrive, while readers browse, the ladder plays, others run challenges without a
pause, and one entrant keeps uploading and challenging with a bot that uses nearly all of its time.

rush: a quiet server; a rush of uploads while readers browse and the ladder plays; and the same
readers again, once the home holds a long history.

hour: the memory of a long contest's server, while uploads, challenges and readers keep coming.
"""

import argparse
import random
import re
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import pairwise
from math import inf
from pathlib import Path
from statistics import linear_regression, median

import psutil

from arena.bots.read import read_entry
from arena.bots.samples import sample_path
from arena.model.entrants import LIVE_UPLOAD, Attempt
from arena.model.versions import Submission
from arena.store.home import Home
from benchmarks.scale import invent_history
from tests.command import Command
from tests.live.web.serving import MULTIPART, Server, invite, multipart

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


SLOW_BOT = """
import time
from arena_protocol import run

def think(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass

def act(turn):
    think(0.09)
    return turn.legal[0]

think(8)
run(act)
"""
SLOW_UPLOAD_SECONDS = 30
UPLOAD_SECONDS, CHALLENGE_SECONDS = 15, 60
"""In `hour`: the pause after each one's verdict."""


def bot(name, sample="miser"):
    return f"{sample_path(sample).read_text()}\n# {name}\n"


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

    def upload(self, name, delay, code=None):
        """As `submit --to` does. Returns the status, and the seconds until it was known."""
        time.sleep(delay)
        caller, began = self.server.caller(self.tokens[name]), time.monotonic()
        if not (answer := self.timed("upload", lambda: caller.send(code or bot(name)), 202)):
            return "lost", 0
        address = f"/api/submissions/{answer.json['id']}"
        while time.monotonic() - began < 1800:
            time.sleep(min(10, 0.2 + (time.monotonic() - began) / 4))
            answer = self.timed("upload's status", lambda: caller.get(address))
            if answer and answer.json["status"] != "waiting":
                return answer.json["status"], time.monotonic() - began
        return "lost", 0

    def challenge(self, name, code):
        """As `compare --to` does. Returns how it ended, or None if the load ended first."""
        caller, body = self.server.caller(self.tokens[name]), multipart(code)
        send = partial(caller.ask, "POST", "/api/challenges", body, MULTIPART)
        if not (answer := self.timed("challenge", send, 202)):
            self.done.wait(5)
            return None
        address = f"/api/challenges/{answer.json['id']}"
        while not self.done.is_set():
            if (found := caller.get(address, wait=5).json)["status"] in ("done", "refused"):
                return found
        return None

    def keep_challenging(self, name, code):
        while not self.done.is_set():
            self.challenge(name, f"{code}# a draft\n")

    def keep_uploading(self, name, code):
        caller = self.server.caller(self.tokens[name])
        while not self.done.wait(SLOW_UPLOAD_SECONDS):
            caller.send(f"{code}# {time.time()}\n")  # It may have two waiting already.

    def arrive(self, name, delay):
        """A newcomer uploads a weak bot, and at once challenges it with a good one."""
        time.sleep(delay)
        began, caller = time.monotonic(), self.server.caller(self.tokens[name])
        status, verdict = self.upload(name, 0, bot(name, "random"))
        assert status == "new", status
        alias = caller.get("/api/submissions/" + self.last_upload(name)).json["bot"]

        def rating():
            while alias not in [row["bot"] for row in caller.get("/api/leaderboard").json]:
                if self.done.wait(0.5):
                    return inf
            return time.monotonic() - began

        with ThreadPoolExecutor(1) as thread:
            rated, sent = thread.submit(rating), time.monotonic()
            result = (self.challenge(name, bot(name)) or {}).get("result")
            challenged = time.monotonic() - sent if result else inf
        told = f"{result['verdict']} after {result['matches']}" if result else "none"
        return verdict, challenged, rated.result(), told

    def last_upload(self, name):
        return self.server.arena.sql("SELECT id FROM ticket WHERE owner = ?", name)[-1][0]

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
    waits = [seconds for _, seconds in outcomes]
    print(f"  Verdicts: {dict(Counter(status for status, _ in outcomes))}", end=", ")
    print(f"after a median of {median(waits):.0f} s, and at most {max(waits):.0f} s.")


def check(arena):
    faults = arena.sql("SELECT fault, count(*) FROM result WHERE fault NOT NULL GROUP BY 1")
    print(f"  Bots' faults: {dict(faults) or 0}. verify: {arena.json('verify')['ok']}.")


def shares(arena, workers, given):
    arena.write("arena.toml", "[entries]\ndeadline = 2999-01-01 00:00:00Z")
    field = [f"entrant {number}" for number in range(given.entrants or 30)]
    newcomers = [f"newcomer {number}" for number in range(given.newcomers)]
    tokens, seconds = invite(arena, "slow", *field, *newcomers), given.seconds or 100
    with Server(arena, *workers) as server, ThreadPoolExecutor(len(tokens) + 2) as threads:
        first = Load(server, tokens)
        uploads = [threads.submit(first.upload, "slow", 0, SLOW_BOT)]
        uploads += (threads.submit(first.upload, name, 0) for name in field)
        assert {each.result()[0] for each in uploads} == {"new"}
        print(
            f"{len(newcomers)} newcomers in {seconds} s, beside {len(field)} entrants, of whom "
            f"{given.challengers} run challenges, one slow entrant, and {given.readers} readers"
        )
        load, before = Load(server, tokens), arena.sql("SELECT max(position) FROM match")[0][0]
        with load.readers(given.readers):
            busy = [
                threads.submit(load.keep_uploading, "slow", SLOW_BOT),
                threads.submit(load.keep_challenging, "slow", SLOW_BOT),
                *(
                    threads.submit(load.keep_challenging, x, bot(x))
                    for x in field[: given.challengers]
                ),
            ]
            delays = (seconds * (at + 1) / len(newcomers) for at in range(len(newcomers)))
            arrivals = list(map(partial(threads.submit, load.arrive), newcomers, delays))
            wait(arrivals, seconds + 70)  # Whatever has not come by then is shown as inf.
        for job in busy:
            job.result()
        *columns, told = zip(*(each.result() for each in arrivals), strict=True)
        names = "An upload's verdict", "A challenge's verdict", "A first rating"
        for name, values in zip(names, columns, strict=True):
            print(f"  {name}: median {median(values):.1f} s, most {max(values):.1f} s")
        print(f"  The challenges' verdicts, and their matches: {', '.join(told)}.")
        ((slow, played),) = arena.sql(
            "SELECT total(owner = 'slow'), count(DISTINCT position) FROM result JOIN version ON "
            "version.id = version_id JOIN bot ON bot.id = bot_id WHERE position > ?",
            before,
        )
        print(f"  The slow entrant sat in {slow:.0f} of {played:,} ladder matches.")
        print("  " + re.findall(r"The final will.*", server.log)[-1])
    check(arena)


def crowd(arena, workers, given):
    arena.write("arena.toml", "")
    entrants, seconds = given.entrants or 300, given.seconds or 60
    early, late = (invite(arena, *(f"{kind} {n}" for n in range(5))) for kind in "ab")
    tokens = invite(arena, *(f"entrant {number}" for number in range(entrants)))
    with Server(arena, *workers) as server:
        print("Five uploads, one after another, while the ladder plays")
        quiet(server, early)
        print(f"{entrants} uploads in {seconds} s, with {given.readers} readers")
        rush(server, tokens, given.readers, seconds)
    check(arena)
    with closing(Home(arena.home)) as home:
        names = [each.version.name for each in home.store.bots.enrolments("startups")]
    invent_history(arena, names, given.history)
    with Server(arena, *workers) as server:
        print(f"{given.readers} readers, at {arena.stored_matches():,} matches")
        with Load(server, tokens).readers(given.readers):
            time.sleep(seconds)
        quiet(server, dict(list(late.items())[:3]))


def family(server):
    top = psutil.Process(server.process.pid)
    return [top, *top.children(recursive=True)]


def total(server, measure):
    """Over all its processes. A bot's may end meanwhile."""
    values = []
    for each in family(server):
        with suppress(psutil.Error):
            values.append(measure(each))
    return sum(values)


def cpu_seconds(server):
    return total(server, lambda each: sum(each.cpu_times()[:4]))


def long_contest(arena, entrants=300, versions=10, matches=100_000):
    """Again and again, everyone hands in a new version, and those play a tournament."""
    names = [f"entrant {number}" for number in range(entrants)]
    invite(arena, *names)
    for number in range(versions):
        own = read_entry(arena.write("bot.py", bot(number, "random"))).snapshot
        with closing(Home(arena.home)) as home, home.store.database.bulk_write():
            store = home.store
            home.snapshots.keep(own)
            for at, name in enumerate(names):
                labels = {"owner": name, "alias": f"alias {at}"}
                version, _ = store.bots.enrol(Submission(name, "startups", own.hash, {}, **labels))
                facts = "startups", name, name, "bot.py", own.hash, "enrolled", "", version.id
                store.entrants.log(Attempt(*facts, layout=LIVE_UPLOAD, submitted=time.time()))
        invent_history(arena, names, matches // versions)


def first_ratings(arena, label, is_resting, uploads):
    """The medians of the seconds from an upload to its rating: on the clock, and of CPU."""
    enough = "[serve]\nmatches_per_version = 8" * is_resting
    arena.write("arena.toml", f"samples = false\n{enough}")
    tokens = invite(arena, *(f"{label} {number}" for number in range(uploads)))
    rng, waits = random.Random(0), []
    with Server(arena, "--workers", len(psutil.Process().cpu_affinity())) as server:
        organiser = server.caller(invite(arena)[None])
        for name, token in tokens.items():
            organiser.wait_for_text("/status", "ladder is idle" if is_resting else "ladder plays")
            # At no fixed point of a batch. A server at rest first makes its last ranking exact.
            time.sleep(rng.uniform(2, 4) + 6 * is_resting)
            caller, began, used = server.caller(token), time.monotonic(), cpu_seconds(server)
            verdict = caller.upload(bot(name, "random"))
            answered = time.monotonic() - began
            while f'"{verdict["bot"]}"' not in caller.get("/api/leaderboard").text:
                time.sleep(0.1)
            waits.append((answered, time.monotonic() - began, cpu_seconds(server) - used))
    return *map(median, zip(*waits, strict=True)), max(wait for _, wait, _ in waits)


def first_rating(uploads=5):
    """From an upload to its row on the leaderboard, with no other caller."""
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        new, old = Command(Path(one)), Command(Path(other))
        for arena in (new, old):
            arena.run("tournament", "--matches", 12)
        # Both have only random bots: among others, a match can be several times as long.
        long_contest(new, entrants=6, versions=1, matches=0)
        long_contest(old)
        ((versions,),) = old.sql("SELECT count(*) FROM version")
        homes = {"new": new, f"{old.stored_matches():,} matches, {versions:,} versions": old}
        print(f"A first rating, in seconds: median of {uploads}. CPU is that of all processes.")
        print("| The ladder | Contest | Verdict | Rating | CPU | Longest |")
        for state in ("rests", "plays"):
            rows = [first_ratings(x, state, state == "rests", uploads) for x in homes.values()]
            for name, row in zip(homes, rows, strict=True):
                print(f"| {state} | {name} | {' | '.join(f'{x:.1f}' for x in row)} |")
            clock, cpu = (rows[1][at] / rows[0][at] for at in (1, 2))
            print(f"| {state} | ratio | | {clock:.2f} | {cpu:.2f} | |", flush=True)


def hour(arena, _, given):
    limits = "matches_per_version = 40\nchallenge_minutes = 2"  # So that the worker often rests.
    deadline = "[entries]\ndeadline = 2999-01-01 00:00:00Z"
    arena.run("tournament", "--matches", 12)
    long_contest(arena, matches=given.history)
    arena.write("arena.toml", f"[serve]\n{limits}\n{deadline}")
    tokens = invite(arena, *(f"uploader {number}" for number in range(given.entrants or 20)))
    names, rng, seconds = list(tokens), random.Random(0), given.seconds or 3600
    with Server(arena, "--workers", 1) as server:
        load, samples = Load(server, tokens), []
        for name in names:
            assert load.upload(name, 0)[0] == "new"

        def upload():
            while not load.done.wait(UPLOAD_SECONDS):
                code = bot(rng.random(), rng.choice(["miser", "collector", "random"]))
                load.upload(rng.choice(names), 0, code)

        def challenge():
            while not load.done.wait(CHALLENGE_SECONDS):
                load.challenge(rng.choice(names), bot(rng.random(), "card_counter"))

        def counts():
            tables = "match", "version", "challenge"
            stored = (arena.sql(f"SELECT count(*) FROM {table}")[0][0] for table in tables)
            return sum(map(len, list(load.seconds.values()))), *stored

        print("MB, as each minute's median. All processes count a shared page once (PSS).")
        print("Minute  Server  Player     All  Requests  Matches  Versions  Challenges  Cores")
        with ThreadPoolExecutor(2) as threads, load.readers(given.readers):
            jobs, began = [threads.submit(upload), threads.submit(challenge)], time.monotonic()
            for minute in range(1, seconds // 60 + 1):
                own, used = [], cpu_seconds(server)
                while time.monotonic() < began + 60 * minute:
                    time.sleep(3)
                    # Without the pages of files, which the kernel takes back when it likes.
                    used_by = (each.memory_info() for each in family(server)[:2])
                    ours = (memory.rss - memory.shared for memory in used_by)
                    own.append((*ours, total(server, lambda each: each.memory_full_info().pss)))
                samples.append([median(each) / 2**20 for each in zip(*own, strict=True)])
                row = "{:6}{:8.1f}{:8.1f}{:8.1f}{:10,}{:9,}{:10,}{:12,}{:7.2f}"
                cores = (cpu_seconds(server) - used) / 60
                print(row.format(minute, *samples[-1], *counts(), cores), flush=True)
        for job in jobs:
            job.result()
    for name, values in zip(("server", "player", "all"), zip(*samples, strict=True), strict=True):
        ends = [len(values) * part // 4 for part in range(5)]
        quarters = ", ".join(f"{median(values[a:b]):.1f}" for a, b in pairwise(ends))
        later = values[ends[1] :]
        slope = 60 * linear_regression(range(len(later)), later).slope
        print(f"{name}: median MB by quarter {quarters}; after the first, {slope:+.1f} MB an hour")


def main():
    parts = {"shares": shares, "rush": crowd, "hour": hour}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="shares")
    parser.add_argument("--entrants", type=int, help="default: 30; rush: 300; hour: 20")
    parser.add_argument("--seconds", type=int, help="default: 100; rush: 60; hour: 3600")
    parser.add_argument("--readers", type=int, help="default: 50; hour: 10")
    for name, default in {"newcomers": 5, "challengers": 3, "history": 10**5}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    given = parser.parse_args()
    given.readers = given.readers or (10 if given.part == "hour" else 50)
    if given.part == "hour" and (given.seconds or 3600) < 240:
        parser.error("hour needs --seconds 240 or more, which is a minute for each quarter")
    with tempfile.TemporaryDirectory() as folder:
        arena = Command(Path(folder))
        arena.cold = True
        parts[given.part](arena, ("--workers", len(psutil.Process().cpu_affinity())), given)


if __name__ == "__main__":
    main()
