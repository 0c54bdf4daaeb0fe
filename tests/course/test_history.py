"""No import takes a bot back to older code, or undoes a fix, unless it is meant to."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from arena.errors import NotFound
from tests.course.course import Course, code, gradescope, write

# Each gives one person's download of a week.
UNTIMED = {
    "moodle": lambda week, text: {"Jun Ito_71_assignsubmission_file/bot.py": text},
    "plain": lambda week, text: {"jito.py": text},
    "classroom": lambda week, text: {"hw-submissions/hw-jito/bot.py": text},
}
TIMED = {
    "canvas": lambda week, text: {f"itojun_11_{week}01_bot.py": text},
    "blackboard": lambda week, text: {f"HW_jito_attempt_2026-10-0{week}-09-00-00_bot.py": text},
    "brightspace": lambda week, text: {f"11-55 - Jun Ito - Oct {week}, 2026 900 AM/bot.py": text},
    "gradescope": lambda week, text: gradescope(**{f"s{week}": ("jun", text)}),
}
LAYOUTS = UNTIMED | TIMED


def take(course, layout, week, text):
    (row,) = course.take(LAYOUTS[layout](week, text)).values()
    return row


def fix(course, row, text):
    path = write(course.folder, {"fix.py": text}) / "fix.py"
    return course.arena.submit(path, name=row.bot, owner=row.owner, no_check=True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_older_downloads_undo_neither_newer_code_nor_a_fix(course, layout):
    def steps(*weeks):
        rows = [take(course, layout, week, code(week)) for week in weeks]
        return [(row.status, row.version) for row in rows], rows[-1]

    found, row = steps(1, 2, 1, 2, 1)
    assert found == [("new", 1), ("updated", 2), ("kept", 2), ("unchanged", 2), ("kept", 2)]
    assert f"--restore {row.bot}" in row.notes[-1]
    fix(course, row, code("fixed"))
    found, row = steps(2, 1, 2, 3)
    assert found == [("unchanged", 3), ("kept", 3), ("unchanged", 3), ("updated", 4)]
    assert "submitted by hand" in " ".join(row.notes)


@pytest.mark.parametrize("layout", TIMED)
def test_earlier_code_that_is_handed_in_again_plays(course, layout):
    weeks = enumerate("abab", start=1)
    assert [take(course, layout, week, code(mark)).version for week, mark in weeks] == [1, 2, 1, 2]


@pytest.mark.parametrize("layout", ["moodle", "canvas"])
def test_the_organiser_can_take_one_bot_back(course, layout):
    take(course, layout, 1, code(1))
    course.restore = [take(course, layout, 2, code(2)).bot.upper()]
    assert take(course, layout, 1, code(1)).status == "restored"
    course.restore = ["nobody"]
    with pytest.raises(NotFound, match="nobody"):
        take(course, layout, 1, code(1))


@pytest.mark.parametrize("is_fixed", [False, True])
def test_an_upload_that_was_refused_gets_no_second_chance_over_what_came_since(
    course, pool, is_fixed
):
    needs_a_package = "import not_installed\n" + code()
    course.runner = pool
    row = take(course, "moodle", 1, needs_a_package)
    course.runner = None  # Now it would pass.
    assert row.status == "refused"
    fix(course, row, code()) if is_fixed else take(course, "moodle", 2, code())
    assert take(course, "moodle", 1, needs_a_package).status == "kept"


def test_a_fix_outlasts_an_upload_that_an_old_home_stored_in_part(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "frozen" / "home-4.zip", tmp_path / ".arena")
    with closing(Course(tmp_path)) as course:
        old = next(row for row in course.arena.uploads() if row.status == "enrolled")
        folder = old.entry.removesuffix(".py")
        sent = {f"{folder}/src/mine.py": course.files(old)["bot.py"], f"{folder}/notes.txt": "Hi"}
        fixed = fix(course, old, code("fixed"))
        (row,) = course.take(sent).values()
        assert (row.bot, row.status, row.version) == (old.bot, "kept", fixed.version)
        (row,) = course.take(sent | {f"{folder}/src/mine.py": code("new")}).values()
        assert row.status == "updated"
