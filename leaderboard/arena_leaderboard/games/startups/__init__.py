"""Startups, drawn for people."""

from collections.abc import Sequence

from rich.console import RenderableType

from arena_leaderboard.games import Audience, Drawing
from arena_leaderboard.games.startups import words
from arena_leaderboard.games.startups.pictures import FinalStandings, Position, Settlement
from arena_protocol.games.startups import Action, Event, View


class StartupsDrawing(Drawing):
    def narrate(self, event: Event, audience: Audience) -> list[str]:
        return words.narrate(event, audience.names)

    def describe(self, action: Action, view: View, audience: Audience) -> str:
        return words.describe(action, view)

    def table(self, view: View, audience: Audience) -> RenderableType:
        return Position(view, audience.names)

    def scene(self, event: Event, audience: Audience) -> RenderableType | None:
        return Settlement(event, audience) if event["kind"] == "round_end" else None

    def terms(self, audience: Audience) -> Sequence[tuple[str, str]]:
        return words.terms(audience.options["payment"], audience.options["rounds"])

    def chapter(self, view: View) -> str:
        return f"Round {view['round'] + 1}"

    def report(self, view: View, audience: Audience) -> RenderableType:
        return FinalStandings(view, audience.names)


DRAWING = StartupsDrawing()
