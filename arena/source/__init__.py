"""What a bot's Python shows without being run: whether it plays, and how it must be started.

Each file is parsed once, into a few facts. The source may be hostile, so all work has a budget.
Paths are relative to the top of the files, which is "".
"""

import ast
import posixpath
import re
import sys
import threading
import warnings
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from arena.model.snapshot import Snapshot, Start, ancestors, is_inside
from arena.sandbox.spawner.startup import Startup, python_can_read, source_text
from arena.source.module import (
    AS_SCRIPT,
    DEEPEST_PATH,
    LONGEST_PATH,
    ON_IMPORT,
    SDK,
    Import,
    Module,
    Part,
)

MAX_FILE_BYTES, MAX_TOTAL_BYTES = 512 << 10, 4 << 20
# The parser takes up to a kilobyte for a token. Real code has 200 tokens in a kilobyte.
MAX_FILE_TOKENS, MAX_TOTAL_TOKENS = 100_000, 300_000
MOST_IMPORTS = 32
_MOST_STEPS, _MOST_PATHS, _MOST_PICKLES = 200_000, 500, 8

_PROVIDED = sys.stdlib_module_names | {SDK, "msgpack", "__main__"}
_STDIN_BYTES = frozenset({"stdin.buffer", "stdin.fileno", "stdin.detach", "__stdin__.buffer"})
_PARSING = threading.Lock()  # Filters of warnings are shared among threads.

_TOKEN = re.compile(r"\d[\d.]*|\w+|\S|\n")
_VARIABLE = re.compile(r"\0(\w+)\0")
_IMPORTS_RUN = re.compile(rf"{SDK}(\.run\(| import [\w ,(]{{0,200}}\brun\b)")
_OWN_LOOP = ("msgpack", "stdin", "os.read", "read(0", "open(0", "dup(0", "FileIO(0", "fd=0")
_PICKLE_STARTS = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))
_PICKLED_CLASS = re.compile(rb"(?:\x8c.|c)([A-Za-z]\w{1,40}+)\.[\w.]{1,100}+[\x94\n]", re.DOTALL)


@dataclass
class Trace:
    """The code that can run when one script is started."""

    script: str
    modules: dict[str, Module] = field(default_factory=dict)
    parts: list[tuple[str, Part]] = field(default_factory=list)
    libraries: dict[str, None] = field(default_factory=dict)
    """What it imports from outside the files, in order."""
    import_roots: set[str] = field(default_factory=set)
    """The folders that it imports from, which `python SCRIPT` does not put on the path."""
    packages: set[str] = field(default_factory=set)
    """The folders above the script that its relative imports need as packages."""

    @cached_property
    def _callers(self) -> set[str]:
        """The files that use the SDK's `run`, which one module may hand on to another."""
        known = {name for module in self.modules.values() for name in module.run_names}
        handed_on = {
            (path, name)
            for path, part in self.parts
            for each in part.imports
            for name in each.names
        }
        return {
            path
            for path, part in self.parts
            for name in known & part.names
            if name in self.modules[path].run_names or (path, name) in handed_on
        }

    @cached_property
    def _has_own_loop(self) -> bool:
        names = {name for _, part in self.parts for name in part.names}
        unpacks = "msgpack" in names and "sys.stdin" in names
        says_ready = any(module.says_ready for module in self.modules.values())
        return says_ready and (unpacks or not names.isdisjoint(_STDIN_BYTES))

    @property
    def calls_run(self) -> bool:
        return bool(self._callers) and not self._has_own_loop

    @property
    def plays(self) -> bool:
        """A script that cannot be read is taken to, if it imports the means."""
        may = self.modules[self.script].is_unread and self.libraries.keys() & {SDK, "msgpack"}
        return bool(self._callers or self._has_own_loop or may)

    @property
    def plays_by_itself(self) -> bool:
        return self.script in self._callers


@dataclass
class Budget:
    """What reading one upload has cost, and what it has yielded."""

    counts_tokens: bool = True
    size: int = 0
    tokens: int = 0
    steps: int = _MOST_STEPS
    """What is left for following imports and paths."""
    modules: dict[bytes, Module] = field(default_factory=dict)

    def spend(self, size: int, text: str) -> bool:
        """Whether a file may be parsed."""
        if size > min(MAX_FILE_BYTES, MAX_TOTAL_BYTES - self.size):
            return False
        self.size += size
        if not self.counts_tokens:
            return True
        # For each field of an f-string, Python 3.11 goes through that whole string.
        tokens = len(_TOKEN.findall(text)) + text.count("{") * size // 20_000
        if tokens > min(MAX_FILE_TOKENS, MAX_TOTAL_TOKENS - self.tokens):
            return False
        self.tokens += tokens
        return True


class Source:
    def __init__(self, files: Mapping[str, bytes], budget: Budget | None = None) -> None:
        self.files, self._budget = files, budget or Budget()
        self._traces: dict[tuple[str, bool], Trace] = {}

    def under(self, folder: str) -> "Source":
        """With that folder as the top, and nothing parsed twice."""
        prefix = folder and f"{folder}/"
        files = {path.removeprefix(prefix): content for path, content in self.files.items()}
        return Source(files, replace(self._budget, steps=_MOST_STEPS))

    def trace(self, script: str, *, even_unused: bool = False) -> Trace:
        """`even_unused` takes each module whole, and any that a string may name."""
        if known := self._traces.get((script, even_unused)):
            return known
        trace = self._traces[script, even_unused] = Trace(script)
        used, waiting = {ON_IMPORT}, defaultdict[str, list[tuple[str, Part]]](list)
        needs, found_plainly = [], set()

        def load(path: str) -> None:
            if path not in trace.modules:
                trace.modules[path] = self._module(path)
                self._budget.steps -= len(trace.modules[path].parts)
                for when, part in trace.modules[path].parts.items():
                    now = even_unused or when in used or (when == AS_SCRIPT and path == script)
                    (trace.parts if now else waiting[when]).append((path, part))

        load(script)
        for path, part in trace.parts:  # It grows meanwhile.
            self._budget.steps -= len(part.names)
            for name in {name.rpartition(".")[2] for name in part.names} - used:
                used.add(name)
                trace.parts += waiting.pop(name, ())
            named = [Import(text) for text in part.paths if even_unused and "\0" not in text]
            for number, statement in enumerate([*part.imports, *named]):
                if self._budget.steps < 0:
                    return trace
                base, found, is_plain = self._resolve(statement, path, script)
                # A namesake elsewhere, such as backends/torch.py, need not be what it imports.
                is_own = statement.level or (found and base in ancestors(script))
                if not is_own and number < len(part.imports):
                    trace.libraries[statement.module] = None
                if is_plain:
                    found_plainly |= {(path, each) for each in found if statement.is_one_way}
                elif found:
                    needs.append((statement.level, base, (path, found[-1])))
                for each in found:
                    load(each)
        # As in `try: from . import x` and `except ImportError: import x`, which needs nothing.
        for level, base, use in needs:
            if use not in found_plainly:
                (trace.packages if level else trace.import_roots).add(base)
        return trace

    def top(self, script: str) -> str:
        """The deepest folder from which all that the script imports and opens can be named."""
        trace, self._budget.steps = self.trace(script), _MOST_STEPS
        needed = [*trace.import_roots, *map(posixpath.dirname, trace.packages)]
        needed += (highest for _, highest, _ in self._opened(trace))
        return posixpath.commonpath([posixpath.dirname(script), *needed])

    def start(self, script: str, home: str | None = None) -> Start:
        """Its author may have run it from any folder, as a script, as a module, or installed.

        `home` is the folder of a bot.toml that names it.
        """
        trace, (own, *above) = self.trace(script), ancestors(script)
        package_root = self._package_root(trace)
        roots = sorted(trace.import_roots, reverse=True)
        # What is not known to be needed goes last, where it cannot hide a library.
        first, last, package = [own, *roots, *(above if home is not None else ())], above, ""
        if package_root is not None:
            first, last = [package_root, *first[1:]], [own, *above]
            package = own.removeprefix(package_root).strip("/").replace("/", ".")
        if len(self.files) == 1:  # An organiser may have named it after its author: abc.py.
            first, last = [], [own]
        votes = Counter(base for base, _, is_relative in self._opened(trace) if is_relative)
        stands_alone = home is None and not (trace.packages or trace.import_roots)
        holds_data = any(
            is_inside(path, own) and not (posixpath.dirname(path) == own and path in self._texts)
            for path in self.files
        )
        usual = own if stands_alone and holds_data else home or ""
        plain = self.plain_start([script])
        startup = plain.startup._replace(
            cwd=max(votes, key=lambda base: (votes[base], -len(base)), default=usual),
            import_first=tuple(dict.fromkeys(first)),
            import_last=tuple(folder for folder in last if folder not in first),
            package=package,
        )
        return replace(plain, startup=startup)

    def plain_start(self, arguments: Sequence[str], cwd: str = "") -> Start:
        """For `python SCRIPT`, with any arguments, typed in the folder `cwd`."""
        script = posixpath.normpath(posixpath.join(cwd, arguments[0]))
        command = ("python", "./" * script.startswith("-") + script, *arguments[1:])
        if script not in self.files:
            return Start(command)
        texts = (self._texts | {script: self._text(script)}).values()
        # Its arguments may choose its own loop. With no sign of one, `run` is the only way to play.
        calls_run = (self.trace(script).calls_run and len(arguments) == 1) or (
            any(map(_IMPORTS_RUN.search, texts))
            and not any(sign in text for text in texts for sign in _OWN_LOOP)
        )
        is_odd = any(
            not (path.endswith(".py") and python_can_read(self.files[path])) for path in self._texts
        )
        return Start(
            command,
            Startup(calls_run, cwd, lenient=is_odd),
            uses_sdk=any(SDK in text for text in texts),
            uses_numpy=any(re.search(r"numpy\b(?<!\wnumpy)", text) for text in texts),
            imports=self._libraries(script),
        )

    def _libraries(self, script: str) -> tuple[str, ...]:
        """Such as `sklearn.tree`. Too many do no harm: only what can be imported is ever kept."""
        names = list(self.trace(script, even_unused=True).libraries)
        pickles = (data for data in self.files.values() if data.startswith(_PICKLE_STARTS))
        for data in islice(pickles, _MOST_PICKLES):
            packages = map(bytes.decode, _PICKLED_CLASS.findall(data, 0, 1 << 20))
            names += (name for name in packages if name not in self._code)
        wanted = dict.fromkeys(
            ".".join(parts)
            for parts in (name.split(".")[:2] for name in names)
            if all(map(str.isidentifier, parts)) and parts[0] not in _PROVIDED
        )
        return tuple(wanted)[:MOST_IMPORTS]

    def _text(self, path: str) -> str:
        return "" if path.endswith(".so") else source_text(self.files[path])

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {path: self._text(path) for path in self.files if path.lower().endswith(".py")}

    def _module(self, path: str) -> Module:
        modules, content = self._budget.modules, self.files[path]
        if content not in modules:
            text, tree = self._text(path), None
            if self._budget.spend(len(content), text):
                refusals = suppress(SyntaxError, ValueError, RecursionError, MemoryError)
                with refusals, _PARSING, warnings.catch_warnings(action="ignore"):
                    tree = ast.parse(text)
            modules[content] = Module(text, tree)
        return modules[content]

    def _resolve(
        self, statement: Import, importer: str, script: str
    ) -> tuple[str, list[str], bool]:
        """Where it starts, the files that it loads, and whether `python SCRIPT` would find them."""
        own, top = posixpath.dirname(script), statement.module.partition(".")[0]
        if statement.level:
            base = ancestors(importer)[: statement.level][-1]
            return base, self._files_of(statement, base), base not in ancestors(script)
        bases = [] if top in (SDK, "msgpack") else [own]
        if top not in _PROVIDED and (holders := self._holders.get(top)):
            bases = [*ancestors(script), *holders]
        self._budget.steps -= 1
        for base in bases:
            if found := self._files_of(statement, base):
                # Deeper in its own folder, it has put that on the path itself, or it is src.
                return base, found, is_inside(base, own) and base != posixpath.join(own, "src")
        return own, [], True

    def _files_of(self, statement: Import, base: str) -> list[str]:
        """The packages on the way, and the module. Nothing, unless the module itself is there."""
        steps = statement.module.split(".")[:DEEPEST_PATH] if statement.module else []
        self._budget.steps -= 1 + len(steps) + len(statement.names)
        stems = [posixpath.join(base, *steps[: end + 1]) for end in range(len(steps))] or [base]
        named = [posixpath.join(stems[-1], name) for name in statement.names]
        if self._code.keys().isdisjoint([stems[-1], *named]):
            return []
        return [self._code[stem] for stem in (*stems, *named) if stem in self._code]

    @cached_property
    def _code(self) -> dict[str, str]:
        """The file of each module or package, by its path without an ending."""
        pattern = re.compile(r"(.*?)(/__init__)?(\.py|\.PY|(\.[^./]+)?\.so)")
        return {found[1]: found[0] for found in map(pattern.fullmatch, self.files) if found}

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        """The folders from which each name can be imported."""
        folders = defaultdict(list)
        for path in sorted({path for stem in self._code for path in (stem, *ancestors(stem))}):
            folders[posixpath.basename(path)].append(posixpath.dirname(path))
        return folders

    def _package_root(self, trace: Trace) -> str | None:
        """The folder that holds the top package, if the script is used as a module of one."""
        own, *above = ancestors(trace.script)
        by_name = trace.import_roots.intersection(above) and f"{own}/__init__.py" in self.files
        if not above or not (trace.packages or by_name):
            return None
        top = min(trace.packages, key=len, default=own)
        while top and f"{posixpath.dirname(top)}/__init__.py" in self.files:
            top = posixpath.dirname(top)
        return posixpath.dirname(top)

    def _opened(self, trace: Trace) -> Iterator[tuple[str, str, bool]]:
        """For each path that leads to a file: from which folder, the highest folder on its way,
        and whether it starts at the working folder."""
        for path in islice(dict.fromkeys(_paths(trace)), _MOST_PATHS):
            pattern = posixpath.normpath(re.sub(r"^\*(\*|/|\.\.?(?=/|$))*", "", path) or ".")
            # "*.json" would fit any project.
            if not (
                posixpath.splitext(pattern.replace("*", "_"))[0].strip("_/.") or "../" in pattern
            ):
                continue
            for base in ancestors(trace.script):
                if self._holds(posixpath.normpath(posixpath.join(base, pattern)), trace.script):
                    highest = ancestors(f"{base}/")[: pattern.count("../") + 1][-1]
                    yield base, highest, not path.startswith("*")
                    break

    def _holds(self, pattern: str, script: str) -> bool:
        """Whether the pattern names a file, or a folder with data that does not hold the script."""
        if pattern in self.files:
            return True
        if pattern == "." or is_inside(script, pattern):
            return False
        start, *rest = f"{pattern}/".split("*")
        for path in self._data[bisect_left(self._data, start) :]:
            self._budget.steps -= 1
            if self._budget.steps < 0 or not path.startswith(start):
                break
            if _has_in_order(path, len(start), rest):
                return True
        return False

    @cached_property
    def _data(self) -> list[str]:
        """Each ends in a slash, so that a pattern fits a file and a folder alike."""
        return sorted(f"{path}/" for path in self.files if path not in self._texts)


def _has_in_order(text: str, at: int, pieces: list[str]) -> bool:
    for piece in pieces:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return True


def _paths(trace: Trace) -> Iterator[str]:
    """With their variables filled in. A bare word is left out: it is more often a key."""
    everyones = {
        name: path for each in trace.modules.values() for name, path in each.values.items()
    }
    known: dict[tuple[str, str], str] = {}

    def fill(path: str, file: str, depth: int) -> str:
        def value(variable: re.Match[str]) -> str:
            if (key := (file, variable[1])) not in known:
                known[key] = "*"  # It may refer to itself.
                own = trace.modules[file].values.get(variable[1]) or everyones.get(variable[1])
                if own and depth < DEEPEST_PATH:
                    known[key] = fill(own, file, depth + 1)
            return known[key]

        filled = _VARIABLE.sub(value, path)
        return filled if len(filled) < LONGEST_PATH else "*"

    for file, part in trace.parts:
        for path in (fill(path, file, 0) for path in part.paths):
            if path.strip("*/.") and ("." in path or "/" in path) and not path.startswith("/"):
                yield path


def param_defaults(snapshot: Snapshot) -> dict[str, Any]:
    """As in `turn.params.get("k", 0.5)`: only those that the code shows plainly and agrees on."""
    found = defaultdict[str, dict[str, Any]](dict)
    if (script := snapshot.start.script) in snapshot.files:
        for module in Source(snapshot.files).trace(script, even_unused=True).modules.values():
            for key, value in module.param_defaults:
                found[key][repr(value)] = value
    return {key: values.popitem()[1] for key, values in found.items() if len(values) == 1}
