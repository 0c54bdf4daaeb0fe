"""`model:NAME`: its words, its one form of answer, its fault, and who is shown its calls."""

import importlib
import json
import re
from random import Random

import pytest

from arena.bots.aliases import record_for_owner
from arena.bots.samples import STOCK_PLAYER, sample_path
from arena_leaderboard.site.replay_steps import packed_steps
from arena_protocol import ModelError, NoMove, play
from arena_protocol.games import load_game
from arena_protocol.wire import WireError, read_answer
from tests.model_server import ModelServer, completion
from tests.plugged import TOY_GAMES, plug_in

SETTINGS = "[options]\nrounds = 1\n[schedule]\nseats = 3\n"
MATCH = ("match", "model:small", "random", "random", "--seed", "s")


@pytest.fixture
def stock(monkeypatch):
    monkeypatch.syspath_prepend(sample_path(STOCK_PLAYER))
    return importlib.import_module(STOCK_PLAYER)


@pytest.fixture
def server(arena):
    with ModelServer(lambda request: "MOVE 1") as server:
        arena.write("arena.toml", SETTINGS + server.settings(input_price=2, output_price=10))
        yield server


def questions(stock, game, seats=3, **options):
    """Of a match in which a made-up model moves at random: each turn, and what it asked."""
    asked, random = [], Random(1)

    def act(turn):
        number, before = random.randrange(len(turn.legal)), len(asked)
        turn.ask = lambda messages, model: asked.append((turn, *messages)) or f"MOVE {number + 1}"
        action = stock.act(turn)
        assert action is turn.legal[number]
        assert len(asked) - before == (len(turn.legal) > 1)
        return action

    play([act] * seats, game=game, options=options, seed="words")
    return [(turn, system["content"], user["content"]) for turn, system, user in asked]


def first_move(stock, *answers, **params):
    """The number of the move that it makes, and its last conversation."""
    turn, replies, asked = questions(stock, "startups", rounds=1)[0][0], iter(answers), []

    def ask(messages, model):
        asked[:] = messages
        if isinstance(reply := next(replies), Exception):
            raise reply
        return reply

    turn.ask, turn.params = ask, params
    return turn.legal.index(stock.act(turn)) + 1, asked


@pytest.mark.parametrize(
    ("game", "seats", "options", "said", "unsaid"),
    [
        ("startups", 7, {}, ["4 rounds", "loses 1 point", "After 21 turns"], []),
        ("startups", 3, {"rounds": 1, "payment": "points"}, ["loses 3 points"], ["+2"]),
        ("fund", 2, {"years": 6}, ["6 years", "uses up"], ["loan", "trade", "fee"]),
        ("fund", 6, {"preset": "pro"}, ["loan", "trade", "fee of 2 a year"], []),
        ("openspiel:tic_tac_toe", 2, {}, ["tic_tac_toe", "Seat 0 is X"], ["The id"]),
        ("openspiel:connect_four(x_in_row=3)", 2, {}, ["3 discs in a line"], []),
        ("openspiel:kuhn_poker", 2, {"hands": 30}, ["kuhn_poker", "J, Q and K"], []),
    ],
)
def test_the_rules_are_fixed_and_true_to_the_options_and_prompts_are_small(
    stock, game, seats, options, said, unsaid
):
    asked = questions(stock, game, seats, **options)
    (rules,) = {system for _, system, _ in asked}
    assert all(each in rules for each in said) and not any(each in rules for each in unsaid)
    for turn, _, position in asked:
        moves = re.findall(r"(?m)^(\d+)\. (.+)", position.partition("Your moves:")[2])
        assert [int(number) for number, _ in moves] == list(range(1, len(turn.legal) + 1))
        assert len(rules + position) < 5500 and "None" not in position


@pytest.mark.parametrize(("game", "options"), [("startups", {}), ("fund", {"preset": "classic"})])
def test_the_cost_that_a_move_states_is_what_the_rules_then_charge(stock, game, options):
    checked, words = set(), stock.WORDS[game]
    rules = importlib.import_module(f"arena_protocol.games.{game}")

    def cash(view):
        return view["coins"][turn.seat] if game == "startups" else view["funds"][turn.seat]["cash"]

    for turn, _, _ in questions(stock, game, **options):
        for action in turn.legal:
            if stated := re.search(r"(?:paying|with|for) (\d+)", words.move(turn, action)):
                state = rules.sample(turn.view, Random(0))
                state.apply(action)
                if (
                    (after := state.view(turn.seat))["to_act"] == turn.seat
                    and (game == "startups" or after["turn"] == turn.view["turn"])
                    and after.get("year") == turn.view.get("year")
                ):
                    assert abs(cash(after) - cash(turn.view)) == int(stated[1]), action
                    checked.add(action["kind"])
    assert checked >= ({"draw", "take"} if game == "startups" else {"buy", "buy_shop", "vet"})


@pytest.mark.parametrize("answer", ["MOVE 2", "Not MOVE 1.\r\n\r\n MOVE 2 \n"])
def test_the_one_form_is_taken(stock, answer):
    assert first_move(stock, answer)[0] == 2


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        *((each, "last line") for each in ("1", "I avoid MOVE 1", "MOVE 1\nor not", "MOVE 1 or 2")),
        *(
            (each, "last line")
            for each in ("MOVE -1", "MOVE 1.5", "MOVE \u0661", "MOVE " + "1" * 5000)
        ),
        ("MOVE 0", "no move 0"),
        ("MOVE 9", "no move 9"),
        (ModelError("truncated", "", "MOVE 1"), "cut off"),
        (ModelError("empty", ""), "empty"),
    ],
    ids=lambda value: ascii(str(value))[:20],
)
def test_nothing_else_is_and_the_model_is_told_why(stock, answer, told):
    move, asked = first_move(stock, answer, "MOVE 2")
    assert move == 2 and told in asked[-1]["content"]
    assert [each["role"] for each in asked] == ["system", "user", "assistant", "user"]
    assert all(each["content"] for each in asked)


def test_it_gives_up_after_its_tries_and_hides_no_error(stock):
    assert first_move(stock, "a", "b", "MOVE 2")[0] == 2
    with pytest.raises(NoMove, match="in 3 tries"):
        first_move(stock, "a", "b", "c", "MOVE 2")
    with pytest.raises(NoMove, match="too_long: Shorten it"):
        first_move(stock, ModelError("too_long", "Shorten it"), "MOVE 2")
    with pytest.raises(ModelError, match="unavailable"):
        play([stock.act] * 3)


def test_no_move_on_the_wire_needs_the_id_and_has_a_bounded_reason():
    with pytest.raises(NoMove, match=r"^x{1000}$"):
        read_answer({"type": "no_move", "id": 4, "message": "x" * 5000}, 4)
    with pytest.raises(WireError, match="expected id 4"):
        read_answer({"type": "no_move", "id": 3}, 4)


def test_an_unknown_model_is_named(arena, server):
    assert "no model 'smal'. They have small." in arena.refused("submit", "model:smal")


def test_any_bot_may_have_no_move_and_it_is_last_like_any_fault(arena):
    arena.write(
        "stuck.py",
        "from arena_protocol import NoMove, run\ndef act(turn): raise NoMove('lost')\nrun(act)",
    )
    for flags in ((), ("--fast",)):
        record = arena.json("match", "stuck.py", "random", "random", "--rounds", 1, *flags)
        own = record["seats"][0]
        assert (own["rank"], own["fault"]["kind"], own["fault"]["message"]) == (
            3,
            "no_move",
            "lost",
        )
    assert "no_move at move 1: lost" in arena.refused("submit", "stuck.py")


def test_replays_show_the_calls_as_text_to_that_seat_alone(arena, server):
    answer = "<b>Hmm</b> [red]\x1b[2J\nMOVE 1"
    server.answer = lambda request: completion(answer, reasoning_content="Hippos pay.")
    record = arena.json(*MATCH)
    assert record["seats"][0]["params"] == {"model": "small"} and not record["seats"][0]["fault"]
    private = "Your moves:", "Hippos pay.", "Hmm"
    for flags in ((), ("--seat", 0)):
        shown = arena.run("replay", record["id"], *flags).stdout
        assert all(shown.count(each) == len(server.requests) for each in private)
        assert shown.count("You play the card game") == 1 and "[system] (as at move" in shown
        assert "<b>Hmm</b> [red]" in shown and "\x1b" not in shown
    assert all(
        each in json.dumps(packed_steps(record_for_owner(record, {}, ["small"])))
        for each in private
    )
    for shown in (
        arena.run("replay", record["id"], "--seat", 1).stdout,
        arena.run("replay", record["id"], "--public").stdout,
        json.dumps(packed_steps(record, only_seat=1)),
        json.dumps(packed_steps(record_for_owner(record, {}, ["random"]))),
    ):
        assert not any(each in shown for each in private)


@pytest.mark.long
def test_nonsense_is_enrolled_and_the_leaderboard_shows_it_apart(arena, server):
    server.answer = lambda request: "I like hippos. Perhaps 1, or 2."
    assert "lost the try-out, by no_move" in arena.run("submit", "model:small").stderr
    bots = "small", "random", "miser"
    rows = arena.json("tournament", *bots, "--repeats", 1, "--seed", "s")
    by_name = {row["bot"]: row for row in rows}
    own = by_name["small"]
    assert own["no_moves"] == own["faults"] == own["matches"] and own["mean_place"] == 3
    assert by_name["random"]["no_moves"] == 0
    assert "no move" in arena.run("leaderboard").stdout
    usage = {"calls": 3, "input_tokens": 300, "output_tokens": 30, "cost": pytest.approx(0.0009)}
    assert arena.json("bots", "small")["profile"]["versions"][0]["usage"] == usage
    assert "3 calls, 300 tokens in and 30 out, cost 0.00090" in arena.run("bots", "small").stdout
    assert arena.json("bots", "miser")["profile"]["versions"][0]["usage"] is None
    arena.run("site", "out")
    pages = {
        x.name: x.read_text()
        for x in (arena.folder / "out").rglob("*.*")
        if x.suffix in (".html", ".json")
    }
    assert "No move" in pages["index.html"]
    assert sum("a match: 3 calls, 300 tokens in" in text for text in pages.values()) == 1
    assert not any("hippos" in text or "Your moves" in text for text in pages.values())
    arena.run("verify")


@pytest.mark.long
def test_it_plays_fund_a_plug_in_and_openspiel_in_the_sandbox(arena, server, monkeypatch):
    plug_in(monkeypatch)
    arena.env["PYTHONPATH"] = str(TOY_GAMES)
    arena.write("arena.toml", server.settings())
    done = arena.run("submit", "model:small", "--game", "fund", "--set", "years=6")
    assert "passed its try-out" in done.stdout and "Enrolled small@1" in done.stdout
    assert "You play the board game Fund" in server.requests[-1].messages[0]["content"]
    for game, rules in (
        ("tictactoe", load_game("tictactoe").description.strip()),
        ("openspiel:nim", "nim"),
    ):
        record = arena.json("match", "model:small", "random", "--game", game)
        assert not record["seats"][0]["fault"]
        assert rules in record["seats"][0]["calls"][0]["messages"][0]["content"]
