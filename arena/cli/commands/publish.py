"""`report` and `site`."""

from collections import Counter
from pathlib import Path
from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import fitted, print_err, print_out, print_wrapped
from arena.cli.progress import ProgressDisplay
from arena.contest.publishing import Written
from arena_leaderboard.text import plural

_RESULTS = (
    word("folder", "DIR", "New, empty, or from an earlier run of this command.", Path),
    flags.TOURNAMENTS,
    flags.GAME,
    flags.LADDER,
)


@command(*_RESULTS)
def report(arena: Arena, folder: Path, **given: Any) -> None:
    with ProgressDisplay() as progress:
        written = arena.report(folder, **given, progress=progress)
    _print_what_counts(written)
    detail = written._detail
    statuses = ", ".join(f"{count:,} {status}" for status, count in detail.statuses.most_common())
    print_wrapped(f"{plural(detail.statuses.total(), 'row')}: {statuses}.")
    if not detail.has_reference_scores:
        print_out("There are no reference scores: see [reference] in arena.toml.")
    files = [
        ("public.csv", "may be published: aliases only"),
        ("results.csv", "private: everyone, with owners and reasons"),
    ]
    for top, count in Counter(place.partition("/")[0] for place in sorted(detail.folders)).items():
        whose = "owner" if top == "owners" else "entry with no owner"
        files.append((f"{top}/", f"private: {plural(count, 'folder')}, one for each {whose}"))
    print_out(f"\nIn {written.folder}:", multiline=True)
    for name, what in files:
        print_out(f"  {name:<13}{what}")


@command(*_RESULTS, flag("--title TEXT", "The heading of every page."))
def site(arena: Arena, folder: Path, **given: Any) -> None:
    with ProgressDisplay() as progress:
        written = arena.site(folder, **given, progress=progress)
    _print_what_counts(written)
    print_out(f"Wrote a site of {plural(written._detail, 'bot')}. All of it may be published.")
    print_out(f"Open {written.folder / 'index.html'}")


def _print_what_counts(written: Written[Any]) -> None:
    for warning in written.warnings:
        print_err(fitted(f"Warning: {warning}"), multiline=True)
    print_wrapped(written.description)
