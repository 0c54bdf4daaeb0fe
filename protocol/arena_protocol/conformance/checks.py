"""The checks that need no `sample`. Each raises Failure, or lets a GameError through."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from random import Random
from typing import Any, TypeVar

import msgpack

from arena_protocol.conformance.playing import (
    Failure,
    Played,
    Trial,
    all_views,
    finish,
    first_difference,
    play_trial,
    wire,
)
from arena_protocol.games.base import Data, Encoding, GameError, IllegalAction, State, brief
from arena_protocol.games.registry import describe_exception
from arena_protocol.options import resolve
from arena_protocol.record import RecordError, parse_record
from arena_protocol.replay import OtherRules, conversation
from arena_protocol.scoring import lowest_in, lowest_score, search_lowest
from arena_protocol.wire import MAX_MESSAGE_BYTES

_NO_ACTIONS: list[object] = [None, 0, "pass", [], {}, {"kind": "no such kind"}, {"kind": ["x"]}]
_ODD_VALUES: list[object] = [None, "odd", -(2**40), 0.5, [[]], {"odd": {}}]
_LARGEST_FLOAT32 = 3.4e38
T = TypeVar("T")


def check_messages(trial: Trial, played: Played) -> None:
    for message, as_sent in (each for sent in played.sent for each in sent):
        if wire(message) != as_sent:
            where = first_difference(message, msgpack.unpackb(as_sent), "message")
            raise Failure(f"{where} changed after it was sent.")
        try:
            plain = json.loads(json.dumps(message, allow_nan=False))
        except (TypeError, ValueError) as error:
            raise Failure(f"A message is not plain data: {error}.") from None
        if plain != message:
            raise Failure(f"{first_difference(message, plain, 'message')} is not plain data.")


def check_actions(trial: Trial, played: Played) -> None:
    rng = Random(trial.seed)
    for state in trial.positions(5):
        before, legal = _everything(state, trial), state.legal()
        packed = list(map(wire, legal))
        if len(set(packed)) < len(legal):
            twice = next(each for each in legal if packed.count(wire(each)) > 1)
            raise Failure(f"legal() lists {brief(twice)} twice.")
        if max(map(len, packed)) > MAX_MESSAGE_BYTES - 1000:
            raise Failure(f"An action is too large for a message of {MAX_MESSAGE_BYTES:,} bytes.")
        for action in rng.sample(legal, min(len(legal), 12)):
            sent = dict(reversed(msgpack.unpackb(wire(action)).items()))  # As any bot may.
            if (taken := _accepted(state, sent)) != action:
                raise Failure(
                    f"The legal action {brief(action)} is read as {brief(taken)}. "
                    "All actions of one kind need the same keys."
                )
        for junk in _NO_ACTIONS:
            if _accepted(state, junk) is not None:
                raise Failure(f"check() accepts {brief(junk)}.")
        for spoiled in _spoiled(rng.choice(legal)):
            # A game may allow more than it lists. What it allows, it must be able to play.
            if (taken := _accepted(state, spoiled)) is not None:
                state.copy().apply(taken)
        if _everything(state, trial) != before:
            raise Failure("check() changes the state.")


def _accepted(state: State, action: object) -> Data | None:
    try:
        return state.check(action)
    except IllegalAction:
        return None


def _spoiled(action: Data) -> Iterator[Data]:
    for key in action:
        yield {name: value for name, value in action.items() if name != key}
        yield from ({**action, key: odd} for odd in _ODD_VALUES)


def check_determinism(trial: Trial, played: Played) -> None:
    if summary(play_trial(trial)) == summary(played):
        return
    if summary(play_trial(trial, peek=True)) == summary(played):
        raise Failure("Asking for a view changes the match.")
    raise Failure(
        "The same key and moves gave another match. Take all chance from Chance(key), "
        "and keep nothing from one match to the next."
    )


def summary(played: Played) -> bytes:
    return wire([played.record, [[as_sent for _, as_sent in sent] for sent in played.sent]])


def check_records(trial: Trial, played: Played) -> None:
    rng = Random(trial.seed)
    faulted = play_trial(trial, {rng.randrange(trial.players): rng.randrange(4)})
    for each in (played, faulted):
        seat = rng.randrange(trial.players)
        try:
            record = parse_record(json.dumps(each.record).encode())
            rebuilt = [exchange.message for exchange in conversation(record, seat)]
        except (RecordError, TypeError) as error:
            problem = error.problem if isinstance(error, OtherRules) else error
            raise Failure(f"Its own record does not replay: {problem}.") from None
        for again, sent in zip_longest(rebuilt, [message for message, _ in each.sent[seat]]):
            if again != sent:
                raise Failure(f"A replay gives another {first_difference(again, sent, 'message')}.")


def check_copies(trial: Trial, played: Played) -> None:
    for state in trial.positions(1):
        before = _everything(state, trial)
        if _everything(state.copy(), trial) != before:
            raise Failure("A copy differs from its original.")
        first = finish(state.copy(), 0)
        if _everything(state, trial) != before or finish(state.copy(), 0) != first:
            raise Failure("Playing on a copy changes the original.")


def _everything(state: State, trial: Trial) -> bytes:
    return wire([state.to_act, state.legal(), all_views(state, trial.players)])


def check_scores(trial: Trial, played: Played) -> None:
    """Its first match also gets the search, which is for extremes that random play misses."""
    game, options = trial.game, played.record["options"]
    if game.objective != "score" or game.lowest_score is None:
        return
    declared = lowest_score(game, trial.players, options)
    found = lowest_in(game, played.record["rounds"])
    if trial.seed == 0:
        found = min(found, search_lowest(game, trial.players, options))
    if found < declared - 1e-9:
        raise Failure(
            f"A seat scored {found:g}, and lowest_score is {declared:g}. A bot in that seat would "
            "gain by crashing. Give the lowest score that is possible."
        )


def check_encoding(trial: Trial, played: Played) -> None:
    """A bot makes its own `Encoding`, and shows it only views that came off the wire."""
    make, options = trial.game.encoding, resolve(trial.game.options, trial.options)
    if make is None:
        return
    encoding = _call("encoding()", make, trial.players, dict(options))
    if not isinstance(encoding, Encoding):
        raise Failure(f"encoding() gave {brief(encoding)}, which is no Encoding.")
    if not all(type(count) is int and count > 0 for count in (encoding.size, encoding.actions)):
        raise Failure("The `size` and `actions` of an encoding are whole numbers from 1.")
    seen: list[tuple[bytes, list[float]]] = []
    for state in trial.positions(8):
        assert state.to_act is not None
        _check_numbers(encoding, state.view(state.to_act), state.legal())
        for seat in (state.to_act, (state.to_act + 1) % trial.players):
            seen.append((wire(view := state.view(seat)), _features(encoding, view)))
    finish(ended := trial.deal().state, 0)
    for seat in range(trial.players):
        _features(encoding, ended.view(seat))
    again = _call("encoding()", make, trial.players, dict(options))
    for packed, features in reversed(seen):
        if _features(again, msgpack.unpackb(packed)) != features:
            raise Failure("One view gave two lists of features. Use nothing but the view.")


def _features(encoding: Encoding, view: Data) -> list[float]:
    before = wire(view)
    row = _call("features()", encoding.features, view)
    if type(row) is not list or len(row) != encoding.size:
        given = f"{len(row):,} features" if type(row) is list else brief(row)
        raise Failure(f"features() gave {given}, not a list of {encoding.size:,}, its `size`.")
    for index, value in enumerate(row):
        if not (isinstance(value, int | float) and abs(value) < _LARGEST_FLOAT32):
            raise Failure(f"Feature {index} is {brief(value)}, not a finite 32-bit number.")
    if wire(view) != before:
        raise Failure("features() changes the view.")
    return row[:]


def _check_numbers(encoding: Encoding, view: Data, legal: Sequence[Data]) -> None:
    named: dict[int, Data] = {}
    for action in legal:
        number = _call("number()", encoding.number, view, action)
        if number is None:
            continue
        if type(number) is not int or not 0 <= number < encoding.actions:
            raise Failure(
                f"{brief(action)} has the number {brief(number)}, "
                f"not None or 0 to {encoding.actions - 1}."
            )
        if number in named:
            raise Failure(f"{brief(named[number])} and {brief(action)} share the number {number}.")
        named[number] = action
    if not named:
        raise Failure(f"None of the legal actions has a number: {brief(list(legal))}.")


def _call(what: str, function: Callable[..., T], *arguments: Any) -> T:
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        summary, traceback = describe_exception(error)
        raise GameError(f"{what} raised {summary}.", traceback) from error
