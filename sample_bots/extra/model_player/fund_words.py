"""Fund in words."""

from arena_protocol.games.fund import (
    PRESETS,
    SHOPS,
    UPGRADE_COST,
    VET_COST,
    Action,
    Bundle,
    Shop,
    Startup,
    Turn,
    View,
    public_modifier,
    sale_value,
)

STAGES = {"seed": "Seed", "series_a": "Series A", "series_b": "Series B", "growth": "Growth"}
DECISIONS = {
    "startup": "You landed on a startup, and may buy its shares.",
    "pitch_night": "It is Pitch Night: you may buy shares of any one startup.",
    "shop": "You landed on a shop, and may buy it.",
    "garage": "You get one free Seed share.",
    "board_meeting": "You must boost one of your startups.",
    "good_press": "You must boost one of your startups.",
    "bad_press": "You must give one startup bad press.",
    "office": "You may make one office move.",
    "answer": "You must answer an offer.",
    "follow_on": "A startup of yours grew, and you may buy one more share.",
}


def rules(turn: Turn) -> str:
    view, terms = turn.view, PRESETS[turn.view["preset"]]
    loans = (
        " A loan costs 10% a year (20% in winter), and is taken off the sale value. "
        "The bank takes a shop whose interest you cannot pay."
    )
    trades = ", or offer a trade to one seat"
    fee = f" Each fund pays a fee of {terms.fee} a year."
    when = "then or later" if turn.rules_version > 1 else "on the same visit"
    return f"""\
You play the board game Fund, at a table of {turn.players}. Finish in as good a place as you can.
The game lasts {view["years"]} years, with {view["turns_per_year"]} of your turns in each. Then \
the largest fund value wins: cash + uncalled money + half the current price of each of your \
shares + the sale value of your shops.
You start with 40 cash and 60 uncalled. Only cash can be spent. Passing or landing on space 0 \
turns 20 uncalled into cash, while any is left.
In a turn, two dice move you round 24 spaces. Where you land, you may get to buy a shop or up to 2 \
shares of a startup, take a free share, or boost or harm a startup's next roll. Then you may make \
one office move: upgrade a shop, sell a shop, scout a startup{trades * terms.trades}.
At each year's end, the last too, every startup rolls two dice, plus its modifier and its secret:
Seed, price 1: up to 5 fails, 6-7 stays, 8-11 grows, 12+ jumps to Series B.
Series A, price 3: up to 4 fails, 5-7 stays, 8-11 grows, 12+ is acquired.
Series B, price 8: up to 3 fails, 4-7 stays, 8-10 grows, 11+ is acquired.
Growth, price 20: up to 2 fails, 3-7 stays, 8-9 is acquired, 10+ pays 50 a share.
To grow is to reach the next stage and its price. After that or a jump, each holder may buy one \
more share at the new price. An acquisition pays twice the price for each share (winter: once, \
boom: 3 times). A startup that fails or pays out is gone, with its shares, and a new Seed takes \
its space. The bank never buys shares back.
The modifier adds up the weather (winter -1, boom +1), boosts, which last for one roll, a public \
flag, and -1 for a long shot, whose payouts are doubled.
The secret is -1, 0 or +1 for life. Scouting shows it to you alone, and uses up one of your scouts.
Vetting costs {VET_COST}, and shows you a startup's flag: none, yellow (-1) or red (-2). The flag \
counts only once it is public, which happens if one who vetted it buys a share {when}.
Shops pay their profit at each year's end, halved in winter. A shop's sale value is 6 times its \
full profit (winter 4, boom 8).{loans * terms.loans}{fee * bool(terms.fee)}
Each new year's weather is winter 1 time in 6, boom 1 in 6, and else normal."""


def position(turn: Turn) -> str:
    view, turns = turn.view, turn.view["turns_per_year"]
    when = "its end" if view["mover"] is None else f"turn {view['turn']} of {turns}"
    lines = [f"Year {view['year']} of {view['years']}, {when}. Weather: {view['weather']}."]
    lines += [
        f"{who(view, seat).capitalize()}: value {fund['value']:g}, cash {fund['cash']}, "
        f"uncalled {fund['uncalled']}, scouts {fund['scouts']}, on space {fund['position']}."
        for seat, fund in enumerate(view["funds"])
    ]
    lines += ["Startups:", *(startup_line(view, each) for each in view["startups"])]
    lines += ["Shops:", *(shop_line(view, each) for each in view["shops"])]
    lines.append(DECISIONS[view["phase"]])
    if offer := view["offer"]:
        gets, gives = goods(view, offer["give"]), goods(view, offer["get"])
        lines.append(f"Seat {view['mover']} would give you {gets}. You would give {gives}.")
    return "\n".join(lines)


def startup_line(view: View, startup: Startup) -> str:
    facts = [STAGES[startup["stage"]], *["long shot"] * startup["long_shot"]]
    boost = f" (of which boosts {startup['boost']:+})" if startup["boost"] else ""
    facts.append(f"modifier {public_modifier(startup, view['weather']):+}{boost}")
    if startup["secret"] is not None:
        facts.append(f"secret {startup['secret']:+}")
    if startup["flag"]:
        facts.append(
            f"flag {startup['flag']} ({'public' if startup['flag_public'] else 'private'})"
        )
    facts.append(f"{startup['open']} for sale")
    facts += [f"{n} held by {who(view, seat)}" for seat, n in enumerate(startup["shares"]) if n]
    return f"{startup['name']} (space {startup['space']}): {', '.join(facts)}."


def shop_line(view: View, shop: Shop) -> str:
    listing, owner = SHOPS[shop["space"]], shop["owner"]
    state = f"for sale at {listing.price}" if owner is None else f"owned by {who(view, owner)}"
    loan = f", loan {shop['loan']}" if shop["loan"] else ""
    return f"{listing.name} (space {shop['space']}): profit {shop['profit']}, {state}{loan}."


def move(turn: Turn, action: Action) -> str:
    view = turn.view
    if action["kind"] == "offer":
        gives, gets = goods(view, action["give"]), goods(view, action["get"])
        return f"Offer seat {action['to']} a trade: you give {gives}, and get {gets}"
    if action["kind"] == "buy_shop":
        name, price, _, loan = SHOPS[action["space"]]
        if action["loan"]:
            return f"Buy {name} for {price - loan} cash and a loan of {loan}"
        return f"Buy {name} for {price}"
    if action["kind"] == "upgrade":
        return f"Upgrade {SHOPS[action['space']].name} for {UPGRADE_COST}: profit +1"
    if action["kind"] == "sell_shop":
        shop = next(each for each in view["shops"] if each["space"] == action["space"])
        value = sale_value(shop["profit"], shop["loan"], view["weather"])
        return f"Sell {SHOPS[shop['space']].name} for {value}"
    if "space" not in action:
        return action["kind"].capitalize()
    startup = startup_at(view, action.get("space"))
    name, price = startup["name"], startup["price"]
    if action["kind"] == "buy":
        return f"Buy {shares(action['shares'], name)} for {action['shares'] * price}"
    if action["kind"] == "boost":
        return f"Give {name} {action['amount']:+} on its next roll"
    return {
        "vet": f"Vet {name} for {VET_COST}, and then choose again",
        "claim": f"Take a free share of {name}",
        "scout": f"Scout {name}",
        "follow_on": f"Buy {shares(1, name)} for {price}",
    }[action["kind"]]


def goods(view: View, bundle: Bundle) -> str:
    parts = [f"{bundle['cash']} cash"] if bundle["cash"] else []
    parts += [shares(x["count"], startup_at(view, x["space"])["name"]) for x in bundle["shares"]]
    return " and ".join(parts + [SHOPS[space].name for space in bundle["shops"]]) or "nothing"


def startup_at(view: View, space: object) -> Startup:
    return next(each for each in view["startups"] if each["space"] == space)


def shares(count: int, name: str) -> str:
    return f"{count} share{'s' * (count != 1)} of {name}"


def who(view: View, seat: int) -> str:
    return "you" if seat == view["seat"] else f"seat {seat}"
