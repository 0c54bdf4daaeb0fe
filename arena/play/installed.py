"""What this machine offers to bots, found by importing it in the sandbox."""

import json
import os
import platform
import select
import signal
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.errors import HostFailure
from arena.model.versions import PROCESSOR, PYTHON, Software
from arena.sandbox.launcher import Sandbox
from arena.sandbox.process import Process
from arena.sandbox.program import Program

_PROBE = Program(str(Path(__file__).with_name("import_probe")), ("python", "import_probe.py"))
_PROBE_MEMORY_MB = 1 << 16  # Whether a package fits in a bot's memory is not the question here.
_PATIENCE_MS, _POLL_MS = 120_000, 10


@dataclass(frozen=True)
class _Answer:
    version: str | None = None
    error: str = ""
    path: list[str] = field(default_factory=list)


class Installed:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._answers = {PROCESSOR: _Answer(platform.machine())}
        self._folders: dict[str, int | None] = {}

    def survey(self, names: Iterable[str]) -> Software:
        """The versions of those that are here."""
        versions = {name: self._answer(name).version for name in names}
        return {name: version for name, version in versions.items() if version is not None}

    def why_missing(self, name: str) -> str:
        return self._answer(name).error

    def forget(self, names: Iterable[str]) -> None:
        for name in set(names) - {PROCESSOR, PYTHON}:
            self._answers.pop(name, None)

    def refresh(self) -> bool:
        """Whether a package was installed or removed since the last look. If so, start afresh."""
        if all(_changed_at(folder) == then for folder, then in self._folders.items()):
            return False
        self.forget(self._answers)
        self._folders.clear()
        self._sandbox.close()  # Its fork servers hold what they imported.
        return True

    def _answer(self, name: str) -> _Answer:
        if name not in self._answers:
            answer = self._answers[name] = self._probe("sys" if name == PYTHON else name)
            for folder in answer.path if name != PYTHON else ():
                self._folders.setdefault(folder, _changed_at(folder))
        return self._answers[name]

    def _probe(self, module: str) -> _Answer:
        probe = replace(_PROBE, imports=(module.partition(".")[0],))
        process = self._sandbox.spawn(probe, _PROBE_MEMORY_MB)
        try:
            process.block_until_confined()
            os.write(process.stdin, module.encode()[:1000])
            process.close_stdin()
            poller = select.poll()
            poller.register(process.stdout, select.POLLIN)
            # Counted in short waits, so that a suspended arena does not use up its patience.
            for _ in range(_PATIENCE_MS // _POLL_MS):
                if poller.poll(_POLL_MS):
                    with suppress(ValueError, TypeError):
                        return _Answer(**json.loads(os.read(process.stdout, 65_536)))
                    return _Answer(error=_why_ended(process))
                with suppress(BlockingIOError):
                    os.read(process.stderr, 1 << 20)
            return _Answer(error=f"importing it takes over {_PATIENCE_MS // 1000} s")
        finally:
            process.close()


def _why_ended(process: Process) -> str:
    code = process.kill().code
    if code == -signal.SIGKILL:
        raise HostFailure("a check of the bots' packages was killed")
    return f"it ends Python with {signal.strsignal(-code) if code < 0 else f'status {code}'}"


def _changed_at(folder: str) -> int | None:
    with suppress(OSError):
        return os.stat(folder).st_ctime_ns
    return None
