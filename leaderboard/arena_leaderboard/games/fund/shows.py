"""The Year-End Show, in its two acts, and the final report."""

from collections.abc import Sequence

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from arena_leaderboard.games.fund import figures, pieces, words
from arena_leaderboard.games.fund.figures import FundFigures, Lens, multiple, percent
from arena_leaderboard.games.fund.pieces import LONG_SHOT, PIE_KEY, grid, player
from arena_protocol.games.fund import COMMITMENT, PRICES, Result, Startup, View, all_shares
from arena_protocol.games.fund.types import Grew, GrowthRoll, Settled

_WIDTH = 80
_BAR = 24
_RESULT_STYLES: dict[Result, str] = {
    "fail": "red",
    "stall": "dim",
    "grow": "green",
    "rocket": "bold green",
    "acquired": "bold yellow",
    "ipo": "bold yellow",
}


def _panel(title: str, *parts: RenderableType) -> Panel:
    return Panel(Group(*parts), title=title, width=_WIDTH)


def growth(event: Grew, names: Sequence[str], lens: Lens) -> RenderableType:
    extra = {"kid": ["Shares"], "standard": ["Ownership"], "pro": [">Post-money", "Stakes"]}
    dice_shown = any(roll["dice"] for roll in event["rolls"])
    numbers = ["Roll"] if dice_shown else [">Bonus", ">Secret"]
    table = grid("Startup", "Stage", *numbers, "Result", *extra[lens.name])
    for column in table.columns[:-1]:
        column.no_wrap = True
    for roll in event["rolls"]:
        result = lens.result(roll["result"], roll["new_stage"])
        if roll["per_share"]:
            result += f"\n{lens.money(roll['per_share'])} a share"
        table.add_row(
            roll["name"] + LONG_SHOT * roll["long_shot"],
            lens.stages[roll["stage"]],
            *_numbers(roll),
            Text(result, _RESULT_STYLES[roll["result"]]),
            *_owners(roll, lens),
        )
    key = f"{LONG_SHOT} long-shot" + "  Roll: dice, bonus, secret" * dice_shown
    return _panel(
        f"Year-End Show: year {event['year']}, {lens.weathers[event['weather']]} weather",
        Text(words.outside_sales(event)),
        table,
        Text(f"{key}  {PIE_KEY}" if lens.name == "standard" else key, "dim"),
        pieces.players_key(names),
        *(Text(line, "bold") for line in words.payouts(event, names, lens)),
    )


def _numbers(roll: GrowthRoll) -> list[str]:
    dice, modifier, secret = roll["dice"], roll["modifier"], roll["secret"]
    if dice is None or secret is None:
        return [words.signed(modifier), "?" if secret is None else words.signed(secret)]
    return [f"{sum(dice):2}{modifier:+}{secret:+} = {sum(dice) + modifier + secret}"]


def _owners(roll: GrowthRoll, lens: Lens) -> list[RenderableType]:
    shares, total = roll["shares"], roll["all_shares"]
    if lens.name == "kid":
        return [pieces.holdings(shares)]
    if lens.name == "standard":
        return [pieces.flat_pie(shares, total)]
    price = PRICES[roll["new_stage"]] if roll["new_stage"] else roll["per_share"]
    stakes = [f":{percent(held / total)}" for held in shares]
    return [lens.figure(price * total), pieces.holders(shares, stakes)]


def accounts(event: Settled, names: Sequence[str], lens: Lens) -> RenderableType:
    pro = lens.name == "pro"
    table = grid("", f">{lens.cash}", f">{lens.value}", *([">TVPI", ">Carry"] if pro else []), "")
    most = max(*event["values"], 1)
    for seat, (cash, value) in enumerate(zip(event["cash"], event["values"], strict=True)):
        table.add_row(
            player(seat, names, 18),
            lens.figure(cash),
            lens.figure(value),
            *([multiple(figures.tvpi(value)), lens.figure(figures.carry(value))] if pro else []),
            Text("█" * round(_BAR * value / most), pieces.token(seat).style),
        )
    lines = map(Text, words.takings(event, names, lens))
    return _panel(f"Year-End Show: the books for year {event['year']}", *lines, table)


def returns(funds: Sequence[FundFigures], names: Sequence[str], lens: Lens) -> Table:
    table = grid("", ">Called", ">Distributed", ">TVPI", ">DPI", ">IRR", ">Carry")
    for fund in funds:
        table.add_row(
            player(fund.seat, names, 24),
            lens.figure(fund.called),
            lens.figure(fund.distributed),
            multiple(fund.tvpi),
            multiple(fund.dpi),
            percent(fund.irr),
            lens.figure(fund.carry),
        )
    return table


def report(view: View, names: Sequence[str], lens: Lens) -> RenderableType:
    funds = sorted(figures.fund_figures(view), key=lambda fund: fund.place)
    headings = (lens.cash, lens.uncalled, "Shares", "Shops", lens.value, "Multiple")
    table = grid(">", "", *(f">{heading}" for heading in headings))
    for fund in funds:
        amounts = (fund.cash, fund.uncalled, fund.marks, fund.shops, fund.value)
        table.add_row(
            str(fund.place),
            player(fund.seat, names, 20),
            *map(lens.figure, amounts),
            multiple(fund.tvpi),
            style="bold" if fund.place == 1 else None,
        )
    note = f"Shares count at half price. Everyone started with {lens.money(COMMITMENT)}."
    parts: list[RenderableType] = [table, Text(note, "dim")]
    held = [startup for startup in view["startups"] if any(startup["shares"])]
    if lens.name == "pro":
        parts += ["", returns(funds, names, lens)]
    elif lens.name == "standard" and held:
        parts += ["", Columns(map(_pie, held), padding=(1, 2)), Text(PIE_KEY, "dim")]
    return _panel(f"Final report after {view['years']} years", *parts)


def _pie(startup: Startup) -> Text:
    pie = pieces.round_pie(startup["shares"], all_shares(startup))
    return Text.assemble(startup["name"].center(13), "\n", pie)
