"""Judges one decision by rollouts. It is handed the seat's view, and never the match."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, isfinite, log2, sqrt
from random import Random
from statistics import fmean

from arena_protocol.games import Game, GameError, load_game
from arena_protocol.games.base import Data, Forecast, State, brief
from arena_protocol.games.registry import describe_exception
from arena_protocol.guard import GuardedState

_PLAYED = 0
_BATCH = 30  # Guesses between two looks at the results.
_CLEARLY = 1.5  # In margins of error.
_FINE_ENOUGH = 0.01  # A margin, in places or score.
_START_STEPS = 100  # To guess and copy a state takes about as long as so many steps.
_PILOTS = 4


@dataclass(frozen=True)
class Question:
    game: str
    rules_version: int
    players: int
    seat: int
    view: Data
    actions: Sequence[Data]
    """The one played comes first. With no other, only the chances are estimated."""
    seed: str
    rollouts: int
    with_chances: bool = False


@dataclass(frozen=True)
class Answer:
    best: int
    """An index into the actions."""
    loss: float
    error: float
    chances: list[float]
    """Of first place, by seat, after the move played. Rough, unless it was asked for."""


def judge(question: Question) -> Answer:
    """Up to half of the rollouts choose the best other move, and fresh ones measure it.

    On the rollouts that chose it, a move looks better than it is: it was chosen for its luck too.
    """
    rollouts, pairs = _Rollouts(question), question.rollouts // 4
    best, gains = _choose(rollouts, len(question.actions), question.rollouts // 2)
    loss = error = 0.0
    if best != _PLAYED:
        # The count is fixed beforehand. To stop when the result looks good would bias it.
        is_sure = len(gains) >= _BATCH and _mean_and_margin(gains)[1] < _FINE_ENOUGH
        guesses = min(pairs, len(gains)) if is_sure else pairs
        loss, error = _mean_and_margin(rollouts.gains([best], guesses)[0])
    if question.with_chances:
        rollouts.gains([], pairs - len(rollouts.chances))
    return Answer(best, loss, error, list(map(fmean, zip(*rollouts.chances, strict=True))))


def _choose(rollouts: "_Rollouts", actions: int, budget: int) -> tuple[int, list[float]]:
    """The best move, and its gains. Each stage drops the worse half of the moves."""
    gains: dict[int, list[float]] = {action: [] for action in range(1, actions)}
    stages = max(2, ceil(log2(actions)))
    for _ in range(stages):
        guesses = max(1, budget // stages // (len(gains) + 1))
        while gains and guesses > 0:
            batch = rollouts.gains([*gains], min(guesses, _BATCH))
            guesses -= _BATCH
            tried = zip(gains.items(), batch, strict=True)
            gains = {action: earlier + more for (action, earlier), more in tried}
            gains = {action: found for action, found in gains.items() if _clear_sign(found) >= 0}
            if len(gains) == 1 and _clear_sign(*gains.values()) > 0:
                return gains.popitem()
        ranked = sorted(gains.items(), key=lambda item: -sum(item[1]))
        gains = dict(ranked[: ceil(len(ranked) / 2)])
    return next((item for item in gains.items() if sum(item[1]) > 1e-9), (_PLAYED, []))


def _clear_sign(gains: Sequence[float]) -> int:
    """1 or -1 if a move is clearly better or worse than the one played, and else 0."""
    if len(gains) < _BATCH:
        return 0
    mean, margin = _mean_and_margin(gains)
    return (mean > _CLEARLY * margin) - (mean < -_CLEARLY * margin)


def _mean_and_margin(values: Sequence[float]) -> tuple[float, float]:
    """The margin is half of Student's 95% interval."""
    mean, freedom = fmean(values), len(values) - 1
    variance = sum((value - mean) ** 2 for value in values) / freedom
    return mean, (1.96 + 2.5 / freedom) * sqrt(variance / len(values))


def mean_gains(question: Question, others: Sequence[int], guesses: int) -> list[float]:
    """Of these actions on the one played. None is chosen here, so no mean is biased."""
    return list(map(fmean, _Rollouts(question).gains(others, guesses)))


def rollout_steps(question: Question) -> float:
    """The length of a random rollout from here. Unlike a clock, it is the same every time."""
    rollouts = _Rollouts(question)
    rollouts.gains([], _PILOTS)
    return _START_STEPS + rollouts.steps / _PILOTS


class _Rollouts:
    def __init__(self, question: Question) -> None:
        self._question, self._rng = question, Random(question.seed)
        self._game = load_game(question.game, question.rules_version)
        self.chances: list[Sequence[float]] = []
        self.steps = 0

    def gains(self, others: Sequence[int], guesses: int) -> list[list[float]]:
        """For each other action, what it gains on the one played, in each guess.

        All are tried on the same guesses, so that most of the luck cancels out.
        """
        question, game = self._question, self._game
        actions, seat = [question.actions[index] for index in (_PLAYED, *others)], question.seat
        sign = -1 if game.objective == "score" else 1
        gains: list[list[float]] = [[] for _ in others]
        for _ in range(guesses):
            try:
                (ends, chances), *rest = self._forecasts(actions)
            except GameError as error:
                raise GameError(f"In a rollout: {error}", error.traceback) from None
            except (Exception, SystemExit) as error:
                summary, traceback = describe_exception(error)
                raise GameError(f"{game.title} raised {summary} in a rollout.", traceback) from None
            self.chances.append(chances)
            for found, (other_ends, _) in zip(gains, rest, strict=True):
                found.append(sign * (ends[seat] - other_ends[seat]))
        return gains

    def _forecasts(self, actions: Sequence[Data]) -> Sequence[Forecast]:
        game, view, players = self._game, self._question.view, self._question.players
        if game.forecast:
            return _checked(game, game.forecast(view, actions, self._rng), len(actions), players)
        sample, rng = game.sample, Random(self._rng.getrandbits(64))
        assert sample
        guess = GuardedState.sampled(game, players, lambda: sample(view, rng))
        seed = self._rng.getrandbits(64)
        return [self._at_random(guess.copy(), action, Random(seed)) for action in actions]

    def _at_random(self, state: GuardedState, action: Data, rng: Random) -> Forecast:
        state.apply(state.check(action))
        # A state may have a quicker way, which also counts its steps.
        quicker = getattr(state.rules, "_finish_at_random", None)
        self.steps += quicker(rng) if quicker else _finish_at_random(self._game, state.rules, rng)
        ranks = state.ranks()
        chances = [(rank == 1) / ranks.count(1) for rank in ranks]
        if self._game.objective == "score":
            return state.scores(), chances
        # Seats that tie share their places, or a draw would be as good as a win.
        return [rank + (ranks.count(rank) - 1) / 2 for rank in ranks], chances


def _finish_at_random(game: Game, state: State, rng: Random) -> int:
    """Returns the steps taken: one for each action listed, and a few for each move."""
    steps, skips = 0, game.stand_in_skips
    for _ in range(game.max_moves):
        if state.to_act is None:
            return steps
        legal = state.legal()
        steps += 5 + len(legal)
        if skips:
            legal = [action for action in legal if action["kind"] not in skips] or legal
        state.apply(legal[int(rng.random() * len(legal))])
    raise GameError(f"{game.title} is not over, and max_moves is {game.max_moves:,}.")


def _checked(game: Game, given: Sequence[Forecast], actions: int, seats: int) -> Sequence[Forecast]:
    try:
        if len(given) == actions and all(
            len(places) == len(chances) == seats and isfinite(sum(places) + sum(chances))
            for places, chances in given
        ):
            return given
    except (TypeError, ValueError):
        pass
    raise GameError(
        f"forecast() of {game.title} gave {brief(given)}, not a pair of lists of {seats} numbers "
        "for each action."
    )
