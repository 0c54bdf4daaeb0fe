"""The values that a Python bot gives its params itself, as in `turn.params.get("k", 0.5)`."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from arena.model.snapshot import Snapshot


def defaults_in(snapshot: Snapshot) -> dict[str, Any]:
    """Only those that the source shows plainly, and always the same. No code is run."""
    found: dict[str, dict[str, Any]] = {}
    for path, source in snapshot.files.items():
        if path.endswith(".py") and b"params" in source:
            with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                with warnings.catch_warnings(action="ignore"):
                    module = ast.parse(source)
                for key, value in _defaults(module):
                    found.setdefault(key, {})[repr(value)] = value
    return {key: values.popitem()[1] for key, values in found.items() if len(values) == 1}


def _defaults(module: ast.Module) -> Iterator[tuple[str, Any]]:
    constants: dict[str, ast.expr] = {}
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), _, ast.expr() as value
            ):
                constants[name] = value
    for node in ast.walk(module):
        match node:
            case ast.Call(
                ast.Attribute(ast.Name("params") | ast.Attribute(_, "params"), "get"),
                [ast.Constant(str(key)), default],
            ):
                if isinstance(default, ast.Name):
                    default = constants.get(default.id, default)
                with suppress(ValueError, TypeError):
                    literal = ast.literal_eval(default)
                    if isinstance(literal, int | float | str):
                        yield key, literal
