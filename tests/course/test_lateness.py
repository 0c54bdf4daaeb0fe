import pytest

from arena.errors import ArenaError
from tests.course.course import code, gradescope, states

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
    course.take(files)
    assert "nothing says when 1 entry came" in course.remarks
    head = "Identifier,Full name,Last modified (submission)\nParticipant 71,Jun Ito,"
    course.take(files, f"{head}03/10/2020 00:05")
    assert '"03/10/2020 00:05"' in course.remarks
    course.take(files, f'{head}"Saturday, 3 October 2020, 12:05 AM"')
    assert [row.late for row in course.arena.uploads()] == [True]


def test_no_time_zone_is_assumed(course):
    course.set("deadline = 2026-10-02T23:59:00Z")
    with pytest.raises(ArenaError, match="time zone"):
        course.take(blackboard(("jito", "02-23-00-00")))
    assert not course.arena.uploads()
