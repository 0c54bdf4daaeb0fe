"""Bots and matches for the lab's tests, played in this process to save starting the command."""

import textwrap
from contextlib import contextmanager

from arena.bots.read import read_entry
from arena.bots.tryout import baseline, guest
from arena.model.match import Block, casual_spec
from arena.play.block import play_block
from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SandboxSpec
from arena.settings import Settings
from arena.store.snapshots import SnapshotStore
from tests.table import OwnRunner


def sdk_bot(body):
    """A script whose `act` has this body."""
    head = "import os, random, threading, time\nfrom arena_protocol import run\n\ndef act(turn):\n"
    return head + textwrap.indent(textwrap.dedent(body).strip(), "    ") + "\n\nrun(act)\n"


NOTES_AT = sdk_bot('turn.note(turn.params.get("at", 0))\nreturn turn.legal[0]')
"""It reads a param, and keeps a round short whatever that is."""


def config(game="startups", **sets):
    return Settings().config(game, 1, sets)


class Table(OwnRunner):
    def __init__(self, folder, sandbox):
        super().__init__(sandbox)
        self.folder = folder
        self.snapshots = SnapshotStore(folder / "snapshots")
        self.random = baseline(self.snapshots)

    def bot(self, path, **params):
        return guest(self.snapshots, "subject", read_entry(path).snapshot, params)

    def python(self, body, **params):
        path = self.folder / "subject.py"
        path.write_text(sdk_bot(body))
        return self.bot(path, **params)

    def play(self, bot, game="startups", **sets):
        """The record of a short match with the bot in seat 0."""
        spec = casual_spec("bench", [bot, self.random, self.random])
        return play_block(self.sandbox, Block(0, config(game, **sets), (spec,)))[0].record


@contextmanager
def open_table(folder):
    preload = ("arena_protocol.games.startups", "arena_protocol.games.fund")
    with Sandbox(SandboxSpec(preload=preload)) as sandbox:
        yield Table(folder, sandbox)


def moves_of(record, seat=0):
    return [move for played in record["rounds"] for move in played["moves"] if move["seat"] == seat]


def flat(text):
    """Without the line breaks that wrapping put in."""
    return " ".join(text.split())
