"""A game's state as a match holds it.

Whatever goes wrong inside the rules comes out as a GameError, so that no bot is blamed for it.
Events and the outcome are supplied for a game that writes neither.
"""

import json
import math
from collections.abc import Callable, Sequence
from copy import copy, deepcopy
from typing import Any, Self, TypeVar

import msgpack

from arena_protocol.games.base import (
    OBSERVER,
    ChanceError,
    Data,
    Game,
    GameError,
    IllegalAction,
    State,
    brief,
    competition_ranks,
    find_action,
)
from arena_protocol.games.registry import GAME_NAMES, describe_exception
from arena_protocol.options import Options

T = TypeVar("T")

MAX_SCORE = 10**12
"""In a game for score. Sums and squares of far larger ones would lose digits, or overflow."""

_METHODS = [name for name, each in vars(State).items() if callable(each) and name[0] != "_"]


class NotPlainData(GameError):
    """A game gave a value that no message or record can carry."""


class GuardedState(State):
    """`rules` is the game's own state."""

    def __init__(
        self,
        game: Game,
        players: int,
        start: Callable[[], State],
        key: bytes,
        restored: bool,
        what: str = "deal()",
    ) -> None:
        self._game, self._players, self._key = game, players, key
        # Only a record can hold chance that is wrong.
        self._passing = (ChanceError,) if restored else ()
        # The arena's own tests vouch for the values of its own games, which spares a copy of each.
        self._vouched = game.name in GAME_NAMES
        self._moves = 0
        self._hold("restore()" if restored else what, start, midway=what == "sample()")

    def _hold(self, what: str, start: Callable[[], State], *, midway: bool = False) -> None:
        self._legal: Sequence[Data] | None = None
        self._own_legal: Sequence[Data] = ()
        self._inboxes: list[list[Data]] = [[] for _ in range(self._players + 1)]
        self.rules = self._call(what, start)
        if not isinstance(self.rules, State):
            raise self._broke(f"{what} returned {brief(self.rules)}, which is no State")
        for name in _METHODS:
            if not callable(getattr(self.rules, name)):
                raise self._broke(f"its attribute `{name}` hides the method {name}(). Rename it")
        self._written = {
            name for name in _METHODS if getattr(type(self.rules), name) is not getattr(State, name)
        }
        self._direct = self._vouched and "news" in self._written
        self._packs = hasattr(self.rules, "packed_view")
        if midway and "outcome" in self._written:
            self.round = self.rules.round
        self._read_turn()
        self._first = self.to_act or 0

    @classmethod
    def deal(cls, game: Game, players: int, options: Options, key: bytes) -> Self:
        return cls(game, players, lambda: game.deal(players, dict(options), key), key, False)

    @classmethod
    def restore(cls, game: Game, players: int, options: Options, rounds: Sequence[Data]) -> Self:
        if restore := game.restore:
            return cls(game, players, lambda: restore(players, dict(options), rounds), b"", True)
        try:
            key = bytes.fromhex(rounds[0]["deal_key"])
        except (LookupError, TypeError, ValueError):
            key = b""
        if len(key) != 32:
            raise ChanceError("its first round has no deal_key of 64 hexadecimal digits")
        return cls.deal(game, players, options, key)

    @classmethod
    def sampled(cls, game: Game, players: int, sample: Callable[[], State]) -> Self:
        return cls(game, players, sample, b"", False, "sample()")

    def beside(self, what: str, start: Callable[[], State]) -> Self:
        """Guard another state of this match, at the same move."""
        twin = copy(self)
        twin._hold(what, start)
        return twin

    def legal(self) -> Sequence[Data]:
        if self._legal is None:
            self._own_legal = self._call("legal()", self.rules.legal)
            legal = self._plain_maps("legal()", self._own_legal)
            if not legal and self.to_act is not None:
                raise self._broke(f"seat {self.to_act} is to act, and has no legal action")
            self._legal = legal
        return self._legal

    def decision(
        self, seat: int, packed: bool = False
    ) -> tuple[Any, Sequence[Data], Sequence[Data]]:
        """`view`, `news` and `legal`. No part of the view is shared with anything.

        If `packed`, the view may be msgpack already.
        """
        if not self._direct:
            return self.view(seat), self.news(seat), self.legal()
        rules: Any = self.rules
        try:
            view = rules.packed_view(seat) if packed and self._packs else rules.view(seat)
            news, legal = rules.news(seat), rules.legal()
        except (Exception, SystemExit) as error:
            raise self._raised("view(), news() or legal()", error) from error
        return view, news, legal or self.legal()

    def check(self, action: object) -> Data:
        if "check" in self._written:
            try:
                checked = self.rules.check(action if self._vouched else deepcopy(action))
                return checked if self._vouched else self._plain_maps("check()", [checked])[0]
            except IllegalAction:
                if self._vouched or repr(action) not in map(repr, self.legal()):
                    raise
            except (Exception, SystemExit):
                pass  # A bot must not void a match with an action that the game did not expect.
            self._own_action(find_action(action, self.legal()))
        return find_action(action, self.legal())

    def _own_action(self, action: Data) -> Data:
        """The rules' own object for a legal action. It may hold tuples or enums."""
        if "check" in self._written:
            return self._call("check() of a legal action", self.rules.check, action)
        legal = self.legal()
        found = self._call("a move that legal() listed before", find_action, action, legal)
        return self._own_legal[next(n for n, each in enumerate(legal) if each is found)]

    def is_public(self, action: Any) -> bool:
        own = action if self._vouched else self._own_action(action)
        return self._call("is_public()", self.rules.is_public, own)

    def apply(self, action: Any) -> None:
        own, rules = action, self.rules
        if not self._direct:
            own = action if self._vouched else self._own_action(action)
            if "news" not in self._written:
                self._report(action, self._call("is_public()", rules.is_public, own))
        try:  # As `_call` does, which is too slow for every move.
            rules.apply(own)
        except self._passing:
            raise
        except (Exception, SystemExit) as error:
            when = f"on move {self._moves + 1}, {brief(action)} by seat {self.to_act}"
            raise self._raised("apply()", error, when) from error
        self._moves += 1
        self._legal = None
        if self._direct:
            self.to_act, self.round = rules.to_act, rules.round
        else:
            self._read_turn()
        if self._moves >= self._game.max_moves and self.to_act is not None:
            raise self._broke(f"the match is not over, and max_moves is {self._game.max_moves:,}")

    def _report(self, action: Data, public: bool) -> None:
        for seat in range(OBSERVER, self._players):
            shown = action if public or seat in (OBSERVER, self.to_act) else None
            self._inboxes[seat].append({"kind": "move", "seat": self.to_act, "action": shown})

    def _read_turn(self) -> None:
        try:
            seat = self.rules.to_act
            now = self.rules.round if "outcome" in self._written else 0
        except (Exception, SystemExit) as error:
            raise self._raised("to_act", error) from error
        if seat is not None and (type(seat) is not int or not 0 <= seat < self._players):
            raise self._broke(f"to_act is {brief(seat)}, not None or 0 to {self._players - 1}")
        if now != self.round and (now != self.round + 1 or not self._moves):
            raise self._broke(f"round is {brief(now)}. It starts at 0, and goes up by 1")
        self.to_act, self.round = seat, now

    def view(self, seat: int) -> Data:
        view = self._call("view()", self.rules.view, seat)
        if self._vouched:
            return view
        if not isinstance(view, dict):
            raise self._broke(f"view() returned {brief(view)}, which is no dict")
        plain: Data = self._plain("view()", view)
        return plain

    def news(self, seat: int) -> Sequence[Data]:
        if "news" in self._written:
            return self._plain_maps("news()", self._call("news()", self.rules.news, seat))
        events, self._inboxes[seat] = self._inboxes[seat], []
        return events

    def scores(self) -> Sequence[float]:
        scores = self._numbers("scores()", self._call("scores()", self.rules.scores))
        if self._game.objective == "score" and max(map(abs, scores)) > MAX_SCORE:
            raise self._broke(
                f"scores() gave {brief(scores)}, and in a game for score the limit is "
                f"{MAX_SCORE:,} either way. Use a larger unit"
            )
        return scores

    def ranks(self) -> list[int]:
        if "ranks" not in self._written:
            return competition_ranks([-score for score in self.scores()])
        return competition_ranks(self._numbers("ranks()", self._call("ranks()", self.rules.ranks)))

    def outcome(self) -> list[dict[str, Any]]:
        rounds: list[dict[str, Any]]
        if "outcome" in self._written:
            rounds = self._plain("outcome()", self._call("outcome()", self.rules.outcome))
            if type(rounds) is not list or len(rounds) != self.round + 1:
                raise self._broke(
                    f"outcome() is not a list of {self.round + 1}, one for each round"
                )
            for ending in rounds:
                if type(ending) is not dict or not _has_round_keys(ending):
                    raise self._broke("each round of outcome() needs `first`, `scores` and `order`")
            if self._game.objective == "score":
                self._check_sums([self._numbers("outcome()", each["scores"]) for each in rounds])
        else:
            order = sorted(range(self._players), key=self.ranks().__getitem__)
            rounds = [{"first": self._first, "scores": self.scores(), "order": order}]
        if self._game.restore is None:
            rounds[0]["deal_key"] = self._key.hex()
        return rounds

    def _check_sums(self, rounds: list[list[float]]) -> None:
        """A record holds only the rounds' scores, and their sums are what ranks a bot."""
        sums, scores = list(map(math.fsum, zip(*rounds, strict=True))), self.scores()
        if not all(math.isclose(*pair, abs_tol=1e-6) for pair in zip(sums, scores, strict=True)):
            raise self._broke(
                f"the scores of outcome() add up to {brief(sums)}, and scores() gives "
                f"{brief(scores)}. In a game for score, give each round only what it added"
            )

    def copy(self) -> Self:
        twin = copy(self)
        twin.rules = self._call("copy()", self.rules.copy)
        twin._legal, twin._inboxes = None, [inbox[:] for inbox in self._inboxes]
        return twin

    def _call(self, what: str, function: Callable[..., T], *arguments: object) -> T:
        try:
            return function(*arguments)
        except self._passing:
            raise
        except (Exception, SystemExit) as error:
            raise self._raised(what, error) from error

    def _plain(self, what: str, value: object) -> Any:
        """A copy as a bot would get it, which later moves cannot change."""
        if self._vouched:
            return value
        try:
            plain = msgpack.unpackb(msgpack.packb(value))
            json.dumps(plain, allow_nan=False)
        except (TypeError, ValueError, OverflowError, RecursionError) as error:
            broke = self._broke(
                f"{what} gave {brief(value)}, which is not plain data ({error}). Use only text, "
                "finite numbers, booleans, None, lists, and dicts whose keys are text"
            )
            raise NotPlainData(str(broke)) from None
        return plain

    def _plain_maps(self, what: str, value: Sequence[Data]) -> Sequence[Data]:
        if self._vouched:
            return value
        items = self._plain(what, value)
        if type(items) is list and all(
            type(each) is dict and type(each.get("kind")) is str for each in items
        ):
            return items
        raise self._broke(f'{what} gave {brief(value)}, not a list of dicts with a text as "kind"')

    def _numbers(self, what: str, value: object) -> list[float]:
        numbers = self._plain(what, value)
        if (
            type(numbers) is list
            and len(numbers) == self._players
            and all(isinstance(each, int | float) and math.isfinite(each) for each in numbers)
        ):
            return [each + 0 for each in numbers]  # True becomes 1.
        raise self._broke(f"{what} gave {brief(value)}, not a list of {self._players} numbers")

    def _broke(self, problem: str, traceback: str = "", when: str = "") -> GameError:
        when = when or (f"after move {self._moves}" if self._moves else "before the first move")
        return GameError(f"{self._game.title} failed {when}: {problem}.", traceback)

    def _raised(self, what: str, error: BaseException, when: str = "") -> GameError:
        summary, traceback = describe_exception(error)
        return self._broke(f"{what} raised {summary}", traceback, when)


def _has_round_keys(ending: Data) -> bool:
    return [type(ending.get(key)) for key in ("first", "scores", "order")] == [int, list, list]
