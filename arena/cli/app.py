"""The list of commands, and how their failures become messages and exit codes."""

import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

from arena import __version__
from arena.cli import (
    auditing,
    bench,
    comparing,
    desk,
    flags,
    history,
    matches,
    roster,
    standings,
    tournaments,
)
from arena.cli.output import tell
from arena.errors import (
    ArenaError,
    HostFailure,
)

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,  # Drawing the help with rich would double the time that it takes.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

_COMMANDS: dict[str, Callable[..., None]] = {
    "submit": roster.submit,
    "bots": roster.bots,
    "retire": roster.retire,
    "tournament": tournaments.tournament,
    "tournaments": history.tournaments,
    "reveal": history.reveal,
    "leaderboard": standings.leaderboard,
    "ladders": standings.ladders,
    "match": matches.match,
    "matches": matches.matches,
    "replay": matches.replay,
    "compare": comparing.compare,
    **bench.COMMANDS,
    **desk.COMMANDS,
    "verify": auditing.verify,
    "doctor": auditing.doctor,
}
for _name, _command in _COMMANDS.items():
    app.command(_name)(_command)


@app.callback(invoke_without_command=True)
def _arena(
    context: typer.Context,
    home: flags.Home = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A tournament runner for bots that play Startups and Fund.

    Start with `arena tournament`, then `arena new my_bot.py` and `arena submit my_bot.py`.
    """
    if home is not None:
        os.environ["ARENA_HOME"] = str(home)
    if version or context.invoked_subcommand is None:
        print(f"arena {__version__}" if version else context.get_help())
        raise typer.Exit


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
        status = app(prog_name="arena", standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except Stopped as stopped:
        return 128 + int(stopped.args[0])
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        message, status = _explain(error)
        tell(f"Error: {message}", multiline=True)
        return status


def _explain(error: Exception) -> tuple[str, int]:
    from arena_protocol.options import OptionError
    from arena_protocol.record import RecordError

    if isinstance(error, ArenaError):
        return str(error), 1
    if isinstance(error, OptionError):
        return str(error), 2
    if isinstance(error, RecordError):
        return f"That match record cannot be used: {str(error).rstrip('.')}.", 1
    if isinstance(error, HostFailure):
        return f"This machine failed: {error}.", 1
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = " The disk is full; what was stored is safe." if full else ""
        return f"{place}{error.strerror or error}.{advice}", 1
    # A usage error. Its class is click's or typer's own, depending on typer's version.
    if format_message := getattr(error, "format_message", None):
        return format_message(), 2
    raise error
