"""Who gets the next free worker: try-outs, challenges or the ladder.

A match cannot be interrupted, so slow matches never hold the last worker. That one is then free
again within moments, whatever any entrant uploads.
"""

import sys
import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from queue import Empty, SimpleQueue
from typing import Literal

from arena.errors import HostFailure
from arena.model.match import Block, MatchResult, MatchSpec
from arena.model.progress import CHECKPOINT_SECONDS, Reporter
from arena.model.versions import Enrolment
from arena.play.runner import Outcome, Runner
from arena_protocol.record import Player

SLOW_SECONDS = 2
"""A match is slow if its bots, between them, are expected to use more."""
_MEMORY = 8  # Matches, over which a cost is averaged.
_USUAL_MOVES = 50  # A seat's, until a match has been counted.
_TRUSTED_AFTER = 2  # Matches. A bot may be quick in its try-out alone.
_LADDERS_TURN = 4
"""While challenges are waiting, the ladder gets one match in so many."""
_SLOWS_TURN = 100
"""With one worker, a slow match waits for at most so many quick ones."""
_MOST_HANDICAP_SECONDS = 60
"""Of an entrant's earlier challenges, so much counts. More would keep the next one out for long."""

Work = Literal["try-out", "challenge", "ladder"]
_Code = tuple[str, str]


def _code(player: Player) -> _Code:
    return player["hash"], str(player["params"])


def _blend(mean: float, value: float, count: int) -> float:
    return mean + (value - mean) / min(count, _MEMORY)


class Costs:
    """The seconds that each bot's own seat uses in a match, as measured. Any thread may read."""

    def __init__(self) -> None:
        self._by_code: dict[_Code, float] = {}
        self._by_name: dict[str, float] = {}
        self._kin: dict[str, str] = {}
        self._seen, self._sizes = Counter[_Code](), Counter[int]()
        self._moves = float(_USUAL_MOVES)
        self.overhead: dict[int, float] = {}
        """By table size: the seconds of a match that are no bot's own."""

    def of(self, player: Player) -> float:
        """Code that has not played yet is expected to be like its entrant's last."""
        if (seconds := self._by_code.get(_code(player))) is not None:
            return seconds
        names = player["bot"], self._kin.get(player["bot"], "")
        return max(self._by_name.get(name, 0.0) for name in names)

    def relate(self, draft: str, live: str) -> None:
        """One entrant's bots play under these two names."""
        self._kin |= {draft: live, live: draft}

    def of_table(self, players: Iterable[Player]) -> float:
        return sum(map(self.of, players))

    def matches(self, player: Player) -> int:
        return self._seen[_code(player)]

    def expect(self, enrolments: Iterable[Enrolment]) -> None:
        """Until a bot has played in this process, its stored try-out tells."""
        for each in enrolments:
            if each.timing and not self.matches(player := each.version.player):
                seconds = (each.timing.start_ms + each.timing.move_ms * self._moves) / 1000
                self._by_code[_code(player)] = seconds
                self._by_name.setdefault(player["bot"], seconds)

    def add(self, spec: MatchSpec, result: MatchResult) -> None:
        size, used = len(result.seats), [seat.used_ms / 1000 for seat in result.seats]
        for bot, seconds in zip(spec.seats, used, strict=True):
            code = _code(bot.player)
            self._seen[code] += 1
            mean = _blend(self.of(bot.player), seconds, self._seen[code])
            self._by_code[code] = self._by_name[bot.player["bot"]] = mean
        self._sizes[size] += 1
        self._moves = _blend(self._moves, result.moves / size, self._sizes.total())
        # Beside a slow bot's time, the rest is measured badly.
        if sum(used) <= SLOW_SECONDS or size not in self.overhead:
            rest = max(0.0, result.seconds - sum(used))
            self.overhead[size] = _blend(self.overhead.get(size, rest), rest, self._sizes[size])


@dataclass
class _Job:
    block: Block
    lane: "Lane"
    results: dict[int, list[MatchResult] | HostFailure] = field(default_factory=dict)

    def finish(self, index: int, result: list[MatchResult] | HostFailure) -> None:
        self.results[index] = result
        if len(self.results) < len(self.block.specs):
            return
        played: list[MatchResult] = []
        for _, part in sorted(self.results.items()):
            if isinstance(part, HostFailure):
                self.lane.outbox.put((self.block, part))
                return
            played += part
        self.lane.outbox.put((self.block, played))


@dataclass(eq=False)
class _Match:
    job: _Job
    index: int

    @property
    def players(self) -> list[Player]:
        return [bot.player for bot in self.job.block.specs[self.index].seats]


class SharedRunner:
    """One runner for several threads. It is handed single matches, so no block holds a worker."""

    def __init__(self, runner: Runner, progress: Reporter) -> None:
        self._runner, self.progress, self.costs = runner, progress, Costs()
        self.capacity = max(1, runner.capacity)
        self._waiting: dict[Lane, list[_Match]] = {}
        self._playing: dict[int, _Match] = {}
        self._since_ladder = self._since_slow = 0
        self._numbers, self._news, self._lock = count(), threading.Event(), threading.Lock()

    @property
    def blocks_at_once(self) -> int:
        """Enough for every worker, since most blocks have two matches or more."""
        return self.capacity // 2 + 1

    def add(self, lane: "Lane", block: Block) -> None:
        job = _Job(block, lane)
        with self._lock:
            matches = self._waiting.setdefault(lane, [])
            matches += (_Match(job, index) for index in range(len(block.specs)))
        self._news.set()

    def drop(self, lane: "Lane") -> None:
        with self._lock:
            self._waiting.pop(lane, None)

    def advance(self) -> None:
        """Only the thread that made the runner calls this, again and again."""
        self.progress.checkpoint()
        self._news.clear()
        self.capacity = max(1, self._runner.capacity)
        while len(self._playing) < self.capacity and (match := self._take()):
            number, block = next(self._numbers), match.job.block
            self._playing[number] = match
            self._runner.submit(replace(block, number=number, specs=(block.specs[match.index],)))
        if not self._playing:
            self._news.wait(CHECKPOINT_SECONDS)
            return
        for block, result in self._runner.collect():
            match = self._playing.pop(block.number)
            for played in () if isinstance(result, HostFailure) else result:
                self.costs.add(block.specs[0], played)
                match.job.lane.seconds += played.seconds
            match.job.finish(match.index, result)

    def _take(self) -> _Match | None:
        order: list[Work] = ["try-out", "challenge", "ladder"]
        if self._since_ladder >= _LADDERS_TURN - 1:
            order = ["try-out", "ladder", "challenge"]

        def turn(lane: Lane) -> tuple[int, float]:
            return order.index(lane.work), lane.seconds * (lane.work == "challenge")

        with self._lock:
            for lane in sorted(self._waiting, key=turn):
                if match := self._next_of(self._waiting[lane]):
                    self._waiting[lane].remove(match)
                    if not self._waiting[lane]:
                        del self._waiting[lane]
                    self._since_ladder += lane.work == "challenge"
                    self._since_ladder *= lane.work != "ladder"
                    return match
        return None

    def _next_of(self, matches: list[_Match]) -> _Match | None:
        """Quick ones in their order, and the least slow when none is in play or no other waits."""
        costs, playing = self.costs, [match.players for match in self._playing.values()]
        is_last = 0 < len(playing) == self.capacity - 1
        are_slow = [costs.of_table(each) > SLOW_SECONDS for each in playing]
        all_slow = is_last and all(are_slow)
        is_slows_turn = not any(are_slow) and (self.capacity > 1 or self._since_slow >= _SLOWS_TURN)
        untried = [x for table in playing for x in table if costs.matches(x) < _TRUSTED_AFTER]
        # If one of these turns out to be slow, it must not be at every worker.
        everywhere = [x for x in untried if is_last and all(x in table for table in playing)]
        free = [x for x in matches if not any(player in everywhere for player in x.players)]
        cost = {match: costs.of_table(match.players) for match in free}
        quick = next((match for match in free if cost[match] <= SLOW_SECONDS), None)
        slow = (match for match in free if cost[match] > SLOW_SECONDS and not all_slow)
        least_slow = min(slow, key=cost.__getitem__, default=None)
        chosen = least_slow if least_slow and is_slows_turn else quick or least_slow
        if chosen:
            self._since_slow = 0 if chosen is least_slow else self._since_slow + 1
        return chosen


class Lane:
    """The `Runner` of one thread, or of one challenge."""

    def __init__(self, shared: SharedRunner, work: Work, earlier_seconds: float = 0) -> None:
        self.shared, self.work, self.outbox = shared, work, SimpleQueue[Outcome]()
        self.seconds = min(earlier_seconds, _MOST_HANDICAP_SECONDS)
        """The workers' time that it has had. The challenge with the least goes next."""

    @property
    def capacity(self) -> int:
        """The ladder limits itself, so that its quick blocks can pass its slow ones."""
        return sys.maxsize if self.work == "ladder" else self.shared.blocks_at_once

    def submit(self, block: Block) -> None:
        self.shared.add(self, block)

    def collect(self) -> list[Outcome]:
        self.shared.progress.checkpoint()
        with suppress(Empty):
            return [self.outbox.get(timeout=CHECKPOINT_SECONDS)]
        return []

    def close(self) -> None:
        """Drops its matches that have not begun."""
        self.shared.drop(self)
