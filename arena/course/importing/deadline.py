"""When each upload came, and which attempt counts because of that."""

import time
from collections.abc import Sequence

from arena.course.importing.download import HandIn
from arena.course.importing.people import Candidate
from arena.course.matching import MOODLE
from arena.course.roster import RosterRow
from arena.course.roster_times import refuse_unclear
from arena.course.worksheet import is_draft
from arena.model.entrants import LIVE_UPLOAD
from arena.model.names import name_key
from arena.store.home import Store
from arena.tournament.lateness import Deadlines
from arena.wording import duration
from arena_protocol.options import OptionError
from arena_protocol.text import plural, printable

_ADD_TIMES = "Give a roster with a column named submitted, with times like 2026-10-05 23:59."


def settle_lateness(
    candidates: Sequence[Candidate], deadlines: Deadlines, layout: str, store: Store
) -> list[str]:
    """Returns warnings. Where a deadline applies, a time that is unclear stops the import."""
    untimed, problems, excludes = 0, list[str](), deadlines.excludes(layout)
    has_times = any(row.time for each in candidates for row in each.rows)
    for candidate in filter(lambda each: each.sent, candidates):
        deadline, judged = deadlines.of(candidate.owner), []
        for sent in candidate.attempts:
            submitted, flagged = _time_of(sent, candidate, deadlines), bool(sent.last.late)
            if isinstance(submitted, str):
                problems += [submitted] if deadline else []
                submitted = None
            elif flagged and submitted is None and deadlines.is_extended(candidate.owner):
                flagged = False  # The course system may not know of the extension.
                if _first_seen(sent, candidate, store) > (deadline or 0):
                    problems.append(
                        f"The download says that {sent.entry} is late, but not when it came, and "
                        f"{printable(candidate.owner or '')} has an extension. {_ADD_TIMES}"
                    )
            judged.append((submitted, deadlines.is_late(candidate.owner, submitted, flagged)))
        on_time = [at for at, (_, late) in enumerate(judged) if not late]
        if excludes and on_time and judged[-1][1]:
            candidate.notes.append("Its latest attempt is late, so an earlier one counts.")
            del candidate.attempts[on_time[-1] + 1 :]
        candidate.submitted, candidate.late = judged[len(candidate.attempts) - 1]
        candidate.notes += candidate.attempts[-1].notes
        if candidate.late and (layout == LIVE_UPLOAD or not excludes):
            fate = "It does not play." if excludes else "It counts."
            candidate.notes.append(f"{how_late(candidate, deadlines)} {fate}")
        if any(is_draft(row.status or "") for row in candidate.rows):
            candidate.notes.append("In Moodle it is a draft, which was not submitted for grading.")
        is_untimed = candidate.submitted is None and candidate.attempts[-1].last.late is None
        if is_untimed and deadlines.is_late(candidate.owner, time.time(), False):
            untimed += 1
            if has_times and (rows := _rows_of(candidate)) and not any(x.time for x in rows):
                problems.append(
                    f"{rows[0].where} has no time, so nothing says whether {candidate.entry} is "
                    "late. Fill it in, like 2026-10-05 23:59."
                )
    refuse_unclear(problems)
    if not untimed:
        return []
    return [
        f"The deadline has passed, but nothing says when {plural(untimed, 'entry', 'entries')} "
        f"came, so none of them is marked as late. {_ADD_TIMES}"
    ]


def how_late(candidate: Candidate, deadlines: Deadlines) -> str:
    deadline = deadlines.of(candidate.owner)
    if candidate.submitted is None or deadline is None:
        return "It is late, as the download says."
    when = deadlines.rules.describe(candidate.submitted)
    whose = "its own" if name_key(candidate.owner or "") in deadlines.own else "the"
    delay = duration(candidate.submitted - deadline)
    return f"It is late: it came at {when}, {delay} after {whose} deadline."


def _time_of(sent: HandIn, candidate: Candidate, deadlines: Deadlines) -> float | str | None:
    """Or why that is unclear."""
    if sent.last.time:
        judged_by = [deadlines.of(candidate.owner) or 0]
        try:
            return deadlines.rules.seconds(sent.last.time, f"The time of {sent.entry}", judged_by)
        except OptionError as error:
            return str(error)
    times = [row.time for row in _rows_of(candidate)]
    unclear = next((each for each in times if isinstance(each, str)), None)
    return unclear or max((each for each in times if isinstance(each, float)), default=None)


def _rows_of(candidate: Candidate) -> list[RosterRow]:
    """A Moodle worksheet whose row fits only by name is that of another assignment."""
    return [x for x in candidate.rows if not (candidate.by_name and MOODLE in dict(x.person.ids))]


def _first_seen(sent: HandIn, candidate: Candidate, store: Store) -> float:
    """It came no later than that."""
    log, serial = store.entrants.attempts(bot=candidate.name), sent.last.serial
    same = (each for each in log if serial and (each.entry, each.order) == (sent.entry, serial))
    return min((each.created for each in same), default=time.time())
