"""Different bots that are exactly as strong as each other overall, for real comparisons."""

from contextlib import contextmanager

from arena.lab.compare import CompareRequest, Side, compare
from arena.model.progress import Reporter
from arena.workspace import Workspace

# In High Card, it plays its three cards from low to high, starting at the one that its seat's
# digit names. Each start beats the one before it, and the tricks and the seats are all alike.
RACER = """
from arena_protocol import run

def act(turn):
    hand = turn.memory.setdefault("hand", sorted(turn.view["hand"]))
    start = int(turn.params.get("starts", "#{}")[1:][turn.seat % 2])
    return {{"kind": "play", "card": hand[(start + len(turn.view["tricks"])) % 3]}}

run(act)
"""
GAMBLER = """
from random import Random
from arena_protocol import run

def act(turn):
    own = turn.memory.setdefault("random", Random(turn.seed + turn.params["salt"]))
    return own.choice(turn.legal)

run(act)
"""


def write(folder, name, text):
    (folder / name).write_text(text)
    return str(folder / name)


def pairs(folder):
    """For each pair: its game, the game's options, and the keywords of its CompareRequest."""
    racers = [write(folder, f"racer{start}.py", RACER.format(start * 2)) for start in "012"]
    gambler = write(folder, "gambler.py", GAMBLER)
    by_seat = {"new": Side(racers[0], {"starts": "#12"}), "old": Side(racers[0], {"starts": "#21"})}
    by_opponent = {"new": Side(racers[0]), "old": Side(racers[1])}
    by_luck = {"new": Side(gambler, {"salt": 1}), "old": Side(gambler, {"salt": 2})}
    return {
        "strength by seat": ("highcard", {}, by_seat | {"against": racers[:1], "seats": 4}),
        "strength by opponent": ("highcard", {}, by_opponent | {"against": racers, "seats": 2}),
        "two random bots": ("startups", {"rounds": 1}, by_luck | {"against": ["sample:random"]}),
    }


@contextmanager
def workspace(folder):
    with Workspace(folder / ".arena", None, None, Reporter(), unsafe=False) as space:
        yield space


class Reused:
    """A pool that outlives a comparison, which leaves matches running when it has its verdict."""

    def __init__(self, pool):
        self._pool, self._running, self.capacity = pool, 0, pool.capacity

    def submit(self, block):
        self._running += 1
        self._pool.submit(block)

    def collect(self):
        ended = self._pool.collect()
        self._running -= len(ended)
        return ended

    def idle(self, workers=None):
        while self._running:
            self.collect()
        return self


def comparisons(folder, name, runs, **settings):
    game, options, request = pairs(folder)[name]
    with workspace(folder) as space:
        config, space.pool = space.config(game, options=options), Reused(space.pool()).idle
        for seed in range(runs):
            yield compare(space, config, CompareRequest(**request, seed=seed, **settings))
