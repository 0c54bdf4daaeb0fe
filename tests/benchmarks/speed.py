"""The arena's throughput beside its peers', as ratios within one run. Use an idle machine.

Arguments choose among the parts: throughput, history and endurance. The default is all.
"""

import os
import platform
import random
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from arena_protocol.games.startups import GAME, sample_round
from tests.benchmarks.scale import arena_with, endurance, history, timed
from tests.command import REPOSITORY

PEERS = Path(__file__).with_name("peers")
PEER_VENV = REPOSITORY / ".venv-bench"
PEER_PYTHON = PEER_VENV / "bin" / "python"
# The peers get cached bytecode too.
PEER_ENV = {"PATH": os.defpath, "PYTHONPATH": str(REPOSITORY / "protocol")}
CORES = sorted(os.sched_getaffinity(0))[:2]
ROUNDS = 4
TRIALS = 3
ARENA_SERIES = 1000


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


def kaggle(series=5):
    return ROUNDS * series / float(peer(PEERS / "kaggle_startups.py", series).split()[-1])


def psyleague(series=150):
    program = PEER_VENV / "bin" / "psyleague"
    referee = shlex.join([str(PEER_PYTHON), str(PEERS / "bare_referee.py")])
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
        seconds = timed(lambda: peer(program, "run", "--silent", "--games", series, cwd=folder))
        assert len(Path(folder, "psyleague.games").read_text().splitlines()) == series
    return ROUNDS * series / seconds


def bare_pipes(series=150):
    return ROUNDS * series / float(peer(PEERS / "bare_referee.py", series, python=sys.executable))


def playouts(rounds=20_000):
    """Whole rounds through the public SDK: sample the hidden cards, play out, and score."""
    options = {option.name: option.default for option in GAME.options}
    view, rng = GAME.deal(4, options, bytes(32)).view(0), random.Random(0)
    began = time.perf_counter()
    for _ in range(rounds):
        table = sample_round(view, rng)
        table.playout(rng)
        table.order()
    return rounds / (time.perf_counter() - began)


def tournament(matches, game="startups"):
    """Matches a second for the whole command, from start-up to the leaderboard."""
    with arena_with("abcd", game) as arena:
        seconds = timed(
            lambda: arena.run("tournament", *"abcd", "--game", game, "--matches", matches)
        )
        rows = arena.json("leaderboard")
        assert [(row["matches"], row["faults"]) for row in rows] == [(matches, 0)] * 4
        assert arena.json("replay")["sandbox"] == "landlock"
    return matches / seconds


def throughput():
    one, two = CORES[:1], CORES
    measures = {
        "arena, two cores": (two, lambda: ROUNDS * tournament(ARENA_SERIES)),
        "arena, one core": (one, lambda: ROUNDS * tournament(ARENA_SERIES)),
        "arena, Fund (matches/s)": (two, lambda: tournament(400, "fund")),
        "bare pipes, two cores": (two, bare_pipes),
        "bare pipes, one core": (one, bare_pipes),
        "SDK playouts, one core": (one, playouts),
    }
    if install_peers():
        measures |= {"psyleague": (two, psyleague), "kaggle-environments": (one, kaggle)}
    samples = {name: [] for name in measures}
    for _ in range(TRIALS):  # Taking turns spreads any drift of the machine over all of them.
        for name, (cores, measure) in measures.items():
            os.sched_setaffinity(0, cores)
            samples[name].append(measure())
    os.sched_setaffinity(0, CORES)
    rate = {name: median(values) for name, values in samples.items()}
    print(f"Rounds a second: median of {TRIALS} (lowest to highest)")
    for name, values in samples.items():
        print(f"  {name:26}{rate[name]:9,.1f}  ({min(values):,.1f} to {max(values):,.1f})")
    rate["bare pipes"] = max(rate["bare pipes, two cores"], rate["bare pipes, one core"])
    pairs = [("arena, two cores", other) for other in ("psyleague", "kaggle-environments")]
    pairs += [("arena, two cores", "bare pipes"), ("arena, two cores", "arena, one core")]
    for ours, other in [*pairs, ("SDK playouts, one core", "bare pipes")]:
        ratio = f"{rate[ours] / rate[other]:.2f} x" if other in rate else "not measured"
        print(f"  {ours} / {other}: {ratio}")


def main():
    parts = {"throughput": throughput, "history": history, "endurance": endurance}
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"Unknown part {unknown.pop()!r}. Choose from: {', '.join(parts)}.")
    os.sched_setaffinity(0, CORES)
    print(f"{platform.platform()}, Python {platform.python_version()}, {len(CORES)} cores")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
