"""Lets a bot import a shared package, from wherever the arena has it.

The folder around it stays off the import path: it may be a whole checkout, or another Python's
packages.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location


class _Finder:
    def __init__(self, module: str, paths: Sequence[str]) -> None:
        self._module, self._paths, self._installed = module, list(paths), set(sys.path)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """After a bot's own module of that name, and before a copy in the bots' Python."""
        if name != self._module:
            return None
        own = PathFinder.find_spec(name, [path for path in sys.path if path not in self._installed])
        if own and own.origin:
            return own
        first = self._paths[0]
        for file in (first, os.path.join(first, "__init__.py")):
            if os.path.isfile(file):
                return spec_from_file_location(name, file)
        namespace = ModuleSpec(name, None, is_package=True)
        namespace.submodule_search_locations = self._paths
        return namespace


def offer(name: str, paths: Sequence[str], announce: Sequence[str]) -> None:
    """The arguments are those of `SharedPackage`. It imports nothing of the package."""
    module, function, *arguments = announce
    getattr(import_module(module), function)(*arguments)
    sys.meta_path.insert(0, _Finder(name, paths))
