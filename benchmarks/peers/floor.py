"""The floors: the rules, views and SDK, with nothing of the arena's. `floor.py KIND SERIES`

`one_process` calls four random bots in turn. `separate_processes` forks four for each series, talks
msgpack to them on pipes, pauses them between their turns, and reads their clocks. `warm` does the
same work in Python as that, but in one process, and so with no switch that leaves the caches cold.
"""

import gc
import os
import signal
import sys
import time

import msgpack

from arena_protocol.bot import Conversation, run
from arena_protocol.games.startups import GAME
from arena_protocol.options import resolve_limits

SEATS = range(4)
OPTIONS = {option.name: option.default for option in GAME.options}
START = {"type": "start", "game": GAME.name, "rules_version": GAME.rules_version, "players": 4}
START |= {"options": OPTIONS, "limits": resolve_limits({}), "params": {}}
pack = msgpack.Packer().pack


def act(turn):
    return turn.random.choice(turn.legal)


def one_process():
    play([Conversation(act).reply for _ in SEATS], lambda seat: None)


def warm():
    def through_msgpack(reply):
        return lambda message: msgpack.unpackb(pack(reply(msgpack.unpackb(pack(message)))))

    play([through_msgpack(Conversation(act).reply) for _ in SEATS], lambda seat: None)


def separate_processes():
    bots = [Bot() for _ in SEATS]
    play([bot.ask for bot in bots], lambda seat: bots[seat].pause())
    for bot in bots:
        bot.close()


def play(asks, pause):
    state = GAME.deal(len(SEATS), OPTIONS, os.urandom(32))
    for seat in SEATS:
        asks[seat]({**START, "seat": seat, "seed": int.from_bytes(os.urandom(4))})
        pause(seat)
    while (seat := state.to_act) is not None:
        view, events, legal = state.view(seat), state.news(seat), state.legal()
        answer = asks[seat](
            {"type": "act", "id": 1, "view": view, "events": events, "legal": legal, "bank_ms": 0}
        )
        state.apply(answer["action"])
        if state.to_act != seat:
            pause(seat)
    state.ranks()


class Bot:
    def __init__(self):
        (stdin, self.inbox), (self.outbox, stdout) = os.pipe(), os.pipe()
        self.pid, self.paused = os.fork(), False
        if not self.pid:
            os.dup2(stdin, 0)
            os.dup2(stdout, 1)
            run(act)
            os._exit(0)
        os.close(stdin)
        os.close(stdout)

    def ask(self, message):
        os.write(self.inbox, pack(message))
        if self.paused:
            self.paused = False
            os.kill(self.pid, signal.SIGCONT)
        answer = msgpack.unpackb(os.read(self.outbox, 65_536))
        time.clock_gettime(~self.pid << 3 | 2)
        return answer

    def pause(self):
        self.paused = True
        os.kill(self.pid, signal.SIGSTOP)

    def close(self):
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.inbox)
        os.close(self.outbox)


kind, series = sys.argv[1:]
gc.freeze()
for _ in range(int(series)):
    globals()[kind]()
