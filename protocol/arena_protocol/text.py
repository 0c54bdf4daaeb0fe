"""Keeps users' text as text, in terminals and in spreadsheets."""

import re
import shlex
import sys
import textwrap
import unicodedata
from importlib.util import find_spec

_DIRECTION_CONTROLS = frozenset(
    "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
)


def printable(text: str, *, multiline: bool = False) -> str:
    """Spell out every character that could steer a terminal or reorder a line.

    The result may still look like rich markup, so show it in a `Text`, never as a bare string.
    """
    if text.isprintable():
        return text
    if multiline:
        lines = text.replace("\r\n", "\n").expandtabs(4).split("\n")
        return "\n".join(map(printable, lines))
    return "".join(
        character.encode("unicode_escape").decode() if _steers(character) else character
        for character in text
    )


def _steers(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cs", "Zl", "Zp") or character in _DIRECTION_CONTROLS


def spreadsheet_cell(text: str) -> str:
    """Text for a CSV cell that no spreadsheet will run as a formula."""
    text = printable(text)
    start = unicodedata.normalize("NFKC", text.lstrip()[:1]).lstrip()[:1]
    return "'" + text if start in ("=", "+", "-", "@") else text


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def error_line(fault_message: str) -> str:
    """The line of a crash's output that names the error, or else its last line, if it has any."""
    output = [line.strip() for line in fault_message.splitlines()[1:]]
    errors = [line for line in output if re.match(r"[\w.]*(Error|Exception)\b", line)]
    return (errors or output or [""])[-1]


def wrap(text: str, indent: str = "", *, first: str | None = None, width: int = 80) -> str:
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=indent if first is None else first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def install_line(*requirements: str) -> str:
    """The command that installs other people's packages into the Python that is running."""
    with_pip, with_uv = [sys.executable, "-m", "pip", "install"], ["uv", "pip", "install", "-p"]
    tool = with_pip if find_spec("pip") else [*with_uv, sys.executable]  # uv leaves pip out.
    return shlex.join([*tool, *requirements])
