from random import Random

import pytest
from rich.cells import cell_len

from arena_leaderboard.text import short_names

COURSE = "cs101-fall-2026-section-"


@pytest.mark.parametrize(
    "ends",
    [
        ("ann@1", "bo@1"),
        ("ann@1", "ann@2"),
        ("a-final-entry-of-the-term@1", "b-final-entry-of-the-term@1"),
    ],
)
def test_the_part_that_differs_is_kept(ends):
    names = ["miser@1", *(COURSE + end for end in ends)]
    plain, *short = short_names(names, 20)
    assert plain == "miser@1"
    assert all(name.startswith("cs101") for name in short)
    assert all(end[:5] in name for end, name in zip(ends, short, strict=True))


def test_distinct_names_stay_distinct_and_fit():
    chance = Random(1)
    parts = ["a", "b", "-", "team_", "long" * 4, "日本語", "@1"]
    for _ in range(500):
        stem, tail = ("".join(chance.choices(parts, k=chance.randrange(6))) for _ in range(2))
        names = sorted({stem + "".join(chance.choices(parts, k=3)) + tail for _ in range(7)})
        width = chance.randrange(8, 30)
        short = short_names(names, width)
        assert len(set(short)) == len(names)
        assert max(map(cell_len, short)) <= width
