"""What a bot declares that it needs, against what the bots' Python has. Nothing is installed."""

import json
import posixpath
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from arena.errors import ArenaError, InvalidInput
from arena.model.snapshot import Snapshot, ancestors, plain_path
from arena.sandbox.spec import ENVIRONMENT
from arena.settings import Settings
from arena.text_files import MAX_TOML_BYTES, decode, plain_text, read_toml

MAX_FILES, MAX_LINES, MAX_LINE_CHARS = 10, 1000, 300

_PROVIDED = ("startups-arena", "arena-protocol", "msgpack")
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)")
_EGG = re.compile(r"#egg=([\w.-]+)")
_DESCRIBE = """
import importlib.metadata, json, os, platform, sys
packages = [each.metadata for each in importlib.metadata.distributions()]
print(json.dumps([
    platform.python_version(),
    sys.implementation.name,
    platform.python_implementation(),
    [[each["Name"], each["Version"], each.get_all("Requires-Dist", [])] for each in packages],
    [name for folder in filter(os.path.isdir, sys.path) for name in os.listdir(folder)],
]))
"""


class Package(NamedTuple):
    name: str
    version: str
    requires: list[str]


@dataclass(frozen=True)
class BotsPython:
    version: str
    markers: dict[str, str]
    """Those in which two Pythons on one machine can differ."""
    packages: Mapping[str, Package]
    """By canonical name."""
    modules: frozenset[str] = frozenset()
    """The names at the top of its import path."""


def bots_python(settings: Settings) -> BotsPython | None:
    """None if it is not on this machine, as it need not be with a cluster."""
    try:
        command = [settings.interpreter() or sys.executable, "-I", "-B", "-c", _DESCRIBE]
        answer = subprocess.check_output(
            command, stdin=subprocess.DEVNULL, env=ENVIRONMENT, timeout=60
        )
        last = answer.rstrip().rpartition(b"\n")[2]
        version, name, implementation, found, files = json.loads(last)
    except (ArenaError, OSError, ValueError, subprocess.SubprocessError):
        return None
    markers = {
        "python_version": ".".join(version.split(".")[:2]),
        "python_full_version": version,
        "implementation_version": version,
        "implementation_name": name,
        "platform_python_implementation": implementation,
    }
    # Of namesakes, the first on the import path counts.
    packages = (Package(*each) for each in reversed(found) if each[0] and each[1])
    modules = frozenset(each.partition(".")[0] for each in files)
    return BotsPython(version, markers, {canonicalize_name(x.name): x for x in packages}, modules)


class Lack(NamedTuple):
    file: str
    name: str
    """Canonical. Python itself is `python`."""
    wanted: str
    found: str | None
    """The version that is there instead."""


class Declared:
    """The requirements.txt and pyproject.toml beside a Python bot's script, or above it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.problems: list[str] = []
        """What could not be read, and so is not compared."""
        self.wanted: list[tuple[str, Requirement]] = []
        self._files, self._lines = snapshot.files, 0
        folders = ancestors(snapshot.start.script) if snapshot.start.script else []
        self._queue = [
            path
            for path in snapshot.files
            if posixpath.basename(path).lower() in ("requirements.txt", "pyproject.toml")
            and posixpath.dirname(path) in folders
        ]
        for number, path in enumerate(self._queue):  # It grows meanwhile.
            if number == MAX_FILES:
                self.problems.append(f"Only {MAX_FILES} files of requirements are read.")
                break
            try:
                is_toml = path.lower().endswith(".toml")
                for line in self._project(path) if is_toml else self._list(path):
                    self._add(path, line)
            except InvalidInput as error:
                self.problems.append(str(error))

    def lacks(self, python: BotsPython) -> list[Lack]:
        found: dict[str, Lack] = {}
        has = {**python.packages, "python": Package("Python", python.version, [])}
        for file, wanted in self.wanted:
            name = canonicalize_name(wanted.name)
            if name in _PROVIDED or not _applies(wanted, python):
                continue
            package, text = has.get(name), f"{wanted.name}{wanted.specifier}"
            if package is None or not _allows(wanted, package.version):
                found.setdefault(name, Lack(file, name, text, package and package.version))
            for extra in sorted(wanted.extras)[:5] if package else ():
                for more in filter(None, map(_parsed, package.requires if package else ())):
                    key = canonicalize_name(more.name)
                    is_extra = _applies(more, python, extra) and not _applies(more, python)
                    if is_extra and key not in has:
                        text = f"{more.name} (for {wanted.name}[{extra}])"
                        found.setdefault(key, Lack(file, key, text, None))
        return list(found.values())

    def _add(self, path: str, line: object) -> None:
        self._lines += 1
        if self._lines > MAX_LINES:
            raise InvalidInput(f"{path} passes the limit of {MAX_LINES:,} requirements.")
        if wanted := _parsed(line):
            self.wanted.append((path, wanted))
        else:
            self.problems.append(f"{path} has {line!r:.80}, which is not a requirement.")

    def _list(self, path: str) -> Iterator[str]:
        """pip's own format, around the requirements themselves."""
        if len(data := self._files[path]) > 16 * MAX_TOML_BYTES:  # Hashes take room.
            raise InvalidInput(f"{path} is larger than the limit of 1 MB.")
        with suppress(InvalidInput):  # Otherwise it has a code page, which only comments need.
            data = decode(data, path)[0].encode()
        for line in plain_text(data.decode(errors="replace")).replace("\\\n", " ").split("\n"):
            line = re.split(r"(?:^|\s)#|\s--(?:hash|config|global)", line.strip())[0].strip()
            if included := _INCLUDE.fullmatch(line):
                other = plain_path(
                    posixpath.join(posixpath.dirname(path), included[1].strip("\"'"))
                )
                if other not in self._files:
                    self.problems.append(f"{path} includes {other:.80}, which is not in the bot.")
                elif other not in self._queue:
                    self._queue.append(other)
            elif egg := _EGG.search(line):
                yield egg[1]
            elif line and not re.match(r"[-./]|[\w+]+:[/\\]|\S+\.(whl|zip|gz)$", line[:999]):
                yield line

    def _project(self, path: str) -> Iterator[object]:
        """Only what the bot needs in order to run: no extras of its own, and no groups."""
        table = read_toml(self._files[path], path)
        if isinstance(python := _within(table, "project", "requires-python"), str):
            yield f"Python{python}"
        if isinstance(listed := _within(table, "project", "dependencies"), list):
            yield from listed
        poetry = _within(table, "tool", "poetry", "dependencies")
        for name, value in poetry.items() if isinstance(poetry, dict) else ():
            for each in value if isinstance(value, list) else [value]:
                each = each if isinstance(each, dict) else {"version": each}
                if not each.get("optional"):
                    yield _from_poetry(name, each)


def _within(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _parsed(line: object) -> Requirement | None:
    with suppress(ValueError, RecursionError):
        return Requirement(line) if isinstance(line, str) and len(line) <= MAX_LINE_CHARS else None
    return None


def _applies(wanted: Requirement, python: BotsPython, extra: str = "") -> bool:
    with suppress(ValueError, KeyError):
        return not wanted.marker or wanted.marker.evaluate(python.markers | {"extra": extra})
    return True


def _allows(wanted: Requirement, version: str) -> bool:
    with suppress(ValueError):
        return wanted.specifier.contains(Version(version), prereleases=True)
    return True


def _from_poetry(name: str, value: dict[str, Any]) -> str:
    """The same requirement, in the standard form."""
    extras = value.get("extras")
    markers = [f"({value['markers']})"] if "markers" in value else []
    markers += [f'sys_platform == "{value["platform"]}"'] if "platform" in value else []
    for sign, number in _poetry_range(value.get("python", "*")):
        markers.append(f'python_{"full_" * (number.count(".") > 1)}version {sign} "{number}"')
    return (
        name
        + (f"[{','.join(map(str, extras))}]" if isinstance(extras, list) else "")
        + ",".join(map("".join, _poetry_range(value.get("version", "*"))))
        + (f"; {' and '.join(markers)}" if markers else "")
    )


def _poetry_range(given: object) -> Iterator[tuple[str, str]]:
    """The standard form has no "or", so a range with one allows any version."""
    text = "" if "|" in str(given) else str(given)[:MAX_LINE_CHARS]
    for sign, number in re.findall(r"([<>=!~^]*)\s*(\d[\w.*+!-]*)", text):
        if sign in ("^", "~"):
            parts = [int(each) for each in re.findall(r"\d+", re.split(r"[^\d.]", number)[0])]
            moving = next((at for at, part in enumerate(parts) if part), len(parts) - 1)
            *kept, last = parts[: moving + 1 if sign == "^" else 2]
            yield from ((">=", number), ("<", ".".join(map(str, [*kept, last + 1]))))
        else:
            yield "==" if sign in ("", "=") else sign, number
