"""`arena replay --html`."""

import json
import re
from copy import deepcopy
from functools import cache
from itertools import combinations, islice

import pytest

from arena import Arena, InvalidInput
from arena_leaderboard.site.replay_pages import standalone_page
from arena_protocol.record import RecordError
from arena_protocol.replay import frames
from tests.leaderboard.records import BRIEF
from tests.leaderboard.site import ladders


@cache
def record_of(game):
    """Each seat's private text names the seat."""
    record = ladders.rough(game, 3, BRIEF[game]).replays[0]
    for number, seat in enumerate(record["seats"]):
        seat["params"] = {"key": f"PARAM-{number}"}
        seat["stderr"] = [{"round": 0, "move": 0, "text": f"LOG-{number}"}]
    record["seats"][1]["fault"]["message"] = "CAUSE-1"
    for move in record["rounds"][0]["moves"]:
        if "note" in move:
            move["note"] = f"NOTE-{move['seat']}"
    return record


def packed(page):
    return json.loads(re.search(rb'id="replay-steps">(.*?)</script>', page)[1])


@pytest.mark.parametrize(
    ("game", "choices", "expected"),
    [
        ("fund", {}, {"LOG-0", "LOG-1", "LOG-2", "NOTE-0", "NOTE-1", "NOTE-2", "CAUSE-1"}),
        ("fund", {"seat": 0}, {"LOG-0", "NOTE-0"}),
        ("startups", {"seat": 0}, {"LOG-0", "NOTE-0"}),
        ("startups", {"public": True}, set()),
        ("startups", {"public": True, "seat": 1}, set()),
    ],
)
def test_the_file_holds_only_the_private_text_asked_for(tmp_path, game, choices, expected):
    (tmp_path / "match.json").write_text(json.dumps(record_of(game)))
    with Arena(tmp_path / "home") as arena:
        arena.replay(tmp_path / "match.json", html=tmp_path / "match.html", **choices)
    page = (tmp_path / "match.html").read_bytes()
    for text in page.decode(), str(packed(page)):
        assert set(re.findall(r"(?:LOG|NOTE|CAUSE|PARAM)-\d", text)) == expected
    assert packed(page)["watchers"] == ([choices["seat"]] if "seat" in choices else [-1, 0, 1, 2])


def other_chance(record):
    """Records in which one chance outcome differs: two cards are swapped, or a digit is changed."""
    played = record["rounds"][0]
    if record["game"] == "startups":
        cards = played["cards"]
        for one, other in sorted(combinations(range(len(cards)), 2), key=lambda at: at[1] - at[0]):
            twin = deepcopy(record)
            twin["rounds"][0]["cards"][one] = cards[other]
            twin["rounds"][0]["cards"][other] = cards[one]
            yield twin
        return
    kinds = {"secrets": "123", "flags": "146", "growth": "34"}
    for space in range(len(played["chance"]["flags"])):
        for key, digits in kinds.items():
            for digit in digits:
                twin = deepcopy(record)
                twin["rounds"][0]["chance"][key][space] = digit + played["chance"][key][space][1:]
                yield twin


@pytest.mark.parametrize("game", BRIEF)
@pytest.mark.long
def test_what_a_seat_never_knew_changes_no_byte_of_its_page(game):
    def sight(record, seat):
        try:
            return [(frame.view, frame.events) for frame in frames(record, seat)]
        except RecordError:
            return None

    record = record_of(game)
    own, whole = sight(record, 0), sight(record, -1)
    twins = (twin for twin in other_chance(record) if sight(twin, 0) == own)
    twins = list(islice((twin for twin in twins if sight(twin, -1) != whole), 2))
    page = standalone_page(record, 0, None)
    assert all(standalone_page(twin, 0, None) == page for twin in twins)
    assert standalone_page(twins[0], None, None) != standalone_page(record, None, None)


@pytest.mark.long
def test_the_command_says_what_the_file_holds_and_spares_other_files(played):
    said = played.run("replay", "--html", "out/match.html").stdout
    assert "Wrote out/match.html" in said and "notes and logs. --public" in " ".join(said.split())
    played.sql("UPDATE bot SET alias = 'Alias of ' || id")
    said = played.run("replay", "--html", "out/match.html", "--seat", 1, "--public").stdout
    assert "Replaced out/match.html" in said and "only what seat 1 knew" in said
    names = packed((played.folder / "out" / "match.html").read_bytes())["names"]
    assert all(name.startswith("Alias of") for name in names)

    mine = played.write("mine.html", "<p>Mine.")
    assert "is not a page from `arena replay`" in played.refused("replay", "--html", mine.name)
    assert mine.read_text() == "<p>Mine."
    assert "is a folder" in played.refused("replay", "--html", "out")
    for words in ("--seat", 4), ("--lens", "kid"), ("--json",), ("--step",):
        played.refused("replay", "--html", "new.html", *words, status=2)
    assert not (played.folder / "new.html").exists()
    with Arena(played.home) as arena, pytest.raises(InvalidInput, match="needs html"):
        arena.replay(seat=1)
