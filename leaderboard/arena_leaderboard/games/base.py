"""How a game is shown to people. A game overrides what it likes, and the rest has a plain default.

A drawing gets only views, events and actions, so it cannot show a seat what that seat never knew.
"""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rich.console import Console, RenderableType

from arena_leaderboard.games.example import lists_by_seat
from arena_leaderboard.games.outline import deed, view_outline, without_observer
from arena_leaderboard.games.pieces import Cards, Grid, Seats
from arena_leaderboard.games.plain import PlainPicture
from arena_protocol.games import Game, load_game
from arena_protocol.games.base import Data
from arena_protocol.text import printable

PICTURE_LINES = 18
"""What the stepper leaves for a table on a screen of 24 lines. A taller one scrolls."""


@dataclass(frozen=True)
class Audience:
    names: Sequence[str]
    """By seat, distinct, and safe to print. They are never markup.

    From a bot's fault on, a replay calls its seat "stand-in for NAME".
    """
    lens: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """The match's options, which every seat knows."""
    rules_version: int = 1


def picture(audience: Audience, *parts: str | Grid | Cards | Seats) -> RenderableType:
    """Sentences and pieces, from the top. A Grid that comes last gets the rest beside it."""
    outlines = [printable(part) if isinstance(part, str) else part.outline() for part in parts]
    return PlainPicture({"parts": outlines}, audience.names)


class Drawing:
    """A game in words and in the terminal. A picture is plain text, or anything that rich draws."""

    lenses: Sequence[str] = ("standard",)
    """The ways to look at this game, in lower case. The first is the default."""

    _game: Game | None = None

    def retell(self, events: Sequence[Any], before: Any, view: Any) -> Sequence[Any]:
        """The events to show between two views of a watcher. `before` is None at the start."""
        return events

    def narrate(self, event: Any, audience: Audience) -> list[str]:
        """An event as plain sentences, one for each line. Empty if it is not worth a line."""
        seat = event.get("seat")
        if type(seat) is not int or not 0 <= seat < len(audience.names):
            return [deed(without_observer(event))]
        rest = {key: value for key, value in event.items() if key != "seat"}
        if rest.keys() == {"kind", "action"}:  # As the arena reports a move.
            if rest["action"] is None:
                return [f"{audience.names[seat]} makes a hidden move."]
            rest = rest["action"] if isinstance(rest["action"], dict) else rest
        return [f"{audience.names[seat]}: {deed(rest)}"]

    def describe(self, action: Any, view: Any, audience: Audience) -> str:
        """A legal action as a plain menu entry, for the seat whose view this is."""
        return deed(action)

    def describe_kind(self, kind: str, audience: Audience) -> str:
        """A kind of action in a few words, for the totals of a review."""
        return kind.replace("_", " ")

    def table(self, view: Any, audience: Audience) -> RenderableType:
        """The whole position, for 80 columns and `PICTURE_LINES` lines."""
        by_seat: dict[str, bool] = {}
        if self._game:
            game = load_game(self._game.name, audience.rules_version)
            by_seat = lists_by_seat(game, len(audience.names), audience.options)
        return PlainPicture(view_outline(view, audience.names, by_seat), audience.names)

    def scene(self, event: Any, audience: Audience) -> RenderableType | None:
        """A picture to show in place of `narrate` for a big event, such as a settlement."""
        return None

    def report(self, view: Any, audience: Audience) -> RenderableType:
        """How the match ended, from its last view."""
        return self.table(view, audience)

    def summary(self, events: Sequence[Any], view: Any, audience: Audience) -> list[str]:
        """Sentences that say what decided the match, from all its events and its last view."""
        return []

    def terms(self, audience: Audience) -> Sequence[tuple[str, str]]:
        """Each symbol, column and term of the pictures, with its meaning in plain text."""
        return ()

    def chapter(self, view: Any) -> str:
        """The stretch of play that a view is in, such as "Year 2". Replays jump by these.

        With none, they jump by the record's rounds, if it has several.
        """
        return ""


class Stage:
    """A game in the web viewer: JSON with every figure worked out, for its scripts to draw.

    By default, a picture is that of the drawing.
    """

    def __init__(self, drawing: Drawing) -> None:
        self._drawing = drawing

    def table(self, view: Any, events: Sequence[Any], audience: Audience) -> Data:
        """The position, and what the events that led to it should highlight."""
        return _for_the_web(self._drawing.table(view, audience))

    def scene(self, event: Any, audience: Audience) -> Data | None:
        """A picture to show in place of the table for a big event, such as a settlement."""
        scene = self._drawing.scene(event, audience)
        return None if scene is None else _for_the_web(scene)

    def report(self, view: Any, audience: Audience) -> Data:
        """How the match ended, from its last view."""
        return _for_the_web(self._drawing.report(view, audience))

    def standings(
        self, view: Any, events: Sequence[Any], audience: Audience
    ) -> Mapping[str, Sequence[float]]:
        """What the chart plots: for each measure, under its title, a number for each seat.

        Higher is better, and the titles stay the same through a match. With none, there is no
        chart. `events` are those of this step: a scene's own event comes last.
        """
        return {}

    def view_at_scene(self, view: Any, so_far: Sequence[Any], later: Sequence[Any]) -> Any:
        """The view that `standings` gets at a scene. `view` is from the end of the whole move.

        `so_far` are the match's events up to the scene's own, and `later` the rest of the move's.
        """
        return view

    def hidden(self, view: Any) -> object:
        """Lets watchers share most of the work, in a game in which nearly all is public.

        If it is not None, their chapters and standings are taken to be equal, and their tables to
        differ only in the entry "hidden", which is this.
        """
        return None

    def reveals(self, events: Sequence[Any]) -> bool:
        """Whether `hidden` may have changed for a watcher that was told these events."""
        return True


def _for_the_web(picture: RenderableType) -> Data:
    if isinstance(picture, PlainPicture):
        return {"outline": picture.outline}
    if isinstance(picture, str):
        return {"outline": {"lines": printable(picture, multiline=True).splitlines()}}
    console = Console(file=io.StringIO(), width=80, height=24, markup=False, highlight=False)
    lines = []
    for line in console.render_lines(picture, pad=False):
        runs = []
        for text, style, _ in line:
            colours = (style.color, style.bgcolor) if style else (None, None)
            hexes = [c.get_truecolor().hex if c and not c.is_default else "" for c in colours]
            look = [name for name in ("bold", "dim", "reverse") if getattr(style, name, False)]
            runs.append([printable(text), *hexes, look])
        lines.append(runs)
    return {"outline": {"runs": lines}}


def load_drawing(game: str) -> Drawing:
    """That of the game's newest rules, which draws every version."""
    rules = load_game(game)
    found = import_module(rules.drawing).DRAWING if rules.drawing else Drawing()
    drawing: Drawing = found(rules) if callable(found) else found
    drawing._game = rules
    return drawing


def web_package(game: str) -> str | None:
    name = load_game(game).drawing
    is_package = name and hasattr(import_module(name), "__path__")
    return f"{name}.web" if is_package and find_spec(f"{name}.web") else None


def load_stage(game: str) -> Stage:
    web = web_package(game)
    stage: Stage | None = getattr(import_module(web), "STAGE", None) if web else None
    return stage or Stage(load_drawing(game))
