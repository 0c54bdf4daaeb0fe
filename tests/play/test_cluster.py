"""A Dask cluster whose scheduler has no arena, and whose workers have a copy of their own."""

import gc
import logging
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import dask
import pytest
import yaml
from distributed import Client

import arena as arena_package
import arena_protocol
from arena import Arena, HostError, InvalidInput
from arena.bots.build import Builder
from arena.bots.read import read_files
from arena.bots.tryout import guest
from arena.errors import Unfit
from arena.model.match import Block, casual_spec
from arena.model.progress import Reporter
from arena.play.block import play_block
from arena.play.cluster import agent, runner
from arena.play.cluster.handshake import _source_hash, code_hash, installed_rules
from arena.play.runner import play_all, play_blocks
from arena.settings import Settings
from arena.store.home import Home
from arena.store.snapshots import SnapshotStore
from tests import needs
from tests.bots.compiled import PLAY_C, need
from tests.command import REPOSITORY, Command, wait_until
from tests.play.dask_cluster import DaskCluster, alive, without_arena, working_folder
from tests.plugged import TOY_GAMES, plug_in
from tests.store.children import Child
from tests.table import block, bots_python, log_of, stored

FIELD = ("collector", "random", "miser")
SHORT = {"seats": 3, "rounds": 1, "seed": "cluster", "repeats": 4}
SAYS_WHERE = """
import os, sys
from arena_protocol import run
print(os.getcwd(), "colorsys" in sys.modules)
import colorsys
run(lambda turn: turn.random.choice(turn.legal))
"""
NEVER_READY = "import time; time.sleep(600)"
NO_SPAWNER = 'case "$3" in *spawner*) echo "no Landlock here" >&2; exit 1;; esac\n'


@pytest.fixture(autouse=True)
def _await_every_worker(monkeypatch):
    monkeypatch.setattr(runner, "OPENING_SECONDS", 120)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    for package in (arena_package, arena_protocol):
        shutil.copytree(package.__path__[0], site / package.__name__)
    inherited = {key: text for key, text in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    return inherited | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(site)}


@pytest.fixture(scope="module")
def _scheduler(tmp_path_factory, environment):
    with DaskCluster(tmp_path_factory.mktemp("pair"), environment) as cluster:
        yield cluster


@pytest.fixture
def pair(_scheduler, environment):
    """Ann has two threads and the toy games. Bob has neither, and no other runtime."""
    if "ann" not in _scheduler.processes:
        with_toys = {"PYTHONPATH": f"{environment['PYTHONPATH']}:{TOY_GAMES}"}
        _scheduler.add_workers(threads=2, ann=with_toys)
    if "bob" not in _scheduler.processes:
        _scheduler.add_workers(bob={"PATH": str(_scheduler.folder)})
    yield _scheduler
    _scheduler.await_tidy(*{"ann", "bob"} & _scheduler.processes.keys())


@pytest.fixture
def said():
    return []


@pytest.fixture
def coordinate(pair, said, tmp_path):
    """Opens the cluster, with one table on each worker."""
    with ExitStack() as opened:

        def coordinate(config=None, **settings):
            progress = Reporter(lambda remark: said.append(remark.message))
            cluster = runner.Cluster(pair.address, Settings(**settings), tmp_path, progress)
            opened.enter_context(cluster)
            if config:
                cluster.require_game(config)
            cluster._most_tables = 1
            cluster.require_confinement()
            cluster._most_tables = None
            return cluster

        yield coordinate


@pytest.fixture
def where(tmp_path):
    return stored(tmp_path / "bots", {"bot.py": SAYS_WHERE}, "where")


def blocks_of(bot, count):
    return [block([bot] * 3, number=n, seed=str(n), rounds=1) for n in range(count)]


def ran_in(result):
    return Path(log_of(result.record["seats"][-1]).split()[0])


def worker_of(pair, result):
    return ran_in(result).relative_to(pair.folder).parts[0]


@pytest.mark.long
def test_workers_play_the_coordinators_program_and_need_no_compiler(coordinate, pair, tmp_path):
    need("c")
    says_where = "int main(void) { fputs(getcwd(0, 0), stderr); return play(); }"
    snapshot = read_files({"a.c": (PLAY_C + says_where).encode()}).snapshot
    store = SnapshotStore(tmp_path / "bots")
    with Builder("landlock", tmp_path, Reporter()) as builder:
        store.keep(snapshot, built := builder.build(snapshot))
    played = list(play_all(coordinate(), blocks_of(guest(store, "a", snapshot), 2)))
    assert {worker_of(pair, result) for _, (result,) in played} == {"ann", "bob"}
    assert not any(seat.fault for _, (result,) in played for seat in result.seats)
    for name in ("ann", "bob"):
        assert {*map(os.path.basename, pair.snapshots(name))} == {
            snapshot.hash,
            built.snapshot.hash,
        }


def results(arena):
    """Every record in schedule order, less its timings."""
    with closing(Home(arena.home)) as home:
        matches = home.store.matches
        ids = [id for (id,) in arena.sql("SELECT id FROM match ORDER BY position")]
        records = [matches.record(matches.find(id)) for id in ids]
    for record in records:
        for move in record["rounds"][0]["moves"]:
            del move["ms"]
    return records


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    arena = Command(tmp_path_factory.mktemp("local"))
    Arena(arena.home).tournament(*FIELD, **SHORT, workers=1)
    assert arena.stored_matches() == 12
    return results(arena)


def sleeping_bots(cluster):
    helpers = (each for name in ("ann", "bob") for each in cluster.helpers(name))
    return [each for each in helpers if "snapshots" in working_folder(each)]


@pytest.mark.long
def test_results_equal_a_local_run_and_nothing_is_sent_twice_or_left(arena, pair, local, capfd):
    level, threads = logging.getLogger("distributed").level, set(threading.enumerate())
    with Client(pair.address, set_as_default=False) as client:
        before = {task["key"] for task in client.get_task_stream()}
        Arena(arena.home).tournament(*FIELD, **SHORT, cluster=pair.address)
        tasks = [task for task in client.get_task_stream() if task["key"] not in before]
    assert results(arena) == local
    shipped = Counter(task["worker"] for task in tasks if task["key"].startswith("arena_snapshot"))
    assert list(shipped.values()) == [len(FIELD)] * 2
    assert sum(task["key"].startswith("arena_block") for task in tasks) == 4
    assert capfd.readouterr() == ("", "")
    assert logging.getLogger("distributed").level == level and logging.root.manager.disable == 0
    wait_until(lambda: all("(run)" not in t.name for t in set(threading.enumerate()) - threads))


@pytest.mark.long
def test_two_coordinators_share_a_cluster_and_ctrl_c_stops_only_one(arena, pair, monkeypatch):
    monkeypatch.setattr(
        runner, "OPENING_SECONDS", 0
    )  # A worker may be full of the first one's bots.
    Arena(arena.home).submit(arena.write("sleeper.py", NEVER_READY), no_check=True)
    words = "sleeper", "random", "miser", "--seats", 3, "--set", "start_ms=600000", "--workers", 1
    with arena.start("tournament", *words, "--cluster", pair.address) as process:
        try:
            wait_until(lambda: sleeping_bots(pair))

            def interrupt(progress):
                if progress.done == 0:
                    process.send_signal(signal.SIGINT)

            other = Arena(arena.folder / "other")
            flags = {"cluster": pair.address, "workers": 1, "unsafe_no_sandbox": True}
            other.tournament(*FIELD, rounds=1, repeats=1, **flags, progress=interrupt)
            said = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode == 130 and said.endswith("--resume` continues it.\n"), said
    assert "distributed" not in said and "Traceback" not in said
    assert len(other.matches()) == 3 and other.replay()["sandbox"] == "none"


@pytest.mark.long
def test_a_killed_coordinator_leaves_nothing_on_the_workers(pair, tmp_path):
    sleeper = stored(tmp_path, {"bot.py": NEVER_READY})

    def coordinate():
        with runner.Cluster(pair.address, Settings(), tmp_path, Reporter(), 1) as cluster:
            cluster.require_confinement()
            list(play_all(cluster, [block([sleeper] * 3, start_ms=600_000)]))

    coordinator = Child(coordinate)
    try:
        wait_until(lambda: sleeping_bots(pair))
        assert pair.snapshots("ann") + pair.snapshots("bob")
    finally:
        os.kill(coordinator.pid, signal.SIGKILL)
    assert coordinator.result() == signal.SIGKILL
    pair.await_tidy("ann", "bob")


@pytest.mark.long
def test_workers_preload_play_fast_and_get_swept_snapshots_again(coordinate, pair, where, sandbox):
    where = replace(where, program=replace(where.program, imports=("colorsys",)))
    cluster, (separate,) = coordinate(preload=("colorsys",)), blocks_of(where, 1)
    both = separate, replace(separate, number=1, fast=True)
    for each, (played,) in play_all(cluster, both):
        assert played.line == play_block(sandbox, separate)[0].line
        assert played.record.get("fast", False) == each.fast
        assert log_of(played.record["seats"][0]).endswith(" True\n")
        assert ran_in(played).is_relative_to(pair.folder)
        assert ran_in(played).name == where.player["hash"]
    with Client(pair.address, set_as_default=False) as client:  # Tasks do not pile up.
        tasks = partial(client.run_on_scheduler, lambda dask_scheduler: list(dask_scheduler.tasks))
        wait_until(lambda: not any(key.startswith("arena_block") for key in tasks()), 30)
    for folder in pair.snapshots("ann") + pair.snapshots("bob"):
        shutil.rmtree(folder)
    retries = []
    ((_, (played,)),) = play_blocks(cluster, [separate], lambda _, why: retries.append(str(why)))
    assert "was deleted or altered" in retries[0] and not any(seat.fault for seat in played.seats)


@pytest.mark.long
def test_a_worker_without_a_bots_package_plays_only_the_other_bots(coordinate, pair, said, where):
    _, site = bots_python(pair.folder / "bob" / "wise-env", wisdom="")
    bots_python(pair.folder / "ann" / "wise-env")
    (site / "wisdom-1.0.dist-info").mkdir()
    (site / "wisdom-1.0.dist-info" / "METADATA").write_text("Name: wisdom\nVersion: 1.0\n")
    cluster = coordinate(python="wise-env")  # Each worker looks in its own folder.
    assert re.search("may play differently on .*: wisdom .*missing", "\n".join(said))

    def needing(package):
        return replace(where, player=where.player | {"bot": package}, software={package: ""})

    ((_, refusal),) = play_blocks(cluster, blocks_of(needing("folly"), 1))
    assert isinstance(refusal, Unfit) and re.match("on worker .*folly had folly", str(refusal))
    for bot, workers in ((needing("wisdom"), {"bob"}), (where, {"ann", "bob"})):
        played = [result for _, (result,) in play_all(cluster, blocks_of(bot, 3))]
        assert {worker_of(pair, result) for result in played} == workers
    assert len(re.findall(r"Worker ann \S+ will not play wisdom: ", "\n".join(said))) == 1
    assert not any("left out" in line for line in said)

    needs.program("perl")
    cluster.require_runtime("perl", "script@1")
    assert re.match(r"Worker bob \S+ is left out. It has no perl .* script@1 needs", said[-1])


@pytest.mark.long
def test_only_workers_with_the_arena_and_the_game_play(coordinate, pair, said, where, monkeypatch):
    def faulty(bug):
        config = Settings().config("faulty", options={"bug": bug})
        return Block(0, config, (casual_spec("seed", [where, where]),))

    plug_in(monkeypatch)
    pair.add_workers(bare=without_arena(pair.folder))
    try:
        cluster = coordinate(faulty("none").config)
    finally:
        pair.kill("bare")
    causes = dict(re.findall(r"Worker (\w+) \S+ is left out\. (.*)", "\n".join(said)))
    assert causes.keys() == {"bare", "bob"} and "lacks arena" in causes["bare"]
    assert re.match("It lacks the game faulty.*Install toy.games 1.0", causes["bob"])
    ((_, (played,)),) = play_all(cluster, [faulty("none")])
    assert worker_of(pair, played) == "ann"
    with pytest.raises(HostError, match=r"(?s)game is at fault.*ZeroDivisionError\(.planted"):
        list(play_all(cluster, [faulty("raises")]))


@pytest.mark.long
def test_with_no_usable_worker_nothing_is_stored(arena, pair):
    python = pair.folder / "ann" / "odd-env" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\n{NO_SPAWNER}unset PWD\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    arena.write("arena.toml", 'python = "odd-env"')
    said = arena.refused("tournament", *FIELD, "--cluster", pair.address, "--workers", 1)
    assert "is left out. It lacks the settings' python, 'odd-env'." in said
    assert "is left out. Bots cannot be confined" in said
    assert f"Error: No worker of {pair.address} can play" in said
    assert arena.sql("SELECT * FROM tournament") == []


@pytest.mark.long
def test_a_frozen_agent_is_replaced(coordinate, pair, where):
    def allow_silence(seconds):
        client.run(exec, f"from arena.play.cluster import relay; relay.FROZEN_SECONDS = {seconds}")

    cluster = coordinate()
    needs.program("perl")
    cluster.require_runtime("perl", "script@1")  # That leaves ann alone.
    frozen, *_ = helpers = pair.helpers("ann")
    assert "arena.play.cluster.agent" in frozen.cmdline()
    with Client(pair.address, set_as_default=False) as client:
        frozen.suspend()
        allow_silence(0.2)
        try:
            wait_until(lambda: not any(map(alive, helpers)), 30)
        finally:
            allow_silence(30)
    retries = []
    ((_, (played,)),) = play_blocks(cluster, blocks_of(where, 1), lambda _, e: retries.append(e))
    assert "its arena process died or froze" in str(retries[0]) and worker_of(pair, played) == "ann"


@pytest.mark.long
def test_workers_die_and_join(coordinate, pair, said, where, tmp_path, monkeypatch):
    cluster, sleeper = coordinate(), stored(tmp_path, {"bot.py": NEVER_READY})
    for number in range(2):
        cluster.submit(block([sleeper] * 3, number=number, start_ms=600_000))
    wait_until(lambda: len(sleeping_bots(pair)) == 6)
    helpers, lost = pair.helpers("ann") + pair.helpers("bob"), []
    for name in ("ann", "bob"):
        pair.kill(name)
    while len(lost) < 2:
        lost += cluster.collect()
    assert sorted(str(failure).split()[1] for _, failure in lost) == ["ann", "bob"]
    wait_until(lambda: not any(map(alive, helpers)), 30)
    assert pair.snapshots("ann") + pair.snapshots("bob") == []

    monkeypatch.setattr(runner, "PATIENCE_SECONDS", 0)
    with pytest.raises(HostError, match="The cluster has had no usable worker"):
        wait_until(cluster.collect)
    monkeypatch.setattr(runner, "PATIENCE_SECONDS", 120)
    joining = threading.Thread(target=pair.add_workers, kwargs={"cat": {}})
    joining.start()
    try:
        ((_, (played,)),) = play_all(cluster, blocks_of(where, 1))
    finally:
        joining.join()
        pair.kill("cat")
    assert worker_of(pair, played) == "cat"
    assert "No worker is left. Waiting up to 120 s for one." in said


@pytest.mark.long
def test_the_manuals_tls_recipe_and_a_lost_scheduler(arena, tmp_path, environment, local):
    needs.program("openssl")
    manual = (REPOSITORY / "docs" / "tournaments.md").read_text()
    (recipe,) = re.findall(r"```sh\n(openssl .*?)```", manual, re.DOTALL)
    (config,) = re.findall(r"```yaml\n(distributed:.*?)```", manual, re.DOTALL)
    subprocess.run(recipe, shell=True, cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "tls.yaml").write_text(config := config.replace("/etc/arena", str(tmp_path)))
    secured, api, helpers = {"DASK_CONFIG": str(tmp_path / "tls.yaml")}, Arena(arena.home), []

    def lose_the_scheduler(progress):
        if progress.done and not helpers:
            helpers.extend(cluster.helpers("ann"))
            cluster.kill("scheduler")

    with DaskCluster(tmp_path, environment | secured, "--protocol", "tls") as cluster:
        cluster.add_workers(ann={})
        assert cluster.address.startswith("tls://")
        with pytest.raises(HostError, match="TLS settings"):
            api.tournament(*FIELD, **SHORT, cluster=cluster.address)
        gc.collect()  # A client that was left open would warn now.
        tls = dask.config.merge(dask.config.config, yaml.safe_load(config))
        with dask.config.set(tls), pytest.raises(HostError, match="Lost the Dask scheduler at"):
            api.tournament(*FIELD, **SHORT, cluster=cluster.address, progress=lose_the_scheduler)
        wait_until(lambda: not any(map(alive, helpers)), 30)
    assert 0 < arena.stored_matches() < 12
    api.tournament(resume=True, workers=1)
    assert results(arena) == local


@pytest.mark.parametrize(
    ("theirs", "refusal"),
    [
        ({"version": "0.9"}, r"It has arena \S+, and the coordinator has 0\.9"),
        ({"code": "edited"}, r"Its copy of arena \S+ has other code"),
        ({"rules": {"package": "toy-games 1.1"}}, "faulty from toy.games 1.0, and the coordinator"),
        ({"rules": {"code": "edited"}}, "Its copy of the game faulty .* other code"),
    ],
)
def test_an_agent_refuses_a_coordinator_with_other_code(tmp_path, monkeypatch, theirs, refusal):
    plug_in(monkeypatch)
    rules = installed_rules("faulty", 1) | theirs.get("rules", {})
    ours = {"version": arena_package.__version__, "code": code_hash()}
    with pytest.raises(HostError, match=refusal):
        agent._admit(ours | theirs | {"rules": rules}, tmp_path, 1)


def test_any_edit_of_a_game_changes_its_hash_but_its_place_does_not(tmp_path):
    def hash_of(name, addition):
        shutil.copytree(TOY_GAMES / "toy_games", tmp_path / name)
        with (tmp_path / name / "faulty.py").open("a") as source:
            source.write(addition)
        return _source_hash([tmp_path / name])

    assert hash_of("one", "") == hash_of("other", "") != hash_of("edited", "HOUSE_RULE = 1\n")


@pytest.mark.parametrize("address", ["", "127.0.0.1", "127.0.0.1:port"])
def test_a_malformed_address(tmp_path, address):
    with pytest.raises(InvalidInput, match="tcp://HOST:PORT"):
        Arena(tmp_path / "home").tournament(cluster=address)
    assert not (tmp_path / "home").exists()


def test_an_unreachable_scheduler_and_a_missing_extra(tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(HostError, match=f"scheduler at {address}: Connection refused"):
            Arena(tmp_path / "home").tournament(cluster=address)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(HostError, match=r"--cluster needs the cluster extra.*distributed"):
            Arena(tmp_path / "home").tournament(cluster=address)
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("address", ["192.0.2.1:8786", "tcp://dask.invalid:8786"])
def test_nothing_leaves_the_machine_without_tls_unless_asked(tmp_path, monkeypatch, address):
    tried = []

    def refuse(place, _):
        tried.append(place)
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "create_connection", refuse)
    arena = Arena(tmp_path / "home")
    play = partial(arena.tournament, *FIELD, cluster=address, **SHORT)
    for call in (play, partial(arena.compare, "miser", "collector", cluster=address)):
        with pytest.raises(InvalidInput, match="--insecure"):
            call()
        assert not tried
        with pytest.raises(HostError, match="Cannot reach"):
            call(insecure=True)
        tried.clear()


def test_a_worker_elsewhere_is_left_out_though_its_scheduler_is_here(coordinate, said, monkeypatch):
    listed = runner.DaskConnection.workers

    def with_a_stranger(dask):
        return listed(dask) | {runner.Worker("tcp://192.0.2.1:9000", "far", 1, "")}

    monkeypatch.setattr(runner.DaskConnection, "workers", with_a_stranger)
    assert coordinate().capacity == 2
    assert any(re.match("Worker far .* left out.* no TLS", line) for line in said)
