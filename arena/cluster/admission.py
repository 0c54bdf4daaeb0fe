"""Whether this machine may play for a coordinator, and in which sandbox."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from arena import __version__
from arena.cluster.terms import Report, Terms, code_hash
from arena.errors import Refusal
from arena.pool import Pool
from arena.sandbox.launcher import ENVIRONMENT, Sandbox
from arena.sandbox.program import RUNTIMES
from arena.sandbox.selftest import require_hidden
from arena.sandbox.spec import NATIVE_KIND, SandboxSpec
from arena.settings import SETTINGS_NAME, Settings
from arena_protocol.games import GAME_MODULES

_LIST_SOFTWARE = """
import importlib.metadata, json, platform
found = {str(each.name).lower(): each.version for each in importlib.metadata.distributions()}
print(json.dumps({"processor": platform.machine(), "Python": platform.python_version(), **found}))
"""


def admit(terms: Terms, folder: Path, tables: int) -> tuple[list[Pool], Report]:
    """A tested pool of one for each table, or a Refusal. Snapshots will be kept in `folder`."""
    if terms["version"] != __version__:
        raise Refusal(f"It has arena {__version__}, and the coordinator has {terms['version']}.")
    if terms["code"] != code_hash():
        raise Refusal(f"Its copy of arena {__version__} has other code than the coordinator's.")
    spec = SandboxSpec(
        kind="none" if terms["unsafe"] else NATIVE_KIND,
        python=_find_python(terms),
        preload=GAME_MODULES,
    )
    software = _list_software(spec.python)
    pools = [Pool(spec, 1, folder) for _ in range(tables)]
    for pool in pools:
        pool.require_confinement()
    home = Path(terms["home"])
    if not terms["unsafe"] and home.exists():  # This may be the coordinator's own machine.
        with Sandbox(spec) as sandbox:
            require_hidden(sandbox, home)
    runtimes = [name for name in RUNTIMES if shutil.which(name)]
    return pools, {"refusal": None, "runtimes": runtimes, "software": software}


def _find_python(terms: Terms) -> str:
    for settings in (Path(terms["settings"]), Path(SETTINGS_NAME)):
        with suppress(Refusal):
            return Settings(settings, python=terms["python"]).interpreter() or sys.executable
    raise Refusal(f"It lacks the settings' python, {terms['python']!r}.")


def _list_software(python: str) -> dict[str, str]:
    command = [python, "-s", "-P", "-c", _LIST_SOFTWARE]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=ENVIRONMENT, timeout=60
        )
        return dict(json.loads(done.stdout))
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise Refusal(f"Its {python} does not run as Python 3.11 or later.") from None
