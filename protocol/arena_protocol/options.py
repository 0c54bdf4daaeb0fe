"""Game options and limits: what may be set, and to what."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypedDict, cast

Options = dict[str, int | str]


class OptionError(ValueError):
    """An unknown game or option, or a value that it does not allow."""


def suggestion(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid word, with a leading space, or nothing."""
    from difflib import get_close_matches

    nearest = get_close_matches(word.casefold(), list(valid), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


@dataclass(frozen=True)
class Option:
    name: str
    default: int | str
    choices: tuple[int | str, ...] = ()
    between: tuple[int, int] | None = None
    added: bool = False
    """Left out of a match's options while it has its default, so that older ladders go on."""

    def parse(self, given: object) -> int | str:
        """Check a value, which may be a number typed as text."""
        value = given.strip().casefold() if isinstance(given, str) else given
        if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,18}", value):
            value = int(value)
        if isinstance(value, int | str) and not isinstance(value, bool):
            if value in self.choices:
                return value
            low, high = self.between or (1, 0)
            if isinstance(value, int) and low <= value <= high:
                return value
        words = [str(choice) for choice in self.choices]
        hint = suggestion(str(given), words)
        if self.between:
            words.append("a whole number from {} to {}".format(*self.between))
        raise OptionError(f"{self.name} cannot be {given!r}. Allowed: {', '.join(words)}.{hint}")


def resolve(known: Iterable[Option], given: Mapping[str, object]) -> Options:
    """Every known option with its value, checked, or its default. But see `Option.added`."""
    by_name = {option.name: option for option in known}
    for name in given:
        if name not in by_name:
            raise OptionError(
                f"Unknown option {name!r}. Allowed: {', '.join(by_name) or 'none'}."
                + suggestion(str(name), by_name)
            )
    values = (
        (option, option.parse(given[name]) if name in given else option.default)
        for name, option in by_name.items()
    )
    return {each.name: value for each, value in values if not each.added or value != each.default}


SEASON = Option("season", 1, between=(1, 1000), added=True)
"""Changes no rule, and so only starts another ladder. It is for games that a library holds."""


class Limits(TypedDict):
    move_ms: int
    bank_ms: int
    start_ms: int
    memory_mb: int


LIMITS = (
    Option("move_ms", 100, between=(1, 3_600_000)),
    Option("bank_ms", 5000, between=(0, 86_400_000)),
    Option("start_ms", 10_000, between=(1, 3_600_000)),
    Option("memory_mb", 512, between=(32, 1_048_576)),
)


def resolve_limits(given: Mapping[str, object]) -> Limits:
    return cast(Limits, resolve(LIMITS, given))


def check_declared(options: Iterable[Option]) -> None:
    """A game's options share `--set` with the limits, and each value must read back as itself."""
    taken = {"rules_version", *(limit.name for limit in LIMITS)}
    for option in options:
        if option.name in taken:
            raise OptionError(f"The option name {option.name} is taken. Choose another.")
        taken.add(option.name)
        for value in (option.default, *option.choices):
            try:
                reads_back = option.parse(value) == value
            except OptionError:
                reads_back = False
            if not reads_back:
                raise OptionError(
                    f"The option {option.name} cannot have the value {value!r}. Values are whole "
                    "numbers or words in small letters, and `choices` or `between` must allow "
                    "the default."
                )
