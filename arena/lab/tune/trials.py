"""Plays candidates on shared deals, and keeps what came of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from arena.lab.journal import Journal
from arena.lab.paired_matches import Lineup, draw_table, play_in_order
from arena.lab.tune.search import DEAL_SIZE
from arena.model.match import Block, Contender, MatchConfig, MatchResult, MatchSpec
from arena.play.runner import Runner
from arena_protocol.chance import derive, seed_key
from arena_protocol.match import match_id


@dataclass(frozen=True)
class Trial:
    """One candidate's match. If it is from before an interruption, its result has no record."""

    seed: str
    seat: int
    spec: MatchSpec
    result: MatchResult

    @property
    def place(self) -> float:
        return self.result.place(self.seat)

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
    """Each deal is a new one. Those that the journal has are not played again."""

    runner: Runner
    config: MatchConfig
    lineup: Lineup
    journal: Journal
    fast: bool
    deals: int = field(default=0, init=False)

    def play(self, deals: Sequence[Sequence[Mapping[str, Any]]]) -> Iterator[list[Trial]]:
        """Each deal's trials, in order. A deal is given as the params of its candidates."""
        dealt = [self._deal(self.deals + at, deal) for at, deal in enumerate(deals)]
        earlier = self.journal.earlier[self.deals : self.deals + len(deals)]
        specs = [spec for _, _, deal in dealt[len(earlier) :] for spec in deal]
        size = DEAL_SIZE // 2 if self.fast else 1
        blocks = (
            Block(
                self.deals * DEAL_SIZE + at,
                self.config,
                tuple(specs[at : at + size]),
                fast=self.fast,
            )
            for at in range(0, len(specs), size)
        )
        played = (each for _, results in play_in_order(self.runner, blocks) for each in results)
        for at, (seed, seat, deal) in enumerate(dealt):
            results = earlier[at] if at < len(earlier) else list(islice(played, len(deal)))
            if at >= len(earlier):
                self.journal.add(results)
            yield [Trial(seed, seat, *pair) for pair in zip(deal, results, strict=True)]
        self.deals += len(deals)

    def _deal(
        self, number: int, candidates: Sequence[Mapping[str, Any]]
    ) -> tuple[str, int, list[MatchSpec]]:
        seed, run = f"{self.journal.seed}/tune/{number}", seed_key(self.journal.run)
        table, seat = draw_table(self.lineup, seed_key(seed), number)
        specs = [
            MatchSpec(
                match_id(derive(run, number, at)),
                seed_key(seed),
                (*table[:seat], with_params(self.lineup.old, params), *table[seat:]),
            )
            for at, params in enumerate(candidates)
        ]
        return seed, seat, specs
