"""Prints a whole match, for a person to read from top to bottom."""

from collections.abc import Iterator, Mapping

from rich.console import Console, Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from arena_leaderboard.terminal.audience import audience_for
from arena_leaderboard.terminal.encodable import Encodable
from arena_leaderboard.terminal.glossary import glossary
from arena_leaderboard.terminal.story import Step, Story
from arena_protocol.games.base import OBSERVER, brief
from arena_protocol.record import Record
from arena_protocol.text import plural, printable

_MAX_WIDTH = 100  # Wider lines would part each time from its move.


def print_replay(
    console: Console, record: Record, *, seat: int = OBSERVER, lens: str | None = None
) -> None:
    """Raises OptionError for a bad seat or lens, and RecordError, before it prints anything."""
    story = Story(record, seat, audience_for(record, lens))
    width = min(console.width, _MAX_WIDTH)
    for part in [*_header(story), *_body(story, width)]:
        console.print(Encodable(part), width=width)


def _header(story: Story) -> Iterator[RenderableType]:
    record, names = story.record, story.audience.names
    yield Text.assemble((story.title, "bold"), f", {plural(story.moves, 'move')}")
    if record["options"]:
        yield Text(_settings(record["options"]), "dim")
    yield Text(_settings(record["limits"]), "dim")
    for seat, name in enumerate(names):
        params = record["seats"][seat]["params"] if story.seat in (OBSERVER, seat) else {}
        yield Text.assemble((f"Seat {seat}  ", "dim"), name, (f"  {_settings(params)}", "dim"))
    if story.seat != OBSERVER:
        yield Text(f"Showing only what seat {story.seat}, {names[story.seat]}, knew.", "italic")
    if terms := story.drawing.terms(story.audience):
        yield Group(Text(), glossary(terms))


def _settings(values: Mapping[str, object]) -> str:
    shown = {
        key: value if isinstance(value, str) else brief(value) for key, value in values.items()
    }
    return printable(" ".join(f"{key}={value}" for key, value in shown.items())[:1000])


def _body(story: Story, width: int) -> Iterator[RenderableType]:
    chapter = None
    turns = 0  # Since the table was last drawn.
    mover = None
    for step, following in zip(story.steps, [*story.steps[1:], None], strict=True):
        opens_chapter = step.chapter != chapter
        if opens_chapter:
            chapter = step.chapter
            yield Text()
            yield Rule(Text(chapter, "bold"), align="left", style="dim")
        if caption := step.caption(width):
            yield Text("\n").join(caption)
        mover = mover if step.mover is None else step.mover
        turn_ends = following is not None and following.mover not in (None, mover)
        turns += turn_ends
        if following is None:
            # The places that count come last, where the terminal stops scrolling.
            yield Group(story.report(), Text(), story.ranks())
        elif step.scene is not None:
            yield Group(Text(), step.scene, Text())
        elif opens_chapter or (turn_ends and _table_is_due(story, turns, following)):
            yield Group(Text(), story.picture(step), Text())
            turns = 0


def _table_is_due(story: Story, turns: int, following: Step) -> bool:
    """Once each time round; for one seat's story, as that seat found it on its turn."""
    if story.seat == OBSERVER:
        return turns >= len(story.audience.names)
    return following.mover == story.seat
