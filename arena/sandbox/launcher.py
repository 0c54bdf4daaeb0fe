"""Starts bots' processes, each through a fork server."""

import os
import platform
import re
import shutil
import socket
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, Self

import msgpack

from arena.errors import ArenaError, HostFailure, InvalidInput
from arena.sandbox import runtimes, seatbelt
from arena.sandbox.process import Process
from arena.sandbox.program import BUILT, RUNTIMES, Program
from arena.sandbox.resource_usage import LinuxUsage, PortableUsage
from arena.sandbox.spawner.scratch import remove_tree
from arena.sandbox.spawner_client import Loaded, Spawner, entry_command
from arena.sandbox.spec import Driver, SandboxSpec, SharedPackage
from arena.sandbox.syscalls import GUARDED, numbers_here

_PROBES = str(Path(__file__).with_name("probe"))
_BYTECODE_BYTES = 64 << 20
_COMPILE_MEMORY_MB, _COMPILE_MS = 128, 3000
_CHECK_MEMORY_MB = 512
_PLAIN = Loaded()
_EXECVE = numbers_here(GUARDED)["execve"]
# Not the whole folder, which also lists the machine's connections and rivals' scratch folders.
_OWN_PROC_FILES = ("stat", "statm", "status", "maps")


class Kept(Protocol):
    def close(self) -> None: ...


class Sandbox:
    """Starts confined processes. Closing it, or the death of this process, kills them all."""

    def __init__(self, spec: SandboxSpec) -> None:
        self.spec = spec
        self.hidden: Path | None = None
        """A folder that no runtime or shared package may bring into a bot's sight."""
        self.kept: Kept | None = None
        """What holds a process from one block to the next. It is closed with the sandbox."""
        self._aborted = False
        self._shared: SharedPackage | None = None
        self._compiled: dict[Program, bytes | None] = {}
        self._spawners: dict[Loaded, Spawner] = {}
        self._own_modules: dict[Program, list[str]] = {}
        self._runtimes: dict[str, runtimes.Runtime] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End every process. The sandbox can still be used: it then starts afresh."""
        kept, self.kept, self._compiled, self._runtimes = self.kept, None, {}, {}
        if kept:
            kept.close()
        while self._spawners:
            self._spawners.popitem()[1].close()

    def renew_if_swept(self) -> None:
        """Between matches. A cleaner of the temporary folder removes an idle fork server's own."""
        if not all(spawner.has_scratch for spawner in self._spawners.values()):
            self.close()

    def abort(self) -> None:
        """End every process, from another thread, just before this process exits."""
        self._aborted = True
        for spawner in list(self._spawners.values()):
            spawner.abort()

    def share(self, package: SharedPackage | None, what: str) -> None:
        """Let bots import this package, and no earlier one. It may end every process."""
        for path in package.paths if package else ():
            if self.hidden and self.hidden.is_relative_to(path):
                raise InvalidInput(
                    f"The home {self.hidden} lies under {path}, which bots read as {what}. Move it."
                )
        if package != self._shared:
            self.close()
            self._shared = package

    def _spawner(self, loaded: Loaded = _PLAIN) -> Spawner:
        if self._aborted:
            raise HostFailure("the arena is stopping")
        if loaded not in self._spawners:
            self._spawners[loaded] = Spawner(self.spec, loaded, self._shared)
        return self._spawners[loaded]

    def preload(self, programs: Sequence[Program], driver: Driver | None = None) -> Spawner:
        """The fork server for one process of these. Raises InvalidInput if it refuses a library."""
        if self.spec.kind == "seatbelt":  # Its bots are not forked.
            return self._spawner()
        numpy = self.spec.kind == "landlock" and any(each.uses_numpy for each in programs)
        wanted = {name for each in programs if each.is_python for name in each.imports}
        if libraries := tuple(n for n in self.spec.libraries if n.partition(".")[0] in wanted):
            spawner = self._spawner(Loaded(False, libraries, driver))
            if numpy and "numpy" not in spawner.added:
                spawner = self._spawner(Loaded(True, libraries, driver))
            # Else a bot would be given a library's module in place of its own.
            if all(spawner.added.isdisjoint(self._modules_of(each)) for each in programs):
                return spawner
        return self._spawner(Loaded(numpy, (), driver))

    def check_libraries(self) -> None:
        """Raises InvalidInput if one is refused. Otherwise that waits for a bot that uses it."""
        self._spawner(Loaded(libraries=self.spec.libraries))

    def _modules_of(self, program: Program) -> list[str]:
        if program not in self._own_modules:
            self._own_modules[program] = program.own_modules()
        return self._own_modules[program]

    @property
    def readable(self) -> list[str]:
        """What every bot may read."""
        return self._spawner().readable

    @property
    def scratch_is_mounted(self) -> bool:
        return self._spawner().mounted

    def expect(self, programs: Sequence[Program]) -> None:
        """These are about to be started."""
        for spawner, count in Counter(self.preload([each]) for each in programs).items():
            spawner.fork_ahead(count)

    def spawn(self, program: Program, memory_mb: int) -> Process:
        if program.runtime and program.runtime not in self._runtimes:
            self._admit(program.runtime)
        return self._spawn(program, memory_mb, self._bytecode(program))

    def spawn_probe(
        self, script: str, argument: str, memory_mb: int, imports: tuple[str, ...] = ()
    ) -> Process:
        """One of the arena's own scripts, from the fork server of a bot with these imports."""
        probe = Program(_PROBES, ("python", script, argument), imports=imports)
        return self._spawn(probe, memory_mb, b"")

    def spawn_together(
        self, programs: Sequence[Program], memory_mb: int, driver: Driver, orders: dict[str, Any]
    ) -> tuple[Process, list[str]]:
        """One process in which `driver` runs these Python bots, and the folder of each."""
        spawner = self.preload(programs, driver)
        with ExitStack() as held:
            folders = [self._folder_for(program, spawner, held) for program in programs]
            members = [
                {
                    "folder": folder,
                    "argv": program.locate(),
                    "startup": program.startup,
                    "modules": self._modules_of(program),
                }
                for program, folder in zip(programs, folders, strict=True)
            ]
            request = {
                "folder": folders[0],
                "forked": True,
                "readable": list({*folders} - {folders[0]}),
                "driver": driver.module,
                "request": orders | {"programs": members},
            }
            return self._fork(spawner, request, memory_mb, held), folders

    def check_runtime(self, program: Program) -> None:
        """Raises HostFailure unless this machine can run such a program at this moment.

        Only the arena's own code runs here, so no bot can sway the answer.
        """
        for spawner in self._spawners.values():
            spawner.require_same_files()
        if program.runtime in self._runtimes:
            self._try_runtime(program.runtime)
        elif program.runtime:
            self._admit(program.runtime)
        elif program.is_python:
            nothing = Program(
                _PROBES,
                ("python", "imports.py", "colorsys"),  # A module that no fork server has.
                uses_numpy=program.uses_numpy,
                imports=program.imports,
            )
            if complaint := self._complaint(nothing):
                raise HostFailure(f"the bots' Python, {self.spec.python}, fails: {complaint}")

    def try_built(self, trivial: Program) -> None:
        """Raises HostFailure unless what the arena built from its own source runs."""
        if trivial.runtime:
            self.check_runtime(trivial)
        if complaint := self._complaint(trivial):
            raise HostFailure(f"what its compiler makes does not start in the sandbox: {complaint}")

    def lacks(self, program: Program) -> str | None:
        """What this machine has in place of what the program was built for."""
        if not program.runtime:
            return platform.machine() if program.needs not in ("", platform.machine()) else None
        if program.needs and program.runtime not in self._runtimes:
            self._admit(program.runtime)
        said = self._runtimes[program.runtime].said if program.needs else ""
        found = re.search(r"java\.specification\.version = (?:1\.)?(\d+)", said)
        is_older = found and int(found[1]) < int(program.needs.split()[1])
        return f"Java {found[1]}" if found and is_older else None

    def usable_runtimes(self) -> tuple[list[str], list[str]]:
        """Those that start in this sandbox, and a sentence on each other one that is installed."""
        usable, failures = [], []
        for name in filter(shutil.which, RUNTIMES):
            try:
                self._admit(name)
                usable.append(name)
            except HostFailure as error:
                failures.append(f"No {name} bot can play: {error}.")
        return usable, failures

    def _admit(self, name: str) -> None:
        runtime = runtimes.find_runtime(name)
        for path in runtime.readable:
            if self.hidden and self.hidden.is_relative_to(os.path.realpath(path)):
                raise HostFailure(f"{self.hidden} lies under {path}, which {name} must read")
        self._runtimes[name] = runtime
        try:
            self._try_runtime(name)
        except BaseException:
            self._runtimes.pop(name, None)
            raise

    def _try_runtime(self, name: str) -> None:
        if complaint := self._complaint(
            Program(_PROBES, (name, *runtimes.LANGUAGES[name].trivial))
        ):
            path = self._runtimes[name].path
            raise runtimes.unusable(name, f"{path} does not start in the sandbox: {complaint}")

    def _complaint(self, trivial: Program) -> str | None:
        # However large a preloaded library is, a bot must not fail this check by importing it.
        process = self._spawn(trivial, 1 << 16 if trivial.imports else _CHECK_MEMORY_MB, b"")
        ended, _, stderr = process.run_to_end(runtimes.START_SECONDS * 1000)
        if ended is None:
            return "it does not end"
        if ended.code == 0:
            return None
        return runtimes.complaint(ended.code, stderr.decode(errors="replace"))

    def _bytecode(self, program: Program) -> bytes:
        """Nothing the first time, since a program that runs only once would gain nothing."""
        if not program.is_python or self.spec.kind != "landlock":
            return b""
        if program not in self._compiled:
            self._compiled[program] = None
        elif self._compiled[program] is None:
            held = sum(len(code or b"") for code in self._compiled.values())
            self._compiled[program] = self._compile(program) if held < _BYTECODE_BYTES else b""
        return self._compiled[program] or b""

    def _compile(self, program: Program) -> bytes:
        """A stranger's source can crash or stall a compiler, so that too happens in the sandbox."""
        plain = replace(program, imports=())  # A library may not fit in the compiler's memory.
        process = self._spawn(plain, _COMPILE_MEMORY_MB, b"", only_compile=True)
        ended, bytecode, _ = process.run_to_end(_COMPILE_MS, _BYTECODE_BYTES >> 3)
        return bytecode if ended and ended.code == 0 else b""

    def _spawn(
        self, program: Program, memory_mb: int, bytecode: bytes, *, only_compile: bool = False
    ) -> Process:
        spawner = self.preload([program])
        with ExitStack() as held:
            if (folder := self._folder_for(program, spawner, held)) != program.folder:
                program = replace(program, folder=folder)
            request = {
                "folder": program.folder,
                "argv": self._command(program, memory_mb),
                "forked": program.is_python and self.spec.kind != "seatbelt",
                "uses_sdk": program.uses_sdk,
                "startup": program.startup,
                "watched": program.watched,
                "readable": self._needs(program),
                "execve": _EXECVE,
                "bytecode": bytecode,
                "only_compile": only_compile,
            }
            return self._fork(spawner, request, memory_mb, held)

    def _folder_for(self, program: Program, spawner: Spawner, held: ExitStack) -> str:
        if self.spec.kind != "none":
            return program.folder
        # Nothing else would stop it from changing its snapshot.
        copy = tempfile.mkdtemp(dir=spawner.scratch)
        held.callback(_discard, copy)
        shutil.copytree(program.folder, copy, dirs_exist_ok=True)
        return copy

    def _fork(
        self, spawner: Spawner, request: dict[str, Any], memory_mb: int, held: ExitStack
    ) -> Process:
        """The process takes over what is in `held`."""
        landlock = self.spec.kind == "landlock"
        pid, scratch, stdin, stdout, stderr, line = spawner.fork()
        control = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, line)
        try:
            own = [f"/proc/{pid}/{name}" for name in _OWN_PROC_FILES] if landlock else []
            # Procfs forgets a file that nobody holds, and Landlock's rule with it.
            for path in own:
                held.callback(os.close, os.open(path, os.O_PATH))
            request["readable"] = [*request["readable"], *own]
            request["backstop"] = (2 * memory_mb + 1024) << 20
            control.sendall(msgpack.packb(request, unicode_errors="surrogateescape"))
            control.shutdown(socket.SHUT_WR)
            usage = LinuxUsage(pid) if landlock else PortableUsage(pid)
        except BaseException:
            for descriptor in (stdin, stdout, stderr, control.detach()):
                os.close(descriptor)
            raise
        polled = None if spawner.mounted else scratch
        return Process(
            pid,
            stdin,
            stdout,
            stderr,
            usage,
            memory_mb,
            polled,
            control,
            spawner.reap,
            request["folder"],
            held.pop_all(),
        )

    def _needs(self, program: Program) -> list[str]:
        runtime = self._runtimes[program.runtime].readable if program.runtime else []
        return [*runtime, *filter(None, [program.built])]

    def _command(self, program: Program, memory_mb: int) -> list[str]:
        if program.runtime:
            flags = runtimes.LANGUAGES[program.runtime].flags(memory_mb)
            argv = [self._runtimes[program.runtime].path, *flags, *program.command[1:]]
            argv = [word.replace(BUILT, program.built or BUILT) for word in argv]
        elif program.is_python:
            argv = program.locate()
        else:
            argv = _own_command(program)
        if self.spec.kind != "seatbelt":
            return argv
        if program.is_python:
            config = {"script": argv, "uses_sdk": program.uses_sdk, "startup": program.startup}
            config["watched"] = program.watched
            argv = entry_command(self.spec.python, config, self._shared)
        return seatbelt.wrap(argv, [*self.readable, program.folder, *self._needs(program)])


def _own_command(program: Program) -> list[str]:
    try:
        argv = program.locate()
    except ArenaError:  # It was there at the try-out.
        raise HostFailure(f"{program.command[0]} is missing from a bot's snapshot") from None
    if os.statvfs(program.folder).f_flag & getattr(os, "ST_NOEXEC", 0):
        raise HostFailure(
            f"{program.folder} is on a file system mounted noexec, where no compiled bot can "
            "start. Put the home, and TMPDIR, on another"
        )
    return argv


def _discard(copy: str) -> None:
    if os.path.exists(copy):  # It goes with its spawner, if that ends first.
        remove_tree(copy)
