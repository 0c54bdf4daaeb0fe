"""Positions drawn as text. A card is its company's first letter: g, b, f, o, h or e."""

from arena_protocol.games.startups import COMPANIES, Series
from arena_protocol.games.startups.round import ALL_CARDS

LETTERS = "".join(company[0] for company in COMPANIES)


def cards(letters):
    return [LETTERS.index(letter) for letter in letters.lower() if letter != "-"]


def position(seats, *, market="", deck="gggg", stall=0, limit=9, payment="chips", rounds=1):
    """A match with seat 0 to take a card.

    Each line of `seats` is coins, hand and portfolio, where a capital holds the chip. The market
    reads like "h2 e0", with the coins on each card. The deck is drawn from the left.
    """
    rows = [line.split() for line in seats.strip().splitlines()]
    state = Series(len(rows), [ALL_CARDS] * rounds, limit, payment)
    table = state.table
    for seat, (coins, hand, portfolio) in enumerate(rows):
        table.coins[seat], table.hands[seat] = int(coins), cards(hand)
        table.portfolios[seat] = [cards(portfolio).count(card) for card in range(len(LETTERS))]
        for card in cards("".join(filter(str.isupper, portfolio))):
            table.chips[card] = seat
        state.news(seat)
    table.market = cards("".join(card[0] for card in market.split()))
    table.market_coins = [int(card[1:]) for card in market.split()]
    table.deck, table.stall = cards(deck)[::-1], stall
    return state


def spell(action):
    """An action as "draw", "take 0" or "invest h"."""
    return f"{action['kind']} {action.get('slot', action.get('company', ' ')[0])}".strip()


def legal(state):
    return ", ".join(map(spell, state.legal()))


def play(state, moves):
    for move in moves.split(", "):
        state.apply({spell(action): action for action in state.legal()}[move])
    return state


def market(state):
    return " ".join(f"{card['company'][0]}{card['coins']}" for card in state.view(0)["market"])
