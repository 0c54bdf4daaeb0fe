"""What the organiser should look at before the marks go out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arena.course.marks.gradebook import Gradebook
from arena.course.marks.more_matches import Advice
from arena.course.marks.people import PersonResult
from arena.course.marks.rule import Mark
from arena.course.marks.settling import MAX_MORE_MATCHES
from arena.course.matching import label_of
from arena.model.marking import MarkingRule, figure
from arena_protocol.text import plural, printable, wrap

NOTES = "marks.txt"


@dataclass(frozen=True)
class Note:
    heading: str
    lines: Sequence[str] = ()

    def brief(self, most: int = 5) -> str:
        """As one warning."""
        rest = len(self.lines) - most
        tail = f"; and {rest:,} more, in {NOTES}" * (rest > 0)
        listed = "; ".join(self.lines[:most])
        return f"{self.heading} {listed}{tail}." if listed else self.heading


def notes_on_people(
    marks: Sequence[Mark], people: Sequence[PersonResult], book: Gradebook | None
) -> Iterator[Note]:
    none = [f"{label_of(each.person)}: {each.reason}" for each in people if each.value is None]
    lists = {"No mark.": book.no_mark if book else none}
    lists["A fixed mark, without play."] = [
        f"{label_of(each.person)}: {figure(each.value)}, {each.reason}"
        for each in people
        if each.value is not None and each.reason
    ]
    lists["No owner, so the mark is no one's."] = [
        mark.row.name for mark in marks if not mark.row.owner and (people or book)
    ]
    older = "Marked on an older version. `arena tournament --gauntlet BOT` plays the newest."
    lists[older] = [mark.row.name for mark in marks if mark.steps and mark.row.superseded]
    if book:
        most = figure(book.column.maximum) if book.column.maximum else ""
        lists |= {
            "Marked, but not in the gradebook.": book.not_in_file,
            "The gradebook has another mark, which stays. --overwrite replaces it.": book.kept,
            "No id in common, so found by name.": book.by_name,
            "A mark in the gradebook was replaced.": book.replaced,
            "Excused or not assigned, so the cell stays.": book.excused,
            f"Above the column's maximum of {most}, so it is extra credit.": book.over_maximum,
        }
    return (Note(heading, lines) for heading, lines in lists.items() if lines)


def notes_on_column(rule: MarkingRule, book: Gradebook) -> Iterator[Note]:
    best, column = rule.apply(1, 1, 1).mark, book.column
    if column.maximum and best != column.maximum and not book.over_maximum:
        yield Note(
            f"The best mark under the rule is {figure(best)}, but the column is out of "
            f"{figure(column.maximum)}. Marks are written as they are, and never scaled."
        )
    if column.unit:
        yield Note(
            f"The column is shown as {column.unit}, but the marks are points. Set it to points or "
            "score in the course system, and export again."
        )


def doubt_summary(marks: Sequence[Mark]) -> str:
    doubtful = [mark for mark in marks if mark.doubts]
    earned = sum(bool(mark.steps) for mark in marks)
    if not doubtful:
        return f"{plural(earned, 'mark')} from play, and none is in doubt."
    text = (
        f"{plural(earned, 'mark')} from play. In doubt: {len(doubtful):,}, which more matches "
        "could move up or down."
    )
    if hopeless := sum(not all(doubt.more for doubt in mark.doubts) for mark in doubtful):
        text += f" For {hopeless:,} of those, even {MAX_MORE_MATCHES:,} more may not be enough."
    return text


def advice_lines(advice: Advice) -> Iterator[str]:
    """A command is never wrapped, so that it can be copied."""
    for what, command in advice.commands:
        yield f"{what}:"
        yield f"  {printable(command)}"
    yield from map(wrap, advice.obstacles)
    if advice.commands:
        counted = " ".join(f"--tournament {id}" for id in advice.to_count)
        yield f"Then write the report again{', with:' if counted else '.'}"
        yield from [f"  {counted}"] * bool(counted)


def notes_text(notes: Sequence[Note], marks: Sequence[Mark], advice: Advice) -> str:
    doubts = [
        f"{mark.row.owner or mark.row.name}, with {figure(mark.value)}: {doubt}"
        for mark in marks
        for doubt in mark.doubts
        if mark.value is not None
    ]
    parts = [
        "\n".join([wrap(note.heading), *(wrap(line, "    ", first="  ") for line in note.lines)])
        for note in (*notes, Note(doubt_summary(marks), doubts))
    ]
    return "\n\n".join(filter(None, [*parts, "\n".join(advice_lines(advice))])) + "\n"
