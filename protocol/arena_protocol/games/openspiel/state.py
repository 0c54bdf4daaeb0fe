"""A match of an OpenSpiel game. Chance nodes are played at once, so a seat is always to act."""

from collections.abc import Mapping, Sequence
from copy import copy
from random import Random
from typing import Any, Self

from arena_protocol.games import OBSERVER, ChanceError, State
from arena_protocol.games.openspiel.views import Viewer


class SpielState(State):
    """`chance` is a generator to draw from, or the outcomes of a record."""

    def __init__(self, spiel: Any, viewer: Viewer, chance: Random | list[int]) -> None:
        self.spiel = spiel
        self._viewer, self._chance = viewer, chance
        self._outcomes: list[int] = []
        self._events: list[dict[str, Any]] = []
        self._events_read: dict[int, int] = {}
        self._run_on()
        self._first = self.to_act or 0

    def legal(self) -> list[dict[str, Any]]:
        return [self._action(each) for each in self.spiel.legal_actions()]

    def check(self, action: object) -> Mapping[str, Any]:
        """The text may be left out: a search knows only the id."""
        if isinstance(action, dict) and action.get("kind") == "play":
            given = action.get("id")
            if type(given) is int and given in self.spiel.legal_actions():
                own = self._action(given)
                if action.get("text", own["text"]) == own["text"]:
                    return own
        return super().check(action)

    def apply(self, action: Any) -> None:
        self._events.append({"kind": "move", "seat": self.to_act, "action": action})
        self.spiel.apply_action(action["id"])
        self._run_on()

    def view(self, seat: int) -> dict[str, Any]:
        view = self._viewer.view(self.spiel, seat)
        return view if self.to_act is not None else {**view, "returns": self.scores()}

    def news(self, seat: int) -> list[dict[str, Any]]:
        events = self._events[self._events_read.get(seat, 0) :]
        self._events_read[seat] = len(self._events)
        if seat == OBSERVER or not self._viewer.hides:
            return events
        # Even that another seat has moved can be a secret, as a blocked move is in dark hex.
        return [event for event in events if event.get("seat") == seat]

    def scores(self) -> list[float]:
        # Sums of rewards differ in their last digits, which must not break a tie.
        rounded = [round(float(each), 9) for each in self.spiel.returns()]
        return [int(each) if each.is_integer() else each for each in rounded]

    def outcome(self) -> list[dict[str, Any]]:
        scores = self.scores()
        order = sorted(range(len(scores)), key=lambda seat: -scores[seat])
        return [{"first": self._first, "scores": scores, "order": order, "chance": self._outcomes}]

    def copy(self) -> Self:
        twin = copy(self)
        twin.spiel, twin._chance = self.spiel.clone(), copy(self._chance)
        twin._outcomes, twin._events = self._outcomes[:], self._events[:]
        twin._events_read = dict(self._events_read)
        return twin

    def _finish_at_random(self, rng: Random) -> int:
        """For `arena review`: no text is made for the moves. Returns a measure of the work."""
        spiel, steps = self.spiel, 0
        while not spiel.is_terminal():
            if spiel.is_chance_node():
                outcomes, weights = zip(*spiel.chance_outcomes(), strict=True)
                spiel.apply_action(rng.choices(outcomes, weights)[0])
                steps += 10
            else:
                legal = spiel.legal_actions()
                spiel.apply_action(legal[int(rng.random() * len(legal))])
                steps += 4 + len(legal) // 4
        self.to_act = None
        return steps

    def _action(self, action_id: int) -> dict[str, Any]:
        return self._viewer.action(self.spiel, self.spiel.current_player(), action_id)

    def _run_on(self) -> None:
        while self.spiel.is_chance_node():
            outcome = int(self._draw(*zip(*self.spiel.chance_outcomes(), strict=True)))
            self._outcomes.append(outcome)
            self._events.append({**self._action(outcome), "kind": "chance"})
            self.spiel.apply_action(outcome)
        self.to_act = None if self.spiel.is_terminal() else int(self.spiel.current_player())

    def _draw(self, outcomes: Sequence[int], weights: Sequence[float]) -> int:
        if isinstance(self._chance, Random):
            return self._chance.choices(outcomes, weights)[0]
        index = len(self._outcomes)
        if index == len(self._chance):
            raise ChanceError(f"its {index} chance outcomes are too few")
        outcome = self._chance[index]
        if outcome not in outcomes or not weights[outcomes.index(outcome)]:
            raise ChanceError(f"chance outcome {index + 1} is impossible")
        return outcome
