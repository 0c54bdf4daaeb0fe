from collections import Counter

from arena_protocol.chance import Stream, bot_seed, seed_key


def test_shuffles_are_uniform():
    stream, counts = Stream(seed_key(1), "test"), Counter()
    for _ in range(12_000):
        stream.shuffle(items := [0, 1, 2, 3])
        counts[tuple(items)] += 1
    assert len(counts) == 24
    # Chi-squared with 23 degrees of freedom passes 49.7 once in a thousand.
    assert sum((count - 500) ** 2 / 500 for count in counts.values()) < 49.7


def test_keys_and_paths_give_separate_streams():
    named = [(1, "a", 0), (1, "a", 1), (1, "b", 0), (2, "a", 0)]
    assert len({Stream(seed_key(seed), *path).below(2**64) for seed, *path in named}) == 4


def test_each_seat_has_its_own_32_bit_seed():
    seeds = {bot_seed(seed_key(1), seat) for seat in range(7)}
    assert len(seeds) == 7
    assert all(0 <= seed < 2**32 for seed in seeds)
