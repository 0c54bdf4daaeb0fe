"""The tasks that a Dask worker runs. They pass bytes to an agent, and never look inside.

A Dask worker keeps this module for life, even through an upgrade of the arena. So it imports
nothing of the arena, and its signatures must not change.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue

from distributed import Worker, get_worker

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
    ours, theirs = zip(*(Pipe() for _ in range(tables)), strict=True)
    descriptors = [end.fileno() for end in theirs]
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "arena.play.cluster.agent", folder, *map(str, descriptors)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        pass_fds=descriptors,
        start_new_session=True,  # It has to survive the killing of the worker's group, to tidy up.
    )
    for end in theirs:
        end.close()
    lines = _idle_lines[lease] = SimpleQueue()
    for line in ours:
        lines.put(line)
    threading.Thread(target=_watch, args=(worker, lease, process, folder), daemon=True).start()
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


def _watch(worker: Worker, lease: bytes, process: subprocess.Popen[bytes], folder: str) -> None:
    key, silent_seconds = lease.decode(), 0.0
    assert process.stdin and process.stdout
    os.set_blocking(process.stdout.fileno(), False)
    with process:
        while process.poll() is None:
            if key not in worker.state.tasks or worker.status.name in ("closing", "closed"):
                process.stdin.close()  # That tells it to end.
            with suppress(subprocess.TimeoutExpired):
                process.wait(_LEASE_CHECK_SECONDS)
            # Counted in looks, so that a machine that was asleep finds no long silence.
            silent_seconds = 0.0 if process.stdout.read() else silent_seconds + _LEASE_CHECK_SECONDS
            if silent_seconds > FROZEN_SECONDS:
                process.kill()
    del _idle_lines[lease]
    shutil.rmtree(folder, ignore_errors=True)  # It is left only if the agent was killed.
