from collections import Counter
from math import log
from random import Random

import pytest

from arena_leaderboard.site import MAX_REPLAYS, choose_replays


def tables(bots, seats, matches):
    chance = Random(1)
    return {1000 + index: chance.sample(range(bots), seats) for index in range(matches)}


def test_a_short_schedule_is_shown_whole():
    schedule = tables(5, 4, MAX_REPLAYS)
    chosen, note = choose_replays(iter(schedule.items()), range(5))
    assert (chosen, note) == (list(schedule), "Every rated match is here.")


@pytest.mark.parametrize(("bots", "seats"), [(6, 4), (60, 2), (60, 4), (130, 4)])
def test_every_bot_is_seen_about_as_often(bots, seats):
    schedule = tables(bots, seats, 5000)
    chosen, note = choose_replays(iter(schedule.items()), range(bots))
    assert chosen == sorted(set(chosen)) and len(chosen) == MAX_REPLAYS
    seen = Counter(bot for handle in chosen for bot in schedule[handle])
    assert len(seen) == bots
    assert max(seen.values()) - min(seen.values()) <= 2
    assert "40 of 5,000 matches" in note and "Every bot" in note


def test_a_bot_that_played_only_long_ago_is_still_seen():
    schedule = {0: [9, 1, 2]} | tables(6, 3, 1000)
    assert 0 in choose_replays(schedule.items(), [*range(6), 9])[0]


def test_when_not_all_fit_the_best_are_seen_and_the_note_says_so():
    schedule = {pair: [2 * pair, 2 * pair + 1] for pair in range(100)}
    chosen, note = choose_replays(schedule.items(), range(200))
    assert chosen == [*range(MAX_REPLAYS - 1), 99]  # And the latest.
    assert "80 of the 200 bots" in note


def test_matches_of_replaced_versions_alone_are_left_out():
    chosen, note = choose_replays([(1, [7, 8]), (2, [0, 7]), (3, [8, 7])], [0])
    assert chosen == [2] and note.startswith("This is a sample, 1 of 3 matches")
    assert choose_replays([], [0])[0] == []


@pytest.mark.parametrize("stride", [40, 500])
def test_what_is_published_stays_and_grows_with_the_logarithm_of_the_matches(stride):
    schedule, chosen = list(tables(6, 4, 2000).items()), []
    for played in [*range(MAX_REPLAYS, 2000, stride), 2000]:
        before, chosen = set(chosen), choose_replays(schedule[:played], range(6), set(chosen))[0]
        assert before <= set(chosen)
    assert choose_replays(schedule, range(6), set(chosen))[0] == chosen
    assert 2 * MAX_REPLAYS < len(chosen) <= MAX_REPLAYS * (1 + log(2000 / MAX_REPLAYS))


def test_a_newcomer_gets_a_replay_however_few_its_matches():
    schedule = tables(6, 4, 2000)
    published = set(choose_replays(schedule.items(), range(6))[0])
    schedule |= {5000: [9, 1, 2, 3], 5001: [0, 1, 2, 3]}
    assert set(choose_replays(schedule.items(), [*range(6), 9], published)[0]) - published == {5000}


def test_a_single_old_fault_is_shown_beside_a_bot_that_always_fails():
    schedule = tables(6, 4, 2000)
    once = next(handle for handle, table in schedule.items() if 0 in table and 5 not in table)
    faults = {handle: [5] for handle, table in schedule.items() if 5 in table} | {once: [0]}
    chosen, note = choose_replays(schedule.items(), range(6), (), faults)
    assert once in chosen and len(chosen) == MAX_REPLAYS and "first some with a fault" in note
    seen = Counter(bot for handle in chosen for bot in schedule[handle])
    assert max(seen.values()) - min(seen.values()) <= 2
    assert choose_replays(schedule.items(), range(6), set(chosen), faults)[0] == chosen

    without = set(choose_replays(schedule.items(), range(6))[0])
    assert {*choose_replays(schedule.items(), range(6), without, faults)[0]} - without == {once}


@pytest.mark.parametrize(("faulty", "left_out"), [(30, 0), (MAX_REPLAYS - 1, 0), (100, 61)])
def test_each_bot_with_a_fault_has_one_shown_while_there_is_room(faulty, left_out):
    schedule = {number: [number % 100, 100] for number in range(500)} | {500: [0, 100]}
    faults = {number: [number % 100] for number in range(500) if number % 100 < faulty}
    chosen, note = choose_replays(schedule.items(), range(101), (), faults)
    shown = {faults[handle][0] for handle in chosen if handle in faults}
    assert len(chosen) == MAX_REPLAYS and shown >= set(range(faulty - left_out))
    assert ("no room for the faults of 61 bots" in note) == bool(left_out)
    assert choose_replays(schedule.items(), range(101), set(chosen), faults)[0] == chosen
