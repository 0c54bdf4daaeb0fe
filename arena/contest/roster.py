"""The organiser's roster: a spreadsheet's CSV that maps entries to owners and public aliases."""

import csv
import io
import re
import stat
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from arena.bots.intake.reading import unreadable
from arena.errors import InvalidInput
from arena.model.decoding import decode_text
from arena.model.limits import MEGABYTE
from arena.model.names import name_key
from arena_leaderboard.text import printable

MAX_ROSTER_BYTES = 4 * MEGABYTE

_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 50
_MAX_HEADER = 50_000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx, .ods and .numbers; .xls.
_EXTENSION = re.compile(r"(\.(py|pyw|txt|zip|ipynb|rar|7z|tar|gz|tgz)){1,3}$")
# Best first: in a sheet with both "Owner" and "Email", the owner is "Owner".
_HEADINGS = {
    "entry": "entry entryname entryfile file filename submission upload folder path bot botname",
    "owner": "owner ownername author entrant participant student studentname team teamname "
    "user username studentid email emailaddress fullname name",
    "alias": "alias publicalias publicname displayname nickname pseudonym handle",
}


@dataclass(frozen=True)
class RosterRow:
    entry: str
    """Empty for someone who is on the roster but sent nothing."""
    owner: str
    alias: str | None = None

    def matches(self, path: Path) -> bool:
        """Whether this row is about that upload, with or without its extension."""
        return bool(self.entry) and _entry_key(self.entry) == _entry_key(path.name)


def read_roster(path: Path) -> list[RosterRow]:
    """The rows in order. An owner is spelt throughout as on their first row."""
    name = printable(path.name)
    lines = _read_text(path).split("\n")
    delimiter, header_line, header = _find_header(lines, name)
    body = "\n".join(lines[header_line:])
    columns = _columns(header)
    rows = []
    owners: dict[str, str] = {}
    first_lines: dict[tuple[str, str], int] = {}
    for line, cells in _records(body, delimiter, name, header_line + 1):
        if cells == header:
            continue
        where = f"{name}, line {line}"
        if any(cells[len(header) :]):
            raise InvalidInput(
                f"{where}: there are more cells than headings. "
                f'Put quotes around a cell that holds "{printable(delimiter)}".'
            )
        cell = {column: "".join(cells[at : at + 1]) for column, at in columns.items()}
        if not any(cell.values()):
            continue
        if not cell["owner"]:
            what = printable(cell["entry"] or cell["alias"])
            raise InvalidInput(f'{where}: "{what:.80}" has no owner.')
        alias = cell.get("alias", "")
        for column, key in (("entry", _entry_key(cell["entry"])), ("alias", name_key(alias))):
            if key and (first := first_lines.setdefault((column, key), line)) != line:
                raise InvalidInput(
                    f'{where}: the {column} "{printable(cell[column]):.80}" '
                    f"is already on line {first}."
                )
        owner = owners.setdefault(name_key(cell["owner"]), cell["owner"])
        rows.append(RosterRow(cell["entry"], owner, alias or None))
    if not rows:
        raise InvalidInput(f"{name} has no rows under its headings on line {header_line}.")
    return rows


def _read_text(path: Path) -> str:
    name = printable(path.name)
    try:
        if stat.S_ISDIR(path.stat().st_mode):
            raise InvalidInput(f"{name} is a folder, not a CSV file.")
        with path.open("rb") as file:
            data = file.read(MAX_ROSTER_BYTES + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if data.startswith(_WORKBOOKS):
        raise InvalidInput(f'{name} is a workbook. Save it as "CSV UTF-8" and give that file.')
    if len(data) > MAX_ROSTER_BYTES:
        raise InvalidInput(f"{name} is larger than the limit of {MAX_ROSTER_BYTES // MEGABYTE} MB.")
    return decode_text(data, name).rstrip("\x1a\0")


def _find_header(lines: list[str], name: str) -> tuple[str, int, list[str]]:
    """The delimiter, line and cells of the first row that names both required columns."""
    # Line by line, so that a stray quote in a title swallows nothing.
    rows = [
        (delimiter, line, [_clean(cell) for cell in cells])
        for line, text in enumerate(lines[:_MAX_TITLE_ROWS], start=1)
        if text.strip()
        for delimiter in _DELIMITERS
        for cells in csv.reader([text[:_MAX_HEADER]], delimiter=delimiter, skipinitialspace=True)
    ]
    if not rows:
        raise InvalidInput(f"{name} is empty.")
    delimiter, line, cells = max(
        rows, key=lambda row: (len(_columns(row[2]).keys() - {"alias"}), -row[1], len(row[2]))
    )
    columns = _columns(cells)
    if missing := [column for column in ("entry", "owner") if column not in columns]:
        raise InvalidInput(
            f"{name}, line {line}: there is no {' or '.join(missing)} column among "
            f'"{printable(", ".join(cells)):.120}". '
            "A roster has the headings entry, owner and, if you wish, alias."
        )
    headings = [_heading_key(cell) for cell in cells]
    for at in columns.values():
        if headings.count(headings[at]) > 1:
            raise InvalidInput(
                f'{name}, line {line}: two columns are headed "{printable(cells[at])}".'
            )
    return delimiter, line, cells


def _columns(cells: list[str]) -> dict[str, int]:
    headings = [_heading_key(cell) for cell in cells]
    columns: dict[str, int] = {}
    for column, synonyms in _HEADINGS.items():
        for synonym in synonyms.split():
            if synonym in headings:
                columns.setdefault(column, headings.index(synonym))
    return columns


def _records(
    text: str, delimiter: str, name: str, first_line: int
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for raw in reader:
            if any(cells := [_clean(cell) for cell in raw]):
                yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InvalidInput(
            f"{name}, line {line}: this row cannot be read ({printable(str(error))}). "
            "Check its quotes."
        ) from None


def _clean(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", re.sub("[\u200b\ufeff]", "", cell)).split())


def _heading_key(cell: str) -> str:
    """Ignores case, punctuation and a remark in brackets, as in "Alias (optional)"."""
    return re.sub(r"[\W_]", "", name_key(cell).partition("(")[0])


def _entry_key(entry: str) -> str:
    last = entry.replace("\\", "/").rstrip("/").rpartition("/")[2]
    return _EXTENSION.sub("", name_key(last))
