"""Sets up positions of Fund with chosen luck.

Unless a test says otherwise every pair of dice is 3 and 4, so that every startup stalls; secrets
are 0; there are no flags or long-shots; and the weather stays Normal.
"""

from arena_protocol.games.base import OBSERVER
from arena_protocol.games.fund import PRICES, SHOPS, State, flow
from arena_protocol.games.fund.chance import Size, recorded_chance
from arena_protocol.games.fund.house_rules import EDITIONS
from arena_protocol.games.fund.table import Table

YEARS = 6
PASS = {"kind": "pass"}


def deck(rules_version):
    return "".join(
        str(n) * count for n, count in enumerate(EDITIONS[rules_version].news_deck.values(), 1)
    )


def plain_chance(players=2, turns_per_year=2, rules_version=3):
    return {
        "dice": ["34" * YEARS * turns_per_year] * players,
        "weather": ["2" * (YEARS - 1)],
        "growth": ["34" * YEARS] * 10,
        "secrets": ["2" * YEARS] * 10,
        "flags": ["1" * YEARS] * 10,
        "long_shots": ["2" * YEARS] * 10,
        "news": deck(rules_version) * 6,
    }


def new_table(
    players=2, preset="classic", turns_per_year=2, news=None, rules_version=2, **first_rows
):
    """Year 1, before any roll. A keyword gives the first throws for seat 0, or for space 1."""
    chance = plain_chance(players, turns_per_year, rules_version)
    for kind, start in first_rows.items():
        chance[kind][0] = start + chance[kind][0][len(start) :]
    if news:
        rest = deck(rules_version).replace(news, "", 1)
        chance["news"] = news + rest + chance["news"]
    size = Size(players, YEARS, turns_per_year)
    chance = recorded_chance(size, EDITIONS[rules_version].news_deck, chance)
    table = Table(size, preset, chance, rules_version)
    flow.open_year(table)
    return table


def set_stage(table, space, stage):
    table.startups[space].update(stage=stage, price=PRICES[stage])


def give_shop(table, seat, space, loan=False, upgrades=0):
    listing = SHOPS[space]
    table.shops[space].update(
        owner=seat, loan=listing.loan * loan, upgrades=upgrades, profit=listing.profit + upgrades
    )


def land(table, space):
    """The seat whose turn it is rolls seven onto a space. Spaces below 7 pass Demo Day."""
    table.funds[table.seat]["position"] = (space - 7) % 24
    flow.begin_turn(table)
    return State(table)


def office(table):
    table.phase = "office"
    return State(table)


def end_year(table):
    """The last seat's last Office Move is over."""
    table.turn, table.phase = table.turns_per_year, "office"
    table.seat = (table.first - 1) % table.players
    flow.move_on(table)
    return State(table)


def act(state, kind, **fields):
    state.apply(state.check({"kind": kind, **fields}))


def kinds(state):
    return {action["kind"] for action in state.legal()}


def spaces(state, kind):
    return [action["space"] for action in state.legal() if action["kind"] == kind]


def events(state, kind, seat=OBSERVER):
    return [event for event in state.copy().news(seat) if event["kind"] == kind]


def startup(state, space, seat=OBSERVER):
    return next(each for each in state.view(seat)["startups"] if each["space"] == space)


def cash(state):
    return [fund["cash"] for fund in state.view(OBSERVER)["funds"]]
