from arena.tournament.schedule import Field, Planner, balance

NAMES = ["ann", "ben", "cy", "di", "ed", "flo"]


def remarks(field):
    return balance(field, Planner(field, b"key").tables(0)).remarks(NAMES)


def test_counts_matches_strangers_and_followers():
    result = balance(Field(4, (3,)), [(0, 1, 2), (0, 1, 2), (0, 1, 3)])
    assert result.matches == (9, 9, 6, 3)
    assert result.unmet == ((2, 3),)
    assert result.follow_spread == 3
    assert result.remarks(NAMES) == []


def test_says_who_plays_less_because_of_owners():
    assert remarks(Field(6, (4,), ("a", "a", None, None, None, None))) == [
        "One owner's bots never share a table, so ann and ben play 16 matches, "
        "while others play up to 28."
    ]


def test_says_which_sizes_and_opponents_owners_rule_out():
    assert remarks(Field(6, (4, 5, 6), ("a", "a", "a", "b", "c", "d"), gauntlet=0)) == [
        "There are no tables of 5 or 6 seats, since the bots have only 4 owners.",
        "ben and cy cannot play, having the same owner as ann.",
    ]
