"""What the API returns: frozen dataclasses whose fields are the keys of a command's JSON."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from html import escape
from typing import Any, Generic, Self, SupportsIndex, TypeVar, overload

from arena.wording import moment
from arena_protocol.text import printable

DetailT = TypeVar("DetailT")
RowT = TypeVar("RowT")

_SHOWN_ROWS = 100
_LEFT = '<td style="text-align: left; white-space: pre-wrap">{}</td>'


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
        return _html("", self)


class Detailed(Generic[DetailT]):
    """Carries what only the command shows. That is no field, so it is in no JSON or DataFrame."""

    detail: DetailT

    def _with(self, detail: DetailT) -> Self:
        object.__setattr__(self, "detail", detail)
        return self


class Rows(list[RowT]):
    """A list of values, which `print` and a notebook show as a table."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> RowT: ...
    @overload
    def __getitem__(self, index: slice) -> "Rows[RowT]": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "RowT | Rows[RowT]":
        if isinstance(index, slice):
            return Rows(super().__getitem__(index))
        return super().__getitem__(index)

    def __str__(self) -> str:
        lines = [list(as_dict(self[0]))] if self else [["No rows."]]
        lines += (
            [_text(*pair).replace("\n", "; ") for pair in as_dict(row).items()] for row in self
        )
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def _repr_html_(self) -> str:
        return _table(self) if self else "<p>No rows.</p>"


def _html(key: str, value: object) -> str:
    if is_dataclass(value):
        rows = (
            f"<th>{name}</th>{_LEFT.format(_html(name, each))}"
            for name, each in as_dict(value).items()
        )
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
    if isinstance(value, list) and value and is_dataclass(value[0]):
        return _table(value)
    return _escaped(_text(key, value))


def _table(rows: list[Any]) -> str:
    def cell(key: str, value: object) -> str:
        form = "<td>{}</td>" if isinstance(value, int | float) else _LEFT
        return form.format(_escaped(_text(key, value)))

    lines = ["".join(f"<th>{key}</th>" for key in as_dict(rows[0]))]
    lines += ("".join(cell(*pair) for pair in as_dict(row).items()) for row in rows[:_SHOWN_ROWS])
    rest = f"<p>The first {_SHOWN_ROWS} of {len(rows):,} rows.</p>" * (len(rows) > _SHOWN_ROWS)
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>{rest}"


def _escaped(text: str) -> str:
    # A notebook would take the text between two dollar signs for a formula.
    return escape(text).replace("$", "<span>$</span>")


def _text(key: str, value: object) -> str:
    if is_dataclass(value):
        value = {name: each for name, each in as_dict(value).items() if each is not None}
    if isinstance(value, Mapping):
        return " ".join(f"{printable(name)}={_text('', each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        gap = ", " if all(isinstance(each, int | float) for each in value) else "\n"
        shown = [_text("", each) for each in value[:_SHOWN_ROWS]]
        return gap.join(shown + ["..."] * (len(value) > _SHOWN_ROWS))
    if isinstance(value, float):
        return moment(value) if key == "created" else f"{value:.3f}"
    return printable("" if value is None else str(value), multiline=True)
