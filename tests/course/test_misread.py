"""A roster that is read in the wrong code page."""

from tests.command import Command
from tests.course.contest import read_csv
from tests.course.course import code, states

RIGHT = "Łucja Żak"
WRONG = RIGHT.encode("cp1250").decode("cp1252")
ROSTER = "Name,Canvas ID,Email\n{},11,c@example.edu\n"


def test_the_right_encoding_renames_a_garbled_owner(course):
    first = course.take({"zaklucja_11_501_bot.py": code(1)}, ROSTER.format(WRONG))[f"{WRONG} (11)"]
    (row,) = course.take({"zaklucja_11_601_bot.py": code(2)}, ROSTER.format(RIGHT)).values()
    assert (row.owner, row.bot, row.alias) == (f"{RIGHT} (11)", first.bot, first.alias)
    assert (row.version, f"is now {RIGHT} (11)" in course.remarks) == (2, True)
    assert [each.owner for each in course.arena.uploads()] == [row.owner] * 2


def test_someone_who_was_missing_under_a_garbled_name_is_found(course):
    files, roster = {f"{RIGHT}_71_assignsubmission_file/bot.py": code()}, "Name,Email\n{},c@x.edu"
    assert len(course.take(files, roster.format(WRONG))) == 2
    assert states(course.take(files, roster.format(RIGHT))) == {f"{RIGHT} (71)": ("unchanged", 1)}
    assert [each.owner for each in course.arena.uploads(owner="c@x.edu")] == [f"{RIGHT} (71)"]
    assert len(course.arena.uploads()) == 1


def test_two_people_whose_names_are_the_same_bytes_stay_two(course):
    course.take({"zoe_11_501_bot.py": code(1)}, "Name,Canvas ID\nZoë,11\n")
    course.take({"zoe_12_502_bot.py": code(2)}, "Name,Canvas ID\nZoė,12\n")
    assert [each.owner for each in course.arena.uploads()] == ["Zoë (11)", "Zoė (12)"]


def test_a_code_page_goes_through_the_command(course):
    arena, export = Command(course.folder), "Name;Email;Mark\r\n{};c@example.edu;{}\r\n"
    arena.write("arena.toml", "[marks]\nrank_bonus = [{ top = 9, mark = 7.5 }]\n")
    arena.write(f"in/{RIGHT}_71_assignsubmission_file/bot.py", code())
    (arena.folder / "grades.csv").write_bytes(export.format(RIGHT, "").encode("cp1250"))
    importing = "import", "in", "--roster", "grades.csv", "--rounds", 1, "--workers", 1
    assert "Try --encoding cp1250" in arena.refused(*importing, "--encoding", "cp1252")
    (row,) = arena.json(*importing, "--encoding", "cp1250")["entries"]
    assert row["owner"] == f"{RIGHT} (c@example.edu)"
    course.arena.tournament(row["bot"], "miser", "random", seats=3, rounds=1, repeats=1, workers=1)
    arena.run("report", "out", "--gradebook", "grades.csv", "--encoding", "cp1250", "--by-name")
    assert read_csv(arena.folder / "out/people.csv")[0]["person"] == RIGHT
    filled = (arena.folder / "out/gradebook.csv").read_bytes()
    assert filled == export.format(RIGHT, "7,5").encode("cp1250")
