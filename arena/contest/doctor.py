"""Tests what the sandbox holds on this machine."""

import shutil
from dataclasses import dataclass, replace

from arena.errors import ArenaError, HostFailure
from arena.model.values import Detailed, Value
from arena.sandbox import selftest
from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import RUNTIMES
from arena.workspace import Workspace


@dataclass(frozen=True)
class DiagnosisDetail:
    impossible: list[str]
    """Escapes that fail here even without the sandbox."""
    scratch_is_polled: bool


@dataclass(frozen=True)
class Diagnosis(Value, Detailed[DiagnosisDetail]):
    ok: bool
    sandbox: str
    python: str
    runtimes: list[str]
    holds: dict[str, bool]
    problems: list[str]

    def __bool__(self) -> bool:
        return self.ok


def diagnose(space: Workspace) -> Diagnosis:
    spec = space.sandbox_spec
    escapes: dict[str, bool] = {}
    impossible, problems, polled = [], [], False
    try:
        with Sandbox(spec) as sandbox:
            escapes = selftest.try_escapes(sandbox) | selftest.try_caps(sandbox)
            space.progress.checkpoint()
            polled = not sandbox.scratch_is_mounted
            selftest.require_hidden(sandbox, space.home_path)
        with Sandbox(replace(spec, kind="none")) as sandbox:
            impossible = [
                name for name, worked in selftest.try_escapes(sandbox).items() if not worked
            ]
    except (HostFailure, OSError) as error:
        problems.append(f"The sandbox does not start: {error}. {selftest.REMEDY}")
    except ArenaError as error:
        problems.append(str(error))
    if any(escapes.values()):
        remedy = "Drop --unsafe-no-sandbox." if space.unsafe else selftest.REMEDY
        problems.append(f"Bots are not fully confined. {remedy}")
    runtimes = [name for name in RUNTIMES if shutil.which(name)]
    holds = {name: not worked for name, worked in escapes.items()}
    found = Diagnosis(not problems, spec.kind, spec.python, runtimes, holds, problems)
    return found._with(DiagnosisDetail(impossible, polled))
