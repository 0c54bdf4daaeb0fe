"""What poker and hearts share: a hand is read from the watcher's own text, and told from that.

A seat's events hold only its own moves. Its text has the public ones, until the hand is over.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rich.console import RenderableType

from arena_leaderboard.games import Audience, Cards, Drawing, Seats, listed, picture

_OVER = "The hand is over. At its end, a seat is told only the scores."

Line = tuple[int | None, str]
"""A position and what it does, or None and a whole sentence."""


@dataclass
class Hand:
    """As far as the watcher knows it. All is by position, which is OpenSpiel's player."""

    story: dict[object, Line] = field(default_factory=dict)
    """In order. A line keeps its key as the hand goes on."""
    columns: dict[str, Sequence[object]] = field(default_factory=dict)
    middle: list[Cards] = field(default_factory=list)
    status: str = ""
    acting: int | None = None
    ending: list[Line] = field(default_factory=list)


def own_text(view: Any) -> tuple[str, int | None]:
    """The watcher's text, and its position. The observer has none."""
    position = view.get("position", view.get("seat"))
    return view["observation" if position is None else "information_state"], position


class CardGame(Drawing):
    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = parameters
        self.players: int = parameters.get("players", 4)

    def read(self, text: str, position: int | None, action: Any = None) -> Hand:
        """From the text of that position, or of the observer. `action` is played after it."""
        raise NotImplementedError

    def side(self, position: int) -> str:
        return ""

    def sides(self) -> dict[str, Sequence[object]]:
        return {}

    def result(self, score: float) -> str:
        return f"{score:+.4g}" if score else "0"

    def hand(self, view: Any, action: Any = None) -> Hand:
        text, position = own_text(view)
        if not text:
            return Hand(status=_OVER)
        return self.read(text, position, action)

    def retell(self, events: Sequence[Any], before: Any, view: Any) -> Sequence[Any]:
        told = set(self.hand(before).story) if before else set()
        news: list[Any] = []

        def tell(view: Any, action: Any = None) -> None:
            story = self.hand(view, action).story
            for key in [key for key in story if key not in told]:
                news.append({"kind": "line", "line": story[key], "hand": view.get("hand", 0)})
            told.update(story)

        # No view shows the move that ends a hand, so that is played on the view before it.
        action = next((event["action"] for event in events if event["kind"] == "move"), None)
        for event in events:
            if event["kind"] == "hand_end" and before:
                tell(before, action)
                is_shown = view["hand"] != event["hand"]
                news.append({**event, "last": (before, action) if is_shown else None})
            elif event["kind"] == "hand":
                news.append(event)
                told.clear()
        if "returns" in view and before:
            tell(before, action)
            news.append({"kind": "hand_end", "scores": view["returns"], "last": None})
        else:
            tell(view)
        return news

    def narrate(self, event: Any, audience: Audience) -> list[str]:
        if event["kind"] == "line":
            return [self._sentence(event["line"], event["hand"], audience)]
        if event["kind"] == "hand_end":
            scores = zip(audience.names, map(self.result, event["scores"]), strict=True)
            return [f"The hand ends: {listed([' '.join(each) for each in scores])}."]
        return [f"{event['text']}."] if event["kind"] == "hand" else []

    def scene(self, event: Any, audience: Audience) -> RenderableType | None:
        """The end of a hand, since the next view is already that of a new deal."""
        if not event.get("last"):
            return None
        view, action = event["last"]
        scores = {"Result": list(map(self.result, event["scores"]))}
        hand = self.hand(view, action)
        if hand.acting is not None:  # Another seat ended it, with a move that this one never saw.
            hand = Hand(status=_OVER)
        return self._picture(hand, view, scores, audience)

    def table(self, view: Any, audience: Audience) -> RenderableType:
        scores: dict[str, Sequence[object]] = {}
        if "totals" in view:
            scores["Total"] = [round(total, 2) for total in view["totals"]]
        elif "returns" in view:
            scores["Result"] = list(map(self.result, view["returns"]))
        return self._picture(self.hand(view), view, scores, audience)

    def chapter(self, view: Any) -> str:
        return f"Hand {view['hand'] + 1}" if "hand" in view else ""

    def _picture(
        self, hand: Hand, view: Any, scores: Mapping[str, Sequence[object]], audience: Audience
    ) -> RenderableType:
        number = view.get("hand", 0)
        positions = [(seat - number) % self.players for seat in range(self.players)]
        columns = {
            heading: [column[position] for position in positions]
            for heading, column in (self.sides() | hand.columns).items()
        }
        acting = None if hand.acting is None else positions.index(hand.acting)
        status = [f"Hand {number + 1} of {view['hands']}."] if "hand" in view else []
        status += [hand.status, *(self._sentence(line, number, audience) for line in hand.ending)]
        seats = Seats({**columns, **scores}, acting)
        return picture(audience, " ".join(filter(None, status)), *hand.middle, seats)

    def _sentence(self, line: Line, hand: int, audience: Audience) -> str:
        position, words = line
        if position is None:
            return words
        name, side = audience.names[(position + hand) % self.players], self.side(position)
        return f"{name} ({side}) {words}." if side else f"{name} {words}."
