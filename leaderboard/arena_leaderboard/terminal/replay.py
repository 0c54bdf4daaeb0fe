"""A match told step by step, and printed for a person to read from top to bottom."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rich.console import Console, Group, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import Audience
from arena_leaderboard.text import Encodable, glossary
from arena_leaderboard.watching import (
    UNSEEN,
    Aside,
    Lineup,
    Moves,
    audience_for,
    check_watcher,
    private_asides,
    rules_label,
)
from arena_protocol.games import load_game
from arena_protocol.games.base import OBSERVER, Data, brief
from arena_protocol.options import OptionError
from arena_protocol.record import Move, Record
from arena_protocol.replay import Frame, frames
from arena_protocol.text import error_line, plural, printable

_STYLES = {"fault": "bold red", "note": "italic cyan", "stderr": "yellow", "cause": "red"}
_STYLES |= {"prompt": "dim", "reasoning": "italic", "answer": "cyan", "error": "red"}
_MARGIN = 4
_TIME = len("1000.00 ms")
_MEASURE = Console()  # Wrapping asks for a console, but never prints to it.
_MAX_WIDTH = 100  # Wider lines would part each time from its move.


@dataclass
class Step:
    """A move, or a part of one: each scene, such as a settlement, ends a step."""

    number: int
    chapter: str
    view: Data
    mover: int | None = None
    """Set on a move's first step."""
    lines: list[str] = field(default_factory=list)
    time: str = ""
    asides: list[Aside] = field(default_factory=list)
    scene: RenderableType | None = None
    """Shown in place of the table."""
    has_fault: bool = False

    def caption(self, width: int) -> list[Text]:
        """The move's number, words and time, then its asides, as lines of at most `width`."""
        margin = "" if self.mover is None else str(self.number)
        room = max(width - _MARGIN - _TIME - 2, 10)
        lines = []
        for index, line in enumerate(_wrapped(self.lines, room)):
            text = Text.assemble((f"{'' if index else margin:>{_MARGIN}} ", "dim"), line)
            if self.time and not index:
                text.append(self.time.rjust(width - text.cell_len), "dim")
            lines.append(text)
        for aside in self.asides:
            label = f"{'':{_MARGIN}}   {aside.label}: "
            for line in _wrapped(aside.text.split("\n"), max(width - len(label), 10)):
                lines.append(Text.assemble((label, "dim"), (line, _STYLES[aside.label])))
                label = " " * len(label)
        return lines


def _wrapped(lines: Sequence[str], width: int) -> Iterator[str]:
    for line in lines:
        if len(line) <= width and line.isascii():
            yield line
        else:
            yield from (part.plain.rstrip() for part in Text(line).wrap(_MEASURE, width))


class Story:
    """A record as steps, which hold only what the watching seat may see.

    Raises RecordError if the rules do not bear the record out, before anything is shown.
    """

    def __init__(self, record: Record, seat: int, audience: Audience) -> None:
        check_watcher(record, seat)
        self.record, self.seat, self.audience = record, seat, audience
        self.drawing = load_drawing(record["game"])
        game = load_game(record["game"], record["rules_version"])
        self.title = printable(f"{game.title}{rules_label(game)} match {record['id'][:40]}")
        played = frames(record, seat)
        self.lineup = Lineup(record, audience)
        self._private = private_asides(record, seat, audience.names)
        self._moves = Moves(record, self.drawing)
        self.steps: list[Step] = []
        for before, frame in zip([played[0], *played], played, strict=False):
            self.steps += self._tell(frame, before)
        self.moves = played[-1].number
        self._last_view, self._scores = played[-1].view, self.lineup.scores(played[-1].scores)
        events = [event for frame in played for event in frame.events]
        self._summary = self.drawing.summary(
            events, self._last_view, self.lineup.audience_at(self.moves)
        )
        # The places that count come first, where a small screen shows them.
        result = Group(self.ranks(), Text(), self.report())
        self.steps.append(Step(self.moves + 1, "Result", self._last_view, scene=result))
        self._add_asides(self.steps[-1])

    def before(self, move: int) -> int:
        """The index of the last step before a move."""
        if not 0 < move <= self.moves:
            raise OptionError(f"This match has moves 1 to {self.moves}, not {move}.")
        return sum(step.number < move for step in self.steps) - 1

    def picture(self, step: Step) -> RenderableType:
        if step.scene is not None:
            return step.scene
        return self.drawing.table(step.view, self.lineup.audience_at(step.number))

    def ranks(self) -> RenderableType:
        lineup = self.lineup
        remarks = {seat: f"{fault.kind} at {fault.when}" for seat, fault in lineup.faults.items()}
        return ranks_table(lineup.ranks, self.audience, remarks, self._scores)

    def report(self) -> RenderableType:
        """How the match ended at the table, which a fault parts from the places that count."""
        report = self.drawing.report(self._last_view, self.lineup.audience_at(self.moves))
        if self._summary:
            report = Group(*map(Text, self._summary), Text(), report)
        caveat = self.lineup.caveat()
        return Group(Text(caveat, "italic"), Text(), report) if caveat else report

    def _sees(self, seat: int) -> bool:
        return self.seat in (OBSERVER, seat)

    def _tell(self, frame: Frame, before: Frame) -> list[Step]:
        chapter_before = self._moves.chapter(before.view, before.number)
        audience = self.lineup.audience_at(frame.number)
        steps = [Step(frame.number, chapter_before, frame.view)]
        earlier = before.view if frame.number else None
        for event in self.drawing.retell(frame.events, earlier, frame.view):
            steps[-1].scene = self.drawing.scene(event, audience)
            if steps[-1].scene is None:
                steps[-1].lines += self.drawing.narrate(event, audience)
            else:
                steps.append(Step(frame.number, chapter_before, frame.view))
        steps[-1].chapter = self._moves.chapter(frame.view, frame.number)
        first = steps[0]
        first.lines[:0] = self._moves.untold(
            frame.number, self.seat, frame.events, bool(first.lines), audience
        )
        if frame.move:
            self._add_move(first, frame.move)
        self._add_asides(first)
        if frame.move and not first.lines and (first.asides or frame.view != before.view):
            first.lines.append(UNSEEN)
        # A move that left no trace for this seat stays out of its story.
        unseen = frame.move and len(steps) == 1 and not first.lines
        return [] if unseen else steps

    def _add_move(self, step: Step, move: Move) -> None:
        step.mover = move["seat"]
        if self._sees(move["seat"]):
            step.time = "stand-in" if move.get("stand_in") else f"{move['ms']:.2f} ms"

    def _add_asides(self, step: Step) -> None:
        # Faults first, so that a small screen shows them above a long log.
        for seat, fault in self.lineup.faults.items():
            if fault.number == step.number:
                step.has_fault = True
                recorded = self.record["seats"][seat]["fault"]
                error = error_line(recorded["message"]) if recorded and self._sees(seat) else ""
                headline = f"{self.audience.names[seat]}, {fault.kind}. A stand-in plays on."
                step.asides.append(Aside("fault", f"{headline}\n{printable(error)}".rstrip()))
        step.asides += self._private.get(step.number, [])


def ranks_table(
    ranks: Sequence[int], audience: Audience, faults: Mapping[int, str], scores: Sequence[str] = ()
) -> Table:
    """The result that counts. `faults` has a remark for each seat that had one."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    title = "Final ranks" + ": a draw" * (set(ranks) == {1} and not faults)
    table.title, table.title_justify = Text(title, "bold"), "left"
    table.min_width = len(title)
    table.add_column("Rank", justify="right")
    table.add_column("Seat", justify="right")
    table.add_column("Player", overflow="fold")
    if scores:
        table.add_column("Score", justify="right")
    table.add_column("Fault" if faults else "", no_wrap=True, style=_STYLES["fault"])
    for rank, seat in sorted((rank, seat) for seat, rank in enumerate(ranks)):
        cells = map(Text, [str(rank), str(seat), audience.names[seat], *scores[seat : seat + 1]])
        table.add_row(*cells, faults.get(seat, ""), style="bold" if rank == 1 else "")
    return table


def print_replay(
    console: Console,
    record: Record,
    *,
    seat: int = OBSERVER,
    lens: str | None = None,
    move: int | None = None,
) -> None:
    """Raises OptionError for a bad seat, lens or move, and RecordError, before it prints."""
    story = Story(record, seat, audience_for(record, lens))
    width = min(console.width, _MAX_WIDTH)
    body = _body(story, width) if move is None else _one_move(story, width, move)
    for part in [*_header(story), *body]:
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


def _one_move(story: Story, width: int, move: int) -> Iterator[RenderableType]:
    """The table as the mover found it, and then the move."""
    view = story.steps[story.before(move)].view
    yield Group(Text(), story.drawing.table(view, story.lineup.audience_at(move)), Text())
    lines = [line for step in story.steps if step.number == move for line in step.caption(width)]
    yield Text("\n").join(lines) if lines else Text(UNSEEN)


def _table_is_due(story: Story, turns: int, following: Step) -> bool:
    """Once each time round; for one seat's story, as that seat found it on its turn."""
    if story.seat == OBSERVER:
        return turns >= len(story.audience.names)
    return following.mover == story.seat
