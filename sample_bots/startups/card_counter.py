"""Counts the cards that it has not seen, and prices every move in points.

The lesson: `unseen` and `view["known"]` say where a company's other shares can still be. From
them comes a chance of leading it, and from that the worth of one share more or less.
"""

from math import exp

from arena_protocol import run
from arena_protocol.games.startups import COMPANIES, Action, Company, Turn, View, unseen

REMOVED_CARDS = 5
# These weights, and those in `change`, are rough: a good place to start improving.
FEE = 1.8  # A coin paid to draw is lost, and then a rival picks it up.
COIN = 1.2  # A coin in hand also pays for a draw.
DRAWING = 1.6  # A drawn card stays secret, and leaves every discard open.
PAYING = 1.7  # A share that loses costs a point, and also enriches a rival.


def act(turn: Turn) -> Action:
    view = turn.view
    hidden = unseen(view)
    # What this seat would gain by one share more of each company, or by one less.
    step = 1 if view["phase"] == "take" else -1
    gain = {company: change(company, step, hidden, view) for company in COMPANIES}

    def points(action: Action) -> float:
        if action["kind"] == "draw":
            # A card that hurts can go straight to the market, so only good draws count.
            luck = sum(count * max(gain[company], 0) for company, count in hidden.items())
            return DRAWING * luck / sum(hidden.values()) - FEE * (len(turn.legal) - 1)
        if action["kind"] == "take":
            card = view["market"][action["slot"]]
            return gain[card["company"]] + COIN * card["coins"]
        if action["kind"] == "discard":
            return gain[action["company"]]
        # Investing changes no holding. Show the best company, and keep the others to discard.
        return -0.01 * gain[action["company"]]

    best = max(turn.legal, key=points)
    if best["kind"] == "discard":
        turn.note(f"worth {points(best):+.1f} points")  # Replays show this beside the move.
    return best


def change(company: Company, step: int, hidden: dict[Company, int], view: View) -> float:
    """The expected points from holding `step` more shares of a company."""
    rivals = [
        portfolio[company] + known.count(company)
        for portfolio, known in zip(view["portfolios"], view["known"], strict=True)
    ]
    del rivals[view["seat"]]
    mine = view["portfolios"][view["seat"]][company] + view["hand"].count(company)
    # Some unseen cards left the round at the start. The others may yet reach a rival.
    to_come = hidden[company] * (1 - REMOVED_CARDS / sum(hidden.values()))
    best_rival = max(rivals) + to_come * (0.3 + 0.5 / len(rivals))
    prize = 3 * (sum(rivals) + to_come * 0.75)
    doubt = 0.4 + 0.13 * to_come

    def worth(shares: int) -> float:
        leading = 1 / (1 + exp((best_rival + 0.2 - shares) / doubt)) if shares else 0
        return leading * prize - (1 - leading) * PAYING * shares

    return worth(mine + step) - worth(mine)


if __name__ == "__main__":
    run(act)
