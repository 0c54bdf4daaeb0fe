"""Fund as pictures for the replay viewer. Every amount is already in the words of the lens."""

from collections.abc import Sequence

from arena_leaderboard.games.base import Audience, Stage
from arena_leaderboard.games.fund.figures import LENSES
from arena_leaderboard.games.fund.web import board, shows
from arena_protocol.games.base import Data
from arena_protocol.games.fund import Event, View


class FundStage:
    def table(self, view: View, events: Sequence[Event], audience: Audience) -> Data:
        return board.position(view, events, audience.names, LENSES[audience.lens])

    def scene(self, event: Event, audience: Audience) -> Data | None:
        if event["kind"] == "growth":
            return shows.growth(event, LENSES[audience.lens])
        if event["kind"] == "accounts":
            return shows.accounts(event, LENSES[audience.lens])
        return None

    def report(self, view: View, audience: Audience) -> Data:
        return shows.report(view, LENSES[audience.lens])


STAGE: Stage = FundStage()
