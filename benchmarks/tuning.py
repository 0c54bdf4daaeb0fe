"""`arena tune`'s search beside SPSA and random search, on bots whose best params are known.

    python -m benchmarks.tuning [--bots 64] [--seed report]

The game is one line of arithmetic, so that millions of matches take seconds. A seat's score is the
luck of its deal, plus luck that any change of params draws anew, minus the cost of its params.
Four seats are ranked by score, and an optimiser sees only its bot's place. A bot's true mean place
is an integral, so the figures carry no noise from measuring the winners.
"""

import argparse
import itertools
import os
from dataclasses import dataclass, fields
from functools import partial
from statistics import NormalDist

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from arena.lab.tune.ranges import Numbers
from arena.lab.tune.search import DEAL_SIZE, Search
from arena_protocol.chance import seed_key

SEATS = 4
SHARED_LUCK = 0.5
"""The share of a score's variance that is the same for any params on that deal."""
SHAPES = "round", "uneven", "tilted", "lopsided"
BUDGETS = {2: (1000, 4000), 8: (4000, 16000)}
"""By dimensions. The larger ones are the command's default."""
SPSA_GRID = list(itertools.product((0.07, 0.1, 0.15, 0.2, 0.3), (0.001 * 2**n for n in range(8))))
"""Pairs of c_end, as a share of the range, and r_end."""
RANDOM_GRID = (8, 16, 32, 64, 128, 256, 512)


def chance_for(*words):
    return np.random.default_rng(list(seed_key("/".join(map(str, words)))))


@dataclass
class Bot:
    """Its params run from 0 to 1. The opponents play with its starting params."""

    best: np.ndarray
    start: np.ndarray
    axes: np.ndarray
    above: np.ndarray
    below: np.ndarray
    """How steep each param is, on that side of its best."""

    @classmethod
    def draw(cls, dimensions, number, seed):
        chance, shape = chance_for(seed, "bot", dimensions, number), SHAPES[number % len(SHAPES)]
        best, start = chance.uniform(0.15, 0.85, (2, dimensions))
        weights = above = below = np.ones(dimensions)
        if shape in ("uneven", "tilted"):
            weights = chance.permutation(np.geomspace(1, 30, dimensions))
        axes = np.diag(np.sqrt(weights / weights.sum()))
        if shape == "tilted":
            axes = np.linalg.qr(chance.normal(size=axes.shape))[0] @ axes
        if shape == "lopsided":
            above, below = chance.permuted([above * 1.5, below * 0.6], axis=0)
        scale = np.exp(chance.uniform(np.log(2), np.log(12)))
        return cls(best, start, axes * np.sqrt(scale), above, below)

    @classmethod
    def side_by_side(cls, bots):
        """Many as one, whose points are bots by deals by candidates by params."""
        stacks = (np.array([getattr(bot, each.name) for bot in bots]) for each in fields(cls))
        return cls(*(stack.reshape(len(bots), 1, -1, stack.shape[-1]) for stack in stacks))

    def cost(self, points):
        off = points - self.best
        return ((off * np.where(off > 0, self.above, self.below) @ self.axes) ** 2).sum(axis=-1)

    def play(self, points, chance):
        """`points` is deals by candidates by params. It returns each candidate's place."""
        scores = luck(points.shape[:-1], chance)
        own = scores[..., 0] - self.cost(points) + self.cost(self.start)
        return 1 + (scores[..., 1:] > own[..., None]).sum(axis=-1)

    def meet(self, pairs, chance):
        """Two candidates at one table, who then swap seats. It returns their mean places."""
        scores, costs = luck(pairs.shape[:-1], chance), self.cost(pairs) - self.cost(self.start)
        scores[..., 0, :2] -= costs
        scores[..., 1, :2] -= costs[..., ::-1]
        places = 1 + (scores[..., None, :] > scores[..., :2, None]).sum(axis=-1)
        return (places[..., 0, :] + places[..., 1, ::-1]) / 2

    def mean_place(self, point):
        behind = self.cost(point) - self.cost(self.start)
        return 1 + (SEATS - 1) * NormalDist(0, 2**0.5).cdf(behind)

    def regret(self, point):
        """The places that a match loses, against the best params."""
        return self.mean_place(point) - self.mean_place(self.best)


def luck(shape, chance):
    shared = np.sqrt(SHARED_LUCK) * chance.normal(size=(*shape[:-1], 1, SEATS))
    return shared + np.sqrt(1 - SHARED_LUCK) * chance.normal(size=(*shape, SEATS))


def tune(bot, budget, chance):
    ranges = [Numbers(f"x{at}", 0.0, 1.0) for at in range(len(bot.start))]
    start = {each.key: value for each, value in zip(ranges, bot.start, strict=True)}
    search = Search(ranges, start, budget, str(chance.integers(2**62)))
    while not search.is_done:
        search.tell(bot.play(search.ask().reshape(-1, DEAL_SIZE, len(ranges)), chance).ravel())
    return np.array(list(search.params(search.best()).values()))


def spsa(bots, budget, chance, settings, play=Bot.play):
    """With fishtest's schedules. A step is two matches on one deal."""
    c_end, r_end = np.array(settings).T[:, :, None, None]
    steps, alpha, gamma = budget // 2, 0.602, 0.101
    warm_up, bot, signs = 0.1 * steps, Bot.side_by_side(bots), np.array([[1], [-1]])
    theta = np.repeat(bot.start, len(settings), axis=1)
    for step in range(1, steps + 1):
        c = c_end * (steps / step) ** gamma
        a = r_end * c_end**2 * ((warm_up + steps) / (warm_up + step)) ** alpha
        flips = np.where(chance.random(theta.shape) < 0.5, -1, 1)
        places = play(bot, (theta + c * flips * signs).clip(0, 1), chance)
        gain = places[..., 1, None, None] - places[..., 0, None, None]
        theta = (theta + a / c * gain * flips).clip(0, 1)
    return theta[:, :, 0]


def random_search(bots, budget, chance, settings):
    """The start and some random points play the same deals, and the best mean place wins."""

    def winner(bot, count):
        points = np.vstack([bot.start, chance.random((count - 1, len(bot.start)))])
        places = bot.play(np.tile(points, (budget // count, 1, 1)), chance)
        return points[places.mean(axis=0).argmin()]

    return [[winner(bot, count) for count in settings] for bot in bots]


# Each method takes bots and settings, and returns a point for each bot and setting.
METHODS = {
    "arena tune": (lambda bots, *words: [[tune(bot, *words[:2])] for bot in bots], [None]),
    "the start": (lambda bots, *_: [[bot.start] for bot in bots], [None]),
    "SPSA": (spsa, SPSA_GRID),
    "SPSA, head to head": (partial(spsa, play=Bot.meet), SPSA_GRID),
    "SPSA, usual gains": (partial(spsa, play=Bot.meet), [(0.05, 0.002)]),  # Stockfish starts so.
    "random search": (random_search, RANDOM_GRID),
}


def regrets(name, dimensions, budget, count, seed):
    """For each bot, and the setting used: the one that did best on as many other bots."""
    method, settings = METHODS[name]

    def run(settings, seed):
        bots = [Bot.draw(dimensions, number, seed) for number in range(count)]
        found = method(bots, budget, chance_for(seed, "play", dimensions, budget), settings)
        return np.array([list(map(bot.regret, row)) for bot, row in zip(bots, found, strict=True)])

    best = run(settings, f"{seed} practice").mean(axis=0).argmin() if len(settings) > 1 else 0
    return run([settings[best]], seed)[:, 0], settings[best]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=64)
    parser.add_argument("--seed", default="report")
    given = parser.parse_args()
    print("Places lost against the best params: mean, standard error, and ratio to tune's.")
    for dimensions, budgets in BUDGETS.items():
        for budget in budgets:
            print(f"\n{dimensions} params, {budget:,} matches")
            found = {}
            for name in METHODS:
                found[name], setting = regrets(name, dimensions, budget, given.bots, given.seed)
                show(name, found[name], found["arena tune"], setting or "")


def show(name, values, ours, setting=""):
    error = values.std(ddof=1) / len(values) ** 0.5
    shapes = " ".join(
        f"{shape} {values[at :: len(SHAPES)].mean():.4f}" for at, shape in enumerate(SHAPES)
    )
    ratio = values.mean() / ours.mean()
    print(
        f"  {name:20}{values.mean():.4f} +/- {error:.4f} {ratio:6.1f}x  {shapes}  {setting}",
        flush=True,
    )


if __name__ == "__main__":
    main()
