import io
import json
from contextlib import suppress
from functools import cache
from random import Random

import pytest
from rich.console import Console

from arena_leaderboard.terminal.replay import Story
from arena_leaderboard.watching import audience_for
from arena_protocol.games import GAME_NAMES
from arena_protocol.games.base import OBSERVER
from arena_protocol.record import (
    MAX_RECORD_BYTES,
    RecordError,
    move_number,
    parse_record,
    public_record,
)
from arena_protocol.replay import conversation, frames
from tests.protocol.matches import random_match, talkative_record

DELETE = object()
ODD_VALUES = [DELETE, None, True, -1, 0, 2, 10**30, 0.5, float("nan"), "", "\x1b[2J\ud800", [], {}]
ODD_VALUES += [[None], [[]], {"kind": {}}]


@cache
def text_of(game):
    return json.dumps(talkative_record(game, 3, faults={1: 4}))


def paths(value, path=()):
    """Every place in a JSON value, with only the ends of a long list."""
    if isinstance(value, dict):
        keys = list(value)
    elif isinstance(value, list):
        keys = range(len(value)) if len(value) < 3 else (0, len(value) - 1)
    else:
        keys = []
    for key in keys:
        yield (*path, key)
        yield from paths(value[key], (*path, key))


def changed(game, *changes):
    record = json.loads(text_of(game))
    for path, value in changes:
        with suppress(LookupError, TypeError):  # An earlier change took the place away.
            parent = record
            for key in path[:-1]:
                parent = parent[key]
            if value is DELETE:
                del parent[path[-1]]
            else:
                parent[path[-1]] = json.loads(json.dumps(value))
    return json.dumps(record).encode()


@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_changed_record_is_refused_or_can_be_drawn(game):
    places, rng = list(paths(json.loads(text_of(game)))), Random(0)
    for number in range(60):
        changes = [(rng.choice(places), rng.choice(ODD_VALUES)) for _ in range(1 + number % 2)]
        refuse_or_draw(game, changes)


def refuse_or_draw(game, changes):
    try:
        record = parse_record(changed(game, *changes))
        story = Story(record, OBSERVER, audience_for(record, None))
    except RecordError as error:
        assert str(error).isprintable()
        return
    console = Console(file=io.StringIO(), width=80)
    console.print(*(line for step in story.steps if step.asides for line in step.caption(80)))
    console.print(story.picture(story.steps[0]), story.picture(story.steps[-1]))
    assert all(line.isprintable() for line in console.file.getvalue().splitlines())
    assert conversation(record, 1)[0].message["type"] == "start"
    json.dumps(record, allow_nan=False)


@pytest.mark.parametrize(
    "path, value, cause",
    [
        (("format",), 2, "format 2, and this arena reads format 1"),
        (("rules_version",), 9, "rules 9"),
        (("game",), "startup", "Did you mean startups"),
        (("id",), DELETE, "has no 'id'"),
        (("options", "payment"), "cash", "payment cannot be 'cash'"),
        (("options", "rounds"), 4, "1 rounds, not 4"),
        (("limits", "move_ms"), 0, "move_ms cannot be 0"),
        (("house_rules", "opening_seat"), 1, "house rules"),
        (("seats", 2), DELETE, "3 to 7 seats, not 2"),
        (("seats", 0, "rank"), 3, "ranks should be"),
        (("seats", 0, "seed"), -1, "32-bit"),
        (("seats", 1, "fault"), None, "disagrees with the fault of seat 1"),
        (("seats", 1, "fault", "kind"), "sulk", "unknown kind 'sulk'"),
        (("seats", 0, "stderr", 0, "move"), 9999, "a move that the match does not have"),
        (("rounds", 0, "cards", 0), DELETE, "not the game's 45"),
        (("rounds", 0, "scores", 0), 99, "should have the scores"),
        (("rounds", 0, "first"), 1, "should have the first 0"),
        (("rounds", 0, "moves", -1), DELETE, "stop before the match is over"),
        (("rounds", 0, "moves", 0, "seat"), 1, "move 1: it is not the turn of seat 1"),
        (("rounds", 0, "moves", 0, "action"), {"kind": "take", "slot": 0}, "move 1: .* not legal"),
        (("rounds", 0, "moves", 0, "ms"), float("nan"), "not a time"),
        (("rounds", 0, "moves", 0, "note"), 5, "not a str"),
        (("seats", 0, "params", "k"), float("nan"), r"seats\[0\].params.k' is nan, not a finite"),
        (("extra",), [1, float("-inf")], r"extra\[1\]' is -inf"),
        (("seats", 0, "params", "k"), 10**30, "params cannot be sent to a bot"),
        (("seats", 0, "params", "k"), "\ud800", "params cannot be sent to a bot"),
    ],
)
def test_a_refusal_names_what_was_changed(path, value, cause):
    with pytest.raises(RecordError, match=cause):
        frames(parse_record(changed("startups", (path, value))))


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "not JSON"),
        (b"\xff\xfe\xfd", "not JSON"),
        (b"[]", "not an object"),
        (b"[" * 200_000, "nested too deeply"),
        (b"1" * 5000, "not JSON"),
    ],
    ids=["empty", "binary", "list", "deep", "long number"],
)
def test_what_is_no_record_at_all(data, cause):
    with pytest.raises(RecordError, match=cause):
        parse_record(data)


def test_the_size_limit():
    with pytest.raises(RecordError, match="limit of 32 MB"):
        parse_record(bytes(MAX_RECORD_BYTES + 1))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_record_saved_by_a_windows_shell_is_read(encoding):
    assert parse_record(text_of("startups").encode(encoding)) == json.loads(text_of("startups"))


def test_unknown_keys_are_ignored():
    extras = [((*path, "new"), 1) for path in [(), ("seats", 0), ("rounds", 0, "moves", 0)]]
    views = [frame.view for frame in frames(parse_record(changed("startups", *extras)))]
    assert views == [frame.view for frame in frames(json.loads(text_of("startups")))]


def test_a_public_record_drops_private_text_and_still_replays():
    record = json.loads(text_of("startups"))
    public = public_record(record)
    assert "of seat" in json.dumps(record)
    assert "of seat" not in json.dumps(public)
    record["seats"][0]["hash"] = "c0de"
    assert "c0de" not in json.dumps(public_record(record)["seats"])
    assert public["seats"][1]["fault"]["kind"] == "crash"
    assert frames(public)[-1].view == frames(record)[-1].view


def test_move_numbers_run_through_the_rounds():
    record = random_match("startups", 7, options={}).record
    for frame in frames(record):
        assert move_number(record, frame.round, frame.index) == frame.number
