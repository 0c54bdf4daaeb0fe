"""The numbers that the game's own rules fix. Money is in $M."""

from typing import NamedTuple

from arena_protocol.games.fund.types import Preset, Result, Stage, Weather

COMMITMENT = 100
OPENING_CASH = 40
CAPITAL_CALL = 20
YEARS = (6, 8, 10, 12, 20)
FOUNDER_SHARES = 12
SECRETS = (-1, 0, 1)
VET_COST = 2
PAPERWORK_COST = 2
BOARD_MEETING_BOOST = 2
UPGRADE_COST = 8
MAX_UPGRADES = 3
IPO_PRICE = 50

PRICES: dict[Stage, int] = {"seed": 1, "series_a": 3, "series_b": 8, "growth": 20}
STAGES: tuple[Stage, ...] = tuple(PRICES)
STAGES_GAINED: dict[Result, int] = {"stall": 0, "grow": 1, "rocket": 2}
"""The results that a startup survives."""

GROWTH_TABLE: dict[Stage, tuple[tuple[int, Result], ...]] = {
    "seed": ((12, "rocket"), (8, "grow"), (6, "stall")),
    "series_a": ((12, "acquired"), (8, "grow"), (5, "stall")),
    "series_b": ((11, "acquired"), (8, "grow"), (4, "stall")),
    "growth": ((10, "ipo"), (8, "acquired"), (3, "stall")),
}
"""The least total for each result, best first. Anything lower fails."""


class Climate(NamedTuple):
    growth: int
    acquired_multiple: int
    profit_divisor: int
    interest_percent: int
    sale_multiple: int


CLIMATES: dict[Weather, Climate] = {
    "winter": Climate(-1, 1, 2, 20, 4),
    "normal": Climate(0, 2, 1, 10, 6),
    "boom": Climate(1, 3, 1, 10, 8),
}
WEATHER_DIE: tuple[Weather, ...] = ("winter", "normal", "normal", "normal", "normal", "boom")


class Listing(NamedTuple):
    name: str
    price: int
    profit: int
    loan: int


LISTINGS = (
    Listing("Sunny Bakery", 20, 4, 15),
    Listing("Bubbles Car Wash", 30, 6, 22),
    Listing("Spoke & Pedal Bikes", 40, 8, 30),
    Listing("Slice Pizza Co.", 50, 10, 37),
)


class Terms(NamedTuple):
    loans: bool
    trades: bool
    fee: int


PRESETS: dict[Preset, Terms] = {
    "family": Terms(loans=False, trades=False, fee=0),
    "classic": Terms(loans=True, trades=True, fee=0),
    "pro": Terms(loans=True, trades=True, fee=2),
}
