"""Writes a report: the organiser's results, the public's, and a folder for each owner."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from arena.desk.counted import Counted
from arena.desk.dossier import write_dossier
from arena.desk.folder import Cell, ReportFolder, folder_name
from arena.desk.rows import Row, result_rows
from arena.desk.tally import reference_tournaments
from arena.desk.wording import gist
from arena.intake import name_key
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


@dataclass(frozen=True)
class Report:
    rows: list[Row]
    folders: list[str]
    """The private ones, as paths within the report."""


def write_report(folder: ReportFolder, counted: Counted) -> Report:
    rows = result_rows(counted)
    places = _places(rows)
    dossiers = defaultdict(list)
    for row, place in zip(rows, places, strict=True):
        if place:
            dossiers[place].append(row)
    basis = "\n".join(_basis(counted))
    folder.clear()
    folder.write("README.txt", f"{_CONTENTS}\n\n{basis}\n")
    for place, own in dossiers.items():
        write_dossier(folder, place, own, counted, basis)
    cells = [_cells(row) | {"folder": place} for row, place in zip(rows, places, strict=True)]
    public = [each | {"bot": each["alias"] or each["bot"]} for each in cells if each["rank"]]
    # The tables come last, so a report that was cut short cannot pass for a whole one.
    for name, columns, table in (
        ("public.csv", PUBLIC_COLUMNS, public),
        ("results.csv", COLUMNS, cells),
    ):
        folder.write_csv(name, columns, ([each.get(key) for key in columns] for each in table))
    return Report(rows, list(dossiers))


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
    reference = row.tally.reference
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


def _basis(counted: Counted) -> Iterator[str]:
    """What counts. Every owner reads it, so it holds only what is public."""
    yield wrap(counted.describe())
    yield from map(wrap, counted.warnings())
    if measured := reference_tournaments(counted):
        bots = [counted.versions[id] for id in measured[-1].plan["reference"]]
        names = ", ".join(f"{counted.public_names[bot.name]}@{bot.number}" for bot in bots)
        numbers = ", ".join(str(each.id) for each in measured)
        yield wrap(
            "The reference score is the share of its opponents that a bot finished above, at "
            f"tables with only these: {names} (in tournament{'s' * (len(measured) > 1)} "
            f"{numbers}). A tie is half, and a fault scores 0."
        )
    for each in counted.tournaments:
        yield f"Tournament {each.id}:"
        yield f"  seed hash {each.seed_hash}"
        yield f"  digest    {each.digest or 'none: it is unfinished'}"
