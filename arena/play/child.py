"""Starts one of the arena's modules in a new Python, with a line to talk over.

Not through `multiprocessing`, which forks the caller's threads or runs its script again. A Dask
worker keeps this module through an upgrade of the arena, so it imports nothing of the arena.
"""

import gc
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection


def open_line() -> tuple[Connection, Connection]:
    ours, theirs = socket.socketpair()
    for end in (ours, theirs):
        end.setblocking(True)  # Whatever default timeout the caller has set.
    return Connection(ours.detach()), Connection(theirs.detach())


def start_child(
    module: str, *descriptors: int, own_session: bool = False
) -> tuple[subprocess.Popen[bytes], Connection]:
    """It calls `module.main(line, *descriptors)`, and ends quietly if it finds a line closed."""
    ours, theirs = open_line()
    passed = theirs.fileno(), *descriptors
    # The child inherits the mask: Ctrl-C is for this process to handle.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, module, *map(str, passed)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=passed,
                start_new_session=own_session,
            )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return process, ours


def _run(module: str, line: str, *descriptors: str) -> None:
    gc.disable()  # Imports make next to no garbage.
    main = import_module(module).main
    gc.freeze()
    gc.enable()
    with suppress(EOFError, ConnectionError):
        main(Connection(int(line)), *map(int, descriptors))


if __name__ == "__main__":
    _run(*sys.argv[1:])
