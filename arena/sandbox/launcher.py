"""The arena's side of the fork server."""

import json
import os
import platform
import select
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import msgpack

import arena_protocol
from arena.errors import HostFailure
from arena.sandbox import seatbelt
from arena.sandbox.process import Exit, Process
from arena.sandbox.program import Program
from arena.sandbox.resource_usage import LinuxUsage, PortableUsage
from arena.sandbox.seccomp import compile_filter
from arena.sandbox.spawner.scratch import remove_tree
from arena.sandbox.spawner.server import REPLY, REQUEST
from arena.sandbox.spec import SandboxSpec
from arena.sandbox.syscalls import GUARDED, MACHINES

_ENTRY = str(Path(__file__).with_name("spawner") / "__main__.py")
_PACKAGES = {
    "sdk": os.path.dirname(arena_protocol.__file__),
    "msgpack": os.path.dirname(msgpack.__file__),
}
_LINUX_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share"),
    *("/etc/ld.so.cache", "/etc/localtime", "/dev/urandom", "/sys/devices/system/cpu"),
    # Node exits if OpenSSL's configuration exists but is denied.
    *("/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf", "/etc/crypto-policies"),
)
_BYTECODE_BYTES = 64 << 20
_COMPILE_MEMORY_MB, _COMPILE_MS = 128, 3000
ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",  # Sets then iterate alike in every match.
    "MALLOC_ARENA_MAX": "1",
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
}


class _Spawner:
    def __init__(self, spec: SandboxSpec, preload: tuple[str, ...]) -> None:
        landlock = spec.kind == "landlock"
        if landlock and platform.machine() not in MACHINES:
            raise HostFailure(f"there is no system call filter for {platform.machine()}")
        self.scratch = os.path.realpath(tempfile.mkdtemp(prefix="arena-scratch-"))
        self._channel, theirs = socket.socketpair()
        config = {
            **_PACKAGES,
            "channel": theirs.fileno(),
            "scratch": self.scratch,
            "mounts": spec.mounts,
            "preload": preload,
            "system": _LINUX_SYSTEM if landlock else seatbelt.SYSTEM,
            "filter": compile_filter(platform.machine()).hex() if landlock else "",
        }
        with theirs:
            try:
                # Its streams are pipes so that their Python objects suit the children's too.
                self._process = subprocess.Popen(
                    [spec.python, "-s", "-P", _ENTRY, json.dumps(config)],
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
            with self._channel.makefile("rb") as lines:
                hello = lines.readline()
        except BaseException:  # Ctrl-C, before any sandbox knows of this spawner.
            self.close()
            raise
        if not hello:
            raise HostFailure(f"the spawner did not start: {self.close()}")
        facts = json.loads(hello)
        self.readable: list[str] = facts["readable"]
        self.mounted: bool = facts["mounted"]

    def _call(self, pid: int, descriptors: list[int]) -> tuple[Any, ...]:
        reply = b""
        with suppress(OSError):
            if descriptors:
                socket.send_fds(self._channel, [REQUEST.pack(pid)], descriptors)
            else:
                self._channel.sendall(REQUEST.pack(pid))
            reply = self._channel.recv(REPLY.size, socket.MSG_WAITALL)
        if len(reply) != REPLY.size:
            raise HostFailure(f"the spawner died: {self.close() or 'it was killed'}")
        return REPLY.unpack(reply)

    def fork(self, descriptors: list[int]) -> tuple[int, str]:
        pid, _, name = self._call(0, descriptors)
        return pid, os.path.join(self.scratch, name.rstrip(b"\0").decode())

    def reap(self, pid: int) -> Exit:
        status, peak_kb, _ = self._call(pid, [])
        return Exit(os.waitstatus_to_exitcode(status), peak_kb)

    def abort(self) -> None:
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
            self._process.wait()

    def close(self) -> str:
        """End it and all its children. Returns the last line of its error output."""
        if self._channel.fileno() < 0:
            return ""
        self._channel.close()
        complaint = self._process.communicate()[1].decode(errors="replace")
        with suppress(OSError):  # It is left only if the spawner was killed.
            remove_tree(self.scratch)
        return complaint.strip().rpartition("\n")[2]


class Sandbox:
    """Starts confined processes. Closing it, or the death of this process, kills them all."""

    def __init__(self, spec: SandboxSpec) -> None:
        self.spec = spec
        self.hidden: Path | None = None
        """A folder that no runtime may bring into a bot's sight."""
        self._aborted = False
        self._compiled: dict[Program, bytes | None] = {}
        self._spawners: dict[bool, _Spawner] = {}
        self._located: dict[Program, tuple[list[str], list[str]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End every process. The sandbox can still be used: it then starts afresh."""
        while self._spawners:
            self._spawners.popitem()[1].close()

    def abort(self) -> None:
        """End every process, from another thread, just before this process exits."""
        self._aborted = True
        for spawner in list(self._spawners.values()):
            spawner.abort()

    def _spawner(self, *, numpy: bool = False) -> _Spawner:
        if self._aborted:
            raise HostFailure("the arena is stopping")
        if numpy not in self._spawners:
            preload = (*self.spec.preload, *(("numpy", "numpy.random") if numpy else ()))
            self._spawners[numpy] = _Spawner(self.spec, preload)
        return self._spawners[numpy]

    @property
    def readable(self) -> list[str]:
        """What every bot may read."""
        return self._spawner().readable

    @property
    def scratch_is_mounted(self) -> bool:
        return self._spawner().mounted

    def spawn(self, program: Program, memory_mb: int) -> Process:
        return self._spawn(program, memory_mb, self._bytecode(program))

    def _bytecode(self, program: Program) -> bytes:
        """Nothing the first time, since a program that runs only once would gain nothing."""
        if not program.is_python or self.spec.kind == "seatbelt":
            return b""
        if program not in self._compiled:
            self._compiled[program] = None
        elif self._compiled[program] is None:
            held = sum(len(code or b"") for code in self._compiled.values())
            self._compiled[program] = self._compile(program) if held < _BYTECODE_BYTES else b""
        return self._compiled[program] or b""

    def _compile(self, program: Program) -> bytes:
        """A stranger's source can crash or stall a compiler, so that too happens in the sandbox."""
        process = self._spawn(program, _COMPILE_MEMORY_MB, b"", only_compile=True)
        try:
            poller, output = select.poll(), b""
            poller.register(process.stdout, select.POLLIN)
            while poller.poll(_COMPILE_MS) and len(output) < _BYTECODE_BYTES >> 3:
                if not (chunk := os.read(process.stdout, 1 << 20)):
                    return output if process.kill().code == 0 else b""
                output += chunk
            return b""
        finally:
            process.close()

    def _spawn(
        self, program: Program, memory_mb: int, bytecode: bytes, *, only_compile: bool = False
    ) -> Process:
        landlock = self.spec.kind == "landlock"
        spawner = self._spawner(numpy=landlock and program.uses_numpy)
        description = self._describe(program, memory_mb)
        description |= {"bytecode": bytecode, "only_compile": only_compile}
        request = msgpack.packb(description, unicode_errors="surrogateescape")
        with ExitStack() as theirs, ExitStack() as ours:
            pipes = []
            for bot_end in (0, 1, 1):
                ends = os.pipe()
                theirs.callback(os.close, ends[bot_end])
                ours.callback(os.close, ends[1 - bot_end])
                os.set_blocking(ends[1 - bot_end], False)
                pipes.append((ends[1 - bot_end], ends[bot_end]))
            control, their_control = socket.socketpair()
            ours.enter_context(control)
            theirs.enter_context(their_control)
            pid, scratch = spawner.fork([*(end for _, end in pipes), their_control.fileno()])
            control.sendall(request)
            control.shutdown(socket.SHUT_WR)
            usage = LinuxUsage(pid) if landlock else PortableUsage(pid)
            ours.pop_all()
        stdin, stdout, stderr = (end for end, _ in pipes)
        polled = None if spawner.mounted else scratch
        return Process(pid, stdin, stdout, stderr, usage, memory_mb, polled, control, spawner.reap)

    def _describe(self, program: Program, memory_mb: int) -> dict[str, object]:
        if program not in self._located:
            argv, readable = program.locate()
            for path in readable:
                if self.hidden and self.hidden.is_relative_to(os.path.realpath(path)):
                    raise HostFailure(f"{self.hidden} lies under {path}, which {argv[0]} must read")
            self._located[program] = argv, readable
        argv, readable = self._located[program]
        forked = program.is_python
        if self.spec.kind == "seatbelt":
            if forked:
                config = json.dumps({**_PACKAGES, "script": argv, "uses_sdk": program.uses_sdk})
                argv, forked = [self.spec.python, "-s", "-P", _ENTRY, config], False
            argv = seatbelt.wrap(argv, [*self.readable, program.folder, *readable])
        return {
            "folder": program.folder,
            "argv": argv,
            "forked": forked,
            "uses_sdk": program.uses_sdk,
            "readable": readable,
            "backstop": (2 * memory_mb + 1024) << 20,
            "execve": GUARDED["execve"][platform.machine() == "aarch64"],
        }
