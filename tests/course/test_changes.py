"""People change their names, logins and teams from one week to the next."""

import pytest

from tests.course.course import (
    CANVAS_ROSTER,
    MISSING,
    NEW,
    SECOND,
    code,
    gradescope,
    receipt,
    states,
)


def moodle(**uploads):
    return {
        f"{name}_{number[1:]}_assignsubmission_file/bot.py": code(mark)
        for number, (name, mark) in uploads.items()
    }


def blackboard(day, name, login):
    stem = f"HW 1_{login}_attempt_2026-10-0{day}-09-00-00"
    files = {f"{stem}.txt": receipt(name, login), f"{stem}_bot.py": code(day)}
    return files, f"First Name,Last Name,Username,Student ID\n{name.replace(' ', ',')},{login},57\n"


def test_a_student_number_outlasts_a_new_surname_and_login(course):
    course.take(*blackboard(1, "Jun Ito", "jito"))
    assert states(course.take(*blackboard(2, "Jun Sato", "jsato"))) == {"Jun Ito (jito)": SECOND}


@pytest.mark.parametrize(("owner", "state"), [("Luz", NEW), ("Jun Ito (jito)", SECOND)])
def test_a_student_number_with_nothing_else_in_common_is_a_question(course, owner, state):
    course.take(*blackboard(1, "Jun Ito", "jito"))
    files, roster = blackboard(2, "Luz Vidal", "lvidal")
    (row,) = course.take(files, roster).values()
    assert (row.status, row.owner, "Jun Ito (jito)" in row.reason) == ("refused", None, True)
    answer = roster.replace("ID\n", "ID,Owner\n").replace("57\n", f"57,{owner}\n")
    assert states(course.take(files, answer)) == {owner: state}
    assert states(course.take(files, roster)) == {owner: ("unchanged", state[1])}


def test_a_tutorial_group_in_front_of_moodles_names_is_no_team(course):
    roster = "First name,Last name,Email address,Groups\n" + "".join(
        f"{name.replace(' ', ',')},{name[0]}@example.edu,{group}\n"
        for name, group in (
            ("Jun Ito", "Mon"),
            ("Kofi Osei", "Mon"),
            ("Luz Vidal", "Tue"),
            ("Mia Roth", "Tue"),
        )
    )
    files = moodle(p71=("Mon-Jun Ito", 1), p72=("Mon-Kofi Osei", 2), p73=("Tue-Luz Vidal", 3))
    rows = course.take(files, roster)
    assert states(rows) == {
        "Jun Ito (j@example.edu)": NEW,
        "Kofi Osei (k@example.edu)": NEW,
        "Luz Vidal (l@example.edu)": NEW,
        "Mia Roth (m@example.edu)": MISSING,
    }
    assert course.files(rows["Kofi Osei (k@example.edu)"]) == {"bot.py": code(2)}


def test_an_empty_group_cell_takes_a_person_out_of_the_group(course):
    roster = "Identifier,Full name,Group\nParticipant 71,Jun Ito,Red\nParticipant 72,Kofi Osei,"
    course.take(moodle(p5=("Red", 1)), roster + "Red\n")
    rows = course.take(moodle(p5=("Red", 2)), roster + "\n")
    assert states(rows) == {"Red": SECOND, "Kofi Osei (72)": MISSING}
    assert course.members("Red") == ["Jun Ito"]


def test_an_owner_named_for_a_person_never_passes_to_someone_else(course):
    course.take(gradescope(s1=("kofi", code(1))))
    course.take(gradescope(s2=("kofi luz", code(2))))
    assert states(course.take(gradescope(s3=("luz", code(3))))) == {"Luz (luz@example.edu)": NEW}
    assert states(course.take(gradescope(s4=("kofi", code(4))))) == {
        "Kofi (kofi@example.edu)": ("updated", 3)
    }


def test_a_bot_that_plays_on_without_its_owner_is_named_until_it_is_retired(course):
    bot = course.take({"vidalluz_13_501_bot.py": code()}, CANVAS_ROSTER)["Luz Vidal (13)"].bot
    download, shorter = {"itojun_11_601_bot.py": code()}, CANVAS_ROSTER.partition('"Vidal')[0]
    course.take(download, CANVAS_ROSTER)
    plays_on = f"but still enrolled, and so ranked and marked: {bot}."
    assert f"Not in this download, {plays_on}" in course.remarks
    course.take(download, shorter)
    assert f"No longer on the roster, {plays_on}" in course.remarks
    course.arena.retire(bot)
    course.take(download, shorter)
    assert "still enrolled" not in course.remarks


def test_a_name_without_its_accents_is_no_group(course):
    roster = CANVAS_ROSTER.replace("Ito, Jun", "Núñez, José").replace("Osei", "Søren")
    rows = course.take(
        {"nunezjose_11_501_bot.py": code(), "srenkofi_12_502_bot.py": code()}, roster
    )
    assert "group" not in str([row.notes for row in rows.values()])


def test_a_name_that_a_spreadsheet_has_garbled_does_not_replace_the_real_one(course):
    for name in ("山田, 太郎", "??, ??"):
        course.take({"_11_501_bot.py": code()}, CANVAS_ROSTER.replace("Ito, Jun", name))
    assert course.members("jito") == ["太郎 山田"]


def test_someone_who_joins_a_team_has_not_left_the_roster(course):
    roster = "Name,Email\nKofi,kofi@example.edu\nLuz,luz@example.edu\n"
    course.take(gradescope(s1=("kofi", code(1)), s2=("luz", code(2))), roster)
    course.take(gradescope(s3=("kofi luz", code(3))), roster)
    assert "Not in this download" in course.remarks
    assert "No longer" not in course.remarks
