"""The settlement of a round, and the standings at the end of a match."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from arena_leaderboard.games.startups import look, words
from arena_leaderboard.games.startups.look import COLOURS, GOLD, Marks
from arena_protocol.games.startups import COMPANIES, Company, View, scoring
from arena_protocol.games.startups.types import RoundEnded

_PLACES = ("1st", "2nd", "3rd", "4th", "5th", "6th", "7th")


@dataclass(frozen=True)
class Settlement:
    event: RoundEnded
    names: Sequence[str]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        marks = look.marks_for(options)
        yield Text.assemble(
            (f"Round {self.event['round'] + 1} is settled", "bold"),
            (f"{marks.gap}shares include hands{marks.gap}{marks.chip} sole leader", "dim"),
        )
        yield self._accounts(options.max_width - 60, marks)
        names = [look.shortened(name, 24, marks) for name in self.names]
        payments = Table.grid(padding=(0, 1))
        payments.add_column(no_wrap=True, overflow="crop")
        payments.add_column(overflow="fold")
        for company in COMPANIES:
            payments.add_row(
                Text(company.title(), f"bold {COLOURS[company]}"),
                Text(words.verdict(company, self.event, names)),
            )
        yield payments

    def _accounts(self, name_width: int, marks: Marks) -> Table:
        event, table = self.event, look.grid()
        look.add_column(table, "")
        look.add_column(table, "Seat", numbers=False)
        look.add_company_columns(table)
        for title in ("Coins", "Won", "Paid", "Points", "Award"):
            look.add_column(table, title)
        for place, seat in enumerate(event["order"]):
            collected = sum(debt["shares"] for debt in event["payments"] if debt["leader"] == seat)
            won = scoring.TURNED_COIN * collected
            paid = event["points"][seat] - event["coins"][seat] - won
            table.add_row(
                _PLACES[place],
                Text(f"{seat} {look.shortened(self.names[seat], name_width, marks)}"),
                *(
                    look.holding(company, held, self._leads(seat, company), marks)
                    for company, held in event["shares"][seat].items()
                ),
                Text(str(event["coins"][seat]), GOLD),
                Text(look.signed(won), "green" if won else "dim"),
                Text(look.signed(paid), "red" if paid else "dim"),
                Text(str(event["points"][seat]), "bold"),
                Text(look.signed(event["awards"][seat]), "" if event["awards"][seat] else "dim"),
                style="" if place else "bold",
            )
        return table

    def _leads(self, seat: int, company: Company) -> bool:
        holdings = [shares[company] for shares in self.event["shares"]]
        return holdings.pop(seat) > max(holdings)


@dataclass(frozen=True)
class FinalStandings:
    view: View
    names: Sequence[str]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        marks, orders, table = look.marks_for(options), self.view["orders"], look.grid()
        yield Text("At the table", "bold")
        look.add_column(table, "")
        look.add_column(table, "Seat", numbers=False)
        # A single round has no awards to add up.
        rounds = orders if self.view["rounds"] > 1 else []
        for number in range(1, len(rounds) + 1):
            look.add_column(table, f" Round {number}")
        if rounds:
            look.add_column(table, " Total")
        for place, seat in enumerate(scoring.series_order(orders)):
            name = look.shortened(self.names[seat], options.max_width - 50, marks)
            cells = [_result(order, seat) for order in rounds]
            if rounds:
                cells.append(Text(look.signed(self.view["totals"][seat]), "bold"))
            table.add_row(
                _PLACES[place], Text(f"{seat} {name}"), *cells, style="" if place else "bold"
            )
        yield table


def _result(order: Sequence[int], seat: int) -> Text:
    award = scoring.awards(order)[seat]
    colour = "green" if award > 0 else "red" if award else "dim"
    return Text.assemble(_PLACES[order.index(seat)], (f" {look.signed(award):>2}", colour))
