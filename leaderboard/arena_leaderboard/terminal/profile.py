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
    score_ends,
)
from arena_leaderboard.standings import BAR_SIGMAS, bar_ends, decimals, is_for_score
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

_PLOT_HEIGHT = 8
_PLOT_WIDTH = 72
_COLOURS = {"ahead": "green", "behind": "red", "open": "cyan"}
_RATING_LEGEND = "mu: estimated skill   sigma: its uncertainty   score: mu - 3 sigma"
_SCORE_LEGEND = "expected: score a match against the field, and 95% interval   mean: as played"


def profile_view(profile: Profile, *, width: int, version: int | None = None) -> RenderableType:
    """All versions, then one in detail: `version`. Default: the current or latest rated."""

    def parts(pen: Pen) -> Iterator[RenderableType]:
        yield pen.text(profile.bot + (" (retired)" * (profile.current_version is None)), "bold")
        if profile.versions:
            yield _versions(profile.versions, pen)
            yield Text(_SCORE_LEGEND if is_for_score(profile.versions) else _RATING_LEGEND, "dim")
        for each in profile.versions:
            if each.usage:
                yield Text(f"@{each.version}, a match: {each.usage}")
            if each.no_moves:
                yield Text(f"@{each.version} named no move in {each.no_moves:,} of its faults")
        if profile.unrated_versions:
            unrated = ", ".join(f"@{number}" for number in profile.unrated_versions)
            yield Text(f"No rated matches yet: {unrated}", "dim")
        rated = {each.version: each for each in profile.versions}
        if version is None and rated:
            shown = rated.get(profile.current_version or 0, profile.versions[-1])
            yield from _details(shown, profile.par_score, pen)
        elif version in rated:
            yield from _details(rated[version], profile.par_score, pen)

    return Drawn(lambda pen: Group(*parts(pen)), width)


def _versions(versions: Sequence[VersionProfile], pen: Pen) -> RenderableType:
    def status(row: VersionProfile) -> Text:
        words = [Text("current", "green")] * row.current
        return Text(", ").join(words + [Text("provisional", "yellow")] * row.provisional)

    if is_for_score(versions):
        record = _scores(versions, decimals(versions))
    elif all(map(_has_two_seats, versions)):
        record = [duels_column([row.by_size[0]._duels for row in versions])]
    else:
        record = _record(versions)
    columns = [
        Column("version", [Text(f"@{row.version}") for row in versions], justify="left"),
        *figure_columns(versions, pen),
        *record,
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


def _scores(rows: Sequence[VersionProfile] | Sequence[Split], digits: int) -> list[Column]:
    return [
        Column("matches", [Text(f"{row.matches:,}") for row in rows], spare=2),
        Column("mean", [Text(f"{row.mean_score:z.{digits}f}") for row in rows]),
    ]


def _details(version: VersionProfile, par: float | None, pen: Pen) -> Iterator[RenderableType]:
    def heading(words: str, note: str = "") -> Text:
        return Text.assemble("\n", (f"@{version.version} {words}", "bold"), (note, "dim"))

    def splits(title: str, by_key: dict[int, Split]) -> RenderableType:
        rows, keys = list(by_key.values()), Column(title, [Text(str(key)) for key in by_key])
        if par is not None:
            return fitted([keys, *_scores(rows, digits)], pen)
        record = [duels_column([row._duels for row in rows])] if duels else _record(rows)
        above = Column("above", [Text(f"{row.outplaced:.0%}") for row in rows])
        return fitted([keys, *record, above], pen)

    duels, digits = _has_two_seats(version), decimals([version])
    if version.score_history:
        yield heading("history", "  expected score, and its 95% interval")
    else:
        yield heading("rating history", f"  mu {pen.pick('±', '+-')} {BAR_SIGMAS} sigma")
    yield from _plot(version.score_history or version.history, digits, pen)
    yield heading("by seat")
    yield splits("seat", {split.seat: split for split in version.by_seat})
    if not duels:
        yield heading("by table size")
        yield splits("seats", {split.seats: split for split in version.by_size})
    yield heading("by opponent")
    yield _opponents(version.by_opponent, duels, par, digits, pen)
    if par is None:
        yield Text("\nabove: how often it finished above an opponent, a tie being half", "dim")
        even = "an even share"
    else:
        yield Text("\nmean: its own score a match, with that opponent at the table", "dim")
        even = f"the field's mean of {par:z.{digits}f}"
    yield Text(f"bars: 95% intervals, green if above {even} and red if below", "dim")


def _plot(history: Sequence[Point], digits: int, pen: Pen) -> Iterator[Text]:
    """The last figure is written where the line ends."""
    axis = Axis.spanning([*bar_ends(history), history[-1][1]], _PLOT_HEIGHT)
    labels = {_PLOT_HEIGHT - 1: f"{axis.high:g}", 0: f"{axis.low:g}"}
    margin, end = max(5, *map(len, labels.values())) + 2, f" {history[-1][1]:z.{digits}f}"
    width = max(min(pen.width - margin - len(end) - 1, _PLOT_WIDTH), 2)
    played = [matches for matches, _, _ in history]
    steps = [1 + (played[-1] - 1) * column / (width - 1) for column in range(width)]
    points = [history[bisect_left(played, round(step))] for step in steps]
    for row in reversed(range(_PLOT_HEIGHT)):
        edge = pen.pick("┤", "+") if row in labels else pen.pick("│", "|")
        line = Text.assemble((f"{labels.get(row, '')} {edge}".rjust(margin), "dim"))
        for _, mu, sigma in points:
            if row == axis.cell(mu) and axis.low <= mu <= axis.high:
                line.append(pen.pick("●", "o"), "cyan")
            elif axis.cell(mu - BAR_SIGMAS * sigma) <= row <= axis.cell(mu + BAR_SIGMAS * sigma):
                line.append(pen.pick("·", "."), "dim cyan")
            else:
                line.append(" ")
        line.append(end * (row == axis.cell(history[-1][1])), "bold")
        line.rstrip()
        yield line
    yield Text(" " * (margin - 1) + pen.pick("└", "+") + pen.pick("─", "-") * width, "dim")
    last = plural(played[-1], "match", "matches")
    yield Text(" " * margin + "1" + last.rjust(width - 1), "dim")


def _opponents(
    opponents: Sequence[Opponent], duels: bool, par: float | None, digits: int, pen: Pen
) -> RenderableType:
    pairs = [HeadToHead.of(opponent, par) for opponent in opponents]

    def bars(width: int) -> tuple[Text, list[Text]]:
        if par is None:
            axis = Axis(0, 1, (width - 1) | 1)
            half = axis.width // 2
            scale = Text("0".ljust(half - 1) + "50%" + "100".rjust(half - 1), "dim not bold")
        else:
            axis = Axis.spanning(score_ends(pairs), width)
            scale = axis.ends()
        cells = []
        for met in pairs:
            bar = axis.bar(met.low, met.value, met.high, _COLOURS[met.verdict], pen)
            if bar.plain[even := axis.cell(met.par)] == " ":
                bar.plain = bar.plain[:even] + pen.pick("┊", ":") + bar.plain[even + 1 :]
                bar.stylize("dim default", even, even + 1)
            cells.append(bar)
        return scale, cells

    title, form = ("above", ".0%") if par is None else ("mean", f"z.{digits}f")
    names = [
        pen.text(f"{row.bot}@{row.version}", "" if row.current else "dim") for row in opponents
    ]
    columns = [
        Column("opponent", names, justify="left", folds=True),
        Column("met", [Text(f"{row.meetings:,}") for row in opponents]),
        *[duels_column([row._duels for row in opponents])] * (duels and par is None),
        Column(title, [Text(format(met.value, form)) for met in pairs]),
        Column("", chart=bars, spare=1),
    ]
    return fitted(columns, pen)
