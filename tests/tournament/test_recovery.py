import json
import select
import shlex
import shutil
import socket
import subprocess
from dataclasses import replace

import psutil
import pytest

from arena.errors import (
    ArenaError,
    HostFailure,
)
from arena.model.progress import Reporter
from arena.play.pool import Pool
from arena.play.runner import play_blocks
from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SandboxSpec
from arena.store.home import Home
from arena.tournament.run import Run
from tests import needs
from tests.command import Command, wait_until
from tests.conftest import PLAYED
from tests.table import block, misbehaving
from tests.tournament.kills import WAYS, history, kill


@pytest.fixture
def unbroken(_played_home, tmp_path_factory):
    """What `PLAYED` gives when one worker plays it undisturbed."""
    arena = Command(tmp_path_factory.mktemp("unbroken"))
    shutil.copytree(_played_home, arena.home)
    return arena.json("leaderboard"), history(arena)


def start_and_wait(arena, *words):
    before = arena.stored_matches()
    process = arena.start(*words, start_new_session=True)
    wait_until(lambda: arena.stored_matches() > before or process.poll() is not None)
    return process


@pytest.mark.long
def test_a_tournament_interrupted_and_then_killed_ends_as_an_unbroken_one(arena, unbroken):
    kill_and_resume(arena, (*PLAYED, "--workers", 1), ["ctrl-c", "sigkill"], 2, unbroken)


@pytest.mark.long
def test_a_tournament_killed_in_every_way_ends_as_an_unbroken_one(arena, tmp_path_factory):
    words = "tournament", "--rounds", 1, "--repeats", 3, "--seed", "unbroken"
    other = Command(tmp_path_factory.mktemp("unbroken"))
    kill_and_resume(arena, words, WAYS, 3, (other.json(*words, "--workers", 1), history(other)))


def kill_and_resume(arena, words, ways, workers, unbroken):
    for way in ways:
        process = start_and_wait(arena, *words)
        said = kill(arena, process, way)
        if way in ("ctrl-c", "sigterm"):
            assert process.returncode == {"ctrl-c": 130, "sigterm": 143}[way]
            assert "--resume" in said and "Traceback" not in said
        words = "tournament", "--resume", "--workers", workers
    arena.run("submit", arena.write("miser.py"), "--replace", "--no-check")
    arena.run("retire", "collector")
    assert "is unfinished" in arena.refused("reveal")
    table = arena.json("tournament", "--resume")
    assert (table, history(arena)) == unbroken
    assert "no unfinished tournament" in arena.refused("tournament", "--resume")
    arena.run("verify")


@pytest.mark.long
def test_dead_workers_and_spawners_cost_no_bot_anything(arena, unbroken):
    process = start_and_wait(arena, *PLAYED, "--json", "--workers", 2)
    first, second = psutil.Process(process.pid).children()
    wait_until(second.children)
    second.children()[0].kill()
    first.kill()
    table, said = process.communicate()
    assert (json.loads(table), history(arena)) == unbroken
    assert "a worker died" in said and "will be replayed" in said
    assert len(arena.json("tournaments")[0]["host_failures"]) == 2


@pytest.mark.long
def test_the_home_can_be_used_during_a_tournament_but_not_by_a_second(arena):
    process = start_and_wait(arena, "tournament", "--time", "1h", "--workers", 1)
    try:
        assert "Another tournament is running" in arena.refused("tournament")
        assert arena.json("leaderboard")
        assert "Enrolled mine@1" in arena.run("submit", arena.write("mine.py")).stdout
        arena.run("verify")
        assert process.poll() is None
    finally:
        kill(arena, process, "sigterm")
    said = arena.run("tournament", "mine", "miser", "random", "--repeats", 1).stderr
    assert "Tournament 1 is unfinished" in said
    assert arena.json("reveal", 1, "--abandon")["seed"]
    assert [each["finished"] for each in arena.json("tournaments")] == [True, True]
    arena.run("verify")


@pytest.mark.long
def test_a_full_disk_loses_nothing(arena, unbroken):
    private = [needs.program("unshare"), "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*private, "true"], check=False).returncode:
        needs.missing("this machine allows no user namespaces, and so no small disk")
    shutil.move(arena.home, arena.folder / "new")
    arena.home.mkdir()
    script = (
        "mount -t tmpfs -o size=600k small .arena && cp -r new/. .arena && "
        f"{shlex.join(arena.command(*PLAYED))}; echo status $?; cp -r .arena full"
    )
    done = subprocess.run(
        [*private, script], cwd=arena.folder, env=arena.env, capture_output=True, text=True
    )
    assert done.stdout == "status 1\n" and "the disk is full" in done.stderr, done.stderr
    assert "Traceback" not in done.stderr
    shutil.copytree(arena.folder / "full", arena.home, dirs_exist_ok=True)
    assert 0 < arena.stored_matches() < len(unbroken[1])
    assert (arena.json("tournament", "--resume"), history(arena)) == unbroken


def test_a_block_that_the_host_cannot_start_fails_three_times_and_the_rest_go_on(tmp_path):
    good = misbehaving()
    lost = replace(good, program=replace(good.program, folder=str(tmp_path / "gone")))
    blocks = [block([good, good, seat], number=n, rounds=1) for n, seat in enumerate([lost, good])]
    retries = []
    with Pool(SandboxSpec(), 1, None) as pool:
        ended = play_blocks(pool, blocks, lambda failed, _: retries.append(failed.number))
        (_, failure), (_, matches) = sorted(ended, key=lambda outcome: outcome[0].number)
    assert retries == [0, 0] and isinstance(failure, HostFailure)
    assert not any(seat.fault for seat in matches[0].seats)


@pytest.mark.parametrize(("lose", "hopeless"), [("random", False), ("", True)])
@pytest.mark.long
def test_blocks_set_aside_are_not_rated_and_can_be_resumed(played, lose, hopeless):
    # Undo the last blocks, as if the tournament had been interrupted there.
    first_undone = 4 if hopeless else 11
    for table in ("result", "record", "match"):
        played.sql(f"DELETE FROM {table} WHERE position % (1 << 36) >= ?", first_undone << 3)
    played.sql("UPDATE block SET done = 0 WHERE number >= ?", first_undone)
    played.sql("UPDATE tournament SET digest = NULL")
    home = Home(played.home)
    run, warnings = Run(home, home.store.tournaments.get(1)), []
    reporter = Reporter(lambda progress: warnings.append(progress.message))
    for version, contender in run.contenders.items():
        if lose in contender.player["bot"]:
            gone = replace(contender.program, folder=str(played.folder / "gone"))
            run.contenders[version] = replace(contender, program=gone)
    try:
        with Pool(SandboxSpec(), 1, None) as pool:
            if hopeless:
                with pytest.raises(ArenaError, match="Every block is failing"):
                    run.play(pool, reporter)
            else:
                run.play(pool, reporter)
    finally:
        home.close()
    assert len(run.set_aside) == sum("is set aside" in text for text in warnings) > 0
    assert played.sql("SELECT count(*) FROM result WHERE fault IS NOT NULL") == [(0,)]
    assert sum(row["matches"] for row in played.json("tournament", "--resume")) == 4 * 60


@pytest.mark.long
def test_a_restored_database_is_not_shown_another_ones_cached_table(arena):
    backup = (arena.home / "arena.db").read_bytes()
    words = "tournament", "miser", "random", "collector", "--rounds", 1, "--repeats", 3
    first = arena.json(*words, "--seed", 1)
    (arena.home / "arena.db").write_bytes(backup)
    assert arena.json(*words, "--seed", 2) != first


def test_a_tournament_is_not_resumed_under_other_rules(played):
    played.sql("UPDATE tournament SET digest = NULL")
    played.sql("UPDATE ladder SET rules_version = 0")
    assert "Startups rules 0 are not installed" in played.refused("tournament", "--resume")


def test_a_spawner_killed_just_after_a_fork_is_seen_to_be_dead():
    """Its child, still waiting to hear which bot it is, must not keep the channel open."""
    ours, theirs = socket.socketpair()
    with Sandbox(SandboxSpec()) as sandbox, ours, theirs:
        spawner = sandbox._spawner()
        spawner.fork([theirs.fileno()] * 4)
        spawner._process.kill()
        assert select.select([spawner._channel], [], [], 10)[0]
        with pytest.raises(HostFailure, match="the spawner died"):
            spawner.fork([theirs.fileno()] * 4)
