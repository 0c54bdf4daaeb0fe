"""bot.toml, which says how to start a bot that does not start at `bot.py`."""

import json
import posixpath
import shlex
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

from arena.errors import BotRejected, InvalidInput
from arena.model.decoding import read_toml
from arena_protocol.text import printable

MANIFEST = "bot.toml"

_EXAMPLE = 'such as run = ["node", "bot.js"]'
_KEYS = f'either script, such as script = "agent/main.py", or run, {_EXAMPLE}'
_SHELL_OPERATORS = frozenset({"&&", "||", "|", ";", "&", "<", ">", ">>", "2>", "2>&1"})


@dataclass(frozen=True)
class Manifest:
    command: tuple[str, ...]
    script: str | None = None
    """Set if it has that key, and not `run`."""


def read_manifest(content: bytes) -> Manifest:
    try:
        table = read_toml(content, MANIFEST)
    except InvalidInput as error:
        raise BotRejected(str(error)) from None
    for key in table:
        if key not in ("run", "script"):
            raise BotRejected(
                f'{MANIFEST} has an unknown key "{printable(key)}". It takes {_KEYS}. '
                "Keep the bot's own settings in a file of another name."
            )
    if len(table) > 1:
        raise BotRejected(f"{MANIFEST} has both script and run. Keep one.")
    if not table:
        raise BotRejected(f"{MANIFEST} needs the command that starts the bot: {_KEYS}.")
    if "run" in table:
        return Manifest(_command(table["run"]))
    script = table["script"]
    if not isinstance(script, str) or not script.isprintable() or not script.strip():
        raise BotRejected(
            f"script in {MANIFEST} must be a path, written with /; it is {script!r:.80}."
        )
    script = plain_path(script)
    return Manifest(("python", "./" * script.startswith("-") + script), script)


def script_line(script: str) -> str:
    return f"script = {json.dumps(script, ensure_ascii=False)}"


def plain_path(typed: str) -> str:
    """A path as a snapshot spells it."""
    return unicodedata.normalize("NFC", posixpath.normpath(typed.replace("\\", "/")))


def _command(run: object) -> tuple[str, ...]:
    words = _split(run) if isinstance(run, str) else run
    if not (
        isinstance(words, list)
        and all(isinstance(word, str) and "\0" not in word for word in words)
        and words
        and words[0]
    ):
        raise BotRejected(
            f"run in {MANIFEST} must be a command, as a string or a list of strings, "
            f"{_EXAMPLE}; it is {run!r:.80}."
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
