"""Tests what the sandbox holds on this machine."""

import sys
from dataclasses import dataclass, replace

from arena.errors import ArenaError, HostFailure
from arena.model.values import Detailed, Value
from arena.sandbox import advice, selftest
from arena.sandbox.interpreter import check_python
from arena.sandbox.launcher import Sandbox
from arena.sandbox.open_files import require_open_files
from arena.sandbox.spec import NATIVE_KIND, SandboxSpec
from arena.workspace import Workspace


@dataclass(frozen=True)
class DiagnosisDetail:
    impossible: list[str]
    """Escapes that fail here even without the sandbox."""


@dataclass(frozen=True)
class Diagnosis(Value, Detailed[DiagnosisDetail]):
    ok: bool
    sandbox: str
    python: str
    runtimes: list[str]
    holds: dict[str, bool]
    problems: list[str]
    advice: list[str]
    """What could be better, but lets bots play."""

    def __bool__(self) -> bool:
        return self.ok


def diagnose(space: Workspace) -> Diagnosis:
    python = space.settings.interpreter() or sys.executable
    spec = SandboxSpec("none" if space.unsafe else NATIVE_KIND, python)
    spec = replace(spec, libraries=space.settings.preload)
    escapes: dict[str, bool] = {}
    impossible: list[str] = []
    runtimes: list[str] = []
    problems, notes = advice.for_home(space.home_path), advice.for_core_dumps()
    try:
        require_open_files()
        notes += check_python(python)
        with Sandbox(spec) as sandbox:
            escapes = selftest.try_escapes(sandbox) | selftest.try_caps(sandbox)
            space.progress.checkpoint()
            if spec.kind == "landlock" and not sandbox.scratch_is_mounted:
                notes.append(advice.for_polled_scratch(python))
            if not selftest.keeps_modes(sandbox):
                notes.append(advice.MODES_ARE_IGNORED)
            selftest.require_hidden(sandbox, space.home_path)
            runtimes, failures = sandbox.usable_runtimes()
            problems += failures
            sandbox.check_libraries()
        with Sandbox(replace(spec, kind="none")) as sandbox:
            impossible = [
                name for name, worked in selftest.try_escapes(sandbox).items() if not worked
            ]
    except (HostFailure, OSError) as error:
        problems.append(f"The sandbox does not start: {error}. {advice.for_no_sandbox()}")
    except ArenaError as error:
        problems.append(str(error))
    if any(escapes.values()):
        remedy = "Drop --unsafe-no-sandbox." if space.unsafe else advice.for_no_sandbox()
        problems.append(f"Bots are not fully confined. {remedy}")
    holds = {name: not worked for name, worked in escapes.items()}
    found = Diagnosis(not problems, spec.kind, python, runtimes, holds, problems, notes)
    return found._with(DiagnosisDetail(impossible))
