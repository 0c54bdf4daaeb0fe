"""Startups in words."""

from collections import Counter
from collections.abc import Mapping

from arena_protocol.games.startups import CARDS, COMPANIES, Action, Company, Turn


def rules(turn: Turn) -> str:
    view = turn.view
    cards = ", ".join(f"{company} {CARDS[company]}" for company in COMPANIES)
    aim = "The match is one round."
    if view["rounds"] > 1:
        aim = (
            f"The match has {view['rounds']} rounds, each with fresh cards and coins. In each, "
            "first place earns +2, second +1 and last -1. Only these count: the highest total "
            "wins the match."
        )
    return f"""\
You play the card game Startups, at a table of {turn.players}. Finish in as good a place as you can.
Each card is a share of a company. Cards in the game: {cards}. Five cards are removed \
unseen in each round.
Everyone starts a round with 3 hidden cards and 10 coins. A turn has two steps.
1. Get a card. Draw from the deck, and pay 1 coin onto every market card that is open to you, if \
you can afford that. Or take an open market card, with the coins on it.
2. Place a card from your hand. Invest it face up in front of you, where it stays, or discard it \
to the market. If you just took a market card, you cannot discard any card of its company.
A company's chip goes to its first investor, and then to anyone with more face-up cards of it than \
the chip's holder. A market card is open to you unless you hold its company's chip. Chips give no \
points.
After {view["stall_limit"]} turns in a row of taking and discarding, by any players, a taker \
must invest.
The round ends after the turn that empties the deck. Hands are then added to face-up cards. \
In each company with a single largest holder, every other holder loses \
{"3 points" if view["payment"] == "points" else "1 point"} for each of their shares, and the \
largest holder gains 3 for each of those shares. A tie for largest pays nobody. \
Each coin is 1 point, and most points is first place. A tie goes to whoever was paid for more \
shares, and then to whoever played last.
{aim}"""


def position(turn: Turn) -> str:
    view = turn.view
    lines = [
        f"Round {view['round'] + 1} of {view['rounds']}. Cards left in the deck: {view['deck']}.",
        "The seats, in the order of play:",
    ]
    for seat in [*range(turn.seat, turn.players), *range(turn.seat)]:
        facts = [f"coins {view['coins'][seat]}", f"face up {counted(view['portfolios'][seat])}"]
        if chips := [company for company, holder in view["chips"].items() if holder == seat]:
            facts.append(f"chips {', '.join(chips)}")
        if seat == turn.seat:
            facts.append(f"hand {counted(Counter(view['hand']))}")
        elif view["known"][seat]:
            facts.append(f"known to be in hand {counted(Counter(view['known'][seat]))}")
        if view["round"]:
            facts.append(f"match total {view['totals'][seat]}")
        lines.append(f"{'You' if seat == turn.seat else f'Seat {seat}'}: {'; '.join(facts)}.")
    market = ", ".join(f"{card['company']} with {coins(card['coins'])}" for card in view["market"])
    lines.append(f"Market: {market or 'empty'}.")
    if view["stall"]:
        lines.append(f"Turns in a row of taking and discarding: {view['stall']}.")
    lines.append("Now get a card." if view["phase"] == "take" else "Now place a card.")
    return "\n".join(lines)


def move(turn: Turn, action: Action) -> str:
    market, chips = turn.view["market"], turn.view["chips"]
    if action["kind"] == "draw":
        cost = sum(chips[card["company"]] != turn.seat for card in market)
        return f"Draw from the deck, paying {coins(cost)}"
    if action["kind"] == "take":
        card = market[action["slot"]]
        return f"Take {card['company']} from the market, with {coins(card['coins'])}"
    return f"{action['kind'].capitalize()} {action['company']}"


def counted(cards: Mapping[Company, int]) -> str:
    return ", ".join(f"{count} {company}" for company, count in cards.items() if count) or "nothing"


def coins(count: int) -> str:
    return "1 coin" if count == 1 else f"{count} coins"
