"""Fund's events, actions and result in plain sentences."""

from collections.abc import Mapping, Sequence

from arena_leaderboard.games import listed, plural
from arena_leaderboard.games.fund.figures import Lens, fund_figures, of_commitment, percent
from arena_protocol.games.fund import (
    COMMITMENT,
    PRICES,
    SHOPS,
    UPGRADE_COST,
    VET_COST,
    Action,
    Bundle,
    Event,
    Flag,
    Phase,
    View,
    sale_value,
)
from arena_protocol.games.fund.types import (
    DrewNews,
    GotShares,
    Grew,
    GrowthRoll,
    Settled,
    ShopAccount,
    Traded,
    YearBegan,
)

# What passing means, as a menu entry and as news.
_PASSES: dict[Phase, tuple[str, str]] = {
    "office": ("Make no Office Move", "makes no Office Move"),
    "follow_on": ("Buy no extra share", "buys no extra share"),
}
_NO_PURCHASE = ("Buy nothing", "buys nothing")
_KINDS = {
    "buy": "buy shares",
    "follow_on": "follow on",
    "claim": "take a free share",
    "vet": "vet a startup",
    "scout": "use a Scout",
    "boost": "give a boost",
    "buy_shop": "buy a shop",
    "upgrade": "upgrade a shop",
    "sell_shop": "sell a shop",
    "offer": "offer a trade",
    "accept": "accept a trade",
    "refuse": "refuse a trade",
    "pass": "pass",
}
_KID_KINDS = _KINDS | {"follow_on": "buy one more share"}


def signed(number: int) -> str:
    return f"{number:+}" if number else "0"


def secret(number: int | None) -> str:
    return "?" if number is None else signed(number)


def _flag(flag: Flag) -> str:
    return "no flag" if flag == "none" else f"a {flag} flag"


def narrate(event: Event, names: Sequence[str], lens: Lens) -> list[str]:
    if event["kind"] == "year":
        return _year(event, names, lens)
    if event["kind"] == "growth":
        return _growth(event, names, lens)
    if event["kind"] == "accounts":
        return _accounts(event, names, lens)
    if event["kind"] == "flag":
        harm = "" if event["flag"] == "none" else ", which will slow its growth"
        return [f"Everyone learns that {event['name']} has {_flag(event['flag'])}{harm}."]
    if event["kind"] == "offer" or event["kind"] == "accept" or event["kind"] == "refuse":
        return [_trade(event, names, lens)]
    return [f"{names[event['seat']]} {_deed(event, lens)}."]


def _deed(event: Event, lens: Lens) -> str:
    """What one seat did, without its name."""
    money = lens.money
    if event["kind"] == "roll":
        return "rolls {} and {}, and lands on {}".format(*event["dice"], event["name"].rstrip("."))
    if event["kind"] == "call":
        amount = money(event["amount"])
        kid = lens.name == "kid"
        return (
            f"takes {amount} from the piggy bank" if kid else f"calls {amount}"
        ) + " at Demo Day"
    if event["kind"] == "paperwork":
        return f"pays {money(event['paid'])} for paperwork"
    if event["kind"] == "news":
        return _news(event, lens)
    if event["kind"] == "buy" or event["kind"] == "claim" or event["kind"] == "follow_on":
        return _shares(event, lens)
    if event["kind"] == "vet":
        found = "" if event["flag"] is None else f", and finds {_flag(event['flag'])}"
        return f"pays {money(event['paid'])} to vet {event['name']}{found}"
    if event["kind"] == "scout":
        found = "" if event["secret"] is None else f": its secret is {signed(event['secret'])}"
        return f"scouts {event['name']}{found}"
    if event["kind"] == "boost":
        return f"gives {event['name']} {signed(event['amount'])} on its next growth roll"
    if event["kind"] == "buy_shop":
        loan = f" and a loan of {money(event['loan'])}" if event["loan"] else ""
        return f"buys {SHOPS[event['space']].name} with {money(event['paid'])}{loan}"
    if event["kind"] == "upgrade":
        shop, profit = SHOPS[event["space"]].name, money(event["profit"])
        return f"upgrades {shop} for {money(event['paid'])}, to earn {profit} a year"
    if event["kind"] == "sell_shop":
        loan = f", after repaying {money(event['loan'])}" if event["loan"] else ""
        return f"sells {SHOPS[event['space']].name} for {money(event['received'])}{loan}"
    assert event["kind"] == "pass"
    return _PASSES.get(event["phase"], _NO_PURCHASE)[1]


def _news(event: DrewNews, lens: Lens) -> str:
    cash = lens.money(abs(event["cash"]))
    cards = {
        "windfall": f"a windfall of {cash}",
        "bill": f"a bill for {cash}",
        "good_press": "good press for a startup that it holds",
        "bad_press": "bad press for any startup",
        "scout": "a new Scout",
        "demo_day": "a trip to Demo Day",
    }
    return f"draws {cards[event['card']]}"


def _shares(event: GotShares, lens: Lens) -> str:
    name, paid = event["name"], lens.money(event["paid"])
    if event["kind"] == "claim":
        deed = f"takes a free share of {name}"
    elif event["kind"] == "follow_on":
        deed = f"buys one more share of {name} for {paid}"
    else:
        deed = f"buys {plural(event['shares'], 'share')} of {name} for {paid}"
    if lens.name == "kid":
        return f"{deed}, and now has {event['held']}"
    stake = percent(event["held"] / event["all_shares"])
    if lens.name == "pro":
        worth = lens.money(PRICES[event["stage"]] * event["all_shares"])
        return f"{deed}: {stake} at {worth} post-money"
    return f"{deed}, and owns {stake}"


def _goods(side: Bundle, startups: Mapping[int, str], lens: Lens) -> str:
    goods = [lens.money(side["cash"])] if side["cash"] else []
    goods += [
        f"{plural(lot['count'], 'share')} of {lot.get('name') or startups[lot['space']]}"
        for lot in side["shares"]
    ]
    goods += [SHOPS[space].name.rstrip(".") for space in side["shops"]]
    return listed(goods) if goods else "nothing"


def _trade(event: Traded, names: Sequence[str], lens: Lens) -> str:
    other = names[event["to"]]
    give, get = _goods(event["give"], {}, lens), _goods(event["get"], {}, lens)
    if event["kind"] == "offer" and not any(event["give"].values()):
        return f"{names[event['seat']]} asks {other} for a gift of {get}."
    if event["kind"] == "offer":
        return f"{names[event['seat']]} offers {other} {give} for {get}."
    if event["kind"] == "accept":
        return f"{other} accepts, and gets {give} for {get}."
    return f"{other} refuses."


def _year(event: YearBegan, names: Sequence[str], lens: Lens) -> list[str]:
    weather, opener = lens.weathers[event["weather"]], names[event["first"]]
    lines = [f"Year {event['year']} begins in {weather} weather, and {opener} goes first."]
    founded = [each["name"] + " (a long-shot)" * each["long_shot"] for each in event["founded"]]
    return [*lines, f"New on the board: {listed(founded)}."] if founded else lines


def outcome(roll: GrowthRoll, lens: Lens) -> str:
    price = f": {lens.money(roll['per_share'])} a share" if roll["per_share"] else ""
    return lens.result(roll["result"], roll["new_stage"]) + price


def outside_sales(event: Grew) -> str:
    sold = sum(roll["sold_outside"] for roll in event["rolls"])
    return f"Outside investors take {plural(sold, 'open share')}."


def payouts(event: Grew, names: Sequence[str], lens: Lens) -> list[str]:
    def sold(seat: int) -> str:
        exits = [roll for roll in event["rolls"] if roll["per_share"] and roll["shares"][seat]]
        return listed([f"{plural(x['shares'][seat], 'share')} of {x['name']}" for x in exits])

    return [
        f"{names[seat]} collects {lens.money(payout)} for {sold(seat)}."
        for seat, payout in enumerate(event["payouts"])
        if payout
    ]


def _growth(event: Grew, names: Sequence[str], lens: Lens) -> list[str]:
    # A log shows only a scene's first line until it is opened, so that has what matters.
    headline = " ".join([f"Year {event['year']} ends.", *payouts(event, names, lens)])
    lines = [headline, outside_sales(event)]
    for roll in event["rolls"]:
        closed = roll["new_stage"] is None and roll["secret"] is not None
        told = f" Its secret was {signed(roll['secret'] or 0)}." if closed else ""
        lines.append(f"{roll['name']} {outcome(roll, lens)}.{told}")
    return lines


def _shop_account(account: ShopAccount, owner: str, lens: Lens) -> str:
    shop, profit = SHOPS[account["space"]].name, lens.money(account["profit"])
    interest = lens.money(account["interest"])
    if account["seized"]:
        return f"The bank takes {shop} from {owner}: it earned {profit} and owed {interest}."
    less = f", less {interest} of interest" if account["interest"] else ""
    return f"{shop} earns {owner} {profit}{less}."


def takings(event: Settled, names: Sequence[str], lens: Lens) -> list[str]:
    lines = [_shop_account(account, names[account["seat"]], lens) for account in event["shops"]]
    if event["fee"]:
        lines.append(f"Everyone pays a fee of {lens.money(event['fee'])}.")
    return lines


def _accounts(event: Settled, names: Sequence[str], lens: Lens) -> list[str]:
    values = [
        f"{name} {lens.money(value)}" + f" ({of_commitment(value)})" * (lens.name == "pro")
        for name, value in zip(names, event["values"], strict=True)
    ]
    standing = f"{lens.value} after year {event['year']}: {', '.join(values)}."
    return [standing, *takings(event, names, lens)]


def describe(action: Action, view: View, names: Sequence[str], lens: Lens) -> str:
    money = lens.money
    startups = {startup["space"]: startup["name"] for startup in view["startups"]}
    prices = {startup["space"]: startup["price"] for startup in view["startups"]}
    if action["kind"] == "buy":
        count, space = action["shares"], action["space"]
        cost = money(count * prices[space])
        return f"Buy {plural(count, 'share')} of {startups[space]} for {cost}"
    if action["kind"] == "follow_on":
        space = action["space"]
        return f"Buy one more share of {startups[space]} for {money(prices[space])}"
    if action["kind"] == "claim":
        return f"Take a free share of {startups[action['space']]}"
    if action["kind"] == "vet":
        return f"Vet {startups[action['space']]} for {money(VET_COST)}"
    if action["kind"] == "scout":
        return f"Scout {startups[action['space']]}"
    if action["kind"] == "boost":
        name = startups[action["space"]]
        return f"Give {name} {signed(action['amount'])} on its next growth roll"
    if action["kind"] == "buy_shop":
        listing = SHOPS[action["space"]]
        loan = listing.loan if action["loan"] else 0
        borrowed = f" and a loan of {money(loan)}" if loan else ""
        return f"Buy {listing.name} with {money(listing.price - loan)}{borrowed}"
    if action["kind"] == "upgrade":
        return f"Upgrade {SHOPS[action['space']].name} for {money(UPGRADE_COST)}"
    if action["kind"] == "sell_shop":
        shop = next(shop for shop in view["shops"] if shop["space"] == action["space"])
        value = sale_value(shop["profit"], shop["loan"], view["weather"])
        return f"Sell {SHOPS[shop['space']].name} for {money(value)}"
    if action["kind"] == "offer":
        give, get = _goods(action["give"], startups, lens), _goods(action["get"], startups, lens)
        return f"Offer {names[action['to']]} {give} for {get}"
    if offer := view["offer"]:
        give, get = _goods(offer["give"], startups, lens), _goods(offer["get"], startups, lens)
        return f"{action['kind'].title()} {give} in return for {get}"
    return _PASSES.get(view["phase"], _NO_PURCHASE)[0]


def describe_kind(kind: str, lens: Lens) -> str:
    return (_KID_KINDS if lens.name == "kid" else _KINDS)[kind]


def status(view: View, names: Sequence[str], lens: Lens) -> str:
    """What the table is waiting for."""
    seat, mover, offer = view["to_act"], view["mover"], view["offer"]
    if seat is None:
        return "The match is over."
    startups = {startup["space"]: startup["name"] for startup in view["startups"]}
    if offer and mover is not None:
        give, get = _goods(offer["give"], startups, lens), _goods(offer["get"], startups, lens)
        return f"{names[seat]} must answer {names[mover]}, who offers {give} for {get}."
    if view["grown"]:
        return f"{names[seat]} may buy one more share of {startups[view['grown'][0]]}."
    duties: dict[Phase, str] = {
        "startup": f"may buy shares of {startups.get(view['funds'][seat]['position'])}",
        "pitch_night": "may buy shares of any startup",
        "shop": "may buy a shop",
        "garage": "picks a free share",
        "board_meeting": "picks a startup to boost",
        "good_press": "picks a startup for good press",
        "bad_press": "picks a startup for bad press",
        "office": "may make an Office Move",
    }
    return f"{names[seat]} {duties[view['phase']]}."


def summary(events: Sequence[Event], view: View, names: Sequence[str], lens: Lens) -> list[str]:
    """Why the match ended as it did: where each seat's gain or loss came from."""

    def change(amount: float) -> str:
        return "+" * (amount > 0) + lens.money(amount)

    lines = []
    for fund in sorted(fund_figures(view), key=lambda fund: fund.place):
        startups, shops = _cash_flows(events, fund.seat)
        startups, shops, gain = startups + fund.marks, shops + fund.shops, fund.value - COMMITMENT
        lines.append(
            f"{names[fund.seat]} {'lost' if gain < 0 else 'gained'} {lens.money(abs(gain))}: "
            f"startups {change(startups)}; shops {change(shops)}; "
            f"fees, news and trades {change(gain - startups - shops)}."
            + _largest_payout(events, fund.seat, lens)
        )
    return lines


def _cash_flows(events: Sequence[Event], seat: int) -> tuple[float, float]:
    """What startups and shops brought in, less what they cost."""
    startups = shops = 0
    for event in events:
        if event["kind"] == "growth":
            startups += event["payouts"][seat]
        elif event["kind"] == "accounts":
            kept = [each for each in event["shops"] if each["seat"] == seat and not each["seized"]]
            shops += sum(each["profit"] - each["interest"] for each in kept)
        elif event.get("seat") != seat:
            continue
        elif event["kind"] == "buy" or event["kind"] == "follow_on" or event["kind"] == "vet":
            startups -= event["paid"]
        elif event["kind"] == "buy_shop" or event["kind"] == "upgrade":
            shops -= event["paid"]
        elif event["kind"] == "sell_shop":
            shops += event["received"]
    return startups, shops


def _largest_payout(events: Sequence[Event], seat: int, lens: Lens) -> str:
    exits = [
        (roll["per_share"] * roll["shares"][seat], event["year"], roll)
        for event in events
        if event["kind"] == "growth"
        for roll in event["rolls"]
        if roll["per_share"] and roll["shares"][seat]
    ]
    if not exits:
        return ""
    amount, year, roll = max(exits, key=lambda each: each[0])
    return (
        f" Largest payout: {lens.money(amount)} for {plural(roll['shares'][seat], 'share')} in "
        f"year {year} ({roll['name']} {lens.result(roll['result'], None)})."
    )
