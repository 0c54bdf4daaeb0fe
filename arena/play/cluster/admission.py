"""Whether this machine may play for a coordinator, and in which sandbox."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from arena import __version__
from arena.errors import ArenaError, HostError
from arena.play.cluster.handshake import Handshake, Report, Rules, code_hash, installed_rules
from arena.play.pool import Pool
from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import RUNTIMES
from arena.sandbox.selftest import require_hidden
from arena.sandbox.spawner_client import ENVIRONMENT
from arena.sandbox.spec import NATIVE_KIND, SandboxSpec
from arena.settings import SETTINGS_NAME, Settings
from arena_protocol.games import GAME_MODULES, load_game
from arena_protocol.options import OptionError

_LIST_SOFTWARE = """
import importlib.metadata, json, platform
found = {str(each.name).lower(): each.version for each in importlib.metadata.distributions()}
print(json.dumps({"processor": platform.machine(), "Python": platform.python_version(), **found}))
"""


def admit(handshake: Handshake, folder: Path, tables: int) -> tuple[list[Pool], Report]:
    """A tested pool of one for each table, or a ArenaError. Snapshots will be kept in `folder`."""
    if handshake["version"] != __version__:
        raise HostError(
            f"It has arena {__version__}, and the coordinator has {handshake['version']}."
        )
    if handshake["code"] != code_hash():
        raise HostError(f"Its copy of arena {__version__} has other code than the coordinator's.")
    if rules := handshake.get("rules"):
        _require_rules(rules)
    spec = SandboxSpec(
        kind="none" if handshake["unsafe"] else NATIVE_KIND,
        python=_find_python(handshake),
        preload=GAME_MODULES,
        libraries=tuple(handshake["preload"]),
    )
    software = _list_software(spec.python)
    pools = [Pool(spec, 1, folder) for _ in range(tables)]
    for pool in pools:
        pool.require_confinement()
    home = Path(handshake["home"])
    if not handshake["unsafe"] and home.exists():  # This may be the coordinator's own machine.
        with Sandbox(spec) as sandbox:
            if rules:
                sandbox.offer_rules(rules["game"])
            require_hidden(sandbox, home)
    runtimes = [name for name in RUNTIMES if shutil.which(name)]
    return pools, {"refusal": None, "runtimes": runtimes, "software": software}


def _require_rules(theirs: Rules) -> None:
    game, package = theirs["game"], theirs["package"]
    try:
        ours = installed_rules(game, theirs["rules_version"])
        if ours["package"] == package:
            load_game(game, theirs["rules_version"])
    except OptionError as error:
        install = f" Install {package} there." * bool(package)
        raise HostError(f"It lacks the game {game}: {error}{install}") from None
    if ours["package"] != package:
        raise HostError(
            f"It has the game {game} from {ours['package']}, and the coordinator from {package}."
        )
    if ours["code"] != theirs["code"]:
        raise HostError(
            f"Its copy of the game {game} ({package}) has other code than the coordinator's."
        )


def _find_python(handshake: Handshake) -> str:
    for settings in (Path(handshake["settings"]), Path(SETTINGS_NAME)):
        with suppress(ArenaError):
            return Settings(settings, python=handshake["python"]).interpreter() or sys.executable
    raise HostError(f"It lacks the settings' python, {handshake['python']!r}.")


def _list_software(python: str) -> dict[str, str]:
    command = [python, "-s", "-P", "-c", _LIST_SOFTWARE]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=ENVIRONMENT, timeout=60
        )
        return dict(json.loads(done.stdout))
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise HostError(f"Its {python} does not run as Python 3.11 or later.") from None
