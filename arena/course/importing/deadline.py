"""When each upload came, and which attempt counts because of that."""

import time
from collections.abc import Sequence

from arena.course.importing.download import HandIn
from arena.course.importing.people import Candidate
from arena.course.matching import MOODLE
from arena.course.roster import RosterRow
from arena.course.roster_times import refuse_unclear
from arena.course.worksheet import is_draft
from arena.errors import ArenaError, InvalidInput
from arena.model.entrants import LIVE_UPLOAD
from arena.model.names import name_key
from arena.store.home import Store
from arena.tournament.lateness import Deadlines
from arena.wording import duration, some
from arena_protocol.options import OptionError
from arena_protocol.text import printable

_ADD_TIMES = "Give a roster with a column named submitted, with times like 2026-10-05 23:59."


def settle_lateness(
    candidates: Sequence[Candidate], deadlines: Deadlines, layout: str, store: Store, trust: bool
) -> None:
    """Where a deadline applies, a time that is unclear stops the import. So does an upload with no
    time, unless the organiser says to `trust` those."""
    untimed, problems, excludes = list[str](), list[str](), deadlines.excludes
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
            if has_times and (rows := _rows_of(candidate)) and not any(x.time for x in rows):
                problems.append(
                    f"{rows[0].where} has no time, so nothing says whether {candidate.entry} is "
                    "late. Fill it in, like 2026-10-05 23:59."
                )
            elif not (trust or _was_here_by(deadline or 0, candidate, store)):
                untimed.append(candidate.entry)
    refuse_unclear(problems)
    if untimed:
        raise InvalidInput(
            f"The deadline has passed, and nothing says when these came: {some(untimed)}. "
            f"{_ADD_TIMES} Moodle's grading worksheet has them. Or if you know that they were on "
            "time, add --on-time. Nothing was changed."
        )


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


def _was_here_by(deadline: float, candidate: Candidate, store: Store) -> bool:
    hashes = {x.hash for x in store.entrants.attempts(bot=candidate.name) if x.created <= deadline}
    try:
        return bool(hashes) and candidate.attempts[-1].read().snapshot.hash in hashes
    except ArenaError:
        return True  # It will be refused, whenever it came.


def _first_seen(sent: HandIn, candidate: Candidate, store: Store) -> float:
    """It came no later than that."""
    log, serial = store.entrants.attempts(bot=candidate.name), sent.last.serial
    same = (each for each in log if serial and (each.entry, each.order) == (sent.entry, serial))
    return min((each.created for each in same), default=time.time())
