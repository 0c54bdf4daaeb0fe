"""The command's process: its signals, streams and exit status."""

import gc
import io
import os
import signal
import sys
from typing import NoReturn

from arena.cli.app import build_app
from arena.cli.output import print_err
from arena.errors import ArenaError, UsageError, typed_errors


class Stopped(BaseException):
    """A signal asked the arena to stop. Unlike KeyboardInterrupt, typer lets it through."""


def _stop(number: int, _: object) -> NoReturn:
    raise Stopped(number)


def main() -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, _stop)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # The fits are too small for threads to help, and starting them takes longer than a fit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing sqlmodel makes a great many objects that are never garbage. Collecting less often,
    # and not at all on the way out, saves a fifth of a short command's time.
    gc.set_threshold(50_000)
    status = _run()
    gc.freeze()
    sys.exit(status)


def _run() -> int:
    try:
        with typed_errors():  # Drawing and printing can fail too.
            status = build_app(sys.argv[1:])(prog_name="arena", standalone_mode=False)
            sys.stdout.flush()
        return int(status or 0)
    except Stopped as stopped:
        return 128 + int(stopped.args[0])
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except ArenaError as error:
        for message in (str(error), *getattr(error, "__notes__", ())):
            print_err(f"Error: {message}", multiline=True)
        return 2 if isinstance(error, UsageError) else 1
    except Exception as error:
        # A usage error. Its class is click's or typer's own, depending on typer's version.
        if not hasattr(error, "format_message"):
            raise
        print_err(f"Error: {error.format_message()}", multiline=True)
        return 2
