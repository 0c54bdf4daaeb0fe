"""A small roster or gradebook gets an answer or a refusal, under a cap on memory and CPU time."""

import io
import json
import resource
import struct
import subprocess
import sys
import time
import zipfile
from decimal import Decimal
from pathlib import Path

import pytest

from arena.course.marks.gradebook import fill_gradebook
from arena.course.marks.results import Row
from arena.course.marks.rule import Mark, person_results
from arena.course.roster import people_in, read_roster
from arena.course.sheet import read_sheet
from arena.errors import InvalidInput
from arena.model.entrants import Person
from tests.command import REPOSITORY

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
HEAD = "Name,Mark\nAnn Ash,\n"


def row(*strings):
    return "<row>" + "".join(f'<c t="s"><v>{at}</v></c>' for at in strings) + "</row>"


def workbook(rows="", after="", strings="", styles="", sheets=1, prolog="", method=8):
    """The table `HEAD`, and more."""
    shared = "".join(f"<si><t>{text}</t></si>" for text in ("Name", "Mark", "Ann Ash")) + strings
    names = "".join(f'<sheet name="s{at}" sheetId="1" r:id="a"/>' for at in range(sheets))
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">'
        f'<Override PartName="/xl/workbook.xml" ContentType="{TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/strings.xml" ContentType="{TYPE}.sharedStrings+xml"/></Types>',
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{LINKS}"><sheets>{names}</sheets>'
        "</workbook>",
        "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{PACKAGE}/relationships">'
        f'<Relationship Id="a" Type="{LINKS}/worksheet" Target="sheet.xml"/></Relationships>',
        "xl/strings.xml": f'<sst xmlns="{MAIN}">{shared}</sst>',
        "xl/styles.xml": f'<styleSheet xmlns="{MAIN}">{styles}</styleSheet>',
        "xl/sheet.xml": f'{prolog}<worksheet xmlns="{MAIN}"><dimension ref="A1:XFD1048576"/>'
        f"<sheetData>{row(0, 1)}{row(2)}{rows}</sheetData>{after}</worksheet>",
    }
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return data.getvalue()


def with_zeros(stated_size=None):
    """A part that no reader needs, but that a gradebook's copy must have."""
    with zipfile.ZipFile(data := io.BytesIO(workbook()), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/media/a.png", bytes(10_000_000))
    whole = data.getvalue()
    return whole.replace(struct.pack("<I", 10_000_000), struct.pack("<I", stated_size or 10**7))


ENTITIES = "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 10}">' for at in range(9))
LONG = f"<si><t>{'a ' * 15_000}</t></si>"
FILLER = "<a/>" * 16_000  # Takes most of what a workbook is allowed, so that the test is short.
ACCENTS = "a" + "\u0301\u0316" * 60_000
READ, UNPACKS, LARGE, DAMAGED = "Ann Ash", "unpacks to too much", "too large a table", "damaged"
# Each with what a roster gives, and what a gradebook gives if that differs.
CASES = {
    "declared dimensions": (workbook, READ),
    "row 2,000,000,000": (lambda: workbook('<row r="2000000000"/>'), "row after 1,048,576"),
    "the last row": (lambda: workbook('<row r="1048576"/>'), READ),
    "the last row of many sheets": (
        lambda: workbook('<row r="1048576"/>', strings=FILLER, sheets=300),
        UNPACKS,
    ),
    "the last column": (lambda: workbook('<row><c r="XFD3" s="0"/></row>' * 1000), READ),
    "values far to the right": (
        lambda: workbook('<row><c r="BXX3"><v>1</v></c></row>' * 5000),
        UNPACKS,
    ),
    "a merged range": (
        lambda: workbook(after='<mergeCells><mergeCell ref="C1:XFD1048576"/></mergeCells>'),
        READ,
    ),
    "empty cells": (lambda: workbook(f"<row>{'<c/>' * 300_000}</row>"), UNPACKS),
    "styles": (lambda: workbook(styles=f"<cellXfs>{'<xf/>' * 100_000}</cellXfs>"), UNPACKS),
    "shared strings": (lambda: workbook(strings="<si/>" * 250_000), UNPACKS),
    "one string in many cells": (lambda: workbook(row(*[3] * 500) * 20, strings=LONG), UNPACKS),
    "one sheet many times": (
        lambda: workbook(row(2, 2) * 2000, strings=FILLER, sheets=500),
        UNPACKS,
    ),
    "entities": (
        lambda: workbook("&e9;", prolog=f'<!DOCTYPE w [<!ENTITY e0 "<row/>">{ENTITIES}]>'),
        DAMAGED,
    ),
    "nesting": (lambda: workbook(after="<a>" * 5000 + "</a>" * 5000), READ, DAMAGED),
    "bzip2": (lambda: workbook(method=zipfile.ZIP_BZIP2), DAMAGED),
    "a zip bomb": (with_zeros, READ, UNPACKS),
    "a zip bomb that lies": (lambda: with_zeros(100), READ, DAMAGED),
    "a name of 20,000 words": (lambda: HEAD + "ab " * 20_000 + ",\n", "The limit under"),
    "very many columns": (lambda: HEAD.replace("\n", "," * 90_000 + "\n"), READ),
    "titles of separators": (lambda: (",;\t|" * 500 + "\n") * 10 + HEAD, READ),
    "short rows under many headings": (
        lambda: "Name,Mark" + ",a" * 1990 + "\n" + "b\n" * 5000,
        LARGE,
    ),
    "long headings over many rows": (
        lambda: f"Name{f',{LONG[:300]}' * 300}\n" + "b\n" * 1000,
        LARGE,
    ),
    "one name on many rows": (
        lambda: workbook(row(3) * 17_000, strings=f"<si><t>{'ab ' * 99}</t></si>"),
        UNPACKS,
    ),
    "many rows": (lambda: HEAD + "b\n" * 50_000, LARGE),
    "many blank lines": (lambda: HEAD + "\n" * 1_100_000, LARGE),
    "almost an email": (lambda: f"Name,Mark,Text\nAnn Ash,,{'@.' * 60_000} a\n", READ),
    "almost a participant": (lambda: f"Text,Name,Mark\n{'٣' * 120_000}a,Ann Ash,\n", READ),
    "almost a number": (lambda: f"Name;Mark;Text\nAnn Ash;;{'1.' * 60_000}a\n", READ),
    "a run of accents": (lambda: f"Name,Mark,Text\nAnn Ash,,{ACCENTS}\n", READ),
}


def outcomes(path):
    """As a roster, and as a gradebook that is written back."""

    def as_gradebook():
        entry = Row("ann", "ann", None, "refused", members=(Person(READ),))
        results = person_results([(entry, Mark(entry, Decimal(7)))])
        book = fill_gradebook(path, results, Decimal(7), by_name=True)
        path.write_bytes([*book.files.values()][-1])
        filled = people_in(read_sheet(path))[0][1]
        return filled.columns["Mark"] == "7" and filled.name

    for read in (lambda: read_roster(path)[0].person.name, as_gradebook):
        try:
            yield read()
        except InvalidInput as error:
            yield str(error)


def child(folder):
    """The caps are far above what a case needs."""
    taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (taken + 300 * 2**20, resource.RLIM_INFINITY))
    for path in sorted(Path(folder).iterdir()):
        seconds = int(time.process_time()) + 10
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, resource.RLIM_INFINITY))
        print(json.dumps([path.name, list(outcomes(path))]), flush=True)


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, (make, *_) in CASES.items():
        content = make()
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    code = f"import sys, {__name__} as cases; cases.child(sys.argv[1])"
    done = subprocess.run(
        [sys.executable, "-c", code, folder], cwd=REPOSITORY, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.parametrize("name", CASES)
def test_a_small_table_cannot_cost_much(said, name):
    _, *expected = CASES[name]
    roster, gradebook = said[name]
    assert expected[0] in roster and expected[-1] in gradebook
