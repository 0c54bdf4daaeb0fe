"""What a tournament will play, and how its seed decides that. It is frozen at the start."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from hashlib import sha256
from itertools import chain, count, cycle, islice
from time import monotonic
from typing import Any, Self

from arena.errors import InvalidInput
from arena.model.history import MAX_MATCHES, Slot, Tournament
from arena.model.match import usual_seats
from arena.model.names import name_key
from arena.model.progress import Reporter
from arena.model.versions import Version
from arena.settings import Schedule
from arena.tournament.schedule import (
    MATCH_BUDGET,
    PLANNER_VERSION,
    Checkpoint,
    Field,
    Planner,
    Table,
    tables_for,
)
from arena.wording import duration
from arena_protocol.chance import Stream, derive, seed_key
from arena_protocol.games.base import Game
from arena_protocol.match import match_id
from arena_protocol.text import plural

DEFAULT_MATCHES = 1000
"""Whole passes that come to about this many are played unless the user says otherwise."""
DEFAULT_SETTLING_MATCHES = 10_000
OPENING_MATCHES_PER_BOT = 40
"""Played evenly before --until-settled starts to choose."""

REFERENCE_BATCH = 0
"""Reference tables come first. Pass 0 is then batch 1, and so on."""

MAX_BOTS = 5000
MAX_PASS_TABLES = 500_000
_OPENING_TABLES = 10_000
"""Stored at the start; the rest when it is reached. An audit expects so many, so never raise it."""
_QUICK_PLANNING_SECONDS = 2
_CATCH_UP_TABLES = 500  # In one pass.
_FEWEST_CATCH_UP_TABLES = 4


# All of a tournament's chance comes from its seed. Audits depend on these four never changing.


def seed_hash(seed: str) -> str:
    return sha256(seed.encode()).hexdigest()


def schedule_key(seed: str) -> bytes:
    return derive(seed_key(seed), "schedule")


def match_key(seed: str, block: int, rotation: int) -> bytes:
    return derive(seed_key(seed), "match", block, rotation)


def tournament_match_id(tournament: Tournament, key: bytes) -> str:
    """One seed may be used on two ladders, so the id depends on the ladder too."""
    return match_id(derive(key, "ladder", tournament.ladder.id))


class TooFewBots(InvalidInput):
    """Not even the game's smallest table can be filled."""

    def __init__(self, message: str, missing: int = 1) -> None:
        super().__init__(message)
        self.missing = missing


@dataclass(frozen=True)
class Plan:
    entrants: tuple[int, ...]
    """Version ids. A table holds indexes into this."""
    owners: tuple[str | None, ...]
    sizes: tuple[int, ...]
    gauntlet: int | None
    passes: int | None = None
    """None if passes are added for as long as the time lasts, and 0 for reference tables alone."""
    seconds: float | None = None
    matches: int | None = None
    until_settled: bool = False
    reference: tuple[int, ...] = ()
    reference_blocks: int = 0
    planner: int = 1
    """Its version. A plan that was stored without one has version 1."""
    planned_matches: int | None = None
    """Of the reference tables and all passes. None if time decides, and in a home of schema 1."""
    pass_length: int | None = None
    """In tables, for a gauntlet that catches up. Otherwise the field decides it."""

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Self:
        values: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value
            for key, value in stored.items()
            if key in {each.name for each in fields(cls)}
        }
        return cls(**values)

    def dump(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def open_ended(self) -> bool:
        return self.passes is None or self.until_settled

    @property
    def field(self) -> Field:
        return Field(len(self.entrants), self.sizes, self.owners, self.gauntlet)

    def make_planner(self, seed: str, checkpoint: Checkpoint) -> Planner | None:
        """None if there are no passes. The entrants then need not be enough for a table."""
        if self.passes == 0:
            return None
        budget = min(MATCH_BUDGET, self.matches or MATCH_BUDGET)
        return Planner(self.field, schedule_key(seed), budget, checkpoint, self.pass_length)

    def is_chosen(self, batch: int) -> bool:
        """Whether results, and not the seed alone, decide this batch's tables."""
        return self.until_settled and batch > (self.passes or 0)

    def slots(self, tables: Iterable[Table], first: int, batch: int) -> Iterator[Slot]:
        for number, table in enumerate(tables, first):
            yield Slot(number, batch, tuple(self.entrants[index] for index in table))

    @property
    def _measured(self) -> list[int]:
        entrants = self.entrants if self.gauntlet is None else [self.entrants[self.gauntlet]]
        return [version for version in entrants if version not in self.reference]

    @property
    def reference_length(self) -> int:
        return self.reference_blocks * len(self._measured)

    @property
    def reference_matches(self) -> int:
        return sum(islice(cycle(self.sizes), self.reference_blocks)) * len(self._measured)

    def reference_tables(self, seed: str) -> Iterator[tuple[int, ...]]:
        """Each entrant with reference bots alone. All entrants meet the same line-ups."""
        stream = Stream(schedule_key(seed), "reference")
        turns, measured = cycle(self.reference), self._measured
        for size in islice(cycle(self.sizes), self.reference_blocks if measured else 0):
            opponents = list(islice(turns, size - 1))
            stream.shuffle(opponents)
            for version in measured:
                yield (version, *opponents)

    def length(self, planner: Planner | None) -> int | None:
        """The blocks that follow from the seed. None if they have no end."""
        if self.passes is None:
            return None
        return self.reference_length + (self.passes * planner.pass_length if planner else 0)

    def batches(self, seed: str, planner: Planner | None, start: int = 0) -> Iterator[list[Slot]]:
        """Those blocks from `start` on: the reference tables in pieces, then pass after pass."""
        before = self.reference_length
        if start < before:
            tables = enumerate(islice(self.reference_tables(seed), start, None), start)
            while piece := list(islice(tables, _OPENING_TABLES)):
                yield [Slot(number, REFERENCE_BATCH, table, rated=False) for number, table in piece]
        if planner is None:
            return
        first, skipped = divmod(max(0, start - before), planner.pass_length)
        for index in count(first) if self.passes is None else range(first, self.passes):
            number = before + index * planner.pass_length + skipped
            yield list(self.slots(planner.tables(index)[skipped:], number, index + 1))
            skipped = 0

    def opening_length(self, planner: Planner | None) -> int:
        """The blocks that are stored at the start. As a rule that is all, unless time decides."""
        if planner is None or self.reference_length > _OPENING_TABLES:
            return min(self.reference_length, _OPENING_TABLES)
        passes = 1 if self.seconds else max(1, _OPENING_TABLES // planner.pass_length)
        return self.reference_length + min(passes, self.passes or 1) * planner.pass_length

    def opening_slots(self, seed: str, planner: Planner | None) -> list[Slot]:
        slots = chain.from_iterable(self.batches(seed, planner))
        return list(islice(slots, self.opening_length(planner)))


@dataclass(frozen=True)
class Draft:
    """A plan with what the user should hear about it."""

    plan: Plan
    planner: Planner | None
    first_pass: list[Table]
    remarks: list[str]

    @property
    def pass_matches(self) -> int:
        return sum(map(len, self.first_pass))


def draft_plan(
    game: Game,
    versions: Sequence[Version],
    schedule: Schedule,
    seed: str,
    *,
    gauntlet: Version | None = None,
    reference: Sequence[Version] = (),
    reference_blocks: int = 0,
    catch_up: int | None = None,
    progress: Reporter | None = None,
) -> Draft:
    """`catch_up` is about how many matches a gauntlet plays, where the schedule does not say."""
    owners = tuple(name_key(version.owner) if version.owner else None for version in versions)
    sizes, remarks = fit_sizes(game, owners, schedule.seats or (usual_seats(game),))
    plan = Plan(
        entrants=tuple(version.id for version in versions),
        owners=owners,
        sizes=sizes,
        gauntlet=None if gauntlet is None else versions.index(gauntlet),
        seconds=schedule.time,
        matches=schedule.matches,
        until_settled=schedule.until_settled,
        reference=tuple(version.id for version in reference),
        reference_blocks=reference_blocks if reference else 0,
        planner=PLANNER_VERSION,
    )
    if plan.until_settled and plan.seconds is None and plan.matches is None:
        plan = replace(plan, matches=DEFAULT_SETTLING_MATCHES)
    _require_plannable(plan)
    repeats = schedule.repeats
    if catch_up:
        # To meet every one of a large field may take far more than the others have played.
        fewest = min(plan.field.fewest_tables, _FEWEST_CATCH_UP_TABLES)
        tables = max(tables_for(plan.field, catch_up), fewest)
        repeats = -(-tables // _CATCH_UP_TABLES)
        plan = replace(plan, pass_length=round(tables / repeats))
    watch = _PlanningWatch(plan, progress or Reporter())
    planner = plan.make_planner(seed, watch)
    assert planner
    first_pass = planner.tables(0)
    watch.first_pass_done = True
    if passes := _count_passes(plan, repeats, first_pass):
        matches = plan.reference_matches + passes * sum(map(len, first_pass))
        plan = replace(plan, passes=passes, planned_matches=matches)
    return Draft(plan, planner, first_pass, remarks)


def draft_reference_plan(
    versions: Sequence[Version], sizes: tuple[int, ...], reference: Sequence[Version], blocks: int
) -> Draft:
    """Reference tables alone. Reference bots fill any number of seats, so no table shrinks."""
    plan = Plan(
        entrants=tuple(version.id for version in versions),
        owners=(None,) * len(versions),
        sizes=sizes,
        gauntlet=None,
        passes=0,
        reference=tuple(version.id for version in reference),
        reference_blocks=blocks,
        planner=PLANNER_VERSION,
    )
    if not (matches := plan.reference_matches):
        raise InvalidInput("Only reference bots would play. Name a bot that is not one of them.")
    _require_within_limit(matches)
    return Draft(replace(plan, planned_matches=matches), None, [], [])


def _require_within_limit(matches: int) -> None:
    if matches > MAX_MATCHES:
        raise InvalidInput(f"That is {matches:,} matches; the limit is {MAX_MATCHES:,}.")


def _require_plannable(plan: Plan) -> None:
    """Refuse by counting, since planning a large field takes long."""
    field, bots = plan.field, len(plan.entrants)
    if bots > MAX_BOTS:
        raise InvalidInput(f"That is {bots:,} bots; the limit is {MAX_BOTS:,}. Name fewer.")
    if field.fewest_tables > MAX_PASS_TABLES:
        raise InvalidInput(
            f"For {bots:,} bots to meet, a pass needs at least {field.fewest_tables:,} tables; "
            f"the limit is {MAX_PASS_TABLES:,}. Name fewer bots, or use more --seats."
        )
    least = field.fewest_tables * min(field.playable_sizes)
    # Below the budget for every table, planning is quick and gives the exact number.
    if plan.matches is not None and least > max(plan.matches, MATCH_BUDGET):
        raise _over_budget(f"at least {least:,}", plan.matches)


def _over_budget(matches: str, budget: int) -> InvalidInput:
    return InvalidInput(
        f"One balanced pass is {matches} matches, which is over the budget of {budget:,}. "
        "Raise --matches, or name fewer bots."
    )


class _PlanningWatch:
    """The planner's checkpoint. If the first pass takes long, it says so and keeps to --time."""

    def __init__(self, plan: Plan, progress: Reporter) -> None:
        self.first_pass_done = False
        self._plan, self._progress = plan, progress
        self._began, self._said = monotonic(), False

    def __call__(self) -> None:
        self._progress.checkpoint()
        seconds = monotonic() - self._began
        if self.first_pass_done or seconds < _QUICK_PLANNING_SECONDS:
            return
        plan = self._plan
        if not self._said:
            self._said = True
            self._progress.remark(
                f"Planning a pass of at least {plan.field.fewest_tables:,} tables for "
                f"{len(plan.entrants):,} bots."
            )
        # A small field is slow to plan only on a busy machine, which is no reason to refuse it.
        if plan.seconds and seconds > plan.seconds and plan.field.fewest_tables > MATCH_BUDGET:
            raise InvalidInput(
                f"Planning for {len(plan.entrants):,} bots has taken all of the time "
                f"({duration(plan.seconds)}), so nothing was played. Raise --time, or name "
                "fewer bots."
            )


def fit_sizes(
    game: Game, owners: Sequence[str | None], wanted: tuple[int, ...]
) -> tuple[tuple[int, ...], list[str]]:
    for size in wanted:
        game.check_players(size)
    # One owner's bots never meet, so between them they can fill only one seat.
    most = owners.count(None) + len(set(owners) - {None})
    have = plural(len(owners), "bot")
    if most < len(owners):
        have += f" of {plural(most, 'owner')}, and one owner's bots never share a table"
    if most < game.seats[0]:
        raise TooFewBots(
            f"{game.title} needs at least {game.seats[0]} seats, and there "
            f"{'is' if len(owners) == 1 else 'are'} {have}. "
            f"Add {game.seats[0] - most} more with `arena submit`.",
            game.seats[0] - most,
        )
    largest = max(size for size in game.seats if size <= most)
    sizes = tuple(sorted({min(size, largest) for size in wanted}))
    shrunk = f"Tables shrink to {largest} seats: there are {have}."
    return sizes, [] if sizes == wanted else [shrunk]


def _count_passes(plan: Plan, repeats: int | None, one_pass: list[Table]) -> int | None:
    matches = sum(map(len, one_pass))
    if plan.matches is not None and plan.matches < matches:
        raise _over_budget(f"{matches:,}", plan.matches)
    if repeats is None and plan.until_settled:
        seated = Counter(index for table in one_pass for index in table for _ in table)
        repeats = -(-OPENING_MATCHES_PER_BOT // min(seated.values()))
    if plan.matches is not None:
        return min(repeats or MAX_MATCHES, plan.matches // matches)
    if repeats is None and plan.seconds is None:
        return max(1, round(DEFAULT_MATCHES / matches))
    _require_within_limit((repeats or 0) * matches)
    return repeats
