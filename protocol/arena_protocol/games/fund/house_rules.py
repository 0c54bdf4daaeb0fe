"""The arena's own values for what the game's rules leave open. A change needs a rules version."""

from typing import Any

from arena_protocol.games.fund.constants import LISTINGS, SECRETS
from arena_protocol.games.fund.types import Card, Flag, Preset, Space, Stage, Weather

SEATS = range(2, 7)
DEFAULT_YEARS = 10
DEFAULT_PRESET: Preset = "family"
DEFAULT_TURNS_PER_YEAR = 2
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
OPENING_SCOUTS = 2

OPEN_SHARES: dict[Stage, int] = {"seed": 4, "series_a": 3, "series_b": 2, "growth": 2}
MAX_SHARES_A_VISIT = 2

NEWS_DECK: dict[Card, int] = {
    "windfall": 2,
    "bill": 2,
    "good_press": 2,
    "bad_press": 2,
    "scout": 2,
    "demo_day": 2,
}
NEWS_CASH: dict[Card, int] = {"windfall": 3, "bill": -2}
GOOD_PRESS_BOOST = 1
BAD_PRESS_BOOST = -1

FLAG_DIE: tuple[Flag, ...] = ("none", "none", "none", "yellow", "yellow", "red")
FLAG_GROWTH: dict[Flag, int] = {"none": 0, "yellow": -1, "red": -2}

LONG_SHOT_ONE_IN = 5
LONG_SHOT_GROWTH = -1
LONG_SHOT_EXIT_MULTIPLE = 2

CARRY_PERCENT = 20

HOUSE_RULES: dict[str, Any] = {
    "seats": list(SEATS),
    "default_years": DEFAULT_YEARS,
    "default_preset": DEFAULT_PRESET,
    "default_turns_per_year": DEFAULT_TURNS_PER_YEAR,
    "max_turns_per_year": MAX_TURNS_PER_YEAR,
    "spaces": {kind: list(spaces) for kind, spaces in SPACES.items()},
    "opening_seat": OPENING_SEAT,
    "opening_weather": OPENING_WEATHER,
    "opening_scouts": OPENING_SCOUTS,
    "open_shares": dict(OPEN_SHARES),
    "max_shares_a_visit": MAX_SHARES_A_VISIT,
    "news_deck": dict(NEWS_DECK),
    "news_cash": dict(NEWS_CASH),
    "good_press_boost": GOOD_PRESS_BOOST,
    "bad_press_boost": BAD_PRESS_BOOST,
    "secret_die": list(SECRETS),
    "flag_die": list(FLAG_DIE),
    "flag_growth": dict(FLAG_GROWTH),
    "long_shot_one_in": LONG_SHOT_ONE_IN,
    "long_shot_growth": LONG_SHOT_GROWTH,
    "long_shot_exit_multiple": LONG_SHOT_EXIT_MULTIPLE,
    "carry_percent": CARRY_PERCENT,
}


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
