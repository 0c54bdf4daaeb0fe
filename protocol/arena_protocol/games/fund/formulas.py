"""The game's arithmetic. The rules use these very functions, and so may a bot."""

from collections import Counter
from functools import cache
from math import fsum

from arena_protocol.games.fund.constants import (
    CLIMATES,
    FOUNDER_SHARES,
    GROWTH_TABLE,
    IPO_PRICE,
    PRICES,
    SECRETS,
    STAGES,
    STAGES_GAINED,
)
from arena_protocol.games.fund.house_rules import (
    FLAG_GROWTH,
    LONG_SHOT_EXIT_MULTIPLE,
    LONG_SHOT_GROWTH,
)
from arena_protocol.games.fund.types import Result, Stage, Startup, Weather


def growth_result(stage: Stage, total: int) -> Result:
    """Read the growth table. `total` is the dice plus every modifier."""
    for least, result in GROWTH_TABLE[stage]:
        if total >= least:
            return result
    return "fail"


@cache
def _odds(stage: Stage, modifier: int) -> dict[Result, float]:
    faces = range(1, 7)
    ways = Counter(growth_result(stage, one + two + modifier) for one in faces for two in faces)
    return {result: count / 36 for result, count in ways.items()}


def growth_odds(stage: Stage, modifier: int = 0) -> dict[Result, float]:
    """The chance of each possible result, when `modifier` is added to the two dice."""
    return _odds(stage, modifier).copy()


def next_stage(stage: Stage, result: Result) -> Stage | None:
    """The stage after a result, or None if the startup closes."""
    return STAGES[STAGES.index(stage) + STAGES_GAINED[result]] if result in STAGES_GAINED else None


def lasting_modifier(startup: Startup) -> int:
    """What the long-shot badge and a public flag add to each of a startup's growth rolls."""
    flag = FLAG_GROWTH[startup["flag"] or "none"] if startup["flag_public"] else 0
    return flag + LONG_SHOT_GROWTH * startup["long_shot"]


def public_modifier(startup: Startup, weather: Weather) -> int:
    """All that is added to a startup's next growth roll, except its secret."""
    return lasting_modifier(startup) + startup["boost"] + CLIMATES[weather].growth


def secret_chances(startup: Startup) -> dict[int, float]:
    """The chance of each secret, as far as the seat that has this view can tell."""
    if startup["secret"] is not None:
        return {startup["secret"]: 1.0}
    return dict(zip(SECRETS, startup["secret_odds"], strict=True))


def revised_odds(before: list[float], stage: Stage, modifier: int, result: Result) -> list[float]:
    """The chances of each secret after a result, by Bayes' rule."""
    weights = [
        chance * _odds(stage, modifier + secret).get(result, 0.0)
        for secret, chance in zip(SECRETS, before, strict=True)
    ]
    whole = fsum(weights)  # The built-in sum rounds differently from one Python to the next.
    return [weight / whole for weight in weights]


def exit_price(stage: Stage, result: Result, weather: Weather, long_shot: bool = False) -> int:
    """What a result pays for each share at once: nothing, unless it is an exit."""
    if result not in ("acquired", "ipo"):
        return 0
    price = IPO_PRICE if result == "ipo" else PRICES[stage] * CLIMATES[weather].acquired_multiple
    return price * LONG_SHOT_EXIT_MULTIPLE if long_shot else price


def all_shares(startup: Startup) -> int:
    """The founders' shares and all that were sold. Open shares do not count yet."""
    return FOUNDER_SHARES + startup["outside"] + sum(startup["shares"])


def shop_profit(profit: int, weather: Weather) -> int:
    """What a shop earns in a year of this weather, before interest."""
    return profit // CLIMATES[weather].profit_divisor


def interest(loan: int, weather: Weather) -> int:
    """A year's interest, rounded half up."""
    return (loan * CLIMATES[weather].interest_percent + 50) // 100


def sale_value(profit: int, loan: int, weather: Weather) -> int:
    """What the bank pays for a shop, after taking back its loan."""
    return profit * CLIMATES[weather].sale_multiple - loan
