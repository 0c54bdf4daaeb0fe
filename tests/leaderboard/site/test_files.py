import json
import re
from dataclasses import replace

import pytest

from arena.errors import InvalidInput, typed_errors
from arena_leaderboard.results import Results
from arena_leaderboard.site import pages
from arena_leaderboard.site.rendering import Assets
from arena_leaderboard.standings import Entrant
from arena_protocol.record import parse_record
from arena_protocol.replay import frames
from tests.leaderboard.site import ladders
from tests.leaderboard.site.folders import write_site
from tests.leaderboard.site.ladders import PRIVATE, files_of


@pytest.fixture(scope="module")
def content():
    return ladders.played("startups", 3, seats=3, names="abc", options={"rounds": 1})


@pytest.fixture(scope="module")
def other():
    return ladders.rough("fund", 2, {"years": 6, "turns_per_year": 1})


def refused(folder, content, cause, within=None):
    before = files_of(within or folder)
    with pytest.raises(InvalidInput, match=cause), typed_errors():
        write_site(folder, content)
    assert files_of(within or folder) == before


@pytest.mark.parametrize(
    ("game", "options"), [("startups", {"rounds": 1}), ("fund", {"years": 6, "turns_per_year": 1})]
)
def test_nothing_private_is_published_and_the_record_still_replays(tmp_path, game, options):
    content = ladders.rough(game, 3, options)
    write_site(tmp_path, content)
    assert json.dumps(content.replays).count(PRIVATE) > 20
    for name, data in files_of(tmp_path).items():
        assert PRIVATE.encode() not in data, name
        assert "\u202e".encode() not in data, name
    (record,) = tmp_path.glob("replays/*.json")
    assert frames(parse_record(record.read_bytes()))[-1].view["to_act"] is None


def test_every_link_is_relative_and_leads_to_a_file(tmp_path, content):
    write_site(tmp_path, content)
    linked = {
        (page.parent / address).resolve()
        for page in tmp_path.rglob("*.html")
        for address in re.findall(r'(?:href|src)="([^#?"]+)', page.read_text("utf-8"))
    }
    written = files_of(tmp_path).keys() - {"arena-site.txt"}
    assert linked == {(tmp_path / name).resolve() for name in written}


def test_a_new_site_replaces_the_old_one_and_keeps_the_owners_files(tmp_path, content, other):
    write_site(tmp_path / "fresh", other)
    write_site(tmp_path / "used", content)
    own = {"CNAME": b"mine", "bots/notes.html": b"also mine"}
    for name, data in own.items():
        (tmp_path / "used" / name).write_bytes(data)
    write_site(tmp_path / "used", other)
    assert files_of(tmp_path / "used") == files_of(tmp_path / "fresh") | own


def test_a_folder_of_other_things_is_refused(tmp_path, content):
    (tmp_path / "index.html").write_text("mine")
    refused(tmp_path, content, "not an arena site")
    refused(tmp_path / "index.html", content, "is a file", within=tmp_path)
    refused(tmp_path / "index.html" / "below", content, "Not a directory", within=tmp_path)


def test_the_list_of_files_cannot_reach_outside(tmp_path, content):
    site = tmp_path / "site"
    write_site(site, content)
    (tmp_path / "precious.html").write_text("mine")
    with (site / "arena-site.txt").open("a") as manifest:
        manifest.write("../precious.html\n")
    refused(site, content, "not an arena site", within=tmp_path)


def test_an_owners_file_or_link_in_the_way_is_refused(tmp_path, content, other):
    site = tmp_path / "site"
    write_site(site, content)
    (style,) = Assets(other.game).game_styles
    (site / "assets" / style).write_text("mine")
    refused(site, other, f"{style} .* in the way")
    (site / "bots").rename(tmp_path / "elsewhere")
    (site / "bots").symlink_to(tmp_path / "elsewhere")
    refused(site, content, "bots .* in the way", within=tmp_path)


def test_bad_replays_leave_the_earlier_site_alone(tmp_path, content):
    write_site(tmp_path, content)
    broken = json.loads(json.dumps(content.replays[0]))
    broken["rounds"][0]["moves"].pop()
    refused(tmp_path, replace(content, replays=[broken]), f"{broken['id']} cannot be replayed")


def test_replays_beyond_the_size_limit_are_left_out_openly(tmp_path, content, monkeypatch):
    write_site(tmp_path, content)
    assert "fit on the site" not in (tmp_path / "replays.html").read_text("utf-8")
    size = sum(map(len, files_of(tmp_path / "replays").values()))
    monkeypatch.setattr(pages, "MAX_REPLAY_BYTES", size // 2)
    write_site(tmp_path, content)
    assert len(list(tmp_path.glob("replays/*.html"))) == 2
    assert "only 2 fit" in (tmp_path / "replays.html").read_text("utf-8")
    kept = {file.stem for file in tmp_path.glob("replays/*.html")}
    write_site(tmp_path, replace(content, published=kept))
    assert {file.stem for file in tmp_path.glob("replays/*.html")} == kept


def test_a_ladder_without_matches_says_so(tmp_path, content):
    write_site(tmp_path, replace(content, results=Results.of([]), standings=[], replays=[]))
    assert "No rated matches yet" in (tmp_path / "index.html").read_text("utf-8")


def test_a_replaced_version_is_listed_on_its_successors_page(tmp_path, content):
    records = json.loads(json.dumps(content.replays))
    for version, record in zip((1, 1, 2), records, strict=True):
        record["seats"][0] |= {"bot": "mine", "version": version}
    entrants = [*content.entrants, Entrant(90, "mine", 1, current=False), Entrant(91, "mine", 2)]
    write_site(tmp_path, ladders.content_of(records, entrants))
    texts = [page.read_text("utf-8") for page in tmp_path.glob("bots/*.html")]
    (page,) = [text for text in texts if "<title>mine@" in text]
    versions = page.partition("<h2>Versions")[2].partition("</table>")[0]
    assert re.findall(r"@\d", versions) == ["@2", "@1"]
