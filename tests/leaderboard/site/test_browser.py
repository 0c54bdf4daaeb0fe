"""The site as people meet it. Any console message or outside request fails the test."""

import json
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from arena.contest.site import write_site
from arena_leaderboard.games import load_drawing
from arena_leaderboard.site.replay_steps import steps
from arena_leaderboard.terminal.audience import audience_for
from arena_protocol.replay import frames
from tests.leaderboard.site import ladders
from tests.leaderboard.site.chromium import chromium
from tests.leaderboard.site.ladders import HOSTILE_NAMES
from tests.marks import long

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


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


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


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 360, "height": 740}, reduced_motion="reduce")
    page.set_default_timeout(20_000)
    problems, requests = [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert page.evaluate("window.hacked") is None
    page.close()
    assert problems == []
    assert [url for url in requests if not url.startswith(("file:", "http://127.0.0.1:"))] == []


def watch(page, site, address=""):
    (replay,) = site.glob("replays/*.html")
    page.goto(replay.as_uri() + address)


def move(page):
    return int(page.inner_text("#progress").split()[1])


@pytest.mark.parametrize("width", [360, *long(800, 1280)])
def test_names_stay_text_and_every_page_fits(page, sites, width):
    page.set_viewport_size({"width": width, "height": 740})
    for file in (sites / "startups-3").rglob("*.html"):
        page.goto(file.as_uri())
        assert HOSTILE_NAMES[0] + "@1" in page.text_content("main"), file
        assert page.locator("main img, main script:not(#replay-steps)").count() == 0
        assert not page.evaluate(OVERFLOWS), file


@pytest.mark.parametrize("name", ["startups-3", "fund-2", *long("startups-7", "fund-6")])
def test_steps_draw_on_a_phone_in_every_lens(page, sites, name):
    watch(page, sites / name)
    assert page.evaluate(FLAWED_STEPS, 1) == []
    page.select_option("#seat", "1")
    for _ in load_drawing(MATCHES[name][0]).lenses:
        page.keyboard.press("l")
        assert page.evaluate(FLAWED_STEPS, 5) == []


@pytest.mark.parametrize(("name", "lens"), [("startups-3", "standard"), ("fund-2", "pro")])
def test_the_viewer_unpacks_exactly_the_steps_that_python_made(page, sites, contents, name, lens):
    watch(page, sites / name)
    unpacked = page.evaluate(
        """lens => {
          const packed = JSON.parse(document.getElementById("replay-steps").textContent);
          return JSON.stringify(Arena.unpack(packed, packed.tracks[lens][2]));
        }""",
        lens,
    )
    (record,) = contents[name].replays
    made = list(steps(record, frames(record, 1), audience_for(record, lens)))
    assert json.loads(unpacked) == json.loads(json.dumps(made))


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
    assert "crash. A stand-in plays on" in page.inner_text("#caption")
    assert not page.is_visible("#ranks")
    page.click("#last")
    assert page.locator("#ranks li").last.inner_text().endswith("crash")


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
