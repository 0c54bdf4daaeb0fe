"""`env`: a game as a PettingZoo environment, for reinforcement learning."""

from __future__ import annotations

import math
import os
import reprlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.arguments import Bot, Options, Params, PathName, word
from arena.errors import UsageError, missing_extra, typed_errors
from arena.lab.encodings import require_encoding
from arena.lab.environment.opponents import Function, Wish, find_opponents, open_workspace
from arena.lab.seating import split_variant
from arena.model.params import check_params
from arena_protocol.bot import Act
from arena_protocol.games.base import Objective

if TYPE_CHECKING:
    from arena.lab.environment.aec import Environment

__all__ = ["env"]


def env(
    game: str | None = None,
    seats: int | None = None,
    *,
    bots: Sequence[Bot | Act | tuple[Bot | Act, Params] | None] | None = None,
    shuffle: bool = False,
    rewards: Sequence[float] | None = None,
    rounds: int | None = None,
    options: Options | None = None,
    render_mode: str | None = None,
    home: PathName | None = None,
    settings: PathName | None = None,
    unsafe_no_sandbox: bool = False,
) -> Environment:
    """An AEC environment with action masks. The game and its options are as for `arena match`.

    `bots` has an entry for each seat: None for an agent, or a bot's name, its path or its `act`
    function, alone or in a pair with params. Functions and the arena's samples run in this
    process, and all other bots in the sandbox. `shuffle` draws the seats anew for each match.
    `rewards` is by place, and by default falls evenly from 1 to -1. In a game for score, the
    default is the score itself.
    """
    if not (find_spec("pettingzoo") and find_spec("gymnasium")):
        raise missing_extra("arena.env", "rl")
    from arena.lab.environment.aec import RENDER_MODES, Environment

    _expect("game", game, str, "a game's name")
    _expect("seats", seats, Integral, "a whole number")
    _expect("bots", bots, list | tuple, 'a list such as [None, "miser", "miser"]')
    _expect("options", options, Mapping, 'a dict such as {"rounds": 1}')
    _expect("home", home, str | Path, "a path")
    _expect("settings", settings, str | Path, "a path")
    if render_mode not in (None, *RENDER_MODES):
        raise UsageError(f'render_mode cannot be {render_mode!r}. It is "ansi" or "human".')
    with typed_errors(), ExitStack() as held:
        named_home, file = (
            None if path is None else Path(os.path.expanduser(path)) for path in (home, settings)
        )
        space = held.enter_context(open_workspace(named_home, file, unsafe=unsafe_no_sandbox))
        config = space.config(game, rounds, options)
        if seats is None:
            seats = space.table_size(config) if bots is None else len(bots)
        config.game.check_players(seats := int(seats))
        wishes, prizes = _wishes(bots, seats), _prizes(rewards, seats, config.objective)
        encoding = require_encoding(
            config.game, seats, config.options, "The SDK's play() trains on the views themselves."
        )
        table = find_opponents(space, config, wishes)
        in_process = all(bot is None or isinstance(bot, Function) for bot in table)
        return Environment(
            config,
            encoding,
            table,
            prizes,
            ExitStack() if in_process else held.pop_all(),
            shuffle=shuffle,
            sandbox="none" if in_process else space.sandbox_spec.kind,
            render_mode=render_mode,
        )


def _expect(name: str, given: object, kind: Any, wanted: str) -> None:
    if given is not None and not isinstance(given, kind):
        raise UsageError(f"{name} cannot be {reprlib.repr(given)}. It should be {wanted}.")


def _wishes(bots: Sequence[Any] | None, seats: int) -> list[Wish | None]:
    if bots is None:
        return [None] * seats
    if len(bots) != seats or None not in bots:
        raise UsageError(
            f"bots needs an entry for each of the {seats} seats, with None for each agent and at "
            f"least one of those. It is {reprlib.repr(bots)}."
        )
    return [None if entry is None else _wish(entry) for entry in bots]


def _wish(entry: object) -> Wish:
    match entry if isinstance(entry, tuple | list) else (entry, {}):
        case (str() | Path() as bot, Mapping() as params):
            name, own = split_variant(word(bot))
            return name, check_params({**own, **params})
        case (act, Mapping() as params) if callable(act):
            return act, params
    raise UsageError(
        f"An entry of bots cannot be {reprlib.repr(entry)}. It should be None, or a bot's name, "
        'path or function, alone or with params, as in ("search", {"playouts": 50}).'
    )


def _prizes(rewards: Any, seats: int, objective: Objective) -> list[float] | None:
    if rewards is None and objective == "score":
        return None
    if rewards is None:
        return [(seats - 1 - 2 * place) / (seats - 1) for place in range(seats)]
    values = rewards.tolist() if hasattr(rewards, "tolist") else rewards
    if not (
        isinstance(values, list | tuple)
        and len(values) == seats
        and all(isinstance(each, Real) and math.isfinite(each) for each in values)
    ):
        raise UsageError(
            f"rewards cannot be {reprlib.repr(rewards)}. It should be a list of {seats} numbers, "
            "for the first place to the last."
        )
    return list(map(float, values))
