"""Plays blocks in a sandbox. Run as a module, it serves a pool over a socket."""

import gc
import os
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from time import monotonic

import trio

from arena.blocks import Block, Played
from arena.errors import HostError, Refusal
from arena.referee import referee
from arena.sandbox.launcher import Sandbox
from arena.sandbox.selftest import require_confinement
from arena.sandbox.spec import SandboxSpec
from arena.seat import BotSeat
from arena_protocol.match import Match


def play_block(sandbox: Sandbox, block: Block) -> list[Played]:
    """Raises HostError if the machine fails. The sandbox is then fit to try again."""
    try:
        return trio.run(_play_block, sandbox, block)
    except HostError:
        sandbox.close()
        raise


async def _play_block(sandbox: Sandbox, block: Block) -> list[Played]:
    rules, results = block.rules, []
    for pairing in block.pairings:
        began = monotonic()
        players = [contender.player for contender in pairing.seats]
        match = Match.deal(rules.game, rules.options, rules.limits, players, pairing.key)
        seats = [BotSeat(sandbox, contender.program, rules.limits) for contender in pairing.seats]
        record = await referee(match, seats, sandbox.spec.kind)
        record["id"] = pairing.id
        usage = [(seat.start_ms, seat.peak_kb) for seat in seats]
        results.append(Played.of(record, pairing.key, usage, began))
    return results


def _serve(connection: Connection, lifeline: int) -> None:
    spec: SandboxSpec
    hidden: Path | None
    spec, hidden, core = connection.recv()
    if core is not None:
        # Waking a bot on this same core is far cheaper than waking it on an idle one.
        with suppress(OSError):
            os.sched_setaffinity(0, {core})
    with Sandbox(spec) as sandbox:
        threading.Thread(target=_die_with_pool, args=(lifeline, sandbox), daemon=True).start()
        try:
            require_confinement(sandbox, hidden=hidden)
        except Refusal as refusal:
            connection.send(refusal)
            return
        connection.send(None)
        gc.freeze()
        while True:
            block = connection.recv()
            try:
                connection.send(play_block(sandbox, block))
            except HostError as error:
                connection.send(error)


def _die_with_pool(lifeline: int, sandbox: Sandbox) -> None:
    """The pool never writes to the lifeline, so the read ends when the pool closes or dies."""
    try:
        os.read(lifeline, 1)
        sandbox.abort()
    finally:
        os._exit(0)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
    os._exit(0)
