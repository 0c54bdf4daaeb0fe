"""Prints a seat's review: its worst positions, its costliest moves, and the loss by kind."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import Audience
from arena_leaderboard.review import SeatReview
from arena_leaderboard.text import Encodable
from arena_leaderboard.watching import Lineup
from arena_protocol.record import Record
from arena_protocol.scoring import counted_scores
from arena_protocol.text import printable

_POSITIONS, _LISTED, _MAX_WIDTH = 3, 10, 100


def print_review(console: Console, record: Record, review: SeatReview, audience: Audience) -> None:
    sign = "+/-" if console.options.ascii_only else "±"
    for part in _parts(record, review, audience, sign):
        console.print(Encodable(part), width=min(console.width, _MAX_WIDTH))


def _parts(
    record: Record, review: SeatReview, audience: Audience, sign: str
) -> Iterator[RenderableType]:
    def signed(text: str) -> str:
        return text.replace("±", sign)

    drawing, lineup, seat = load_drawing(record["game"]), Lineup(record, audience), review.seat
    unit, lost = review.unit, f">{review.unit.capitalize()} lost"
    end = f"took place {lineup.ranks[seat]} of {len(lineup.ranks)}"
    penalty = "That put it last, however well it played."
    if unit != "places":
        end = f"scored {counted_scores(record)[seat]:g} {unit}"
        penalty = "From there on, it got the game's lowest score."
    yield Text.assemble(
        (f"Seat {seat}, {audience.names[seat]}", "bold"),
        f", {end} ",
        f"in match {printable(record['id'][:40])}.",
    )
    if fault := lineup.faults.get(seat):
        yield Text(f"{lineup.mishap(fault)}. {penalty}", "red")
    if not review.verdicts:
        yield Text("It never had a choice to make, so there is nothing to review.")
        return
    rows = []
    for verdict in review.mistakes[:_LISTED]:
        then, chapter = lineup.audience_at(verdict.number), printable(drawing.chapter(verdict.view))
        played, best = verdict.in_words(drawing, then)
        rows.append((str(verdict.number), chapter, played, best, signed(verdict.cost)))
        if len(rows) <= _POSITIONS:
            title = f"{len(rows)}. Move {verdict.number} cost {signed(verdict.cost)} {unit}"
            yield from (Text(), Rule(Text(title, "bold"), align="left", style="dim"))
            yield drawing.table(verdict.view, then)
            yield Text.assemble(("Played: ", "bold red"), played)
            yield Text.assemble(("Better: ", "bold green"), best)
    if rows:
        yield from (Text(), _table((">Move", "When", "Played", "Better", lost), rows))
    totals = [
        (each.kind, str(each.decisions), str(each.mistakes), signed(each.cost), each.instead)
        for each in review.by_kind(drawing, audience)
    ]
    per_mistake = f">{unit.capitalize()} per mistake"
    headings = "Kind played", ">Decisions", ">Mistakes", per_mistake, "Mostly better"
    yield from (Text(), _table(headings, totals), Text())
    yield Text(signed(review.headline), "bold")
    yield Text(signed(review.method()), "dim")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """A heading that starts with > is of numbers. A column with nothing in it is left out."""
    columns = [column for column in zip(headings, *rows, strict=True) if any(column[1:])]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading, *_ in columns:
        if heading.startswith(">"):
            table.add_column(heading[1:], justify="right", no_wrap=True)
        else:
            table.add_column(heading, overflow="fold")
    for row in list(zip(*columns, strict=True))[1:]:
        table.add_row(*map(Text, row))
    return table
