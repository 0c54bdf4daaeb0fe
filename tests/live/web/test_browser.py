"""An entrant's whole path, in Chromium. SCREENSHOTS names a folder for a picture of each step."""

import os
import re
import time
import zipfile
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.leaderboard.site.chromium import chromium
from tests.leaderboard.site.touch import small_targets
from tests.live.web.serving import CRASHING, GOOD, Server, invite, settings
from tests.live.web.test_final import extend

pytestmark = pytest.mark.long
expect.set_options(timeout=90_000)


@pytest.fixture
def server(arena):
    for name in ("miser", "collector", "card_counter"):
        arena.run("retire", name)
    limits = {"upload_mb": 1, "matches_per_version": 3}
    rules = settings(deadline=time.time() + 86_400, title="Autumn <b>Cup</b>", **limits)
    arena.write("arena.toml", rules)
    with Server(arena, eager=True) as server:
        yield server


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page(viewport={"width": 360, "height": 800}, reduced_motion="reduce")


def look_at(page, name):
    page.wait_for_load_state()  # A click returns before the styles have loaded.
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{width}-{name}.png", full_page=True)
    assert small_targets(page) == [], name


def upload_on(page, content, name="bot.py"):
    file = {"name": name, "mimeType": "text/plain", "buffer": content.encode()}
    page.get_by_label("A script, or a zip").set_input_files(file)
    page.get_by_role("button", name="Upload").click()


def test_a_page_stays_true_through_a_bad_link_the_deadline_the_final_and_a_restart(arena, page):
    for name in ("contrarian", "challenger", "card_counter"):
        arena.run("retire", name)
    about = "For <b>CS 101</b>.\n\nA cake for the winner."
    arena.write("arena.toml", settings(deadline=time.time() - 60, about=about))
    old, tokens = invite(arena, "ann")["ann"], invite(arena, "ann") | invite(arena)
    extend(arena, ann=time.time() + 3600)
    main, latest, attempts = map(page.locator, ("main", "#latest", "#attempts"))
    with Server(arena, eager=True) as server:
        page.goto(f"{server.url}/join#{old}")
        expect(main).to_contain_text("This token is not valid")
        page.evaluate("link => { location.href = link }", f"{server.url}/join#{tokens['ann']}")
        expect(main).to_contain_text("Signed in as ann")
        upload_on(page, GOOD, "first.py")
        expect(latest).to_contain_text("Passed.")
        expect(page.locator("#versions")).to_contain_text("±")
        for text in ("first.py", "provisional"):
            expect(page.locator("#versions")).to_contain_text(text)

        page.context.set_offline(True)
        upload_on(page, GOOD, "lost.py")
        expect(attempts).to_contain_text("Not confirmed.")
        expect(page.locator("#offline")).to_contain_text("The server does not answer")
        look_at(page, "offline")
        page.context.set_offline(False)

        network = page.context.new_cdp_session(page)
        network.send("Network.enable")

        def throttle(rate):
            speeds = {"downloadThroughput": -1, "uploadThroughput": rate}
            network.send(
                "Network.emulateNetworkConditions", dict(offline=False, latency=0, **speeds)
            )

        throttle(40_000)
        upload_on(page, GOOD + "#" * 2**23, "slow.py")
        expect(attempts).to_contain_text(re.compile(r"\.[1-9] of 8\.0 MB"))
        expect(latest).to_be_hidden()
        look_at(page, "sending")
        extend(arena, ann=time.time())
        throttle(-1)
        expect(latest).to_contain_text("Not taken. Uploads closed at")
        expect(latest).to_contain_text("slow.py")
        expect(page.locator("#offline")).to_be_hidden()
        page.reload()
        expect(page.locator("#unsent")).to_contain_text("lost.py")
        expect(attempts).to_be_empty()

        server.caller().wait_for_text("/", "The contest is over")
        page.evaluate("refresh()")
        expect(page.locator("#results")).to_contain_text("1st of 1")
        expect(page.locator("#versions")).to_contain_text("played the final")
        assert "Upload it" not in main.inner_text()
        look_at(page, "over")
        matches = server.caller().get("/replays.html").text
        assert ">final<" in matches and ">ladder<" in matches
        assert "Upload it" not in server.caller().get("/contest.html").text

        tokens |= invite(arena, "ann")
        page.evaluate("void refresh()")
        expect(main).to_contain_text("The link that you signed in with no longer works")
        page.goto(server.url)
        expect(page.locator(".about p").first).to_have_text("For <b>CS 101</b>.")
        expect(page.locator(".ranking .tag", has_text="sample")).to_have_count(3)
        assert page.locator(".place-1, .place-2, .place-3").count() == 1
        assert "=" not in page.locator(".lead").inner_text()
        look_at(page, "result")
        page.goto(f"{server.url}/contest.html")
    page.evaluate("refresh()")
    expect(page.locator("#offline")).to_contain_text("The server does not answer")

    with Server(arena, port=server.port) as server:
        page.evaluate("refresh()")
        expect(page.locator("#offline")).to_be_hidden()
        assert "slow.py" in server.caller(tokens["ann"]).get("/me").text
        page.goto(f"{server.url}/join#{tokens[None]}")
        expect(page.locator("#turned-away")).to_contain_text("ann Uploads closed at")
        look_at(page, "organiser")
    rows = [(row["entry"], row["status"], row["late"]) for row in arena.json("uploads")]
    assert rows == [("first.py", "enrolled", False), ("slow.py", "turned away", True)]


def test_from_the_link_to_a_rating_and_back_to_an_earlier_version(server, page):
    look, upload = partial(look_at, page), partial(upload_on, page)
    owner, problems, requests = "Zoë <i>", [], []
    tokens = invite(server.arena, owner) | invite(server.arena)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("request", lambda request: requests.append(request.url))
    latest = page.locator("#latest")

    page.goto(f"{server.url}/join#{tokens[owner]}")
    expect(page.locator("#who")).to_contain_text(f"Signed in as {owner}")
    assert page.url == f"{server.url}/me" and page.evaluate("document.cookie") == ""
    for fact in ("Deadline", "100 ms a move", "packages", f"--to {server.url}"):
        expect(page.locator("main")).to_contain_text(fact)
    look("first")
    with page.expect_download() as download:
        page.get_by_role("link", name="the starter kit").click()
    with zipfile.ZipFile(download.value.path()) as kit:
        starter = kit.read("starter-kit/bot.py").decode()

    page.evaluate("window.neverReloaded = true")
    upload("#" * 2**21)
    expect(latest).to_contain_text("Not taken. An upload may be up to 1 MB.")
    upload(starter)
    expect(latest).to_contain_text("Passed. It is version 1.")
    expect(page.locator("#results .history")).to_be_visible()
    upload(CRASHING.replace("1 / 0", "int('<img src=x onerror=alert(1)>')"))
    expect(latest).to_contain_text("Refused. Version 1 stayed in play.")
    expect(latest.locator("pre")).to_contain_text("<img src=x onerror=alert(1)>")
    assert page.evaluate("window.neverReloaded")
    look("refused")
    page.get_by_role("link", name="Watch the try-out").click()
    expect(page.locator("#summary")).to_contain_text("crash")
    look("try-out")

    page.get_by_role("link", name="My bot").click()
    upload(GOOD)
    expect(latest).to_contain_text("Passed. It is version 2.")
    page.get_by_role("button", name="Go back to version 1").click()
    expect(latest).to_contain_text("Version 1 is back.")
    for wish, place, text in (
        ("miser", "#alias output", "That alias is not available"),
        ("Comet", "h1", "Comet@1"),
    ):
        page.get_by_label("A new public name").fill(wish)
        page.get_by_role("button", name="Rename").click()
        expect(page.locator(place)).to_contain_text(text)
    look("own")
    with page.expect_download() as download:
        page.get_by_role("link", name="Record", exact=True).first.click()
    assert '"Comet"' in download.value.path().read_text()

    page.get_by_role("link", name="Leaderboard").click()
    own_row = page.get_by_role("link", name="Comet")
    expect(own_row).to_be_visible()
    look("leaderboard")
    own_row.click()
    look("bot")
    page.get_by_role("link", name="Watch").first.click()
    page.locator("#forward").click()
    expect(page.locator("#move")).to_have_value("1")
    # The page came with one view. The seats' are fetched when one is chosen, or linked to.
    everything = page.locator("#stage").inner_html()
    assert not any(url.endswith("/seats.json") for url in requests)
    for arrive in (lambda: page.locator("#seat").select_option("2"), page.reload):
        with page.expect_response("**/seats.json"):
            arrive()
        expect(page.locator("#stage")).to_be_visible()
        assert page.locator("#stage").inner_html() != everything
        assert page.locator("#move").input_value() == "1"
        page.wait_for_url(lambda url: url.endswith("#move=1&seat=2"))
    page.route("**/seats.json", lambda route: route.fulfill(body="cut short"))
    page.reload()
    expect(page.locator("#caption")).to_contain_text("That view did not load.")
    expect(page.locator("#seat")).to_have_value("all")
    page.get_by_role("link", name="Matches").click()
    look("matches")

    # Another's link does not sign in by itself over one's own.
    page.goto(f"{server.url}/join#{tokens[None]}")
    expect(page.locator("main")).to_contain_text(f"You are signed in as {owner}")
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("#refusals")).to_contain_text(owner)
    look("status")
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("link", name="My bot").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    # These are the large upload, the alias that was taken, and the page that needs a link.
    assert [text.partition("status of ")[2][:3] for text in problems] == ["413", "400", "401"]
    assert all(url.startswith(server.url) for url in requests)
    assert not any(tokens[owner] in url.partition("#")[0] for url in requests)
