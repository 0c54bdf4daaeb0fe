"""A contest from start to end, through kills, failures and other commands."""

import csv
import os
import re
import shutil
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from arena import Arena, ArenaError
from tests.command import REPOSITORY, Command, wait_until
from tests.live.web.serving import GOOD, Server, invite, settings
from tests.play.dask_cluster import DaskCluster, alive

pytestmark = pytest.mark.long


def rated(arena):
    return arena.sql("SELECT position, id, seal FROM match WHERE rated ORDER BY position")


def wait_for_status(server, token, text):
    organiser = server.caller(token)
    wait_until(lambda: time.sleep(0.2) or text in organiser.get("/status").text)


def test_nothing_is_lost_or_counted_twice_through_kills_and_the_final_gives_the_result(arena):
    def configure(**given):
        arena.write("arena.toml", settings(top="samples = false", **given))

    configure(matches_per_version=2000)
    tokens = invite(arena, "ann", "bob", "cy", "dee", "late")
    with Server(arena) as server:
        for name in ("ann", "bob", "cy"):
            server.caller(tokens[name]).upload()
        wait_until(lambda: rated(arena) and arena.sql("SELECT 1 FROM block WHERE NOT done"))
        with server.paused() as player:
            acknowledged = server.caller(tokens["dee"]).send().json
            before, family = rated(arena), player.children(recursive=True)
            server.kill()
            player.kill()
    wait_until(lambda: not any(map(alive, family)))
    assert arena.sql("SELECT status FROM ticket WHERE owner = 'dee'") == [("waiting",)]
    (arena.home / "serve-queue" / "uploads" / "cut-short").mkdir()

    with Server(arena) as server:
        dee = server.caller(tokens["dee"])
        verdict = dee.verdict(acknowledged["id"])
        assert (verdict["status"], verdict["version"]) == ("new", 1)
        dee.wait_for_rating(verdict["bot"], 1)
        assert list((arena.home / "serve-queue" / "uploads").iterdir()) == []
        # This one comes in time, and is tried out only after the deadline.
        with server.paused() as player:
            last = dee.send(GOOD + "# The second.").json
            family = [player, *player.children(recursive=True)]
            server.kill()
    wait_until(lambda: not any(map(alive, family)))  # They end with the server alone, too.
    ladder = rated(arena)
    assert ladder[: len(before)] == before and len(ladder) > len(before)

    configure(deadline=time.time())
    with Server(arena) as server:
        answer = server.caller(tokens["late"]).send()
        assert answer.status == 403 and "Uploads closed at" in answer.text
        assert server.browser(tokens["ann"]).form("/go-back", version=1).status == 403
        assert server.caller(tokens["dee"]).verdict(last["id"])["version"] == 2
        wait_until(lambda: arena.sql("SELECT 1 FROM tournament JOIN final USING (seed)"))
        player = server.player
        server.kill()
        player.kill()
    with Server(arena) as server:
        words = server.wait_for(r"This writes its results: arena (.*)\n")[1].split()
        stranger = server.caller()
        wait_until(lambda: "The contest is over" in stranger.get("/").text)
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
    assert statuses == [(x, "missing" if x == "late" else "played") for x in sorted(tokens)]


def test_the_ladder_goes_on_through_other_commands_and_failures_until_the_deadline(arena):
    arena.write("arena.toml", settings(top="samples = false", matches_per_version=60))
    tokens = invite(arena, "ann", "bob") | invite(arena, "--organiser")
    arena.run("submit", arena.write("lost.py", GOOD + "# Lost."), "--no-check")
    ((digest,),) = arena.sql("SELECT hash FROM version ORDER BY id DESC LIMIT 1")
    shutil.rmtree(arena.home / "snapshots" / digest)
    with Server(arena) as server:
        ann = server.caller(tokens["ann"])
        wait_for_status(server, tokens[None], "waits for 3 bots")
        server.player.kill()
        wait_for_status(server, tokens[None], "The playing process ended with status -9")
        alias = ann.upload()["bot"]
        arena.write("handed/posted.py")
        arena.run("import", "handed", "--workers", 1)
        wait_for_status(server, tokens[None], "The ladder leaves lost@1 out for now")
        assert "lost" not in ann.get("/me").text
        server.caller(tokens["bob"]).upload()
        ann.wait_for_rating("posted", 1)
        wait_for_status(server, tokens[None], "idle: the ranks are settled")
        playing = [server.player, *server.player.children()]
        assert {each.nice() for each in playing} == {min(19, os.nice(0) + 5)}
        first = ann.get("/api/matches", bot=alias)
        second = ann.get("/api/matches" + re.match("<(.*)>", first.headers["Link"])[1])
        pages = [row["id"] for row in first.json + second.json]
        assert len(first.json) == 50 and pages == [id for _, id, _ in rated(arena)][::-1]

        # A seed that was given away is never played on again.
        arena.run("reveal", 1, "--abandon")
        ann.wait_for_rating(alias, ann.upload(GOOD + "# The second.")["version"])
        assert arena.sql("SELECT count(*) FROM match WHERE tournament_id = 1") == [(len(pages),)]
    arena.run("retire", "lost")
    arena.run("submit", arena.write("lost.py", GOOD + "# Lost."), "--name", "found", "--no-check")
    arena.write("arena.toml", settings(top="samples = false", deadline=time.time() + 8))
    with Server(arena) as server:
        server.wait_for("The final is over")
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
            url = re.search(r"http://[\d.:]+", str(remarks))[0]
            sent = api.submit(arena.write("mine.py"), to=url)
            assert (sent.status, sent.version) == ("new", 1)
            wait_until(lambda: rated(arena))
            assert cluster.snapshots("one")
        thread.join()
    assert ended == ["The call was stopped, because its Arena was closed."]


def test_the_manuals_backup_of_a_running_home_can_be_served(arena, tmp_path_factory):
    page = (REPOSITORY / "docs" / "serve.md").read_text()
    steps = re.search(r"```sh\n(mkdir -m 700 backup.*?)```", page, re.DOTALL)[1]
    token, restored = invite(arena, "ann")["ann"], Command(tmp_path_factory.mktemp("restored"))
    for each in (arena, restored):
        each.write("arena.toml", settings(top="samples = false"))
    with Server(arena) as server:
        server.caller(token).upload()
        with server.paused():
            waiting = server.caller(token).send(GOOD + "# The second.").json
            subprocess.run(["sh", "-ec", steps], cwd=arena.folder, check=True)
    (arena.folder / "backup").rename(restored.home)
    assert restored.json("verify")["ok"]
    with Server(restored) as server:
        assert server.caller(token).verdict(waiting["id"])["version"] == 2


def test_an_upload_that_the_host_fails_on_is_kept_and_its_cause_is_the_organisers(arena):
    arena.write("arena.toml", settings(top="samples = false"))
    tokens = invite(arena, "ann") | invite(arena, "--organiser")
    snapshots = arena.home / "snapshots"
    with Server(arena) as server:
        snapshots.rename(arena.home / "aside")
        snapshots.write_text("in the way")
        verdict = server.caller(tokens["ann"]).upload()
        assert verdict["status"] == "untried" and "snapshots" not in verdict["reason"]
        assert str(snapshots) in server.caller(tokens[None]).get("/status").text
    snapshots.unlink()
    (arena.home / "aside").rename(snapshots)
    with Server(arena) as server:
        assert server.caller(tokens["ann"]).verdict(verdict["id"])["status"] == "new"


def test_an_untried_upload_is_kept_and_does_not_wait_for_ever_once_there_is_a_final(arena):
    token = invite(arena, "ann")["ann"]
    for name in ("miser", "collector", "challenger"):
        arena.run("retire", name)
    arena.write("arena.toml", settings(matches_per_version=1))
    with Server(arena) as server:
        with server.paused():
            id = server.caller(token).send().json["id"]
            kept = arena.home / "serve-queue" / "uploads" / id
            (kept / "bot.py").rename(kept / "mislaid.py")
        assert server.caller(token).verdict(id)["status"] == "untried"
    arena.write("arena.toml", settings(deadline=time.time()))
    for _ in range(2):
        with Server(arena) as server:
            server.wait_for("The final is over")
            outcome = server.caller(token).get(f"/api/submissions/{id}").json
        assert outcome["status"] == "untried" and "Tell the organiser" in outcome["reason"]
        assert (kept / "mislaid.py").exists()


def test_an_upload_in_time_plays_in_the_final_though_it_is_stored_after_the_deadline(arena):
    token = invite(arena, "ann")["ann"]
    for name in ("miser", "collector", "contrarian", "card_counter"):
        arena.run("retire", name)
    deadline = time.time() + 30
    arena.write("arena.toml", settings(deadline=deadline, matches_per_version=1))
    with Server(arena) as server, ThreadPoolExecutor() as threads:
        with closing(sqlite3.connect(arena.home / "arena.db", timeout=60)) as database:
            database.execute("BEGIN IMMEDIATE")
            sent = threads.submit(server.caller(token).send)
            time.sleep(deadline + 1 - time.time())
            assert not sent.done()
        assert sent.result().status == 202
        server.wait_for("The final is over")
    final = arena.json("tournaments")[-1]["id"]
    assert "ann" in [row["bot"] for row in arena.json("leaderboard", "--tournament", final)]
