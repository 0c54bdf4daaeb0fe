"""Startups as a Kaggle environment, on the arena's rules. Prints the seconds for N series."""

import os
import random
import sys
import time

import kaggle_environments

from arena_protocol.games.startups import GAME

OPTIONS = {option.name: option.default for option in GAME.options}
SPECIFICATION = {
    "name": "startups",
    "title": "Startups",
    "description": "Four seats, four rounds",
    "version": "1.0.0",
    "agents": [4],
    "configuration": {"episodeSteps": 5000},
    "reward": {"type": "integer", "default": 0},
    "observation": {
        "view": {"type": "object", "default": {}},
        "events": {"type": "array", "default": []},
        "legal": {"type": "array", "default": []},
    },
    "action": {"type": "integer", "default": 0},
}


def interpreter(seats, env):
    if env.done:
        env.rules = GAME.deal(4, OPTIONS, os.urandom(32))
    else:
        env.rules.apply(env.rules.legal()[seats[env.rules.to_act].action])
    rules = env.rules
    for index, seat in enumerate(seats):
        if rules.to_act is None:
            seat.status, seat.reward = "DONE", -rules.ranks()[index]
        elif index == rules.to_act:
            seat.status = "ACTIVE"
            seat.observation.view, seat.observation.legal = rules.view(index), rules.legal()
            seat.observation.events = rules.news(index)
        else:
            seat.status = "INACTIVE"
            seat.observation.view, seat.observation.legal, seat.observation.events = {}, [], []
    return seats


def agent(observation):
    return random.randrange(len(observation.legal))


parts = {"interpreter": interpreter, "specification": SPECIFICATION}
kaggle_environments.register("startups", parts | dict.fromkeys(("renderer", "html_renderer"), str))
began = time.perf_counter()
for _ in range(int(sys.argv[1])):
    environment = kaggle_environments.make("startups")
    environment.run([agent] * 4)
    assert environment.rules.to_act is None, "the series did not finish"
print(time.perf_counter() - began)
