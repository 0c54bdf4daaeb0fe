"""Each system's download, as it comes."""

import os
import tracemalloc
import zipfile

import pytest

from arena.bots import tree
from arena.errors import ArenaError, InvalidInput
from arena.model.snapshot import MAX_BYTES, MEGABYTE
from tests.course.course import CANVAS_ROSTER, NEW, code, gradescope, receipt, states, write, zipped

SAME = "unchanged", 1
WITH_HELPER = "import helper\n" + code()


UUID = "3f0c1b0e-6a52-4f1c-9d0b-2b7c5e8a91ad"
ATTEMPT = "HW 1_j_ito_attempt_2026-10-0"
# In each, the first owner sends a bot and its helper.
DOWNLOADS = {
    "Canvas": (
        ["itojun (11)", "oseikofi (12)"],
        {
            "itojun_LATE_11_501_bot-2.py": WITH_HELPER,
            "itojun_LATE_11_502_helper-1.py": "",
            "oseikofi_12_503_my_bot_2_3_final.zip": zipped({"mine/bot.py": code()}),
            "vidalluz_13_text.html": "<p>Sorry.</p>",
        },
    ),
    "Moodle": (
        ["Jun Itō (71)", "Kofi Osei (72)"],
        {
            "Jun Ito\u0304_71_assignsubmission_file/bot.py": WITH_HELPER,
            "Jun Ito\u0304_71_assignsubmission_file/helper.py": "",
            "Jun Ito\u0304_71_assignsubmission_onlinetext/onlinetext.html": "Hello",
            "Kofi Osei_72_assignsubmission_file_/work.ZIP": zipped({"bot.py": code()}),
            "Kofi Osei_72_assignsubmission_file_/report.pdf": "%PDF",
        },
    ),
    "Moodle, without folders": (
        ["Jun Ito (71)", "Kofi Osei (72)"],
        {
            "Jun Ito_71_assignsubmission_file_bot.py": WITH_HELPER,
            "Jun Ito_71_assignsubmission_file_helper.py": "",
            "Kofi Osei_72_assignsubmission_file_agent.py": code(),
        },
    ),
    "Blackboard": (
        ["Jun Ito (j_ito)", "kosei"],
        {
            f"{ATTEMPT}1-09-00-00.txt": receipt("Jun Ito", "j_ito"),
            f"{ATTEMPT}1-09-00-00_old.py": "1 / 0",
            f"{ATTEMPT}2-09-00-00.txt": receipt("Jun Ito", "j_ito")
            + f"Files:\n\tOriginal filename: helper.py \n\tFilename: {ATTEMPT}2-09-00-00_h.py \n",
            f"{ATTEMPT}2-09-00-00_bot.py": WITH_HELPER,
            f"{ATTEMPT}2-09-00-00_h.py": "",
            "HW 1_kosei_Versuch_2026-10-02-10-00-00_bot.py": code(),
        },
    ),
    "Canvas, after many uploads": (
        ["team_1 (4711)", "2 (4713)"],
        {
            f"team_1_4711_90501_bot-{UUID}.py": WITH_HELPER,
            f"team_1_4711_90502_helper-{UUID}.py": "",
            "2_4713_90503_bot.py": code(),
            "team_3_4715_text.html": "<p>Sorry.</p>",
        },
    ),
    "Brightspace": (
        ["Jun Ito (11)", "Kofi Osei-Tutu (12)"],
        {
            "11-55 - Jun Ito - Oct 9, 2026 900 AM/old.py": "1 / 0",
            "11-55 - Jun Ito - Oct 10, 2026 1159 PM/bot.py": WITH_HELPER,
            "11-55 - Jun Ito - Oct 10, 2026 1159 PM/helper.py": "",
            "11-55 - Jun Ito - Oct 10, 2026 1205 AM/bot.py": "1 / 0",
            "11-55 - Jun Ito - Oct 11, 2026 100 PM/report.pdf": "%PDF",
            "12-55 - Osei-Tutu, Kofi - Oct 9, 2026 900 AM/bot.py": code(),
            "index.html": "<html>",
        },
    ),
    "Brightspace, without folders": (
        ["Jun Ito (11)", "Kofi Osei (12)"],
        {
            "11-55 - jito01 Jun Ito - Oct 10, 2026 1159 PM - bot.py": WITH_HELPER,
            "11-55 - jito01 Jun Ito - Oct 10, 2026 1159 PM - helper.py": "",
            "12-55 - Kofi Osei 101234567- 9 October 2026 2359 - my bot - final.py": code(),
        },
    ),
    "Gradescope": (
        ["Jun (jun@example.edu)", "Kofi + Luz"],
        gradescope(s1=("jun", WITH_HELPER), s2=("kofi luz", code()))
        | {"assignment_5_export/submission_1/helper.py": ""},
    ),
    "GitHub Classroom": (
        ["j-ito", "kosei"],
        {
            "hw-1-submissions/hw-1-j-ito/bot.py": WITH_HELPER,
            "hw-1-submissions/hw-1-j-ito/helper.py": "",
            "hw-1-submissions/hw-1-j-ito/.git/HEAD": "ref",
            "hw-1-submissions/hw-1-kosei/src/bot.py": code(),
        },
    ),
}


@pytest.mark.parametrize("system", DOWNLOADS)
def test_a_download_is_the_same_as_a_zip_a_folder_or_a_folder_with_the_zip(course, system):
    owners, files = DOWNLOADS[system]
    first = course.take(files, as_zip=True)
    assert f"a {system.partition(',')[0]} download" in course.remarks
    assert states(first) == dict.fromkeys(owners, NEW)
    assert course.files(first[owners[0]]) == {"bot.py": WITH_HELPER, "helper.py": ""}
    litter = {"__MACOSX/._x": "", ".DS_Store": ""}
    for again in (files | litter, {"submissions.zip": zipped(files)}):
        rows = course.take(again)
        assert states(rows) == dict.fromkeys(owners, SAME)
        assert [row.alias for row in rows.values()] == [row.alias for row in first.values()]
    assert len(course.arena.uploads()) == 2


@pytest.mark.parametrize(
    "files",
    [
        {"ann_2026_10_bot.py": code(), "ben_2026_10_bot.py": code()},
        {"ann/bot.py": code(), "ann/net_1_2_final.npy": ""},
        {"team-a/bot.py": code(), "team-b/bot.py": code()},
        {"submission_1/bot.py": code()},
    ],
)
def test_ordinary_names_are_no_layout(course, files):
    rows = course.take(files)
    assert {(row.status, row.owner) for row in rows.values()} == {("new", None)}
    assert rows.keys() == {name.partition("/")[0] for name in files}


def test_a_pattern_covers_another_system(course):
    course.set("pattern = '(?P<id>[0-9]+)/try(?P<attempt>[0-9]+)'")
    files = {"7/try9/bot.py": "1 / 0", "7/try10/bot.py": code(), "8/try1/bot.py": code()}
    assert states(course.take(files, as_zip=True)) == {"7": NEW, "8": NEW}
    assert "your pattern" in course.remarks
    with pytest.raises(InvalidInput, match=r"fits the pattern .* It holds: ann\.py"):
        course.take({"ann.py": code()})


def test_one_bad_entry_stops_no_other(course, tmp_path):
    bomb = zipped({"bot.py": code(), "zeros": bytes(MAX_BYTES + 1)})
    bad = {
        "bot.zip": (b"PK\x03\x04", "damaged"),
        "bomb.zip": (bomb, "the limit of 64 MB"),
        "out.zip": (zipped({"../bot.py": code()}), "outside"),
        "bot.py": ("", "is empty"),
        "bot.ipynb": ("{}", "notebook"),
        "rotten.py": (code("intact"), "Download it again"),
    }
    files = {f"p{n}_{n}_50{n}_{name}": bad[name][0] for n, name in enumerate(bad)}
    whole = zipped(files | {"good_9_509_bot.py": code()}, zipfile.ZIP_STORED)
    (tmp_path / "all.zip").write_bytes(whole.replace(b"intact", b"broken"))
    tracemalloc.start()
    try:
        rows = course.take_path(tmp_path / "all.zip")
        assert tracemalloc.get_traced_memory()[1] < 32 * MEGABYTE
    finally:
        tracemalloc.stop()
    assert rows.pop("good (9)").status == "new"
    for row, (_, cause) in zip(rows.values(), bad.values(), strict=True):
        assert row.status == "refused"
        assert cause in row.reason


def test_the_limits_are_for_each_entry(course, monkeypatch):
    monkeypatch.setattr(tree, "MAX_BYTES", MEGABYTE)
    data = bytes(MEGABYTE // 2 + 1)
    files = {f"p{n}_{n}_50{n}_bot.py": code() for n in (1, 2)}
    files |= {f"p{n}_{n}_60{n}_weights.bin": data for n in (1, 2)}
    assert states(course.take(files, as_zip=True)) == {"p1 (1)": NEW, "p2 (2)": NEW}


def test_no_link_leads_to_a_classmates_files(course, tmp_path):
    theirs, own = (tmp_path / "all" / f"A {n}_{n}_assignsubmission_file" for n in (1, 2))
    for folder in (theirs, own):
        folder.mkdir(parents=True)
    (theirs / "bot.py").write_text(code())
    (own / "bot.py").symlink_to(theirs / "bot.py")
    assert "leads outside" in course.take_path(tmp_path / "all")["A 2 (2)"].reason


def test_a_name_that_is_not_utf8_is_not_guessed(course):
    name = os.fsdecode(b"Zo\xeb Ng_71_assignsubmission_file/bot.py")
    assert states(course.take({name: code()})) == {"Zo%EB Ng (71)": NEW}


def test_a_cut_download_is_refused_whole(course, tmp_path):
    (tmp_path / "all.zip").write_bytes(zipped({"itojun_11_501_bot.py": code()})[:-30])
    with pytest.raises(InvalidInput, match="Download it again"):
        course.take_path(tmp_path / "all.zip")


def test_an_older_download_displaces_nothing(course):
    older = {"itojun_11_501_bot.py": code(1)}
    course.take(older)
    assert states(course.take({"itojun_11_601_bot-1.py": code(2)})) == {
        "itojun (11)": ("updated", 2)
    }
    assert states(course.take(older)) == {"itojun (11)": ("kept", 2)}


def test_the_worksheets_times_put_moodles_downloads_in_order(course):
    course.set('timezone = "UTC"')
    head = "Identifier,Full name,Last modified (submission)\nParticipant 71,Jun Ito,"

    def take(mark, day):
        roster = f'{head}"Thursday, {day} October 2026, 9:30 AM"'
        rows = course.take({"Jun Ito_71_assignsubmission_file/bot.py": code(mark)}, roster)
        return states(rows)["Jun Ito (71)"]

    steps = [take("a", 1), take("b", 8), take("a", 1), take("a", 15)]
    assert steps == [NEW, ("updated", 2), ("kept", 2), ("restored", 1)]


@pytest.mark.parametrize(
    ("roster", "files", "owner"),
    [
        (CANVAS_ROSTER, {"itojun_11_501_bot.py": code()}, "Jun Ito (11)"),
        (CANVAS_ROSTER, gradescope(s1=("jito", code())), "Jun Ito (11)"),
        (CANVAS_ROSTER, {"JITO.py": code()}, "Jun Ito (11)"),
        (
            "Last Name\tFirst Name\tUsername\tStudent ID\tHW 1 [Total Pts: 10 Score] |77\n"
            "Ito\tJun\tj_ito\t001\t\n",
            {f"{ATTEMPT}1-09-00-00_bot.py": code()},
            "Jun Ito (j_ito)",
        ),
        (
            "identifier,github_username,github_id,name\ns1,J-Ito,5,Jun Ito\ns2,ko,6,\ns3,,,\n",
            {"hw-J-Ito/bot.py": code(), "hw-ko/README.md": ""},
            "Jun Ito (j-ito)",
        ),
    ],
)
def test_an_export_is_the_roster(course, roster, files, owner):
    files = {key: text.replace("Jito", "Jun Ito") for key, text in files.items()}
    row = course.take(files, roster)[owner]
    assert (row.status, row.on_roster) == ("new", True)


def test_an_older_download_that_was_never_imported_displaces_nothing(course):
    def take(day):
        roster = f"entry,owner,submitted\nann,Ann,2026-10-0{day}T09:00:00Z"
        return states(course.take({"ann.py": code(day)}, roster))["Ann"]

    assert [take(2), take(1), take(3)] == [NEW, ("kept", 1), ("updated", 2)]


def test_a_plain_folder_is_the_same_as_its_zip(course):
    files = {
        "ann.py": code(1),
        "ann.pdf": "%PDF",
        "ben/main.py": code(2),
        "cy.zip": zipped({"mine/bot.py": code(3)}),
        "dan/work.zip": zipped({"bot.py": code(4)}),
    }
    names = "ann.py", "ben", "cy.zip", "dan"
    assert states(course.take(files)) == dict.fromkeys(names, NEW)
    for again in (files, {f"all/{name}": content for name, content in files.items()}):
        assert states(course.take(again, as_zip=True)) == dict.fromkeys(names, SAME)


def test_a_covering_letter_is_no_entry_with_an_export_either(course):
    rows = course.take({"jito.py": code(), "jito.pdf": "%PDF"}, CANVAS_ROSTER)
    assert [row.entry for row in rows.values() if row.entry] == ["jito.py"]


@pytest.mark.parametrize(("name", "cause"), [("a.py", "is a file, not a"), ("b", "does not exist")])
def test_what_is_no_download_is_refused(course, name, cause):
    with pytest.raises(ArenaError, match=cause):
        course.take_path(write(course.folder, {"a.py": code()}) / name)


def test_metadata_without_submitters_refuses_that_entry_alone(course):
    files = gradescope(s1=("jun", code()), s2=("", code()))
    rows = course.take(files)
    assert rows["Jun (jun@example.edu)"].status == "new"
    assert "does not say who sent it" in rows["submission_2"].reason


def test_canvas_numbers_a_file_before_all_its_extensions(course):
    names = "weights-1.json.gz", f"table-{UUID}.npy", "layer-1.npy", "layer-2.npy", "bot-7.v2.py"
    files = {f"itojun_11_50{n}_{name}": code() for n, name in enumerate(names)}
    kept = course.files(course.take(files)["itojun (11)"])
    assert kept.keys() == {"weights.json.gz", "table.npy", *names[2:4], "bot.v2.py"}


def test_a_number_may_end_a_canvas_groups_name_or_start_a_files(course):
    roster = "name,canvas_user_id,login_id,group_name\n"
    roster += "Jun Ito,11,jito,Team_2026\nKofi Osei,12,kosei,Team_2026\nLuz Vidal,13,lvidal,\n"
    files = {"team_2026_12_501_bot.py": code(), "vidalluz_13_502_20261005_bot.py": code()}
    rows = course.take(files | {"wuli_4714_90503_101234567_bot.py": code()}, roster)
    assert {owner: list(course.files(row)) for owner, row in rows.items()} == {
        "Team_2026": ["bot.py"],
        "Luz Vidal (13)": ["20261005_bot.py"],
        "wuli (4714)": ["101234567_bot.py"],
    }
    assert course.members("kosei") == ["Jun Ito", "Kofi Osei"]


def test_brightspaces_names_are_found_in_its_export(course):
    roster = (
        "OrgDefinedId,Username,Last Name,First Name,Group,End-of-Line Indicator\n"
        "#100001,#sl1,Lee,Sam,,#\n#100002,#slee,Lee,Sam,,#\n#100003,#jito,Ito,Jun,,#\n"
        "#100004,#kosei,Osei,Kofi,Owls,#\n#100005,#lvidal,Vidal,Luz,Owls,#\n"
    )
    senders = {
        "Sam Lee (sl1)": "Lee Sam 100001",
        "Sam Lee (slee)": "slee Sam Lee",
        "Jun Ito (jito)": "Ito Jun",
        "Owls": "Owls - Luz Vidal",
    }
    files = {
        f"{n}-55 - {name} - Oct 9, 2026 900 AM/bot.py": code(owner)
        for n, (owner, name) in enumerate(senders.items(), 1)
    }
    rows = course.take(files, roster)
    assert {owner: course.files(row)["bot.py"] for owner, row in rows.items()} == {
        owner: code(owner) for owner in senders
    }


@pytest.mark.parametrize(
    ("pattern", "older", "newer", "cause"),
    [
        (r"(?P<id>\d)_.+", "7_9 Oct/bot.py", "7_10 Oct/agent.py", "Nothing says which"),
        (r"(?P<id>\d)_\w_(?P<file>.+)", "7_b_bot.py", "7_a_bot.py", "Nothing says which"),
        (r"(?P<id>\d)_(?P<attempt>.+)", "7_1/bot.py", "7_final/bot.py", "not a number"),
        (r"(?P<id>\d)_(?P<time>.+)", "7_2026-10-01-09-00-00/bot.py", "7_today/bot.py", "today"),
    ],
)
def test_attempts_with_no_order_are_refused(course, pattern, older, newer, cause):
    course.set(f"pattern = '{pattern}'")
    (row,) = course.take({older: code(1), newer: code(2)}).values()
    assert (row.status, row.owner, cause in row.reason) == ("refused", "7", True)
