"""`compare`: is a new bot better than an old one?"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, count
from time import monotonic
from typing import Any

from arena import __version__
from arena.bots.advice import unread_params, warnings_on
from arena.bots.requirements import bots_python
from arena.errors import NotFound, UsageError
from arena.lab.compare.forecast import Forecast, Pace, rounded, stops, time_trial
from arena.lab.compare.journal import Journal
from arena.lab.compare.paired import (
    SIDES,
    Deal,
    Evidence,
    Lineup,
    PairedMatches,
    new_test,
    rank_quickly,
)
from arena.lab.seating import joined_params, seat_variant, split_variant
from arena.model.match import Contender, MatchConfig, MatchResult
from arena.model.params import param_flags, variant_label
from arena.model.values import Detailed, Value
from arena.play.runner import Runner
from arena.sandbox.program import Program
from arena.tournament.bill import Budget, require_affordable
from arena.tournament.proposal import default_field
from arena.tournament.rankings import RankingCache
from arena.tournament.result_set import choose_results
from arena.workspace import Workspace, choose_seed
from arena_leaderboard.sequential import SequentialTest, Verdict
from arena_protocol.games.base import Objective
from arena_protocol.games.origin import game_origin

_REPORT_SECONDS = 0.1  # Finding the interval takes as long as a fast match.
_RIVALS_FOR_SCORE = 8
_SURE_ENOUGH = 0.9  # An advised budget can be generous, since a verdict ends the run.


@dataclass(frozen=True)
class Comparison(Value, Detailed[SequentialTest]):
    verdict: Verdict
    matches: int
    new: str
    old: str
    difference: float
    interval: tuple[float, float]
    mean_place: dict[str, float]
    opponents: list[str]
    seats: int
    faults: dict[str, int]
    first_faults: dict[str, str]
    margin: float
    budget: int
    repeated: int
    """Matches that were copies of an earlier one."""
    objective: Objective
    """What `difference`, `interval` and `margin` are in."""
    mean_score: dict[str, float] | None
    """None if nothing was played."""
    resumed: int = field(default=0, kw_only=True)
    """Of `matches`, those that an earlier command played."""
    more_matches: int | None = field(default=None, kw_only=True)
    """If undecided: a verdict is as likely as not within so many more."""
    next_budget: int | None = field(default=None, kw_only=True)
    """The whole budget that gives a verdict 9 times in 10."""
    next_command: str | None = field(default=None, kw_only=True)
    """It goes on with that budget."""


@dataclass(frozen=True)
class Side:
    bot: str
    """A name, `name@version`, a path or `sample:NAME`, perhaps with params after a colon."""
    params: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class CompareRequest:
    new: Side
    old: Side
    against: Sequence[str] = ()
    seats: int | None = None
    margin: float | None = None
    matches: int | None = None
    seed: str | int | None = None
    keep: bool = False
    fast: bool = False


def compare(
    space: Workspace,
    config: MatchConfig,
    request: CompareRequest,
    workers: int | None = None,
    cluster: str | None = None,
    *,
    dry_run: bool = False,
) -> Comparison | Forecast:
    """Progress has the test, both labels and the time left as its detail."""
    seats = space.table_size(config) if request.seats is None else request.seats
    most = len(SIDES) * budget_in_deals(config, request, seats)
    choose_seed(request.seed)  # A bad one is refused before anything is started.
    if request.keep and not dry_run:
        space.ensure_home()
    (new, new_label), (old, old_label) = _sides(space, config.game_name, request)
    sides = _told_apart(request, new_label, old_label)
    named = [seat_variant(space, word, config.game_name) for word in request.against]
    lineup = Lineup(new, old, [old], seats)
    if lineup.is_old(new):
        space.progress.remark(
            f"{sides[0]} and {sides[1]} have the same files, start and params, so no match is "
            "needed. Edit and save one of them, or give it a --param, and compare again."
        )
        if not dry_run:
            return unplayed(config, request, seats, sides)
        most = 0
    runner = open_runner(space, config, workers, cluster)
    if not named:
        rest = strongest(space, config, runner, (new, old), seats, samples_only=request.fast)
        named = [(old, old_label), *((bot, bot.label) for bot in rest)]
    opponents, names = zip(*named, strict=True)
    lineup, journal = replace(lineup, opponents=opponents), _journal(space, request, most)
    if dry_run or space.settings.models:
        journal.peek(facts(space, config, request, lineup))
    evidence = Evidence(config, lineup, request.margin, most // len(SIDES) or None)
    paired = PairedMatches(config, lineup, journal.seed, journal.run, fast=request.fast)
    for number, results in enumerate(journal.earlier):
        if not evidence.test.verdict:
            evidence.add(paired.deal(number), results)
    done = len(SIDES) * evidence.test.samples
    left = 0 if evidence.test.verdict else most - done
    budget = Budget(left, [(new, old), *[opponents] * (seats - 1)], least=len(SIDES))
    what = f"Comparing {sides[0]} with {sides[1]}, against {', '.join(names)}."
    if dry_run:
        trial = PairedMatches(config, lineup, "trial", "trial", fast=request.fast)
        deals, size = map(trial.deal, count()), trial.block_size
        found, tried = time_trial(
            space, runner, config, budget, deals, size, request.fast, [what], trial.largest_block
        )
        for each in () if done else tried:
            evidence.add(*each)
        return stops(found, evidence.test, done)
    require_affordable(space, runner, config, budget)
    space.progress.remark(what)
    result = play(space, config, request, lineup, [*sides, *names], runner)
    words = ["compare", request.new.bot, request.old.bot, *param_flags(request.new.params)]
    for pair in param_flags(request.old.params)[1::2]:
        words += "--old-param", pair
    words += ["--keep"] * request.keep + table_flags(space, config, request, workers, cluster)
    return with_command(space, result, *words, "--matches")


def table_flags(
    space: Workspace,
    config: MatchConfig,
    request: CompareRequest,
    workers: int | None,
    cluster: str | None,
) -> list[str]:
    """Those that `compare` and `tune` share, as they were given."""
    values = {"seats": request.seats, "margin": request.margin, "seed": request.seed}
    values |= {"workers": workers, "cluster": cluster}
    switches = {"fast": request.fast, "insecure": space.insecure, "unsafe-no-sandbox": space.unsafe}
    return [
        *(("--against", *request.against) if request.against else ()),
        *space.settings_flags(config),
        *(
            x
            for key, value in values.items()
            if value is not None
            for x in (f"--{key}", str(value))
        ),
        *(f"--{key}" for key, is_on in switches.items() if is_on),
    ]


def with_command(space: Workspace, result: Comparison, *words: object) -> Comparison:
    """The last of the `words` is the flag that takes the budget."""
    if result.next_budget is None:
        return result
    command = space.command(*words, result.next_budget, with_settings=True)
    return replace(result, next_command=command)._with(result.detail)


def _journal(space: Workspace, request: CompareRequest, budget: int) -> Journal:
    return Journal(space, choose_seed(request.seed), "compare", (budget,))


def unplayed(
    config: MatchConfig, request: CompareRequest, seats: int, labels: Sequence[str]
) -> Comparison:
    """Of a bot with itself. The places are those at a table of its own copies, which are exact."""
    test = new_test(config, seats, request.margin, budget_in_deals(config, request, seats))
    return Comparison(
        verdict="same",
        difference=0.0,
        seats=seats,
        margin=test.margin,
        matches=0,
        new=labels[0],
        old=labels[1],
        interval=(0.0, 0.0),
        mean_place=dict.fromkeys(SIDES, (seats + 1) / 2),
        opponents=[labels[1]],
        faults=dict.fromkeys((*SIDES, "opponents"), 0),
        first_faults={},
        budget=test.budget * len(SIDES),
        repeated=0,
        objective=config.objective,
        mean_score=None,
    )._with(test)


def open_runner(
    space: Workspace, config: MatchConfig, workers: int | None, cluster: str | None
) -> Runner:
    if cluster is None:
        return space.pool(workers)
    from arena.tournament.start import admit, connect  # It loads all of a tournament.

    runner = connect(space, cluster, workers)
    admit(runner, config)
    return runner


def play(
    space: Workspace,
    config: MatchConfig,
    request: CompareRequest,
    lineup: Lineup,
    labels: Sequence[str],
    runner: Runner,
) -> Comparison:
    """The `lineup` stands for the request's bots. `labels` are NEW's, OLD's and the opponents'."""
    new, old, *_ = labels
    deals = budget_in_deals(config, request, lineup.seats)
    budget = deals * len(SIDES)
    journal = _journal(space, request, budget)
    evidence = Evidence(config, lineup, request.margin, deals)
    test, log = evidence.test, _Log(space, config, keep=request.keep)
    reported, resumed, pace = -_REPORT_SECONDS, 0, Pace()
    with journal.opened(facts(space, config, request, lineup)), journal.resumable():
        for weighed in weigh(config, lineup, evidence, journal, runner, fast=request.fast):
            log.add(*weighed)
            if test.samples <= len(journal.earlier):
                resumed = evidence.known.played
            elif test.verdict or monotonic() >= reported + _REPORT_SECONDS:
                (low, high), left = test.interval, pace.left_in(test)
                words = f"{evidence.known.played:,} matches: {test.difference:+.3f} {test.unit}"
                words += f" ({low:+.3f} to {high:+.3f})" + f", {left}" * bool(left)
                detail = test, new, old, left
                space.progress.count(words, test.samples * len(SIDES), budget, detail)
                reported = monotonic()
        is_open = test.verdict == "undecided" and not test.is_spent
        if is_open:
            journal.set_aside()
        else:
            journal.discard()
    result = replace(concluded(config, evidence, labels, log.first_faults), resumed=resumed)
    likely, enough = test.deals_to_come(0.5, _SURE_ENOUGH) if is_open else (None, None)
    if likely:
        more, total = len(SIDES) * likely, budget + len(SIDES) * (enough or likely)
        result = replace(result, more_matches=rounded(more), next_budget=rounded(total))
    return result._with(test)


def weigh(
    config: MatchConfig,
    lineup: Lineup,
    evidence: Evidence,
    journal: Journal,
    runner: Runner,
    *,
    fast: bool = False,
) -> Iterator[tuple[Deal, list[MatchResult], list[tuple[str, int]]]]:
    """Adds the journal's deals to the evidence, and then new ones, until there is a verdict.

    It yields each, with the faults of the two sides.
    """
    test, paired = (
        evidence.test,
        PairedMatches(config, lineup, journal.seed, journal.run, fast=fast),
    )
    earlier = ((paired.deal(at), played) for at, played in enumerate(journal.earlier))
    later = paired.play(runner, range(len(journal.earlier), test.budget), evidence.known)
    for deal, results in chain(earlier, later):
        faults = evidence.add(deal, results)
        if test.samples > len(journal.earlier):
            journal.add(results)
        yield deal, results, faults
        if test.verdict:
            return


def concluded(
    config: MatchConfig,
    evidence: Evidence,
    labels: Sequence[str],
    first_faults: Mapping[str, str | None],
) -> Comparison:
    """Without a verdict so far, it is undecided."""
    test, (new, old, *names) = evidence.test, labels
    return Comparison(
        verdict=test.verdict or "undecided",
        difference=test.difference,
        interval=test.interval,
        seats=test.seats,
        margin=test.margin,
        matches=evidence.known.played,
        new=new,
        old=old,
        mean_place=evidence.means("place"),
        mean_score=evidence.means("score"),
        objective=config.objective,
        opponents=names,
        faults={side: evidence.faults[side] for side in (*SIDES, "opponents")},
        first_faults={side: id for side, id in first_faults.items() if id},
        budget=test.budget * len(SIDES),
        repeated=evidence.known.repeats.count,
    )._with(test)


def budget_in_deals(config: MatchConfig, request: CompareRequest, seats: int) -> int:
    """It refuses bad numbers, before anything is started."""
    config.game.check_players(seats)
    deals = None if request.matches is None else request.matches // len(SIDES)
    if deals == 0:
        raise UsageError(f"--matches must be at least {len(SIDES)}: each deal is played twice.")
    try:
        return new_test(config, seats, request.margin, deals).budget
    except ValueError as error:
        raise UsageError(str(error)) from None


def _sides(space: Workspace, game: str, request: CompareRequest) -> list[tuple[Contender, str]]:
    """NEW and OLD, with their labels."""
    sides, warnings = [], []
    for side, flag in ((request.new, "--param"), (request.old, "--old-param")):
        reference, inline = split_variant(side.bot)
        params = joined_params(side.bot, inline, side.params, flag)
        bot = space.contender(reference, game, params)
        sides.append((bot, variant_label(bot.label, inline)))
        entry = space.entry_of(bot)
        unread = [each.sentence for each in unread_params(entry.snapshot, params, flag)]
        warnings += [f"{side.bot}: {each}" for each in (*warnings_on(entry), *unread)]
    for warning in dict.fromkeys(warnings):
        space.progress.remark(f"Warning: {warning}")
    return sides


def _told_apart(request: CompareRequest, new_label: str, old_label: str) -> tuple[str, str]:
    new, old = request.new.bot, request.old.bot
    choices = (
        (new_label, old_label),
        (new, old),
        (variant_label(new, request.new.params), variant_label(old, request.old.params)),
        (f"{new} (new)", f"{old} (old)"),
    )
    return next(pair for pair in choices if pair[0] != pair[1])


def facts(space: Workspace, config: MatchConfig, request: CompareRequest, lineup: Lineup) -> object:
    """All that decides what a deal gives. The margin, the budget and the workers do not."""
    bots, sandbox = (lineup.new, lineup.old, *lineup.opponents), space.sandbox_spec
    return [
        __version__,
        str(space.home_path),
        [sandbox.kind, sandbox.python, sandbox.libraries, request.fast, request.keep],
        [config.game_name, config.rules_version, config.options, config.limits, config.objective],
        _plug_in_files(config),
        [(bot.player, bot.program.command, repr(bot.program.startup)) for bot in bots],
        _software(space, [bot.program for bot in bots]),
        lineup.seats,
        None if request.seed is None else str(request.seed),
        *sorted((name, model.edition) for name, model in space.settings.models.items()),
    ]


def _software(space: Workspace, programs: Sequence[Program]) -> object:
    """The bots' runtimes and, if one of them imports any, the installed packages."""
    names = {space.sandbox_spec.python, *(each.runtime for each in programs if each.runtime)}
    files = map(os.stat, filter(None, map(shutil.which, sorted(names))))
    needs_packages = any(each.imports for each in programs)
    python = bots_python(space.settings) if needs_packages else None
    packages = (
        sorted((each.name, each.version) for each in python.packages.values()) if python else []
    )
    return [(each.st_size, each.st_mtime_ns) for each in files], packages


def _plug_in_files(config: MatchConfig) -> object:
    """Its author may edit the rules, and leave their version as it was."""
    origin = game_origin(config.game_name)
    paths = sorted(path for top in origin.paths for path in (top, *top.rglob("*")))
    files = [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
    return origin.version, [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in files]


class _Log:
    """Stores the first fault of each side, or with `keep` every match."""

    def __init__(self, space: Workspace, config: MatchConfig, *, keep: bool) -> None:
        self._space, self._config, self._keep = space, config, keep
        self.first_faults: dict[str, str | None] = {}
        """The id of each one's match, if it could be logged."""

    def add(self, deal: Deal, results: list[MatchResult], faults: list[tuple[str, int]]) -> None:
        for spec, played in zip(deal.specs, results, strict=True) if self._keep else ():
            if played.packed and not self._has(spec.id):
                self._space.home.store.matches.store_casual(self._config, deal.seed, spec, played)
        for side, index in faults:
            if side not in self.first_faults:
                spec, played = deal.specs[index], results[index]
                logged = self._has(spec.id) or (
                    played.packed
                    and self._space.log_if_possible(self._config, deal.seed, spec, played)
                )
                self.first_faults[side] = spec.id if logged else None

    def _has(self, id: str) -> bool:
        """A deal may have been logged just before an interruption, and then played again."""
        if self._space.has_home:
            with suppress(NotFound):
                self._space.home.store.matches.find(id)
                return True
        return False


def rivals_beside_old(config: MatchConfig, seats: int) -> int:
    """They fill the table. A score depends more on whom it is won from, so it needs more."""
    return max(seats - 2, _RIVALS_FOR_SCORE * (config.objective == "score"))


def strongest(
    space: Workspace,
    config: MatchConfig,
    runner: Runner,
    besides: Sequence[Contender],
    seats: int,
    *,
    samples_only: bool,
) -> list[Contender]:
    """The best of the other enrolled bots: by rating, or if none is rated, by a quick trial."""
    count = rivals_beside_old(config, seats)
    if not count:
        return []
    home, sides = space.borrow_home(), [bot.player for bot in besides]
    rivals = {
        version.id: version
        for version in default_field(home, config)
        if (version.sample or not samples_only)
        and not any(version.models)  # Its calls are paid for, so it plays only if it is named.
        and not any(version.name == s["bot"] or version.hash == s["hash"] for s in sides)
    }
    result_set = choose_results(home, game=config.game_name)
    standings = RankingCache(result_set).standings() if result_set else []
    best = [home.contender(rivals[row.id]) for row in standings if row.id in rivals]
    if not best:
        best = [home.contender(version) for version in rivals.values()]
        if len(best) > count:
            space.progress.remark(
                "Nobody is rated yet, so a short trial picks the strongest opponents."
            )
            best = rank_quickly(runner, config, best)
    return best[:count]
