"""Users' text files: their bytes as text, and TOML as a table."""

import codecs
import json
from contextlib import suppress

from arena.errors import InvalidInput, UsageError
from arena_protocol.text import printable

_SHOWN_CHARS = 60


def decode(
    data: bytes, name: str, encoding: str | None = None, *, advice: str = "Save it as UTF-8."
) -> tuple[str, str]:
    """The text and its codec. `text.encode(codec)` is the file again, so the text keeps its
    byte-order mark and line endings; `plain_text` removes them.

    `encoding` is for a file that is not UTF-8 and has no mark, so one flag can serve several files.
    """
    if encoding is not None:
        _check_codec(encoding)
    found = json.detect_encoding(data)  # It also guesses from zeros; only a mark counts here.
    codec = "utf-8"
    if found in ("utf-16", "utf-32"):
        big = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        codec = f"{found}-be" if big else f"{found}-le"
    elif encoding and found != "utf-8-sig":
        with suppress(InvalidInput):
            return _read(data, codec, name, advice), codec
        codec = encoding
    return _read(data, codec, name, advice), codec


def plain_text(text: str) -> str:
    """With no byte-order mark, and with `\\n` for every line ending."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _check_codec(encoding: str) -> None:
    try:
        "text".encode(encoding)
    except (LookupError, ValueError):
        raise UsageError(
            f"There is no encoding {encoding!r:.60}. Give a name such as cp1252, cp1251 or gbk."
        ) from None


def _read(data: bytes, codec: str, name: str, advice: str) -> str:
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(codec, "replace")
        after = data[error.start :][: 4 * _SHOWN_CHARS].decode(codec, "replace")
    else:
        # No text holds a zero. Binary data does, and so does UTF-16 with no mark.
        before, zero, after = text.rstrip("\0").partition("\0")
        if not zero:
            return text
    *above, start = plain_text(before).split("\n")
    line = start[-_SHOWN_CHARS:] + plain_text(after[:_SHOWN_CHARS]).partition("\n")[0]
    shown = printable(line.replace("\0", ""))
    raise InvalidInput(
        f'{name} is not {codec.upper()} text. Line {len(above) + 1:,} reads "{shown}". {advice}'
    )
