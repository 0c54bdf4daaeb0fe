"""Users' text files, as editors, shells and spreadsheets save them."""

import tomllib
from typing import Any

from arena.errors import ArenaError, InvalidInput

MAX_TOML_BYTES = 64 * 1024


def decode_text(data: bytes, name: str, error: type[ArenaError] = InvalidInput) -> str:
    """The text, with no byte-order mark and with `\\n` for every line ending."""
    text = _decode(data)
    # A zero or a garbled byte-order mark shows that the bytes fit the encoding by accident.
    if text is None or "\0" in text.rstrip("\0") or text.startswith("ï»¿"):
        raise error(f"{name} holds binary data, or text in an unknown encoding. Save it as UTF-8.")
    return text


def skim_text(data: bytes) -> str:
    """For searching or comparing what need not be text. Never fails."""
    text = _decode(data)
    return _plain(data.decode("latin-1")) if text is None else text


def _decode(data: bytes) -> str | None:
    from charset_normalizer import from_bytes  # Takes 20 ms, and most processes decode nothing.

    # Given a sample to judge, the library misreads valid UTF-8, such as "€5" as cp1252. With none,
    # it takes the first encoding that fits: a byte-order mark's, then UTF-8, then cp1252.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,  # A `coding:` line stays when a file is saved another way.
    ).best()
    return None if match is None else _plain(str(match))


def _plain(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_toml(data: bytes, name: str) -> dict[str, Any]:
    """The table in a TOML file; `name` is what a refusal calls the file."""
    if len(data) > MAX_TOML_BYTES:
        raise InvalidInput(f"{name} is larger than the limit of {MAX_TOML_BYTES // 1024} KB.")
    text = decode_text(data, name)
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
