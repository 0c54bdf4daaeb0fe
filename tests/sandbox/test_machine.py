"""What is wrong with a machine is named as what it is."""

import os
import platform
import re
import resource
import signal
import socket
import struct
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import msgpack
import psutil
import pytest

from arena import Arena, HostError
from arena.errors import HostFailure
from arena.lab import doctor
from arena.sandbox import seatbelt
from arena.sandbox.launcher import Sandbox
from arena.sandbox.machine import check_python, pass_on_niceness
from arena.sandbox.resource_usage import LinuxUsage
from arena.sandbox.spec import SandboxSpec
from tests.sandbox.running import output_of, run
from tests.store.children import in_child
from tests.table import bots_python

BOTS = "miser", "random", "collector"
PATIENCE = socket.SOL_SOCKET, socket.SO_RCVTIMEO


@pytest.fixture
def api(arena, monkeypatch):
    monkeypatch.chdir(arena.folder)
    monkeypatch.setenv("PATH", str(arena.folder))  # The doctor then tries no other runtime.
    return Arena(arena.home)


def refusals(api):
    """What a match and the doctor each say."""
    with pytest.raises(HostError) as refusal:
        api.match(*BOTS, rounds=1)
    return str(refusal.value), *api.doctor().problems


@pytest.mark.long
def test_a_low_soft_limit_on_open_files_is_raised(arena, api):
    source = "kept = [open(__file__) for _ in range(110)]\n" + arena.write("a").read_text()

    def play_under_it():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 1024))
        record = api.match(arena.write("hoarder.py", source), *["random"] * 6, rounds=1)
        assert not any(seat["fault"] for seat in record["seats"])

    in_child(play_under_it)


def test_a_low_hard_limit_on_open_files_is_named(api):
    def refusals_under_it():
        resource.setrlimit(resource.RLIMIT_NOFILE, (150, 150))
        return refusals(api)

    match, doctor = in_child(refusals_under_it)
    assert match == doctor and "(ulimit -n) is 150" in match


def test_an_old_python_is_named(arena, api):
    """No machine need have one, so this Python claims to be one."""
    python, site = bots_python(arena.folder / "old")
    (site / "old.pth").write_text("import sys; sys.version_info = (3, 9, 18)")
    arena.write("arena.toml", 'python = "old"')
    match, doctor = refusals(api)
    assert match == doctor and f"{python}, is 3.9: too old" in match and "3.11 or later" in match


def test_a_program_that_is_no_python_is_named(tmp_path):
    for program, why in (
        (tmp_path, "Permission denied"),
        ("/bin/true", "does not answer as Python"),
    ):
        with pytest.raises(HostError, match=f"does not run: .*{why}"):
            check_python(str(program))


@pytest.mark.long
def test_a_python_without_compiled_msgpack_gets_a_warning(arena, api):
    python, site = bots_python(arena.folder / "env")
    arena.write("arena.toml", 'python = "env"')
    assert check_python(python) == []
    (site / "msgpack").mkdir()
    for source in Path(msgpack.__file__).parent.glob("*.py"):
        (site / "msgpack" / source.name).write_text(source.read_text())
    (warning,), said, report = check_python(python), [], api.doctor()
    assert "no compiled msgpack" in warning and f"{python} -s -m pip install" in warning
    api.match(*BOTS, rounds=1, progress=said.append)
    assert warning in map(str, said) and warning in report.advice and report.ok


def test_a_bot_keeps_the_core_limit_that_stops_piped_dumps(sandbox, tmp_path):
    if resource.getrlimit(resource.RLIMIT_CORE)[1] == 0:
        pytest.skip("a hard core limit of 0 cannot be raised")
    source = """
from resource import *
setrlimit(RLIMIT_CORE, (0, 0))
print(getrlimit(RLIMIT_CORE))
"""
    assert output_of(sandbox, tmp_path, source) == "(1, 1)"
    server = sandbox._spawner()._process.pid
    assert int(Path(f"/proc/{server}/coredump_filter").read_text(), 16) == 0


def test_memory_is_read_from_a_long_status():
    if os.geteuid() != 0:
        pytest.skip("only root can join 3,000 groups")
    with subprocess.Popen(
        ["cat"], stdin=subprocess.PIPE, extra_groups=range(10_000, 13_000)
    ) as cat:
        assert Path(f"/proc/{cat.pid}/status").read_text().index("VmHWM") > 2 * 8192
        reading = LinuxUsage(cat.pid).read()
    assert reading.peak_kb > 0 and reading.threads == 1


def test_the_macos_profile_names_no_sysctl_about_other_processes():
    profile = seatbelt.wrap(["python"], ["/usr/lib"])[2]
    (allowed,) = re.findall(r"\(allow[^()]*sysctl-read(.*?)\)\)", profile)
    prefixes = tuple(re.findall(r'prefix "(.*?)"', allowed))
    assert "hw.ncpu".startswith(prefixes) and "(deny process-info*)" in profile
    assert not any(name.startswith(prefixes) for name in ("kern.procargs2", "kern.proc.pid.1"))


def test_a_frozen_fork_server_is_a_failure_and_no_hang(tmp_path):
    with Sandbox(SandboxSpec()) as sandbox, pytest.raises(HostFailure, match="frozen"):
        spawner = sandbox._spawner()
        assert spawner._channel.getsockopt(*PATIENCE, 16) == struct.pack("ll", 120, 0)
        spawner._channel.setsockopt(*PATIENCE, struct.pack("ll", 0, 50_000))
        spawner._process.send_signal(signal.SIGSTOP)
        run(sandbox, tmp_path, "python", "bot.py")
    assert spawner._process.returncode == 0


@pytest.mark.parametrize(
    ("release", "version", "expected"),
    [
        ("4.4.0", "#1 SMP Sun Jan 10 15:06:54 PST 2016", "--runtime=runc"),
        ("4.19.0-gvisor", "#1 SMP", "--runtime=runc"),
        ("4.4.0-19041-Microsoft", "#1237-Microsoft", "wsl --set-version"),
        ("5.10.16.3-microsoft-standard-WSL2", "#1 SMP", "wsl --update"),
        ("4.4.0-210-generic", "#242-Ubuntu SMP", "lsm="),
    ],
)
def test_the_remedy_suits_the_kernel(monkeypatch, release, version, expected):
    kernel = platform.uname_result("Linux", "node", release, version, "x86_64")
    monkeypatch.setattr(platform, "uname", lambda: kernel)
    remedy = doctor.advice_for_no_sandbox()
    assert expected in remedy and ("lsm=" in remedy) == (expected == "lsm=")


def test_the_advice_follows_the_kernels_settings(tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "_KERNEL_SETTINGS", tmp_path)
    monkeypatch.setattr(resource, "getrlimit", lambda _: (0, 0))
    assert "AppArmor" not in doctor.advice_for_polled_scratch(sys.executable)
    assert doctor.advice_for_core_dumps() == []
    (tmp_path / "apparmor_restrict_unprivileged_userns").write_text("1\n")
    (tmp_path / "core_pattern").write_text("|/usr/share/apport/apport -p%p\n")
    profile = f'"{os.path.realpath(sys.executable)}" flags=(unconfined) {{ userns, }}'
    assert profile in doctor.advice_for_polled_scratch(sys.executable)
    assert "ulimit -Hc" in doctor.advice_for_core_dumps()[0]


def test_a_home_on_a_windows_drive_is_a_problem(tmp_path, monkeypatch):
    mount = namedtuple("Mount", "device mountpoint fstype opts")
    mounts = [
        mount("/dev/sdc", "/", "ext4", "rw,relatime"),
        mount("C:\\", str(tmp_path / "c"), "9p", "rw,dirsync,aname=drvfs;path=C:\\;uid=1000"),
        mount("tmpfs", str(tmp_path / "c" / "ram"), "tmpfs", "rw"),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert (
        doctor.advice_for_home(tmp_path / "code")
        == doctor.advice_for_home(tmp_path / "c/ram/home")
        == []
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    with Arena(tmp_path / "c" / "Users" / "home") as arena:
        (problem,) = arena.doctor().problems
    assert "on a Windows drive" in problem and "--home ~/" in problem


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="no autogroups here")
def test_a_new_session_gets_the_niceness_of_its_maker():
    def in_a_new_session():
        os.setsid()
        niceness = os.nice(3)
        pass_on_niceness(os.getpid())
        return niceness, Path("/proc/self/autogroup").read_text()

    niceness, group = in_child(in_a_new_session)
    assert niceness and group.split()[-2:] == ["nice", str(niceness)]
