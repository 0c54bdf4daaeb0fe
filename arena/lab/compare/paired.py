"""Two bots on the same deals, in the same seats, against the same opponents."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product, tee
from statistics import fmean
from typing import get_args

from arena.lab.seating import fill_seats, play_in_order
from arena.model.match import (
    Block,
    Contender,
    MatchConfig,
    MatchResult,
    MatchSpec,
    casual_spec,
    usual_seats,
)
from arena.model.repeats import Repeats, Seating, seating_of
from arena.play.runner import Runner, play_all
from arena_leaderboard.sequential import Baseline, ScoreTest, SequentialTest
from arena_protocol.chance import Stream, derive, seed_key
from arena_protocol.games.base import Objective
from arena_protocol.match import match_id
from arena_protocol.scoring import lowest_score

SIDES = ("new", "old")
IDLE_DEALS = 200
"""After so many deals in a row with nothing left to play, no new table is expected."""
_FAST_BLOCK = 8  # Matches. A trip to a worker would otherwise cost a good part of each.
_LARGEST_FAST_BLOCK, _BLOCK_SECONDS = 32, 0.6
_TRIAL_MATCHES_PER_BOT = 24


@dataclass(frozen=True)
class Lineup:
    new: Contender
    old: Contender
    opponents: Sequence[Contender]
    seats: int

    def is_old(self, bot: Contender) -> bool:
        return _identity(bot) == _identity(self.old)

    def is_duel(self, objective: Objective) -> bool:
        """OLD against itself would then tell nothing, so NEW plays each deal from both seats.

        Not so for a score: a bot that beats OLD may still earn less against it than OLD does.
        """
        return objective == "place" and self.seats == 2 and all(map(self.is_old, self.opponents))


def _identity(bot: Contender) -> str:
    """Its files, start and params. As text, because 1, 1.0 and true are different params."""
    start = bot.program.command, bot.program.startup
    return repr((bot.player["hash"], start, sorted(bot.player["params"].items())))


@dataclass(frozen=True)
class Deal:
    """Matches with the same chance, in which only the bot under test differs."""

    seed: str
    seat: int
    """That bot's. In a duel it is NEW's in the first match, and OLD's in the second."""
    specs: tuple[MatchSpec, ...]


class PairedMatches:
    def __init__(
        self, config: MatchConfig, lineup: Lineup, seed: str, run: str, *, fast: bool = False
    ) -> None:
        """The matches' ids follow from `run`, since one seed may be played twice."""
        self._config, self._lineup, self._seed, self._fast = config, lineup, seed, fast
        self._key, self._run_key = seed_key(seed), seed_key(run)

    def deal(self, number: int) -> Deal:
        lineup, ids = self._lineup, partial(derive, self._run_key, number)
        table, seat = draw_table(lineup, self._key, number)
        deal = seat_in_turn(f"{self._seed}/{number}", table, seat, (lineup.new, lineup.old), ids)
        if lineup.is_duel(self._config.objective):
            first, second = deal.specs
            return replace(deal, specs=(first, replace(second, seats=first.seats[::-1])))
        return deal

    def play(
        self, runner: Runner, numbers: range, known: "Known"
    ) -> Iterator[tuple[Deal, list[MatchResult]]]:
        deals = known.until_spent(map(self.deal, numbers))
        size, most = self.block_size, self.largest_block
        return play_deals(runner, self._config, deals, known, fast=self._fast, size=size, most=most)

    @property
    def block_size(self) -> int:
        return _FAST_BLOCK if self._fast else len(SIDES)

    @property
    def largest_block(self) -> int:
        return _LARGEST_FAST_BLOCK * self._fast


def seat_in_turn(
    seed: str,
    table: Sequence[Contender],
    seat: int,
    bots: Iterable[Contender],
    ids: Callable[[int], bytes],
) -> Deal:
    """A match for each of the bots. `ids` gives the key of its id."""
    specs = (
        MatchSpec(match_id(ids(at)), seed_key(seed), (*table[:seat], bot, *table[seat:]))
        for at, bot in enumerate(bots)
    )
    return Deal(seed, seat, tuple(specs))


class Known:
    """The results of seatings that always play the same match, which is then not played again."""

    def __init__(self) -> None:
        self.repeats = Repeats()
        self.played = 0
        self._results: dict[Seating, MatchResult] = {}

    def get(self, spec: MatchSpec) -> MatchResult | None:
        return self._results.get(seating_of(spec.seats)) if self._results else None

    def has(self, deal: Deal) -> bool:
        return all(map(self.get, deal.specs))

    def settle(self, deal: Deal, results: Sequence[MatchResult]) -> list[MatchResult]:
        """Call it for each deal in order. What workers played ahead then makes no difference."""
        settled = []
        for spec, played in zip(deal.specs, results, strict=True):
            known = self.get(spec)
            settled.append(known or played)
            if not known:
                self.played += 1
                self.repeats.add_played(spec, played)
                seating = seating_of(spec.seats)
                if self.repeats.is_copied(seating) and self.repeats.is_exact(seating):
                    self._results[seating] = replace(played, packed=b"")
        return settled

    def until_spent(self, deals: Iterable[Deal]) -> Iterator[Deal]:
        idle = 0
        for deal in deals:
            idle = idle + 1 if self.has(deal) else 0
            yield deal
            if idle == IDLE_DEALS:
                return


def play_deals(
    runner: Runner,
    config: MatchConfig,
    deals: Iterable[Deal],
    known: Known,
    *,
    fast: bool,
    size: int,
    most: int = 0,
) -> Iterator[tuple[Deal, list[MatchResult]]]:
    """In order. A worker gets `size` matches at a time, or up to `most` if they prove quick."""
    due, ahead = tee((deal, list(map(known.get, deal.specs))) for deal in deals)
    specs = (
        spec
        for deal, found in ahead
        for spec, result in zip(deal.specs, found, strict=True)
        if not result
    )
    now = size

    def results() -> Iterator[MatchResult]:
        nonlocal now
        groups = iter(lambda: tuple(islice(specs, now)), ())
        blocks = (Block(number, config, group, fast=fast) for number, group in enumerate(groups))
        for _, ended in play_in_order(runner, blocks):
            now = next_block_size(size, most, ended)
            yield from ended

    played = results()
    return ((deal, [result or next(played) for result in found]) for deal, found in due)


def next_block_size(least: int, most: int, ended: Sequence[MatchResult]) -> int:
    seconds = max(fmean(result.seconds for result in ended), 0.001)
    return max(least, min(most, int(_BLOCK_SECONDS / seconds)))


def cost(result: MatchResult, seat: int, objective: Objective) -> float:
    """Less is better."""
    return -result.seats[seat].score if objective == "score" else result.place(seat)


def new_test(
    config: MatchConfig, seats: int, margin: float | None, deals: int | None, *, duel: bool = False
) -> SequentialTest:
    game = config.game
    if game.objective == "place":
        return SequentialTest(seats, margin, deals, reach=0.5 if duel else None)
    lowest = lowest_score(game, seats, config.options)
    if game.independent_rounds:
        lowest *= int(config.options.get("hands", 1))
    return ScoreTest(seats, margin, deals, lowest=lowest, unit=game.unit)


def draw_table(lineup: Lineup, key: bytes, number: int) -> tuple[list[Contender], int]:
    """The opponents of a deal in order, and the seat that is left among them."""
    # Deals that shared a table would share its strengths, and be no independent samples.
    stream = Stream(key, "table", number)
    return fill_seats(stream, lineup.opponents, lineup.seats - 1), stream.below(lineup.seats)


class Evidence:
    """What the deals so far say."""

    def __init__(
        self, config: MatchConfig, lineup: Lineup, margin: float | None, budget: int | None
    ) -> None:
        """`budget` is in deals."""
        self._lineup, self._baseline = lineup, Baseline(lineup.seats)
        self._objective = config.objective
        self._is_duel = lineup.is_duel(self._objective)
        self.test = new_test(config, lineup.seats, margin, budget, duel=self._is_duel)
        self.known = Known()
        self.faults = Counter[str]()
        """For "new", "old" and "opponents"."""
        self._totals = defaultdict[tuple[Objective, str], float](float)
        self._held: dict[frozenset[Seating], list[float]] = {}
        """For each table that has not varied yet, the samples after its first."""
        self._idle = 0

    def means(self, objective: Objective) -> dict[str, float]:
        """Of each side's places or scores."""
        sign, deals = -1 if objective == "score" else 1, max(1, self.test.samples)
        means = {side: self._totals[objective, side] / deals for side in SIDES}
        if objective == self._objective:
            means["old"] = means["new"] + self.test.difference
        return {side: sign * mean + 0.0 for side, mean in means.items()}

    def add(self, deal: Deal, results: Sequence[MatchResult]) -> list[tuple[str, int]]:
        """Returns the faults of the two sides, each with the index of its match."""
        is_new = [not self.known.get(spec) for spec in deal.specs]
        results, seat = self.known.settle(deal, results), deal.seat
        roles = [{seat: side} for side in SIDES]
        if self._is_duel:
            roles = [{seat: "new", 1 - seat: "old"}, {seat: "old", 1 - seat: "new"}]
        costs = defaultdict[tuple[Objective, str], float](float)
        for played, seats in zip(results, roles, strict=True):
            for objective, (at, side) in product(get_args(Objective), seats.items()):
                costs[objective, side] += cost(played, at, objective) / len(seats)
        for key, value in costs.items():
            self._totals[key] += value
        new, old = (costs[self._objective, side] for side in SIDES)
        if isinstance(self.test, ScoreTest):
            self.test.note(-new, -old)
        if self._is_duel:
            old = (new + old) / 2  # OLD's place against itself would be halfway between theirs.
        else:
            twins = [
                cost(results[1], at, self._objective)
                for at, bot in enumerate(deal.specs[1].seats)
                if at != seat and self._lineup.is_old(bot)
            ]
            old = self._baseline.place(new, old, twins)
        self._count(deal, old - new)
        self._idle = 0 if any(is_new) else self._idle + 1
        if self._idle == IDLE_DEALS:
            self.test.give_up()
        faults = [
            (roles[index].get(at, "opponents"), index)
            for index, played in enumerate(results)
            for at, each in enumerate(played.seats)
            if each.fault and is_new[index]
        ]
        self.faults.update(role for role, _ in faults)
        return [(role, index) for role, index in faults if role in SIDES]

    def _count(self, deal: Deal, sample: float) -> None:
        """A repeat is taken for a copy until its table varies, as one with any chance soon does."""
        table = frozenset(seating_of(spec.seats) for spec in deal.specs)
        if any(map(self.known.repeats.has_varied, table)):
            for held in self._held.pop(table, ()):
                self.test.admit(held)
            self.test.add(sample)
        elif table in self._held:
            self._held[table].append(sample)
            self.test.add(sample, is_copy=True)
        else:
            self._held[table] = []
            self.test.add(sample)


def rank_quickly(runner: Runner, config: MatchConfig, bots: Sequence[Contender]) -> list[Contender]:
    """Best first, by the mean result at a few random tables. It is rough, and never stored."""
    size = usual_seats(config.game, range(len(bots) + 1))
    stream, tables = Stream(seed_key("trial")), []
    for _ in range(_TRIAL_MATCHES_PER_BOT):
        order = list(range(len(bots)))
        stream.shuffle(order)
        tables += [(order * size)[at : at + size] for at in range(0, len(bots), size)]
    blocks = (
        Block(number, config, (casual_spec(f"trial {number}", [bots[at] for at in table]),))
        for number, table in enumerate(tables)
    )
    costs: list[list[float]] = [[] for _ in bots]
    for block, (played,) in play_all(runner, blocks):
        for seat, index in enumerate(tables[block.number]):
            costs[index].append(cost(played, seat, config.objective))
    return [bots[index] for index in sorted(range(len(bots)), key=lambda at: fmean(costs[at]))]
