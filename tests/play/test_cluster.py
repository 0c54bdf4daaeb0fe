"""`arena tournament --cluster`, on a scheduler that has no arena installed."""

import json
import logging
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest
from distributed import Client

import arena as arena_package
import arena_protocol
from arena.model.packing import unpack_record
from arena.model.progress import Reporter
from arena.play.cluster.runner import Cluster
from arena.play.runner import play_all
from arena.settings import Settings
from arena.store.home import Home
from tests import needs
from tests.command import FIRST_MOVE_BOT, REPOSITORY, Command, wait_until
from tests.play.dask_cluster import DaskCluster, alive, without_arena, working_folder
from tests.plugged import TOY_GAMES
from tests.table import block, bots_python, log_of, stored

FIELD = ("where", "random", "miser")
SHORT = ("tournament", *FIELD, "--seats", 3, "--rounds", 1, "--seed", "cluster", "--repeats", 10)
SAYS_WHERE = """
    import os, sys, time
    from arena_protocol import run

    print(os.getcwd(), file=sys.stderr)
    time.sleep(0.1)  # So that there is a midway at which to break things.
    run(lambda turn: turn.legal[0])
"""
NO_SPAWNER = 'case "$3" in *spawner*) echo "no Landlock here" >&2; exit 1;; esac\n'
AWAIT_ALL = "from arena.play.cluster import runner; runner.OPENING_SECONDS = 120"
NEVER_READY = "import time; time.sleep(600)"


def install(folder):
    """A copy of the arena, as another machine would have, and the environment that uses it."""
    for package in (arena_package, arena_protocol):
        shutil.copytree(package.__path__[0], folder / package.__name__)
    shutil.copytree(REPOSITORY / "sample_bots", folder / "arena_sample_bots")
    return {"PYTHONPATH": str(folder)}


def patched(arena, statement):
    """Make the command run this statement first."""
    program = f"{statement}\nfrom arena.cli import main\nmain()"
    arena.command = lambda *words: [sys.executable, "-P", "-c", program, *map(str, words)]


def results(arena):
    """Every record in schedule order, less its timings and logs."""
    with closing(Home(arena.home)) as home:
        matches = home.store.matches
        ids = [id for (id,) in arena.sql("SELECT id FROM match ORDER BY position")]
        records = [matches.record(matches.find(id)) for id in ids]
    for record in records:
        for seat in record["seats"]:
            del seat["stderr"]
        for move in record["rounds"][0]["moves"]:
            del move["ms"]
    return records


def read_until(process, text):
    seen = ""
    while text not in seen:
        line = process.stderr.readline()
        assert line, seen
        seen += line
    return seen


def finish(process, status=0):
    with process:
        stderr = process.stderr.read()
    assert process.returncode == status, stderr
    assert "Traceback" not in stderr
    return stderr


@pytest.fixture(scope="module")
def environments(tmp_path_factory):
    """The coordinator's and the workers'."""
    inherited = {key: text for key, text in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    inherited["OPENBLAS_NUM_THREADS"] = "1"
    return [inherited | install(tmp_path_factory.mktemp("site")) for _ in range(2)]


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory):
    arena = Command(tmp_path_factory.mktemp("enrolled"))
    arena.write("script/bot.toml", 'run = ["perl", "bot.pl"]')
    arena.write("script/bot.pl", "exit 3;")
    bots = arena.write("where.py", SAYS_WHERE), arena.write("sleeper.py", NEVER_READY), "script"
    needs.program("perl")
    arena.run("submit", *bots, "--no-check")
    return arena.home


@pytest.fixture(scope="module")
def coordinators(tmp_path_factory, enrolled, environments):
    def make():
        arena = Command(tmp_path_factory.mktemp("coordinator"))
        shutil.copytree(enrolled, arena.home)
        arena.env["PYTHONPATH"] = environments[0]["PYTHONPATH"]
        return arena

    return make


@pytest.fixture
def arena(coordinators):
    return coordinators()


@pytest.fixture(scope="module")
def local(coordinators):
    arena = coordinators()
    arena.run(*SHORT, "--workers", 3)
    assert arena.stored_matches() == 30
    return results(arena)


@pytest.fixture(scope="module")
def pair(tmp_path_factory, environments):
    with DaskCluster(tmp_path_factory.mktemp("pair"), environments[1]) as cluster:
        cluster.add_workers(threads=2, ann={})
        cluster.add_workers(bob={})
        yield cluster


@pytest.fixture
def empty(tmp_path, environments):
    with DaskCluster(tmp_path, environments[1]) as cluster:
        yield cluster


def start_sleeping(arena, cluster, *flags):
    """Start a tournament whose first block would take ten minutes, and wait for its bots."""
    bots = "sleeper", "random", "miser", "--seats", 3, "--set", "start_ms=600000"
    process = arena.start("tournament", *bots, "--cluster", cluster.address, *flags)
    read_until(process, "Seed hash")

    def busy():
        return [
            name
            for name in cluster.processes
            if any("snapshots" in working_folder(each) for each in cluster.helpers(name))
        ]

    wait_until(busy)
    return process, busy()[0]


@pytest.mark.long
def test_results_equal_a_local_run_and_each_snapshot_travels_once(arena, pair, local):
    patched(arena, AWAIT_ALL)
    with Client(pair.address, set_as_default=False) as client:
        before = {task["key"] for task in client.get_task_stream()}
        done = arena.run(*SHORT, "--json", "--cluster", pair.address)
        tasks = [task for task in client.get_task_stream() if task["key"] not in before]
    assert results(arena) == local
    assert {row["bot"] for row in json.loads(done.stdout)} >= set(FIELD)
    assert "distributed" not in done.stderr
    shipped = Counter(task["worker"] for task in tasks if task["key"].startswith("arena_snapshot"))
    assert list(shipped.values()) == [len(FIELD)] * 2
    assert sum(task["key"].startswith("arena_block") for task in tasks) == 10
    record = arena.json("replay")
    (seat,) = (seat for seat in record["seats"] if seat["bot"] == "where")
    ran_in = Path(seat["stderr"][0]["text"].strip())
    assert ran_in.is_relative_to(pair.folder)
    assert ran_in.name == seat["hash"]
    pair.await_tidy("ann", "bob")


@pytest.mark.long
def test_a_plug_in_is_played_only_where_the_same_one_is_installed(
    arena, empty, environments, tmp_path
):
    def site(name, file=None, old="", new=""):
        shutil.copytree(TOY_GAMES, folder := tmp_path / f"site-{name}")
        if file:
            (folder / file).write_text((folder / file).read_text().replace(old, new))
        return {"PYTHONPATH": f"{environments[1]['PYTHONPATH']}:{folder}"}

    newer = site("newer", "toy_games-1.0.dist-info/METADATA", "Version: 1.0", "Version: 1.1")
    edited = site("edited", "toy_games/faulty.py", "range(3)", "range(4)")
    empty.add_workers(same=site("same"), lacking={}, newer=newer, edited=edited)
    arena.env |= site("coordinator")
    arena.run("submit", arena.write("first.py"), "--game", "faulty", "--no-check")
    patched(arena, AWAIT_ALL)
    words = "tournament", "--game", "faulty", "--repeats", 2, "--cluster", empty.address
    said = " ".join(arena.run(*words, "--set", "bug=none").stderr.split())
    assert re.search(
        r"lacking.* is left out. It lacks the game faulty.*Install toy.games 1.0", said
    )
    assert re.search(r"newer.* is left out. It has the game faulty from toy.games 1.1", said)
    assert re.search(r"edited.* is left out. Its copy of the game faulty .* other code", said)
    assert arena.stored_matches() == 4
    said = arena.refused(*words, "--set", "bug=raises")
    assert "The game is at fault" in said and 'raise ZeroDivisionError("planted")' in said
    assert len(arena.json("tournaments")[1]["game_failures"]) == 2
    assert arena.stored_matches() == 4


@pytest.mark.long
def test_workers_preload_and_can_play_a_table_in_one_process(pair, tmp_path):
    source = "import sys\nprint('yaml' in sys.modules)\nimport yaml\n" + dedent(FIRST_MOVE_BOT)
    separate = block([stored(tmp_path, {"bot.py": source})] * 3, rounds=1)
    blocks = separate, replace(separate, number=1, fast=True)
    settings = Settings(preload=("yaml",))
    with Cluster(pair.address, settings, tmp_path / "home", Reporter()) as cluster:
        cluster.require_confinement()
        played = {each.fast: result for each, (result,) in play_all(cluster, blocks)}
    assert played[True].line == played[False].line
    for fast, result in played.items():
        assert result.record.get("fast", False) == fast
        assert log_of(result.record["seats"][0]) == "True\n"


@pytest.mark.long
def test_two_coordinators_share_a_cluster_and_ctrl_c_stops_only_one(coordinators, pair, local):
    stopped, other = coordinators(), coordinators()
    process, _ = start_sleeping(stopped, pair, "--workers", 1)
    sharing = other.start(*SHORT, "--cluster", pair.address)
    wait_until(other.stored_matches)
    process.send_signal(signal.SIGINT)
    assert finish(process, 130).endswith("`arena tournament --resume` continues it.\n")
    finish(sharing)
    assert results(other) == local
    pair.await_tidy("ann", "bob")


@pytest.mark.long
def test_a_killed_coordinator_leaves_nothing_on_the_workers(arena, pair):
    process, busy = start_sleeping(arena, pair)
    assert pair.snapshots(busy)
    process.kill()
    finish(process, -signal.SIGKILL)
    pair.await_tidy("ann", "bob")


@pytest.mark.long
def test_swept_snapshots_are_no_fault_of_the_bots_and_tasks_do_not_pile_up(arena, pair, local):
    with Client(pair.address, set_as_default=False) as client:
        process = arena.start(*SHORT, "--cluster", pair.address, "--workers", 2)
        wait_until(lambda: arena.stored_matches() >= 15)
        for folder in pair.snapshots("ann") + pair.snapshots("bob"):
            shutil.rmtree(folder)
        tasks = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))
    assert sum(key.startswith("arena_block") for key in tasks) <= 4
    stderr = finish(process)
    assert "was deleted or altered" in stderr
    assert results(arena) == local


@pytest.mark.long
def test_a_worker_without_a_bots_package_plays_only_the_other_bots(arena, pair):
    arena.write("arena.toml", 'python = "bots-env"')
    bots_python(arena.folder / "bots-env", wisdom="")
    wise = arena.write("wise.py", f"    import wisdom{FIRST_MOVE_BOT}")
    Command(arena.folder).run("submit", wise)  # The coordinator's copy has no sample bots.
    shutil.rmtree(arena.folder / "bots-env")  # Each worker then looks in its own folder.
    _, site = bots_python(pair.folder / "bob" / "bots-env")
    bots_python(pair.folder / "ann" / "bots-env")
    patched(arena, AWAIT_ALL)
    words = "tournament", "wise", *FIELD, "--seats", 3, "--rounds", 1, "--repeats", 3
    said = arena.refused(*words, "--cluster", pair.address)
    assert re.search("Error: No bot is at fault, but on worker .*wise@1 had wisdom", said)
    assert arena.sql("SELECT * FROM tournament") == []

    (site / "wisdom.py").touch()
    said = arena.run(*words, "--cluster", pair.address).stderr
    assert len(re.findall(r"Worker ann \S+ will not play wise@1: .* had wisdom", said)) == 1
    assert "left out" not in said and "replayed" not in said
    assert (arena.stored_matches(), arena.json("matches", "--faults")) == (36, [])
    places = defaultdict(set)
    for (packed,) in arena.sql("SELECT packed FROM record"):
        seats = {seat["bot"]: seat for seat in unpack_record(packed)["seats"]}
        if "where" in seats:
            places["wise" in seats].add(
                Path(log_of(seats["where"])).relative_to(pair.folder).parts[0]
            )
    assert places[True] == {"bob"} and "ann" in places[False]


@pytest.mark.long
def test_a_frozen_agent_is_replaced(arena, empty, local):
    empty.add_workers(ann={})
    with Client(empty.address, set_as_default=False) as client:
        client.run(exec, "from arena.play.cluster import relay; relay.FROZEN_SECONDS = 8")
    process = arena.start(*SHORT, "--cluster", empty.address)
    wait_until(arena.stored_matches)
    agent, *_ = helpers = empty.helpers("ann")
    assert "arena.play.cluster.agent" in agent.cmdline()
    agent.suspend()
    assert "its arena process died or froze" in finish(process)
    assert results(arena) == local
    wait_until(lambda: not any(map(alive, helpers)), 30)


@pytest.mark.long
def test_with_no_usable_worker_nothing_is_stored(arena, pair):
    arena.write("arena.toml", 'python = "no-such-python"')
    said = arena.refused(*SHORT, "--cluster", pair.address)
    assert said.count("is left out. It lacks the settings' python, 'no-such-python'.") == 2
    assert f"Error: No worker of {pair.address} can play" in said
    assert arena.sql("SELECT * FROM tournament") == []


@pytest.mark.long
def test_workers_die_and_join_and_the_results_stay_the_same(arena, empty, local):
    patched(arena, AWAIT_ALL)
    empty.add_workers(ann={}, bob={})
    process = arena.start(*SHORT, "--cluster", empty.address)
    wait_until(lambda: arena.stored_matches() >= 3)
    helpers = empty.helpers("ann") + empty.helpers("bob")
    assert empty.snapshots("ann")
    empty.kill("ann")
    assert "will be replayed: worker ann" in read_until(process, "will be replayed")
    empty.kill("bob")
    read_until(process, "No worker is left. Waiting up to 120 s")
    wait_until(lambda: not any(map(alive, helpers)), 30)
    assert empty.snapshots("ann") + empty.snapshots("bob") == []
    empty.add_workers(cat={})
    stderr = finish(process)
    assert "Worker cat" in stderr
    assert results(arena) == local


@pytest.mark.long
def test_losing_the_workers_or_the_scheduler_leaves_it_resumable(arena, empty, pair, local):
    patched(arena, "from arena.play.cluster import runner; runner.PATIENCE_SECONDS = 0")
    empty.add_workers(ann={})
    process = arena.start(*SHORT, "--cluster", empty.address)
    wait_until(arena.stored_matches)
    empty.kill("ann")
    assert "Error: The cluster has had no usable worker" in finish(process, 1)

    empty.add_workers(bob={})
    stored = arena.stored_matches()
    process = arena.start("tournament", "--resume", "--cluster", empty.address)
    wait_until(lambda: arena.stored_matches() > stored)
    helpers = empty.helpers("bob")
    empty.kill("scheduler")
    stderr = finish(process, 1)
    assert stderr.endswith(f"continues it.\nError: Lost the Dask scheduler at {empty.address}.\n")
    wait_until(lambda: not any(map(alive, helpers)), 30)

    arena.run("tournament", "--resume", "--cluster", pair.address)
    assert results(arena) == local


@pytest.mark.long
def test_unfit_workers_are_named_and_the_rest_play(arena, empty, tmp_path):
    def altered(name, file, addition):
        environment = install(tmp_path / f"{name}-site")
        with (tmp_path / f"{name}-site" / file).open("a") as source:
            source.write(addition)
        return environment

    empty.add_workers(
        fit={},
        bare=without_arena(tmp_path),
        older=altered("older", "arena/__init__.py", '__version__ = "0.9"\n'),
        edited=altered("edited", "arena_protocol/games/__init__.py", "HOUSE_RULE = 1\n"),
        perlless={"PATH": str(tmp_path)},
        unconfined={},
    )
    arena.write("arena.toml", 'python = "bots-env"')
    for name in ("fit", "perlless", "unconfined"):
        python = tmp_path / name / "bots-env" / "bin" / "python"
        python.parent.mkdir(parents=True)
        flaw = NO_SPAWNER if name == "unconfined" else ""
        python.write_text(f'#!/bin/sh\n{flaw}unset PWD\nexec {sys.executable} "$@"\n')
        python.chmod(0o755)
    arena.env["PATH"] = str(tmp_path)  # The coordinator has no perl either.
    patched(arena, AWAIT_ALL)
    words = "tournament", "script", "random", "miser", "--seats", 3, "--repeats", 2, "--rounds", 1
    said = arena.run(*words, "--cluster", empty.address).stderr
    causes = dict(re.findall(r"Worker (\w+) \S+ is left out\. (.*)", said))
    assert causes.keys() == {"bare", "older", "edited", "perlless", "unconfined"}
    assert "lacks arena" in causes["bare"]
    assert "has arena 0.9" in causes["older"]
    assert "other code" in causes["edited"]
    assert "no perl on its PATH, which script@1 needs" in causes["perlless"]
    assert "Bots cannot be confined" in causes["unconfined"]
    assert arena.stored_matches() == 6


@pytest.mark.long
def test_unsafe_is_passed_on(arena, pair):
    words = *SHORT[:-1], 1, "--cluster", pair.address, "--unsafe-no-sandbox"
    assert "no sandbox" in arena.run(*words).stderr
    assert arena.json("replay")["sandbox"] == "none"


@pytest.mark.long
def test_the_manuals_tls_recipe(arena, tmp_path, environments):
    needs.program("openssl")
    manual = (REPOSITORY / "docs" / "cluster.md").read_text()
    (recipe,) = re.findall(r"```sh\n(openssl .*?)```", manual, re.DOTALL)
    (config,) = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    subprocess.run(recipe, shell=True, cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "tls.yaml").write_text(config.replace("/etc/arena", str(tmp_path)))
    secured = {"DASK_CONFIG": str(tmp_path / "tls.yaml")}
    with DaskCluster(tmp_path, environments[1] | secured, "--protocol", "tls") as cluster:
        cluster.add_workers(ann={})
        assert cluster.address.startswith("tls://")
        words = *SHORT[:-1], 1, "--cluster", cluster.address
        assert "TLS settings" in arena.refused(*words)
        arena.env |= secured
        arena.run(*words)
    assert arena.stored_matches() == 3


@pytest.mark.parametrize("address", ["", "127.0.0.1", "127.0.0.1:port"])
def test_a_malformed_address(bare, address):
    (line,) = bare.refused("tournament", "--cluster", address, status=2).splitlines()
    assert "tcp://HOST:PORT" in line
    assert not bare.home.exists()


def test_an_unreachable_scheduler_and_a_missing_extra(bare):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        said = bare.refused("tournament", "--cluster", address)
        assert said == f"Error: Cannot reach a Dask scheduler at {address}: Connection refused.\n"
        patched(bare, "import sys; sys.modules['distributed'] = None")
        (line,) = bare.refused("tournament", "--cluster", address).splitlines()
        assert "startups-arena[cluster]" in line
    assert not bare.home.exists()


@pytest.mark.long
def test_the_api_leaves_the_callers_output_logging_and_threads_as_they_were(arena, pair, capfd):
    level, threads = logging.getLogger("distributed").level, set(threading.enumerate())
    words = {"rounds": 1, "repeats": 1, "cluster": pair.address}
    rows = arena_package.Arena(arena.home).tournament("miser", "random", "collector", **words)
    assert [row.matches for row in rows] == [3, 3, 3] and capfd.readouterr() == ("", "")
    assert logging.getLogger("distributed").level == level and logging.root.manager.disable == 0
    wait_until(lambda: all("(run)" not in t.name for t in set(threading.enumerate()) - threads))
