"""The one rule for when a match is a copy of another, and when no more need be played.

A seating is who sits where. One that has ever varied keeps all its matches, also those that are
alike: chance drew them. One that has not is judged twice:

- It is *copied* once luck cannot well explain its repeats. It then counts as one match.
- It is *exact* once its bots have also shown that they leave nothing to chance. It is then not
  worth playing again. A bot that varies in a tenth of its matches passes this about 1 time in 20.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from arena.model.match import Contender, MatchConfig, MatchResult, MatchSpec, rotations
from arena_protocol.games import GAME_NAMES

Seating = tuple[Hashable, ...]

_TELLING_MOVES = 8  # Fewer may be the same by luck.
_SEATING_PROOF = 4
_BOT_PROOF = 30  # No fewer than make a rating provisional, or it would stay so.


def can_repeat(config: MatchConfig) -> bool:
    """The arena's own games deal every match anew, so no time goes into asking."""
    return config.game_name not in GAME_NAMES


def table_of(seating: tuple[int, ...]) -> tuple[int, ...]:
    """The same for every rotation of the seats."""
    return min(rotations(seating))


def seating_of(seats: Iterable[Contender]) -> Seating:
    """For bots that need not be enrolled. Version ids will do for those that are."""
    return tuple((bot.label, bot.player["hash"], str(bot.player["params"])) for bot in seats)


class _Seen(NamedTuple):
    line: int | None
    """None once two of its matches have differed."""
    moves: int
    matches: int

    @property
    def is_copied(self) -> bool:
        return self.line is not None and (self.matches - 1) * max(1, self.moves) >= _TELLING_MOVES


class Repeats:
    """Its answers do not depend on the order in which the matches were added."""

    def __init__(self) -> None:
        self._seen: dict[Seating, _Seen] = {}
        self._copied: dict[Seating, int] = {}
        """With their matches."""
        self._exact: set[Seating] | None = None

    def copy(self) -> "Repeats":
        other = Repeats()
        other._seen, other._copied = self._seen.copy(), self._copied.copy()
        return other

    def add(self, seating: Seating, line: int, moves: int) -> None:
        first, moves, matches = self._seen.get(seating, (line, moves, 0))
        seen = self._seen[seating] = _Seen(line if line == first else None, moves, matches + 1)
        if seen.is_copied:
            self._copied[seating] = seen.matches
        else:
            self._copied.pop(seating, None)
        self._exact = None

    def add_played(self, spec: MatchSpec, result: MatchResult) -> None:
        self.add(seating_of(spec.seats), result.line, result.moves)

    @property
    def count(self) -> int:
        """The matches that were copies of an earlier one."""
        return sum(self._copied.values()) - len(self._copied)

    def has_varied(self, seating: Seating) -> bool:
        return seating in self._seen and self._seen[seating].line is None

    def is_copied(self, seating: Seating) -> bool:
        return seating in self._copied

    def is_exact(self, seating: Seating) -> bool:
        if self._exact is None:
            self._exact = self._find_exact()
        return seating in self._exact

    def is_spent(self, table: Seating) -> bool:
        """Whether a table is exact in every rotation of its seats."""
        return all(map(self.is_exact, rotations(table)))

    def _find_exact(self) -> set[Seating]:
        copied, steady = self._copied, Counter[Hashable]()
        if not copied:
            return set()
        for seating, matches in copied.items():
            steady.update(dict.fromkeys(seating, matches))
        # Where bots that repeat elsewhere have varied, one of them is rarely random. What they did
        # at other tables is then no proof.
        suspects = {
            bot
            for seating, seen in self._seen.items()
            if seen.line is None and all(each in steady for each in seating)
            for bot in seating
        }
        proven = {bot for bot, matches in steady.items() if matches >= _BOT_PROOF} - suspects
        return {
            seating
            for seating, matches in copied.items()
            if matches >= (_SEATING_PROOF if proven.issuperset(seating) else _BOT_PROOF)
        }
