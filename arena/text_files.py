"""Users' text files: their bytes as text, and TOML as a table."""

import codecs
import json
import re
import tomllib
from contextlib import suppress
from typing import Any

from arena.errors import InvalidInput, UsageError
from arena_protocol.text import printable

MAX_TOML_BYTES = 64 * 1024
_MAX_KEY_PARTS, _MAX_NESTING, _MAX_WORD_CHARS = 8, 8, 100
_SHOWN_CHARS = 60

# Each string may lack its end, so that no match fails and the search stays linear.
_TOML_TOKEN = re.compile(
    r"""  \"{3} (?:\\.?|[^\\])*? (?:\"{3,5}|\Z) | '{3} .*? (?:'{3,5}|\Z)
        | " (?:\\.|[^"\\\n])* "? | ' [^'\n]* '? | \# [^\n]*
        | (?P<word>[\w+-]+) | [][{}.,=\n]""",
    re.VERBOSE | re.DOTALL,
)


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
        b"\xff".decode(encoding, "replace")
        if codecs.lookup(encoding).name == "punycode":  # It is for host names.
            raise LookupError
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
        after = zero + after
    *above, start = plain_text(before).split("\n")
    line = start[-_SHOWN_CHARS:] + plain_text(after[:_SHOWN_CHARS]).partition("\n")[0]
    shown = printable(line)
    raise InvalidInput(
        f'{name} is not {codec.upper()} text. Line {len(above) + 1:,} reads "{shown}". {advice}'
    )


def read_toml(data: bytes, name: str) -> dict[str, Any]:
    """The table in a TOML file; `name` is what a refusal calls the file."""
    if len(data) > MAX_TOML_BYTES:
        raise InvalidInput(f"{name} is larger than the limit of {MAX_TOML_BYTES // 1024} KB.")
    text = plain_text(decode(data, name)[0])
    _check_toml_limits(text, name)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        curly = any(quote in text for quote in "\u201c\u201d\u2018\u2019")
        advice = ' It holds curly quotes; TOML needs straight ones (").' if curly else ""
        if "\u00a0" in text:
            advice += " It holds a no-break space; TOML needs plain ones."
        raise InvalidInput(f"{name} is not valid TOML: {error}.{advice}") from None


def _check_toml_limits(text: str, name: str) -> None:
    """tomllib has no limits, and a dotted key costs it the square of the key's length."""
    dots = depth = 0
    for token in _TOML_TOKEN.finditer(text):
        mark = token[0]
        dots = 0 if mark in "[]{},=\n" else dots + (mark == ".")
        depth += (mark in ("[", "{")) - (mark in ("]", "}"))
        if dots >= _MAX_KEY_PARTS:
            problem = f"A dotted name may have at most {_MAX_KEY_PARTS} parts"
        elif depth > _MAX_NESTING:
            problem = f"It is nested too deeply: the limit is {_MAX_NESTING} brackets"
        elif len(token["word"] or "") > _MAX_WORD_CHARS:
            problem = f"A number or a name may have at most {_MAX_WORD_CHARS} characters"
        else:
            continue
        line = text.count("\n", 0, token.start()) + 1
        raise InvalidInput(f"{name}, line {line:,}: {problem}. If it is text, put it in quotes.")
