"""The report's CSV files. Only public.csv may be published, so it has a fixed list of columns."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from arena.course.marks.people import Entry, PersonResult
from arena.course.marks.rows import Row
from arena.course.marks.rule import Mark
from arena.course.matching import label_of
from arena.model.entrants import Person
from arena.model.marking import figure
from arena.model.names import name_key
from arena.publish.folder import Cell
from arena.wording import gist

_RANK = ("rank", "rank_low", "rank_high")
_RATING = ("score", "mu", "sigma", "matches", "wins", "mean_place", "faults")
_REFERENCE = ("reference_score", "reference_error", "reference_matches", "reference_faults")
_MARK = ("mark", "mark_low", "mark_high", "mark_sum", "doubt", "matches_to_settle")
COLUMNS = (
    *(*_RANK, "owner", "bot", "alias", "status", "version"),
    *(*_RATING, *_REFERENCE, "hash", "folder", "detail", "late", "members"),
)
PUBLIC_COLUMNS = (*_RANK, "bot", "version", *_RATING, *_REFERENCE)
PEOPLE_COLUMNS = ("person", "ids", "owner", "bot", "alias", "status", "late", "folder")

Table = tuple[list[str], list[list[Cell]]]


def public_table(entries: Sequence[Entry]) -> Table:
    cells = [_cells(row) | {"bot": row.alias or row.name} for row, _ in entries if row.standing]
    return list(PUBLIC_COLUMNS), [[each.get(key) for key in PUBLIC_COLUMNS] for each in cells]


def results_table(entries: Sequence[Entry], place_of: Callable[[Row], str | None]) -> Table:
    rows = [
        (_cells(row) | _mark_cells(mark) | {"folder": place_of(row)}, row.members)
        for row, mark in entries
    ]
    return _table(COLUMNS + _MARK * any(mark for _, mark in entries), rows)


def people_table(results: Sequence[PersonResult], place_of: Callable[[Row], str | None]) -> Table:
    rows = []
    for result in results:
        person = result.person
        own: dict[str, Cell] = {"person": person.name, "folder": place_of(result.row)}
        own["ids"] = "; ".join(f"{kind} {value}" for kind, value in sorted(person.ids))
        marked = {"mark_sum": result.reason} if result.conflict else _mark_cells(result.mark)
        rows.append((_cells(result.row) | marked | own, [person]))
    return _table(PEOPLE_COLUMNS + _MARK * any(result.mark for result in results), rows)


def _table(
    columns: Sequence[str], rows: Sequence[tuple[dict[str, Cell], Sequence[Person]]]
) -> Table:
    """The roster's columns come last."""
    extra = dict.fromkeys(key for _, people in rows for one in people for key in one.columns)
    # Spreadsheets look a heading up in any letter case.
    ours = {*COLUMNS, *PEOPLE_COLUMNS, *_MARK}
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
