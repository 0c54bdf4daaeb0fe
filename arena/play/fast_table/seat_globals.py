"""What a process has only one of, kept apart for each seat of a table that shares one."""

import ctypes
import io
import os
import random
import sys
import warnings
from collections.abc import Callable, Collection
from copy import deepcopy
from functools import cache, wraps
from operator import itemgetter
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

_OF_SYS = ("path", "meta_path", "path_importer_cache", "argv", "stdout", "stderr")
_read_sys = itemgetter(*_OF_SYS)
_sys, _environ = vars(sys), vars(os.environ)
_MERSENNE_BYTES = 624 * 4 + 4
_ONLY_PLACE = getattr(os, "O_PATH", os.O_RDONLY)
_fchdir = os.fchdir
_moves: list[None] = []
"""Not empty if the seat that is entered has changed its working folder."""
late_imports: set[str] = set()
"""Modules that a seat imported once its `random` was seeded, by its script or by `run`."""


def note_changes_of_folder() -> None:
    """To ask the kernel after each turn would cost a good part of a quick bot's move."""

    def noted(change: Callable[..., None]) -> Callable[..., None]:
        @wraps(change)
        def call(*arguments: Any, **named: Any) -> None:
            change(*arguments, **named)
            _moves.append(None)

        return call

    vars(os).update(chdir=noted(os.chdir), fchdir=noted(os.fchdir))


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


def watch_for_seeding() -> Callable[[], bool]:
    """Returns whether `random` may have been seeded since: that drops its spare normal draw."""
    _PYTHON.gauss_next = spare = random.gauss()
    return lambda: _PYTHON.gauss_next is not spare


class _LateImportWatch:
    def __init__(self) -> None:
        self._is_seeded = watch_for_seeding()

    def find_spec(self, name: str, *_: object) -> None:
        if self._is_seeded():
            late_imports.add(name)


class SeatGlobals:
    """Its own modules, import path, streams, environment, folders, warnings, loggers, generators.

    Libraries are imported once, for all seats. Make every seat's before entering any.
    """

    def __init__(self, folder: str, scratch: str, seed: int, log: Callable[[bytes], None]) -> None:
        self._inside = folder + os.sep, scratch + os.sep
        self._cwd = os.open(folder, _ONLY_PLACE)
        self._random, self._spare = b"", None
        self._numpy = _NumpyState(seed)
        self._loggers = _Loggers()
        self._modules: dict[str, ModuleType] = {}
        self._known = 0
        self._filters: Any = list(warnings.filters)
        paths = sys.path[:], sys.meta_path[:], sys.path_importer_cache.copy()
        self._keep_sys((*paths, [], _stream(log), _stream(log)))
        own = os.fsencode(scratch)
        self._environ = {**_environ["_data"], b"HOME": own, b"TMPDIR": own}
        self._first_environ = self._environ.copy()

    @property
    def has_set_environment(self) -> bool:
        return self._environ != self._first_environ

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
        _fchdir(self._cwd)
        if self._random:
            _PYTHON_STATE[:], _PYTHON.gauss_next = self._random, self._spare
        else:
            random.seed(os.urandom(16))
            sys.meta_path.insert(0, _LateImportWatch())
        if "numpy.random" in modules:
            self._numpy.enter()
        if "logging" in modules:
            self._loggers.enter(modules["logging"])

    def leave(self) -> Collection[str]:
        """Returns the modules that it has imported since `enter`, and that are not its own."""
        modules = sys.modules
        self._random, self._spare = _PYTHON_STATE.tobytes(), _PYTHON.gauss_next
        if "numpy.random" in modules:
            self._numpy.leave()
        if "logging" in modules:
            self._loggers.leave(modules["logging"])
        if _moves:
            _moves.clear()
            self.close()
            self._cwd = os.open(".", _ONLY_PLACE)
        self._filters = warnings.filters
        if (values := _read_sys(_sys)) != self._sys_values:
            self._keep_sys(values)
        shared = self._claim(len(modules) - self._known) if len(modules) > self._known else ()
        for name in self._modules:
            self._modules[name] = modules.pop(name)
        return shared

    def close(self) -> None:
        os.close(self._cwd)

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


class _Loggers:
    """A seat's own loggers and handlers. The root stays one object, since libraries hold it."""

    def __init__(self) -> None:
        self._own: tuple[Any, ...] = ()
        self._shared: tuple[Any, ...] = ()

    def enter(self, logging: Any) -> None:
        self._shared = self._swap(logging, self._own or self._copy(logging))

    def leave(self, logging: Any) -> None:
        if not self._shared:  # This seat has just imported it, so all that it holds is the seat's.
            root, manager = logging.RootLogger(logging.WARNING), logging.Manager(logging.root)
            self._shared = vars(root), vars(manager), [], WeakValueDictionary()
        self._own = self._swap(logging, self._shared)

    @staticmethod
    def _copy(logging: Any) -> tuple[Any, ...]:
        copies = (
            {key: each.copy() if type(each) in (dict, list) else each for key, each in own.items()}
            for own in (vars(logging.root), vars(logging.root.manager))
        )
        return *copies, logging._handlerList[:], logging._handlers.copy()

    @staticmethod
    def _swap(logging: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        root, manager = logging.root, logging.root.manager
        before = root.__dict__, manager.__dict__, logging._handlerList, logging._handlers
        root.__dict__, manager.__dict__, logging._handlerList, logging._handlers = state
        return before


def _memory(address: int, size: int) -> memoryview:
    return memoryview((ctypes.c_char * size).from_address(address)).cast("B")


def _fields(instance: object, c_type: type) -> memoryview:
    header = object.__basicsize__
    return _memory(id(instance) + header, c_type.__basicsize__ - header)


# Bots and libraries hold the generators' bound methods, so the generators stay and their states
# change places. `getstate` and `setstate` would cost more than a quick bot's move: the states are
# plain C data, and are copied as bytes.
_PYTHON: Any = vars(random)["_inst"]
_PYTHON_STATE = _fields(_PYTHON, random.Random.__mro__[1])


class _Numpy:
    def __init__(self) -> None:
        self.generator: Any = sys.modules["numpy.random"].mtrand._rand
        self._bits = self.generator._bit_generator  # Held, so that its memory stays valid.
        self.state = _memory(self._bits.ctypes.state_address, _MERSENNE_BYTES)
        self.fields = _fields(self.generator, type(self.generator))
        """Only read: a change shows that a normal draw was put aside, or used."""


shared_numpy = cache(_Numpy)


class _NumpyState:
    """A seat's own state of numpy's global generator."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._state = self._fields = b""
        self._rest: tuple[Any, ...] = ()

    def enter(self) -> None:
        numpy = shared_numpy()
        if self._state:
            numpy.generator.set_state(self._rest)
            numpy.state[:] = self._state
            self._fields = numpy.fields.tobytes()
        else:  # Another seat may have imported it, and this one would have found it seeded.
            numpy.generator.seed(self._seed)

    def leave(self) -> None:
        numpy = shared_numpy()
        self._state = numpy.state.tobytes()
        if numpy.fields.tobytes() != self._fields:
            name, key, *rest = numpy.generator.get_state()
            self._rest = name, key.tolist(), *rest  # A list is set 20 times faster.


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
