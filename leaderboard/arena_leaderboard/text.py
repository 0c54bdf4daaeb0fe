"""Keeps users' text as text, in terminals and in spreadsheets."""

import unicodedata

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
    start = unicodedata.normalize("NFKC", text).lstrip()[:1]
    return "'" + text if start in ("=", "+", "-", "@") else text


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
