"""`import`, from the folder and the roster to a row for each entry."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from arena.course.importing.copies import SimilarBots
from arena.course.importing.download.layouts import LAYOUTS
from arena.course.importing.download.opening import one_upload, open_download
from arena.course.importing.download.parts import REPOSITORY, Top
from arena.course.importing.enrolling import Fate, Import, Outcome
from arena.course.roster import RosterRow, read_roster
from arena.errors import InvalidInput
from arena.model.entrants import Person
from arena.model.match import MatchConfig
from arena.model.values import Detailed, Rows, Value
from arena.model.versions import Version
from arena.play.runner import Runner
from arena.workspace import Workspace

MAX_GAUNTLETS = 10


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
class ImportDetail:
    owners: dict[str, str | None]
    """Of each bot."""
    layout: str
    late: int
    commands: list[str]
    """What to play next."""


@dataclass(frozen=True)
class Imported(Value, Detailed[ImportDetail]):
    game: str
    entries: Rows[EntryRow]
    leads: Rows[SimilarBots]


def import_entries(
    space: Workspace,
    config: MatchConfig,
    path: Path,
    roster: Path | None,
    workers: int | None,
    *,
    encoding: str | None = None,
) -> Imported:
    rows, settings = read_roster(roster, encoding=encoding) if roster else [], space.settings
    own = [each for each in (roster, settings.path, space.home_path) if each]
    with open_download(path, settings.entries, own, _known_names(space, rows)) as download:
        if not (download.senders or download.loose):
            problem = f"{path} holds no entries. An entry is a script, a folder or a zip."
            raise InvalidInput(" ".join([problem, *download.warnings]))
        pool, home = space.pool(workers), space.ensure_home()
        pool.require_confinement()
        if settings.path:
            space.progress.remark(f"Settings are from {settings.path}.")
        if download.layout != "plain":
            space.progress.remark(f"Layout: {download.description}.")
        if settings.entries.closes is not None:
            space.progress.remark(
                f"The deadline is {settings.entries.describe(settings.entries.closes)}."
            )
        job = Import(home, path, download, rows, settings, space.tryout_table(config))
        outcomes = job.run(pool, space.progress)
    space.progress.count("Looking for copies", len(job.candidates), len(job.candidates))
    leads = job.find_similar(pool)
    for warning in job.warnings:
        space.progress.remark(f"Warning: {warning}")
    owners = {each.candidate.name: each.candidate.owner for each in outcomes}
    owners |= {version.name: version.owner for version in home.store.bots.versions()}
    late = sum(each.late for each in job.candidates)
    source = LAYOUTS[download.layout].title if download.layout in LAYOUTS else ""
    detail = ImportDetail(owners, source, late, _next_commands(space, config, outcomes))
    return Imported(config.game_name, Rows(map(_row, outcomes)), Rows(leads))._with(detail)


def hand_in(
    space: Workspace, config: MatchConfig, runner: Runner, owner: str, path: Path, time: datetime
) -> EntryRow:
    """One known entrant's upload, judged as in an import: the deadline, the try-out, the log."""
    download, table = one_upload(owner, path, time), space.tryout_table(config)
    job = Import(space.home, path, download, [], space.settings, table)
    return _row(job.run(runner, space.progress)[0])


def _known_names(space: Workspace, rows: Sequence[RosterRow]) -> Top:
    def ids(person: Person, *kinds: str) -> list[str]:
        return sorted(value for kind, value in person.ids if kind in kinds)

    entrants = space.home.store.entrants.all() if space.has_home else []
    repositories = {
        name: login
        for each in entrants
        for person in each.members
        for name in ids(person, REPOSITORY)
        for login in ids(person, "github")
        if name.endswith(login)
    }
    repositories |= {
        row.repository.casefold(): row.person.team or "".join(ids(row.person, "github"))
        for row in rows
        if row.repository
    }
    exported = (row.person for row in rows if not row.entry)
    logins = frozenset(login for person in exported for login in ids(person, "github", "login"))
    return Top("", {}, repositories, logins)


def _next_commands(space: Workspace, config: MatchConfig, outcomes: Sequence[Outcome]) -> list[str]:
    """A few who come after a tournament catch up alone. Many need a tournament for all."""
    store, flags = space.home.store, space.settings_flags(config)
    fresh = [each.version for each in outcomes if each.fate in ("new", "updated") and each.version]
    fresh = [each for each in fresh if not each.disqualified]
    others = sum(not each.version.sample for each in store.bots.enrolments(config.game_name))
    has_played = any(
        each.ladder.config == config and each.finished for each in store.tournaments.all()
    )
    words = [["--gauntlet", each.name] for each in fresh]
    if not has_played or len(fresh) > min(MAX_GAUNTLETS, others // 2):
        words = [[]] * bool(fresh)
    return [space.command("tournament", *each, *flags, with_settings=True) for each in words]


def _row(outcome: Outcome) -> EntryRow:
    candidate, version, notes = outcome.candidate, outcome.version, list(outcome.candidate.notes)
    if outcome.fate == "retired" and candidate.sent:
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
