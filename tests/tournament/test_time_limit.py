"""Where --time stops. The schedules are real, and the clock and the workers are simulated."""

from collections import Counter
from dataclasses import replace

import pytest

from arena.model.match import Block, Contender, MatchResult, MatchSpec, SeatResult, rotations
from arena.model.versions import Timing
from arena.play.runner import play_blocks
from arena.sandbox.program import Program
from arena.settings import Settings
from arena.tournament.plan import Plan
from arena.tournament.time_limit import Pace, TimeLimit

CONFIG = Settings().config()
MOVES, QUICK_MS, TICK = 50, 0.5, 0.2
QUICK = SeatResult(1, None, MOVES, MOVES * QUICK_MS, 0, 0)
SLOW = replace(QUICK, thinking_ms=MOVES * 40)
SLOW_BLOCK = 4 * (SLOW.thinking_ms + 3 * QUICK.thinking_ms) / 1000
HANGS = replace(QUICK, fault="timeout", thinking_ms=0)


class Simulation:
    """A Runner. `odd` is what bot 0 does in every match."""

    def __init__(self, seconds, odd=QUICK, bots=7, workers=2, tryouts=None, **changes):
        plan = Plan(tuple(range(bots)), (None,) * bots, (4,), None, seconds=seconds)
        self.plan, self.capacity, self.odd = replace(plan, **changes), workers, odd
        self.now, self.running, self.said = 0.0, [], []
        labels = {bot: f"bot{bot}" for bot in range(bots)}
        told = lambda text: self.said.append((self.now, text))  # noqa: E731
        self.limit = TimeLimit(self.plan, self, Pace(tryouts or {}), lambda: self.now, labels, told)

    def submit(self, block):
        seats = [
            tuple(QUICK if who.version_id else self.odd for who in spec.seats)
            for spec in block.specs
        ]
        ms = sum(5100 if seat.fault else seat.thinking_ms for match in seats for seat in match)
        results = [MatchResult(b"", b"", match, 0) for match in seats]
        self.running.append((self.now + ms / 1000, block, results))

    def collect(self):
        self.now = min(self.now + TICK, *(each[0] for each in self.running))
        ended = [each[1:] for each in self.running if each[0] <= self.now]
        self.running = [each for each in self.running if each[0] > self.now]
        return ended

    def play(self, done=()):
        """The numbers of the blocks that were played, and how many each bot had."""
        batches = self.plan.batches("seed", self.plan.make_planner("seed", lambda: None))
        marked = ([replace(s, done=s.number in done) for s in slots] for slots in batches)
        blocks = map(block_of, self.limit.due(marked, 4 * len(done)))
        played = [block for block, _ in play_blocks(self.limit, blocks)]
        counts = Counter(who.version_id for block in played for who in block.specs[0].seats)
        return sorted(block.number for block in played), counts


def block_of(slot):
    table = tuple(Contender({}, Program(""), version) for version in slot.versions)
    return Block(slot.number, CONFIG, tuple(MatchSpec("", b"", each) for each in rotations(table)))


@pytest.mark.parametrize("workers", [1, 8])
@pytest.mark.parametrize("seconds", [1, 5, 20, 200])
def test_a_slow_bot_plays_as_much_as_the_others_and_the_time_is_kept(seconds, workers):
    run = Simulation(seconds, SLOW, workers=workers)
    numbers, counts = run.play()
    assert numbers == list(range(len(numbers)))
    assert len(counts) == 7 and max(counts.values()) - min(counts.values()) <= 1
    # Only blocks that began before anything was known of the slow bot may end late.
    assert run.now <= max(1.05 * seconds, 2 * SLOW_BLOCK)
    assert run.now > seconds / 2
    assert bool(run.said) == (run.now > seconds + 0.5)


def test_it_stops_between_passes_when_the_next_would_not_fit():
    run = Simulation(20)  # A pass is 35 blocks of 0.4 s on two workers.
    assert len(run.play()[0]) == 70 and run.limit.first_pass_lead is None and not run.said


def test_going_past_the_time_is_explained_at_that_moment_with_the_slow_bot():
    tryouts = {bot: Timing(QUICK_MS if bot else 40, 0) for bot in range(7)}
    run = Simulation(5, SLOW, tryouts=tryouts)
    run.play()
    ((moment, text),) = run.said
    assert 5 < moment < 6 and run.now < SLOW_BLOCK + 0.5
    assert "never cut short" in text and "bot0 takes 40.0 ms a move" in text


@pytest.mark.parametrize(("odd", "fact"), [(SLOW, "takes 40.0 ms"), (HANGS, "runs out of time")])
def test_a_bot_with_no_try_out_is_called_slow_only_when_a_block_shows_it(odd, fact):
    run = Simulation(5, odd)
    run.play()
    (_, first), (_, second) = run.said
    assert "has passed" in first and "Slow" not in first
    assert second.startswith(f"Slow: bot0 {fact}")


def test_nobody_is_called_slow_if_all_are_alike():
    run = Simulation(0.1, bots=40, workers=1)
    assert len(run.play()[1]) == 40
    ((_, text),) = run.said
    assert "every bot must play" in text and "Slow" not in text


def test_reference_tables_are_played_whole_and_given_as_the_reason():
    run = Simulation(0.1, reference=(5, 6), reference_blocks=3)
    assert len(run.play()[0]) == 3 * 5 + 2 and "reference tables" in run.said[0][1]


def test_a_resumed_run_makes_up_the_blocks_that_were_cut_off_though_the_time_is_up():
    run = Simulation(1, SLOW)
    run.now = 100.0
    numbers, _ = run.play(done={0, 1, 2, 4, 6, 7})
    assert numbers[:2] == [3, 5] and len(numbers) <= 3


@pytest.mark.parametrize(
    "field",
    [
        {"bots": 60, "sizes": (3, 4, 5, 6, 7)},
        {"bots": 30, "owners": tuple("a" * 12 + "bcdefghijklmnopqrs")},
        {"bots": 12, "owners": tuple("aabcdefghijk"), "gauntlet": 0},
    ],
    ids=["sizes", "owners", "gauntlet without its sibling"],
)
def test_an_uneven_pass_need_not_be_played_to_its_end(field):
    run = Simulation(0.1, workers=1, **field)
    numbers, counts = run.play()
    assert len(counts) == field["bots"] - ("gauntlet" in field)
    assert len(numbers) <= 2 * field["bots"] and run.limit.first_pass_lead
