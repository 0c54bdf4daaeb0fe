import json
import zipfile
from dataclasses import replace
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from starlette.requests import Request

from arena.live.contest import Unknown
from arena.live.views import Visibility, record_in
from arena.live.web import routes
from arena.live.web.pages import Pages
from tests import needs
from tests.command import REPOSITORY
from tests.live.opened import opened
from tests.live.web.serving import Server, invite, settings

FUND = ["0a1d22f5bff7", "a97ca0f93660", "7440a519cfd6", "6390f68f3674"]


@pytest.fixture
def contest(bare):
    """Its second ladder has four matches of Fund."""
    with zipfile.ZipFile(REPOSITORY / "tests" / "frozen" / "home-1.zip") as archive:
        archive.extractall(bare.home)
    with opened(bare.home) as contest:
        yield contest


def test_a_match_of_another_game_in_the_home_has_its_record_but_no_page(contest):
    view = Visibility(contest, None).view(FUND[0])
    assert record_in(contest, view)["game"] == "fund"
    with pytest.raises(Unknown, match="another game"):
        Pages(contest).replay(view)


def test_a_bots_page_lists_its_fault_however_many_matches_came_after(played):
    oldest = "SELECT min(position) FROM match WHERE rated"
    played.sql(f"UPDATE result SET fault = 'crash' WHERE seat = 0 AND position = ({oldest})")
    with opened(played.home, played.folder / played.write("arena.toml", settings())) as contest:
        served = SimpleNamespace(contest=contest, pages=Pages(contest))
        (fault,) = Visibility(contest, None).matches(
            served.pages.edition.board.ladder_id, faults=True
        )
        for stem, page in served.pages.edition.bot_pages.items():
            request = Request({"type": "http", "path_params": {"stem": stem}})
            text = routes.bot_page(served, request).body.decode()
            is_its_own = page.bot == fault.seats[0].bot
            assert (fault.id in text, "faults=1" in text) == (is_its_own, is_its_own)


def test_a_long_list_of_matches_links_to_its_next_page(contest, monkeypatch):
    def ask(query):
        request = Request({"type": "http", "headers": [], "query_string": query.encode()})
        answer = routes.matches_json(SimpleNamespace(contest=contest, pages=pages), request)
        return [row["id"] for row in json.loads(answer.body)], answer.headers.get("Link")

    monkeypatch.setattr(routes, "PAGE", 3)
    pages = Pages(contest)
    pages.edition.board = replace(pages.edition.board, ladder_id=2)
    assert ask("") == (FUND[:3], f'<?before={FUND[2]}>; rel="next"')
    assert ask(f"before={FUND[2]}") == (FUND[3:], None)


@pytest.mark.long
def test_a_live_ladder_for_a_score_shows_the_expected_score(bare):
    if not find_spec("pyspiel"):
        needs.missing("open_spiel is not installed")
    bare.write("arena.toml", 'game = "openspiel:kuhn_poker"\n[serve]\nmatches_per_version = 6\n')
    token = invite(bare, "ann")["ann"]
    with Server(bare, eager=True) as server:
        ann = server.browser(token)
        alias = server.caller(token).upload()["bot"]
        ann.wait_for_rating(alias, 1)
        rows = ann.get("/api/leaderboard").json
        assert rows[0]["expected_score"] == pytest.approx(-rows[1]["expected_score"])
        assert rows[0]["expected_score"] >= 0 and rows[0]["margin"] > 0
        for path in ("/", "/me"):
            page = ann.get(path).text
            assert "Expected score" in page and "μ" not in page
