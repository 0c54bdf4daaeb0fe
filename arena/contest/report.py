"""Writes a report: the organiser's results, the public's, and a folder for each owner."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from arena.contest.output_folder import Cell, Kind, output_folder
from arena.contest.owner_report import write_owner_report
from arena.contest.publishing import Written, written
from arena.contest.rows import Row, result_rows
from arena.contest.totals import reference_tournaments
from arena.errors import ArenaError
from arena.model.names import check_name, name_key
from arena.model.progress import Reporter
from arena.model.wording import gist
from arena.tournament.result_set import ResultSet
from arena_leaderboard.text import wrap

_RANK = ("rank", "rank_low", "rank_high")
_RATING = ("score", "mu", "sigma", "matches", "wins", "mean_place", "faults")
_REFERENCE = ("reference_score", "reference_error", "reference_matches", "reference_faults")
COLUMNS = (
    *(*_RANK, "owner", "bot", "alias", "status", "version"),
    *(*_RATING, *_REFERENCE, "hash", "folder", "detail"),
)
PUBLIC_COLUMNS = (*_RANK, "bot", "version", *_RATING, *_REFERENCE)

_CONTENTS = """\
May be published:
  public.csv   The ranking, under aliases, with no owners.

Private:
  results.csv  For the organiser: a row for everyone, with owners and reasons.
  owners/      A folder for each owner. Send each their own, and no other.
  unowned/     The same, for each entry that has no owner."""


_KIND = Kind(
    "report",
    heading="# Private. `arena report` wrote these files. It replaces them, and no others.",
    paths=".+",
    mode=0o700,
    last=("public.csv", "results.csv"),
)


@dataclass(frozen=True)
class ReportDetail:
    statuses: Counter[str]
    has_reference_scores: bool
    folders: list[str]
    """The private ones, as paths within the report."""


def write_report(path: Path, result_set: ResultSet, progress: Reporter) -> Written[ReportDetail]:
    rows = result_rows(result_set)
    places = _places(rows)
    by_folder = defaultdict(list)
    for row, place in zip(rows, places, strict=True):
        if place:
            by_folder[place].append(row)
    basis = "\n".join(_basis(result_set))
    cells = [_cells(row) | {"folder": place} for row, place in zip(rows, places, strict=True)]
    public = [each | {"bot": each["alias"] or each["bot"]} for each in cells if each["rank"]]
    tables = ("public.csv", PUBLIC_COLUMNS, public), ("results.csv", COLUMNS, cells)
    with output_folder(path, _KIND) as draft:
        draft.write("README.txt", f"{_CONTENTS}\n\n{basis}\n")
        for done, (place, own) in enumerate(by_folder.items(), 1):
            write_owner_report(draft, place, own, result_set, basis)
            progress.count(f"{done:,} of {len(by_folder):,} folders done", done, len(by_folder))
        for name, columns, table in tables:
            draft.write_csv(name, columns, ([each.get(key) for key in columns] for each in table))
    statuses = Counter[str](row.status for row in rows)
    measured = any(row.totals.reference.matches for row in rows)
    return written(path, result_set, ReportDetail(statuses, measured, list(by_folder)))


def folder_name(owner: str) -> str:
    """Safe on any system, and different for different owners, whoever else is in the report."""
    with suppress(ArenaError):
        check_name(owner.replace("@", "_"))
        return owner
    words = "-".join(re.findall(r"\w+", owner))[:40] or "owner"
    return f"{words}+{sha256(name_key(owner).encode(errors='replace')).hexdigest()[:10]}"


def _places(rows: list[Row]) -> list[str | None]:
    """Each row's private folder. A sample bot has none."""
    spellings: dict[str, str] = {}
    for owner in sorted(row.owner for row in rows if row.owner):
        spellings.setdefault(name_key(owner), owner)

    def place(row: Row) -> str | None:
        if row.owner:
            return f"owners/{folder_name(spellings[name_key(row.owner)])}"
        return None if row.version and row.version.sample else f"unowned/{row.name}"

    return [place(row) for row in rows]


def _cells(row: Row) -> dict[str, Cell]:
    figures = {key: getattr(row.standing, key, None) for key in (*_RANK, *_RATING)}
    reference = row.totals.reference
    if reference.matches and row.status != "disqualified":
        values = reference.mean, reference.error, reference.matches, reference.faults
        figures |= zip(_REFERENCE, values, strict=True)
    return {
        **{key: round(value, 4) for key, value in figures.items() if value is not None},
        "rank": figures["rank"],
        "owner": row.owner,
        "bot": row.name,
        "alias": row.alias,
        "status": row.status,
        "version": row.version.number if row.version else None,
        "hash": row.hash,
        "detail": gist(row.detail),
    }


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
