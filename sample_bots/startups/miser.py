"""Thinks only of coins, and never looks at who leads a company.

The lesson: how to read the market, and the two decisions of a turn.
"""

from arena_protocol import run
from arena_protocol.games.startups import Action, Turn


def act(turn: Turn) -> Action:
    if turn.view["phase"] == "take":
        return max(turn.legal, key=lambda action: coins_from(action, turn))
    # A share may cost a coin at the end of the round, so be rid of one if the rules allow.
    discards = [action for action in turn.legal if action["kind"] == "discard"]
    return turn.random.choice(discards or turn.legal)


def coins_from(action: Action, turn: Turn) -> int:
    if action["kind"] == "take":
        return turn.view["market"][action["slot"]]["coins"]
    # Drawing costs a coin for each card that could have been taken.
    return -(len(turn.legal) - 1)


if __name__ == "__main__":
    run(act)
