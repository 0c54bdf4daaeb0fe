"""A first bot for Startups. It scores each legal move, and plays the best."""

from arena_protocol import run
from arena_protocol.games.startups import Action, Company, Turn, View


def act(turn: Turn) -> Action:
    # A turn is two decisions: draw or take a card, then invest or discard one.
    # turn.random is seeded for the match, so `arena debug` can repeat what you did.
    turn.random.shuffle(turn.legal)
    best = max(turn.legal, key=lambda action: score(action, turn.view))
    # A note shows beside the move in `arena replay`, as does anything that you print.
    turn.note(f"score {score(best, turn.view)}")
    return best


def score(action: Action, view: View) -> float:
    """How good a move looks. The view is all that your seat may know."""
    if action["kind"] == "take":
        return view["market"][action["slot"]]["coins"]
    if action["kind"] == "invest":
        return shares(action["company"], view)
    return 0


def shares(company: Company, view: View) -> int:
    # Whoever has most shares of a company is paid by its other holders. Your hand counts too.
    return view["portfolios"][view["seat"]][company] + view["hand"].count(company)


if __name__ == "__main__":
    run(act)
