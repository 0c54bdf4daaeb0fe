"""Fights for the companies that it can win, and walks away from the rest.

The lesson: only the lead matters. It compares its shares with the best rival's on the table,
and gives no thought to the cards that it cannot see.
"""

from arena_protocol import run
from arena_protocol.games.startups import Action, Company, Turn, View

SHARE_IN_COINS = 2


def act(turn: Turn) -> Action:
    return max(turn.legal, key=lambda action: appeal(action, turn))


def appeal(action: Action, turn: Turn) -> float:
    view = turn.view
    if action["kind"] == "draw":
        return -(len(turn.legal) - 1)  # A coin for each card that could have been taken.
    if action["kind"] == "take":
        card = view["market"][action["slot"]]
        contested = lead(card["company"], view) >= 0
        return card["coins"] + (SHARE_IN_COINS if contested else -SHARE_IN_COINS)
    if action["kind"] == "invest":
        return min(lead(action["company"], view), 1)
    return -lead(action["company"], view)


def lead(company: Company, view: View) -> int:
    """How far this seat, with its hand, is ahead of the best rival. Below zero it is behind."""
    shown = [portfolio[company] for portfolio in view["portfolios"]]
    mine = shown.pop(view["seat"]) + view["hand"].count(company)
    return mine - max(shown)


if __name__ == "__main__":
    run(act)
