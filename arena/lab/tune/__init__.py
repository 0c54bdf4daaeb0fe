"""`tune`: search for a bot's best params, and then compare them with its starting ones."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from arena import __version__
from arena.errors import BotRejected, Busy, InvalidInput, NotFound, UsageError
from arena.lab import compare as comparison
from arena.lab.compare import Comparison
from arena.lab.compare.forecast import Forecast, Pace, time_trial
from arena.lab.compare.journal import Journal, journal_notes
from arena.lab.compare.paired import Lineup
from arena.lab.seating import joined_params, seat_variant, split_variant
from arena.lab.tune.ranges import Floats, Numbers, range_words
from arena.lab.tune.search import DEAL_SIZE, MIN_MATCHES, Search, require_optimiser
from arena.lab.tune.trials import Start, Trial, Trials, read_start, with_params, working_start
from arena.model.match import Contender, MatchConfig, describe_fault
from arena.model.params import describe_params, param_flags
from arena.model.values import Rows, Value
from arena.play.runner import Runner
from arena.tournament.bill import Budget, require_affordable
from arena.wording import as_path, duration, gist
from arena.workspace import Workspace, choose_seed
from arena_protocol.chance import derive, seed_key
from arena_protocol.text import plural

__all__ = ["TuneRequest", "Tuning", "range_words", "tune"]

JOURNAL = "tune"
MATCHES_PER_RANGE = 2000
"""The default budget."""
_CLEAR_ERRORS = 3  # An effect is the widest gap of many, so two standard errors are too few.
_NEAR_AN_END = 0.03


@dataclass(frozen=True)
class TuneRequest:
    """As the caller gave it, so that it can be stored as JSON and asked again."""

    bot: str | None
    ranges: Sequence[str]
    params: Mapping[str, Any] = field(default_factory=dict)
    against: Sequence[str] = ()
    seats: int | None = None
    matches: int | None = None
    seed: str | None = None
    fast: bool = False
    game: str | None = None
    rounds: int | None = None
    options: Mapping[str, int | str] = field(default_factory=dict)
    confirm: int | None = None
    margin: float | None = None

    @property
    def search(self) -> dict[str, Any]:
        """All that chooses the search's matches. The budget only says how many."""
        lists = {"ranges": sorted(self.ranges), "against": list(self.against)}
        return asdict(replace(self, matches=None, confirm=None, margin=None)) | lists


@dataclass(frozen=True)
class Note:
    """Heads the journal of a run."""

    request: TuneRequest
    opponents: list[str]
    """Without --against, those that the arena chose. The ratings may change before it resumes."""

    def dump(self, space: Workspace) -> object:
        return [_place(space), asdict(self.request), self.opponents]


def _place(space: Workspace) -> list[str]:
    return [__version__, str(space.home_path), os.getcwd()]


def interrupted(space: Workspace, request: TuneRequest, *, resume: bool) -> Note | None:
    """The latest unfinished run of this request. With `resume`, what is left out may differ."""
    notes = [
        Note(TuneRequest(**asked), opponents)
        for place, asked, opponents in journal_notes(space, JOURNAL)
        if place == _place(space)
    ]
    blank, wanted = TuneRequest(None, ()).search, request.search
    keys = [key for key in wanted if not resume or wanted[key] != blank[key]]
    for note in notes:
        if all(note.request.search[key] == wanted[key] for key in keys):
            confirm = request.confirm or note.request.confirm
            margin = note.request.margin if request.margin is None else request.margin
            matches = request.matches or note.request.matches
            again = replace(note.request, matches=matches, confirm=confirm, margin=margin)
            return Note(again if resume else request, note.opponents)
    if resume and notes:
        flags = {"bot": "bot", "ranges": "--range", "params": "--param", "options": "--set"}
        last = notes[0].request
        others = [flags.get(key, f"--{key}") for key in keys if last.search[key] != wanted[key]]
        raise NotFound(
            f"The interrupted tuning of {last.bot} had another {' and '.join(others)}. "
            f"To go on with it: {space.command('tune', '--resume')}"
        )
    if resume:
        raise NotFound("No interrupted tuning was started in this folder, so none can resume.")
    return None


@dataclass(frozen=True)
class Effect(Value):
    param: str
    start: Any
    """None if the bot's own default is not known."""
    tuned: Any
    places: float
    """Between the best and the worst of the values tried, with the other params as tuned.

    In a game for score it is in score, as `error` is.
    """
    error: float
    matters: bool


@dataclass(frozen=True)
class Tuning(Value):
    params: dict[str, Any]
    """The best that were found, and those held fixed. Only `confirmation` shows a gain."""
    matches: int
    confirmation: Comparison
    effects: Rows[Effect]
    faults: int
    command: str
    seed: str
    resumed: int
    """Of `matches`, those that an earlier command played."""


def tune(
    space: Workspace,
    request: TuneRequest,
    workers: int | None,
    cluster: str | None,
    *,
    resume: bool,
    dry_run: bool = False,
) -> Tuning | Forecast:
    software = require_optimiser(), np.__version__
    note = interrupted(space, request, resume=resume)
    request = note.request if note else request
    if request.bot is None:
        raise UsageError("Name the bot to tune, or go on with the last one with --resume.")
    config = space.config(request.game, request.rounds, request.options)
    seats = space.table_size(config) if request.seats is None else request.seats
    budget, terms = _budgets(config, request, seats)
    confirm = terms.matches or 0
    journal = Journal(space, choose_seed(request.seed), JOURNAL, (budget, confirm))
    reference, inline = split_variant(request.bot)
    params = joined_params(request.bot, inline, request.params, "--param")
    start = read_start(space, reference, config.game_name, params, request.ranges)
    runner = comparison.open_runner(space, config, workers, cluster)
    lineup, labels = _lineup(space, runner, config, start.bot, request, seats, note)

    def facts(lineup: Lineup) -> object:
        return comparison.facts(space, config, terms, lineup), sorted(request.ranges), software

    if dry_run or space.settings.models:
        journal.peek(facts(lineup))
        if not journal.was_there and start.middles:  # It may have faulted without them.
            journal.peek(facts(_starting_as(lineup, with_params(start.bot, start.middles))))
        if resume:
            _require_earlier(journal, reference)
    done = min(budget, DEAL_SIZE * len(journal.earlier))
    table = [[with_params(start.bot, {})], *[lineup.opponents] * (seats - 1)]
    whole = Budget(budget - done + confirm, table, ("--matches", "--confirm"), MIN_MATCHES)
    what = f"Tuning {start.bot.label} in {budget:,} matches, against {', '.join(labels[2:])}."
    if dry_run:
        # Params may set how long a bot thinks, so it times the search's own first candidates.
        search = Search(start.ranges, start.values, budget, "trial")
        trials = Trials(runner, config, lineup, Journal(space, "trial", JOURNAL), request.fast)
        deals = map(trials.deal, count(), (x for _ in count() for x in _next_deals(search)))
        plan = [what, f"Confirming takes up to {confirm:,} more, and stops as soon as it can tell."]
        found, _ = time_trial(
            space, runner, config, whole, deals, trials.block_size, request.fast, plan
        )
        return replace(found, resumed=done)._with(found.detail)
    if not resume:
        require_affordable(space, runner, config, whole)
    start = working_start(space, runner, config, start, seats, fast=request.fast)
    lineup = _starting_as(lineup, start.bot)
    with journal.opened(facts(lineup), Note(request, labels[3:]).dump(space)):
        done = min(budget, DEAL_SIZE * len(journal.earlier))
        with journal.resumable():
            if resume and not journal.is_kept:
                raise Busy(
                    f"The tuning of {reference} is still running, or its journal cannot be written."
                )
            if resume:
                _require_earlier(journal, reference)
            space.progress.remark(what)
            for each in start.ranges:
                space.progress.remark(f"  {each.key}: {each}")
            search = Search(start.ranges, start.values, budget, journal.seed, config.objective)
            trials = Trials(runner, config, lineup, journal, request.fast)
            faulted = _explore(space, config, search, trials, done, budget, confirm)
            distinct = trials.known.played - trials.known.repeats.count
            point = _best_that_works(search, trials, faulted)
        effects = _effects(space, search, start, point, distinct)
        tuned = search.params(point)
        lineup = replace(lineup, new=with_params(start.bot, tuned))
        check = replace(terms, seed=derive(seed_key(journal.seed), "confirmation").hex())
        if lineup.is_old(lineup.new):
            confirmation = comparison.unplayed(config, check, seats, labels)
        else:
            space.progress.remark(f"Confirming {describe_params(tuned)} on fresh deals.")
            confirmation = comparison.play(space, config, check, lineup, labels, runner)
        journal.set_aside()
    words = ["tune", request.bot, "--range", *request.ranges, *param_flags(request.params)]
    words += comparison.table_flags(space, config, terms, workers, cluster)
    confirmation = comparison.with_command(
        space, confirmation, *words, "--matches", budget, "--confirm"
    )
    params = lineup.new.player["params"]
    command = _submit_command(space, config, reference, lineup.new)
    return Tuning(params, budget, confirmation, effects, sum(faulted), command, journal.seed, done)


def _lineup(
    space: Workspace,
    runner: Runner,
    config: MatchConfig,
    bot: Contender,
    request: TuneRequest,
    seats: int,
    note: Note | None,
) -> tuple[Lineup, list[str]]:
    """With the labels of the tuned bot, its start and the opponents."""
    tuned, start = (f"{bot.player['bot']} ({side})" for side in ("tuned", "start"))
    words = request.against or (note.opponents if note else ())
    named = [seat_variant(space, word, config.game_name) for word in words]
    if not (request.against or note):
        rest = comparison.strongest(space, config, runner, [bot], seats, samples_only=request.fast)
        named = [(each, each.label) for each in rest]
    if not request.against:
        named.insert(0, (bot, start))
    lineup = Lineup(bot, bot, [each for each, _ in named], seats)
    return lineup, [tuned, start, *(label for _, label in named)]


def _starting_as(lineup: Lineup, bot: Contender) -> Lineup:
    rivals = [bot if each is lineup.old else each for each in lineup.opponents]
    return Lineup(bot, bot, rivals, lineup.seats)


def _require_earlier(journal: Journal, reference: str) -> None:
    if not journal.was_there:
        raise InvalidInput(
            f"The tuning of {reference} cannot resume: its files, its opponents, the settings or "
            "the software have changed. Undo that, or start afresh without --resume."
        )


def _budgets(
    config: MatchConfig, request: TuneRequest, seats: int
) -> tuple[int, comparison.CompareRequest]:
    """The matches of the search, and the terms of the confirmation. It refuses bad numbers."""
    budget = request.matches or MATCHES_PER_RANGE * max(1, len(request.ranges))
    if budget < MIN_MATCHES:
        raise UsageError(f"--matches must be at least {MIN_MATCHES}. Thousands are usual.")
    if request.confirm == 1:
        raise UsageError("--confirm must be at least 2: each deal is played twice.")
    side = comparison.Side(str(request.bot))
    check = comparison.CompareRequest(
        side,
        side,
        request.against,
        seats=request.seats,
        margin=request.margin,
        matches=request.confirm or budget,
        seed=request.seed,
        fast=request.fast,
    )
    comparison.budget_in_deals(config, check, seats)
    return budget, check


def _next_deals(search: Search) -> list[list[dict[str, Any]]]:
    candidates = list(map(search.params, search.ask()))
    return [candidates[at : at + DEAL_SIZE] for at in range(0, len(candidates), DEAL_SIZE)]


def _explore(
    space: Workspace,
    config: MatchConfig,
    search: Search,
    trials: Trials,
    resumed: int,
    budget: int,
    confirm: int,
) -> list[bool]:
    """Plays the whole search. Returns for each match whether its candidate faulted."""
    faulted: list[bool] = []
    kinds, has_varied, has_warned, pace = Counter[str](), False, False, Pace()
    while not search.is_done:
        places = list[float]()
        for deal in trials.play(_next_deals(search)):
            for trial in deal:
                if trial.fault and trial.result.packed and not has_warned:
                    has_warned = True
                    _warn_of_fault(space, config, trial)
            kinds.update(trial.fault for trial in deal if trial.fault)
            has_varied |= len({trial.result.line for trial in deal}) > 1
            places += (trial.cost(config.objective) for trial in deal)
            faulted += (bool(trial.fault) for trial in deal)
            if len(faulted) <= resumed:
                continue
            faults = f", {plural(kinds.total(), 'fault')}" * bool(kinds)
            words = f"Searching: {len(faulted):,} of {budget:,} matches{faults}"
            if each := pace.seconds_a_match(len(faulted)):
                left, then = (duration(each * x) for x in (budget - len(faulted), confirm))
                words += f", {left} left, then at most {then} to confirm"
            space.progress.count(words, len(faulted), budget)
        if not (has_varied or search.matches or kinds):
            space.progress.remark(
                f"Warning: in {len(places):,} matches so far, no value has changed any move."
            )
        search.tell(places)
    return faulted


def _warn_of_fault(space: Workspace, config: MatchConfig, trial: Trial) -> None:
    fault = gist(describe_fault(trial.result.record, trial.seat) or "")
    penalty = "the lowest score" if config.objective == "score" else "last place"
    space.progress.remark(
        f"Warning: the bot faults with {describe_params(trial.params)}: {fault}. A fault counts "
        f"as {penalty}, and the search goes on."
    )
    if space.log_if_possible(config, trial.seed, trial.spec, trial.result):
        space.progress.remark(f"To see it: {space.command('replay', trial.spec.id)}")


def _best_that_works(search: Search, trials: Trials, faulted: list[bool]) -> Floats:
    """A smooth surface cannot see a narrow band of values that crash, so its best is tried."""
    best = search.best()
    if not any(faulted):
        return best
    if all(faulted):
        trials.journal.discard()
        raise BotRejected("The bot faulted with every value that was tried. Check the ranges.")
    deals = list(trials.play([[search.params(best)]] * DEAL_SIZE, of_search=False))
    if sum(bool(trial.fault) for (trial,) in deals) < DEAL_SIZE / 4:
        return best
    working = search.points[~np.array(faulted)]
    return np.asarray(working[search.surface().places(working).argmin()])


def _effects(
    space: Workspace, search: Search, start: Start, point: Floats, distinct: int
) -> Rows[Effect]:
    surface, tuned, effects = search.surface(), search.params(point), []
    for at, each in enumerate(start.ranges):
        places, error = surface.effect(at, point)
        error *= (search.matches / distinct) ** 0.5  # The surface took each copy for evidence.
        matters = places > _CLEAR_ERRORS * error
        values = start.values.get(each.key), tuned[each.key]
        effects.append(Effect(each.key, *values, places, error, matters))
        if matters and isinstance(each, Numbers):
            ends = each.position(np.array([each.low, each.high], np.float64))
            if np.abs(ends - each.position(tuned[each.key])).min() < _NEAR_AN_END:
                space.progress.remark(
                    f"The best {each.key} is at an end of its range. A wider one may do better."
                )
    return Rows(sorted(effects, key=lambda effect: -effect.places))


def _submit_command(space: Workspace, config: MatchConfig, reference: str, bot: Contender) -> str:
    """`submit` takes files, so an enrolled bot is checked out first."""
    flags = [*space.settings_flags(config), *param_flags(bot.player["params"])]
    claim = _claim_flags(space, bot.player["bot"])
    version = space.enrolled(reference, config.game_name)
    if version is None:
        path = f"./{reference}" if reference.startswith("-") else reference
        return space.command("submit", os.path.expanduser(path), *claim, *flags, with_settings=True)
    folder = as_path(Path(f"{version.name}-{version.number}"))
    name = [] if version.sample else ["--name", version.name]
    submit = space.command("submit", folder, *name, *claim, *flags, with_settings=True)
    return f"{space.command('checkout', version.label, folder)} && {submit}"


def _claim_flags(space: Workspace, name: str) -> list[str]:
    """`submit` refuses a sample's name, and an owned name without its owner."""
    try:
        holder = space.borrow_home().store.bots.resolve(name)
    except NotFound:
        return []
    if holder.sample:
        return ["--name", f"{name[:34]}_tuned"]
    return ["--owner", holder.owner] if holder.owner else []
