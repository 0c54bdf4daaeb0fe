"""Startups in the terminal: the table, a round's settlement, and the final standings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from arena_leaderboard.games import Audience, listed, short_names
from arena_leaderboard.games.startups import sums, words
from arena_leaderboard.games.startups.sums import Account, CompanyResult, TieBreak
from arena_protocol.games.startups import CARDS, COMPANIES, Company, View, scoring
from arena_protocol.games.startups.types import RoundEnded

# Mid tones, which read on dark and light backgrounds. No meaning rests on colour alone.
COLOURS: dict[Company, str] = {
    "giraffe": "color(172)",
    "bowwow": "color(33)",
    "flamingo": "color(170)",
    "octo": "color(37)",
    "hippo": "color(70)",
    "elephant": "color(167)",
}
GOLD = "color(178)"
_FACE = len("Flamingo")
_POSITION_BUT_NAMES = 59
_PLACES = ("1st", "2nd", "3rd", "4th", "5th", "6th", "7th")
_SETTLEMENT_BUT_NAMES = 64


@dataclass(frozen=True)
class Marks:
    chip: str
    coin: str
    mover: str
    none: str
    gap: str
    cut: str
    times: str
    frame: str
    """Corners clockwise from the top left, then the level and upright strokes."""


def _marks_for(options: ConsoleOptions) -> Marks:
    if options.ascii_only:
        return Marks(
            chip="*", coin="o", mover=">", none=".", gap=" | ", cut="~", times="x", frame="++++-|"
        )
    return Marks(
        chip="★", coin="●", mover="▸", none="·", gap=" · ", cut="…", times="\u00d7", frame="╭╮╯╰─│"
    )


def _short_cards(cards: Iterable[Company | None]) -> list[Text]:
    return [Text(card[:3].title(), COLOURS[card]) if card else Text(" ? ", "dim") for card in cards]


def _grid() -> Table:
    return Table(box=None, padding=(0, 1, 0, 0), pad_edge=False, header_style="dim")


def _add_column(table: Table, title: str, *, numbers: bool = True) -> None:
    table.add_column(title, justify="right" if numbers else "left", no_wrap=True, overflow="crop")


def _add_company_columns(table: Table) -> None:
    for company in CARDS:
        title = Text(company[:3].title(), f"not dim bold {COLOURS[company]}")
        table.add_column(title, width=3, no_wrap=True, overflow="crop")


def _holding(company: Company, count: int, marked: bool, marks: Marks) -> Text:
    if not count:
        return Text(f" {marks.none}", "dim")
    if marked:
        return Text(f"{count:2}{marks.chip}", f"bold {COLOURS[company]}")
    return Text(f"{count:2}", COLOURS[company])


def _signed(number: int) -> str:
    return f"{number:+}" if number else "0"


@dataclass(frozen=True)
class Position:
    view: View
    names: Sequence[str]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        marks = _marks_for(options)
        yield self._status(marks)
        cards = list(self._cards(marks))
        per_row = max(1, (options.max_width + 1) // (_FACE + 3))
        for start in range(0, len(cards), per_row):
            for line in zip(*cards[start : start + per_row], strict=True):
                yield Text(" ").join(line)
        yield self._seats(options.max_width - _POSITION_BUT_NAMES, marks)
        yield self._key(marks)

    def _status(self, marks: Marks) -> Text:
        view = self.view
        of = f" of {view['rounds']}" if view["rounds"] > 1 else ""
        parts = [Text(f"Round {view['round'] + 1}{of}", "bold")]
        if view["to_act"] is None:
            parts.append(Text("over"))
        else:
            name = short_names(self.names, 24, marks.cut)[view["to_act"]]
            parts.append(Text(f"{name} to {view['phase']} a card"))
            if view["stall"] >= view["stall_limit"]:
                parts.append(Text("stalled: takers must invest", "bold"))
            elif view["stall"] * 2 > view["stall_limit"]:
                parts.append(Text(f"stall {view['stall']} of {view['stall_limit']}"))
        return Text(marks.gap).join(parts)

    def _cards(self, marks: Marks) -> Iterator[list[Text]]:
        view = self.view
        yield _card(Text(str(view["deck"]), "bold"), "deck", Text(), "dim", marks)
        for card in view["market"]:
            company, coins = card["company"], card["coins"]
            closed = sums.is_closed(view, company)
            pile = marks.coin * coins if coins <= 3 else f"{coins} {marks.coin}"
            yield _card(
                Text(company.title(), f"{'dim' if closed else 'bold'} {COLOURS[company]}"),
                "closed" if closed else "",
                Text(pile, GOLD),
                f"dim {COLOURS[company]}" if closed else COLOURS[company],
                marks,
            )
        if not view["market"]:
            yield [Text(), Text(" The market is empty.", "dim"), Text()]

    def _seats(self, name_width: int, marks: Marks) -> Table:
        view, table = self.view, _grid()
        in_series = view["rounds"] > 1
        _add_column(table, "  Seat", numbers=False)
        _add_column(table, "Coins ")
        _add_company_columns(table)
        _add_column(table, " Hand".ljust(16), numbers=False)
        if in_series:
            _add_column(table, "Series")
        for seat, name in enumerate(short_names(self.names, name_width, marks.cut)):
            moving = seat == view["to_act"]
            label = f"{marks.mover if moving else ' '} {seat} "
            cells = [
                Text(label + name, "bold" if moving else ""),
                Text(f"{view['coins'][seat]} ", GOLD),
                *(
                    _holding(company, held, view["chips"][company] == seat, marks)
                    for company, held in view["portfolios"][seat].items()
                ),
                Text(" ") + Text(" ").join(_short_cards(sums.hand(view, seat))),
            ]
            if in_series:
                cells.append(Text(_signed(view["totals"][seat])))
            table.add_row(*cells)
        sizes = [f"{CARDS[company]:2}" for company in COMPANIES]
        table.add_row("    in the game", "", *sizes, style="dim")
        return table

    def _key(self, marks: Marks) -> Text:
        parts = [Text(f"{marks.chip} anti-monopoly chip", "dim"), Text(f"{marks.coin} coin", "dim")]
        if "removed" in self.view:
            removed = _short_cards(self.view["removed"])
            parts.append(Text(" ").join([Text("out of the round:", "dim"), *removed]))
        else:
            parts.append(Text("5 unseen cards are out of the round", "dim"))
        return Text("    ") + Text("   ").join(parts)


def _card(face: Text, top: str, bottom: Text, edge: str, marks: Marks) -> list[Text]:
    top_left, top_right, bottom_right, bottom_left, level, upright = tuple(marks.frame)

    def row(left: str, middle: Text, fill: str, right: str) -> Text:
        before, odd = divmod(_FACE - len(middle), 2)
        return Text.assemble(
            (left + fill * before, edge), middle, (fill * (before + odd) + right, edge)
        )

    return [
        row(top_left, Text(top, edge), level, top_right),
        row(upright, face, " ", upright),
        row(bottom_left, bottom, level, bottom_right),
    ]


@dataclass(frozen=True)
class Settlement:
    event: RoundEnded
    audience: Audience

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        marks, payment = _marks_for(options), self.audience.options["payment"]
        accounts = sums.accounts(self.event, payment)
        results = [sums.company_result(self.event, company) for company in COMPANIES]
        keys = ["shares include hands", f"{marks.chip} leader", f"shares{marks.times}points each"]
        yield Text.assemble(
            (f"Round {self.event['round'] + 1} is settled", "bold"),
            ("".join(marks.gap + key for key in keys), "dim"),
        )
        yield self._accounts(accounts, results, options.max_width - _SETTLEMENT_BUT_NAMES, marks)
        yield from _tie_breaks(sums.round_ties(accounts))
        yield from _payments(results)
        yield Text(words.reading(payment), "dim")

    def _accounts(
        self, accounts: list[Account], results: list[CompanyResult], name_width: int, marks: Marks
    ) -> Table:
        options, table = self.audience.options, _grid()
        names = short_names(self.audience.names, name_width, marks.cut)
        price, in_series = sums.PRICES[options["payment"]], options["rounds"] > 1
        _add_column(table, "")
        _add_column(table, "Seat", numbers=False)
        _add_company_columns(table)
        for title in ("Coins", "Paid", "Collected", "Points", *["Award"] * in_series):
            _add_column(table, title)
        for place, account in enumerate(accounts):
            seat, shares = account.seat, self.event["shares"][account.seat]
            table.add_row(
                _PLACES[place],
                Text(f"{seat} {names[seat]}"),
                *(
                    _holding(each.company, shares[each.company], each.leaders == [seat], marks)
                    for each in results
                ),
                Text(str(account.coins), GOLD),
                _product(-account.paid_on, price, marks),
                _product(account.collected_on, scoring.TURNED_COIN, marks),
                Text(f"= {account.points:2}", "bold"),
                *[Text(_signed(account.award), "" if account.award else "dim")] * in_series,
                style="" if place else "bold",
            )
        return table


def _product(shares: int, price: int, marks: Marks) -> Text:
    if not shares:
        return Text("0", "dim")
    return Text(f"{shares:+}{marks.times}{price}", "green" if shares > 0 else "red")


def _tie_breaks(ties: Sequence[TieBreak]) -> Iterator[Text]:
    for tie in ties:
        yield Text.assemble(
            ("Tie-break", "bold"), f" Seat {tie.above} beats seat {tie.below}: it {tie.reason}."
        )


def _payments(results: Sequence[CompanyResult]) -> Iterator[Text]:
    """By the seats' numbers, so that a company with six payers still takes one line."""
    for result in results:
        if result.payers:
            payers = [str(seat) for seat, _ in result.payers]
            yield Text.assemble(
                (f"{result.company.title():9}", f"bold {COLOURS[result.company]}"),
                f" Seat {result.leaders[0]} collects {result.collected} points"
                f" from seat{'s' * (len(payers) > 1)} {listed(payers)}.",
            )
    excuses = [
        f"{result.company.title()} ({('unheld', 'one holder', 'tie')[min(len(result.leaders), 2)]})"
        for result in results
        if not result.payers
    ]
    if excuses:
        yield Text(f"Nobody pays for {listed(excuses)}.")


@dataclass(frozen=True)
class FinalStandings:
    view: View
    names: Sequence[str]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        marks, orders, table = _marks_for(options), self.view["orders"], _grid()
        yield Text("At the table", "bold")
        _add_column(table, "")
        _add_column(table, "Seat", numbers=False)
        # A single round has no awards to add up.
        rounds = orders if self.view["rounds"] > 1 else []
        for number in range(1, len(rounds) + 1):
            _add_column(table, f" Round {number}")
        if rounds:
            _add_column(table, " Total")
        names = short_names(self.names, options.max_width - 50, marks.cut)
        for place, seat in enumerate(scoring.series_order(orders)):
            cells = [_result(order, seat) for order in rounds]
            if rounds:
                cells.append(Text(_signed(self.view["totals"][seat]), "bold"))
            table.add_row(
                _PLACES[place], Text(f"{seat} {names[seat]}"), *cells, style="" if place else "bold"
            )
        yield table
        yield from _tie_breaks(sums.series_ties(orders))


def _result(order: Sequence[int], seat: int) -> Text:
    award = scoring.awards(order)[seat]
    colour = "green" if award > 0 else "red" if award else "dim"
    return Text.assemble(_PLACES[order.index(seat)], (f" {_signed(award):>2}", colour))
