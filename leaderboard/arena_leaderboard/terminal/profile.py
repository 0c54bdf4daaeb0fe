"""One bot's page."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from arena_leaderboard.profile import (
    HeadToHead,
    Opponent,
    Point,
    Profile,
    Split,
    VersionProfile,
)
from arena_leaderboard.standings import BAR_SIGMAS, bar_ends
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

_PLOT_HEIGHT = 8
_PLOT_WIDTH = 72
_MARGIN_WIDTH = 7
_COLOURS = {"ahead": "green", "behind": "red", "open": "cyan"}


def profile_view(profile: Profile, *, width: int, version: int | None = None) -> RenderableType:
    """All versions, then one in detail: `version`. Default: the current or latest rated."""

    def parts(pen: Pen) -> Iterator[RenderableType]:
        yield pen.text(profile.bot + (" (retired)" * (profile.current_version is None)), "bold")
        if profile.versions:
            yield _versions(profile.versions, pen)
            yield Text("mu: estimated skill   sigma: its uncertainty   score: mu - 3 sigma", "dim")
        if profile.unrated_versions:
            unrated = ", ".join(f"@{number}" for number in profile.unrated_versions)
            yield Text(f"No rated matches yet: {unrated}", "dim")
        rated = {each.version: each for each in profile.versions}
        if version is None and rated:
            yield from _details(rated.get(profile.current_version or 0, profile.versions[-1]), pen)
        elif version in rated:
            yield from _details(rated[version], pen)

    return Drawn(lambda pen: Group(*parts(pen)), width)


def _versions(versions: Sequence[VersionProfile], pen: Pen) -> RenderableType:
    def status(row: VersionProfile) -> Text:
        words = [Text("current", "green")] * row.current
        return Text(", ").join(words + [Text("provisional", "yellow")] * row.provisional)

    ratings = [Text.assemble(f"{row.mu:z.2f}", (pen.error(row.sigma), "dim")) for row in versions]
    columns = [
        Column("version", [Text(f"@{row.version}") for row in versions], justify="left"),
        Column("score", [Text(f"{row.score:z.2f}", "bold") for row in versions]),
        Column(pen.pick("mu±sigma", "mu+-sigma"), ratings),
        *(
            [duels_column([row.by_size[0]._duels for row in versions])]
            if all(map(_has_two_seats, versions))
            else _record(versions)
        ),
        Column("faults", [count_of_faults(row.faults) for row in versions], spare=1),
        Column("", [status(row) for row in versions], justify="left", spare=5),
    ]
    return fitted(columns, pen)


def _has_two_seats(version: VersionProfile) -> bool:
    return [split.seats for split in version.by_size] == [2]


def _record(rows: Sequence[VersionProfile] | Sequence[Split]) -> list[Column]:
    return [
        Column("matches", [Text(f"{row.matches:,}") for row in rows], spare=2),
        Column("won", [Text(f"{row.wins / row.matches:.0%}") for row in rows], spare=4),
        Column("place", [Text(f"{row.mean_place:.2f}") for row in rows], spare=3),
    ]


def _details(version: VersionProfile, pen: Pen) -> Iterator[RenderableType]:
    def heading(words: str, note: str = "") -> Text:
        return Text.assemble("\n", (f"@{version.version} {words}", "bold"), (note, "dim"))

    yield heading("rating history", f"  running mu {pen.pick('±', '+-')} {BAR_SIGMAS} sigma")
    yield from _plot(version.history, pen)
    duels = _has_two_seats(version)
    yield heading("by seat")
    yield _splits("seat", {split.seat: split for split in version.by_seat}, duels, pen)
    if not duels:
        yield heading("by table size")
        yield _splits("seats", {split.seats: split for split in version.by_size}, duels, pen)
    yield heading("by opponent")
    yield _opponents(version.by_opponent, duels, pen)
    yield Text("\nabove: how often it finished above an opponent, a tie being half", "dim")
    yield Text("bars: 95% intervals, green if above an even share and red if below", "dim")


def _plot(history: Sequence[Point], pen: Pen) -> Iterator[Text]:
    width = max(min(pen.width - _MARGIN_WIDTH - 1, _PLOT_WIDTH), 2)
    played = [matches for matches, _, _ in history]
    steps = [1 + (played[-1] - 1) * column / (width - 1) for column in range(width)]
    points = [history[bisect_left(played, round(step))] for step in steps]
    axis = Axis.spanning(bar_ends(history), _PLOT_HEIGHT)
    labels = {_PLOT_HEIGHT - 1: f"{axis.high:g}", 0: f"{axis.low:g}"}
    for row in reversed(range(_PLOT_HEIGHT)):
        edge = pen.pick("┤", "+") if row in labels else pen.pick("│", "|")
        line = Text.assemble((f"{labels.get(row, '')} {edge}".rjust(_MARGIN_WIDTH), "dim"))
        for _, mu, sigma in points:
            if row == axis.cell(mu) and axis.low <= mu <= axis.high:
                line.append(pen.pick("●", "o"), "cyan")
            elif axis.cell(mu - BAR_SIGMAS * sigma) <= row <= axis.cell(mu + BAR_SIGMAS * sigma):
                line.append(pen.pick("·", "."), "dim cyan")
            else:
                line.append(" ")
        line.rstrip()
        yield line
    yield Text(" " * (_MARGIN_WIDTH - 1) + pen.pick("└", "+") + pen.pick("─", "-") * width, "dim")
    last = plural(played[-1], "match", "matches")
    yield Text(" " * _MARGIN_WIDTH + "1" + last.rjust(width - 1), "dim")


def _splits(heading: str, splits: dict[int, Split], duels: bool, pen: Pen) -> RenderableType:
    rows = list(splits.values())
    columns = [
        Column(heading, [Text(str(key)) for key in splits]),
        *([duels_column([row._duels for row in rows])] if duels else _record(rows)),
        Column("above", [Text(f"{row.outplaced:.0%}") for row in rows]),
    ]
    return fitted(columns, pen)


def _opponents(opponents: Sequence[Opponent], duels: bool, pen: Pen) -> RenderableType:
    shares = list(map(HeadToHead.of, opponents))

    def bars(width: int) -> tuple[Text, list[Text]]:
        axis = Axis(0, 1, (width - 1) | 1)
        half = axis.width // 2
        cells = []
        for met in shares:
            bar = axis.bar(met.low, met.share, met.high, _COLOURS[met.verdict], pen)
            if bar.plain[half] == " ":
                bar.plain = bar.plain[:half] + pen.pick("┊", ":") + bar.plain[half + 1 :]
                bar.stylize("dim default", half, half + 1)
            cells.append(bar)
        return Text("0".ljust(half - 1) + "50%" + "100".rjust(half - 1), "dim not bold"), cells

    names = [
        pen.text(f"{row.bot}@{row.version}", "" if row.current else "dim") for row in opponents
    ]
    columns = [
        Column("opponent", names, justify="left", folds=True),
        Column("met", [Text(f"{row.meetings:,}") for row in opponents]),
        *[duels_column([row._duels for row in opponents])] * duels,
        Column("above", [Text(f"{met.share:.0%}") for met in shares]),
        Column("", chart=bars, spare=1),
    ]
    return fitted(columns, pen)
