"""What all matches of a process share, as it was before the first, so that it can be put back.

That is whatever the loaded modules lead to: their names, their classes, and the dicts, lists and
objects in those. What native code keeps to itself cannot be seen.
"""

import _locale
import _signal  # type: ignore[import-not-found]
import _thread
import abc
import array
import atexit
import copyreg
import gc
import os
import random
import select
import signal
import sys
import types
import weakref
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from operator import attrgetter, is_
from typing import Any

from ...sandbox.spawner.linux import OPEN_FILES

_CONTAINERS = (dict, list, set, deque)
_Cache = type(cache(id))
_DEAD_ENDS = {str, bytes, int, float, bool, types.CodeType, types.FrameType, types.TracebackType}
_DEAD_ENDS.add(type(vars(abc.ABC)["_abc_impl"]))  # Only a cache, while its token stays the same.
_CONSTANT = (
    *(tuple, frozenset, property, classmethod, staticmethod, weakref.ref),
    *(types.BuiltinFunctionType, types.MethodType, types.GenericAlias, types.MappingProxyType),
    *(types.GetSetDescriptorType, types.MemberDescriptorType, types.MethodDescriptorType),
    *(types.WrapperDescriptorType, types.ModuleType, types.UnionType),
)
_IMMUTABLE_TYPE = 1 << 8
_SIGNALS = [int(number) for number in signal.valid_signals()]
_GROUP = 128
_END = (object(),)
"""Follows a list, so that an item that moves to the next one is a change."""
_code, _defaults = attrgetter("__code__"), attrgetter("__defaults__")


class Spoiled(Exception):
    """Something has changed that cannot be put back."""


class _Group:
    """Containers that are checked together, by one call that lists all that they hold."""

    def __init__(self, saved: list[tuple[Any, Any]], classes: dict[int, type]) -> None:
        """`saved` has each container, and a copy of its items."""
        self.saved, self._classes = saved, classes
        self._listed = [
            part for each, _ in saved for part in ((each,) if type(each) is dict else (each, _END))
        ]
        self._held = gc.get_referents(*self._listed)

    def restore(self) -> list[tuple[Any, Any]]:
        """Returns those of `saved` that had changed."""
        # It is held, so that no finalizer sees a container half restored.
        now = gc.get_referents(*self._listed)
        try:
            if now == self._held:
                return []
        except ValueError:  # An array has taken something's place.
            pass
        changed = [pair for pair in self.saved if _differs(*pair)]
        for container, items in changed:
            if owner := self._classes.get(id(container)):
                _restore_class(owner, container, items)
            else:
                _refill(container, items)
        self._held = gc.get_referents(*self._listed)
        return changed


def _is_path(kind: type) -> bool:
    """A path is a constant, but fills in its text when first asked."""
    return issubclass(kind, getattr(sys.modules.get("pathlib"), "PurePath", ()))


def _items(container: Any) -> Any:
    return dict(container.items()) if isinstance(container, dict) else list(container)


def _differs(container: Any, items: Any) -> bool:
    if isinstance(container, set):
        return container != set(items)
    if isinstance(container, dict):
        if list(container) != list(items):
            return True
        container, items = container.values(), items.values()
    return len(container) != len(items) or not all(map(is_, container, items))


def _refill(container: Any, items: Any) -> None:
    """It reads no global or built-in name while the container is empty: it may hold them."""
    fill = container.update if isinstance(container, dict | set) else container.extend
    container.clear()
    fill(items)


def _restore_class(owner: type, names: dict[str, Any], first: dict[str, Any]) -> None:
    for name in names.keys() - first.keys():
        type.__delattr__(owner, name)
    for name, value in first.items():
        if names.get(name, _END) is not value:
            type.__setattr__(owner, name, value)


class Baseline:
    def __init__(self) -> None:
        self._containers: list[Any] = []
        self._classes: dict[int, type] = {}
        """By the identity of their dicts."""
        self._functions: list[types.FunctionType] = []
        self._others: list[object] = []
        self._arrays: list[Any] = []
        self._resets: list[Callable[[], object]] = []
        self._generators: list[tuple[Any, object]] = []
        self._walk()
        saved = [(each, _items(each)) for each in self._containers]
        self._groups = [
            _Group(saved[at : at + _GROUP], self._classes) for at in range(0, len(saved), _GROUP)
        ]
        self._usual = _Group([], self._classes)
        """The few that matches have been seen to change."""
        self._descriptors = select.poll()
        for descriptor in range(OPEN_FILES):
            self._descriptors.register(descriptor, 0)
        self._tuning = sys.getrecursionlimit(), gc.get_threshold()
        self._settings, self._parts = self._read_settings(), self._read_parts()
        gc.freeze()  # A collection then costs only as much as a match has left behind.

    def _walk(self) -> None:
        bits = getattr(sys.modules.get("numpy.random"), "BitGenerator", random.Random)
        arrays = bytearray, array.array, getattr(sys.modules.get("numpy"), "ndarray", bytearray)
        seen, level = {id(self): self}, [sys.modules]
        while level:
            found: list[Any] = []
            for each in level:
                if type(each) not in _DEAD_ENDS and id(each) not in seen:
                    seen[id(each)] = each  # type: ignore[assignment]
                    found += self._sort(each)
                    if issubclass(type(each), random.Random | bits):
                        with suppress(NotImplementedError):  # The system's has no state.
                            self._generators.append((each, each.__getstate__()))
                    elif issubclass(type(each), arrays):
                        with suppress(ValueError):  # A view with gaps has no checksum.
                            self._arrays.append((each, zlib.crc32(each)))  # type: ignore[arg-type]
            level = found

    def _sort(self, each: Any) -> Iterable[object]:
        """Notes how to watch it, and returns what it leads to."""
        kind = type(each)  # Not `isinstance`, which lazy objects take as their cue to load.
        if issubclass(kind, type):
            if each.__flags__ & _IMMUTABLE_TYPE:
                return ()
            with suppress(Exception):  # Else the first copy of an instance would change its class.
                copyreg._slotnames(each)  # type: ignore[attr-defined]
            (names,) = gc.get_referents(type.__dict__["__dict__"].__get__(each))
            self._classes[id(names)] = each
            return gc.get_referents(each)
        if kind is _Cache:
            # One that is in use holds what Python, the rules or the arena have worked out.
            if not each.cache_info().currsize and not str(each.__module__).startswith("_arena"):
                self._resets.append(each.cache_clear)
            return [vars(each)]
        if kind.__dictoffset__:
            with suppress(AttributeError, TypeError):
                object.__getattribute__(each, "__dict__")  # Python makes it only when asked.
        if issubclass(kind, _CONTAINERS):
            self._containers.append(each)
        elif kind is types.FunctionType:
            self._functions.append(each)
        elif not issubclass(kind, _CONSTANT) and not _is_path(kind):
            self._others.append(each)
        return gc.get_referents(each)

    def _read_parts(self) -> object:
        functions = self._functions
        return gc.get_referents(*self._others), [*map(_code, functions), *map(_defaults, functions)]

    def _has_changed_parts(self) -> bool:
        sums_differ = any(zlib.crc32(each) != first for each, first in self._arrays)
        return sums_differ or self._read_parts() != self._parts

    def _read_settings(self) -> object:
        os.umask(mask := os.umask(0))
        return (
            (_thread._count(), self._descriptors.poll(0), mask, _locale.setlocale(_locale.LC_ALL)),
            (sys.gettrace(), sys.getprofile(), sys.getswitchinterval()),
            (sys.get_int_max_str_digits(), abc.get_cache_token()),
            [*map(_signal.getsignal, _SIGNALS), _signal.pthread_sigmask(signal.SIG_BLOCK, ())],
            [signal.getitimer(timer) for timer in range(3)],
        )

    def restore(self, *, thorough: bool) -> bool:
        """Raises Spoiled. Returns whether it found a change where no match had made one before.

        It looks for those only if `thorough`, which costs a good part of a quick match.
        """
        atexit._clear()
        sys.setrecursionlimit(self._tuning[0])
        gc.set_threshold(*self._tuning[1])
        gc.enable()
        for reset in self._resets:
            reset()
        for generator, state in self._generators:
            generator.__setstate__(state)
        self._usual.restore()
        changed = [pair for group in self._groups for pair in group.restore()] if thorough else []
        if changed:
            self._usual = _Group(self._usual.saved + changed, self._classes)
        gc.collect()  # It closes the files that the match left open.
        gc.freeze()
        if self._read_settings() != self._settings or (thorough and self._has_changed_parts()):
            raise Spoiled
        return bool(changed)
