"""A build's processes, with a shell in the place of a compiler."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from arena.errors import HostFailure
from arena.sandbox.build import Build, BuildLimits, OverLimit, try_build_escapes
from tests import needs
from tests.command import wait_until

NOBODY = 65534
TOOLS = ["/usr/bin", "/bin"]


def run(script, **limits):
    with Build("landlock", TOOLS, BuildLimits(**limits), threading.Event()) as build:
        return build.run(["/bin/sh", "-c", script], {"PATH": ":".join(TOOLS)})


@pytest.fixture
def nap():
    """A command that no other test runs, and the processes that are running it."""
    seconds = f"300.{int.from_bytes(os.urandom(4))}"

    def sleepers():
        everyone = psutil.process_iter(["cmdline"])
        return [each for each in everyone if each.info["cmdline"] == ["sleep", seconds]]

    return f"sleep {seconds}", sleepers


def test_each_escape_fails_in_a_build_and_works_outside():
    inside, outside = try_build_escapes("landlock"), try_build_escapes("none")
    del outside["trace"]  # Yama may forbid it, with or without us.
    assert not any(inside.values()) and all(outside.values()) and "outlive" in outside


def test_no_process_outlives_a_build_that_ends(nap):
    command, sleepers = nap
    assert run(f"({command} &); (setsid {command} &); sleep 0.2") and not sleepers()


@pytest.mark.parametrize(
    ("script", "limits", "expected"),
    [
        ("for n in 1 2 3 4 5 6; do {} & done; wait", {"threads": 5}, "over 5 processes"),
        ("{}", {"idle_seconds": 0.2}, "did nothing for 0.2 s"),
        ("cd $TMPDIR; touch a b c; {}", {"files": 2}, "or 2 files"),
        ("cd $TMPDIR; for n in a b; do truncate -s 700K $n; done; {}", {"disk_mb": 1}, "over 1 MB"),
    ],
)
def test_nor_one_that_passes_a_limit(nap, script, limits, expected):
    command, sleepers = nap
    with pytest.raises(OverLimit, match=expected):
        run(script.format(command), **limits)
    assert not sleepers()


def test_nor_an_arena_that_is_killed(nap, tmp_path):
    command, sleepers = nap
    code = f"from {__name__} import run; run('({command} &); {command}', idle_seconds=300)"
    with subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as arena:
        try:
            wait_until(lambda: len(sleepers()) == 2)
        finally:
            arena.kill()
    wait_until(lambda: not sleepers(), 30)


def test_a_compiler_that_is_killed_from_outside_is_the_hosts_failure(nap):
    command, sleepers = nap

    def kill():
        wait_until(sleepers)
        sleepers()[0].terminate()

    threading.Thread(target=kill).start()
    with pytest.raises(HostFailure, match="was killed"):
        run(f"exec {command}")


AS_A_USER = """
import json, os, threading
from arena.sandbox.build import Build, BuildLimits, try_build_escapes
from arena.sandbox.compilers import find_toolchain

gcc, passed = find_toolchain("c"), []
open("own.h", "w").close()
for text in ("", f'#include "{os.getcwd()}/own.h"'):
    with Build("landlock", gcc.readable, BuildLimits(), threading.Event()) as build:
        (build.source / "a.c").write_text(text + "\\nint main(void) {}")
        argv = [gcc.paths["gcc"], "a.c", "-o", f"{build.scratch}/a"]
        passed.append(build.run(argv, {"PATH": "/usr/bin"}))
escapes = [name for name, worked in try_build_escapes("landlock").items() if worked]
print(json.dumps([os.geteuid(), passed, escapes, os.listdir("tmp")]))
"""


def test_a_build_needs_no_root():
    if os.geteuid() != 0:
        pytest.skip("every other test has already run as an ordinary user")
    python = needs.program("/usr/bin/python3")  # Root's own may be out of that user's reach.
    if subprocess.run([python, "-c", "import tomllib"], check=False).returncode:
        needs.missing(f"{python} is not Python 3.11 or later")
    needs.program("/usr/bin/gcc")
    unused = shutil.ignore_patterns("cli", "course", "lab", "live", "publish", "tournament")
    with tempfile.TemporaryDirectory() as top:
        for name in ("arena", "arena_protocol", "msgpack", "psutil"):
            shutil.copytree(Path(find_spec(name).origin).parent, Path(top, name), ignore=unused)
        Path(top, "tmp").mkdir()
        for path in (Path(top), *Path(top).rglob("*")):
            os.chown(path, NOBODY, NOBODY)
        printed = subprocess.check_output(
            [python, "-c", AS_A_USER],
            cwd=top,
            env={"TMPDIR": f"{top}/tmp", "PYTHONPATH": top, "PATH": "/usr/bin"},
            user=NOBODY,
            group=NOBODY,
            extra_groups=[],
        )
    assert json.loads(printed) == [NOBODY, [True, False], [], []]
