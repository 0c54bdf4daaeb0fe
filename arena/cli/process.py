"""The command's process: its signals, streams and exit status."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from arena.cli.output import print_err
from arena.cli.streams import ReaderLeft, flush_results, open_streams
from arena.errors import NOT_ON_WINDOWS, ArenaError, UsageError, typed_errors


class Stopped(BaseException):
    """A signal asked the arena to stop. Unlike KeyboardInterrupt, typer lets it through."""


def _stop(number: int, _: object) -> NoReturn:
    raise Stopped(number)


def main() -> NoReturn:
    if sys.platform == "win32":
        if any(x.partition("=")[0] == "--to" for x in sys.argv):
            from arena.live import client
            from arena.live.challenges import client as challenges

            if run := {"submit": client.main, "compare": challenges.main}.get(sys.argv[1]):
                sys.exit(run(sys.argv[2:], f"arena {sys.argv[1]}"))
        sys.exit(f"Error: {NOT_ON_WINDOWS}")
    open_streams()
    # The fits are too small for threads to help, and starting them takes longer than a fit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing sqlmodel makes a great many objects that are never garbage. Collecting less often,
    # and not at all on the way out, saves a fifth of a short command's time.
    gc.set_threshold(50_000)
    signals = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
    try:
        try:
            for number in signals:
                if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                    signal.signal(number, _stop)
            status = _run()
        finally:
            # From here on, nothing would catch Stopped, and nothing is left to clean up.
            for number in signals:
                if signal.getsignal(number) == _stop:
                    signal.signal(number, signal.SIG_DFL)
    except Stopped as stopped:
        status = 128 + int(stopped.args[0])
    gc.freeze()
    sys.exit(status)


def _run() -> int:
    from arena.cli.app import build_app  # Here, where Ctrl-C during the import is caught.

    status = 0
    try:
        with typed_errors():  # Drawing and printing can fail too.
            with suppress(ReaderLeft):
                status = build_app(sys.argv[1:])(prog_name="arena", standalone_mode=False)
            flush_results()
        return int(status or 0)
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
