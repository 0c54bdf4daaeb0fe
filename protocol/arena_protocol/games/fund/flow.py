"""The order of play: from each phase to the next, through turns and years."""

from arena_protocol.games.fund import year_end
from arena_protocol.games.fund.constants import CAPITAL_CALL, PAPERWORK_COST
from arena_protocol.games.fund.house_rules import BOARD, DEMO_DAY, NEWS_CASH, NEWS_DECK
from arena_protocol.games.fund.names import space_name
from arena_protocol.games.fund.table import Table


def begin_year(table: Table) -> None:
    year_end.open_year(table)
    table.turn, table.seat = 1, table.first
    begin_turn(table)


def begin_turn(table: Table) -> None:
    """Roll, move, and do what the space does by itself."""
    seat, books = table.seat, table.funds[table.seat]
    dice = table.chance.dice(seat, (table.year - 1) * table.turns_per_year + table.turn - 1)
    laps, space = divmod(books["position"] + sum(dice), len(BOARD))
    books["position"] = space
    name = table.startups[space]["name"] if space in table.startups else space_name(space)
    table.tell({"kind": "roll", "seat": seat, "dice": dice, "space": space, "name": name})
    if laps:
        _call_capital(table)
    table.phase = "office"
    match kind := BOARD[space]:
        case "startup" | "shop" | "pitch_night" | "garage" | "board_meeting":
            table.phase = kind
        case "big_news":
            _draw_news(table)
        case "paperwork":
            books["cash"] -= PAPERWORK_COST
            table.tell({"kind": "paperwork", "seat": seat, "paid": PAPERWORK_COST})


def _call_capital(table: Table) -> None:
    books = table.funds[table.seat]
    if amount := min(CAPITAL_CALL, books["uncalled"]):
        books["uncalled"] -= amount
        books["cash"] += amount
        books["calls"][-1] += amount
        table.tell({"kind": "call", "seat": table.seat, "amount": amount})


def _draw_news(table: Table) -> None:
    books, card = table.funds[table.seat], table.chance.card(table.cards_drawn)
    table.cards_drawn += 1
    table.news_left[card] -= 1
    if not any(table.news_left.values()):
        table.news_left = dict(NEWS_DECK)
    cash = NEWS_CASH.get(card, 0)
    books["cash"] += cash
    table.tell({"kind": "news", "seat": table.seat, "card": card, "cash": cash})
    match card:
        case "good_press" | "bad_press":
            table.phase = card
        case "scout":
            books["scouts"] += 1
        case "demo_day":
            books["position"] = DEMO_DAY
            _call_capital(table)


def move_on(table: Table) -> None:
    """Leave the phase that has just been played."""
    if table.phase not in ("office", "answer", "follow_on"):
        table.phase = "office"
        table.vetted_now.clear()
        return
    table.seat = (table.seat + 1) % table.players
    all_had_a_go = table.seat == table.first
    if table.phase == "follow_on":
        if all_had_a_go:
            del table.grown[0]
            _offer_follow_on(table)
    elif all_had_a_go and table.turn == table.turns_per_year:
        year_end.grow_startups(table)
        _offer_follow_on(table)
    else:
        table.turn += all_had_a_go
        begin_turn(table)


def _offer_follow_on(table: Table) -> None:
    """Step 3 for the next startup that grew or, when none is left, the rest of Year-End."""
    if table.grown:
        table.phase = "follow_on"
        return
    year_end.settle_accounts(table)
    if table.year == table.years:
        table.phase = "over"
    else:
        year_end.turn_the_year(table)
        begin_year(table)
