"""Changes some cells of a CSV file or a workbook, and leaves everything else in it as it was."""

import io
import re
import zipfile
from collections.abc import Mapping
from posixpath import join, normpath
from xml.dom.minidom import Document, Element, parseString

_LINE_END = re.compile(r"\r\n|\r|\n")


def edit_text(text: str, delimiter: str, column: int, values: Mapping[int, str]) -> str:
    """`values` are by the line, from 1, on which their row starts. A cell keeps its quotes."""
    starts = [0, *(found.end() for found in _LINE_END.finditer(text))]
    gap = re.escape(delimiter)
    cell = re.compile(f'( *"[^"]*(?:""[^"]*)*")?[^{gap}\\r\\n]*')
    pieces, done = [], 0
    for line, value in sorted(values.items()):
        cells = [cell.match(text, starts[line - 1])]
        while (last := cells[-1]) and text.startswith(delimiter, last.end()):
            cells.append(cell.match(text, last.end() + 1))
        found = [each for each in cells if each]
        own = found[min(column, len(found) - 1)]
        lacking = delimiter * (column + 1 - len(found))
        # Blackboard quotes every cell that is not empty.
        quoted = own[1] if own[0] and not lacking else all(each[1] for each in found if each[0])
        pieces.append(text[done : own.end() if lacking else own.start()] + lacking)
        pieces.append(f'"{value}"' if quoted or delimiter in value else value)
        done = own.end()
    return "".join(pieces) + text[done:]


def edit_workbook(data: bytes, sheet: str, column: int, values: Mapping[int, str]) -> bytes:
    """`values` are numbers, by row from 1.

    A spreadsheet library would save the workbook anew, without what it does not know, and
    without the results of formulas. So this changes the one sheet's XML.
    """
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(output, "w") as target:
        path = _sheet_path(source, sheet)
        for member in source.infolist():
            content = source.read(member)
            if member.filename == path:
                content = _edit_sheet(parseString(content), column, values)
            target.writestr(member, content)
    return output.getvalue()


def _sheet_path(workbook: zipfile.ZipFile, name: str) -> str:
    def elements(path: str, tag: str) -> list[Element]:
        return list(parseString(workbook.read(path)).getElementsByTagNameNS("*", tag))

    (sheet,) = (s for s in elements("xl/workbook.xml", "sheet") if s.getAttribute("name") == name)
    (id,) = (value for key, value in sheet.attributes.items() if key.endswith(":id"))
    links = elements("xl/_rels/workbook.xml.rels", "Relationship")
    (link,) = (each for each in links if each.getAttribute("Id") == id)
    return normpath(join("/xl", link.getAttribute("Target"))).lstrip("/")


def _edit_sheet(sheet: Document, column: int, values: Mapping[int, str]) -> bytes:
    number = 0
    for row in sheet.getElementsByTagNameNS("*", "row"):
        number = int(row.getAttribute("r") or number + 1)
        if number not in values:
            continue
        prefix = row.tagName.removesuffix("row")
        new, value = sheet.createElement(f"{prefix}c"), sheet.createElement(f"{prefix}v")
        new.setAttribute("r", f"{column_letters(column)}{number}")
        new.appendChild(value).appendChild(sheet.createTextNode(values[number]))
        at, following = -1, None
        for cell in row.getElementsByTagNameNS("*", "c"):
            letters = cell.getAttribute("r").rstrip("0123456789")
            at = column_index(letters) if letters else at + 1
            if at >= column:
                following = cell
                break
        row.insertBefore(new, following)
        if following and at == column:
            if style := following.getAttribute("s"):
                new.setAttribute("s", style)
            row.removeChild(following)
    return sheet.toxml("UTF-8", standalone=True)


def column_letters(index: int) -> str:
    """As a spreadsheet heads it: 0 is A, and 26 is AA."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def column_index(letters: str) -> int:
    return (column_index(letters[:-1]) + 1) * 26 + ord(letters[-1]) - ord("A") if letters else -1
