"""Starts or resumes a tournament, and sees it through to its leaderboard."""

from __future__ import annotations

from time import process_time
from typing import TYPE_CHECKING

from arena.errors import ArenaError, GameFailure, HostError, InvalidInput, NotFound, NotInstalled
from arena.model.history import ALLOWANCES, MARKS, PRACTICE, TOPS_UP, TRIAL, MatchFilter, Tournament
from arena.model.match import Contender, MatchConfig
from arena.model.participants import Participant
from arena.play.pool import Pool
from arena.play.runner import require_fit
from arena.sandbox.program import RUNTIMES
from arena.store.home import Home
from arena.tournament.bill import require_models
from arena.tournament.estimate import allowances_for, bills_for, remark_on_the_rest
from arena.tournament.history import progress_of
from arena.tournament.participants import participants_now
from arena.tournament.plan import seed_hash
from arena.tournament.proposal import Proposal, TournamentRequest, describe, propose
from arena.tournament.rankings import Leaderboard, leaderboard
from arena.tournament.result_set import ResultSet
from arena.tournament.run import Ending, Run
from arena.tournament.time_limit import blocks_ahead
from arena.wording import duration, some
from arena.workspace import Workspace
from arena_protocol.games import GAME_NAMES, GameError
from arena_protocol.games.origin import game_origin
from arena_protocol.options import SEASON
from arena_protocol.record import RecordError
from arena_protocol.replay import OtherRules, likely_cause, restore, walk
from arena_protocol.text import install_line, plural

if TYPE_CHECKING:
    from arena.play.cluster.runner import Cluster

_RESUME = "`arena tournament --resume` continues it"
_BLOCKS_SHOWN = 20
_ENDINGS = {
    Ending.COMPLETE: "",
    Ending.SETTLED: " The ranks are settled.",
    Ending.OUT_OF_TIME: " The time is up.",
    Ending.OUT_OF_MATCHES: " The budget is spent, and some ranks are still in doubt.",
}

_REPLAYED_MATCHES = 50
_REPLAY_SECONDS = 1.0


class Unfinished(HostError):
    """Blocks were set aside. The command still shows the leaderboard of the rest."""

    leaderboard: Leaderboard


def play_tournament(
    space: Workspace, request: TournamentRequest | None, workers: int | None, address: str | None
) -> Leaderboard:
    """With no request, resume the unfinished one that played last."""
    runner = space.pool(workers) if address is None else connect(space, address, workers)
    home = space.ensure_home() if request else space.home
    space.enter_context(home.tournament_lock())
    if request:
        admit(runner, request.config)
        require_same_rules(home, request.config)
        run = _start(space, request, runner)
    else:
        run = _resume(space, runner)
    number, remark = run.tournament.id, space.progress.remark
    try:
        ending = run.play(runner, space.progress)
    except BaseException:
        remark(
            f"Tournament {number} stopped with {run.matches_played:,} matches stored; {_RESUME}."
        )
        raise
    played = plural(run.matches_played, "match", "matches")
    why = _ENDINGS[ending]
    if run.time_limit and (lead := run.time_limit.first_pass_lead):
        why = (
            f" The time is up, inside the first pass: no bot is over {blocks_ahead(lead)}, but "
            "some pairs may not have met."
        )
    remark(f"Played {played} in {duration(run.seconds)}.{why}")
    if digest := home.store.tournaments.get(number).digest:
        remark(f"Results digest: {digest}")
    if faults := run.faults.total():
        remark(f"{plural(faults, 'fault')}: see `arena matches --faults --tournament {number}`.")
    named = [number] * bool(request.top_up if request else TOPS_UP in run.tournament.plan)
    rows = leaderboard(ResultSet(home, run.tournament.ladder, named, featured=run.plan.entrants))
    if run.set_aside:
        games = [each for each in run.set_aside.values() if isinstance(each, GameFailure)]
        error = Unfinished(
            f"The {'game' if games else 'host'} failed on {plural(len(run.set_aside), 'block')} "
            f"({some(list(map(str, sorted(run.set_aside))), _BLOCKS_SHOWN)}), so tournament "
            f"{number} is unfinished; {_RESUME}."
            + "".join(f"\n{first.as_error()}" for first in games[:1])
        )
        error.leaderboard = rows
        raise error
    return rows


def connect(space: Workspace, address: str, workers: int | None) -> Cluster:
    from arena.play.cluster.runner import Cluster  # Few need it, and it loads asyncio.

    place = space.settings, space.home_path
    cluster = Cluster(
        address, *place, space.progress, workers, unsafe=space.unsafe, insecure=space.insecure
    )
    cluster.open_desk = lambda: space.desk
    return space.enter_context(cluster)


def admit(runner: Pool | Cluster, config: MatchConfig) -> None:
    if not isinstance(runner, Pool):
        runner.require_game(config)
    runner.require_confinement()


def package_note(config: MatchConfig) -> dict[str, str]:
    """Stored with a plan, so that a home can say what to install once the game is gone."""
    origin = game_origin(config.game_name)
    return {"package": f"{origin.package} {origin.version}"} if origin.package else {}


def _start(space: Workspace, request: TournamentRequest, runner: Pool | Cluster) -> Run:
    home, remark = space.home, space.progress.remark
    if space.settings.path:
        remark(f"Settings are from {space.settings.path}.")
    proposal = propose(space, request)
    store, draft, seed = home.store.tournaments, proposal.draft, proposal.seed
    contenders = list(map(home.contender, (*proposal.versions, *proposal.reference)))
    for contender in contenders:
        _require_runtime(contender, runner)
    require_fit(runner, proposal.config, contenders)
    require_models(space, contenders, here=isinstance(runner, Pool))
    bills, refusal = bills_for(space, runner, proposal)
    if refusal:
        raise InvalidInput(refusal)
    for earlier in store.all():
        if not earlier.finished:
            played, scheduled = progress_of(home, earlier)
            remark(
                f"Tournament {earlier.id} is unfinished, at {played:,} of {scheduled:,} matches; "
                f"{_RESUME}."
            )
    created = store.create(
        proposal.config,
        seed,
        seed_chosen=request.seed_chosen,
        seed_hash=seed_hash(seed),
        plan=draft.plan.dump() | package_note(proposal.config) | _purpose(space, runner, proposal),
        slots=draft.plan.opening_slots(seed, draft.planner),
        participants=_participants(space, proposal),
    )
    first, *rest = describe(proposal)
    for line in (f"Tournament {created.id}. {first}", *rest, f"Seed hash: {created.seed_hash}"):
        remark(line)
    for bill in bills:
        remark(f"{'Each pass' if draft.plan.passes is None else 'It'} may take {bill}.")
    if request.seed_chosen:
        remark("The seed was chosen, so it is guessable: a bot that guesses it knows every deal.")
    return Run(home, created, draft.planner)


def _purpose(space: Workspace, runner: Pool | Cluster, proposal: Proposal) -> dict[str, object]:
    """Stored with the plan."""
    if proposal.result:
        return {TOPS_UP: proposal.result.named[0]}
    terms: dict[str, object] = {}
    if proposal.practice or proposal.trial:
        terms[PRACTICE] = proposal.practice or TRIAL
    if space.settings.marks and not proposal.practice:
        terms[MARKS] = space.settings.marks.toml
    if proposal.final and space.settings.models:
        terms[ALLOWANCES] = allowances_for(space, runner, proposal)
    return terms


def _participants(space: Workspace, proposal: Proposal) -> list[Participant]:
    """A top-up keeps only those whom it enters, so the rest of its result stays as it was."""
    game, reference = proposal.config.game_name, proposal.draft.plan.reference
    store, rules = space.home.store, space.settings.entries
    everyone = participants_now(store, rules, game, proposal.entering, reference)
    return [each for each in everyone if each.status == "entered" or not proposal.result]


def _last_unfinished(space: Workspace) -> Tournament:
    """One whose game is gone must not stand in the way of the others."""
    obstacles: list[str] = []
    for each in reversed(space.home.store.tournaments.all()):
        if each.finished:
            continue
        try:
            each.ladder.config.require_game()
        except NotInstalled as error:
            obstacles.append(
                f"Tournament {each.id} cannot be resumed. {error} Or end it, keeping its "
                f"results: {space.command('reveal', each.id, '--abandon')}"
            )
            continue
        for obstacle in obstacles:
            space.progress.remark(obstacle)
        return each
    raise NotFound("\n".join(obstacles) or "There is no unfinished tournament to resume.")


def _resume(space: Workspace, runner: Pool | Cluster) -> Run:
    run = Run(space.home, _last_unfinished(space))
    admit(runner, run.config)
    require_same_rules(space.home, run.tournament.ladder.config)
    for contender in run.contenders.values():
        _require_runtime(contender, runner)
    require_fit(runner, run.config, run.contenders.values())
    require_models(space, run.contenders.values(), here=isinstance(runner, Pool))
    space.progress.remark(
        f"Resuming tournament {run.tournament.id} at {run.matches_played:,} of "
        f"{run.matches_scheduled:,} matches."
    )
    space.progress.remark(f"Seed hash: {run.tournament.seed_hash}")
    remark_on_the_rest(space, runner, run)
    return run


def _require_runtime(contender: Contender, runner: Pool | Cluster) -> None:
    runtime = contender.program.command[0]
    if runtime in RUNTIMES and not isinstance(runner, Pool):
        runner.require_runtime(runtime, contender.label)
        return
    try:
        contender.program.locate()
    except ArenaError as error:
        raise type(error)(f"{contender.label} cannot play. {error}") from None


def _require_same_library(home: Home, config: MatchConfig, tournaments: list[Tournament]) -> None:
    """No replay shows that a library now tells a seat other things, or deals with other odds."""
    if not (installed := config.game.library):
        return
    matches = home.store.matches
    for each in tournaments:
        for match in matches.summaries(MatchFilter(tournament_id=each.id)):
            try:
                first = matches.record(match.serial).get("library")
            except RecordError:
                continue
            # Older records name none, but the plan of an OpenSpiel tournament does.
            first = first or each.plan.get("package", "")
            if first == installed or first.split()[:1] != installed.split()[:1]:
                return
            raise InvalidInput(
                f"This ladder was played with {first}, and {installed} is installed. Its rules may "
                f"differ, so the ladder takes no more matches. {_new_ladder(home, config)} "
                f"Or go back with: {install_line(first.replace(' ', '=='))}"
            )


def _new_ladder(home: Home, config: MatchConfig) -> str:
    how = "Raise the game's rules_version"
    if SEASON in config.game.options:
        used = (int(each.options.get(SEASON.name, 1)) for each in home.configs(config.game_name))
        how = f"Set {SEASON.name}={max(used) + 1}, with --set or under [options] in arena.toml,"
    return f"{how} to start a new ladder with the same bots."


def require_same_rules(home: Home, config: MatchConfig) -> None:
    """Keeps two games out of one ladder, when a plug-in changes and its rules_version does not.

    It replays the ladder's last matches. The ones before were checked when those began.
    """
    if config.game_name in GAME_NAMES:
        return
    matches, end = home.store.matches, process_time() + _REPLAY_SECONDS
    on_the_ladder = [each for each in home.store.tournaments.all() if each.ladder.config == config]
    _require_same_library(home, config, on_the_ladder)
    latest = (
        match
        for each in reversed(on_the_ladder)
        for match in matches.summaries(MatchFilter(tournament_id=each.id), last=_REPLAYED_MATCHES)
    )
    for count, match in enumerate(latest, 1):
        try:
            record = matches.record(match.serial)
            for _ in walk(record, restore(record)):
                pass
        except (OtherRules, GameError) as error:
            problem, cause = str(error).rstrip("."), likely_cause(config.game_name)
            if isinstance(error, OtherRules):
                problem, cause = error.problem, error.cause
            raise InvalidInput(
                f"This ladder takes no more matches, since its match {match.id} no longer "
                f"replays: {problem}. {cause}."
            ) from None
        except RecordError:
            pass  # A damaged record says nothing of the rules. `verify` names it.
        if count == _REPLAYED_MATCHES or process_time() > end:
            return
