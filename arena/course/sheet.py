"""A table as a spreadsheet or a course system saves it, and what its headings mean."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from arena.bots.tree import unreadable
from arena.course.workbook import LAST_ROW, SAVE_AS, open_workbook
from arena.errors import InvalidInput
from arena.model.names import name_key
from arena.model.snapshot import MEGABYTE
from arena.text_files import decode, plain_text
from arena_protocol.text import printable

MAX_SHEET_BYTES = 16 * MEGABYTE
MAX_ROWS = 50_000
MAX_CELLS = 2_000_000
MAX_COLUMNS = 2000
"""Later ones are not read."""
MAX_NAME_CHARS = 300
"""Of a cell that is matched or parsed, such as a name or an id. Others only pass through."""

ID_KINDS = ("canvas", "login", "sid", "github", "email", "id")
"""Those that tell people apart best come first."""

# Best first: in a sheet with both "Owner" and "Email", the owner is "Owner".
_HEADINGS = {
    "entry": "entry entryname entryfile file filename submission upload folder path bot botname",
    "owner": "owner ownername author entrant participant student studentname team teamname "
    "user username studentid email emailaddress fullname name",
    "alias": "alias publicalias publicname displayname nickname pseudonym handle",
    "name": "student studentname fullname name vollständigername nomcomplet nombrecompleto",
    "first": "firstname givenname forename vorname prénom nombre",
    "last": "lastname surname familyname nachname nomdefamille nom apellido apellidos",
    "team": "team teamname",
    "group": "groupname group groups gruppe gruppen groupe groupes grupo grupos gruppo groep grupp "
    "grup grupa skupina ryhmä csoport ομάδα группа група グループ 小组",
    "canvas": "canvasuserid canvasid",
    "login": "sisloginid loginid username login netid user benutzername anmeldename",
    "sid": "sisuserid sid studentid orgdefinedid idnumber studentnumber userid matrikelnummer "
    "idnummer",
    "github": "githubusername githublogin github",
    "email": "email emailaddress mail emailadresse adressedecourriel direccióndecorreo",
    "id": "id identifier rosteridentifier",
    "repository": "studentrepositoryname",
    "deadline": "deadline owndeadline extendeddeadline",
    "submitted": "submitted submittedat submissiontime submissiontimestamp lastmodifiedsubmission",
}
_MEANINGFUL = re.compile(r"\((\d+|submission)\)")  # Canvas's assignment; Moodle's time.
_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 50
_MAX_HEADER_CHARS = 100_000
_PADDING = "\x1a\0"  # Old programs end a file with these.
_SAVE_AS_UTF8 = (
    'Save it as "CSV UTF-8", or give the --encoding of its language: cp1250 for Central Europe, '
    "cp1251 for Cyrillic, cp1252 for Western Europe, cp1254 for Turkish, and so on."
)


@dataclass(frozen=True)
class Line:
    number: int
    """From 1: a workbook's row, or the line of text on which it starts."""
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    name: str
    data: bytes
    header: Line
    rows: list[Line]
    """Below the header, without those that are blank. All have as many cells as it has."""
    delimiter: str = ""
    codec: str = ""
    worksheet: str = ""
    """Its part of a workbook, which has no delimiter and no codec."""

    def with_numbers(self, column: int, values: Mapping[int, str]) -> bytes:
        """The file with these in one column, by `Line.number`, and all else as it was."""
        if self.worksheet:
            with open_workbook(self.name, self.data) as workbook:
                return workbook.with_numbers(self.worksheet, column, values)
        text, codec = self.data.decode(self.codec), self.codec
        edited, pieces, done, offset = list[str](), list[bytes](), 0, 0
        # The file's own bytes are kept, since some code pages have two codes for one letter.
        for start, end, new in _edits(text, self.delimiter, column, values):
            kept = len(text[done:start].encode(codec))
            edited += text[done:start], new
            pieces += self.data[offset : offset + kept], new.encode(codec)
            done, offset = end, offset + kept + len(text[start:end].encode(codec))
        data = b"".join(pieces) + self.data[offset:]
        if data.decode(codec, "replace") != "".join(edited) + text[done:]:
            raise InvalidInput(
                f'{self.name} cannot be written back as {codec}. Save it as "CSV UTF-8".'
            )
        return data


@lru_cache(MAX_COLUMNS)
def heading_key(cell: str) -> str:
    """Ignores case, punctuation and a remark in brackets, as in "Alias (optional)"."""
    text = name_key(cell[:MAX_NAME_CHARS])
    return re.sub(r"[\W_]", "", text if _MEANINGFUL.search(text) else text.partition("(")[0])


def find_columns(cells: Sequence[str]) -> dict[str, int]:
    """The column for each meaning. One column may have two, such as owner and email."""
    keys = [heading_key(cell) for cell in cells]
    columns: dict[str, int] = {}
    for meaning, synonyms in _HEADINGS.items():
        for synonym in synonyms.split():
            if synonym in keys:
                columns.setdefault(meaning, keys.index(synonym))
    is_canvas = "sisloginid" in keys or ("student" in keys and {"section", "sisuserid"} & set(keys))
    if "id" in keys and is_canvas:
        columns["canvas"] = columns.pop("id")
    return columns


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    """`encoding` is for text that is not UTF-8 and has no byte-order mark."""
    name = printable(path.name)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SHEET_BYTES + 1)
    except IsADirectoryError:
        raise InvalidInput(f"{name} is a folder, not a CSV file.") from None
    except OSError as error:
        raise unreadable(path, error) from None
    if len(data) > MAX_SHEET_BYTES:
        raise InvalidInput(f"{name} is larger than the limit of {MAX_SHEET_BYTES // MEGABYTE} MB.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InvalidInput(f"{name} is an old .xls workbook, or has a password. {SAVE_AS}")
    if data.startswith(b"PK\x03\x04"):
        return _read_workbook(name, data)
    return _read_csv(name, data, encoding)


def _merit(line: Line) -> tuple[int, ...]:
    """As a header: the first with the most known headings, or else with the most cells."""
    known, filled = len(set(find_columns(line.cells).values())), sum(map(bool, line.cells))
    return (known, -line.number, filled) if known else (0, filled, -line.number)


def _read_csv(name: str, data: bytes, encoding: str | None) -> Sheet:
    text, codec = decode(data, name, encoding, advice=_SAVE_AS_UTF8)
    text = plain_text(text).rstrip(_PADDING)
    if text.count("\n") > LAST_ROW:
        raise _too_large(name)
    lines = text.split("\n", _MAX_TITLE_ROWS)
    # Line by line, so that a stray quote in a title swallows nothing.
    tops = [
        (delimiter, Line(number, _clean(cells)))
        for number, line in enumerate(lines[:_MAX_TITLE_ROWS], start=1)
        if line.strip()
        for delimiter in _DELIMITERS
        for cells in csv.reader(
            [line[:_MAX_HEADER_CHARS]], delimiter=delimiter, skipinitialspace=True
        )
    ]
    if not tops:
        raise InvalidInput(f"{name} is empty.")
    delimiter, top = max(tops, key=lambda each: _merit(each[1]))
    records = _records(name, "\n".join(lines[top.number - 1 :]), delimiter, top.number)
    header, *rows = _rectangle(name, _lines(records) or [top])
    return Sheet(name, data, header, rows, delimiter, codec)


def _records(name: str, text: str, delimiter: str, first: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    number, headings = first, 0
    try:
        for cells in reader:
            headings = headings or len(cells)
            if any(_clean(cells[headings:])):
                raise InvalidInput(
                    f"{name}, line {number}: there are more cells than headings. "
                    f'Put quotes around a cell that holds "{printable(delimiter)}".'
                )
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise InvalidInput(
            f"{name}, line {number}: this row cannot be read ({printable(str(error))}). "
            "Check its quotes."
        ) from None


def _edits(
    text: str, delimiter: str, column: int, values: Mapping[int, str]
) -> Iterator[tuple[int, int, str]]:
    """The spans to replace, in order, and their new text. A cell keeps its quotes."""
    starts = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))]
    gap, end = re.escape(delimiter), len(text.rstrip(_PADDING))
    pattern = re.compile(f'(?P<cell>(?P<quoted> *"(?:[^"]|"")*+")?[^{gap}\\r\\n]*)(?P<gap>{gap})?')
    for line, value in sorted(values.items()):
        cells = []
        for cell in islice(pattern.finditer(text, starts[line - 1], end), MAX_COLUMNS):
            cells.append(cell)
            if not cell["gap"]:
                break
        own, lacking = cells[: column + 1][-1], delimiter * (column + 1 - len(cells))
        # Blackboard quotes every cell that is not empty.
        models = [own] if own["cell"] and not lacking else [each for each in cells if each["cell"]]
        if delimiter in value or all(each["quoted"] for each in models):
            value = f'"{value}"'
        yield own.end("cell") if lacking else own.start(), own.end("cell"), lacking + value


def _read_workbook(name: str, data: bytes) -> Sheet:
    tables = []
    with open_workbook(name, data) as workbook:
        for part, records in workbook.pages(MAX_COLUMNS):
            if lines := _lines(records):
                top = max(lines[:_MAX_TITLE_ROWS], key=_merit)
                tables.append((part, lines[lines.index(top) :]))
    if not tables:
        raise InvalidInput(f"{name} is empty.")
    part, lines = max(tables, key=lambda table: _merit(table[1][0])[0])
    header, *rows = _rectangle(name, lines)
    return Sheet(name, data, header, rows, worksheet=part)


def _lines(records: Iterable[tuple[int, list[str]]]) -> list[Line]:
    return [Line(number, cells) for number, raw in records if (cells := _clean(raw))]


def _rectangle(name: str, lines: Sequence[Line]) -> list[Line]:
    width, count = max(len(line.cells) for line in lines), len(lines)
    lines[0].cells[:] = (cell[:MAX_NAME_CHARS] for cell in lines[0].cells)
    headings = count * sum(map(len, lines[0].cells))  # Each person's row is stored with them.
    if count > MAX_ROWS or count * width > MAX_CELLS or headings > 4 * MAX_SHEET_BYTES:
        raise _too_large(name)
    return [Line(line.number, line.cells + [""] * (width - len(line.cells))) for line in lines]


def _too_large(name: str) -> InvalidInput:
    return InvalidInput(
        f"{name} is too large a table. The limits are {MAX_ROWS:,} rows and {MAX_CELLS:,} cells, "
        "and fewer under very long headings. Remove what is not needed."
    )


def _clean(cells: Sequence[str]) -> list[str]:
    """Without the empty ones at the end."""
    texts = [cell and _tidy(cell) for cell in cells[:MAX_COLUMNS]]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _tidy(cell: str) -> str:
    text = " ".join(cell.replace("\u200b", "").replace("\ufeff", "").split())
    # Normalising a long run of accents takes quadratic time.
    return unicodedata.normalize("NFC", text) if len(text) <= MAX_NAME_CHARS else text
