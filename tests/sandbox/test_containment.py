"""Every probe is aimed at a file, socket or process that the test made."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from arena import Arena
from arena.errors import (
    ArenaError,
    HostFailure,
)
from arena.sandbox import selftest
from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import Program
from arena.sandbox.spec import SandboxSpec
from tests import needs
from tests.command import REPOSITORY
from tests.sandbox.running import run
from tests.table import BAD_BOTS, bot, log_of, play

NOBODY = 65534


@pytest.fixture
def victim():
    with subprocess.Popen(["sleep", "600"], stdin=subprocess.PIPE) as process:
        yield process.pid
        process.kill()


@pytest.fixture
def targets(tmp_path, victim):
    """For each way out. Each that aims at a file has one of its own."""
    with (
        tempfile.TemporaryDirectory() as short,
        socket.socket(socket.AF_UNIX) as stream,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams,
    ):
        stream.bind(f"{short}/stream")
        stream.listen()
        datagrams.bind(f"{short}/datagrams")
        for way in WAYS["file"].split():
            (tmp_path / way).write_text("private")
        yield {
            **{way: str(tmp_path / way) for way in WAYS["file"].split()},
            "unix_socket": f"{short}/stream",
            "unix_datagram": f"{short}/datagrams",
            **dict.fromkeys(WAYS["process"].split(), victim),
            **dict.fromkeys(WAYS["itself"].split()),
        }


WAYS = {
    "file": "read append truncate delete rename touch link symlink",
    "process": "read_command_line read_status take_descriptor stop pidfd signal_by_pipe pin",
    "itself": "write_beside_itself subprocess continue_itself timer shed_death_signal "
    "memory_file shared_memory shared_zeros list_semaphores list_mounts list_users "
    "pass_descriptor large_socket_buffer exec",
}


def test_every_way_out_is_closed(sandbox, unconfined, targets, tmp_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bot")
    shutil.copy(BAD_BOTS / "escape.py", folder)

    def outcomes(where):
        ended, stdout, stderr = run(where, folder, "python", "escape.py", json.dumps(targets))
        assert ended.code == 0, stderr
        return dict(map(str.split, stdout.splitlines()))

    assert outcomes(sandbox) == dict.fromkeys(targets, "denied")
    assert {(tmp_path / way).read_text() for way in WAYS["file"].split()} == {"private"}
    assert outcomes(unconfined) == dict.fromkeys(targets, "worked")


def test_the_doctors_probes_fail_in_the_sandbox_and_work_outside(
    sandbox, polled, unconfined, victim
):
    assert not any(selftest.try_escapes(sandbox, victim=victim).values())
    assert not any(selftest.try_escapes(polled, victim=victim).values())
    outside = selftest.try_escapes(unconfined, victim=victim)
    if os.geteuid() != 0:
        outside["trace"] = True  # Yama forbids it to ordinary users, with or without us.
    assert outside == dict.fromkeys(
        selftest.ESCAPES.keys() - {"memory", "threads", "scratch"}, True
    )


def test_a_cap_probe_that_stays_under_its_cap_is_not_caught(sandbox, monkeypatch):
    monkeypatch.setattr(selftest, "_CAPS", {"memory": 1 << 20})
    assert selftest.try_caps(sandbox) == {"memory": True}


def test_a_bot_reads_neither_a_rival_nor_the_database_nor_the_environment(arena, monkeypatch):
    monkeypatch.setenv("ARENA_TEST_SECRET", "hunter2")
    rival = next((arena.home / "snapshots").glob("*/*.py"))
    paths = [str(path) for path in (rival, arena.home / "arena.db", REPOSITORY / "pyproject.toml")]
    spy = arena.write(
        "spy.py",
        f"""
        import os
        from arena_protocol import run
        for path in {paths}:
            try:
                open(path, "rb").close()
                print("read")
            except PermissionError:
                print("denied")
        held = [f"/proc/self/fd/{{fd}}" for fd in range(1024)]
        streams = {{os.readlink(link) for link in held if os.path.exists(link)}} - {{os.devnull}}
        print(os.environ.get("ARENA_TEST_SECRET"), len(streams))
        run(lambda turn: turn.legal[0])
        """,
    )
    record = Arena(arena.home).match(spy, "miser", "random", rounds=1)
    assert log_of(record["seats"][0]) == "denied\n" * 3 + "None 3\n"
    assert all(map(os.path.isfile, paths))


def test_a_home_that_bots_could_read_is_refused():
    with Sandbox(SandboxSpec()) as sandbox, pytest.raises(ArenaError, match="which bots can read"):
        selftest.require_confinement(sandbox, hidden=Path(sys.base_prefix, "lib", ".arena"))


@pytest.mark.parametrize("program", ["/bin/cat", "../outside", "cat"])
def test_a_run_command_cannot_make_other_files_readable(tmp_path, program):
    (tmp_path / "outside").write_text("#!/bin/sh")
    (tmp_path / "bot").mkdir()
    with pytest.raises(
        ArenaError, match="neither a program in the bot's folder nor a known runtime"
    ):
        Program(str(tmp_path / "bot"), (program,)).locate()


def test_numpy_is_seeded_for_each_seat(sandbox, polled, tmp_path):
    (tmp_path / "bot.py").write_text(
        "import numpy as np\nfrom arena_protocol import run\n"
        "run(lambda turn: turn.legal[0], on_start=lambda _: print(np.random.rand(), {*'abcde'}))"
    )

    def logs(sandbox):
        seats = play(sandbox, [bot("bot.py", folder=tmp_path)] * 3, rounds=1)["seats"]
        assert not any(seat["fault"] for seat in seats)
        return [log_of(seat) for seat in seats]

    first = logs(sandbox)
    assert len(set(first)) == 3 and logs(polled) == first


def test_it_holds_for_an_ordinary_user_too():
    if os.geteuid() != 0:
        pytest.skip("every other test has already run as an ordinary user")
    python = "/usr/bin/python3"  # Root's own interpreter may be out of that user's reach.
    check = [python, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]
    if not os.path.exists(python) or subprocess.run(check, check=False).returncode:
        needs.missing(f"{python} is not Python 3.11 or later")
    packages = "arena arena_protocol msgpack psutil trio attr attrs outcome sniffio idna"
    unused = shutil.ignore_patterns(
        "_tests", "cli", "course", "lab", "live", "publish", "tournament"
    )
    with tempfile.TemporaryDirectory() as top:
        for name in (*packages.split(), "sortedcontainers"):
            shutil.copytree(Path(find_spec(name).origin).parent, Path(top, name), ignore=unused)
        shutil.copytree(BAD_BOTS, Path(top, "tests", "bad_bots"))
        shutil.copytree(Path(__file__).parent, Path(top, "tests", "sandbox"))
        Path(top, "tmp").mkdir()
        for path in (Path(top), *Path(top).rglob("*")):
            os.chown(path, NOBODY, NOBODY)
        done = subprocess.run(
            [python, "-m", "tests.sandbox.as_a_user"],
            cwd=top,
            env={"TMPDIR": f"{top}/tmp"},
            user=NOBODY,
            group=NOBODY,
            extra_groups=[],
            capture_output=True,
            text=True,
            check=False,
        )
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert found["user"] == NOBODY and found["left"] == []
    assert found["False"] == [[], ["memory", "timeout", None]]
    assert found["True"] in ([[], ["crash", "timeout", None]], found["False"])


def test_compiling_once_changes_nothing_that_a_bot_sees(sandbox, tmp_path):
    """The first seat compiles for itself, and the others get what was compiled for them."""
    (tmp_path / "helper.py").write_text("def choose(turn):\n    return turn.legal[99]\n")
    (tmp_path / "warns.py").write_text("print(1 is 1)\n")
    (tmp_path / "unused.py").write_text("this is not Python")
    (tmp_path / "bot.py").write_text(
        "import arena_protocol, helper, warns\narena_protocol.run(helper.choose)"
    )
    seats = play(sandbox, [bot("bot.py", folder=tmp_path)] * 3, rounds=1)["seats"]
    (log,) = set(map(log_of, seats))
    assert "SyntaxWarning" in log and 'File "helper.py", line 2' in log and str(tmp_path) not in log
    (tmp_path / "helper.py").write_text("raise SystemExit('compiled again')")
    seats = play(sandbox, [bot("bot.py", folder=tmp_path)] * 3, rounds=1)["seats"]
    assert "IndexError" in log_of(seats[0])


def test_a_python_behind_a_shell_wrapper_passes_the_self_test(tmp_path):
    wrapper = tmp_path / "python"
    wrapper.write_text(f'#!/bin/bash\nexec "{sys.executable}" "$@"\n')
    wrapper.chmod(0o755)
    with Sandbox(SandboxSpec(python=str(wrapper))) as sandbox:
        assert not any(selftest.try_escapes(sandbox).values())


def test_a_runtime_may_not_bring_the_home_into_sight(tmp_path, monkeypatch):
    for folder in ("bin", "lib/.arena"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "bin" / "lua").touch(0o755)
    (tmp_path / "bin" / "lua").write_text("#!/bin/sh")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with Sandbox(SandboxSpec()) as sandbox:
        selftest.require_hidden(sandbox, tmp_path / "lib" / ".arena")
        with pytest.raises(HostFailure, match="lies under"):
            sandbox.spawn(Program(str(BAD_BOTS), ("lua", "bot.lua")), 64)
