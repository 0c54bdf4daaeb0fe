"""What is wrong with a machine is named as what it is."""

import os
import platform
import re
import resource
import signal
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import msgpack
import psutil
import pytest

from arena.api import Arena
from arena.errors import HostFailure
from arena.lab import doctor
from arena.sandbox import seatbelt, spawner_client
from arena.sandbox.launcher import Sandbox
from arena.sandbox.resource_usage import LinuxUsage
from arena.sandbox.spec import SandboxSpec
from tests.sandbox.running import output_of, run
from tests.table import bots_python

MATCH = "match", "miser", "random", "collector", "--rounds", 1


def under(arena, shell_line):
    command = arena.command
    arena.command = lambda *words: ["sh", "-c", f'{shell_line}; exec "$@"', "-", *command(*words)]


@pytest.mark.long
def test_a_low_soft_limit_on_open_files_is_raised(arena):
    arena.write(
        "hoarder.py", "kept = [open(__file__) for _ in range(110)]\n" + arena.write("a").read_text()
    )
    under(arena, "ulimit -Sn 30")
    record = arena.json("match", "hoarder.py", *["random"] * 6, "--rounds", 1)
    assert not any(seat["fault"] for seat in record["seats"])


@pytest.mark.long
def test_a_low_hard_limit_on_open_files_is_named(arena):
    under(arena, "ulimit -n 40")
    for said in (arena.refused(*MATCH), arena.run("doctor", status=1).stdout):
        assert "(ulimit -n) is 40" in said and "Landlock" not in said and "unsafe" not in said


def test_an_old_python_is_named(arena):
    """No machine need have one, so this Python claims to be one."""
    python, site = bots_python(arena.folder / "old")
    (site / "old.pth").write_text("import sys; sys.version_info = (3, 9, 18)")
    arena.write("arena.toml", 'python = "old"')
    for said in (arena.refused(*MATCH), arena.run("doctor", status=1).stdout):
        assert f"{python}, is 3.9: too old" in said and "3.11 or later" in said
        assert "Landlock" not in said and "unsafe" not in said


@pytest.mark.long
def test_a_python_without_compiled_msgpack_gets_a_warning(arena):
    python, site = bots_python(arena.folder / "env")
    arena.write("arena.toml", 'python = "env"')
    assert "msgpack" not in arena.run(*MATCH).stderr
    (site / "msgpack").mkdir()
    for source in Path(msgpack.__file__).parent.glob("*.py"):
        (site / "msgpack" / source.name).write_text(source.read_text())
    report = arena.json("doctor")
    for said in (arena.run(*MATCH).stderr, " ".join(report["advice"])):
        assert "no compiled msgpack" in said and f"{python} -s -m pip install" in said
    assert report["ok"]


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


def test_a_frozen_fork_server_is_a_failure_and_no_hang(tmp_path, monkeypatch):
    with Sandbox(SandboxSpec()) as sandbox:
        server = sandbox._spawner()._process
        server.send_signal(signal.SIGSTOP)
    assert server.returncode == 0
    monkeypatch.setattr(spawner_client, "_PATIENCE_SECONDS", 1)
    with Sandbox(SandboxSpec()) as sandbox, pytest.raises(HostFailure, match="frozen"):
        sandbox._spawner()._process.send_signal(signal.SIGSTOP)
        run(sandbox, tmp_path, "python", "bot.py")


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
    with Arena(tmp_path / "c" / "Users" / "home") as arena:
        (problem,) = arena.doctor().problems
    assert "on a Windows drive" in problem and "--home ~/" in problem
