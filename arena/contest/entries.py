"""`import`, from the folder and the roster to a row for each entry."""

from dataclasses import dataclass
from pathlib import Path

from arena.bots.intake.disk import real_path
from arena.bots.intake.reading import list_entries
from arena.contest.importing import Fate, Import, Outcome
from arena.contest.roster import read_roster
from arena.contest.similarity import SimilarBots
from arena.errors import InvalidInput
from arena.model.match import MatchConfig
from arena.model.values import Detailed, Rows, Value
from arena.model.versions import Version
from arena.workspace import Workspace


@dataclass(frozen=True)
class EntryRow(Value, Detailed[Version | None]):
    """Its detail is the version that now stands under its name."""

    entry: str | None
    bot: str | None
    owner: str | None
    alias: str | None
    on_roster: bool
    status: Fate
    version: int | None
    hash: str | None
    reason: str | None
    notes: list[str]


@dataclass(frozen=True)
class Imported(Value, Detailed[dict[str, str | None]]):
    """Its detail is each bot's owner."""

    game: str
    entries: Rows[EntryRow]
    leads: Rows[SimilarBots]


def import_entries(
    space: Workspace, config: MatchConfig, folder: Path, roster: Path | None, workers: int | None
) -> Imported:
    rows, settings = read_roster(roster) if roster else [], space.settings
    own = [real_path(path) for path in (roster, settings.path, space.home_path) if path]
    paths = [path for path in list_entries(folder) if real_path(folder) / path.name not in own]
    if not paths:
        raise InvalidInput(f"{folder} holds no entries. An entry is a script, a folder or a zip.")
    pool, home = space.pool(workers), space.ensure_home()
    pool.require_confinement()
    if settings.path:
        space.progress.remark(f"Settings are from {settings.path}.")
    reference = settings.reference if settings.game == config.game_name else ()
    job = Import(home, folder, paths, rows, reference, space.tryout_table(config))
    outcomes = job.run(pool, space.progress)
    space.progress.count("Looking for copies", len(job.candidates), len(job.candidates))
    leads = job.find_similar(pool)
    owners = {each.candidate.name: each.candidate.owner for each in outcomes}
    owners |= {version.name: version.owner for version in home.store.bots.versions()}
    return Imported(config.game_name, Rows(map(_row, outcomes)), Rows(leads))._with(owners)


def _row(outcome: Outcome) -> EntryRow:
    candidate, version, notes = outcome.candidate, outcome.version, list(outcome.candidate.notes)
    if outcome.fate == "retired" and candidate.path:
        notes.append("It is retired, and stays so. `arena submit` brings it back.")
    if version and version.disqualified:
        notes.append("It is disqualified, and stays so.")
    return EntryRow(
        entry=candidate.entry or None,
        bot=candidate.name or None,
        owner=candidate.owner,
        alias=candidate.alias,
        on_roster=candidate.row is not None,
        status=outcome.fate,
        version=version.number if version else None,
        hash=outcome.hash,
        reason=outcome.reason or None,
        notes=notes,
    )._with(version)
