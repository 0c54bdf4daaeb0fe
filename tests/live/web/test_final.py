"""Deadlines that move, extensions, and a final that no longer fits."""

import csv
import time
from datetime import UTC, datetime

import pytest

from tests.command import wait_until
from tests.live.web.serving import GOOD, Server, invite, settings

pytestmark = pytest.mark.long

HOUR = 3600
OVER = r"This writes its results: arena (.*)\n"
MISFIT = "no longer fits"


def configure(arena, deadline, more=""):
    text = settings(deadline=deadline, top="samples = false", more=more, matches_per_version=1)
    arena.write("arena.toml", text)


def enter(server, tokens, *names):
    for name in names:
        assert server.caller(tokens[name]).upload(f"{GOOD}# {name}")["status"] == "new"


def fill_the_table(arena):
    """With no try-outs, which take most of a test's time."""
    for name in ("ann", "cy"):
        arena.run("submit", arena.write(f"{name}.py", f"{GOOD}# {name}"), "--no-check")


def finals(arena):
    return [id for (id,) in arena.sql("SELECT id FROM tournament JOIN final USING (seed)")]


def report(arena, *words):
    arena.run("report", "report", *words)
    with (arena.folder / "report" / "results.csv").open(encoding="utf-8-sig") as file:
        return {row["owner"]: (row["version"], row["late"]) for row in csv.DictReader(file)}


def agreed(arena, server):
    """The live ranking, which a report with no flag must give too."""
    live = server.caller().get("/api/leaderboard").json
    arena.run("report", "report")
    with (arena.folder / "report" / "public.csv").open(encoding="utf-8-sig") as file:
        written = [(int(x["rank"]), x["bot"], int(x["matches"])) for x in csv.DictReader(file)]
    assert sorted(written) == sorted((x["rank"], x["bot"], x["matches"]) for x in live)
    return live


def extend(arena, **times):
    rows = (f"{who},{datetime.fromtimestamp(t, UTC) if t else ''}" for who, t in times.items())
    arena.run("invite", "--roster", arena.write("more.csv", "\n".join(["owner,deadline", *rows])))


def test_the_version_that_was_on_time_plays_and_no_change_replaces_the_final_unasked(arena):
    configure(arena, time.time() + HOUR)
    tokens = invite(arena, "bob", "dee", "eve") | invite(arena)
    fill_the_table(arena)
    with Server(arena, eager=True) as server:
        enter(server, tokens, "bob")
        with server.paused():  # The host fails on this one, until it is put back.
            kept = (
                arena.home / "serve-queue/uploads" / server.caller(tokens["eve"]).send().json["id"]
            )
            (kept / "bot.py").rename(kept / "mislaid.py")
        bob = server.browser(tokens["bob"])
        assert server.caller(tokens["bob"]).upload(GOOD + "# On time.")["version"] == 2
        announced = time.time()
        bob.form("/go-back", version=1)
        enter(server, tokens, "dee")
        wait_until(lambda: not arena.sql("SELECT 1 FROM ticket WHERE status = 'waiting'"))

    configure(arena, announced)
    with Server(arena, eager=True) as server:
        server.wait_for(OVER)
        server.caller().wait_for_text("/", "The contest is over")
        published = agreed(arena, server)
        assert len(published) == 3 and ">late<" in server.caller(tokens["dee"]).get("/me").text
        assert "fits the settings" in arena.run("final", "--new", status=1).stderr
        arena.run("disqualify", "cy")
        arena.run("reinstate", "cy")
        assert arena.json("final")["changes"] == [] and MISFIT not in server.log
    first = report(arena)
    assert first["bob"] == ("2", "left out") and first["dee"] == ("", "left out")

    configure(arena, announced, "[limits]\nmove_ms = 777")
    with Server(arena, eager=True) as server:
        organiser = server.caller(tokens[None])
        assert MISFIT in server.log and "and is now 777" in organiser.get("/status").text
        organiser.wait_for_text("/status", "The final waits for the organiser")
        assert agreed(arena, server) == published
        arena.run("final", "--keep")
        server.wait_for(OVER)
        assert MISFIT not in organiser.get("/status").text and len(finals(arena)) == 1
        configure(arena, announced, 'late = "count"')
        assert "Start it again" in arena.run("final", "--new", status=1).stderr

    (kept / "mislaid.py").rename(kept / "bot.py")
    with Server(arena, eager=True) as server:
        assert "bob@1 instead of bob@2, also dee@1" in server.log
        server.wait_for("also eve@1")
        assert agreed(arena, server) == published
        arena.run("final", "--new")
        assert server.wait_for(OVER)[1].endswith(f"--tournament {finals(arena)[1]}")
    assert report(arena)["dee"] == ("1", "counted")
    assert report(arena, "--tournament", finals(arena)[0]) == first


def test_the_final_waits_for_an_extension_and_for_enough_bots(arena):
    configure(arena, time.time() - HOUR)
    tokens = invite(arena, "ann", "bob", "cy", "dee") | invite(arena)
    with Server(arena, eager=True) as server:
        stranger, organiser, player = server.caller(), server.caller(tokens[None]), server.player
        server.wait_for("There are too few bots")
        stranger.wait_for_text("/", "a table needs 3 more bots")

        until = time.time() + HOUR
        extend(arena, ann=until, bob=until, cy=until)
        enter(server, tokens, "ann", "bob", "cy")
        assert server.caller(tokens["dee"]).send().status == 403
        own, other = (server.caller(tokens[name]).get("/me").text for name in ("ann", "dee"))
        assert "Your uploads close at" in own and 'id="upload"' in own
        assert "Uploads closed at" in other and 'id="upload"' not in other
        stranger.wait_for_text("/", "Some entrants have more time")
        assert not finals(arena)

        extend(arena, **dict.fromkeys(("ann", "bob", "cy"), time.time()))
        server.wait_for(OVER)
        stranger.wait_for_text("/", "The contest is over")
        published = stranger.get("/api/leaderboard").json

        extend(arena, dee=until)
        server.wait_for("\nThese have another deadline now: dee")
        enter(server, tokens, "dee")
        assert "also dee@1" in organiser.get("/status").text
        assert stranger.get("/api/leaderboard").json == published
        arena.run("final", "--keep")
        assert "the final stands" in server.caller(tokens["dee"]).send().text
        organiser.wait_for_text("/status", "The contest is over")
        assert server.player.pid == player.pid and len(finals(arena)) == 1


def test_a_final_that_a_wrong_clock_started_gives_way_to_the_uploads_that_come_in_time(arena):
    deadline = time.time() + HOUR
    configure(arena, deadline)
    tokens = invite(arena, "bob")
    fill_the_table(arena)
    # Every process of the server finds this, and so has a clock that a file puts ahead.
    ahead = arena.write("clock/ahead", str(HOUR // 2))
    arena.write(
        "clock/sitecustomize.py",
        "import time\nreal = time.time\n"
        "def wrong():\n"
        "    try:\n"
        f"        with open({str(ahead)!r}) as file: return real() + int(file.read())\n"
        "    except OSError: return real()\n"
        "time.time = wrong\n",
    )
    arena.env["PYTHONPATH"] = str(ahead.parent)

    def set_clock(seconds):
        arena.write("clock/next", str(seconds)).replace(ahead)

    with Server(arena, eager=True) as server:
        enter(server, tokens, "bob")
        set_clock(3 * HOUR)
        server.wait_for(OVER)
        set_clock(0)
        server.wait_for("which has since been put back")
        server.caller().wait_for_text("/", "Uploads are open again")
        assert server.caller(tokens["bob"]).upload(GOOD + "# In time.")["status"] == "updated"
        set_clock(4 * HOUR)
        server.wait_for("bob@2 instead of bob@1")
        assert len(finals(arena)) == 1
        arena.run("final", "--new")
        server.wait_for(r"(?s)This writes its.*This writes its")
    assert report(arena)["bob"] == ("2", "")
