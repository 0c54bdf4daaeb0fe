"""What a bot's Python shows without being run: whether it plays, and how it must be started.

Each file is parsed once, into a few facts. The source may be hostile, so all work has a limit.
Paths are relative to the top of the files, which is "".
"""

import ast
import posixpath
import re
import sys
import threading
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from typing import Any, NamedTuple

from arena.model.snapshot import Snapshot, Start, ancestors, is_inside
from arena.sandbox.spawner.startup import Startup, python_can_read, source_text
from arena.source.paths import Opened, filled, name_of, opened, spell

# The parser takes up to a kilobyte for a token. Real code has 200 tokens in a kilobyte.
MAX_FILE_BYTES, MAX_FILE_TOKENS, MAX_TOTAL_TOKENS = 512 << 10, 100_000, 300_000
MOST_IMPORTS = 32
_MOST_FOLLOWED, _MOST_SPELT, _MOST_PICKLES = 2000, 100_000, 8

_SDK = "arena_protocol"
_PROVIDED = sys.stdlib_module_names | {_SDK, "msgpack", "__main__"}
_STDIN = ("stdin.buffer", "stdin.fileno", "stdin.detach", "read(0", "open(0", "dup(0", "IO(0")
_ACTIONS = (ast.If, ast.For, ast.While, ast.With, ast.Try, ast.Raise, ast.Call)
_IMPORTED, _AS_SCRIPT, _NEVER = "<imported>", "<script>", "<never>"
_PARSING = threading.Lock()  # Filters of warnings are shared among threads.
_TOKEN = re.compile(r"\d[\d.]*|\w{1,40}|\S|\n")
_IMPORT_LINE = re.compile(r"^[ \t]{0,80}(?:from|import) (\w[\w.]{0,200})", re.MULTILINE)
_PICKLED_CLASS = re.compile(rb"(?:\x8c.|c)([A-Za-z]\w{1,40}+)\.[\w.]{1,100}+[\x94\n]", re.DOTALL)


class _Part(NamedTuple):
    names: set[str]
    paths: dict[str, None]


class Module:
    """The facts of one file."""

    def __init__(self, text: str, tree: ast.Module | None) -> None:
        self.imports: dict[str, tuple[str, ...]] = {}
        """The names taken from each module. A relative one has its dots."""
        self.parts = defaultdict[str, _Part](lambda: _Part(set(), {}))
        """By what sets each going: see `_walk`."""
        self.variables: dict[str, str] = {}
        """The path in each that is assigned once."""
        self.scripts: list[str] = []
        """The strings that may name a script, as for runpy."""
        self.param_defaults: list[tuple[str, Any]] = []
        self.reads_stdin = any(sign in text for sign in _STDIN)
        self.says_ready = bool(re.search(r"""ready(?<!already)["'\\]""", text))
        self.calls_run = _SDK in text and "run(" in text
        self.acts = True
        """Whether it does more than define things."""
        if tree is None:  # It is too large, broken, or written for a newer Python.
            self.imports = dict.fromkeys(_IMPORT_LINE.findall(text, 0, 64 << 10), ())
            return
        statements = (each.value if isinstance(each, ast.Expr) else each for each in tree.body)
        self.acts = any(isinstance(each, _ACTIONS) for each in statements)
        assignments = (each for each in tree.body if isinstance(each, ast.Assign | ast.AnnAssign))
        constants = {name_of(each): each.value for each in assignments}
        names, run_names = set(), {f"{_SDK}.run"}
        spelt, assigned = set[ast.AST](), defaultdict[str, list[tuple[str, str]]](list)
        for when, node in _walk(tree, constants):
            used, paths = self.parts[when]
            if isinstance(node, ast.expr) and node not in spelt:
                paths[spell(node, spelt)] = None
            match node:
                case ast.Name(name):
                    names.add(name)
                    used.add(name)
                case ast.alias(name, str()):  # It is called by another name.
                    used.add(name)
                case ast.Attribute(owner, name):
                    names.add(f"{name_of(owner)}.{name}")
                    used.add(name)
                case ast.Constant(str(string)) if len(string) < 200:
                    used.add(string)  # For getattr.
                    self.scripts += [string] * (string.endswith(".py") and len(self.scripts) < 10)
                case ast.Expr(ast.Constant() as docstring):
                    spelt.add(docstring)
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    spelt.add(target)
                    assigned[name_of(target)].append((when, spell(value, spelt)))
                case ast.Import() | ast.ImportFrom():
                    run_names |= self._note_import(node)
                case ast.Call(ast.Attribute(owner, "get"), [ast.Constant(str(key)), default]):
                    if name_of(owner) == "params":
                        self._note_default(key, constants.get(name_of(default)) or default)
                case ast.Call(function, [ast.Constant(str(module))]) if "import" in name_of(
                    function
                ):
                    self.imports.setdefault(module[:200], ())
        for name, values in assigned.items():
            if name and len(values) == 1:
                self.variables[name] = values[0][1]
            else:
                for when, path in values:
                    self.parts[when].paths[path] = None
        self.calls_run = not names.isdisjoint(run_names)

    def _note_import(self, node: ast.Import | ast.ImportFrom) -> set[str]:
        """Gives the names by which it lets the file call the SDK's `run`."""
        run_names = set()
        for alias in node.names[:100]:
            if isinstance(node, ast.Import):
                module, taken = alias.name, tuple[str, ...]()
            else:
                module, taken = "." * node.level + (node.module or ""), (alias.name,)
            self.imports[module] = (*self.imports.get(module, ()), *taken)[:100]
            if module in (_SDK, f"{_SDK}.bot") and alias.name in ("run", "*"):
                run_names.add(alias.asname or "run")
            elif module in (_SDK, f"{_SDK}.bot"):
                run_names.add(f"{alias.asname or alias.name.rpartition('.')[2]}.run")
        return run_names

    def _note_default(self, key: str, default: ast.expr) -> None:
        match default:
            case ast.Constant(int() | float() | str() as literal):
                self.param_defaults.append((key, literal))
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                self.param_defaults.append((key, -number))

    @property
    def speaks(self) -> bool:
        return self.calls_run or self.reads_stdin or self.says_ready


def _walk(
    tree: ast.Module, constants: Mapping[str, ast.expr | None]
) -> Iterator[tuple[str, ast.AST]]:
    """Each node, with what makes it run: an import, being the script, or the use of a name."""
    pending: list[tuple[str, ast.AST]] = [(_IMPORTED, tree)]
    called_by_a_base: set[ast.AST] = set()
    for when, node in pending:  # It grows meanwhile.
        yield when, node
        inner, body = when, set[ast.AST]()
        match node:
            case ast.ClassDef(bases=[_, *_]):
                called_by_a_base.update(node.body)
            case ast.FunctionDef(name, decorator_list=[]) if not name.startswith("__"):
                inner, body = when if node in called_by_a_base else name, {node.args, *node.body}
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()])):
                inner, body = _AS_SCRIPT, {*node.body}
            case ast.If(test) if _is_off(test, constants):
                inner, body = _NEVER, {*node.body}
        pending += ((inner if each in body else when, each) for each in ast.iter_child_nodes(node))


def _is_off(test: ast.expr, constants: Mapping[str, ast.expr | None], depth: int = 0) -> bool:
    """A match gives a bot no arguments, so its training mode is never on."""
    match constants.get(name_of(test)) or test:
        case ast.BoolOp(operator, values) if not depth and len(values) < 9:
            answers = [_is_off(each, constants, depth + 1) for each in values]
            return all(answers) if isinstance(operator, ast.Or) else any(answers)
        case ast.Constant(False):
            return True
        case (
            ast.Compare(ast.Constant(), [ast.In()], [ast.Subscript(words) | words])
            | ast.Compare(ast.Call(_, [words]), [ast.Gt()], [ast.Constant(1 | 2)])
            | ast.Compare(ast.Call(_, [words]), [ast.GtE() | ast.Eq()], [ast.Constant(2 | 3)])
            | ast.Compare(ast.Subscript(words), [ast.Eq()], [ast.List([_, *_])])
            | ast.Subscript(words, ast.Slice())
        ):
            return name_of(words) == "argv"
    return False


@dataclass
class Reach:
    """A script, with all that it imports."""

    modules: dict[str, Module]
    libraries: list[str] = field(default_factory=list)
    roots: set[str] = field(default_factory=set)
    """The folders in which its absolute imports start."""
    packages: set[str] = field(default_factory=set)
    """The folders above the script that its relative imports need as packages."""

    def _running(self, script: str) -> list[tuple[str, _Part]]:
        """The code that can run in a match, by file."""
        waiting = defaultdict[str, list[tuple[str, _Part]]](list)
        for file, module in self.modules.items():
            for when, part in module.parts.items():
                now = (file, when) == (script, _AS_SCRIPT)
                waiting[_IMPORTED if now else when].append((file, part))
        running = waiting.pop(_IMPORTED, [])
        for _, part in running:  # It grows meanwhile.
            for name in sorted(filter(str.isidentifier, part.names)):
                running += waiting.pop(name, ())
        return running

    def launches(self, script: str) -> bool:
        """Whether it starts the player that it imports, which a trainer does not."""
        return self.has_own_loop or any("run" in part.names for _, part in self._running(script))

    def paths(self, script: str) -> Iterator[str]:
        """A trainer's may start in another folder, and are left out."""
        paths = ((file, path) for file, part in self._running(script) for path in part.paths)
        variables = {file: module.variables for file, module in self.modules.items()}
        return filled(islice(paths, _MOST_SPELT), variables)

    @property
    def plays(self) -> bool:
        return self.calls_run or self.has_own_loop

    @property
    def has_own_loop(self) -> bool:
        """Every bot's first message has the word "ready"."""
        facts = self.modules.values()
        return any(each.reads_stdin for each in facts) and any(each.says_ready for each in facts)

    @property
    def calls_run(self) -> bool:
        return any(each.calls_run for each in self.modules.values()) and not self.has_own_loop


class Source:
    def __init__(self, files: Mapping[str, bytes], parsed: "Source | None" = None) -> None:
        """What `parsed` has read is not read again."""
        self.files, self._tokens = files, 0
        self._modules: dict[bytes, Module] = parsed._modules if parsed else {}
        self._code = {
            path[:-3].removesuffix("/__init__"): path
            for path in files
            if path.endswith((".py", ".PY"))
        }
        self._holders = defaultdict[str, list[str]](list)
        for path in sorted({path for stem in self._code for path in (stem, *ancestors(stem))}):
            self._holders[posixpath.basename(path)].append(posixpath.dirname(path))

    def module(self, path: str) -> Module:
        content = self.files[path]
        if content not in self._modules:
            text, tree = source_text(content), None
            if len(content) <= MAX_FILE_BYTES and self._tokens < MAX_TOTAL_TOKENS:
                # For each field of an f-string, Python 3.11 goes through that whole string.
                tokens = len(_TOKEN.findall(text)) + text.count("{") * len(text) // 20_000
                self._tokens += tokens if tokens <= MAX_FILE_TOKENS else tokens // 10
                refusals = suppress(SyntaxError, ValueError, RecursionError, MemoryError)
                with refusals, _PARSING, warnings.catch_warnings(action="ignore"):
                    tree = ast.parse(text) if tokens <= MAX_FILE_TOKENS else None
            self._modules[content] = Module(text, tree)
        return self._modules[content]

    def reach(self, script: str) -> Reach:
        reach, pending, above = Reach({}), [script], ancestors(script)
        room = _MOST_FOLLOWED
        for path in pending:  # It grows meanwhile.
            if path in reach.modules:
                continue
            module = reach.modules[path] = self.module(path)
            scripts = (posixpath.join(above[0], each) for each in module.scripts)
            pending += (each for each in scripts if each in self.files)
            for written, names in islice(module.imports.items(), room):
                room -= 1
                dotted = written.lstrip(".")
                top = dotted.partition(".")[0]
                if level := len(written) - len(dotted):
                    bases = ancestors(path)[:level][-1:]
                else:
                    holders = self._holders.get(top, []) if top not in _PROVIDED else []
                    bases = [each for each in above if each in holders[:50]] + holders[:3]
                base = next((each for each in bases if self._files_of(dotted, names, each)), None)
                pending += [] if base is None else self._files_of(dotted, names, base)
                # `try: from . import x` with `except ImportError: import x` needs no package.
                first = top or "".join(names[:1])
                has_fallback = first in module.imports and first not in _PROVIDED
                if level and base in above and not has_fallback:
                    reach.packages.add(base)
                elif not level and base is not None:
                    reach.roots.add(base)
                # A namesake elsewhere, such as backends/torch.py, need not be what it imports.
                reach.libraries += [dotted] * (not level and base not in above)
        return reach

    def _files_of(self, dotted: str, names: Sequence[str], base: str) -> list[str]:
        """The packages on the way, and the module. Nothing, unless the module itself is there."""
        stem = posixpath.join(base, *filter(None, dotted.split(".")[:20]))
        own = [stem, *(posixpath.join(stem, name) for name in names)]
        on_the_way = takewhile(base.__ne__, ancestors(stem) if dotted else ())
        found = [self._code[each] for each in own if each in self._code]
        return found and found + [self._code[each] for each in on_the_way if each in self._code]

    def start(self, script: str, home: str | None = None) -> Start:
        """Its author may have run it from any folder, as a script, as a module, or installed.

        `home` is the folder of a bot.toml that names it.
        """
        reach, (own, *above) = self.reach(script), ancestors(script)
        first, package = [own], ""
        if above and (
            reach.packages or (reach.roots & {*above} and f"{own}/__init__.py" in self.files)
        ):
            top = min(reach.packages, key=len, default=own)
            while top and f"{posixpath.dirname(top)}/__init__.py" in self.files:
                top = posixpath.dirname(top)
            first = [posixpath.dirname(top)]
            package = own.removeprefix(first[0]).strip("/").replace("/", ".")
        # Only what is known to be needed goes first, where it could hide a library. A lone script
        # needs nothing, and an organiser may have named it after its author: abc.py.
        needed = [each for each in above if each in reach.roots]
        if home is not None:  # A bot.toml makes all of it one project.
            needed = [*sorted(reach.roots - {own}, reverse=True), *above]
        first = [*first, *needed] * (len(self._code) > 1 or home is not None)
        last = [each for each in (*above, own, *sorted(reach.roots)) if each not in first]
        has_data = any(is_inside(path, own) and not path.endswith(".py") for path in self.files)
        usual = own if home is None and has_data and first in ([], [own]) else home or ""
        plain = self.plain_start([script], "", reach)
        votes = Counter(each.base for each in self._opened(script, reach) if each.is_relative)
        startup = plain.startup._replace(
            cwd=max(votes, key=lambda base: (votes[base], -len(base)), default=usual),
            import_first=tuple(dict.fromkeys(first)),
            import_last=tuple(dict.fromkeys(last)),
            package=package,
        )
        return replace(plain, startup=startup)

    def top(self, script: str) -> str:
        """The deepest folder from which all that its imports and paths name can be named."""
        reach = self.reach(script)
        needed = [*reach.roots, *map(posixpath.dirname, reach.packages), posixpath.dirname(script)]
        return posixpath.commonpath(needed + [each.highest for each in self._opened(script, reach)])

    def _opened(self, script: str, reach: Reach) -> Iterator[Opened]:
        return opened(reach.paths(script), script, self.files)

    def plain_start(
        self, arguments: Sequence[str], cwd: str = "", reach: Reach | None = None
    ) -> Start:
        """For `python SCRIPT`, with any arguments, typed in the folder `cwd`."""
        script = posixpath.normpath(posixpath.join(cwd, arguments[0]))
        command = ("python", "./" * script.startswith("-") + script, *arguments[1:])
        if script not in self.files:
            return Start(command)
        reach, code = reach or self.reach(script), self._code.values()
        texts = [source_text(self.files[path]) for path in {script, *code}]
        is_odd = any(path.endswith(".PY") or not python_can_read(self.files[path]) for path in code)
        wanted = reach.libraries.copy()
        for data in islice(
            (data for data in self.files.values() if re.match(rb"\x80[\2-\5]", data)), _MOST_PICKLES
        ):
            packages = map(bytes.decode, _PICKLED_CLASS.findall(data, 0, 1 << 20))
            wanted += (name for name in packages if name not in self._code)
        libraries = dict.fromkeys(
            ".".join(parts)
            for parts in (name.split(".")[:2] for name in wanted)
            if all(map(str.isidentifier, parts)) and parts[0] not in _PROVIDED
        )
        return Start(
            command,
            Startup(reach.calls_run, cwd, lenient=is_odd),
            uses_sdk=any(_SDK in text for text in texts),
            uses_numpy=any("numpy" in text for text in texts),
            imports=tuple(libraries)[:MOST_IMPORTS],
        )


def param_defaults(snapshot: Snapshot) -> dict[str, Any]:
    """As in `turn.params.get("k", 0.5)`: only those that the code shows plainly and agrees on."""
    found = defaultdict[str, dict[str, Any]](dict)
    if (script := snapshot.start.script) in snapshot.files:
        for module in Source(snapshot.files).reach(script).modules.values():
            for key, value in module.param_defaults:
                found[key][repr(value)] = value
    return {key: values.popitem()[1] for key, values in found.items() if len(values) == 1}
