"""Which blocks of a schedule are not played, since their matches would be copies.

A table is played at its 1st, 2nd, 4th, 8th... turn in any case. So every tournament can be ranked
alone, and a bot that is rarely random goes on being asked. Its other turns are skipped while it is
spent. That is judged each time that the turns have doubled, from all the blocks before that point
and from no other, so that neither the workers nor an interruption can change it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile

from arena.model.history import Slot, Tournament
from arena.model.repeats import Repeats, can_repeat, table_of
from arena.store.home import Home

OPENING_TURNS = 2
_STORED_AT_ONCE = 1000


class Skipper:
    def __init__(self, home: Home, tournament: Tournament) -> None:
        self._store, self._tournament = home.store, tournament
        self.matches = home.store.matches.skipped(tournament.id)
        """Skipped so far, in earlier runs too."""
        self._next = 0
        self._turns = Counter[tuple[bool, tuple[int, ...]]]()
        self._judged_turns = dict.fromkeys((False, True), OPENING_TURNS)
        """For reference tables and for rated ones: a turn beyond this starts a new stretch."""
        self._stretch = 0
        self._opened: dict[tuple[int, ...], int] = {}
        """By table: the block that ended its opening turns."""
        self._evidence, self._judged_at = Repeats(), 0

    def stretches(self, slots: Iterable[Slot]) -> Iterator[Iterator[Slot]]:
        """The slots to play. Each stretch must be stored before the next is asked for."""
        if not can_repeat(self._tournament.ladder.config):
            yield iter(slots)
            return
        for start, stretch in groupby(slots, self._reach):
            if start != self._judged_at:
                last = self._tournament.serial(start, 0) - 1
                self._evidence = self._store.matches.repeats(self._tournament.ladder.id, last)
                self._judged_at = start
            yield self._worth_playing(stretch)

    def is_spent(self, slot: Slot) -> bool:
        table = table_of(slot.versions)
        is_open = self._opened.get(table, self._judged_at) < self._judged_at
        return is_open and self._evidence.is_spent(table)

    def _reach(self, slot: Slot) -> int:
        """Count the turns up to this slot, and return the block at which its stretch starts."""
        stored = self._store.tournaments.slots(self._tournament.id, start=self._next)
        earlier = takewhile(lambda each: each.number < slot.number, stored)
        for each in (*(earlier if self._next < slot.number else ()), slot):
            table = table_of(each.versions)
            self._turns[each.rated, table] += 1
            turn = self._turns[each.rated, table]
            if turn == OPENING_TURNS:
                self._opened.setdefault(table, each.number)
            if turn > self._judged_turns[each.rated]:
                self._judged_turns[each.rated] *= 2
                self._stretch = each.number
        self._next = slot.number + 1
        return self._stretch

    def _worth_playing(self, slots: Iterable[Slot]) -> Iterator[Slot]:
        skipped: list[Slot] = []
        for slot in slots:
            turn = self._turns[slot.rated, table_of(slot.versions)]
            if turn.bit_count() == 1 or not self.is_spent(slot):
                yield slot
            else:
                skipped.append(slot)
                if len(skipped) == _STORED_AT_ONCE:
                    self._skip(skipped)
                    skipped = []
        self._skip(skipped)

    def _skip(self, slots: Sequence[Slot]) -> None:
        if slots:
            self._store.matches.skip_blocks(self._tournament.id, [slot.number for slot in slots])
            self.matches += sum(len(slot.versions) for slot in slots)
