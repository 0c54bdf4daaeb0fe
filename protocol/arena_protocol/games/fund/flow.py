"""The order of play, and all that needs no decision: the dice, the news and Year-End."""

from arena_protocol.games import OBSERVER
from arena_protocol.games.fund import formulas
from arena_protocol.games.fund.constants import CAPITAL_CALL, PAPERWORK_COST, PRICES, SECRETS
from arena_protocol.games.fund.house_rules import (
    BOARD,
    DEMO_DAY,
    NEWS_CASH,
    SPACES,
    space_name,
    startup_name,
)
from arena_protocol.games.fund.table import Table, listed_shop
from arena_protocol.games.fund.types import (
    Founded,
    Grew,
    GrowthRoll,
    ShopAccount,
    Startup,
    YearBegan,
)


def begin_year(table: Table) -> None:
    open_year(table)
    table.turn, table.seat = 1, table.first
    begin_turn(table)


def begin_turn(table: Table) -> None:
    """Roll, move, and do what the space does by itself."""
    seat, books = table.seat, table.funds[table.seat]
    dice = table.chance.dice(seat, (table.year - 1) * table.turns_per_year + table.turn - 1)
    laps, space = divmod(books["position"] + sum(dice), len(BOARD))
    books["position"] = space
    name = table.startups[space]["name"] if space in table.startups else space_name(space)
    table.tell({"kind": "roll", "seat": seat, "dice": dice, "space": space, "name": name})
    if laps:
        _call_capital(table)
    table.phase = "office"
    match kind := BOARD[space]:
        case "startup" | "shop" | "pitch_night" | "garage" | "board_meeting":
            table.phase = kind
        case "big_news":
            _draw_news(table)
        case "paperwork":
            books["cash"] -= PAPERWORK_COST
            table.tell({"kind": "paperwork", "seat": seat, "paid": PAPERWORK_COST})


def _call_capital(table: Table) -> None:
    books = table.funds[table.seat]
    if amount := min(CAPITAL_CALL, books["uncalled"]):
        books["uncalled"] -= amount
        books["cash"] += amount
        books["calls"][-1] += amount
        table.tell({"kind": "call", "seat": table.seat, "amount": amount})


def _draw_news(table: Table) -> None:
    books, card = table.funds[table.seat], table.chance.card(table.cards_drawn)
    table.cards_drawn += 1
    table.news_left[card] -= 1
    if not any(table.news_left.values()):
        table.news_left = dict(table.edition.news_deck)
    cash = NEWS_CASH.get(card, 0)
    books["cash"] += cash
    table.tell({"kind": "news", "seat": table.seat, "card": card, "cash": cash})
    match card:
        case "good_press" | "bad_press":
            table.phase = card
        case "scout":
            books["scouts"] += 1
        case "demo_day":
            books["position"] = DEMO_DAY
            _call_capital(table)


def move_on(table: Table) -> None:
    """Leave the phase that has just been played."""
    if table.phase not in ("office", "answer", "follow_on"):
        table.phase = "office"
        table.vetted_now.clear()
        return
    table.seat = (table.seat + 1) % table.players
    all_had_a_go = table.seat == table.first
    if table.phase == "follow_on":
        if all_had_a_go:
            del table.grown[0]
            _offer_follow_on(table)
    elif all_had_a_go and table.turn == table.turns_per_year:
        grow_startups(table)
        _offer_follow_on(table)
    else:
        table.turn += all_had_a_go
        begin_turn(table)


def _offer_follow_on(table: Table) -> None:
    """Step 3 for the next startup that grew or, when none is left, the rest of Year-End."""
    if table.grown:
        table.phase = "follow_on"
        return
    settle_accounts(table)
    if table.year == table.years:
        table.phase = "over"
    else:
        turn_the_year(table)
        begin_year(table)


def grow_startups(table: Table) -> None:
    """Steps 1 and 2. It leaves the startups that grew in `table.grown`."""
    rolls = [_roll(table, startup) for startup in table.startups.values()]
    payouts = [
        sum([roll["per_share"] * roll["shares"][seat] for roll in rolls])
        for seat in range(table.players)
    ]

    def seen(roll: GrowthRoll, seat: int) -> GrowthRoll:
        space = roll["space"]
        if seat == OBSERVER:
            roll = roll.copy()
            roll["dice"] = table.chance.growth(space, table.year)
            roll["secret"] = table.secrets[space]
        elif seat in table.startups[space]["scouted_by"]:
            roll = roll.copy()
            roll["secret"] = table.secrets[space]
        return roll

    def event_for(seat: int) -> Grew:
        return {
            "kind": "growth",
            "year": table.year,
            "weather": table.weather,
            "rolls": [seen(roll, seat) for roll in rolls],
            "payouts": payouts,
        }

    table.tell_each(event_for)
    for seat, payout in enumerate(payouts):
        table.distribute(seat, payout)
    for roll in rolls:
        space = roll["space"]
        if roll["new_stage"] is None:
            del table.startups[space], table.secrets[space], table.flags[space]
        elif roll["new_stage"] != roll["stage"]:
            table.grown.append(space)


def _roll(table: Table, startup: Startup) -> GrowthRoll:
    """Sell one startup's open shares and roll for it. Returns what every seat sees."""
    space, stage, sold = startup["space"], startup["stage"], startup["open"]
    modifier, secret = formulas.public_modifier(startup, table.weather), table.secrets[space]
    total = sum(table.chance.growth(space, table.year)) + modifier + secret
    result = formulas.growth_result(stage, total)
    new_stage = formulas.next_stage(stage, result)
    startup["outside"] += sold
    startup["open"] = startup["boost"] = 0
    if new_stage:
        odds = formulas.revised_odds(startup["secret_odds"], stage, modifier, result)
        startup["secret_odds"] = odds
        startup["stage"], startup["price"] = new_stage, PRICES[new_stage]
    return {
        "space": space,
        "name": startup["name"],
        "stage": stage,
        "long_shot": startup["long_shot"],
        "sold_outside": sold,
        "shares": startup["shares"][:],
        "all_shares": formulas.all_shares(startup),
        "modifier": modifier,
        "dice": None,
        "secret": None if new_stage else secret,
        "result": result,
        "new_stage": new_stage,
        "per_share": formulas.exit_price(stage, result, table.weather, startup["long_shot"]),
    }


def settle_accounts(table: Table) -> None:
    """Step 4, then the fee."""
    accounts: list[ShopAccount] = [
        {
            "space": space,
            "seat": shop["owner"],
            "profit": formulas.shop_profit(shop["profit"], table.weather),
            "interest": formulas.interest(shop["loan"], table.weather),
            "seized": False,
        }
        for space, shop in table.shops.items()
        if shop["owner"] is not None
    ]
    # Surpluses come first. The sort is stable, so shortfalls stay in board order.
    for account in sorted(accounts, key=lambda each: each["profit"] < each["interest"]):
        net = account["profit"] - account["interest"]
        if net < 0 and table.funds[account["seat"]]["cash"] < -net:
            account["seized"] = True
            table.shops[account["space"]] = listed_shop(account["space"])
        else:
            table.distribute(account["seat"], net)
    for books in table.funds:
        books["cash"] -= table.terms.fee
    table.tell(
        {
            "kind": "accounts",
            "year": table.year,
            "shops": accounts,
            "fee": table.terms.fee,
            "cash": [books["cash"] for books in table.funds],
            "values": table.values(),
        }
    )


def turn_the_year(table: Table) -> None:
    """Step 5, and the calendar."""
    table.year += 1
    table.weather = table.chance.weather(table.year)
    table.first = (table.first + 1) % table.players
    for books in table.funds:
        books["calls"].append(0)


def open_year(table: Table) -> None:
    """Step 6, and the year's open shares. The first year starts here too."""
    founded = [space for space in SPACES["startup"] if space not in table.startups]
    table.startups = {
        space: table.startups.get(space) or _found(table, space) for space in SPACES["startup"]
    }
    for startup in table.startups.values():
        startup["open"] = table.edition.open_shares[startup["stage"]]

    def seen(space: int, seat: int) -> Founded:
        return {
            "space": space,
            "name": table.startups[space]["name"],
            "long_shot": table.startups[space]["long_shot"],
            "secret": table.secrets[space] if seat == OBSERVER else None,
            "flag": table.flags[space] if seat == OBSERVER else None,
        }

    def event_for(seat: int) -> YearBegan:
        return {
            "kind": "year",
            "year": table.year,
            "first": table.first,
            "weather": table.weather,
            "founded": [seen(space, seat) for space in founded],
        }

    table.tell_each(event_for)


def _found(table: Table, space: int) -> Startup:
    table.secrets[space], table.flags[space], long_shot = table.chance.founding(space, table.year)
    return {
        "space": space,
        "name": startup_name(space, table.year),
        "stage": "seed",
        "price": PRICES["seed"],
        "long_shot": long_shot,
        "open": 0,
        "outside": 0,
        "shares": [0] * table.players,
        "boost": 0,
        "secret": None,
        "secret_odds": [1 / len(SECRETS)] * len(SECRETS),
        "flag": None,
        "flag_public": False,
        "scouted_by": [],
        "vetted_by": [],
    }
