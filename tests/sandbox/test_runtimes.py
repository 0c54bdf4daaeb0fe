"""Other languages' runtimes: found behind shims, tried before use, and told the memory limit."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from arena import Arena, HostError
from arena.errors import HostFailure
from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import Program
from arena.sandbox.spec import SandboxSpec
from tests import needs
from tests.sandbox.running import HERE, run
from tests.table import bots_python, misbehaving, play

GARBAGE = HERE / "garbage"


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    """Puts a shell script first on PATH."""
    folder = tmp_path / "manager" / "shims"
    folder.mkdir(parents=True)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def write(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return write


@pytest.fixture
def fresh():
    with Sandbox(SandboxSpec()) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    subprocess.run(
        [
            needs.program("javac"),
            "-J-XX:TieredStopAtLevel=1",
            "-d",
            folder,
            GARBAGE / "Garbage.java",
        ],
        check=True,
    )
    return folder


def fault_of(sandbox, folder, *command):
    """These programs never say that they are ready, so one that fits just exits."""
    seat = replace(misbehaving(), program=Program(str(folder), tuple(map(str, command))))
    record = play(sandbox, [seat, misbehaving(), misbehaving()], rounds=1, memory_mb=160)
    return record["seats"][0]["fault"]


@pytest.mark.long
def test_nodes_garbage_is_no_fault_but_overuse_is(sandbox):
    needs.program("node")
    node = "node", "garbage.js"
    assert fault_of(sandbox, GARBAGE, *node, 45, 400)["message"].startswith("exited with status 0")
    assert fault_of(sandbox, GARBAGE, *node, 200, 200)["kind"] == "memory"
    untold = "node", "--max-old-space-size=4000", "garbage.js"
    assert fault_of(sandbox, GARBAGE, *untold, 45, 400)["kind"] == "memory"


def test_node_is_told_the_limit_and_its_authors_flag_wins(sandbox):
    needs.program("node")
    for flags, heap_mb in (((), 180), (("--max-old-space-size=100",), 100)):
        said = run(sandbox, GARBAGE, "node", *flags, "garbage.js", 1, 1, memory_mb=256)[2]
        assert heap_mb <= int(said) < heap_mb + 20


@pytest.mark.long
def test_javas_garbage_is_no_fault_but_overuse_is(sandbox, classes):
    fault = fault_of(sandbox, classes, "java", "Garbage", 30, 400, 0)
    assert fault["message"].startswith("exited with status 0")
    assert fault_of(sandbox, classes, "java", "Garbage", 200, 200, 0)["kind"] == "memory"
    untold = "java", "-Xmx900m", "-Xmn300m", "Garbage"
    assert fault_of(sandbox, classes, *untold, 30, 400, 0)["kind"] == "memory"


@pytest.mark.long
@pytest.mark.parametrize(
    "command",
    [
        ("node", "garbage.js", 350, 700),
        ("java", "Garbage", 300, 700, 0),
        ("java", "Garbage", 20, 400, 300),
    ],
)
def test_most_of_the_default_limit_is_usable(sandbox, classes, command):
    needs.program(command[0])
    ended, _, stderr = run(sandbox, classes if command[0] == "java" else GARBAGE, *command)
    assert ended.code == 0 and ended.peak_kb < 512 << 10, stderr


@pytest.mark.long
@pytest.mark.parametrize(
    ("flags", "heap_mb"),
    [("-Xmx100m", 100), ("-Xms450m", 450), ("-XX:+UseParallelGC", 400), ("-XX:+UseG1GC", 400)],
)
def test_a_java_authors_own_flags_win(sandbox, classes, flags, heap_mb):
    ended, stdout, stderr = run(sandbox, classes, "java", flags, "Garbage", 1, 1, 0)
    assert (ended.code, stdout) == (0, "") and 0.9 * heap_mb < int(stderr) <= heap_mb


@pytest.mark.parametrize(
    "command", [("node", "-p", "6 * 7"), ("perl", "-e", "print 6 * 7"), ("java", "-version")]
)
def test_a_shim_gives_way_to_the_runtime_that_it_starts(fresh, on_path, tmp_path, command):
    real = needs.program(command[0])
    on_path(command[0], f'pwd >> {tmp_path}/asked\nexec {real} "$@"')
    ended, stdout, stderr = run(fresh, GARBAGE, *command)
    assert ended.code == 0 and ("42" in stdout or "Runtime Environment" in stderr)
    fresh.spawn(Program(str(GARBAGE), command), 512).close()
    assert (tmp_path / "asked").read_text() == "/\n"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'No version is set' >&2; exit 126", "does not run: No version is set"),
        ("exit 0", "does not start in the sandbox"),
    ],
)
def test_a_runtime_that_cannot_start_is_the_hosts_failure(fresh, on_path, script, cause):
    shim = on_path("node", script)
    with pytest.raises(HostFailure, match=re.escape(f"{shim} {cause}")):
        run(fresh, GARBAGE, "node", "garbage.js")


@pytest.mark.long
def test_a_try_out_and_the_doctor_both_name_such_a_runtime(arena, on_path, monkeypatch):
    shim, cause = on_path("node", "exit 0"), "does not start in the sandbox"
    monkeypatch.setenv("PATH", str(shim.parent))
    arena.write("js/bot.js", "")
    arena.write("js/bot.toml", 'run = ["node", "bot.js"]')
    with pytest.raises(HostError, match=f"{shim} {cause}.*first on PATH"):
        Arena(arena.home).submit(arena.folder / "js")
    report = Arena(arena.home).doctor()
    (problem,) = report.problems
    assert f"{shim} {cause}" in problem and report.runtimes == []


def test_a_runtime_that_breaks_later_is_found_but_a_bot_cannot_imitate_that(
    fresh, on_path, tmp_path
):
    copy = Path(shutil.copy(needs.program("perl"), on_path("perl", "")))
    imitator = "perl", "-e", f"print STDERR 'cannot run {copy}: No such file'; exit 127"
    assert run(fresh, GARBAGE, *imitator)[0].code == 127
    fresh.check_runtime(Program(str(GARBAGE), imitator))
    copy.write_bytes(b"damaged")
    with pytest.raises(HostFailure, match=r"does not start in the sandbox.*Exec format error"):
        fresh.check_runtime(Program(str(GARBAGE), imitator))


def test_a_compiled_bot_on_a_noexec_mount_is_the_hosts_failure(fresh, tmp_path, monkeypatch):
    shutil.copy(needs.program("true"), tmp_path / "bot")
    assert run(fresh, tmp_path, "./bot")[0].code == 0
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_flag=os.ST_NOEXEC))
    with pytest.raises(HostFailure, match="mounted noexec"):
        run(fresh, tmp_path, "./bot")


def test_packages_that_were_replaced_under_a_sandbox_are_the_hosts_failure(tmp_path):
    python, site = bots_python(tmp_path / "env")
    with Sandbox(SandboxSpec(python=python)) as sandbox:
        sandbox.check_runtime(misbehaving().program)
        site.parent.rename(tmp_path / "old")
        site.mkdir(parents=True)
        with pytest.raises(HostFailure, match="which bots read, was removed or replaced"):
            sandbox.check_runtime(misbehaving().program)
        sandbox.close()
        sandbox.check_runtime(misbehaving().program)
