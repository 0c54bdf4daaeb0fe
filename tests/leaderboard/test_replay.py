import io
import re

import pytest
from rich.cells import cell_len
from rich.console import Console

from arena_leaderboard.games import load_drawing
from arena_leaderboard.terminal.replay import print_replay
from arena_leaderboard.watching import audience_for
from arena_protocol import OptionError
from arena_protocol.games import GAME_NAMES
from arena_protocol.record import RecordError, move_number
from tests.leaderboard.records import BRIEF, stand_in_wins
from tests.protocol.matches import random_match, talkative_record

HOSTILE = "[bold]x[/red]\x1b]0;title\x07\u202e:smile:"
SPELT_OUT = r"[bold]x[/red]\x1b]0;title\x07\u202e:smile:"


def replayed(record, encoding="utf-8", **choices):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    print_replay(Console(file=stream, width=80), record, **choices)
    return stream.buffer.getvalue().decode(encoding)


def numbers(text):
    return [int(number) for number in re.findall(r"(?m)^ *(\d+) .* (?:ms|stand-in)$", text)]


def names_for(*bots):
    seats = [{"bot": bot, "version": version} for bot, version in bots]
    return audience_for({"game": "startups", "options": {}, "seats": seats}, None).names


def test_names_are_distinct_and_printable():
    assert names_for(("a", 1), ("a", 2), ("b", 0)) == ["a@1", "a@2", "b"]
    assert names_for(("a", 1), ("b", 0), ("a", 1)) == ["a@1#0", "b", "a@1#2"]
    assert names_for(("a", 0), ("a", 0), ("a#1", 0)) == ["a#0", "a#1", "a#1#2"]
    assert names_for(("\n", 0), ("\\n", 0), (" ", 0)) == ["\\n#0", "\\n#1", "#2"]


@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_bad_lens_lists_the_good_ones(game):
    with pytest.raises(OptionError, match=f"Allowed: {', '.join(load_drawing(game).lenses)}"):
        audience_for({"game": game, "seats": []}, "fisheye")


@pytest.mark.parametrize("seat", [-2, 4])
def test_a_bad_seat_is_refused(seat):
    with pytest.raises(OptionError, match=f"seats 0 to 3, not {seat}"):
        replayed(random_match("startups").record, seat=seat)


def test_a_false_record_is_refused_before_anything_is_printed():
    record, console = random_match("startups").record, Console(file=io.StringIO())
    record["rounds"][0]["scores"][0] += 1
    with pytest.raises(RecordError):
        print_replay(console, record)
    assert console.file.getvalue() == ""


@pytest.mark.parametrize("game", GAME_NAMES)
def test_the_observer_gets_the_terms_and_every_move_with_its_note_log_and_fault(game):
    record = talkative_record(game, 3, 0, BRIEF[game], faults={1: 4})
    text = replayed(record)
    assert numbers(text) == list(range(1, len(record["rounds"][0]["moves"]) + 1))
    assert max(map(cell_len, text.splitlines())) <= 80
    head = " ".join(text.split("─")[0].split())
    terms = load_drawing(game).terms(audience_for(record, None))
    assert len(terms) > 5
    assert all(" ".join(f"{term} {meaning}".split()) in head for term, meaning in terms)
    for seat, entry in enumerate(record["seats"]):
        for words in (f"note: note of seat {seat}", f"stderr: log of seat {seat}"):
            assert numbers(text[: text.index(words)])[-1] == entry["stderr"][0]["move"] + 1
    number = move_number(record, 0, record["seats"][1]["fault"]["move"])
    assert numbers(text[: text.index("cause of seat 1")])[-1] == number
    assert text.splitlines()[-1].split() == f"3 1 bot1@1 crash at move {number}".split()


def test_a_seat_gets_nothing_private_of_another():
    record = talkative_record("fund", 3, 0, BRIEF["fund"], faults={1: 9, 2: 4})
    text = replayed(record, "ascii", seat=1)
    assert set(re.findall(r"(\w+) of seat (\d)", text)) == {
        (kind, "1") for kind in ("note", "log", "cause", "param")
    }
    assert set(re.findall(r"[\d.]+ ms", text)) == {"71.25 ms"}


def test_a_seat_sees_no_other_cards():
    record = random_match("startups").record
    everything, text = replayed(record), replayed(record, seat=2)
    assert set(re.findall(r"(bot\d).* draws [A-Z]", text)) == {"bot2"}
    assert len(set(re.findall(r"(bot\d).* draws [A-Z]", everything))) == 4
    assert "out of the round:" in everything
    assert "out of the round:" not in text
    assert set(re.findall(r"(bot\d)@1 to take", text)[1:]) == {"bot2"}


def test_a_series_has_its_rounds_tables_settlements_and_standings():
    text = replayed(random_match("startups", 7, options={}).record)
    assert re.findall(r"(?m)^(Round \d|Result) ─", text) == [
        *(f"Round {number}" for number in "1234"),
        "Result",
    ]
    assert re.findall(r"Round (\d) is settled", text) == list("1234")
    assert max(len(numbers(stretch)) for stretch in text.split("deck")) == 14
    assert "Round 4  Total" in text


def test_logs_and_faults_from_before_and_after_the_moves_are_shown():
    record = random_match("startups", faults={3: 0}).record
    after = len(record["rounds"][0]["moves"])
    record["seats"][0]["stderr"] = [
        {"round": 0, "move": -1, "text": "loading"},
        {"round": 0, "move": after, "text": "goodbye"},
    ]
    text = replayed(record)
    assert numbers(text[: text.index("loading")]) == []
    assert numbers(text[: text.index("cause of seat 3")]) == []
    assert numbers(text[: text.index("goodbye")])[-1] == after
    assert re.search(r"from bot0@1\s+goodbye", text)
    assert "crash at start-up" in text


@pytest.mark.parametrize("game", GAME_NAMES)
def test_users_text_stays_text(game):
    record = talkative_record(game, 3, 0, BRIEF[game], faults={0: 3})
    seat = record["seats"][0]
    record["id"] = seat["bot"] = seat["fault"]["message"] = seat["stderr"][0]["text"] = HOSTILE
    record["rounds"][0]["moves"][0]["note"] = HOSTILE
    seat["params"] = {HOSTILE: HOSTILE}
    record["seats"][1]["bot"] = "日本"
    text = replayed(record, "ascii")
    assert all(line.isprintable() for line in text.split("\n"))
    for label in ("match", "Seat 0 ", "note:", "stderr:", "cause:"):
        assert f"{label} {SPELT_OUT}" in text
    assert "Seat 1  ????@1" in text


@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_stand_in_that_wins_is_not_taken_for_its_bot(game):
    record = stand_in_wins(game)
    fault = record["seats"][1]["fault"]
    number = move_number(record, fault["round"], fault["move"])
    before, after = re.split(rf"(?m)^ *{number} (?=stand-in for bot1@1)", replayed(record))
    assert "stand-in" not in before
    own = re.findall(r"(?<!stand-in for )\bbot1@1\W+(\w+)", " ".join(after.split()))
    assert own == ["crash", "crash"]  # The fault, and its row of the final ranks.
    table, ranks = after.split("rated last")[1].split("Final ranks")
    assert re.search(r"\b1st +1 stand-in for bot1@1", table)
    assert ranks.splitlines()[-1].split() == f"3 1 bot1@1 crash at move {number}".split()
