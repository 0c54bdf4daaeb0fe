"""The OpenSpiel games that have a drawing, held against the library's own states."""

import io
import json
import re
from html import unescape
from importlib.util import find_spec
from random import Random

import pytest

from arena_leaderboard.games import Audience, Drawing, load_drawing
from arena_leaderboard.site.rendering import Renderer
from arena_leaderboard.site.replay_pages import standalone_page
from arena_leaderboard.site.replay_steps import packed_steps
from arena_leaderboard.terminal.human import HumanSeat, Menu
from arena_protocol import play
from arena_protocol.games import OBSERVER, load_game
from arena_protocol.games.openspiel.rules import WRITTEN
from tests import needs
from tests.leaderboard.games.test_plain import printed, screen, shown
from tests.leaderboard.games.test_plain_openspiel import page_data
from tests.leaderboard.site.test_steps import unpacked
from tests.protocol.matches import deal, random_match

FACE = re.compile("(?:10|[2-9JQKA])[♠♥♦♣]")


@pytest.fixture(autouse=True)
def _library():
    if not find_spec("pyspiel"):
        needs.missing("open_spiel is not installed")


def begin(name, seed=0, options=None):
    game = load_game(f"openspiel:{name}")
    audience = Audience([f"bot{seat}" for seat in range(game.seats[0])], "standard")
    state = game.deal(game.seats[0], options or {}, bytes([seed]) * 32)
    return state, load_drawing(game.name), audience


def parts(drawing, state, audience, seat=OBSERVER):
    return drawing.table(state.view(seat), audience).outline["parts"]


def after(name, moves):
    """Moves are typed as a person would pick them from the menu."""
    state, drawing, audience = begin(name)
    for typed in moves.split():
        legal, view = state.legal(), state.view(state.to_act)
        (at,) = Menu([drawing.describe(each, view, audience) for each in legal]).find(typed)
        state.apply(legal[at])
    assert parts(drawing, state, audience, 0) == parts(drawing, state, audience)
    return parts(drawing, state, audience)


def column(seats, heading):
    return [row[seats["headings"].index(heading)] for row in seats["seats"]]


STALEMATE = "e3 a5 Qh5 Ra6 Qxa5 h5 h4 Rah6 Qxc7 f6 Qxd7+ Kf7 Qxb7 Qd3 Qxb8 Qh7 Qxc8 Kg6 Qe6"


@pytest.mark.parametrize(
    "name, moves, ending, line",
    [
        ("chess", "f3 e5 g4 Qh4#", "bot0 (Black) wins by checkmate.", []),
        ("chess", STALEMATE, "It is a draw by stalemate: Black has no legal move", []),
        ("chess", "Nf3 Nf6 Ng1 Ng8 " * 2, "It is a draw by repetition", []),
        ("tic_tac_toe", "a1 a2 b2 a3 c3", "bot0 (X) wins with three", [[0, 0], [1, 1], [2, 2]]),
        ("tic_tac_toe", "a1 b1 c1 b2 a2 c2 b3 a3 c3", "It is a draw: the board is full", []),
        (
            "connect_four(columns=5,rows=4,x_in_row=3)",
            "0 2 0 3 1 4",
            "bot1 (Yellow) wins with a line in columns 2 to 4.",
            [[3, 2], [3, 3], [3, 4]],
        ),
        ("othello", "e6 f4 e3 f6 g5 d6 e7 f5 c5", "bot0 (Black) wins, with 13 discs to 0.", []),
        (
            "hex(num_cols=3,num_rows=3,swap=True)",
            "b1 swap a1 b2 b1 c1",
            "bot1 (White) wins by joining the left and right edges, from a2 to c1.",
            [[1, 0], [1, 1], [0, 2]],
        ),
        (
            "go(board_size=5)",
            "c3 pass pass",
            "bot0 (Black) wins by 17.5. Both sides passed. Black has 25 points, and White 0 + 7.5",
            [],
        ),
    ],
)
def test_a_board_says_how_the_match_ended(name, moves, ending, line):
    status, _, grid = after(name, moves)
    assert status.startswith(ending)
    assert grid["line"] == line


@pytest.mark.parametrize(
    "fen, why",
    [
        ("8/8/4k3/8/8/2KN4/8/8 b - - 0 70", "enough pieces"),
        ("8/8/4k3/8/8/2KR4/8/8 b - - 100 90", "fifty-move rule"),
    ],
)
def test_the_draws_of_a_long_match_of_chess(fen, why):
    _, drawing, audience = begin("chess")
    view = {"observation": fen, "history": [], "returns": [0, 0]}
    assert why in drawing.table(view, audience).outline["parts"][0]


@pytest.mark.parametrize(
    "name", ["chess", "connect_four", "othello", "hex(board_size=5)", "go(board_size=5)"]
)
def test_the_marked_move_and_the_side_to_move_are_the_real_ones(name):
    state, drawing, audience = begin(name)
    random, before = Random(1), parts(drawing, state, audience)[-1]["grid"]
    while state.to_act is not None:
        legal = state.legal()
        action = random.choice([it for it in legal if re.search("O-O|=", it["text"])] or legal)
        state.apply(action)
        _, seats, grid = parts(drawing, state, audience)
        now = grid["grid"]
        cells = [(y, x) for y, row in enumerate(now) for x in range(len(row))]
        changed = [[y, x] for y, x in cells if now[y][x] != before[y][x]]
        assert seats["acting"] == state.to_act
        assert all(cell in changed for cell in grid["last"]) and bool(grid["last"]) == bool(changed)
        if named := re.findall(r"[a-h]\d", action["text"]):
            y, x = grid["last"][-1]
            assert grid["across"][x] + grid["down"][y] == named[-1]
        before = now


def test_castling_marks_the_king_and_the_rook_and_white_is_seat_1():
    _, seats, grid = after("chess", "e4 e5 Nf3 Nf6 Bc4 Bc5 O-O")
    assert [grid["grid"][y][x] for y, x in grid["last"]] == ["K", "R"]
    assert [side.split()[0] for side in column(seats, "Side")] == ["Black", "White"]


def test_the_count_of_go_gives_the_winner_that_the_library_gives():
    reasons = set()
    for seed in range(150):
        state, drawing, audience = begin("go(board_size=3,komi=1.0)")
        random = Random(seed)
        while state.to_act is not None:
            legal = state.legal()
            state.apply(random.choice(legal[:-1] if seed % 2 and legal[1:] else legal))
        status = parts(drawing, state, audience)[0]
        reasons.add(re.search("superko|passed|limit", status)[0])
        if "superko" not in status:
            black, white = map(
                int, re.search(r"has (\d+) points?, and White (\d+)", status).groups()
            )
            assert state.scores()[0] == (black > white + 1) - (black < white + 1)
    assert reasons == {"superko", "passed", "limit"}


@pytest.mark.parametrize(
    "name",
    [
        "kuhn_poker",
        "kuhn_poker(players=4)",
        "leduc_poker",
        "leduc_poker(players=3)",
        "leduc_poker(suit_isomorphism=True)",
    ],
)
def test_the_chips_and_the_winners_of_poker_give_the_real_scores(name):
    for seed in range(60):
        state, drawing, audience = begin(name, seed)
        random = Random(seed)
        while state.to_act is not None:
            for seat in (OBSERVER, state.to_act):
                assert parts(drawing, state, audience, seat)[-1]["acting"] == state.to_act
            menu = [
                drawing.describe(it, state.view(state.to_act), audience) for it in state.legal()
            ]
            assert len(set(menu)) == len(menu)
            state.apply(random.choice(state.legal()))
        status, *_, seats = parts(drawing, state, audience)
        stakes = list(map(int, column(seats, "In pot")))
        won = [name in status for name in audience.names]
        made = [sum(stakes) * wins / sum(won) - it for wins, it in zip(won, stakes, strict=True)]
        assert made == pytest.approx(state.scores())


@pytest.mark.parametrize("name", ["hearts", "hearts(avoid_all_tricks_bonus=True,jd_bonus=True)"])
def test_the_points_of_hearts_give_the_real_scores(name):
    moons = 0
    for seed in range(120):
        state, drawing, audience = begin(name, seed)
        while state.to_act is not None:
            if seed < 3:
                assert parts(drawing, state, audience)[-1]["acting"] == state.to_act
            # One seat plays high and the others low, so that some shoot the moon.
            state.apply(state.legal()[0 if state.to_act else -1])
        status, seats = parts(drawing, state, audience)
        assert [26 - int(points) for points in column(seats, "Points")] == state.scores()
        moons += "shoots the moon" in status
    assert moons and column(seats, "Side") == ["North", "East", "South", "West"]


def test_a_seat_of_hearts_gets_no_card_before_it_has_held_it_or_seen_it_played():
    match, record = deal("openspiel:hearts", 4, 3), random_match("openspiel:hearts", 4, 3).record
    moves = record["rounds"][0]["moves"]
    assert len(moves) == 64
    alone = page_data(standalone_page(record, 1, None).decode())
    known, cards = [], set()
    for move in [*moves, None]:
        text = match.state.view(1)["information_state"]
        cards |= set(re.findall(r"\b([2-9TJQKA])([SHDC])\b", text))
        for suit, ranks in re.findall(r"(?m)^([SHDC]) ([2-9TJQKA]+)$", text):
            cards |= {(rank, suit) for rank in ranks}
        known.append({rank.replace("T", "10") + "♠♥♦♣"["SHDC".index(suit)] for rank, suit in cards})
        if move:
            match.play(move["seat"], move["action"], 0)
    for packed in (alone, packed_steps(record)):
        for step in unpacked(packed, 1)[:-2]:
            faces = set(FACE.findall(json.dumps(step, ensure_ascii=False)))
            assert faces and faces <= known[step["move"]]
    assert len(known[0]) == 13
    assert len(re.findall(r"\(\w+\) (?:plays|leads) ", printed(record, 1))) >= 51


def test_a_seat_of_poker_never_gets_the_card_of_another_in_any_hand():
    name, options = "openspiel:leduc_poker(players=3)", {"hands": 9}
    record = random_match(name, 3, 1, options).record
    everything = printed(record)
    assert not re.search("Chance outcome|-10000|Another seat", everything)
    assert everything.count("is dealt") == 27
    for seat in range(3):
        allowed = {
            f"Hand {number + 1}": {
                ["10", *"JQK"][card // 2] + "♠♥"[card % 2]
                for card in [played["chance"][(seat - number) % 3], *played["chance"][3:]]
            }
            for number, played in enumerate(record["rounds"])
        } | {"Result": set()}
        alone = page_data(standalone_page(record, seat, None).decode())
        for packed in (alone, packed_steps(record)):
            seen = {chapter: set() for chapter in allowed}
            for step in unpacked(packed, seat):
                seen[step["chapter"]] |= set(FACE.findall(json.dumps(step, ensure_ascii=False)))
            assert seen == allowed
        assert set(re.findall(r"(bot\d)@1 is dealt", printed(record, seat))) == {f"bot{seat}"}


def test_a_person_is_told_the_moves_of_the_others_once(monkeypatch):
    state, _, audience = begin("kuhn_poker", options={"hands": 2})
    monkeypatch.setattr("sys.stdin", io.StringIO("call\ncheck\n"))
    person = HumanSeat(console := screen(), "openspiel:kuhn_poker", audience)
    state.apply(state.legal()[1])
    for _ in range(2):
        message = {"view": state.view(1), "events": state.news(1), "legal": state.legal()}
        state.apply(person.choose(message))
    text = console.file.getvalue()
    assert [text.count(it) for it in ("bot0 bets 1.", "bot1 calls 1.", "bot1 is dealt")] == [
        1,
        1,
        2,
    ]


def test_a_fault_is_told_with_the_ending():
    text = printed(random_match("openspiel:tic_tac_toe", 2, 0, faults={0: 2}).record)
    assert "stand-in for bot0@1 (X) plays" in text and "A bot with a fault is rated last" in text


def test_a_board_and_its_seats_share_the_lines_of_the_terminal():
    record = play([lambda turn: turn.legal[0]] * 2, game="openspiel:tic_tac_toe")
    assert re.search(r"3\[x\] ·  · ", printed(record))
    state, drawing, audience = begin("chess")
    assert len(shown(drawing.table(state.view(0), audience))) == 9


def test_parameters_that_are_not_drawn_get_the_default():
    for name in ("leduc_poker(action_mapping=True)", "misere(game=tic_tac_toe())"):
        assert type(load_drawing(f"openspiel:{name}")) is Drawing


@pytest.mark.parametrize(
    "name, words",
    [
        ("chess", "Seat 0 is Black"),
        ("go(board_size=5)", "board of 5 by 5"),
        ("connect_four(columns=5,rows=4,x_in_row=3)", "3 discs in a line"),
        ("tic_tac_toe", "Seat 0 is X"),
        ("othello", "You must pass"),
        ("hex(board_size=5)", "no swap rule"),
        ("hex(num_cols=3,num_rows=5)", "3 columns and 5 rows"),
        ("hearts(avoid_all_tricks_bonus=True,jd_bonus=True)", "J♦ takes 10 points off"),
        ("kuhn_poker", "J, Q and K"),
        ("leduc_poker(players=3)", "10, J, Q and K"),
    ],
)
def test_the_rules_follow_the_parameters(name, words):
    game = load_game(f"openspiel:{name}")
    page = Renderer(game.name).page("", "plain-rules.html", game=game, options={}, terms=())
    assert words in unescape(page.decode()) and b"<pre" not in page


@pytest.mark.parametrize("name", WRITTEN)
def test_the_rules_assume_the_defaults_of_the_library(name):
    from arena_protocol.games.openspiel.names import game_types

    assert WRITTEN[name][1].items() <= game_types()[name].parameter_specification.items()
    assert type(load_drawing(f"openspiel:{name}")) is not Drawing
