"""The pieces of a match, and what each seat has been told."""

from collections.abc import Callable
from copy import copy

from arena_protocol.games import OBSERVER
from arena_protocol.games.fund.chance import Chance, Size
from arena_protocol.games.fund.constants import COMMITMENT, OPENING_CASH, PRESETS
from arena_protocol.games.fund.formulas import sale_value
from arena_protocol.games.fund.house_rules import (
    DEMO_DAY,
    EDITIONS,
    OPENING_SEAT,
    OPENING_WEATHER,
    SHOPS,
)
from arena_protocol.games.fund.types import (
    Books,
    Event,
    Flag,
    Offer,
    Phase,
    Preset,
    Shop,
    Startup,
)


def listed_shop(space: int) -> Shop:
    return {"space": space, "owner": None, "profit": SHOPS[space].profit, "upgrades": 0, "loan": 0}


def copy_startup(startup: Startup) -> Startup:
    twin = startup.copy()
    twin["shares"], twin["secret_odds"] = startup["shares"][:], startup["secret_odds"][:]
    twin["scouted_by"], twin["vetted_by"] = startup["scouted_by"][:], startup["vetted_by"][:]
    return twin


def copy_books(books: Books) -> Books:
    return {
        "position": books["position"],
        "cash": books["cash"],
        "uncalled": books["uncalled"],
        "scouts": books["scouts"],
        "calls": books["calls"][:],
        "distributed": books["distributed"],
    }


class Table:
    """All is public here but `secrets`, `flags` and `chance`. It starts just before year 1."""

    def __init__(self, size: Size, preset: Preset, chance: Chance, rules_version: int) -> None:
        self.rules_version, self.edition = rules_version, EDITIONS[rules_version]
        self.players, self.years, self.turns_per_year = size
        self.preset, self.terms = preset, PRESETS[preset]
        self.chance = chance
        self.secrets: dict[int, int] = {}
        self.flags: dict[int, Flag] = {}
        self.year = self.turn = 1
        self.first = self.seat = OPENING_SEAT
        """`seat` has the turn, or at Year-End the follow-on."""
        self.phase: Phase = "office"
        self.weather = OPENING_WEATHER
        self.funds: list[Books] = [
            {
                "position": DEMO_DAY,
                "cash": OPENING_CASH,
                "uncalled": COMMITMENT - OPENING_CASH,
                "scouts": self.edition.opening_scouts,
                "calls": [OPENING_CASH],
                "distributed": 0,
            }
            for _ in range(self.players)
        ]
        self.startups: dict[int, Startup] = {}
        """By space, in board order."""
        self.shops = {space: listed_shop(space) for space in SHOPS}
        self.news_left = dict(self.edition.news_deck)
        self.cards_drawn = 0
        self.vetted_now: list[int] = []
        self.grown: list[int] = []
        self.offer: Offer | None = None
        # The last inbox is the observer's, which OBSERVER indexes.
        self.inboxes: list[list[Event]] = [[] for _ in range(self.players + 1)]

    def copy(self) -> "Table":
        twin = copy(self)
        twin.secrets, twin.flags = self.secrets.copy(), self.flags.copy()
        twin.funds = [copy_books(books) for books in self.funds]
        twin.startups = {space: copy_startup(each) for space, each in self.startups.items()}
        twin.shops = {space: shop.copy() for space, shop in self.shops.items()}
        twin.news_left = self.news_left.copy()
        twin.vetted_now, twin.grown = self.vetted_now[:], self.grown[:]
        twin.inboxes = [inbox[:] for inbox in self.inboxes]
        return twin

    @property
    def to_act(self) -> int | None:
        if self.offer:
            return self.offer["to"]
        return None if self.phase == "over" else self.seat

    def tell(self, event: Event) -> None:
        for inbox in self.inboxes:
            inbox.append(event)

    def confide(self, seat: int, private: Event, public: Event) -> None:
        """Tell one seat and the observer more than the others."""
        self.tell(public)
        self.inboxes[seat][-1] = self.inboxes[OBSERVER][-1] = private

    def tell_each(self, event_for: Callable[[int], Event]) -> None:
        for seat in range(OBSERVER, self.players):
            self.inboxes[seat].append(event_for(seat))

    def distribute(self, seat: int, amount: int) -> None:
        """Move cash that counts towards DPI."""
        self.funds[seat]["cash"] += amount
        self.funds[seat]["distributed"] += amount

    def values(self) -> list[float]:
        """Fund Values by seat. Halves are exact in binary."""
        values = [float(books["cash"] + books["uncalled"]) for books in self.funds]
        for startup in self.startups.values():
            if any(startup["shares"]):
                for seat, held in enumerate(startup["shares"]):
                    values[seat] += held * startup["price"] / 2
        for shop in self.shops.values():
            if shop["owner"] is not None:
                values[shop["owner"]] += sale_value(shop["profit"], shop["loan"], self.weather)
        return values
