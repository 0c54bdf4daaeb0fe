"""A record as the steps that a replay shows, holding only what the watching seat may see."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import Audience
from arena_leaderboard.text import error_line, printable
from arena_protocol.games import load_game
from arena_protocol.games.base import OBSERVER, Data
from arena_protocol.options import OptionError
from arena_protocol.record import Fault, Move, Record, move_number
from arena_protocol.replay import Frame, frames

_FAULT_STYLE = "bold red"
_MARGIN = 4
_TIME = len("1000.00 ms")
_MEASURE = Console()  # Wrapping asks for a console, but never prints to it.


@dataclass(frozen=True)
class Aside:
    """A note, log entry or fault beside a move. Its text is printable."""

    label: str
    text: str
    style: str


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
                lines.append(Text.assemble((label, "dim"), (line, aside.style)))
                label = " " * len(label)
        return lines


def _wrapped(lines: Sequence[str], width: int) -> Iterator[str]:
    for line in lines:
        if len(line) <= width and line.isascii():
            yield line
        else:
            yield from (part.plain.rstrip() for part in Text(line).wrap(_MEASURE, width))


class Story:
    """Raises RecordError if the rules do not bear the record out, before anything is shown."""

    def __init__(self, record: Record, seat: int, audience: Audience) -> None:
        players = len(record["seats"])
        if seat != OBSERVER and seat not in range(players):
            raise OptionError(f"This match has seats 0 to {players - 1}, not {seat}.")
        self.record, self.seat, self.audience = record, seat, audience
        self.drawing = load_drawing(record["game"])
        self.title = f"{load_game(record['game']).title} match {printable(record['id'][:40])}"
        played = frames(record, seat)
        self._movers = {frame.number: frame.move["seat"] for frame in played if frame.move}
        self._asides: dict[int, list[Aside]] = defaultdict(list)
        self._faults: set[int] = set()
        self._gather_asides()
        self.steps: list[Step] = []
        for before, frame in zip([played[0], *played], played, strict=False):
            self.steps += self._tell(frame, self.drawing.chapter(before.view))
        self.moves = played[-1].number
        self.steps.append(self._ending(played[-1].view))

    def picture(self, step: Step) -> RenderableType:
        return self.drawing.table(step.view, self.audience) if step.scene is None else step.scene

    def _sees(self, seat: int) -> bool:
        return self.seat in (OBSERVER, seat)

    def _gather_asides(self) -> None:
        for seat, entry in enumerate(self.record["seats"]):
            name = self.audience.names[seat]
            for log in entry["stderr"] if self._sees(seat) else []:
                number = move_number(self.record, log["round"], log["move"])
                text = printable(log["text"].rstrip("\r\n"), multiline=True)
                if self._movers.get(number) != seat:
                    text = f"from {name}\n{text}"
                self._asides[number].append(Aside("stderr", text, "yellow"))
            if fault := entry["fault"]:
                number = move_number(self.record, fault["round"], fault["move"])
                self._faults.add(number)
                error = printable(error_line(fault["message"])) if self._sees(seat) else ""
                headline = f"{name}, {fault['kind']}. A stand-in plays on.\n{error}".rstrip()
                # First, so that a small screen shows it above a long log.
                self._asides[number].insert(0, Aside("fault", headline, _FAULT_STYLE))
                if self._sees(seat) and fault["message"]:
                    message = printable(fault["message"].rstrip("\r\n"), multiline=True)
                    self._asides[number].append(Aside("cause", message, "red"))

    def _tell(self, frame: Frame, chapter_before: str) -> list[Step]:
        steps = [Step(frame.number, chapter_before, frame.view)]
        for event in frame.events:
            steps[-1].scene = self.drawing.scene(event, self.audience)
            if steps[-1].scene is None:
                steps[-1].lines += self.drawing.narrate(event, self.audience)
            else:
                steps.append(Step(frame.number, chapter_before, frame.view))
        steps[-1].chapter = self.drawing.chapter(frame.view)
        first = steps[0]
        if frame.move:
            self._add_move(first, frame.move)
        first.asides += self._asides[frame.number]
        first.has_fault = frame.number in self._faults
        if frame.move and first.asides and not first.lines:
            first.lines.append("A move that this seat did not see.")
        # A move that left no trace for this seat stays out of its story.
        unseen = frame.move and len(steps) == 1 and not first.lines
        return [] if unseen else steps

    def _add_move(self, step: Step, move: Move) -> None:
        step.mover = move["seat"]
        if not self._sees(move["seat"]):
            return
        if not step.lines:
            kind = printable(move["action"]["kind"]).replace("_", " ")
            step.lines.append(f"{self.audience.names[move['seat']]}: {kind}.")
        step.time = "stand-in" if move.get("stand_in") else f"{move['ms']:.2f} ms"
        if note := move.get("note"):
            step.asides.append(Aside("note", printable(note, multiline=True), "italic cyan"))

    def _ending(self, view: Data) -> Step:
        number = self.moves + 1
        scene = Group(self.drawing.report(view, self.audience), Text(), self._ranks())
        return Step(
            number,
            "Result",
            view,
            asides=self._asides[number],
            scene=scene,
            has_fault=number in self._faults,
        )

    def _ranks(self) -> RenderableType:
        seats = self.record["seats"]
        remarks = [self._remark(seat["fault"]) if seat["fault"] else "" for seat in seats]
        return ranks_table([seat["rank"] for seat in seats], self.audience, remarks)

    def _remark(self, fault: Fault) -> str:
        number = move_number(self.record, fault["round"], fault["move"])
        return f"{fault['kind']} at {f'move {number}' if number else 'start-up'}"


def ranks_table(ranks: Sequence[int], audience: Audience, faults: Sequence[str]) -> Table:
    """The result that counts. `faults` has a remark for each seat, or an empty text."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.title, table.title_justify = Text("Final ranks", "bold"), "left"
    table.add_column("Rank", justify="right")
    table.add_column("Seat", justify="right")
    table.add_column("Player", overflow="fold")
    table.add_column("Fault" if any(faults) else "", no_wrap=True, style=_FAULT_STYLE)
    for rank, seat in sorted((rank, seat) for seat, rank in enumerate(ranks)):
        name = Text(audience.names[seat])
        table.add_row(str(rank), str(seat), name, faults[seat], style="bold" if rank == 1 else "")
    return table
