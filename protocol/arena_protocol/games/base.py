"""What the arena knows about a game. Views, events and actions are plain msgpack values."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, Protocol, Self, TypeVar

from arena_protocol.options import Option, OptionError, Options

Data = Mapping[str, Any]
"""A view, event or action of any game. Each game has TypedDicts for its own."""

ActionT = TypeVar("ActionT", bound=Data)

OBSERVER = -1
"""The seat number of one who sees everything. Only replays use it."""


class IllegalAction(ValueError):
    """The rules do not allow this action now."""


class ChanceError(ValueError):
    """A record's chance outcomes are malformed, impossible or too few."""


class State(Protocol):
    """One match in progress, hidden parts included."""

    @property
    def to_act(self) -> int | None:
        """The seat that must decide, or None once the match is over."""

    @property
    def round(self) -> int:
        """The index of the round in play; the last round's once the match is over."""

    def legal(self) -> Sequence[Data]:
        """Never empty before the end. All actions of one kind have the same keys."""

    def check(self, action: object) -> Data:
        """Return the rules' own copy of an untrusted action, or raise IllegalAction."""

    def apply(self, action: Any) -> None:
        """Play an action from `legal` or `check`, and run on to the next decision."""

    def view(self, seat: int) -> Data:
        """All that a seat, or OBSERVER, may know. It works at any time, also after the end."""

    def news(self, seat: int) -> Sequence[Data]:
        """The events that a seat, or OBSERVER, has seen since it last asked."""

    def ranks(self) -> list[int]:
        """Final places by seat, before faults count. Ties read 1, 2, 2, 4."""

    def outcome(self) -> list[dict[str, Any]]:
        """At the end: each round's `first`, `scores`, `order` and chance outcomes, as JSON."""

    def copy(self) -> Self: ...


@dataclass(frozen=True)
class Game:
    name: str
    title: str
    rules_version: int
    seats: range
    options: tuple[Option, ...]
    deal: Callable[[int, Options, bytes], State]
    """Start a match for so many players, with all chance taken from a key."""
    restore: Callable[[int, Options, Sequence[Data]], State]
    """Start a match with the chance outcomes of a record's rounds. Raises ChanceError."""
    sample: Callable[[Any, Random], State]
    """A full state that agrees with the view of the seat to act."""
    house_rules: Data = field(default_factory=dict)
    """Fixed values that the published rules leave open, as JSON. Records carry them."""
    stand_in_skips: frozenset[str] = frozenset()
    """Kinds of action that a faulted bot's stand-in never plays."""

    def check_players(self, players: int) -> None:
        if players not in self.seats:
            raise OptionError(
                f"{self.title} is for {self.seats[0]} to {self.seats[-1]} seats, not {players}."
            )


def find_action(action: object, legal: Sequence[ActionT]) -> ActionT:
    """The legal action that `action` spells, on exact types. Unknown keys are ignored."""
    if isinstance(action, dict):
        kind = action.get("kind")
        for candidate in legal:
            if candidate["kind"] == kind and _spells(action, candidate):
                return candidate
    raise IllegalAction(f"{brief(action)} is not legal. Legal: {brief(list(legal))}")


def _spells(given: Any, wanted: Any) -> bool:
    if type(given) is not type(wanted):
        return False
    if type(wanted) is dict:
        for key, value in wanted.items():
            if key not in given or not _spells(given[key], value):
                return False
        return True
    if type(wanted) is list:
        return len(given) == len(wanted) and all(map(_spells, given, wanted))
    return bool(given == wanted)


_BRIEF = reprlib.Repr()
_BRIEF.maxlist, _BRIEF.maxdict, _BRIEF.maxstring, _BRIEF.maxlevel = 24, 8, 60, 4


def brief(value: object) -> str:
    """An untrusted value, cut down to fit in a message."""
    text = _BRIEF.repr(value)
    return text if len(text) <= 1500 else text[:1500] + "..."


def competition_ranks(keys: Sequence[Any]) -> list[int]:
    """Places by seat, the smallest key first. Ties read 1, 2, 2, 4."""
    return [1 + sum(other < key for other in keys) for key in keys]
