"""Why a request was not met. The type says whose the problem is."""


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
    """The machine is at fault: its sandbox, disk, database or cluster. No bot is blamed."""


class UsageError(InvalidInput):
    """Wrong whatever the home holds. The command exits with 2 for these, and 1 for the rest."""


class HostFailure(Exception):
    """One attempt at a block failed, through no bot's fault. It is tried again, and never rated.

    Its message is a clause. Callers of the API get a HostError instead.
    """
