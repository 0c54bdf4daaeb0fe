"""One runner for several threads, in which try-outs go first.

It is handed one match at a time, so a try-out never waits for the whole of a slow block.
"""

import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from queue import Empty, SimpleQueue

from arena.errors import HostFailure
from arena.model.match import Block, MatchResult
from arena.model.progress import CHECKPOINT_SECONDS, Reporter
from arena.play.runner import Outcome, Runner


@dataclass
class _Job:
    block: Block
    outbox: SimpleQueue[Outcome]
    results: dict[int, list[MatchResult] | HostFailure] = field(default_factory=dict)

    def finish(self, index: int, result: list[MatchResult] | HostFailure) -> None:
        self.results[index] = result
        if len(self.results) < len(self.block.specs):
            return
        played: list[MatchResult] = []
        for _, part in sorted(self.results.items()):
            if isinstance(part, HostFailure):
                self.outbox.put((self.block, part))
                return
            played += part
        self.outbox.put((self.block, played))


class SharedRunner:
    def __init__(self, runner: Runner, progress: Reporter) -> None:
        self._runner, self.progress = runner, progress
        self.capacity = max(1, runner.capacity)
        self._urgent, self._usual = deque[tuple[_Job, int]](), deque[tuple[_Job, int]]()
        self._playing: dict[int, tuple[_Job, int]] = {}
        self._numbers, self._news = count(), threading.Event()

    def add(self, block: Block, outbox: SimpleQueue[Outcome], *, urgent: bool) -> None:
        job = _Job(block, outbox)
        parts = [(job, index) for index in range(len(block.specs))]
        (self._urgent if urgent else self._usual).extend(parts)
        self._news.set()

    def advance(self) -> None:
        """Only the thread that made the runner calls this, again and again."""
        self.progress.checkpoint()
        self._news.clear()
        self.capacity = max(1, self._runner.capacity)
        while len(self._playing) < self.capacity and (queue := self._urgent or self._usual):
            number = next(self._numbers)
            job, index = self._playing[number] = queue.popleft()
            self._runner.submit(replace(job.block, number=number, specs=(job.block.specs[index],)))
        if not self._playing:
            self._news.wait(CHECKPOINT_SECONDS)
            return
        for block, result in self._runner.collect():
            job, index = self._playing.pop(block.number)
            job.finish(index, result)


class Lane:
    """The `Runner` of one thread."""

    def __init__(self, shared: SharedRunner, *, urgent: bool) -> None:
        self._shared, self._urgent, self._outbox = shared, urgent, SimpleQueue[Outcome]()

    @property
    def capacity(self) -> int:
        return self._shared.capacity // 2 + 1  # A block of the ladder has two matches or more.

    def submit(self, block: Block) -> None:
        self._shared.add(block, self._outbox, urgent=self._urgent)

    def collect(self) -> list[Outcome]:
        self._shared.progress.checkpoint()
        with suppress(Empty):
            return [self._outbox.get(timeout=CHECKPOINT_SECONDS)]
        return []
