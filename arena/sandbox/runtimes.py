"""The runtimes of other languages: where each really is, and what the arena tells it."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from arena.errors import HostFailure

START_SECONDS = 60


def _heap_mb(memory_mb: int, beside_heap_mb: int) -> int:
    """A collector's own tables grow with its heap."""
    return max(memory_mb - max(beside_heap_mb, memory_mb // 8), memory_mb // 3, 8)


def _node_flags(memory_mb: int) -> list[str]:
    semi_space = min(max(memory_mb // 64, 1), 16)  # The young generation is three of these.
    old_space = _heap_mb(memory_mb, 64) - 3 * semi_space
    return [f"--max-old-space-size={old_space}", f"--max-semi-space-size={semi_space}"]


def _java_flags(memory_mb: int) -> list[str]:
    return [
        # Unlike -Xmx, these two yield to an author's larger -Xms.
        f"-XX:ErgoHeapSizeLimit={_heap_mb(memory_mb, 112)}m",
        "-XX:MaxRAMPercentage=100.0",  # Java 8 insists on the point.
        "-XX:NewRatio=7",  # One large array must fit in the old generation.
        # Else the collector, and its number of threads, depend on the machine's cores.
        "-XX:ActiveProcessorCount=1",
        "-XX:+DisplayVMOutputToStderr",
        # The JVM ignores TMPDIR and HOME.
        "-XX:-UsePerfData",
        "-Djava.io.tmpdir={scratch}",
        "-Duser.home={scratch}",
    ]


@dataclass(frozen=True)
class Language:
    trivial: tuple[str, ...]
    """Arguments that make its runtime say where it is, and exit."""
    answer: str = r"^(/.*)$"
    program: str = "{}"
    """The runtime's path, given what `answer` finds."""
    flags: Callable[[int], list[str]] = lambda _: []
    """For a memory limit. They go before the author's, since the later of two flags wins."""


# An entrant chooses the command, and its runtime becomes readable, so it cannot be any file.
LANGUAGES = {
    "node": Language(("-p", "process.execPath"), flags=_node_flags),
    "java": Language(
        ("-XshowSettings:properties", "-version"),
        r"^ *java\.home = (.*)$",
        "{}/bin/java",
        _java_flags,
    ),
    "ruby": Language(("-rrbconfig", "-e", "puts RbConfig.ruby")),
    "perl": Language(("-e", r'print "$^X\n"')),
    "lua": Language(("-e", "print(arg and arg[0])")),
    "php": Language(("-r", "echo PHP_BINARY, PHP_EOL;")),
}


@dataclass(frozen=True)
class Runtime:
    path: str
    readable: list[str]
    said: str = ""
    """Its answer to the trivial arguments."""


def find_runtime(name: str) -> Runtime:
    path, said = find_program(name, LANGUAGES[name])
    return Runtime(str(path), installation(path, "lib", "conf", "ssl/openssl.cnf", etc=name), said)


def installation(program: Path, *parts: str, etc: str = "") -> list[str]:
    """The program, the `parts` beside its folder unless those are a person's, and its settings."""
    prefix = program.parent.parent
    personal = prefix.resolve() in (Path.home().resolve(), (Path.home() / ".local").resolve())
    beside = [] if personal else [found for part in parts for found in prefix.glob(part)]
    settings = Path("/etc").glob(f"{etc}*") if etc else ()
    return [str(each) for each in (program, *beside, *settings) if each.exists()]


def find_program(name: str, language: Language) -> tuple[Path, str]:
    """What is on PATH may be a version manager's shim, which cannot run confined.

    So it is run once as the user would run it, with the arena's own arguments, to say what it
    starts. Managers read settings from the working folder, which therefore is never an entrant's.
    """
    found = shutil.which(name)
    if found is None:
        raise HostFailure(f"{name} is not installed, or not on PATH")
    try:
        done = subprocess.run(
            [os.path.abspath(found), *language.trivial],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            cwd="/",
            timeout=START_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = error.strerror if isinstance(error, OSError) else "it gave no answer"
        raise unusable(name, f"{found} does not run: {reason}") from None
    if done.returncode:
        raise unusable(name, f"{found} does not run: {complaint(done.returncode, done.stderr)}")
    said = f"{done.stdout}\n{done.stderr}"
    answer = re.search(language.answer, said, re.MULTILINE)
    real = answer and shutil.which(language.program.format(answer[1]))
    return Path(real or found).resolve(), said


def complaint(status: int, output: str) -> str:
    return " ".join(output.split())[:300].rstrip(".") or f"it ended with status {status}"


def unusable(name: str, cause: str) -> HostFailure:
    return HostFailure(
        f"{cause}. Put the folder of a working {name} first on PATH, such as the one from your "
        "system's packages, and check it with `arena doctor`"
    )
