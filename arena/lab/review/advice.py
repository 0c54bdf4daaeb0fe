"""Advice that fits in a line of code: for such a move, play such another. And the search for it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from operator import eq, ge, le
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena_protocol.games.base import Traits

_RELATIONS = {"<=": le, ">=": ge, "==": eq}
_MOST_VALUES = 16  # Of one trait, that are tried in a condition.
_CLEARLY = 2.5  # In standard errors: what the moves that a condition leaves out must lose.
_PER_CONDITION = 0.95  # Shorter advice wins if it gains nearly as much.
_DOUBT = 2  # The standard errors that are taken off a gain, so that a few lucky moves do not win.


class Move(NamedTuple):
    kind: str
    traits: Traits


class Choice(NamedTuple):
    moves: Sequence[Move]
    """The one played comes first."""
    gains: Sequence[float]
    """Of each on the one played."""


@dataclass(frozen=True)
class Condition:
    trait: str
    relation: Literal["<=", ">=", "=="]
    value: Any

    def holds(self, traits: Traits) -> bool:
        found: Any = traits.get(self.trait)
        can_compare = self.relation == "==" or _is_number(found)
        return can_compare and bool(_RELATIONS[self.relation](found, self.value))

    def words(self) -> str:
        limit = {"<=": " or less", ">=": " or more", "==": ""}[self.relation]
        return f'"{self.trait}" is {self.value!r}{limit}'

    def code(self, action: str) -> str:
        read = f".get({self.trait!r})" if self.relation == "==" else f"[{self.trait!r}]"
        return f"traits(turn.view, {action}){read} {self.relation} {self.value!r}"


@dataclass(frozen=True)
class Extreme:
    trait: str
    is_highest: bool


@dataclass(frozen=True)
class Advice:
    played: str
    instead: str
    which: Extreme | Condition | None
    """Of several moves of the kind `instead`. Among equals, it is the first."""
    if_played: tuple[Condition, ...] = ()
    if_instead: tuple[Condition, ...] = ()

    def follow(self, moves: Sequence[Move]) -> int:
        """The index of the move to play. The one played is the first, so 0 is no change."""
        which, played = self.which, moves[0]
        if played.kind != self.played or not all(c.holds(played.traits) for c in self.if_played):
            return 0
        others = [at for at, move in enumerate(moves) if move.kind == self.instead]
        if isinstance(which, Condition):
            others = [at for at in others if which.holds(moves[at].traits)]
        elif which:
            values: dict[int, Any] = {at: moves[at].traits.get(which.trait) for at in others}
            others = [at for at in others if _is_number(values[at])]
            others.sort(key=values.__getitem__, reverse=which.is_highest)
        fits = others and all(each.holds(moves[others[0]].traits) for each in self.if_instead)
        return others[0] if fits else 0

    def words(self) -> tuple[str, str]:
        """The move played, and the better one."""
        instead = self.instead
        if isinstance(self.which, Condition):
            instead += f", one where {self.which.words()}"
        elif self.which:
            end = "highest" if self.which.is_highest else "lowest"
            instead += f', the one with the {end} "{self.which.trait}"'
        return _provided(self.played, self.if_played), _provided(instead, self.if_instead)

    def code(self) -> str:
        """What `follow` does, as Python that changes `action`. It needs a function `traits`."""
        wanted, other = f"a['kind'] == {self.instead!r}", "others[0]"
        if isinstance(self.which, Condition):
            wanted += f" and {self.which.code('a')}"
        elif self.which:
            key = f"lambda a: traits(turn.view, a)[{self.which.trait!r}]"
            other = f"{'max' if self.which.is_highest else 'min'}(others, key={key})"
        tests = [f"action['kind'] == {self.played!r}", "others"]
        tests += (each.code("action") for each in self.if_played)
        lines = [f"others = [a for a in [action, *turn.legal] if {wanted}]"]
        lines.append(f"if {' and '.join(tests)}:")
        if self.if_instead:
            fits = " and ".join(each.code("other") for each in self.if_instead)
            lines += f"    other = {other}", f"    if {fits}:", "        action = other"
        else:
            lines.append(f"    action = {other}")
        return "\n".join(lines)


def _provided(move: str, conditions: Sequence[Condition]) -> str:
    return f"{move}, if {' and '.join(each.words() for each in conditions)}" if conditions else move


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def search(choices: Sequence[Choice], most: int) -> list[Advice]:
    """The advice that gains most on these choices, each mostly for other ones than the rest.

    It was chosen for its luck too, so only other choices can say what it gains.
    """
    by_kinds = defaultdict(list)
    for number, choice in enumerate(choices):
        for kind in dict.fromkeys(move.kind for move in choice.moves[1:]):
            by_kinds[choice.moves[0].kind, kind].append(number)
    found, numeric = [], _always_numbers(choices)
    for (played, instead), numbers in by_kinds.items():
        moves = [choices[number].moves for number in numbers]
        for which in _ways_to_pick(moves, instead, numeric[instead]):
            advice = Advice(played, instead, which)
            changes = {n: at for n in numbers if (at := advice.follow(choices[n].moves))}
            if changes:
                found.append(_narrowed(advice, choices, changes, numeric))
    chosen, covered = list[Advice](), set[int]()
    for score, advice, gains in sorted(found, key=lambda each: -each[0]):
        known = sum(gain for number, gain in gains.items() if number in covered)
        if score > 0 and known < sum(gains.values()) / 2:
            chosen.append(advice)
            covered.update(gains)
    return chosen[:most]


def _always_numbers(choices: Sequence[Choice]) -> dict[str, set[str]]:
    """Such traits of each kind of move. The printed code would crash if it put others in order."""
    found: dict[str, set[str]] = {}
    for kind, traits in (move for choice in choices for move in choice.moves):
        found[kind] = {each for each in found.get(kind, traits) if _is_number(traits.get(each))}
    return found


def _ways_to_pick(
    choices: Sequence[Sequence[Move]], kind: str, numeric: set[str]
) -> Sequence[Extreme | Condition | None]:
    """By each trait in which two moves of a choice ever differ."""
    differing = defaultdict[str, Counter[Any]](Counter)
    for moves in choices:
        first, *others = (move.traits for move in moves if move.kind == kind)
        for trait, value in first.items():
            if len(values := dict.fromkeys([value, *(each.get(trait) for each in others)])) > 1:
                differing[trait].update(list(values))
    ways: list[Extreme | Condition] = []
    for trait, counts in differing.items():
        if trait in numeric:
            ways += Extreme(trait, True), Extreme(trait, False)
        else:
            ways += (Condition(trait, "==", value) for value, _ in counts.most_common(_MOST_VALUES))
    return [*ways] or [None]


def _narrowed(
    advice: Advice, choices: Sequence[Choice], changes: dict[int, int], numeric: dict[str, set[str]]
) -> tuple[float, Advice, dict[int, float]]:
    """With the best two conditions, or fewer. Also its score, and its gains by choice."""
    gains = np.array([choices[number].gains[at] for number, at in changes.items()])
    played = [choices[number].moves[0].traits for number in changes]
    own = list(_conditions(played, numeric[advice.played]))
    others = [choices[number].moves[at].traits for number, at in changes.items()]
    # A move that is only the first of several equals is no thing to set conditions on.
    is_one = not isinstance(advice.which, Condition)
    other = list(_conditions(others, numeric[advice.instead])) if is_one else []
    conditions, masks = zip((None, np.ones(len(gains), np.bool_)), *own, *other, strict=True)
    holds = np.array(masks, np.float64)
    # A cell is for a pair of conditions. The first is none, so row 0 has the single ones.
    # Sums are rounded, since their last digits depend on the machine.
    totals, squares = (((holds * each) @ holds.T).round(9) for each in (gains, gains**2))
    left_out = np.sqrt(abs(squares.diagonal()[:, None] - squares))
    is_needed = totals - totals.diagonal()[:, None] > _CLEARLY * left_out  # Column, given row.
    is_needed[:, 0] = True
    brevity = np.array([1] + [_PER_CONDITION] * (len(holds) - 1))
    scores = (totals - _DOUBT * np.sqrt(squares)) * np.outer(brevity, brevity)
    scores[~(is_needed & is_needed.T)] = -np.inf
    pair = divmod(int(scores.argmax()), len(holds))
    advice = replace(
        advice,
        if_played=tuple(conditions[at] for at in pair if 0 < at <= len(own)),
        if_instead=tuple(conditions[at] for at in pair if at > len(own)),
    )
    changed = compress(zip(changes, gains.tolist(), strict=True), masks[pair[0]] & masks[pair[1]])
    return scores[pair], advice, dict(changed)


def _conditions(
    rows: Sequence[Traits], numeric: set[str]
) -> Iterator[tuple[Condition, NDArray[np.bool_]]]:
    """Those that tell some of these moves from the others, each with the moves that it holds of."""
    for trait in rows[0]:
        values: list[Any] = [row.get(trait) for row in rows]
        counts = Counter(values)
        if len(counts) == 1:
            continue
        if trait in numeric:
            column, limits = np.array(values), sorted(counts)
            if len(limits) > _MOST_VALUES:
                limits = sorted({*sorted(values)[:: len(values) // _MOST_VALUES], limits[-1]})
            yield from ((Condition(trait, "<=", limit), column <= limit) for limit in limits[:-1])
            yield from ((Condition(trait, ">=", limit), column >= limit) for limit in limits[1:])
        else:
            for value, _ in counts.most_common(_MOST_VALUES):
                yield Condition(trait, "==", value), np.array([each == value for each in values])
