"""bot.toml, which names the command of a bot that is not started as `bot.py`."""

import posixpath
import shlex
from collections.abc import Collection

from arena.errors import BotRejected, InvalidInput
from arena.model.decoding import read_toml
from arena_leaderboard.text import printable

MANIFEST = "bot.toml"

_EXAMPLE = 'such as run = ["node", "bot.js"]'
_SHELL_OPERATORS = frozenset({"&&", "||", "|", ";", "&", "<", ">", ">>", "2>", "2>&1"})


def read_command(manifest: bytes) -> tuple[str, ...]:
    try:
        table = read_toml(manifest, MANIFEST)
    except InvalidInput as error:
        raise BotRejected(str(error)) from None
    for key in table:
        if key != "run":
            raise BotRejected(
                f'{MANIFEST} has an unknown key "{printable(key)}". '
                f"Its only key is run, {_EXAMPLE}."
            )
    if "run" not in table:
        raise BotRejected(f"{MANIFEST} needs the command that starts the bot, {_EXAMPLE}.")
    words = _split(table["run"]) if isinstance(table["run"], str) else table["run"]
    if not (
        isinstance(words, list)
        and all(isinstance(word, str) and "\0" not in word for word in words)
        and words
        and words[0]
    ):
        raise BotRejected(
            f"run in {MANIFEST} must be a command, as a string or a list of strings, "
            f"{_EXAMPLE}; it is {table['run']!r:.80}."
        )
    return tuple(words)


def own_program(command: tuple[str, ...], paths: Collection[str]) -> str | None:
    """The file among `paths` that the command starts, or None for a program of the machine."""
    program = command[0]
    if "\\" in program:
        raise BotRejected(f"run in {MANIFEST} names {printable(program)}; write paths with /.")
    path = posixpath.normpath(program)
    if path in paths:
        return path
    if "/" in program and not posixpath.isabs(program):
        raise BotRejected(
            f"{MANIFEST} runs {printable(program)}, which is not among the bot's files. "
            "A compiled bot is submitted already built: the arena runs no build."
        )
    return None


def _split(line: str) -> list[str]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise BotRejected(f"run in {MANIFEST} is not a command: {str(error).lower()}.") from None
    for word in words:
        if word in _SHELL_OPERATORS:
            raise BotRejected(
                f'run in {MANIFEST} holds "{word}", but it is one command, started without a '
                "shell. A compiled bot is submitted already built."
            )
    return words
