"""From flags and settings to a tournament's plan, and that plan in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from arena.bots.tryout import baseline, try_out
from arena.cli.output import duration, print_json, say, show_table, tell
from arena.cli.workspace import Workspace
from arena.errors import InvalidInput
from arena.model.match import MatchConfig
from arena.model.versions import Version
from arena.runners.pool import Pool, usable_cores
from arena.settings import Schedule
from arena.tournament.plan import Draft, draft_plan
from arena.tournament.schedule import balance
from arena_leaderboard.text import plural


@dataclass(frozen=True)
class Proposal:
    config: MatchConfig
    seed: str
    versions: list[Version]
    reference: list[Version]
    draft: Draft


def merge_schedules(file: Schedule, given: Schedule) -> Schedule:
    """Flags win. Any flag for the length replaces the file's whole idea of it."""
    if given.repeats or given.time or given.matches:
        return replace(given, seats=given.seats or file.seats)
    return replace(
        file,
        seats=given.seats or file.seats,
        until_settled=given.until_settled or file.until_settled,
    )


def propose(
    space: Workspace,
    rules: MatchConfig,
    names: Sequence[str],
    schedule: Schedule,
    seed: str,
    gauntlet: str | None,
) -> Proposal:
    roster, settings, game = space.home.store.bots, space.settings, rules.game_name

    def resolve(name: str) -> Version:
        if "/" in name or name.endswith(".py"):
            raise InvalidInput(
                f"A tournament takes names, not paths. First run: arena submit {name}"
            )
        version = roster.resolve(name, game)
        if version.disqualified:
            raise InvalidInput(f"{version.name} is disqualified: {version.disqualified}")
        return version

    versions = [resolve(name) for name in names] or [
        entry.version
        for entry in roster.enrolments(game)
        if entry.active and (settings.samples or not entry.version.sample)
    ]
    for version in versions:
        if versions.count(version) > 1:
            raise InvalidInput(
                f"{version.label} is named twice. For a copy, submit it with --name."
            )
    runner = None if gauntlet is None else resolve(gauntlet)
    if runner and runner not in versions:
        versions.append(runner)
    # The same roster gives the same schedule, in whatever order it was named.
    versions.sort(key=lambda version: (version.name, version.number))
    reference = [resolve(name) for name in settings.reference if settings.game == game]
    draft = draft_plan(
        rules.game,
        versions,
        schedule,
        seed,
        gauntlet=runner,
        reference=reference,
        reference_blocks=settings.reference_blocks,
    )
    return Proposal(rules, seed, versions, reference, draft)


def describe(proposal: Proposal) -> list[str]:
    draft, plan = proposal.draft, proposal.draft.plan
    sizes = ", ".join(map(str, plan.sizes))
    tables = plural(len(draft.first_pass), "table")
    if plan.gauntlet is not None:
        shape = f"A gauntlet for {proposal.versions[plan.gauntlet].label}, {tables} a pass."
    elif draft.planner.complete:
        shape = f"A pass is every table of the roster ({len(draft.first_pass):,})."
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
    lines = [
        f"{proposal.config.game.title} ({proposal.config.describe()}): "
        f"{plural(len(plan.entrants), 'bot')} at {sizes} seats.",
        *draft.remarks,
        shape,
        length,
    ]
    if plan.reference:
        extra = sum(map(len, plan.reference_tables(proposal.seed)))
        names = ", ".join(version.label for version in proposal.reference)
        lines.append(
            f"Before those, {extra:,} unrated matches against the reference bots: {names}."
        )
    if any(plan.owners):
        names_by_index = [version.label for version in proposal.versions]
        lines += balance(plan.field, draft.first_pass).remarks(names_by_index)
    return lines


def dry_run(space: Workspace, proposal: Proposal, pool: Pool, *, as_json: bool) -> None:
    from arena.tournament.estimate import estimate, measure_tables

    rules, plan, home = proposal.config, proposal.draft.plan, space.home
    timings = {
        entry.version.id: entry.timing
        for entry in home.store.bots.enrolments(rules.game_name)
        if entry.timing
    }
    seated = {version.id: version for version in (*proposal.versions, *proposal.reference)}
    untimed = [version for id, version in seated.items() if id not in timings]
    opponent = baseline(space.guests)
    costs = measure_tables(pool, rules, plan.sizes, opponent)
    contenders = [home.contender(version) for version in untimed]
    for index, tryout in try_out(pool, rules, contenders, opponent, plan.sizes[0]):
        timings[untimed[index].id] = tryout.timing
    cores = min(pool.capacity, len(usable_cores()))
    slots = plan.opening_slots(proposal.seed, proposal.draft.planner)
    found = estimate((slot.versions for slot in slots), rules, costs, timings, cores)
    by_bot = {version.label: found.matches_by_version[id] for id, version in seated.items()}
    if as_json:
        print_json(
            {
                "matches": found.matches,
                "matches_per_bot": by_bot,
                "likely_seconds": found.likely_seconds,
                "worst_seconds": found.worst_seconds,
                "cores": cores,
            }
        )
        return
    for line in chain(describe(proposal), [""]):
        say(line)
    show_table(
        ("bot", ">matches", ">ms a move"),
        (
            (version.label, f"{by_bot[version.label]:,}", f"{timings[id].move_ms:.2f}")
            for id, version in seated.items()
        ),
    )
    part = "The first" if plan.passes is None or plan.until_settled else "These"
    say()
    say(
        f"{part} {found.matches:,} matches will likely take {duration(found.likely_seconds)} on "
        f"{plural(cores, 'core')}; at worst, with every clock run down, "
        f"{duration(found.worst_seconds)}."
    )
    tell("This was a dry run: nothing was stored.")
