"""A site, as matches are played and bots change."""

import html
import json
import re

import pytest

from arena import Arena
from arena_leaderboard.site import content, replay_pages
from tests.leaderboard.drawn_game import install_heap
from tests.leaderboard.site.ladders import files_of

HEADING = "# Written by `arena site`, which replaces these files and leaves all others alone."
MORE = {"matches": 4, "rounds": 1, "workers": 1}


@pytest.fixture
def api(played):
    with Arena(played.home) as arena:
        yield arena


@pytest.fixture
def site(played, api, monkeypatch):
    """Builds with few replays, and returns the files."""
    monkeypatch.setattr(content, "MAX_REPLAYS", 2)

    def build(**choices):
        build.warnings = " ".join(api.site(played.folder / "site", **choices).warnings)
        return files_of(played.folder / "site")

    return build


def words(data):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", data.decode())).split())


def titles(files, folder):
    return {
        name: re.search(r"<title>(.*?)( \(not final\))? ·", data.decode())[1]
        for name, data in files.items()
        if name.startswith(folder) and name.endswith(".html")
    }


def set_alias(arena, bot, alias):
    arena.sql("UPDATE bot SET alias = ? WHERE name = ?", alias, bot)


@pytest.mark.long
def test_site_and_leaderboard_show_the_newest_version_that_has_results(played, api, site):
    def ranking(files):
        index = files["index.html"].decode()
        return re.findall(r'<a class="bot"[^>]*><bdi>(\w+)</bdi><span class="version">@(\d)', index)

    def shown():
        return [(row.bot, str(row.version)) for row in api.leaderboard()]

    before = shown()
    api.submit(played.write("miser.py"), replace=True, no_check=True)
    files = site()
    assert ranking(files) == shown() == before and not site.warnings.count("miser")
    assert "miser@1 version 2 waits" in words(files["index.html"])
    assert {row.bot: row.waiting for row in api.leaderboard() if row.waiting} == {"miser": 2}
    assert "miser@1+" in played.run("leaderboard").stdout
    assert api.bots("miser").profile.current_version == 2

    old = next(name for name, title in titles(files, "bots").items() if title == "miser@1")
    api.tournament(gauntlet="miser", top_up=1, seats=6, repeats=1, workers=1)
    files = site()
    assert ranking(files) == shown() and ("miser", "2") in shown()
    assert "waits" not in words(files["index.html"])
    assert "The bot is ranked as miser@2" in words(files[old])


def test_a_site_of_an_unfinished_tournament_says_how_far_it_is(played, site):
    played.sql("UPDATE tournament SET digest = NULL")
    played.sql("UPDATE block SET done = 0 WHERE number < 3")
    for name, data in site().items():
        if name in ("index.html", "head-to-head.html", "replays.html") or name.startswith("bots"):
            assert "(not final)" in words(data), name
            assert "Tournament 1 is unfinished: 48 of 60 scheduled matches" in words(data), name
    assert "Tournament 1 is unfinished, at 48 of 60" in played.run("leaderboard").stdout


@pytest.mark.long
def test_links_last_until_a_disqualification(played, api, site, monkeypatch):
    set_alias(played, "miser", "Kite")
    set_alias(played, "collector", "Heron")
    first = site()
    api.tournament("miser", "collector", "random", "challenger", **MORE)
    monkeypatch.setattr(content, "MAX_REPLAYS", 3)
    set_alias(played, "miser", "Heron2")
    set_alias(played, "collector", "Kite")
    api.amend("miser", "collector")
    api.retire("random")
    renamed = {"Kite@1": "Heron2@1", "Heron@1": "Kite@1"}
    bots = {name: renamed.get(title, title) for name, title in titles(first, "bots").items()}
    for choice in ({"tournament": [1, 2]}, {}):
        later = site(**choice)
        assert first.keys() <= later.keys()
        assert titles(first, "replays").items() < titles(later, "replays").items()
        assert titles(later, "bots") == bots
        assert not any(b"Heron@" in data or b"miser" in data for data in later.values())
        assert (b"Published earlier" in later["replays.html"]) == (not choice)

    api.disqualify("challenger", reason="A copy.")
    last = site()
    for name, data in later.items():
        if name.endswith(".json"):
            sat = "challenger" in [seat["bot"] for seat in json.loads(data)["seats"]]
            assert (name in last) == (name.replace(".json", ".html") in last) == (not sat)
    assert not any(b"challenger" in data for data in last.values())


def test_what_the_home_does_not_know_is_removed_or_emptied_openly(played, site):
    folder = played.folder / "site"
    replay, page = f"replays/{'0' * 12}.html", f"bots/{'0' * 16}.html"
    for name in (replay, page):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text("Another's.")
    (folder / "arena-site.txt").write_text(f"{HEADING}\n{page}\n{replay}\n")
    files = site()
    assert replay not in files and "Not on the leaderboard" in words(files[page])
    assert "Removed 1 replay and emptied 1 bot page" in site.warnings
    assert site() == files and "this home" not in site.warnings


def test_only_what_changed_is_made_again_and_progress_is_shown(played, site, monkeypatch):
    def inodes():
        return {name: (folder / name).stat().st_ino for name in first if name != "arena-site.txt"}

    folder, made, steps = played.folder / "site", [], []
    pack = replay_pages.packed_steps
    monkeypatch.setattr(
        replay_pages, "packed_steps", lambda *given: made.append(given[0]["id"]) or pack(*given)
    )
    first = site(progress=steps.append)
    assert b"not final" not in first["index.html"]
    assert [step.done for step in steps if "replay" in step.message] == list(range(len(made)))
    before, damaged = inodes(), made.pop()
    made.clear()
    (folder / "replays" / f"{damaged}.html").write_bytes(first[f"replays/{damaged}.html"][9:])
    assert site() == first and made == [damaged]
    assert [name for name, _ in inodes().items() - before.items()] == [f"replays/{damaged}.html"]

    made.clear()
    set_alias(played, "miser", "Kite")
    site()
    seated = [name for name, data in first.items() if name.endswith("json") and b"miser" in data]
    assert sorted(f"replays/{each}.json" for each in made) == sorted(seated)


@pytest.mark.long
def test_replays_stay_when_the_site_moves_to_another_game_or_theirs_is_gone(played, api, site):
    first = site()
    with pytest.MonkeyPatch.context() as installed:
        install_heap(installed, played.folder / "plug-in", "web")
        api.submit(played.write("mine.py"), game="heap")
        api.tournament(game="heap", matches=2, workers=1)
        before = site(game="heap")
    assert "Heap leaderboard" in words(before["index.html"]) and first.keys() <= before.keys()
    own = {name for name in before.keys() - first if name.startswith(("replays/", "assets/game-"))}
    after = site(game="startups")
    assert len(own) == 6
    assert {name: after[name] for name in own} == {name: before[name] for name in own}
    assert "Startups leaderboard" in words(after["index.html"])
    assert "The rules of heap are not installed" in site.warnings
    api.disqualify("mine", reason="copied")
    assert not own & site(game="startups").keys()


def test_no_snapshots_hash_is_published(played, site):
    files = site()
    assert any(name.startswith("replays/") and name.endswith(".json") for name in files)
    hashes = [folder.name.encode() for folder in (played.home / "snapshots").iterdir()]
    assert hashes and not any(each in data for each in hashes for data in files.values())


FAILS_ONCE = """
    import sys
    from arena_protocol import run

    def act(turn):
        print("PRIVATE log", file=sys.stderr)
        if turn.seat == 0:
            raise ValueError("PRIVATE cause")
        return turn.legal[0]

    run(act)
"""


@pytest.mark.long
def test_a_bots_fault_is_on_its_page_without_the_cause(played, api, site):
    api.submit(played.write("shaky.py", FAILS_ONCE), no_check=True)
    api.tournament("shaky", "miser", "collector", "random", seed="once", **MORE)
    (fault,) = api.matches(faults=True)
    assert "PRIVATE" in api.replay(fault.id)["seats"][0]["fault"]["message"]
    api.tournament("miser", "collector", "random", "challenger", **MORE)
    files = site(tournament=[1, 2, 3])
    pages = {title: name for name, title in titles(files, "bots").items()}
    assert f'{pages["shaky@1"]}#faults">1<' in files["index.html"].decode()
    faults, others = files[pages["shaky@1"]].split(b'id="faults"')[1].split(b"<h2>Replays")
    assert f"replays/{fault.id}.html".encode() in faults and f"replays/{fault.id}.html" in files
    assert "The replays are a sample: this site has 1 of its 4 matches" in words(others)
    assert b'id="faults"' not in files[pages["miser@1"]]
    assert re.search(r"Watch (\w+)", words(files["replays.html"]))[1] == fault.id
    assert not any(b"PRIVATE" in data for data in files.values())
    assert site(tournament=[1, 2, 3]) == files
