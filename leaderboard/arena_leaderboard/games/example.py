"""A short random match of a game, which shows what its views, actions and events look like.

Its key is a constant, so it tells nothing of any deal that was played.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

from arena_protocol.games import Game
from arena_protocol.games.base import OBSERVER, Data, GameError
from arena_protocol.guard import GuardedState
from arena_protocol.options import OptionError

_KEY = b"example".ljust(32)
_MOVES = 40
_ACTIONS, _EVENTS = 6, 8
_LINE_CHARS, _LINES, _MAX_CHARS = 72, 80, 600
_known: dict[tuple[int, int, str], tuple[Game, set[str]]] = {}


class Decision(NamedTuple):
    seat: int
    view: Data
    events: Sequence[Data]
    legal: Sequence[Data]
    observed: Data


def _decisions(game: Game, players: int, options: Mapping[str, Any]) -> Iterator[Decision]:
    """They stop early if the game fails: that is for `arena games check` to report."""
    with suppress(GameError, OptionError):
        state, random = GuardedState.deal(game, players, dict(options), _KEY), Random(0)
        for _ in range(_MOVES):
            if (seat := state.to_act) is None:
                return
            view, events, legal = state.decision(seat)
            yield Decision(seat, view, events, legal, state.view(OBSERVER))
            state.apply(random.choice(legal))


def other_lists(game: Game, players: int, options: Mapping[str, Any]) -> set[str]:
    """The keys of a view's lists that do not always have one entry for each seat."""
    key = (id(game), players, repr(options))
    if key not in _known:
        sizes = {players, next((size for size in game.seats if size != players), players)}
        names = {
            name
            for size in sizes
            for decision in _decisions(game, size, options)
            for name, value in (*decision.view.items(), *decision.observed.items())
            if isinstance(value, list | tuple) and len(value) != size
        }
        _known[key] = game, names  # While the game is kept, no other gets its id.
    return _known[key][1]


def example_turn(game: Game, options: Mapping[str, Any]) -> dict[str, Any] | None:
    """One seat's turn a few moves in, with each part as lines of JSON."""
    players = game.seats[0]
    decisions = list(_decisions(game, players, options))
    if not decisions:
        return None
    number = min(2 * players, len(decisions) - 1)
    turn = decisions[number]
    # Each kind of action once, before any kind twice.
    kinds = {action["kind"]: action for action in reversed(turn.legal)}
    actions = sorted(turn.legal, key=lambda action: action is not kinds[action["kind"]])[:_ACTIONS]
    return {
        "players": players,
        "seat": turn.seat,
        "move": number + 1,
        "view": _shown(turn.view),
        "legal": _shown(actions),
        "more_legal": len(turn.legal) - len(actions),
        "events": _shown(turn.events[-_EVENTS:]),
        "more_events": len(turn.events[:-_EVENTS]),
    }


def _shown(value: Any) -> list[str]:
    lines = [line[:_MAX_CHARS] + " ..." * (len(line) > _MAX_CHARS) for line in _lines(value)]
    return lines[:_LINES] + ["..."] * (len(lines) > _LINES)


def _lines(value: Any, before: str = "", after: str = "", indent: str = "") -> Iterator[str]:
    """What is short or flat stays on one line."""
    line = json.dumps(value, ensure_ascii=False)
    is_map = isinstance(value, Mapping)
    is_nested = isinstance(value, list) and any(isinstance(it, Mapping | list) for it in value)
    if len(line) <= _LINE_CHARS or not (is_map or is_nested):
        yield indent + before + line + after
        return
    yield indent + before + line[0]
    for index, item in enumerate(value, 1):
        name = f"{json.dumps(item, ensure_ascii=False)}: " if is_map else ""
        comma = "," * (index < len(value))
        yield from _lines(value[item] if is_map else item, name, comma, indent + "  ")
    yield indent + line[-1] + after
