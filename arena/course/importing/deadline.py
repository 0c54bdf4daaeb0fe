"""Which uploads are late, and which attempt counts because of that."""

import time
from collections.abc import Sequence

from arena.course.importing.download import HandIn
from arena.course.importing.people import Candidate
from arena.course.roster import RosterRow
from arena.course.times import read_time
from arena.errors import InvalidInput
from arena.model.entrants import Attempt
from arena.settings import EntryRules
from arena.wording import duration
from arena_protocol.options import OptionError
from arena_protocol.text import plural, printable


def settle_lateness(candidates: Sequence[Candidate], rules: EntryRules) -> list[str]:
    """Returns warnings."""
    closes, untimed, unreadable = rules.closes, 0, ""
    for candidate in filter(lambda each: each.sent, candidates):
        # A row that was matched by name alone may be from another assignment.
        rows = [row for row in candidate.rows if row.submitted and not candidate.by_name]
        judged = [_judge(sent, rows, rules) for sent in candidate.attempts]
        on_time = [at for at, (_, late) in enumerate(judged) if not late]
        if rules.late == "exclude" and on_time and judged[-1][1]:
            candidate.notes.append("Its latest attempt is late, so an earlier one counts.")
            del candidate.attempts[on_time[-1] + 1 :]
        candidate.submitted, candidate.late = judged[len(candidate.attempts) - 1]
        candidate.notes += candidate.attempts[-1].notes
        if candidate.late and rules.late == "count":
            candidate.notes.append(f"{how_late(candidate, rules)} It counts.")
        if candidate.submitted is None and candidate.attempts[-1].last.late is None:
            untimed += 1
            for row in rows:
                unreadable = (
                    f' {row.where} has "{printable(row.submitted):.60}", which is no such time.'
                )
    if closes is None or not untimed or time.time() <= closes:
        return []
    return [
        f"The deadline has passed, but nothing says when {plural(untimed, 'entry', 'entries')} "
        "came, so none of them is marked as late. Give a roster with a column named submitted, "
        f"with times like 2026-10-05 23:59.{unreadable}"
    ]


def how_late(candidate: Candidate, rules: EntryRules) -> str:
    closes = rules.closes
    if candidate.submitted is None or closes is None:
        return "It is late, as the download says."
    when, delay = rules.describe(candidate.submitted), duration(candidate.submitted - closes)
    return f"It is late: it came at {when}, {delay} after the deadline."


def is_left_out(attempt: Attempt, rules: EntryRules) -> bool:
    """By today's settings, which may not be those of its import."""
    return rules.late == "exclude" and _is_late(attempt.submitted, attempt.late, rules)


def _is_late(submitted: float | None, flagged: bool, rules: EntryRules) -> bool:
    closes = rules.closes
    return flagged if submitted is None or closes is None else submitted > closes


def _judge(sent: HandIn, rows: Sequence[RosterRow], rules: EntryRules) -> tuple[float | None, bool]:
    times = [sent.last.time] if sent.last.time else [read_time(row.submitted) for row in rows]
    try:
        what = f"The time of {sent.entry}"
        submitted = max((rules.seconds(each, what) for each in times if each), default=None)
    except OptionError as error:
        if rules.deadline:
            raise InvalidInput(str(error)) from None
        submitted = None
    return submitted, _is_late(submitted, bool(sent.last.late), rules)
