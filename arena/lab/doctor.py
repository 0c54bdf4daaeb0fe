"""Tests what the sandbox holds on this machine, and says what to do where it falls short."""

import os
import platform
import resource
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from arena.bots.build import Builder, trivial_program
from arena.errors import ArenaError, HostFailure
from arena.model.values import Detailed, Value
from arena.sandbox import selftest
from arena.sandbox.build import try_build_escapes
from arena.sandbox.compilers import COMPILERS, is_installed
from arena.sandbox.launcher import Sandbox
from arena.sandbox.machine import check_python, require_open_files
from arena.sandbox.spec import NATIVE_KIND, Kind, SandboxSpec
from arena.store.snapshots import SnapshotStore
from arena.workspace import Workspace

_KERNEL_SETTINGS = Path("/proc/sys/kernel")
_OLD_GVISOR_VERSION = "#1 SMP Sun Jan 10 15:06:54 PST 2016"  # Its release was a bare 4.4.0.

_MODES_ARE_IGNORED = (
    "In scratch folders, chmod and utime succeed but change nothing, because the arena may not "
    "answer a bot's calls here. The usual causes are WSL's mirrored networking, and a "
    "kernel.yama.ptrace_scope of 2 or more. Bots are confined all the same."
)


@dataclass(frozen=True)
class DiagnosisDetail:
    checks: list[str]
    """`holds`, as lines."""


@dataclass(frozen=True)
class Diagnosis(Value, Detailed[DiagnosisDetail]):
    ok: bool
    sandbox: str
    python: str
    runtimes: list[str]
    compilers: dict[str, str]
    """For each language that this machine can build, the compiler's version."""
    holds: dict[str, bool]
    problems: list[str]
    advice: list[str]
    """What could be better, but lets bots play."""

    def __bool__(self) -> bool:
        return self.ok


def diagnose(space: Workspace) -> Diagnosis:
    python = space.settings.interpreter() or sys.executable
    kind: Kind = "none" if space.unsafe else NATIVE_KIND
    spec = SandboxSpec(kind, python, libraries=space.settings.preload)
    escapes: dict[str, bool] = {}
    unconfined: dict[str, bool] = {}
    runtimes: list[str] = []
    compilers: dict[str, str] = {}
    builds: dict[str, bool] = {}
    problems, notes = advice_for_home(space.home_path), advice_for_core_dumps()
    try:
        require_open_files()
        notes += check_python(python)
        with Sandbox(spec) as sandbox:
            escapes = selftest.try_escapes(sandbox) | selftest.try_caps(sandbox)
            space.progress.checkpoint()
            if spec.kind == "landlock" and not sandbox.scratch_is_mounted:
                notes.append(advice_for_polled_scratch(python))
            if not selftest.keeps_modes(sandbox):
                notes.append(_MODES_ARE_IGNORED)
            selftest.require_hidden(sandbox, space.home_path)
            runtimes, failures = sandbox.usable_runtimes()
            problems += failures
            sandbox.check_libraries()
            if langs := list(filter(is_installed, COMPILERS)):
                compilers, failures = _try_compilers(space.builder, sandbox, langs)
                problems += failures
                builds = try_build_escapes(kind) if kind != "seatbelt" else {}
        with Sandbox(replace(spec, kind="none")) as sandbox:
            unconfined = selftest.try_escapes(sandbox)
    except (HostFailure, OSError) as error:
        problems.append(f"The sandbox does not start: {error}. {advice_for_no_sandbox()}")
    except ArenaError as error:
        problems.append(str(error))
    if any([*escapes.values(), *builds.values()]):
        remedy = "Drop --unsafe-no-sandbox." if space.unsafe else advice_for_no_sandbox()
        problems.append(f"Bots are not fully confined. {remedy}")
    holds = {name: not worked for name, worked in escapes.items()}
    holds |= {f"build_{name}": not worked for name, worked in builds.items()}
    found = Diagnosis(not problems, spec.kind, python, runtimes, compilers, holds, problems, notes)
    checks = [
        f"{'FAILS  a bot can' if worked else 'holds  a bot cannot'} {selftest.ESCAPES[name]}"
        + " (nor can one outside the sandbox)" * (unconfined.get(name) is False)
        for name, worked in escapes.items()
    ]
    if ways := [selftest.BUILD_ESCAPES[name] for name, worked in builds.items() if worked]:
        checks += [f"FAILS  a compiler can {way}" for way in ways]
    elif builds:
        checks.append("holds  a compiler is confined alike, and cannot leave a process behind")
    return found._with(DiagnosisDetail(checks))


def _try_compilers(
    builder: Builder, sandbox: Sandbox, langs: list[str]
) -> tuple[dict[str, str], list[str]]:
    """Builds and runs a trivial program in each. Returns the versions, and the failures."""
    sources = {lang: trivial_program(lang) for lang in langs}
    builds = {lang: builder.start(source) for lang, source in sources.items()}
    versions, failures = {}, []
    with tempfile.TemporaryDirectory(prefix="arena-") as folder:
        for lang, build in builds.items():
            builder.wait([build])
            try:
                program = SnapshotStore(Path(folder)).keep(sources[lang], build.result())
                sandbox.try_built(program)
                versions[lang] = build.result().compiler
            except ArenaError as error:
                failures.append(str(error))
            except HostFailure as error:
                failures.append(f"No {COMPILERS[lang].title} bot can play: {error}.")
    return versions, failures


def _setting(name: str) -> str:
    with suppress(OSError):
        return (_KERNEL_SETTINGS / name).read_text().strip()
    return ""


def advice_for_no_sandbox() -> str:
    kernel = platform.uname()
    if "gvisor" in kernel.release or kernel.version == _OLD_GVISOR_VERSION:
        return (
            "This is gVisor (runsc), which has no Landlock, whatever the kernel under it has. Use "
            "the ordinary container runtime (docker run --runtime=runc), or a virtual machine."
        )
    if kernel.release.endswith("-Microsoft"):
        return "This is WSL 1, which has no Landlock. In Windows, run: wsl --set-version NAME 2"
    if "microsoft" in kernel.release:
        return "The sandbox needs a WSL kernel with Landlock. In Windows, run: wsl --update"
    return (
        "The sandbox needs Linux 5.13 or later on x86_64 or aarch64, with Landlock switched on "
        "(add landlock to the kernel's lsm= boot option). In a container, use a runtime whose "
        "seccomp profile allows the landlock calls, such as Docker 23 or later. On other systems, "
        "use a Linux virtual machine."
    )


def advice_for_polled_scratch(python: str) -> str:
    polled = (
        "Scratch folders are polled, not sized: a bot that overfills one gets a fault, not an "
        "error. Bots are confined all the same."
    )
    if _setting("apparmor_restrict_unprivileged_userns") != "1":
        return f"{polled} Allowing unprivileged user namespaces gives each bot a tmpfs."
    return (
        f"{polled} AppArmor restricts user namespaces here, as Ubuntu does since 24.04. If you "
        "want a tmpfs for each bot, leave that restriction on, and exempt the bots' Python, with "
        "whatever else it runs. Save these lines as /etc/apparmor.d/arena, then run "
        "`sudo apparmor_parser -r /etc/apparmor.d/arena`:\n"
        "  abi <abi/4.0>,\n"
        f'  profile arena "{os.path.realpath(python)}" flags=(unconfined) {{ userns, }}'
    )


def advice_for_core_dumps() -> list[str]:
    if resource.getrlimit(resource.RLIMIT_CORE)[1] or not _setting("core_pattern").startswith("|"):
        return []
    return [
        "Each crash of a bot will start this machine's core dump handler. Only a core limit of 1 "
        "stops that, and the hard limit here (ulimit -Hc) is 0. Lower only the soft one."
    ]


def advice_for_home(home: Path) -> list[str]:
    """The problem with a home on one of WSL's Windows drives."""
    mounts = psutil.disk_partitions(all=True)
    above = [mount for mount in mounts if home.resolve().is_relative_to(mount.mountpoint)]
    mount = max(reversed(above), key=lambda mount: len(mount.mountpoint), default=None)
    if mount is None or not (
        "drvfs" in f"{mount.device} {mount.fstype} {mount.opts}"
        or (mount.fstype == "virtiofs" and "microsoft" in platform.uname().release)
    ):
        return []
    return [
        f"The home {home} is on a Windows drive ({mount.mountpoint}), which is slow, does not keep "
        "files' modes by default, and can make Landlock refuse a bot its own files. Keep the home "
        "and the arena in Linux's own file system, as with --home ~/arena-home."
    ]
