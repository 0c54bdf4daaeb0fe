"""Where a tournament with --time stops, and what it says if that is after the time.

What is played is always the start of the schedule, and a block that began is played to its end.
Dropping the blocks that are late would keep a slow bot's short matches, such as its crashes, and
lose its long ones.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from statistics import median

from arena.errors import HostFailure
from arena.model.history import Slot
from arena.model.match import Block
from arena.play.runner import Outcome, Runner
from arena.tournament.pace import Pace
from arena.tournament.plan import REFERENCE_BATCH, Plan
from arena.tournament.schedule import even_points
from arena.wording import duration, some

_OVERTIME = 1.05  # A pass that was expected to fit may run this far over.
_UNNOTICED_SECONDS = 0.5
_NAMED_BOTS = 3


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
                f"{self._owed_because if self._owed else why}.{slow or self._untimed_bots()}"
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

    def _untimed_bots(self) -> str:
        """Samples have no try-out, so there may be nobody to compare a slow bot with yet."""
        timings = self._pace.timings
        playing = {version for table, _ in self._pace.in_play.values() for version in table}
        untimed = sorted(self._labels[each] for each in playing - timings.keys())
        if not untimed:
            return ""
        text = f" Not timed yet, and still playing: {some(untimed, _NAMED_BOTS)}."
        if timed := playing & timings.keys():
            slowest = max(timed, key=lambda each: timings[each].move_ms)
            text = (
                f" Of the bots in play that have been timed, the slowest is "
                f"{self._labels[slowest]}, at {timings[slowest].move_ms:,.1f} ms a move.{text}"
            )
        return text


def blocks_ahead(lead: int) -> str:
    return "a block ahead" if lead == 1 else f"{lead:,} blocks ahead"
