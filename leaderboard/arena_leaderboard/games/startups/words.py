"""Events and actions as plain sentences."""

from collections.abc import Sequence

from arena_leaderboard.text import plural
from arena_protocol.games.startups import COMPANIES, Action, Company, Event, View
from arena_protocol.games.startups.scoring import TURNED_COIN
from arena_protocol.games.startups.types import RoundEnded


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def narrate(event: Event, names: Sequence[str]) -> list[str]:
    if event["kind"] == "deal":
        lines = [f"Round {event['round'] + 1} is dealt, and {names[event['first']]} opens."]
        if event["hand"]:
            lines.append(f"Your hand is {listed([card.title() for card in event['hand']])}.")
        return lines
    if event["kind"] == "round_end":
        return _settlement(event, names)
    name = names[event["seat"]]
    card = event["company"].title() if event["company"] else "a card"
    if event["kind"] == "draw":
        payment = f" pays {plural(event['paid'], 'coin')} and" if event["paid"] else ""
        return [f"{name}{payment} draws {card}."]
    if event["kind"] == "take":
        return [f"{name} takes {card}{_with_coins(event['coins'])} from the market."]
    if event["kind"] == "chip":
        if event["previous"] is None:
            return [f"{name} gets the {card} chip."]
        return [f"{name} gets the {card} chip from {names[event['previous']]}."]
    return [f"{name} {'invests in' if event['kind'] == 'invest' else 'discards'} {card}."]


def _with_coins(coins: int) -> str:
    return f" and {plural(coins, 'coin')}" if coins else ""


def _settlement(event: RoundEnded, names: Sequence[str]) -> list[str]:
    places = [f"{names[seat]} {event['points'][seat]}" for seat in event["order"]]
    return [
        f"Round {event['round'] + 1} ends, and the hands join the portfolios.",
        *(f"{company.title()}: {verdict(company, event, names)}" for company in COMPANIES),
        f"Points, best first: {', '.join(places)}.",
    ]


def verdict(company: Company, event: RoundEnded, names: Sequence[str]) -> str:
    """Who led a company at the end of a round, and who paid."""
    holdings = [shares[company] for shares in event["shares"]]
    most = max(holdings)
    leaders = [names[seat] for seat, held in enumerate(holdings) if held == most]
    if not most:
        return "nobody holds it."
    if len(leaders) > 1:
        return f"{listed(leaders)} tie on {most}, so nobody pays."
    debts = [debt for debt in event["payments"] if debt["company"] == company]
    if not debts:
        return f"{leaders[0]} is the only holder, so nobody pays."
    gain = TURNED_COIN * sum(debt["shares"] for debt in debts)
    payers = [f"{names[debt['payer']]} ({debt['shares']})" for debt in debts]
    return f"{leaders[0]} ({most}) gains {gain} from {listed(payers)}."


def describe(action: Action, view: View) -> str:
    if action["kind"] == "draw":
        cost = sum(view["chips"][card["company"]] != view["to_act"] for card in view["market"])
        return f"Draw, paying {plural(cost, 'coin')}" if cost else "Draw, for free"
    if action["kind"] == "take":
        card = view["market"][action["slot"]]
        which = f" (card {action['slot'] + 1})" if view["market"].count(card) > 1 else ""
        return f"Take {card['company'].title()}{_with_coins(card['coins'])}{which}"
    verb = "Invest in" if action["kind"] == "invest" else "Discard"
    return f"{verb} {action['company'].title()}"
