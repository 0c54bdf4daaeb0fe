"""What a tournament will play. It is frozen when the tournament starts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count, cycle, islice
from typing import Any, Self

from arena.errors import InvalidInput
from arena.model.history import Slot
from arena.model.match import DEFAULT_SEATS
from arena.model.names import name_key
from arena.model.versions import Version
from arena.settings import MAX_MATCHES, Schedule
from arena.tournament.schedule import MATCH_BUDGET, Field, Planner, Table
from arena.tournament.seeds import schedule_key
from arena_leaderboard.text import plural
from arena_protocol.chance import Stream
from arena_protocol.games.base import Game

DEFAULT_MATCHES = 1000
"""Whole passes that come to about this many are played unless the user says otherwise."""
DEFAULT_SETTLING_MATCHES = 10_000
OPENING_MATCHES_PER_BOT = 40
"""Played evenly before --until-settled starts to choose."""

REFERENCE_BATCH = 0
"""Reference tables come first. Pass 0 is then batch 1, and so on."""


@dataclass(frozen=True)
class Plan:
    entrants: tuple[int, ...]
    """Version ids. A table holds indexes into this."""
    owners: tuple[str | None, ...]
    sizes: tuple[int, ...]
    gauntlet: int | None
    passes: int | None = None
    """None if passes are added for as long as the time lasts."""
    seconds: float | None = None
    matches: int | None = None
    until_settled: bool = False
    reference: tuple[int, ...] = ()
    reference_blocks: int = 0

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Self:
        values: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()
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

    def slots(self, tables: Iterable[Table], first: int, batch: int) -> Iterator[Slot]:
        for number, table in enumerate(tables, first):
            yield Slot(number, batch, tuple(self.entrants[index] for index in table))

    def reference_tables(self, seed: str) -> Iterator[tuple[int, ...]]:
        """Each entrant with reference bots alone. All entrants meet the same line-ups."""
        measured = self.entrants if self.gauntlet is None else [self.entrants[self.gauntlet]]
        stream = Stream(schedule_key(seed), "reference")
        turns = cycle(self.reference)
        for size in islice(cycle(self.sizes), self.reference_blocks):
            opponents = list(islice(turns, size - 1))
            stream.shuffle(opponents)
            for version in measured:
                if version not in self.reference:
                    yield (version, *opponents)

    def opening_slots(self, seed: str, planner: Planner) -> Iterator[Slot]:
        """All that is known at the start: everything, unless time or results will decide."""
        numbers = count()
        for table in self.reference_tables(seed):
            yield Slot(next(numbers), REFERENCE_BATCH, table, rated=False)
        for index in range(self.passes or 1):
            for slot in self.slots(planner.tables(index), 0, index + 1):
                yield replace(slot, number=next(numbers))


@dataclass(frozen=True)
class Draft:
    """A plan with what the user should hear about it."""

    plan: Plan
    planner: Planner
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
) -> Draft:
    owners = tuple(name_key(version.owner) if version.owner else None for version in versions)
    sizes, remarks = _fit_sizes(game, owners, schedule.seats or (DEFAULT_SEATS,))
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
    )
    if plan.until_settled and plan.seconds is None and plan.matches is None:
        plan = replace(plan, matches=DEFAULT_SETTLING_MATCHES)
    budget = min(MATCH_BUDGET, plan.matches or MATCH_BUDGET)
    planner = Planner(plan.field, schedule_key(seed), budget)
    first_pass = planner.tables(0)
    plan = replace(plan, passes=_count_passes(plan, schedule.repeats, first_pass))
    return Draft(plan, planner, first_pass, remarks)


def _fit_sizes(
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
        raise InvalidInput(
            f"{game.title} needs at least {game.seats[0]} seats, and there "
            f"{'is' if len(owners) == 1 else 'are'} {have}. "
            f"Add {game.seats[0] - most} more with `arena submit`."
        )
    sizes = tuple(sorted({min(size, most) for size in wanted}))
    return sizes, [] if sizes == wanted else [f"Tables shrink to {most} seats: there are {have}."]


def _count_passes(plan: Plan, repeats: int | None, one_pass: list[Table]) -> int | None:
    matches = sum(map(len, one_pass))
    if plan.matches is not None and plan.matches < matches:
        raise InvalidInput(
            f"One balanced pass is {matches:,} matches, which is over the budget of "
            f"{plan.matches:,}. Raise --matches, or name fewer bots."
        )
    if repeats is None and plan.until_settled:
        seated = Counter(index for table in one_pass for index in table for _ in table)
        repeats = -(-OPENING_MATCHES_PER_BOT // min(seated.values()))
    if plan.matches is not None:
        return min(repeats or MAX_MATCHES, plan.matches // matches)
    if repeats is None and plan.seconds is None:
        return max(1, round(DEFAULT_MATCHES / matches))
    if repeats is not None and repeats * matches > MAX_MATCHES:
        raise InvalidInput(f"That is {repeats * matches:,} matches; the limit is {MAX_MATCHES:,}.")
    return repeats
