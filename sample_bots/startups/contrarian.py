"""Stays out of every fight: it buys what nobody else owns and dumps what they do.

The lesson: how to read the rivals' portfolios. It seldom pays, but a leader collects only from
other holders, so it seldom earns either.
"""

from arena_protocol import run
from arena_protocol.games.startups import Action, Company, Turn, View


def act(turn: Turn) -> Action:
    return max(turn.legal, key=lambda action: appeal(action, turn.view))


def appeal(action: Action, view: View) -> float:
    if action["kind"] == "draw":
        return -1
    if action["kind"] == "take":
        card = view["market"][action["slot"]]
        return card["coins"] - crowd(card["company"], view)
    if action["kind"] == "invest":
        return 1 - crowd(action["company"], view)
    return crowd(action["company"], view) - 1


def crowd(company: Company, view: View) -> int:
    """The shares of a company that rivals have on the table."""
    portfolios = view["portfolios"]
    return sum(held[company] for held in portfolios) - portfolios[view["seat"]][company]


if __name__ == "__main__":
    run(act)
