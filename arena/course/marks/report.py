"""Writes a report: the organiser's results and notes, the public's, and each owner's folder."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from arena.course.marks.gradebook import GRADEBOOK, Gradebook, fill_gradebook
from arena.course.marks.more_matches import advice
from arena.course.marks.owner_folder import folder_name, write_owner_folder
from arena.course.marks.results import Row, result_rows
from arena.course.marks.rule import Entry, Mark, PersonResult, mark_rows, person_results
from arena.course.matching import label_of
from arena.errors import InvalidInput, UsageError
from arena.model.entrants import Person
from arena.model.marking import MarkingRule, figure
from arena.model.names import name_key
from arena.publish.folder import Cell, Draft, Kind, Written, output_folder, written
from arena.settings import read_marking_rule
from arena.tournament.amend import kept_rule
from arena.tournament.lateness import Lateness
from arena.tournament.result_set import ResultSet, latest_result
from arena.wording import gist, some, utc
from arena.workspace import Workspace
from arena_protocol.text import plural, printable, wrap

NOTES = "marks.txt"

_MAX_ADVICE_CHARS = 1200
_MAX_NAMED = 5  # In one warning.
_USES = {
    "public.csv": "may be published: the ranking, under aliases",
    "results.csv": "private: everyone, with owners and reasons",
    "people.csv": "private: a row for each person, with their folder",
    NOTES: "private: the marks that are in doubt, or missing",
    "owners/": "private: a folder for each owner. Send each their own",
    "unowned/": "private: a folder for each entry with no owner",
}
_KIND = Kind(
    "report",
    heading="# Private. `arena report` wrote these files. It replaces them, and no others.",
    paths=".+",
    mode=0o700,
    last=("public.csv", "results.csv", GRADEBOOK),
)

_RANK = ("rank", "rank_low", "rank_high")
_RATING = ("score", "mu", "sigma", "matches", "wins", "mean_place", "faults")
_MORE = ("draws", "mean_score", "expected_score", "margin", "role")
_REFERENCE = ("reference_score", "reference_error", "reference_matches", "reference_faults")
_MARK = ("mark", "mark_low", "mark_high", "mark_sum", "doubt", "matches_to_settle")
_COLUMNS = (
    *(*_RANK, "owner", "bot", "alias", "status", "version"),
    *(*_RATING, *_REFERENCE, "hash", "folder", "detail", "late", "members"),
    *("submitted", "deadline", *_MORE),
)
_PUBLIC_COLUMNS = (*_RANK, "bot", "version", *_RATING, *_REFERENCE, *_MORE)
"""A list of its own, so that no new column is published by accident."""
_PEOPLE_COLUMNS = ("person", "ids", "owner", "bot", "alias", "status", "late", "folder")

_REFERENCE_SCORES = {
    "place": (
        "the share of its opponents that a bot finished above",
        "A tie is half, and a fault scores 0",
    ),
    "score": (
        "a bot's mean score a match, in the game's own units",
        "A fault gets the game's lowest score",
    ),
}

_Line = tuple[dict[str, Cell], Sequence[Person]]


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
    by_name: bool = False,
    encoding: str | None = None,
) -> Written[ReportDetail]:
    if gradebook is None and (column is not None or encoding is not None or overwrite or by_name):
        raise UsageError(
            "--column, --encoding, --overwrite and --by-name are for a gradebook. "
            "Add --gradebook FILE."
        )
    if gradebook is not None and space.settings.marks is None:
        raise InvalidInput(
            "A gradebook needs a marking rule, and the settings have none. Add one to arena.toml, "
            "such as:\n[marks]\nscale = [{ score = 0.2, mark = 0 }, { score = 0.6, mark = 10 }]"
        )
    if gradebook is not None:
        _require_finished(space, result_set)
    rule, on_the_rule = _rule_of(space, result_set, for_gradebook=gradebook is not None)
    rows = result_rows(result_set, space.settings.entries)
    if gradebook is not None and result_set.by_default:
        _require_whole_class(result_set, rows)
    try:
        entries = mark_rows(rule, rows, result_set) if rule else [(row, None) for row in rows]
    except InvalidInput as error:  # The settings may be mended already.
        raise InvalidInput(" ".join([str(error), *on_the_rule])) from None
    marks, people = [mark for _, mark in entries if mark], person_results(entries)
    more, summary, book = advice(space, result_set, marks), list(_summary(rows)), None
    if rule and gradebook is not None:
        book = fill_gradebook(
            Path(gradebook),
            people,
            rule.best,
            column,
            overwrite=overwrite,
            by_name=by_name,
            encoding=encoding,
        )
    notes = {each: list[str]() for each in on_the_rule} | _since(space, result_set, rows)
    notes |= _notes(marks, people, book) if rule else {}

    place_of, basis = _placer(rows), "\n".join(_basis(result_set))
    folders = defaultdict(list)
    for row, mark in entries:
        if place := place_of(row):
            folders[place].append((row, mark))
    with output_folder(path, _KIND) as draft:
        for done, (place, own) in enumerate(folders.items(), 1):
            write_owner_folder(draft, place, own, result_set, basis)
            space.progress.count(f"{done:,} of {len(folders):,} folders done", done, len(folders))
        _write_tables(draft, entries, people, place_of)
        if rule:
            summary.append(_doubt_summary(marks))
        if rule or notes:
            draft.write(NOTES, _notes_text(notes, marks, more))
        files = [(name, use) for name, use in _USES.items() if (draft.folder / name).exists()]
        if book:
            *copies, upload = book.files
            filled = f'{plural(book.filled, "mark")} in "{book.column.heading}"'
            files += [(upload, f"to upload: {filled}"), *((name, "the same") for name in copies)]
            for name, data in book.files.items():
                draft.write(name, data)
        listed = "".join(f"{name:<16}{printable(use)}\n" for name, use in files)
        draft.write("README.txt", f"{listed}\n{basis}\n" + (f"\n{rule.toml}\n" if rule else ""))

    if len(more) > _MAX_ADVICE_CHARS:
        more = f"{NOTES} has the commands that play more."
    elif more:
        more = f"\nTo give or settle marks, play more.\n{more}"
    detail = ReportDetail(summary, more, files)
    return written(path, result_set, detail, [_warning(*note) for note in notes.items()])


def _rule_of(
    space: Workspace, result_set: ResultSet, *, for_gradebook: bool
) -> tuple[MarkingRule | None, list[str]]:
    """The result's own if it has one, and what to say if the settings have another."""
    today, kept = space.settings.marks, kept_rule(result_set)
    if not (today and kept and kept != today.toml):
        return today, []
    number = result_set.named[-1]
    amend = space.command("amend", "--marks", "--tournament", number, with_settings=True)
    note = (
        f"[marks] has changed, but tournament {number} keeps its own rule. To give it the new "
        f"one, run `{amend}`."
    )
    if for_gradebook:
        raise InvalidInput(f"{note} Or put its own rule back in the settings:\n{kept}")
    return read_marking_rule(kept), [note]


def _require_finished(space: Workspace, result_set: ResultSet) -> None:
    """A file that can be uploaded must not hold marks that are still to change."""
    if result_set.finished and not result_set.passed_over:
        return
    waiting = result_set.passed_over or [x for x in result_set.tournaments if not x.completed]
    if not waiting:
        raise InvalidInput(
            "A gradebook needs a finished result. Name one with --tournament, or play one."
        )
    first = next((each for each in waiting if not each.finished), waiting[0])
    if first.completed or (first.practice and not first.live):
        raise InvalidInput(
            f"{result_set.state_of(first)}. Say which gives the marks: add --tournament "
            f"{result_set.named[0]} or --tournament {first.id}."
        )
    if first.live:
        step = "Wait for its final"
    elif first.abandoned:
        step = f"To finish it: {space.command('tournament', '--top-up', first.result_id)}"
    else:
        step = f"To finish it: {space.command('tournament', '--resume')}"
    if result_set.passed_over:
        step += f"\nFor the marks of the result before it, add --tournament {result_set.named[0]}"
    raise InvalidInput(
        f"{result_set.state_of(first)}, and a gradebook needs a finished result. {step}"
    )


def _require_whole_class(result_set: ResultSet, rows: Sequence[Row]) -> None:
    """A trial is known as one only if it began after the result ended, and after release 1.0.0."""
    (number,) = result_set.named
    every = result_set.home.store.tournaments.all()
    before = latest_result(result_set.home.store, [each for each in every if each.id < number])
    if before and before.completed:
        had = {result_set.versions[id].name for id in before.plan["entrants"]}
        idle = {x.name for x in rows if x.status == "not played" and x.version}
        if left_out := sorted(had & idle - result_set.entered.keys()):
            raise InvalidInput(
                f"Tournament {number} is the latest, but it leaves out {some(left_out)}. Say which "
                f"gives the marks: add --tournament {before.id} or --tournament {number}."
            )


def _since(space: Workspace, result_set: ResultSet, rows: Sequence[Row]) -> dict[str, list[str]]:
    """What has come since, and so is not in the result."""
    if not result_set.named:
        return {}
    last = result_set.named[-1]
    lateness = Lateness(
        space.home.store, space.settings.entries, result_set.ladder.config.game_name
    )
    known = {row.version.id for row in rows if row.version} | {
        id for each in result_set.tournaments for id in each.plan["reference"]
    }
    newer = lateness.field(filter(None, map(result_set.newer, result_set.enrolments)))
    enter = space.command("tournament", "--top-up", last, "--gauntlet", "BOT", with_settings=True)
    heading = f"To enter a version that came since, run `{enter}`. These do not count:"
    labels = [each.label for each in newer if not (each.id in known or each.sample)]
    return {heading: labels} if labels else {}


def _summary(rows: Sequence[Row]) -> Iterator[str]:
    statuses = Counter(row.status for row in rows).most_common()
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses)
    yield f"{plural(len(rows), 'row')}: {counts}."
    if not any(row.totals.reference.matches for row in rows):
        yield "There are no reference scores: see [reference] in arena.toml."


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
    if measured := result_set.reference_tournaments:
        bots = [result_set.versions[id] for id in measured[-1].plan["reference"]]
        names = ", ".join(f"{result_set.public_names[bot.name]}@{bot.number}" for bot in bots)
        numbers = ", ".join(str(each.id) for each in measured)
        what, odd_cases = _REFERENCE_SCORES[result_set.ladder.config.objective]
        yield wrap(
            f"The reference score is {what}, at tables with only these: {names} (in "
            f"tournament{'s' * (len(measured) > 1)} {numbers}). {odd_cases}."
        )
    for each in result_set.tournaments:
        yield f"Tournament {each.id}:"
        yield f"  seed hash {each.seed_hash}"
        yield f"  digest    {each.digest or 'none: it is unfinished'}"


def _notes(
    marks: Sequence[Mark], people: Sequence[PersonResult], book: Gradebook | None
) -> dict[str, list[str]]:
    """What to look at before the marks go out: each heading, and whom it is about."""
    none = [f"{label_of(each.person)}: {each.reason}" for each in people if each.value is None]
    lists = {"No mark.": [] if book else none}
    lists["A fixed mark, without play."] = [
        f"{label_of(each.person)}: {figure(each.value)}, {each.reason}"
        for each in people
        if each.value is not None and each.reason
    ]
    lists["No owner, so the mark is no one's."] = [
        mark.row.name for mark in marks if not mark.row.owner and (people or book)
    ]
    return {text: who for text, who in lists.items() if who} | (book.notes if book else {})


def _warning(heading: str, lines: Sequence[str]) -> str:
    rest = len(lines) - _MAX_NAMED
    tail = f"; and {rest:,} more, in {NOTES}" * (rest > 0)
    return f"{heading} {'; '.join(lines[:_MAX_NAMED])}{tail}." if lines else heading


def _doubt_summary(marks: Sequence[Mark]) -> str:
    earned = plural(sum(bool(mark.steps) for mark in marks), "mark")
    doubtful = [mark.doubts for mark in marks if mark.doubts]
    lasting = sum(all(doubt.lasting for doubt in doubts) for doubts in doubtful)
    if not doubtful:
        return f"{earned} from play, and none is in doubt."
    text = f"{earned} from play."
    if open_ := len(doubtful) - lasting:
        text += f" In doubt: {open_:,}, which more matches could change."
    if lasting:
        text += (
            f" In doubt for want of chance: {lasting:,}. Those bots play the same few matches "
            "again and again. To test them more widely, give them opponents that use chance."
        )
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
        for heading, lines in (notes | ({_doubt_summary(marks): doubts} if marks else {})).items()
    ]
    return "\n\n".join(filter(None, [*parts, more])) + "\n"


def _write_tables(
    draft: Draft,
    entries: Sequence[Entry],
    people: Sequence[PersonResult],
    place_of: Callable[[Row], str | None],
) -> None:
    def write(name: str, columns: Sequence[str], rows: Sequence[_Line]) -> None:
        """The roster's columns come last."""
        extra = dict.fromkeys(key for _, members in rows for one in members for key in one.columns)
        # Spreadsheets look a heading up in any letter case.
        ours = {*_COLUMNS, *_PEOPLE_COLUMNS, *_MARK}
        headings = [f"roster {key}" if name_key(key) in ours else key for key in extra]
        table = (
            [*map(cells.get, columns), *(_roster_cell(members, key) for key in extra)]
            for cells, members in rows
        )
        draft.write_csv(name, [*columns, *headings], table)

    def private(row: Row, mark: Mark | None) -> dict[str, Cell]:
        return _cells(row) | {"folder": place_of(row)} | (_mark_cells(mark) if mark else {})

    def personal(result: PersonResult) -> _Line:
        cells = private(result.row, None if result.conflict else result.mark)
        cells["ids"] = "; ".join(f"{kind} {value}" for kind, value in sorted(result.person.ids))
        return {"person": result.person.name, "mark_sum": result.reason} | cells, [result.person]

    marked = _MARK * any(mark for _, mark in entries)
    public = [(_cells(r) | {"bot": r.alias or r.name}, ()) for r, _ in entries if r.standing]
    write("public.csv", _PUBLIC_COLUMNS, public)
    write("results.csv", _COLUMNS + marked, [(private(*e), e[0].members) for e in entries])
    if people:
        write("people.csv", _PEOPLE_COLUMNS + marked, list(map(personal, people)))


def _roster_cell(people: Sequence[Person], heading: str) -> str:
    """A team has each of its members' values."""
    return "; ".join(dict.fromkeys(filter(None, (one.columns.get(heading) for one in people))))


def _cells(row: Row) -> dict[str, Cell]:
    figures = {key: getattr(row.standing, key, None) for key in (*_RANK, *_RATING, *_MORE)}
    reference = row.totals.reference
    if reference.matches and row.status != "disqualified":
        values = reference.mean, reference.error, reference.matches, reference.faults
        figures |= zip(_REFERENCE, values, strict=True)
    return {
        **{key: round(x, 4) if isinstance(x, float) else x for key, x in figures.items()},
        "owner": row.owner,
        "bot": row.name,
        "alias": row.alias,
        "status": row.status,
        "version": row.version.number if row.version else None,
        "hash": row.hash,
        "detail": gist(row.detail),
        "late": "counted" if row.late else "left out" if row.late_left_out else None,
        "submitted": row.submitted and utc(row.submitted),
        "deadline": row.deadline and utc(row.deadline),
        "members": "; ".join(map(label_of, row.members)),
    }


def _mark_cells(mark: Mark) -> dict[str, Cell]:
    numbers: list[Decimal | None] = [mark.value, *(mark.interval or (None, None))]
    needs = [doubt.more for doubt in mark.doubts]
    cells: list[Cell] = [None if number is None else figure(number) for number in numbers]
    cells += mark.sum, " ".join(map(str, mark.doubts))
    cells.append(sum(filter(None, needs)) if needs and all(needs) else None)
    return dict(zip(_MARK, cells, strict=True))
