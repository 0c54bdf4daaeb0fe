"""Challenges on a real server: their verdicts, who sees what, and how they end."""

import io
import json
import os
import re
import subprocess
import sys
import time
import zipfile
from dataclasses import fields
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from arena.lab.compare import Comparison
from arena.lab.new import starter_files
from arena.live.challenges.client import describe
from arena.live.web.challenge_routes import CHALLENGE_ROUTES
from tests import needs
from tests.command import Command, wait_until
from tests.leaderboard.site.chromium import chromium
from tests.live.web.serving import (
    BOUNDARY,
    CRASHING,
    GOOD,
    MULTIPART,
    Server,
    invite,
    multipart,
    settings,
)

pytestmark = pytest.mark.long

SECRET = "zqsecret"  # All that is the rival's holds it.
RIVAL = f"bob {SECRET}"


def saying(words, fails="False"):
    """A bot that logs and notes these words. The try-out has it in seat 0."""
    body = f"print({words!r}); turn.note({words!r}); assert not ({fails}), {words!r}; "
    return GOOD.replace("return turn.legal[0]", body + "return turn.legal[0]")


DRAFT, FRAIL = saying("draft-log"), saying("live-log", "turn.view['seat']")
HOUSE = '[reference]\nbots = ["house"]'
TWIN = GOOD + "\n# It plays as GOOD does, so only many matches tell that.\n"


def send(caller, content=None, *against, name="draft.py", path="/api/challenges"):
    head = f"--{BOUNDARY}\r\nContent-Disposition: form-data; name="
    texts = [("key", caller.key), *(("against", each) for each in against)]
    body = "".join(f'{head}"{key}"\r\n\r\n{value}\r\n' for key, value in texts).encode()
    body += multipart(content or "", name if content is not None else "")
    return caller.ask("POST", path, body, MULTIPART)


def start(caller, *given, **more):
    answer = send(caller, *given, **more)
    assert answer.status == 202, answer.text
    assert answer.json == {"id": answer.json["id"], "status": "waiting"}
    return f"/api/challenges/{answer.json['id']}"


def ended(caller, address):
    wait_until(lambda: caller.get(address, wait=30).json["status"] in ("done", "refused"), 600)
    return caller.get(address).json


def under_way(caller, address, matches=0):
    def played():
        time.sleep(0.05)
        answer = caller.get(address).json
        assert answer["status"] in ("waiting", "playing"), answer
        return (answer["progress"] or {"matches": 0})["matches"] > matches

    wait_until(played)
    return caller.get(address).json


def stopped(caller, address):
    under_way(caller, address)
    return caller.ask("POST", f"{address}/stop").json


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    arena = Command(tmp_path_factory.mktemp("challenges"))
    limits = {"upload_mb": 1, "matches_per_version": 3, "uploads_per_hour": 100}
    arena.write("arena.toml", settings(top="samples = false", more=HOUSE, **limits))
    tokens = invite(arena, "ann", RIVAL, "cy", "dee", "eve", "fay") | invite(arena)
    arena.run("submit", arena.write("house.py"), "--no-check", "--param", f"{SECRET}=1")
    with Server(arena, "--workers", 2, eager=True) as server:
        ann, bob, cy, dee = (server.caller(tokens[x]) for x in ("ann", RIVAL, "cy", "dee"))
        own = ann.upload(FRAIL)["bot"]
        rival = bob.upload(saying(SECRET, "turn.view['seat'] == 2"), f"{SECRET}.py")["bot"]
        cy.upload()
        address = start(ann, DRAFT, rival.upper(), "house", rival)
        done = ended(ann, address)
        yield SimpleNamespace(**locals())


def test_a_better_draft_gets_compares_verdict_under_aliases(live):
    done, result = live.done, live.done["result"]
    assert (done["status"], done["reason"], done["progress"]) == ("done", None, None)
    assert list(result) == [each.name for each in fields(Comparison)]
    assert (result["verdict"], result["seats"]) == ("better", 3)
    assert 0 < result["interval"][0] < result["difference"] < result["interval"][1]
    assert (result["new"], result["old"]) == ("draft.py", f"{live.own}@1")
    assert result["opponents"] == [f"{live.rival}@1", "house@1"]
    assert result["faults"]["new"] == 0 < result["faults"]["old"]
    assert result["first_faults"]["old"] in [each["match"] for each in done["replays"]]
    allowance = live.ann.get("/api/challenges").json["allowance"]
    assert 0 < done["seconds"] <= allowance["daily"] - allowance["left"] + 0.001


def test_replays_have_the_owners_logs_and_nothing_of_a_rival(live):
    with_cookie = live.server.browser(live.tokens["ann"])
    texts = [json.dumps(live.done), with_cookie.get("/challenges").text]
    assert 2 <= len(live.done["replays"]) <= 12
    for replay in live.done["replays"]:
        record = live.ann.get(f"/api/matches/{replay['match']}").json
        own = record["seats"].pop(replay["seat"])
        name, log = ("draft", "draft-log") if replay["side"] == "new" else (live.own, "live-log")
        assert (own["bot"], own["rank"]) == (name, replay["rank"]) and log in json.dumps(own)
        assert {each["bot"] for each in record["seats"]} == {live.rival, "house"}
        assert not any(each["hash"] or each["params"] for each in record["seats"])
        assert not record.get("fast") and record["sandbox"] != "none"
        texts.append(json.dumps(record))
    texts += (live.ann.get(f"/replays/{replay['match']}{x}").text for x in (".html", "/seats.json"))
    assert "Match " + replay["match"] in texts[-2]
    hashes = [digest for (digest,) in live.arena.sql("SELECT hash FROM version")]
    assert not [x for x in (SECRET, str(live.arena.folder), *hashes) if x in "".join(texts)]


def test_only_its_owner_reaches_a_challenge(live):
    server, id = live.server, live.done["id"]
    match, cookie = live.done["replays"][0]["match"], server.browser(live.tokens[RIVAL])
    others = {"stranger": server.caller(), "rival": live.bob, "cookie": cookie}
    others["organiser"] = server.caller(live.tokens[None])
    for name, caller in others.items():
        status = {"stranger": 401, "organiser": 403}.get(name, 404)
        assert caller.get(live.address).status == status
        for action in ("stop", "submit"):
            by_token = 401 if name == "cookie" else status
            assert caller.ask("POST", f"{live.address}/{action}").status == by_token
        for path in ("/stop-challenge", "/submit-draft"):
            assert caller.form(path, challenge=id).status == (404 if name == "cookie" else 401)
        for path in ("/api/matches/{}", "/replays/{}.html", "/replays/{}/seats.json"):
            assert caller.get(path.format(match)).status == 404
        for path in ("/challenges", "/api/challenges", "/", "/replays.html", "/api/matches"):
            assert not re.search(f"{id}|{match}|draft.py", caller.get(path).text)
    assert send(cookie, DRAFT).status == 401
    own = server.browser(live.tokens["ann"])
    assert own.form("/submit-draft", {"Origin": "http://a.invalid"}, challenge=id).status == 403
    own.key = "stale"
    assert send(own, DRAFT, path="/challenges").status == 403
    assert own.form("/stop-challenge", challenge=id).status == 403
    assert sum(map(len, CHALLENGE_ROUTES.values())) == 9  # Each is asked above.


def test_it_is_in_no_list_of_matches_or_bots(live):
    assert not live.arena.sql("SELECT 1 FROM match WHERE tournament_id IS NULL")
    assert not live.arena.sql("SELECT 1 FROM result WHERE version_id IS NULL")
    files = [x for x in (live.arena.home / "snapshots").rglob("*") if x.is_file()]
    assert files and not any(b"draft-log" in each.read_bytes() for each in files)


def test_a_staff_bot_has_no_rank_on_the_page_or_in_the_command(live):
    live.ann.wait_for_rating("house", 1)
    for rows in live.ann.get("/api/leaderboard").json, live.arena.json("leaderboard"):
        assert [(x["bot"], x["role"]) for x in rows if not x["rank"]] == [("house", "reference")]


def test_what_cannot_be_a_challenge_is_refused_at_once(live):
    def refusal(caller, *given, **more):
        answer = send(caller, *given, **more)
        return answer.status, answer.json["error"]

    (name,) = live.arena.sql("SELECT name FROM bot WHERE owner = ?", RIVAL)[0]
    for word in ("nobody", name, f"{live.rival}@7", "miser"):
        text = f'No bot that plays now goes by "{word}". See the leaderboard for aliases.'
        assert refusal(live.ann, DRAFT, word) == (400, text)
    assert "in quotes" in refusal(live.ann, DRAFT, *live.rival.split())[1]
    assert "no live version" in refusal(live.dee)[1]
    assert "Name a rival" in refusal(live.ann, None, live.own)[1]
    assert "empty" in refusal(live.ann, "")[1]
    assert refusal(live.ann, "#" * (2**20 + 1))[0] == 413
    as_json = {"Content-Type": "application/json"}
    assert live.ann.ask("POST", "/api/challenges", "{}", as_json).status == 400
    assert live.ann.form("/api/challenges", file="bot.py").status == 400
    for wait in ("soon", "-1", "nan"):
        assert live.ann.get(live.address, wait=wait).status == 400


def test_a_draft_that_fails_its_try_out_gets_the_cause_and_the_replay(live):
    found = ended(live.cy, start(live.cy, CRASHING))
    assert (found["status"], found["result"]) == ("refused", None)
    assert "Its try-out failed" in found["reason"] and "ZeroDivisionError" in found["reason"]
    assert str(live.arena.home) not in found["reason"]
    (replay,) = found["replays"]
    record = live.cy.get(f"/api/matches/{replay['match']}").json
    assert "ZeroDivisionError" in record["seats"][0]["fault"]["message"]
    damaged = ended(live.cy, start(live.cy, b"PK\x03\x04 and no more", name="bot.zip"))
    assert damaged["status"] == "refused" and "bot.zip" in damaged["reason"]


def test_only_the_owners_own_files_are_known_to_be_the_same(live):
    same = ended(live.cy, start(live.cy, GOOD, name="bot.py"))
    assert (same["result"]["verdict"], same["result"]["matches"]) == ("same", 0)
    # With no live version, OLD is the rival, and this draft is a right guess at its code.
    alias = same["old"].partition("@")[0]
    guess = stopped(live.dee, start(live.dee, GOOD, alias, "house", name="bot.py"))
    assert (guess["status"], guess["reason"]) == ("done", "You stopped it.")
    assert (guess["result"]["verdict"], guess["result"]["old"]) == ("undecided", same["old"])
    assert guess["result"]["matches"] > 0


def test_each_challenge_has_deals_of_its_own(live):
    def deals(record):
        return json.dumps([each["cards"] for each in record["rounds"]])

    def first_deal():
        address = start(live.cy, TWIN, "house")
        wait_until(lambda: under_way(live.cy, address)["replays"][1:])
        pair = stopped(live.cy, address)["replays"][:2]
        (deal,) = {deals(live.cy.get(f"/api/matches/{x['match']}").json) for x in pair}
        return deal

    live.ann.wait_for_rating("house", 1)
    rated = [live.ann.get(f"/api/matches/{x['id']}") for x in live.ann.get("/api/matches").json]
    own = {first_deal(), first_deal()}
    assert len(own) == 2 and rated and own.isdisjoint(deals(each.json) for each in rated)


def test_without_a_draft_the_live_version_is_compared_with_the_first_rival(live):
    address = start(live.cy, None, live.rival, "house")
    wait_until(lambda: under_way(live.cy, address)["progress"]["faults"]["old"])
    result = stopped(live.cy, address)["result"]
    assert result["old"] == f"{live.rival}@1" and result["new"].endswith("@1")
    assert result["first_faults"] == {}
    assert "no draft" in live.cy.ask("POST", f"{address}/submit").json["error"]


def test_the_command_shows_a_challenge_and_makes_its_draft_live(live):
    arena, to = Command(live.arena.folder / "eve"), ("--to", live.server.url)
    arena.folder.mkdir()
    arena.env["ARENA_TOKEN"] = live.tokens["eve"]
    live.server.caller(live.tokens["eve"]).upload(FRAIL)
    arena.write("mine/bot.py", DRAFT)
    result = arena.json("compare", "mine", *to, "--against", "house", live.rival)
    assert (result["verdict"], result["opponents"]) == ("better", ["house@1", f"{live.rival}@1"])
    again = f"challenge:{result['id']}"
    text = arena.run("compare", again, *to).stdout
    assert "better: mine.zip is stronger than" in text and f"submit {again}" in text
    assert result["replays"][0]["url"] in text
    assert "submit" not in describe(result | {"verdict": "worse"})
    sent = arena.json("submit", again, *to)
    assert list(sent) == ["id", "status", "bot", "version", "reason"]
    assert (sent["status"], sent["version"]) == ("updated", 2)
    assert "only --against" in arena.refused("compare", "mine", "house", *to, status=2)
    assert "ZeroDivisionError" in arena.refused("compare", arena.write("x.py", CRASHING), *to)
    as_windows = (
        "import sys, arena.cli, arena.live.client; sys.platform = 'win32'; arena.cli.main()"
    )
    arena.command = lambda *words: [sys.executable, "-c", as_windows, *map(str, words)]
    assert arena.json("compare", again, *to) == result
    assert not arena.home.exists()


def test_the_kits_guide_is_a_loop_that_works_as_written(live, tmp_path):
    def run(line, status=0):
        words = line.replace("URL", live.server.url).split()[1:]
        environment = os.environ | {"ARENA_TOKEN": live.tokens["fay"]}
        python = [sys.executable, "-SE"] if words[0] != "play.py" else [sys.executable]
        done = subprocess.run([*python, *words], cwd=kit, env=environment, capture_output=True)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    zipfile.ZipFile(io.BytesIO(live.ann.get("/starter-kit.zip").body)).extractall(tmp_path)
    kit = tmp_path / "starter-kit"
    play, challenge, submit = re.findall(r"(?m)^ +(python .*)", (kit / "AGENTS.md").read_text())
    assert "no live version" in run(challenge.replace(" . ", " "), 1)["error"]
    assert "nowhere" in run(f"{play} nowhere", 2)["error"]
    (kit / "bot.py").write_text(CRASHING)
    assert run(submit, 1)["status"] == "refused"
    (kit / "bot.py").write_text(FRAIL)
    assert run(submit)["status"] == "new"
    same = run(challenge)
    assert same["verdict"] == "same" and same["old"] in same["opponents"]
    (kit / "bot.py").write_text(DRAFT)
    assert run(f"{play} 2")["fault"] is None
    fay = live.server.caller(live.tokens["fay"])
    again = f" challenge:{under_way(fay, start(fay, DRAFT))['id']} "
    assert run(challenge.replace(" . ", f"{again}--stop "))["matches"] > 0
    assert run(submit.replace(" . ", again))["version"] == 2


def test_the_page_works_without_a_script(live):
    own = live.server.browser(live.tokens["dee"])
    assert "no live version yet" in own.get("/challenges").text
    answer = send(own, TWIN, "house", path="/challenges")
    assert (answer.status, answer.headers["Location"]) == (303, "challenges")
    id = live.dee.get("/api/challenges").json["challenges"][0]["id"]
    under_way(live.dee, f"/api/challenges/{id}")
    assert "Playing" in own.get("/challenges").text
    assert own.form("/stop-challenge", challenge=id).status == 303
    assert "You stopped it." in own.get("/challenges").text


def test_in_a_browser_from_the_draft_to_the_live_version(live):
    def look(name):
        page.wait_for_load_state()
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=f"{folder}/{width}-challenge-{name}.png", full_page=True)

    def choose(content):
        file = {"name": "<i>new.py", "mimeType": "text/plain", "buffer": content.encode()}
        page.get_by_label("Your draft").set_input_files(file)
        page.get_by_role("checkbox", name="house").check()
        page.get_by_role("button", name="Start the challenge").click()

    with chromium() as browser:
        page, problems = browser.new_page(), []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.goto(f"{live.server.url}/join#{live.tokens['ann']}")
        page.get_by_role("link", name="start a challenge").click()
        expect(page.locator("#allowance")).to_contain_text("of your 60 min of CPU time a day")
        page.wait_for_load_state()
        page.evaluate("window.neverReloaded = true")
        latest = page.locator("#latest")
        choose(FRAIL + "\n# Another draft\n")
        expect(latest.locator("progress")).to_be_visible(timeout=90_000)
        look("playing")
        latest.get_by_role("button", name="Stop").click()
        expect(latest).to_contain_text("You stopped it.", timeout=90_000)
        assert page.evaluate("window.neverReloaded")
        better = page.locator("[data-verdict=better]")
        better.get_by_role("link", name="Watch draft.py").first.click()
        expect(page.locator("#log")).to_contain_text("draft-log", timeout=90_000)
        look("replay")
        page.go_back()
        better.get_by_role("button", name="Make this draft my live version").click()
        expect(page.locator("#latest")).to_contain_text("It is version 2.", timeout=90_000)
        assert problems == []


def test_it_outlasts_a_kill_and_ends_at_a_limit_a_sanction_or_the_deadline(arena):
    def serving(deadline):
        rules = settings(deadline=deadline, matches_per_version=1, challenge_minutes=10)
        arena.write("arena.toml", rules)
        return Server(arena)

    token = invite(arena, "ann")["ann"]
    with serving(time.time() + 3600) as server:
        ann = server.caller(token)
        ann.upload()
        first, second = start(ann, TWIN, "random"), start(ann, TWIN, "miser")
        assert "2 challenges under way" in send(ann, TWIN).json["error"]
        before = under_way(ann, first, matches=8)
        assert ann.get(second).json["status"] == "waiting"
        server.kill()
    with serving(time.time() + 3600) as server:
        ann = server.caller(token)
        after = under_way(ann, first, ann.get(first).json["progress"]["matches"])
        assert after["seconds"] > before["seconds"]
        assert after["replays"][: len(before["replays"])] == before["replays"] != []
        arena.run("disqualify", "random")
        assert "no longer plays" in ended(ann, first)["reason"]
        assert "No bot that plays now" in send(ann, TWIN, "random").json["error"]
        under_way(ann, second)
        arena.sql("UPDATE challenge SET seconds = 600 WHERE status = 'done'")
        spent = ended(ann, second)
        assert spent["result"]["verdict"] == "undecided" and "used up" in spent["reason"]
        refused = send(ann, TWIN)
        assert refused.status == 429 and int(refused.headers["Retry-After"]) > 80_000
        arena.sql("UPDATE challenge SET received = received - 86400")
        last = start(ann, TWIN)
        assert len(under_way(ann, last)["opponents"]) == 2
    with serving(time.time() - 1) as server:
        ann = server.caller(token)
        assert "uploads closed" in ended(ann, last)["reason"]
        assert send(ann, TWIN).status == ann.ask("POST", f"{last}/submit").status == 403


def test_source_is_built_as_an_upload_is(live):
    needs.program("gcc")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in starter_files("c", "startups").items():
            archive.writestr(name, data)
    result = stopped(live.cy, start(live.cy, packed.getvalue(), name="c.zip"))["result"]
    assert result["matches"] and not result["faults"]["new"]
    broken = ended(live.cy, start(live.cy, "int main() { return nothing; }", name="bot.c"))
    assert broken["status"] == "refused" and "bot.c:1:" in broken["reason"]


def test_a_slow_rival_ends_a_challenge_at_its_limit_but_does_not_drain_the_allowance(arena):
    rules = {"matches_per_version": 1, "challenge_minutes": 1}
    arena.write("arena.toml", settings(top="samples = false", **rules))
    slow = GOOD.replace("return turn", "import time; time.sleep(0.08); return turn")
    arena.run("submit", arena.write("slow.py", slow), "--no-check")
    token = invite(arena, "ann")["ann"]
    with Server(arena) as server:
        ann = server.caller(token)
        ann.upload()
        found = ended(ann, start(ann, TWIN, "slow"))
    assert found["result"]["verdict"] == "undecided" and "limit of 15 s" in found["reason"]
    assert 0 < found["seconds"] < 7.5
