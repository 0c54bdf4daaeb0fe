"""Users' text files, as editors, shells and spreadsheets save them."""

import codecs
import tomllib
from typing import Any

from arena.errors import InvalidInput

MAX_TOML_BYTES = 64 * 1024

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # Before UTF-16, whose mark it starts with.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def decode_text(data: bytes) -> str:
    """The text, with no byte-order mark and with `\\n` for every line ending. Never fails."""
    return _decode(data).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_toml(data: bytes, name: str) -> dict[str, Any]:
    """The table in a TOML file; `name` is what a refusal calls the file."""
    if len(data) > MAX_TOML_BYTES:
        raise InvalidInput(f"{name} is larger than the limit of {MAX_TOML_BYTES // 1024} KB.")
    text = decode_text(data)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InvalidInput(f"{name} is nested too deeply.") from None
    except ValueError as error:
        curly = any(quote in text for quote in "\u201c\u201d\u2018\u2019")
        advice = ' It holds curly quotes; TOML needs straight ones (").' if curly else ""
        if "\u00a0" in text:
            advice += " It holds a no-break space; TOML needs plain ones."
        raise InvalidInput(f"{name} is not valid TOML: {error}.{advice}") from None


def _decode(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    if encoding := _unmarked_utf16(data[:1024]):
        return data.decode(encoding, errors="replace")
    for encoding in ("utf-8", "cp1252"):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return data.decode("latin-1")


def _unmarked_utf16(start: bytes) -> str:
    """In UTF-16, ASCII characters leave every other byte zero."""
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) * 4 <= len(start) or min(even, odd) * 8 > max(even, odd):
        return ""
    return "utf-16-le" if odd > even else "utf-16-be"
