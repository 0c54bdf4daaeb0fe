"""`arena review`."""

import dataclasses
import json
import os
import pickle
import shlex
import signal
from contextlib import nullcontext
from copy import deepcopy
from functools import cache
from itertools import combinations
from types import SimpleNamespace

import psutil
import pytest

from arena import Arena, HostError, InvalidInput, NotFound
from arena.lab.review import review, review_seats
from arena.model.progress import Reporter
from arena_leaderboard.review import SeatReview, Verdict
from arena_protocol import play
from arena_protocol.games import GAME_NAMES
from arena_protocol.record import RecordError, move_number, public_record
from arena_protocol.replay import conversation, frames
from benchmarks.review import LARGE_PLACES, planted
from tests.command import REPOSITORY, wait_until
from tests.leaderboard.site.test_review_page import data
from tests.marks import long
from tests.plugged import plug_in, write_plugin
from tests.protocol.matches import random_match

SHORT = {"startups": {"rounds": 1}, "fund": {"years": 6, "turns_per_year": 1}}
QUICK = "--rollouts", 100, "--workers", 1


@cache
def short_match(game):
    return random_match(game, 4, 1, SHORT[game]).record


@pytest.fixture
def no_workers(monkeypatch):
    """The rollouts run in this process."""
    monkeypatch.setattr(
        "arena.lab.review.JobPool", lambda *_: nullcontext(SimpleNamespace(map=map))
    )


def reviewed(record, seat=0, rollouts=100, workers=1):
    return review(record, seat, Reporter(), rollouts, workers)


def saved(command, record):
    return command.write("match.json", json.dumps(record))


@pytest.mark.long
def test_the_command_shows_the_positions_the_better_moves_and_the_means(no_workers, played):
    api = Arena(played.home)
    match = api.matches(bot="random")[0]
    seat = [each.bot for each in match.seats].index("random")
    rows = list(map(dataclasses.asdict, api.review(match.id[:6], seat=seat, rollouts=100)))
    shown = played.run("review", match.id, "--seat", seat, *QUICK).stdout
    worst = next(row for row in rows if row["loss"] > row["error"])
    assert f"1. Move {worst['number']} cost {worst['loss']:.2f} ± {worst['error']:.2f}" in shown
    assert shown.count("anti-monopoly chip") == shown.count("Better: ") == 3
    assert " ?   ?   ? " in shown and "out of the round:" not in shown
    for kind in {row["played"]["kind"] for row in rows}:
        own = [row for row in rows if row["played"]["kind"] == kind]
        losses = [row["loss"] for row in own if row["loss"] > max(row["error"], 0.005)]
        line = next(line.split() for line in shown.splitlines() if line.startswith(f"{kind} "))
        assert (int(line[1]), int(line[2])) == (len(own), len(losses))
        assert not losses or float(line[3]) == pytest.approx(sum(losses) / len(losses), abs=0.01)
    assert f"expected place worse by {worst['loss']:.2f}" in " ".join(shown.split())


def test_the_suggested_page_shows_the_same_mistakes_in_the_same_lens(bare):
    file = saved(bare, random_match("fund", 2, 1, SHORT["fund"]).record)
    shown = bare.run("review", file, "--seat", 1, *QUICK, "--lens", "kid").stdout
    _, *words = shlex.split(shown.splitlines()[-1])
    assert words[-2:] == ["--lens", "kid"]
    bare.run(*words, "--workers", 1)
    listed = data((bare.folder / "review.html").read_bytes())["mistakes"]
    assert listed and f"1. Move {listed[0]['move']} cost {listed[0]['cost']}" in shown
    assert f"{len(listed)} mistakes in" in shown


@pytest.mark.parametrize("name", ["fund-1", *long("startups-1")])
def test_a_frozen_record_is_reviewed(no_workers, name):
    record = json.loads((REPOSITORY / f"tests/frozen/{name}.json").read_text())
    answered = [each for each in conversation(record, 0) if each.move]
    asked = [each for each in answered if len(each.message["legal"]) > 1]
    assert sorted(row.number for row in reviewed(record)) == [each.number for each in asked] != []


@pytest.mark.parametrize("game", ["startups", *long("fund")])
def test_the_rows_are_the_seats_choices_worst_first(no_workers, bare, game):
    record, heard = short_match(game), []
    file = saved(bare, record)
    rows = Arena(bare.home).review(file, seat=1, rollouts=100, workers=1, progress=heard.append)
    asked = {each.number: each.message.get("legal", []) for each in conversation(record, 1)}
    assert {row.number for row in rows} == {n for n, legal in asked.items() if len(legal) > 1}
    assert [row.loss for row in rows] == sorted((row.loss for row in rows), reverse=True)
    assert rows[0].loss > rows[0].error
    for row in rows:
        assert record["rounds"][row.round]["moves"][row.move]["action"] == row.played
        assert row.number == move_number(record, row.round, row.move)
        assert row.best in asked[row.number] or (row.best, row.loss) == (row.played, 0)
    assert [(each.done, each.total) for each in heard][-1] == (len(rows), len(rows))
    with pytest.raises(dataclasses.FrozenInstanceError):
        rows[0].loss = 0
    assert pickle.loads(pickle.dumps(rows)) == rows and not bare.home.exists()
    # Neither the workers nor a record's being public changes a figure.
    if game == "fund":
        file = saved(bare, public_record(record))
        printed = bare.json("review", file, "--seat", 1, *QUICK[:3], 2)
        assert printed == list(map(dataclasses.asdict, rows))


def twins(record):
    """Records in which hidden things differ: two cards are swapped, or the flags are others."""
    played = record["rounds"][0]
    if record["game"] == "fund":
        for space, digit in [(space, digit) for space in range(8) for digit in "146"]:
            twin = deepcopy(record)
            flags = twin["rounds"][0]["chance"]["flags"]
            flags[space] = digit * len(flags[space])
            yield twin
        return
    for one, other in combinations(range(5, len(played["cards"])), 2):
        twin = deepcopy(record)
        cards = twin["rounds"][0]["cards"]
        cards[one], cards[other] = cards[other], cards[one]
        yield twin


@pytest.mark.parametrize("game", GAME_NAMES)
def test_what_the_seat_could_not_see_changes_nothing(no_workers, game):
    def views(record, seat):
        try:
            return [frame.view for frame in frames(record, seat)]
        except RecordError:
            return None

    def judged(record):
        return review_seats(record, 0, Reporter(), 100, 1)

    record = short_match(game)
    own, whole = views(record, 0), views(record, -1)
    twin = next(t for t in twins(record) if views(t, 0) == own and views(t, -1) != whole)
    assert judged(twin | {"id": "another"}) == judged(record)


@pytest.mark.long
@pytest.mark.parametrize(
    ("losses", "unit", "words"),
    [
        ([0.5] + [0.25] * 18, "places", "The worst made its expected place worse by 0.50 ± 0.10."),
        ([2.0], "chips", "It lowered its expected score by 2.00 ± 0.10 chips."),
        ([], "places", ""),
    ],
)
def test_the_headline_is_what_one_move_cost_and_never_a_sum(losses, unit, words):
    move = {"kind": "draw"}
    verdicts = [Verdict(1, {}, move, move, loss, 0.1) for loss in [*losses, 0.05, 0.0]]
    counts, _, rest = SeatReview(0, verdicts, 0, 0, 100, False, {}, unit).headline.partition(".")
    assert counts.startswith(f"{len(losses)} mistake") and rest.strip() == words


def test_a_planted_blunder_comes_first(no_workers):
    record, where, cost = planted("test-51", 2, 3)  # Most seeds offer no large blunder.
    assert cost >= LARGE_PLACES
    worst = reviewed(record, 2, 300)[0]
    assert (worst.round, worst.move) == where and worst.loss > 2 * worst.error


def test_a_stand_ins_moves_are_not_the_bots(no_workers, bare):
    record = random_match("startups", 4, 1, SHORT["startups"], faults={1: 6, 2: 0}).record
    moves = record["rounds"][0]["moves"]
    rows = reviewed(record, 1)
    assert rows and not any(moves[row.move].get("stand_in") for row in rows)
    file = saved(bare, record)
    said = " ".join(bare.run("review", file, "--seat", 1, *QUICK).stdout.split())
    left_out = sum(move["seat"] == 1 and "stand_in" in move for move in moves)
    assert "crashed at move" in said and f"{left_out} moves of its stand-in" in said
    assert "arena debug" in said
    assert "nothing to review" in bare.run("review", file, "--seat", 2).stdout
    assert reviewed(record, 2) == []


def test_an_offer_that_the_bot_composed_is_judged_too(no_workers):
    def act(turn):
        if turn.view["phase"] != "office" or turn.view["year"] != 2:
            return turn.legal[0]
        empty = {"cash": 0, "shares": [], "shops": []}
        return {"kind": "offer", "to": 1, "give": {**empty, "cash": 35}, "get": empty}

    options = SHORT["fund"] | {"preset": "classic"}
    record = play([act, lambda turn: turn.legal[0]], game="fund", options=options, seed=1)
    (gift,) = [row for row in reviewed(record) if row.played["kind"] == "offer"]
    assert gift.loss > 0.2 and gift.best["kind"] != "offer"


@pytest.mark.long
def test_a_plug_in_needs_only_sample(bare, monkeypatch):
    plug_in(monkeypatch)
    bare.env["PYTHONPATH"] = os.environ["PYTHONPATH"]
    file = saved(bare, random_match("highcard", 3).record)
    said = " ".join(bare.run("review", file, "--seat", 1, *QUICK).stdout.split())
    assert "in 2 decisions" in said and "random play" in said and "1 forced move" in said
    file = saved(bare, random_match("tictactoe", 2).record)
    said = " ".join(bare.refused("review", file, "--seat", 0).split())
    assert "Tic-tac-toe cannot be reviewed: the game has no `sample`" in said


@pytest.mark.long
def test_a_missed_win_in_an_openspiel_game(no_workers):
    def bot(*cells):
        moves = iter(cells)
        return lambda turn: {"kind": "play", "id": next(moves)}

    record = play([bot(0, 1, 8), bot(3, 4, 5)], game="openspiel:tic_tac_toe", seed=1)
    worst = reviewed(record, rollouts=400)[0]
    assert (worst.number, worst.played["id"], worst.best["id"]) == (5, 8, 2)


LOTTERY = """
from arena_protocol.games import Chance, Game, State

class Rules(State):
    def __init__(self, rng, moves=0):
        self.rng, self.moves, self.to_act = rng, moves, 0
    def legal(self):
        return [{"kind": "ticket", "number": number} for number in range(8)]
    def apply(self, action):
        self.moves += 1
        self.won = [self.rng.random() < 0.5 for _ in range(8)][action["number"]]
        self.to_act = 0 if self.moves < LENGTH else None
    def view(self, seat):
        return {"moves": self.moves}
    def scores(self):
        return [self.won, not self.won]

def forecast(view, actions, rng):
    FORECAST

GAME = Game(
    name="lottery", title="Lottery", seats=range(2, 3), forecast=forecast,
    deal=lambda players, options, key: Rules(Chance(key)),
)
"""


def lottery(monkeypatch, folder, forecast, length=1):
    source = LOTTERY.replace("FORECAST", forecast).replace("LENGTH", str(length))
    write_plugin(monkeypatch, folder / "plugin", "lottery", source)
    return play([lambda turn: turn.legal[0]] * 2, game="lottery", seed=1)


def test_among_equal_moves_the_luckiest_is_not_taken_for_a_gain(no_workers, monkeypatch, tmp_path):
    coin = "return [([1 + (rng.random() < 0.5), 1.5], [0.5, 0.5]) for _ in actions]"
    rows = reviewed(lottery(monkeypatch, tmp_path, coin, length=400))
    measured = [row for row in rows if row.best != row.played]
    assert len(measured) > 200
    assert abs(sum(row.loss for row in measured)) / len(measured) < 0.02
    assert 0.91 < sum(abs(row.loss) <= row.error for row in measured) / len(measured) < 0.99


@pytest.mark.parametrize(
    ("forecast", "cause"),
    [
        ("1 / 0", "(?s)Lottery raised ZeroDivisionError.* in a rollout.*lottery.py"),
        ("return [1]", "forecast.. of Lottery gave .1., not a pair of lists of 2 numbers"),
        ("return [([1, float('nan')], [0, 1])] * len(actions)", "not a pair of lists"),
        ("__import__('os')._exit(3)", "A worker died with status 3"),
    ],
)
def test_a_broken_game_is_blamed(request, bare, monkeypatch, forecast, cause):
    if forecast.startswith("return"):
        request.getfixturevalue("no_workers")
    file = saved(bare, lottery(monkeypatch, bare.folder, forecast))
    with pytest.raises(HostError, match=cause):
        Arena(bare.home).review(file, seat=0, workers=1)


@pytest.mark.long
def test_bad_requests_name_their_cause(arena):
    record = deepcopy(short_match("startups"))
    file = saved(arena, record)
    assert "needs --seat N" in arena.refused("review", file, status=2)
    assert "Unknown lens" in arena.refused("review", file, "--seat", 0, "--lens", "kid", status=2)
    for given, cause in [
        ({"seat": 4}, "seats 0 to 3, not 4"),
        ({"seat": -1}, "seat cannot be -1"),
        ({"seat": 0, "rollouts": 5}, "from 100 to 100,000"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            Arena(arena.home).review(file, **given)
    with pytest.raises(NotFound, match="abcdef"):
        Arena(arena.home).review("abcdef", seat=0)
    record["rounds"][0]["moves"][0]["action"] = {"kind": "take", "slot": 9}
    with pytest.raises(InvalidInput, match=r"move 1: .* is not legal"):
        Arena(arena.home).review(saved(arena, record), seat=0)
    del record["rounds"][0]["cards"]
    with pytest.raises(InvalidInput, match="the cards of round 1"):
        Arena(arena.home).review(saved(arena, record), seat=0)


@pytest.mark.long
def test_ctrl_c_leaves_no_worker(bare):
    file = saved(bare, short_match("startups"))
    process = bare.start("review", file, "--seat", 0, "--rollouts", 100_000, "--workers", 2)
    wait_until(lambda: len(psutil.Process(process.pid).children()) == 2)
    workers = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1] and process.returncode == 130
    assert not any(worker.is_running() for worker in workers)
