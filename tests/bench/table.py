"""Bots and matches for the bench's tests, played in this process to save starting the command."""

import textwrap
from contextlib import contextmanager

from arena.blocks import Block
from arena.intake import read_entry
from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SandboxSpec
from arena.settings import Settings
from arena.shelf import Shelf
from arena.tryout import baseline, casual_pairing, guest
from arena.worker import play_block


def sdk_bot(body):
    """A script whose `act` has this body."""
    head = "import os, random, threading, time\nfrom arena_protocol import run\n\ndef act(turn):\n"
    return head + textwrap.indent(textwrap.dedent(body).strip(), "    ") + "\n\nrun(act)\n"


def rules(game="startups", **sets):
    return Settings().rules(game, 1, [f"{key}={value}" for key, value in sets.items()])


class Table:
    """Also a runner, of one block at a time."""

    capacity = 1

    def __init__(self, folder, sandbox):
        self.folder, self.sandbox = folder, sandbox
        self.shelf = Shelf(folder / "shelf")
        self.random = baseline(self.shelf)

    def bot(self, path, **params):
        return guest(self.shelf, "subject", read_entry(path).snapshot, params)

    def python(self, body, **params):
        path = self.folder / "subject.py"
        path.write_text(sdk_bot(body))
        return self.bot(path, **params)

    def play(self, bot, game="startups", **sets):
        """The record of a short match with the bot in seat 0."""
        pairing = casual_pairing("bench", [bot, self.random, self.random])
        return play_block(self.sandbox, Block(0, rules(game, **sets), (pairing,)))[0].record

    def submit(self, block):
        self._block = block

    def collect(self):
        return [(self._block, play_block(self.sandbox, self._block))]


@contextmanager
def open_table(folder, **spec):
    preload = ("arena_protocol.games.startups", "arena_protocol.games.fund")
    with Sandbox(SandboxSpec(preload=preload, **spec)) as sandbox:
        yield Table(folder, sandbox)


def moves_of(record, seat=0):
    return [move for played in record["rounds"] for move in played["moves"] if move["seat"] == seat]


def flat(text):
    """Without the line breaks that wrapping put in."""
    return " ".join(text.split())
