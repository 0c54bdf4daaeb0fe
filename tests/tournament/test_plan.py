import hashlib
from dataclasses import replace
from itertools import chain, count, islice
from types import SimpleNamespace

import pytest

from arena.errors import Cancelled, InvalidInput
from arena.model.history import MAX_MATCHES, MAX_REPEATS
from arena.model.progress import Reporter
from arena.settings import Schedule
from arena.tournament import plan as planning
from arena.tournament.plan import Plan, draft_plan
from arena.tournament.schedule import PLANNER_VERSION
from arena_protocol.games import load_game

# By planner version. Never change a row: stored tournaments are audited against what it stands
# for. If the tables change, raise PLANNER_VERSION and add a row.
PINNED = {
    1: {
        "every table": "d4b7f4a5ff24c75a",
        "sizes": "c2840f0662a1b048",
        "two seats": "ad3d276647c0dd4b",
        "round-robin": "48e87c31fc493ac4",
        "small budget": "38f70e168634e2d1",
        "owners": "e7c143173b1b9f47",
        "few owners": "2f2bdf552bf3d78a",
        "gauntlet": "689c899ecdff22e0",
        "large gauntlet": "eda54111269721e0",
        "reference": "5b0621aeb0eddee8",
    }
}
FIELDS = {
    "every table": {"bots": 4, "passes": 130},
    "sizes": {"bots": 6, "sizes": (3, 4, 5)},
    "two seats": {"bots": 9, "sizes": (2,)},
    "round-robin": {"bots": 20},
    "small budget": {"bots": 8, "matches": 100},
    "owners": {"bots": 7, "owners": tuple("aabbcde")},
    "few owners": {"bots": 24, "owners": tuple("a" * 8 + "b" * 7 + "c" * 7 + "de")},
    "gauntlet": {"bots": 6, "gauntlet": 2},
    "large gauntlet": {"bots": 20, "gauntlet": 0},
    "reference": {"bots": 5, "sizes": (3, 4), "reference": (1, 8, 9), "reference_blocks": 5},
}


def plan_of(bots, **changes):
    return replace(Plan(tuple(range(1, bots + 1)), (None,) * bots, (4,), None, 2), **changes)


def slots(plan, start=0):
    planner = plan.make_planner("pinned", lambda: None)
    return chain.from_iterable(plan.batches("pinned", planner, start))


def draft(bots, progress=None, **schedule):
    versions = [SimpleNamespace(id=number, owner=None) for number in range(bots)]
    game = load_game("startups")
    return draft_plan(game, versions, Schedule(**schedule), "seed", progress=progress)


@pytest.mark.parametrize("name", FIELDS)
def test_a_seed_gives_the_tables_that_this_version_of_the_planner_always_gave(name):
    rows = [(s.number, s.batch, s.versions, s.rated) for s in slots(plan_of(**FIELDS[name]))]
    assert hashlib.sha256(repr(rows).encode()).hexdigest()[:16] == PINNED[PLANNER_VERSION][name]


@pytest.mark.parametrize("start", [1, 19, 20, 21, 45, 1000])
def test_a_schedule_can_be_taken_up_at_any_block(start):
    plan = plan_of(**FIELDS["reference"])
    assert list(slots(plan, start)) == list(slots(plan))[start:]


@pytest.mark.parametrize(
    ("length", "matches"),
    [({"matches": MAX_MATCHES}, 99_999_900), ({"repeats": MAX_REPEATS // 2}, 70_000_000)],
)
def test_only_the_start_of_a_huge_schedule_is_planned(length, matches):
    found = draft(7, time=10.0, **length)
    assert found.plan.planned_matches == matches
    assert len(found.plan.opening_slots("seed", found.planner)) == 35
    assert replace(found.plan, seconds=None).opening_length(found.planner) == 9975


def test_a_huge_reference_is_planned_in_pieces():
    plan = plan_of(5, reference=(8, 9), reference_blocks=MAX_REPEATS)
    opening = plan.opening_slots("pinned", plan.make_planner("pinned", lambda: None))
    assert len(opening) == 10_000 and plan.reference_matches == 20_000_000
    assert list(islice(slots(plan, 9999), 1)) == opening[-1:]


@pytest.mark.parametrize(
    ("bots", "length", "cause"),
    [
        (5001, {}, "5,001 bots; the limit is 5,000"),
        (3000, {}, "at least 749,750 tables; the limit is 500,000"),
        (2000, {"matches": 1000}, "at least 1,332,668 matches, which is over the budget of 1,000"),
        (7, {"repeats": MAX_REPEATS}, "the limit is 100,000,000"),
    ],
)
def test_too_much_is_refused_with_its_limit(bots, length, cause):
    with pytest.raises(InvalidInput, match=cause):
        draft(bots, **length)


def test_long_planning_says_so_and_keeps_to_the_time(monkeypatch):
    monkeypatch.setattr(planning, "monotonic", count().__next__)
    said = []
    with pytest.raises(InvalidInput, match=r"has taken all of the time \(10 s\)"):
        draft(1000, Reporter(said.append), time=10.0)
    assert list(map(str, said)) == ["Planning a pass of at least 83,250 tables for 1,000 bots."]


def test_planning_can_be_cancelled():
    progress = Reporter()
    progress.cancelled = True
    with pytest.raises(Cancelled):
        draft(1000, progress)
