"""The paths that code spells, and the folder from which they lead to files.

In a spelt path, `*` stands for what is unknown, and a variable's name stands between two zeros.
"""

import ast
import posixpath
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from arena.model.snapshot import ancestors, is_inside

_MOST_PATHS, _LONGEST_PATH, _DEEPEST_PATH, _MOST_STEPS = 500, 600, 20, 200_000
_JOINS = ("join", "Path", "PurePath", "joinpath", "listdir", "scandir", "walk", "glob", "rglob")
_KEEPS = ("str", "fspath", "abspath", "realpath", "normpath", "resolve", "absolute", "as_posix")
_VARIABLE = re.compile(r"\0(\w+)\0")
_FORMAT_FIELD = re.compile(r"\{[^{}]*\}|%[0-9.]{0,9}[sdf]")


def name_of(node: ast.AST) -> str:
    """Of a variable or an attribute, or of the one that is assigned."""
    match node:
        case ast.Assign([target]) | ast.AnnAssign(target):
            return name_of(target)
    return getattr(node, "id", None) or getattr(node, "attr", "")


def spell(node: ast.expr, spelt: set[ast.AST], depth: int = 0) -> str:
    """Its pieces are added to `spelt`, so that only the longest path counts."""
    if depth > _DEEPEST_PATH:
        return "*"
    spelt.add(node)

    def join(separator: str, *pieces: ast.expr) -> str:
        path = separator.join([spell(piece, spelt, depth + 1) for piece in pieces])
        return path if len(path) < _LONGEST_PATH else "*"

    match node:
        case ast.Constant(str(text)) if len(text) < _LONGEST_PATH:
            return text.replace("\\", "/").replace("\0", "")
        case ast.Attribute(attr="pardir"):
            return ".."
        case ast.Attribute(child, "parent"):
            return join("", child) + "/.."
        case ast.Name() | ast.Attribute():
            return f"\0{name_of(node)}\0"
        case ast.JoinedStr(pieces):
            return join("", *pieces)
        case ast.FormattedValue(value):
            return join("", value)
        case ast.BinOp(left, ast.Div() | ast.Add() as operator, right):
            return join("/" * isinstance(operator, ast.Div), left, right)
        case ast.BinOp(left, ast.Mod()) | ast.Call(ast.Attribute(left, "format")):
            return _FORMAT_FIELD.sub("*", join("", left))
        case ast.Call(function) if name_of(function) in ("getcwd", "cwd"):
            return "."
        case ast.Call(function, pieces) if name_of(function) in (*_JOINS, *_KEEPS, "dirname"):
            if isinstance(function, ast.Attribute) and (
                name_of(function.value) not in ("os", "path", "pathlib", "glob", "osp")
            ):
                pieces = [function.value, *pieces]
            ending = "/.." if name_of(function) == "dirname" else "/."
            return (join("/", *pieces) or ".") + ending
    return "*"


def filled(
    paths: Iterable[tuple[str, str]], variables: Mapping[str, Mapping[str, str]]
) -> Iterator[str]:
    """Each file's paths, with its variables filled in. A bare word is more often a key."""
    everyones = {name: path for each in variables.values() for name, path in each.items()}
    known: dict[tuple[str, str], str] = {}

    def fill(path: str, file: str, depth: int) -> str:
        def value(variable: re.Match[str]) -> str:
            if (key := (file, variable[1])) not in known:
                known[key] = "*"  # It may refer to itself.
                own = variables[file].get(variable[1]) or everyones.get(variable[1])
                if own and depth < _DEEPEST_PATH:
                    known[key] = fill(own, file, depth + 1)
            return known[key]

        whole = _VARIABLE.sub(value, path)
        return whole if len(whole) < _LONGEST_PATH else "*"

    for path in (fill(path, file, 0) for file, path in paths):
        if path.strip("*/.") and ("." in path or "/" in path) and not path.startswith("/"):
            yield path


class Opened(NamedTuple):
    base: str
    """The folder from which the path leads to a file."""
    highest: str
    """The highest folder on its way."""
    is_relative: bool
    """Whether it starts at the working folder, and not at one such as that of `__file__`."""


def opened(paths: Iterable[str], script: str, files: Collection[str]) -> Iterator[Opened]:
    """For each path that leads to a file from the script's folder, or from one above it."""
    # Each ends in a slash, so that a pattern fits a file and a folder alike.
    data = sorted(f"{path}/" for path in files if not path.lower().endswith(".py"))
    steps = iter(range(_MOST_STEPS))

    def holds(pattern: str) -> bool:
        if pattern in files or pattern == "." or is_inside(script, pattern):
            return pattern in files
        start, *rest = f"{pattern}/".split("*")
        near = data[bisect_left(data, start) : bisect_left(data, start + "\U0010ffff")]
        return any(
            _has_in_order(path, len(start), rest) for path, _ in zip(near, steps, strict=False)
        )

    for path in islice(dict.fromkeys(paths), _MOST_PATHS):
        pattern = posixpath.normpath(re.sub(r"^\*(\*|/|\.\.?(?=/|$))*", "", path) or ".")
        stem = posixpath.splitext(pattern.replace("*", "_"))[0].strip("_/.")
        if not (stem or "../" in pattern):  # "*.json" would fit any project.
            continue
        for base in ancestors(script):
            if holds(posixpath.normpath(posixpath.join(base, pattern))):
                highest = ancestors(f"{base}/")[: pattern.count("../") + 1][-1]
                yield Opened(base, highest, not path.startswith("*"))
                break


def _has_in_order(text: str, at: int, pieces: list[str]) -> bool:
    for piece in pieces:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return True
