"""Small pieces of messages."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from time import gmtime, localtime, strftime

from arena_protocol.text import error_line

NOTHING_PLAYED = "No rated matches yet. `arena tournament` plays some."
_COMPILERS_ERROR = re.compile(
    r"\d: (fatal )?error: |^error[:\[]|\.go:\d+:\d+: |undefined reference|multiple definition"
)
_GIST_CHARS = 300
_FOR_ORGANISER = "For the organiser: "


def gist(text: str) -> str:
    """One line: the first, and of a traceback or a build also the one that names the error."""
    first, _, rest = text.strip().partition("\n")
    compilers = next(filter(_COMPILERS_ERROR.search, rest.split("\n")), "")
    error = compilers or error_line(text.strip())
    line = f"{first} ({error})" if error else first
    return line if len(line) <= _GIST_CHARS else line[: _GIST_CHARS - 3] + "..."


def for_organiser(reason: str) -> str:
    """Marks a reason whose steps only an organiser can take. It may also name other entrants."""
    return _FOR_ORGANISER + reason.removeprefix(_FOR_ORGANISER)


def for_entrant(reason: str) -> str:
    own, mark, _ = reason.partition(_FOR_ORGANISER)
    return own + "Only the organiser can mend this, so ask them." * bool(mark)


def some(names: Sequence[str], most: int = 12) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60:,} h {minutes % 60:02} min"


def as_path(path: Path) -> str:
    """A word that no command can take for a bot's name or a flag."""
    text = str(path)
    is_plain = "/" in text or text == "." or (path.suffix == ".py" and not text.startswith("-"))
    return text if is_plain else f"./{text}"


def command_line(home: Path | None, *words: object) -> str:
    """A command to copy. `home` is the one that the user named, if any."""
    return shlex.join(["arena", *map(str, words), *(("--home", str(home)) if home else ())])


def storable(text: str) -> str:
    """Text from a command line may hold bytes that are not text."""
    return text.strip().encode(errors="replace").decode()


def moment(timestamp: float) -> str:
    return strftime("%Y-%m-%d %H:%M", localtime(timestamp))


def utc(timestamp: float) -> str:
    """The same wherever it is written."""
    return strftime("%Y-%m-%d %H:%M:%S UTC", gmtime(timestamp))
