"""Bots with a known bad habit, and a game in which no bot can have one, for `benchmarks.review`."""

import re
import textwrap

from tests.command import REPOSITORY

COUNTER, VENTURE = "startups/card_counter.py", "fund/venture.py"

# Each changes `action`. The review has traits for the first three. It has none for a card's place
# in the market, or for a neighbour's coins.
HABITS = {
    "splits_pairs": (
        COUNTER,
        """
        if action["kind"] == "invest" and view["hand"].count(action["company"]) >= 2:
            shed = {**action, "kind": "discard"}
            action = shed if shed in turn.legal else action
        """,
    ),
    "leaves_coins": (
        COUNTER,
        """
        if action["kind"] == "take" and view["market"][action["slot"]]["coins"]:
            action = turn.legal[0]
        """,
    ),
    "never_follows_on": (
        VENTURE,
        """
        if action["kind"] == "follow_on":
            action = {"kind": "pass"}
        """,
    ),
    "takes_newest": (
        COUNTER,
        """
        if action["kind"] == "take":
            action = turn.legal[-1]
        """,
    ),
    "envies": (
        COUNTER,
        """
        if action["kind"] == "invest" and view["coins"][view["seat"] - 1] > 11:
            shed = {**action, "kind": "discard"}
            action = shed if shed in turn.legal else action
        """,
    ),
}


def with_last_word(source, code):
    """A bot's source, in which `code` may change the move. A changed move gets a note."""
    inner = f"act_{source.count('def act')}"
    body = textwrap.indent(textwrap.dedent(code).strip(), "    ")
    wrapper = (
        f"{inner} = act\n\n\ndef act(turn):\n"
        f"    view = turn.view\n    action = before = {inner}(turn)\n{body}\n"
        "    turn.note('changed' if action != before else 'kept')\n    return action\n\n\n"
    )
    return re.sub("(?m)^(?=if __name__)", lambda _: wrapper, source)


def sample_source(path):
    return (REPOSITORY / "sample_bots" / path).read_text()


def planted_source(name):
    path, code = HABITS[name]
    return with_last_word(sample_source(path), code)


def as_function(source):
    names = {"__name__": "bot"}
    exec(source, names)
    return names["act"]


# Each match favours one door in all of its moves, and no plain field of a view tells which. So no
# advice gains anything, though in a few matches much of it seems to.
DOORS = """
from arena_protocol.games import Chance, Game, State

class Rules(State):
    def __init__(self, players, options, key):
        self.rng, self.moves, self.to_act = Chance(key), 0, 0
        self.prizes = [self.rng.random() ** 2 for _ in range(4)]
        self.signs = {f"sign {n}": int(5 * self.rng.random()) for n in range(3)}
    def legal(self):
        return [{"kind": kind, "door": door} for door, kind in enumerate("aabb")]
    def apply(self, action):
        self.moves += 1
        self.to_act = 0 if self.moves < 8 else None
    def view(self, seat):
        return {"moves": self.moves, "prizes": self.prizes, **self.signs}
    def scores(self):
        return [0, 0]

def forecast(view, actions, rng):
    prizes = [view["prizes"][action["door"]] + rng.random() for action in actions]
    return [([prize, 0], [0.5, 0.5]) for prize in prizes]

GAME = Game(
    name="doors", title="Doors", seats=range(2, 3), deal=Rules, forecast=forecast, objective="score"
)
"""
