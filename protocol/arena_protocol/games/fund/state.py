"""A match of Fund as the arena drives it, with what each seat sees of it."""

from collections.abc import Mapping, Sequence
from copy import copy
from random import Random
from typing import Any, Self, cast

from arena_protocol import games
from arena_protocol.games import OBSERVER, ChanceError
from arena_protocol.games.fund import flow, trades
from arena_protocol.games.fund.chance import (
    Chance,
    Size,
    dealt_chance,
    guessed_chance,
    recorded_chance,
)
from arena_protocol.games.fund.formulas import secret_chances
from arena_protocol.games.fund.house_rules import EDITIONS, FLAG_DIE, OPENING_SEAT
from arena_protocol.games.fund.moves import choices, perform
from arena_protocol.games.fund.table import Table, copy_books, copy_startup
from arena_protocol.games.fund.trades import copy_offer
from arena_protocol.games.fund.types import Action, Event, Fund, Preset, Startup, View


class State(games.State):
    """The full state of a match. It always rests at a real decision, or at the end."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._legal: list[Action] = []
        self._play_what_is_forced()

    def copy(self) -> Self:
        twin = copy(self)
        twin._table = self._table.copy()
        return twin

    @property
    def to_act(self) -> int | None:  # type: ignore[override]
        return self._table.to_act

    def legal(self) -> list[Action]:
        return self._legal

    def check(self, action: object) -> Action:
        if isinstance(action, dict) and action.get("kind") == "offer":
            return trades.check_offer(self._table, action)
        return cast(Action, super().check(action))

    def apply(self, action: Action) -> None:
        perform(self._table, action)
        # A Vet leaves the purchase still to be decided, and an offer awaits its answer.
        if action["kind"] not in ("vet", "offer"):
            flow.move_on(self._table)
        self._play_what_is_forced()

    def _play_what_is_forced(self) -> None:
        table = self._table
        while len(legal := choices(table)) < 2 and table.phase != "over":
            if legal and legal[0]["kind"] != "pass":
                perform(table, legal[0])
            flow.move_on(table)
        self._legal = legal

    def news(self, seat: int) -> list[Event]:
        inboxes = self._table.inboxes
        events, inboxes[seat] = inboxes[seat], []
        return events

    def view(self, seat: int) -> View:
        table = self._table
        funds = cast(list[Fund], [copy_books(books) for books in table.funds])
        for fund, value in zip(funds, table.values(), strict=True):
            fund["value"] = value
        view: View = {
            "seat": seat,
            "preset": table.preset,
            "year": table.year,
            "years": table.years,
            "turn": table.turn,
            "turns_per_year": table.turns_per_year,
            "first": table.first,
            "mover": None if table.phase in ("follow_on", "over") else table.seat,
            "to_act": table.to_act,
            "phase": table.phase,
            "weather": table.weather,
            "funds": funds,
            "startups": [self._seen(startup, seat) for startup in table.startups.values()],
            "shops": [shop.copy() for shop in table.shops.values()],
            "news_left": table.news_left.copy(),
            "vetted_now": table.vetted_now[:],
            "grown": table.grown[:],
            "offer": table.offer and trades.copy_offer(table.offer),
        }
        if table.rules_version > 1:
            view["rules_version"] = table.rules_version
        return view

    def _seen(self, public: Startup, seat: int) -> Startup:
        startup = copy_startup(public)
        if seat == OBSERVER or seat in public["scouted_by"]:
            startup["secret"] = self._table.secrets[public["space"]]
        if seat == OBSERVER or seat in public["vetted_by"]:
            startup["flag"] = self._table.flags[public["space"]]
        return startup

    def values(self) -> list[float]:
        """Fund Values by seat, if the match ended now."""
        return self._table.values()

    def scores(self) -> list[float]:
        return self.values()

    def outcome(self) -> list[dict[str, Any]]:
        table = self._table
        return [
            {
                "first": OPENING_SEAT,
                "scores": self.values(),
                "order": sorted(range(table.players), key=self.ranks().__getitem__),
                "chance": table.chance.as_json(table.cards_drawn, table.edition.news_deck),
            }
        ]


def _size(players: int, options: Mapping[str, int | str]) -> Size:
    return Size(players, int(options["years"]), int(options["turns_per_year"]))


def _start(
    size: Size, options: Mapping[str, int | str], chance: Chance, rules_version: int
) -> State:
    table = Table(size, cast(Preset, options["preset"]), chance, rules_version)
    flow.begin_year(table)
    return State(table)


def deal(
    players: int, options: Mapping[str, int | str], key: bytes, *, rules_version: int
) -> State:
    size, deck = _size(players, options), EDITIONS[rules_version].news_deck
    return _start(size, options, dealt_chance(size, deck, key), rules_version)


def restore(
    players: int,
    options: Mapping[str, int | str],
    rounds: Sequence[Mapping[str, Any]],
    *,
    rules_version: int,
) -> State:
    if len(rounds) != 1:
        raise ChanceError(f"it has {len(rounds)} rounds, not 1")
    size, deck = _size(players, options), EDITIONS[rules_version].news_deck
    chance = recorded_chance(size, deck, rounds[0].get("chance"))
    return _start(size, options, chance, rules_version)


def sample(view: View, rng: Random) -> State:
    """A whole match that agrees with a view, under its rules, with fresh dice to come.

    Unknown secrets are drawn by `secret_odds`, so they fit the results seen so far.
    """
    if view["to_act"] is None:
        raise ValueError("the match is over, so there is nothing to sample")
    size = Size(len(view["funds"]), view["years"], view["turns_per_year"])
    rules_version = view.get("rules_version", 1)
    chance = guessed_chance(size, EDITIONS[rules_version].news_deck, view["news_left"], rng)
    table = Table(size, view["preset"], chance, rules_version)
    table.year, table.turn, table.first = view["year"], view["turn"], view["first"]
    table.seat = view["to_act"] if view["mover"] is None else view["mover"]
    table.phase, table.weather = view["phase"], view["weather"]
    table.funds = [copy_books(fund) for fund in view["funds"]]
    table.shops = {shop["space"]: shop.copy() for shop in view["shops"]}
    table.news_left = view["news_left"].copy()
    table.vetted_now, table.grown = view["vetted_now"][:], view["grown"][:]
    table.offer = view["offer"] and copy_offer(view["offer"])
    for seen in view["startups"]:
        space, chances = seen["space"], secret_chances(seen)
        table.secrets[space] = rng.choices(list(chances), list(chances.values()))[0]
        table.flags[space] = seen["flag"] or rng.choice(FLAG_DIE)
        public = table.startups[space] = copy_startup(seen)
        public["secret"] = None
        public["flag"] = seen["flag"] if seen["flag_public"] else None
    return State(table)
