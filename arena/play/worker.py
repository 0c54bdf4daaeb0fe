"""A pool's worker process. It plays the blocks that arrive over a socket."""

import gc
import os
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from arena.errors import ArenaError, HostError, HostFailure
from arena.model.language_models import Ask, Reply
from arena.play.block import play_block
from arena.play.host_checks import HostChecks
from arena.play.watchdog import report_to
from arena.sandbox.launcher import Sandbox
from arena.sandbox.selftest import require_confinement
from arena.sandbox.spec import SandboxSpec


def main(connection: Connection, lifeline: int, report: int) -> None:
    with suppress(EOFError, ConnectionError):
        _serve(connection, lifeline, report)
    os._exit(0)  # Unlike a full shutdown, it takes no time.


def _serve(connection: Connection, lifeline: int, report: int) -> None:
    spec: SandboxSpec
    hidden: Path | None
    spec, hidden, core = connection.recv()
    if core is not None:
        # Waking a bot on this same core is far cheaper than waking it on an idle one.
        with suppress(OSError):
            os.sched_setaffinity(0, {core})
    with Sandbox(spec) as sandbox:
        try:
            _watch_pool(lifeline, sandbox)
            require_confinement(sandbox, hidden=hidden)
        except ArenaError as refusal:
            connection.send(refusal)
            return
        connection.send(None)
        checks, calls = HostChecks(sandbox), report_to(report)

        async def consult(ask: Ask) -> Reply:
            """It holds up the event loop, which has nothing else to do: all bots are paused."""
            connection.send(ask)
            reply: Reply | HostFailure = connection.recv()
            if isinstance(reply, HostFailure):
                raise reply
            return reply

        gc.freeze()
        while True:
            block = connection.recv()
            try:
                connection.send(play_block(sandbox, block, checks, calls, consult))
            except HostFailure as error:
                connection.send(error)


def _watch_pool(lifeline: int, sandbox: Sandbox) -> None:
    try:
        threading.Thread(target=_die_with_pool, args=(lifeline, sandbox), daemon=True).start()
    except RuntimeError:
        raise HostError(
            "This machine refuses a worker its thread. Check `ulimit -u`, `ulimit -s` and the "
            "container's limit on processes, or use fewer --workers."
        ) from None


def _die_with_pool(lifeline: int, sandbox: Sandbox) -> None:
    """The pool never writes to the lifeline, so the read ends when the pool closes or dies."""
    try:
        os.read(lifeline, 1)
        sandbox.abort()
    finally:
        os._exit(0)
