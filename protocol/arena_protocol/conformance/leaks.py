"""Looks for what a seat is told, and should not know.

A view is all that its seat may know, and `sample` draws the rest afresh. So a sampled state must
give the same view and legal actions. And among states with one view, the seat's events must say
nothing of what still differs in the other views. They may name a move that the game declares
public, unless that very move is what `sample` then draws afresh.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import log
from random import Random
from typing import Any

import msgpack

from arena_protocol.conformance.playing import (
    Failure,
    Trial,
    all_views,
    finish,
    first_difference,
    wire,
)
from arena_protocol.games.base import Data, State, brief
from arena_protocol.guard import GuardedState

_WORLDS = 400
_SURPRISE = 15
"""Minus the logarithm of the chance that a public die looks like a hidden card."""
_TRIES = 2
"""How often the deal, or the same part of an event, is looked into."""
_GUESSES = 8
"""Samples that show which places are drawn afresh."""
_LEAD = 4
"""How much more often than not public moves of one kind must name a secret. Once can be luck."""

Fact = tuple[str, object]
"""A place in a plain value, and what stands there."""
Clue = tuple[str, str, float]
"""A place in an event, one in the views, and how surprising it is that they go together."""


class LeakCheck:
    def __init__(self) -> None:
        self._tried: Counter[str] = Counter()
        self._lead: Counter[str] = Counter()
        self._left: dict[tuple[bytes, str], tuple[object, object]] = {}
        """What two public moves last left in a hidden place."""
        self._matches = 0
        self.found_hidden = False

    def __call__(self, trial: Trial, _: object) -> None:
        rng = Random(trial.seed)
        self._matches += 1
        if self._matches <= _TRIES:
            self._check_deal(trial, rng)
        for count, state in enumerate(trial.positions(12)):
            seat = state.to_act or 0
            guess = partial(_sampled, trial, state, wire(state.view(seat)), rng)
            self._check_sample(trial, seat, state, guess())
            if not count:
                finish(guess(), 0)
            self._follow(trial, state, guess, rng)
            self._check_choices(trial, state, rng)

    def _check_sample(self, trial: Trial, seat: int, state: State, guess: State) -> None:
        views, guessed = all_views(state, trial.players), all_views(guess, trial.players)
        self.found_hidden |= views != guessed
        if guess.to_act != seat:
            raise Failure(f"sample() gives the turn to seat {guess.to_act}, and not to {seat}.")
        for name, real, other in (
            ("view", views[seat], guessed[seat]),
            ("legal", state.legal(), guess.legal()),
        ):
            if real != other:
                raise Failure(
                    f"For seat {seat}, {first_difference(real, other, name)} changes when sample() "
                    "draws the hidden parts again. Either it gives them away, or sample() "
                    "does not keep it."
                )

    def _follow(self, trial: Trial, state: State, guess: Callable[[], State], rng: Random) -> None:
        """Play the same moves here and in a guess, while some seat cannot tell them apart."""
        real, other = _quiet(state.copy(), trial), guess()
        seats = _alike(real, other, range(trial.players))
        path: list[Data] = []
        while seats and len(path) < 2 * trial.players and real.to_act == other.to_act:
            allowed = set(map(wire, other.legal()))
            if not (common := [each for each in real.legal() if wire(each) in allowed]):
                return
            path.append(rng.choice(common))
            real.apply(path[-1])
            other.apply(path[-1])
            if real.to_act is None or other.to_act is None:
                return
            seats = _alike(real, other, seats)
            for seat in seats:
                if self._is_new(real.news(seat), other.news(seat)):
                    worlds = (_after(guess(), path, seat) for _ in range(_WORLDS))
                    _check_events(trial, seat, [world for world in worlds if world])

    def _check_deal(self, trial: Trial, rng: Random) -> None:
        """No sample has the events of the deal, so compare real deals."""

        def dealt(number: int) -> GuardedState:
            return replace(trial, seed=f"{trial.seed}/{number}").deal().state

        seat = dealt(0).to_act
        if seat is not None and self._is_new(dealt(0).news(seat), dealt(1).news(seat)):
            deals = [each for each in map(dealt, range(_WORLDS)) if each.to_act == seat]
            guesses = [_sampled(trial, each, wire(each.view(seat)), rng) for each in deals]
            told = [_event_facts(each.news(seat)) for each in deals]
            hidden = _hidden(trial, [*deals, *guesses])
            _judge(trial, seat, _implied(told, hidden[: len(deals)], hidden[len(deals) :]))

    def _check_choices(self, trial: Trial, state: GuardedState, rng: Random) -> None:
        """Two moves that a seat's view does not tell apart, though they leave different states."""
        if len(state.legal()) < 2:
            return
        actions = sorted(rng.sample(state.legal(), 2), key=wire)
        one, other = worlds = [state.copy() for _ in actions]
        for world, action in zip(worlds, actions, strict=True):
            _quiet(world, trial).apply(action)
            if world.to_act is None or world.round != state.round:
                return
        if all_views(one, trial.players) == all_views(other, trial.players):
            return
        next_first = [((one.to_act or 0) + step) % trial.players for step in range(trial.players)]
        for seat in _alike(one, other, next_first):
            if seat == state.to_act or (events := one.news(seat)) == (others := other.news(seat)):
                continue
            told = (
                f"For seat {seat}, {first_difference(events, others, 'events')} tells whether "
                f"seat {state.to_act} played {brief(actions[0])} or {brief(actions[1])}"
            )
            if not any(map(state.is_public, actions)):
                raise Failure(
                    f"{told}, which its view hides. Hide the move, or if all may see it, make "
                    "is_public() true for it."
                )
            if secret := self._named_secret(trial, seat, actions, worlds, rng):
                raise Failure(
                    f"{told}. is_public() allows that, but sample() takes it for a secret: it "
                    f"draws {_name_fact(secret, trial)} again. Hide the move, or if it is public, "
                    "show it in the view and keep it in sample()."
                )
            return

    def _named_secret(
        self, trial: Trial, seat: int, actions: list[Data], worlds: list[GuardedState], rng: Random
    ) -> str | None:
        """A place that is hidden from the seat, in which public moves keep leaving themselves."""
        drawn = _drawn_afresh(trial, worlds[0].copy(), seat, rng)
        if drawn is None:
            return None
        spelled = _differences(*actions).values()
        named = []
        for place, pair in _differences(*(all_views(x, trial.players) for x in worlds)).items():
            if place in drawn:
                key = wire(actions), place
                # The second finds a move that is kept in other words, such as a card's number.
                named += [place] * (pair in spelled or pair == self._left.get(key))
                self._left[key] = pair
        kind = actions[0]["kind"]
        self._lead[kind] += 1 if named else -1
        return named[0] if named and self._lead[kind] >= _LEAD else None

    def _is_new(self, events: Sequence[Data], others: Sequence[Data]) -> bool:
        """Whether they differ in a place that has not been looked into yet."""
        places = {place for place, _ in _event_facts(events) ^ _event_facts(others)}
        places = {place for place in places if self._tried[place] < _TRIES}
        self._tried.update(places)
        return bool(places)


def _sampled(trial: Trial, state: GuardedState, view: bytes, rng: Random) -> State:
    sample = trial.game.sample
    assert sample is not None
    guess = state.beside("sample()", lambda: sample(msgpack.unpackb(view), rng))
    return _quiet(guess, trial)


def _quiet(state: State, trial: Trial) -> State:
    for seat in range(trial.players):
        state.news(seat)
    return state


def _alike(one: State, other: State, seats: Sequence[int]) -> list[int]:
    return [seat for seat in seats if one.view(seat) == other.view(seat)]


def _after(state: State, path: list[Data], seat: int) -> State | None:
    """With the seat's events of the last move still unread. None if the moves do not fit."""
    for action in path:
        if state.to_act is None or action not in state.legal():
            return None
        state.news(seat)
        state.apply(action)
    return None if state.to_act is None else state


def _check_events(trial: Trial, seat: int, worlds: list[State]) -> None:
    """Events may differ by public chance, such as dice. They must not go with a hidden fact."""
    groups: dict[bytes, list[State]] = defaultdict(list)
    for world in worlds:
        groups[wire(world.view(seat))].append(world)
    clues: list[Clue] = []
    for group in groups.values():
        if len(group) >= 4:
            told = [_event_facts(world.news(seat)) for world in group]
            clues += _implied(told, _hidden(trial, group))
            views = zip(*(map(wire, all_views(each, trial.players)) for each in group), strict=True)
            found = [
                clue for n, each in enumerate(views) for clue in _decided(told, each, f"[{n}]")
            ]
            # Only the best, since one piece of luck would show in every view.
            clues += sorted(found, key=lambda clue: (-clue[2], clue))[:1]
    _judge(trial, seat, clues)


def _hidden(trial: Trial, worlds: Sequence[State]) -> list[set[Fact]]:
    """Each world's facts, without the parts in which all worlds agree, which are most."""
    found: list[set[Fact]] = [set() for _ in worlds]

    def collect(values: Sequence[Any], place: str) -> None:
        first = values[0]
        if values.count(first) == len(values):
            return
        if all(type(each) is dict and each.keys() == first.keys() for each in values):
            for key in first:
                collect([each[key] for each in values], f"{place}.{key}")
        elif all(_holds_maps(each) and len(each) == len(first) for each in values):
            for index, column in enumerate(zip(*values, strict=True)):
                collect(column, f"{place}[{index}]")
        else:
            for facts, each in zip(found, values, strict=True):
                facts.update(_facts(each, place))

    collect([all_views(world, trial.players) for world in worlds], "")
    return found


def _holds_maps(value: object) -> bool:
    return type(value) is list and all(type(each) is dict for each in value)


def _implied(
    told: list[set[Fact]], hidden: list[set[Fact]], guessed: Sequence[set[Fact]] = ()
) -> Iterator[Clue]:
    """Facts that hold whenever the seat is told something.

    If the seat's views differ among the worlds, `guessed` has what a sample made of each.
    """
    spread = Counter(fact for facts in hidden for fact in facts)
    varying = {fact for fact, count in spread.items() if count < len(hidden)}
    for said in set.union(*told) - set.intersection(*told):
        holders = [index for index, events in enumerate(told) if said in events]
        chances = {}
        for fact in varying.intersection(*(hidden[index] for index in holders)):
            chances[fact] = spread[fact] / len(hidden)
            if guessed:
                hits = sum(fact in guessed[index] for index in holders)
                chances[fact] = max(chances[fact], (hits + 1) / (len(holders) + 1))
        if chances:
            rarest = min(chances, key=lambda fact: (chances[fact], repr(fact)))
            # Less what the best of so many facts would reach by luck.
            yield said[0], rarest[0], -len(holders) * log(chances[rarest]) - log(len(varying)) - 2


def _decided(told: list[set[Fact]], views: Sequence[bytes], name: str) -> Iterator[Clue]:
    """What is told alike whenever another view is the same, as the sum of a hand would be."""
    sizes = Counter(views)
    for said in set.union(*told) - set.intersection(*told):
        counts = Counter(view for view, events in zip(views, told, strict=True) if said in events)
        if all(count == sizes[view] for view, count in counts.items()):
            share = counts.total() / len(views)
            # By luck, each further world with that view would agree at most this often.
            yield said[0], name, -(len(views) - len(sizes)) * log(max(share, 1 - share)) - 4


def _judge(trial: Trial, seat: int, clues: Iterable[Clue]) -> None:
    surprise: dict[tuple[str, str], float] = defaultdict(float)
    for place, secret, amount in clues:
        surprise[place, secret] += max(0.0, amount)
    by_event: dict[str, float] = defaultdict(float)
    for (place, _), amount in surprise.items():
        by_event[place] += amount
    for place, secret in sorted(surprise, key=lambda pair: (-surprise[pair], pair)):
        if by_event[place] > _SURPRISE:
            raise Failure(
                f"In the events of seat {seat}, {place} gives away {_name_fact(secret, trial)}, "
                "which its own view hides."
            )


def _name_fact(place: str, trial: Trial) -> str:
    index, _, rest = place[1:].partition("]")
    return f"view{rest} of " + ("the observer" if int(index) == trial.players else f"seat {index}")


def _event_facts(events: Sequence[Data]) -> set[Fact]:
    return {fact for event in events for fact in _facts(event, event["kind"])}


def _facts(value: Any, place: str) -> Iterator[Fact]:
    """A list of single values counts both in its order and as a heap, as a hand of cards is."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _facts(each, f"{place}.{key}")
    elif isinstance(value, list):
        for index, each in enumerate(value):
            yield from _facts(each, f"{place}[{index}]")
            if not isinstance(each, dict | list):
                yield place, each
    else:
        yield place, value


def _differences(one: object, other: object) -> dict[str, tuple[object, object]]:
    """The two values in each place where they differ. A list's order counts, and not its heap."""
    mine, theirs = (dict(_facts(each, "")) for each in (one, other))
    return {
        place: (value, theirs[place])
        for place, value in mine.items()
        if theirs.get(place, value) != value and f"{place}[0]" not in mine
    }


def _drawn_afresh(trial: Trial, state: GuardedState, seat: int, rng: Random) -> set[str] | None:
    """The places that vary among samples at the seat's next turn. None if that does not come."""
    for _ in range(2 * trial.players):
        if state.to_act not in (seat, None):
            state.apply(rng.choice(state.legal()))
    if state.to_act != seat:
        return None
    guesses = [_sampled(trial, state, wire(state.view(seat)), rng) for _ in range(_GUESSES)]
    first, *rest = (all_views(each, trial.players) for each in guesses)
    return {place for views in rest for place in _differences(first, views)}
