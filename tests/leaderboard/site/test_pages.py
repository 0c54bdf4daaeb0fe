"""The pages around the replays, and Fund's drawings, in a real browser."""

from dataclasses import replace

import pytest

from arena.publish.site import write_site
from arena_leaderboard.site.content import Unfinished
from arena_leaderboard.site.replay_pages import standalone_page
from tests.leaderboard.site import ladders
from tests.leaderboard.site.chromium import chromium

NAMES = [*(f"team_alpha_submission_{x}_final_version" for x in "ab"), "東京大学チーム", "さくら"]
PHONE, DESKTOP = 390, 1200
IN_SIGHT = """(element) => {
  const box = element.getBoundingClientRect();
  const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  return box.left >= 0 && box.right <= innerWidth && element.contains(top);
}"""
UNDEFINED_TERMS = """() => [...document.querySelectorAll(".term")]
  .filter((term) => !term.popoverTargetElement).map((term) => term.textContent)"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def record():
    rough = ladders.rough("fund", 6, {"years": 6, "preset": "pro"}).replays[0]
    for seat, name in zip(rough["seats"], NAMES, strict=False):
        seat["bot"] = name
    return rough


@pytest.fixture(scope="module")
def site(tmp_path_factory, record):
    content = ladders.played("fund", 3, 4, NAMES, {"years": 6, "turns_per_year": 1})
    rows = [replace(row, faults=2 * (row.rank == 1)) for row in content.standings]
    more = {"unfinished": [Unfinished(1, 3, 9)], "facts": [("Seed hash", "0f" * 32)]}
    folder = tmp_path_factory.mktemp("site")
    write_site(folder, replace(content, standings=rows, replays=[record], **more))
    return folder


@pytest.fixture
def visit(browser):
    pages, problems = [], []

    def open_page(file, width, address="", **settings):
        page = browser.new_page(viewport={"width": width, "height": 740}, **settings)
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.goto(file.as_uri() + address)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(("width", "scheme"), [(PHONE, "dark"), (DESKTOP, "light")])
@pytest.mark.long
def test_every_page_fits_and_defines_its_terms(visit, site, width, scheme):
    page = visit(site / "index.html", width, color_scheme=scheme)
    for file in [*site.glob("*.html"), next(site.glob("bots/*.html"))]:
        page.goto(file.as_uri())
        assert fits(page), file.name
        assert page.evaluate(UNDEFINED_TERMS) == [], file.name
        assert page.locator(".unfinished").is_visible() == (file.name != "rules.html")


def test_a_phone_shows_faults_and_a_touch_explains_them(visit, site):
    page = visit(site / "index.html", PHONE, has_touch=True)
    page.get_by_role("button", name="2 faults").tap()
    assert "placed last" in page.inner_text(":popover-open")
    assert page.locator(":popover-open").evaluate(IN_SIGHT)


def test_the_keyboard_alone_opens_each_heading_of_the_leaderboard(visit, site):
    page, opened = visit(site / "index.html", DESKTOP), []
    while not page.evaluate("!!document.activeElement.closest('tbody')"):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('thead .term')"):
            page.keyboard.press("Enter")
            opened.append(page.inner_text(":popover-open"))
            page.keyboard.press("Escape")
    assert len(set(opened)) == page.locator("thead th").count() - 1  # All but "Rank".
    assert any("Mu (μ)" in text for text in opened) and any("95% range" in text for text in opened)


def test_the_names_in_the_matrix_are_whole_distinct_and_upright(visit, site):
    page = visit(site / "head-to-head.html", PHONE)
    assert len(set(page.locator(".upright").all_inner_texts())) == len(NAMES)
    assert sorted(page.locator("tbody bdi").all_inner_texts()) == sorted(NAMES)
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


@pytest.mark.parametrize("lens", ["pro", "standard", "kid"])
@pytest.mark.long
def test_fund_fits_a_phone_and_keeps_the_seat_that_moves_in_sight(visit, site, record, lens):
    page = visit(site / "replays" / f"{record['id']}.html", PHONE, f"#move=14&lens={lens}")
    kinds = set()
    for key in ["ArrowRight"] * 3 + ["]", "ArrowLeft", "ArrowLeft", "]", "End"]:
        page.keyboard.press(key)
        kinds.add(page.get_attribute("#stage > div", "class"))
        assert fits(page) and page.evaluate(UNDEFINED_TERMS) == []
        assert "undefined" not in page.inner_text("#stage")
        for acting in page.locator("#stage .acting").all():
            assert acting.evaluate(IN_SIGHT)
    assert kinds == {"table", "scene", "report"}
    assert page.locator(".parts .term").count() == 2 * len(record["seats"])
    if lens == "pro":
        heights = {row.bounding_box()["height"] for row in page.locator(".returns tbody tr").all()}
        assert max(heights) < 1.5 * min(heights)
        page.locator("#stage").get_by_role("button", name="DPI").focus()
        page.keyboard.press("Enter")
        assert "Distributed to paid-in" in page.inner_text(":popover-open")


@pytest.mark.parametrize("game", ["startups", "fund"])
@pytest.mark.long
def test_a_standalone_page_works_and_asks_for_nothing(visit, tmp_path, record, game):
    lens = "kid" if game == "fund" else None
    match = record if game == "fund" else ladders.rough(game, 3, {"rounds": 1}).replays[0]
    file = tmp_path / "match.html"
    file.write_bytes(standalone_page(match, 1, lens))
    page = visit(file, DESKTOP)
    assert page.locator("#seat option").count() == 1
    assert ("Treasure" in page.inner_text("#stage")) == (lens == "kid")
    page.keyboard.press("End")
    assert page.locator("#ranks").is_visible()
    page.click("#open-rules")
    assert page.locator("#rules figure").first.is_visible()
    assert page.evaluate("getComputedStyle(document.body).margin") == "0px"
    assert page.evaluate("window.hacked") is None
    assert page.requested == [file.as_uri()]
    assert page.locator("a[href]:not([href^='#'])").count() == 0
