"""The leaderboard, and the live table of a running tournament. It loads no numpy."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.text import Text

from arena_leaderboard.standings import (
    BAR_SIGMAS,
    PROVISIONAL_MATCHES,
    Duels,
    Standing,
    bar_ends,
    conservative_score,
)
from arena_leaderboard.terminal.charts import (
    Axis,
    Column,
    Drawn,
    Pen,
    count_of_faults,
    duels_column,
    fitted,
)
from arena_protocol.text import plural

_MEDALS = {1: "bold yellow", 2: "bold", 3: "bold"}


@dataclass(frozen=True)
class RunningRow:
    label: str
    mu: float
    sigma: float
    matches: int
    wins: int
    faults: int
    draws: int | None = None
    """None unless every match had two seats."""

    @property
    def duels(self) -> Duels | None:
        if self.draws is None:
            return None
        return Duels(self.wins - self.draws, self.draws, self.matches - self.wins)


def leaderboard_table(standings: Sequence[Standing], *, title: str, width: int) -> RenderableType:
    def draw(pen: Pen) -> RenderableType:
        heading = pen.text(title, "bold")
        if not standings:
            return Group(heading, Text("No rated matches yet."))
        places = Column("place", [Text(f"{row.mean_place:.2f}") for row in standings], spare=2)
        columns = [
            Column("#", [Text(str(row.rank), _MEDALS.get(row.rank, "")) for row in standings]),
            Column("95%", [_rank_interval(row, pen) for row in standings], "left", airy=True),
            Column("bot", [_name(row, pen) for row in standings], justify="left", folds=True),
            *_rating_columns(standings, pen),
            *[places] * (not _are_duels(standings)),
            Column("faults", [count_of_faults(row.faults) for row in standings], spare=1),
        ]
        return Group(heading, fitted(columns, pen), *_legend(standings, pen))

    return Drawn(draw, width)


def running_table(rows: Sequence[RunningRow], *, width: int, height: int) -> RenderableType:
    """The leaders by score, in at most `height` lines, of which it needs four."""

    def draw(pen: Pen) -> RenderableType:
        ordered = sorted(rows, key=lambda row: (-conservative_score(row.mu, row.sigma), row.label))
        room = max(height - 2, 2)
        shown = ordered if len(ordered) <= room else ordered[: room - 1]
        columns = [
            Column("#", [Text(str(rank + 1)) for rank in range(len(shown))]),
            Column("bot", [pen.text(row.label) for row in shown], justify="left", cuts=True),
            *_rating_columns(shown, pen),
            Column("faults", [count_of_faults(row.faults) for row in shown], spare=1),
        ]
        table = fitted(columns, pen)
        if hidden := len(ordered) - len(shown):
            return Group(table, Text(f"and {plural(hidden, 'more bot')}", "dim"))
        return table

    return Drawn(draw, width)


def _rating_columns(rows: Sequence[Standing] | Sequence[RunningRow], pen: Pen) -> list[Column]:
    scores = [Text(f"{conservative_score(row.mu, row.sigma):z.2f}", "bold") for row in rows]
    ratings = [Text.assemble(f"{row.mu:z.2f}", (pen.error(row.sigma), "dim")) for row in rows]
    wins = [Text(f"{row.wins / row.matches:.0%}" if row.matches else "-") for row in rows]

    extent = bar_ends([(row.matches, row.mu, row.sigma) for row in rows])
    extent += [row.mu for row in rows]

    def bars(width: int) -> tuple[Text, list[Text]]:
        axis = Axis.spanning(extent, width)
        return axis.ends(), [
            axis.bar(
                row.mu - BAR_SIGMAS * row.sigma,
                row.mu,
                row.mu + BAR_SIGMAS * row.sigma,
                "yellow" if row.matches < PROVISIONAL_MATCHES else "cyan",
                pen,
            )
            for row in rows
        ]

    record = [
        Column("matches", [Text(f"{row.matches:,}") for row in rows], spare=4),
        Column("won", wins, spare=5, airy=True),
    ]
    return [
        Column("score", scores),
        Column(pen.pick("mu±sigma", "mu+-sigma"), ratings, spare=3, airy=True),
        Column("", chart=bars, spare=6),
        *([duels_column([row.duels for row in rows])] if _are_duels(rows) else record),
    ]


def _are_duels(rows: Sequence[Standing] | Sequence[RunningRow]) -> bool:
    return bool(rows) and all(row.duels for row in rows)


def _rank_interval(row: Standing, pen: Pen) -> Text:
    span = f"{row.rank_low}-{row.rank_high}" if row.rank_low < row.rank_high else str(row.rank)
    return Text.assemble((span, "dim"), (_like_mark(pen) if row.like_next else "", "magenta"))


def _like_mark(pen: Pen) -> str:
    return pen.pick("≈", "~")


def _name(row: Standing, pen: Pen) -> Text:
    name = pen.text(row.bot, _MEDALS.get(row.rank, "") if row.current else "dim")
    name.append(f"@{row.version}", "dim not bold")
    if not row.current:
        name.append("*", "dim")
    if row.waiting:
        name.append("+", "bold cyan")
    if row.provisional:
        name.append("?", "bold yellow")
        if before := row.predecessor:
            version = before.label.rpartition("@")[2]
            name.append(f"\n@{version}: {before.mu:z.2f}{pen.error(before.sigma)}", "dim not bold")
    return name


def _legend(standings: Sequence[Standing], pen: Pen) -> list[Text]:
    bar = f"mu {pen.pick('±', '+-')} {BAR_SIGMAS} sigma"
    lines = [
        [("mu:", "", "estimated skill"), ("sigma:", "", "its uncertainty"), ("bar:", "", bar)],
        [("95%:", "", "likely ranks"), ("score:", "", "mu - 3 sigma")],
    ]
    if not _are_duels(standings):
        lines[-1].append(("place:", "", "mean"))
    if any(row.faults for row in standings):
        lines.append([("faults:", "", "matches lost to a crash, a limit or an illegal move")])
    if any(row.like_next for row in standings):
        lines.append([(_like_mark(pen), "magenta", "cannot be told apart from the next row")])
    if thin := [row for row in standings if row.provisional]:
        beside = "; below it, the version before" if any(row.predecessor for row in thin) else ""
        meaning = f"provisional, with under {PROVISIONAL_MATCHES} matches{beside}"
        lines.append([("?", "bold yellow", meaning)])
    if not all(row.current for row in standings):
        lines.append([("*", "", "replaced or retired")])
    if any(row.waiting for row in standings):
        lines.append([("+", "bold cyan", "a newer version waits, with no results here yet")])
    return [
        Text(),
        *(
            Text("   ").join(
                Text.assemble((mark, style), (f" {meaning}", "dim"))
                for mark, style, meaning in line
            )
            for line in lines
        ),
    ]
