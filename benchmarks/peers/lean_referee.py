"""A referee for psyleague that spends as little as Python can. Run it with -S.

It loads only the rules of a round, and its bots are sent small views and no events. It plays one
series with fresh bots, and prints psyleague's result.
"""

import os
import random
import sys

# The packages' own modules would import the rest of the SDK.
for name in ("arena_protocol", "arena_protocol.games", "arena_protocol.games.startups"):
    sys.modules[name] = package = type(sys)(name)
    package.__path__ = [os.path.join(sys.path[1], *name.split("."))]

import msgpack  # noqa: E402

from arena_protocol.games.startups import scoring  # noqa: E402
from arena_protocol.games.startups.round import ALL_CARDS, Round  # noqa: E402

BOT = [sys.executable, "-S", os.path.join(os.path.dirname(__file__), "bare_bot.py")]
SEATS = ROUNDS = 4
pack = msgpack.Packer().pack


def start_bot():
    (its_input, to_bot), (from_bot, its_output) = os.pipe(), os.pipe()
    moves = [(os.POSIX_SPAWN_DUP2, its_input, 0), (os.POSIX_SPAWN_DUP2, its_output, 1)]
    return os.posix_spawn(BOT[0], BOT, os.environ, file_actions=moves), to_bot, from_bot


def play_round(bots, first):
    table = Round(SEATS, random.sample(ALL_CARDS, len(ALL_CARDS)), first, 3 * SEATS, "chips")
    while not table.over:
        _, to_bot, from_bot = bots[table.seat]
        view = table.hands[table.seat], table.market, table.coins, table.portfolios, table.chips
        os.write(to_bot, pack({"view": view, "legal": table.legal()}))
        table.apply(msgpack.unpackb(os.read(from_bot, 65_536)))
    return table.order()


def main():
    bots, orders = [start_bot() for _ in range(SEATS)], []
    for _ in range(ROUNDS):
        orders.append(play_round(bots, orders[-1][-1] if orders else 0))
    for pid, _, _ in bots:
        os.kill(pid, 9)
    for pid, _, _ in bots:
        os.waitpid(pid, 0)
    ranks = [scoring.series_order(orders).index(seat) + 1 for seat in range(SEATS)]
    extras = '"errors": [0, 0, 0, 0], "test_data": {}, "player_data": [{}, {}, {}, {}]'
    print(f'{{"ranks": {ranks}, {extras}}}', flush=True)
    os._exit(0)


main()
