"""A match of Startups, of one round or four, with what each seat sees of it."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import lru_cache
from typing import Any, Self, cast

from arena_protocol.games import OBSERVER, Chance, ChanceError, State
from arena_protocol.games.startups import packing, scoring
from arena_protocol.games.startups.round import ALL_CARDS, INDEX, NOBODY, REMOVED_CARDS, Round
from arena_protocol.games.startups.types import COMPANIES, Action, Company, Event, Payment, View

AUTO_STALL_TURNS_PER_PLAYER = 3


@lru_cache(maxsize=4096)
def _sorted_names(*cards: int) -> tuple[Company, ...]:
    return tuple(COMPANIES[card] for card in sorted(cards))


def _names(cards: Sequence[int]) -> list[Company]:
    return [*_sorted_names(*cards)]


@lru_cache(maxsize=4096)
def _holders(*chips: int) -> dict[Company, int | None]:
    """Shared between calls: hand out only copies."""
    return {COMPANIES[card]: None if seat == NOBODY else seat for card, seat in enumerate(chips)}


def _by_company(counts: Sequence[int]) -> dict[Company, int]:
    giraffe, bowwow, flamingo, octo, hippo, elephant = counts  # A literal beats dict(zip()).
    return {
        "giraffe": giraffe,
        "bowwow": bowwow,
        "flamingo": flamingo,
        "octo": octo,
        "hippo": hippo,
        "elephant": elephant,
    }


class Series(State):
    """The full state of a match. `table` is the round in play."""

    def __init__(
        self, players: int, deals: Sequence[Sequence[int]], stall_limit: int, payment: Payment
    ) -> None:
        self.players = players
        self.deals = deals
        self.round = 0
        self.to_act: int | None = 0
        self.first = 0
        self.orders: list[list[int]] = []
        self.totals = [0] * players
        self.known: list[list[int]] = [[] for _ in range(players)]
        self.table = Round(players, deals[0], 0, stall_limit, payment)
        self._endings: list[dict[str, Any]] = []
        self._legal: list[Action] | None = None
        self._template = b""
        # The last inbox is the observer's, which OBSERVER indexes.
        self._inboxes: list[list[Event]] = [[] for _ in range(players + 1)]
        self._announce_deal()

    def copy(self) -> Self:
        twin = copy(self)
        twin.table = self.table.copy()
        twin.orders, twin._endings = self.orders[:], self._endings[:]
        twin.known = [cards[:] for cards in self.known]
        twin._inboxes = [inbox[:] for inbox in self._inboxes]
        return twin

    def legal(self) -> list[Action]:
        if self._legal is None:
            self._legal = self.table.legal()
        return self._legal

    def check(self, action: object) -> Action:
        return cast(Action, super().check(action))

    def apply(self, action: Action) -> None:
        table, seat = self.table, self.table.seat
        self._legal = None
        if action["kind"] == "draw":
            before, drawn = table.coins[seat], COMPANIES[table.deck[-1]]
            table.apply(action)
            paid = before - table.coins[seat]
            self._tell({"kind": "draw", "seat": seat, "paid": paid, "company": None})
            seen: Event = {"kind": "draw", "seat": seat, "paid": paid, "company": drawn}
            self._inboxes[seat][-1] = self._inboxes[OBSERVER][-1] = seen
        elif action["kind"] == "take":
            slot = action["slot"]
            card, coins = table.market[slot], table.market_coins[slot]
            table.apply(action)
            self.known[seat].append(card)
            taken = COMPANIES[card]
            self._tell(
                {"kind": "take", "seat": seat, "slot": slot, "company": taken, "coins": coins}
            )
        else:
            company = action["company"]
            card = INDEX[company]
            holder = table.chips[card]
            table.apply(action)
            if card in self.known[seat]:
                self.known[seat].remove(card)
            self._tell({"kind": action["kind"], "seat": seat, "company": company})
            if table.chips[card] != holder:
                previous = None if holder == NOBODY else holder
                self._tell({"kind": "chip", "seat": seat, "company": company, "previous": previous})
            self.to_act = table.seat
            if table.over:
                self._end_round()

    def _tell(self, event: Event) -> None:
        for inbox in self._inboxes:
            inbox.append(event)

    def _announce_deal(self) -> None:
        for inbox, hand in zip(self._inboxes, [*self.table.hands, []], strict=True):
            inbox.append(
                {"kind": "deal", "round": self.round, "first": self.first, "hand": _names(hand)}
            )

    def _end_round(self) -> None:
        table = self.table
        shares, points, order = table.shares(), table.points(), table.order()
        awards = scoring.awards(order)
        self.orders.append(order)
        self.totals = [total + award for total, award in zip(self.totals, awards, strict=True)]
        cards = [COMPANIES[card] for card in self.deals[self.round]]
        self._endings.append(
            {"first": self.first, "cards": cards, "scores": points, "order": order}
        )
        self._tell(
            {
                "kind": "round_end",
                "round": self.round,
                "hands": [_names(hand) for hand in table.hands],
                "shares": [_by_company(held) for held in shares],
                "coins": table.coins[:],
                "payments": [
                    {"company": COMPANIES[card], "payer": payer, "leader": leader, "shares": held}
                    for card, payer, leader, held in scoring.debts(shares)
                ],
                "points": points,
                "order": order,
                "awards": awards,
                "totals": self.totals,
            }
        )
        if self.round + 1 == len(self.deals):
            self.to_act = None
            return
        self.round += 1
        self._template = b""
        self.to_act = self.first = order[-1]
        self.known = [[] for _ in range(self.players)]
        self.table = Round(
            self.players, self.deals[self.round], self.first, table.stall_limit, table.payment
        )
        self._announce_deal()

    def news(self, seat: int) -> list[Event]:
        events, self._inboxes[seat] = self._inboxes[seat], []
        return events

    def view(self, seat: int) -> View:
        table = self.table
        view: View = {
            "seat": seat,
            "round": self.round,
            "rounds": len(self.deals),
            "first": self.first,
            "to_act": self.to_act,
            "phase": "over" if table.over else "place" if table.placing else "take",
            "hand": [] if seat == OBSERVER else _names(table.hands[seat]),
            "deck": len(table.deck),
            "market": [
                {"company": COMPANIES[card], "coins": table.market_coins[slot]}
                for slot, card in enumerate(table.market)
            ],
            "coins": table.coins[:],
            "portfolios": [_by_company(held) for held in table.portfolios],
            "chips": _holders(*table.chips).copy(),
            "known": [[*_sorted_names(*cards)] if cards else [] for cards in self.known],
            "taken": None if table.taken == NOBODY else COMPANIES[table.taken],
            "stall": table.stall,
            "stall_limit": table.stall_limit,
            "payment": table.payment,
            "totals": self.totals[:],
            "orders": [*map(list.copy, self.orders)],
        }
        if seat == OBSERVER:
            view["hands"] = [_names(hand) for hand in table.hands]
            view["removed"] = _names(self.deals[self.round][:REMOVED_CARDS])
        return view

    def packed_view(self, seat: int) -> bytes:
        """Only for the seat to act."""
        self._template = self._template or packing.template_of(self.view(seat))
        return packing.fill(self._template, self.table, self.known)

    def ranks(self) -> list[int]:
        order = scoring.series_order(self.orders)
        return [order.index(seat) + 1 for seat in range(self.players)]

    def outcome(self) -> list[dict[str, Any]]:
        return self._endings


def _start(
    players: int, options: Mapping[str, int | str], deals: Sequence[Sequence[int]]
) -> Series:
    stall = options["stall_turns"]
    limit = AUTO_STALL_TURNS_PER_PLAYER * players if stall == "auto" else int(stall)
    return Series(players, deals, limit, cast(Payment, options["payment"]))


def deal(players: int, options: Mapping[str, int | str], key: bytes) -> Series:
    deals = [list(ALL_CARDS) for _ in range(int(options["rounds"]))]
    for index, cards in enumerate(deals):
        Chance(key, "round", index).shuffle(cards)
    return _start(players, options, deals)


def restore(
    players: int, options: Mapping[str, int | str], rounds: Sequence[Mapping[str, Any]]
) -> Series:
    if len(rounds) != options["rounds"]:
        raise ChanceError(f"it has {len(rounds)} rounds, not {options['rounds']}")
    deals = []
    for number, played in enumerate(rounds, 1):
        names = played.get("cards")
        cards = [INDEX[n] for n in names if n in COMPANIES] if isinstance(names, list) else []
        if tuple(sorted(cards)) != ALL_CARDS:
            raise ChanceError(f"the cards of round {number} are not the game's 45")
        deals.append(cards)
    return _start(players, options, deals)
