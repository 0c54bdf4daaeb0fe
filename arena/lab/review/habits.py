"""A bot's costly habits. Half of its matches suggest them, and the other half measure them."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, filterfalse, islice
from math import isfinite, sqrt
from pathlib import Path
from random import Random
from statistics import fmean, stdev
from typing import Any, NamedTuple, TypeVar

from arena.bots.samples import implied_params
from arena.errors import InvalidInput
from arena.lab.job_pool import JobPool
from arena.lab.review import Turn, reviewable, rollouts_to_share, turns_of
from arena.lab.review.advice import Advice, Choice, Move, search
from arena.lab.review.rollouts import Question, mean_gains, rollout_steps
from arena.lab.seating import split_variant
from arena.model.history import MatchFilter
from arena.model.match import MatchConfig
from arena.model.names import numbered
from arena.model.params import param_flags, variant_label
from arena.model.progress import Reporter
from arena.model.values import Detailed, Rows, Value
from arena.model.versions import Version
from arena.play.pool import usable_cores
from arena.wording import as_path
from arena.workspace import Workspace
from arena_protocol.games import Game, GameError
from arena_protocol.games.base import Data, brief
from arena_protocol.games.registry import describe_exception
from arena_protocol.record import Record
from arena_protocol.text import plural

T = TypeVar("T")

USUAL_MATCHES, _FEWEST_MATCHES = 200, 20
_MOST_HABITS = 5  # `_margin` depends on it.
_REVIEWS = 4  # The usual matches share the rollouts of so many reviews of one match.
_MOST_GUESSES = 30  # For one move. With more, the error is that of the matches anyway.
_SMALL_VIEW = 1500  # In characters.
_LEAST_COST = 0.005  # Less would be shown as 0.00.
_LONGEST_TEXT = 60


@dataclass(frozen=True)
class Example(Value, Detailed[Data]):
    """Its detail is the seat's view."""

    match: str
    seat: int
    number: int
    played: Data
    better: Data


@dataclass(frozen=True)
class Habit(Value):
    played: str
    instead: str
    cost: float
    """In one match, as `moves` is."""
    error: float
    moves: float
    example: Example
    code: str


class Details(NamedTuple):
    faults: int
    is_random: bool
    files: str = ""
    """What to edit, so that the last command compares the change."""


@dataclass(frozen=True)
class Habits(Value, Detailed[Details]):
    bot: str
    game: str
    matches: int
    unit: str
    habits: Rows[Habit]
    """The costliest first."""
    commands: list[str] = field(default_factory=list)
    """To confirm a change. Make it just before the last one, which is a `compare`."""


class Played(NamedTuple):
    record: Record
    seats: Sequence[int]
    """The bot's."""


@dataclass(frozen=True)
class _Task:
    match: Played
    rollouts: int | None
    share: float
    """Without `rollouts`: the part of one review's that this match gets."""
    advice: Sequence[Advice] = ()


@dataclass
class _Tally:
    """Of one piece of advice, in one match."""

    cost: float = 0
    moves: float = 0
    worst: float = 0
    example: Example | None = None


@dataclass(frozen=True)
class _Bot:
    """These very files and params, enrolled or not."""

    reference: str
    name: str
    label: str
    hash: str
    params: Mapping[str, Any]
    version: Version | None
    """The one that was named, perhaps with other params."""
    same: Sequence[Version]


def review_bot(
    space: Workspace,
    bot: str,
    game: str | None,
    last: int | None,
    rollouts: int | None,
    workers: int | None,
) -> Habits:
    game, last = space.home.game_name(game), last or USUAL_MATCHES
    who = _find_bot(space, bot, game)
    ladder, matches = _last_matches(space, who, game, last)
    config = None if ladder is None else space.home.store.tournaments.ladders()[ladder].config
    if matches:
        reviewable(matches[0].record)  # Or else more matches would be played for nothing.
    if not config or len(matches) < _FEWEST_MATCHES:
        raise _too_few(space, who, config.game_name if config else game, len(matches), last)
    found = find_habits(who.label, matches, space.progress, rollouts, workers)
    commands, files = _to_confirm(space, who, config)
    return replace(found, commands=commands)._with(found.detail._replace(files=files))


def _find_bot(space: Workspace, bot: str, game: str | None) -> _Bot:
    reference, given = split_variant(bot)
    if version := space.enrolled(reference, game):
        name, digest, params = version.name, version.hash, {**version.params, **given}
    else:
        name, entry = space.read_bot(reference)
        digest, params = entry.snapshot.hash, {**implied_params(reference), **given}
    label = variant_label(version.label if version else reference, given)
    same = [x for x in space.home.store.bots.versions() if (x.hash, x.params) == (digest, params)]
    return _Bot(reference, name, label, digest, params, version, same)


def _last_matches(
    space: Workspace, bot: _Bot, game: str | None, last: int
) -> tuple[int | None, list[Played]]:
    """On the ladder that is most common among them, which comes first."""
    store, code = space.home.store.matches, (bot.hash, bot.params)
    which = MatchFilter([each.id for each in bot.same], game=game, guest=bot.name)
    candidates = [(match.serial, match.ladder_id) for match in store.summaries(which)]

    def newest() -> Iterator[tuple[int, Played]]:
        deals = set()
        for serial, ladder in reversed(candidates):
            space.progress.checkpoint()
            record = store.record(serial)
            seats = [n for n, s in enumerate(record["seats"]) if (s["hash"], s["params"]) == code]
            # Two matches on one deal share their luck, so the second is no fresh evidence.
            if seats and (deal := (ladder, record["seats"][0]["seed"])) not in deals:
                deals.add(deal)
                yield ladder, Played(record, seats)

    stream = newest()
    found = list(islice(stream, last))
    ladders = Counter(ladder for ladder, _ in found)
    usual = max(ladders, key=ladders.__getitem__, default=None)
    if others := ladders.total() - max(ladders.values(), default=0):
        space.progress.remark(
            f"Left out: {plural(others, 'match', 'matches')} with other settings."
        )
    return usual, list(islice((m for ladder, m in chain(found, stream) if ladder == usual), last))


def _too_few(space: Workspace, bot: _Bot, game: str | None, found: int, last: int) -> InvalidInput:
    if not game:
        enrolled = [
            e.game for e in space.home.store.bots.enrolments() if e.version.name == bot.name
        ]
        game = enrolled[0] if len(enrolled) == 1 else None
    flags = ["--game", game] if game and game != space.settings.game else []
    steps, player = _enrolling(space, bot, flags)
    flags += "--matches", str(max(last, 2 * _FEWEST_MATCHES))  # Tables are played whole.
    steps.append(space.command("tournament", "--gauntlet", player, *flags))
    played = plural(found, "logged match", "logged matches")
    other = "" if game else f" (add --game to each, if its game is not {space.settings.game})"
    return InvalidInput(
        f"{bot.label} has played {played}, and it takes {_FEWEST_MATCHES} to tell a habit from "
        "luck. Other versions of it do not count, and `compare` logs its matches only with "
        f"--keep. To play more{other}:\n  " + "\n  ".join(steps)
    )


def _enrolling(space: Workspace, bot: _Bot, flags: Sequence[str]) -> tuple[list[str], str]:
    """The commands after which the bot is enrolled, and what it is then called."""
    if bot.same:
        return [], bot.same[-1].label
    flags = *param_flags(bot.params), *flags
    if not bot.version:
        return [space.command("submit", os.path.expanduser(bot.reference), *flags)], bot.name
    # `submit` takes files. With a name of its own, it replaces no bot, and may be a sample's copy.
    (steps, folder), name = _checking_out(space, bot.version.label), f"{bot.name[:32]}_variant"
    return [*steps, space.command("submit", folder, "--name", name, *flags)], name


def _checking_out(space: Workspace, label: str) -> tuple[list[str], str]:
    names = numbered(label.replace("@", "-"), "-")
    folder = as_path(Path(next(filterfalse(os.path.lexists, names))))
    return [space.command("checkout", label, folder)], folder


def _to_confirm(space: Workspace, bot: _Bot, config: MatchConfig) -> tuple[list[str], str]:
    """Commands, and the files to change. The last compares, and the others keep the old bot."""
    flags, new = space.settings_flags(config), os.path.expanduser(bot.reference)
    if bot.version:
        (steps, new), old = _checking_out(space, bot.version.label), bot.label
    else:
        steps, old = _enrolling(space, bot, flags)
        if os.path.isdir(new) or (os.path.isfile(new) and not new.lower().endswith(".zip")):
            new = as_path(Path(new))
        else:
            more, new = _checking_out(space, old)
            steps += more
    return [*steps, space.command("compare", new, old, *param_flags(bot.params), *flags)], new


def find_habits(
    bot: str,
    matches: Sequence[Played],
    progress: Reporter,
    rollouts: int | None = None,
    workers: int | None = None,
) -> Habits:
    game, share = reviewable(matches[0].record), _REVIEWS / min(len(matches), USUAL_MATCHES)
    tasks = [_Task(match, rollouts, share) for match in matches]
    with JobPool(workers or len(usable_cores()), progress) as pool:

        def run(job: Callable[[_Task], T], some: Sequence[_Task], before: int) -> Iterator[T]:
            for done, answer in enumerate(pool.map(job, some), before + 1):
                progress.count(f"Reviewed {done:,} of {len(tasks):,} matches", done, len(tasks))
                yield answer

        first, second = tasks[::2], tasks[1::2]
        advice = search([each for some in run(_explore, first, 0) for each in some], _MOST_HABITS)
        second = [replace(task, advice=advice) for task in second if advice]
        tallies = zip(*run(_measure, second, len(first)), strict=True)
        habits = [_habit(game, *pair) for pair in zip(advice, tallies, strict=True)]
    rows = Rows(sorted(filter(None, habits), key=lambda habit: -habit.cost))
    faults = sum(any(record["seats"][n]["fault"] for n in seats) for record, seats in matches)
    found = Habits(bot, game.name, len(matches), game.unit, rows)
    return found._with(Details(faults, is_random=game.forecast is None))


def _habit(game: Game, advice: Advice, tallies: Sequence[_Tally]) -> Habit | None:
    """None if luck may explain it. A match is one sample, since its moves are not independent."""
    costs = [each.cost for each in tallies]
    cost, error = fmean(costs), _margin(costs)
    if cost <= max(error, _LEAST_COST):
        return None
    example = max(tallies, key=lambda each: each.worst).example
    assert example
    source = "traits = lambda view, action: view | action"
    if game.traits:
        source = "from arena_protocol.games import load_game\ntraits = load_game(turn.game).traits"
    moves, code = round(fmean(each.moves for each in tallies), 2), advice.code()
    code = f"{source}\n{code}" if "traits(" in code else code
    return Habit(*advice.words(), round(cost, 4), round(error, 4), moves, example, code)


def _margin(values: Sequence[float]) -> float:
    """Half of Student's 99% interval, so that five of them all hold 95% of the time."""
    freedom = len(values) - 1
    return (2.576 + 4.92 / freedom + 10.3 / freedom**2) * stdev(values) / sqrt(len(values))


class _Position(NamedTuple):
    turn: Turn
    question: Question
    moves: list[Move]


def _explore(task: _Task) -> list[Choice]:
    """Tries every move."""
    positions = _positions(task.match)
    wanted = [range(1, len(each.moves)) for each in positions]
    return [
        Choice(position.moves, [0, *(weight * gain for gain in gains.values())])
        for position, gains, weight in _rolled_out(task, positions, wanted, least_guesses=1)
    ]


def _measure(task: _Task) -> list[_Tally]:
    """Tries the moves that the advice names. No rollout has a say in which those are."""
    positions, tallies = _positions(task.match), [_Tally() for _ in task.advice]
    wanted = [sorted({a.follow(each.moves) for a in task.advice} - {0}) for each in positions]
    # An example is picked by its own gain, so that must not be mostly luck.
    for position, gains, weight in _rolled_out(task, positions, wanted, least_guesses=4):
        turn, where = position.turn, (task.match.record["id"], position.question.seat)
        for advice, tally in zip(task.advice, tallies, strict=True):
            if at := advice.follow(position.moves):
                tally.cost += weight * gains[at]
                tally.moves += weight
                if gains[at] > tally.worst:
                    example = Example(*where, turn.number, turn.actions[0], turn.actions[at])
                    tally.worst, tally.example = gains[at], example._with(turn.view)
    return tallies


def _positions(match: Played) -> list[_Position]:
    record, positions = match.record, []
    game = reviewable(record)
    for seat, turns in turns_of(record, match.seats).items():
        table = game.name, game.rules_version, len(record["seats"]), seat
        for index, turn in enumerate(each for each in turns if each.is_choice):
            # Each match has guesses of its own, or their errors would not be independent.
            seed = f"habits {record['seats'][seat]['seed']} {index}"
            moves = [_move(game, turn.view, action) for action in turn.actions]
            positions.append(
                _Position(turn, Question(*table, turn.view, turn.actions, seed, 0), moves)
            )
    return positions


def _move(game: Game, view: Data, action: Data) -> Move:
    if not game.traits:
        given = {**action, **view, **action}
        plain = {key: value for key, value in given.items() if key != "kind" and _is_trait(value)}
        return Move(action["kind"], plain)
    try:
        traits = game.traits(view, action)
    except Exception as error:
        summary, traceback = describe_exception(error)
        raise GameError(f"traits() of {game.title} raised {summary}.", traceback) from None
    if not (isinstance(traits, dict) and all(map(_is_trait, [*traits, *traits.values()]))):
        raise GameError(
            f"traits() of {game.title} gave {brief(traits)}, not a dict of numbers, True, False "
            f"and texts of up to {_LONGEST_TEXT} characters."
        )
    return Move(action["kind"], traits)


def _is_trait(value: object) -> bool:
    if type(value) is str:
        return len(value) <= _LONGEST_TEXT
    return value is None or type(value) in (int, bool) or (type(value) is float and isfinite(value))


def _rolled_out(
    task: _Task, positions: Sequence[_Position], wanted: Sequence[Sequence[int]], least_guesses: int
) -> Iterator[tuple[_Position, dict[int, float], float]]:
    """What the wanted moves gain, and a weight by which the gains add up to one seat's match.

    If the rollouts are too few for all positions, a random part of them stands for the rest.
    """
    asked = [pair for pair in zip(positions, wanted, strict=True) if pair[1]]
    if not asked:
        return
    questions = [position.question for position, _ in asked]
    if task.rollouts:
        guesses = task.rollouts * len(asked) / sum(1 + len(others) for _, others in asked)
    else:
        pilots = map(rollout_steps, questions[len(questions) // 2 :][:1])
        game = reviewable(task.match.record)
        rollouts = task.share * rollouts_to_share(game, pilots)
        if game.forecast:  # It takes longer in a large position. A clock would not repeat.
            rollouts *= min(1, _SMALL_VIEW / len(str(questions[0].view)))
        guesses = min(rollouts / sum(1 + len(others) for _, others in asked), _MOST_GUESSES)
    part, rng = min(1, guesses / least_guesses), Random(f"part of {questions[0].seed}")
    for position, others in asked:
        if rng.random() < part:
            gains = mean_gains(position.question, others, max(least_guesses, round(guesses)))
            yield position, dict(zip(others, gains, strict=True)), 1 / part / len(task.match.seats)
