"""What a match costs, beside the peers. `make bench` runs this. Use an idle machine.

Arguments choose among the parts at the end of this file. The default is all.
BENCH_SERIES and BENCH_TRIALS shorten the parts `peers`, `fast` and `rated`.
"""

import json
import os
import pickle
import platform
import random
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from operator import truediv
from pathlib import Path
from statistics import mean, median

from arena.bots.samples import sample_path
from arena_protocol.games.startups import GAME, sample_round
from benchmarks.harness import arena_with, cost, in_turns, run_parts
from benchmarks.refit import refit
from benchmarks.scale import endurance, export, history
from benchmarks.serve_load import first_rating
from tests.command import REPOSITORY, Command

SERIES = int(os.environ.get("BENCH_SERIES", 240))
TRIALS = int(os.environ.get("BENCH_TRIALS", 3))
PEERS = Path(__file__).with_name("peers")
PEER_VENV = REPOSITORY / ".venv-bench"
PEER_PYTHON = PEER_VENV / "bin" / "python"
# The peers get cached bytecode too.
PEER_ENV = {"PATH": os.defpath, "PYTHONPATH": str(REPOSITORY / "protocol")}
FOREST_BOT = """
    import pickle
    from sklearn.ensemble import RandomForestRegressor
    from arena_protocol import run

    with open("model.pkl", "rb") as file:
        forest: RandomForestRegressor = pickle.load(file)

    def act(turn):
        rows = [[turn.view["deck"], len(move), turn.random.random()] for move in turn.legal]
        return turn.legal[forest.estimators_[0].predict(rows).argmax()]

    run(act)
"""


def install_peers():
    done = PEER_VENV / "installed"
    if not done.exists():
        pip = [PEER_PYTHON, "-m", "pip", "install", "--quiet"]
        subprocess.run([sys.executable, "-m", "venv", PEER_VENV], check=True)
        pinned = "-c", REPOSITORY / "constraints.txt", "-r", PEERS / "requirements.txt"
        subprocess.run([*pip, *pinned], check=True)
        subprocess.run([*pip, "--no-deps", "kaggle-environments==1.33.2"], check=True)
        done.touch()


def peer(*words, python=PEER_PYTHON, cwd=None):
    command = [python, *map(str, words)]
    done = subprocess.run(command, env=PEER_ENV, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def psyleague(series, *, lean=False):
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


def kaggle(series):
    """One process for each core, as the others use both. Their start-up is not counted."""
    with ThreadPoolExecutor(2) as threads:
        each, printed = max(1, series // 2), []
        jobs = threads.map(peer, [PEERS / "kaggle_startups.py"] * 2, [each] * 2)
        spent = cost(lambda: printed.extend(jobs), 2 * each)
    seconds = max(float(text.split()[-1]) for text in printed)
    return spent._replace(wall=1000 * seconds / (2 * each))


def play_tournament(arena, matches, *flags):
    """The whole command, from start-up to the leaderboard, in a home that has played nothing."""
    spent = cost(lambda: arena.run("tournament", *"abcd", "--matches", matches, *flags), matches)
    rows = arena.json("leaderboard")
    assert [(row["matches"], row["faults"]) for row in rows] == [(matches, 0)] * 4
    assert arena.json("replay")["sandbox"] == "landlock"
    return spent


def tournament(matches, game="startups"):
    with arena_with("abcd", game) as arena:
        return play_tournament(arena, matches, "--game", game)


def peers():
    """The arena and psyleague play equally many series, and start-up counts for both."""
    install_peers()
    print(f"{SERIES} four-seat series of Startups, of four rounds each, among random bots")
    measures = {
        "The arena": lambda: tournament(SERIES),
        "psyleague, lean referee": lambda: psyleague(SERIES, lean=True),
        "psyleague, plain referee": lambda: psyleague(SERIES),
        "kaggle-environments": lambda: kaggle(SERIES // 40),
    }
    in_turns(measures, TRIALS)


def bare_pipes(series=150):
    return 4 * series / float(peer(PEERS / "bare_referee.py", series, python=sys.executable))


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


def throughput():
    """The arena beside the least that play can cost."""
    two = sorted(os.sched_getaffinity(0))
    one = two[:1]
    measures = {
        "arena, two cores": (two, lambda: 4000 / tournament(1000).wall),
        "arena, one core": (one, lambda: 4000 / tournament(1000).wall),
        "arena, Fund (matches)": (two, lambda: 1000 / tournament(400, "fund").wall),
        "bare pipes, two cores": (two, bare_pipes),
        "bare pipes, one core": (one, bare_pipes),
        "SDK playouts, one core": (one, playouts),
    }
    samples = {name: [] for name in measures}
    for _ in range(TRIALS):
        for name, (cores, measure) in measures.items():
            os.sched_setaffinity(0, cores)
            samples[name].append(measure())
    os.sched_setaffinity(0, two)
    print(f"Rounds a second: median of {TRIALS} (lowest to highest)")
    for name, values in samples.items():
        print(f"  {name:26}{median(values):9,.1f}  ({min(values):,.1f} to {max(values):,.1f})")


def compare(matches, *flags):
    with tempfile.TemporaryDirectory() as folder:
        arena, results = Command(Path(folder)), []
        arena.cold = True
        # No two are the same snapshot, and the margin is too narrow for an early verdict.
        source = sample_path("random").read_text()
        new, old, *others = (arena.write(f"{name}.py", f"{source}# {name}") for name in "abcde")
        words = "compare", new, old, "--against", *others, "--margin", 0.0001, "--matches", matches
        spent = cost(lambda: results.append(arena.run(*words, "--json", *flags)), matches)
        (done,) = results
        assert json.loads(done.stdout)["matches"] == matches, done.stdout
        assert "Warning" not in done.stderr, done.stderr
    return spent


def floor(kind, series):
    """A process on each core, kept there as a worker is."""

    def on(core):
        os.sched_setaffinity(0, {core})  # This thread, and so its child.
        peer(PEERS / "floor.py", kind, series // len(cores), python=sys.executable)

    cores = os.sched_getaffinity(0)
    with ThreadPoolExecutor(len(cores)) as threads:
        return cost(lambda: list(threads.map(on, cores)), series)


def above_floor(name, measure, kind, series):
    """Short runs, each between two of the floor, since the machine drifts by the second."""
    few, trials = series // 50, 2 * TRIALS
    start = median(measure(few).cpu * few for _ in range(TRIALS))
    floors, runs = [floor(kind, series // 2).cpu], []
    for _ in range(trials):
        runs.append(measure(series).cpu)
        floors.append(floor(kind, series // 2).cpu)
    around = list(map(mean, pairwise(floors)))
    print(f"{name}, {trials} runs of {series:,} series. CPU ms a series:")
    print(f"  {'the floor for ' + kind.replace('_', ' '):38}{mean(around):6.1f}")
    further = [(run * series - start) / (series - few) for run in runs]
    for what, each in (("the whole command", runs), (f"after the first {few}", further)):
        ratios = [*map(truediv, each, around)]
        print(
            f"  {what:38}{mean(each):6.1f}  {sum(each) / sum(around):.2f} times the floor "
            f"({min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )


def fast():
    above_floor("compare --fast", lambda n: compare(n, "--fast"), "one_process", 10 * SERIES)


def rated():
    above_floor("tournament", tournament, "separate_processes", 5 * SERIES // 3)


def caches():
    """The same Python, with and without a switch of process at each message."""
    spent = dict.fromkeys(("warm", "separate_processes"), 0.0)
    for kind in [*spent] * 2 * TRIALS:
        before = os.times().children_user
        floor(kind, SERIES // 2)
        spent[kind] += (os.times().children_user - before) * 1000 / (TRIALS * SERIES)
    warm, cold = spent.values()
    print(
        f"User CPU ms a series: {warm:.1f} in one process, {cold:.1f} in five: {cold / warm:.2f} x"
    )


def forests(matches, settings):
    import numpy as np
    from sklearn.ensemble import RandomForestRegressor

    rows = np.random.default_rng(0).random((200, 3))
    model = RandomForestRegressor(10, max_depth=6, random_state=0).fit(rows, rows[:, 2])
    with tempfile.TemporaryDirectory() as folder:
        arena = Command(Path(folder))
        arena.cold = True
        arena.write("arena.toml", settings)
        for name in "abcd":
            arena.write(f"{name}/bot.py", f"{FOREST_BOT}    # {name}")
            Path(folder, name, "model.pkl").write_bytes(pickle.dumps(model))
        arena.run("submit", *(f"./{name}" for name in "abcd"), "--no-check")
        return play_tournament(arena, matches)


def preload():
    """Without it, a match takes so long that start-up does not count, and few are needed."""
    measures = {
        "preload": lambda: forests(400, 'preload = ["sklearn.ensemble"]'),
        "none": lambda: forests(8, ""),
    }
    in_turns(measures, trials=2)


if __name__ == "__main__":
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    print(f"{platform.platform()}, Python {platform.python_version()}, {len(cores)} cores")
    run_parts(
        peers,
        throughput,
        fast,
        rated,
        caches,
        preload,
        history,
        refit,
        first_rating,
        endurance,
        export,
    )
