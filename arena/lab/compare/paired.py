"""Two bots on the same deals, in the same seats, against the same opponents."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, tee
from statistics import fmean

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
from arena.model.repeats import Repeats
from arena.play.runner import Runner, play_all
from arena_leaderboard.sequential import Baseline, SequentialTest
from arena_protocol.chance import Stream, derive, seed_key
from arena_protocol.match import match_id

SIDES = ("new", "old")
_FAST_BLOCK = 8  # Matches. A trip to a worker would otherwise cost a good part of each.
_TRIAL_MATCHES_PER_BOT = 24


@dataclass(frozen=True)
class Lineup:
    new: Contender
    old: Contender
    opponents: Sequence[Contender]
    seats: int

    def is_old(self, bot: Contender) -> bool:
        return _identity(bot) == _identity(self.old)

    @property
    def is_duel(self) -> bool:
        """OLD against itself would then tell nothing, so NEW plays each deal from both seats."""
        return self.seats == 2 and all(map(self.is_old, self.opponents))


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
        if lineup.is_duel:
            first, second = deal.specs
            return replace(deal, specs=(first, replace(second, seats=first.seats[::-1])))
        return deal

    def play(self, runner: Runner, numbers: range) -> Iterator[tuple[Deal, list[MatchResult]]]:
        deals, size = map(self.deal, numbers), _FAST_BLOCK if self._fast else len(SIDES)
        return play_deals(runner, self._config, deals, fast=self._fast, size=size)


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


def play_deals(
    runner: Runner, config: MatchConfig, deals: Iterable[Deal], *, fast: bool, size: int
) -> Iterator[tuple[Deal, list[MatchResult]]]:
    """In order. A worker gets `size` matches at a time."""
    due, ahead = tee(deals)
    specs = (spec for deal in ahead for spec in deal.specs)
    groups = iter(lambda: tuple(islice(specs, size)), ())
    blocks = (Block(number, config, group, fast=fast) for number, group in enumerate(groups))
    played = (each for _, results in play_in_order(runner, blocks) for each in results)
    return ((deal, list(islice(played, len(deal.specs)))) for deal in due)


def draw_table(lineup: Lineup, key: bytes, number: int) -> tuple[list[Contender], int]:
    """The opponents of a deal in order, and the seat that is left among them."""
    # Deals that shared a table would share its strengths, and be no independent samples.
    stream = Stream(key, "table", number)
    return fill_seats(stream, lineup.opponents, lineup.seats - 1), stream.below(lineup.seats)


class Evidence:
    """What the deals so far say."""

    def __init__(self, lineup: Lineup, margin: float | None, budget: int | None) -> None:
        """`budget` is in deals."""
        self._lineup, self._baseline = lineup, Baseline(lineup.seats)
        reach = 0.5 if lineup.is_duel else None
        self.test = SequentialTest(lineup.seats, margin, budget, reach=reach)
        self.faults = Counter[str]()
        """For "new", "old" and "opponents"."""
        self.repeats = Repeats()
        self._new_places = 0.0

    @property
    def matches(self) -> int:
        return self.test.samples * len(SIDES)

    @property
    def mean_place(self) -> dict[str, float]:
        new = self._new_places / max(1, self.test.samples)
        return {"new": new, "old": new + self.test.difference}

    def add(self, deal: Deal, results: Sequence[MatchResult]) -> list[tuple[str, int]]:
        """Returns the faults of the two sides, each with the index of its match."""
        (first, second), seat = results, deal.seat
        if self._lineup.is_duel:
            other = 1 - seat
            roles = [{seat: "new", other: "old"}, {seat: "old", other: "new"}]
            new = (first.place(seat) + second.place(other)) / 2
            # OLD's place against itself would be halfway between theirs.
            old = (new + (first.place(other) + second.place(seat)) / 2) / 2
        else:
            roles = [{seat: side} for side in SIDES]
            copies = [
                second.place(at)
                for at, bot in enumerate(deal.specs[1].seats)
                if at != seat and self._lineup.is_old(bot)
            ]
            new = first.place(seat)
            old = self._baseline.place(new, second.place(seat), copies)
        self.test.add(old - new)
        self._new_places += new
        for spec, played in zip(deal.specs, results, strict=True):
            self.repeats.add_played(spec, played)
        faults = [
            (roles[index].get(at, "opponents"), index)
            for index, played in enumerate(results)
            for at, each in enumerate(played.seats)
            if each.fault
        ]
        self.faults.update(role for role, _ in faults)
        return [(role, index) for role, index in faults if role in SIDES]


def rank_quickly(runner: Runner, config: MatchConfig, bots: Sequence[Contender]) -> list[Contender]:
    """Best first, by mean place over a few random tables. It is rough, and never stored."""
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
    places: list[list[float]] = [[] for _ in bots]
    for block, (played,) in play_all(runner, blocks):
        for seat, index in enumerate(tables[block.number]):
            places[index].append(played.place(seat))
    return [bots[index] for index in sorted(range(len(bots)), key=lambda at: fmean(places[at]))]
