"""Runs the real `arena` command, in a folder of the test's own."""

import json
import os
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing
from pathlib import Path

from tests.warm import WarmStarter

REPOSITORY = Path(__file__).parent.parent
FIRST_MOVE_BOT = """
    from arena_protocol import run

    def act(turn):
        return turn.legal[0]

    run(act)
"""


def _environment():
    unset = "FORCE_COLOR", "NO_COLOR", "PYTHONDONTWRITEBYTECODE"
    inherited = {name: text for name, text in os.environ.items() if name not in unset}
    return inherited | {"COLUMNS": "80"}


_PROGRAM = [sys.executable, "-P", "-m", "arena"]
_WARM = WarmStarter(_environment())


class Command:
    """`run` forks a process that has done the imports, while `start` starts a new Python.

    So does `run` if `cold` is set, or if a test has changed `command` or `env`.
    """

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / ".arena"
        self.env = _environment() | {"ARENA_HOME": str(self.home)}
        self.cold = False

    def command(self, *words):
        return [*_PROGRAM, *map(str, words)]

    def run(self, *words, status=0, stdin=""):
        """Run it to its end, and check its exit status and that it printed no traceback of ours."""
        how = {"cwd": self.folder, "env": self.env, "input": stdin, "timeout": 1800}
        if self.cold or self.command() != _PROGRAM or not _WARM.suits(self.env):
            done = subprocess.run(self.command(*words), capture_output=True, text=True, **how)
        else:
            done = _WARM.run([*map(str, words)], **how)
        assert done.returncode == status, done.stdout + done.stderr
        assert "arena/cli/" not in done.stderr, done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def refused(self, *words, status=1, **options):
        """What a refusal said."""
        return self.run(*words, status=status, **options).stderr

    def start(self, *words, **options):
        return subprocess.Popen(
            self.command(*words),
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def write(self, name, text=FIRST_MOVE_BOT):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.home / "arena.db", timeout=30)) as database, database:
            return database.execute(statement, parameters).fetchall()

    def stored_matches(self):
        exists = (self.home / "arena.db").exists()
        return self.sql("SELECT count(*) FROM match")[0][0] if exists else 0


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
