"""The real ladder and store, with workers on a virtual clock."""

from collections import Counter

import pytest

from arena.live import ladder as module
from arena.live.ladder import LiveLadder
from arena.model.versions import Submission, Timing
from tests.live.opened import opened
from tests.live.virtual import OwnLane, VirtualWorkers

QUICK, SLOW, AHEAD = 0.05, 20, 10


class TimeIsUp(Exception):
    pass


class Simulation(VirtualWorkers):
    def __init__(self, contest, capacity):
        super().__init__(capacity, lambda player: player["params"]["seconds"])
        self.contest, self.uploads, self.states = contest, [], []
        self._hash = contest.home.store.bots.resolve("random").hash
        self.ladder = LiveLadder(contest, OwnLane(self), self.states.append, pytest.fail)

    def upload(self, name, seconds, at=0):
        self.uploads = sorted([*self.uploads, (at, name, seconds)])

    def _arrive(self):
        while self.uploads and self.uploads[0][0] <= self.now:
            at, name, seconds = self.uploads.pop(0)
            params, timing = {"seconds": seconds, "at": at}, Timing(0, 1000 * seconds)
            self.contest.home.store.bots.enrol(
                Submission(name, "startups", self._hash, params, owner=name, timing=timing)
            )
        if self.now >= self._end:
            raise TimeIsUp

    def collect(self):
        self._arrive()
        return super().collect()

    def run(self, seconds):
        self._end = seconds
        with pytest.raises(TimeIsUp):
            while True:
                self._arrive()
                pause = self.ladder.step()
                self.now += pause

    def ends(self, name, version=None):
        """Of its matches."""
        return sorted(
            end
            for _, end, spec in self.log
            for bot in spec.seats
            if bot.player["bot"] == name and version in (None, bot.player["version"])
        )

    def stored(self, name):
        store = self.contest.home.store
        return store.matches.results(self.contest.ladder().id).played()[store.bots.resolve(name).id]

    def used(self):
        used = Counter()
        for _, _, spec in self.log:
            used.update({bot.player["bot"]: bot.player["params"]["seconds"] for bot in spec.seats})
        return used


@pytest.fixture
def simulate(arena, monkeypatch):
    """The ranks stay in doubt, since each match is a lottery."""
    settings = arena.write("arena.toml", "samples = false")
    with opened(arena.home, settings) as contest:

        def start(capacity=2, honest=7, seconds=QUICK):
            simulation = Simulation(contest, capacity)
            monkeypatch.setattr(module, "monotonic", lambda: simulation.now)
            monkeypatch.setattr(module, "_BATCH_SECONDS", 12)  # Fewer fits, and longer waits.
            for number in range(honest):
                simulation.upload(f"honest{number}", seconds)
            return simulation

        yield start


@pytest.mark.long
@pytest.mark.parametrize("workers", [1, 2])
def test_uploading_a_slow_bot_again_and_again_gains_no_time(simulate, workers):
    contest = simulate(workers, seconds=0.3)
    for at in range(0, 900, 180):
        contest.upload("slow", SLOW, at)
    contest.upload("newcomer", QUICK, 5)
    contest.run(900)
    # A block cannot be split, so it may be one ahead of its share.
    assert 4 * SLOW <= contest.used()["slow"] <= 900 * workers / 9 + AHEAD + 4 * SLOW
    assert contest.ends("newcomer")[7] < 5 + 60 and contest.stored("newcomer") > 30
    assert contest.ends("newcomer")[31] < 5 + 120 + 4 * SLOW * (workers == 1)


def test_time_that_nobody_else_needs_is_free_and_is_given_back_at_once(simulate, monkeypatch):
    need = module.find_need
    monkeypatch.setattr(module, "find_need", lambda a, b, _, refits: need(a, b, 30, refits))
    contest = simulate()
    for at in range(0, 900, 180):
        contest.upload("slow", SLOW, at)
    contest.upload("newcomer", QUICK, 700)
    contest.run(800)
    assert contest.used()["slow"] > 700
    assert contest.ends("newcomer")[31] < 700 + 30 and contest.stored("newcomer") >= 30


def test_a_quick_version_is_rated_whatever_the_slow_one_before_it_used(simulate):
    contest = simulate(seconds=0.3)
    contest.upload("ann", SLOW)
    contest.upload("ann", QUICK, 120)
    contest.run(150)
    assert len(contest.ends("ann", 1)) == 4 and contest.stored("ann") >= 4


@pytest.mark.long
def test_where_all_are_slow_all_get_alike(simulate):
    contest = simulate(4, honest=11, seconds=5)
    for at in range(0, 1200, 180):
        contest.upload("eager", 5, at)
    contest.run(1200)
    used = contest.used()
    assert used["eager"] <= 1200 * 3 / 12 + AHEAD + 4 * 5 and min(used.values()) >= 30 * 5
    assert used.total() > 0.95 * 1200 * 3


def test_a_slow_bot_plays_where_a_table_needs_it(simulate):
    contest = simulate(honest=3)
    contest.upload("slow", SLOW)
    contest.run(400)
    assert contest.stored("honest0") == contest.stored("slow") >= 16


def test_a_full_tournament_ends_without_stopping_the_quick_bots(simulate, monkeypatch):
    monkeypatch.setattr(module, "TOURNAMENT_MATCHES", 8)
    contest = simulate(seconds=0.3)
    contest.upload("slow", SLOW)
    contest.upload("newcomer", QUICK, 40)
    contest.run(160)
    *ended, _ = contest.contest.tournaments()
    assert ended and all(each.finished and not each.abandoned for each in ended)
    assert contest.ends("newcomer")[3] < contest.ends("slow")[3]
