import io
import json
import re
import shlex
import signal
import subprocess
import sys

import pytest
from rich.console import Console

from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import PICTURE_LINES
from arena_leaderboard.terminal.playhead import Playhead
from arena_leaderboard.terminal.stepper import Page, step_through
from arena_protocol.games import GAME_NAMES, load_game
from arena_protocol.games.base import OBSERVER
from arena_protocol.record import move_number
from tests.leaderboard.records import BRIEF, stand_in_wins
from tests.protocol.matches import random_match, talkative_record
from tests.terminal import CTRL_C, CTRL_D, DOWN, END, HOME, LEFT, RIGHT, Terminal

PROGRAM = """
import json, pathlib, sys
from rich.console import Console
from arena_leaderboard.terminal.stepper import step_through
record = json.loads(pathlib.Path(sys.argv[1]).read_text())
try:
    step_through(Console(), record, seat=-1, lens=None)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture
def command(tmp_path):
    def for_record(record):
        (tmp_path / "match.json").write_text(json.dumps(record))
        return [sys.executable, "-c", PROGRAM, str(tmp_path / "match.json")]

    return for_record


def pressed(playhead, *keys):
    for key in keys:
        playhead.press(key)
    return playhead


def page(playhead, columns=80, rows=24):
    console = Console(file=io.StringIO(), width=columns, height=rows)
    console.print(Page(playhead))
    return console.file.getvalue().splitlines()


@pytest.mark.long
def test_a_tour_in_a_real_terminal(command):
    record = talkative_record("startups", 4, faults={2: 6})
    fault = move_number(record, 0, record["seats"][2]["fault"]["move"])
    with Terminal(command(record)) as terminal:

        def press(keys, *wanted):
            terminal.send(keys)
            terminal.wait_for(lambda text: all(words in text for words in (*wanted, "q quit")))

        press("", "move 0 of", "seeing all")
        press(RIGHT, "move 1 of", "70.25 ms", "note of seat 0", "log of seat 0")
        press(RIGHT * 3 + LEFT, "move 3 of")
        press("f", f"move {fault} of", "bot2@1, crash", "cause of seat 2")
        press("s", "as seat 0", f"move {fault} of", "bot2@1, crash")
        assert "cause of seat 2" not in terminal.text
        press(END, "Result", "Final ranks", f"crash at move {fault}")
        press(DOWN * 40, "stand-in for bot2@1")
        terminal.send(":q")
        terminal.wait_for("): q")
        press("\x7f12\r", "move 12 of")
        press(HOME, "move 0 of")
        press("++ ", "playing")
        terminal.wait_for(re.compile(r"move ([2-9]|\d\d) of"))
        press("g", "move 0 of", "space play")
        for columns, rows in ((30, 8), (120, 50), (80, 24)):
            terminal.resize(columns, rows)
            terminal.screen.erase_in_display(2)
            terminal.wait_for("move 0")
        terminal.resize(20, 5)
        terminal.resize(80, 24)
        terminal.wait_for(lambda _: terminal.lines[-1].endswith("q quit"))
        assert not terminal.is_restored()
        terminal.send("q")
        assert terminal.wait_for_exit() == 0
        assert terminal.is_restored()


@pytest.mark.parametrize("way, status", [(CTRL_C, 0), (CTRL_D, 0), (signal.SIGINT, 130)])
def test_every_way_out_restores_the_terminal(way, status, command):
    plain = {"PYTHONIOENCODING": "ascii", "NO_COLOR": "1"}
    with Terminal(command(random_match("startups").record), env=plain) as terminal:
        terminal.wait_for("q quit")
        (terminal.send if isinstance(way, str) else terminal.child.kill)(way)
        assert terminal.wait_for_exit() == status
        assert terminal.is_restored()
        assert b"?" not in re.sub(rb"\x1b\[\?|\?\x1b\[0m help", b"", terminal.output)


def test_keys_may_come_from_a_pipe_whose_end_quits(command):
    line = "printf nnn | " + shlex.join(command(random_match("startups").record))
    with Terminal(["sh", "-c", line]) as terminal:
        assert terminal.wait_for_exit() == 0
        assert b"move 3 of" in terminal.output
        assert terminal.is_restored()


def test_without_a_screen_the_whole_match_is_printed():
    console = Console(file=io.StringIO(), force_terminal=False)
    step_through(console, random_match("startups").record, seat=0, lens=None)
    assert "Final ranks" in console.file.getvalue()


def test_chapters_forward_and_back():
    playhead = Playhead(random_match("startups", options={}).record, OBSERVER, None)
    chapters = [pressed(playhead, "]").step.chapter for _ in range(5)]
    assert chapters == ["Round 2", "Round 3", "Round 4", "Result", "Result"]
    start = pressed(playhead, "[").index
    assert pressed(playhead, "right", "right", "[").index == start
    assert "Round 3 is settled" in page(pressed(playhead, "left"))[2]
    assert pressed(playhead, *"[[[[", "left").index == 0


@pytest.mark.parametrize("game, word", [("startups", "Round"), ("fund", "Year")])
def test_going_to_a_move_a_chapter_or_a_fault(game, word):
    record = random_match(game, options={}, faults={1: 3}).record
    playhead = Playhead(record, OBSERVER, None)

    def go(typed):
        return pressed(playhead, ":", *typed, "\n").step

    assert [go(typed).number for typed in ("57", "move 3", "0", "129\x7f")] == [57, 3, 0, 12]
    assert go(f"{word} 3").chapter == f"{word} 3"
    assert go(f"{word[0]}2").chapter == f"{word} 2"
    assert pressed(playhead, "left").step.chapter == f"{word} 1"
    assert go("result").chapter == "Result"
    fault = go("fault")
    assert fault.has_fault
    for typed, answer in [("99999", "moves 0 to"), (f"{word} 77", "Try 0 to"), ("[b]", "no '[b]'")]:
        assert go(typed) is fault
        assert answer in page(playhead)[-1]
    assert pressed(playhead, ":", "5", "\x1b").step is fault
    assert page(playhead)[-1].endswith("q quit")


@pytest.mark.parametrize("game", GAME_NAMES)
def test_the_end_opens_on_the_rated_places_and_names_the_stand_in(game):
    lines = page(pressed(Playhead(stand_in_wins(game), OBSERVER, None), "end"))
    assert lines[2].startswith("Final ranks")
    assert lines[6].split()[:4] == ["3", "1", "bot1@1", "crash"]
    assert re.search(r"\b1st +1 stand-in for bot1@1", "\n".join(lines[7:]))


@pytest.mark.parametrize("game", GAME_NAMES)
def test_help_defines_the_terms_and_leaves_the_place(game):
    playhead = pressed(
        Playhead(random_match(game, 3, 0, BRIEF[game]).record, OBSERVER, None), "right"
    )
    before = page(playhead)
    term, meaning = load_drawing(game).terms(playhead.story.audience)[0]
    assert page(pressed(playhead, "?"))[2].split() == f"{term} {meaning}".split()
    assert page(pressed(playhead, "right")) == before


@pytest.mark.parametrize("game", GAME_NAMES)
def test_the_frame_leaves_a_table_its_lines_on_80_by_24(game):
    record = random_match(game, load_game(game).seats[-1], 0, BRIEF[game], faults={1: 9}).record
    playhead = pressed(Playhead(record, OBSERVER, None), "right")
    playhead.step.scene = "\n".join(["row"] * PICTURE_LINES)
    playhead.step.lines = ["first", "second"]
    lines = page(playhead)
    assert (len(lines), lines.count("row")) == (24, PICTURE_LINES)
    assert "second" in lines[-2]


def test_every_table_and_settlement_of_seven_seats_fits_80_by_24():
    playhead = Playhead(random_match("startups", 7, options={}).record, OBSERVER, None)
    for index, step in enumerate(playhead.story.steps[:-1]):
        if step.scene is not None or index % 20 == 0:
            playhead.index = index
            assert not re.search(r"\d more", "".join(page(playhead))), index


@pytest.mark.parametrize("game", GAME_NAMES)
def test_seats_and_lenses_come_round_at_the_same_move(game):
    playhead = Playhead(random_match(game, 3, 0, BRIEF[game]).record, OBSERVER, None)
    while playhead.step.scene is None:
        playhead.press("right")
    number, lenses = playhead.step.number, load_drawing(game).lenses
    seen = [pressed(playhead, "l").story.audience.lens for _ in lenses]
    assert seen == [*lenses[1:], lenses[0]]
    assert [pressed(playhead, key).story.seat for key in "ssss27"] == [0, 1, 2, OBSERVER, 2, 2]
    assert playhead.step.number == number
    assert playhead.step.scene is not None
    following = pressed(playhead, "right").index
    assert pressed(playhead, "2").index == following


def test_autoplay_stops_at_a_fault_and_at_the_end_and_f_visits_each_fault():
    record = random_match("startups", faults={1: 3, 3: 9}).record
    playhead, stops = Playhead(record, OBSERVER, None), []
    for _ in range(3):
        playhead.press(" ")
        while playhead.playing:
            playhead.advance()
        stops.append(playhead.step.number)
    assert stops == [11, 39, len(record["rounds"][0]["moves"]) + 1]
    assert [pressed(playhead, "f").step.number for _ in range(3)] == [11, 39, 11]


@pytest.mark.parametrize("game", GAME_NAMES)
def test_scrolling_reaches_all_of_the_table_and_of_a_long_log(game):
    record = talkative_record(game, load_game(game).seats[-1], 0, BRIEF[game])
    record["seats"][0]["stderr"][0]["text"] = "\n".join(f"line {n}" for n in range(30))
    playhead = pressed(Playhead(record, OBSERVER, None), "right")
    console = Console(file=io.StringIO(), width=80)
    console.print(playhead.story.picture(playhead.step), *playhead.step.caption(80), sep="\n")
    whole = {line.rstrip() for line in console.file.getvalue().splitlines()}
    first, seen = page(playhead), set()
    assert any("note of seat 0" in line for line in first)
    assert any("more" in line for line in first)
    for _ in range(len(whole) // 10 + 1):
        lines = page(playhead)
        assert len(lines) == 24
        seen.update(line.rstrip() for line in lines)
        pressed(playhead, *["down"] * 10)
    assert whole <= seen


def test_the_table_stays_scrolled_from_move_to_move_but_a_scene_starts_at_its_top():
    playhead = Playhead(random_match("startups").record, OBSERVER, None)
    assert pressed(playhead, "down", "down", "right").scroll == 2
    assert pressed(playhead, "end").scroll == 0
    assert pressed(playhead, "home").scroll == 2


def test_the_terminal_loads_no_web_drawing():
    script = (
        "import sys, arena_leaderboard.terminal.stepper, arena_leaderboard.games as games\n"
        f"for game in {GAME_NAMES}:\n"
        "    games.load_drawing(game)\n"
        "    assert games.web_package(game) not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
