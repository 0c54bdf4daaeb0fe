"""What the API returns: frozen dataclasses whose fields are the keys of a command's JSON."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from html import escape
from typing import Any, Generic, Self, SupportsIndex, TypeVar, overload

from arena_leaderboard.text import printable

DetailT = TypeVar("DetailT")
RowT = TypeVar("RowT")

_SHOWN_ROWS = 100
_CELL = '<td style="text-align: {}; white-space: pre-wrap">{}</td>'


def as_dict(value: Any) -> dict[str, Any]:
    """A dataclass's fields, without `asdict`'s slow copying of what they hold."""
    return {field.name: getattr(value, field.name) for field in fields(value)}


class Value:
    @classmethod
    def _of(cls, source: object, **given: object) -> Self:
        """Takes each field that is not `given` from the attribute of that name in `source`."""
        names: Iterable[str] = vars(cls)["__dataclass_fields__"]
        return cls(**{name: getattr(source, name) for name in names if name not in given}, **given)

    def _repr_html_(self) -> str:
        return _html(self)


class Detailed(Generic[DetailT]):
    """Carries what only the command shows. That is no field, so it is in no JSON or DataFrame."""

    _detail: DetailT

    def _with(self, detail: DetailT) -> Self:
        object.__setattr__(self, "_detail", detail)
        return self


class Rows(list[RowT]):
    """A list of values, which a notebook shows as a table."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> RowT: ...
    @overload
    def __getitem__(self, index: slice) -> "Rows[RowT]": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "RowT | Rows[RowT]":
        if isinstance(index, slice):
            return Rows(super().__getitem__(index))
        return super().__getitem__(index)

    def _repr_html_(self) -> str:
        return _table(self) if self else "<p>No rows.</p>"


def _html(value: object) -> str:
    if is_dataclass(value):
        rows = (f"<tr><th>{key}</th>{_cell(each)}</tr>" for key, each in as_dict(value).items())
        return f"<table>{''.join(rows)}</table>"
    if isinstance(value, list) and value and is_dataclass(value[0]):
        return _table(value)
    return _text(value)


def _table(rows: list[Any]) -> str:
    lines = ["".join(f"<th>{key}</th>" for key in as_dict(rows[0]))]
    for row in rows[:_SHOWN_ROWS]:
        lines.append("".join(_cell(each, nested=True) for each in as_dict(row).values()))
    rest = f"<p>The first {_SHOWN_ROWS} of {len(rows):,} rows.</p>" * (len(rows) > _SHOWN_ROWS)
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>{rest}"


def _cell(value: object, *, nested: bool = False) -> str:
    side = "right" if nested and isinstance(value, int | float) else "left"
    return _CELL.format(side, _text(value) if nested else _html(value))


def _text(value: object) -> str:
    if is_dataclass(value):
        value = {key: each for key, each in as_dict(value).items() if each is not None}
    if isinstance(value, Mapping):
        return " ".join(f"{_text(key)}={_text(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        gap = ", " if all(isinstance(each, int | float) for each in value) else "<br>"
        return gap.join(map(_text, value[:_SHOWN_ROWS])) + f"{gap}..." * (len(value) > _SHOWN_ROWS)
    if isinstance(value, float):
        return f"{value:.3f}"
    # A notebook would take the text between two dollar signs for a formula.
    text = escape(printable("" if value is None else str(value), multiline=True))
    return text.replace("$", "<span>$</span>")
