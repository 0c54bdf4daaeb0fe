"""The site and the viewer under a finger. The live pages have the same check in their own test."""

from dataclasses import replace

import pytest

from tests.leaderboard.site import ladders
from tests.leaderboard.site.chromium import chromium
from tests.leaderboard.site.folders import write_site
from tests.leaderboard.site.test_browser import MATCHES, PHONE, one_of_each
from tests.leaderboard.site.test_review_page import page_of_all
from tests.leaderboard.site.touch import small_targets


@pytest.mark.long
def test_a_finger_can_hit_every_link_and_control(tmp_path):
    for name in ("startups-3", "fund-2"):
        write_site(tmp_path / name, replace(ladders.rough(*MATCHES[name]), facts=[("Seed", "0f")]))
    (review := tmp_path / "review.html").write_bytes(page_of_all())
    write_site(tmp_path / "short-names", ladders.played("startups", 1, options={"rounds": 1}))
    files = [*one_of_each(tmp_path / "startups-3"), tmp_path / "short-names/index.html"]
    files += [*tmp_path.glob("fund-2/replays/*.html"), review]
    small = set()
    with chromium() as browser:
        page = browser.new_page(viewport=PHONE, has_touch=True, reduced_motion="reduce")
        for file in files:
            page.goto(file.as_uri())
            page.evaluate("document.querySelector('#review details')?.setAttribute('open', '')")
            small |= {(file.name, each) for each in small_targets(page)}
            if page.locator("#last").count():
                page.click("#last")
                small |= {(file.name, each) for each in small_targets(page)}
        assert sorted(small) == []

        page.evaluate("document.getElementById('open-rules').style.minHeight = 0")
        assert small_targets(page) == ["button open-rules: 34 px"]
