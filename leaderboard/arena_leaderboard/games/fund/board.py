"""The whole position: the funds, the shops and the startups, and the track if there is room."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from arena_leaderboard.games import PICTURE_LINES
from arena_leaderboard.games.fund import figures, pieces, shows, words
from arena_leaderboard.games.fund.figures import Lens
from arena_leaderboard.games.fund.pieces import LONG_SHOT, PIE_KEY, WIDTH, Column, sheet
from arena_protocol.games.fund import (
    BOARD,
    MAX_UPGRADES,
    PRESETS,
    SHOPS,
    View,
    all_shares,
    public_modifier,
    sale_value,
)
from arena_protocol.games.fund.house_rules import SPACES

_FRAME_LINES = 24 - PICTURE_LINES
_STARTUP_LINES = 1 + len(SPACES["startup"])
_SHOPS_WIDTH = 24
_SIDE = len(BOARD) // 4
_CELL = 11
_INSIDE = _CELL * (_SIDE - 1)
_CENTRE_WIDTH = _INSIDE - 5


@dataclass(frozen=True)
class Position:
    view: View
    names: Sequence[str]
    lens: Lens

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room = console.height - _FRAME_LINES
        tall = self._tall() if room > 1.5 * PICTURE_LINES else None
        yield tall if tall and len(console.render_lines(tall, options)) <= room else self._short()

    def _tall(self) -> RenderableType:
        view, lens = self.view, self.lens
        funds = pieces.seat_sheet(self._fund_columns(), self.names, _CENTRE_WIDTH, view["to_act"])
        parts = [_track(view, Group(Text(", ".join(self._when()), "bold"), funds)), ""]
        parts += [self._startups(), self._key(), "", self._shops_in_full()]
        if lens.name == "pro":
            parts += ["", *shows.returns(view, range(len(self.names)), self.names, lens)]
        return Group(*parts, Text(words.status(view, self.names, lens), "bold"))

    def _short(self) -> RenderableType:
        """In `PICTURE_LINES` lines. Each seat more takes the room of a line of words."""
        spare = PICTURE_LINES - _STARTUP_LINES - 1 - max(len(self.names), len(SHOPS))
        when = self._when()
        status = words.status(self.view, pieces.short(self.names, 16), self.lens)
        columns = self._pro_columns() if self.lens.name == "pro" else self._fund_columns()
        title = "In $M" if self.lens.name == "pro" else ""
        width = WIDTH - _SHOPS_WIDTH
        top = Table.grid()
        top.add_column(width=width + 2)
        top.add_row(
            pieces.seat_sheet(columns, self.names, width, self.view["to_act"], title),
            Group(self._shops_in_short(), *[Text(line, "bold") for line in when if not spare]),
        )
        heading = Text.assemble((", ".join(when) + ". ", "bold"), status)
        heading.truncate(WIDTH, overflow="ellipsis")
        return Group(*[heading][:spare], top, self._startups(), *[self._key()] * (spare > 1))

    def _when(self) -> list[str]:
        view = self.view
        turn = f"turn {view['turn']}/{view['turns_per_year']}"
        return [
            f"Year {view['year']}/{view['years']}, {'Year-End' if view['mover'] is None else turn}",
            f"{self.lens.weathers[view['weather']]} weather",
        ]

    def _fund_columns(self) -> list[Column]:
        funds, lens = self.view["funds"], self.lens
        return [
            Column("At", [str(fund["position"]) for fund in funds], spare=1),
            Column(lens.cash, [lens.figure(fund["cash"]) for fund in funds]),
            Column(lens.uncalled, [lens.figure(fund["uncalled"]) for fund in funds]),
            Column("Scouts", [str(fund["scouts"]) for fund in funds]),
            Column(lens.value.split()[-1], [lens.figure(fund["value"]) for fund in funds]),
        ]

    def _pro_columns(self) -> list[Column]:
        """The same, squeezed to make room for the returns."""
        at, *rest = self._fund_columns()
        bare = [
            Column(heading, [str(cell).replace("$", "").rstrip("M") for cell in column.cells])
            for heading, column in zip(("Cash", "Unc", "Sc", "Value"), rest, strict=True)
        ]
        returns = shows.returns_columns(self.view["funds"], self.lens)
        return [at, *bare, *(each for each in returns if each.heading in ("TVPI", "DPI", "IRR"))]

    def _startups(self) -> Table:
        view, lens, startups = self.view, self.lens, self.view["startups"]
        pro = lens.name == "pro"
        stages = [lens.stages[each["stage"]] for each in startups]
        bonuses = [public_modifier(each, view["weather"]) for each in startups]
        flags = [(each["flag"] or "?") + "!" * each["flag_public"] for each in startups]
        columns = [
            Column("At", [Text(str(each["space"]), "dim") for each in startups]),
            Column("<Startup", [each["name"] + LONG_SHOT * each["long_shot"] for each in startups]),
            Column("<Stage", [stage.removeprefix("Series " * pro) for stage in stages]),
            Column("Price", [lens.figure(each["price"]) for each in startups], spare=2),
            Column("Open", [str(each["open"]) for each in startups]),
            Column("Bonus", list(map(words.signed, bonuses))),
            Column("Secret", [words.secret(each["secret"]) for each in startups]),
            Column("<Flag", flags),
        ]
        if pro:
            columns.append(Column("Post", [lens.figure(figures.post_money(s)) for s in startups]))
        if pro and (seat := view["to_act"]) is not None:
            needs = [figures.pro_rata(each, seat) for each in startups]
            columns.append(Column("Pro-rata", [f"{n:.1f}" if n else "" for n in needs], spare=1))
        holdings = [(each["shares"], all_shares(each)) for each in startups]
        return sheet(pieces.with_owners(columns, holdings, len(self.names), lens, WIDTH), WIDTH)

    def _key(self) -> Text:
        more = {
            "kid": "0, 1, ...: each seat's shares",
            "standard": PIE_KEY,
            "pro": "Post: post-money  Unc: uncalled  Sc: Scouts",
        }
        return Text(f"{LONG_SHOT} long-shot  ! public  ? not known  {more[self.lens.name]}", "dim")

    def _shops_in_short(self) -> Table:
        shops, figure = self.view["shops"], self.lens.figure
        owners = [shop["owner"] for shop in shops]
        last = Column("Price", [figure(SHOPS[shop["space"]].price) for shop in shops])
        if PRESETS[self.view["preset"]].loans:
            last = Column("Loan", [figure(shop["loan"]) if shop["loan"] else "-" for shop in shops])
        columns = [
            Column("<Shop", [pieces.label(shop["space"]).split()[-1] for shop in shops]),
            Column("Own", ["-" if owner is None else pieces.token(owner) for owner in owners]),
            Column("Earns", [figure(shop["profit"]) for shop in shops]),
            last,
        ]
        return sheet(columns, _SHOPS_WIDTH)

    def _shops_in_full(self) -> Table:
        shops, figure = self.view["shops"], self.lens.figure
        players = pieces.players(self.names, 18)
        worth = [sale_value(shop["profit"], shop["loan"], self.view["weather"]) for shop in shops]
        owners = [shop["owner"] for shop in shops]
        columns = [
            Column("At", [Text(str(shop["space"]), "dim") for shop in shops]),
            Column("<Shop", [SHOPS[shop["space"]].name for shop in shops]),
            Column("<Owner", ["for sale" if seat is None else players[seat] for seat in owners]),
            Column("Price", [figure(SHOPS[shop["space"]].price) for shop in shops]),
            Column("Earns", [figure(shop["profit"]) for shop in shops]),
            Column("Upgrades", [f"{shop['upgrades']} of {MAX_UPGRADES}" for shop in shops]),
            Column("Loan", [figure(shop["loan"]) if shop["loan"] else "-" for shop in shops]),
            Column("Sells for", list(map(figure, worth))),
        ]
        return sheet(columns, WIDTH)


def _track(view: View, centre: RenderableType) -> RenderableType:
    """The 24 spaces as a square, clockwise from its top left corner."""

    def strip(widths: Sequence[int], cells: Sequence[RenderableType]) -> Table:
        table = Table.grid()
        for width in widths:
            table.add_column(width=width)
        table.add_row(*cells)
        return table

    def across(spaces: range) -> Table:
        return strip([_CELL] * len(spaces), [_cell(view, space) for space in spaces])

    def down(spaces: range) -> Text:
        return Text("\n").join(_cell(view, space) for space in spaces)

    panel = Panel(centre, width=_INSIDE - 1, height=2 * (_SIDE - 1))
    left, right = down(range(4 * _SIDE - 1, 3 * _SIDE, -1)), down(range(_SIDE + 1, 2 * _SIDE))
    return Group(
        across(range(_SIDE + 1)),
        strip([_CELL, _INSIDE, _CELL], [left, panel, right]),
        across(range(3 * _SIDE, 2 * _SIDE - 1, -1)),
    )


def _cell(view: View, space: int) -> Text:
    """Two lines: the space's name, then its number and who stands there."""
    name = Text(pieces.label(space), "bold" if space in SHOPS else "dim")
    for startup in view["startups"]:
        if startup["space"] == space:
            name = Text(startup["name"])
    here = [
        pieces.token(seat) for seat, fund in enumerate(view["funds"]) if fund["position"] == space
    ]
    visitors = Text.assemble(" [", *here, "]") if here else ""
    return Text.assemble(name, "\n", (str(space), "dim"), visitors)
