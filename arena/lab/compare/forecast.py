"""How long a comparison or a tuning will take: before it starts, and while it runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice, tee
from statistics import fmean
from time import monotonic, thread_time

from arena.lab.compare.paired import SIDES, Deal, next_block_size
from arena.model.match import Block, MatchConfig, MatchResult, MatchSpec
from arena.model.values import Rows, Value
from arena.play.pool import usable_cores
from arena.play.runner import Runner, play_all
from arena.play.seat import GRACE_MS
from arena.tournament.bill import Budget
from arena.tournament.estimate import Estimate, EstimateDetail
from arena.wording import duration
from arena.workspace import Workspace
from arena_leaderboard.sequential import SequentialTest

_TRIAL_SECONDS = 3.0
_SETTLING_SECONDS = 1.0
_FORECAST_GROWTH = 1.1
_FORECAST_SHARE = 0.005  # Of the time, at most.
_GAINS = 5, 2, 0  # In margins.


@dataclass(frozen=True)
class Stop(Value):
    """When a comparison is as likely as not to have ended."""

    gain: float | None
    """If this is the true gain. None: as the deals of earlier commands suggest."""
    matches: int
    seconds: float


@dataclass(frozen=True)
class Forecast(Estimate):
    """Its `matches` and seconds are for all that is left of the budget."""

    resumed: int
    stops: Rows[Stop]


def time_trial(
    space: Workspace,
    runner: Runner,
    config: MatchConfig,
    budget: Budget,
    deals: Iterable[Deal],
    size: int,
    fast: bool,
    plan: list[str],
    most: int = 0,
) -> tuple[Forecast, list[tuple[Deal, list[MatchResult]]]]:
    """It plays `deals` for a few seconds, as the run would, and also returns the whole ones.

    `size` and `most` are as in `play_deals`.
    """
    bills, refusal = budget.bills(space, runner, config)
    deals, again = tee(deals)
    specs = (spec for deal in deals for spec in deal.specs)
    # A worker's first match waits for it to start, so it says little, unless the bots are slow.
    played, _ = _time(runner, config, specs, 1, 1, fast, 0)
    each = fmean(result.seconds for _, result in played)
    if each < _TRIAL_SECONDS:
        size = min(size, int(_TRIAL_SECONDS / min(result.seconds for _, result in played)) or 1)
        more, each = _time(runner, config, specs, size, most, fast, _TRIAL_SECONDS)
        played += more

    limits, moves, thinking = config.limits, Counter[str](), defaultdict[str, float](float)
    for spec, result in played:
        for bot, seat in zip(spec.seats, result.seats, strict=True):
            moves[bot.label] += seat.moves
            thinking[bot.label] += seat.thinking_ms
    allowed_ms: float = len(budget.seats) * (limits["start_ms"] + limits["bank_ms"] + GRACE_MS)
    allowed_ms += limits["move_ms"] * moves.total() / len(played)
    cores, waiting = min(runner.capacity, len(usable_cores())), [x.wait_seconds for x in bills]
    playing = budget.matches * each / runner.capacity
    worst = playing + budget.matches * allowed_ms / 1000 / cores + max(waiting, default=0)
    bots, by_bot = budget.bots, defaultdict[str, float](float)
    for index, _, matches in budget.sittings:
        by_bot[bots[index].label] += matches
    move_ms = {label: thinking[label] / moves[label] for label in by_bot if moves[label]}
    counts = {label: round(matches) for label, matches in by_bot.items()}
    likely = max([playing, *waiting])
    found = Forecast(budget.matches, counts, likely, worst, cores, bills, 0, Rows())

    results, whole = {spec.id: result for spec, result in played}, []
    for deal in again:
        # In a rehearsal, a bot that asks a model gets no answer, so it does not play as it would.
        if bills or any(spec.id not in results for spec in deal.specs):
            break
        whole.append((deal, [results[spec.id] for spec in deal.specs]))
    return found._with(EstimateDetail(plan, move_ms, False, refusal)), whole


def _time(
    runner: Runner,
    config: MatchConfig,
    specs: Iterator[MatchSpec],
    size: int,
    most: int,
    fast: bool,
    seconds: float,
) -> tuple[list[tuple[MatchSpec, MatchResult]], float]:
    """The matches, and the seconds for which one of them held a worker."""
    began, sent, least, now = monotonic(), {}, max(len(SIDES), runner.capacity), size

    def blocks() -> Iterator[Block]:
        for number in count():
            if number >= least and monotonic() >= began + seconds:
                return
            sent[number] = monotonic()
            yield Block(number, config, tuple(islice(specs, now)), fast=fast, rehearsal=True)

    played, held = list[tuple[MatchSpec, MatchResult]](), 0.0
    for block, results in play_all(runner, blocks()):
        held += monotonic() - sent[block.number]
        now = next_block_size(size, most, results)
        played += zip(block.specs, results, strict=True)
    return played, held / len(played)


def stops(found: Forecast, test: SequentialTest, resumed: int) -> Forecast:
    """`test` has the `resumed` matches, or if there are none, those of the trial."""
    ends: dict[float | None, int | None] = {}
    if found.matches and resumed:
        ends = {None: test.deals_to_come(0.5)[0]}
    elif found.matches and test.samples:
        gains = (round(times * test.usual_margin, 12) for times in _GAINS)
        ends = {gain: test.deals_for(gain) for gain in gains}
    rows = Rows[Stop]()
    for gain, deals in ends.items():
        matches = min(found.matches, rounded(len(SIDES) * deals) if deals else found.matches)
        rows.append(Stop(gain, matches, found.likely_seconds * matches / found.matches))
    return replace(found, resumed=resumed, stops=rows)._with(found.detail)


def rounded(matches: int) -> int:
    """Up, to two figures and to whole deals."""
    step: int = max(len(SIDES), 10 ** (len(str(matches)) - 2))
    return -(-matches // step) * step


class Pace:
    """Of a run. Ask it only after a match that was played just now."""

    def __init__(self) -> None:
        self._first: float | None = None
        self._began, self._before = 0.0, 0
        self._likely_end: int | None = None
        self._forecast_at, self._due = 0, 0.0

    def seconds_a_match(self, done: int) -> float | None:
        now = monotonic()
        self._first = self._first or now
        # The first results have waited for workers to start, and then come all at once.
        if now < self._first + _SETTLING_SECONDS / 2:
            self._began, self._before = now, done
        elapsed, played = now - self._began, done - self._before
        return elapsed / played if played and elapsed >= _SETTLING_SECONDS else None

    def left_in(self, test: SequentialTest) -> str:
        """In words, or none as yet."""
        done = test.samples
        if test.verdict or not (each := self.seconds_a_match(len(SIDES) * done)):
            return ""
        stale_at = min(self._forecast_at * _FORECAST_GROWTH, self._likely_end or test.budget)
        if done >= stale_at and monotonic() >= self._due:
            began, (more,) = thread_time(), test.deals_to_come(0.5)
            self._due = monotonic() + (thread_time() - began) / _FORECAST_SHARE
            self._forecast_at, self._likely_end = done, more and done + more
        most = duration(len(SIDES) * each * (test.budget - done))
        if not self._likely_end or self._likely_end > test.budget:
            return f"at most {most} left, likely to end undecided"
        likely = duration(len(SIDES) * each * max(1, self._likely_end - done))
        return f"likely {likely} left, at most {most}"
