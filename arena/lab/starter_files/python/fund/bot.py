"""A first bot for Fund. It scores each legal move, and plays the best."""

from arena_protocol import run
from arena_protocol.games.fund import Action, Turn, View


def act(turn: Turn) -> Action:
    # turn.random is seeded for the match, so `arena debug` can repeat what you did.
    turn.random.shuffle(turn.legal)
    best = max(turn.legal, key=lambda action: score(action, turn.view))
    # A note shows beside the move in `arena replay`, as does anything that you print.
    turn.note(f"score {score(best, turn.view)}")
    return best


def score(action: Action, view: View) -> float:
    """How good a move looks. The view is all that your seat may know."""
    if action["kind"] == "buy":
        # A startup needs years to grow, so buy shares only while there is time.
        return action["shares"] * (view["years"] - view["year"] - 1)
    if action["kind"] in ("buy_shop", "claim"):
        return 1
    return 0 if action["kind"] in ("pass", "refuse") else -1


if __name__ == "__main__":
    run(act)
