"""The pages of games that arrive as plug-ins, in a browser."""

from dataclasses import replace
from importlib.util import find_spec

import pytest

from arena.publish.site import write_site
from arena_leaderboard.standings import Entrant
from arena_protocol import play
from tests import needs
from tests.leaderboard.drawn_game import install_heap
from tests.leaderboard.site.ladders import content_of
from tests.leaderboard.site.test_browser import FLAWED_STEPS
from tests.plugged import plug_in
from tests.protocol.matches import random_match


def ladder(game, seats, matches):
    records = [random_match(game, seats, seed).record for seed in range(matches)]
    return content_of(records, [Entrant(seat, f"bot{seat}", 1) for seat in range(seats)])


def test_a_list_of_lists_is_a_board_with_the_last_move_marked(page, show, monkeypatch):
    plug_in(monkeypatch)
    record = random_match("tictactoe", 2).record
    show(record, "#move=2")
    first, second = (move["action"]["cell"] for move in record["rounds"][0]["moves"][:2])
    cells = page.locator(".board td")
    assert cells.all_inner_texts() == [{first: "X", second: "O"}.get(n, "") for n in range(9)]
    assert page.locator(".board .changed").all_inner_texts() == ["O"]
    box = cells.first.bounding_box()
    assert box["width"] == pytest.approx(box["height"], abs=1)
    assert page.evaluate(FLAWED_STEPS, 1) == []
    assert "Round" not in page.inner_text("main")


def test_sixteen_seats_have_sixteen_colours_and_fit_a_phone(page, show, monkeypatch):
    plug_in(monkeypatch)
    show(random_match("highcard", 16).record)
    colours = page.locator("#stage .token").evaluate_all(
        "all => all.map(token => getComputedStyle(token).backgroundColor)"
    )
    assert len(set(colours) - {"rgba(0, 0, 0, 0)"}) == 16
    assert page.evaluate(FLAWED_STEPS, 1) == []


def test_a_games_text_stays_text_in_its_layout(page, show, monkeypatch, tmp_path):
    install_heap(monkeypatch, tmp_path / "plug-in")
    show(random_match("heap", 2).record)
    assert page.inner_text("#stage pre").endswith("hacked=1'>\\x1b[2J\n  second  line\n")
    page.keyboard.press("?")
    assert "<b>The last one wins.</b>" in page.inner_text("#rules")
    assert page.inner_text("#rules pre").split("\n")[:2] == ["    o o o", "    1 2 3"]


def test_a_drawing_for_the_terminal_is_shown_on_the_web_too(page, show, monkeypatch, tmp_path):
    install_heap(monkeypatch, tmp_path / "plug-in", "colour")
    show(random_match("heap", 2).record)
    run = page.locator("#stage pre span").first
    assert run.inner_text() == "<i>" * 9
    assert run.evaluate("run => run.style.getPropertyValue('--run-ink')") == "#ff0000"


def test_a_plug_in_brings_scripts_styles_a_chart_and_rules(page, monkeypatch, tmp_path):
    install_heap(monkeypatch, tmp_path / "plug-in", "web")
    for _ in range(2):
        write_site(tmp_path / "site", ladder("heap", 2, 1))
    page.goto(next(tmp_path.glob("site/replays/*.html")).as_uri())
    assert (page.inner_text(".heap"), page.locator(".heap").bounding_box()["width"]) == ("9", 123)
    assert page.input_value("#measure") == "Stones left"
    assert page.evaluate(FLAWED_STEPS, 1)[1:] == []
    page.click("nav >> text=Rules")
    assert "Heap has its own rules page." in page.inner_text("article")


def test_a_ladder_of_two_seats_reads_as_won_drawn_and_lost(page, monkeypatch, tmp_path):
    plug_in(monkeypatch)
    content = ladder("tictactoe", 2, 30)
    ranks = [tuple(seat["rank"] for seat in record["seats"]) for record in content.replays]
    counts = [str(ranks.count(result)) for result in [(1, 2), (1, 1), (2, 1)]]
    draw = content.replays[ranks.index((1, 1))]
    write_site(tmp_path, replace(content, replays=[draw]))
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto((tmp_path / "index.html").as_uri())
    assert page.locator("th.wide").all_inner_texts()[:3] == ["Won", "Drawn", "Lost"]
    assert page.locator("tr:has-text('bot0') td.wide").all_inner_texts()[:3] == counts
    page.click("a:has-text('bot0')")
    assert "-".join(counts) in page.inner_text(".duels")
    assert page.locator(".finishers .place").all_inner_texts() == ["Draw", "Draw"]
    page.click(".watch")
    assert page.inner_text("#winners") == "Result: It is a draw."


def test_chess_has_a_board_with_the_last_move_marked(page, show):
    if not find_spec("pyspiel"):
        needs.missing("open_spiel is not installed")

    def fool(turn):
        wanted = ("f3", "e5", "g4", "Qh4#")[len(turn.view["history"])]
        return next(each for each in turn.legal if each["text"] == wanted)

    show(play([fool, fool], game="openspiel:chess"), "#move=4")
    assert page.locator(".chess td:not(:empty)").count() == 32
    assert page.locator(".chess .changed").all_inner_texts() == ["", "♛"]
    assert page.locator(".chess tr").nth(4).inner_text().split() == ["4", "♟\ufe0e", "♛"]
    assert page.evaluate(FLAWED_STEPS, 1) == []
