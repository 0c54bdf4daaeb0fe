"""A table as a spreadsheet or a course system saves it: CSV, or a workbook."""

import csv
import io
import re
import stat
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.bots.intake.reading import unreadable
from arena.course.headings import find_columns
from arena.errors import HostError, InvalidInput
from arena.model.decoding import decode_text, plain_text
from arena.model.limits import MEGABYTE
from arena_protocol.text import printable

MAX_SHEET_BYTES = 16 * MEGABYTE
MAX_UNPACKED_BYTES = 128 * MEGABYTE
MAX_COLUMNS = 2000

_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 50
_MAX_HEADER = 100_000
_SAVE_AS = 'Save it as .xlsx or "CSV UTF-8", and give that file.'


@dataclass(frozen=True)
class Line:
    number: int
    """From 1: a workbook's row, or the line of text on which it starts."""
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    name: str
    data: bytes
    delimiter: str | None
    """None for a workbook."""
    worksheet: str | None
    header: Line
    rows: list[Line]
    """Below the header, without those that are blank."""


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    name, data = printable(path.name), _read_bytes(path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InvalidInput(f"{name} is an old .xls workbook, or has a password. {_SAVE_AS}")
    if data.startswith(b"PK\x03\x04"):
        return _read_workbook(name, data)
    return _read_csv(name, data, encoding)


def load_openpyxl(name: str) -> Any:
    try:
        import openpyxl
    except ImportError:
        raise HostError(
            f"{name} is a workbook. Save it as CSV, or run: pip install 'startups-arena[course]'"
        ) from None
    return openpyxl


def _read_bytes(path: Path) -> bytes:
    name = printable(path.name)
    try:
        if stat.S_ISDIR(path.stat().st_mode):
            raise InvalidInput(f"{name} is a folder, not a CSV file.")
        with path.open("rb") as file:
            data = file.read(MAX_SHEET_BYTES + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(data) > MAX_SHEET_BYTES:
        raise InvalidInput(f"{name} is larger than the limit of {MAX_SHEET_BYTES // MEGABYTE} MB.")
    return data


def _merit(line: Line) -> tuple[int, ...]:
    """As a header: the first with the most known headings, or else with the most cells."""
    known, filled = len(set(find_columns(line.cells).values())), sum(map(bool, line.cells))
    return (known, -line.number, filled) if known else (0, filled, -line.number)


def _read_csv(name: str, data: bytes, encoding: str | None) -> Sheet:
    text = plain_text(data.decode(encoding)) if encoding else decode_text(data, name)
    lines = text.rstrip("\x1a\0").split("\n")
    # Line by line, so that a stray quote in a title swallows nothing.
    tops = [
        (delimiter, Line(number, _clean(cells)))
        for number, text in enumerate(lines[:_MAX_TITLE_ROWS], start=1)
        if text.strip()
        for delimiter in _DELIMITERS
        for cells in csv.reader([text[:_MAX_HEADER]], delimiter=delimiter, skipinitialspace=True)
    ]
    if not tops:
        raise InvalidInput(f"{name} is empty.")
    delimiter, top = max(tops, key=lambda each: _merit(each[1]))
    body = "\n".join(lines[top.number - 1 :])
    header, *rows = list(_records(body, delimiter, name, top.number)) or [top]
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            raise InvalidInput(
                f"{name}, line {row.number}: there are more cells than headings. "
                f'Put quotes around a cell that holds "{printable(delimiter)}".'
            )
    return Sheet(name, data, delimiter, None, header, rows)


def _records(text: str, delimiter: str, name: str, first_line: int) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first_line
    try:
        for raw in reader:
            if any(cells := _clean(raw)):
                yield Line(number, cells)
            number = first_line + reader.line_num
    except csv.Error as error:
        raise InvalidInput(
            f"{name}, line {number}: this row cannot be read ({printable(str(error))}). "
            "Check its quotes."
        ) from None


def _read_workbook(name: str, data: bytes) -> Sheet:
    openpyxl = load_openpyxl(name)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = MAX_UNPACKED_BYTES // MEGABYTE
                raise InvalidInput(f"{name} unpacks to more than the limit of {limit} MB.")
            warnings.simplefilter("ignore")  # Of styles that it does not know.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            with closing(book):
                pages = {page.title: list(_workbook_rows(page)) for page in book.worksheets}
                active = book.active.title
    except InvalidInput:
        raise
    except Exception:  # The library has no one type for a damaged file.
        raise InvalidInput(f"{name} is damaged, or is not an .xlsx workbook. {_SAVE_AS}") from None
    headers = {
        page: max(rows[:_MAX_TITLE_ROWS], key=_merit) for page, rows in pages.items() if rows
    }
    if not headers:
        raise InvalidInput(f"{name} is empty.")
    page = max(headers, key=lambda page: (_merit(headers[page])[0], page == active))
    rows = [row for row in pages[page] if row.number > headers[page].number]
    return Sheet(name, data, None, page, headers[page], rows)


def _workbook_rows(page: Any) -> Iterator[Line]:
    page.reset_dimensions()  # Some programs state a wrong size.
    for number, values in enumerate(page.iter_rows(values_only=True), start=1):
        if any(cells := _clean([_shown(value) for value in values[:MAX_COLUMNS]])):
            yield Line(number, cells)


def _shown(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _clean(cells: Sequence[str]) -> list[str]:
    visible = (re.sub("[\u200b\ufeff]", "", cell) for cell in cells)
    return [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in visible]
