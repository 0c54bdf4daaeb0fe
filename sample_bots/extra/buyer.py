"""A yardstick for Fund: it buys the dearest thing on offer, and thinks about nothing else."""

from arena_protocol import run
from arena_protocol.games.fund import SHOPS, Action, Turn


def act(turn: Turn) -> Action:
    prices = {startup["space"]: startup["price"] for startup in turn.view["startups"]}

    def cost(action: Action) -> int:
        if action["kind"] == "buy":
            return action["shares"] * prices[action["space"]]
        if action["kind"] == "buy_shop":
            return SHOPS[action["space"]].price
        return action["kind"] == "follow_on"

    return max(turn.legal, key=cost)


if __name__ == "__main__":
    run(act)
