import pytest

from arena.course.roster import RosterRow, entry_key, read_roster
from arena.errors import ArenaError

PLAIN = 'entry,owner,alias\nann.py,Zoë Ng,Falcon\nben,"Roy, Ben",\n'
ROWS = [RosterRow("ann.py", "Zoë Ng", "Falcon"), RosterRow("ben", "Roy, Ben", None)]
CODE_PAGES = {
    "cp1250": "Łucja Żak",
    "cp1251": "Юлия Щукина",
    "cp1252": "Zoë Åsh",
    "cp1254": "Çağla Şahin",
}


@pytest.fixture
def read(tmp_path):
    def read(text, codec="utf-8", encoding=None):
        (tmp_path / "roster.csv").write_bytes(text.encode(codec))
        return read_roster(tmp_path / "roster.csv", encoding=encoding)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(read, encoding, ending):
    assert read(PLAIN.replace("\n", ending), encoding) == ROWS


@pytest.mark.parametrize(("codec", "name"), CODE_PAGES.items())
def test_a_code_page_is_never_guessed(read, codec, name):
    text = f"Name;Email\r\nJun Ito;a@example.edu\r\n{name};c@example.edu\r\n"
    with pytest.raises(
        ArenaError, match=r'Line 3 reads ".*;c@example.edu".*"CSV UTF-8".*--encoding'
    ):
        read(text, codec)
    for saved in (codec, "utf-8", "utf-16"):
        assert [row.person.name for row in read(text, saved, codec)] == ["Jun Ito", name]


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nENTRY;Owner;Alias (optional)\nann.py;Zoë Ng;Falcon\nben;Roy, Ben\n",
        "Nickname\tStudent\tMark\tFile name\nFalcon\tZoë\xa0Ng \t1,5\tann.py\n\tRoy, Ben\t\tben",
        "Spring contest; final,,\n,,\n\n" + PLAIN + ",,\n\nentry,owner,alias\n",
        "\"Ann's list\n"
        + PLAIN.replace('"Roy, Ben"', "Roy, Ben").replace(",", ";").replace("; ", ", "),
        ',Email,Entry,Owner,Alias\n,a@b,ann.py,Zoë Ng,Falcon,,\n,,ben, "Roy, Ben"\n',
    ],
)
def test_layouts_that_spreadsheets_and_people_save(read, text):
    assert read(text) == ROWS


def test_one_owner_is_one_owner_and_may_have_sent_nothing(read):
    rows = read("owner,entry\nAnn,a\nANN,b\nCy,\nDi,\n")
    assert [row.owner for row in rows] == ["Ann", "Ann", "Cy", "Di"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("entry,owner\n", "no rows"),
        ("Title\nentry;alias\na;b\n", "line 2: there is no owner column"),
        ("a.py,Ann\n", "no entry or owner column"),
        ("entry,owner,Owner\na,b,c\n", "two columns"),
        (PLAIN + "\nANN.zip,Cy,\n", 'line 5: the entry "ANN.zip" is already on line 2'),
        (PLAIN + "cy,Cy,falcon\n", 'line 4: the alias "falcon" is already on line 2'),
        (PLAIN + "cy,,\n", 'line 4: "cy" has no owner'),
        (PLAIN + "cy,Young, Cy,Owl\n", "line 4: there are more cells"),
        (PLAIN + 'cy,"Cy\ndi,Di\n', "line 4: .*quotes"),
        ("PK\x03\x04", "Save it as"),
    ],
)
def test_refusals_name_the_line(read, text, cause):
    with pytest.raises(ArenaError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("cell", "upload", "matches"),
    [
        ("ann", "up/ANN.ZIP", True),
        ("Ann.py", "ann", True),
        ("zoë", "zoe\u0308.py", True),
        ("uploads\\ann\\", "ann", True),
        ("ann.v2", "ann.v2.zip", True),
        ("ann", "ann.v2", False),
        ("ann", "anna.py", False),
    ],
)
def test_rows_match_uploads(cell, upload, matches):
    assert (entry_key(cell) == entry_key(upload)) is matches


JUN = "Jun Itō"


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (
            "Student,ID,SIS Login ID,Section,Bot (901)\n,,,,Manual Posting\n"
            '    Points Possible,,,,10.00\n"Itō, Jun",11.0,JIto,AI,\n',
            {"canvas": "11", "login": "jito"},
        ),
        (
            "LastName,FirstName,ID,SIS Login ID,Section,Bot (901)\n    Points Possible,,,,,20.00\n"
            f"Itō,Jun,11,jito,AI,\nStudent,Test,99,{'5f2c0e1a' * 5},AI,\n",
            {"canvas": "11", "login": "jito"},
        ),
        (
            "OrgDefinedId,Username,Last Name,First Name,Email,End-of-Line Indicator\n"
            "#007,#jito,Itō,Jun,,#\n",
            {"sid": "007", "login": "jito"},
        ),
        (
            "Grade,Identifier,Full name\n,Participant 71,Jun Itō\n1,Total,\n",
            {"moodle": "71"},
        ),
        (
            "ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung\n"
            "Teilnehmer/in71;Jun Itō;j@example.edu;;;10,00\n",
            {"moodle": "71", "email": "j@example.edu"},
        ),
        (
            "Username,First Name,Last Name,Student ID,Last Access,Availability\n"
            "student17,Jun,Itō,007,,Yes\n",
            {"login": "student17", "sid": "007"},
        ),
        (
            "First Name,Last Name,SID,Email,Total Score,Status,Submission ID,Submission Time\n"
            "Jun,Itō,,j@example.edu,,Missing,,\n",
            {"email": "j@example.edu"},
        ),
    ],
)
def test_each_systems_export(read, text, ids):
    (row,) = read(text, "utf-16")
    assert (row.entry, row.person.name, dict(row.person.ids)) == ("", JUN, ids)


def test_a_workbook_is_read_as_its_csv_would_be(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Notes"])
    page = book.create_sheet("Class")
    for row in (["Autumn"], [], ["STUDENT", "ID", "Section"], ["Itō, Jun", 11, "AI"]):
        page.append(row)
    book.save(tmp_path / "roster.xlsx")
    (row,) = read_roster(tmp_path / "roster.xlsx")
    assert (row.person.name, row.person.ids) == (JUN, {("canvas", "11")})
    assert row.person.columns["Section"] == "AI"


def test_an_id_that_a_spreadsheet_rounded_is_refused(read):
    with pytest.raises(ArenaError, match=r"line 2: .*1\.23E\+11"):
        read("Name,SID\nJun,1.23E+11\n")


@pytest.mark.parametrize("name", [JUN, ""])
def test_a_worksheet_needs_no_known_heading(read, name):
    """With no name, the marking is anonymous."""
    when = "čtvrtek, 1. října 2026, 09.30"
    (row,) = read(
        f"Identifikátor;{'Celý název;' * bool(name)}Stav;Známka;Nejvýše;Lze měnit;Práce;Známky\n"
        f"Ucastnik71;{name}{';' * bool(name)}Odevzdáno;;10,00;Ano;{when};-\n"
    )
    assert (row.person.name, row.person.ids, row.submitted) == (name, {("moodle", "71")}, when)


@pytest.mark.parametrize("last", ["Total,8203", "```", "---,---"])
def test_a_last_row_that_is_nobody(read, last):
    assert [row.person.name for row in read(f"Name,SID\nJun,4101\n{last}\n")] == ["Jun"]
