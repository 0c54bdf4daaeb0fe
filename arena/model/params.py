"""A bot's params, to and from the KEY=VALUE words of a command."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from arena_protocol.options import OptionError

MAX_PARAMS_BYTES = 4096


def split_pairs(pairs: Iterable[str], flag: str) -> dict[str, str]:
    values = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise OptionError(f"{flag} takes KEY=VALUE, not {pair!r}.")
        values[key.strip()] = value
    return values


def parse_params(pairs: Iterable[str]) -> dict[str, Any]:
    """Values are numbers, true, false or null where they read as such, and otherwise text."""
    params: dict[str, Any] = {}
    for key, text in sorted(split_pairs(pairs, "--param").items()):
        try:
            value = json.loads(text) if text.strip()[:1] not in "[{" else text
        except ValueError:
            value = float(text) if re.fullmatch(r"[-+]?(\d+\.|\.\d+)", text) else text
        fits = not isinstance(value, int | float) or abs(value) < 2**63  # False for NaN, too.
        params[key] = value if fits else text
    try:
        size = len(json.dumps(params, ensure_ascii=False).encode())
    except UnicodeError:
        raise OptionError("--param takes UTF-8 text only.") from None
    if size > MAX_PARAMS_BYTES:
        raise OptionError(f"The params take {size:,} bytes; the limit is {MAX_PARAMS_BYTES:,}.")
    return params


def check_params(params: Mapping[str, Any] | None) -> dict[str, Any]:
    """Only what `--param` can give, so that a printed command can repeat it."""
    for key, value in (params or {}).items():
        if parse_params([_word(key, value)]) != {key: value}:
            raise OptionError(
                f"A param cannot be {key!r}: {value!r}. A key has no = and no spaces around it, "
                "and a number is finite and fits in 64 bits."
            )
    return parse_params(_word(*pair) for pair in (params or {}).items())


def param_flags(params: Mapping[str, Any]) -> list[str]:
    """The flags that give exactly these params."""
    return [word for pair in params.items() for word in ("--param", _word(*pair))]


def describe_params(params: Mapping[str, Any]) -> str:
    return " ".join(_word(*pair) for pair in params.items())


def variant_label(label: str, params: Mapping[str, Any]) -> str:
    """A bot with params of its own, in one word: `my_bot.py:k=0.9,depth=2`."""
    pairs = ",".join(_word(*pair) for pair in params.items())
    return f"{label}:{pairs}" if pairs else label


def value_text(value: object) -> str:
    return _word("k", value).removeprefix("k=")


def _word(key: str, value: object) -> str:
    bare = isinstance(value, str) and parse_params([f"{key}={value}"]) == {key: value}
    return f"{key}={value if bare else json.dumps(value)}"
