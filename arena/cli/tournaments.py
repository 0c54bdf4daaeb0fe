"""`arena tournament`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.output import duration, tell
from arena.cli.standings import print_leaderboard
from arena.errors import ArenaError, InvalidInput
from arena.model.params import split_pairs
from arena_leaderboard.text import plural

if TYPE_CHECKING:
    from arena.cli.planning import Proposal
    from arena.home import Home
    from arena.model.match import Contender
    from arena.runners.cluster.runner import Cluster
    from arena.runners.runner import Runner
    from arena.tournament.run import Run

_RESUME = "`arena tournament --resume` continues it"


def tournament(
    bots: Annotated[
        list[str] | None, typer.Argument(metavar="BOT", help="Else the whole roster.")
    ] = None,
    game: flags.Game = None,
    seats: Annotated[
        str | None, typer.Option(metavar="N", help="Table size, or a range such as 3-7. Else 4.")
    ] = None,
    rounds: flags.Rounds = None,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=1_000_000, help="Blocks for each table.")
    ] = None,
    time: Annotated[
        str | None, typer.Option(metavar="8h", help="Stop at a balanced point after this long.")
    ] = None,
    matches: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=100_000_000, help="Play at most so many.")
    ] = None,
    until_settled: Annotated[
        bool, typer.Option("--until-settled", help="Keep playing where ranks are in doubt.")
    ] = False,
    gauntlet: Annotated[
        str | None, typer.Option(metavar="BOT", help="Only tables with this bot.")
    ] = None,
    no_reference: Annotated[
        bool, typer.Option("--no-reference", help="Skip the settings' reference tables.")
    ] = False,
    seed: flags.Seed = None,
    sets: flags.Sets = None,
    workers: flags.Workers = None,
    address: Annotated[
        str | None,
        typer.Option("--cluster", metavar="ADDRESS", help="Play on this Dask scheduler's workers."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be played, and for how long.")
    ] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Continue an unfinished one.")] = False,
    as_json: flags.Json = False,
    unsafe: flags.Unsafe = False,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Play a rated round-robin, and show the leaderboard."""
    from arena.cli.workspace import Workspace, choose_seed
    from arena.runners.pool import Pool
    from arena.settings import Schedule, parse_seats, parse_time

    frozen = [bots, game, seats, rounds, repeats, time, matches, gauntlet, seed, sets]
    if resume and (
        until_settled or no_reference or dry_run or any(value is not None for value in frozen)
    ):
        raise typer.BadParameter("--resume continues a tournament as it began: drop its settings.")
    if dry_run and address is not None:
        raise typer.BadParameter("--dry-run times this machine alone: drop --cluster.")
    given = Schedule(
        seats=None if seats is None else parse_seats(seats),
        repeats=repeats,
        time=None if time is None else parse_time(time),
        matches=matches,
        until_settled=until_settled,
    )
    with Workspace(home, settings, unsafe=unsafe) as space:
        rules = space.settings.config(game, rounds, split_pairs(sets or (), "--set"))
        for size in given.seats or ():
            rules.game.check_players(size)
        chosen_seed = choose_seed(seed)
        if no_reference:
            space.settings = replace(space.settings, reference=())
        cluster = None
        if address is not None:
            from arena.runners.cluster.runner import Cluster

            cluster = space.enter_context(
                Cluster(address, space.settings, space.home_path, tell, workers, unsafe=unsafe)
            )
        pool = cluster or space.pool(workers)
        from arena.cli import planning

        def propose() -> "Proposal":
            schedule = planning.merge_schedules(space.settings.schedule, given)
            return planning.propose(space, rules, bots or (), schedule, chosen_seed, gauntlet)

        if dry_run:
            assert isinstance(pool, Pool)
            space.borrow_home()
            planning.dry_run(space, propose(), pool, as_json=as_json)
            return
        opened = space.home if resume else space.ensure_home()
        space.enter_context(opened.tournament_lock())
        pool.require_confinement()
        if space.settings.path and not resume:
            tell(f"Settings are from {space.settings.path}.")
        if resume:
            run = _resume(opened, cluster)
        else:
            run = _start(opened, propose(), cluster, chosen=seed is not None)
        _play(opened, run, pool, as_json=as_json)


def _start(home: "Home", proposal: "Proposal", cluster: "Cluster | None", *, chosen: bool) -> "Run":
    from arena.cli.planning import describe
    from arena.tournament.run import Run
    from arena.tournament.seeds import seed_hash

    store, draft, seed = home.store, proposal.draft, proposal.seed
    for version in (*proposal.versions, *proposal.reference):
        _require_runtime(version.label, home.contender(version), cluster)
    for earlier in store.tournaments.all():
        if not earlier.finished:
            played, scheduled = store.tournaments.progress(earlier.id)
            tell(
                f"Tournament {earlier.id} is unfinished, at {played:,} of {scheduled:,} matches; "
                f"{_RESUME}."
            )
    created = store.tournaments.create(
        proposal.config,
        seed,
        seed_chosen=chosen,
        seed_hash=seed_hash(seed),
        plan=draft.plan.dump(),
        slots=draft.plan.opening_slots(seed, draft.planner),
    )
    first, *rest = describe(proposal)
    for line in (f"Tournament {created.id}. {first}", *rest):
        tell(line)
    tell(f"Seed hash: {created.seed_hash}")
    if chosen:
        tell("The seed was chosen, so it is guessable: a bot that guesses it knows every deal.")
    return Run(home, created, draft.planner)


def _require_runtime(label: str, contender: "Contender", cluster: "Cluster | None") -> None:
    from arena.sandbox.program import RUNTIMES

    if cluster and (runtime := contender.program.command[0]) in RUNTIMES:
        cluster.require_runtime(runtime, label)
        return
    try:
        contender.program.locate()
    except ArenaError as refusal:
        raise InvalidInput(f"{label} cannot play. {refusal}") from None


def _resume(home: "Home", cluster: "Cluster | None") -> "Run":
    from arena.tournament.run import Run

    unfinished = [each for each in home.store.tournaments.all() if not each.finished]
    if not unfinished:
        raise InvalidInput("There is no unfinished tournament to resume.")
    run = Run(home, unfinished[-1])
    for contender in run.contenders.values():
        _require_runtime(contender.player["bot"], contender, cluster)
    tell(
        f"Resuming tournament {run.tournament.id} at {run.matches_played:,} of "
        f"{run.matches_scheduled:,} matches."
    )
    tell(f"Seed hash: {run.tournament.seed_hash}")
    return run


def _play(home: "Home", run: "Run", runner: "Runner", *, as_json: bool) -> None:
    from arena.cli.progress import watching
    from arena.tournament.rankings import Scope
    from arena.tournament.run import Ending

    number = run.tournament.id
    try:
        with watching(run) as progress:
            ending = run.play(runner, progress)
    except BaseException:
        tell(f"Tournament {number} stopped with {run.matches_played:,} matches stored; {_RESUME}.")
        raise
    why = {
        Ending.COMPLETE: "",
        Ending.SETTLED: " The ranks are settled.",
        Ending.OUT_OF_TIME: " The time is up.",
        Ending.OUT_OF_TIME_IN_FIRST_PASS: " The time is up, inside the first pass: no bot is over "
        "a block ahead, but some pairs may not have met.",
        Ending.OUT_OF_MATCHES: " The budget is spent, and some ranks are still in doubt.",
    }[ending]
    tell(
        f"Played {plural(run.matches_played, 'match', 'matches')} in {duration(run.seconds)}.{why}"
    )
    if digest := home.store.tournaments.get(number).digest:
        tell(f"Results digest: {digest}")
    if faults := progress.faults.total():
        tell(f"{plural(faults, 'fault')}: see `arena matches --faults --tournament {number}`.")
    tell()
    scope = Scope(run.tournament.ladder)
    print_leaderboard(home, scope, "json" if as_json else "table", featured=run.plan.entrants)
    if run.set_aside:
        raise InvalidInput(
            f"The host failed on {plural(len(run.set_aside), 'block')} "
            f"({', '.join(map(str, sorted(run.set_aside)))}), so tournament {number} is "
            f"unfinished; {_RESUME}."
        )
