"""The whole position: the track with the funds inside it, then the startups and shops."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from arena_leaderboard.games.fund import figures, pieces, shows, words
from arena_leaderboard.games.fund.figures import Lens, ownership, percent, pro_rata
from arena_leaderboard.games.fund.pieces import LONG_SHOT, PIE_KEY, grid, player, token
from arena_protocol.games.fund import (
    BOARD,
    MAX_UPGRADES,
    SHOPS,
    Startup,
    View,
    all_shares,
    public_modifier,
    sale_value,
)
from arena_protocol.games.fund.names import space_name

_SIDE = len(BOARD) // 4
_CELL = 11
_LABELS = {
    "Startup": "(empty)",
    "Sunny Bakery": "Bakery",
    "Bubbles Car Wash": "Car Wash",
    "Spoke & Pedal Bikes": "Bikes",
    "Slice Pizza Co.": "Pizza",
    "Pitch Night": "Pitch",
    "Board Meeting": "Meeting",
}


def position(view: View, names: Sequence[str], lens: Lens) -> RenderableType:
    parts = [_track(view, names, lens), "", *_startups(view, lens), "", _shops(view, names, lens)]
    if lens.name == "pro":
        parts += ["", shows.returns(figures.fund_figures(view), names, lens)]
    return Group(*parts, Text(words.status(view, names, lens), "bold"))


def _cell(view: View, space: int) -> Text:
    """Two lines: the space's name, then its number and who stands there."""
    name = space_name(space)
    label = Text(_LABELS.get(name, name), "bold" if space in SHOPS else "dim")
    for startup in view["startups"]:
        if startup["space"] == space:
            label = Text(startup["name"])
    here = [token(seat) for seat, fund in enumerate(view["funds"]) if fund["position"] == space]
    visitors = Text.assemble(" [", *here, "]") if here else ""
    return Text.assemble(label, "\n", (str(space), "dim"), visitors)


def _track(view: View, names: Sequence[str], lens: Lens) -> RenderableType:
    """The board as a square, clockwise from its top left corner."""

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

    when = (
        "Year-End" if view["mover"] is None else f"turn {view['turn']} of {view['turns_per_year']}"
    )
    inside = _CELL * (_SIDE - 1)
    centre = Panel(
        _funds(view, names, lens),
        title=f"Year {view['year']} of {view['years']}, {when}",
        subtitle=f"{lens.weathers[view['weather']]} weather",
        width=inside - 1,
        height=2 * (_SIDE - 1),
    )
    left, right = down(range(4 * _SIDE - 1, 3 * _SIDE, -1)), down(range(_SIDE + 1, 2 * _SIDE))
    return Group(
        across(range(_SIDE + 1)),
        strip([_CELL, inside, _CELL], [left, centre, right]),
        across(range(3 * _SIDE, 2 * _SIDE - 1, -1)),
    )


def _funds(view: View, names: Sequence[str], lens: Lens) -> Table:
    table = grid("", f">{lens.cash}", f">{lens.uncalled}", ">Scouts", f">{lens.value}")
    table.expand = True
    for seat, fund in enumerate(view["funds"]):
        table.add_row(
            player(seat, names, 15),
            lens.figure(fund["cash"]),
            lens.figure(fund["uncalled"]),
            str(fund["scouts"]),
            lens.figure(fund["value"]),
        )
    return table


def _startups(view: View, lens: Lens) -> list[RenderableType]:
    extra = {
        "kid": ["Shares"],
        "standard": ["Ownership", "Shares"],
        "pro": [">Post-money", "Stake/pro-rata"],
    }
    price = ">Coins" if lens.name == "kid" else ">Price"
    table = grid(
        ">", "Startup", "Stage", price, ">Open", ">Bonus", ">Secret", "Flag", *extra[lens.name]
    )
    for column in table.columns[:-1]:
        column.no_wrap = True
    for startup in view["startups"]:
        flag, secret = startup["flag"] or "?", startup["secret"]
        table.add_row(
            Text(str(startup["space"]), "dim"),
            startup["name"] + LONG_SHOT * startup["long_shot"],
            lens.stages[startup["stage"]],
            lens.figure(startup["price"]),
            str(startup["open"]),
            words.signed(public_modifier(startup, view["weather"])),
            "?" if secret is None else words.signed(secret),
            flag + "!" * startup["flag_public"],
            *_owners(startup, lens),
        )
    key = f"{LONG_SHOT} long-shot  ! public, and in Bonus"
    return [table, Text(f"{key}  {PIE_KEY}" if lens.name == "standard" else key, "dim")]


def _owners(startup: Startup, lens: Lens) -> list[RenderableType]:
    shares = startup["shares"]
    if lens.name == "kid":
        return [pieces.holdings(shares)]
    if lens.name == "standard":
        return [pieces.flat_pie(shares, all_shares(startup)), pieces.holdings(shares)]
    stakes = [
        f":{percent(ownership(startup, seat))}/{pro_rata(startup, seat):.1f}"
        for seat in range(len(shares))
    ]
    return [lens.figure(figures.post_money(startup)), pieces.holders(shares, stakes)]


def _shops(view: View, names: Sequence[str], lens: Lens) -> Table:
    table = grid(">", "Shop", "Owner", ">Price", ">Profit", ">Upgrades", ">Loan", ">Sells for")
    for shop in view["shops"]:
        listing, owner = SHOPS[shop["space"]], shop["owner"]
        table.add_row(
            Text(str(shop["space"]), "dim"),
            listing.name,
            Text("for sale", "dim") if owner is None else player(owner, names, 17),
            lens.figure(listing.price),
            lens.figure(shop["profit"]),
            f"{shop['upgrades']} of {MAX_UPGRADES}",
            lens.figure(shop["loan"]) if shop["loan"] else "-",
            lens.figure(sale_value(shop["profit"], shop["loan"], view["weather"])),
        )
    return table
