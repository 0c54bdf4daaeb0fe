"""The viewer's main path in Firefox. SCREENSHOTS names a folder for a picture of each step."""

import os
from importlib.util import find_spec
from pathlib import Path

import pytest

from arena_leaderboard.site.replay_pages import standalone_page
from arena_protocol import play
from tests import needs
from tests.leaderboard.records import BRIEF
from tests.leaderboard.site import ladders
from tests.leaderboard.site.firefox import complaints, firefox, resize
from tests.leaderboard.site.folders import write_site
from tests.leaderboard.site.test_browser import DESKTOP, FLAWED_STEPS, OVERFLOWS, PHONE

RIGHT, HOME, ESCAPE = "\ue014", "\ue011", "\ue00c"
STICKS_OUT = """[...document.querySelectorAll("body *")]
  .filter((each) => each.getBoundingClientRect().right > innerWidth)
  .slice(0, 5).map((each) => each.cloneNode().outerHTML)"""


class Visitor:
    def __init__(self, browser):
        self.browser, self.too_wide = browser, []

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def evaluate(self, expression):
        return self.browser.execute_script(f"return {expression}", sandbox=None)

    def wait_for(self, expression):
        self.browser.execute_async_script(
            f"const done = arguments[0], ask = () => {expression} ? done() : setTimeout(ask, 50);"
            "ask();",
            sandbox=None,
        )

    def press(self, key):
        self.browser.actions.sequence("key", "keyboard").send_keys(key).perform()

    @property
    def step(self):
        return int(self.find("#scrubber").get_property("value"))

    def look_at(self, name):
        for size in (PHONE, DESKTOP):
            resize(self.browser, **size)
            self.wait_for(f"innerWidth === {size['width']}")
            if self.evaluate(OVERFLOWS):
                self.too_wide.append((name, size["width"], self.evaluate(STICKS_OUT)))
            if folder := os.environ.get("SCREENSHOTS"):
                picture = self.browser.screenshot(format="binary", full=False)
                Path(folder, f"firefox-{size['width']}-{name}.png").write_bytes(picture)

    def watch(self, name):
        """Step, play, take a seat's view, read the rules, and see the result."""
        self.find("#forward").click()
        self.press(RIGHT)
        assert self.step == 2
        self.find("#play").click()
        self.wait_for("document.getElementById('scrubber').value > 2")
        self.find("#last").click()
        assert self.find("#ranks").is_displayed()
        self.look_at(f"{name}-end")
        last = self.step
        assert self.evaluate(f"({FLAWED_STEPS})({1 + last // 8})") == []
        self.press(HOME)
        assert self.step == 0 and not self.find("#ranks").is_displayed()
        self.find("#scrubber").click()
        assert 0 < self.step < last
        self.look_at(name)
        self.find("#seat option[value='1']").click()
        self.wait_for("location.hash.includes('seat=1')")
        step = self.step
        self.browser.refresh()
        assert (self.step, self.find("#seat").get_property("value")) == (step, "1")
        self.find("#open-rules").click()
        assert self.find("#rules .rules").text
        self.press(ESCAPE)
        assert not self.find("#rules").is_displayed()


@pytest.mark.long
def test_from_the_leaderboard_to_the_end_of_a_match(tmp_path):
    if not find_spec("pyspiel"):
        needs.missing("open_spiel is not installed")
    with firefox(tmp_path) as browser:
        visitor = Visitor(browser)
        for game in ("startups", "fund"):
            write_site(tmp_path / game, ladders.played(game, 1, options=BRIEF[game]))
            browser.navigate((tmp_path / game / "index.html").as_uri())
            visitor.find(".who .term").click()
            assert "version" in visitor.find(":popover-open").text
            visitor.look_at(f"{game}-leaderboard")
            visitor.press(ESCAPE)
            visitor.find("a.bot").click()
            visitor.look_at(f"{game}-bot")
            visitor.find("a.watch").click()
            visitor.watch(game)

        bots = [ladders.sample("", "random_bot")] * 2
        record = play(bots, game="openspiel:connect_four", seed=1)
        (tmp_path / "match.html").write_bytes(standalone_page(record, None, None))
        browser.navigate((tmp_path / "match.html").as_uri())
        visitor.watch("board")
        assert (visitor.too_wide, complaints(browser)) == ([], [])

        (tmp_path / "broken.html").write_text("<!DOCTYPE html><script>missing()</script>")
        browser.navigate((tmp_path / "broken.html").as_uri())
        assert any("missing is not defined" in each for each in complaints(browser))
