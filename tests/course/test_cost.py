"""A small download cannot cost much, whatever its names are."""

import resource
import shutil
import subprocess
import sys
from pathlib import Path

from arena.course.matching import match_people
from arena.model.entrants import Person
from tests.course.course import CANVAS_ROSTER, Course, code, gradescope, receipt

WORDS = " ".join(f"w{number}" for number in range(20_000))


def long_names(course):
    names = [WORDS[:60_000], "_" * 60_000, "-" * 60_000, "a-" * 30_000, "_" * 500]
    rows = course.take({f"{name}.py": code() for name in names}, CANVAS_ROSTER, as_zip=True)
    assert sum(bool(row.entry) for row in rows.values()) == len(names)
    (row,) = course.take({f"ito_11_{'9' * 99}_bot.py": code()}).values()
    assert row.status == "new"


def a_long_receipt(course):
    stem = "HW_jito_attempt_2026-10-01-09-00-00"
    for text in (receipt("Jun Ito", "jito") + " " * 900_000, "Name:" + " " * 900_000):
        assert course.take({f"{stem}.txt": text, f"{stem}_bot.py": code()})["Jun Ito (11)"].version


def costly_yaml(course):
    bomb = "  - &a0 [x]\n" + "".join(f"  - &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
    repeated = f"  - &a\n    :name: {WORDS[:9000]}\n" + "  - *a\n" * 1500
    sections = [bomb, repeated, "  - " + "[" * 9000, "  " + "- " * 9000, f"  - :name: {WORDS}"] * 5
    files = gradescope(**{f"s{n}": ("", code()) for n in range(len(sections))})
    files["assignment_5_export/submission_metadata.yml"] = "".join(
        f"submission_{n}:\n  :submitters:\n{text}\n" for n, text in enumerate(sections)
    )
    rows = course.take(files, as_zip=True).values()
    assert ["does not say who" in row.reason for row in rows] == [True] * len(sections)


def many_namesakes():
    one, other = (
        [Person("Sam Lee", frozenset({("sid", f"{week}{n}")})) for n in range(2000)]
        for week in "ab"
    )
    assert not any(each.person for each in match_people(one, other))
    assert match_people([Person(WORDS)], [Person("Sam Lee"), Person(WORDS)])[0].person
    assert not match_people([Person(WORDS)], [Person(WORDS + " x")])[0].person


def test_under_a_cap_on_memory_and_time(small_home, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    shutil.copytree(small_home, tmp_path / ".arena")
    command = [sys.executable, "-m", "tests.course.test_cost", tmp_path]
    subprocess.run(command, cwd=Path(__file__).parents[2], preexec_fn=cap, check=True)


if __name__ == "__main__":
    course = Course(Path(sys.argv[1]))
    long_names(course)
    a_long_receipt(course)
    costly_yaml(course)
    many_namesakes()
