"""`arena replay --html --review`."""

import json
import re
from functools import cache

import pytest

from arena.lab.review import review, review_seats
from arena.model.progress import Reporter
from arena_leaderboard.site.replay_pages import standalone_page
from tests.leaderboard.site.ladders import HOSTILE_NAMES
from tests.protocol.matches import random_match


@cache
def record_of():
    record = random_match("startups", 3, 1, {"rounds": 1}, faults={2: 8}).record
    for seat, name in zip(record["seats"], HOSTILE_NAMES, strict=False):
        seat["bot"] = name
    return record


@cache
def page_of_all():
    return standalone_page(
        record_of(), None, None, review_seats(record_of(), None, Reporter(), 100, 1)
    )


def data(page):
    return json.loads(re.search(rb'id="replay-review">(.*?)</script>', page)[1])


@pytest.mark.long
def test_a_seats_page_holds_its_own_review_and_no_other(bare):
    file = bare.write("match.json", json.dumps(record_of()))
    quick = "--rollouts", 100, "--workers", 1
    bare.run("replay", file, "--html", "match.html", "--review", "--seat", 1, *quick)
    found = data((bare.folder / "match.html").read_bytes())
    rows = review(record_of(), 1, Reporter(), 100, 1)
    mistakes = [(1, row.number, row.loss) for row in rows if row.loss > row.error]
    assert [(each["seat"], each["move"], each["loss"]) for each in found["mistakes"]] == mistakes
    assert mistakes and list(found["chances"]) == ["1"]
    assert "needs --html" in bare.refused("replay", file, "--review", status=2)
    assert "for --review" in bare.refused("replay", file, "--html", "x.html", *quick, status=2)
    assert b'replay-review">' not in standalone_page(record_of(), None, None)


def test_the_chances_run_from_level_to_the_result():
    record = record_of()
    fault, moves = record["seats"][2]["fault"]["move"] + 1, len(record["rounds"][0]["moves"])
    for line in data(page_of_all())["chances"].values():
        assert len(line) == moves + 1 and line[0] == [33] * 3
        assert line[-1] == [100 * (seat["rank"] == 1) for seat in record["seats"]]
        assert all(99 <= sum(chances) <= 101 for chances in line)
        assert line[fault - 1][2] > 0 == max(chances[2] for chances in line[fault:])
        assert len(set(map(tuple, line))) > 5
