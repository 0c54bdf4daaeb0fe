"""Facts about a move, in which `arena review --bot` names a bot's habits."""

from arena_protocol.games import Traits
from arena_protocol.games.fund import formulas
from arena_protocol.games.fund.constants import PRICES
from arena_protocol.games.fund.types import Action, Bundle, View


def traits(view: View, action: Action) -> Traits:
    return {
        **_move(view, action),
        "years left after this one": view["years"] - view["year"],
        "your cash": view["funds"][view["seat"]]["cash"],
        "weather": view["weather"],
        "phase": view["phase"],
    }


def _move(view: View, action: Action) -> Traits:
    if action["kind"] == "buy":
        return {"shares bought": action["shares"], **_startup(view, action["space"])}
    if action["kind"] == "boost":
        return {"boost": action["amount"], **_startup(view, action["space"])}
    if action["kind"] in ("vet", "claim", "scout", "follow_on"):
        return _startup(view, action["space"])
    if action["kind"] == "buy_shop":
        return {"it takes a loan": action["loan"], **_shop(view, action["space"])}
    if action["kind"] in ("upgrade", "sell_shop"):
        return _shop(view, action["space"])
    if action["kind"] == "offer":
        return _trade(view, action["give"], action["get"])
    if offer := view["offer"]:
        return _trade(view, offer["get"], offer["give"]) if action["kind"] != "pass" else {}
    return {}


def _startup(view: View, space: int) -> Traits:
    startup = next(each for each in view["startups"] if each["space"] == space)
    rivals = startup["shares"][:]
    own, price = rivals.pop(view["seat"]), PRICES[startup["stage"]]
    return {
        "price of a share": price,
        "known growth modifier": formulas.public_modifier(startup, view["weather"])
        + (startup["secret"] or 0),
        "it is a long shot": startup["long_shot"],
        "your stake in the startup": own * price,
        "your stake less the largest rival's": (own - max(rivals)) * price,
    }


def _shop(view: View, space: int) -> Traits:
    shop = next(each for each in view["shops"] if each["space"] == space)
    return {"profit of the shop": shop["profit"], "loan on the shop": shop["loan"]}


def _trade(view: View, give: Bundle, get: Bundle) -> Traits:
    return {
        "cash that you gain": get["cash"] - give["cash"],
        "shops that you gain": len(get["shops"]) - len(give["shops"]),
        "price of the shares that you gain": _price(view, get) - _price(view, give),
    }


def _price(view: View, goods: Bundle) -> int:
    prices = {startup["space"]: startup["price"] for startup in view["startups"]}
    return sum(lot["count"] * prices[lot["space"]] for lot in goods["shares"])
