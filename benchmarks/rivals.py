"""The peers, and the running of contestants in turns."""

import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.command import REPOSITORY

PEERS = Path(__file__).with_name("peers")
PEER_VENV = REPOSITORY / ".venv-bench"
PEER_PYTHON = PEER_VENV / "bin" / "python"
# The peers get cached bytecode too.
PEER_ENV = {"PATH": os.defpath, "PYTHONPATH": str(REPOSITORY / "protocol")}


class Cost(NamedTuple):
    """Milliseconds for a match: on the clock, and of CPU in all processes."""

    wall: float
    cpu: float


def cost(work, matches):
    def clocks():
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    work()
    return Cost(
        *((now - then) * 1000 / matches for then, now in zip(before, clocks(), strict=True))
    )


def in_turns(measures, pairs, trials):
    """Print each one's cost, and for each pair how many times cheaper the first is."""
    samples = {name: [] for name in measures}
    for _ in range(trials):  # Taking turns spreads any drift of the machine over all of them.
        for name, measure in measures.items():
            samples[name].append(measure())
    middle = {name: Cost(*map(median, zip(*each, strict=True))) for name, each in samples.items()}
    print(f"Milliseconds a match, start-up included: median of {trials} (lowest to highest)")
    for name, each in samples.items():
        spread = f"({min(each).wall:,.1f} to {max(each).wall:,.1f})"
        print(f"  {name:26}{middle[name].wall:9,.1f}  {spread:22} CPU {middle[name].cpu:,.1f}")
    for ours, other in pairs:
        ratio = "not measured"
        if other in middle:
            wall, cpu = (b / a for a, b in zip(middle[ours], middle[other], strict=True))
            ratio = f"{wall:.1f} x, and by CPU time {cpu:.1f} x"
        print(f"  {ours} against {other}: {ratio}")


def install_peers():
    """Whether they are there. Without them the rest is still measured."""
    done = PEER_VENV / "installed"
    pip = [PEER_PYTHON, "-m", "pip", "install", "--quiet"]
    steps = [
        [sys.executable, "-m", "venv", PEER_VENV],
        [*pip, "-c", REPOSITORY / "constraints.txt", "-r", PEERS / "requirements.txt"],
        [*pip, "--no-deps", "kaggle-environments==1.33.2"],
    ]
    if not done.exists() and all(subprocess.run(step).returncode == 0 for step in steps):
        done.touch()
    return done.exists()


def peer(*words, python=PEER_PYTHON, cwd=None):
    command = [python, *map(str, words)]
    done = subprocess.run(command, env=PEER_ENV, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def psyleague(series=150, *, lean=False):
    program = PEER_VENV / "bin" / "psyleague"
    referee = shlex.join([str(PEER_PYTHON), str(PEERS / "bare_referee.py")])
    if lean:
        (packages,) = PEER_VENV.glob("lib/python*/site-packages")
        path = shlex.quote(f"{PEER_ENV['PYTHONPATH']}:{packages}")
        command = shlex.join([str(PEER_PYTHON), "-S", str(PEERS / "lean_referee.py")])
        referee = f"PYTHONPATH={path} exec {command}"
    changes = {"n_workers": 2, "n_players": 4, "cmd_bot_setup": '"true"'}
    changes["cmd_play_game"] = f'"{referee}"'
    with tempfile.TemporaryDirectory() as folder:
        peer(program, "config", cwd=folder)
        config = Path(folder, "psyleague.cfg")
        kept = [
            line for line in config.read_text().splitlines() if line.split(" ")[0] not in changes
        ]
        config.write_text("\n".join([*kept, *(f"{key} = {new}" for key, new in changes.items())]))
        for name in "abcd":
            peer(program, "bot", "add", name, cwd=folder)
        spent = cost(
            lambda: peer(program, "run", "--silent", "--games", series, cwd=folder), series
        )
        assert len(Path(folder, "psyleague.games").read_text().splitlines()) == series
    return spent


def psyleagues(series):
    """With each of its referees, if it can be installed."""
    measures = {
        "psyleague": lambda: psyleague(series),
        "lean psyleague": lambda: psyleague(series, lean=True),
    }
    return measures if install_peers() else {}
