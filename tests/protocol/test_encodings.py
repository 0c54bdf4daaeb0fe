"""Fund's and OpenSpiel's encodings, and the conformance check of any game's."""

import json
from hashlib import sha256
from importlib.util import find_spec
from random import Random

import pytest

from arena_protocol.conformance import suite
from arena_protocol.conformance.checks import check_encoding
from arena_protocol.conformance.playing import Trial
from arena_protocol.games import fund, load_game
from tests import needs
from tests.plugged import write_plugin

PLANTED = """
from dataclasses import replace
from itertools import count
from arena_protocol.games import Encoding
from toy_games import tictactoe

calls = count()
def cells(view):
    return [".XO".index(cell) for row in view["board"] for cell in row]
SOUND = Encoding(size=9, actions=9, features=cells, number=lambda view, action: action["cell"])
GAME = replace(tictactoe.GAME, name="planted", encoding=lambda players, options: %s)
"""
BUGS = {
    "None": "which is no Encoding",
    "replace(SOUND, size=0)": "whole numbers from 1",
    "replace(SOUND, size=10)": "gave 9 features, not a list of 10",
    "replace(SOUND, features=lambda view: ['1'] * 9)": "Feature 0 is '1'",
    "replace(SOUND, features=lambda view: [float('nan')] * 9)": "Feature 0 is nan",
    "replace(SOUND, features=lambda view: [next(calls)] * 9)": "nothing but the view",
    "replace(SOUND, features=lambda view: [len(view.pop('board'))] * 9)": "changes the view",
    "replace(SOUND, features=lambda view: view['hand'])": "features() raised KeyError: 'hand'",
    "replace(SOUND, actions=8)": "has the number 8, not None or 0 to 7",
    "replace(SOUND, number=lambda view, action: action['cell'] // 2)": "share the number 0",
    "replace(SOUND, number=lambda view, action: None)": "None of the legal actions",
}


def checked(monkeypatch, tmp_path, encoding):
    monkeypatch.syspath_prepend("tests/plugins")
    write_plugin(monkeypatch, tmp_path, "planted", PLANTED % encoding)
    return {check.name: check for check in suite.Suite(load_game("planted"), {}).run(2)}


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_in_an_encoding_is_found(monkeypatch, tmp_path, bug):
    found = checked(monkeypatch, tmp_path, bug)
    assert [name for name in found if found[name].status == "failed"] == ["encoding"]
    assert BUGS[bug] in found["encoding"].detail


def test_a_sound_encoding_passes(monkeypatch, tmp_path):
    assert checked(monkeypatch, tmp_path, "SOUND")["encoding"].status == "passed"


def fund_positions(players, seed, game=fund.GAME, **options):
    state, rng = Trial(game, players, options, seed).deal().state, Random(seed)
    while state.to_act is not None:
        yield state.view(state.to_act), state.legal()
        state.apply(rng.choice(state.legal()))


@pytest.mark.parametrize("players", [2, 4, 6])
def test_fund_numbers_every_legal_action_but_the_gifts(players):
    encoding, kinds = fund.GAME.encoding(players, {}), set()
    for view, legal in fund_positions(players, 1, preset="pro", years=12):
        choices = encoding.choices(view, legal)
        kinds |= {action["kind"] for action in choices.values()}
        for action in legal:
            is_gift = fund.bundle() in (action.get("give"), action.get("get"))
            assert action in choices.values() or is_gift
    assert kinds >= {"pass", "buy", "vet", "scout", "offer", "accept", "buy_shop", "sell_shop"}


def test_fund_gives_no_number_to_an_offer_at_another_price():
    encoding = fund.GAME.encoding(3, {})
    view, bid = next(
        (view, action)
        for view, legal in fund_positions(3, 0, preset="classic")
        for action in legal
        if action["kind"] == "offer" and action["get"]["shares"] and action["give"]["cash"]
    )
    assert encoding.number(view, bid) is not None
    dearer = fund.offer(bid["to"], fund.bundle(bid["give"]["cash"] + 1), bid["get"])
    assert encoding.number(view, dearer) is None


def test_funds_features_are_where_the_manual_says():
    view, _ = next(fund_positions(3, 0))
    view["seat"], view["funds"][2]["cash"] = 1, 77
    view["startups"][1] |= {"stage": "series_b", "secret": -1, "shares": [5, 6, 7]}
    row = fund.GAME.encoding(3, {}).features(view)
    startup = row[26:52]
    assert (startup[0], startup[9:11], startup[17:20]) == (3, [1, -1], [6, 7, 5])
    assert row[-18 + 1] == 77


def test_funds_layout_never_changes():
    """Trained policies depend on it."""
    encoding, digest = fund.GAME.encoding(4, {}), sha256()
    for view, legal in fund_positions(4, 0, load_game("fund", 2), preset="pro"):
        row = [round(float(each), 6) for each in encoding.features(view)]
        digest.update(json.dumps([row, list(encoding.choices(view, legal))]).encode())
    assert (encoding.size, encoding.actions, digest.hexdigest()[:16]) == (
        415,
        158,
        "86941710c8ac5424",
    )


@pytest.fixture
def open_spiel():
    if not find_spec("pyspiel"):
        needs.missing("open_spiel is not installed")


def test_openspiel_gives_its_tensor_only_where_nothing_is_hidden(open_spiel):
    game = load_game("openspiel:tic_tac_toe")
    state = game.deal(2, {}, b"")
    state.apply(state.legal()[4])
    encoding = game.encoding(2, {})
    assert encoding.features(state.view(1)) == [*state.spiel.observation_tensor(1), 0, 1]
    assert list(encoding.choices(state.view(1), state.legal())) == [0, 1, 2, 3, 5, 6, 7, 8]
    assert load_game("openspiel:kuhn_poker").encoding is None


@pytest.mark.parametrize("name", ["connect_four", "backgammon", "misere(game=nim())"])
def test_an_openspiel_encoding_conforms(open_spiel, name):
    game = load_game(f"openspiel:{name}")
    assert game.encoding
    check_encoding(Trial(game, 2, {}, 0), None)
