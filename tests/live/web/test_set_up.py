"""The manual's set-up for a public machine: Caddy, systemd, and a server that runs for weeks."""

import configparser
import http.client
import shutil
import ssl
import subprocess
import sys
import time
from contextlib import closing

import pytest
import trio
import trio.testing
from playwright.sync_api import expect
from starlette.requests import Request
from starlette.responses import PlainTextResponse

from arena.live.web import connections
from tests import needs
from tests.command import wait_until
from tests.leaderboard.site.chromium import chromium
from tests.live.web.caddy import caddy, from_the_manual
from tests.live.web.serving import GOOD, MULTIPART, Server, invite, multipart, settings

CADDY_IDLE_SECONDS = 120
"""The default of `keepalive`, in reverse_proxy's transport."""
LARGE = GOOD + "#" * 8 * 2**20


async def test_a_connection_that_caddy_keeps_is_still_open(tmp_path, nursery, mock_clock):
    """Or a POST that is sent just as we close it gets 502."""

    async def app(scope, receive, send):
        await Request(scope, receive).body()
        await PlainTextResponse(str(scope["client"]))(scope, receive, send)

    def post():
        trust = ssl.create_default_context(cafile=proxy.root)
        with closing(http.client.HTTPSConnection("127.0.0.1", proxy.port, context=trust)) as client:
            client.request("POST", "/", "a form")
            answer = client.getresponse()
            return answer.status, answer.read()

    with connections.listen("127.0.0.1", 0) as listener:
        nursery.start_soon(connections.accept, listener, app)
        with caddy(tmp_path, listener.getsockname()[1]) as proxy:
            first = await trio.to_thread.run_sync(post)
            await trio.testing.wait_all_tasks_blocked(0.05)
            mock_clock.jump(CADDY_IDLE_SECONDS + 5)
            await trio.testing.wait_all_tasks_blocked(0.05)
            assert await trio.to_thread.run_sync(post) == first and first[0] == 200


@pytest.mark.long
def test_behind_caddy_a_large_upload_that_is_refused_shows_why(arena, tmp_path):
    arena.write("arena.toml", settings(uploads_per_hour=1, upload_mb=10, matches_per_version=1))
    large, huge = arena.write("large.py", LARGE), arena.write("huge.py", LARGE * 3)
    token = invite(arena, "ann")["ann"]
    with Server(arena) as server, caddy(tmp_path, server.port) as proxy, chromium() as browser:
        arena.env |= {"ARENA_TOKEN": token, "SSL_CERT_FILE": str(proxy.root)}
        assert "may be up to 10 MB" in arena.refused("submit", huge, "--to", proxy.url)
        page = browser.new_page(ignore_https_errors=True)
        page.goto(f"{proxy.url}/join#{token}")
        page.get_by_label("A script, or a zip").first.set_input_files(large)
        assert "Passed" in arena.run("submit", arena.write("bot.py"), "--to", proxy.url).stdout
        assert "1 upload an hour" in arena.refused("submit", large, "--to", proxy.url)
        with page.expect_response(lambda answer: answer.request.method == "POST") as refusal:
            page.get_by_role("button", name="Upload", exact=True).click()
        assert refusal.value.status == 429 and "1 upload an hour" in refusal.value.json()["error"]
        expect(page.locator("main")).to_contain_text("1 upload an hour", timeout=90_000)
        arena.env["ARENA_TOKEN"] = "revoked"
        assert "cannot be reached" not in (
            said := arena.refused("submit", large, "--to", proxy.url)
        )
        assert server.caller("revoked").send().json["error"][:30] in said


def test_the_unit_is_valid_and_outlasts_a_bot_that_is_killed_for_memory(tmp_path):
    text, unit = from_the_manual("[Unit]"), configparser.ConfigParser()
    unit.read_string(text)
    assert unit["Service"]["OOMPolicy"] == "continue"
    path = tmp_path / "arena.service"
    path.write_text(text.replace("/srv/contest/.venv/bin/arena", sys.executable))
    command = [needs.program("systemd-analyze"), "verify", "--man=no", path]
    done = subprocess.run(command, capture_output=True, text=True)
    # An unknown key or value is only a warning.
    assert done.returncode == 0 and "arena.service" not in done.stderr, done.stderr


@pytest.mark.long
def test_a_cleaner_may_empty_the_temporary_folder(arena, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("temporary")
    arena.env["TMPDIR"] = str(temporary)
    arena.write("arena.toml", settings(deadline=time.time() + 86_400, matches_per_version=3))
    tokens = invite(arena, "ann") | invite(arena)
    with Server(arena, "--workers", 2, eager=True) as server:
        ann, organiser = server.caller(tokens["ann"]), server.caller(tokens[None])
        for number in (1, 2):
            verdict = ann.upload(f"{GOOD}# {number}")
            assert verdict["version"] == number, verdict
            ann.wait_for_rating(verdict["bot"], number)
            server.wait_for("The final will take about")
            organiser.wait_for_text("/status", "The ladder is idle")
            swept = list(temporary.iterdir())
            assert swept
            for each in swept:
                shutil.rmtree(each)
        draft = multipart(GOOD.replace("legal[0]", "legal[-1]"))
        id = ann.ask("POST", "/api/challenges", draft, MULTIPART).json["id"]
        wait_until(lambda: ann.get(f"/api/challenges/{id}", wait=1).json["result"])
        assert "The final will take about" in organiser.get("/status").text
    assert "Warning" not in server.log and not arena.sql("SELECT * FROM incident")
