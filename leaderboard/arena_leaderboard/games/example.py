"""A short random match of a game, which shows what its views, actions and events look like.

Its key is a constant, so it tells nothing of any deal that was played.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from arena_protocol.games import Game
from arena_protocol.games.base import OBSERVER, Data, GameError
from arena_protocol.guard import GuardedState
from arena_protocol.options import OptionError

_KEY = b"example".ljust(32)
_MOVES = 40
_CHANGES = 8
"""So many changes of one entry seldom follow the seat that moved by chance."""
_ACTIONS, _EVENTS = 6, 8
_LINE_CHARS, _LINES, _MAX_CHARS = 72, 80, 600
_known: dict[tuple[int, int, str], tuple[Game, dict[str, bool]]] = {}


class Decision(NamedTuple):
    move: int
    seat: int
    view: Data
    events: Sequence[Data]
    legal: Sequence[Data]
    observed: Data


def _decisions(
    game: Game, players: int, options: Mapping[str, Any], seed: int = 0
) -> Iterator[Decision]:
    """They stop early if the game fails: that is for `arena games check` to report."""
    with suppress(GameError, OptionError):
        state, random = GuardedState.deal(game, players, dict(options), _KEY), Random(seed)
        for move in range(_MOVES):
            if (seat := state.to_act) is None:
                return
            view, events, legal = state.decision(seat)
            yield Decision(move, seat, view, events, legal, deepcopy(state.view(OBSERVER)))
            state.apply(random.choice(legal))


def lists_by_seat(game: Game, players: int, options: Mapping[str, Any]) -> dict[str, bool]:
    """Whether a view's list has one entry for each seat. It is left out if play does not tell."""
    key = (id(game), players, repr(options))
    if key not in _known:  # While the game is kept, no other gets its id.
        _known[key] = game, _lists_by_seat(game, players, options)
    return _known[key][1]


def _lists_by_seat(game: Game, players: int, options: Mapping[str, Any]) -> dict[str, bool]:
    """The right length alone proves nothing: a position or two dice are a pair by accident."""
    sizes: defaultdict[str, set[int]] = defaultdict(set)
    changes: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    others = set[str]()
    for size in {players, next((size for size in game.seats if size != players), players)}:
        before = None
        for now in islice(_many_decisions(game, size, options), _MOVES):
            seen = _lists(now.observed)
            for name, own in (*_lists(now.view).items(), *seen.items()):
                sizes[name].add(size)
                whole = seen.get(name, own)
                # Some games turn a list, so that the seat's own entry comes first.
                if len(own) != size or whole != own == whole[now.seat :] + whole[: now.seat]:
                    others.add(name)
            for name, entries in seen.items():
                if before and now.move:
                    pairs = zip(_lists(before.observed).get(name, ()), entries, strict=False)
                    changed = [at for at, (old, new) in enumerate(pairs) if old != new]
                    if len(changed) == 1:
                        changes[name].append((before.seat, (changed[0] - before.seat) % size))
            before = now

    def follows_the_mover(name: str) -> bool:
        movers, offsets = ({each[part] for each in changes[name]} for part in (0, 1))
        return len(changes[name]) >= _CHANGES and len(movers) > 1 and len(offsets) == 1

    found = {name: True for name in sizes if len(sizes[name]) > 1 or follows_the_mover(name)}
    return found | dict.fromkeys(others, False)


def _many_decisions(game: Game, players: int, options: Mapping[str, Any]) -> Iterator[Decision]:
    for number in range(_MOVES):
        yield from _decisions(game, players, options, number)


def _lists(view: Data) -> dict[str, list[Any]]:
    return {name: list(each) for name, each in view.items() if isinstance(each, list | tuple)}


def example_turn(game: Game, options: Mapping[str, Any]) -> dict[str, Any] | None:
    """One seat's turn a few moves in, with each part as lines of JSON."""
    players = game.seats[0]
    decisions = list(_decisions(game, players, options))
    if not decisions:
        return None
    turn = decisions[: 2 * players + 1][-1]
    # Each kind of action once, before any kind twice.
    kinds = {action["kind"]: action for action in reversed(turn.legal)}
    actions = sorted(turn.legal, key=lambda action: action is not kinds[action["kind"]])[:_ACTIONS]
    return {
        "players": players,
        "seat": turn.seat,
        "move": turn.move + 1,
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
