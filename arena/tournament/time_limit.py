"""Where a tournament with --time stops, and what it says if that is after the time.

What is played is always the start of the schedule, and a block that began is played to its end.
Dropping the blocks that are late would keep a slow bot's short matches, such as its crashes, and
lose its long ones.
"""

import heapq
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from arena.errors import HostFailure
from arena.model.history import Slot
from arena.model.match import Block, MatchResult, SeatResult
from arena.model.versions import Timing
from arena.play.runner import Outcome, Runner
from arena.tournament.plan import REFERENCE_BATCH, Plan
from arena.tournament.schedule import even_points
from arena.wording import duration, some
from arena_protocol.options import Limits

_SLOW_FACTOR = 5
_SLOW_MS = 50  # Its own time in a match, below which no bot holds up a run.
_FEW_MOVES = 10  # A seat's, until a match has been counted.
_NO_TIME = Timing(0.0, 0.0)

_OVERTIME = 1.05  # A pass that was expected to fit may run this far over.
_UNNOTICED_SECONDS = 0.5
_NAMED_BOTS = 3


@dataclass
class _Totals:
    seats: int = 0
    moves: int = 0
    thinking_ms: float = 0.0
    start_ms: float = 0.0


class Pace:
    """How long blocks take, from try-outs at first and then from the run itself.

    Times are seconds of the tournament's playing time, and a table is its version ids.
    """

    def __init__(self, tryouts: Mapping[int, Timing], match_seconds: float = 0.0) -> None:
        """`match_seconds` is a guess for one worker, until a block has ended."""
        self.timings = dict(tryouts)
        self.in_play: dict[int, tuple[tuple[int, ...], float]] = {}
        """By block: its table, and when it began."""
        self.timed_out = set[int]()
        self._guess = match_seconds
        self._totals = defaultdict[int, _Totals](_Totals)
        self._matches = self._seats = self._moves = 0
        self._overhead = 0.0

    def began(self, block: Block, now: float) -> None:
        table = tuple(who.version_id or 0 for who in block.specs[0].seats)
        self.in_play[block.number] = table, now

    def ended(self, block: Block, results: list[MatchResult], now: float) -> None:
        """With no results if the host failed."""
        _, began = self.in_play.pop(block.number)
        self._overhead += now - began if results else 0.0
        for spec, result in zip(block.specs, results, strict=False):
            self._matches += 1
            for who, seat in zip(spec.seats, result.seats, strict=True):
                self._count(who.version_id or 0, seat, block.config.limits)

    def _count(self, version: int, seat: SeatResult, limits: Limits) -> None:
        thinking_ms = seat.thinking_ms
        if seat.fault == "timeout":
            self.timed_out.add(version)
            if seat.start_ms < limits["start_ms"]:  # A record has no time for the move never made.
                thinking_ms = max(thinking_ms, limits["move_ms"] + limits["bank_ms"])
        self._seats += 1
        self._moves += seat.moves
        self._overhead -= (thinking_ms + seat.start_ms) / 1000
        totals = self._totals[version]
        totals.seats += 1
        totals.moves += seat.moves
        totals.thinking_ms += thinking_ms
        totals.start_ms += seat.start_ms
        self.timings[version] = Timing(
            totals.thinking_ms / max(1, totals.moves), totals.start_ms / totals.seats
        )

    def finish_time(self, tables: Iterable[tuple[int, ...]], workers: int, now: float) -> float:
        """When these blocks would be over, if each went to the first worker that is free."""
        # A bot that has not ended a block yet may be the reason why its block is still in play.
        at_least: dict[int, float] = {}
        for table, began in self.in_play.values():
            for version in table:
                if version not in self._totals:
                    at_least[version] = max(at_least.get(version, 0.0), now - began)

        def seconds(table: tuple[int, ...]) -> float:
            return max(self._seconds(table), *(at_least.get(version, 0.0) for version in table))

        free = [max(now, began + seconds(table)) for table, began in self.in_play.values()]
        free += [now] * (max(1, workers) - len(free))
        heapq.heapify(free)
        for table in tables:
            heapq.heapreplace(free, free[0] + seconds(table))
        return max(free)

    def slow_bots(self) -> list[int]:
        """Those that take many times as long as the median bot, the slowest first."""
        own = {version: self._own_ms(version) for version in self.timings}
        bar = max(_SLOW_MS, _SLOW_FACTOR * median(own.values() or [0.0]))
        return sorted((each for each in own if own[each] > bar), key=lambda each: -own[each])

    def _own_ms(self, version: int) -> float:
        timing = self.timings.get(version, _NO_TIME)
        moves = self._moves / self._seats if self._seats else _FEW_MOVES
        return timing.start_ms + timing.move_ms * moves

    def _seconds(self, table: tuple[int, ...]) -> float:
        own = sum(map(self._own_ms, table)) / 1000
        match = own + self._overhead / self._matches if self._matches else max(own, self._guess)
        return len(table) * max(0.0, match)


class TimeLimit:
    """A Runner in front of the real one, which times the blocks that pass through it."""

    def __init__(
        self,
        plan: Plan,
        runner: Runner,
        pace: Pace,
        clock: Callable[[], float],
        labels: Mapping[int, str],
        remark: Callable[[str], None],
    ) -> None:
        assert plan.seconds is not None
        self._plan, self._budget = plan, plan.seconds
        self._runner, self._pace, self._clock = runner, pace, clock
        self._labels, self._remark = labels, remark
        self.reached = False
        self.first_pass_lead: int | None = None
        """If it stopped inside the first pass: the most blocks that a bot may be ahead."""
        self._owed = deque[Slot]()
        self._owed_because = ""
        self._explained = self._named = False

    @property
    def capacity(self) -> int:
        return self._runner.capacity

    def submit(self, block: Block) -> None:
        self._pace.began(block, self._clock())
        self._runner.submit(block)

    def collect(self) -> list[Outcome]:
        outcomes = self._runner.collect()
        now = self._clock()
        for block, result in outcomes:
            self._pace.ended(block, [] if isinstance(result, HostFailure) else result, now)
        if now > self._budget + _UNNOTICED_SECONDS:
            self._explain()
        return outcomes

    def due(self, batches: Iterable[list[Slot]], played: int) -> Iterator[Slot]:
        """The slots to play. `played` is how many matches of these batches are already stored."""
        for slots in batches:
            batch = slots[0].batch
            stops, lead = self._stops(slots)
            for first, last in pairwise(sorted({0, *stops, len(slots)})):
                stretch = slots[first:last]
                self._owed = deque(slot for slot in stretch if not slot.done)
                # Blocks that an interruption cut off are made up first: most are slow ones.
                if first in stops and not played and not self._fits(slots, first):
                    self.reached = True
                    self.first_pass_lead = lead if batch == REFERENCE_BATCH + 1 else None
                    self._owed.clear()
                    return
                self._owed_because = self._reason(batch, first, lead)
                played -= sum(len(slot.versions) for slot in stretch if slot.done)
                while self._owed:
                    yield self._owed.popleft()

    def _stops(self, slots: list[Slot]) -> tuple[set[int], int]:
        """After how many of a batch's blocks the run may end, and how far a bot is then ahead."""
        batch = slots[0].batch
        if batch == REFERENCE_BATCH:
            return set(), 0
        if self._plan.is_chosen(batch):  # Such a batch is uneven on purpose.
            return set(range(len(slots))), 0
        tables = [slot.versions for slot in slots]
        points, lead = even_points(tables, everyone_plays=batch == REFERENCE_BATCH + 1)
        return set(points), lead

    def _fits(self, slots: list[Slot], first: int) -> bool:
        """A pass is begun only if all of it fits. After that, the way to the next stop must."""
        whole = first == 0 and not self._plan.is_chosen(slots[0].batch)
        tables = (slot.versions for slot in (slots if whole else self._owed))
        end = self._pace.finish_time(tables, self.capacity, self._clock())
        return end <= self._budget * (1 if whole else _OVERTIME)

    def _reason(self, batch: int, first: int, lead: int) -> str:
        if batch == REFERENCE_BATCH:
            return "the reference tables are all played first, and then every bot must play"
        if batch == REFERENCE_BATCH + 1 and not first:
            return "every bot must play before the run can stop"
        return f"the run stops only where no bot is over {blocks_ahead(lead)}"

    def _explain(self) -> None:
        """Once; and once more if a slow bot shows itself only later."""
        if self._named:
            return
        slow = self._slow_bots()
        self._named = bool(slow)
        if not self._explained and self._pace.in_play:
            self._explained = True
            why = "a block in play is never cut short, which would be unfair to slow bots"
            self._remark(
                f"The time ({duration(self._budget)}) has passed, but "
                f"{self._owed_because if self._owed else why}.{slow}"
            )
        elif self._explained and slow:
            self._remark(slow.strip())

    def _slow_bots(self) -> str:
        timings = self._pace.timings

        def describe(version: int) -> str:
            label, timing = self._labels[version], timings[version]
            if version in self._pace.timed_out:
                return f"{label} runs out of time"
            return (
                f"{label} takes {timing.move_ms:,.1f} ms a move and {timing.start_ms:,.0f} to start"
            )

        if not (slow := self._pace.slow_bots()):
            return ""
        return (
            f" Slow: {some(list(map(describe, slow)), _NAMED_BOTS)}. The median bot takes "
            f"{median(each.move_ms for each in timings.values()):,.1f} ms a move and "
            f"{median(each.start_ms for each in timings.values()):,.0f} to start."
        )


def blocks_ahead(lead: int) -> str:
    return "a block ahead" if lead == 1 else f"{lead:,} blocks ahead"
