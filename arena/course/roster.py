"""The organiser's roster: a course system's export, or a list of entries and their owners."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.course.matching import MOODLE, label_of
from arena.course.sheet import (
    ID_KINDS,
    MAX_NAME_CHARS,
    Line,
    Sheet,
    find_columns,
    heading_key,
    read_sheet,
)
from arena.course.worksheet import PARTICIPANT, find_worksheet
from arena.errors import InvalidInput
from arena.model.entrants import Person
from arena.model.names import name_key
from arena_protocol.text import printable

_EXTENSION = re.compile(r"(\.(py|pyw|txt|zip|ipynb|rar|7z|tar|gz|tgz)){1,3}$")
_TEST_STUDENT = re.compile(r"[0-9a-f]{40}")  # The login that Canvas makes for its student view.
_EMAIL = re.compile(r"[^\s@]{1,64}@[^\s@]{1,250}\.\S{1,64}")
_MARK = re.compile(r"(\d{1,3}([.,]\d+)?|-)?")
_WHOLE = re.compile(r"^(\d+)\.0$")
_ROUNDED = re.compile(r"\d([.,]\d+)?e\+\d+")
_WORD = re.compile(r"[^\s`=_*-]")
_BLANK = ("", "-", "n/a", "#n/a", "none", "null", "unknown")
_OWNERS = ("owner", "ownername", "author", "entrant", "participant")
_REAL_NAMES = ("displayname", "handle")  # In a system's export, these are no secret.


@dataclass(frozen=True)
class RosterRow:
    entry: str
    """Empty for someone who sent nothing, and in a course system's export."""
    owner: str
    """Empty if the roster leaves that to the arena."""
    alias: str | None = None
    person: Person = field(default=Person(""), compare=False)
    is_team: bool = field(default=False, compare=False)
    """Whether what they send is their team's, even under their own name."""
    repository: str = field(default="", compare=False)
    submitted: str = field(default="", compare=False)
    where: str = field(default="", compare=False)
    deadline: str | None = field(default=None, compare=False)
    """None without such a column, as is Moodle's `status`."""
    status: str | None = field(default=None, compare=False)
    due: str = field(default="", compare=False)
    time: float | str | None = field(default=None, compare=False)
    """`submitted` in seconds, or why it is unclear, once the roster's times have been read."""


def read_roster(path: Path, *, encoding: str | None = None) -> list[RosterRow]:
    """The rows in order. An owner is spelt throughout as on their first row."""
    sheet = read_sheet(path, encoding)
    columns = _columns(sheet)
    rows = [_row(sheet, line, person, columns) for line, person in people_in(sheet)]
    if not rows:
        where = f"on line {sheet.header.number}"
        raise InvalidInput(f"{sheet.name} has no rows under its headings {where}.")
    if "entry" in columns:
        rows = list(_with_teams(rows))
        if heading_key(sheet.header.cells[columns["owner"]]) not in _OWNERS:
            rows = list(_namesakes_apart(rows))
    owners: dict[str, str] = {}
    rows = [replace(row, owner=owners.setdefault(name_key(row.owner), row.owner)) for row in rows]
    _check_repeats(rows)
    return rows


def people_in(sheet: Sheet) -> list[tuple[Line, Person]]:
    """Without the rows that are about nobody, such as Canvas's maxima and its test student."""
    columns = _columns(sheet)
    own = {columns.get(meaning) for meaning in ("entry", "alias")}
    own |= {at for at, cell in enumerate(sheet.header.cells) if heading_key(cell) == "owner"}
    headings = {at: cell for at, cell in enumerate(sheet.header.cells) if cell and at not in own}
    found = []
    for line in _lines(sheet):
        cell = _cells(sheet, line, columns)
        if "canvas" in columns and not cell["canvas"] and not cell["login"] + cell["entry"]:
            continue
        if "canvas" in columns and _TEST_STUDENT.fullmatch(cell["login"]):
            continue
        if MOODLE in columns and not PARTICIPANT.fullmatch(cell[MOODLE]):
            if not any(cell[kind] for kind in ID_KINDS):
                continue
            cell[MOODLE] = ""
        # Brightspace writes #4101. A data frame writes 4101.0 in a column that has gaps.
        ids = {(kind, _WHOLE.sub(r"\1", name_key(cell[kind]))) for kind in (*ID_KINDS, MOODLE)}
        ids = {(kind, value.removeprefix("#")) for kind, value in ids if value not in _BLANK}
        ids = {(kind, value) for kind, value in ids if value}
        for kind, value in ids:
            if _ROUNDED.fullmatch(value):
                raise InvalidInput(
                    f"{sheet.name}, line {line.number}: a spreadsheet has rounded the id to "
                    f"{cell[kind]}. Export the file again, and give it as it comes."
                )
        if participant := PARTICIPANT.fullmatch(cell[MOODLE]):
            ids = {each for each in ids if each[0] != MOODLE} | {(MOODLE, participant[2])}
        name = f"{cell['first']} {cell['last']}".strip() if cell["first"] and cell["last"] else ""
        name = name or _first_name_first(cell["name"]) or cell["last"] or cell["first"]
        others = {heading: line.cells[at] for at, heading in headings.items()}
        if name or ids or cell["owner"] or cell["entry"] or cell["alias"]:
            team = cell["team"] or cell["group"]
            name = name or ("" if ids else cell["owner"])
            found.append((line, Person(name, frozenset(ids), team, others, on_roster=True)))
    return found


def entry_key(entry: str) -> str:
    last = entry.replace("\\", "/").rstrip("/").rpartition("/")[2]
    return _EXTENSION.sub("", name_key(last))


def _lines(sheet: Sheet) -> list[Line]:
    """Without a repeated header, a rule or a code fence, and a last row of totals."""
    lines = [line for line in sheet.rows if line.cells != sheet.header.cells]
    lines = [line for line in lines if any(map(_WORD.search, line.cells))]
    first = next(filter(None, lines[-1].cells)) if lines else ""
    return (
        lines[:-1] if heading_key(first) in ("total", "totals", "average") and lines[1:] else lines
    )


def _cells(sheet: Sheet, line: Line, columns: dict[str, int]) -> defaultdict[str, str]:
    for at in columns.values():
        if len(cell := line.cells[at]) > MAX_NAME_CHARS:
            raise InvalidInput(
                f'{sheet.name}, line {line.number}: "{printable(cell[:40])}..." has {len(cell):,} '
                f'characters. The limit under "{printable(sheet.header.cells[at]):.40}" is '
                f"{MAX_NAME_CHARS}. Shorten it, or check its quotes."
            )
    return defaultdict(str, {key: line.cells[at] for key, at in columns.items()})


def _columns(sheet: Sheet) -> dict[str, int]:
    header, columns, lines = sheet.header, find_columns(sheet.header.cells), _lines(sheet)
    keys = [heading_key(cell) for cell in header.cells]
    where = f"{sheet.name}, line {header.number}"

    def column(at: int) -> list[str]:
        return [line.cells[at] for line in lines]

    if "entry" not in columns and (moodle := find_worksheet(header, lines)):
        columns = {key: at for key, at in columns.items() if at != moodle.identifier}
        placed = {MOODLE: moodle.identifier, "name": moodle.name, "submitted": moodle.submitted}
        placed |= {"status": moodle.status, "due": moodle.due}
        for key, place in placed.items():
            if place is not None and place not in columns.values():
                columns.setdefault(key, place)
    for at in range(len(keys)):
        texts = list(filter(None, column(at))) if "email" not in columns else []
        if texts and all(map(_EMAIL.fullmatch, texts)):
            columns["email"] = at
    # A gradebook may have an assignment that is called "Bot".
    if (
        "entry" in columns
        and keys[columns["entry"]] in ("bot", "submission")
        and columns.keys() & set(ID_KINDS)
        and all(map(_MARK.fullmatch, column(columns["entry"])))
    ):
        del columns["entry"]
    if "entry" not in columns:
        if "owner" in columns and keys[columns["owner"]] not in _OWNERS:
            del columns["owner"]
        if "alias" in columns and keys[columns["alias"]] in _REAL_NAMES:
            del columns["alias"]
    who = [key for key in ("owner", "name", "last", MOODLE, *ID_KINDS) if key in columns]
    if not who:
        raise InvalidInput(
            f"{where}: there is no {'' if 'entry' in columns else 'entry or '}owner column among "
            f'"{printable(", ".join(header.cells)[:120])}", and none with a name, an id or an '
            "email. Give the course system's own export, or use the headings entry, owner and "
            "alias."
        )
    if "entry" in columns:
        columns.setdefault("owner", columns[who[0]])
    for key in ("entry", "alias", "deadline", who[0]):
        if key in columns and keys.count(keys[columns[key]]) > 1:
            heading = printable(header.cells[columns[key]])
            raise InvalidInput(f'{where}: two columns are headed "{heading}".')
    return columns


def _first_name_first(name: str) -> str:
    return " ".join(reversed(re.split(", ?", name))).strip() if name.count(",") == 1 else name


def _row(sheet: Sheet, line: Line, person: Person, columns: dict[str, int]) -> RosterRow:
    cell, where = _cells(sheet, line, columns), f"{sheet.name}, line {line.number}"
    if not cell["owner"] and (cell["entry"] or not (person.name or person.ids)):
        raise InvalidInput(
            f'{where}: "{printable(cell["entry"] or cell["alias"]):.80}" has no owner.'
        )
    return RosterRow(
        cell["entry"],
        cell["owner"],
        cell["alias"] or None,
        person,
        is_team=bool(cell["team"]),
        repository=cell["repository"].rpartition("/")[2],
        submitted=cell["submitted"],
        where=where,
        deadline=cell["deadline"] if "deadline" in columns else None,
        status=cell["status"] if "status" in columns else None,
        due=cell["due"],
    )


def _with_teams(rows: list[RosterRow]) -> Iterator[RosterRow]:
    """Members of one team who name the same entry own it together."""
    keys = [(entry_key(row.entry), name_key(row.person.team)) for row in rows]
    shared = {key for key, count in Counter(keys).items() if all(key) and count > 1}
    for row, key in zip(rows, keys, strict=True):
        yield replace(row, owner=row.person.team) if key in shared else row


def _namesakes_apart(rows: list[RosterRow]) -> Iterator[RosterRow]:
    """Where a name stands for the owner, two people of that name are still two owners."""
    people = defaultdict(set)
    for row in rows:
        if row.person.ids and name_key(_first_name_first(row.owner)) == name_key(row.person.name):
            people[name_key(row.owner)].add(label_of(row.person).casefold())
    for row in rows:
        yield (
            replace(row, owner=label_of(row.person))
            if len(people[name_key(row.owner)]) > 1
            else row
        )


def _check_repeats(rows: list[RosterRow]) -> None:
    firsts: dict[tuple[str, str], RosterRow] = {}
    for row in rows:
        bare = "" if row.owner or row.person.ids else row.person.name
        for column, text, key in (
            ("entry", row.entry, entry_key(row.entry)),
            ("alias", row.alias or "", name_key(row.alias or "")),
            ("name", bare, name_key(bare)),
        ):
            first = firsts.setdefault((column, key), row)
            if key and first is not row and (column == "name" or not _are_team_mates(first, row)):
                advice = " Add a column with each person's id or email." * (column == "name")
                raise InvalidInput(
                    f'{row.where}: the {column} "{printable(text):.80}" is already on '
                    f"{first.where.rpartition(', ')[2]}.{advice}"
                )


def _are_team_mates(one: RosterRow, other: RosterRow) -> bool:
    teams = {name_key(row.owner or row.person.team) for row in (one, other)}
    same_entry = entry_key(one.entry) == entry_key(other.entry)
    return len(teams) == 1 and "" not in teams and same_entry and one.person != other.person
