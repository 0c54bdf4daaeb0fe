"""Any game in words: its own description, and its view, events and actions as they are."""

import json
from typing import Any

from arena_protocol import Turn
from arena_protocol.games import load_game
from arena_protocol.games.openspiel.rules import rules_of

RECENT_EVENTS = 20


def rules(turn: Turn[Any, Any, Any]) -> str:
    if is_openspiel(turn):  # Its library is large, so it is not loaded.
        title = turn.game.partition(":")[2] + ", by the rules of OpenSpiel"
        # The model answers with a number from the list of moves, which is not the action's id.
        description = rules_of(turn.game).partition("The id of an action")[0]
        aim = "Play for the highest return: a win, or as high a score as you can."
    else:
        game = load_game(turn.game, turn.rules_version)
        title, description = game.title, game.description
        aim = "Finish in as good a place as you can."
        if game.objective == "score":
            aim = f"Score as many {game.score_unit} as you can. Your place does not matter."
    options = f"Options: {text(turn.options)}" if turn.options else ""
    parts = f"You play {title}, at a table of {turn.players}. {aim}", description.strip(), options
    return "\n\n".join(filter(None, parts))


def position(turn: Turn[Any, Any, Any]) -> str:
    lines = [f"You are seat {turn.seat}. Seats count from 0."]
    if turn.history:
        lines += ["The latest events, oldest first:", *map(text, turn.history[-RECENT_EVENTS:])]
    lines.append("What you see now:")
    for key, value in turn.view.items():
        if is_openspiel(turn) and key == "history":  # Bare numbers, which the events spell out.
            continue
        shown = text(value)
        lines.append(f"{key}:\n{shown.rstrip()}" if "\n" in shown else f"{key}: {shown}")
    return "\n".join(lines)


def move(turn: Turn[Any, Any, Any], action: Any) -> str:
    if is_openspiel(turn):
        return text(action["text"])
    rest = [f"{key}={text(value)}" for key, value in action.items() if key != "kind"]
    return " ".join([action["kind"], *rest])


def is_openspiel(turn: Turn[Any, Any, Any]) -> bool:
    return turn.game.startswith("openspiel:")


def text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=repr)
