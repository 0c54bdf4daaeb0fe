"""The least that a referee can do: the arena's rules and views, on blocking pipes.

With no argument it plays one series with fresh bots, and prints psyleague's result. With a
number, it plays so many series with the same bots, and prints the seconds that they took.
"""

import json
import os
import subprocess
import sys
import time

import msgpack

from arena_protocol.games.startups import GAME

BOT = [sys.executable, os.path.join(os.path.dirname(__file__), "bare_bot.py")]
OPTIONS = {option.name: option.default for option in GAME.options}
pack = msgpack.Packer().pack


def play_series(bots):
    state = GAME.deal(len(bots), OPTIONS, os.urandom(32))
    while (seat := state.to_act) is not None:
        message = {"view": state.view(seat), "events": state.news(seat), "legal": state.legal()}
        os.write(bots[seat].stdin.fileno(), pack(message))
        state.apply(msgpack.unpackb(os.read(bots[seat].stdout.fileno(), 65_536)))
    return state.ranks()


def main():
    bots = [subprocess.Popen(BOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(4)]
    ranks = play_series(bots)
    if sys.argv[1:]:
        began = time.perf_counter()
        for _ in range(int(sys.argv[1])):
            play_series(bots)
        print(time.perf_counter() - began)
    else:
        extras = {"errors": [0] * 4, "test_data": {}, "player_data": [{}] * 4}
        print(json.dumps({"ranks": ranks, **extras}))
    for bot in bots:
        bot.stdin.close()
    for bot in bots:
        bot.wait()


main()
