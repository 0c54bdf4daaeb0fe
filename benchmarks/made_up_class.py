"""An invented class, as Canvas would export it: its gradebook, and three weekly downloads."""

import codecs
import io
import zipfile
from dataclasses import dataclass

BOT = """\
import sys

from arena_protocol import run

CARE = {care}
print("private to {secret}.", file=sys.stderr)


def worth(action, view):
    held = view["portfolios"][view["seat"]]
    if action["kind"] == "take":
        card = view["market"][action["slot"]]
        return card["coins"] + held[card["company"]]
    if action["kind"] == "invest":
        return held[action["company"]] + view["hand"].count(action["company"])
    return 1


def act(turn):
    {extra}
    if turn.random.random() > CARE:
        return turn.random.choice(turn.legal)
    return max(turn.legal, key=lambda action: worth(action, turn.view))


run(act)
"""
# The students with a part to play, by number. The first five send messy entries.
BROKEN = {
    5: "SyntaxError",
    6: "timeout",
    7: "more than one possible entry point",
    8: "outside",
    9: "notebook",
}
FIXES_IT = 5
ORIGINAL, COPY, DISGUISED, FLAKY = 10, 11, 12, 13
NAMESAKES, TEAM = (14, 15), (16, 17)
LATE, ABSENT, BREAKS_IT, TOO_LATE = 18, 19, 20, 21
FEWEST = 24
_SYLLABLES = ["".join(pair) for pair in zip("bdfgklmnprstvwz", "aeiou" * 3, strict=True)]


@dataclass(frozen=True)
class Student:
    number: int

    @property
    def name(self):
        """First and last."""
        at = NAMESAKES[0] if self.number in NAMESAKES else self.number
        word = "".join(_SYLLABLES[at // 15**place % 15] for place in range(3))
        return f"Al{word}", f"Quin{word}"

    @property
    def id(self):
        return str(7_410_000 + self.number)

    @property
    def login(self):
        return f"user{self.number:04}x"

    @property
    def secret(self):
        """Its bot prints this."""
        return f"student {TEAM[0] if self.number in TEAM else self.number:04}"

    @property
    def care(self):
        """From 0 to 1, unrelated to its part."""
        return round(self.number * 0.618034 % 1, 4)

    def source(self, week=1, extra="pass"):
        code = BOT.format(secret=self.secret, care=self.care, extra=extra)
        return code + f"WEEK = {week}\n" * (week > 1)


def resubmits(number):
    """In week 2."""
    return (number > TOO_LATE and number % 3 == 1) or number == NAMESAKES[1]


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return data.getvalue()


def _first_upload(student):
    code, original = student.source(), Student(ORIGINAL)
    litter = {"__MACOSX/final/._bot.py": "\0", "final/.git/HEAD": "ref", "final/.DS_Store": "\0"}
    renamed = original.source().replace("worth", "value").replace(original.secret, student.secret)
    flaw = "assert turn.view['seat'] != 3, 'not the last seat'"
    return {
        0: {"final.ZIP": zipped({"final/bot.py": code, **litter})},
        1: {"BOT.PY": codecs.BOM_UTF8 + code.replace("\n", "\r\n").encode()},
        2: {"my strategy (2).py": "import helper\n" + code, "helper.py": "DEPTH = 2\n"},
        3: {"bot.py": code.encode("utf-16")},
        4: {"bot.py.txt": code},
        5: {"bot.py": "def act(turn:\n"},
        6: {"bot.py": student.source(extra="while True: pass")},
        7: {"both.zip": zipped({"first.py": code, "second.py": code})},
        8: {"bot.zip": zipped({"bot.py": code, "../escaped.py": "pass"})},
        9: {"bot.ipynb": '{"cells": []}'},
        COPY: {"bot.py": "# All my own work.\n" + original.source()},
        DISGUISED: {"bot.py": renamed},
        FLAKY: {"bot.py": student.source(extra=flaw)},
        TEAM[1]: {},
        LATE: {},
        ABSENT: {},
    }.get(student.number, {"bot.py": code})


def _latest_upload(student, week):
    """The week that it came in, and its files."""
    number = student.number
    if week == 3 and number in (LATE, TOO_LATE):
        return 3, {"bot.py" if number == LATE else "bot-1.py": student.source(3)}
    if week > 1 and number == BREAKS_IT:
        return 2, {"bot-1.py": student.source(2, "1 / 0")}
    if week > 1 and (resubmits(number) or number == FIXES_IT):
        return 2, {"bot-1.py": student.source(2)}
    return 1, _first_upload(student)


def download(students, week):
    """Everyone's latest upload. The deadline is between weeks 2 and 3."""
    files = {}
    for student in students:
        sent, upload = _latest_upload(student, week)
        first, last = student.name
        who = "teamred" if student.number in TEAM else (last + first).lower()
        for at, (name, content) in enumerate(upload.items()):
            file_id = sent * 1_000_000 + student.number * 10 + at
            files[f"{who}_{'LATE_' * (sent == 3)}{student.id}_{file_id}_{name}"] = content
    return zipped(files)


def gradebook(students, marks=None):
    """With `marks`, by student's number, it is what should be uploaded."""
    lines = [
        "\ufeffStudent,ID,SIS Login ID,Section,Group,Quiz (900),Bot (901),Final Score",
        "    Points Possible,,,,,5.00,10.00,(read only)",
    ]
    for each in students:
        first, last = each.name
        who = f'"{last}, {first}",{each.id},{each.login},Room {each.number % 3}'
        mark = (marks or {}).get(each.number, "")
        lines.append(f"{who},{'Team Red' * (each.number in TEAM)},4.50,{mark},45.00")
    return "\r\n".join([*lines, '"Student, Test",9999,5f2c0e,Room 0,,,,0.00', ""]).encode()
