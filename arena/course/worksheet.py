"""Moodle's grading worksheet, known by its structure, since its headings may be in any language.

Its columns are always in this order. Those in brackets depend on the assignment's settings:

    identifier, [name, other ids], status, [opens, due, cut-off], [group], [marker],
    grade, maximum or scale, [workflow state], grade can be changed,
    [last modified (submission), online text], last modified (grade), [feedback]
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from arena.course.sheet import MAX_NAME_CHARS, Line, find_columns, heading_key
from arena.model.names import name_key

PARTICIPANT = re.compile(r"(\D{5,40}|[^\x00-\x7f]{1,40} ?)(\d{1,20})")
"""As in "Participant 7", in any language."""

_MOODLES_WORD = re.compile(r"Part.*|.*[^A-Za-z_.-].*")
_NUMBER = re.compile(r"\d{1,9}([.,]\d{1,9})?")
_TIME = re.compile(r"-|.*\d[:.h時]\s?\d\d.*|.*\d{4}.*")
_DATED = re.compile(r"(?=.*\d{4}).*\d[:.h時]\s?\d\d.*")
_AFTER_A_COLON = re.compile(r"\D*?[:\uff1a] ?(.*)")
_WITHOUT_WORDS = re.compile(r"\D*(\d.*\d(?: ?[AP]M)?)\D*", re.IGNORECASE)
_NO = """no nein non não nee nej nei ne nie nem nu ei ez nē hayır όχι нет ні не לא لا خیر नहीं ไม่
tidak không 否 いいえ 아니오 아니요"""  # noqa: RUF001

_Cells = set[str]


@dataclass(frozen=True)
class Worksheet:
    """The index of each column. Someone may have deleted any but the first."""

    identifier: int
    name: int | None
    status: int | None
    due: int | None
    grade: int | None
    maximum: int | None
    scale: int | None
    can_change: int | None
    submitted: int | None


def find_worksheet(header: Line, lines: Sequence[Line]) -> Worksheet | None:
    keys, first = list(map(heading_key, header.cells)), find_columns(header.cells).get("id", 0)
    found = [PARTICIPANT.fullmatch(line.cells[first]) for line in lines]
    words = Counter(name_key(each[1]) for each in found if each)
    if not words:
        return None
    count = max(words.values())
    people = [line for line, each in zip(lines, found, strict=True) if each]
    columns = [{line.cells[at][:MAX_NAME_CHARS] for line in people} for at in range(len(keys))]
    grade, has_scale = _find_grade(columns)
    can_change = _last_of_words(columns, grade + 2) if grade else None
    later = range(can_change + 1, len(keys)) if can_change else range(0)
    times = [at for at in later if _all(_TIME, columns[at])]
    # Another sheet's ids may look like "student17".
    has_the_word = all(each and _MOODLES_WORD.fullmatch(each[1]) for each in found)
    is_likely = has_the_word and len(words) == 1 and len(keys) > 5
    if not (words.keys() == {"participant"} or is_likely or (times and 2 * count > len(lines))):
        return None

    def headed(key: str, otherwise: int | None) -> int | None:
        return keys.index(key) if key in keys else otherwise

    # In anonymous marking, the second column is the status.
    has_names = not first and keys[1:] and grade != 2 and "status" not in keys[1]
    status, due = _find_status(columns[: grade or len(keys)], find_columns(header.cells))
    return Worksheet(
        identifier=first,
        name=1 if has_names and 2 * len(columns[1]) > len(people) else None,
        status=headed("status", status),
        due=headed("duedate", due if grade else None),
        grade=headed("grade", grade),
        maximum=headed("maximumgrade", grade + 1 if grade and not has_scale else None),
        scale=headed("scale", grade + 1 if grade and has_scale else None),
        can_change=headed("gradecanbechanged", can_change),
        submitted=times[0] if times[1:] and times[0] == later[0] else None,
    )


def is_no(cell: str) -> bool:
    return name_key(cell[:MAX_NAME_CHARS]).rstrip(".") in name_key(_NO).split()


def extension_in(status: str) -> str:
    """Its time. A status has parts with " - " between them, and only this last one has a date."""
    if not (year := re.search(r"\d{4}", status)):
        return ""
    part = status[status.rfind(" - ", 0, year.start()) + 1 :]
    found = _AFTER_A_COLON.fullmatch(part) or _WITHOUT_WORDS.fullmatch(part)
    return found[1] if found else part


def is_draft(status: str) -> bool:
    """In the translations that were checked, no other status has brackets."""
    return bool(re.search(r"[)\uff09]$", status.partition(" - ")[0]))


def _find_status(columns: list[_Cells], known: dict[str, int]) -> tuple[int | None, int | None]:
    """And the due date, among the columns before the grade."""
    dated = [at for at, cells in enumerate(columns) if any(map(_DATED.fullmatch, cells))]
    told = [at for at in dated if any(" - " in cell for cell in columns[at])]
    if not (times := [at for at in dated if at not in told]):
        last = len(columns) - 1
        return next(iter(told), min(last, known.get("group", last + 1) - 1) or None), None
    start = times[0]
    while start > 1 and columns[start - 1] <= {"", "-"}:
        start -= 1
    run = list(
        takewhile(lambda x: x in times or columns[x] <= {"", "-"}, range(start, len(columns)))
    )
    return start - 1, run[1] if run[2:] else None


def _all(pattern: re.Pattern[str], cells: _Cells) -> bool:
    return all(map(pattern.fullmatch, cells))


def _find_grade(columns: list[_Cells]) -> tuple[int | None, bool]:
    """It stands before a column that is the same on every row. And whether that is a scale."""
    same = {at: min(cells) for at, cells in enumerate(columns) if len(cells) == 1 and at > 1}
    for at in reversed(same):
        if _NUMBER.fullmatch(same[at]) and _all(_NUMBER, columns[at - 1] - {""}):
            return at - 1, False
    for at, scale in same.items():
        fits = " " in scale and all(cell in scale for cell in columns[at - 1])
        last = _last_of_words(columns, at + 1) if fits else None
        if last and all(_all(_TIME, cells) for cells in columns[last + 1 : last + 2]):
            return at - 1, True
    return None, False


def _last_of_words(columns: list[_Cells], start: int) -> int | None:
    """The column of "Yes" and "No", which may come after that of the workflow's states."""

    def has_words(at: int) -> bool:
        return all(cell[:1].isalpha() and not _TIME.fullmatch(cell) for cell in columns[at])

    found = list(takewhile(has_words, range(start, min(start + 2, len(columns)))))
    return found[-1] if found and not any(" " in cell for cell in columns[found[-1]]) else None
