import json
import select
import shlex
import shutil
import subprocess
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from arena import Arena
from arena.errors import ArenaError, HostFailure, InvalidInput, NotFound
from arena.model.history import serial_of
from arena.model.progress import Reporter
from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SandboxSpec
from arena.store.home import Home
from arena.tournament import run as running
from tests.command import Command, wait_until
from tests.store.children import need_namespaces
from tests.table import OwnRunner
from tests.tournament.kills import WAYS, history, kill

pytestmark = pytest.mark.usefixtures("shared_sandbox")
BOTS = "miser", "random", "collector"
SHORT = "tournament", *BOTS, "--rounds", 1, "--repeats", 16, "--seed", "unbroken"


@pytest.fixture(scope="module")
def unbroken(_new_home, tmp_path_factory):
    """What `SHORT` gives when one worker plays it undisturbed."""
    arena = Command(tmp_path_factory.mktemp("unbroken"))
    shutil.copytree(_new_home, arena.home)
    return arena.json(*SHORT, "--workers", 1), history(arena)


def start_and_wait(arena, *words):
    before = arena.stored_matches()
    process = arena.start(*words, start_new_session=True)
    wait_until(lambda: arena.stored_matches() > before or process.poll() is not None)
    return process


@pytest.mark.long
def test_a_tournament_killed_in_every_way_ends_as_an_unbroken_one(arena, unbroken):
    words = *SHORT, "--workers", 2
    for way in WAYS:
        process = start_and_wait(arena, *words)
        said = kill(arena, process, way)
        if way in ("ctrl-c", "sigterm"):
            assert process.returncode == {"ctrl-c": 130, "sigterm": 143}[way]
            assert "--resume" in said and "Traceback" not in said
        words = "tournament", "--resume", "--workers", 1
    home = Arena(arena.home)
    home.submit(arena.write("miser.py"), replace=True, no_check=True)
    home.retire("collector")
    with pytest.raises(InvalidInput, match="is unfinished"):
        home.reveal()
    table = [row | {"waiting": 2 if row["bot"] == "miser" else None} for row in unbroken[0]]
    assert (arena.json("tournament", "--resume"), history(arena)) == (table, unbroken[1])
    with pytest.raises(NotFound, match="no unfinished tournament"):
        home.tournament(resume=True)
    assert home.verify().ok


@pytest.mark.long
def test_dead_workers_and_spawners_cost_no_bot_anything(arena, unbroken):
    process = start_and_wait(arena, *SHORT, "--json", "--workers", 2)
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
    def meanwhile(progress):
        if progress.done:
            assert "Another tournament is running" in arena.refused("tournament")
            assert arena.json("leaderboard")
            assert "mine@1" in arena.run("submit", arena.write("mine.py"), "--no-check").stdout
            arena.run("verify")
            raise KeyboardInterrupt

    home, said = Arena(arena.home), []
    with pytest.raises(KeyboardInterrupt):
        home.tournament(*BOTS, time="1h", rounds=1, progress=meanwhile)
    home.tournament("mine", "miser", "random", repeats=1, rounds=1, progress=said.append)
    assert any("Tournament 1 is unfinished" in str(each) for each in said)
    assert arena.json("reveal", 1, "--abandon")["seed"]
    assert [each.finished for each in home.tournaments()] == [True, True]
    assert home.verify().ok


@pytest.mark.long
def test_a_full_disk_loses_nothing(arena, unbroken):
    need_namespaces()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    shutil.move(arena.home, arena.folder / "new")
    arena.home.mkdir()
    script = (
        "mount -t tmpfs -o size=$(($(du -sk new | cut -f1) + 300))k small .arena && "
        f"cp -r new/. .arena && {shlex.join(arena.command(*SHORT, '--workers', 1))}; "
        "echo status $?; cp -r .arena full"
    )
    done = subprocess.run(
        [*private, script], cwd=arena.folder, env=arena.env, capture_output=True, text=True
    )
    assert done.stdout == "status 1\n" and "the disk is full" in done.stderr, done.stderr
    assert "Traceback" not in done.stderr
    shutil.copytree(arena.folder / "full", arena.home, dirs_exist_ok=True)
    assert 0 < arena.stored_matches() < len(unbroken[1])
    assert (arena.json("tournament", "--resume"), history(arena)) == unbroken


def test_blocks_that_the_host_cannot_start_are_set_aside_unrated_and_resumed(
    played, sandbox, monkeypatch
):
    def play_without(bot):
        said = []
        with closing(Home(played.home)) as home:
            run = running.Run(home, home.store.tournaments.get(1))
            for version, contender in run.contenders.items():
                if contender.player["bot"] == bot:
                    gone = replace(contender.program, folder=str(played.folder / "gone"))
                    run.contenders[version] = replace(contender, program=gone)
            run.play(pool, Reporter(lambda progress: said.append(progress.message)))
        return list(run.set_aside), "\n".join(said)

    # Undo a block without `random` and one with it, as if the tournament had been interrupted.
    ((random,),) = played.sql(
        "SELECT version.id FROM version JOIN bot ON bot.id = bot_id WHERE name = 'random'"
    )
    blocks = played.sql("SELECT number, versions FROM block")
    undone = {random in json.loads(versions): number for number, versions in blocks}
    for number in undone.values():
        span = serial_of(1, number, 0), serial_of(1, number, 7)
        for table in ("result", "record", "match"):
            played.sql(f"DELETE FROM {table} WHERE position BETWEEN ? AND ?", *span)
        played.sql("UPDATE block SET done = 0 WHERE number = ?", number)
    played.sql("UPDATE tournament SET digest = NULL")
    pool = OwnRunner(sandbox)
    set_aside, said = play_without("random")
    assert set_aside == [undone[True]] and played.stored_matches() == 56
    assert (said.count("will be replayed"), said.count("3 times, and is set aside")) == (2, 1)
    monkeypatch.setattr(running, "_HOPELESS_AFTER", 1)
    with pytest.raises(ArenaError, match="Every block is failing"):
        play_without("random")
    assert play_without("nobody")[0] == []
    assert played.sql("SELECT count(*) FROM result WHERE fault IS NOT NULL") == [(0,)]
    assert sum(row.matches for row in Arena(played.home).leaderboard()) == 4 * 60


def test_a_restored_database_is_not_shown_another_ones_cached_table(played):
    first = Arena(played.home).leaderboard()
    played.sql("UPDATE result SET rank = 5 - rank")  # As many matches, from another seed.
    played.sql("UPDATE tournament SET seed_hash = 'another'")
    assert Arena(played.home).leaderboard() != first


def test_a_tournament_is_not_resumed_under_other_rules(played):
    played.sql("UPDATE tournament SET digest = NULL")
    played.sql("UPDATE ladder SET rules_version = 0")
    with pytest.raises(NotFound, match="Startups rules 0 are not installed"):
        Arena(played.home).tournament(resume=True)


def test_a_spawner_killed_just_after_a_fork_is_seen_to_be_dead():
    """Its child, still waiting to hear which bot it is, must not keep the channel open."""
    with Sandbox(SandboxSpec()) as sandbox:
        spawner = sandbox._spawner()
        spawner.fork_ahead(1)
        spawner._process.kill()
        assert select.select([spawner._channel], [], [], 10)[0]
        with pytest.raises(HostFailure, match="the spawner died"):
            spawner.fork_ahead(2)
