"""Seeded random matches, played through the class that the referee uses."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

import msgpack

from arena_protocol.chance import seed_key
from arena_protocol.games.base import OBSERVER, Game, State
from arena_protocol.guard import GuardedState
from arena_protocol.match import Match
from arena_protocol.options import Options, resolve, resolve_limits
from arena_protocol.record import Player, Record


class Failure(Exception):
    """A check has found a fault in the game."""


@dataclass(frozen=True)
class Trial:
    """One random match, which is the same each time that it is played."""

    game: Game
    players: int
    options: Options
    """Those that are not left to their defaults."""
    seed: int | str

    def __str__(self) -> str:
        facts = [f"{self.players} seats", *(f"{key}={each}" for key, each in self.options.items())]
        return ", ".join([*facts, f"rules {self.game.rules_version}", f"seed {self.seed}"])

    def deal(self) -> Match:
        players: list[Player] = [
            {"bot": f"bot{seat}", "version": 1, "hash": "", "params": {}}
            for seat in range(self.players)
        ]
        options = resolve(self.game.options, self.options)
        return Match.deal(self.game, options, resolve_limits({}), players, seed_key(self.seed))

    def positions(self, about: int) -> Iterator[GuardedState]:
        """The live state before some of the moves: all of the first `about`, then ever fewer."""
        state, rng, picker, moves = self.deal().state, Random(self.seed), Random(self.seed), 0
        while state.to_act is not None:
            moves += 1
            if picker.randrange(moves) < about:
                yield state
            state.apply(rng.choice(state.legal()))


@dataclass(frozen=True)
class Played:
    record: Record
    sent: list[list[tuple[Any, bytes]]]
    """By seat: each message, with its bytes at the moment when it was sent."""


def play_trial(trial: Trial, faults: Mapping[int, int] = {}, *, peek: bool = False) -> Played:
    """`faults` maps a seat to the decision of its own at which it crashes; 0 is start-up.

    With `peek`, every view is also asked for after each move, as a replay does.
    """
    match, rng = trial.deal(), Random(trial.seed)
    sent: list[list[tuple[Any, bytes]]] = [[] for _ in range(trial.players)]

    def send(seat: int, message: dict[str, Any]) -> dict[str, Any]:
        sent[seat].append((message, wire(message)))
        return message

    for each in range(trial.players):
        send(each, match.start_message(each))
        if faults.get(each) == 0:
            match.fault(each, "crash", f"cause of seat {each}", at_start=True)
    while True:
        if peek:
            all_views(match.state, trial.players)
            match.state.news(OBSERVER)
        if (seat := match.state.to_act) is None:
            break
        if not match.seats[seat]["fault"]:
            request = send(seat, match.act_message(seat))
            if faults.get(seat) != request["id"]:
                ms = rng.choice([0.25, 3.5, 140.125])  # The last one spends from the bank.
                match.play(seat, rng.choice(request["legal"]), ms)
                continue
            match.fault(seat, "crash", f"cause of seat {seat}")
        match.play_stand_in(seat)
    for each in range(trial.players):
        if not match.seats[each]["fault"]:
            send(each, match.end_message(each))
    return Played(match.record(sandbox="none"), sent)


def finish(state: State, seed: int) -> bytes:
    """Play on at random, and describe the end."""
    rng = Random(seed)
    while state.to_act is not None:
        state.apply(rng.choice(state.legal()))
    return wire([state.ranks(), state.view(OBSERVER), state.news(OBSERVER)])


def all_views(state: State, players: int) -> list[Any]:
    """By seat, with the observer's last."""
    return [state.view(seat) for seat in (*range(players), OBSERVER)]


def wire(message: object) -> bytes:
    packed: bytes = msgpack.packb(message)
    return packed


def first_difference(one: Any, other: Any, path: str) -> str:
    """Where two plain values first differ, as in `view.hands[1]`."""
    if isinstance(one, dict) and isinstance(other, dict):
        for key in one | other:
            if key not in one or key not in other:
                return f"{path}.{key}"
            if one[key] != other[key]:
                return first_difference(one[key], other[key], f"{path}.{key}")
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, (mine, theirs) in enumerate(zip(one, other, strict=True)):
            if mine != theirs:
                return first_difference(mine, theirs, f"{path}[{index}]")
    return path
