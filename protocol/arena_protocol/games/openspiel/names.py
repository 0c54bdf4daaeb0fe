"""Reads a name such as `go(board_size=9)`, and gives each game one spelling.

OpenSpiel's own reader guesses a value's type from its look, and prints its errors.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

import pyspiel

from arena_protocol import OptionError
from arena_protocol.games.registry import GameUnavailable
from arena_protocol.options import suggestion

MAX_NAME_CHARS = 500

Spec = dict[str, Any]
"""A game as OpenSpiel takes it: `name`, and the parameters. One of them may be a Spec."""

_NAME = re.compile(r"\s*([\w-]+)\s*(?:\((.*)\))?\s*", re.ASCII)
_NUMBER = re.compile(r"[-+]?([0-9]{1,16}(\.[0-9]*)?|\.[0-9]+)(e-[0-9]{1,2})?")
_READS_FILES = re.compile(r"file|path|root|folder|(^|_)dir", re.IGNORECASE)
MEAN_FIELD = "it is a mean-field game, played by a population and not by seats"
_NOT_IMPORTED = {
    ("python_mfg_", "mean_field_"): MEAN_FIELD,
    ("python_pokerkit_", "python_repeated_pokerkit"): "its rules are those of another library, "
    "pokerkit, whose version a record does not hold. Try universal_poker",
}
"""Games in Python that OpenSpiel may not have registered, by how their names begin."""
_WANTED = {
    bool: "True or False",
    int: "a whole number of at most 9 digits",
    float: "a number",
    str: "plain ASCII text without ( ) , or =",
}


@cache
def game_types() -> dict[str, Any]:
    return {each.short_name: each for each in pyspiel.registered_games()}


def add_python_games() -> None:
    """Those that the library registers only once they are imported, which is slow."""
    import_module("open_spiel.python.games")
    game_types.cache_clear()


def parse(text: str) -> Spec:
    if len(text) > MAX_NAME_CHARS:
        raise OptionError(f"The name of an OpenSpiel game has at most {MAX_NAME_CHARS} characters.")
    found = _NAME.fullmatch(text)
    if not found:
        raise OptionError(
            f"{text!r} is not the name of an OpenSpiel game. "
            "Write it as 'openspiel:chess' or 'openspiel:go(board_size=9,komi=6.5)'."
        )
    name = found[1]
    for prefixes, reason in _NOT_IMPORTED.items():
        if name.startswith(prefixes):
            raise refused(name, reason)
    if name not in game_types():
        add_python_games()
    if name not in game_types():
        raise GameUnavailable(
            f"OpenSpiel has no game {name!r}.{_near(name)} To list them: arena games"
        )
    spec: Spec = {}
    for item in _items(found[2] or ""):
        key, equals, value = (part.strip() for part in item.partition("="))
        _check_key(name, key)
        if not equals or key in spec:
            raise OptionError(f"Give {key} of {name} once, as {key}=VALUE.")
        spec[key] = _value(name, key, value)
    if name == "turn_based_simultaneous_game" and spec:
        return dict(spec["game"])  # The adapter adds this wrapper itself.
    return {"name": name, **spec}


def is_withheld(name: str) -> bool:
    return any(map(name.startswith, _NOT_IMPORTED))


def refused(name: str, reason: str) -> OptionError:
    return OptionError(f"openspiel:{name} cannot be hosted: {reason}.")


def _near(name: str) -> str:
    """People type "poker", or "tictactoe"."""
    longer = [each for each in game_types() if name.lower() in each.split("_")]
    if len(longer) > 1 and name.lower() not in longer:
        return f" Did you mean one of {', '.join(longer)}?"
    return suggestion(name, game_types())


def _items(text: str) -> Iterator[str]:
    """The parts between commas that are outside all brackets."""
    depth = start = 0
    for index, char in enumerate(text):
        depth += (char == "(") - (char == ")")
        if char == "," and depth == 0:
            yield text[start:index]
            start = index + 1
    if text[start:].strip():
        yield text[start:]


def _check_key(name: str, key: str) -> None:
    known = game_types()[name].parameter_specification
    if key not in known:
        allowed = f"Allowed: {', '.join(known)}." if known else "It takes none."
        raise OptionError(f"{name} has no parameter {key!r}. {allowed}{suggestion(key, known)}")
    if _READS_FILES.search(key):
        raise OptionError(
            f"{key} of {name} cannot be set: it names a file, and a record must mean the same "
            "on every machine. Leave it out."
        )


def _value(name: str, key: str, text: str) -> Any:
    kind = type(game_types()[name].parameter_specification[key])
    if kind is dict:
        return parse(text)
    if kind is bool and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if kind is int and re.fullmatch(r"[-+]?[0-9]{1,9}", text):
        return int(text)
    if kind is float and _NUMBER.fullmatch(text):
        return float(text) + 0.0  # -0.0 becomes 0.0.
    if kind is str and re.fullmatch(r"[ -~]*", text) and not re.search("[(),=]", text):
        return " ".join(text.strip("'\"").split())
    raise OptionError(f"{key} of {name} cannot be {text!r}. Give {_WANTED[kind]}.")


def layers(spec: Spec) -> Iterator[Spec]:
    """The game, and then any that it wraps."""
    yield spec
    for value in spec.values():
        if isinstance(value, dict):
            yield from layers(value)


def spell(spec: Spec, nested: bool = False) -> str:
    items = [
        f"{key}={spell(value, True) if isinstance(value, dict) else value}"
        for key, value in sorted(spec.items())
        if key != "name"
    ]
    # OpenSpiel knows a game inside another by its brackets.
    return str(spec["name"]) + (f"({','.join(items)})" if items or nested else "")


def shortest(spec: Spec) -> Spec:
    """Without the parameters that change nothing."""
    spec = {key: shortest(each) if isinstance(each, dict) else each for key, each in spec.items()}
    listed = game_types()[spec["name"]].parameter_specification

    def in_effect(given: Spec) -> Spec:
        game = load(given)
        game.new_initial_state()  # Some games read their parameters only now.
        return {**listed, **game.get_parameters()}

    # The listed default is not always the real one: the columns of hex follow its board_size.
    for key in sorted(spec.keys() - {"name"}):
        if spec[key] == listed[key] or (
            key != "board_size" and spec[key] == spec.get("board_size")
        ):
            without = {other: value for other, value in spec.items() if other != key}
            if in_effect(without) == in_effect(spec):
                spec = without
    return spec


def load(spec: Spec) -> Any:
    with _stderr_muted():
        return pyspiel.load_game(spec["name"], {k: v for k, v in spec.items() if k != "name"})


@contextmanager
def _stderr_muted() -> Iterator[None]:
    """The library writes its warnings straight to the file descriptor."""
    kept, nothing = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nothing, 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nothing)
