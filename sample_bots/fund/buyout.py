"""A leveraged shop buyer: it borrows when it can, upgrades early, and sells in a Boom.

The lesson: a shop earns a fifth of its price each year and a loan costs a tenth, so borrowing
multiplies the return on cash. The danger is Winter, when the interest is more than the profit:
without cash in hand, the bank takes the shop. Shops are few, so spare cash goes into young
startups, by a plain rule of thumb.
"""

from arena_protocol import run
from arena_protocol.games.fund import (
    CLIMATES,
    SHOPS,
    STAGES,
    UPGRADE_COST,
    Action,
    Turn,
    View,
    interest,
    sale_value,
    shop_profit,
)

DRY_POWDER = 20  # Cash kept back from dear shares, for the next shop.


def act(turn: Turn) -> Action:
    view = turn.view
    startups = {startup["space"]: startup for startup in view["startups"]}
    shops = {shop["space"]: shop for shop in view["shops"]}
    years_left = view["years"] - view["year"] + 1
    spare = view["funds"][view["seat"]]["cash"] - winter_reserve(view)

    def shares_score(space: int, count: int) -> float:
        startup = startups[space]
        cost = count * startup["price"]
        # It wants about two years for each stage that a startup has still to pass.
        in_time = years_left >= 2 * (len(STAGES) - STAGES.index(startup["stage"])) - 2
        kept_back = DRY_POWDER if startup["stage"] == "growth" else 0
        return cost if in_time and cost <= spare - kept_back else -1

    def score(action: Action) -> float:
        if action["kind"] == "buy_shop":
            return 1 + action["loan"]
        if action["kind"] == "upgrade":
            payback = years_left + CLIMATES["normal"].sale_multiple
            return payback - UPGRADE_COST if spare >= UPGRADE_COST + DRY_POWDER else -1
        if action["kind"] == "sell_shop":
            shop = shops[action["space"]]
            profit, loan = shop["profit"], shop["loan"]
            closing = view["weather"] if years_left == 1 else "normal"
            kept = years_left * (profit - interest(loan, "normal")) + sale_value(
                profit, loan, closing
            )
            gain = sale_value(profit, loan, view["weather"]) - kept
            if gain > 0:
                turn.note(f"{SHOPS[shop['space']].name} is worth {gain} more sold than kept")
            return gain
        if action["kind"] == "buy":
            return shares_score(action["space"], action["shares"])
        if action["kind"] == "follow_on":
            return shares_score(action["space"], 1)
        if action["kind"] == "boost":
            startup = startups[action["space"]]
            return action["amount"] * startup["shares"][view["seat"]] * startup["price"]
        return 0 if action["kind"] in ("pass", "refuse") else -1

    return max(turn.legal, key=score)


def winter_reserve(view: View) -> int:
    """The cash that would carry this seat's shops through a Winter."""
    return sum(
        max(0, interest(shop["loan"], "winter") - shop_profit(shop["profit"], "winter"))
        for shop in view["shops"]
        if shop["owner"] == view["seat"]
    )


if __name__ == "__main__":
    run(act)
