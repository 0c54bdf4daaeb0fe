from datetime import UTC, date, datetime

import openpyxl
import pytest

from arena.errors import ArenaError
from arena.settings import Schedule
from arena.tournament.lateness import Lateness
from arena.tournament.proposal import TournamentRequest, propose
from tests.course.course import code, gradescope, states, write

DEADLINE = 'deadline = 2026-10-02 23:59:00\ntimezone = "America/New_York"\n'
EXCLUDE = 'late = "exclude"'


def blackboard(*attempts):
    return {f"HW_{who}_attempt_2026-10-{when}_bot.py": code(when) for who, when in attempts}


def test_late_entries_are_marked_and_count_unless_they_are_left_out(course):
    files = blackboard(
        ("jito", "02-23-59-00"),
        ("kosei", "01-09-00-00"),
        ("kosei", "02-23-59-01"),
        ("lvidal", "03-09-00-00"),
    )
    course.set(DEADLINE)
    assert {row.status for row in course.take(files).values()} == {"new"}
    assert [row.late for row in course.arena.uploads()] == [False, True, True]

    course.set(DEADLINE + EXCLUDE)
    for _ in range(2):
        rows = course.take(files)
        assert "01-09-00-00" in course.files(rows["kosei"])["bot.py"]
        assert [row.owner for row in course.arena.bots() if row.owner] == ["jito", "kosei"]

    course.set(DEADLINE)
    rows = course.take(files)
    assert "02-23-59-01" in course.files(rows["kosei"])["bot.py"]
    assert [row.owner for row in course.arena.bots() if row.owner] == ["jito", "kosei", "lvidal"]


def test_a_late_resubmission_leaves_the_version_that_was_on_time(course):
    course.set(DEADLINE + EXCLUDE)
    course.take({"itojun_11_501_bot.py": code(1)})
    rows = course.take({"itojun_LATE_11_601_bot.py": code(2), "ko_LATE_12_602_bot.py": code()})
    assert states(rows) == {"itojun (11)": ("refused", 1), "ko (12)": ("refused", None)}


@pytest.mark.parametrize(("zone", "status"), [("Asia/Tokyo", "refused"), ("UTC", "new")])
def test_a_time_with_a_zone_is_compared_as_that_moment(course, zone, status):
    course.set(f'deadline = 2026-10-01 13:00:00\ntimezone = "{zone}"\n{EXCLUDE}')
    (row,) = course.take(gradescope(s1=("jun", code()))).values()  # At noon in UTC.
    assert row.status == status


def test_gradescopes_time_may_be_a_ruby_object(course):
    course.set("deadline = 2026-10-01T11:59:00Z")
    time = "!ruby/object:ActiveSupport::TimeWithZone\n    utc: &3 {} Z\n    zone: *2\n    time: *3"
    files = {
        name: text.replace("2026-10-01 12:00:00.5 Z", time.format("2026-10-01 12:00:00.123456000"))
        for name, text in gradescope(s1=("jun", code())).items()
    }
    course.take(files)
    assert [(row.status, row.late) for row in course.arena.uploads()] == [("enrolled", True)]


def test_the_roster_has_the_times_that_a_download_lacks(course):
    course.set('deadline = 2020-10-02 23:59:00\ntimezone = "UTC"')
    files = {"Jun Ito_71_assignsubmission_file/bot.py": code()}
    with pytest.raises(ArenaError, match="nothing says when these came: Jun Ito_71"):
        course.take(files)
    assert not course.arena.uploads()
    head = "Identifier,Full name,Last modified (submission)\nParticipant 71,Jun Ito,"
    with pytest.raises(ArenaError, match='"03/10/2020 00:05" is ambiguous'):
        course.take(files, f"{head}03/10/2020 00:05")
    course.take(files, f'{head}"Saturday, 3 October 2020, 12:05 AM"')
    assert [row.late for row in course.arena.uploads()] == [True]


def test_with_no_times_only_the_organiser_or_an_earlier_import_shows_what_was_on_time(course):
    folder = write(course.folder / "handed", {"a.py": code()})
    course.arena.import_(folder, workers=1, rounds=1)
    course.set(f"deadline = {datetime.now(UTC).isoformat()}")
    terms = {"workers": 1, "rounds": 1, "settings": course.folder / "arena.toml"}
    assert course.arena.import_(folder, **terms).entries[0].status == "unchanged"
    write(folder, {"a.py": code("later")})
    with pytest.raises(ArenaError, match=r"these came: a\.py.*--on-time"):
        course.arena.import_(folder, **terms)
    assert course.arena.import_(folder, on_time=True, **terms).entries[0].status == "updated"


@pytest.mark.parametrize(("late", "playing"), [("", []), ('late = "count"', ["jito", "kosei"])])
def test_a_late_import_fares_as_a_late_live_upload_does(course, late, playing):
    course.set(DEADLINE + late)
    course.take(blackboard(("kosei", "03-09-00-00")), "login\njito\nkosei\n")
    course.hand_in("jito", code(), datetime(2026, 10, 3, 13, tzinfo=UTC))
    with course.space() as space:
        request = TournamentRequest(space.config(), (), Schedule(), "seed", False, None, True)
        assert [each.owner for each in propose(space, request).versions if each.owner] == playing


def test_no_time_zone_is_assumed(course):
    course.set("deadline = 2026-10-02T23:59:00Z")
    with pytest.raises(ArenaError, match="time zone"):
        course.take(blackboard(("jito", "02-23-00-00")))
    assert not course.arena.uploads()


def test_an_unclear_time_stops_the_import_before_anything_changes(course):
    course.set(DEADLINE + EXCLUDE)
    files = {f"e{n}.py": code(n) for n in range(4)}
    times = ["2026-10-03 8:30", "2026/10/03 08:30", "03.10.2026 08:30", "10/3/2026 8:30"]
    roster = "entry,owner,submitted\n" + "".join(f"e{n}.py,P{n},{t}\n" for n, t in enumerate(times))
    with pytest.raises(ArenaError, match=r"line 5: .* may be 10 March 2026 or 3 October 2026"):
        course.take(files, roster)
    assert not course.arena.uploads()
    rows = course.take(files, roster + ",P4,9/28/2026 8:30")
    assert [rows[f"P{n}"].status for n in range(4)] == ["refused"] * 4


def test_a_workbooks_cells_are_times_and_a_date_alone_is_none(course, tmp_path):
    def take(deadline):
        book = openpyxl.Workbook()
        book.active.append(["entry", "owner", "submitted", "deadline"])
        book.active.append(["a.py", "Ann", datetime(2026, 10, 3), None])
        book.active.append(["b.py", "Ben", datetime(2026, 10, 3, 8, 30), deadline])
        book.save(tmp_path / "roster.xlsx")
        return course.arena.import_(folder, roster=tmp_path / "roster.xlsx", workers=1, rounds=1)

    (folder := tmp_path / "handed").mkdir()
    for name in "ab":
        (folder / f"{name}.py").write_text(code(name))
    course.set(DEADLINE + EXCLUDE)
    with pytest.raises(ArenaError, match='"2026-10-03" is not a date with a time of day'):
        take(date(2026, 10, 3))
    assert [row.status for row in take(datetime(2026, 10, 3, 9)).entries] == ["refused", "new"]


def test_own_deadlines_hold_for_a_whole_team_and_do_not_spoil_the_next_week(course):
    course.set(DEADLINE)
    head = "login,team,deadline\n"
    roster = "jito,A,2026-10-04 12:00\nkosei,A,\nlvidal,,2026-10-01 12:00\nmo,,\n"
    files = blackboard(("kosei", "04-11-00-00"), ("lvidal", "02-11-00-00"), ("mo", "04-11-00-00"))
    course.take(files, head + roster)
    late = {row.owner: row.late for row in course.arena.uploads()}
    assert late == {"A": False, "lvidal": True, "mo": True}

    course.set(DEADLINE.replace("10-02", "10-09"))
    course.take(blackboard(("kosei", "08-11-00-00"), ("lvidal", "08-12-00-00")))
    assert [row.late for row in course.arena.uploads()][3:] == [False, False]


def test_an_extension_is_not_overruled_by_a_download_that_has_no_times(course):
    course.set(DEADLINE + EXCLUDE)
    files = {"itojun_LATE_11_601_bot.py": code()}
    roster = "Student,ID,Section,deadline,submitted\nJun Ito,11,A,2026-10-04 12:00,"
    with pytest.raises(ArenaError, match="has an extension"):
        course.take(files, roster)
    assert [row.status for row in course.take(files, roster + "2026-10-03 9:00").values()] == [
        "new"
    ]


ENGLISH = (
    "Identifier,Full name,Status,Due date,Grade,Maximum grade,Last modified (submission)\n"
    'Participant 71,Jun Ito,"Submitted - Extension granted until: {9}","{2}",,20,"{7}"\n'
    'Participant 72,Kofi Osei,Submitted for grading,"{9}",,20,"{7}"\n'
    'Participant 73,Lu Vidal,Draft (not submitted),"{2}",,20,"{1}"\n'
    'Participant 74,Mo Li,Submitted for grading - 5 days late,"{2}",,20,"{7}"\n'
)
GERMAN = (
    "ID,Vollständiger Name,Stand,Abgabebeginn,Fällig,Letzte Abgabe,Bewertung,Bestwertung,"
    "Bewertung kann geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)\n"
    'Teilnehmer/in71,Jun Ito,"Abgegeben - Möglich bis: {9}",,"{2}","{9}",,"20,00",Ja,"{7}",-\n'
    'Teilnehmer/in72,Kofi Osei,Abgegeben,,"{9}","{9}",,"20,00",Ja,"{7}",-\n'
    'Teilnehmer/in73,Lu Vidal,Entwurf (nicht abgegeben),,"{2}","{9}",,"20,00",Ja,"{1}",-\n'
    'Teilnehmer/in74,Mo Li,Abgegeben - 5 Tage zu spät,,"{2}","{9}",,"20,00",Ja,"{7}",-\n'
)
JAPANESE = (
    "ID,氏名,ステータス,評点,最大評点,評定は変更可能です,最終更新日時 (提出),最終更新日時 (評定)\n"
    "参加者71,Jun Ito,評定のため提出 - 次の日時まで延長が許可されました: {9},,20.00,はい,{7},-\n"
    "参加者72,Kofi Osei,評定のため提出,,20.00,はい,{2},-\n"
    "参加者73,Lu Vidal,下書き (未提出),,20.00,はい,{1},-\n"
    "参加者74,Mo Li,評定のため提出 - 5 日 遅く提出,,20.00,はい,{7},-\n"
)


@pytest.mark.parametrize(
    ("worksheet", "form"),
    [
        (ENGLISH, "Friday, {} October 2026, 11:59 PM"),
        (GERMAN, "Freitag, {}. Oktober 2026, 23:59"),
        (JAPANESE, "2026年 10月 {}日(金曜日) 23:59"),
    ],
    ids=["en", "de", "ja"],
)
def test_moodles_extensions_due_dates_and_drafts(course, worksheet, form):
    course.set(DEADLINE + EXCLUDE)
    people = "Jun Ito_71", "Kofi Osei_72", "Lu Vidal_73", "Mo Li_74"
    files = {f"{who}_assignsubmission_file/bot.py": code(who) for who in people}
    rows = course.take(files, worksheet.format(*map(form.format, range(10)))).values()
    assert [row.status for row in rows] == ["new", "new", "new", "refused"]
    assert ["a draft" in " ".join(row.notes) for row in rows] == [False, False, True, False]


def test_a_tournament_applies_the_deadline_again(course):
    course.set(DEADLINE.replace("10-02", "10-09") + EXCLUDE)
    course.take(blackboard(("jito", "01-09-00-00")))
    course.take(blackboard(("jito", "03-09-00-00"), ("kosei", "03-10-00-00")))
    course.set(DEADLINE + EXCLUDE)
    with course.space() as space:
        request = TournamentRequest(space.config(), (), Schedule(), "seed", False, None, True)
        field = propose(space, request).versions
    assert [each.label for each in field if each.owner] == ["jito@1"]
    assert [row.late for row in course.arena.uploads()] == [False, True, True]


def test_a_fix_by_hand_plays_in_place_of_a_later_upload_that_is_late(course):
    course.set(DEADLINE.replace("10-02", "10-09") + EXCLUDE)
    course.take(blackboard(("jito", "01-09-00-00")))
    fix = write(course.folder, {"fix.py": code("fix")}) / "fix.py"
    course.arena.submit(fix, name="jito", owner="jito", no_check=True)
    assert states(course.take(blackboard(("jito", "03-09-00-00")))) == {"jito": ("updated", 3)}
    course.set(DEADLINE + EXCLUDE)
    with course.space() as space:
        store = space.home.store
        rule = Lateness(store, space.settings.entries, "startups")
        assert rule.playing(store.bots.resolve("jito")).number == 2


def test_a_heading_may_name_its_columns_zone(course):
    course.set(DEADLINE)
    course.take({"a.py": code()}, "entry,owner,Submitted (UTC)\na.py,Ann,2026-10-03 03:00")
    assert [row.late for row in course.arena.uploads()] == [False]


def test_a_bot_that_is_taken_out_for_lateness_is_not_said_to_play_on(course):
    files = blackboard(("jito", "03-09-00-00"))
    course.take(files)
    course.set(DEADLINE + EXCLUDE)
    for _ in range(2):
        assert states(course.take(files)) == {"jito": ("refused", None)}


def test_a_blank_among_times_never_counts_as_on_time(course):
    course.set('deadline = 2020-10-02 23:59:00\ntimezone = "UTC"')
    files = {f"{x}_assignsubmission_file/bot.py": code(x) for x in ("Jun Ito_71", "Mo Li_72")}
    roster = "Name,Email,submitted\nLu,lu@x.edu,\nJun Ito,j@x.edu,2020-10-03 8:00\nMo Li,m@x.edu,"
    with pytest.raises(ArenaError, match="line 4 has no time"):
        course.take(files, roster)
    assert not course.arena.uploads()
    course.take(files, roster + "2020-10-01 8:00")
    late = {row.owner: row.late for row in course.arena.uploads() if row.status == "enrolled"}
    assert late == {"Jun Ito (j@x.edu)": True, "Mo Li (m@x.edu)": False}


def test_the_hour_that_comes_twice_is_refused_where_it_matters(course):
    zone, files = 'timezone = "Europe/Berlin"\n', blackboard(("jito", "25-02-15-00"))
    course.set(zone + "deadline = 2026-10-25 02:30:00")
    with pytest.raises(ArenaError, match=r"as 2026-10-25 02:30:00\+02:00 or as .*\+01:00"):
        course.take(files)
    course.set(zone + "deadline = 2026-10-25 02:30:00+02:00")
    roster = "entry,owner,submitted\na.py,Ann,2026-10-25 02:15"
    for given in ((files,), ({"a.py": code()}, roster)):
        with pytest.raises(ArenaError, match="the clocks change in that hour"):
            course.take(*given)
    course.set(zone + "deadline = 2026-10-25 03:00:00")
    course.take(files)
    assert [row.late for row in course.arena.uploads()] == [False]
