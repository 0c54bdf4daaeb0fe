"""Runs a compiler confined as a bot is, except that it may start its own tools."""

import errno
import fcntl
import json
import os
import platform
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import psutil

from arena.errors import HostFailure
from arena.sandbox import build_child, selftest
from arena.sandbox.seccomp import compile_filter
from arena.sandbox.spawner.linux import HOST_SIGNALS
from arena.sandbox.spawner.scratch import remove_tree
from arena.sandbox.spec import Kind
from arena.sandbox.syscalls import MACHINES, REFUSED, numbers_here

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    "/sys/devices/system/cpu",
)
_PROBE = Path(__file__).with_name("probe") / "escapes.py"
_LOOK_SECONDS = 0.05


@dataclass(frozen=True)
class BuildLimits:
    """Each is for all of a build's processes together."""

    cpu_seconds: float = 60
    idle_seconds: float = 20
    memory_mb: int = 2048
    threads: int = 128
    disk_mb: int = 512
    files: int = 20_000
    messages_mb: int = 1


class OverLimit(Exception):
    """Its message is a clause, such as "used over 60 s of CPU time"."""


class Build:
    """A folder for the source, a scratch folder, and the commands that run in them."""

    def __init__(
        self, kind: Kind, readable: Sequence[str], limits: BuildLimits, stop: threading.Event
    ) -> None:
        if kind == "seatbelt" or (kind == "landlock" and platform.machine() not in MACHINES):
            raise HostFailure("a compiler can be confined only on Linux, on x86_64 or aarch64")
        self._confined, self._limits, self._stop = kind == "landlock", limits, stop
        self.readable = [*filter(os.path.exists, _SYSTEM), *readable]
        self.top = Path(tempfile.mkdtemp(prefix="arena-build-")).resolve()
        self.source, self.scratch = self.top / "source", self.top / "scratch"
        self._messages = self.top / "messages"
        self._cpu_spent, self._kills = 0.0, _kills_for_memory()

    def __enter__(self) -> Self:
        self.source.mkdir()
        self.scratch.mkdir()
        self._messages.touch()
        return self

    def __exit__(self, *_: object) -> None:
        remove_tree(str(self.top))

    @property
    def messages(self) -> str:
        with self._messages.open("rb") as file:
            return file.read(self._limits.messages_mb << 20).decode(errors="replace")

    def run(self, argv: Sequence[str], environment: Mapping[str, str], cwd: str = "") -> bool:
        """Whether it succeeded. Raises OverLimit, or HostFailure. No process of it is left."""
        limits = self._limits
        filtered = compile_filter(platform.machine(), for_build=True) if self._confined else b""
        orders = {
            "argv": argv,
            "environment": {"LANG": "C.UTF-8", "TMPDIR": str(self.scratch), **environment},
            "folder": str(self.source / cwd),
            "readable": [*self.readable, str(self.source)],
            "scratch": str(self.scratch),
            "messages": str(self._messages),
            "filter": filtered.hex(),
            "seccomp": numbers_here(REFUSED)["seccomp"],
            # For each process: they hold between two looks, and while the arena is suspended.
            "limits": [
                (resource.RLIMIT_CPU, int(2 * limits.cpu_seconds) + 1),
                (resource.RLIMIT_DATA, (2 * limits.memory_mb + 1024) << 20),
                (resource.RLIMIT_FSIZE, (limits.disk_mb << 20) + 1),
                (resource.RLIMIT_CORE, 1),
            ],
        }
        with _process_group() as process:
            _start(process, orders)
            self._watch(process)
        self._check_files()
        if process.returncode:
            self._require_fair_chance(process.returncode)
            if os.strerror(errno.EFBIG) in self.messages:  # The tool has removed that file.
                raise self._too_much_written()
        return process.returncode == 0

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        limits, before, idle = self._limits, self._cpu_spent, 0.0
        while process.poll() is None:
            if self._stop.wait(_LOOK_SECONDS):
                raise HostFailure("the arena is stopping")
            cpu, memory, threads = before, 0, 0
            for member in _members(process.pid):
                with suppress(psutil.Error), member.oneshot():
                    cpu += sum(member.cpu_times()[:4])  # With the children that it has awaited.
                    memory += member.memory_info().rss
                    threads += member.num_threads()
            # Counted in looks, so that waiting for a suspended arena is free.
            idle = idle + _LOOK_SECONDS if cpu == self._cpu_spent else 0.0
            self._cpu_spent = cpu
            if cpu > limits.cpu_seconds:
                raise OverLimit(f"used over {limits.cpu_seconds:g} s of CPU time")
            if idle > limits.idle_seconds:
                raise OverLimit(f"did nothing for {limits.idle_seconds:g} s")
            if memory > limits.memory_mb << 20:
                raise OverLimit(f"used over {limits.memory_mb:,} MB of memory")
            if threads > limits.threads:
                raise OverLimit(f"ran over {limits.threads} processes and threads")
            self._check_files()

    def _check_files(self) -> None:
        limits, size, count = self._limits, 0, 0
        if self._messages.stat().st_size > limits.messages_mb << 20:
            raise OverLimit(f"printed over {limits.messages_mb} MB of messages")
        for folder, folders, files in os.walk(self.scratch):
            count += len(folders) + len(files)
            for name in files:
                with suppress(FileNotFoundError):
                    size += os.lstat(os.path.join(folder, name)).st_size
            if size > limits.disk_mb << 20 or count > limits.files:
                raise self._too_much_written()

    def _too_much_written(self) -> OverLimit:
        return OverLimit(f"wrote over {self._limits.disk_mb:,} MB or {self._limits.files:,} files")

    def _require_fair_chance(self, status: int) -> None:
        """A failure is the source's only if the host gave all that the limits allow."""
        limits = self._limits
        if -status in HOST_SIGNALS or _kills_for_memory() != self._kills:
            raise HostFailure("the compiler was killed, by a person or for lack of memory")
        if shutil.disk_usage(self.top).free < limits.disk_mb << 20:
            raise HostFailure(
                f"{self.top.parent} has under {limits.disk_mb:,} MB free. Make room, or set TMPDIR"
            )
        for flag, kind, needed in (
            ("-t", resource.RLIMIT_CPU, limits.cpu_seconds),
            ("-f", resource.RLIMIT_FSIZE, limits.disk_mb << 20),
            ("-d", resource.RLIMIT_DATA, limits.memory_mb << 20),
            ("-v", resource.RLIMIT_AS, limits.memory_mb << 20),
        ):
            if 0 <= resource.getrlimit(kind)[1] < needed:
                raise HostFailure(f"`ulimit {flag}` is below the limits of a build. Raise it")


@contextmanager
def _process_group() -> Iterator[subprocess.Popen[bytes]]:
    ours, theirs = socket.socketpair()
    with (
        ours,
        theirs,
        subprocess.Popen(
            [sys.executable, "-P", "-m", build_child.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
            process_group=0,
        ) as process,
    ):
        try:
            if sys.platform == "linux":
                # However the arena dies, its end closes, and the kernel then kills the group.
                fcntl.fcntl(theirs, fcntl.F_SETOWN, -process.pid)
                fcntl.fcntl(theirs, fcntl.F_SETSIG, signal.SIGKILL)
                fcntl.fcntl(theirs, fcntl.F_SETFL, os.O_ASYNC)
            yield process
        finally:
            while process.poll() is None or any(_members(process.pid)):
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                time.sleep(0.005)


def _start(process: subprocess.Popen[bytes], orders: dict[str, Any]) -> None:
    assert process.stdin and process.stderr
    with suppress(BrokenPipeError), process.stdin:
        process.stdin.write(json.dumps(orders).encode())
    if not (said := process.stderr.read()).endswith(build_child.STARTED):
        why = said.decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"
        raise HostFailure(f"{orders['argv'][0]} did not start: {why}")


def _members(group: int) -> Iterator[psutil.Process]:
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == group and (each := psutil.Process(pid)).status() != "zombie":
                yield each


def _kills_for_memory() -> list[str]:
    with suppress(OSError):
        return re.findall(r"oom_kill (\d+)", Path("/proc/vmstat").read_text())
    return []


def try_build_escapes(kind: Kind) -> dict[str, bool]:
    """Which escapes work, for the bots' probe in the place of a compiler."""
    python = os.path.realpath(sys.executable)
    libraries = (os.path.join(sys.base_prefix, name) for name in ("lib", "lib64"))
    readable = [python, str(_PROBE), *filter(os.path.exists, libraries)]
    loader = {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}

    def probe(targets: dict[str, Any]) -> dict[str, bool]:
        argv = [python, "-I", "-S", str(_PROBE), json.dumps(targets | {"build": True})]
        with Build(kind, readable, BuildLimits(), threading.Event()) as build:
            with suppress(OverLimit):
                if build.run(argv, loader):
                    return dict(json.loads(build.messages.splitlines()[-1]))
            words = build.messages.strip().rpartition("\n")[2] or "it gave no answer"
            raise HostFailure(f"the self-test of builds did not run: {words}")

    return selftest.attempt_escapes(probe, os.getpid())
