"""Runs a Python bot in this process, as `python bot.py` would."""

import atexit
import ctypes
import faulthandler
import os
import select
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

import arena_protocol.bot

from .bytecode import use_compiled
from .startup import Startup, enter
from .watch import Watch

flush_native = ctypes.CDLL(None).fflush


class _PrintToLog:
    """Stdout for a bot that imports the SDK, but speaks msgpack itself, through `buffer`."""

    def __init__(self) -> None:
        self.buffer = sys.stdout.buffer

    def flush(self) -> None:
        sys.stderr.flush()
        self.buffer.flush()

    def fileno(self) -> int:
        return 1

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


def run_script(
    argv: list[str], uses_sdk: bool, bytecode: bytes, startup: Sequence[Any], watched: bool
) -> NoReturn:
    status = 1
    try:
        status = _execute(argv, uses_sdk, bytecode, Startup(*startup), watched)
    finally:
        os._exit(status)


def _execute(
    argv: list[str], uses_sdk: bool, bytecode: bytes, startup: Startup, watched: bool
) -> int:
    log = os.dup(2)  # Whatever the bot does to its streams, its last words arrive.
    faulthandler.enable(log, all_threads=False)
    inbox = arena_protocol.bot.claim_pipes()[0] if startup.calls_run else 0
    if uses_sdk and not startup.calls_run:
        sys.stdout = _PrintToLog()
    sys.dont_write_bytecode = True
    status = 0
    try:
        watch = Watch(log) if watched else None
        main = enter(argv, startup)
        code = use_compiled(str(main.__file__), bytecode)
        if watch:
            watch.start()
        exec(code, main.__dict__)
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            status = (request.code or 0) & 255
        else:
            status = _complain(log, f"{request.code}\n")
    except BaseException as error:
        # At once: its threads must not keep a crashed bot alive until it times out.
        return _complain(log, own_traceback(error))
    # A full interpreter shutdown takes longer than a quick bot's whole match. These are the
    # parts of it that a bot can rely on. One of its threads may be the one that plays.
    if (threading := sys.modules.get("threading")) and not _match_is_over(inbox):
        threading._shutdown()
    atexit._run_exitfuncs()
    _flush()
    return status


def _match_is_over(inbox: int) -> bool:
    poller = select.poll()
    poller.register(inbox, select.POLLIN)
    return poller.poll(0) == [(inbox, select.POLLHUP)]


def _flush() -> None:
    arena_protocol.bot.flush_streams()
    flush_native(None)


def _complain(log: int, text: str) -> int:
    _flush()
    with suppress(OSError), open(log, "w", errors="backslashreplace", closefd=False) as file:
        file.write(text)
    return 1


def own_traceback(error: BaseException, *others: str) -> str:
    """Without the frames that only lead to the bot's own: ours, and those in `others` folders."""
    sys.__dict__.pop("tracebacklimit", None)
    report = traceback.TracebackException.from_exception(error)
    ours, loop = (os.path.dirname(__file__), *others), arena_protocol.bot.__file__
    last = report.stack[-1]
    report.stack[:] = [
        frame
        for frame in report.stack
        if os.path.dirname(frame.filename) not in ours and (frame.filename != loop or frame is last)
    ]
    return "".join(report.format())
