"""Writes a report: the organiser's results and notes, the public's, and each owner's folder."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from arena.course.marks.gradebook import GRADEBOOK, Gradebook, fill_gradebook
from arena.course.marks.more_matches import advice
from arena.course.marks.owner_folder import folder_name, write_owner_folder
from arena.course.marks.results import Row, reference_tournaments, result_rows
from arena.course.marks.rule import (
    MAX_MORE_MATCHES,
    Entry,
    Mark,
    PersonResult,
    mark_rows,
    person_results,
)
from arena.course.matching import label_of
from arena.errors import InvalidInput, UsageError
from arena.model.entrants import Person
from arena.model.marking import MarkingRule, figure
from arena.model.names import name_key
from arena.publish.folder import Cell, Kind, Written, output_folder, written
from arena.tournament.result_set import ResultSet
from arena.wording import gist
from arena.workspace import Workspace
from arena_protocol.text import plural, wrap

NOTES = "marks.txt"

_MAX_ADVICE_CHARS = 1200
_MAX_NAMED = 5  # In one warning.
_CONTENTS = """\
May be published:
  public.csv   The ranking, under aliases, with no owners.

Private:
  results.csv  For the organiser: a row for everyone, with owners and reasons.
  people.csv   A row for each person, with the folder that is theirs.
  marks.txt    With a marking rule: the marks that are in doubt, or missing.
  gradebook.*  With --gradebook: your export, with the marks filled in.
  owners/      A folder for each owner. Send each their own, and no other.
  unowned/     The same, for each entry that has no owner."""
_KIND = Kind(
    "report",
    heading="# Private. `arena report` wrote these files. It replaces them, and no others.",
    paths=".+",
    mode=0o700,
    last=("public.csv", "results.csv", GRADEBOOK),
)

_RANK = ("rank", "rank_low", "rank_high")
_RATING = ("score", "mu", "sigma", "matches", "wins", "mean_place", "faults")
_REFERENCE = ("reference_score", "reference_error", "reference_matches", "reference_faults")
_MARK = ("mark", "mark_low", "mark_high", "mark_sum", "doubt", "matches_to_settle")
_COLUMNS = (
    *(*_RANK, "owner", "bot", "alias", "status", "version"),
    *(*_RATING, *_REFERENCE, "hash", "folder", "detail", "late", "members"),
)
_PUBLIC_COLUMNS = (*_RANK, "bot", "version", *_RATING, *_REFERENCE)
"""A list of its own, so that no new column is published by accident."""
_PEOPLE_COLUMNS = ("person", "ids", "owner", "bot", "alias", "status", "late", "folder")

_Table = tuple[list[str], list[list[Cell]]]


@dataclass(frozen=True)
class ReportDetail:
    summary: list[str]
    """Sentences on the rows and the marks."""
    more_matches: str
    """Lines that hold commands, and must not be wrapped. It may be empty."""
    files: list[tuple[str, str]]
    """Each one's name, and what it is for."""


def write_report(
    space: Workspace,
    path: Path,
    result_set: ResultSet,
    gradebook: str | Path | None = None,
    column: str | None = None,
    *,
    overwrite: bool = False,
    encoding: str | None = None,
) -> Written[ReportDetail]:
    rule = space.settings.marks
    if gradebook is None and (column is not None or encoding is not None or overwrite):
        raise UsageError(
            "--column, --encoding and --overwrite are for a gradebook. Add --gradebook FILE."
        )
    if gradebook is not None and rule is None:
        raise InvalidInput(
            "A gradebook needs a marking rule, and the settings have none. Add one to arena.toml, "
            "such as:\n[marks]\nscale = [{ score = 0.2, mark = 0 }, { score = 0.6, mark = 10 }]"
        )
    rows = result_rows(result_set)
    by_row = mark_rows(rule, rows, result_set) if rule else [None] * len(rows)
    entries, marks = list(zip(rows, by_row, strict=True)), list(filter(None, by_row))
    people, more, book = person_results(entries), advice(space, result_set, marks), None
    if gradebook is not None:
        book = fill_gradebook(
            Path(gradebook), people, column, overwrite=overwrite, encoding=encoding
        )
    notes = _notes(rule, marks, people, book) if rule else {}

    place_of, basis = _placer(rows), "\n".join(_basis(result_set))
    folders = defaultdict(list)
    for row, mark in entries:
        if place := place_of(row):
            folders[place].append((row, mark))
    with output_folder(path, _KIND) as draft:
        draft.write("README.txt", f"{_CONTENTS}\n\n{basis}\n")
        for done, (place, own) in enumerate(folders.items(), 1):
            write_owner_folder(draft, place, own, result_set, basis)
            space.progress.count(f"{done:,} of {len(folders):,} folders done", done, len(folders))
        draft.write_csv("public.csv", *_public_table(entries))
        draft.write_csv("results.csv", *_results_table(entries, place_of))
        if people:
            draft.write_csv("people.csv", *_people_table(people, place_of))
        if rule:
            draft.write(NOTES, _notes_text(notes, marks, more))
        for name, data in book.files.items() if book else ():
            draft.write(name, data)

    if len(more) > _MAX_ADVICE_CHARS:
        more = f"{NOTES} has the commands that play more."
    elif more:
        more = f"\nTo give or settle marks, play more.\n{more}"
    summary = [*_summary(rows), *([_doubt_summary(marks)] if rule else [])]
    detail = ReportDetail(summary, more, _files(draft.names, folders, book))
    return written(path, result_set, detail, [_warning(*note) for note in notes.items()])


def _summary(rows: Sequence[Row]) -> Iterator[str]:
    statuses = Counter(row.status for row in rows).most_common()
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses)
    yield f"{plural(len(rows), 'row')}: {counts}."
    if not any(row.totals.reference.matches for row in rows):
        yield "There are no reference scores: see [reference] in arena.toml."


def _files(
    names: set[str], folders: Iterable[str], book: Gradebook | None
) -> list[tuple[str, str]]:
    uses = {
        "public.csv": "may be published: aliases only",
        "results.csv": "private: everyone, with owners and reasons",
        "people.csv": "private: a row for each person, with their folder",
        NOTES: "private: the marks that are in doubt, or missing",
    }
    files = [(name, use) for name, use in uses.items() if name in names]
    if book:
        *copies, upload = book.files
        filled = f'{plural(book.filled, "mark")} in "{book.column.heading}"'
        files += [(upload, f"to upload: {filled}"), *((name, "the same") for name in copies)]
    for top, count in Counter(place.partition("/")[0] for place in sorted(folders)).items():
        whose = "owner" if top == "owners" else "entry with no owner"
        files.append((f"{top}/", f"private: {plural(count, 'folder')}, one for each {whose}"))
    return files


def _placer(rows: list[Row]) -> Callable[[Row], str | None]:
    """Gives each row's private folder. A sample bot has none."""
    spellings: dict[str, str] = {}
    for owner in sorted(row.owner for row in rows if row.owner):
        spellings.setdefault(name_key(owner), owner)

    def place(row: Row) -> str | None:
        if row.owner:
            return f"owners/{folder_name(spellings[name_key(row.owner)])}"
        return None if row.version and row.version.sample else f"unowned/{row.name}"

    return place


def _basis(result_set: ResultSet) -> Iterator[str]:
    """What counts. Every owner reads it, so it holds only what is public."""
    yield wrap(result_set.describe())
    yield from map(wrap, result_set.warnings())
    if measured := reference_tournaments(result_set):
        bots = [result_set.versions[id] for id in measured[-1].plan["reference"]]
        names = ", ".join(f"{result_set.public_names[bot.name]}@{bot.number}" for bot in bots)
        numbers = ", ".join(str(each.id) for each in measured)
        yield wrap(
            "The reference score is the share of its opponents that a bot finished above, at "
            f"tables with only these: {names} (in tournament{'s' * (len(measured) > 1)} "
            f"{numbers}). A tie is half, and a fault scores 0."
        )
    for each in result_set.tournaments:
        yield f"Tournament {each.id}:"
        yield f"  seed hash {each.seed_hash}"
        yield f"  digest    {each.digest or 'none: it is unfinished'}"


def _notes(
    rule: MarkingRule, marks: Sequence[Mark], people: Sequence[PersonResult], book: Gradebook | None
) -> dict[str, list[str]]:
    """What to look at before the marks go out: each heading, and whom it is about."""
    none = [f"{label_of(each.person)}: {each.reason}" for each in people if each.value is None]
    lists = {"No mark.": book.no_mark if book else none}
    lists["A fixed mark, without play."] = [
        f"{label_of(each.person)}: {figure(each.value)}, {each.reason}"
        for each in people
        if each.value is not None and each.reason
    ]
    lists["No owner, so the mark is no one's."] = [
        mark.row.name for mark in marks if not mark.row.owner and (people or book)
    ]
    older = "Marked on an older version. `arena tournament --gauntlet BOT` plays the newest."
    lists[older] = [mark.row.name for mark in marks if mark.steps and mark.row.superseded]
    if book:
        most = figure(book.column.maximum) if book.column.maximum else ""
        lists |= {
            "Marked, but not in the gradebook.": book.not_in_file,
            "The gradebook has another mark, which stays. --overwrite replaces it.": book.kept,
            "No id in common, so found by name.": book.by_name,
            "A mark in the gradebook was replaced.": book.replaced,
            "Excused or not assigned, so the cell stays.": book.excused,
            f"Above the column's maximum of {most}, so it is extra credit.": book.over_maximum,
        }
    notes: dict[str, list[str]] = {text: [] for text in book.misfits(rule)} if book else {}
    return notes | {heading: lines for heading, lines in lists.items() if lines}


def _warning(heading: str, lines: Sequence[str]) -> str:
    rest = len(lines) - _MAX_NAMED
    tail = f"; and {rest:,} more, in {NOTES}" * (rest > 0)
    return f"{heading} {'; '.join(lines[:_MAX_NAMED])}{tail}." if lines else heading


def _doubt_summary(marks: Sequence[Mark]) -> str:
    doubtful = [mark for mark in marks if mark.doubts]
    earned = sum(bool(mark.steps) for mark in marks)
    if not doubtful:
        return f"{plural(earned, 'mark')} from play, and none is in doubt."
    text = (
        f"{plural(earned, 'mark')} from play. In doubt: {len(doubtful):,}, which more matches "
        "could move up or down."
    )
    if hopeless := sum(not all(doubt.more for doubt in mark.doubts) for mark in doubtful):
        text += f" For {hopeless:,} of those, even {MAX_MORE_MATCHES:,} more may not be enough."
    return text


def _notes_text(notes: dict[str, list[str]], marks: Sequence[Mark], more: str) -> str:
    doubts = [
        f"{mark.row.owner or mark.row.name}, with {figure(mark.value)}: {doubt}"
        for mark in marks
        for doubt in mark.doubts
        if mark.value is not None
    ]
    parts = [
        "\n".join([wrap(heading), *(wrap(line, "    ", first="  ") for line in lines)])
        for heading, lines in (notes | {_doubt_summary(marks): doubts}).items()
    ]
    return "\n\n".join(filter(None, [*parts, more])) + "\n"


def _public_table(entries: Sequence[Entry]) -> _Table:
    cells = [_cells(row) | {"bot": row.alias or row.name} for row, _ in entries if row.standing]
    return list(_PUBLIC_COLUMNS), [[each.get(key) for key in _PUBLIC_COLUMNS] for each in cells]


def _results_table(entries: Sequence[Entry], place_of: Callable[[Row], str | None]) -> _Table:
    rows = [
        (_cells(row) | _mark_cells(mark) | {"folder": place_of(row)}, row.members)
        for row, mark in entries
    ]
    return _table(_COLUMNS + _MARK * any(mark for _, mark in entries), rows)


def _people_table(results: Sequence[PersonResult], place_of: Callable[[Row], str | None]) -> _Table:
    rows = []
    for result in results:
        person = result.person
        own: dict[str, Cell] = {"person": person.name, "folder": place_of(result.row)}
        own["ids"] = "; ".join(f"{kind} {value}" for kind, value in sorted(person.ids))
        marked = {"mark_sum": result.reason} if result.conflict else _mark_cells(result.mark)
        rows.append((_cells(result.row) | marked | own, [person]))
    return _table(_PEOPLE_COLUMNS + _MARK * any(result.mark for result in results), rows)


def _table(
    columns: Sequence[str], rows: Sequence[tuple[dict[str, Cell], Sequence[Person]]]
) -> _Table:
    """The roster's columns come last."""
    extra = dict.fromkeys(key for _, people in rows for one in people for key in one.columns)
    # Spreadsheets look a heading up in any letter case.
    ours = {*_COLUMNS, *_PEOPLE_COLUMNS, *_MARK}
    headings = [f"roster {key}" if name_key(key) in ours else key for key in extra]
    table = [
        [*map(cells.get, columns), *(_roster_cell(people, key) for key in extra)]
        for cells, people in rows
    ]
    return [*columns, *headings], table


def _roster_cell(people: Sequence[Person], heading: str) -> str:
    """A team has each of its members' values."""
    return "; ".join(dict.fromkeys(filter(None, (one.columns.get(heading) for one in people))))


def _cells(row: Row) -> dict[str, Cell]:
    figures = {key: getattr(row.standing, key, None) for key in (*_RANK, *_RATING)}
    reference = row.totals.reference
    if reference.matches and row.status != "disqualified":
        values = reference.mean, reference.error, reference.matches, reference.faults
        figures |= zip(_REFERENCE, values, strict=True)
    return {
        **{key: round(value, 4) for key, value in figures.items() if value is not None},
        "owner": row.owner,
        "bot": row.name,
        "alias": row.alias,
        "status": row.status,
        "version": row.version.number if row.version else None,
        "hash": row.hash,
        "detail": gist(row.detail),
        "late": "counted" if row.late else "left out" if row.late_left_out else None,
        "members": "; ".join(map(label_of, row.members)),
    }


def _mark_cells(mark: Mark | None) -> dict[str, Cell]:
    if mark is None:
        return {}
    numbers: list[Decimal | None] = [mark.value, *(mark.interval or (None, None))]
    needs = [doubt.more for doubt in mark.doubts]
    cells: list[Cell] = [None if number is None else figure(number) for number in numbers]
    cells += mark.sum, " ".join(map(str, mark.doubts))
    cells.append(sum(filter(None, needs)) if needs and all(needs) else None)
    return dict(zip(_MARK, cells, strict=True))
