"""A contest from start to end, through kills, failures and other commands."""

import csv
import os
import re
import shutil
import subprocess
import threading
import time
import zipfile
from types import SimpleNamespace

import pytest
import trio

from arena import Arena, ArenaError
from arena.live.queue import Tryouts, Uploads
from arena.live.web.app import Served, build_app
from arena.live.web.connections import accept, listen
from arena.live.web.routes import ROUTES
from tests.command import REPOSITORY, wait_until
from tests.live.opened import opened, workspace
from tests.live.web.serving import GOOD, Caller, Server, invite, settings
from tests.play.dask_cluster import DaskCluster, alive

pytestmark = pytest.mark.long


def rated(arena):
    return arena.sql("SELECT position, id, seal FROM match WHERE rated ORDER BY position")


def back_up(arena):
    """By the manual's steps."""
    manual = "".join(page.read_text() for page in (REPOSITORY / "docs").glob("*.md"))
    steps = re.search(r"```sh\n(mkdir -m 700 backup.*?)```", manual, re.DOTALL)[1]
    subprocess.run(["sh", "-ec", steps], cwd=arena.folder, check=True)


def test_nothing_is_lost_or_counted_twice_through_kills_and_the_final_gives_the_result(arena):
    def configure(**given):
        arena.write("arena.toml", settings(top="samples = false", **given))

    configure(matches_per_version=2000)
    tokens = invite(arena, "ann", "bob", "cy", "dee", "eve", "late")
    with Server(arena, eager=True) as server:
        for name in ("ann", "bob", "cy"):
            server.caller(tokens[name]).send()
        wait_until(lambda: rated(arena) and arena.sql("SELECT 1 FROM block WHERE NOT done"))
        with server.paused() as player:
            acknowledged = server.caller(tokens["dee"]).send().json
            before, family = rated(arena), player.children(recursive=True)
            back_up(arena)
            server.kill()
            player.kill()
    wait_until(lambda: not any(map(alive, family)))
    assert arena.sql("SELECT status FROM ticket WHERE owner = 'dee'") == [("waiting",)]
    assert arena.json("verify")["ok"]
    # The backup is served from here on.
    arena.home.rename(arena.folder / "original")
    (arena.folder / "backup").rename(arena.home)
    (arena.home / "serve-queue" / "uploads" / "cut-short").mkdir()

    with Server(arena, eager=True) as server:
        dee = server.caller(tokens["dee"])
        verdict = dee.verdict(acknowledged["id"])
        assert (verdict["status"], verdict["version"]) == ("new", 1)
        dee.wait_for_rating(verdict["bot"], 1)
        assert list((arena.home / "serve-queue" / "uploads").iterdir()) == []
        # This one comes in time, and is tried out only after the deadline.
        with server.paused() as player:
            last = dee.send(GOOD + "# The second.").json
            # And this one can never be tried out, which must not hold up the final.
            mislaid = server.caller(tokens["eve"]).send().json["id"]
            kept = arena.home / "serve-queue" / "uploads" / mislaid
            (kept / "bot.py").rename(kept / "mislaid.py")
            family = [player, *player.children(recursive=True)]
            server.kill()
    wait_until(lambda: not any(map(alive, family)))  # They end with the server alone, too.
    ladder = rated(arena)
    assert ladder[: len(before)] == before and len(ladder) > len(before)

    configure(deadline=time.time())
    with Server(arena, eager=True) as server:
        answer = server.caller(tokens["late"]).send()
        assert answer.status == 403 and "Uploads closed at" in answer.text
        assert server.browser(tokens["ann"]).form("/go-back", version=1).status == 403
        assert server.caller(tokens["dee"]).verdict(last["id"])["version"] == 2
        wait_until(lambda: arena.sql("SELECT 1 FROM tournament JOIN final USING (seed)"))
        assert "the final lacks an upload of eve" in server.log
        player = server.player
        server.kill()
        player.kill()
    with Server(arena, eager=True) as server:
        words = server.wait_for(r"This writes its results: arena (.*)\n")[1].split()
        stranger = server.caller()
        stranger.wait_for_text("/", "The contest is over")
        outcome = server.caller(tokens["eve"]).get(f"/api/submissions/{mislaid}").json
        assert outcome["status"] == "untried" and "Tell the organiser" in outcome["reason"]
        assert (kept / "mislaid.py").exists()
        shown = stranger.get("/api/leaderboard").json
        assert stranger.get(f"/replays/{before[0][1]}.html").status == 200
    *earlier, final = arena.json("tournaments")
    assert words == ["report", "report", "--tournament", str(final["id"])]
    assert all(each["finished"] for each in earlier) and final["matches"] == 12
    assert len(arena.sql("SELECT * FROM final")) == 1
    aliases = dict(arena.sql("SELECT name, alias FROM bot"))
    alone = arena.json("leaderboard", "--tournament", final["id"])
    assert shown == [row | {"bot": aliases[row["bot"]]} for row in alone]
    assert {row["bot"]: row["version"] for row in alone} == {"ann": 1, "bob": 1, "cy": 1, "dee": 2}
    assert arena.json("verify")["ok"]
    ids = [id for _, id, _ in rated(arena)]
    assert len(set(ids)) == len(ids) == arena.sql("SELECT sum(size) FROM block")[0][0]
    arena.run(*words)
    with (arena.folder / "report" / "results.csv").open(encoding="utf-8-sig") as file:
        statuses = sorted((row["owner"], row["status"]) for row in csv.DictReader(file))
    assert statuses == [
        (x, "missing" if x in ("eve", "late") else "played") for x in sorted(tokens)
    ]


def test_the_ladder_goes_on_through_other_commands_and_failures_until_the_deadline(arena):
    arena.write("arena.toml", settings(top="samples = false", matches_per_version=3))
    tokens = invite(arena, "ann", "bob") | invite(arena)
    arena.run("submit", arena.write("lost.py", GOOD + "# Lost."), "--no-check")
    ((digest,),) = arena.sql("SELECT hash FROM version ORDER BY id DESC LIMIT 1")
    shutil.rmtree(arena.home / "snapshots" / digest)
    with Server(arena, eager=True) as server:
        ann, bob, organiser = (server.caller(tokens[each]) for each in ("ann", "bob", None))
        organiser.wait_for_text("/status", "waits for 3 bots")
        server.player.kill()
        organiser.wait_for_text("/status", "The playing process ended with status -9")
        alias = ann.upload()["bot"]
        arena.write("handed/posted.py")
        arena.run("import", "handed", "--workers", 1)
        organiser.wait_for_text("/status", "The ladder leaves lost@1 out for now")
        assert "lost" not in ann.get("/me").text
        bob.upload()
        ann.wait_for_rating(arena.sql("SELECT alias FROM bot WHERE name = 'posted'")[0][0], 1)
        organiser.wait_for_text("/status", "idle: the ranks are settled")
        playing = [server.player, *server.player.children()]
        assert {each.nice() for each in playing} == {min(19, os.nice(0) + 5)}
        played = len(rated(arena))

        # A seed that was given away is never played on again.
        arena.run("reveal", 1, "--abandon")
        ann.wait_for_rating(alias, ann.upload(GOOD + "# The second.")["version"])
        assert arena.sql("SELECT count(*) FROM match WHERE tournament_id = 1") == [(played,)]

        # An upload that the host fails on is kept, and the cause is for the organiser alone.
        organiser.wait_for_text("/status", "idle: the ranks are settled")
        snapshots = arena.home / "snapshots"
        snapshots.rename(arena.home / "aside")
        snapshots.write_text("in the way")
        untried = bob.upload(GOOD + "# Bob's second.")
        assert untried["status"] == "untried" and "snapshots" not in untried["reason"]
        assert str(snapshots) in organiser.get("/status").text
    snapshots.unlink()
    (arena.home / "aside").rename(snapshots)
    arena.run("retire", "lost")
    arena.run("submit", arena.write("lost.py", GOOD + "# Lost."), "--name", "found", "--no-check")
    arena.write("arena.toml", settings(top="samples = false", deadline=time.time() + 3))
    with Server(arena, eager=True) as server:
        server.wait_for("The final is over")
        assert server.caller(tokens["bob"]).verdict(untried["id"])["status"] == "updated"
        remembered = server.caller(tokens[None]).get("/status").text
        assert "ended with status -9" in remembered and str(snapshots) in remembered
    assert arena.json("verify")["ok"]


def test_a_cluster_plays_for_a_server_that_python_started(arena, tmp_path_factory, monkeypatch):
    arena.write("arena.toml", settings(matches_per_version=3))
    monkeypatch.chdir(arena.folder)
    remarks, ended = [], []

    def serve():
        try:
            api.serve(port=0, cluster=cluster.address, progress=remarks.append)
        except ArenaError as error:
            ended.append(str(error))

    with DaskCluster(tmp_path_factory.mktemp("cluster"), arena.env) as cluster:
        cluster.add_workers(one={})
        thread = threading.Thread(target=serve)
        with Arena(arena.home) as api:
            monkeypatch.setenv("ARENA_TOKEN", api.invite("ann")[0].token)
            thread.start()
            wait_until(lambda: ended or "Serving" in str(remarks))
            assert not ended
            url = re.search(r"Serving .*? at (http://[\d.:]+)", str(remarks))[1]
            sent = api.submit(arena.write("mine.py"), to=url)
            assert (sent.status, sent.version) == ("new", 1)
            wait_until(lambda: rated(arena))
            assert cluster.snapshots("one")
        thread.join()
    assert ended == ["The call was stopped, because its Arena was closed."]


def test_an_upload_that_waited_in_a_home_of_database_version_4_gets_its_verdict(bare):
    with zipfile.ZipFile(REPOSITORY / "tests" / "frozen" / "home-4.zip") as archive:
        archive.extractall(bare.home)
    ((id,),) = bare.sql("SELECT id FROM ticket WHERE status = 'waiting' AND file = 'ben.zip'")
    bare.write("arena.toml", settings(matches_per_version=1))
    with Server(bare) as server:
        ben = server.caller(invite(bare, "ben")["ben"])
        verdict = ben.verdict(id)
        assert (verdict["status"], verdict["bot"], verdict["version"]) == ("new", "Breezy Quail", 1)
        assert "Breezy Quail" in ben.get("/me").text and ben.get("/api/leaderboard").json


def test_an_upload_in_time_holds_up_the_final_though_it_is_stored_after_the_deadline(
    arena, monkeypatch
):
    async def upload():
        with listen("127.0.0.1", 0) as listener:
            ann = Caller(listener.getsockname()[1], {"Authorization": f"Bearer {token}"})
            async with trio.open_nursery() as nursery:
                nursery.start_soon(accept, listener, build_app(served, ROUTES))
                answer = await trio.to_thread.run_sync(ann.send)
                nursery.cancel_scope.cancel()
        return answer

    def store_late(*arguments):
        monkeypatch.setattr(time, "time", lambda: deadline + 1)
        assert contest.is_closed() and not tryouts.are_done()
        return store(*arguments)

    token, deadline = invite(arena, "ann")["ann"], time.time() + 3600
    with opened(arena.home, arena.write("arena.toml", settings(deadline=deadline))) as contest:
        uploads, tryouts = Uploads(contest), Tryouts(contest)
        store, uploads.accept = uploads.accept, store_late
        served = Served(contest, uploads, SimpleNamespace(note=pytest.fail))
        with uploads.arrivals.file, workspace(arena.home, arena.folder / "arena.toml") as space:
            assert trio.run(upload).status == 202 and not tryouts.are_done()
            assert tryouts.judge_next(space, space.pool(1)).status == "new"
            assert tryouts.are_done()
