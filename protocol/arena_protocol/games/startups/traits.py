"""Facts about a move, in which `arena review --bot` names a bot's habits."""

from arena_protocol.games import Traits
from arena_protocol.games.startups.sampling import unseen
from arena_protocol.games.startups.types import CARDS, Action, Company, View


def traits(view: View, action: Action) -> Traits:
    seat = view["seat"]
    position = {"cards in the deck": view["deck"], "your coins": view["coins"][seat]}
    if action["kind"] == "draw":
        fee = sum(view["chips"][card["company"]] != seat for card in view["market"])
        return {"fee for the draw": fee, **position}
    if action["kind"] == "take":
        card = view["market"][action["slot"]]
        return {"coins on the card": card["coins"], **_company(view, card["company"]), **position}
    return {**_company(view, action["company"]), **position}


def _company(view: View, company: Company) -> Traits:
    """Shares count with the hand, as far as the seat knows it."""
    seat, in_hand = view["seat"], view["hand"].count(company)
    rivals = [
        portfolio[company] + known.count(company)
        for portfolio, known in zip(view["portfolios"], view["known"], strict=True)
    ]
    del rivals[seat]
    own = view["portfolios"][seat][company] + in_hand
    return {
        "your lead in the company": own - max(rivals),
        "your shares of the company": own,
        "rivals' shares of the company": sum(rivals),
        "cards of the company in your hand": in_hand,
        "unseen cards of the company": unseen(view)[company],
        "size of the company": CARDS[company],
        "you hold the company's chip": view["chips"][company] == seat,
    }
