"""Hearts."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from arena_leaderboard.games import Audience, Cards, listed, plural
from arena_leaderboard.games.openspiel.card_games import CardGame, Hand, own_text

_SIDES = ("North", "East", "South", "West")
_RANKS, _SUITS = "23456789TJQKA", {"S": "♠", "H": "♥", "C": "♣", "D": "♦"}
_CARD = re.compile(r"\b[2-9TJQKA][SHDC]\b")
_PASSES = {"No Pass": 0, "Left": 1, "Across": 2, "Right": 3}
_DIAGRAM = [0] * 4 + [3, 1] * 4 + [2] * 4
"""Whose each line of a suit is, in the observer's text."""


class Hearts(CardGame):
    def side(self, position: int) -> str:
        return _SIDES[position]

    def sides(self) -> dict[str, Sequence[object]]:
        return {"Side": _SIDES}

    def result(self, score: float) -> str:
        return f"{score:g} (26 less {plural(round(26 - score), 'point')})"

    def read(self, text: str, position: int | None, action: Any = None) -> Hand:
        parts = dict(re.findall(r"(?sm)^([A-Z][\w ]{3,}):(.*?)(?=^[A-Z][\w ]{3,}:|\Z)", text))
        direction, _, diagram = parts["Pass Direction"].lstrip().partition("\n")
        shift, hand = _PASSES[direction], Hand()
        owners = _DIAGRAM if position is None else [position] * 4
        held: dict[int, list[str]] = {at: [] for at in owners}
        suits = re.findall(r"([SHDC]) ([2-9TJQKA]*)", parts.get("Hand", diagram))
        for at, (suit, ranks) in zip(owners, suits, strict=True):
            held[at] += [rank + suit for rank in ranks]
        passed, received = (
            _by_position(parts.get(f"{which} Cards", ""), position)
            for which in ("Passed", "Received")
        )
        way = "across" if shift == 2 else f"to the {direction.lower()}"
        passes = f"passes three {way}" if shift else "passes none"
        hand.story["deal"] = None, f"Each seat is dealt 13 cards, and {passes}."
        for at, cards in passed.items():
            for card in cards:
                hand.story["pass", card] = at, f"passes {_face(card)} to {_SIDES[(at + shift) % 4]}"
        if position in received:
            hand.story["gets"] = position, f"receives {listed(_faces(received[position]))}"

        played = _CARD.findall(parts.get("Tricks", ""))
        if shift and not received:
            hand.status = f"Each seat passes three cards {way}."
            if position is None:
                hand.acting = sum(map(len, passed.values())) // 3
            counts = [Cards(_faces(passed.get(at, ()))) for at in range(4)]
            hand.columns = {"Passed": counts, "Hand": _hands(held, [13] * 4)}
            return hand
        if played:
            leader: int | None = len(re.findall(r"\n( *)\S\S ", parts["Tricks"])[0]) // 3
        else:
            leader = next((at for at, cards in held.items() if "2C" in cards), None)
        self._play(hand, held, played + ([action["text"]] if action else []), leader)
        return hand

    def _play(
        self, hand: Hand, held: dict[int, list[str]], played: Sequence[str], leader: int | None
    ) -> None:
        points, tricks, left, penalties = [0] * 4, [0] * 4, [13] * 4, set[int]()
        trick: dict[int, str] = {}
        at = leader or 0
        hand.status = "Trick 1 of 13."
        for number, card in enumerate(played):
            trick = {**trick, at: card} if number % 4 else {at: card}
            hand.story[card] = at, f"{'plays' if number % 4 else 'leads'} {_face(card)}"
            hand.status, hand.ending = f"Trick {number // 4 + 1} of 13.", []
            left[at] -= 1
            at = (at + 1) % 4
            if len(trick) == 4:
                led = played[number - 3][1]
                at = max(trick, key=lambda by: (trick[by][1] == led, _RANKS.index(trick[by][0])))
                cost = sum(13 if it == "QS" else it[1] == "H" for it in trick.values())
                bonus = 10 * (self.parameters["jd_bonus"] and "JD" in trick.values())
                points[at] += cost - bonus
                tricks[at] += 1
                # OpenSpiel overlooks a trick whose points cancel out.
                penalties |= {at} if cost not in (0, bonus) else set()
                hand.ending = [(at, f"takes the trick, with {plural(cost - bonus, 'point')}")]
                hand.story["trick", number] = hand.ending[0]
        if len(played) == 52:
            hand.status, hand.ending = "All 13 tricks are played.", []
            if len(penalties) == 1:
                (shooter,) = penalties
                points = [it + (-26 if by == shooter else 26) for by, it in enumerate(points)]
                hand.ending = [(shooter, "shoots the moon, so the others get 26 points each")]
            elif self.parameters["avoid_all_tricks_bonus"]:
                points = [it - 5 * (not tricks[by]) for by, it in enumerate(points)]
            fewest = f"has the fewest points: {min(points)}"
            hand.ending += [(by, fewest) for by in range(4) if points[by] == min(points)]
            hand.story |= {line: line for line in hand.ending}
        elif leader is not None:
            hand.acting = at
        newest = _faces(played[-1:])
        hand.columns = {
            "Points": points,
            "Trick": [
                Cards(_faces([trick[by]] if by in trick else []), "", newest) for by in range(4)
            ],
        }
        if any(left):
            # When the hand is over, the observer's text has the deal again.
            held = {by: [it for it in cards if it not in played] for by, cards in held.items()}
            hand.columns["Hand"] = _hands(held, left)

    def describe(self, action: Any, view: Any, audience: Audience) -> str:
        verb = "Pass" if "Passed" in self.read(*own_text(view)).columns else "Play"
        return f"{verb} {action['text']}"


def _by_position(text: str, position: int | None) -> dict[int, list[str]]:
    lines = text.strip().splitlines()
    return {at: _CARD.findall(line) for at, line in enumerate(lines, position or 0)}


def _face(card: str) -> str:
    return card[0].replace("T", "10") + _SUITS[card[1]]


def _faces(cards: Iterable[str]) -> list[str]:
    return list(map(_face, cards))


def _hands(held: dict[int, list[str]], counts: Sequence[int]) -> list[Cards]:
    def order(card: str) -> tuple[int, int]:
        return [*_SUITS].index(card[1]), -_RANKS.index(card[0])

    return [
        Cards(_faces(sorted(held[at], key=order)) if at in held else [None] * count)
        for at, count in enumerate(counts)
    ]
