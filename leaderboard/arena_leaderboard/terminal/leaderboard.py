"""The leaderboard, and the live table of a running tournament. It loads no numpy."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest

from rich.console import Group, RenderableType
from rich.text import Text

from arena_leaderboard.standings import (
    BAR_SIGMAS,
    PROVISIONAL_MATCHES,
    Standing,
    bar_ends,
    decimals,
    estimate,
    figure,
    is_for_score,
)
from arena_leaderboard.terminal.charts import (
    Axis,
    Column,
    Drawn,
    Pen,
    count_of_faults,
    duels_column,
    figure_columns,
    fitted,
)
from arena_protocol.text import plural

_MEDALS = {1: "bold yellow", 2: "bold", 3: "bold"}


def leaderboard_table(standings: Sequence[Standing], *, title: str, width: int) -> RenderableType:
    def draw(pen: Pen) -> RenderableType:
        heading = pen.text(title, "bold")
        if not standings:
            return Group(heading, Text("No rated matches yet."))
        places = Column("place", [Text(f"{row.mean_place:.2f}") for row in standings], spare=2)
        intervals = [
            _rank_interval(row, below, pen) for row, below in zip_longest(standings, standings[1:])
        ]
        names = [_name(row, decimals_shown, pen) for row in standings]
        columns = [
            Column("#", [Text(str(row.rank or "-"), _medal(row)) for row in standings]),
            Column("95%", intervals, "left", airy=True),
            Column("bot", names, justify="left", folds=True),
            *_rating_columns(standings, pen),
            *[places] * _shows_places(standings),
            Column("faults", [count_of_faults(row.faults) for row in standings], spare=1),
        ]
        if any(row.no_moves for row in standings):
            columns.append(
                Column("no move", [count_of_faults(row.no_moves) for row in standings], spare=1)
            )
        return Group(heading, fitted(columns, pen), *_legend(standings, pen))

    decimals_shown = decimals(standings)
    return Drawn(draw, width)


def running_table(rows: Sequence[Standing], *, width: int, height: int) -> RenderableType:
    """The leaders, in at most `height` lines, of which it needs four."""

    def draw(pen: Pen) -> RenderableType:
        room = max(height - 2, 2)
        shown = rows if len(rows) <= room else rows[: room - 1]
        columns = [
            Column("#", [Text(str(row.rank or "-")) for row in shown]),
            Column("bot", [pen.text(row.label) for row in shown], justify="left", cuts=True),
            *_rating_columns(shown, pen),
            Column("faults", [count_of_faults(row.faults) for row in shown], spare=1),
        ]
        table = fitted(columns, pen)
        if hidden := len(rows) - len(shown):
            return Group(table, Text(f"and {plural(hidden, 'more bot')}", "dim"))
        return table

    return Drawn(draw, width)


def _rating_columns(rows: Sequence[Standing], pen: Pen) -> list[Column]:
    estimates = [(row.matches, *estimate(row)) for row in rows]
    extent = bar_ends(estimates) + [middle for _, middle, _ in estimates]

    def bars(width: int) -> tuple[Text, list[Text]]:
        axis = Axis.spanning(extent, width)
        return axis.ends(), [
            axis.bar(
                middle - BAR_SIGMAS * error,
                middle,
                middle + BAR_SIGMAS * error,
                "yellow" if row.provisional else "cyan",
                pen,
            )
            for row, (_, middle, error) in zip(rows, estimates, strict=True)
        ]

    matches = Column("matches", [Text(f"{row.matches:,}") for row in rows], spare=4)
    if is_for_score(rows):
        digits = decimals(rows)
        means = [Text(f"{row.mean_score:z.{digits}f}") for row in rows]
        record = [matches, Column("mean", means, spare=5, airy=True)]
    elif _shows_places(rows):
        wins = [Text(f"{row.wins / row.matches:.0%}") for row in rows]
        record = [matches, Column("won", wins, spare=5, airy=True)]
    else:
        record = [duels_column([row.duels for row in rows])]
    return [*figure_columns(rows, pen), Column("", chart=bars, spare=6), *record]


def _shows_places(rows: Sequence[Standing]) -> bool:
    return not is_for_score(rows) and not any(row.duels for row in rows)


def _medal(row: Standing) -> str:
    return _MEDALS.get(row.rank or 0, "")


def _rank_interval(row: Standing, below: Standing | None, pen: Pen) -> Text:
    span = f"{row.rank_low}-{row.rank_high}" if row.rank_low != row.rank_high else row.rank
    mark = "=" if below and row.shares_rank(below) else _like_mark(pen) * row.like_next
    return Text.assemble((str(span or ""), "dim"), (mark, "magenta"))


def _like_mark(pen: Pen) -> str:
    return pen.pick("≈", "~")


def _name(row: Standing, digits: int, pen: Pen) -> Text:
    name = pen.text(row.bot, _medal(row) if row.current else "dim")
    name.append(f"@{row.version}", "dim not bold")
    if not row.current:
        name.append("*", "dim")
    if row.waiting:
        name.append("+", "bold cyan")
    if row.provisional:
        name.append("?", "bold yellow")
    if row.role:
        name.append(f" {row.role}", "dim")
    if row.provisional and (before := row.predecessor):
        version = before.label.rpartition("@")[2]
        middle, error = estimate(before)
        shown = pen.error(error if before.margin is None else before.margin, digits)
        name.append(f"\n@{version}: {middle:z.{digits}f}{shown}", "dim not bold")
    return name


def _legend(standings: Sequence[Standing], pen: Pen) -> list[Text]:
    bar = f"mu {pen.pick('±', '+-')} {BAR_SIGMAS} sigma"
    lines = [
        [("mu:", "", "estimated skill"), ("sigma:", "", "its uncertainty"), ("bar:", "", bar)],
        [("95%:", "", "likely ranks"), ("score:", "", "mu - 3 sigma")],
    ]
    if is_for_score(standings):
        lines = [
            [
                (
                    "expected:",
                    "",
                    "score a match against this field, allowing for opponents and seats",
                )
            ],
            [
                (f"{pen.pick('±', '+-')}, bar:", "", "its 95% interval"),
                ("95%:", "", "likely ranks"),
                ("mean:", "", "score a match, as played"),
            ],
        ]
    elif _shows_places(standings):
        lines[-1].append(("place:", "", "mean"))
    if any(row.faults for row in standings):
        lines.append([("faults:", "", "matches lost to a crash, a limit or an illegal move")])
    if any(row.no_moves for row in standings):
        lines.append([("no move:", "", "those faults in which it, or its model, named no move")])
    if any(row.role for row in standings):
        lines.append([("-", "", "no rank: a sample or reference bot does not compete")])
    if any(row.tied for row in standings):
        lines.append([("=", "magenta", "the same result as the next row, and so the same rank")])
    if any(row.like_next and not row.shares_rank(below) for row, below in pairwise(standings)):
        lines.append([(_like_mark(pen), "magenta", "cannot be told apart from the next row")])
    if thin := [row for row in standings if row.provisional]:
        beside = "; below it, the version before" if any(row.predecessor for row in thin) else ""
        meaning = f"provisional, with under {PROVISIONAL_MATCHES} matches{beside}"
        lines.append([("?", "bold yellow", meaning)])
        if any(figure(a) < figure(b) and not a.shares_rank(b) for a, b in pairwise(standings)):
            lines.append([(" ", "", "a newcomer is ranked by the low end of its interval")])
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
