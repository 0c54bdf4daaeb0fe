"""Stores long runs of similar JSON values in little space. `assets/json-delta.js` is the reader.

Each value of a run is a delta from the one before. Equal deltas are stored once, so the runs of
different seats and lenses share all that they have in common.
"""

from collections.abc import Iterable
from typing import Any

_OLD, _NEW_LIST, _NEW_OBJECT = range(3)


class DeltaPool:
    """A reference n < 0 stands for the scalar `values[~n]`. Any other is an index into `deltas`.

    A delta says what it starts from: the old value, an empty list or an empty object. Then it has
    two references for each entry that it sets: the key, and the content.
    """

    def __init__(self) -> None:
        self._values: dict[tuple[type, Any], int] = {}
        self._deltas: dict[tuple[int, ...], int] = {}
        self._built: dict[str, int] = {}

    @property
    def values(self) -> list[Any]:
        return [value for _, value in self._values]

    @property
    def deltas(self) -> list[tuple[int, ...]]:
        return list(self._deltas)

    def add(self, run: Iterable[Any]) -> list[int]:
        """The reference that makes each value from the one before."""
        references = []
        before = None
        for value in run:
            references.append(self._change(before, value))
            before = value
        return references

    def _change(self, old: Any, new: Any) -> int:
        keys: Iterable[Any]
        if type(old) is type(new) is dict and old.keys() == new.keys():
            keys = new
        elif type(old) is type(new) is list and len(old) == len(new):
            keys = range(len(new))
        else:
            return self._build(new)
        delta = [_OLD]
        for key in keys:
            if old[key] != new[key]:
                delta += self._build(key), self._change(old[key], new[key])
        return self._deltas.setdefault(tuple(delta), len(self._deltas))

    def _build(self, value: Any) -> int:
        if not isinstance(value, dict | list | tuple):
            return ~self._values.setdefault((type(value), value), len(self._values))
        spelling = repr(value)
        if spelling not in self._built:
            delta = [_NEW_OBJECT if isinstance(value, dict) else _NEW_LIST]
            for key, entry in value.items() if isinstance(value, dict) else enumerate(value):
                delta += self._build(key), self._build(entry)
            self._built[spelling] = self._deltas.setdefault(tuple(delta), len(self._deltas))
        return self._built[spelling]
