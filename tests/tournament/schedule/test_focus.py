from collections import Counter
from statistics import mean

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from arena.tournament.schedule import Field, focused_tables


def blocks(tables):
    return Counter(bot for table in tables for bot in table)


def test_seats_are_in_proportion_to_doubt():
    weights = [1, 2, 3, 0] * 5
    tables = focused_tables(Field(20, (4,)), weights, 75, b"key", range(20))
    assert [blocks(tables)[bot] for bot in range(20)] == [10 * weight for weight in weights]


def test_small_batches_do_not_starve_slight_doubts():
    weights = [1] * 4 + [9] * 4
    played = Counter()
    for batch in range(200):
        played += blocks(focused_tables(Field(8, (4,)), weights, 1, bytes([batch]), range(8)))
    assert all(8 <= played[bot] <= 35 for bot in range(4))  # 20 are due.


def test_neighbours_in_the_order_sit_together_but_form_no_cliques():
    order = [bot * 7 % 60 for bot in range(60)]
    tables = focused_tables(Field(60, (4,)), [1] * 60, 120, b"key", order)
    places = [sorted(map(order.index, table)) for table in tables]
    assert mean(table[-1] - table[0] for table in places) < 8  # By chance it is 37.
    assert all(any(table[0] <= cut < table[-1] for table in places) for cut in range(59))


def test_bots_without_doubt_fill_spare_seats_and_the_nearest_most():
    weights = [0] * 20
    weights[10], weights[11] = 1e-300, 5.0
    played = blocks(focused_tables(Field(20, (4,)), weights, 40, b"key", range(20)))
    assert played[10] == played[11] == 40
    assert played[9] > 5 * played[0]


def test_no_doubt_at_all_is_an_even_schedule():
    played = blocks(focused_tables(Field(8, (4,)), [0] * 8, 10, b"key", range(8)))
    assert played == dict.fromkeys(range(8), 5)


@pytest.mark.parametrize("weights", [[1, 1], [1, 1, -1], [1, 1, float("nan")]])
def test_senseless_weights_are_an_error(weights):
    with pytest.raises(ValueError, match="weight"):
        focused_tables(Field(3, (2,)), weights, 1, b"key", range(3))


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    bots=st.lists(
        st.tuples(st.sampled_from([*"aabc", None, None]), st.just(0) | st.floats(0, 1e9)),
        min_size=7,
        max_size=15,
    ),
    sizes=st.sets(st.integers(2, 7), min_size=1),
    gauntlet=st.none() | st.integers(0, 6),
    count=st.integers(0, 12),
)
def test_owners_sizes_and_gauntlet_are_honoured(bots, sizes, gauntlet, count):
    owners, weights = zip(*bots, strict=True)
    assume(len(set(owners) - {None}) + owners.count(None) >= min(sizes))
    field = Field(len(bots), tuple(sizes), owners, gauntlet)
    tables = focused_tables(field, weights, count, b"key", range(len(bots)))
    assert len(tables) == count
    assert tables == focused_tables(field, weights, count, b"key", range(len(bots)))
    for table in tables:
        assert len({owners[bot] or bot for bot in table}) == len(table) in sizes
        assert gauntlet in (None, *table)
