"""How long a schedule will take, and what it will ask of language models."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from statistics import fmean

from arena.bots.tryout import Tryout, TryoutTable
from arena.errors import InvalidInput
from arena.model.language_models import Allowances
from arena.model.match import Block, Contender, MatchConfig, casual_spec
from arena.model.repeats import table_of
from arena.model.values import Detailed, Value
from arena.play.pool import usable_cores
from arena.play.runner import Runner, play_all
from arena.play.seat import GRACE_MS
from arena.settings import Schedule
from arena.store.home import Home
from arena.tournament.bill import (
    Bill,
    Biller,
    Sittings,
    fitting,
    over_the_cap,
    share_of_cap,
)
from arena.tournament.plan import draft_plan
from arena.tournament.proposal import Proposal, TournamentRequest, describe, propose
from arena.tournament.run import Run
from arena.workspace import Workspace

_TRIAL_MATCHES = 5
_SAMPLED_TABLES = 50_000


@dataclass(frozen=True)
class TableCost:
    """What a match of one size costs apart from the bots' own time."""

    overhead_ms: float
    moves_per_seat: float


@dataclass(frozen=True)
class EstimateDetail:
    plan: list[str]
    move_ms: dict[str, float]
    open_ended: bool
    refusal: str
    """If it would pass a model's cap."""


@dataclass(frozen=True)
class Estimate(Value, Detailed[EstimateDetail]):
    matches: int
    matches_per_bot: dict[str, int]
    likely_seconds: float
    worst_seconds: float
    """If every bot used all of its start-up time, moves, bank and grace."""
    cores: int
    models: list[Bill]
    """For each language model that a bot asks."""


def dry_run(space: Workspace, request: TournamentRequest, workers: int | None) -> Estimate:
    pool, home = space.pool(workers), space.borrow_home()
    proposal = propose(space, request)
    config, plan = proposal.config, proposal.draft.plan
    seated = {version.id: version for version in (*proposal.versions, *proposal.reference)}
    enrolments = home.store.bots.enrolments(config.game_name)
    timings = {entry.version.id: entry.timing for entry in enrolments if entry.timing}
    bots = {id: home.contender(version) for id, version in seated.items()}
    sittings = [
        (id, len(table), len(table) * blocks)
        for table, blocks in _without_copies(home, config, proposal)
        for id in table
    ]
    bills, refusal = bills_for(space, pool, proposal)
    sizes = sorted({size for _, size, _ in sittings})
    costs = _measure_tables(pool, config, sizes, space.baseline)
    table = TryoutTable(config, space.baseline, sizes[0])
    untimed = [table.block(id, bot) for id, bot in bots.items() if id not in timings]
    for block, (result,) in play_all(pool, (replace(x, rehearsal=True) for x in untimed)):
        timings[block.number] = Tryout(result).timing

    limits, cores = config.limits, min(pool.capacity, len(usable_cores()))
    matches = likely_ms = worst_ms = 0.0
    by_label = dict.fromkeys((bot.label for bot in bots.values()), 0.0)
    for id, size, count in sittings:
        overhead, moves = costs[size].overhead_ms / size, costs[size].moves_per_seat
        allowed = limits["start_ms"] + limits["bank_ms"] + limits["move_ms"] * moves
        matches += count / size
        by_label[bots[id].label] += count
        likely_ms += count * (overhead + timings[id].start_ms + timings[id].move_ms * moves)
        worst_ms += count * (overhead + allowed + GRACE_MS)
    by_bot = {label: round(count) for label, count in by_label.items()}
    move_ms = {bot.label: timings[id].move_ms for id, bot in bots.items()}
    likely, worst = likely_ms / 1000 / cores, worst_ms / 1000 / cores
    waiting = max((bill.wait_seconds for bill in bills), default=0.0)
    found = Estimate(round(matches), by_bot, max(likely, waiting), worst + waiting, cores, bills)
    return found._with(EstimateDetail(describe(proposal), move_ms, plan.open_ended, refusal))


def remark_on_the_rest(space: Workspace, runner: Runner, run: Run) -> None:
    """It refuses nothing: the size is fixed, and each --resume gets further."""
    if not (space.settings.models and (left := run.matches_scheduled - run.matches_played) > 0):
        return
    ids, slots = (
        list(run.contenders),
        partial(space.home.store.tournaments.slots, run.tournament.id),
    )
    tables = [x.versions for x in list(slots(pending=True)) or slots()]
    scale = left / sum(map(len, tables))
    bills = Biller(space, runner, run.config, list(run.contenders.values())).bills(
        (ids.index(id), len(table), len(table) * scale) for table in tables for id in table
    )
    for bill in bills:
        space.progress.remark(f"The rest may take {bill}.")
    if share_of_cap(bills) > 1:
        space.progress.remark(
            f"Warning: that is over the cap, so this command may stop after about "
            f"{int(left / share_of_cap(bills)):,} of the {left:,} matches. Raise the cap in "
            "arena.toml, or resume again then."
        )


def bills_for(space: Workspace, runner: Runner, proposal: Proposal) -> tuple[list[Bill], str]:
    """With the reason to refuse it, if it would pass a cap."""
    if not space.settings.models:
        return [], ""
    config, plan = proposal.config, proposal.draft.plan
    if not (biller := _biller(space, runner, proposal)):
        return [], ""

    def bill(proposal: Proposal) -> tuple[int, list[Bill]]:
        matches, sittings = _sittings(space.home, proposal)
        return matches, biller.bills(sittings)

    matches, bills = bill(proposal)
    if share_of_cap(bills) <= 1:
        return bills, ""
    size = fitting(matches, bills) - plan.reference_matches if plan.passes != 0 else 0
    while size > 0:
        try:
            draft = draft_plan(
                config.game,
                proposal.versions,
                Schedule(plan.sizes, matches=size, until_settled=plan.until_settled),
                proposal.seed,
                gauntlet=None if plan.gauntlet is None else proposal.versions[plan.gauntlet],
                reference=proposal.reference,
                reference_blocks=plan.reference_blocks,
            )
        except InvalidInput:  # It is less than one pass.
            break
        if share_of_cap(bill(replace(proposal, draft=draft))[1]) <= 1:
            return bills, over_the_cap(
                matches, bills, f"--matches {size} (or `matches` under [schedule])"
            )
        size = size * 3 // 4
    return bills, over_the_cap(matches, bills, "")


def allowances_for(space: Workspace, runner: Runner, proposal: Proposal) -> Allowances:
    biller = _biller(space, runner, proposal)
    return biller.allowances(_sittings(space.home, proposal)[1]) if biller else {}


def _biller(space: Workspace, runner: Runner, proposal: Proposal) -> Biller:
    """In a final, a bot cannot ask more than its bill. So that is twice what it should need."""
    bots = list(map(space.home.contender, (*proposal.versions, *proposal.reference)))
    return Biller(space, runner, proposal.config, bots, 2 if proposal.final else 1)


def _sittings(home: Home, proposal: Proposal) -> tuple[int, Sittings]:
    """With the number of matches."""
    tables, plan = list(_without_copies(home, proposal.config, proposal)), proposal.draft.plan
    indexes = {x.id: at for at, x in enumerate((*proposal.versions, *proposal.reference))}
    sure = sum(len(table) * blocks for table, blocks in tables)
    most = plan.reference_matches + (plan.matches or 0) if plan.until_settled else 0
    scale = max(1, most / sure)
    return round(sure * scale), (
        (indexes[id], len(table), len(table) * blocks * scale)
        for table, blocks in tables
        for id in table
    )


def _without_copies(
    home: Home, config: MatchConfig, proposal: Proposal
) -> Iterator[tuple[tuple[int, ...], float]]:
    """A table that the ladder shows to be spent is played only at its 1st, 2nd, 4th... turn."""
    ladders = home.store.tournaments.ladders().values()
    known = [home.store.matches.repeats(each.id) for each in ladders if each.config == config]
    turns = defaultdict[tuple[bool, tuple[int, ...]], float](float)
    for rated, table, blocks in _tables(proposal):
        turns[rated, table_of(table)] += blocks
    for (_, table), blocks in turns.items():
        is_spent = any(each.is_spent(table) for each in known)
        yield table, round(blocks).bit_length() if is_spent else blocks


def _tables(proposal: Proposal) -> Iterator[tuple[bool, tuple[int, ...], float]]:
    """Whether each table is rated, and the blocks that it stands for: 1, unless there are many."""
    plan, planner = proposal.draft.plan, proposal.draft.planner
    sample = list(islice(plan.reference_tables(proposal.seed), _SAMPLED_TABLES))
    for table in sample:
        yield False, table, plan.reference_length / len(sample)
    if planner is None:
        return
    passes = plan.passes or 1
    sampled = min(passes, max(1, _SAMPLED_TABLES // planner.pass_length))
    for index in range(sampled):
        for slot in plan.slots(planner.tables(index), 0, 0):
            yield True, slot.versions, passes / sampled


def _measure_tables(
    runner: Runner, config: MatchConfig, sizes: Iterable[int], baseline: Contender
) -> dict[int, TableCost]:
    def block(size: int) -> Block:
        seats = [baseline] * size
        trials = range(_TRIAL_MATCHES)
        return Block(size, config, tuple(casual_spec(f"trial {n}", seats) for n in trials))

    return {
        played_block.number: TableCost(
            overhead_ms=fmean(
                played.seconds * 1000 - sum(s.thinking_ms + s.start_ms for s in played.seats)
                for played in results
            ),
            moves_per_seat=fmean(seat.moves for played in results for seat in played.seats),
        )
        for played_block, results in play_all(runner, map(block, sizes))
    }
