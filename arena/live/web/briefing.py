"""What an entrant needs to begin: the bots' software, and the starter kit."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

import arena_protocol
from arena.errors import ArenaError
from arena.lab.new import starter_files
from arena.live import client
from arena.live.contest import Contest
from arena.model.match import RULES_VERSION, usual_seats
from arena.sandbox.program import RUNTIMES
from arena.sandbox.spawner_client import ENVIRONMENT
from arena_protocol.games.origin import game_origin

_LIST = """
import importlib.metadata, json, platform
packages = {each.name: each.version for each in importlib.metadata.distributions()}
print(json.dumps([platform.python_version(), packages]))
"""


@dataclass(frozen=True)
class Briefing:
    seats: tuple[int, ...]
    python: str | None
    """None if the bots' Python is not on this machine, as it need not be with a cluster."""
    packages: list[tuple[str, str]]
    runtimes: list[str]
    kit: bytes


def prepare_briefing(contest: Contest) -> Briefing:
    seats = contest.settings.schedule.seats or (usual_seats(contest.config.game),)
    try:
        command = [contest.settings.interpreter() or sys.executable, "-I", "-B", "-c", _LIST]
        answer = subprocess.check_output(
            command, stdin=subprocess.DEVNULL, env=ENVIRONMENT, timeout=60
        )
        python, found = json.loads(answer)
    except (ArenaError, OSError, ValueError, subprocess.SubprocessError):
        python, found = None, {}
    packages = sorted(found.items(), key=lambda each: each[0].casefold())
    runtimes = [name for name in RUNTIMES if python and shutil.which(name)]
    return Briefing(seats, python, packages, runtimes, _kit(contest, seats))


def _kit(contest: Contest, seats: tuple[int, ...]) -> bytes:
    game, sdk = contest.config.game_name, Path(arena_protocol.__file__).parent
    origin, texts = game_origin(game), files(__package__) / "kit_files"
    readme = Template((texts / "README.txt").read_text("utf-8")).substitute(
        title=contest.title,
        url=contest.settings.serve.url or "URL",
        needs=" ".join(filter(None, ["msgpack", origin.package])),
    )
    content = starter_files("python", game) | {
        "README.txt": readme.encode(),
        "arena.toml": _settings(contest, seats).encode(),
        "play.py": (texts / "play.py.in").read_bytes(),
        "submit.py": Path(client.__file__).read_bytes(),
    }
    for path in sorted(sdk.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            content[path.relative_to(sdk.parent).as_posix()] = path.read_bytes()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in content.items():
            archive.writestr(f"starter-kit/{name}", data)
    return packed.getvalue()


def _settings(contest: Contest, seats: tuple[int, ...]) -> str:
    """Written anew, since the organiser's file also has paths, marks and comments."""
    config = contest.config
    sections: dict[str, dict[str, object]] = {
        "options": {**config.options, RULES_VERSION: config.rules_version},
        "limits": {**config.limits},
        "schedule": {"seats": list(seats)},
    }
    lines = [f"game = {json.dumps(config.game_name)}"]
    for name, values in sections.items():
        lines += "", f"[{name}]"
        for key, value in values.items():
            bare = key.isascii() and key.isidentifier()
            lines.append(f"{key if bare else json.dumps(key)} = {json.dumps(value)}")
    return "\n".join(lines) + "\n"
