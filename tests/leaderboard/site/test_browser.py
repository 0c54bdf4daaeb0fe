"""The pages of the built-in games, in a browser."""

import json
import re
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from arena.publish.site import write_site
from arena_leaderboard.games import load_drawing
from arena_leaderboard.site.replay_steps import packed_steps
from arena_protocol.games import GAME_NAMES
from arena_protocol.record import move_number, public_record
from tests.leaderboard.records import stand_in_wins
from tests.leaderboard.site import ladders
from tests.leaderboard.site.ladders import HOSTILE_NAMES
from tests.leaderboard.site.test_steps import unpacked
from tests.marks import long
from tests.protocol.matches import random_match, talkative_record

MATCHES = {
    "startups-3": ("startups", 3, {"rounds": 1}),
    "startups-7": ("startups", 7, {}),
    "fund-2": ("fund", 2, {"years": 6}),
    "fund-6": ("fund", 6, {"years": 6, "preset": "pro", "turns_per_year": 1}),
}
OVERFLOWS = "document.documentElement.scrollWidth > innerWidth"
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
DESKTOP = {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def contents():
    markup = HOSTILE_NAMES[0]
    texts = {"title": markup, "description": markup, "facts": [(markup, "f" * 64)]}
    return {name: replace(ladders.rough(*match), **texts) for name, match in MATCHES.items()}


@pytest.fixture(scope="module")
def sites(tmp_path_factory, contents):
    folder = tmp_path_factory.mktemp("sites")
    for name, content in contents.items():
        write_site(folder / name, content)
    return folder


def watch(page, site, address=""):
    (replay,) = site.glob("replays/*.html")
    page.goto(replay.as_uri() + address)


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
    return int(page.inner_text("#progress").split()[1])


@pytest.mark.parametrize("width", [360, *long(800, 1280)])
def test_names_stay_text_and_every_page_fits(page, sites, width):
    page.set_viewport_size({"width": width, "height": 740})
    for file in (sites / "startups-3").rglob("*.html"):
        page.goto(file.as_uri())
        has_bots = file.name != "rules.html"
        assert (HOSTILE_NAMES[0] + "@1" in page.text_content("main")) == has_bots, file
        assert page.locator("main img, main script:not(#replay-steps)").count() == 0
        assert not page.evaluate(OVERFLOWS), file


@pytest.mark.parametrize("name", ["startups-3", "fund-2", "startups-7", "fund-6"])
@pytest.mark.long
def test_steps_draw_on_a_phone_in_every_lens(page, sites, name):
    watch(page, sites / name)
    assert page.evaluate(FLAWED_STEPS, 1) == []
    page.select_option("#seat", "1")
    for _ in load_drawing(MATCHES[name][0]).lenses:
        page.keyboard.press("l")
        assert page.evaluate(FLAWED_STEPS, 5) == []


@pytest.mark.parametrize(("name", "lens"), [("startups-3", "standard"), ("fund-2", "pro")])
@pytest.mark.long
def test_the_viewer_unpacks_exactly_the_steps_that_python_made(page, sites, contents, name, lens):
    watch(page, sites / name)
    in_browser = page.evaluate(
        """lens => {
          const packed = JSON.parse(document.getElementById("replay-steps").textContent);
          return JSON.stringify(Arena.unpack(packed, packed.tracks[lens][2]));
        }""",
        lens,
    )
    (record,) = contents[name].replays
    assert json.loads(in_browser) == unpacked(packed_steps(public_record(record)), 1, lens)


def test_keys_move_through_the_match(page, sites, contents):
    (record,) = contents["startups-7"].replays
    lengths = [len(played["moves"]) for played in record["rounds"]]
    fault = record["seats"][1]["fault"]["move"] + 1
    watch(page, sites / "startups-7")
    presses = [("ArrowLeft", 0), ("ArrowRight", 1), ("n", 2), ("b", 1), ("]", lengths[0])]
    presses += [("[", 0), ("End", sum(lengths)), ("Home", 0), ("f", fault)]
    for key, expected in presses:
        page.keyboard.press(key)
        assert move(page) == expected, key
    assert f"crashed at move {fault}, and is rated last. A stand-in plays on" in page.inner_text(
        "#caption"
    )
    assert not page.is_visible("#ranks")
    page.click("#last")
    assert page.locator("#ranks li").last.inner_text().endswith(f"crash at move {fault}")


def test_autoplay_runs_until_a_fault(page, sites, contents):
    page.clock.install()
    watch(page, sites / "startups-3")
    page.keyboard.press("Space")
    page.clock.run_for(60_000)
    assert move(page) == contents["startups-3"].replays[0]["seats"][1]["fault"]["move"] + 1
    assert page.get_attribute("#play", "aria-label") == "Play"


def test_a_seat_view_hides_the_other_hands(page, sites):
    watch(page, sites / "startups-7")
    assert page.locator(".hand .back").count() == 0
    page.keyboard.press("4")
    assert page.locator(".hand .back").count() == 6 * 3


def test_the_address_keeps_move_seat_and_lens(page, sites):
    watch(page, sites / "fund-2", "#move=4&seat=nobody&lens=nonsense")
    assert "Fund Value" in page.inner_text("#stage")
    page.keyboard.press("l")
    page.keyboard.press("s")
    page.wait_for_url("**#move=4&seat=0&lens=kid")
    page.reload()
    assert (move(page), page.input_value("#seat")) == (4, "0")
    assert "$" not in page.inner_text("#stage")
    page.keyboard.press("l")
    assert "TVPI" in page.inner_text("#stage")


@pytest.mark.parametrize("fragment, shown", [("", "is settled"), ("&part=1", "Round 2 of 4")])
@pytest.mark.long
def test_an_address_counts_the_parts_of_a_move(page, sites, contents, fragment, shown):
    last = len(contents["startups-7"].replays[0]["rounds"][0]["moves"])
    watch(page, sites / "startups-7", f"#move={last}{fragment}&seat=3")
    assert (move(page), page.input_value("#seat")) == (last, "3")
    assert shown in page.inner_text("#stage")


@pytest.mark.long
def test_the_address_keeps_up_with_the_top_speed_within_the_browsers_limits(page, show):
    page.clock.install(time=0)
    page.clock.pause_at(1)
    show(random_match("startups").record)
    page.evaluate(
        """() => {
          const replace = history.replaceState.bind(history);
          window.changes = 0;
          history.replaceState = (...given) => (window.changes++, replace(...given));
        }"""
    )
    page.select_option("#speed", "8")
    page.keyboard.press("Space")
    for _ in range(10):
        page.clock.run_for(375)
        assert address(page) == f"#move={move(page)}"
    assert move(page) == 30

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


def test_space_pauses_after_a_click_and_still_presses_a_button_reached_by_tab(page, show):
    show(random_match("startups").record, "#move=5")
    page.clock.install(time=0)
    page.clock.pause_at(1)
    page.click("#forward")
    for playing in (True, False):
        page.keyboard.press("Space")
        assert (move(page), is_playing(page)) == (6, playing)
    tab_to(page, "#last")
    page.keyboard.press("Space")
    assert page.is_visible("#ranks")
    assert not is_playing(page)


@pytest.mark.long
def test_by_keyboard_alone(page, sites, contents):
    (record,) = contents["startups-7"].replays
    page.set_viewport_size(DESKTOP)
    watch(page, sites / "startups-7", "#move=20")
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


@pytest.mark.parametrize("name", ["startups-3", "fund-2"])
@pytest.mark.long
def test_the_chart_and_the_moves_can_be_clicked_and_every_term_has_a_meaning(page, sites, name):
    watch(page, sites / name)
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


@pytest.mark.parametrize("payment, price", [("chips", 1), ("points", 3)])
def test_a_settlement_adds_up_on_the_page(page, show, payment, price):
    record = random_match("startups", 7, 3, {"payment": payment, "rounds": 1}).record
    (played,) = record["rounds"]
    show(record, f"#move={len(played['moves'])}")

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
    record = stand_in_wins(game, {} if game == "startups" else None)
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
    record = random_match(game, seats, faults={2: 2}).record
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
    assert page.evaluate(HIDDEN_MOVES, 40) == []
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
    assert page.locator("a:not([href^='#'])").count() == 0


@pytest.mark.long
def test_the_tables_show_the_results(page, tmp_path):
    names = [f"team {number}" for number in range(60)]
    content = ladders.played("startups", 60, seats=7, names=names, options={"rounds": 1})
    write_site(tmp_path, replace(content, replays=[]))
    page.goto((tmp_path / "index.html").as_uri())
    rows = content.standings
    assert page.locator("tbody .bot").all_inner_texts() == [row.label for row in rows]
    assert page.locator("td.score").all_inner_texts() == [f"{row.score:z.2f}" for row in rows]

    page.click("text=Head to head")
    page.wait_for_url("**/head-to-head.html")  # A click returns before the styles have loaded.
    assert not page.evaluate(OVERFLOWS)
    players, ranks = content.results.players.reshape(-1, 7), content.results.ranks.reshape(-1, 7)
    tables = [dict(zip(*pair, strict=True)) for pair in zip(players, ranks, strict=True)]
    cells = page.locator("tbody tr:first-child td").all_inner_texts()
    for row, cell in zip(rows[1:], cells[1:], strict=True):
        met = [each for each in tables if rows[0].id in each and row.id in each]
        above = sum(each[rows[0].id] < each[row.id] for each in met)
        assert cell == (f"{100 * (above / len(met)):.0f}" if met else "·")


@pytest.mark.long
def test_it_works_from_a_web_host_under_a_sub_path_in_the_dark(page, sites):
    page.emulate_media(color_scheme="dark")
    handler = partial(SimpleHTTPRequestHandler, directory=sites)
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
