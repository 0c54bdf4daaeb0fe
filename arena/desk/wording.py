"""Bots' and people's text, made to fit."""

import textwrap

from arena_leaderboard.text import printable

_GIST_CHARS = 300


def gist(text: str) -> str:
    """One line: the first, and of a traceback also the last, which names the error."""
    lines = text.strip().splitlines() or [""]
    line = lines[0] + (f" ({lines[-1].strip()})" if lines[1:] else "")
    return line if len(line) <= _GIST_CHARS else line[: _GIST_CHARS - 3] + "..."


def wrap(text: str, indent: str = "", *, first: str | None = None, width: int = 80) -> str:
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=indent if first is None else first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
