"""What the arena knows about a game. Views, events and actions are plain JSON values."""

import math
import re
import reprlib
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from os import PathLike
from random import Random
from typing import Any, Literal, Self, TypeVar, get_args

import msgpack

from arena_protocol.options import Option, OptionError, Options, check_declared

Data = Mapping[str, Any]
"""A view, event or action of any game. Each game has TypedDicts for its own."""

Forecast = tuple[Sequence[float], Sequence[float]]
"""By seat: the expected final places or scores, and the chances of first place."""

Traits = Mapping[str, float | bool | str | None]
"""Facts about a move in its position, by their names in the players' words."""

Objective = Literal["place", "score"]
"""What a bot should play for, and so what ranks it."""

ActionT = TypeVar("ActionT", bound=Data)

OBSERVER = -1
"""The seat number of one who sees everything. Only replays use it."""

SEATS = range(2, 17)
"""The table sizes that the arena can host."""

GAME_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")


class IllegalAction(ValueError):
    """The rules do not allow this action now."""


class ChanceError(ValueError):
    """A record's chance outcomes are malformed, impossible or too few."""


class GameError(Exception):
    """The game itself failed: it raised, broke the interface or did not end. No bot is to blame."""

    def __init__(self, message: str, traceback: str = "") -> None:
        super().__init__(message)
        self.traceback = traceback
        """Of the game's own exception, as text. Empty if it raised none."""


class State:
    """One match in progress, hidden parts included.

    A game sets `to_act` and writes the first four methods. The rest have defaults.
    """

    to_act: int | None
    """The seat that must decide, or None once the match is over."""

    round = 0
    """The index of the round in play, or the last one's. It counts only with an `outcome`."""

    def legal(self) -> Sequence[Data]:
        """Never empty before the end. Each has a `kind`, and those of a kind have the same keys."""
        raise NotImplementedError(f"{type(self).__name__} needs a method legal()")

    def apply(self, action: Any) -> None:
        """Play an action from `legal` or `check`, and run on to the next decision."""
        raise NotImplementedError(f"{type(self).__name__} needs a method apply(action)")

    def view(self, seat: int) -> Data:
        """All that a seat, or OBSERVER, may know. It works at any time, also after the end."""
        raise NotImplementedError(f"{type(self).__name__} needs a method view(seat)")

    def scores(self) -> Sequence[float]:
        """At the end: a number for each seat. More is better."""
        raise NotImplementedError(f"{type(self).__name__} needs a method scores()")

    def is_public(self, action: Any) -> bool:
        """Whether the other seats see this action. Asked just before it is played."""
        return False

    def check(self, action: object) -> Data:
        """Return the rules' own copy of an untrusted action, or raise IllegalAction."""
        return find_action(action, self.legal())

    def ranks(self) -> list[int]:
        """Final places by seat, before faults count. Ties read 1, 2, 2, 4."""
        return competition_ranks([-score for score in self.scores()])

    def news(self, seat: int) -> Sequence[Data]:
        """The events that a seat, or OBSERVER, has seen since it last asked.

        Unless a game writes this, the arena reports each move, as `is_public` allows.
        """
        return []

    def outcome(self) -> list[dict[str, Any]]:
        """At the end: each round's `first`, `scores`, `order` and what `Game.restore` needs.

        Unless a game writes this, the arena records one round, with `scores`.
        """
        return []

    def copy(self) -> Self:
        return deepcopy(self)


@dataclass(frozen=True, kw_only=True)
class Encoding:
    """Views and actions as numbers, for one game, table size and set of options."""

    size: int
    """The length of `features`."""
    actions: int
    """Actions are numbered from 0 to one less than this."""
    features: Callable[[Any], list[float]]
    """Of a seat's view, on its turn or off it."""
    number: Callable[[Any, Any], int | None]
    """Of a legal action, given the view and the action. None if the encoding leaves it out."""

    def choices(self, view: Any, legal: Sequence[ActionT]) -> dict[int, ActionT]:
        """The legal actions by number."""
        number = self.number
        return {at: action for action in legal if (at := number(view, action)) is not None}


@dataclass(frozen=True, kw_only=True)
class Game:
    """One version of a game's rules. An entry point of the group `arena.games` names one."""

    name: str
    title: str
    seats: range
    deal: Callable[[int, Options, bytes], State]
    """Start a match for so many players, with all chance taken from a key."""
    description: str = ""
    """The rules for people, as plain text with a blank line between paragraphs."""
    options: tuple[Option, ...] = ()
    objective: Objective = "place"
    """With "score", the size of a score matters, and not who had more."""
    score_unit: str = "points"
    """What a score counts, in the plural."""
    lowest_score: float | Callable[[int, Options], float] | None = None
    """What a fault scores in a game for score: a number, or one for so many players and options.

    Without it, the arena takes the lowest that it finds by playing.
    """
    independent_rounds: bool = False
    """Whether a match is a fixed number of separate deals. `lowest_score` is then that of one,
    and a faulted bot keeps the rounds that it had finished."""
    max_moves: int = 10_000
    """A match that is not over after so many moves is the game's failure."""
    sample: Callable[[Any, Random], State] | None = None
    """A full state that agrees with the view of the seat to act."""
    encoding: Callable[[int, Options], Encoding] | None = None
    """Views and actions as numbers, for so many players. Training needs it."""
    forecast: Callable[[Any, Sequence[Any], Random], Sequence[Forecast]] | None = None
    """How the match may end after each of some actions, all on one guess at what a view hides.

    `arena review` calls it many times. Without it, sampled states are played out at random.
    """
    traits: Callable[[Any, Any], Traits] | None = None
    """Of a legal action, given the view and the action. Those of a kind have the same names.

    `arena review --bot` names habits by them. Without it, they are the plain fields of both.
    """
    rules_version: int = 1
    earlier: tuple["Game", ...] = ()
    """The versions before this one, under which old records and ladders stay."""
    restore: Callable[[int, Options, Sequence[Data]], State] | None = None
    """Start a match with the chance outcomes of a record's rounds. Raises ChanceError.

    Without it, a record keeps the key of its deal, and the match is dealt again.
    """
    house_rules: Data = field(default_factory=dict)
    """Fixed values that the published rules leave open, as JSON. Records carry them."""
    library: str = ""
    """The package that holds the rules, and its version. Records and ladders keep it."""
    stand_in_skips: frozenset[str] = frozenset()
    """Kinds of action that a faulted bot's stand-in plays only if it has no other."""
    has_trades: Callable[[Options], bool] = lambda options: False
    """Whether one seat can give to another. `random` would, so a default field leaves it out."""
    sample_bots: str | PathLike[str] | None = None
    """A folder of bots, one Python file each."""
    drawing: str = ""
    """The module that draws this game for people. Bots never import it."""

    def __post_init__(self) -> None:
        if not GAME_NAME.fullmatch(self.name.partition(":")[0]):
            raise OptionError(
                f"A game cannot be named {self.name!r}. Use up to 40 small letters, digits, "
                "- and _, with a letter first."
            )
        if not isinstance(self.seats, range) or not self.seats or self.seats.step < 0:
            raise OptionError(
                f"The seats of {self.title} are {self.seats!r}. Give a range: "
                "range(2, 3) is two seats, and range(2, 5) is two to four."
            )
        if self.seats[0] not in SEATS or self.seats[-1] not in SEATS:
            raise OptionError(
                f"{self.title} is for {self._seats_in_words()} seats, "
                f"and the arena hosts {SEATS[0]} to {SEATS[-1]}."
            )
        versions = [game.rules_version for game in (*self.earlier, self)]
        if not all(type(each) is int and 0 < each < 2**31 for each in versions):
            raise OptionError(f"The rules_version of {self.title} is not a whole number from 1.")
        if len(set(versions)) < len(versions) or max(versions) != self.rules_version:
            raise OptionError(f"Each earlier version of {self.title} needs its own, lower number.")
        if any(game.name != self.name for game in self.earlier):
            raise OptionError(f"The earlier versions of {self.title} must keep its name.")
        if self.objective not in get_args(Objective):
            raise OptionError(
                f'The objective of {self.title} is {self.objective!r}. Give "place" if only the '
                'order of the seats matters, or "score" if the size of a score does.'
            )
        lowest = self.lowest_score
        is_number = isinstance(lowest, int | float) and math.isfinite(lowest)
        if not (lowest is None or is_number or callable(lowest)):
            raise OptionError(
                f"The lowest_score of {self.title} is {brief(lowest)}. Give a finite number, or "
                "a function of the players and the options that returns one."
            )
        check_declared(self.options)

    @property
    def unit(self) -> str:
        """Of a gain or a loss."""
        return self.score_unit if self.objective == "score" else "places"

    def check_players(self, players: int) -> None:
        if players not in self.seats:
            raise OptionError(f"{self.title} is for {self._seats_in_words()} seats, not {players}.")

    def _seats_in_words(self) -> str:
        if self.seats.step > 1 or len(self.seats) == 1:
            return " or ".join(map(str, self.seats[:16]))
        return f"{self.seats[0]} to {self.seats[-1]}"


_exactly = msgpack.Packer(strict_types=True).pack


def find_action(action: object, legal: Sequence[ActionT]) -> ActionT:
    """The legal action that `action` spells, on exact types. Unknown keys are ignored."""
    try:  # Most actions are an exact copy. Their bytes tell True and 1.0 from 1.
        if _exactly(action) == _exactly(same := legal[legal.index(action)]):
            return same
    except (TypeError, ValueError, OverflowError):
        pass
    if isinstance(action, dict):
        kind = action.get("kind")
        for candidate in legal:
            if candidate["kind"] == kind and _spells(action, candidate):
                return candidate
    raise IllegalAction(f"{brief(action)} is not legal. Legal: {brief(list(legal))}")


def _spells(given: Any, wanted: Any) -> bool:
    if type(wanted) is dict:
        if type(given) is not dict:
            return False
        for key, value in wanted.items():
            if key not in given or not _spells(given[key], value):
                return False
        return True
    if type(wanted) is float and type(given) is int:  # JavaScript sends 2.0 as 2.
        return given == wanted
    if type(given) is not (list if type(wanted) is tuple else type(wanted)):
        return False
    if type(given) is list:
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
