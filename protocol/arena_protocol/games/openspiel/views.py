"""What a seat is shown of an OpenSpiel state, and the states and numbers that a view gives back."""

import re
from collections.abc import Callable, Mapping
from random import Random
from typing import Any

import pyspiel

from arena_protocol.games import OBSERVER
from arena_protocol.games.base import Encoding

MAX_INFORMATION_CHARS = 4096

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LEAKS = {
    # The count of moves since a capture or a pawn move tells what kind of move the other made.
    "dark_chess": (r" \d+(?= \d+$)", " 0"),
    # The count of all moves tells how many of the seat's stones the other has found.
    "dark_hex": (r"(?m)^\d+\n", ""),
    # A draw is written as a question to player -3, with the card.
    "go_fish": (r"asked -3 for \d+ \w+ 1", "drew"),
    # Between hands it shows every card, also after a fold.
    "repeated_leduc_poker": (r"(?m)^Cards .*\n", ""),
}
"""What a game's own texts give away, and what takes its place."""
_ACTION_LEAKS = {"dark_chess": "+#"}
"""A move marked as check would tell where the unseen king stands."""
CLUES = {
    "kuhn_poker": (r"^\d+", r"[pb]+"),
    "python_kuhn_poker": (r"card:\d", r"(?<= )[pb]+$"),
    "leduc_poker": (r"Private: \d+\]", r"Public: \d+\]", r"Round1: [\d ]*", r"Round2: [\d ]*"),
    "universal_poker": (r"Private: \w*", r"Public: \w*", r"Sequences: [\w|]*"),
    "liars_dice": (r"^\d+", r" .*"),
    "first_sealed_auction": (r"val \d+",),
}
"""The parts of a game's information state that only ever grow at their end."""
OBSERVED = {"python_iterated_prisoners_dilemma"}
"""They have an observation for each player, though their type says that they have none."""
_ATTEMPTS = 10_000


class Viewer:
    """`kind` is the type of the game as it is played, so after the turn-based wrapper."""

    def __init__(self, kind: Any, name: str, is_drawn: bool = False) -> None:
        self._is_drawn = is_drawn
        self.hides: bool = kind.information != pyspiel.GameType.Information.PERFECT_INFORMATION
        self._observes = kind.provides_observation_string or name in OBSERVED
        self._recalls = kind.provides_information_state_string
        self._leak, self._action_leak = _LEAKS.get(name), _ACTION_LEAKS.get(name, "")

    def view(self, state: Any, seat: int) -> dict[str, Any]:
        if seat == OBSERVER:
            # A board's drawing takes the last move from the history.
            history = {"history": state.history()} if self._is_drawn and not self.hides else {}
            return {"observation": _COLOUR.sub("", str(state)), **history}
        if not self.hides:
            # The history is shorter than any information state, and tells as much.
            text = state.observation_string(seat) if self._observes else str(state)
            return {"seat": seat, "observation": _COLOUR.sub("", text), "history": state.history()}
        observation = recalled = ""
        # At the end, many games show every player the whole deal and all that was passed or bid.
        if not state.is_terminal():
            if self._observes:
                observation = self._cut(state.observation_string(seat))
            if self._recalls:
                recalled = self._cut(state.information_state_string(seat))[-MAX_INFORMATION_CHARS:]
        return {"seat": seat, "observation": observation, "information_state": recalled}

    def action(self, state: Any, seat: int, action_id: int) -> dict[str, Any]:
        text = state.action_to_string(seat, action_id).rstrip(self._action_leak)
        return {"kind": "play", "id": int(action_id), "text": text}

    def _cut(self, text: str) -> str:
        return re.sub(*self._leak, text) if self._leak else text


def replay(game: Any, view: Mapping[str, Any]) -> Any:
    state = game.new_initial_state()
    for action in view["history"]:
        state.apply_action(action)
    return state


def chess_draw(fen: str) -> str:
    """Why a match that ended in this position is a draw."""
    board, side, _, passed, clock, _ = fen.split()
    afresh = pyspiel.load_game("chess").new_initial_state(f"{board} {side} - {passed} 0 1")
    if afresh.is_terminal():
        return "material" if afresh.board().has_legal_moves() else "stalemate"
    return "fifty" if int(clock) >= 100 else "repetition"


def guess(game: Any, name: str, view: Mapping[str, Any], random: Random) -> Any:
    """Play from the start at random, taking only steps that the seat's text does not rule out.

    OpenSpiel's own resampling cannot serve. It starts from the true state, which a bot must not
    have, and in some games its result keeps secrets of that state, such as the cards not dealt.
    """
    seat, wanted = view.get("position", view["seat"]), view["information_state"]

    def clues(text: str) -> list[str]:
        return [found[0] if (found := re.search(clue, text)) else "" for clue in CLUES[name]]

    known = clues(wanted)

    def fits(state: Any) -> bool:
        return not state.is_terminal() and all(
            map(str.startswith, known, clues(state.information_state_string(seat)))
        )

    for _ in range(_ATTEMPTS):  # An attempt fails if it deals another seat a card that shows later.
        state = game.new_initial_state()
        while state is not None:
            if state.current_player() == seat and state.information_state_string(seat) == wanted:
                return state
            actions = state.legal_actions()
            random.shuffle(actions)
            state = next(filter(fits, map(state.child, actions)), None)
    raise ValueError(f"No deal of {name} agrees with {wanted!r}.")


def encoding_of(game: Any) -> Callable[[int, object], Encoding] | None:
    """For a game that hides nothing: OpenSpiel's own tensor."""
    if not game.get_type().provides_observation_tensor:
        return None

    def features(view: Mapping[str, Any]) -> list[float]:
        seat = view.get("position", view["seat"])
        # Many of the tensors are the same for all seats, so they do not say which one this is.
        seats = [float(each == seat) for each in range(game.num_players())]
        return [*replay(game, view).observation_tensor(seat), *seats]

    return lambda players, options: Encoding(
        size=game.observation_tensor_size() + players,
        actions=game.num_distinct_actions(),
        features=features,
        number=lambda view, action: action["id"],
    )
