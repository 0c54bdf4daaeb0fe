"""Runs a Python bot in this process, as `python bot.py` would."""

import atexit
import os
import sys
import traceback
from contextlib import suppress
from types import ModuleType
from typing import Any, NoReturn

from .bytecode import use_compiled


class _PrintToLog:
    """Stdout for an SDK bot, so that a `print` before `run` is as safe as one after it."""

    def __init__(self) -> None:
        self.buffer = sys.stdout.buffer

    def flush(self) -> None:
        sys.stderr.flush()
        self.buffer.flush()

    def fileno(self) -> int:
        return 1

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


def run_script(argv: list[str], uses_sdk: bool, bytecode: bytes = b"") -> NoReturn:
    status = 1
    try:
        status = _execute(argv, uses_sdk, bytecode)
        # A full interpreter shutdown takes longer than a quick bot's whole match. These are
        # the parts of it that a bot can rely on.
        if threading := sys.modules.get("threading"):
            threading._shutdown()
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
    finally:
        os._exit(status)


def _execute(argv: list[str], uses_sdk: bool, bytecode: bytes) -> int:
    path = os.path.abspath(argv[0])
    sys.argv, sys.dont_write_bytecode = argv, True
    sys.path.insert(0, os.path.dirname(path))
    if uses_sdk:
        sys.stdout = _PrintToLog()
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = path
    try:
        exec(use_compiled(path, bytecode), main.__dict__)
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return (request.code or 0) & 255
        print(request.code, file=sys.stderr)
        return 1
    except BaseException as error:
        _print_traceback(error)
        os._exit(1)  # Its threads must not keep a crashed bot alive until it times out.
    return 0


def _print_traceback(error: BaseException) -> None:
    """Without the frames that only lead to the bot's own."""
    report = traceback.TracebackException.from_exception(error)
    ours, loop = os.path.dirname(__file__), sys.modules["arena_protocol.bot"].__file__
    last = report.stack[-1]
    report.stack[:] = [
        frame
        for frame in report.stack
        if os.path.dirname(frame.filename) != ours and (frame.filename != loop or frame is last)
    ]
    sys.stderr.write("".join(report.format()))
    sys.stderr.flush()
