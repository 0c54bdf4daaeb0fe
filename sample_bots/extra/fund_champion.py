"""The strongest Fund sample. It takes the move that leaves it the best chance to finish first.

It knows four things that `mixed` does not:

- The first share of a startup is worth far more than the second, for it brings the follow-ons.
- Cash matters only when it may run out, and a shop is nearly cash: the bank buys it back.
- A Vet is a weapon against a startup that the rivals hold.
- Only the lead counts. Ahead, it holds what its rivals hold. Behind, it holds something else.

A param replaces the one of NUMBERS that has its name, so `arena tune` can search them.
"""

from collections.abc import Mapping
from copy import copy
from functools import cache, lru_cache
from math import exp, log1p, sqrt
from typing import NamedTuple, Self

from arena_protocol import run
from arena_protocol.games.fund import (
    CLIMATES,
    FLAG_GROWTH,
    HOUSE_RULES,
    PRICES,
    SHOPS,
    UPGRADE_COST,
    VET_COST,
    WEATHER_DIE,
    Action,
    Bundle,
    Flag,
    Shop,
    Stage,
    Startup,
    Turn,
    View,
    Weather,
    exit_price,
    growth_odds,
    interest,
    lasting_modifier,
    next_stage,
    sale_value,
    secret_chances,
    shop_profit,
)

NUMBERS = {
    "follow_ons": 0.5,  # The part of the gain from later follow-ons that it counts on.
    "shop_kept": 0.8,  # The same, for what a shop gains by being kept.
    "luck": 100.0,  # What a year's new deals add to the spread of a lead.
    "bargains": 20.0,  # What a fund with no cash misses in a year,
    "bargain_years": 6.0,  # for at most so many years.
    "ample_cash": 70.0,  # So much cash saves about two thirds of that.
    "uncalled_as_cash": 0.3,  # These four count as so much cash in hand, or against it.
    "shops_as_cash": 0.25,
    "exits_as_cash": 0.4,
    "bills_as_cash": 1.0,
    "scouting": 0.03,  # A Scout's gain, for each $M by which the secret can move a share.
    "scout_unheld": 1.5,  # A multiple of that, for a startup that it does not hold.
    "scout_saved": 7.0,  # Below so many $M, it saves the Scout.
}
WEATHER_ODDS = {weather: WEATHER_DIE.count(weather) / len(WEATHER_DIE) for weather in CLIMATES}
FLAG_ODDS: dict[Flag, float] = {
    flag: HOUSE_RULES["flag_die"].count(flag) / len(HOUSE_RULES["flag_die"]) for flag in FLAG_GROWTH
}


def act(turn: Turn) -> Action:
    now = Position(turn.view, {**NUMBERS, **turn.params})
    turn.note(f"expects to end with {now.worth[now.seat]:.0f} from what it has")
    return max(turn.legal, key=now.rating)


class Share(NamedTuple):
    """What to expect of a share."""

    payoff: float
    square: float
    """The mean of the payoff's square, which gives its risk."""
    follow_ons: float
    """The gain from the follow-ons that its owner will be offered."""
    cash_soon: float
    """What the next roll pays out."""
    bill_soon: float
    """What the next roll's follow-on costs."""


def blend(parts: list[tuple[float, Share]]) -> Share:
    return Share(*(sum(chance * share[i] for chance, share in parts) for i in range(5)))


@cache
def before_roll(
    stage: Stage, modifier: int, long_shot: bool, later: int, weather: Weather, boost: int
) -> Share:
    """In a year whose weather is known, with so many years after it."""
    parts = []
    for result, chance in growth_odds(stage, modifier + boost + CLIMATES[weather].growth).items():
        if reached := next_stage(stage, result):
            share = after_roll(reached, modifier, long_shot, later)
            gain = max(0, share.payoff - PRICES[reached]) if reached != stage else 0
            bill = PRICES[reached] if gain else 0
            share = Share(share.payoff, share.square, share.follow_ons + gain, 0, bill)
        else:
            paid = exit_price(stage, result, weather, long_shot)
            share = Share(paid, paid**2, 0, paid, 0)
        parts.append((chance, share))
    return blend(parts)


@cache
def after_roll(stage: Stage, modifier: int, long_shot: bool, later: int) -> Share:
    if not later:
        return Share(PRICES[stage] / 2, (PRICES[stage] / 2) ** 2, 0, 0, 0)
    return blend(
        [
            (chance, before_roll(stage, modifier, long_shot, later - 1, weather, 0))
            for weather, chance in WEATHER_ODDS.items()
        ]
    )


@lru_cache(4096)
def over_secrets(
    secrets: tuple[tuple[int, float], ...],
    stage: Stage,
    modifier: int,
    long_shot: bool,
    later: int,
    roll: tuple[Weather, int] | None,
) -> Share:
    """`roll` is the weather and the boost of this year's roll, if that is still to come."""
    parts = []
    for secret, chance in secrets:
        facts = stage, modifier + secret, long_shot, later
        parts.append((chance, before_roll(*facts, *roll) if roll else after_roll(*facts)))
    return blend(parts)


@cache
def shop_worth(profit: int, loan: int, later: int, weather: Weather) -> float:
    """If it is kept to the end."""
    earned = shop_profit(profit, weather) - interest(loan, weather)
    if not later:
        return earned + sale_value(profit, loan, weather)
    return earned + sum(
        chance * shop_worth(profit, loan, later - 1, coming)
        for coming, chance in WEATHER_ODDS.items()
    )


class Position:
    """What each fund can expect to end with. A move is tried on a copy."""

    def __init__(self, view: View, numbers: Mapping[str, float]) -> None:
        self.view, self.numbers, self.seat = view, numbers, view["seat"]
        self.later = view["years"] - view["year"]
        self.startups = {startup["space"]: startup for startup in view["startups"]}
        self.shops = {shop["space"]: shop for shop in view["shops"]}
        mine = view["funds"][self.seat]
        self.cash: float = mine["cash"]
        self.near_cash = numbers["uncalled_as_cash"] * mine["uncalled"]
        self.worth = [float(fund["cash"] + fund["uncalled"]) for fund in view["funds"]]
        self.risk = [numbers["luck"] ** 2 * (self.later + 0.1) for _ in view["funds"]]
        """The variance of this seat's lead over each other."""
        for startup in view["startups"]:
            self.count_startup(startup, 1)
        for shop in view["shops"]:
            self.count_shop(shop, 1)

    def share(self, startup: Startup) -> Share:
        is_rolled = self.view["phase"] == "follow_on"
        roll = None if is_rolled else (self.view["weather"], startup["boost"])
        facts = startup["stage"], lasting_modifier(startup), startup["long_shot"], self.later
        return over_secrets(tuple(secret_chances(startup).items()), *facts, roll)

    def count_startup(self, startup: Startup, sign: int) -> None:
        """Add it to the totals, or with -1 take it out."""
        if not any(startup["shares"]):
            return
        share, mine = self.share(startup), startup["shares"][self.seat]
        follow_ons = self.numbers["follow_ons"] * share.follow_ons
        for seat, held in enumerate(startup["shares"]):
            self.worth[seat] += sign * (held * share.payoff + bool(held) * follow_ons)
            self.risk[seat] += sign * (mine - held) ** 2 * (share.square - share.payoff**2)
        self.near_cash += sign * self.numbers["exits_as_cash"] * mine * share.cash_soon
        self.near_cash -= sign * self.numbers["bills_as_cash"] * bool(mine) * share.bill_soon

    def count_shop(self, shop: Shop, sign: int) -> None:
        if shop["owner"] is None:
            return
        profit, loan, weather = shop["profit"], shop["loan"], self.view["weather"]
        sold = sale_value(profit, loan, weather)
        kept = shop_worth(profit, loan, self.later, weather)
        self.worth[shop["owner"]] += sign * (sold + self.numbers["shop_kept"] * (kept - sold))
        if shop["owner"] == self.seat:
            self.near_cash += sign * self.numbers["shops_as_cash"] * sold

    def score(self) -> float:
        """The logarithm of a rough chance to finish ahead of every rival."""
        numbers = self.numbers
        # The bargains that it will miss for want of cash. They take years to pay.
        funds = max(self.cash + self.near_cash, -50) / numbers["ample_cash"]
        missed = numbers["bargains"] * min(self.later, numbers["bargain_years"]) * exp(-funds)
        own = self.worth[self.seat] - missed
        return -sum(
            log1p(exp(min(1.7 * (worth - own) / sqrt(risk), 500)))
            for seat, (worth, risk) in enumerate(zip(self.worth, self.risk, strict=True))
            if seat != self.seat
        )

    def paying(self, cost: float) -> Self:
        twin = copy(self)
        twin.worth, twin.risk = self.worth[:], self.risk[:]
        twin.cash -= cost
        twin.worth[self.seat] -= cost
        return twin

    def with_startup(self, changed: Startup, cost: int = 0) -> Self:
        twin = self.paying(cost)
        twin.count_startup(self.startups[changed["space"]], -1)
        twin.count_startup(changed, 1)
        twin.startups = self.startups | {changed["space"]: changed}
        return twin

    def with_shop(self, changed: Shop, cost: int = 0) -> Self:
        twin = self.paying(cost)
        twin.count_shop(self.shops[changed["space"]], -1)
        twin.count_shop(changed, 1)
        twin.shops = self.shops | {changed["space"]: changed}
        return twin

    def buying(self, space: int, count: int, flag: Flag | None) -> Self:
        """A purchase makes a flag that the buyer has seen count."""
        startup = with_shares(self.startups[space], self.seat, count)
        if flag:
            startup["flag"], startup["flag_public"] = flag, True
        return self.with_startup(startup, count * startup["price"])

    def selling(self, space: int) -> Self:
        shop = self.shops[space]
        paid = sale_value(shop["profit"], shop["loan"], self.view["weather"])
        return self.with_shop(shop | {"owner": None}, -paid)

    def trading(self, goods: Bundle, giver: int, taker: int) -> Self:
        towards_me = 1 if taker == self.seat else -1
        twin = self.paying(-towards_me * goods["cash"])
        twin.worth[giver if taker == self.seat else taker] -= towards_me * goods["cash"]
        for lot in goods["shares"]:
            startup = with_shares(twin.startups[lot["space"]], giver, -lot["count"])
            twin = twin.with_startup(with_shares(startup, taker, lot["count"]))
        for space in goods["shops"]:
            twin = twin.with_shop(twin.shops[space] | {"owner": taker})
        return twin

    def rating(self, action: Action) -> float:
        """The score after an action."""
        if action["kind"] == "buy" or action["kind"] == "follow_on":
            count = action["shares"] if action["kind"] == "buy" else 1
            flag = self.startups[action["space"]]["flag"]
            return self.buying(action["space"], count, flag).score()
        if action["kind"] == "claim":
            startup = self.startups[action["space"]]
            return self.with_startup(with_shares(startup, self.seat, 1)).score()
        if action["kind"] == "boost":
            startup = self.startups[action["space"]]
            boost = startup["boost"] + action["amount"]
            return self.with_startup(startup | {"boost": boost}).score()
        if action["kind"] == "vet":
            return self.paying(VET_COST).vetting(self.startups[action["space"]])
        if action["kind"] == "scout":
            return self.scouting(self.startups[action["space"]])
        if action["kind"] == "buy_shop":
            space, listing = action["space"], SHOPS[action["space"]]
            loan = listing.loan if action["loan"] else 0
            shop = self.shops[space] | {"owner": self.seat, "loan": loan}
            bought = self.with_shop(shop, listing.price - loan)
            # But for Winter, the bank pays more than the list price, even on the same turn.
            return max(bought.score(), bought.selling(space).score())
        if action["kind"] == "upgrade":
            shop = self.shops[action["space"]]
            return self.with_shop(shop | {"profit": shop["profit"] + 1}, UPGRADE_COST).score()
        if action["kind"] == "sell_shop":
            return self.selling(action["space"]).score()
        if action["kind"] == "accept" and (offer := self.view["offer"]):
            other = self.view["mover"] or 0
            traded = self.trading(offer["give"], other, self.seat)
            return traded.trading(offer["get"], self.seat, other).score()
        return self.score()

    def vetting(self, startup: Startup) -> float:
        """Whatever the flag is, it will then buy or pass."""
        if startup["flag_public"] or not any(startup["shares"]):
            return self.score()
        affordable = int(self.cash // startup["price"])
        most = min(HOUSE_RULES["max_shares_a_visit"], startup["open"], affordable)
        rating = 0.0
        for flag, chance in FLAG_ODDS.items():
            bought = [self.buying(startup["space"], n, flag).score() for n in range(1, most + 1)]
            rating += chance * max(self.score(), *bought)
        return rating

    def scouting(self, startup: Startup) -> float:
        """A Scout is best spent where the secret changes a share's worth most."""
        best, worst = (self.share(startup | {"secret": secret}).payoff for secret in (1, -1))
        weight = 1 if startup["shares"][self.seat] else self.numbers["scout_unheld"]
        gain = weight * (best - worst) - self.numbers["scout_saved"]
        return self.paying(-self.numbers["scouting"] * gain).score()


def with_shares(startup: Startup, seat: int, count: int) -> Startup:
    shares = startup["shares"][:]
    shares[seat] += count
    return startup | {"shares": shares}


if __name__ == "__main__":
    run(act)
