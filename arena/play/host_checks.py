"""A result counts only if the host can show that it gave each bot what it was owed.

That is its files as hashed, a runtime that starts, the packages of its try-out, and what the
limits allow. No check reads anything that a bot wrote or how it ended, so no bot can make one fail.
"""

import json
import mmap
import os
import platform
import resource
import signal
import stat
import tempfile
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from arena.errors import HostFailure, InvalidInput, Unfit
from arena.model.match import Block, Contender, MatchResult
from arena.model.versions import PROCESSOR, PYTHON, Software
from arena.sandbox.launcher import Sandbox
from arena.sandbox.process import MAX_THREADS
from arena.sandbox.spawner.linux import HOST_SIGNALS
from arena.sandbox.spawner.scratch import SCRATCH_BYTES, SCRATCH_FILES
from arena.store.snapshots import read_snapshot
from arena_protocol.record import START_UP

_PROBE_MEMORY_MB = 1 << 16  # Whether a package fits in a bot's memory is not the question here.
_IMPORT_SECONDS = 120
_STACK_BYTES = 256 << 10


class HostChecks:
    """Each raises HostFailure, or Unfit if playing the block here again would not help."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.installed = _Installed(sandbox)
        self._sandbox = sandbox
        self._snapshots = _Snapshots()
        self._started: set[str] = set()
        """The runtimes that did when last tried."""

    def before(self, block: Block) -> None:
        self._sandbox.renew_if_swept()
        self.installed.refresh()
        for bot in block.contenders:
            self._snapshots.check(bot)
            self._require_runtime(bot)
            self._require_platform(bot)
            self._require_packages(bot)
            if self._sandbox.spec.libraries and not block.fast:
                self._require_preload(bot)

    def after(self, block: Block, results: Sequence[MatchResult]) -> None:
        """Files are checked also without a fault, since a bot may play on without them."""
        for bot in block.contenders:
            if not self._snapshots.check(bot):
                raise HostFailure(f"the snapshot of {bot.label} was touched during play")
        if any(bot.packages for bot in block.contenders) and self.installed.refresh():
            raise HostFailure("the packages of the bots' Python changed during play")
        faulted: list[Contender] = []
        for spec, result in zip(block.specs, results, strict=True):
            for number, bot in enumerate(spec.seats):
                if result.seats[number].fault:
                    self._require_same_start(bot, result, number)
                    faulted += [bot] * (bot not in faulted)
        for bot in faulted:
            self._started.discard(bot.program.command[0])
            self._sandbox.check_runtime(bot.program)
            self.installed.forget(bot.packages)
            self._require_packages(bot)
        if faulted:
            self._require_headroom(faulted[0], block.config.limits["memory_mb"])

    def warnings(self, block: Block) -> tuple[str, ...]:
        return tuple(
            f"Warning: {changes}." for bot in block.contenders if (changes := self._changes(bot))
        )

    def _require_runtime(self, bot: Contender) -> None:
        if bot.program.runtime is None or bot.program.runtime in self._started:
            return
        try:
            self._sandbox.check_runtime(bot.program)
        except HostFailure:
            self._sandbox.close()  # Only the fork server may have failed.
            try:
                self._sandbox.check_runtime(bot.program)
            except HostFailure as error:
                raise Unfit(f"{bot.label} cannot play: {error}", bot.label) from None
        self._started.add(bot.program.runtime)

    def _require_platform(self, bot: Contender) -> None:
        if ours := self._sandbox.lacks(bot.program):
            needs = bot.program.needs
            raise Unfit(
                f"{bot.label} was built for {needs}, and this machine has {ours}. Play it on a "
                f"machine with {needs}",
                bot.label,
            )

    def _require_packages(self, bot: Contender) -> None:
        for name in bot.packages:
            if why := self.installed.why_missing(name):
                raise Unfit(
                    f"{bot.label} had {name} at its try-out, and {self._sandbox.spec.python} "
                    f"cannot import it ({why}). Install it there, or change the `python` setting",
                    bot.label,
                )

    def _require_preload(self, bot: Contender) -> None:
        try:
            self._sandbox.preload([bot.program])
        except InvalidInput as refusal:
            why = f"{bot.label} cannot be started. {str(refusal).rstrip('.')}"
            raise Unfit(why, bot.label) from None

    def _require_same_start(self, bot: Contender, result: MatchResult, seat: int) -> None:
        """Before it is ready a bot has seen no cards and no rival, so it has no loss to escape."""
        if result.seats[seat].fault == "crash" and (changes := self._changes(bot)):
            fault = result.record["seats"][seat]["fault"]
            if fault and fault["move"] == START_UP:
                raise Unfit(
                    f"{changes}, where it does not start. Restore what it had, or try it out again "
                    "with `arena submit`",
                    bot.label,
                )

    def _require_headroom(self, bot: Contender, memory_mb: int) -> None:
        if lack := shortage(memory_mb, scratch_on_disk=not self._sandbox.scratch_is_mounted):
            raise Unfit(f"a fault of {bot.label} cannot be counted, because {lack}", bot.label)

    def _changes(self, bot: Contender) -> str:
        then, now = bot.software, self.installed.survey(bot.software)
        changed = {name.partition(".")[0]: name for name in now if now[name] != then[name]}
        if not changed:
            return ""
        old, new = (
            ", ".join(f"{top} {side[name] or '(no version)'}" for top, name in changed.items())
            for side in (then, now)
        )
        return f"{bot.label} was tried out with {old}, and plays with {new}"


class _Snapshots:
    """Hashes a snapshot once, and again only when the kernel's times show that it was touched."""

    def __init__(self) -> None:
        self._stamps: dict[str, int] = {}

    def check(self, bot: Contender) -> bool:
        """Whether it is untouched since the last check. Raises Unfit if it is damaged."""
        if os.path.basename(bot.program.folder) != bot.player["hash"]:
            return True  # It is not from a snapshot store, so there is nothing to compare with.
        folders = filter(None, (bot.program.folder, bot.program.built))
        return False not in [self._check(bot, folder) for folder in folders]

    def _check(self, bot: Contender, folder: str) -> bool:
        digest = os.path.basename(folder)
        problem = "is missing or was altered. Submitting the original code again fixes it"
        try:
            files = _list(folder)
            stamp = hash(tuple((each.st_ino, each.st_size, each.st_ctime_ns) for _, each in files))
            if self._stamps.get(folder) == stamp:
                return True
            if barred := next((path for path, facts in files if not _usable(path, facts)), None):
                problem = f"cannot be used. Check the mode of {barred}, and for a noexec mount"
            else:
                with suppress(ValueError):
                    if read_snapshot(Path(folder)).hash == digest:
                        self._stamps[folder] = stamp
                        return False
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
        raise Unfit(f"the snapshot of {bot.label} ({folder}) {problem}", bot.label)


def _list(top: str) -> list[tuple[str, os.stat_result]]:
    found = [(top, os.stat(top))]
    for path, facts in found:
        if stat.S_ISDIR(facts.st_mode):
            with os.scandir(path) as entries:
                found += ((entry.path, entry.stat(follow_symlinks=False)) for entry in entries)
    return found


def _usable(path: str, facts: os.stat_result) -> bool:
    """By a bot, which has none of root's powers. A compiled one is also run in place."""
    mode, groups = facts.st_mode, (os.getegid(), *os.getgroups())
    shift = 6 if facts.st_uid == os.geteuid() else 3 if facts.st_gid in groups else 0
    needed = 0o5 if stat.S_ISDIR(mode) else 0o4
    return mode >> shift & needed == needed


@dataclass(frozen=True)
class _Answer:
    version: str | None = None
    error: str = ""
    path: list[str] = field(default_factory=list)


class _Installed:
    """What this machine offers to bots, found by importing it in the sandbox."""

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
        top = module.partition(".")[0]
        process = self._sandbox.spawn_probe("imports.py", module, _PROBE_MEMORY_MB, (top,))
        ended, report, _ = process.run_to_end(_IMPORT_SECONDS * 1000)
        with suppress(ValueError, TypeError):
            return _Answer(**json.loads(report))
        if ended is None:
            return _Answer(error=f"importing it takes over {_IMPORT_SECONDS} s")
        if -ended.code in HOST_SIGNALS:
            raise HostFailure("a check of the bots' packages was killed")
        how = signal.strsignal(-ended.code) if ended.code < 0 else f"status {ended.code}"
        return _Answer(error=f"it ends Python with {how}")


def _changed_at(folder: str) -> int | None:
    with suppress(OSError):
        return os.stat(folder).st_ctime_ns
    return None


def shortage(memory_mb: int, *, scratch_on_disk: bool) -> str | None:
    """What this machine cannot give of all that the limits allow a bot, and how to fix that."""
    folder = tempfile.gettempdir()
    if scratch_on_disk and not _has_room(folder):
        return (
            f"{folder} has no room for a scratch folder of {SCRATCH_BYTES >> 20} MB. Free some "
            "space there, or set TMPDIR"
        )
    if 0 <= resource.getrlimit(resource.RLIMIT_FSIZE)[1] < SCRATCH_BYTES:
        return f"this machine allows no file of {SCRATCH_BYTES >> 20} MB. Raise `ulimit -f`"
    if not _has_memory(memory_mb):
        return (
            f"this machine cannot give a process {memory_mb:,} MB. Raise `ulimit -v` and "
            "`ulimit -d`, or lower memory_mb"
        )
    if not _has_threads():
        return (
            f"this machine refuses {MAX_THREADS} more threads. Raise `ulimit -u` or the "
            "container's limit on processes, or use fewer --workers"
        )
    return None


def _has_room(folder: str) -> bool:
    disk = os.statvfs(folder)
    has_files = disk.f_favail >= SCRATCH_FILES or not disk.f_files  # Btrfs counts none.
    return has_files and disk.f_bavail * disk.f_frsize >= SCRATCH_BYTES


def _has_memory(memory_mb: int) -> bool:
    """It is reserved and never touched. A limit above all the machine's memory means that much."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    try:
        mmap.mmap(-1, min(memory_mb << 20, physical), flags=mmap.MAP_PRIVATE).close()
    except OSError:
        return False
    return True


def _has_threads() -> bool:
    done, started = threading.Event(), []
    usual = threading.stack_size(_STACK_BYTES)
    try:
        for _ in range(MAX_THREADS):
            thread = threading.Thread(target=done.wait)
            thread.start()
            started.append(thread)
    except RuntimeError:
        return False
    finally:
        threading.stack_size(usual)
        done.set()
        for thread in started:
            thread.join()
    return True
