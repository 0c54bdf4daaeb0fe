"""What a match costs when it is rated, with --fast, and with preload. `speed` runs these."""

import json
import pickle
import tempfile
from pathlib import Path

from arena.bots.samples import sample_path
from benchmarks.rivals import cost, in_turns, psyleagues
from benchmarks.scale import arena_with
from tests.command import Command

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


def rated():
    measures = {"the arena": lambda: tournament(1000), **psyleagues(100)}
    in_turns(measures, [("the arena", "psyleague"), ("the arena", "lean psyleague")], trials=3)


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


def fast(matches=2000):
    measures = {
        "compare --fast": lambda: compare(matches, "--fast"),
        "compare": lambda: compare(matches),
        **psyleagues(60),
    }
    others = "compare", "psyleague", "lean psyleague"
    in_turns(measures, [("compare --fast", other) for other in others], trials=2)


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
    in_turns(measures, [("preload", "none")], trials=2)
