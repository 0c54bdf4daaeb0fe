"""A roster with its times read: when each person handed in, and their own deadlines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, tzinfo
from pathlib import Path

from arena.course.roster import RosterRow, read_roster
from arena.course.sheet import find_columns
from arena.course.times import Times, UnclearTime
from arena.course.worksheet import extension_in
from arena.errors import InvalidInput
from arena.model.names import name_key
from arena.model.zones import read_zone
from arena.settings import EntryRules
from arena.store.home import Store
from arena.tournament.lateness import Deadlines
from arena.wording import some
from arena_protocol.options import OptionError
from arena_protocol.text import printable

_NO_TIME = ("", "-", "'-", "\u2013", "n/a", "none", "null")


def read_timed_roster(path: Path, rules: EntryRules, encoding: str | None) -> list[RosterRow]:
    """An unclear deadline is refused here. An unclear `submitted` is, once it is needed."""
    rows, is_workbook = read_roster(path, encoding=encoding), path.suffix.lower() == ".xlsx"
    near = rules.deadline.date() if rules.deadline else None

    def column(
        what: str, texts: Sequence[str], *, strict: bool, judged_by: Sequence[float] | None = None
    ) -> list[float | str | None]:
        # A workbook stores a date alone as its first moment.
        at_midnight = [text.endswith(" 00:00:00") for text in texts if text]
        if is_workbook and (what == "deadline" or all(at_midnight)):
            texts = [text.removesuffix(" 00:00:00") for text in texts]
        zone = _zone_in_heading(rows[0], "submitted" if what == "time" else what)
        found = list(_read(what, texts, rows, rules.model_copy(update=zone), near, judged_by))
        if strict:
            refuse_unclear([each for each in found if isinstance(each, str)])
        return found

    has_deadline = rules.closes is not None
    given = column("deadline", [row.deadline or "" for row in rows], strict=True)
    extended = column(
        "extension", [extension_in(x.status or "") for x in rows], strict=has_deadline
    )
    due = column("due date", [row.due for row in rows], strict=has_deadline)
    deadlines = [x for x in {rules.closes, *given, *extended, *due} if isinstance(x, float)]
    times = column("time", [row.submitted for row in rows], strict=False, judged_by=deadlines)
    # Someone with two entries has two rows.
    own = defaultdict[object, float](float)
    for row, time in zip(rows, given, strict=True):
        if isinstance(time, float):
            own[row.owner, row.person] = max(own[row.owner, row.person], time)
    timed = []
    for row, time, *moodles in zip(rows, times, extended, due, strict=True):
        person, moodle = row.person, next((x for x in moodles if isinstance(x, float)), 0.0)
        if row.deadline is not None and (own[row.owner, person] or not moodle):
            person = replace(person, deadline=own[row.owner, person], replaces=rules.closes or 0)
        elif row.status is not None or moodle:
            person = replace(person, deadline=moodle)
        timed.append(replace(row, person=person, time=time))
    return timed


def _zone_in_heading(row: RosterRow, meaning: str) -> dict[str, tzinfo]:
    """As in "Deadline (UTC)"."""
    headings = list(row.person.columns)
    at = find_columns(headings).get(meaning)
    zone = None if at is None else read_zone(headings[at].partition("(")[2].removesuffix(")"))
    return {"timezone": zone} if zone else {}


def _read(
    what: str,
    texts: Sequence[str],
    rows: Sequence[RosterRow],
    rules: EntryRules,
    near: date | None,
    judged_by: Sequence[float] | None,
) -> Iterator[float | str | None]:
    """For each, seconds since 1970, or else why it is unclear."""
    times = Times(texts, rules.timezone, near)
    for row, text in zip(rows, texts, strict=True):
        thing = f'{row.where}: the {what} "{printable(text):.60}"'
        try:
            is_blank = name_key(text[:10]) in _NO_TIME
            yield None if is_blank else rules.seconds(times.read(text), thing, judged_by)
        except UnclearTime as error:
            yield f"{thing} {error}"
        except OptionError as error:
            yield str(error)


def refuse_unclear(problems: Sequence[str]) -> None:
    if problems := list(dict.fromkeys(problems)):
        more = f" In all, {len(problems):,} times are unclear." if problems[1:] else ""
        raise InvalidInput(f"{problems[0]}{more} Nothing was changed.")


def own_deadlines(store: Store, deadlines: Deadlines) -> Iterator[str]:
    """Remarks on those that differ from the contest's."""
    later, earlier = list[str](), list[str]()
    for each in store.entrants.all() if deadlines.own else ():
        if time := deadlines.own.get(name_key(each.owner)):
            text = printable(f"{each.owner} until {deadlines.rules.describe(time)}")
            (earlier if time < (deadlines.usual or 0) else later).append(text)
    if later:
        yield f"With a deadline of their own: {some(later, 10)}."
    if earlier:
        yield f"Warning: the roster gives less time than the contest does to {some(earlier, 10)}."
