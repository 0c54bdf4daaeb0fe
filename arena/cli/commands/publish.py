"""`report` and `site`."""

from collections import Counter
from pathlib import Path
from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import fitted, print_err, print_out, print_wrapped
from arena.cli.progress import ProgressDisplay
from arena.course.marks.notes import NOTES, advice_lines
from arena.publish.written import Written
from arena_protocol.text import plural

_MAX_ADVICE_CHARS = 1200
_RESULTS = (
    word("folder", "DIR", "New, empty, or from an earlier run of this command.", Path),
    flags.TOURNAMENTS,
    flags.GAME,
    flags.LADDER,
)


@command(
    *_RESULTS,
    flag("--gradebook FILE", "Your course system's export. A copy gets the marks.", Path),
    flag("--column NAME", "The gradebook's column for the marks, by heading or letter."),
    flag("--overwrite", "Replace marks that the gradebook has already."),
    flags.SETTINGS,
)
def report(arena: Arena, folder: Path, **given: Any) -> None:
    with ProgressDisplay() as progress:
        written = arena.report(folder, **given, progress=progress)
    _print_what_counts(written)
    detail = written.detail
    statuses = ", ".join(f"{count:,} {status}" for status, count in detail.statuses.most_common())
    print_wrapped(f"{plural(detail.statuses.total(), 'row')}: {statuses}.")
    if not detail.has_reference_scores:
        print_out("There are no reference scores: see [reference] in arena.toml.")
    if detail.doubts:
        print_wrapped(detail.doubts)
    advice = "\n".join(advice_lines(detail.advice))
    if len(advice) > _MAX_ADVICE_CHARS:
        print_out(f"{NOTES} has the commands that play more.")
    elif advice:
        print_out(f"\nTo give or settle marks, play more.\n{advice}", multiline=True)
    files = [
        ("public.csv", "may be published: aliases only"),
        ("results.csv", "private: everyone, with owners and reasons"),
    ]
    if detail.has_people:
        files.append(("people.csv", "private: a row for each person, with their folder"))
    if detail.doubts:
        files.append((NOTES, "private: the marks that are in doubt, or missing"))
    if book := detail.gradebook:
        *copies, upload = book.files
        files.append(
            (upload, f'to upload: {plural(book.filled, "mark")} in "{book.column.heading}"')
        )
        files += [(name, "the same") for name in copies]
    for top, count in Counter(place.partition("/")[0] for place in sorted(detail.folders)).items():
        whose = "owner" if top == "owners" else "entry with no owner"
        files.append((f"{top}/", f"private: {plural(count, 'folder')}, one for each {whose}"))
    print_out(f"\nIn {written.folder}:", multiline=True)
    for name, what in files:
        print_out(f"  {name:<16}{what}")


@command(*_RESULTS, flag("--title TEXT", "The heading of every page."))
def site(arena: Arena, folder: Path, **given: Any) -> None:
    with ProgressDisplay() as progress:
        written = arena.site(folder, **given, progress=progress)
    _print_what_counts(written)
    print_out(f"Wrote a site of {plural(written.detail, 'bot')}. All of it may be published.")
    print_out(f"Open {written.folder / 'index.html'}")


def _print_what_counts(written: Written[Any]) -> None:
    for warning in written.warnings:
        print_err(fitted(f"Warning: {warning}"), multiline=True)
    print_wrapped(written.description)
