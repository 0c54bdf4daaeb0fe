"""The arena's side of the fork server."""

import json
import mimetypes
import os
import platform
import signal
import socket
import struct
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgpack

import arena_protocol
from arena.errors import HostFailure, InvalidInput
from arena.sandbox import seatbelt
from arena.sandbox.machine import pass_on_niceness
from arena.sandbox.process import Exit
from arena.sandbox.seccomp import compile_filter
from arena.sandbox.spawner.scratch import remove_tree
from arena.sandbox.spawner.server import MOST_AT_ONCE, REPLY, REQUEST
from arena.sandbox.spec import ENVIRONMENT, Driver, SandboxSpec, SharedPackage
from arena.sandbox.syscalls import HELD, MACHINES, REFUSED, numbers_here

_ENTRY = str(Path(__file__).with_name("spawner") / "__main__.py")
_PACKAGES = {
    "sdk": os.path.dirname(arena_protocol.__file__),
    "msgpack": os.path.dirname(msgpack.__file__),
}
_CPU_QUOTA_FILES = ("cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
_LINUX_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/timezone", "/etc/os-release"),
    # Not /dev/zero: even a read-only map of it can be shared memory, which escapes the limit.
    *("/dev/urandom", "/dev/random"),
    *("/sys/devices/system/cpu", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
    # Libraries that size their pools open these if they exist.
    *(f"/sys/fs/cgroup/{name}" for name in _CPU_QUOTA_FILES),
    *mimetypes.knownfiles,
    # Node exits if OpenSSL's configuration exists but is denied.
    *("/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf", "/etc/crypto-policies"),
)
_PATIENCE_SECONDS = 120


def entry_command(python: str, config: dict[str, Any], shared: SharedPackage | None) -> list[str]:
    return [python, "-s", "-P", _ENTRY, json.dumps(_PACKAGES | config | {"shared": shared})]


def _identity(path: str) -> tuple[int, int] | None:
    facts = os.stat(path) if os.path.exists(path) else None
    return (facts.st_ino, facts.st_uid) if facts else None


class Loaded(NamedTuple):
    """What a fork server has imported, beyond what they all have."""

    numpy: bool = False
    libraries: tuple[str, ...] = ()
    driver: Driver | None = None


class Blank(NamedTuple):
    """A child that waits to hear which bot it is, and the arena's ends of its lines."""

    pid: int
    scratch: str
    stdin: int
    stdout: int
    stderr: int
    control: int


class Spawner:
    def __init__(self, spec: SandboxSpec, loaded: Loaded, shared: SharedPackage | None) -> None:
        landlock = spec.kind == "landlock"
        if landlock and platform.machine() not in MACHINES:
            raise HostFailure(f"there is no system call filter for {platform.machine()}")
        self.scratch = os.path.realpath(tempfile.mkdtemp(prefix="arena-scratch-"))
        self._scratch_identity = _identity(self.scratch)
        self._blanks: list[Blank] = []
        self._channel, theirs = socket.socketpair()
        # Unlike a timeout in Python, the kernel's starts again after Ctrl-Z.
        patience = struct.pack("ll", _PATIENCE_SECONDS, 0)
        self._channel.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, patience)
        config = {
            "channel": theirs.fileno(),
            "scratch": self.scratch,
            "mounts": spec.mounts,
            "preload": spec.preload,
            "listed": spec.libraries,
            **loaded._asdict(),
            "system": _LINUX_SYSTEM if landlock else seatbelt.SYSTEM,
            "filter": compile_filter(platform.machine()).hex() if landlock else "",
            "held": {number: name for name, number in numbers_here(HELD).items()},
            "seccomp": numbers_here(REFUSED)["seccomp"],
        }
        with theirs:
            try:
                # Its streams are pipes so that their Python objects suit the children's too.
                self._process = subprocess.Popen(
                    entry_command(spec.python, config, shared),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    pass_fds=[theirs.fileno()],
                    env=ENVIRONMENT,
                    cwd="/",
                    start_new_session=True,
                )
            except OSError as error:
                self._channel.close()
                os.rmdir(self.scratch)
                raise HostFailure(f"could not run {spec.python}: {error.strerror}") from None
        try:
            pass_on_niceness(self._process.pid)
            with self._channel.makefile("rb") as lines:
                hello = lines.readline()
        except BaseException:  # Ctrl-C, before any sandbox knows of this spawner.
            self.close()
            raise
        if not hello:
            self._process.kill()
            who = "the spawner"
            if loaded.libraries:
                who += f" that preloads {', '.join(loaded.libraries)}"
            raise HostFailure(f"{who} did not start: {self.close() or 'it gave no answer'}")
        facts = json.loads(hello)
        if "refusal" in facts:
            self.close()
            raise InvalidInput(facts["refusal"])
        self.added = frozenset[str](facts["added"])
        """The top-level modules that came with its libraries."""
        self.readable: list[str] = facts["readable"]
        self.mounted: bool = facts["mounted"]
        self._granted = {path: _identity(path) for path in self.readable}

    @property
    def has_scratch(self) -> bool:
        return _identity(self.scratch) == self._scratch_identity

    def require_same_files(self) -> None:
        """Landlock grants a file or folder itself, and not whatever later takes its name."""
        for path, identity in self._granted.items():
            if _identity(path) != identity:
                raise HostFailure(f"{path}, which bots read, was removed or replaced")

    def _call(self, pid: int, descriptors: list[int], replies: int) -> list[tuple[Any, ...]]:
        reply = b""
        with suppress(OSError):
            if descriptors:
                socket.send_fds(self._channel, [REQUEST.pack(pid)], descriptors)
            else:
                self._channel.sendall(REQUEST.pack(pid))
            reply = self._channel.recv(REPLY.size * replies, socket.MSG_WAITALL)
        if len(reply) != REPLY.size * replies:
            raise HostFailure(f"the spawner died: {self.close() or 'it was killed or frozen'}")
        return list(REPLY.iter_unpack(reply))

    def fork_ahead(self, count: int) -> None:
        """Have so many children ready. Together they cost less than one at a time."""
        count = min(count, MOST_AT_ONCE) - len(self._blanks)
        ours: list[int] = []
        theirs: list[int] = []
        try:
            for line in range(4 * count):
                ends = os.pipe() if line % 4 < 3 else [end.detach() for end in socket.socketpair()]
                theirs.append(ends[line % 4 > 0])
                ours.append(ends[line % 4 == 0])
                os.set_blocking(ours[-1], line % 4 == 3)
            for pid, _, name in self._call(0, theirs, count) if theirs else ():
                scratch = os.path.join(self.scratch, name.rstrip(b"\0").decode())
                self._blanks.append(Blank(pid, scratch, *ours[:4]))
                del ours[:4]
        finally:
            for descriptor in ours + theirs:
                os.close(descriptor)

    def fork(self) -> Blank:
        if not self._blanks:
            self.fork_ahead(1)
        return self._blanks.pop(0)

    def reap(self, pid: int) -> Exit:
        ((status, peak_kb, _),) = self._call(pid, [], 1)
        return Exit(os.waitstatus_to_exitcode(status), peak_kb)

    def abort(self) -> None:
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
            self._process.send_signal(signal.SIGCONT)
            self._process.wait()

    def close(self) -> str:
        """End it and all its children. Returns the last line of its error output."""
        if self._channel.fileno() < 0:
            return ""
        self._channel.close()
        self._process.send_signal(signal.SIGCONT)
        while self._blanks:
            for descriptor in self._blanks.pop()[2:]:
                os.close(descriptor)
        complaint = self._process.communicate()[1].decode(errors="replace")
        with suppress(OSError):  # It is left only if the spawner was killed.
            remove_tree(self.scratch)
        return complaint.strip().rpartition("\n")[2]
