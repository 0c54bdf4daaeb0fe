"""The score that counts for each seat of a finished match. A fault is never better than playing on.

A stand-in finishes a faulted bot's match, and may be lucky. So that seat gets the game's lowest
score instead. The others keep what they made against the stand-in: they are not paid what the
fault cost, so the scores of such a match need not add up as the game's do.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import count
from math import fsum, isfinite
from random import Random
from typing import Any

from arena_protocol.chance import seed_key
from arena_protocol.games import load_game
from arena_protocol.games.base import Data, Game, GameError, brief
from arena_protocol.games.registry import describe_exception
from arena_protocol.guard import GuardedState
from arena_protocol.options import Options

_SEARCH_MATCHES, _SEARCH_MOVES = 500, 5000
_STYLES: tuple[Callable[[Sequence[Data], Random], Data], ...] = (
    lambda legal, rng: legal[int(rng.random() * len(legal))],
    lambda legal, rng: legal[0],
    lambda legal, rng: legal[-1],
)


def counted_scores(record: Mapping[str, Any]) -> list[float]:
    """By seat. It reads no moves, so the head of a record's columns will do.

    Only a match with a fault needs its game, and raises GameUnavailable without it. In a game for
    places a fault is last whatever its score, which is left as it was played.
    """
    seats = record["seats"]
    rounds = [_numbers(played["scores"], len(seats)) for played in record["rounds"]]
    scores = total_scores(rounds)
    if not any(seat["fault"] for seat in seats):
        return scores
    game = load_game(record["game"], record["rules_version"])
    if game.objective == "place":
        return scores
    lowest = lowest_score(game, len(seats), record["options"])
    parts = rounds if game.independent_rounds else [scores]
    for index, seat in enumerate(seats):
        if seat["fault"]:
            finished = seat["fault"]["round"] if game.independent_rounds else 0
            kept = [[part[index]] for part in parts[:finished]]
            lost = [[min(lowest, *part)] for part in parts[finished:]]
            scores[index] = total_scores(kept + lost)[0]
    return scores


def total_scores(rounds: Sequence[Sequence[float]]) -> list[float]:
    """Sums differ in their last digits, which must not break a tie."""
    return [round(fsum(own), 9) + 0.0 for own in zip(*rounds, strict=True)]


def _numbers(scores: Sequence[Any], seats: int) -> Sequence[float]:
    """A game for places may write anything as a round's scores. That counts as nothing."""
    usable = len(scores) == seats and all(isinstance(each, int | float) for each in scores)
    return scores if usable else [0] * seats


def lowest_score(game: Game, players: int, options: Options) -> float:
    """What the game declares, or else the lowest that a search finds."""
    if game.lowest_score is None:
        return _lowest_found(game.name, game.rules_version, players, tuple(options.items()))
    if not callable(game.lowest_score):
        return game.lowest_score
    try:
        lowest = game.lowest_score(players, dict(options))
    except (Exception, SystemExit) as error:
        summary, traceback = describe_exception(error)
        raise GameError(f"lowest_score() of {game.title} raised {summary}.", traceback) from error
    if not (isinstance(lowest, int | float) and isfinite(lowest)):
        raise GameError(f"lowest_score() of {game.title} gave {brief(lowest)}, not a number.")
    return lowest


@cache
def _lowest_found(
    name: str, rules_version: int, players: int, options: tuple[tuple[str, int | str], ...]
) -> float:
    return search_lowest(load_game(name, rules_version), players, dict(options))


def lowest_in(game: Game, rounds: Sequence[Data]) -> float:
    """Of one match, or if its rounds are independent, of one of those."""
    scores = [played["scores"] for played in rounds]
    lowest: float = min(map(min, scores if game.independent_rounds else [total_scores(scores)]))
    return lowest


def search_lowest(game: Game, players: int, options: Options) -> float:
    """The lowest score in some seeded matches, which are the same on every machine.

    Random play keeps near the middle, so some seats always take their first or last action.
    """
    found: list[float] = []
    moves = 0
    for number in range(_SEARCH_MATCHES):
        state = GuardedState.deal(game, players, options, seed_key(f"lowest/{number}"))
        rng, styles = Random(number), len(_STYLES)
        for move in count():
            if (seat := state.to_act) is None:
                break
            # Stubborn seats could go on for ever in a game that random play ends.
            is_stubborn = move < game.max_moves // 2
            style = number // styles ** (seat % 2) % styles if is_stubborn else 0
            state.apply(_STYLES[style](state.legal(), rng))
            moves += 1
        found.append(lowest_in(game, state.outcome()))
        if moves >= _SEARCH_MOVES and number + 1 >= styles**2:
            break
    return min(found)
