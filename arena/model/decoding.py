"""Users' text files, as editors, shells and spreadsheets save them."""

from typing import Any

from arena.errors import InvalidInput
from arena.text_files import decode as decode  # noqa: F401  SHIM
from arena.text_files import plain_text as plain_text  # noqa: F401  SHIM
from arena.text_files import MAX_TOML_BYTES as MAX_TOML_BYTES  # noqa: F401  SHIM
from arena.text_files import read_toml as read_toml  # noqa: F401  SHIM


def decode_text(data: bytes, name: str) -> str:
    """The text, with no byte-order mark and with `\\n` for every line ending."""
    if not is_text(data):
        raise InvalidInput(
            f"{name} holds binary data, or text in an unknown encoding. Save it as UTF-8."
        )
    return skim_text(data)


def is_text(data: bytes) -> bool:
    text = _decode(data)
    # A zero or a garbled byte-order mark shows that the bytes fit the encoding by accident.
    return text is not None and "\0" not in text.rstrip("\0") and not text.startswith("ï»¿")


def skim_text(data: bytes) -> str:
    """For searching or comparing what need not be text. Never fails."""
    text = _decode(data)
    return plain_text(data.decode("latin-1")) if text is None else text


def encoding_of(data: bytes) -> str | None:
    """The codec in which `decode_text` reads it."""
    match = _best_match(data)
    return None if match is None else str(match.encoding)


def _decode(data: bytes) -> str | None:
    match = _best_match(data)
    return None if match is None else plain_text(str(match))


def _best_match(data: bytes) -> Any:
    from charset_normalizer import from_bytes  # Takes 20 ms, and most processes decode nothing.

    # Given a sample to judge, the library misreads valid UTF-8, such as "€5" as cp1252. With none,
    # it takes the first encoding that fits: a byte-order mark's, then UTF-8, then cp1252.
    return from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,  # A `coding:` line stays when a file is saved another way.
    ).best()
