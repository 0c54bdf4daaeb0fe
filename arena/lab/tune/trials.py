"""The matches of a tuning: a few that try the start, and then the candidates on shared deals."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from arena.bots.advice import unread_params
from arena.errors import BotRejected, InvalidInput
from arena.lab.compare.journal import Journal
from arena.lab.compare.paired import Deal, Known, Lineup, cost, draw_table, play_deals, seat_in_turn
from arena.lab.tune.ranges import Numbers, Range, parse_ranges
from arena.lab.tune.search import DEAL_SIZE
from arena.model.match import (
    Block,
    Contender,
    MatchConfig,
    MatchResult,
    MatchSpec,
    casual_spec,
    describe_fault,
)
from arena.model.params import check_params, describe_params, value_text
from arena.play.runner import Runner, play_all
from arena.source import param_defaults
from arena.wording import gist
from arena.workspace import Workspace
from arena_protocol.chance import seed_key
from arena_protocol.games.base import Objective

_CHECKS = 3


@dataclass(frozen=True)
class Start:
    bot: Contender
    ranges: list[Range]
    values: dict[str, Any]
    """Its params, on top of the defaults that its source shows."""

    @property
    def middles(self) -> dict[str, Any]:
        """For the ranges that have no starting value."""
        return {
            each.key: each.value(0.5 if isinstance(each, Numbers) else 0)
            for each in self.ranges
            if each.key not in self.values
        }


def read_start(
    space: Workspace, reference: str, game: str, params: Mapping[str, Any], words: Sequence[str]
) -> Start:
    bot = space.contender(reference, game, params)
    given, snapshot = bot.player["params"], space.entry_of(bot).snapshot
    values = param_defaults(snapshot) | given
    ranges = parse_ranges(words, values)
    keys = [each.key for each in ranges]
    for unread in unread_params(snapshot, keys, "--range"):
        if unread.certain:
            raise InvalidInput(f"{reference}: {unread.sentence}")
        space.progress.remark(f"Warning: {unread.sentence}")
    for unread in unread_params(snapshot, [key for key in params if key not in keys]):
        space.progress.remark(f"Warning: {unread.sentence}")
    for each in ranges:
        if each.key in values and not each.holds(values[each.key]):
            outside = f"{each.key} starts at {value_text(values[each.key])}, outside its range"
            if each.key in given:
                raise InvalidInput(
                    f"{outside}: {each}. Widen the range, or start inside it with --param."
                )
            space.progress.remark(f"Warning: by the bot's own default, {outside}.")
    check_params(given | {each.key: _longest(each) for each in ranges})
    return Start(bot, ranges, values)


def _longest(each: Range) -> object:
    if isinstance(each, Numbers):
        return each.value(0.123456)
    return max(each.values, key=lambda value: len(value_text(value)))


def working_start(
    space: Workspace, runner: Runner, config: MatchConfig, start: Start, seats: int, *, fast: bool
) -> Start:
    """Anything would beat a start that always faults, and that would be called a gain."""

    def fault(bot: Contender) -> str | None:
        for seat in range(_CHECKS):
            table = [space.baseline] * seats
            table[seat % seats] = bot
            block = Block(0, config, (casual_spec(f"start {seat}", table),), fast=fast)
            ((_, (played,)),) = play_all(runner, [block])
            if not played.seats[seat % seats].fault:
                return None
        return gist(describe_fault(played.record, seat % seats) or "")

    if not (first := fault(start.bot)):
        return start
    if (middles := start.middles) and not fault(bot := with_params(start.bot, middles)):
        space.progress.remark(
            f"The bot faults without its params, so it starts from {describe_params(middles)}. "
            "--param gives another start."
        )
        return replace(start, bot=bot, values=start.values | middles)
    raise BotRejected(
        f"{start.bot.label} faults with its starting params, so there is nothing to improve on: "
        f"{first}\nFix it, or give params that work with --param."
    )


@dataclass(frozen=True)
class Trial:
    """One candidate's match. If an earlier command played it, its result has no record."""

    seed: str
    seat: int
    spec: MatchSpec
    result: MatchResult

    def cost(self, objective: Objective) -> float:
        return cost(self.result, self.seat, objective)

    @property
    def fault(self) -> str | None:
        return self.result.seats[self.seat].fault

    @property
    def params(self) -> dict[str, Any]:
        return self.spec.seats[self.seat].player["params"]


def with_params(bot: Contender, params: Mapping[str, Any]) -> Contender:
    """As a guest, since no enrolled version has them."""
    player = bot.player.copy()
    player["version"], player["params"] = 0, dict(sorted({**player["params"], **params}.items()))
    return replace(bot, player=player, version_id=None)


@dataclass
class Trials:
    """Each deal is a new one. What the journal has, or is known, is not played again."""

    runner: Runner
    config: MatchConfig
    lineup: Lineup
    journal: Journal
    fast: bool
    deals: int = field(default=0, init=False)
    known: Known = field(default_factory=Known, init=False)

    @property
    def block_size(self) -> int:
        return DEAL_SIZE // 2 if self.fast else 1

    def play(
        self, deals: Sequence[Sequence[Mapping[str, Any]]], *, of_search: bool = True
    ) -> Iterator[list[Trial]]:
        """Each deal's trials, in order. A deal is given as the params of its candidates.

        The journal has only what a longer search would play too: the search's whole deals.
        """
        dealt = [self.deal(self.deals + at, deal) for at, deal in enumerate(deals)]
        earlier = self.journal.earlier[self.deals : self.deals + len(deals)] if of_search else []
        rest, size = dealt[len(earlier) :], self.block_size
        later = play_deals(self.runner, self.config, rest, self.known, fast=self.fast, size=size)
        for at, (deal, results) in enumerate(chain(zip(dealt, earlier, strict=False), later)):
            results = self.known.settle(deal, results[: len(deal.specs)])
            if of_search and at >= len(earlier) and len(results) == DEAL_SIZE:
                self.journal.add(results)
            yield [
                Trial(deal.seed, deal.seat, *pair) for pair in zip(deal.specs, results, strict=True)
            ]
        self.deals += len(deals)

    def deal(self, number: int, candidates: Sequence[Mapping[str, Any]]) -> Deal:
        seed = f"{self.journal.seed}/tune/{number}"
        table, seat = draw_table(self.lineup, seed_key(seed), number)
        bots = (with_params(self.lineup.old, params) for params in candidates)
        return seat_in_turn(seed, table, seat, bots, lambda _: os.urandom(32))
