"""Puts an expected value on every share and shop, and takes the move that adds most. It trades.

The lesson: with one measure for everything, a startup, a shop and an offer can be compared. It
also shows how to compose an offer that is not in `legal`.
"""

from functools import cache

from arena_protocol import run
from arena_protocol.games.fund import (
    CLIMATES,
    PRESETS,
    PRICES,
    SHOPS,
    UPGRADE_COST,
    WEATHER_DIE,
    Action,
    Bundle,
    Offer,
    Stage,
    Turn,
    View,
    Weather,
    bundle,
    exit_price,
    growth_odds,
    interest,
    lasting_modifier,
    next_stage,
    offer,
    sale_value,
    secret_chances,
    shop_profit,
)

WEATHER_ODDS = {weather: WEATHER_DIE.count(weather) / len(WEATHER_DIE) for weather in CLIMATES}
COMFORTABLE_CASH = 50  # With less than this, it may have to miss a bargain.
PREMIUM = 1.25  # What it bids, as a multiple of the going price.
ACCEPTANCE = 0.2  # A rough guess at how often an offer is taken.


def act(turn: Turn) -> Action:
    books = Appraisal(turn.view)
    actions = list(turn.legal)
    if turn.view["phase"] == "office" and PRESETS[turn.view["preset"]].trades:
        actions += books.bids()
    gain, best = max(((books.gain(action), action) for action in actions), key=lambda pair: pair[0])
    turn.note(f"expects {gain:+.1f}")
    return best


class Appraisal:
    """What things are worth to this seat, in Fund Value at the end of the match."""

    def __init__(self, view: View) -> None:
        self.view, self.seat, self.weather = view, view["seat"], view["weather"]
        self.startups = {startup["space"]: startup for startup in view["startups"]}
        self.shops = {shop["space"]: shop for shop in view["shops"]}
        self.later_years = view["years"] - view["year"]
        self.cash = view["funds"][self.seat]["cash"]
        scarcity = max(0, 1 - self.cash / COMFORTABLE_CASH)
        self.cash_worth = 1 + 0.1 * self.later_years * scarcity

    def share(self, space: int, extra_boost: int = 0) -> float:
        startup = self.startups[space]
        stage, badge, boost = startup["stage"], startup["long_shot"], startup["boost"] + extra_boost
        worth = 0.0
        for secret, chance in secret_chances(startup).items():
            modifier = lasting_modifier(startup) + secret
            if self.view["phase"] == "follow_on":  # This year's roll is already made.
                worth += chance * after_roll(stage, modifier, badge, self.later_years)
            else:
                worth += chance * before_roll(
                    stage, modifier, badge, self.later_years, self.weather, boost
                )
        return worth

    def shop(self, profit: int, loan: int) -> float:
        return shop_worth(profit, loan, self.later_years, self.weather)

    def goods(self, side: Bundle) -> float:
        shares = sum(lot["count"] * self.share(lot["space"]) for lot in side["shares"])
        shops = sum(
            self.shop(self.shops[at]["profit"], self.shops[at]["loan"]) for at in side["shops"]
        )
        return side["cash"] * self.cash_worth + shares + shops

    def gain(self, action: Action) -> float:
        if action["kind"] == "buy" or action["kind"] == "follow_on":
            count = action["shares"] if action["kind"] == "buy" else 1
            price = self.startups[action["space"]]["price"]
            return count * (self.share(action["space"]) - price * self.cash_worth)
        if action["kind"] == "claim":
            return self.share(action["space"])
        if action["kind"] == "boost":
            shares = self.startups[action["space"]]["shares"]
            mine = shares[self.seat]
            lead = mine - (sum(shares) - mine) / (len(shares) - 1)
            return lead * (
                self.share(action["space"], action["amount"]) - self.share(action["space"])
            )
        if action["kind"] == "scout":
            startup = self.startups[action["space"]]
            return 0.1 * startup["price"] * bool(startup["shares"][self.seat])
        if action["kind"] == "buy_shop":
            listing = SHOPS[action["space"]]
            loan = listing.loan if action["loan"] else 0
            return self.shop(listing.profit, loan) - (listing.price - loan) * self.cash_worth
        if action["kind"] == "upgrade" or action["kind"] == "sell_shop":
            profit, loan = (
                self.shops[action["space"]]["profit"],
                self.shops[action["space"]]["loan"],
            )
            if action["kind"] == "upgrade":
                instead = self.shop(profit + 1, loan) - UPGRADE_COST * self.cash_worth
            else:
                instead = sale_value(profit, loan, self.weather) * self.cash_worth
            return instead - self.shop(profit, loan)
        if action["kind"] == "offer":
            return ACCEPTANCE * (self.goods(action["get"]) - self.goods(action["give"]))
        if action["kind"] == "accept" and (pending := self.view["offer"]):
            # The proposer may know a secret, so what it hands over is marked down.
            return 0.8 * self.goods(pending["give"]) - self.goods(pending["get"])
        return -1 if action["kind"] == "vet" else 0

    def bids(self) -> list[Offer]:
        """For each rival's holding, an offer for as much of it as this seat can pay for."""
        bids = []
        for space, startup in self.startups.items():
            each = int(PREMIUM * startup["price"]) + 1
            for owner, held in enumerate(startup["shares"]):
                count = min(held, self.cash // each)
                if owner != self.seat and count > 0:
                    bids.append(offer(owner, bundle(count * each), bundle(shares={space: count})))
        return bids


@cache
def before_roll(
    stage: Stage, modifier: int, long_shot: bool, later_years: int, weather: Weather, boost: int
) -> float:
    """A share's expected payoff, in a year whose weather is known."""
    expected = 0.0
    for result, chance in growth_odds(stage, modifier + boost + CLIMATES[weather].growth).items():
        if after := next_stage(stage, result):
            expected += chance * after_roll(after, modifier, long_shot, later_years)
        else:
            expected += chance * exit_price(stage, result, weather, long_shot)
    return expected


@cache
def after_roll(stage: Stage, modifier: int, long_shot: bool, later_years: int) -> float:
    if later_years == 0:
        return PRICES[stage] / 2
    return sum(
        chance * before_roll(stage, modifier, long_shot, later_years - 1, weather, 0)
        for weather, chance in WEATHER_ODDS.items()
    )


@cache
def shop_worth(profit: int, loan: int, later_years: int, weather: Weather) -> float:
    """A shop's expected earnings and closing value, if it is kept to the end."""
    earned = shop_profit(profit, weather) - interest(loan, weather)
    if later_years == 0:
        return earned + sale_value(profit, loan, weather)
    return earned + sum(
        chance * shop_worth(profit, loan, later_years - 1, coming)
        for coming, chance in WEATHER_ODDS.items()
    )


if __name__ == "__main__":
    run(act)
