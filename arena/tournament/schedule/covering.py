"""A balanced round-robin: few tables, at which every pair meets and every bot plays alike."""

import heapq
from collections import Counter
from math import gcd

import numpy as np

from arena.tournament.schedule.field import Checkpoint, Counts, Field, Table, is_even, thinnest
from arena.tournament.schedule.seating import BARRED, NOISE, Noise, deal
from arena_protocol.chance import Stream

_MET = 1 << 32  # Meeting anew outranks every other wish.
_MET_AGAIN = 1 << 26

_TRIES = 2000  # Bounds the work without a clock.
_SHORTLIST = 32
_SETBACK_ODDS = 40  # One in so many swaps that cost a meeting is made, to leave a local optimum.


def covering_tables(field: Field, key: bytes, checkpoint: Checkpoint) -> list[Table]:
    """Adds layers, each of which seats every bot equally often, until all pairs have met."""
    covering = _Covering(field, key, checkpoint)
    counts = dict.fromkeys(field.playable_sizes, 0)
    meetings_needed = covering.unmet.sum()
    shorter = []
    while covering.unmet.any() or not is_even(counts):
        meetings = sum(size * (size - 1) * count for size, count in counts.items())
        if is_even(counts) and meetings >= meetings_needed:
            shorter.append(len(covering.tables))
        size = thinnest(counts)
        before = len(covering.tables)
        unmet = covering.unmet.sum()
        covering.add_layer(size)
        if unmet and covering.unmet.sum() == unmet:
            covering.introduce_the_rest(size)
        counts[size] += len(covering.tables) - before
    return _shorten(field, key, covering.tables, shorter, checkpoint)


def _shorten(
    field: Field, key: bytes, tables: list[Table], lengths: list[int], checkpoint: Checkpoint
) -> list[Table]:
    """The last layers are there for few pairs. Bisect for the fewest that swaps can make do."""
    best = tables
    while lengths:
        middle = len(lengths) // 2
        if repaired := _Search(field, key, tables[: lengths[middle]]).run(checkpoint):
            best, lengths = repaired, lengths[:middle]
        else:
            lengths = lengths[middle + 1 :]
    return best


class _Covering:
    def __init__(self, field: Field, key: bytes, checkpoint: Checkpoint) -> None:
        self.tables: list[Table] = []
        self._field, self._checkpoint = field, checkpoint
        self._noise = Noise(key, field.bots, "covering")
        self._strangers = field.pairs_to_meet()
        self.unmet: Counts = self._strangers.sum(axis=1)
        self._pair_cost = np.zeros((field.bots, field.bots), np.int64)
        self._played = {size: np.zeros(field.bots, np.int64) for size in field.playable_sizes}

    def add_layer(self, size: int) -> None:
        for table in deal(self._field, size, self._layer_quotas(size), self._cost):
            self._add(table)

    def introduce_the_rest(self, size: int) -> None:
        """Seat the pairs that even shares keep apart, as when a few owners fill most seats."""
        owners = np.array(self._field.owner_numbers)
        while self.unmet.any():
            first = int(self.unmet.argmax())
            table = [first, int(self._strangers[first].argmax())]
            while len(table) < size:
                cost = self._played[size] + np.isin(owners, owners[table]) * BARRED
                table.append(int((cost - self._strangers[table].sum(axis=0) * _MET).argmin()))
            self._add(tuple(table))

    def _layer_quotas(self, size: int) -> Counts:
        """Each seat goes to the bot that has had fewest, unless its owner is at every table."""
        field = self._field
        seats = size - len(field.fixed)
        # In a gauntlet, each opponent then has a turn in every place relative to the fixed bot.
        tables = len(field.pool) // (1 if field.fixed else gcd(len(field.pool), seats))
        quotas = np.zeros(field.bots, np.int64)
        owed: Counter[int] = Counter()
        played, luck = self._played[size].tolist(), self._noise.draw(field.bots).tolist()
        waiting = sorted((played[bot], luck[bot], bot) for bot in field.pool)
        free = tables * seats
        while free:
            count, tie_break, bot = heapq.heappop(waiting)
            if owed[field.owner_numbers[bot]] < tables:
                owed[field.owner_numbers[bot]] += 1
                quotas[bot] += 1
                free -= 1
                heapq.heappush(waiting, (count + 1, tie_break, bot))
        return quotas

    def _cost(self, table: list[int]) -> Counts:
        cost = self._noise.draw(self._field.bots) - self.unmet * NOISE
        for bot in table:
            cost += self._pair_cost[bot]
        return cost

    def _add(self, table: Table) -> None:
        self._checkpoint()
        self.tables.append(table)
        for bot in table:
            self._played[len(table)][bot] += 1
            costs, strangers = self._pair_cost[bot], self._strangers[bot]
            for other in table:
                costs[other] += _MET_AGAIN if costs[other] else _MET
                if strangers[other]:
                    strangers[other] = False
                    self.unmet[bot] -= 1


class _Search:
    """Makes strangers meet by swapping bots between tables of one size.

    A swap changes nobody's number of blocks or mix of sizes, so the schedule stays balanced.
    """

    def __init__(self, field: Field, key: bytes, tables: list[Table]) -> None:
        self._stream = Stream(key, "mending")
        self._noise = Noise(key, _SHORTLIST * len(tables), "mending")
        self._seats_by_size = [
            np.array([table for table in tables if len(table) == size])
            for size in field.playable_sizes
        ]
        self._meetings = np.zeros((field.bots, field.bots), np.int64)
        for seats in self._seats_by_size:
            np.add.at(self._meetings, (seats[:, :, None], seats[:, None, :]), 1)
        allowed = field.pairs_to_meet()
        unmet = allowed & (self._meetings == 0)
        # What it costs, in pairs that never meet, for a bot to leave or join another's table.
        self._leaving = (allowed & (self._meetings == 1)).astype(np.int64)
        self._joining = np.where(allowed, 0, BARRED) - unmet
        self._strangers = dict.fromkeys(map(tuple, np.argwhere(np.triu(unmet)).tolist()))

    def run(self, checkpoint: Checkpoint) -> list[Table] | None:
        """As many tables, at which every pair meets, or None if the search finds none."""
        if len(self._strangers) > _TRIES:
            return None
        for _ in range(_TRIES):
            checkpoint()
            if not self._strangers:
                return [tuple(table) for seats in self._seats_by_size for table in seats.tolist()]
            pair = list(self._strangers)[self._stream.below(len(self._strangers))]
            side = self._stream.below(2)
            seats = self._seats_by_size[self._stream.below(len(self._seats_by_size))]
            self._introduce(seats, pair[side], pair[1 - side])
        return None

    def _introduce(self, seats: Counts, host: int, guest: int) -> None:
        """Swap the guest with whichever of the host's table mates costs fewest meetings."""
        size = seats.shape[1]
        host_rows = np.flatnonzero(seats == host) // size
        guest_rows, guest_seats = np.divmod(np.flatnonzero(seats == guest), size)
        if not len(host_rows) or not len(guest_rows):
            return
        hosting = seats[host_rows]
        joining = self._joining[guest][hosting]
        there = self._leaving[hosting[:, :, None], hosting[:, None, :]].sum(axis=2)
        there += joining.sum(axis=1, keepdims=True) - joining + (hosting == host) * BARRED
        there = there.ravel()
        shortlist = np.argsort(there, kind="stable")[:_SHORTLIST]
        mates = hosting.ravel()[shortlist]
        left_behind = seats[guest_rows]
        left_behind = left_behind[left_behind != guest].reshape(-1, size - 1).T
        cost = self._joining[mates].take(left_behind, axis=1).sum(axis=1)
        cost += self._leaving[guest][left_behind].sum(axis=0) + there[shortlist, None]
        cost = np.minimum(cost.ravel(), 2)
        best = int((cost * NOISE + self._noise.draw(len(cost))).argmin())
        if cost[best] <= 0 or (cost[best] == 1 and not self._stream.below(_SETBACK_ODDS)):
            mate, visit = divmod(best, len(guest_rows))
            row, seat = divmod(int(shortlist[mate]), size)
            self._replace(seats[host_rows[row]], seat, guest)
            self._replace(seats[guest_rows[visit]], guest_seats[visit], int(mates[mate]))

    def _replace(self, table: Counts, seat: int, bot: int) -> None:
        others = table.tolist()
        self._meet(others.pop(seat), others, -1)
        self._meet(bot, others, 1)
        table[seat] = bot

    def _meet(self, bot: int, others: list[int], change: int) -> None:
        for other in others:
            count = int(self._meetings[bot, other]) + change
            for pair in ((bot, other), (other, bot)):
                self._meetings[pair] = count
                self._leaving[pair] = count == 1
                self._joining[pair] = -(count == 0)
            if count:
                self._strangers.pop((min(bot, other), max(bot, other)), None)
            else:
                self._strangers[min(bot, other), max(bot, other)] = None
