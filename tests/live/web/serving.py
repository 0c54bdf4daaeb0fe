"""A real `arena serve` on loopback, and callers of it."""

import http.client
import json
import re
import signal
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import urlencode

import psutil

from arena import Arena
from tests.command import FIRST_MOVE_BOT, wait_until

GOOD = textwrap.dedent(FIRST_MOVE_BOT)
CRASHING = GOOD.replace("return turn.legal[0]", "return 1 / 0")
BOUNDARY = "boundary-of-the-test"
_EAGER = """
import os, runpy
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
import arena.live.serve
arena.live.serve._REFRESH_SECONDS = 0.05
runpy.run_module("arena", run_name="__main__")
"""
MULTIPART = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}


def settings(*, deadline=None, top="", more="", **serve):
    """Short matches, and a ladder that is soon idle."""
    lines = [top, "[options]", "rounds = 1", "[schedule]", "repeats = 1", "seats = 3", "[serve]"]
    serve = {"matches_per_version": 6} | serve
    lines += (f"{key} = {json.dumps(value)}" for key, value in serve.items())
    if deadline:
        lines += "[entries]", f'deadline = "{datetime.fromtimestamp(deadline, UTC)}"'
    return "\n".join([*lines, more, ""])


def multipart(content, name="bot.py", **fields):
    head = f"--{BOUNDARY}\r\nContent-Disposition: form-data; name="
    text = "".join(f'{head}"{key}"\r\n\r\n{value}\r\n' for key, value in fields.items())
    content = content.encode() if isinstance(content, str) else content
    start = f'{text}{head}"file"; filename="{name}"\r\n\r\n'.encode()
    return start + content + f"\r\n--{BOUNDARY}--\r\n".encode()


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode(errors="replace")

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    def __init__(self, arena, *words, port=0, eager=False):
        """An `eager` one does not wait a second between two looks for a new ranking."""
        program = [sys.executable, "-P", "-c", _EAGER] if eager else arena.command()
        self.arena, self._log = arena, arena.folder / f"serve-{time.monotonic_ns()}.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*program, "serve", "--port", str(port), *map(str, words or ("--workers", 1))],
                cwd=arena.folder,
                env=arena.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            self.port = int(self.wait_for(r"Serving .* at http://127\.0\.0\.1:(\d+)\n")[1])
        except BaseException:
            self.kill()
            raise
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.stop()

    @property
    def log(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, self.log) or self.process.poll() is not None)
        found = re.search(pattern, self.log)
        assert found, self.log
        return found

    @property
    def player(self):
        (child,) = psutil.Process(self.process.pid).children()
        return child

    @contextmanager
    def paused(self):
        """Nothing is played meanwhile. It is stopped during our own write, so it holds no lock."""
        player = self.player
        with closing(sqlite3.connect(self.arena.home / "arena.db", timeout=60)) as database:
            database.execute("BEGIN IMMEDIATE")
            player.suspend()
            wait_until(lambda: player.status() == psutil.STATUS_STOPPED)
        try:
            yield player
        finally:
            with suppress(psutil.NoSuchProcess):
                player.resume()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 128 + signal.SIGTERM, self.log
        assert "Traceback" not in self.log, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    def caller(self, token=None):
        return Caller(self.port, {"Authorization": f"Bearer {token}"} if token else {})

    def browser(self, token):
        """One who has exchanged the token for a cookie."""
        answer = self.caller().form("/join", token=token)
        assert answer.status == 303, answer.text
        caller = Caller(self.port, {"Cookie": answer.headers["Set-Cookie"].partition(";")[0]})
        page = caller.get("/" + answer.headers["Location"]).text
        caller.key = re.search(r'name="key" value="(\w+)"', page)[1]
        return caller


class Caller:
    key = ""

    def __init__(self, port, headers):
        self.port, self.headers = port, headers

    def ask(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, body, self.headers | (headers or {}))
            answer = connection.getresponse()
            return Answer(answer.status, answer.headers, answer.read())
        finally:
            connection.close()

    def get(self, path, **query):
        return self.ask("GET", path + f"?{urlencode(query)}" * bool(query))

    def form(self, path, headers=None, **fields):
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.ask("POST", path, urlencode({"key": self.key} | fields), kind | (headers or {}))

    def send(self, content=GOOD, name="bot.py"):
        return self.ask("POST", "/api/submissions", multipart(content, name), MULTIPART)

    def verdict(self, id):
        end = time.monotonic() + 120
        while (found := self.get(f"/api/submissions/{id}").json)["status"] == "waiting":
            assert time.monotonic() < end, "it was never tried out"
            time.sleep(0.03)
        return found

    def upload(self, content=GOOD, name="bot.py"):
        answer = self.send(content, name)
        assert answer.status == 202, answer.text
        return self.verdict(answer.json["id"])

    def wait_for_text(self, path, text, *, shown=True):
        wait_until(lambda: (text in self.get(path).text) == shown or time.sleep(0.05))

    def wait_for_rating(self, bot, version):
        def is_rated():
            time.sleep(0.05)
            rows = self.get("/api/leaderboard").json
            return (bot, version) in [(row["bot"], row["version"]) for row in rows]

        wait_until(is_rated)


def invite(arena, *owners):
    """Each one's token. The organiser's is under None."""
    with Arena(arena.home) as api:
        return {each.owner: each.token for each in api.invite(*owners, organiser=not owners)}
