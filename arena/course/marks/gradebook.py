"""Fills the marks into the organiser's own export, and changes nothing else in it."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from arena.course.marks.cell_edits import edit_text, edit_workbook
from arena.course.marks.gradebook_column import Column, cell_of, find_column, read_number
from arena.course.marks.people import PersonResult
from arena.course.matching import label_of, match_people
from arena.course.roster import people_in
from arena.course.sheet import Line, Sheet, read_sheet
from arena.errors import InvalidInput
from arena.model.decoding import encoding_of
from arena.model.entrants import Person
from arena.model.marking import figure
from arena.wording import some
from arena_protocol.text import printable, spreadsheet_cell

GRADEBOOK = "gradebook.csv"

_EMPTY = re.compile(r"|-|(needs (grading|marking)|in progress|ready to grade).*", re.IGNORECASE)
_NOT_FOR_MARKING = re.compile(r"ex|excused|exempt|n/a", re.IGNORECASE)
_OTHER_SUFFIXES = (".xls", ".tsv", ".txt")


@dataclass
class Gradebook:
    """Each list has a line for each person."""

    column: Column
    files: dict[str, bytes] = field(default_factory=dict)
    filled: int = 0
    """The cells that now hold the person's mark."""
    no_mark: list[str] = field(default_factory=list)
    not_in_file: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    excused: list[str] = field(default_factory=list)
    over_maximum: list[str] = field(default_factory=list)
    by_name: list[str] = field(default_factory=list)


def fill_gradebook(
    path: Path,
    results: Sequence[PersonResult],
    heading: str | None = None,
    *,
    overwrite: bool = False,
    encoding: str | None = None,
) -> Gradebook:
    sheet = read_sheet(path, encoding)
    by_name: list[str] = []
    rows = list(_rows(sheet, results, by_name))
    column = find_column(sheet, [line for line, _, _ in rows], heading)
    book, marks = Gradebook(column, by_name=by_name), {}
    for line, person, result in rows:
        who, cell = label_of(person), cell_of(line, column.index)
        held = read_number(cell, decimal_comma=column.decimal_comma)
        mark = result.value if result else None
        is_empty = _EMPTY.fullmatch(cell) or (held == 0 and column.zero_is_empty)
        if _NOT_FOR_MARKING.fullmatch(cell):
            book.excused.append(f"{who}: {cell}")
        elif mark is None:
            book.no_mark.append(f"{who}: {result.reason if result else 'no entry'}")
        elif not (is_empty or held == mark or overwrite):
            book.kept.append(f"{who}: {cell:.40}, not {figure(mark)}")
        else:
            book.filled += 1
            if held != mark:
                marks[line.number] = mark
                book.replaced += [] if is_empty else [f"{who}: {cell:.40}, now {figure(mark)}"]
            if column.maximum and mark > column.maximum:
                book.over_maximum.append(f"{who}: {figure(mark)}")
    if book.over_maximum and column.refuses_more:
        raise InvalidInput(
            f"{sheet.name}: Moodle takes no mark above this assignment's maximum. Set "
            f"max = {figure(column.maximum or Decimal())} under [marks], or raise the maximum in "
            f"Moodle and export again. Above it: {some(book.over_maximum, 5)}."
        )
    found = {result.person for _, _, result in rows if result}
    book.not_in_file = [
        f"{label_of(result.person)}: {figure(result.value)}"
        for result in results
        if result.value is not None and result.person not in found
    ]
    book.files = _files(sheet, path.suffix.lower(), column, marks)
    return book


def _rows(
    sheet: Sheet, results: Sequence[PersonResult], by_name: list[str]
) -> Iterator[tuple[Line, Person, PersonResult | None]]:
    """Each person in the file, with their result. Refuses to choose between two people."""
    listed, by_person = people_in(sheet), {result.person: result for result in results}
    matches = match_people([person for _, person in listed], list(by_person))
    questions = []
    for (line, person), match in zip(listed, matches, strict=True):
        where = f"  Line {line.number}, {label_of(person)},"
        result = by_person[match.person] if match.person else None
        if any(by_person[each].value is not None for each in match.candidates):
            questions.append(f"{where} may be {' or '.join(map(label_of, match.candidates))}.")
        elif result and result.conflict:
            bots = (f"{figure(m.value or Decimal())} with {m.row.name}" for m in result.conflict)
            raise InvalidInput(
                f"{label_of(person)} has more than one mark: {' and '.join(bots)}. "
                "Take out the bot that should not count, with `arena retire BOT`."
            )
        elif result and match.by_name and person.ids and result.person.ids:
            by_name.append(f"{label_of(person)} as {label_of(result.person)}")
        yield line, person, result
    if questions:
        raise InvalidInput(
            f"{sheet.name} does not show for certain who these people are. Export it with the "
            "ids of the download, or link the two: `arena import --roster` takes a file that has "
            "both kinds of id.\n" + "\n".join(map(printable, questions))
        )
    if not any(match.person for match in matches):
        raise InvalidInput(
            f"No one in {sheet.name} is an entrant here, by id or by name. Check that it is this "
            "class's export, and that the entries have owners: see `arena import --roster`."
        )


def _files(
    sheet: Sheet, suffix: str, column: Column, marks: Mapping[int, Decimal]
) -> dict[str, bytes]:
    """Also under the export's own extension, by which a course system may judge an upload."""
    point = "," if column.decimal_comma else "."
    values = {line: figure(mark).replace(".", point) for line, mark in marks.items()}
    if sheet.delimiter is None:
        workbook = edit_workbook(sheet.data, sheet.worksheet or "", column.index, values)
        return {GRADEBOOK: _as_csv(sheet, column, values), "gradebook.xlsx": workbook}
    codec = _codec(sheet.data)
    data = edit_text(sheet.data.decode(codec), sheet.delimiter, column.index, values).encode(codec)
    return {GRADEBOOK: data} | ({f"gradebook{suffix}": data} if suffix in _OTHER_SUFFIXES else {})


def _codec(data: bytes) -> str:
    """One that keeps the byte order, and keeps a byte-order mark as a character."""
    codec = encoding_of(data) or "utf_8"
    if codec in ("utf_16", "utf_32"):
        return codec + ("_be" if data.startswith((codecs.BOM_UTF16_BE, b"\0")) else "_le")
    return codec


def _as_csv(sheet: Sheet, column: Column, values: Mapping[int, str]) -> bytes:
    text = io.StringIO()
    for line in (sheet.header, *sheet.rows):
        cells = [cell_of(line, at) for at in range(max(len(line.cells), column.index + 1))]
        cells[column.index] = values.get(line.number, cells[column.index])
        is_plain = re.compile(r"-?[\d.]*").fullmatch
        csv.writer(text).writerow(c if is_plain(c) else spreadsheet_cell(c) for c in cells)
    return text.getvalue().encode("utf-8-sig")
