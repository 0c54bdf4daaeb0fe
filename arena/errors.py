"""Why a request was not met. The type says whose the problem is."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from arena_protocol.games import GameError
from arena_protocol.options import OptionError
from arena_protocol.record import RecordError
from arena_protocol.text import install_line

NOT_ON_WINDOWS = "The arena does not run on Windows itself. Install it in WSL 2, and run it there."
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_WRONG_PATH = (errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG, errno.ELOOP)


class ArenaError(Exception):
    """The base of every error. Its message names the thing, the cause and the next step."""


class NotFound(ArenaError):
    """The caller named a bot, match, tournament, file or home that does not exist."""


class InvalidInput(ArenaError):
    """The caller's arguments, settings or files cannot be used."""


class BotRejected(ArenaError):
    """The bot is at fault: its files are no bot, or it failed its try-out."""


class Busy(ArenaError):
    """Someone else is using the home. The same call may work later."""


class HostError(ArenaError):
    """The machine is at fault: its sandbox, disk, database, cluster or game. No bot is blamed."""


class GameFailed(HostError):
    """The game's own code failed."""


class ModelStopped(HostError):
    """What the caller gets for a ModelFailure."""


class UsageError(InvalidInput):
    """Wrong whatever the home holds. The command exits with 2 for these, and 1 for the rest."""


class HostFailure(Exception):
    """One attempt at a block failed, through no bot's fault. It is tried again, and never rated.

    Its message is a clause. Callers of the API get a HostError instead.
    """


class NotInstalled(NotFound):
    """Something stored needs a game, or a version of its rules, that cannot be loaded."""


class Unfit(HostFailure):
    """This machine cannot give a bot what it is owed until someone acts, so no retry is made.

    Its message ends with the next step. `bot` is the bot's label.
    """

    def __init__(self, message: str, bot: str = "") -> None:
        super().__init__(message)
        self.bot = bot

    def as_error(self) -> HostError:
        return HostError(f"No bot is at fault, but {self}.")


class GameFailure(Unfit):
    """The game raised, broke the interface or did not end. On the same deals it would again."""

    def as_error(self) -> HostError:
        return game_failed(str(self))


class ModelFailure(Unfit):
    """A language model cannot be called: for its provider, its key, its settings or a cap."""

    def as_error(self) -> HostError:
        return ModelStopped(f"No bot is at fault, but {self}.")


class Cancelled(BaseException):
    """Stops a call, past every handler of errors. The caller gets the exception that it holds."""


def game_failed(account: str) -> HostError:
    return GameFailed(f"The game is at fault, and no bot. {account}".rstrip())


def missing_extra(what: str, extra: str) -> HostError:
    """It names the extra's own packages: the arena is in no index, so its name must not be used."""
    from importlib.metadata import requires  # Slow to load.

    rows = (line.partition(";") for line in requires("startups-arena") or ())
    needed = [package.strip() for package, _, when in rows if f"extra == '{extra}'" in when]
    return HostError(f"{what} needs the {extra} extra. Install it with: {install_line(*needed)}")


def _require_working_folder() -> None:
    try:
        os.getcwd()
    except FileNotFoundError:
        raise NotFound("The working folder has been deleted. Change to one that exists.") from None


@contextmanager
def typed_errors() -> Iterator[None]:
    """Turns what the SDK, the system and the runners raise into ArenaErrors."""
    try:
        yield
    except OptionError as error:
        raise UsageError(str(error)) from None
    except RecordError as error:
        raise InvalidInput(f"That match record cannot be used: {str(error).rstrip('.')}.") from None
    except GameError as error:
        raise game_failed(f"{error}\n{error.traceback}") from error
    except HostFailure as error:
        raise HostError(f"This machine failed: {error}.") from error
    except Cancelled as cancelled:
        raise cancelled.args[0] from cancelled.args[0].__cause__
    except UnicodeEncodeError as error:
        if sys.getfilesystemencoding() == "utf-8":
            raise
        raise HostError(
            f"{error.object[:200]} cannot be written in this locale's encoding, "
            f"{sys.getfilesystemencoding()}. Use a UTF-8 locale, or set PYTHONUTF8=1."
        ) from error
    except OSError as error:
        if error.errno == errno.ENOENT and not error.filename:
            _require_working_folder()
        message = f"{error.filename}: " * bool(error.filename) + f"{error.strerror or error}."
        if error.errno in DISK_FULL:
            message += " The disk is full; what was stored is safe."
        if error.errno == errno.ENOENT:
            raise NotFound(message) from error
        raise (InvalidInput if error.errno in _WRONG_PATH else HostError)(message) from error
