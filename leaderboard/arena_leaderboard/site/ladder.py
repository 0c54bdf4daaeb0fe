"""The figures behind the pages, worked out once for all bots."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from arena_leaderboard.profile import head_to_head, histories
from arena_leaderboard.ranking import standings
from arena_leaderboard.site.asset_files import file_stem
from arena_leaderboard.site.content import BotPage, SiteContent
from arena_leaderboard.site.plots import HeadToHead, HistoryPlot
from arena_leaderboard.standings import Standing

MAX_OPPONENTS = 60
"""On one bot's page: the nearest in rank. Without a bound, a site grows with the bots squared."""


@dataclass(frozen=True)
class Finishes:
    """How often a bot took each place at one table size, or else won, drew and lost."""

    seats: int
    counts: list[int]


class SiteRanking:
    def __init__(self, content: SiteContent) -> None:
        self.rows = content.standings
        self.is_duel = bool(self.rows) and all(row.duels for row in self.rows)
        self._results = results = content.results
        self._sizes = np.repeat(results.sizes, results.sizes)
        self._met = head_to_head(results)
        self._histories = histories(results)
        given = {(page.bot, page.version) for page in content.bot_pages}
        self.bot_pages = [*content.bot_pages] + [
            BotPage(file_stem(row.label), "", row.bot, row.version)
            for row in self.rows
            if (row.bot, row.version) not in given
        ]
        self.pages = {(each.bot, each.version): f"bots/{each.stem}.html" for each in self.bot_pages}
        rated = {row.id: row for row in self.rows}
        if self._histories.keys() - rated.keys():
            everyone = standings(results, content.entrants, all_versions=True)
            rated = {row.id: row for row in everyone} | rated
        self.rated = rated
        """Every version that has a rating, by id."""
        self._versions: dict[str, list[Standing]] = defaultdict(list)
        for row in sorted(rated.values(), key=lambda row: -row.version):
            self._versions[row.bot].append(row)

    def head_to_head(self, row: Standing, other: Standing) -> HeadToHead | None:
        met = self._met.get((row.id, other.id))
        return HeadToHead.of(met) if met else None

    def opponents(self, row: Standing) -> list[Standing]:
        met = [other for other in self.rows if (row.id, other.id) in self._met]
        nearest = sorted(met, key=lambda other: abs(other.rank - row.rank))[:MAX_OPPONENTS]
        return sorted(nearest, key=lambda other: other.rank)

    def history(self, row: Standing) -> HistoryPlot:
        return HistoryPlot.of(self._histories[row.id])

    def versions(self, row: Standing) -> list[Standing]:
        """The rated versions of this bot, newest first."""
        return self._versions[row.bot]

    def finishes(self, row: Standing) -> list[Finishes]:
        if row.duels:
            return [Finishes(2, list(row.duels))]
        own = self._results.players == row.id
        sizes, ranks = self._sizes[own], self._results.ranks[own]
        return [
            Finishes(size, np.bincount(ranks[sizes == size] - 1, minlength=size).tolist())
            for size in np.unique(sizes).tolist()
        ]
