"""Which column of a course system's export takes the marks, and what it says of them."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal

from arena.course.headings import ID_KINDS, find_columns
from arena.course.marks.cell_edits import column_letters
from arena.course.sheet import Line, Sheet
from arena.errors import InvalidInput
from arena.model.names import name_key
from arena_protocol.text import printable

# The headings of columns for marks. The first pattern that fits any heading decides.
_HEADINGS = (
    r"(?P<title>.*?) ?\[total pts: (?P<max>[\d.,]+) ?(?P<unit>.*)\] ?\|(?P<id>\w+)",  # Blackboard
    r"(?P<title>(?!.*total \().*) \((real|punkte|brut)\)",  # Moodle's gradebook
    r"(?P<title>.*) \((?P<id>\d+)\)",  # Canvas
    r"(?P<title>.*) \| max",  # Gradescope's course export: see `_keys`
    r"total score|points[_ ]awarded",  # Gradescope, GitHub Classroom
    r"grade|marks?|score|points|bewertung|note|calificación|cijfer|valutazione|nota",
)
# The headings of a column that has the maximum on every row.
_MAXIMUM = (
    r"max(imum|\.)? ?(grade|points|marks?|score)?|points[_ ]available|out of|bestwertung"
    r"|note maximale|calificación máxima|maximum ?cijfer"
)
_MOODLE_MAXIMUM = "maximum grade"


@dataclass(frozen=True)
class Column:
    index: int
    heading: str
    maximum: Decimal | None
    refuses_more: bool
    """Moodle's upload skips a mark above the maximum. The others take it for extra credit."""
    unit: str
    """How Blackboard or Moodle shows the column, unless that is in points."""
    decimal_comma: bool
    zero_is_empty: bool
    """GitHub Classroom writes 0 of 0 where nothing was graded."""


def read_number(cell: str, *, decimal_comma: bool) -> Decimal | None:
    cell = unicodedata.normalize("NFKC", cell)
    thousands, point = ".," if decimal_comma else ",."
    if not re.fullmatch(rf"-?(\d+|\d{{1,3}}(\{thousands}\d{{3}})+)(\{point}\d+)?", cell):
        # A spreadsheet may have saved some cells in another style.
        is_number = re.fullmatch(r"-?\d+([.,]\d+)?([eE][+-]?\d\d?)?", cell)
        return Decimal(cell.replace(",", ".")) if is_number else None
    return Decimal(cell.replace(thousands, "").replace(point, "."))


def cell_of(line: Line, index: int) -> str:
    return "".join(line.cells[index : index + 1])


def find_column(sheet: Sheet, people: Sequence[Line], wanted: str | None) -> Column:
    """`people` are the rows that are a person's. `wanted` is the organiser's answer."""
    keys = _keys(sheet)
    # Canvas has a row of maxima, which is no person's.
    above = [line for line in sheet.rows if line.number < people[0].number]
    locked = {at for line in above for at, cell in enumerate(line.cells) if "read only" in cell}
    candidates = _candidates(["" if at in locked else key for at, key in enumerate(keys)])
    index = _only(sheet, candidates) if wanted is None else _named(sheet, candidates, wanted)
    parts = candidates.get(index, {})
    meanings = find_columns(sheet.header.cells)
    if index in locked or index in map(meanings.get, ("name", "first", "last", *ID_KINDS)):
        why = "is read-only" if index in locked else "says who each person is"
        raise InvalidInput(
            f'{sheet.name}: the column "{_shown(sheet, index)}" {why}, so it cannot take the '
            f"marks. {_choices(sheet, candidates)}"
        )
    own = f"{name_key(sheet.header.cells[index])} - max points"
    beside = [at for at, key in enumerate(keys) if key == own]
    if len(candidates.keys() | {index}) == 1:
        beside += [at for at, key in enumerate(keys) if re.fullmatch(_MAXIMUM, key)]
    maxima = [cell_of(line, index) for line in above]
    maxima += [cell_of(line, at) for at in beside for line in people]
    comma = _has_decimal_comma(sheet, [*maxima, *(cell_of(line, index) for line in people)])
    numbers = [read_number(cell, decimal_comma=comma) for cell in (parts.get("max", ""), *maxima)]
    unit = "a scale" if {"identifier", "scale"} <= set(keys) else parts.get("unit", "")
    return Column(
        index,
        sheet.header.cells[index],
        maximum=next(filter(None, numbers), None),
        refuses_more=_MOODLE_MAXIMUM in keys,
        unit="" if unit == "score" else unit,
        decimal_comma=comma,
        zero_is_empty=keys[index].endswith("awarded") and set(numbers) - {None} == {0},
    )


def _keys(sheet: Sheet) -> list[str]:
    """Gradescope's course export shows an assignment's column by a "- Max Points" beside it."""
    keys = [name_key(cell) for cell in sheet.header.cells]
    known = set(keys)
    return [f"{key} | max" if f"{key} - max points" in known else key for key in keys]


def _candidates(keys: Sequence[str]) -> dict[int, dict[str, str]]:
    """By index, the parts of each heading."""
    for pattern in _HEADINGS:
        matches = {at: re.fullmatch(pattern, key[:500]) for at, key in enumerate(keys)}
        if found := {at: match.groupdict("") for at, match in matches.items() if match}:
            return found
    return {}


def _only(sheet: Sheet, candidates: dict[int, dict[str, str]]) -> int:
    if len(candidates) == 1:
        return next(iter(candidates))
    problem = "more than one column could take" if candidates else "no column is plainly for"
    raise InvalidInput(f"{sheet.name}: {problem} the marks. {_choices(sheet, candidates)}")


def _named(sheet: Sheet, candidates: dict[int, dict[str, str]], wanted: str) -> int:
    key, headings = name_key(wanted), list(enumerate(sheet.header.cells))
    found = (
        [at for at, heading in headings if heading and name_key(heading) == key]
        or [at for at, parts in candidates.items() if key in (parts.get("title"), parts.get("id"))]
        or [at for at, heading in headings if heading and column_letters(at) == wanted.upper()]
    )
    if len(found) == 1:
        return found[0]
    problem = "more than one column is" if found else "no column is"
    choices = _choices(sheet, found or candidates)
    raise InvalidInput(f'{sheet.name}: {problem} called "{printable(wanted):.80}". {choices}')


def _choices(sheet: Sheet, indexes: Collection[int]) -> str:
    listed = list(indexes) or [at for at, heading in enumerate(sheet.header.cells) if heading]
    lines = [f"  {column_letters(at):<3} {_shown(sheet, at)}" for at in listed]
    advice = "Name one with --column, by its heading or its letter"
    if not indexes:
        advice += ", or make the assignment in the course system and export again"
    return "\n".join([f"{advice}:", *lines])


def _shown(sheet: Sheet, index: int) -> str:
    return f"{printable(sheet.header.cells[index]):.100}"


def _has_decimal_comma(sheet: Sheet, own_cells: Sequence[str]) -> bool:
    """As the column's own numbers are written, or else the file's, or else its separator."""
    if sheet.delimiter is None:
        return False
    others = [cell for line in sheet.rows for cell in line.cells if sheet.delimiter != ","]
    for cells in (own_cells, others):
        # Three digits after it could be thousands.
        found = [re.fullmatch(r"-?[\d.,]*\d([.,])(\d\d?|\d{4,})", cell) for cell in cells]
        if signs := [match[1] for match in found if match and match[0].count(match[1]) == 1]:
            return signs.count(",") > signs.count(".")
    return sheet.delimiter == ";"
