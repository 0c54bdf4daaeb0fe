"""Rebuilds a match from its record through the real rules."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from arena_protocol.games import GAME_NAMES, State, load_game
from arena_protocol.games.base import OBSERVER, ChanceError, Data, IllegalAction, brief
from arena_protocol.guard import GuardedState
from arena_protocol.match import Match
from arena_protocol.record import START_UP, Move, Record, RecordError


class OtherRules(RecordError):
    """A game that is installed apart from the arena does not bear a record out."""

    def __init__(self, problem: str, game: str, library: str = "") -> None:
        super().__init__(problem, game, library)
        self.problem, self.cause = problem.rstrip("."), likely_cause(game, library)

    def __str__(self) -> str:
        return f"{self.problem}. {self.cause}"


def likely_cause(game: str, library: str = "") -> str:
    """`library` is the record's."""
    installed = load_game(game).library
    if library and library != installed:
        return f"It was played by {brief(library)}, and this is {installed}. Install that version"
    if installed and not library:
        return (
            f"Most likely another version than {installed} played it. Install that, "
            "or use a new --home"
        )
    if game.startswith("openspiel:"):
        return f"This same {installed} played it, so most likely the record was changed"
    return (
        f"Most likely the rules of {game} were changed, and its rules_version was not. Raise "
        "that and keep the old rules in `earlier`, or use a new --home. If they were not changed, "
        f"run `arena games check {game}`"
    )


def _blame(record: Record, error: Exception) -> RecordError:
    if record["game"] in GAME_NAMES:
        return RecordError(str(error))
    return OtherRules(str(error), record["game"], record.get("library", ""))


@dataclass(frozen=True)
class Frame:
    """The table after a move, as one seat or the observer saw it. Frame 0 is the set-up."""

    number: int
    round: int
    """With `index`, the move's place in the record; `view` may already show the next round."""
    index: int
    move: Move | None
    """From the record, so it can hold what the watching seat never saw. Narrate `events`."""
    events: Sequence[Data]
    view: Data
    scores: Sequence[float] = ()
    """In the observer's last frame. See `final_scores`."""


@dataclass(frozen=True)
class Exchange:
    """A message that a seat was sent, with its answer if it gave a valid one."""

    number: int
    message: dict[str, Any]
    move: Move | None


def restore(record: Record) -> Match:
    """The match at its first move, with the record's own chance outcomes."""
    game = load_game(record["game"], record["rules_version"])
    try:
        state = GuardedState.restore(
            game, len(record["seats"]), record["options"], record["rounds"]
        )
    except ChanceError as error:
        raise _blame(record, error) from None
    return Match(game, record["options"], record["limits"], state, record["seats"])


def walk(record: Record, match: Match) -> Iterator[tuple[int, int, int, Move]]:
    """Yield each move's number, round, index and content just before playing it on `match`.

    Raises RecordError at the first thing, results included, that the rules do not bear out.
    """
    try:
        yield from _walk(record, match)
    except RecordError as error:
        raise _blame(record, error) from None


def _walk(record: Record, match: Match) -> Iterator[tuple[int, int, int, Move]]:
    number = 0
    for round_index, played in enumerate(record["rounds"]):
        for index, move in enumerate(played["moves"]):
            number += 1
            seat = move["seat"]
            if match.state.to_act != seat or match.move_index != (round_index, index):
                raise RecordError(f"move {number}: it is not the turn of seat {brief(seat)}")
            fault = record["seats"][seat]["fault"]
            faulted = fault is not None and (fault["round"], fault["move"]) <= (round_index, index)
            if faulted != move.get("stand_in", False):
                raise RecordError(f"move {number} disagrees with the fault of seat {seat}")
            yield number, round_index, index, move
            try:
                match.play(seat, move["action"], move["ms"])
            except (IllegalAction, ChanceError) as error:
                raise RecordError(f"move {number}: {error}") from None
    _check_ending(record, match)


def _check_ending(record: Record, match: Match) -> None:
    if match.state.to_act is not None:
        raise RecordError("the moves stop before the match is over")
    outcome = match.state.outcome()
    if len(outcome) != len(record["rounds"]):
        raise RecordError(f"it has {len(record['rounds'])} rounds, not {len(outcome)}")
    for index, ending in enumerate(outcome):
        for key, value in ending.items():
            if record["rounds"][index].get(key) != value:
                raise RecordError(f"round {index + 1} should have the {key} {brief(value)}")
    if [seat["rank"] for seat in record["seats"]] != match.ranks():
        raise RecordError(f"the ranks should be {match.ranks()}")
    if json.loads(json.dumps(match.game.house_rules)) != record["house_rules"]:
        raise RecordError("its house rules are not those of its rules version")


def frames(record: Record, seat: int = OBSERVER) -> list[Frame]:
    match = restore(record)
    result: list[Frame] = []
    last: tuple[int, int, int, Move | None] = (0, 0, START_UP, None)
    for step in walk(record, match):
        result.append(Frame(*last, match.state.news(seat), match.state.view(seat)))
        last = step
    scores = final_scores(match, seat)
    result.append(Frame(*last, match.state.news(seat), match.state.view(seat), scores))
    return result


def final_scores(match: Match, seat: int) -> Sequence[float]:
    """No seat is told them, and the built-in games' last views have them."""
    is_written = type(match.state.rules).scores is not State.scores
    is_shown = is_written and seat == OBSERVER and match.game.name not in GAME_NAMES
    return match.state.scores() if is_shown else ()


def conversation(record: Record, seat: int) -> list[Exchange]:
    """Exactly the messages that a seat was sent, up to its fault if it had one."""
    match = restore(record)
    fault = record["seats"][seat]["fault"]
    exchanges = [Exchange(0, match.start_message(seat), None)]
    number = 0
    for number, round_index, index, move in walk(record, match):
        if move["seat"] != seat:
            continue
        if not move.get("stand_in"):
            exchanges.append(Exchange(number, match.act_message(seat), move))
        elif fault and (fault["round"], fault["move"]) == (round_index, index):
            exchanges.append(Exchange(number, match.act_message(seat), None))
    if fault is None:
        exchanges.append(Exchange(number + 1, match.end_message(seat), None))
    return exchanges
