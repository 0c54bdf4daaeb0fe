"""When a match is a copy, and when a seating need not be played again."""

from itertools import permutations
from random import Random

from arena.model.repeats import Repeats
from arena_leaderboard.standings import PROVISIONAL_MATCHES


def played(bots, passes, line, moves=20):
    repeats = Repeats()
    for _ in range(passes):
        for seating in permutations(bots, 2):
            repeats.add(seating, line(seating), moves)
    return repeats


def test_a_long_match_is_a_copy_at_once_and_exact_only_when_no_rating_is_provisional():
    first = played("ab", 2, lambda _: 1)
    assert first.is_copied(("a", "b")) and first.count == 2
    enough = PROVISIONAL_MATCHES // 2
    assert not played("ab", enough - 1, lambda _: 1).is_spent(("a", "b"))
    assert played("ab", enough, lambda _: 1).is_spent(("a", "b"))


def test_what_bots_show_at_other_tables_counts():
    assert played("abcde", 4, lambda _: 1).is_spent(("a", "b"))
    assert not played("abcdefghijklmnopqrst", 3, lambda _: 1).is_spent(("a", "b"))


def test_a_random_bot_hides_no_copies_of_the_others():
    rng = Random(1)
    repeats = played("abr", 15, lambda seating: rng.getrandbits(60) * ("r" in seating))
    assert repeats.is_spent(("a", "b")) and not repeats.is_copied(("a", "r"))


def test_one_difference_gives_a_seating_all_its_matches_back():
    repeats = played("ab", 100, lambda _: 1)
    repeats.add(("a", "b"), 2, 20)
    assert not repeats.is_copied(("a", "b")) and not repeats.is_spent(("a", "b"))


def test_the_short_games_of_random_bots_are_no_copies():
    """Rock, paper, scissors: a ninth of the seatings repeat at their second match."""
    rng = Random(2)
    for passes in (2, 3, 4, 20):
        assert played(range(30), passes, lambda _: rng.randrange(9), moves=2).count == 0


def test_a_bot_that_is_seldom_random_is_seldom_written_off():
    rng = Random(3)

    def line(seating):
        return rng.getrandbits(60) * ("x" in seating and rng.random() < 0.1)

    # Alone, this table would pass for spent in 43% of the fields: 0.9 ** 8.
    spent = [played("abcdx", 4, line).is_spent(("a", "x")) for _ in range(1000)]
    assert 0 < sum(spent) < 70
