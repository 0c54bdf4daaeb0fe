"""Every route, for every kind of caller, on one server with a contest under way."""

import io
import os
import re
import select
import socket
import subprocess
import sys
import tomllib
import zipfile
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import msgpack
import pytest

from arena import Arena, ArenaError
from arena.live.web.routes import ROUTES
from tests.command import Command, wait_until
from tests.live.opened import workspace
from tests.live.web.serving import (
    CRASHING,
    GOOD,
    MULTIPART,
    Caller,
    Server,
    invite,
    multipart,
    settings,
)

# All that is Ann's holds this word, so one search finds any of it.
SECRET = "zqsecret"
ANN = f"Ann {SECRET} <i>"
TALKATIVE = GOOD.replace(
    "return turn.legal[0]",
    f"print('{SECRET} log'); turn.note('{SECRET} note'); return turn.legal[0]",
)
HOSTILE = CRASHING.replace("1 / 0", f"int('{SECRET} </pre><script>window.hacked=1</script>\\x1b')")


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    arena = Command(tmp_path_factory.mktemp("live"))
    limits = {"upload_mb": 1, "storage_mb": 1, "uploads_per_hour": 4, "matches_per_version": 3}
    private = f"# {SECRET} comment\n[limits]\nmove_ms = 1500"
    arena.write("arena.toml", settings(top="samples = false", more=private, **limits))
    tokens = invite(arena, ANN, "bob", "cy", "dee", "eve", "old")
    revoked, tokens = tokens["old"], tokens | invite(arena)
    arena.run("submit", arena.write("house.py"), "--no-check", "--param", f"{SECRET}=1")
    with Server(arena, eager=True) as server:
        old_cookie = server.browser(revoked)
        tokens |= invite(arena, "old")
        ann, bob = server.caller(tokens[ANN]), server.caller(tokens["bob"])
        passed = ann.upload(TALKATIVE, f"{SECRET}.py")
        refused = ann.upload(HOSTILE, f"..\\../{SECRET}<b>.py")
        rival = bob.upload()
        ann.wait_for_rating(passed["bot"], 1)
        organiser = server.caller(tokens[None])
        organiser.wait_for_text("/status", "idle: the ranks are settled")
        callers = {
            "stranger": server.caller(),
            "wrong token": server.caller("0" * 40),
            "revoked token": server.caller(revoked),
            "revoked cookie": old_cookie,
            "owner's token": ann,
            "owner's cookie": server.browser(tokens[ANN]),
            "rival's token": bob,
            "rival's cookie": server.browser(tokens["bob"]),
            "organiser's token": organiser,
            "organiser's cookie": server.browser(tokens[None]),
        }
        match = ann.get("/api/matches", bot=passed["bot"]).json[0]["id"]
        yield SimpleNamespace(**locals())


# Statuses for: a stranger, a bad token, the owner, a rival, the organiser. A pair is for a token
# and a cookie. An old cookie counts as none.
PUBLIC, OPEN = (200, 200, 200, 200, 200), (200, 401, 200, 200, 200)
OWNERS = (404, 401, 200, 404, 404)
FORM = (401, 401, (401, 400), (401, 400), (401, 403))
EXPECTED = {
    "GET /": PUBLIC,
    "GET /index.html": PUBLIC,
    "GET /head-to-head.html": PUBLIC,
    "GET /rules.html": PUBLIC,
    "GET /contest.html": PUBLIC,
    "GET /starter-kit.zip": PUBLIC,
    "GET /assets/{name}": PUBLIC,
    "GET /bots/{stem}.html": PUBLIC,
    "GET /replays.html": OPEN,
    "GET /replays/{id}.html": OPEN,
    "GET /replays/{try_out}.html": OWNERS,
    "GET /replays/{id}.json": OPEN,
    "GET /replays/{try_out}.json": OWNERS,
    "GET /replays/{id}/seats.json": OPEN,
    "GET /replays/{try_out}/seats.json": OWNERS,
    "GET /join": PUBLIC,
    "POST /join": (401, 401, 401, 401, 401),
    "POST /leave": (403, 403, (403, 303), (403, 303), (403, 303)),
    "GET /me": (401, 401, 200, 200, 303),
    "POST /upload": FORM,
    "POST /alias": FORM,
    "POST /go-back": (401, 401, (401, 404), (401, 404), (401, 403)),
    "GET /status": (401, 401, 403, 403, 200),
    "GET /api/leaderboard": PUBLIC,
    "POST /api/submissions": (401, 401, (400, 401), (400, 401), (403, 401)),
    "GET /api/submissions/{upload}": (401, 401, 200, 404, 403),
    "GET /api/matches": OPEN,
    "GET /api/matches/{id}": OPEN,
    "GET /api/matches/{try_out}": OWNERS,
}


def test_the_table_of_expectations_has_every_route():
    listed = {re.sub("{(try_out|upload)}", "{id}", route) for route in EXPECTED}
    assert listed == {f"{method} {path}" for path, by in ROUTES.items() for method in by}


@pytest.mark.parametrize("route", EXPECTED)
def test_each_caller_gets_what_is_theirs_and_nothing_of_anothers(live, route):
    method, path = route.split()
    link = rf'bots/(\w+)\.html"><bdi>{live.passed["bot"]}<'
    path = path.format(
        name="live.js",
        stem=re.search(link, live.ann.get("/").text)[1],
        id=live.match,
        try_out=live.refused["match"],
        upload=live.refused["id"],
    )
    hashes = [row[0] for row in live.arena.sql("SELECT hash FROM attempt WHERE owner = ?", ANN)]
    assert len(hashes) == 2
    for kind, caller in live.callers.items():
        who, _, how = kind.partition(" ")
        column = {"owner's": 2, "rival's": 3, "organiser's": 4}.get(who, int(how == "token"))
        wanted = EXPECTED[route][column]
        wanted = wanted[how == "cookie"] if isinstance(wanted, tuple) else wanted
        if (kind, path) == ("revoked cookie", "/leave"):
            wanted = 303
        answer = caller.get(path) if method == "GET" else caller.form(path)
        assert answer.status == wanted, (kind, answer.text)
        assert "script-src 'self';" in answer.headers["Content-Security-Policy"]
        assert ("no-store" in answer.headers["Cache-Control"]) != path.startswith("/assets/")
        if path.startswith("/api/") and wanted >= 400:
            assert list(answer.json) == ["error"]
        if who != "owner's" and (who, path) != ("organiser's", "/status"):
            seen = (answer.text + str(answer.headers)).lower()
            assert [each for each in (SECRET, *hashes) if each in seen] == [], kind


def test_an_owner_gets_their_seat_in_full_and_can_debug_it(live):
    record = live.ann.get(f"/api/matches/{live.match}")
    seats = {seat["bot"]: seat for seat in record.json["seats"]}
    own = seats.pop(live.passed["bot"])
    assert f"{SECRET} log" in own["stderr"][0]["text"] and f"{SECRET} note" in record.text
    assert len(own["hash"]) == 64 and set(seats) == {"house", live.rival["bot"]}
    assert [(each["hash"], each["params"]) for each in seats.values()] == [("", {})] * 2
    assert f"{SECRET} log" in live.ann.get(f"/replays/{live.match}.html").text
    live.arena.write("record.json", record.text)
    seat, file = record.json["seats"].index(own), live.arena.write("mine.py", TALKATIVE)
    debugged = live.arena.json("debug", "record.json", file, "--seat", seat)
    assert debugged["compared"] > 5 and debugged["differing"] == []


def test_a_refusal_gives_the_cause_as_text_and_leaves_the_older_version_playing(live):
    assert (live.refused["status"], live.refused["version"]) == ("refused", 1)
    assert "Traceback" in live.refused["reason"] and "ValueError" in live.refused["reason"]
    for page in (live.ann.get("/me").text, live.organiser.get("/status").text):
        assert "&lt;script&gt;window.hacked" in page and f"{SECRET} &lt;i&gt;" in page
        assert not re.search("<script>|<i>|\x1b", page)
    assert list((live.arena.home / "serve-queue" / "uploads").iterdir()) == []


def test_one_who_is_not_signed_in_learns_how_to_see_a_try_out_but_not_that_it_exists(live):
    stranger = live.callers["stranger"]
    real, made_up = (
        stranger.get(f"/replays/{id}.html") for id in (live.refused["match"], "0" * 12)
    )
    assert "open your private link first" in real.text and real.text == made_up.text


def test_the_organiser_sees_which_bot_is_behind_an_alias(live):
    line = f"<bdi>{live.rival['bot']}</bdi></b> is <code><bdi>bob</bdi>"
    assert line in live.organiser.get("/status").text


def test_the_leaderboard_is_the_commands_under_aliases(live):
    aliases = dict(live.arena.sql("SELECT name, coalesce(alias, name) FROM bot"))
    rows = [row | {"bot": aliases[row["bot"]]} for row in live.arena.json("leaderboard")]
    wait_until(lambda: live.server.caller().get("/api/leaderboard").json == rows, 20)
    assert len(rows) == 3


def test_a_private_name_is_as_unknown_as_any_other(live):
    ((name,),) = live.arena.sql("SELECT name FROM bot WHERE owner = ?", ANN)
    asked = name, ANN, name[:-1], "nobody", f"{live.passed['bot']}@9", "'; --", "\0"
    answers = {(x.status, x.text) for x in (live.bob.get("/api/matches", bot=b) for b in asked)}
    assert answers == {(404, '{"error":"No bot goes by that name."}')}
    assert live.bob.get(f"/api/matches/{live.match[:8]}").status == 404
    assert live.bob.get("/api/matches", before=live.refused["match"]).status == 400


def test_matches_are_paged_newest_first(live):
    every = [row["id"] for row in live.arena.json("matches") if row["rated"]][::-1]
    assert [row["id"] for row in live.bob.get("/api/matches").json] == every
    assert [row["id"] for row in live.bob.get("/api/matches", before=every[0]).json] == every[1:]
    assert live.bob.get("/api/matches", faults=1).json == []


@pytest.mark.parametrize("path", ["/upload", "/alias", "/go-back", "/leave", "/join"])
def test_a_form_from_another_site_is_refused(live, path):
    owner, fields = live.callers["owner's cookie"], {"alias": "Hacked", "version": 1}
    fields["token"], before = live.tokens["bob"], live.arena.sql("SELECT id FROM ticket")
    for headers in (
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Origin": live.server.url},
    ):
        assert owner.form(path, headers, **fields).status == 403
    if path != "/join":
        assert owner.form(path, key=live.callers["rival's cookie"].key, **fields).status == 403
    assert owner.ask("POST", "/upload", multipart(GOOD), MULTIPART).status == 403
    assert live.arena.sql("SELECT id FROM ticket") == before


def test_the_cookie_is_guarded_and_is_no_token(live):
    def cookie(**headers):
        link = f"{live.server.url}/join#{live.tokens['bob']} "
        return live.server.caller().form("/join", headers, token=link).headers["Set-Cookie"]

    assert "HttpOnly" in cookie() and "SameSite=lax" in cookie() and "Secure" not in cookie()
    assert "Secure" in cookie(Origin=f"https://127.0.0.1:{live.server.port}")
    assert live.server.caller(re.match(r"\w+=(\w+)", cookie())[1]).get("/me").status == 401
    assert (
        Caller(live.server.port, {"Cookie": f"arena={live.tokens['bob']}"}).get("/me").status == 401
    )


def test_no_token_or_cookie_is_stored_or_logged(live):
    joined = live.server.caller().form("/join", {}, token=live.tokens["bob"])
    cookie = re.match(r"\w+=(\w+)", joined.headers["Set-Cookie"])[1]
    kept = [live.server.log.encode()]
    for file in filter(Path.is_file, live.arena.home.rglob("*")):
        with suppress(FileNotFoundError):  # The ladder plays meanwhile.
            kept.append(file.read_bytes())

    def is_kept(text):
        return any(text.encode() in data for data in kept)

    assert is_kept(ANN) and is_kept(live.server.url)
    assert not any(map(is_kept, [cookie, live.revoked, *live.tokens.values()]))


def test_an_alias_is_nobody_elses_name_and_every_try_counts(live):
    eve = live.server.browser(live.tokens["eve"])
    ((private,),) = live.arena.sql("SELECT name FROM bot WHERE owner = ?", ANN)
    taken = live.passed["bot"].upper(), "miser", private, "DEE"
    answers = {(x.status, x.text) for x in (eve.form("/alias", alias=wish) for wish in taken)}
    assert [status for status, _ in answers] == [400]
    for wish, status in (
        ("<b>", 400),
        ("x" * 41, 400),
        *((f"Eve  {number}", 303) for number in range(6)),
        ("Once too often", 429),
    ):
        assert eve.form("/alias", alias=wish).status == status, wish
    assert "<bdi>Eve 5</bdi>" in eve.get("/me").text


def connect(live, token, *headers):
    connection = socket.create_connection(("127.0.0.1", live.server.port), timeout=8)
    lines = "POST /api/submissions HTTP/1.1", "Host: x", f"Authorization: Bearer {token}"
    kind = f"Content-Type: {MULTIPART['Content-Type']}"
    connection.sendall("\r\n".join([*lines, kind, *headers, "", ""]).encode())
    return connection


def test_size_is_refused_while_the_upload_streams(live):
    token = live.tokens["dee"]
    with connect(live, token, f"Content-Length: {2**40}") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    with connect(live, token, "Transfer-Encoding: chunked") as connection:
        for chunk in (multipart("")[:-40] + b'"\r\n\r\n', *[b"#" * 65_536] * 17):
            connection.sendall(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    # A client that sends all before it reads still gets the reason.
    for size in (2**20 + 1, 12 * 2**20):
        answer = live.server.caller(token).send(bytes(size))
        assert (answer.status, answer.json["error"][:28]) == (413, "An upload may be up to 1 MB.")
    assert live.server.caller("wrong").send(bytes(12 * 2**20)).status == 401
    assert live.server.caller().form("/join", token="x" * 9000).status == 413
    assert "An upload may be up to 1 MB" in live.organiser.get("/status").text
    stored = live.arena.sql("SELECT status, size FROM ticket WHERE owner = 'dee'")
    assert stored == [("turned away", 0)] * 4
    assert live.server.caller(token).get("/me").text.count("An upload may be up to 1 MB") == 4


def test_uploads_that_are_still_arriving_count_and_block_nobody_else(live):
    eve = live.server.caller(live.tokens["eve"])
    with ExitStack() as stack:
        held = [connect(live, live.tokens["eve"], "Content-Length: 500") for _ in range(3)]
        (third,), _, _ = select.select(list(map(stack.enter_context, held)), [], [], 8)
        assert third.recv(100).startswith(b"HTTP/1.1 429")
        assert live.server.caller(live.tokens["dee"]).send("").status == 400
    wait_until(lambda: eve.send("").status == 400, 8)


def test_the_limits_on_waiting_uploads_and_on_uploads_an_hour(live):
    cy = live.server.caller(live.tokens["cy"])
    with live.server.paused():
        answers = [cy.send("not a bot", "notes.txt") for _ in range(3)]
    assert [each.status for each in answers] == [202, 202, 429]
    assert answers[0].json["status"] == "waiting" and "2 uploads waiting" in answers[2].text
    verdicts = [cy.verdict(each.json["id"]) for each in answers[:2]]
    verdicts += [cy.upload(b"PK\3\4 broken", "bot.zip") for _ in range(2)]
    assert {each["status"] for each in verdicts} == {"refused"}
    assert str(live.arena.home) not in str(verdicts)
    answer = cy.send()
    assert answer.status == 429 and "4 uploads an hour" in answer.text
    assert 3000 < int(answer.headers["Retry-After"]) <= 3600


def test_storage_counts_what_a_zip_unpacks_to(live):
    packed, old = io.BytesIO(), live.server.caller(live.tokens["old"])
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bot.py", CRASHING)
        archive.writestr("weights.bin", bytes(2**21))
    assert old.upload(packed.getvalue(), "bot.zip")["status"] == "refused"
    answer = old.send()
    assert answer.status == 413 and "Your uploads take 2.0 MB" in answer.text


@pytest.mark.parametrize(
    "request_",
    [
        b"\x16\x03\x01 not http\r\n\r\n",
        b"GET /" + b"x" * 70_000,
        b"GET /%ff%00/../../arena.db HTTP/1.1\r\nHost: x\r\nCookie: arena=\xff\r\n\r\n",
        b"GET /assets/..%2f..%2farena.db HTTP/1.1\r\nHost: x\r\n\r\n",
        b"DELETE /api/matches HTTP/1.1\r\nHost: x\r\n\r\n",
        b"GET /me HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer \xff\xfe\r\n\r\n",
        b"POST /join HTTP/1.1\r\nHost: x\r\nContent-Type: multipart/form-data\r\n\r\n",
        b"GET / HTTP/1.1\r\nHost: x\r\nConnection: upgrade\r\nUpgrade: websocket\r\n"
        b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
    ],
    ids=range(8),
)
def test_a_malformed_request_is_refused_and_is_no_failure_of_the_host(live, request_):
    with socket.create_connection(("127.0.0.1", live.server.port), timeout=8) as connection:
        connection.sendall(request_)
        assert connection.recv(100).startswith(b"HTTP/1.1 4")
    assert "A request failed" not in live.organiser.get("/status").text


def test_the_kit_runs_with_only_python_and_msgpack(live, tmp_path):
    zipfile.ZipFile(io.BytesIO(live.bob.get("/starter-kit.zip").body)).extractall(tmp_path)
    kit = tmp_path / "starter-kit"
    text = (kit / "arena.toml").read_text()
    assert tomllib.loads(text)["limits"]["move_ms"] == 1500 and SECRET not in text
    with (
        workspace(live.arena.home, kit / "arena.toml") as theirs,
        workspace(live.arena.home, live.arena.folder / "arena.toml") as ours,
    ):
        assert theirs.config() == ours.config()
    (kit / "msgpack").symlink_to(os.path.dirname(msgpack.__file__))
    # What Windows lacks cannot be imported here either.
    lacking = "import sys, runpy; sys.modules.update(dict.fromkeys(['fcntl', 'resource', 'pwd']))"
    program = f"{lacking}; sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"

    def run(*words):
        command = [sys.executable, "-S", "-c", program, *words]
        env = {"ARENA_TOKEN": live.tokens["bob"]}
        return subprocess.run(command, cwd=kit, env=env, capture_output=True, text=True)

    assert "of 3 matches" in run("play.py", "3").stdout
    (kit / "bot.py").write_text(GOOD)
    sent = run("submit.py", "bot.py", "--to", f"{live.server.url}/me")
    assert sent.stdout == f"{live.rival['bot']}@1 has these very files, and goes on playing.\n"


def test_submit_to_prints_the_try_out_here_and_on_windows(live, bare, monkeypatch):
    folder, url = bare.write("folder/bot.py", CRASHING).parent, live.server.url
    bare.write("folder/.git/big", "x" * 2**21)
    assert "Set ARENA_TOKEN" in bare.refused("submit", "folder", "--to", url)
    assert "only --insecure" in bare.refused(
        "submit", "folder", "--to", url, "--name", "x", status=2
    )
    remarks = []
    with Arena(bare.home) as api:
        for token, cause in (live.revoked, "is not valid"), (live.tokens["dee"], "ZeroDivision"):
            monkeypatch.setenv("ARENA_TOKEN", token)
            with pytest.raises(ArenaError, match=cause):
                api.submit(folder, to=url, progress=remarks.append)
    assert f"{url}/replays/" in str(remarks) and not bare.home.exists()
    windows = (
        "import shutil, ssl, sys, urllib.request; ssl.SSLContext._windows_cert_stores = (); "
        "sys.platform = 'win32'; "
        "sys.modules.update(dict.fromkeys(['fcntl', 'resource', 'termios'])); "
        "import arena.__main__"
    )
    bare.env["ARENA_TOKEN"] = f"{url}/join#{live.tokens['bob']}"
    bare.command = lambda *words: [sys.executable, "-c", windows, *words]
    (bare.folder / "bot.py").write_text(GOOD)
    assert "goes on playing" in bare.run("submit", "bot.py", f"--to={url}").stdout


def test_a_second_server_is_refused(live):
    for port, cause in (0, "Another `arena serve` is running"), (live.server.port, "cannot listen"):
        with Arena(live.arena.home) as api, pytest.raises(ArenaError, match=cause):
            api.serve(port=port)


def test_a_disqualification_hides_the_bot_and_its_matches_while_it_runs(live):
    stranger, alias = live.callers["stranger"], live.rival["bot"]
    said = live.arena.run("disqualify", "bob", "--reason", "It was copied.").stdout
    try:
        assert "live ladder" in said and "arena tournament" not in said
        shown = live.arena.run("leaderboard")
        assert "is a live ladder" in shown.stdout + shown.stderr
        assert stranger.get(f"/replays/{live.match}.html").status == 404
        assert stranger.get("/api/matches").json == []
        assert stranger.get("/api/matches", bot=alias).status == 404
        assert live.ann.get(f"/api/matches/{live.match}").status == 200
        answer = live.bob.send()
        assert answer.status == 403 and "It was copied." in answer.text
        stranger.wait_for_text("/", alias, shown=False)
        own = live.bob.get("/me").text
        assert "data-soon" not in own  # No rating is on its way.
        assert "is disqualified" in own and ">playing<" not in own and "<form id" not in own
        assert live.callers["rival's cookie"].form("/alias", alias="Phoenix").status == 403
        assert "not rated: a bot was disqualified" in live.ann.get("/me").text
        rivals = live.ann.get("/api/matches", bot=live.passed["bot"]).json
        assert {row["rated"] for row in rivals if alias in str(row)} == {False}
    finally:
        live.arena.run("reinstate", "bob")
    stranger.wait_for_text("/", alias)
    assert "not rated" not in live.ann.get("/me").text


def test_a_retired_entrant_is_told_and_can_change_nothing(live):
    live.arena.run("retire", "bob")
    own = live.bob.get("/me").text
    assert "has retired your bot" in own and ">playing<" not in own and "<form id" not in own
    assert live.callers["rival's cookie"].form("/alias", alias="Phoenix").status == 403
    assert live.bob.send().status == 403


def test_only_one_whose_link_was_revoked_is_told_so(live):
    old, said = live.callers["revoked cookie"], "no longer works"
    assert said in old.get("/me").text and said in old.form("/upload").text
    assert said not in live.callers["stranger"].get("/me").text
    assert said not in old.form("/join", token="cut short").text


def test_an_invitation_names_the_port_of_the_server(live):
    assert "must now begin with " + live.server.url in live.server.log
    assert live.arena.run("invite", "fay").stdout.startswith(f"{live.server.url}/join#")
