"""The views, events and actions of Startups, exactly as they travel on the wire."""

from typing import Literal, NotRequired, TypedDict

Company = Literal["giraffe", "bowwow", "flamingo", "octo", "hippo", "elephant"]
Payment = Literal["chips", "points"]

CARDS: dict[Company, int] = {
    "giraffe": 5,
    "bowwow": 6,
    "flamingo": 7,
    "octo": 8,
    "hippo": 9,
    "elephant": 10,
}
COMPANIES: tuple[Company, ...] = tuple(CARDS)


class Draw(TypedDict):
    kind: Literal["draw"]


class Take(TypedDict):
    kind: Literal["take"]
    slot: int


class Invest(TypedDict):
    kind: Literal["invest"]
    company: Company


class Discard(TypedDict):
    kind: Literal["discard"]
    company: Company


Action = Draw | Take | Invest | Discard


class MarketCard(TypedDict):
    company: Company
    coins: int


class View(TypedDict):
    """Lists named in the plural are by seat, unless they say otherwise."""

    seat: int
    round: int
    """Counts from 0."""
    rounds: int
    first: int
    to_act: int | None
    phase: Literal["take", "place", "over"]
    hand: list[Company]
    deck: int
    market: list[MarketCard]
    """Oldest first."""
    coins: list[int]
    portfolios: list[dict[Company, int]]
    chips: dict[Company, int | None]
    known: list[list[Company]]
    """Cards that each seat took from the market and must still hold."""
    taken: Company | None
    """The company taken from the market this turn, which cannot be discarded."""
    stall: int
    stall_limit: int
    payment: Payment
    totals: list[int]
    orders: list[list[int]]
    """For each finished round, the seats from best to worst."""
    hands: NotRequired[list[list[Company]]]
    """Only in a replay's all-seeing view, as is `removed`."""
    removed: NotRequired[list[Company]]


class Dealt(TypedDict):
    kind: Literal["deal"]
    round: int
    first: int
    hand: list[Company]


class Drew(TypedDict):
    kind: Literal["draw"]
    seat: int
    paid: int
    company: Company | None
    """None when another seat drew."""


class Took(TypedDict):
    kind: Literal["take"]
    seat: int
    slot: int
    company: Company
    coins: int


class Placed(TypedDict):
    kind: Literal["invest", "discard"]
    seat: int
    company: Company


class ChipMoved(TypedDict):
    kind: Literal["chip"]
    seat: int
    company: Company
    previous: int | None


class Debt(TypedDict):
    company: Company
    payer: int
    leader: int
    shares: int


class RoundEnded(TypedDict):
    kind: Literal["round_end"]
    round: int
    hands: list[list[Company]]
    shares: list[dict[Company, int]]
    """Portfolios with the hands added."""
    coins: list[int]
    """Before the payments."""
    payments: list[Debt]
    points: list[int]
    order: list[int]
    awards: list[int]
    totals: list[int]


Event = Dealt | Drew | Took | Placed | ChipMoved | RoundEnded
