"""Piles up whatever it already has most of, whatever the others are doing.

The lesson: the hand counts at the end of the round, just as the portfolio does.
"""

from arena_protocol import run
from arena_protocol.games.startups import Action, Company, Turn, View


def act(turn: Turn) -> Action:
    return max(turn.legal, key=lambda action: appeal(action, turn.view))


def appeal(action: Action, view: View) -> float:
    if action["kind"] == "draw":
        return 1.5  # Better than a second share of something, worse than a third.
    if action["kind"] == "take":
        return shares(view["market"][action["slot"]]["company"], view)
    if action["kind"] == "invest":
        return shares(action["company"], view)
    return 0  # A collector parts with nothing.


def shares(company: Company, view: View) -> int:
    return view["portfolios"][view["seat"]][company] + view["hand"].count(company)


if __name__ == "__main__":
    run(act)
