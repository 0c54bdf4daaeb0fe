"""What works on an author's machine works in scratch, and still nothing outside it can change."""

import os
import signal
import sys

import psutil
import pytest

from arena.sandbox import resource_usage, selftest
from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import Program
from arena.sandbox.spawner.linux import ALLOW
from arena.sandbox.spec import SandboxSpec
from arena.sandbox.syscalls import REFUSED, numbers_here
from tests import needs
from tests.sandbox.running import (
    check_ordinary_calls,
    check_outside_is_unchanged,
    ordinary_failures,
    output_of,
    try_altering_outside,
)
from tests.table import bot, log_of, misbehaving, play, stored


@pytest.fixture(params=["sandbox", "polled"])
def either(request):
    return request.getfixturevalue(request.param)


def test_pythons_library(either):
    check_ordinary_calls(either, "python", "calls.py")


def test_nodes_library(sandbox):
    needs.program("node")
    check_ordinary_calls(sandbox, "node", "calls.js")


@pytest.mark.long
def test_javas_library(sandbox):
    needs.program("javac")
    check_ordinary_calls(sandbox, "java", "Calls.java")


def test_nothing_outside_changes(either):
    check_outside_is_unchanged(either)


def test_the_same_attempts_do_change_things_with_no_sandbox():
    with Sandbox(SandboxSpec(kind="none")) as sandbox:  # Its own: the attempts reach its folders.
        accepted, changed = try_altering_outside(sandbox)
    assert {name for name, _ in accepted} >= {"chmod", "utime", "touch", "truncate", "high bits"}
    assert changed == {"outside", "file", "link"}


def test_scratch_gets_no_special_mode_and_no_size_past_its_limit(either, tmp_path):
    source = """
import errno, os
os.chdir(os.environ["TMPDIR"])
open("file", "w").close()
os.chmod("file", 0o6755)
try:
    os.truncate("file", 65 << 20)
except OSError as error:
    print(oct(os.stat("file").st_mode & 0o7777), errno.errorcode[error.errno])
os.chmod(".", 0)
"""
    assert output_of(either, tmp_path, source) == "0o755 EFBIG"


def test_an_anonymous_map_is_private_memory(sandbox, tmp_path):
    source = """
import mmap
anonymous = mmap.mmap(-1, 8 << 20, mmap.MAP_SHARED)
anonymous.write(bytes(8 << 20))
print(open("/proc/self/status").read().partition("RssShmem:")[2].split()[0])
"""
    assert output_of(sandbox, tmp_path, source) == "0"


def test_what_an_attendant_reads_never_reaches_the_fork_server(tmp_path):
    source = """
import os
try:
    os.chmod("/" + "for a later bot "[::-1] * 200, 0)
except PermissionError:
    print("refused")
"""
    with Sandbox(SandboxSpec()) as sandbox:
        assert output_of(sandbox, tmp_path, source) == "refused"
        server = psutil.Process(sandbox._spawner()._process.pid)
        assert server.children() == []
        with open(f"/proc/{server.pid}/mem", "rb", buffering=0) as memory:
            regions = [
                each.addr.split("-") for each in server.memory_maps(False) if "w" in each.perms
            ]
            held = b"".join(
                os.pread(memory.fileno(), int(end, 16) - int(start, 16), int(start, 16))
                for start, end in regions
            )
    assert b"arena-scratch-" in held and b"for a later bot "[::-1] not in held


def test_waiting_for_an_attendant_is_not_sleep_but_cannot_last_for_ever(sandbox, tmp_path):
    (tmp_path / "bot.py").write_text(
        "import os\nwhile True:\n    os.utime(os.environ['TMPDIR'])\n    os.write(1, b'.')\n"
        "    os.read(0, 1)"
    )
    process = sandbox.spawn(Program(str(tmp_path)), 64)
    try:
        process.block_until_confined()
        os.set_blocking(process.stdout, True)
        os.read(process.stdout, 1)
        (attendant,) = set(psutil.Process(process.pid).parent().children()) - {
            psutil.Process(process.pid)
        }
        attendant.suspend()
        while process.usage.read().working or attendant.status() != "stopped":
            pass  # Until it sleeps on its input.
        os.write(process.stdin, b".")
        excused = 0
        while process.usage.read().working:
            excused += 1
        assert excused >= resource_usage._EXCUSED_READINGS
    finally:
        process.close()
    assert not attendant.is_running()


TAKE_THE_LISTENER = f"""
import ctypes, os, struct, sys
libc, allow_all = ctypes.CDLL(None), ctypes.create_string_buffer(struct.pack("HHI", 6, 0, {ALLOW}))
libc.prctl(38, 1, 0, 0, 0)
program = struct.pack("HP", 1, ctypes.addressof(allow_all))
os.dup2(libc.syscall({numbers_here(REFUSED)["seccomp"]}, 1, 8, program), 99)
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""


def test_where_no_attendant_can_be_copies_still_work_and_nothing_outside_changes(bare):
    """As under WSL's mirrored networking, which holds the one listener that a process may have."""
    python = bare.write("python", f"#!{sys.executable}\n{TAKE_THE_LISTENER}")
    python.chmod(0o755)
    with Sandbox(SandboxSpec(python=str(python))) as sandbox:
        failures = ordinary_failures(sandbox, "python", "calls.py")
        assert failures.keys() == {"copy", "modes", "times"}
        assert all(text.endswith("AssertionError\n") for text in failures.values())
        assert not try_altering_outside(sandbox)[1] and not selftest.keeps_modes(sandbox)
        selftest.require_confinement(sandbox)


def test_a_bot_that_kills_itself_does_not_die_of_sigkill(sandbox, tmp_path):
    (tmp_path / "bot.py").write_text("import os\nos.kill(os.getpid(), 9)")
    ended, _, _ = sandbox.spawn(Program(str(tmp_path)), 64).run_to_end(600_000, 1000)
    assert ended.code == -signal.SIGSYS


def test_with_no_sandbox_a_bot_writes_beside_a_copy_of_itself(unconfined, tmp_path):
    source = """
import logging, os
from arena_protocol import run
print(os.path.exists("bot.log"))
logging.basicConfig(filename="bot.log")
run(lambda turn: turn.legal[0])
"""
    seats = play(unconfined, [stored(tmp_path, {"bot.py": source})] * 3, rounds=1)["seats"]
    assert list(map(log_of, seats)) == ["False\n"] * 3 and not list(tmp_path.rglob("bot.log"))


def test_the_copy_is_gone_after_the_match_and_no_traceback_names_it(unconfined, tmp_path):
    (tmp_path / "bot.py").write_text(
        "import os\nprint(os.getcwd(), file=os.sys.stderr)\nopen('notes', 'w').read()"
    )
    seats = [bot("bot.py", folder=tmp_path), misbehaving(), misbehaving()]
    log = log_of(play(unconfined, seats, rounds=1)["seats"][0])
    assert 'File "bot.py", line 3' in log and not os.path.exists(log.split()[0])
    assert os.listdir(tmp_path) == ["bot.py"]
