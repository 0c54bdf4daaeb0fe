"""How Fund is shown to people, through three lenses."""

from collections.abc import Sequence

from rich.console import RenderableType

from arena_leaderboard.games import Audience, Drawing
from arena_leaderboard.games.fund import board, shows, words
from arena_leaderboard.games.fund.figures import LENSES
from arena_leaderboard.games.fund.terms import terminal_terms
from arena_protocol.games.fund import Action, Event, View


class FundDrawing(Drawing):
    lenses = tuple(LENSES)

    def narrate(self, event: Event, audience: Audience) -> list[str]:
        return words.narrate(event, audience.names, LENSES[audience.lens])

    def describe(self, action: Action, view: View, audience: Audience) -> str:
        return words.describe(action, view, audience.names, LENSES[audience.lens])

    def describe_kind(self, kind: str, audience: Audience) -> str:
        return words.describe_kind(kind, LENSES[audience.lens])

    def table(self, view: View, audience: Audience) -> RenderableType:
        return board.Position(view, audience.names, LENSES[audience.lens])

    def scene(self, event: Event, audience: Audience) -> RenderableType | None:
        if event["kind"] == "growth":
            return shows.growth(event, audience.names, LENSES[audience.lens])
        if event["kind"] == "accounts":
            return shows.accounts(event, audience.names, LENSES[audience.lens])
        return None

    def summary(self, events: Sequence[Event], view: View, audience: Audience) -> list[str]:
        return words.summary(events, view, audience.names, LENSES[audience.lens])

    def terms(self, audience: Audience) -> Sequence[tuple[str, str]]:
        return terminal_terms(LENSES[audience.lens])

    def chapter(self, view: View) -> str:
        return f"Year {view['year']}"

    def report(self, view: View, audience: Audience) -> RenderableType:
        return shows.report(view, audience.names, LENSES[audience.lens])


DRAWING = FundDrawing()
