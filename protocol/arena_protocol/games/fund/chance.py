"""All of a match's chance, thrown before it starts.

Every throw belongs to a seat's turn or to a space's year, so no decision can shift another throw.
A row of throws is a string with a digit for each, counting from 1. Records keep them that way.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from arena_protocol import games
from arena_protocol.games import ChanceError
from arena_protocol.games.fund.constants import SECRETS, WEATHER_DIE
from arena_protocol.games.fund.house_rules import CARDS, FLAG_DIE, LONG_SHOT_ONE_IN, SPACES
from arena_protocol.games.fund.types import Card, Flag, Weather

_DIGITS = "123456"
_ROW = {space: row for row, space in enumerate(SPACES["startup"])}
_CARDS = dict(zip(_DIGITS, CARDS, strict=True))

Deck = dict[Card, int]


def _pile(counts: Deck) -> list[str]:
    return [digit for digit, card in _CARDS.items() for _ in range(counts[card])]


class Size(NamedTuple):
    players: int
    years: int
    turns_per_year: int


def _shapes(size: Size) -> dict[str, tuple[int, int, str]]:
    """For each kind of throw: its rows, the throws in a row, and the faces of its die."""
    return {
        "dice": (size.players, 2 * size.years * size.turns_per_year, _DIGITS),
        "weather": (1, size.years - 1, _DIGITS),
        "growth": (len(_ROW), 2 * size.years, _DIGITS),
        "secrets": (len(_ROW), size.years, _DIGITS[: len(SECRETS)]),
        "flags": (len(_ROW), size.years, _DIGITS[: len(FLAG_DIE)]),
        "long_shots": (len(_ROW), size.years, _DIGITS[:LONG_SHOT_ONE_IN]),
    }


@dataclass(frozen=True)
class Chance:
    throws: dict[str, list[str]]
    news: str
    """The Big News cards in the order of their drawing, one shuffled deck after another."""

    def dice(self, seat: int, turns_taken: int) -> list[int]:
        return _pair(self.throws["dice"][seat], turns_taken)

    def growth(self, space: int, year: int) -> list[int]:
        return _pair(self.throws["growth"][_ROW[space]], year - 1)

    def weather(self, year: int) -> Weather:
        """From the second year on."""
        return WEATHER_DIE[int(self.throws["weather"][0][year - 2]) - 1]

    def founding(self, space: int, year: int) -> tuple[int, Flag, bool]:
        """The secret, flag and long-shot badge of a startup, should one be founded there then."""
        secret, flag, badge = (
            int(self.throws[kind][_ROW[space]][year - 1]) - 1
            for kind in ("secrets", "flags", "long_shots")
        )
        return SECRETS[secret], FLAG_DIE[flag], badge == 0

    def card(self, drawn: int) -> Card:
        if drawn >= len(self.news):
            raise ChanceError("its chance has too few news cards")
        return _CARDS[self.news[drawn]]

    def as_json(self, cards_drawn: int, deck: Deck) -> dict[str, Any]:
        """Without the news decks that were never begun."""
        throws = {kind: rows[:] for kind, rows in self.throws.items()}
        return {**throws, "news": self.news[: cards_drawn + -cards_drawn % sum(deck.values())]}


def _pair(row: str, index: int) -> list[int]:
    return [int(row[2 * index]), int(row[2 * index + 1])]


def _news(size: Size, top: Deck, deck: Deck, shuffle: Callable[[list[str]], None]) -> str:
    """A card for every turn of the match, starting with those of `top`."""
    cards = _pile(top)
    shuffle(cards)
    while len(cards) < size.players * size.years * size.turns_per_year:
        pile = _pile(deck)
        shuffle(pile)
        cards += pile
    return "".join(cards)


def dealt_chance(size: Size, deck: Deck, key: bytes) -> Chance:
    def row(rng: Random, length: int, faces: str) -> str:
        return "".join([rng.choice(faces) for _ in range(length)])

    throws = {
        kind: [row(games.Chance(key, kind, index), length, faces) for index in range(rows)]
        for kind, (rows, length, faces) in _shapes(size).items()
    }
    return Chance(throws, _news(size, deck, deck, games.Chance(key, "news").shuffle))


def guessed_chance(size: Size, deck: Deck, news_left: Deck, rng: Random) -> Chance:
    throws = {
        kind: ["".join(rng.choices(faces, k=length)) for _ in range(rows)]
        for kind, (rows, length, faces) in _shapes(size).items()
    }
    return Chance(throws, _news(size, news_left, deck, rng.shuffle))


def recorded_chance(size: Size, deck: Deck, stored: object) -> Chance:
    if not isinstance(stored, dict):
        raise ChanceError("its round has no chance outcomes")
    throws = {}
    for kind, (count, length, faces) in _shapes(size).items():
        rows = stored.get(kind)
        if not (
            isinstance(rows, list)
            and len(rows) == count
            and all(type(row) is str and len(row) == length for row in rows)
            and set("".join(rows)) <= set(faces)
        ):
            raise ChanceError(
                f"the {kind} of its chance should be {count} x {length} digits "
                f"from 1 to {faces[-1]}"
            )
        throws[kind] = rows[:]
    news, pile = stored.get("news"), _pile(deck)
    if type(news) is not str or any(
        sorted(news[start : start + len(pile)]) != pile for start in range(0, len(news), len(pile))
    ):
        raise ChanceError(f"the news of its chance should be whole decks of the game's {len(pile)}")
    return Chance(throws, news)
