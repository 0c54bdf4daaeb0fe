"""The one pass over a Python file's syntax tree, which leaves a few facts and drops the tree."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

SDK = "arena_protocol"
ON_IMPORT, AS_SCRIPT = "<import>", "<script>"
LONGEST_PATH, DEEPEST_PATH = 600, 20

_JOINS = ("join", "Path", "PurePath", "joinpath", "listdir", "scandir", "walk", "glob", "rglob")
_KEEPS = ("str", "fspath", "abspath", "realpath", "normpath", "resolve", "absolute", "as_posix")
_FORMAT_FIELD = re.compile(r"\{[^{}]*\}|%[0-9.]{0,9}[sdf]")
_IMPORT_LINE = re.compile(r"^[ \t]{0,80}(?:from|import) (\w[\w.]{0,200})", re.MULTILINE)


class Import(NamedTuple):
    module: str
    names: tuple[str, ...] = ()
    level: int = 0
    """The number of its leading dots."""
    is_one_way: bool = False
    """Whether it is in a branch of a `try` or an `if`, whose other branch may do the same."""


@dataclass
class Part:
    """Code that runs together."""

    names: set[str] = field(default_factory=set)
    """An attribute comes with the name before it, as in `stdin.buffer`."""
    imports: list[Import] = field(default_factory=list)
    paths: dict[str, None] = field(default_factory=dict)
    """What may be paths, in order: see `_spell`."""


class Module:
    """`parts` is by what sets them going: an import, being the script, or the use of a name."""

    def __init__(self, text: str, tree: ast.Module | None) -> None:
        self.parts = defaultdict[str, Part](Part)
        self.values: dict[str, str] = {}
        """The path in each variable that is assigned once."""
        self.run_names: set[str] = set()
        """What it calls the SDK's `run`."""
        self.param_defaults: list[tuple[str, Any]] = []
        self.says_ready = bool(re.search(r"""ready(?<!already)["'\\]""", text))
        """Every bot's first message has that word."""
        self.is_unread = tree is None
        self._constants: dict[str, ast.expr] = {}
        if tree is None:  # It is too large, broken, or written for a newer Python.
            lines = islice(_IMPORT_LINE.finditer(text, 0, 64 << 10), 1000)
            self.parts[ON_IMPORT].imports = [Import(line[1]) for line in lines]
        else:
            self._read(tree)
            self._constants.clear()  # They are pieces of the tree, which is large.

    def _read(self, tree: ast.Module) -> None:
        pending: list[tuple[ast.AST, Part]] = [(tree, self.parts[ON_IMPORT])]
        assigned = defaultdict[str, list[tuple[Part, str]]](list)
        defaults: list[tuple[str, ast.expr]] = []
        spelt: set[ast.AST] = set()
        in_branches: set[ast.AST] = set()
        while pending:
            node, part = pending.pop()
            if isinstance(node, ast.expr):
                part.names.update(_names(node))
                if node not in spelt and (path := _spell(node, spelt)) != "*":
                    part.paths[path] = None
            match node:
                case ast.Constant() | ast.Name() | ast.Expr(ast.Constant()):
                    continue
                case ast.Import() | ast.ImportFrom():
                    self._note_import(node, part, is_one_way=node in in_branches)
                case ast.Try() | ast.ExceptHandler() | ast.If(orelse=[_, *_]):
                    in_branches.update(ast.iter_child_nodes(node))
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    assigned[name := _last_name(target)].append((part, _spell(value, spelt)))
                    self._constants.pop(name, None)
                    if node.col_offset == 0 and len(assigned[name]) == 1:
                        self._constants[name] = value
                    pending.append((value, part))
                    continue
                case ast.Call(ast.Attribute(owner, "get"), [ast.Constant(str(key)), default]):
                    defaults += [(key, default)] * (_last_name(owner) == "params")
                case ast.Call(function, [ast.Constant(str(name))]):
                    if _last_name(function) in ("import_module", "__import__"):
                        part.imports.append(Import(name[:200]))
            pending += reversed(list(self._children(node, part)))
        for name, assignments in assigned.items():
            if name and len(assignments) == 1:
                self.values[name] = assignments[0][1]
            else:
                for part, path in assignments:
                    part.paths[path] = None
        self.run_names -= {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
        for key, default in defaults:
            match self._constants.get(_last_name(default), default):
                case ast.Constant(int() | float() | str() as literal):
                    self.param_defaults.append((key, literal))
                case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                    self.param_defaults.append((key, -number))

    def _children(self, node: ast.AST, part: Part) -> Iterator[tuple[ast.AST, Part]]:
        """Each with the part in which it runs."""
        match node:
            # A decorator may hand a function to a library that calls it.
            case ast.FunctionDef(decorator_list=[]) | ast.AsyncFunctionDef(decorator_list=[]):
                yield from ((each, self.parts[node.name]) for each in (node.args, *node.body))
            case ast.ClassDef():
                for each in (*node.decorator_list, *node.bases, *node.body):
                    if isinstance(each, ast.FunctionDef):
                        is_implicit = node.bases or each.name.startswith("__")
                        own = self.parts[node.name if is_implicit else each.name]
                        yield from ((inner, own) for inner in (each.args, *each.body))
                    else:
                        yield each, part
            case ast.If(
                ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])
                | ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")])
            ):
                yield from ((each, self.parts[AS_SCRIPT]) for each in node.body)
                yield from ((each, part) for each in node.orelse)
            case ast.If(test) if self._is_never(test):
                yield from ((each, part) for each in node.orelse)
            case _:
                yield from ((each, part) for each in ast.iter_child_nodes(node))

    def _is_never(self, test: ast.expr, depth: int = 0) -> bool:
        """A match gives a bot no arguments, so its training mode is never on."""
        match test:
            case ast.BoolOp(operator, values) if depth < 3:
                answers = (self._is_never(each, depth + 1) for each in values[:9])
                return all(answers) if isinstance(operator, ast.Or) else any(answers)
            case ast.Name(name) if name in self._constants and depth < 3:
                return self._is_never(self._constants[name], depth + 1)
            case ast.Compare(ast.Constant(), [ast.In()], [words]):
                return _last_name(getattr(words, "value", words)) in ("sys", "argv")
            case ast.Compare(
                ast.Call(_, [words]),
                [ast.Gt() | ast.GtE() | ast.Eq() as sign],
                [ast.Constant(int(count))],
            ):
                return _last_name(words) == "argv" and count + isinstance(sign, ast.Gt) > 1
            case ast.Subscript(words, ast.Slice()) | ast.Compare(
                ast.Subscript(words, ast.Slice()), [ast.Eq()], [ast.List([_, *_])]
            ):
                return _last_name(words) == "argv"
            case ast.Constant(value):
                return not value
        return _last_name(test) == "TYPE_CHECKING"

    def _note_import(
        self, node: ast.Import | ast.ImportFrom, part: Part, *, is_one_way: bool
    ) -> None:
        prefix = ""
        if isinstance(node, ast.ImportFrom):
            names = tuple(alias.name for alias in node.names)
            part.imports.append(Import(node.module or "", names, node.level, is_one_way))
            prefix = f"{node.module}."
        else:
            part.imports += (Import(alias.name, is_one_way=is_one_way) for alias in node.names)
        for alias in node.names:
            whole, name = prefix + alias.name, alias.asname or alias.name.rpartition(".")[2]
            if alias.asname:
                self.parts[name].names.add(alias.name)
            if re.fullmatch(rf"{SDK}(\.bot)?\.(run|\*)", whole):
                self.run_names.add(alias.asname or "run")
            elif whole.partition(".")[0] == SDK:
                self.run_names |= {f"{name}.run", f"{SDK}.run"}


def _last_name(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def _names(node: ast.expr) -> list[str]:
    match node:
        case ast.Name(name) | ast.Call(ast.Name("getattr"), [_, ast.Constant(str(name)), *_]):
            return [name]
        case ast.Attribute(owner, name):
            return [f"{_last_name(owner)}.{name}"]
        case ast.Call(function, [ast.Constant(0), *_]):
            opens = _last_name(function) in ("open", "fdopen", "read", "readv", "dup", "FileIO")
            return ["stdin.buffer"] * opens
    return []


def _spell(node: ast.expr, spelt: set[ast.AST], depth: int = 0) -> str:
    """The path that it would be: `*` for what is unknown, and a variable between two zeros.

    Its pieces are added to `spelt`, so that only the longest path counts.
    """
    if depth > DEEPEST_PATH:
        return "*"
    spelt.add(node)

    def join(separator: str, *pieces: ast.expr) -> str:
        path = separator.join([_spell(piece, spelt, depth + 1) for piece in pieces])
        return path if len(path) < LONGEST_PATH else "*"

    match node:
        case ast.Constant(str(text)) if len(text) < LONGEST_PATH:
            return text.replace("\\", "/").replace("\0", "")
        case ast.Attribute(attr="pardir"):
            return ".."
        case ast.Attribute(child, "parent"):
            return join("", child) + "/.."
        case ast.Name() | ast.Attribute():
            return f"\0{_last_name(node)}\0"
        case ast.JoinedStr(pieces):
            return join("", *pieces)
        case ast.FormattedValue(value):
            return join("", value)
        case ast.BinOp(left, ast.Div() | ast.Add() as operator, right):
            return join("/" * isinstance(operator, ast.Div), left, right)
        case ast.BinOp(left, ast.Mod()) | ast.Call(ast.Attribute(left, "format")):
            return _FORMAT_FIELD.sub("*", join("", left))
        case ast.Call(function) if _last_name(function) in ("getcwd", "cwd"):
            return "."
        case ast.Call(function, pieces) if _last_name(function) in (*_JOINS, *_KEEPS, "dirname"):
            if isinstance(function, ast.Attribute) and (
                _last_name(function.value) not in ("os", "path", "pathlib", "glob", "osp")
            ):
                pieces = [function.value, *pieces]
            ending = "/.." if _last_name(function) == "dirname" else "/."
            return (join("/", *pieces) or ".") + ending
    return "*"
