"""How a match is likely to end after each move, for `arena review`.

A match is too long, and its dice too wild, to judge a move by playing to the end. So the move is
played out on guessed secrets, and then every holding is priced at what it is expected to pay.
"""

from collections.abc import Sequence
from functools import cache
from math import exp, sqrt
from random import Random

from arena_protocol.games import Forecast
from arena_protocol.games.fund import formulas
from arena_protocol.games.fund.constants import CLIMATES, PRICES, SECRETS, WEATHER_DIE
from arena_protocol.games.fund.moves import choices, perform
from arena_protocol.games.fund.state import sample
from arena_protocol.games.fund.table import Table
from arena_protocol.games.fund.types import Action, Stage, View, Weather

_AMPLE_CASH = 50  # With less, a fund may have to miss a bargain.
_CASH_RETURN = 0.1  # What the first of that cash earns in a year.
_FOLLOW_ONS = 0.5  # The part of their gain that is left after the cash that they tie up.
_SPREAD = 40.0  # The scale of the luck in a lead, by the root of the years to come.

_Worth = tuple[float, float]
"""A share's expected payoff, and the gain from the follow-ons that its owner will be offered."""


def forecast(view: View, actions: Sequence[Action], rng: Random) -> list[Forecast]:
    guess = sample(view, rng)._table
    return [_standings(_after(guess, action)) for action in actions]


def _after(before: Table, action: Action) -> Table:
    """With the purchase that follows a Vet, or the answer to an offer."""
    table = before.copy()
    perform(table, action)
    if action["kind"] not in ("vet", "offer"):
        return table
    seat = table.to_act or 0
    replies = [_after(table, each) for each in choices(table) if each["kind"] != "vet"]
    return max(replies, key=lambda reply: _prospects(reply, known_to=seat)[seat])


def _standings(table: Table) -> Forecast:
    values = _prospects(table)
    years_left = table.years - table.year + (0.1 if table.phase == "follow_on" else 1)
    scale, top = _SPREAD * sqrt(years_left), max(values)
    strengths = [exp(max((value - top) / scale, -50)) for value in values]
    places = [0.5 + sum([other / (other + own) for other in strengths]) for own in strengths]
    return places, [own / sum(strengths) for own in strengths]


def _prospects(table: Table, known_to: int | None = None) -> list[float]:
    """Each fund's expected final value. With `known_to`, by only the secrets that seat knows."""
    later = table.years - table.year
    values = [_cash_worth(books["cash"], later) + books["uncalled"] for books in table.funds]
    for space, startup in table.startups.items():
        if not any(startup["shares"]):
            continue
        is_known = known_to is None or known_to in startup["scouted_by"]
        secrets = zip(SECRETS, startup["secret_odds"], strict=True)
        stage, long_shot = startup["stage"], startup["long_shot"]
        chances = []
        for secret, chance in [(table.secrets[space], 1.0)] if is_known else secrets:
            share = stage, formulas.lasting_modifier(startup) + secret, long_shot, later
            if table.phase == "follow_on":  # This year's roll is made.
                chances.append((chance, _share_at_year_end(*share)))
            else:
                chances.append((chance, _share_worth(*share, table.weather, startup["boost"])))
        payoff, follow_ons = _mean(chances)
        for seat, held in enumerate(startup["shares"]):
            values[seat] += held * payoff + bool(held) * _FOLLOW_ONS * follow_ons
    for shop in table.shops.values():
        if shop["owner"] is not None:
            values[shop["owner"]] += _shop_worth(shop["profit"], shop["loan"], later, table.weather)
    return values


def _cash_worth(cash: int, later: int) -> float:
    useful = min(cash, _AMPLE_CASH)
    return cash + _CASH_RETURN * later * useful * (1 - useful / (2 * _AMPLE_CASH))


def _mean(chances: Sequence[tuple[float, _Worth]]) -> _Worth:
    payoff = follow_ons = 0.0
    for chance, worth in chances:
        payoff += chance * worth[0]
        follow_ons += chance * worth[1]
    return payoff, follow_ons


@cache
def _share_worth(
    stage: Stage, modifier: int, long_shot: bool, later: int, weather: Weather, boost: int
) -> _Worth:
    chances, added = [], modifier + boost + CLIMATES[weather].growth
    for result, chance in formulas.growth_odds(stage, added).items():
        if reached := formulas.next_stage(stage, result):
            payoff, follow_ons = _share_at_year_end(reached, modifier, long_shot, later)
            if reached != stage:
                follow_ons += max(0, payoff - PRICES[reached])
        else:
            payoff, follow_ons = formulas.exit_price(stage, result, weather, long_shot), 0
        chances.append((chance, (payoff, follow_ons)))
    return _mean(chances)


@cache
def _share_at_year_end(stage: Stage, modifier: int, long_shot: bool, later: int) -> _Worth:
    if not later:
        return PRICES[stage] / 2, 0
    years = [_share_worth(stage, modifier, long_shot, later - 1, each, 0) for each in WEATHER_DIE]
    return _mean([(1 / len(years), worth) for worth in years])


@cache
def _shop_worth(profit: int, loan: int, later: int, weather: Weather) -> float:
    earned = formulas.shop_profit(profit, weather) - formulas.interest(loan, weather)
    if not later:
        return earned + formulas.sale_value(profit, loan, weather)
    years = [_shop_worth(profit, loan, later - 1, each) for each in WEATHER_DIE]
    return earned + sum(years) / len(years)
