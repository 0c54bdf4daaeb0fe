"""Many hands in one match. Each is a fresh deal, and every seat takes each position in turn."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from random import Random
from typing import Any, Self

from arena_protocol.games import OBSERVER, State
from arena_protocol.games.openspiel.state import SpielState
from arena_protocol.scoring import total_scores


class Hands(State):
    """`deal` makes a hand from its index. `totals` and `start` take a match up in the middle."""

    def __init__(
        self,
        hands: int,
        totals: Sequence[float],
        deal: Callable[[int], SpielState],
        start: tuple[int, SpielState] | None = None,
    ) -> None:
        self._hands, self._totals, self._deal = hands, list(totals), deal
        self._players = len(totals)
        self._endings: list[dict[str, Any]] = []
        self._is_fresh = False
        """Whether the last move ended a hand, and nobody has moved in the next."""
        self._inboxes: list[list[dict[str, Any]]] = [[] for _ in range(self._players + 1)]
        self._begin(*(start or (0, deal(0))))

    @property
    def spiel(self) -> Any:
        return self._hand.spiel

    def legal(self) -> list[dict[str, Any]]:
        return self._hand.legal()

    def check(self, action: object) -> Mapping[str, Any]:
        return self._hand.check(action)

    def apply(self, action: Any) -> None:
        self._hand.apply(action)
        self._pass_on()
        self._is_fresh = self.to_act is None
        if self.to_act is None:
            self._end_hand()
            if self.round + 1 < self._hands:
                self._begin(self.round + 1, self._deal(self.round + 1))

    def view(self, seat: int) -> dict[str, Any]:
        match = {"hand": self.round, "hands": self._hands, "totals": self.scores()}
        if seat == OBSERVER:
            view = self._hand.view(seat) | {"positions": self._positions()}
        else:
            view = self._hand.view(position := self._positions()[seat])
            view |= {"seat": seat, "position": position}
        view.pop("returns", None)  # Of the last hand alone, and by position.
        return view | match

    def news(self, seat: int) -> list[dict[str, Any]]:
        events, self._inboxes[seat] = self._inboxes[seat], []
        return events

    def scores(self) -> list[float]:
        return [int(each) if each % 1 == 0 else each for each in self._totals]

    def outcome(self) -> list[dict[str, Any]]:
        return self._endings

    def copy(self) -> Self:
        twin = copy(self)
        twin._hand, twin._endings = self._hand.copy(), self._endings[:]
        twin._inboxes = [inbox[:] for inbox in self._inboxes]
        return twin

    def _finish_at_random(self, rng: Random) -> int:
        """For `arena review`. No move changes a later hand, so the match ends with this one."""
        self.to_act = None
        if self._is_fresh:
            return 0
        steps = self._hand._finish_at_random(rng)
        self._end_hand()
        return steps

    def _positions(self) -> list[int]:
        return [(seat - self.round) % self._players for seat in range(self._players)]

    def _seat(self, position: int) -> int:
        return (position + self.round) % self._players

    def _begin(self, index: int, hand: SpielState) -> None:
        self.round, self._hand = index, hand
        text = f"Hand {index + 1} of {self._hands} begins"
        self._tell({"kind": "hand", "hand": index, "positions": self._positions(), "text": text})
        self._pass_on()

    def _pass_on(self) -> None:
        """The hand's events and turn, from positions to seats."""
        for seat, position in (*enumerate(self._positions()), (OBSERVER, OBSERVER)):
            self._inboxes[seat] += (
                event | {"seat": self._seat(event["seat"])} if "seat" in event else event
                for event in self._hand.news(position)
            )
        self.to_act = None if self._hand.to_act is None else self._seat(self._hand.to_act)

    def _end_hand(self) -> None:
        (ending,) = self._hand.outcome()
        scores = [ending["scores"][position] for position in self._positions()]
        order = sorted(range(self._players), key=lambda seat: -scores[seat])
        first = self._seat(ending["first"])
        self._endings.append(ending | {"first": first, "scores": scores, "order": order})
        self._totals = total_scores([self._totals, scores])
        text = f"Hand {self.round + 1} ends. Scores by seat: {scores}"
        self._tell({"kind": "hand_end", "hand": self.round, "scores": scores, "text": text})

    def _tell(self, event: dict[str, Any]) -> None:
        for inbox in self._inboxes:
            inbox.append(event)
