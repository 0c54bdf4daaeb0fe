"""Fills the marks into the organiser's own export, and changes nothing else in it."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from arena.course.marks.rule import PersonResult
from arena.course.matching import is_linked, label_of, match_people
from arena.course.roster import people_in
from arena.course.sheet import ID_KINDS, MAX_NAME_CHARS, Line, Sheet, find_columns, read_sheet
from arena.course.workbook import column_letters
from arena.course.worksheet import find_worksheet, is_no
from arena.errors import InvalidInput
from arena.model.entrants import Person
from arena.model.marking import figure
from arena.model.names import name_key
from arena.wording import some
from arena_protocol.text import printable, spreadsheet_cell

GRADEBOOK = "gradebook.csv"

_EMPTY = re.compile(r"|-|(needs (grading|marking)|in progress|ready to grade).*", re.IGNORECASE)
_NOT_FOR_MARKING = re.compile(r"ex|excused|exempt|n/a", re.IGNORECASE)
_READ_ONLY = re.compile(r"[(\uff08]\D+[)\uff09]$")
_OTHER_SUFFIXES = (".xls", ".tsv", ".txt")
_MAX_QUESTIONS = 20
# The headings of columns for marks. The first pattern that fits any heading decides.
_HEADINGS = (
    r"(?P<title>.*?) ?\[total pts: (?P<max>[\d.,]++) ?(?P<unit>.*)\] ?\|(?P<id>\w+)",  # Blackboard
    r"(?P<title>.*?) points grade( <(.*?max ?points:(?P<max>[\d.,]++))?.*)?",  # Brightspace
    r"(?P<title>(?!.*total \().*) \((real|punkte|brut)\)",  # Moodle's gradebook
    r"(?P<title>.*) \((?P<id>\d+)\)",  # Canvas
    r"(?P<title>.*) \| max",  # Gradescope's course export: see `_find_column`
    r"total score|points[_ ]awarded",  # Gradescope, GitHub Classroom
    r"grade|marks?|score|points|bewertung|note|calificación|cijfer|valutazione|nota",
)
# The headings of a column that has the maximum on every row.
_MAXIMUM = (
    r"max(imum|\.)? ?(grade|points|marks?|score)?|points[_ ]available|out of|bestwertung"
    r"|note maximale|calificación máxima|maximum ?cijfer"
)


@dataclass(frozen=True)
class Column:
    index: int
    heading: str
    maximum: Decimal | None
    refuses_more: bool
    """Moodle's upload skips a mark above the maximum. The others may take it for extra credit."""
    scale: dict[Decimal, str] | None
    """The only marks that Moodle takes, as it writes them. Empty for a scale of words."""
    can_change: int | None
    """The column in which Moodle says whether its upload will skip the row."""
    unit: str
    """How Blackboard shows the column, unless that is in points."""
    decimal_comma: bool
    zero_is_empty: bool
    """GitHub Classroom writes 0 of 0 where nothing was graded."""


@dataclass(frozen=True)
class Gradebook:
    column: Column
    files: dict[str, bytes]
    filled: int
    """The cells that now hold the person's mark."""
    notes: dict[str, list[str]]
    """Each heading, and whom it is about."""


def fill_gradebook(
    path: Path,
    results: Sequence[PersonResult],
    best: Decimal,
    heading: str | None = None,
    *,
    overwrite: bool = False,
    by_name: bool = False,
    encoding: str | None = None,
) -> Gradebook:
    """`best` is the highest mark under the rule."""
    sheet, notes = read_sheet(path, encoding), defaultdict[str, list[str]](list)
    rows = list(_rows(sheet, results, notes, by_name=by_name))
    column = _find_column(sheet, [line for line, _, _, _ in rows], heading)
    marks, filled, over, off_scale, most = {}, 0, [], [], column.maximum
    for line, person, result, is_sure in rows:
        who, cell = label_of(person), line.cells[column.index][:MAX_NAME_CHARS]
        held = _read_number(cell, decimal_comma=column.decimal_comma)
        mark = result.value if result else None
        is_empty = _EMPTY.fullmatch(cell) or (held == 0 and column.zero_is_empty)
        if _NOT_FOR_MARKING.fullmatch(cell):
            notes["Excused or not assigned, so the cell stays."].append(f"{who}: {cell}")
        elif mark is None:
            notes["No mark."].append(f"{who}: {result.reason if result else 'no entry'}")
        elif result and not is_sure:
            unsure = notes["Only the name fits, so the cell stays. --by-name fills it in."]
            unsure.append(f"{who}: {figure(mark)}, if this is {label_of(result.person)}")
        elif held != mark and column.can_change and is_no(line.cells[column.can_change]):
            locked = notes[
                "Moodle would skip these: the grade is locked, or was changed in its gradebook."
            ]
            locked.append(f"{who}: {figure(mark)}")
        elif not (is_empty or held == mark or overwrite):
            kept = notes["The gradebook has another mark, which stays. --overwrite replaces it."]
            kept.append(f"{who}: {cell:.40}, not {figure(mark)}")
        else:
            filled += 1
            if held != mark:
                marks[line.number] = mark
            if held != mark and not is_empty:
                replaced = notes["A mark in the gradebook was replaced."]
                replaced.append(f"{who}: {cell:.40}, now {figure(mark)}")
            if most is not None and mark > most:
                over.append(f"{who}: {figure(mark)}")
            if column.scale is not None and mark not in column.scale:
                off_scale.append(f"{who}: {figure(mark)}")
    if off_scale:
        raise InvalidInput(
            f"{sheet.name}: this assignment has a scale, and Moodle skips a mark that is not on "
            "it. Set the assignment's grade type to points in Moodle, and export again. Not on "
            f"the scale: {some(off_scale, 5)}."
        )
    if most is not None and over and column.refuses_more:
        raise InvalidInput(
            f"{sheet.name}: Moodle takes no mark above this assignment's maximum. Set "
            f"max = {figure(most)} under [marks], or raise the maximum in Moodle and export "
            f"again. Above it: {some(over, 5)}."
        )
    if most and most != best:
        notes[
            f"The best mark under the rule is {figure(best)}, but the column is out of "
            f"{figure(most)}. Marks are never scaled, so any above that are extra credit."
        ] = over
    elif over:
        notes["Above the column's maximum, so it is extra credit."] = over
    if column.unit:
        notes[
            f"The column is shown as {column.unit}, but the marks are points. Set it to points "
            "or score in the course system, and export again."
        ] = []
    answers = {line.cells[column.can_change] for line, *_ in rows if column.can_change}
    if column.can_change and len(answers) > 1 and not any(map(is_no, answers)):
        notes[
            f"Moodle will skip the rows that say no in column {column_letters(column.can_change)}."
        ] = []
    found = {result.person for _, _, result, _ in rows if result}
    for result in results:
        if result.value is not None and result.person not in found:
            absent = notes["Marked, but not in the gradebook."]
            absent.append(f"{label_of(result.person)}: {figure(result.value)}")
    return Gradebook(column, _files(sheet, path.suffix.lower(), column, marks), filled, dict(notes))


def _rows(
    sheet: Sheet,
    results: Sequence[PersonResult],
    notes: defaultdict[str, list[str]],
    *,
    by_name: bool,
) -> Iterator[tuple[Line, Person, PersonResult | None, bool]]:
    """Each person in the file, their result, and whether it may be written. Refuses to choose
    between two people."""
    listed, by_person = people_in(sheet), {result.person: result for result in results}
    people = [person for _, person in listed]
    matches = [
        replace(match, by_name=True) if match.person and not is_linked(one, match.person) else match
        for one, match in zip(people, match_people(people, list(by_person)), strict=True)
    ]
    questions = []
    for (line, person), match in zip(listed, matches, strict=True):
        where = f"  Line {line.number}, {label_of(person)},"
        result = by_person[match.person] if match.person else None
        if any(by_person[each].value is not None for each in match.candidates):
            questions.append(f"{where} may be {' or '.join(map(label_of, match.candidates[:5]))}.")
        elif result and result.conflict:
            bots = (f"{figure(m.value or Decimal())} with {m.row.name}" for m in result.conflict)
            raise InvalidInput(
                f"{label_of(person)} has more than one mark: {' and '.join(bots)}. "
                "Take out the bot that should not count, with `arena retire BOT` and then "
                "`arena amend BOT`."
            )
        elif result and match.by_name and by_name:
            named = notes["No id in common, so found by name."]
            named.append(f"{label_of(person)} as {label_of(result.person)}")
        yield line, person, result, by_name or not match.by_name
    if questions:
        raise InvalidInput(
            f"{sheet.name} does not show for certain who these people are. Export it with the "
            "ids of the download, or link the two: `arena import --roster` takes a file that has "
            "both kinds of id.\n" + "\n".join(map(printable, questions[:_MAX_QUESTIONS]))
        )
    if not any(match.person for match in matches):
        raise InvalidInput(
            f"No one in {sheet.name} is an entrant here, by id or by name. Check that it is this "
            "class's export, and that the entries have owners: see `arena import --roster`."
        )
    found = [(each.by_name, by_person[each.person].row) for each in matches if each.person]
    if not by_name and all([x for x, row in found if row.version] or [x for x, _ in found]):
        raise InvalidInput(
            f"{sheet.name} shares no id or email with the uploads, and someone of the same name "
            "may be another person. Export it with the ids of the download. Or add --by-name, "
            "and check the list that it prints."
        )


def _files(
    sheet: Sheet, suffix: str, column: Column, marks: Mapping[int, Decimal]
) -> dict[str, bytes]:
    """Also under the export's own extension, by which a course system may judge an upload."""
    point = "," if column.decimal_comma else "."
    values = {
        line: column.scale[mark] if column.scale else figure(mark).replace(".", point)
        for line, mark in marks.items()
    }
    data = sheet.with_numbers(column.index, values)
    if sheet.worksheet:
        return {GRADEBOOK: _as_csv(sheet, column, values), "gradebook.xlsx": data}
    return {GRADEBOOK: data} | ({f"gradebook{suffix}": data} if suffix in _OTHER_SUFFIXES else {})


def _as_csv(sheet: Sheet, column: Column, values: Mapping[int, str]) -> bytes:
    text, is_plain = io.StringIO(), re.compile(r"-?[\d.]*").fullmatch
    for line in (sheet.header, *sheet.rows):
        cells = line.cells.copy()
        cells[column.index] = values.get(line.number, cells[column.index])
        csv.writer(text).writerow(c if is_plain(c) else spreadsheet_cell(c) for c in cells)
    return text.getvalue().encode("utf-8-sig")


def _read_number(cell: str, *, decimal_comma: bool) -> Decimal | None:
    cell = unicodedata.normalize("NFKC", cell[:MAX_NAME_CHARS])
    thousands, point = ".," if decimal_comma else ",."
    if not re.fullmatch(rf"-?(\d+|\d{{1,3}}(\{thousands}\d{{3}})+)(\{point}\d+)?", cell):
        # A spreadsheet may have saved some cells in another style.
        is_number = re.fullmatch(r"-?\d+([.,]\d+)?([eE][+-]?\d\d?)?", cell)
        return Decimal(cell.replace(",", ".")) if is_number else None
    return Decimal(cell.replace(thousands, "").replace(point, "."))


def _find_column(sheet: Sheet, people: Sequence[Line], wanted: str | None) -> Column:
    """`people` are the rows that are a person's. `wanted` is the organiser's answer."""
    plain = [name_key(cell) for cell in sheet.header.cells]
    # Gradescope's course export shows an assignment's column by a "- Max Points" beside it.
    keys = [f"{key} | max" if f"{key} - max points" in plain else key for key in plain]
    # Canvas has a row of maxima, which is no person's. It has "(read only)", in any language.
    above = [line for line in sheet.rows if line.number < people[0].number]
    locked = {at for row in above for at, cell in enumerate(row.cells) if _READ_ONLY.match(cell)}
    candidates = _candidates(["" if at in locked else key for at, key in enumerate(keys)])
    moodle = find_worksheet(sheet.header, people)
    if moodle and moodle.grade:
        candidates.setdefault(moodle.grade, {})
    found = list(candidates) if wanted is None else _named(sheet, candidates, wanted)
    if len(found) != 1:
        what = "for the marks" if wanted is None else f'called "{printable(wanted):.80}"'
        problem = f"{'more than one' if found else 'no'} column is {what}"
        raise _question(sheet, problem, found or candidates)
    index, parts = found[0], candidates.get(found[0], {})
    meanings = find_columns(sheet.header.cells)
    if index in locked or index in map(meanings.get, ("name", "first", "last", *ID_KINDS)):
        why = "is read-only" if index in locked else "says who each person is"
        problem = f"column {column_letters(index)} {why}, so it cannot take the marks"
        raise _question(sheet, problem, candidates)
    beside = [at for at, key in enumerate(keys) if key == f"{plain[index]} - max points"]
    if len(candidates.keys() | {index}) == 1:
        beside += [at for at, key in enumerate(keys) if re.fullmatch(_MAXIMUM, key)]
    own = moodle if moodle and moodle.grade == index else None
    if own and own.maximum:
        beside = [own.maximum]
    maxima = [line.cells[index] for line in above]
    maxima += [line.cells[at] for at in beside for line in people if line.cells[at]]
    comma = _has_decimal_comma(sheet, [*maxima, *(line.cells[index] for line in people)])
    numbers = [_read_number(cell, decimal_comma=comma) for cell in (parts.get("max", ""), *maxima)]
    unit = parts.get("unit", "")
    return Column(
        index,
        sheet.header.cells[index],
        maximum=next((each for each in numbers if each or (own and each is not None)), None),
        refuses_more=own is not None,
        scale=_scale(people[0].cells[own.scale]) if own and own.scale else None,
        can_change=own.can_change if own else None,
        unit="" if unit == "score" else unit,
        decimal_comma=comma,
        zero_is_empty=keys[index].endswith("awarded") and set(numbers) - {None} == {0},
    )


def _scale(cell: str) -> dict[Decimal, str]:
    steps = cell.split()
    is_numbers = all(re.fullmatch(r"\d{1,9}(\.\d{1,9})?", step) for step in steps)
    return {Decimal(step): step for step in steps if is_numbers}


def _candidates(keys: Sequence[str]) -> dict[int, dict[str, str]]:
    """By index, the parts of each heading."""
    for pattern in _HEADINGS:
        matches = {at: re.fullmatch(pattern, key[:MAX_NAME_CHARS]) for at, key in enumerate(keys)}
        if found := {at: match.groupdict("") for at, match in matches.items() if match}:
            return found
    return {}


def _named(sheet: Sheet, candidates: dict[int, dict[str, str]], wanted: str) -> list[int]:
    key, headings = name_key(wanted[:MAX_NAME_CHARS]), list(enumerate(sheet.header.cells))
    return (
        [at for at, heading in headings if heading and name_key(heading) == key]
        or [at for at, parts in candidates.items() if key in (parts.get("title"), parts.get("id"))]
        or [at for at, heading in headings if heading and column_letters(at) == wanted.upper()]
    )


def _question(sheet: Sheet, problem: str, choices: Collection[int]) -> InvalidInput:
    listed = choices or [at for at, heading in enumerate(sheet.header.cells) if heading]
    return InvalidInput(
        f"{sheet.name}: {problem}. Make the assignment in the course system and export again, or "
        "name one of these with --column, by its heading or its letter:"
        + "".join(
            f"\n  {column_letters(at):<3} {printable(sheet.header.cells[at])}" for at in listed
        )
    )


def _has_decimal_comma(sheet: Sheet, own_cells: Sequence[str]) -> bool:
    """As the column's own numbers are written, or else the file's, or else its separator."""
    if sheet.worksheet:
        return False
    others = [cell for line in sheet.rows for cell in line.cells if cell and sheet.delimiter != ","]
    for cells in (own_cells, others):
        # Three digits after it could be thousands.
        found = [re.fullmatch(r"-?[\d.,]{0,20}\d([.,])(\d\d?|\d{4,20})", cell) for cell in cells]
        if signs := [match[1] for match in found if match and match[0].count(match[1]) == 1]:
            return signs.count(",") > signs.count(".")
    return sheet.delimiter == ";"
