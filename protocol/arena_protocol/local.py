"""Plays bots as plain functions in one process, for unit tests and training loops."""

import gc
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import msgpack

from arena_protocol.bot import Act, Conversation, End, Start, to_plain
from arena_protocol.chance import seed_key
from arena_protocol.games import DEFAULT_GAME, load_game
from arena_protocol.match import Match
from arena_protocol.options import resolve, resolve_limits
from arena_protocol.record import Player, Record

T = TypeVar("T")
Hooks = Callable[[T], object] | Sequence[Callable[[T], object] | None] | None
Ask = Callable[[int, dict[str, Any]], tuple[object, float, str | None]]
"""Given a seat and its `act` message: the action, the milliseconds charged, and a note."""

# CPython's collector tracks every dict that holds a list or a dict.
_may_nest: Callable[[object], bool] = getattr(gc, "is_tracked", lambda _: True)


def play(
    bots: Sequence[Act],
    *,
    game: str = DEFAULT_GAME,
    rules_version: int | None = None,
    seed: int | str | None = None,
    options: Mapping[str, object] | None = None,
    params: Sequence[Mapping[str, Any]] | None = None,
    on_start: Hooks[Start] = None,
    on_end: Hooks[End] = None,
) -> Record:
    """Play one match, a function in each seat, and return its record.

    The rules, deals and messages are those of `arena match --seed`. There is no sandbox, clock
    or stand-in: a bot's exception reaches the caller, and a bad move raises IllegalAction. The
    global generators are left alone, so use `turn.random` for play that repeats. The rules are
    the game's newest, unless `rules_version` names others. `on_start` and `on_end` are as for
    `run`: one function for all seats, or a list with a function or None for each.
    """
    rules = load_game(game, rules_version)
    rules.check_players(len(bots))
    if params is not None and len(params) != len(bots):
        raise ValueError(f"params has {len(params)} entries for {len(bots)} seats")
    players = list(map(function_player, bots, params or [{}] * len(bots)))
    key = os.urandom(32) if seed is None else seed_key(seed)
    match = Match.deal(
        rules, resolve(rules.options, options or {}), resolve_limits({}), players, key
    )
    hooks = _by_seat("on_start", on_start, len(bots)), _by_seat("on_end", on_end, len(bots))
    replies = [Conversation(*functions).reply for functions in zip(bots, *hooks, strict=True)]
    pack = msgpack.Packer(default=to_plain).pack
    for index, reply in enumerate(replies):
        reply(as_sent(match.start_message(index)))

    def ask(seat: int, message: dict[str, Any]) -> tuple[object, float, str | None]:
        answer = replies[seat](message)
        assert answer
        return msgpack.unpackb(pack(answer["action"])), 0.0, answer.get("note")

    play_turns(match, ask)
    for index, reply in enumerate(replies):
        reply(own_copy(match.end_message(index)))
    record: Record = as_sent(match.record(sandbox="none"))  # It shares objects with the rules.
    return record


def play_turns(match: Match, ask: Ask) -> None:
    """The turn loop for bots in this process. After an exception, another call goes on."""
    state = match.state
    while (seat := state.to_act) is not None:
        if match.seats[seat]["fault"]:
            match.play_stand_in(seat)
        else:
            match.play(seat, *ask(seat, own_copy(match.act_message(seat))))


def as_sent(value: object) -> Any:
    """A copy, as it would arrive over the wire."""
    return msgpack.unpackb(msgpack.packb(value, default=to_plain))


def own_copy(message: dict[str, Any]) -> dict[str, Any]:
    """A new `act` or `end` message, made fit for a bot to keep and to change.

    Its view is the bot's own already.
    """
    for key in ("events", "legal") if "legal" in message else ("events",):
        message[key] = own_items(message[key])
    return message


def own_items(items: Sequence[Any]) -> Any:
    """A copy of events or actions."""
    copies = []
    for item in items:  # There are so few that a loop is quicker than `any` and `map`.
        if _may_nest(item):
            return as_sent(items)
        copies.append(item.copy())
    return copies


def _by_seat(name: str, given: Hooks[T], seats: int) -> Sequence[Callable[[T], object] | None]:
    if given is None or callable(given):
        return [given] * seats
    if len(given) != seats:
        raise ValueError(f"{name} has {len(given)} entries for {seats} seats")
    return given


def function_player(bot: Act, params: Mapping[str, Any]) -> Player:
    """Named after the function, or if that is only `act`, after its module."""
    name: str = getattr(bot, "__name__", type(bot).__name__)
    name = bot.__module__.rpartition(".")[2] if name == "act" else name
    return {"bot": name, "version": 0, "hash": "", "params": dict(params)}
