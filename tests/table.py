"""Seats real bots in a real sandbox, without the command line."""

from pathlib import Path

from arena.match.block import play_block
from arena.model.match import Block, Contender, casual_spec
from arena.sandbox.program import Program
from arena.settings import Settings

BAD_BOTS = Path(__file__).parent / "bad_bots"


def bot(script, *arguments, folder=BAD_BOTS, **params):
    source = (folder / script).read_text()
    program = Program(
        str(folder),
        ("python", script, *arguments),
        uses_sdk="arena_protocol" in source,
        uses_numpy="numpy" in source,
    )
    return Contender({"bot": script, "version": 0, "hash": "", "params": params}, program)


def misbehaving(misdeed="nothing", **params):
    return bot("misbehave.py", misdeed=misdeed, **params)


def block(seats, *, number=0, seed="seed", **settings):
    config = Settings().config(options=settings)
    return Block(number, config, (casual_spec(seed, seats),))


def play(sandbox, seats, **settings):
    """The record of one match."""
    (played,) = play_block(sandbox, block(seats, **settings))
    return played.record


def log_of(seat):
    return "".join(entry["text"] for entry in seat["stderr"])
