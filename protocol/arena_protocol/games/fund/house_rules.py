"""The arena's own values for what the game's rules leave open. A change needs a rules version."""

from typing import Any, NamedTuple

from arena_protocol.games.fund.constants import LISTINGS, SECRETS
from arena_protocol.games.fund.types import Card, Flag, Preset, Space, Stage, Weather

SEATS = range(2, 7)
DEFAULT_YEARS = 10
DEFAULT_PRESET: Preset = "family"
MAX_TURNS_PER_YEAR = 12

SPACES: dict[Space, tuple[int, ...]] = {
    "demo_day": (0,),
    "startup": (1, 4, 5, 7, 10, 13, 14, 17, 20, 23),
    "shop": (3, 9, 15, 21),
    "pitch_night": (6, 18),
    "big_news": (2, 11, 19),
    "board_meeting": (8, 22),
    "garage": (12,),
    "paperwork": (16,),
}
_KINDS = {space: kind for kind, spaces in SPACES.items() for space in spaces}
BOARD: tuple[Space, ...] = tuple(_KINDS[space] for space in sorted(_KINDS))
DEMO_DAY = BOARD.index("demo_day")
SHOPS = dict(zip(SPACES["shop"], LISTINGS, strict=True))

OPENING_SEAT = 0
OPENING_WEATHER: Weather = "normal"

MAX_SHARES_A_VISIT = 2

CARDS: tuple[Card, ...] = ("windfall", "bill", "good_press", "bad_press", "scout", "demo_day")
NEWS_CASH: dict[Card, int] = {"windfall": 3, "bill": -2}

FLAG_DIE: tuple[Flag, ...] = ("none", "none", "none", "yellow", "yellow", "red")
FLAG_GROWTH: dict[Flag, int] = {"none": 0, "yellow": -1, "red": -2}

LONG_SHOT_ONE_IN = 5
LONG_SHOT_GROWTH = -1
LONG_SHOT_EXIT_MULTIPLE = 2

CARRY_PERCENT = 20


class Edition(NamedTuple):
    """The values that differ between versions of the rules."""

    turns_per_year: int
    opening_scouts: int
    open_shares: dict[Stage, int]
    news_deck: dict[Card, int]
    good_press_boost: int
    bad_press_boost: int


_FIRST = Edition(
    turns_per_year=2,
    opening_scouts=2,
    open_shares={"seed": 4, "series_a": 3, "series_b": 2, "growth": 2},
    news_deck=dict.fromkeys(CARDS, 2),
    good_press_boost=1,
    bad_press_boost=-1,
)
# There is more on offer than a fund can pay for, and more of the news is a choice.
NEWEST = Edition(
    turns_per_year=4,
    opening_scouts=10,
    open_shares={"seed": 8, "series_a": 8, "series_b": 6, "growth": 6},
    news_deck=dict(zip(CARDS, (1, 1, 3, 5, 1, 1), strict=True)),
    good_press_boost=2,
    bad_press_boost=-3,
)
EDITIONS = {1: _FIRST, 2: _FIRST, 3: NEWEST}
OPEN_SHARES = NEWEST.open_shares


def house_rules(edition: Edition) -> dict[str, Any]:
    """As a record carries them."""
    return {
        "seats": list(SEATS),
        "default_years": DEFAULT_YEARS,
        "default_preset": DEFAULT_PRESET,
        "default_turns_per_year": edition.turns_per_year,
        "max_turns_per_year": MAX_TURNS_PER_YEAR,
        "spaces": {kind: list(spaces) for kind, spaces in SPACES.items()},
        "opening_seat": OPENING_SEAT,
        "opening_weather": OPENING_WEATHER,
        "opening_scouts": edition.opening_scouts,
        "open_shares": dict(edition.open_shares),
        "max_shares_a_visit": MAX_SHARES_A_VISIT,
        "news_deck": dict(edition.news_deck),
        "news_cash": dict(NEWS_CASH),
        "good_press_boost": edition.good_press_boost,
        "bad_press_boost": edition.bad_press_boost,
        "secret_die": list(SECRETS),
        "flag_die": list(FLAG_DIE),
        "flag_growth": dict(FLAG_GROWTH),
        "long_shot_one_in": LONG_SHOT_ONE_IN,
        "long_shot_growth": LONG_SHOT_GROWTH,
        "long_shot_exit_multiple": LONG_SHOT_EXIT_MULTIPLE,
        "carry_percent": CARRY_PERCENT,
    }


HOUSE_RULES = house_rules(NEWEST)

_STEMS = ("Astro", "Byte", "Cloud", "Dino", "Echo", "Fizz", "Glow", "Hop", "Ink", "Jolt")
_ENDINGS = (
    *("Bot", "Box", "Lab", "Pay", "Kit", "Hub", "App", "Zoo", "Net", "Pal"),
    *("Jet", "Farm", "Cart", "Wave", "Mail", "Pod", "Gear", "Nest", "Map", "Fly"),
)


def startup_name(space: int, year: int) -> str:
    """Of one founded there then. No two in a match are alike, and none tells a secret."""
    index = SPACES["startup"].index(space)
    return _STEMS[index] + _ENDINGS[(7 * index + year - 1) % len(_ENDINGS)]


def space_name(space: int) -> str:
    """What is printed on the board."""
    return SHOPS[space].name if space in SHOPS else BOARD[space].replace("_", " ").title()
