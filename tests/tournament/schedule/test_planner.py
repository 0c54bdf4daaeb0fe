import hashlib
from collections import Counter
from itertools import combinations

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from arena.errors import ArenaError
from arena.tournament.schedule import MATCH_BUDGET, Field, Planner, balance

KEY = b"key"


def blocks(tables):
    return Counter(bot for table in tables for bot in table)


def pairs(tables):
    return {pair for table in tables for pair in combinations(sorted(table), 2)}


def passes(field, count):
    planner = Planner(field, KEY)
    return [table for number in range(count) for table in planner.tables(number)]


@pytest.mark.parametrize(("bots", "size"), [(2, 2), (4, 4), (6, 4), (12, 4), (9, 7), (50, 2)])
def test_a_small_roster_plays_every_table_once(bots, size):
    planner = Planner(Field(bots, (size,)), KEY)
    assert planner.complete
    played = sorted(tuple(sorted(table)) for table in planner.tables(1))
    assert played == list(combinations(range(bots), size))


def test_the_budget_decides_when_a_pass_stops_being_every_table():
    assert 4 * 495 <= MATCH_BUDGET < 4 * 715  # The tables of 12 and of 13 bots.
    assert not Planner(Field(13, (4,)), KEY).complete


@pytest.mark.parametrize(
    ("bots", "size"),
    [(13, 4), (23, 3), (31, 5), (20, 6), (20, 9), (24, 16)],
)
def test_in_a_large_roster_every_pair_meets_and_all_play_alike(bots, size):
    tables = Planner(Field(bots, (size,)), KEY).tables(0)
    assert all(len(set(table)) == size for table in tables)
    assert pairs(tables) == set(combinations(range(bots), 2))
    assert len(set(blocks(tables).values())) == 1


def test_sixty_bots_need_few_tables_and_nobody_follows_a_bot_twice():
    field = Field(60, (4,))
    tables = Planner(field, KEY).tables(0)
    assert len(tables) <= 390 and len(set(blocks(tables).values())) == 1
    result = balance(field, tables)
    assert (result.unmet, result.follow_spread) == ((), 1)


@pytest.mark.parametrize(("bots", "count", "spread"), [(4, 6, 0), (6, 20, 2), (20, 12, 4)])
def test_passes_even_out_who_follows_whom(bots, count, spread):
    field = Field(bots, (4,))
    assert balance(field, passes(field, count)).follow_spread <= spread


def test_sixteen_seats_are_ordered_far_more_evenly_than_by_chance():
    field = Field(16, (16,))
    assert balance(field, passes(field, 60)).follow_spread <= 3  # By chance, about 12.


@pytest.mark.parametrize("bots", [12, 40])
def test_any_prefix_of_a_pass_is_roughly_even(bots):
    played = [0] * bots
    for table in Planner(Field(bots, (4,)), KEY).tables(0):
        for bot in table:
            played[bot] += 1
        assert max(played) - min(played) <= 3


def test_a_pass_depends_only_on_its_number_and_the_key():
    field = Field(7, (4,))
    numbers = [0, 1, 5, 61, 10**9]
    forward, backward = Planner(field, KEY), Planner(field, KEY)
    planned = [forward.tables(number) for number in numbers]
    assert planned[::-1] == [backward.tables(number) for number in reversed(numbers)]
    assert len({tuple(tables) for tables in planned}) == len(numbers)
    other = Planner(field, b"other").tables(0)
    assert other != planned[0]
    assert len(other) == len(planned[0])


def test_schedules_do_not_drift_between_releases_of_python_or_numpy():
    planned = [passes(Field(6, (3, 4)), 2), passes(Field(20, (4,)), 2)]
    assert hashlib.sha256(repr(planned).encode()).hexdigest()[:16] == "b05c05c8f8238367"


@pytest.mark.parametrize("bots", [7, 11, 30])
def test_every_bot_gets_the_same_mix_of_sizes_and_none_swamps(bots):
    tables = Planner(Field(bots, (3, 4, 5, 6, 7)), KEY).tables(0)
    matches = []
    for size in range(3, 8):
        played = blocks(table for table in tables if len(table) == size)
        assert len(played) == bots
        assert len(set(played.values())) == 1
        matches.append(played[0] * size)
    assert max(matches) <= 1.5 * min(matches)
    assert {len(table) for table in tables[: len(tables) // 4]} == {3, 4, 5, 6, 7}


@pytest.mark.parametrize("bots", [6, 60])
def test_a_gauntlet_seats_its_bot_everywhere_and_its_opponents_equally(bots):
    tables = Planner(Field(bots, (4,), gauntlet=2), KEY).tables(3)
    played = blocks(tables)
    assert played.pop(2) == len(tables) < bots * 2
    assert len(played) == bots - 1
    assert len(set(played.values())) == 1


def test_owners_cost_no_balance_when_they_need_not():
    field = Field(40, (4,), tuple("aaaaabbbcc") + (None,) * 30)
    result = balance(field, passes(field, 3))
    assert len(set(result.matches)) == 1
    assert result.unmet == ()
    assert result.remarks([str(bot) for bot in range(40)]) == []


def test_pairs_meet_even_when_three_owners_fill_most_seats():
    field = Field(26, (4,), (*"abc" * 8, None, None))
    assert (24, 25) in pairs(passes(field, 1))


def test_too_few_owners_are_refused():
    with pytest.raises(ArenaError, match=r"No table of 4 seats.*5 bots have only 3 owners"):
        Field(5, (4, 5), ("a", "a", "b", "b", None))


@settings(derandomize=True, database=None, deadline=None, max_examples=12)
@given(
    owners=st.lists(st.sampled_from([*"aaabbcde", None, None]), min_size=7, max_size=20),
    sizes=st.sets(st.integers(2, 7), min_size=1, max_size=3),
    gauntlet=st.none() | st.integers(0, 6),
)
@pytest.mark.long
def test_owners_never_share_a_table_and_all_others_meet(owners, sizes, gauntlet):
    assume(len(set(owners) - {None}) + owners.count(None) >= min(sizes))
    field = Field(len(owners), tuple(sizes), tuple(owners), gauntlet)
    tables = Planner(field, KEY).tables(0)
    allowed = {
        (first, second)
        for first, second in combinations(range(len(owners)), 2)
        if owners[first] is None or owners[first] != owners[second]
    }
    assert {len(set(table)) for table in tables} == set(field.playable_sizes)
    assert {pair for pair in allowed if gauntlet in (None, *pair)} <= pairs(tables) <= allowed
    assert gauntlet is None or all(gauntlet in table for table in tables)
