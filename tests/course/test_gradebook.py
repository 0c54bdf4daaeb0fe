"""Marks go into each system's export, and nothing else in it changes."""

import csv
import io
import zipfile
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.course.marks.gradebook import fill_gradebook
from arena.course.marks.results import Row
from arena.course.marks.rule import Mark, person_results
from arena.course.sheet import Line, Sheet
from arena.course.workbook import column_letters
from arena.errors import InvalidInput, UsageError
from arena.model.entrants import Person
from arena.model.versions import Version
from tests.course.test_roster import CODE_PAGES


def person(name, number):
    login = f"{name.split()[0].lower()}{number}"
    ids = {"canvas": f"41{number}", "login": login, "email": f"{login}@example.edu"}
    return Person(name, frozenset((ids | {"github": f"gh-{login}"}).items()))


ANN, BEN, CY = person("Ann Åsh", "01"), person("Ben Birch", "02"), person("Cy Cedar", "03")


def entry(bot, members, mark, status="played", **facts):
    played = status == "played"
    version = Version(1, bot, 1, "", {}, "", 0, bot, None, False, None) if played else None
    row = Row(bot, facts.pop("owner", bot), None, status, version=version, members=members, **facts)
    value = None if mark is None else Decimal(mark)
    return row, Mark(row, value, status, [(value, "earned")] * (played and value is not None))


CLASS = [
    entry("ann", (ANN,), "7.5"),
    entry("ben", (BEN,), "10"),
    entry("cy", (CY,), None, "missing"),
]


@pytest.fixture
def fill(tmp_path):
    def fill(content, column=None, *, entries=CLASS, name="export.csv", best=10, **options):
        options.setdefault("by_name", True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return fill_gradebook(
            tmp_path / name, person_results(entries), Decimal(best), column, **options
        )

    return fill


def listed(book, words):
    return [line for heading, lines in book.notes.items() if words in heading for line in lines]


# In each export, «before>after» is a cell that must change.
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Bot (901),Current Score (2026)\n"
    ",,,,,Manual Posting,\n"
    "    Points Possible,,,,,10.00,(read only)\n"
    '"Åsh, Ann",4101,007,ann01,AI 1,«>7.5»,81.50\n'
    '"Birch, Ben",4102,008,ben02,"AI 1 and ""AI"" 2",«>10»,\n'
    '"Cedar, Cy",4103,009,cy03,AI 1,,\n'
    '"Student, Test",4999,,5f2c0e,AI 1,,\n'
)
EXPORTS = {
    "Canvas": CANVAS,
    "Canvas with decimal commas": (
        "\ufeffStudent;ID;SIS Login ID;Section;Bot (901)\r\n    Points Possible;;;;10,00\r\n"
        "Åsh, Ann;4101;ann01;AI;«>7,5»\r\nBirch, Ben;4102;ben02;AI;«>10»"
    ),
    "Moodle's worksheet": (
        '\ufeffIdentifier,"Full name","Email address","Online text",Grade,"Maximum Grade"\n'
        '"Participant 71","Ann Åsh",ann01@example.edu,"One,\r\ntwo",«>"7,5"»,"10,00"\n'
        '"Participant 72","Ben Birch",ben02@example.edu,,«>10»,"10,00"\n'
    ),
    "Moodle's gradebook": (
        '"First name","Last name","Email address","Assignment: Bot (Real)","Course total (Real)"\n'
        "Ann,Åsh,ann01@example.edu,«->7.5»,-\nBen,Birch,BEN02@example.edu,«->10»,55.00\n"
    ),
    "Blackboard": (
        '"Last Name"\t"First Name"\t"Username"\t"Total [Total Pts: up to 10 Score] |54"\t'
        '"Bot [Total Pts: 10 Score] |55"\r\n'
        '"Åsh"\t"Ann"\t"ann01"\t""\t«"Needs Grading">"7.5"»\r\n'
        '"Birch"\t"Ben"\t"ben02"\t""\t«>"10"»\r\n'
    ),
    "Brightspace": (
        "OrgDefinedId,Username,Last Name,First Name,"
        "Bot Points Grade <Numeric MaxPoints:10 Weight:20 Category:Work CategoryWeight:50>,"
        "Calculated Final Grade Numerator,End-of-Line Indicator\r\n"
        "#007,#ann01,Åsh,Ann,«>7.5»,,#\r\n#008,#ben02,Birch,Ben,«>10»,4,#\r\n"
    ),
    "Canvas with split names, in French": (
        "LastName,FirstName,ID,SIS Login ID,Section,Bot (901),Current Score (2026)\n"
        "    Points Possible,,,,,10.00,(lecture seule)\n"
        "Åsh,Ann,4101,,AI,«>7.5»,\nBirch,Ben,4102,,AI,«>10»,\n"
    ),
    "Gradescope": (
        "First Name,Last Name,SID,Email,Total Score,Max Points,Status,1: Autograder (10.0 pts)\n"
        "Ann,Åsh,,ann01@example.edu,«>7.5»,10.0,Ungraded,\n"
        "Ben,Birch,,ben02@example.edu,10.0,10.0,Graded,\n"
    ),
    "Gradescope's course export": (
        "Name,SID,Email,Bot (2),Bot (2) - Max Points,Bot (2) - Submission Time\n"
        "Ann Åsh,,ann01@example.edu,«>7.5»,10.0,\nBen Birch,,ben02@example.edu,«>10»,10.0,\n"
    ),
    "GitHub Classroom": (
        '"assignment_name","github_username","points_awarded","points_available"\n'
        '"bot","gh-ann01",«"0">"7.5"»,"0"\n"bot","GH-ben02",«"0">"10"»,"0"\n'
    ),
    "GitHub Classroom, saved from a spreadsheet": (
        "Github Username,Points Awarded,Points Available\n"
        "gh-ann01,«0.00E+00>7.5»,\ngh-ben02,«0.0>10»,0.0\n"
    ),
    "by hand, with a title and short rows": (
        'The "AI class\r\rName, Room, Mark\rAnn Åsh«>,,7.5»\r\r Ben Birch , "1,2",«  >10»\r'
    ),
}


def sides(export):
    """The export as it comes, and as it should be with its marks."""
    first, *rest = export.replace("»", "«").split("«")
    return [
        first + "".join(text if at % 2 else text.split(">")[side] for at, text in enumerate(rest))
        for side in (0, 1)
    ]


@pytest.mark.parametrize("system", EXPORTS)
def test_only_the_marks_change(fill, system):
    before, after = sides(EXPORTS[system])
    book = fill(before, by_name=system.startswith("by hand"))
    assert book.files == {"gradebook.csv": after.encode()}
    assert book.filled == 2 and book.notes.keys() <= {
        "No mark.",
        "No id in common, so found by name.",
    }
    assert book.column.maximum in (10, None)
    assert fill(after).files == book.files


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("given", [None, "cp1251"])
def test_a_byte_order_mark_decides_and_stays_and_so_does_the_extension(fill, codec, given):
    before, after = (f"\ufeff{text}".encode(codec) for text in sides(EXPORTS["Blackboard"]))
    files = fill(before, name="gc.XLS", encoding=given).files
    assert files == {"gradebook.csv": after, "gradebook.xls": after}


@pytest.mark.parametrize(("codec", "name"), CODE_PAGES.items())
def test_a_code_page_is_never_guessed_and_goes_back_as_it_came(fill, codec, name):
    entries = [*CLASS, entry("own", (Person(name),), "4.5")]
    export = f"Name;Mark\r\nBen Birch;«>10»\r\n{name};«>4,5»\r\n"
    before, after = (text.encode(codec) for text in sides(export))
    with pytest.raises(InvalidInput, match=r'Line 3 reads .*"CSV UTF-8", or give the --encoding'):
        fill(before, entries=entries)
    assert fill(before, entries=entries, encoding=codec).files == {"gradebook.csv": after}


def test_no_other_byte_changes_where_encoding_again_would_change_it(fill):
    """Windows and Python write this letter of cp932 differently."""
    export = b"Name,Mark\n\xfb\xfc,\nBen Birch,%b\x1a"
    assert fill(export % b"", encoding="cp932").files["gradebook.csv"] == export % b"10"
    unmarked = "Name,Mark\nBen Birch,{}\n"
    filled = fill(unmarked.format("").encode("utf-16-le"), encoding="utf-16-le")
    assert filled.files["gradebook.csv"] == unmarked.format(10).encode("utf-16-le")
    with pytest.raises(InvalidInput, match="cannot be written back as utf-16"):
        fill(unmarked.format("").encode("utf-16-le"), encoding="utf-16")


@pytest.mark.parametrize("name", ["cp9999", "base64", "rot13", ""])
def test_what_is_no_encoding_of_text_is_refused(fill, name):
    with pytest.raises(UsageError, match="no encoding"):
        fill("Name,Mark\nBen Birch,\n", encoding=name)


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    st.lists(st.lists(st.text('a,;"\n\r', max_size=4), min_size=3, max_size=3), min_size=1),
    st.integers(0, 2),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_an_edit_finds_the_cell_that_a_csv_reader_does(rows, column, quoting):
    text = io.StringIO(newline="")
    csv.writer(text, quoting=quoting).writerows(rows)
    reader = csv.reader(io.StringIO(text.getvalue(), newline=""))
    starts = [1, *(reader.line_num + 1 for _ in reader)][:-1]
    sheet = Sheet("a.csv", text.getvalue().encode(), Line(0, []), [], ",", "utf-8")
    edited = sheet.with_numbers(column, dict.fromkeys(starts[::2], "1,5")).decode()
    for row in rows[::2]:
        row[column] = "1,5"
    assert list(csv.reader(io.StringIO(edited, newline=""))) == rows


def test_a_workbook_keeps_all_but_those_cells(fill):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("AI & games")
    for row in (["Autumn"], [], ["Email", "Mark", "Twice"], ["ann01@example.edu", "-", "=B4*2"]):
        sheet.append(row)
    sheet.append(["ben02@example.edu", None, "+Well done"])
    sheet["B4"].number_format = "0.00"
    workbook.save(data := io.BytesIO())
    files = fill(data.getvalue(), name="class.xlsx").files
    old, new = zipfile.ZipFile(data), zipfile.ZipFile(io.BytesIO(files["gradebook.xlsx"]))
    assert old.namelist() == new.namelist()
    assert [n for n in old.namelist() if old.read(n) != new.read(n)] == ["xl/worksheets/sheet2.xml"]
    filled = openpyxl.load_workbook(io.BytesIO(files["gradebook.xlsx"]))["AI & games"]
    sheet["B4"], sheet["B5"] = 7.5, 10
    assert list(filled.values) == list(sheet.values)
    assert filled["B4"].number_format == "0.00"
    assert files["gradebook.csv"].endswith(b"ben02@example.edu,10,'+Well done\r\n")
    assert [column_letters(at) for at in (0, 25, 26, 702)] == ["A", "Z", "AA", "AAA"]


TWO = "Student,ID,Section,Quiz (900),Bot (901),Bot (902),Final Score\n"
TWO += "    Points Possible,,,5,10,10,(read only)\n"
TWO += '"Åsh, Ann",4101,AI,4,,,80\n'


def test_an_ambiguous_column_is_a_question(fill):
    with pytest.raises(InvalidInput, match="--column") as question:
        fill(TWO)
    assert str(question.value).endswith("  D   Quiz (900)\n  E   Bot (901)\n  F   Bot (902)")
    for answer in ("bot  (902)", "902", "f"):
        assert fill(TWO, answer).files["gradebook.csv"].endswith(b"4,,7.5,80\n")
    assert listed(fill(TWO, "Quiz"), "another mark") == ["Ann Åsh (4101): 4, not 7.5"]


@pytest.mark.parametrize(
    ("export", "column", "message"),
    [
        (TWO, "Bot", r"more than one column is called .*\n  E .*\n  F "),
        (TWO, "Robot", 'no column is called "Robot"'),
        (TWO, "Final Score", "read-only"),
        (TWO, "ID", "says who each person is"),
        (TWO, "Student", "says who each person is"),
        (
            "Name,Project\nAnn Åsh,\n",
            None,
            r"no column is for the marks.*\n.*\n  B   Project",
        ),
        ("Name,Mark,Mark\nAnn Åsh,,\n", None, "more than one column is for"),
        ("Name,Mark\nZed Yew,\n", None, "No one in export.csv is an entrant"),
        ("Name,Mark\n", None, "No one in export.csv"),
        ("Name,Mark\nAnn Åsh,\nAnn Åsh,\n", None, r"Line 2, Ann Åsh, may be .*\n  Line 3"),
    ],
)
def test_what_cannot_be_filled_in_is_refused(fill, export, column, message):
    with pytest.raises(InvalidInput, match=message):
        fill(export, column)


def test_namesakes_are_told_apart_by_id_and_never_by_name(fill):
    entries = [*CLASS, entry("other", (person("Ann Åsh", "09"),), "2")]
    book = fill("Name,Username,Mark\nAnn Åsh,ann09,\nAnn Åsh,ann01,\n", entries=entries)
    assert book.files["gradebook.csv"].endswith("ann09,2\nAnn Åsh,ann01,7.5\n".encode())
    assert listed(book, "not in the gradebook") == ["Ben Birch (4102): 10"]
    with pytest.raises(InvalidInput, match=r"may be Ann Åsh \(4101\) or Ann Åsh \(4109\)"):
        fill("Name,Mark\nAnn Åsh,\n", entries=entries)
    assert listed(fill("Name,SID,Mark\nBen Birch,77,\n"), "by name") == [
        "Ben Birch (77) as Ben Birch (4102)"
    ]


def test_a_cell_that_holds_something_stays_unless_told(fill):
    export = "Name,Mark\nAnn Åsh,6\nBen Birch,EX\nCy Cedar,3\nDi Dock,\n"
    book = fill(export)
    assert (book.files["gradebook.csv"], listed(book, "another mark")) == (
        export.encode(),
        ["Ann Åsh: 6, not 7.5"],
    )
    assert listed(book, "No mark") == ["Cy Cedar: missing", "Di Dock: no entry"]
    book = fill(export, overwrite=True)
    assert book.files["gradebook.csv"] == export.replace("6", "7.5").encode()
    assert (listed(book, "replaced"), listed(book, "Excused")) == (
        ["Ann Åsh: 6, now 7.5"],
        ["Ben Birch: EX"],
    )


def test_marks_that_do_not_fit_the_column(fill):
    for best in (8, 10):
        book = fill(sides(CANVAS)[0].replace("10.00", "8.00"), best=best)
        assert listed(book, "extra credit") == ["Ben Birch (4102): 10"]
    with pytest.raises(InvalidInput, match=r"Set max = 8 .* Ben Birch"):
        fill(sides(EXPORTS["Moodle's worksheet"])[0].replace("10,00", "8,00"))
    book = fill(sides(EXPORTS["Blackboard"])[0].replace(": 10 Score", ": 1,000 Percentage"))
    scale, unit = (heading for heading in book.notes if "column" in heading)
    assert "is 10, but the column is out of 1000" in scale
    assert "shown as percentage" in unit


def test_which_entry_counts_for_a_person(fill):
    def marks(*entries):
        return [result.value for result in person_results(entries)]

    team, alone = entry("team", (ANN, BEN), "6"), entry("ann", (ANN,), "9")
    assert marks(team, entry("ann", (ANN,), "8", "refused")) == [6, 6]
    assert marks(team, entry("ann", (ANN,), "9", retired=True)) == [6, 6]
    assert marks(alone, entry("second", (ANN,), "4", owner="ann")) == [9]
    assert marks(entry("waiting", (ANN,), None), entry("", (ANN,), "0", "missing")) == [None]
    assert marks(team, alone) == [None, 6]
    with pytest.raises(InvalidInput, match=r"9 with ann and 6 with team\. .*arena retire"):
        fill("Name,Mark\nAnn Åsh,\n", entries=[team, alone])


def test_a_row_with_only_a_name_in_common_is_the_organisers_choice(fill):
    export = "Name,Username,Mark\nAnn Åsh,ann01,«>7.5»\nBen Birch,,{}\n"
    before, after = sides(export.format(""))
    book = fill(before, by_name=False)
    assert (book.files["gradebook.csv"], book.filled) == (after.encode(), 1)
    assert listed(book, "--by-name") == ["Ben Birch: 10, if this is Ben Birch (4102)"]
    assert fill(before).files["gradebook.csv"] == sides(export.format("10"))[1].encode()
    with pytest.raises(InvalidInput, match="--by-name"):
        fill("Name,SID,Mark\nBen Birch,77,\n", by_name=False)


def worksheet(limit='"10,00"', answers=("Tak", "Tak"), state=""):
    """In Polish, of which the arena knows no heading. `state` is that of a marking workflow."""
    head = f"Identyfikator,Imię i nazwisko,Adres,Stan,Ocena,Granica,{'Etap,' * bool(state)}"
    middle = f"{limit},{state}{',' * bool(state)}"
    return (
        f"{head}Można zmienić,Zmiana (praca),Zmiana (ocena),Uwagi\n"
        f"Uczestnik71,Ann Åsh,ann01@example.edu,Oddane,«>{{}}»,{middle}{answers[0]},-,-,\n"
        f"Uczestnik72,Ben Birch,ben02@example.edu,Oddane,«>{{}}»,{middle}{answers[1]},-,-,\n"
    )


@pytest.mark.parametrize("state", ["", "Nie oceniono"])
def test_moodles_worksheet_is_read_by_its_structure(fill, state):
    def check(export, *marks, **options):
        before, after = sides(export.format(*marks))
        book = fill(before, **options)
        assert book.files["gradebook.csv"].decode() == after
        return book

    assert check(worksheet(state=state), '"7,5"', 10).column.maximum == 10
    for maximum in ("8,00", "0,00"):
        with pytest.raises(InvalidInput, match=rf"Set max = {maximum[0]} .* Ben Birch"):
            fill(sides(worksheet(f'"{maximum}"', state=state).format("", ""))[0])
    book = check(worksheet(answers=("Tak", "Nie"), state=state), '"7,5"', "")
    assert (book.filled, listed(book, "would skip")) == (1, ["Ben Birch (ben02@example.edu): 10"])
    unknown = check(worksheet(answers=("Ndiyo", "Hapana"), state=state), '"7,5"', 10)
    assert any("say no in column" in heading for heading in unknown.notes)
    check(worksheet('"5.0\n7.50\n10.0"', state=state), "7.50", "10.0")
    for scale in ('"5\n10"', '"Źle\nDobrze"'):
        with pytest.raises(InvalidInput, match=r"has a scale.* Ann Åsh .*: 7\.5"):
            fill(sides(worksheet(scale, state=state).format("", ""))[0])


@pytest.mark.parametrize("id", ["4,101", "4.101", "4\xa0101"])
def test_an_id_whose_thousands_a_spreadsheet_has_grouped(fill, id):
    assert fill(f"Canvas ID;Mark\n{id};\n", by_name=False).filled == 1
