"""Bots' and people's text, made to fit."""

from arena_leaderboard.text import error_line

_GIST_CHARS = 300


def gist(text: str) -> str:
    """One line: the first, and of a traceback also the one that names the error."""
    first, error = text.strip().partition("\n")[0], error_line(text.strip())
    line = f"{first} ({error})" if error else first
    return line if len(line) <= _GIST_CHARS else line[: _GIST_CHARS - 3] + "..."
