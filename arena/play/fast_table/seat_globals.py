"""What a process has only one of, kept apart for each seat of a table that shares one."""

import ctypes
import io
import os
import random
import sys
import warnings
from collections.abc import Callable, Collection
from copy import deepcopy
from functools import cache
from operator import itemgetter
from types import ModuleType
from typing import Any

_OF_SYS = ("path", "meta_path", "path_importer_cache", "argv", "stdout", "stderr")
_read_sys = itemgetter(*_OF_SYS)
_sys, _environ = vars(sys), vars(os.environ)
_MERSENNE_BYTES = 624 * 4 + 4


class _Log(io.BufferedIOBase):
    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def write(self, data: Any) -> int:
        self._write(written := bytes(data))
        return len(written)


def _stream(write: Callable[[bytes], None]) -> io.TextIOWrapper:
    log: Any = _Log(write)
    return io.TextIOWrapper(log, "utf-8", "backslashreplace", write_through=True)


class SeatGlobals:
    """Its own modules, import path, streams, environment, folders, warning filters and generators.

    Libraries are imported once, for all seats. Make every seat's before entering any.
    """

    def __init__(self, folder: str, scratch: str, seed: int, log: Callable[[bytes], None]) -> None:
        self._inside, self._cwd = (folder + os.sep, scratch + os.sep), folder
        self._generators = _Generators(seed)
        self._modules: dict[str, ModuleType] = {}
        self._known = 0
        self._filters: Any = list(warnings.filters)
        paths = sys.path[:], sys.meta_path[:], sys.path_importer_cache.copy()
        self._keep_sys((*paths, [], _stream(log), _stream(log)))
        own = os.fsencode(scratch)
        self._environ = {**_environ["_data"], b"HOME": own, b"TMPDIR": own}

    def _keep_sys(self, values: tuple[Any, ...]) -> None:
        self._sys_values, self._sys = values, dict(zip(_OF_SYS, values, strict=True))

    def enter(self) -> None:
        modules = sys.modules
        modules.update(self._modules)
        self._known = len(modules)
        _sys.update(self._sys)
        _environ["_data"] = self._environ
        warnings.filters = self._filters
        if "tempfile" in modules:
            vars(modules["tempfile"])["tempdir"] = None
        os.chdir(self._cwd)
        self._generators.enter()

    def leave(self) -> Collection[str]:
        """Returns the modules that it has imported since `enter`, and that are not its own."""
        self._generators.leave()
        self._cwd, self._filters = os.getcwd(), warnings.filters
        if (values := _read_sys(_sys)) != self._sys_values:
            self._keep_sys(values)
        modules = sys.modules
        shared = self._claim(len(modules) - self._known) if len(modules) > self._known else ()
        for name in self._modules:
            self._modules[name] = modules.pop(name)
        return shared

    def _claim(self, count: int) -> list[str]:
        shared = []
        for name, _ in zip(reversed(sys.modules), range(count), strict=False):
            if name == "__main__" or self._owns(sys.modules[name]):
                self._modules[name] = sys.modules[name]
            else:
                shared.append(name)
        return shared

    def _owns(self, module: object) -> bool:
        names = getattr(module, "__dict__", {})  # Its attributes may import something when read.
        # A namespace package has folders and no file.
        folders = getattr(names.get("__path__"), "_path", ())
        places = [names["__file__"]] if names.get("__file__") else folders
        return any(os.path.abspath(place).startswith(self._inside) for place in places)


def _memory(address: int, size: int) -> memoryview:
    return memoryview((ctypes.c_char * size).from_address(address)).cast("B")


def _fields(instance: object, c_type: type) -> memoryview:
    header = object.__basicsize__
    return _memory(id(instance) + header, c_type.__basicsize__ - header)


_PYTHON: random.Random = vars(random)["_inst"]
_PYTHON_STATE = _fields(_PYTHON, random.Random.__mro__[1])


class _Numpy:
    def __init__(self) -> None:
        self.generator: Any = sys.modules["numpy.random"].mtrand._rand
        self._bits = self.generator._bit_generator  # Held, so that its memory stays valid.
        self.state = _memory(self._bits.ctypes.state_address, _MERSENNE_BYTES)
        self.fields = _fields(self.generator, type(self.generator))
        """Only read: a change shows that a normal draw was put aside, or used."""


shared_numpy = cache(_Numpy)


class _Generators:
    """A seat's own state of the global generators.

    Bots and libraries hold the generators' bound methods, so the generators stay and their states
    change places. `getstate` and `setstate` would cost more than a quick bot's move: the states are
    plain C data, and are copied as bytes.
    """

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._python, self._spare = b"", None
        self._numpy = self._numpy_fields = b""
        self._numpy_rest: tuple[Any, ...] = ()

    def enter(self) -> None:
        if self._python:
            _PYTHON_STATE[:] = self._python
            _PYTHON.gauss_next = self._spare  # type: ignore[attr-defined]
        else:
            random.seed()
        if "numpy.random" in sys.modules:
            numpy = shared_numpy()
            if self._numpy:
                numpy.generator.set_state(self._numpy_rest)
                numpy.state[:] = self._numpy
                self._numpy_fields = numpy.fields.tobytes()
            else:  # Another seat imported it, and this one would have found it seeded.
                numpy.generator.seed(self._seed)

    def leave(self) -> None:
        self._python = _PYTHON_STATE.tobytes()
        self._spare = _PYTHON.gauss_next  # type: ignore[attr-defined]
        if "numpy.random" in sys.modules:
            numpy = shared_numpy()
            self._numpy = numpy.state.tobytes()
            if numpy.fields.tobytes() != self._numpy_fields:
                name, key, *rest = numpy.generator.get_state()
                self._numpy_rest = name, key.tolist(), *rest  # A list is set 20 times faster.


class RulesData:
    """Notices a change to the lists and dicts at the top of a built-in game's loaded modules.

    In a process of its own, a bot changes only its own copy. At a shared table it is everybody's.
    """

    def __init__(self, game: str) -> None:
        package = f"arena_protocol.games.{game}."
        found = {
            id(value): value
            for name, module in sys.modules.items()
            if f"{name}.".startswith(package)
            for key, value in vars(module).items()
            if type(value) in (dict, list) and not key.startswith("__")
        }
        self._live = list(found.values())
        self._first = deepcopy(self._live)

    @property
    def changed(self) -> bool:
        return self._live != self._first


rules_data = cache(RulesData)
