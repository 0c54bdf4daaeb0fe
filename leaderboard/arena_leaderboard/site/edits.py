"""Stores long runs of similar JSON values in little space. `assets/reel.js` is the reader.

Each value of a run is an edit of the one before. Equal edits are stored once, so the runs of
different seats and lenses share all that they have in common.
"""

import json
from collections.abc import Iterable
from typing import Any


class EditPool:
    """A reference n < 0 means "becomes `values[~n]`". Any other is an index into `edits`.

    An edit changes some entries of a list or object. It has two numbers for each: the index of
    its key in `values`, and the reference for its new content.
    """

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._value_index: dict[str, int] = {}
        self._edit_index: dict[tuple[int, ...], int] = {}

    @property
    def edits(self) -> list[tuple[int, ...]]:
        return list(self._edit_index)

    def add(self, run: Iterable[Any]) -> list[int]:
        """The reference that makes each value from the one before. The values must not change."""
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
            return ~self._value(new)
        edit: list[int] = []
        for key in keys:
            if old[key] != new[key]:
                edit += self._value(key), self._change(old[key], new[key])
        return self._edit_index.setdefault(tuple(edit), len(self._edit_index))

    def _value(self, value: Any) -> int:
        spelling = json.dumps(value) if isinstance(value, dict | list) else repr(value)
        index = self._value_index.setdefault(spelling, len(self.values))
        if index == len(self.values):
            self.values.append(value)
        return index
