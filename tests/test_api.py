"""`Arena`, as a script, a thread or a notebook uses it."""

import asyncio
import dataclasses
import inspect
import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas
import psutil
import pytest
import trio

from arena import Arena, ArenaError, BotRejected, Busy, HostError, InvalidInput, NotFound
from arena.bots.read import read_entry
from tests.command import FIRST_MOVE_BOT, wait_until
from tests.manual.pages import DOCS, README_BOT, blocks
from tests.public_names import methods

THREE = "miser", "random", "collector"
NEVER_READY = "import time; time.sleep(600)"


@pytest.fixture(scope="module")
def small_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("small") / ".arena"
    Arena(home).tournament(*THREE, "contrarian", seats=3, rounds=1, repeats=1, seed=1, workers=1)
    return home


@pytest.fixture
def played(bare, small_home):
    """Four samples have played 12 single rounds."""
    shutil.copytree(small_home, bare.home)
    return bare


@pytest.fixture
def api(played, monkeypatch):
    monkeypatch.chdir(played.folder)
    with Arena(played.home) as arena:
        yield arena


@pytest.fixture
def new_processes():
    before = set(psutil.Process().children(recursive=True))
    return lambda: set(psutil.Process().children(recursive=True)) - before


def plain(value):
    return json.loads(json.dumps(value, default=dataclasses.asdict))


@pytest.mark.long
def test_a_tournament_gives_the_commands_table_and_prints_nothing(arena, tmp_path, capfd):
    heard = []
    rows = Arena(tmp_path / "new").tournament(
        *THREE, repeats=3, rounds=1, seed="same", workers=2, progress=heard.append
    )
    assert capfd.readouterr() == ("", "")
    assert plain(rows) == arena.json(
        "tournament", *THREE, "--repeats=3", "--rounds=1", "--seed=same"
    )
    assert pickle.loads(pickle.dumps(heard)) == heard
    counts = [(each.done, each.total) for each in heard if each.done is not None]
    assert counts == [(done, 9) for done in range(0, 10, 3)]
    assert f"Seed hash: {arena.json('reveal')['seed_hash']}" in map(str, heard)
    with pytest.raises(dataclasses.FrozenInstanceError):
        rows[0].score = 99


@pytest.mark.parametrize(
    "words",
    ["bots miser", "ladders", "tournaments", "matches", "reveal", "verify"],
)
def test_attributes_are_the_keys_of_the_json(api, played, words):
    name, *arguments = words.split()
    result = getattr(api, name)(*arguments)
    assert plain(result) == played.json(*words.split())
    assert pickle.loads(pickle.dumps(result)) == result


def test_an_authors_jobs(api, capfd):
    path = api.new("mine.py").path
    first = api.submit(path, params={"k": np.float64(0.5), "n": np.int64(1)}, no_check=True)
    assert (first.bot, first.version, first.status) == ("mine", 1, "new")
    assert json.dumps(first.params) == '{"k": 0.5, "n": 1}'
    path.write_text(path.read_text() + "# changed\n")
    rows = api.submit(path, "sample:miser", no_check=True)
    assert [(row.bot, row.status) for row in rows] == [("mine", "updated"), ("miser", "unchanged")]
    assert api.diff("mine").text.endswith("+# changed\n")
    copy = api.checkout("mine@1", "miser")
    assert copy.files == [Path("miser/mine.py")] and "--param k=0.5 --param n=1" in copy.command
    record = api.match(Path("miser"), "miser", "mine", options={"rounds": 1}, seed=7)
    assert [seat["version"] for seat in record["seats"]] == [0, 1, 2]
    assert api.debug(record["id"], seat=2).verdict == "agrees"
    assert api.check("mine", seats=np.arange(3, 4), rounds=1).passed
    assert capfd.readouterr() == ("", "")


def test_an_organisers_jobs(api, played, capfd):
    played.write("uploads/ann.py")
    played.write("uploads/bob.py", "raise SystemExit(3)")
    entries = api.import_("uploads", rounds=1, workers=1).entries
    assert [(each.bot, each.status) for each in entries] == [("ann", "new"), ("bob", "refused")]
    sanction = api.disqualify("miser", reason="A copy.", tournament=1)
    assert (sanction.changed, sanction.matches, len(sanction.short)) == (True, 9, 3)
    assert "without 9" in api.report("report", tournament=[1]).description
    assert (api.reinstate("miser").matches, api.reinstate("miser").changed) == (9, False)
    assert [row.retired for row in api.retire("ann", "random", game="startups")] == [True, True]
    assert capfd.readouterr() == ("", "")


def test_a_new_version_waits_on_the_leaderboard_and_the_one_that_played_is_reported(api, played):
    api.submit(played.write("miser.py"), replace=True, no_check=True)
    assert ("miser", 1, 2) in {(row.bot, row.version, row.waiting) for row in api.leaderboard()}
    assert ("miser", 1) in {(row.bot, row.version) for row in api.leaderboard(tournament=1)}
    api.report("report")
    table = pandas.read_csv("report/public.csv").set_index("bot")
    assert table.loc["miser", "version"] == 1


MISTAKES = [
    (lambda api: api.replay("000000000000"), NotFound, "no match"),
    (lambda api: api.replay("gone.json"), NotFound, "gone.json"),
    (lambda api: api.submit("gone.py", no_check=True), NotFound, "gone.py does not exist"),
    (lambda api: api.bots("misr"), NotFound, "Did you mean miser"),
    (lambda api: api.leaderboard(tournament=9), NotFound, "no tournament 9"),
    (lambda api: Arena("nowhere").bots(), NotFound, "no arena home"),
    (lambda api: api.leaderboard(game="chess"), InvalidInput, "Unknown game"),
    (lambda api: api.tournament(options={"move_sm": 5}), InvalidInput, "Did you mean move_ms"),
    (lambda api: api.tournament(options="move_ms=5"), InvalidInput, "options cannot be 'move_ms"),
    (lambda api: api.tournament(["miser", "random"]), InvalidInput, "separate arguments"),
    (lambda api: api.tournament(repeats=0), InvalidInput, "repeats cannot be 0"),
    (lambda api: api.tournament(time=8), InvalidInput, "time cannot be 8.*45m"),
    (lambda api: api.tournament(resume=True, seed=0), InvalidInput, "Leave out --seed"),
    (lambda api: api.check("miser", params={"k": [1]}), InvalidInput, r"be {'k': \[1\]}"),
    (lambda api: api.check("miser", params={"k": float("nan")}), InvalidInput, "finite"),
    (lambda api: api.check("miser", params={"k": "x" * 5000}), InvalidInput, "the limit is 4,096"),
    (lambda api: api.submit(print), InvalidInput, "name, or the path of its file or folder.$"),
    (lambda api: api.tournament(move_ms=5), TypeError, "Arena.tournament.*go in options="),
    (lambda api: api.tournament(repeat=5), TypeError, "Did you mean repeats"),
    (lambda api: api.compare("a", "b", against=["a\0/b"]), InvalidInput, "zero character"),
    (lambda api: Arena("~nobody-at-all/x").bots(), InvalidInput, "nobody-at-all"),
    (lambda api: api.diff("miser", ""), NotFound, "no bot named"),
    (lambda api: api.replay("mine.py"), InvalidInput, "not a match record"),
    (lambda api: api.replay("mi\0ne"), InvalidInput, "zero"),
    (lambda api: api.report("mine.py"), InvalidInput, "is a file"),
    (lambda api: api.submit("mine.py", name="miser", no_check=True), InvalidInput, "a sample"),
    (lambda api: api.submit("notes.txt", no_check=True), BotRejected, "is not a bot"),
    (lambda api: Arena("damaged").bots(), HostError, "is damaged"),
]


@pytest.mark.parametrize(("call", "kind", "cause"), MISTAKES, ids=[row[2] for row in MISTAKES])
def test_an_error_says_whose_the_problem_is(api, played, call, kind, cause):
    played.write("mine.py", "1 / 0")
    played.write("notes.txt", "Dear teacher")
    played.write("damaged/arena.db", "junk")
    with pytest.raises(kind, match=cause):
        call(api)


def test_every_argument_of_the_wrong_type_is_named(api):
    for name, method in methods().items():
        parameters = list(inspect.signature(method).parameters.values())[1:]
        for wrong in parameters:
            given = {each: "1" for each in parameters if each.default is each.empty} | {
                wrong: object()
            }
            words = [
                given[each]
                for each in parameters
                if each in given and each.kind != each.KEYWORD_ONLY
            ]
            keywords = {each.name: given[each] for each in given if each.kind == each.KEYWORD_ONLY}
            with pytest.raises(InvalidInput, match=r"^\w+ cannot be <object .* It should be \w"):
                getattr(api, name)(*words, **keywords)


def test_a_tilde_means_the_users_folder(api, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    assert api.checkout("miser", "~/copy").files == [tmp_path / "me" / "copy" / "miser.py"]


def test_a_failure_to_store_an_entry_is_not_the_entrants_refusal(api, played):
    snapshot = read_entry(played.write("uploads/ann.py")).snapshot
    (played.home / "snapshots" / snapshot.hash).touch()
    with pytest.raises(HostError):
        api.import_("uploads", rounds=1, workers=1)
    assert played.sql("SELECT * FROM upload") == []


def test_a_broken_python_stops_a_submit(api, played):
    played.write("arena.toml", 'python = "/bin/false"')
    with pytest.raises(HostError, match="/bin/false, does not run"):
        api.submit(played.write("a.py"))


def test_earlier_refusals_are_still_told_when_a_submit_is_interrupted(api, played):
    heard = []

    def interrupt_once(progress):
        heard.append(str(progress))
        if len(heard) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.submit("gone.py", played.write("a.py"), rounds=1, progress=interrupt_once)
    assert heard[1:] == ["Error: gone.py does not exist."]


def test_ctrl_c_while_the_sandbox_starts_leaves_nothing(api, played, new_processes):
    """The bots' Python sends the signal, so it comes while the arena is waiting for that."""
    slow = played.write(
        "slow", f'#!/bin/sh\nsleep 0.3; kill -INT $PPID; exec {sys.executable} "$@"'
    )
    slow.chmod(0o755)
    played.write("arena.toml", 'python = "slow"')
    before = dict(os.environ)
    with pytest.raises(KeyboardInterrupt) as kept_as_a_notebook_does:
        api.doctor()
    assert kept_as_a_notebook_does.traceback and not new_processes()
    assert dict(os.environ) == before


def test_blocks_that_the_host_cannot_play_leave_a_tournament_unfinished(api, played):
    def remove_the_snapshots(progress):
        if progress.done == 0:
            (played.home / "snapshots").rename(played.folder / "aside")

    with pytest.raises(HostError, match=r"No bot is at fault, but the snapshot .* is missing"):
        api.tournament(*THREE, rounds=1, repeats=1, workers=1, progress=remove_the_snapshots)
    stopped = api.tournaments()[-1]
    assert len(stopped.host_failures) == 1 and not stopped.finished


def test_a_failed_check_is_false(api, played):
    assert not api.check(played.write("broken.py", "1 / 0"), seats=3, rounds=1)
    played.sql("UPDATE result SET rank = 1")
    assert not api.verify()


def test_results_suit_pandas_and_a_notebook(api, played):
    rows = api.leaderboard()
    frame = pandas.DataFrame(rows)
    assert list(frame.columns) == list(plain(rows)[0]) and list(frame.bot) == [r.bot for r in rows]
    assert rows[:2]._repr_html_().count("<tr>") == 3 and f"{rows[0].mu:.3f}" in rows._repr_html_()
    assert str(rows).splitlines()[1].split()[:4] == ["1", rows[0].bot, "1", f"{rows[0].score:.3f}"]
    hostile = "<script>x</script> $a$ \u202e"
    api.submit(played.write("mine.py"), message=hostile, params={hostile[:8]: 1}, no_check=True)
    for shown in (api.bots()._repr_html_(), api.bots("mine")._repr_html_()):
        assert "&lt;script&gt;" in shown
        assert not any(raw in shown for raw in ("<script", "$a$", "\u202e"))


def test_threads_share_an_arena_and_closing_it_stops_them(api, played, new_processes):
    playing = threading.Event()
    with ThreadPoolExecutor(5) as threads:
        endless = threads.submit(
            api.tournament,
            *THREE,
            time="1h",
            rounds=1,
            workers=1,
            progress=lambda p: p.done and playing.set(),
        )
        try:
            assert playing.wait(120)
            paths = [played.write(f"bot{number}.py") for number in range(4)]
            enrolled = threads.map(lambda path: api.submit(path, no_check=True).bot, paths)
            assert set(enrolled) <= {row.bot for row in api.bots()}
            with pytest.raises(Busy):
                api.tournament(workers=1)
        finally:
            api.close()
        assert not new_processes()
        with pytest.raises(ArenaError, match="closed"):
            endless.result()
    assert not api.tournaments()[-1].finished and api.verify().ok


@pytest.mark.parametrize("job", ["match", "debug"])
def test_closing_stops_a_call_that_is_waiting_for_a_bot(api, played, new_processes, job):
    record = api.replay()
    record["limits"]["start_ms"] = 3_600_000
    played.write("match.json", json.dumps(record))
    sleeper = played.write("sleeper.py", NEVER_READY)
    calls = {
        "match": lambda: api.match(*[sleeper] * 3, options={"start_ms": 3_600_000}),
        "debug": lambda: api.debug("match.json", sleeper, seat=0),
    }
    with ThreadPoolExecutor(1) as threads:
        waiting = threads.submit(calls[job])
        try:
            wait_until(lambda: any("guests" in folder for folder in folders_of(new_processes())))
        finally:
            api.close()
        assert not new_processes() and "closed" in str(waiting.exception())


def folders_of(processes):
    for process in processes:
        with suppress(psutil.Error):  # It may have ended since it was listed.
            yield process.cwd()


@pytest.mark.parametrize(
    "run", [lambda main: asyncio.run(main()), trio.run], ids=["asyncio", "trio"]
)
def test_it_works_inside_a_running_event_loop(api, run):
    async def main():
        handler = signal.getsignal(signal.SIGINT)
        verdict = api.debug(api.replay()["id"], seat=0).verdict
        return verdict, signal.getsignal(signal.SIGINT) is handler

    assert run(main) == ("agrees", True)


def test_an_exception_in_the_callback_stops_the_run_which_can_be_resumed(api, new_processes):
    def impatient(progress):
        if progress.done:
            raise FileNotFoundError("mine")

    with pytest.raises(FileNotFoundError, match="mine"):
        api.tournament(*THREE, rounds=1, repeats=2, workers=1, progress=impatient)
    assert not new_processes() and api.tournaments()[-1].matches == 3
    api.tournament(resume=True, workers=1)
    assert api.tournaments()[-1].matches == 6


def test_a_script_needs_no_main_guard_and_survives_ctrl_c(arena):
    script = arena.write(
        "script.py",
        """
        import psutil
        from arena import Arena

        print("once", flush=True)
        try:
            Arena().tournament("miser", "random", "collector", time="1h", rounds=1, workers=1)
        except KeyboardInterrupt:
            print(psutil.Process().children(recursive=True))
        """,
    )
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], env=arena.env, **streams) as process:
        try:
            wait_until(arena.stored_matches)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate() == ("once\n[]\n", "")


@pytest.mark.long
def test_in_a_real_notebook(played, monkeypatch):
    from jupyter_client.manager import start_new_kernel  # Slow to load.

    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(played.folder / "jupyter"))
    played.write("mine.py", FIRST_MOVE_BOT)
    manager, client = start_new_kernel(cwd=played.folder, env=played.env | {"IPYTHONDIR": "."})
    try:
        outputs = []
        cell = "from arena import *; arena = Arena(); assert arena.doctor().ok; arena.leaderboard()"
        reply = client.execute_interactive(cell, output_hook=outputs.append, timeout=120)
        assert reply["content"]["status"] == "ok", reply
        (shown,) = (each for each in outputs if each["msg_type"] in ("execute_result", "stream"))
        assert "<th>score</th>" in shown["content"]["data"]["text/html"]
        client.execute("arena.tournament(time='1h', rounds=1, workers=1)")
        wait_until(lambda: played.stored_matches() > 12)
        manager.interrupt_kernel()
        assert client.get_shell_msg(timeout=120)["content"]["ename"] == "KeyboardInterrupt"
        assert psutil.Process(manager.provisioner.pid).children(recursive=True) == []
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.long
def test_the_manuals_examples_run(bare):
    examples = "\n".join(blocks(DOCS / "api.md", "python"))
    bare.write("my_bot.py", README_BOT)
    bare.write("arena.toml", "[options]\nrounds = 1")
    command = [sys.executable, "-W", "error", bare.write("examples.py", examples)]
    done = subprocess.run(command, cwd=bare.folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    promised = re.findall(r"print\(.*\)  # (.*)", examples)
    assert len(promised) > 3 and set(promised) <= set(done.stdout.splitlines())
