"""Builds a snapshot's source with the host's compiler, and says whose fault a failure is."""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from arena.bots.project import Project, Recipe, language_of
from arena.errors import BotRejected, HostError, HostFailure
from arena.model.progress import CHECKPOINT_SECONDS, Reporter
from arena.model.snapshot import MANIFEST, MAX_BYTES, MAX_FILES, MEGABYTE, Built, Snapshot, Start
from arena.sandbox.build import Build, BuildLimits, OverLimit, try_build_escapes
from arena.sandbox.compilers import COMPILERS, Toolchain, find_toolchain
from arena.sandbox.program import BUILT
from arena.sandbox.runtimes import START_SECONDS, complaint
from arena.sandbox.selftest import BUILD_ESCAPES
from arena.sandbox.spec import ENVIRONMENT, Kind
from arena.store.snapshots import write_snapshot
from arena.wording import some
from arena_protocol.text import printable

LIMITS = BuildLimits()
AT_ONCE = 4
SHOWN_LINES, _SHOWN_WIDTH = 40, 300

# For all builders: a self-test sets an environment variable, and there is one cache to fill.
_TESTING, _WARMING = threading.Lock(), threading.Lock()
_PROGRAMS = (b"\x7fELF", b"\xca\xfe\xba\xbe", b"\xcf\xfa\xed\xfe")  # And Java's, and macOS's.
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")
_MISSING_HEADER = re.compile(r"fatal error: '?([^:'\n]+)'?(?:: No such file| file not found)")
_MISSING_PACKAGE = re.compile(
    r"package \S+ does not exist|no required module provides|unresolved import|can't find crate"
)
_KILLED = re.compile(r"signal terminated|signal: |terminated with signal|due to signal")
_MISSING_CODE = re.compile(r"undefined|not found|cannot find symbol|No such file|not exist")
_CLASH = re.compile(
    r"multiple definition|duplicate (class|symbol)|redeclared in this|undefined ref"
)


class _Failed(Exception):
    """Its message is the end of a sentence, and then what the compiler said."""


class Builder:
    """Builds a few bots at a time, beside the matches. Closing it ends them."""

    def __init__(self, kind: Kind, hidden: Path, progress: Reporter) -> None:
        """`hidden` is a folder that no compiler may be able to read."""
        self._kind, self._hidden, self._progress = kind, hidden, progress
        self._threads, self._stop = ThreadPoolExecutor(AT_ONCE), threading.Event()
        self._is_tested = kind == "none"
        self._proven: dict[str, Toolchain] = {}
        self._proving = {lang: threading.Lock() for lang in COMPILERS}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)

    def start(self, snapshot: Snapshot) -> Future[Built]:
        """The future raises BotRejected if the source is at fault, and otherwise HostError."""
        return self._threads.submit(self._judged, snapshot, self._stop)

    def wait(self, builds: Collection[Future[Built]]) -> None:
        """For one of them to end."""
        while not wait(builds, CHECKPOINT_SECONDS, FIRST_COMPLETED).done:
            self._progress.checkpoint()

    def build(self, snapshot: Snapshot, progress: Reporter | None = None) -> Built:
        """If `progress` is cancelled, the build ends, and so frees its place for another."""
        unwanted = threading.Event()
        future = self._threads.submit(self._judged, snapshot, unwanted)
        try:
            while not wait([future], CHECKPOINT_SECONDS).done:
                (progress or self._progress).checkpoint()
        finally:
            future.cancel()
            unwanted.set()
        return future.result()

    def _judged(self, snapshot: Snapshot, stop: threading.Event) -> Built:
        lang = snapshot.start.lang
        try:
            self._require_confinement()
            toolchain = find_toolchain(lang)
            cache = self._warm_cache(lang, toolchain)
            try:
                built = self._compile_unless_killed(snapshot, toolchain, cache, stop)
            except _Failed as failure:
                self._require_working(lang, toolchain, cache)
                raise BotRejected(f"It does not build{failure}") from None
            with self._proving[lang]:  # A program that crashes may be the compiler's doing too.
                if self._proven.get(lang) != toolchain:
                    self._require_working(lang, toolchain, cache)
            return built
        except (HostFailure, OSError) as error:
            raise HostError(
                f"This machine cannot build {COMPILERS[lang].title}: {printable(str(error))}. "
                "No bot is at fault."
            ) from None

    def _require_confinement(self) -> None:
        with _TESTING:
            if not self._is_tested:
                escapes = try_build_escapes(self._kind)
                if ways := [BUILD_ESCAPES[name] for name, worked in escapes.items() if worked]:
                    raise HostFailure(f"a compiler could {', '.join(ways)}. Run `arena doctor`")
                self._is_tested = True

    def _require_working(
        self, lang: str, toolchain: Toolchain, cache: Path | None, keep: Path | None = None
    ) -> None:
        """Only the arena's own source is built and run, so no entrant can sway the answer."""
        try:
            built = self._compile(trivial_program(lang), toolchain, cache, self._stop, keep)
            _run_trivial(built, lang, toolchain)
        except _Failed as failure:
            said = " ".join(str(failure).split())[:400].rstrip(".")
            raise HostFailure(
                f"even a trivial program does not build{said}. Repair the compiler, with its "
                "static libraries, and check it with `arena doctor`"
            ) from None
        self._proven[lang] = toolchain

    def _compile_unless_killed(
        self, snapshot: Snapshot, toolchain: Toolchain, cache: Path | None, stop: threading.Event
    ) -> Built:
        """Source can make a compiler say that its tool was killed, so that earns one more try."""
        try:
            return self._compile(snapshot, toolchain, cache, stop)
        except _Failed as failure:
            if not _KILLED.search(str(failure)):
                raise
        return self._compile(snapshot, toolchain, cache, stop)

    def _warm_cache(self, lang: str, toolchain: Toolchain) -> Path | None:
        """Go compiles its standard library too. Each build gets its own copy of a cache of that,
        which only the arena's trivial program has filled."""
        if not _has_cache(lang):
            return None
        key = hashlib.sha256(repr((COMPILERS[lang], toolchain)).encode()).hexdigest()[:16]
        caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        cache = Path(caches, "startups-arena", f"{lang}-{key}")
        with _WARMING, suppress(OSError):  # Without it, each build is only slower.
            if not cache.exists():
                cache.parent.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(dir=cache.parent) as staging:
                    self._require_working(lang, toolchain, None, keep=Path(staging, "cache"))
                    Path(staging, "cache").rename(cache)
        return cache if os.path.isdir(cache) else None

    def _compile(
        self,
        snapshot: Snapshot,
        toolchain: Toolchain,
        cache: Path | None,
        stop: threading.Event,
        keep: Path | None = None,
    ) -> Built:
        start, project = snapshot.start, Project(snapshot.files)
        compiler, recipe = COMPILERS[start.lang], project.recipe(start, toolchain.version)
        version = toolchain.version + recipe.remark
        limits = LIMITS
        if _has_cache(start.lang) and not cache:
            limits = replace(limits, cpu_seconds=10 * limits.cpu_seconds)
        with Build(self._kind, toolchain.readable, limits, stop) as build:
            self._require_hidden(build)
            write_snapshot(_compilers_copy(project, recipe), build.source)
            (out := build.scratch / "out").mkdir()
            if cache:
                shutil.copytree(cache, build.scratch / "cache")

            def fill(word: str) -> list[str]:
                places = {"out": str(out), "work": str(build.scratch), **toolchain.paths}
                return [
                    re.sub(r"\{(\w+)\}(?=/|$)", lambda x: places.get(x[1], x[0]), each)
                    for each in recipe.words.get(word[1:-1], [word])
                ]

            folders = [*map(os.path.dirname, toolchain.paths.values()), ENVIRONMENT["PATH"]]
            environment = {name: fill(value)[0] for name, value in compiler.environment.items()}
            environment |= {"PATH": ":".join(folders), **recipe.environment}
            for command in [compiler.first] * bool(recipe.words.get("library")) + [
                compiler.command
            ]:
                tool, *words = command.split()
                argv = [toolchain.paths[tool], *(each for word in words for each in fill(word))]
                try:
                    if not build.run(argv, environment, start.startup.cwd):
                        raise _Failed(f" with {version}:\n{_account(build, snapshot, recipe)}")
                except OverLimit as limit:
                    said = _shown(build, recipe)
                    raise _Failed(f": {version} {limit}, the limit.\n{said}".rstrip()) from None
            if keep:
                shutil.copytree(build.scratch / "cache", keep)
            return _product(out, start, version)

    def _require_hidden(self, build: Build) -> None:
        """Other entrants' files wait in the temporary folder."""
        for path in map(os.path.realpath, build.readable if self._kind != "none" else ()):
            for folder in (self._hidden.resolve(), build.top.parent):
                if folder.is_relative_to(path):
                    raise HostFailure(f"{folder} lies under {path}, which compilers read. Move it")


def _has_cache(lang: str) -> bool:
    return "{work}/cache" in COMPILERS[lang].environment.values()


def trivial_program(lang: str) -> Snapshot:
    name, text = COMPILERS[lang].trivial
    files = {name: f"{text}\n".encode()}
    return Snapshot(files, start=Project(files).start(name))


def _run_trivial(built: Built, lang: str, toolchain: Toolchain) -> None:
    with tempfile.TemporaryDirectory(prefix="arena-build-") as folder:
        write_snapshot(built.snapshot, Path(folder))
        name, *arguments = (x.replace(BUILT, folder) for x in trivial_program(lang).start.command)
        argv = [toolchain.paths.get(name, name), *arguments]
        try:
            done = subprocess.run(
                argv,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=ENVIRONMENT,
                timeout=START_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise _Failed(" into one that ends") from None
    if done.returncode:
        said = complaint(done.returncode, done.stderr.decode(errors="replace"))
        raise _Failed(f" into one that runs: {said}")


def _compilers_copy(project: Project, recipe: Recipe) -> Snapshot:
    """Text as Windows saves it becomes UTF-8. C keeps its bytes, which its strings may need."""
    files: dict[str, bytes | None] = dict(project.files)
    for path, data in project.files.items():
        is_c = language_of(path) in ("c", "cpp") or path.endswith((".h", ".hpp"))
        if data.startswith(_WIDE_MARKS) if is_c else language_of(path):
            files[path] = project.text(path).encode()
    files |= recipe.changes
    try:
        return Snapshot({path: data for path, data in files.items() if data is not None})
    except ValueError as error:
        raise _Failed(f": {printable(str(error))}.") from None


def _product(out: Path, start: Start, compiler: str) -> Built:
    paths = [path for path in out.rglob("*") if path.is_file() and not path.is_symlink()]
    if len(paths) > MAX_FILES or sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise _Failed(
            f": the program is over the limit of {MAX_BYTES // MEGABYTE} MB in {MAX_FILES:,} "
            "files. A large array counts, unless it starts as all zeros."
        )
    files = {path.relative_to(out).as_posix(): path.read_bytes() for path in paths}
    is_java = start.command[0] == "java"
    wanted = start.command[-1].replace(".", "/") + ".class" if is_java else "bot"
    if not files.get(wanted, b"")[:4].startswith(_PROGRAMS) or len(files[wanted]) < 8:
        raise _Failed(f": {printable(start.main)} gives no program that can be started.")
    needs = f"Java {files[wanted][7] - 44}" if is_java else platform.machine()
    files[Built.FACTS] = json.dumps({"compiler": compiler, "needs": needs}).encode()
    try:
        return Built(Snapshot(files, frozenset(() if is_java else ("bot",))))
    except ValueError as error:
        raise _Failed(f": {printable(str(error))}.") from None


def _shown(build: Build, recipe: Recipe) -> str:
    """The start of the messages, where the first error is, with the author's names for files."""
    text = re.sub(rf"{re.escape(str(build.top))}/(source/|scratch/(out/)?)?", "", build.messages)
    for name, own in recipe.renamed.items():
        text = text.replace(f"{name}:", f"{own}:")
    lines = [
        printable(line[:_SHOWN_WIDTH].expandtabs(4)) + "..." * (len(line) > _SHOWN_WIDTH)
        for line in text.replace("\r\n", "\n").strip().split("\n", SHOWN_LINES)
    ]
    return "\n".join(lines[:SHOWN_LINES] + ["..."] * (len(lines) > SHOWN_LINES))


def _account(build: Build, snapshot: Snapshot, recipe: Recipe) -> str:
    said, hint = _shown(build, recipe), ""
    header = _MISSING_HEADER.search(said)
    name = header and re.split(r"[/\\]", header[1])[-1].casefold()
    if near := [path for path in snapshot.files if path.rpartition("/")[2].casefold() == name]:
        hint = f"{near[0]} exists. Write its path with /, in its exact letter case."
    elif len(snapshot.files) == 1 and (header or _MISSING_CODE.search(said)):
        hint = f"Only {snapshot.start.main} was sent. If it needs other files, send its folder."
    elif header or _MISSING_PACKAGE.search(said):
        hint = "The arena downloads no packages. Send all that the bot needs with it."
    elif _CLASH.search(said) and snapshot.start.lang != "rust":
        hint = (
            f"The arena compiled {some(recipe.words['sources'], 12)}. To leave a file out, list "
            f"it under exclude in a {MANIFEST}."
        )
    own = Project(snapshot.files).unused(snapshot.start)
    return "\n".join(filter(None, [said, printable(hint), printable(own)]))
