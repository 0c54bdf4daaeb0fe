"""Seeds the global generators of `random` and numpy, without importing numpy."""

import random
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


def seed_globals(seed: int) -> None:
    random.seed(seed)
    sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder) is not _SeedOnImport]
    if "numpy.random" in sys.modules:
        import_module("numpy.random").seed(seed)
    else:
        sys.meta_path.insert(0, _SeedOnImport(seed))


class _SeedOnImport:
    """Covers a bot that first touches `numpy.random` in the middle of a match."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "numpy.random" else None
        if spec is not None:
            loader: Any = spec.loader
            load = loader.exec_module

            def load_and_seed(module: ModuleType) -> None:
                load(module)
                module.seed(self._seed)

            loader.exec_module = load_and_seed
        return spec
