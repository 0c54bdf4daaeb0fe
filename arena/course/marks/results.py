"""A row for everyone: how each bot did, and what became of those who did not play."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from arena.course.marks.totals import Totals, totals_by_version
from arena.course.marks.totals import reference_tournaments as reference_tournaments
from arena.model.entrants import Person
from arena.model.names import name_key, same_name
from arena.model.versions import Enrolment, Upload, Version
from arena.tournament.result_set import ResultSet
from arena_leaderboard.standings import Standing

Status = Literal[
    "played", "older version used", "refused", "missing", "disqualified", "retired", "not played"
]
_NOT_ENROLLED: dict[str, Status] = {"refused": "refused", "untried": "not played"}


@dataclass(frozen=True)
class Row:
    name: str
    owner: str | None
    alias: str | None
    status: Status
    detail: str = ""
    version: Version | None = None
    hash: str | None = None
    """Of the version, or else of the upload that was refused."""
    standing: Standing | None = None
    totals: Totals = field(default_factory=Totals)
    members: tuple[Person, ...] = ()
    retired: bool = False
    superseded: bool = False
    """A newer version is enrolled."""
    late: bool = False
    """This version came after the deadline, and counts."""
    late_left_out: bool = False
    """The latest upload came after the deadline, and was not enrolled."""


def result_rows(result_set: ResultSet) -> list[Row]:
    """Best first, then those without a rank by owner."""
    uploads = result_set.home.store.bots.uploads(result_set.ladder.config.game_name)
    enrolments = {name_key(name): each for name, each in result_set.enrolments.items()}
    rows, upload_of = [], {}
    for upload in uploads:
        enrolment = enrolments.get(name_key(upload.name))
        bot = enrolment.version if enrolment else None
        if bot and (upload.version_id or not bot.owner or same_name(bot.owner, upload.owner)):
            upload_of[bot.name] = upload
        else:
            status = _NOT_ENROLLED.get(upload.status, "missing")
            detail = upload.reason or "No upload was found."
            rows.append(
                Row(upload.name, upload.owner, upload.alias, status, detail, hash=upload.hash)
            )
    rows += _enrolled_rows(result_set, upload_of)
    return sorted(
        _with_entrants(rows, result_set),
        key=lambda row: (
            (0, row.standing.rank, "", "")
            if row.standing
            else (1, 0, name_key(row.owner or row.name), name_key(row.name))
        ),
    )


def reference_names(result_set: ResultSet) -> set[str]:
    plans = [each.plan for each in result_set.tournaments]
    return {result_set.versions[id].name for plan in plans for id in plan["reference"]}


def _with_entrants(rows: list[Row], result_set: ResultSet) -> Iterator[Row]:
    store = result_set.home.store.entrants
    members = {name_key(each.owner): each.members for each in store.all()}
    late = store.late_versions()
    attempts = store.attempts(result_set.ladder.config.game_name)
    latest = {name_key(attempt.bot): attempt for attempt in attempts}
    for row in rows:
        attempt = latest.get(name_key(row.name))
        yield replace(
            row,
            members=members.get(name_key(row.owner or ""), ()),
            late=bool(row.version and row.version.id in late),
            late_left_out=bool(attempt and attempt.late and attempt.status == "refused"),
        )


def _enrolled_rows(result_set: ResultSet, upload_of: dict[str, Upload]) -> Iterator[Row]:
    standings = {standing.id: standing for standing in result_set.standings}
    reference = reference_names(result_set)
    totals = totals_by_version(result_set)
    for name, enrolment in result_set.enrolments.items():
        current, upload = enrolment.version, upload_of.get(name)
        if name not in result_set.entered and not upload and (current.sample or name in reference):
            continue
        for id in result_set.entered.get(name, [current.id]):
            version, standing = result_set.versions[id], standings.get(id)
            status, detail = _status(result_set, enrolment, version, upload, ranked=bool(standing))
            owner = version.owner or (upload.owner if upload else None)
            row = Row(name, owner, version.alias, status, detail, version, version.hash, standing)
            yield replace(
                row,
                totals=totals[id],
                retired=enrolment.retired,
                superseded=current.id not in result_set.entered.get(name, [current.id]),
            )


def _status(
    result_set: ResultSet,
    enrolment: Enrolment,
    version: Version,
    upload: Upload | None,
    *,
    ranked: bool,
) -> tuple[Status, str]:
    current = enrolment.version
    # A version that was submitted by hand after the refusal has overtaken it.
    refusal = ""
    if upload and upload.status in _NOT_ENROLLED and upload.version_id == current.id:
        fate = "refused" if upload.status == "refused" else "not tried out"
        refusal = f"The latest upload was {fate}. {upload.reason}"
    if version.disqualified:
        return "disqualified", version.disqualified
    if not ranked:
        if enrolment.retired:
            return "retired", "It was retired."
        why = "has no rated match" if version.name in result_set.entered else "was not entered"
        return "not played", f"It is enrolled, but {why} in {result_set.title}. {refusal}".strip()
    if refusal:
        return "older version used", refusal
    if version != current:
        return "older version used", f"The current version is {current.number}."
    return "played", "It has since been retired." if enrolment.retired else ""
