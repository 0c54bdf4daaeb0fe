"""Reads an .xlsx workbook at a cost in proportion to its size, and changes some of its cells."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any
from xml.dom.minidom import Document, parseString

from arena.errors import ArenaError, InvalidInput, missing_extra
from arena.model.snapshot import MEGABYTE

SAVE_AS = 'Save it as .xlsx or "CSV UTF-8", and give that file.'
LAST_ROW = 1_048_576
"""Of any spreadsheet program."""
MAX_UNPACKED_BYTES = 128 * MEGABYTE
MAX_ELEMENTS = 5_000_000

# Rows, cells and their text. The library takes ten times as long over any other element.
_CHEAP = re.compile(rb"<(?:\w{1,20}:)?(?:row|c|v|f|si|is|t)[\s/>]")


class Workbook(zipfile.ZipFile):
    """Counts all that is read from it, each time, since a part may be named many times over."""

    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(io.BytesIO(data))
        self._name, self._data = name, data
        self._bytes_left = min(MAX_UNPACKED_BYTES, MEGABYTE + 200 * len(data))
        self._elements_left = min(MAX_ELEMENTS, 200_000 + 3 * len(data))

    def _spend(self, size: int, elements: int) -> None:
        self._bytes_left -= size
        self._elements_left -= elements
        if min(self._bytes_left, self._elements_left) < 0:
            raise InvalidInput(
                f"{self._name} unpacks to too much for a workbook of its size. Save the one sheet "
                'as "CSV UTF-8", and give that file.'
            )

    def _unpack(self, part: zipfile.ZipInfo) -> bytes:
        self._spend(part.file_size, 0)
        # The stated size may be a lie, and only deflate stops unpacking once it is reached.
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("A workbook has no other compression.")
        with super().open(part) as file:
            return file.read(part.file_size)

    def open(self, name: str | zipfile.ZipInfo, *_: Any, **__: Any) -> IO[bytes]:
        """A part that is to be parsed as XML."""
        content = self._unpack(self.getinfo(name) if isinstance(name, str) else name)
        narrow = content.replace(b"\0", b"")  # It may be UTF-16.
        if b"<!DOCTYPE" in narrow:
            raise ValueError("Its entities could stand for any number of elements.")
        elements = narrow.count(b"<") - narrow.count(b"</")
        self._spend(0, elements)
        self._spend(0, 9 * max(0, elements - sum(1 for _ in _CHEAP.finditer(narrow))))
        return io.BytesIO(content)

    def pages(self, columns: int) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
        """Each sheet's part and its rows, the open sheet first. Only so many columns are read."""
        from openpyxl.reader.excel import ExcelReader

        reader: Any = ExcelReader(
            io.BytesIO(self._data), read_only=True, data_only=True, keep_links=False
        )
        reader.archive = self
        reader.read()
        parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        for page in sorted(reader.wb.worksheets, key=lambda page: page is not reader.wb.active):
            yield parts[page.title], self._rows(page, columns)

    def _rows(self, page: Any, columns: int) -> Iterator[tuple[int, list[str]]]:
        page.reset_dimensions()  # Some programs state a wrong size.
        number, blank = 0, None
        for number, values in enumerate(page.iter_rows(max_col=columns, values_only=True), 1):
            if number > LAST_ROW:
                raise InvalidInput(f"{self._name} has a row after {LAST_ROW:,}. {SAVE_AS}")
            if values is blank:  # The library fills every gap with one and the same row.
                continue
            if filled := len(values) - values.count(None):
                texts = _texts(values, filled)
                # A text is stored once, however many cells hold it, and a gap is not stored.
                self._spend(4 * sum(map(len, texts)), len(texts) // 5)
                yield number, texts
            else:
                blank = values
        self._spend(0, number // 50)

    def with_numbers(self, part: str, column: int, values: Mapping[int, str]) -> bytes:
        """`values` are by row, from 1.

        The library would save the workbook anew, without what it does not know, and without the
        results of formulas. So this changes the one sheet's XML.
        """
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as target:
            for member in self.infolist():
                if member.filename == part:
                    content = _edit_sheet(parseString(self.read(member)), column, values)
                else:
                    content = self._unpack(member)
                target.writestr(member, content)
        return output.getvalue()


@contextmanager
def open_workbook(name: str, data: bytes) -> Iterator[Workbook]:
    try:
        with Workbook(name, data) as workbook, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of styles that the library does not know.
            yield workbook
    except ArenaError:
        raise
    except ImportError:
        raise missing_extra(f"The workbook {name}, unlike a CSV file,", "course") from None
    except Exception:  # The library has no one type for a damaged file.
        raise InvalidInput(f"{name} is damaged, or is not an .xlsx workbook. {SAVE_AS}") from None


def column_letters(index: int) -> str:
    """As a spreadsheet heads it: 0 is A, and 26 is AA."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _texts(values: Sequence[object], filled: int) -> list[str]:
    """Up to the last of the `filled` values."""
    texts: list[str] = []
    while filled:
        value = values[len(texts)]
        filled -= value is not None
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        texts.append("" if value is None else str(value))
    return texts


def _edit_sheet(sheet: Document, column: int, values: Mapping[int, str]) -> bytes:
    from openpyxl.utils import coordinate_to_tuple

    number = 0
    for row in sheet.getElementsByTagNameNS("*", "row"):
        number = int(float(row.getAttribute("r") or number + 1))
        if number not in values:
            continue
        prefix = row.tagName.removesuffix("row")
        new, value = sheet.createElement(f"{prefix}c"), sheet.createElement(f"{prefix}v")
        new.setAttribute("r", f"{column_letters(column)}{number}")
        new.appendChild(value).appendChild(sheet.createTextNode(values[number]))
        at, following = -1, None
        for cell in row.getElementsByTagNameNS("*", "c"):
            address = cell.getAttribute("r")
            at = coordinate_to_tuple(address)[1] - 1 if address else at + 1
            if at >= column:
                following = cell
                break
        row.insertBefore(new, following)
        if following and at == column:
            if style := following.getAttribute("s"):
                new.setAttribute("s", style)
            row.removeChild(following)
    return sheet.toxml("UTF-8", standalone=True)
