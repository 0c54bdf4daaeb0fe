"""Why a seat lost: its decisions, ranked by the places or the score that they cost."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from arena.errors import InvalidInput
from arena.lab.job_pool import JobPool
from arena.lab.review.rollouts import Answer, Question, judge, rollout_steps
from arena.model.progress import Reporter
from arena.model.values import Detailed, Rows, Value
from arena.play.pool import usable_cores
from arena_leaderboard.review import SeatReview, Verdict
from arena_leaderboard.watching import check_watcher
from arena_protocol.games import Game, IllegalAction, load_game
from arena_protocol.games.base import Data
from arena_protocol.local import as_sent
from arena_protocol.record import Record
from arena_protocol.replay import restore, walk

_FEWEST, _MOST = 100, 2000  # Rollouts for each decision, by default.
# What a seat's decisions share by default. Each is some seconds of one core.
_FORECASTS, _RANDOM_STEPS = 45_000, 8_000_000


@dataclass(frozen=True)
class Decision(Value):
    round: int
    move: int
    """With `round`, the move's indexes in the record."""
    number: int
    """As a replay and `debug --move` count."""
    played: Data
    best: Data
    loss: float
    error: float


class Review(Rows[Decision], Detailed[SeatReview]):
    """Worst first."""


class Turn(NamedTuple):
    number: int
    by_stand_in: bool
    view: Data
    actions: list[Data]
    """The one played, and then the others, unless a stand-in played it."""

    @property
    def is_choice(self) -> bool:
        return len(self.actions) > 1


def review(
    record: Record,
    seat: int,
    progress: Reporter,
    rollouts: int | None = None,
    workers: int | None = None,
) -> Review:
    (found,) = review_seats(record, seat, progress, rollouts, workers, with_chances=False)
    places = [
        {"round": index, "move": move}
        for index, played in enumerate(record["rounds"])
        for move in range(len(played["moves"]))
    ]
    rows = (Decision._of(each, **places[each.number - 1]) for each in found.verdicts)
    return Review(rows)._with(found)


def review_seats(
    record: Record,
    only_seat: int | None,
    progress: Reporter,
    rollouts: int | None = None,
    workers: int | None = None,
    *,
    with_chances: bool = True,
) -> list[SeatReview]:
    """One seat, or all. `with_chances` also visits the moves that were no choice of the bot's."""
    game, players = reviewable(record), len(record["seats"])
    if only_seat is not None:
        check_watcher(record, only_seat)
    reviews = []
    with JobPool(workers or len(usable_cores()), progress) as pool:
        turns = turns_of(record, range(players) if only_seat is None else [only_seat])
        wanted = {
            seat: [turn for turn in own if with_chances or turn.is_choice]
            for seat, own in turns.items()
        }
        done, total = 0, sum(map(len, wanted.values()))
        for seat, own in wanted.items():
            # The seed tells nothing that the seat did not know: it counts the seat's own moves.
            seeds = {turn.number: f"review {index}" for index, turn in enumerate(turns[seat])}
            table = game.name, game.rules_version, players, seat
            questions = [Question(*table, t.view, t.actions, seeds[t.number], 0) for t in own]
            each = rollouts or _usual_rollouts(game, questions, pool)
            answers = {}
            asked = (replace(q, rollouts=each, with_chances=with_chances) for q in questions)
            for turn, answer in zip(own, pool.map(judge, asked), strict=True):
                answers[turn.number], done = answer, done + 1
                progress.count(f"Reviewed {done:,} of {total:,} moves", done, total)
            reviews.append(_seat_review(game, seat, turns[seat], answers, each))
    return reviews


def reviewable(record: Record) -> Game:
    game = load_game(record["game"], record["rules_version"])
    if not (game.sample or game.forecast):
        raise InvalidInput(
            f"{game.title} cannot be reviewed: the game has no `sample`, which guesses what a seat "
            "cannot see. `arena replay ID --seat N` shows what the seat knew at each move."
        )
    return game


def turns_of(record: Record, seats: Sequence[int]) -> dict[int, list[Turn]]:
    match = restore(record)
    turns: dict[int, list[Turn]] = {seat: [] for seat in seats}
    for number, _, _, move in walk(record, match):
        if move["seat"] in turns:
            with suppress(IllegalAction):  # `walk` says so, when it plays the move.
                played, legal = match.state.check(move["action"]), match.state.legal()
                by_stand_in = move.get("stand_in", False)
                others = [] if by_stand_in else [a for a in legal if a != played]
                seen = as_sent([match.state.view(move["seat"]), [played, *others]])
                turns[move["seat"]].append(Turn(number, by_stand_in, *seen))
    return turns


def _usual_rollouts(game: Game, questions: Sequence[Question], pool: JobPool) -> int:
    """A long match, or a game with long rollouts, gets fewer for each decision."""
    choices = [question for question in questions if len(question.actions) > 1]
    if not choices:
        return _FEWEST
    in_all = rollouts_to_share(game, pool.map(rollout_steps, choices[:: 1 + len(choices) // 8]))
    return max(_FEWEST, min(_MOST, int(in_all / len(choices)) // 50 * 50))


def rollouts_to_share(game: Game, steps: Iterable[float]) -> float:
    """For one review. `steps` are the lengths of some random rollouts, read only if needed."""
    return _FORECASTS if game.forecast else _RANDOM_STEPS / fmean(steps)


def _seat_review(
    game: Game, seat: int, turns: Sequence[Turn], answers: dict[int, Answer], rollouts: int
) -> SeatReview:
    verdicts = []
    for turn in turns:
        if turn.is_choice:
            answer = answers[turn.number]
            played, best = turn.actions[0], turn.actions[answer.best]
            loss, error = round(answer.loss, 4) + 0.0, round(answer.error, 4)
            verdicts.append(Verdict(turn.number, turn.view, played, best, loss, error))
    by_stand_in = sum(turn.by_stand_in for turn in turns)
    return SeatReview(
        seat,
        sorted(verdicts, key=lambda verdict: -verdict.loss),
        forced=len(turns) - len(verdicts) - by_stand_in,
        by_stand_in=by_stand_in,
        rollouts=rollouts,
        is_random=game.forecast is None,
        chances={number: answers[number].chances for number in answers},
        unit=game.unit,
    )
