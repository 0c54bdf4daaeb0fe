"""The tasks that a Dask worker runs. They pass bytes to an agent, and never look inside.

A Dask worker keeps this module for life, even through an upgrade of the arena. So it imports
only `child` of the arena, and its signatures must not change.
"""

import os
import shutil
import subprocess
import tempfile
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue

from distributed import Worker, get_worker

from arena.play.child import open_line, start_child

FROZEN_SECONDS = 30
_LEASE_CHECK_SECONDS = 0.2

_idle_lines: dict[bytes, SimpleQueue[Connection]] = {}


def open_agent(lease: bytes, tables: int, handshake: bytes) -> bytes:
    """Start an agent, and return its report, or nothing if it died.

    `lease` is this task's own key, encoded lest Dask take it for a dependency. The agent lasts
    until Dask forgets the task, which it does when the coordinator lets go of it or disconnects.
    """
    worker = get_worker()
    folder = tempfile.mkdtemp(prefix="arena-", dir=worker.local_directory)
    ours, theirs = zip(*(open_line() for _ in range(tables)), strict=True)
    descriptors = [end.fileno() for end in theirs]
    # It has to survive the killing of the worker's group, to tidy up.
    process, lifeline = start_child("arena.play.cluster.agent", *descriptors, own_session=True)
    with suppress(ConnectionError):
        lifeline.send_bytes(os.fsencode(folder))
    for end in theirs:
        end.close()
    lines = _idle_lines[lease] = SimpleQueue()
    for line in ours:
        lines.put(line)
    watched = worker, lease, process, lifeline, folder
    threading.Thread(target=_watch, args=watched, daemon=True).start()
    return ask_agent(lease, handshake)


def ask_agent(lease: bytes, request: bytes) -> bytes:
    """The answer, or nothing if the agent is gone."""
    lines = _idle_lines.get(lease)
    if lines is None:
        return b""
    line = lines.get()
    try:
        line.send_bytes(request)
        return line.recv_bytes()
    except (EOFError, OSError):
        return b""
    finally:
        lines.put(line)


def _watch(
    worker: Worker,
    lease: bytes,
    process: subprocess.Popen[bytes],
    lifeline: Connection,
    folder: str,
) -> None:
    key, silent_seconds = lease.decode(), 0.0
    with lifeline, suppress(EOFError, OSError):  # Closing it tells the agent to end.
        while key in worker.state.tasks and worker.status.name not in ("closing", "closed"):
            if lifeline.poll(_LEASE_CHECK_SECONDS):
                lifeline.recv_bytes()
                silent_seconds = 0.0
            # Counted in looks, so that a machine that was asleep finds no long silence.
            elif (silent_seconds := silent_seconds + _LEASE_CHECK_SECONDS) > FROZEN_SECONDS:
                process.kill()
    with suppress(subprocess.TimeoutExpired):
        process.wait(FROZEN_SECONDS)
    process.kill()
    process.wait()
    del _idle_lines[lease]
    shutil.rmtree(folder, ignore_errors=True)  # It is left only if the agent was killed.
