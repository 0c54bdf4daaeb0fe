"""The site as people meet it. Any console message or outside request fails a test.

They are in one file so that they share a browser, and most of them its one tab.
"""

import json
import re
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from itertools import count
from threading import Thread

import pytest

from arena_leaderboard.games import load_drawing
from arena_leaderboard.ranking import standings
from arena_leaderboard.review import SeatReview, Verdict
from arena_leaderboard.site.content import SiteContent, Unfinished
from arena_leaderboard.site.replay_pages import standalone_page
from arena_leaderboard.site.replay_steps import AFTERWARDS, packed_steps
from arena_leaderboard.standings import Entrant
from arena_protocol import play
from arena_protocol.games import GAME_NAMES
from arena_protocol.record import move_number, public_record
from arena_protocol.replay import frames
from tests import needs
from tests.leaderboard import simulation as sim
from tests.leaderboard.drawn_game import install_heap
from tests.leaderboard.records import BRIEF, stand_in_wins
from tests.leaderboard.site import ladders
from tests.leaderboard.site.chromium import chromium
from tests.leaderboard.site.folders import write_site
from tests.leaderboard.site.ladders import HOSTILE_NAMES, content_of
from tests.leaderboard.site.test_review_page import data, page_of_all
from tests.leaderboard.site.test_steps import unpacked
from tests.plugged import plug_in
from tests.protocol.fund.bots import BOTS
from tests.protocol.matches import random_match, talkative_record

MATCHES = {
    "startups-3": ("startups", 3, {"rounds": 1}),
    "startups-7": ("startups", 7, {}),
    "fund-2": ("fund", 2, BRIEF["fund"]),
    "fund-6": ("fund", 6, {"years": 6, "preset": "pro", "turns_per_year": 1}),
}
OVERFLOWS = "document.documentElement.scrollWidth > innerWidth"
MARKUP = "!!document.querySelector('main img, main script:not(#replay-steps)')"
# Draws steps, and returns those that are blank, too wide, or show a value that is missing.
FLAWED_STEPS = f"""stride => {{
  const scrubber = document.getElementById("scrubber"), stage = document.getElementById("stage");
  const flawed = [];
  for (let at = +scrubber.max; at >= 0; at -= stride) {{
    scrubber.value = at;
    scrubber.dispatchEvent(new Event("input"));
    const missing = /undefined|NaN|null|false|\\[object/.test(stage.innerHTML);
    if (missing || !stage.textContent || {OVERFLOWS}) flawed.push(at);
  }}
  return flawed;
}}"""
# Steps forward, and returns the moves at which the caption is cut or the mover is out of sight.
HIDDEN_MOVES = """count => {
  const byId = (id) => document.getElementById(id), hidden = [];
  for (let step = 0; step < count; step++) {
    byId("forward").click();
    const mover = byId("stage").querySelector(".moved") ?? byId("stage").querySelector(".acting");
    const box = mover?.getBoundingClientRect(), caption = byId("caption");
    const bar = document.querySelector(".controls").getBoundingClientRect();
    const cut = caption.scrollHeight > caption.clientHeight || bar.bottom > innerHeight;
    if (cut || (box && (box.top < 0 || box.bottom > bar.top))) hidden.push(byId("move").value);
  }
  return hidden;
}"""
LONG_NAMES = [
    *(f"team_alpha_submission_{x}_final_version" for x in "ab"),
    "東京大学チーム",
    "さくら",
]
IN_SIGHT = """(element) => {
  const box = element.getBoundingClientRect();
  const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  return box.left >= 0 && box.right <= innerWidth && element.contains(top);
}"""
UNDEFINED_TERMS = """() => [...document.querySelectorAll(".term")]
  .filter((term) => !term.popoverTargetElement).map((term) => term.textContent)"""
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
_LOADS = count()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def watched(page):
    problems, page.requested = [], []
    listeners = {
        "console": lambda message: problems.append(message.text),
        "pageerror": lambda error: problems.append(error.message),
        "request": lambda request: page.requested.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    yield page
    hacked = page.evaluate("window.hacked")
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert (hacked, problems) == (None, [])
    assert all(url.startswith(("file:", "http://127.0.0.1:")) for url in page.requested)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(viewport=PHONE, reduced_motion="reduce")


@pytest.fixture
def page(tab):
    with watched(tab):
        yield tab
    tab.set_viewport_size(PHONE)
    tab.emulate_media(color_scheme="light")


@pytest.fixture(scope="module")
def clocked_tab(browser):
    """A clock that is stopped cannot be taken out again. This one has a touch screen too."""
    tab = browser.new_page(viewport=PHONE, reduced_motion="reduce", has_touch=True)
    tab.clock.install(time=0)
    tab.clock.pause_at(1)
    return tab


@pytest.fixture
def clocked(clocked_tab):
    with watched(clocked_tab):
        yield clocked_tab


@pytest.fixture
def show(page, tmp_path):
    def show(record, address="", seat=None, lens=None):
        (tmp_path / "match.html").write_bytes(standalone_page(record, seat, lens))
        page.goto((tmp_path / "match.html").as_uri() + address)

    return show


@cache
def content(name):
    markup = HOSTILE_NAMES[0]
    texts = {"title": markup, "description": markup, "facts": [(markup, "f" * 64)]}
    return replace(ladders.rough(*MATCHES[name]), **texts)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The folder of one of the MATCHES, which is written when it is first asked for."""

    @cache
    def site(name):
        write_site(folder := tmp_path_factory.mktemp("sites") / name, content(name))
        return folder

    return site


@pytest.fixture(scope="module")
def unfinished(tmp_path_factory):
    """A site with long names and faults."""
    played = ladders.played("fund", 2, 4, LONG_NAMES, BRIEF["fund"])
    rows = [replace(row, faults=2 * (row.rank == 1)) for row in played.standings]
    more = {"unfinished": [Unfinished(1, 3, 9)], "facts": [("Seed hash", "0f" * 32)]}
    folder = tmp_path_factory.mktemp("unfinished")
    write_site(folder, replace(played, standings=rows, replays=played.replays[:1], **more))
    return folder


def watch(page, site, address=""):
    """The query makes it load afresh, though the tab is there already."""
    (replay,) = site.glob("replays/*.html")
    page.goto(f"{replay.as_uri()}?{next(_LOADS)}{address}")


def tab_to(page, selector):
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reaches {selector}")


def address(page):
    return page.evaluate("location.hash")


def is_playing(page):
    return page.get_attribute("#play", "aria-label") == "Pause"


def move(page):
    return int(page.evaluate("document.getElementById('progress').innerText").split()[1])


# The viewer.


@pytest.mark.parametrize(
    ("name", "stride"), [("startups-3", 5), ("fund-2", 5), ("startups-7", 83), ("fund-6", 31)]
)
@pytest.mark.long
def test_steps_unpack_as_python_made_them_and_draw_on_a_phone(page, site, name, stride):
    watch(page, site(name))
    assert page.evaluate(FLAWED_STEPS, stride) == []
    page.select_option("#seat", "1")
    for _ in (lenses := load_drawing(MATCHES[name][0]).lenses):
        page.keyboard.press("l")
        assert page.evaluate(FLAWED_STEPS, 4 * stride + 1) == []
    if stride == 5:
        in_browser = page.evaluate(
            """lens => {
              const packed = JSON.parse(document.getElementById("replay-steps").textContent);
              return JSON.stringify(Arena.unpack(packed, packed.tracks[lens][2]));
            }""",
            lenses[-1],
        )
        packed = packed_steps(public_record(content(name).replays[0]))
        assert json.loads(in_browser) == unpacked(packed, 1, lenses[-1])


def test_keys_move_through_the_match_and_a_seats_view_hides_the_other_hands(page, site):
    (record,) = content("startups-3").replays
    last, fault = len(record["rounds"][0]["moves"]), record["seats"][1]["fault"]["move"] + 1
    watch(page, site("startups-3"))
    assert page.locator(".hand .back").count() == 0
    page.keyboard.press("2")
    assert page.locator(".hand .back").count() == 2 * 3
    presses = [("ArrowLeft", 0), ("ArrowRight", 1), ("n", 2), ("b", 1)]
    presses += [("End", last), ("Home", 0), ("f", fault)]
    for key, expected in presses:
        page.keyboard.press(key)
        assert move(page) == expected, key
    assert f"crashed at move {fault}, and is rated last. A stand-in plays on" in page.inner_text(
        "#caption"
    )
    assert not page.is_visible("#ranks")
    page.click("#last")
    assert page.locator("#ranks li").last.inner_text().endswith(f"crash at move {fault}")


def test_space_plays_until_a_fault_also_after_a_click_but_presses_a_button_reached_by_tab(
    clocked, site
):
    page = clocked
    watch(page, site("startups-3"), "#move=5")
    page.click("#forward")
    for playing in (True, False, True):
        page.keyboard.press("Space")
        assert (move(page), is_playing(page)) == (6, playing)
    page.clock.run_for(60_000)
    assert move(page) == content("startups-3").replays[0]["seats"][1]["fault"]["move"] + 1
    assert not is_playing(page)
    tab_to(page, "#last")
    page.keyboard.press("Space")
    assert page.is_visible("#ranks") and not is_playing(page)


def test_the_address_keeps_move_seat_and_lens_and_brackets_go_by_chapter(page, site):
    watch(page, site("fund-2"), "#move=1&seat=nobody&lens=nonsense")
    assert "Fund Value" in page.inner_text("#stage")
    page.keyboard.press("l")
    page.keyboard.press("s")
    page.wait_for_url("**#move=1&seat=0&lens=kid")
    page.reload()
    assert (move(page), page.input_value("#seat")) == (1, "0")
    assert "$" not in page.inner_text("#stage")
    page.keyboard.press("l")
    assert "TVPI" in page.inner_text("#stage")
    steps = unpacked(packed_steps(content("fund-2").replays[0], 0), 0)
    second_year = next(step["move"] for step in steps if step["chapter"] == "Year 2")
    for key, expected in ("]", second_year), ("[", 0):
        page.keyboard.press(key)
        assert move(page) == expected


@pytest.mark.long
def test_an_address_counts_the_parts_of_a_move(page, site):
    last = len(content("startups-7").replays[0]["rounds"][0]["moves"])
    for fragment, shown in ("", "is settled"), ("&part=1", "Round 2 of 4"):
        watch(page, site("startups-7"), f"#move={last}{fragment}&seat=3")
        assert (move(page), page.input_value("#seat")) == (last, "3")
        assert shown in page.inner_text("#stage")


@pytest.mark.long
def test_the_address_keeps_up_with_the_top_speed_within_the_browsers_limits(clocked, tmp_path):
    page, file = clocked, tmp_path / "match.html"
    file.write_bytes(standalone_page(random_match("startups").record, 0, None))
    page.goto(file.as_uri())
    page.evaluate(
        """() => {
          const replace = history.replaceState.bind(history);
          window.changes = 0;
          history.replaceState = (...given) => (window.changes++, replace(...given));
        }"""
    )
    page.select_option("#speed", "8")
    page.keyboard.press("Space")
    page.evaluate("document.body.style.display = 'none'")  # Painting each step is slow.
    for _ in range(4):
        page.clock.run_for(375)
        assert address(page) == f"#move={move(page)}"
    assert move(page) == 12

    # A drag makes more steps than a browser would allow, and the address ends on the last.
    page.evaluate(
        """() => {
          const scrubber = document.getElementById("scrubber");
          const drag = (at) => ((scrubber.value = at), scrubber.dispatchEvent(new Event("input")));
          window.changes = 0;
          for (let at = 0; at < 130; at++) setTimeout(drag, at * 75, at % 70);
        }"""
    )
    page.clock.run_for(10_000)
    assert page.evaluate("window.changes") <= 100
    assert address(page) == "#move=59"


@pytest.mark.long
def test_by_keyboard_alone(page, site):
    (record,) = content("startups-7").replays
    page.set_viewport_size(DESKTOP)
    watch(page, site("startups-7"), "#move=20")
    press = page.keyboard.press
    tab_to(page, ".skip")
    press("Enter")
    assert (address(page), page.evaluate("document.activeElement.id")) == ("#move=20", "main")

    tab_to(page, "#open-rules")
    press("Enter")
    assert "In force here: payment=chips" in page.inner_text("#rules")
    for key in ("ArrowRight", "End"):
        press(key)
    page.wait_for_function("() => document.querySelector('#rules .rules').scrollTop > 0")
    press("Escape")
    assert (move(page), page.is_visible("#rules")) == (20, False)

    tab_to(page, "[popovertarget=term-chip]")
    press("Space")
    assert "cannot take that company" in page.inner_text(":popover-open")
    tab_to(page, "#chart")
    press("ArrowUp")
    assert move(page) == 30
    tab_to(page, "#chapter")
    press("ArrowDown")
    assert move(page) == len(record["rounds"][0]["moves"])
    for key in (":", "1", "0", "2", "Enter", "ArrowRight"):
        press(key)
    assert (move(page), page.input_value("#seat")) == (103, "all")
    press("Shift+Tab")
    press("Enter")
    assert move(page) == record["seats"][1]["fault"]["move"] + 1


@pytest.mark.long
def test_the_chart_and_the_moves_can_be_clicked_and_every_term_has_a_meaning(page, site):
    watch(page, site("startups-3"))
    last = int(page.get_attribute("#scrubber", "max"))
    page.click("#flip")
    plot = page.locator(".plot").bounding_box()
    page.mouse.click(plot["x"] + 0.75 * plot["width"], plot["y"] + 20)
    assert abs(int(page.input_value("#scrubber")) - 0.75 * last) <= 1
    assert page.locator(".plot").bounding_box() == pytest.approx(plot, abs=1)
    page.click("#log [data-step='7']")
    assert page.input_value("#scrubber") == "7"
    for key in ("Home", "]", "ArrowLeft", "End"):
        page.keyboard.press(key)
        terms = page.eval_on_selector_all(".term", "all => all.map(t => !!t.popoverTargetElement)")
        assert terms
        assert all(terms)


def test_a_settlement_adds_up_on_the_page(page, show):
    payment, price = "points", 3
    record = random_match("startups", 7, 3, {"payment": payment, "rounds": 1}).record
    (played,) = record["rounds"]
    show(record, f"#move={len(played['moves'])}", seat=0)

    def numbers(selector):
        rows = page.locator(selector).all_inner_texts()
        return [
            list(map(int, re.findall(r"(?<![\w@])-?\d+\b", row.replace("\u2212", "-"))))
            for row in rows
        ]

    payments = numbers(".payment")
    assert all(points == -price * shares for _, shares, points in payments if points < 0)
    for seat, row in zip(played["order"], numbers(".sums tbody tr"), strict=True):
        change = sum(points for payer, _, points in payments if payer == seat)
        assert (row[0], row[1] + change, row[-1]) == (seat, *[played["scores"][seat]] * 2)
    assert page.locator(".tie-break").count() == 7 - len(set(played["scores"])) > 0
    assert f"two readings. In force is payment={payment}" in page.inner_text("#stage")


@pytest.mark.parametrize("game", GAME_NAMES)
@pytest.mark.long
def test_a_stand_in_that_wins_is_marked_and_the_rated_places_come_first(page, show, game):
    record = stand_in_wins(game)
    fault = record["seats"][1]["fault"]
    number = move_number(record, fault["round"], fault["move"])
    show(record)
    assert "stand-in" not in page.inner_text("#stage")
    assert f"bot1@1 crashed at move {number}" in page.inner_text("#summary")
    page.click("#winners")
    assert page.inner_text(".screen").startswith("Final ranks")
    assert page.locator("#ranks li").last.inner_text().split()[0] == "3rd"
    for part in ("#stage", "#legend"):
        assert page.locator(f"{part} .player").first.inner_text().endswith("stand-in for bot1@1")
    page.click("#ranks .tag")
    assert move(page) == number
    assert not re.search("(?<!stand-in for )bot1@1", page.inner_text("#stage"))


@pytest.mark.parametrize("game, seats", [("startups", 7), ("fund", 6)])
@pytest.mark.long
def test_a_phone_shows_the_mover_the_whole_caption_and_names_that_differ(page, show, game, seats):
    record = random_match(game, seats, options=BRIEF[game], faults={2: 2}).record
    for seat, team in zip(record["seats"], "ABCDEFG", strict=False):
        seat["bot"] = f"cs101-fall-2026-section-team-{team}-final-submission"
    page.set_viewport_size({"width": 390, "height": 664})
    page.emulate_media(color_scheme="dark")
    show(record)
    names = page.locator("#stage .player bdi")
    assert all(f"{team}-" in "".join(names.all_inner_texts()) for team in "ABCDEF")
    assert names.evaluate_all(
        "all => all.every(({parentElement: box}) => box.scrollWidth <= box.clientWidth + 1)"
    )
    assert page.evaluate(HIDDEN_MOVES, 15) == []
    page.click("#flip")
    now = page.locator("#log [aria-current]").bounding_box()
    assert 0 < now["y"] < page.locator(".controls").bounding_box()["y"]


def test_a_page_for_one_seat_shows_its_notes_and_logs_as_text(page, show):
    record = talkative_record("startups", 3, faults={1: 3})
    own = record["seats"][1]
    own["fault"]["message"], own["stderr"][0]["text"] = HOSTILE_NAMES[:2]
    show(record, seat=1)
    assert page.locator("#seat option").all_inner_texts() == ["Seat 1: bot1@1"]
    page.keyboard.press("0")
    assert page.locator(".hand .back").count() == 2 * 3
    assert page.locator("#log pre").all_inner_texts() == [
        "Note note of seat 1",
        f"Log {HOSTILE_NAMES[1]}",
        f"Cause {HOSTILE_NAMES[0]}",
    ]
    assert page.locator("a:not([href^='#'])").count() == 0 and len(page.requested) == 1
    assert page.evaluate("getComputedStyle(document.body).margin") == "0px"


@pytest.mark.long
def test_a_page_of_fund_for_one_seat_opens_in_its_lens_and_asks_for_nothing(page, show):
    show(content("fund-2").replays[0], seat=1, lens="kid")
    assert page.locator("#seat option").count() == 1 and "Treasure" in page.inner_text("#stage")
    page.keyboard.press("End")
    assert page.locator("#ranks").is_visible()
    page.click("#open-rules")
    assert page.locator("#rules figure").first.is_visible() and len(page.requested) == 1


@pytest.mark.parametrize("lens", ["pro", "standard", "kid"])
@pytest.mark.long
def test_fund_fits_a_phone_and_keeps_the_seat_that_moves_in_sight(page, site, lens):
    page.set_viewport_size({"width": 390, "height": 740})
    watch(page, site("fund-6"), f"#move=14&lens={lens}")
    kinds = set()
    for key in ["ArrowRight", "]", "ArrowLeft", "ArrowLeft", "End"]:
        page.keyboard.press(key)
        kinds.add(page.get_attribute("#stage > div", "class"))
        assert not page.evaluate(OVERFLOWS) and page.evaluate(UNDEFINED_TERMS) == []
        assert "undefined" not in page.inner_text("#stage")
        for acting in page.locator("#stage .acting").all():
            assert acting.evaluate(IN_SIGHT)
    assert kinds == {"table", "scene", "report"}
    assert page.locator(".parts .term").count() == 2 * 6
    if lens == "pro":
        heights = {row.bounding_box()["height"] for row in page.locator(".returns tbody tr").all()}
        assert max(heights) < 1.5 * min(heights)
        page.locator("#stage").get_by_role("button", name="DPI").focus()
        page.keyboard.press("Enter")
        assert "Distributed to paid-in" in page.inner_text(":popover-open")


def test_the_ranks_tell_copies_apart_and_show_scores(page, show, monkeypatch):
    plug_in(monkeypatch)
    record = play(
        [lambda turn: turn.legal[turn.seat + 1]] * 2, game="faulty", options={"bug": "none"}
    )
    for seat in record["seats"]:
        seat["bot"], seat["version"] = "twin", 1
    show(record)
    page.keyboard.press("End")
    rows = [row.split()[-3:] for row in page.locator("#ranks li").all_inner_texts()]
    assert rows == [["twin@1#1", "Score", "6"], ["twin@1#0", "Score", "3"]]


def test_funds_end_names_the_payouts_and_its_log_hides_nothing_silently(page, show):
    show(play([BOTS["venture"]] * 3, game="fund", seed=1, options={"years": 6}), seat=0)
    page.keyboard.press("End")
    assert page.locator("#why p").count() == 3 and "Largest payout" in page.inner_text("#why")
    log = page.inner_text("#log")
    assert "collects" in log and AFTERWARDS not in log
    row = page.locator("#log li", has_text="collects").first
    assert f"and {row.locator('.detail').count()} more" in row.inner_text()
    row.click()
    assert " \u00d7 $" in page.inner_text("#stage") and " more" not in row.inner_text()


def test_a_review_follows_the_lens_in_words(page, tmp_path):
    record = random_match("fund", 2, 1, BRIEF["fund"]).record
    view = frames(record)[0].view
    buy, shop = {"kind": "buy", "space": 1, "shares": 2}, {"kind": "buy_shop", "space": 3}
    mistake = Verdict(1, view, shop | {"loan": False}, buy, loss=0.5, error=0.1)
    review = SeatReview(0, [mistake], 0, 0, 100, False, {})
    (tmp_path / "match.html").write_bytes(standalone_page(record, 0, "kid", [review]))
    page.goto((tmp_path / "match.html").as_uri())
    for lens, shown, other in [("kid", "20 coins", "$"), ("standard", "$20M", "coins")]:
        page.select_option("#lens", lens)
        for part in ("#review", "#advice"):
            assert shown in page.inner_text(part) and other not in page.inner_text(part)
        (row,) = page.locator(".kinds tbody tr:visible").all_inner_texts()
        assert row.startswith("buy a shop") and row.endswith("buy shares")


@pytest.mark.parametrize("lens", ["kid", "pro"])
def test_funds_board_can_be_read_on_a_phone(page, show, lens):
    show(random_match("fund", 4, 1, BRIEF["fund"]).record, "#move=30", lens=lens)
    flawed = """labels => labels.filter((label) => {
      const box = label.getBoundingClientRect(), space = label.parentNode.getBoundingClientRect();
      return parseFloat(getComputedStyle(label).fontSize) < 11 || box.width > space.width;
    }).map((label) => label.textContent)"""
    labels = page.locator(".space > .title")
    assert labels.count() == 24 and labels.evaluate_all(flawed) == []


@pytest.mark.long
def test_a_mistake_leads_to_the_position_in_which_it_was_made(page, tmp_path):
    (tmp_path / "match.html").write_bytes(page_of_all())
    found = data(page_of_all())
    worst = next(each for each in found["mistakes"] if each["seat"] == 1)
    page.goto((tmp_path / "match.html").as_uri())
    assert page.locator("#review details:visible").count() == 3
    page.select_option("#seat", "1")
    page.click("#to-review")
    assert page.locator("#review details:visible").count() == 1 and not page.evaluate(OVERFLOWS)
    page.locator(".mistakes button:visible").first.click()
    assert page.input_value("#move") == str(worst["move"] - 1)
    advice = page.inner_text("#advice")
    assert worst["played"]["standard"] in advice and worst["best"]["standard"] in advice
    assert worst["cost"] in advice
    assert page.input_value("#measure") == "Chance of winning, %"
    shown = sorted(map(int, page.locator("#legend b").all_inner_texts()))
    assert shown == sorted(found["chances"]["1"][worst["move"] - 1])
    assert page.locator("#marks .mistake").count() > 0 and not page.evaluate(OVERFLOWS)
    page.set_viewport_size(DESKTOP)
    assert not page.evaluate(OVERFLOWS)
    page.click("#last")
    assert page.is_hidden("#advice")


# Games that arrive as plug-ins.


def ladder_of(game, seats, matches):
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
    assert page.evaluate(FLAWED_STEPS, 13) == []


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
        write_site(tmp_path / "site", ladder_of("heap", 2, 1))
    page.goto(next(tmp_path.glob("site/replays/*.html")).as_uri())
    assert (page.inner_text(".heap"), page.locator(".heap").bounding_box()["width"]) == ("9", 123)
    assert page.input_value("#measure") == "Stones left"
    assert page.evaluate(FLAWED_STEPS, 1)[1:] == []
    page.click("nav >> text=Rules")
    assert "Heap has its own rules page." in page.inner_text("article")


def test_a_ladder_of_two_seats_reads_as_won_drawn_and_lost(page, monkeypatch, tmp_path):
    plug_in(monkeypatch)
    ladder = ladder_of("tictactoe", 2, 30)
    ranks = [tuple(seat["rank"] for seat in record["seats"]) for record in ladder.replays]
    counts = [str(ranks.count(result)) for result in [(1, 2), (1, 1), (2, 1)]]
    draw = ladder.replays[ranks.index((1, 1))]
    write_site(tmp_path, replace(ladder, replays=[draw]))
    page.set_viewport_size(DESKTOP)
    page.goto((tmp_path / "index.html").as_uri())
    assert page.locator("th.wide").all_inner_texts()[:3] == ["Won", "Drawn", "Lost"]
    assert page.locator("tr:has-text('bot0') td.wide").all_inner_texts()[:3] == counts
    page.click("a:has-text('bot0')")
    assert "-".join(counts) in page.inner_text(".duels")
    assert page.locator(".finishers .place").all_inner_texts() == ["Draw", "Draw"]
    page.click(".watch")
    assert page.inner_text("#winners") == "Result: It is a draw."


def test_a_ladder_for_a_score_shows_its_expected_scores_and_shared_medals(page, tmp_path):
    tables = [[0, 1], [1, 0], [0, 2], [2, 0], [1, 2], [2, 1]]
    scores = [[-300, -300]] * 2 + [[1000, -5], [-5, 1000]] * 2
    results, entrants = sim.scored(tables, scores, exact=True), sim.entrants(3)
    rows = standings(results, entrants)
    write_site(tmp_path, SiteContent("Arena", "startups", "", results, entrants, rows, [], "", []))
    page.set_viewport_size(PHONE)
    page.goto((tmp_path / "index.html").as_uri())
    assert page.locator("td.score").all_inner_texts() == ["350.00", "350.00", "-5.00"]
    assert page.locator("td.rank .place-1").count() == 2 and "μ" not in page.inner_text("main")
    assert page.locator(".ranking .score").evaluate_all(
        "all => all.every((cell) => cell.scrollWidth <= cell.clientWidth)"
    )
    page.click("a:has-text('bot1')")
    assert "Joint 1st" in page.inner_text(".lead")
    assert "ending at 350.00" in page.inner_text("figcaption")
    assert "1000.00" in page.inner_text(".duels") and not page.evaluate(OVERFLOWS)
    page.goto((tmp_path / "head-to-head.html").as_uri())
    assert page.locator(".matrix td.ahead").all_inner_texts() == ["1000.00"] * 2


def test_chess_has_a_board_with_the_last_move_marked(page, show):
    if not find_spec("pyspiel"):
        needs.missing("open_spiel is not installed")

    def fool(turn):
        wanted = ("f3", "e5", "g4", "Qh4#")[len(turn.view["history"])]
        return next(each for each in turn.legal if each["text"] == wanted)

    show(play([fool, fool], game="openspiel:chess"), "#move=4")
    assert page.locator(".grid .piece").count() == 32
    marked = [cell.get_attribute("transform") for cell in page.locator(".grid .last").all()]
    assert marked == ["translate(3,0)", "translate(7,4)"]
    assert page.locator('.grid g[transform="translate(7,4)"] .black').text_content() == "♛"
    assert "(Black) wins by checkmate" in page.inner_text("#stage")
    assert page.evaluate(FLAWED_STEPS, 1) == []


@pytest.mark.parametrize(
    "name, seats, options, part",
    [("hex", 2, {}, ".won"), ("hearts", 4, {}, ".face"), ("leduc_poker", 2, {"hands": 2}, ".face")],
)
def test_boards_and_cards_fit_a_phone(page, show, name, seats, options, part):
    if not find_spec("pyspiel"):
        needs.missing("open_spiel is not installed")
    size = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 700})
    show(random_match(f"openspiel:{name}", seats, 3, options).record, "#move=999")
    assert page.locator(f"#stage {part}").count() > 2
    assert page.locator("#stage .scrolling").evaluate("it => it.scrollWidth <= it.clientWidth")
    assert page.evaluate(FLAWED_STEPS, 7) == []
    page.set_viewport_size(size)


# The pages around the replays.


def one_of_each(site):
    return [*site.glob("*.html"), min(site.glob("bots/*.html")), *site.glob("replays/*.html")]


def test_names_stay_text_and_every_page_fits(page, site):
    for file in one_of_each(site("startups-3")):
        page.goto(file.as_uri())
        has_bots = file.name != "rules.html"
        assert (HOSTILE_NAMES[0] + "@1" in page.text_content("main")) == has_bots, file
        assert not page.evaluate(MARKUP)
        assert not page.evaluate(OVERFLOWS), file


@pytest.mark.long
def test_every_page_fits_any_width_and_defines_its_terms(page, unfinished):
    page.emulate_media(color_scheme="dark")
    for file in one_of_each(unfinished):
        page.goto(file.as_uri())
        assert page.evaluate(UNDEFINED_TERMS) == [], file.name
        if file.parent.name != "replays":
            assert page.locator(".unfinished").is_visible() == (file.name != "rules.html")
        for width in (1280, 800, 360):
            page.set_viewport_size({"width": width, "height": 740})
            assert not page.evaluate(OVERFLOWS), (file.name, width)


def test_a_phone_shows_faults_and_a_touch_explains_them(clocked, unfinished):
    page = clocked
    page.goto((unfinished / "index.html").as_uri())
    page.get_by_role("button", name="2 faults").tap()
    assert "placed last" in page.inner_text(":popover-open")
    assert page.locator(":popover-open").evaluate(IN_SIGHT)


def test_the_keyboard_alone_opens_each_heading_of_the_leaderboard(page, unfinished):
    page.set_viewport_size(DESKTOP)
    page.goto((unfinished / "index.html").as_uri())
    opened = []
    tab_to(page, "thead .term")
    while page.evaluate("document.activeElement.matches('thead .term')"):
        page.keyboard.press("Enter")
        opened.append(page.evaluate("document.querySelector(':popover-open').innerText"))
        page.keyboard.press("Escape")
        page.keyboard.press("Tab")
    assert len(set(opened)) == page.locator("thead th").count() - 1  # All but "Rank".
    assert any("Mu (μ)" in text for text in opened) and any("95% range" in text for text in opened)


def test_the_names_in_the_matrix_are_whole_distinct_and_upright(page, unfinished):
    page.goto((unfinished / "head-to-head.html").as_uri())
    assert len(set(page.locator(".upright").all_inner_texts())) == len(LONG_NAMES)
    assert sorted(page.locator("tbody bdi").all_inner_texts()) == sorted(LONG_NAMES)
    cut = (
        "(all) => all.some((e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight)"
    )
    assert not page.locator("th").evaluate_all(cut)
    heights = """(name) => [0, 1].map((at) => {
      const range = new Range();
      range.setStart(name.firstChild, at);
      range.setEnd(name.firstChild, at + 1);
      return range.getBoundingClientRect().top;
    })"""
    first, second = page.locator(".upright bdi", has_text="東京").evaluate(heights)
    assert first < second


@pytest.mark.long
def test_the_tables_show_the_results(page, tmp_path):
    names = [f"team {number}" for number in range(25)]
    ladder = ladders.played("startups", 6, seats=7, names=names, options={"rounds": 1})
    write_site(tmp_path, replace(ladder, replays=[]))
    page.goto((tmp_path / "index.html").as_uri())
    rows = ladder.standings
    assert page.locator("tbody .bot").all_inner_texts() == [row.label for row in rows]
    assert page.locator("td.score").all_inner_texts() == [f"{row.score:z.2f}" for row in rows]

    page.click("text=Head to head")
    page.wait_for_url("**/head-to-head.html")  # A click returns before the styles have loaded.
    assert not page.evaluate(OVERFLOWS)
    players, ranks = ladder.results.players.reshape(-1, 7), ladder.results.ranks.reshape(-1, 7)
    tables = [dict(zip(*pair, strict=True)) for pair in zip(players, ranks, strict=True)]
    cells = page.locator("tbody tr:first-child td").all_inner_texts()
    for row, cell in zip(rows[1:], cells[1:], strict=True):
        met = [each for each in tables if rows[0].id in each and row.id in each]
        above = sum(each[rows[0].id] < each[row.id] for each in met)
        assert cell == (f"{100 * (above / len(met)):.0f}" if met else "·")


@pytest.mark.long
def test_it_works_from_a_web_host_under_a_sub_path_in_the_dark(page, site):
    page.emulate_media(color_scheme="dark")
    handler = partial(SimpleHTTPRequestHandler, directory=site("fund-2").parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            page.goto(f"http://127.0.0.1:{server.server_port}/fund-2/")
            page.click("tbody .bot")
            page.click(".watch")
            page.wait_for_selector(".space")
            assert page.locator(".space").count() == 24
            background = page.evaluate("getComputedStyle(document.body).backgroundColor")
            assert background == "rgb(17, 20, 26)"
            page.goto("about:blank")  # Or it may still ask for its icon when the server has gone.
        finally:
            server.shutdown()
