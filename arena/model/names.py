"""Bots' names: which are allowed, when two are the same, and the one that a path suggests."""

import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import count, dropwhile
from pathlib import Path

from arena.errors import InvalidInput
from arena_protocol.text import printable

MAX_NAME_LENGTH = 40

_LETTERS_AND_DIGITS = frozenset({"Lu", "Ll", "Lt", "Lm", "Lo", "Nd", "Nl"})
_MARKS = frozenset({"Mn", "Mc"})  # Devanagari, Thai and others cannot be written without them.
# Unicode files these fillers and selectors under letters and marks, but they draw nothing.
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\.|$)", re.IGNORECASE)


def check_name(text: str) -> str:
    """The name in its stored form, or a refusal that says what is allowed."""
    name = unicodedata.normalize("NFC", text)
    if problem := _problem(name):
        shown = printable(name if len(name) <= 60 else name[:60] + "...")
        raise InvalidInput(
            f'"{shown}" cannot be a name: {problem}. A name has up to {MAX_NAME_LENGTH} letters, '
            "digits, inner spaces and _ - . and starts with a letter, a digit or _."
        )
    return name


def numbered(wish: str, joint: str = " ") -> Iterator[str]:
    """The names to try, until one is free."""
    yield wish
    yield from (f"{wish}{joint}{number}" for number in count(2))


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, Unicode form or the width of a gap."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def same_name(one: str | None, other: str | None) -> bool:
    return name_key(one or "") == name_key(other or "")


def default_name(path: Path) -> str:
    """A valid name for the bot at `path`, as near as can be to what its author called it."""
    path = Path(os.path.abspath(path))
    is_folder = os.path.isdir(path)
    if not is_folder and path.name.lower() in ("bot.py", "bot.toml"):
        return tidy_name(path.parent.name)
    return tidy_name(file_stem(path.name, is_folder=is_folder))


def file_stem(name: str, *, is_folder: bool = False) -> str:
    return name if is_folder else re.sub(r"(?i)\.py$", "", Path(name).stem)


def tidy_name(text: str, length: int | None = MAX_NAME_LENGTH) -> str:
    text = unicodedata.normalize("NFC", re.sub("['\u2019]", "", text))
    name = " ".join("".join(each if _allowed(each) else " " for each in text).split())
    name = "".join(dropwhile(lambda each: not _may_start(each), name))
    if _WINDOWS_DEVICE.match(name):
        name = "_" + name
    return name[:length].rstrip(" .") or "bot"


def is_cut(text: str) -> bool:
    return tidy_name(text) != tidy_name(text, None)


def tidy_key(text: str) -> str:
    """Equal for texts that give the same name before it is cut."""
    return name_key(tidy_name(text, None))


def _problem(name: str) -> str | None:
    if not name:
        return "it is empty"
    if len(name) > MAX_NAME_LENGTH:
        return f"it has {len(name):,} characters"
    for character in name:
        if not _allowed(character):
            return f"it holds {_describe(character)}"
    if not _may_start(name[0]):
        return f"it starts with {_describe(name[0])}"
    if name[-1] in " .":
        return f"it ends with {_describe(name[-1])}"
    if _WINDOWS_DEVICE.match(name):
        return "Windows allows no file of that name"
    return None


def _may_start(character: str) -> bool:
    return character == "_" or unicodedata.category(character) in _LETTERS_AND_DIGITS


def _allowed(character: str) -> bool:
    if _INVISIBLE.match(character):
        return False
    return _may_start(character) or character in " -." or unicodedata.category(character) in _MARKS


def _describe(character: str) -> str:
    if character == " ":
        return "a space"
    if character.isascii() and character.isprintable():
        return f'"{character}"'
    return f"the character U+{ord(character):04X}"
