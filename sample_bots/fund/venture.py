"""A venture investor: it buys early, scouts what it holds, and follows on. It owns no shops.

The lesson: most startups fail, but a share costs so little beside what an exit pays that nearly
every one is worth buying, as long as enough years are left for it to grow.
"""

from functools import cache

from arena_protocol import run
from arena_protocol.games.fund import (
    PRICES,
    Action,
    Stage,
    Startup,
    Turn,
    exit_price,
    growth_odds,
    lasting_modifier,
    next_stage,
    secret_chances,
)

PATIENCE = 1.2  # A share must promise this many times its price: cash has other uses.


def act(turn: Turn) -> Action:
    view = turn.view
    startups = {startup["space"]: startup for startup in view["startups"]}
    # A follow-on comes after this year's growth roll.
    rolls = view["years"] - view["year"] + (view["phase"] != "follow_on")

    def gain(space: int) -> float:
        return worth(startups[space], rolls) - PATIENCE * startups[space]["price"]

    def stake(space: int) -> int:
        return startups[space]["shares"][view["seat"]] * startups[space]["price"]

    def score(action: Action) -> float:
        if action["kind"] == "buy":
            return action["shares"] * gain(action["space"])
        if action["kind"] == "follow_on" or action["kind"] == "claim":
            return gain(action["space"])
        if action["kind"] == "scout":
            # The secret tells it whether to follow on, so it scouts where it has most at stake.
            return stake(action["space"]) - 1
        if action["kind"] == "boost":
            return action["amount"] * stake(action["space"])
        # It never vets: a flag does no harm until a buyer digs it up.
        return 0 if action["kind"] in ("pass", "refuse") else -1

    return max(turn.legal, key=score)


def worth(startup: Startup, rolls: int) -> float:
    """What a share should bring, over the secrets that the startup may have."""
    return sum(
        chance
        * payoff(startup["stage"], lasting_modifier(startup) + secret, startup["long_shot"], rolls)
        for secret, chance in secret_chances(startup).items()
    )


@cache
def payoff(stage: Stage, modifier: int, long_shot: bool, rolls: int) -> float:
    """A share's expected payoff with so many growth rolls to come, all in Normal weather."""
    if rolls == 0:
        return PRICES[stage] / 2
    expected = 0.0
    for result, chance in growth_odds(stage, modifier).items():
        if after := next_stage(stage, result):
            expected += chance * payoff(after, modifier, long_shot, rolls - 1)
        else:
            expected += chance * exit_price(stage, result, "normal", long_shot)
    return expected


if __name__ == "__main__":
    run(act)
