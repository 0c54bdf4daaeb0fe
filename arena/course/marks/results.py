"""A row for everyone: how each bot did, and what became of those who did not play."""

from dataclasses import dataclass, field, replace
from typing import Literal

from arena.course.marks.totals import Totals, totals_by_version
from arena.model.entrants import Person
from arena.model.names import name_key
from arena.model.participants import Participant
from arena.model.versions import Version
from arena.settings import EntryRules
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
    late: bool = False
    """This version came after the deadline, and counts."""
    late_left_out: bool = False
    """The latest upload came after the deadline, and was left out."""
    submitted: float | None = None
    deadline: float | None = None


def result_rows(result_set: ResultSet, rules: EntryRules) -> list[Row]:
    """Best first, then those without a rating by owner."""
    standings = {standing.id: standing for standing in result_set.standings}
    order, totals = {id: at for at, id in enumerate(standings)}, totals_by_version(result_set)

    def row(each: Participant) -> Row:
        version = result_set.versions.get(each.version_id or 0)
        standing = standings.get(each.version_id or 0)
        public = result_set.public_names[each.name] if each.status == "entered" else each.alias
        return Row(
            each.name,
            each.owner,
            public if public != each.name else each.alias,
            *_status(each, version, ranked=bool(standing)),
            version=version and replace(version, owner=each.owner, sample=each.sample),
            hash=each.hash,
            standing=standing,
            totals=totals[each.version_id or 0],
            members=each.members,
            retired=each.retired,
            late=each.late,
            late_left_out=each.late_left_out,
            submitted=each.submitted,
            deadline=each.deadline,
        )

    return sorted(
        map(row, result_set.participants(rules)),
        key=lambda row: (
            (0, order[row.standing.id], "", "")
            if row.standing
            else (1, 0, name_key(row.owner or row.name), name_key(row.name))
        ),
    )


def _status(each: Participant, version: Version | None, *, ranked: bool) -> tuple[Status, str]:
    if version is None:
        return _NOT_ENROLLED.get(each.status, "missing"), each.reason or "No upload was found."
    if version.disqualified:
        return "disqualified", version.disqualified
    if ranked:
        return "older version used" if each.reason else "played", each.reason
    if each.retired:
        return "retired", "It was retired."
    why = "has no rated match" if each.status == "entered" else "was not entered"
    return "not played", f"It is enrolled, but {why}. {each.reason}".strip()
