"""From a request and the settings to a tournament's plan, and that plan in words."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from math import inf
from statistics import median_low

from arena.bots.project import language_of
from arena.bots.samples import BASELINE
from arena.errors import InvalidInput, UsageError
from arena.model.history import LIVE, Tournament
from arena.model.match import MatchConfig, usual_seats
from arena.model.versions import Version
from arena.settings import Schedule
from arena.store.home import Home
from arena.tournament.lateness import Lateness
from arena.tournament.plan import Draft, Plan, TooFewBots, draft_plan, draft_reference_plan
from arena.tournament.result_set import ResultSet, latest_result
from arena.tournament.schedule import balance
from arena.wording import duration, some
from arena.workspace import Workspace
from arena_protocol.text import plural


@dataclass(frozen=True)
class TournamentRequest:
    config: MatchConfig
    names: Sequence[str]
    """With none, every enrolled bot plays."""
    schedule: Schedule
    """On top of the settings'."""
    seed: str
    seed_chosen: bool
    gauntlet: str | None
    with_reference: bool
    reference_only: int | None = None
    """So many blocks against the reference bots, and no rated table."""
    top_up: int | None = None
    """A tournament, whose result gives the versions, the seats and the reference bots."""
    practice: bool = False
    final: bool = False
    """Of a live contest."""

    def __post_init__(self) -> None:
        for size in self.schedule.seats or ():
            self.config.game.check_players(size)
        if self.top_up and self.practice:
            raise UsageError("A top-up counts, and practice does not. Choose one of the two flags.")
        if self.reference_only and (self.has_length or self.gauntlet or not self.with_reference):
            raise UsageError(
                "--reference-only plays no rated table. Leave out --gauntlet, --repeats, --time, "
                "--matches, --until-settled and --no-reference."
            )

    @property
    def has_length(self) -> bool:
        return replace(self.schedule, seats=None) != Schedule()


@dataclass(frozen=True)
class Arrears:
    """What a gauntlet's bot lacks, beside the others. It plays that by default."""

    has: int
    others_have: int

    @property
    def matches(self) -> int:
        return max(1, self.others_have - self.has)


@dataclass(frozen=True)
class Proposal:
    config: MatchConfig
    seed: str
    versions: list[Version]
    reference: list[Version]
    draft: Draft
    arrears: Arrears | None = None
    """If it is a gauntlet that catches up."""
    result: ResultSet | None = None
    """The one that it tops up."""
    practice: bool = False
    final: bool = False
    trial: str | None = None
    """Why it does not take the place of the contest's result."""

    @property
    def entering(self) -> list[Version]:
        """To sit in another bot's gauntlet enters no version in the result that it tops up."""
        if self.result is None:
            return self.versions
        at, entered = self.draft.plan.gauntlet, self.result.entered
        own = self.versions if at is None else [self.versions[at]]
        return [each for each in own if each.id not in entered.get(each.name, ())]


def merge_schedules(file: Schedule, given: Schedule) -> Schedule:
    """Flags win. Any flag for the length replaces the file's whole idea of it."""
    if given.repeats or given.time or given.matches:
        return replace(given, seats=given.seats or file.seats)
    return replace(
        file,
        seats=given.seats or file.seats,
        until_settled=given.until_settled or file.until_settled,
    )


def propose(space: Workspace, request: TournamentRequest) -> Proposal:
    proposal = _propose(space, request)
    if request.final or proposal.result or proposal.practice:
        return replace(proposal, final=request.final)
    return replace(proposal, trial=_why_a_trial(space, request, proposal))


def _why_a_trial(space: Workspace, request: TournamentRequest, proposal: Proposal) -> str | None:
    """How names or flags give this tournament less than the contest's result had."""
    home, config = space.home, proposal.config
    every = home.store.tournaments.all()
    of_game = [each for each in every if each.ladder.config.game_name == config.game_name]
    last = latest_result(home.store, of_game)
    if not (last and last.completed):
        return None
    result = ResultSet(home, last.ladder, [last.id])
    if not result.is_contest:
        return None
    lateness = Lateness(home.store, space.settings.entries, config.game_name)
    could_play = {each.name for each in lateness.field(default_field(home, config, samples=False))}
    entries = could_play & result.entered.keys() - result.roles.keys()
    if left_out := sorted(entries - {each.name for each in proposal.versions}):
        why = f"leaves out {some(left_out)}"
    elif request.gauntlet or request.reference_only:
        why = "is no round-robin"
    elif last.plan["reference"] and not request.with_reference:
        why = "has no reference tables"
    elif request.has_length and _is_under_half(home, proposal.draft.plan, last):
        why = "has under half of that length"
    elif config != last.ladder.config and "--set" in space.settings_flags(config):
        why = "has other options or limits, which are not those of the settings"
    else:
        return None
    return f"Tournament {last.id} stays the result, since this one {why}."


def _is_under_half(home: Home, plan: Plan, last: Tournament) -> bool:
    """Reference tables are no part of the length, and nor is the time by which `last` ran over."""
    most = plan.matches or inf
    if plan.planned_matches and not plan.until_settled:
        most = plan.planned_matches - plan.reference_matches
    seconds = min(last.seconds, Plan.load(last.plan).seconds or inf)
    had = home.store.matches.rated_count(last.ladder.id, last.id)
    return (plan.seconds or inf) < seconds / 2 or most < had / 2


def _propose(space: Workspace, request: TournamentRequest) -> Proposal:
    settings, config = space.settings, request.config
    game = config.game_name
    on_ladder = [
        each for each in space.home.store.tournaments.all() if each.ladder.config == config
    ]
    result, practice = _belonging(space.home, request, on_ladder)
    model = result if request.top_up else None
    versions, gauntlet = _field(space, request, model)
    reference, blocks = _reference(space, request, model, gauntlet)
    if not model:
        _remark_on_random(space, config, (*versions, *reference), named=bool(request.names))
    schedule = merge_schedules(settings.schedule, request.schedule)
    if model:
        like = [*model.reference_tournaments[: bool(reference)], *model.tournaments][0]
        schedule = replace(schedule, seats=request.schedule.seats or tuple(like.plan["sizes"]))
    elif settings.game != game and not set(schedule.seats or ()) <= set(config.game.seats):
        schedule = replace(schedule, seats=None)  # The file's sizes are for its own game.
    if request.reference_only:
        if not reference:
            raise InvalidInput(
                f"The settings name no reference bots for {config.game.title}. Add a [reference] "
                'section to arena.toml, with a line such as bots = ["random"].'
            )
        sizes = schedule.seats or (usual_seats(config.game),)
        draft = draft_reference_plan(versions, sizes, reference, request.reference_only)
        return Proposal(config, request.seed, versions, reference, draft, None, result, practice)
    behind = None
    if gauntlet and not request.has_length:
        played = result.tournaments if result else on_ladder
        behind = _arrears(space.home, played, gauntlet, versions)
    try:
        draft = draft_plan(
            config.game,
            versions,
            Schedule(schedule.seats) if behind else schedule,
            request.seed,
            gauntlet=gauntlet,
            reference=reference,
            reference_blocks=blocks,
            catch_up=behind.matches if behind else None,
            progress=space.progress,
        )
    except TooFewBots as error:
        advice = "" if request.names or model else _more_bots(space, game, error.missing)
        raise InvalidInput(f"{error}{advice}") from None
    return Proposal(config, request.seed, versions, reference, draft, behind, result, practice)


def _belonging(
    home: Home, request: TournamentRequest, on_ladder: Sequence[Tournament]
) -> tuple[ResultSet | None, bool]:
    """The result that it tops up, and whether it is practice."""
    if request.top_up:
        return result_to_top_up(home, request.top_up), False
    if request.practice or not (request.gauntlet or request.reference_only):
        return None, request.practice
    # This one cannot rank a field alone. If a live ladder came since, that contest has no result.
    latest = latest_result(home.store, on_ladder)
    if any(LIVE in each.plan and each.id > (latest.id if latest else 0) for each in on_ladder):
        return None, True
    return ResultSet(home, latest.ladder, [latest.id]) if latest else None, False


def result_to_top_up(home: Home, number: int) -> ResultSet:
    tournament = home.store.tournaments.get(number)
    if LIVE in tournament.plan:
        raise InvalidInput(
            f"Tournament {number} is part of a live ladder, which is practice. Name the final: "
            "`arena tournaments` lists it."
        )
    return ResultSet(home, tournament.ladder, [number])


def _resolve(space: Workspace, name: str, game: str) -> Version:
    if "/" in name or name.endswith(".py") or (language_of(name) and os.path.exists(name)):
        raise InvalidInput(f"A tournament takes names, not paths. First run: arena submit {name}")
    version = space.home.store.bots.resolve(name, game)
    if version.disqualified:
        raise InvalidInput(f"{version.name} is disqualified: {version.disqualified}")
    return version


def _field(
    space: Workspace, request: TournamentRequest, model: ResultSet | None
) -> tuple[list[Version], Version | None]:
    """With the gauntlet's bot. In a top-up, any other plain name means the version entered."""
    game = request.config.game_name
    lateness = Lateness(space.home.store, space.settings.entries, game)
    entered: dict[str, Version] = {}

    def resolve(name: str) -> Version:
        version = _resolve(space, name, game)
        if playing := version if "@" in name else entered.get(version.name):
            return playing
        if playing := lateness.playing(version):
            return playing
        raise InvalidInput(
            f"{version.name} came late, and late entries are left out. To play it anyway, name it "
            f"as {version.label}."
        )

    gauntlet = None if request.gauntlet is None else resolve(request.gauntlet)
    if model:
        usual = [each for each in model.field if not gauntlet or each.name != gauntlet.name]
        entered = {each.name: each for each in (*usual, gauntlet) if each}
    else:
        enrolled = default_field(space.home, request.config, samples=space.settings.samples)
        usual = lateness.field(enrolled)
        late = [each.label for each in enrolled if lateness.playing(each) != each]
        if late and not request.names:
            space.progress.remark(f"Late, and left out: {some(late)}.")
    versions = list(map(resolve, request.names)) or usual
    named = Counter(version.id for version in versions)
    for version in versions:
        if named[version.id] > 1:
            raise InvalidInput(
                f"{version.label} is named twice. For a copy, submit it with --name."
            )
    if gauntlet and gauntlet not in versions:
        versions.append(gauntlet)
    # The same bots get the same schedule, in whatever order they were named.
    return sorted(versions, key=lambda version: (version.name, version.number)), gauntlet


def _reference(
    space: Workspace, request: TournamentRequest, model: ResultSet | None, gauntlet: Version | None
) -> tuple[list[Version], int]:
    """The bots, and the blocks. A top-up for ranks must not move scores that no rival may move."""
    settings, game = space.settings, request.config.game_name
    names, blocks = settings.reference if settings.game == game else (), settings.reference_blocks
    if model:
        if measured := model.reference_tournaments:
            plan = measured[0].plan
            names = tuple(model.versions[id].label for id in plan["reference"])
            blocks = plan["reference_blocks"]
        if not (request.reference_only or (gauntlet and gauntlet not in model.field)):
            names = ()
    return [_resolve(space, name, game) for name in names if request.with_reference], blocks


def _remark_on_random(
    space: Workspace, config: MatchConfig, seated: Sequence[Version], *, named: bool
) -> None:
    why = "it accepts half of all offers, so a bot can win by cheating it"
    if any(_gives_away(version, config) for version in seated):
        space.progress.remark(f"Warning: {BASELINE} plays with trades on, though {why}.")
    elif space.settings.samples and not named and config.game.has_trades(config.options):
        space.progress.remark(f"{BASELINE} is left out while trades are on: {why}.")


def _more_bots(space: Workspace, game: str, missing: int) -> str:
    for_game = ("--game", game) * (game != space.settings.game)
    taken = {entry.version.name for entry in space.home.store.bots.enrolments(game)}
    free = (name for number in count(2) if (name := f"{BASELINE}{number}") not in taken)
    copies = [
        space.command("submit", f"sample:{BASELINE}", "--name", name, *for_game)
        for name in islice(free, missing)
    ]
    own = [space.command(verb, "my_bot.py", *for_game) for verb in ("new", "submit")]
    return "\n  ".join([" To write and enrol a bot:", *own]) + "\n  ".join(
        [f"\nOr to fill the table with copies of {BASELINE}:", *copies]
    )


def describe(proposal: Proposal) -> list[str]:
    draft, plan = proposal.draft, proposal.draft.plan
    heading = (
        f"{proposal.config.game.title} ({proposal.config.describe()}): "
        f"{plural(len(plan.entrants), 'bot')} at {', '.join(map(str, plan.sizes))} seats."
    )
    reference = (
        f"{plan.reference_matches:,} unrated matches against the reference bots: "
        f"{', '.join(version.label for version in proposal.reference)}."
    )
    opening = [heading, *_what_it_is_for(proposal), *draft.remarks]
    if draft.planner is None:
        return [*opening, f"Only {reference}"]
    tables = plural(len(draft.first_pass), "table")
    if plan.gauntlet is not None:
        shape = f"A gauntlet for {proposal.versions[plan.gauntlet].label}, {tables} a pass."
        if behind := proposal.arrears:
            shape += (
                f" It has {behind.has:,} matches, and the others have about "
                f"{behind.others_have:,} from round-robins. --matches N plays more."
            )
    elif draft.planner.complete:
        shape = f"A pass is every possible table ({len(draft.first_pass):,})."
    else:
        shape = (
            f"Every table would take over {draft.planner.budget:,} matches, so a pass is a "
            f"balanced round-robin of {tables}."
        )
    limits = [plural(plan.matches, "match", "matches")] if plan.matches else []
    limits += [duration(plan.seconds)] if plan.seconds else []
    matches = plural(draft.pass_matches * (plan.passes or 1), "match", "matches")
    if plan.until_settled:
        length = f"{matches}, then more where ranks are in doubt, up to {' or '.join(limits)}."
    elif plan.passes is None:
        length = f"Passes of {matches} will be played for {limits[0]}."
    else:
        length = f"{matches} will be played, in {plural(plan.passes, 'pass', 'passes')}"
        length += f", if {limits[-1]} is enough." if plan.seconds else "."
    lines = [*opening, shape, length]
    if plan.reference:
        lines.append(f"Before those, {reference}")
    if any(plan.owners):
        names_by_index = [version.label for version in proposal.versions]
        lines += balance(plan.field, draft.first_pass).remarks(names_by_index)
    return lines


def _what_it_is_for(proposal: Proposal) -> list[str]:
    if proposal.trial:
        return [f"It is a trial: no report or site counts it, unless named. {proposal.trial}"]
    if proposal.result is None:
        return ["It is practice: no report or site counts it, unless named."] * proposal.practice
    new = some([each.label for each in proposal.entering])
    enters = f", and enters {new} in its result" * bool(new)
    return [f"It tops up tournament {proposal.result.named[0]}{enters}."]


def _gives_away(version: Version, config: MatchConfig) -> bool:
    """Whether it is `random` in a game with trades, where it accepts half of all offers."""
    return version.sample and version.name == BASELINE and config.game.has_trades(config.options)


def default_field(home: Home, config: MatchConfig, *, samples: bool = True) -> list[Version]:
    """Who plays when nobody is named."""
    return [
        entry.version
        for entry in home.store.bots.enrolments(config.game_name)
        if entry.active
        and (samples or not entry.version.sample)
        and not _gives_away(entry.version, config)
    ]


def _arrears(
    home: Home, played: Sequence[Tournament], bot: Version, field: Sequence[Version]
) -> Arrears | None:
    """None if the others have played no round-robin in those tournaments.

    Their matches in gauntlets are left out, or each gauntlet would be longer than the last.
    """
    has, others = 0, Counter[int]()
    for each in played:
        seated = home.store.matches.results(each.ladder.id, each.id).played()
        has += seated[bot.id]
        if each.plan["gauntlet"] is None:
            others += seated
    counts = [others[each.id] for each in field if each != bot and others[each.id]]
    return Arrears(has, median_low(counts)) if counts else None
