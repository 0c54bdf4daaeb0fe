"""Writes a report: the organiser's results, the public's, and a folder for each owner."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from arena.course.marks.gradebook import GRADEBOOK, Gradebook, fill_gradebook
from arena.course.marks.more_matches import Advice, advise
from arena.course.marks.notes import (
    NOTES,
    Note,
    doubt_summary,
    notes_on_column,
    notes_on_people,
    notes_text,
)
from arena.course.marks.owner_report import write_owner_report
from arena.course.marks.people import Entry, PersonResult, person_results
from arena.course.marks.rows import Row, result_rows
from arena.course.marks.rule import mark_rows
from arena.course.marks.tables import people_table, public_table, results_table
from arena.course.marks.totals import reference_tournaments
from arena.errors import ArenaError, InvalidInput, UsageError
from arena.model.names import check_name, name_key
from arena.model.progress import Reporter
from arena.publish.folder import Kind, output_folder
from arena.publish.written import Written, written
from arena.tournament.result_set import ResultSet
from arena.workspace import Workspace
from arena_protocol.text import wrap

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


@dataclass(frozen=True)
class ReportDetail:
    statuses: Counter[str]
    has_reference_scores: bool
    folders: list[str]
    """The private ones, as paths within the report."""
    has_people: bool
    doubts: str | None
    """A summary of them. None with no marking rule."""
    advice: Advice
    gradebook: Gradebook | None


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
    if gradebook is None and (column is not None or overwrite):
        raise UsageError("--column and --overwrite are for a gradebook. Add --gradebook FILE.")
    if gradebook is not None and rule is None:
        raise InvalidInput(
            "A gradebook needs a marking rule, and the settings have none. Add one to arena.toml, "
            "such as:\n[marks]\nscale = [{ score = 0.2, mark = 0 }, { score = 0.6, mark = 10 }]"
        )
    rows = result_rows(result_set)
    by_row = mark_rows(rule, rows, result_set) if rule else [None] * len(rows)
    entries, marks = list(zip(rows, by_row, strict=True)), list(filter(None, by_row))
    people, advice = person_results(entries), advise(space, result_set, marks)
    files: dict[str, str | bytes] = {}
    notes: list[Note] = []
    book = None
    if rule:
        if gradebook is not None:
            book = fill_gradebook(
                Path(gradebook), people, column, overwrite=overwrite, encoding=encoding
            )
            files |= book.files
            notes += notes_on_column(rule, book)
        notes += notes_on_people(marks, people, book)
        files[NOTES] = notes_text(notes, marks, advice)
    folders = _write(path, result_set, entries, people, files, space.progress)
    detail = ReportDetail(
        Counter(row.status for row in rows),
        any(row.totals.reference.matches for row in rows),
        folders,
        bool(people),
        doubt_summary(marks) if rule else None,
        advice,
        book,
    )
    return written(path, result_set, detail, [note.brief() for note in notes])


def _write(
    path: Path,
    result_set: ResultSet,
    entries: Sequence[Entry],
    people: Sequence[PersonResult],
    files: Mapping[str, str | bytes],
    progress: Reporter,
) -> list[str]:
    """Returns the private folders."""
    place_of = _placer([row for row, _ in entries])
    by_folder = defaultdict(list)
    for entry in entries:
        if place := place_of(entry[0]):
            by_folder[place].append(entry)
    basis = "\n".join(_basis(result_set))
    with output_folder(path, _KIND) as draft:
        draft.write("README.txt", f"{_CONTENTS}\n\n{basis}\n")
        for done, (place, own) in enumerate(by_folder.items(), 1):
            write_owner_report(draft, place, own, result_set, basis)
            progress.count(f"{done:,} of {len(by_folder):,} folders done", done, len(by_folder))
        draft.write_csv("public.csv", *public_table(entries))
        draft.write_csv("results.csv", *results_table(entries, place_of))
        if people:
            draft.write_csv("people.csv", *people_table(people, place_of))
        for name, content in files.items():
            draft.write(name, content)
    return list(by_folder)


def folder_name(owner: str) -> str:
    """Safe on any system, and different for different owners, whoever else is in the report."""
    with suppress(ArenaError):
        check_name(re.sub("[@()]", "_", owner))
        return owner
    words = "-".join(re.findall(r"\w+", owner))[:40] or "owner"
    return f"{words}+{sha256(name_key(owner).encode(errors='replace')).hexdigest()[:10]}"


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
