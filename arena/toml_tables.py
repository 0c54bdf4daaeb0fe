"""The base of the models of arena.toml and bot.toml, and their refusals in a user's words."""

import threading
from collections.abc import Iterable
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from arena.errors import InvalidInput
from arena.text_files import read_toml
from arena_protocol.options import suggestion
from arena_protocol.text import printable

# Where pydantic speaks of Python's types.
_WANTED = {
    **dict.fromkeys(("list_type", "tuple_type"), "a list, in square brackets"),
    **dict.fromkeys(("dict_type", "model_type"), "a [section], or a table in curly brackets"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "a whole number"),
    **dict.fromkeys(("decimal_type", "decimal_parsing"), "a number"),
    "too_short": "a list with something in it",
    "bool_type": "true or false",
    "string_type": "text, in quotes",
}
# A model's validator is built at its first use, and not every pydantic guards that with a lock.
_ONE_AT_A_TIME = threading.Lock()


class Table(BaseModel):
    """A validator refuses by raising ValueError with whole sentences, which name its key."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def read(cls, data: bytes, name: str) -> Self:
        """`name` is what a refusal calls the file."""
        table = read_toml(data, name)
        try:
            with _ONE_AT_A_TIME:
                return cls.model_validate(table)
        except ValidationError as error:
            raise InvalidInput(f"{name}: {printable(_explain(error.errors()[0]))}") from None

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def advice_on_unknown(cls, key: str) -> str:
        """With a leading space, or nothing."""
        return suggestion(key, cls.known_keys())

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.known_keys():
                raise ValueError(unknown_key(key, cls.known_keys()) + cls.advice_on_unknown(key))
        return given


def unknown_key(key: str, allowed: Iterable[str]) -> str:
    return f"Unknown key {key!r:.60}. Allowed: {', '.join(allowed)}."


def _explain(error: ErrorDetails) -> str:
    keys = [part for part in error["loc"] if isinstance(part, str)]
    if error["type"] == "value_error":
        sentence = str(error["ctx"]["error"])
        place = [key for key in keys if not sentence.startswith(f"{key} ")]
    else:
        *place, key = keys
        verb = "hold" if isinstance(error["loc"][-1], int) else "be"
        wanted = _WANTED.get(error["type"])
        cause = f"It should be {wanted}" if wanted else error["msg"].replace("Input", "It", 1)
        sentence = f"{key} cannot {verb} {error['input']!r:.60}. {cause}."
        if error["type"] == "missing":
            sentence = f"{key} is missing."
    if not place:
        return sentence
    return f"[{place[0]}] " + "".join(f"{key}: " for key in place[1:]) + sentence
