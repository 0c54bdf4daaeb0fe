"""The rules of the games that classes use most, in words. A bot can read them without OpenSpiel."""

import re
from ast import literal_eval
from collections.abc import Callable, Mapping
from inspect import cleandoc
from typing import Any

Given = Mapping[str, Any]

_OTHER_MEANINGS = ("action_mapping", "starting_player", "string_rep")
"""Parameters that change what the texts or the moves mean."""
_HANDS = (
    "A seat's score is the chips that it wins, less those that it put in. Seat 0 acts "
    "first. In a match of many hands, the next seat acts first in each new hand."
)


def rules_of(name: str) -> str:
    """Paragraphs, or "" for another game. `name` is as in `Game.name`."""
    game, _, rest = name.removeprefix("openspiel:").partition("(")
    given = dict(re.findall(r"(\w+)=([^,)]*)", rest))
    if game not in WRITTEN or given.keys() & _OTHER_MEANINGS:
        return ""
    write, defaults = WRITTEN[game]
    return cleandoc(write(defaults | {key: literal_eval(text) for key, text in given.items()}))


def poker_ranks(players: int) -> list[str]:
    return [*"23456789", "10", *"JQK"][-players - 1 :]


def _deck(given: Given) -> str:
    *lower, top = poker_ranks(given["players"])
    return f"From low to high: {', '.join(lower)} and {top}"


def _tic_tac_toe(given: Given) -> str:
    return """
    Seat 0 is X and moves first. Seat 1 is O. In turn, each puts its mark on an empty square
    of a board of 3 by 3.

    The first to have three marks in a row, a column or a diagonal wins. If the board fills
    up before that, it is a draw.

    The id of an action is 3 * row + column, both from 0 at the top left: a1 is 0, c1 is 2,
    and c3 is 8.
    """


def _connect_four(given: Given) -> str:
    return """
    The board stands upright, with {columns} columns and {rows} rows. Seat 0 is Red (x) and
    moves first. Seat 1 is Yellow (o). In turn, each drops a disc into a column that is not
    full. It falls to the lowest empty place.

    The first to have {x_in_row} discs in a line wins: across, upright or slanting. If the
    board fills up before that, it is a draw.

    The id of an action is its column, from 0 at the left.
    """.format_map(given)


def _othello(given: Given) -> str:
    return """
    Seat 0 is Black (x) and moves first. Seat 1 is White (o). The board of 8 by 8 starts with
    two discs of each colour in the middle.

    Put a disc on an empty square so that, in at least one of the eight directions, an
    unbroken line of the other colour lies between it and another disc of yours. All such
    lines turn to your colour. You must pass if you have no such move, and may not otherwise.

    The match ends when neither side can move. The side with more discs wins, and equal
    counts are a draw.

    The id of an action is 8 * row + column, both from 0 at the top left. 64 is the pass.
    """


def _hex(given: Given) -> str:
    columns, rows = (given.get(key, given["board_size"]) for key in ("num_cols", "num_rows"))
    swap = (
        "As its first move, White may swap. Black's stone is then taken away, and a white "
        "one is put where its row and column change places. The seats keep their colours."
        if given["swap"]
        else "There is no swap rule, so the first move is an advantage."
    )
    return f"""
    Seat 0 is Black (x) and moves first. Seat 1 is White (o). In turn, each puts a stone on an
    empty cell. Stones are never captured. The board has {columns} columns and {rows} rows.
    {swap}

    Black wins with a chain of touching stones from the top edge to the bottom edge, and White
    with one from the left edge to the right edge. There are no draws.

    The id of an action is {columns} * row + column, both from 0 at the top left: a1 is 0.
    """


def _go(given: Given) -> str:
    handicap = given["handicap"] if given["handicap"] > 1 else 0
    limit = given["max_game_length"] or 2 * given["board_size"] ** 2
    size, komi = given["board_size"], given["komi"]
    start = "Black moves first."
    if handicap:
        start = f"Black has a handicap of {handicap} stones, so White moves first."
        komi += handicap
    return f"""
    Seat 0 is Black (X), and seat 1 is White (O). {start} In turn, each puts a stone on an
    empty point of a board of {size} by {size}, or passes.

    Stones of one colour that touch along the lines are a group. A group with no empty point
    next to it is captured, and leaves the board. You may not play a stone that leaves its own
    group so, unless it captures. Nor may you take back a single stone at once, if that would
    restore the position (ko).

    The match ends after two passes in a row, or after {limit:,} moves. Each side then
    counts its stones, and the empty points that reach only its stones. White adds {komi:g}
    (komi), and the higher count wins. All stones on the board count as alive, so capture dead
    ones before you pass. A stone that repeats any earlier position ends the match at once, as
    a draw (superko).

    The id of an action is {size} * row + column, both from 0 at the bottom left. {size**2} is
    the pass. The letters of the columns leave out i.
    """


def _chess(given: Given) -> str:
    shuffled = " The back ranks start in one of 960 orders, drawn at random."
    return f"""
    Seat 0 is Black. Seat 1 is White, and moves first.{shuffled * given["chess960"]}

    The king steps one square. The rook moves along ranks and files, the bishop along
    diagonals, and the queen along both, all as far as the way is free. The knight jumps two
    squares one way and one to the side. A piece captures by moving onto an enemy.

    A pawn steps one square forward, or two from its start, and captures one square diagonally
    forward. It may take a pawn that has just stepped two squares past it, as if that had
    stepped one (en passant). On the last rank it becomes a queen, rook, bishop or knight.
    A king may castle with a rook if neither has moved, the way is free, and the king is not
    attacked where it starts, passes or lands.

    No move may leave your own king attacked. If it is attacked and you have no move, that is
    checkmate, and you lose.

    A draw comes at once, and needs no claim: if the side to move has no move and is not in
    check (stalemate), if a position arises for the third time, after 50 moves by each side
    with no capture and no pawn move, or if too few pieces are left for any checkmate. Nobody
    can resign or offer a draw.

    The observation is the position in FEN, where White's pieces are capitals. The text of an
    action is the move in standard algebraic notation, such as Nf3.
    """


def _hearts(given: Given) -> str:
    def only(name: str, sentence: str, otherwise: str = "") -> str:
        return sentence if given[name] else otherwise

    first = only("can_lead_any_club", "leads any club", "leads it")
    clean = "On the first trick you may play no heart and not Q♠, unless you have nothing else."
    queen = only("qs_breaks_hearts", " or Q♠")
    but = only("can_lead_hearts_instead_of_qs", " but Q♠")
    broken = (
        f"You may not lead a heart until a heart{queen} has been played, unless you have "
        f"nothing else{but}."
    )
    extras = only("jd_bonus", "J♦ takes 10 points off. ") + only(
        "avoid_all_tricks_bonus", "Taking no trick takes 5 off, unless a seat shoots the moon."
    )
    # OpenSpiel offers chance all four directions, whatever its parameter pass_cards says.
    return f"""
    Seats 0 to 3 are North, East, South and West (N, E, S and W), and play in that order. Each
    plays for itself. In a match of many hands, the next seat is North in each new hand.

    Each seat is dealt 13 cards. Chance decides whether all pass three cards to the left (North
    to East), across, to the right, or not at all. You choose yours one at a time, before you
    see those that you get.

    Whoever holds 2♣ {first}. Each seat plays one card, of the suit that was led if it can. The
    highest card of that suit takes the trick, and its seat leads next. Aces are high, and
    there are no trumps. {only("no_pts_on_first_trick", clean)}
    {only("must_break_hearts", broken)}

    Points are bad. Each heart that you take is 1 point, and Q♠ is 13. A seat that takes all 26
    shoots the moon: it gets none of them, and each other seat gets 26. {extras}

    A seat's score is 26 less its points, so a higher score is better. The text of an action is
    a rank and a suit: QS is Q♠, and TH is 10♥.
    """


def _kuhn_poker(given: Given) -> str:
    return f"""
    The deck has one card more than there are seats. {_deck(given)}.
    Each seat puts 1 chip in the pot, and gets one card that only it sees.

    In turn, each seat checks or bets 1 chip. After a bet, each other seat decides once: it
    calls with 1 chip, or folds. Nobody can raise. The highest card of those that did not fold
    takes the pot.

    {_HANDS}

    For a bot, the cards are numbers from 0, the lowest. Action 0, Pass, is a check or a fold.
    Action 1, Bet, is a bet or a call. The information state is the seat's card, and then p or
    b for each move so far.
    """


def _leduc_poker(given: Given) -> str:
    numbers = "0 and 1 are the two lowest cards, 2 and 3 the next rank, and so on"
    if given["suit_isomorphism"]:
        numbers = "one for each rank, from 0"
    return f"""
    The deck has two cards of each rank. {_deck(given)}. Each seat
    puts 1 chip in the pot, and gets one card that only it sees.

    There are two rounds of betting. Between them, one public card is turned up. In turn, a
    seat checks or bets. If it faces a bet, it folds, calls or raises. A bet or a raise is 2
    chips in the first round and 4 in the second. A round has at most one bet and one raise.

    If all others fold, the last seat takes the pot. Otherwise a card that pairs the public
    card wins, or else the highest card. Equal cards share the pot. Suits do not matter.

    {_HANDS}

    For a bot, the cards are numbers: {numbers}. Action 0 is Fold. Action 1, Call, is also the
    check, and action 2, Raise, is also the bet.
    """


_HEARTS = {
    "avoid_all_tricks_bonus": False,
    "can_lead_any_club": False,
    "can_lead_hearts_instead_of_qs": False,
    "jd_bonus": False,
    "must_break_hearts": True,
    "no_pts_on_first_trick": True,
    "qs_breaks_hearts": True,
}
WRITTEN: dict[str, tuple[Callable[[Given], str], dict[str, Any]]] = {
    "chess": (_chess, {"chess960": False}),
    "connect_four": (_connect_four, {"columns": 7, "rows": 6, "x_in_row": 4}),
    "go": (_go, {"board_size": 19, "handicap": 0, "komi": 7.5, "max_game_length": 0}),
    "hearts": (_hearts, _HEARTS),
    "hex": (_hex, {"board_size": 11, "swap": False}),
    "kuhn_poker": (_kuhn_poker, {"players": 2}),
    "leduc_poker": (_leduc_poker, {"players": 2, "suit_isomorphism": False}),
    "othello": (_othello, {}),
    "tic_tac_toe": (_tic_tac_toe, {}),
}
"""With OpenSpiel's defaults of the parameters that the words depend on."""
