"""A table in one process must play as separate processes do."""

import json
import shutil
from dataclasses import replace
from textwrap import dedent

import pytest

from arena import Arena
from arena.bots.read import read_entry
from arena.bots.samples import quick_samples, sample_path
from arena.bots.tryout import guest
from arena.model.match import Block, casual_spec
from arena.play import fast as fast_module
from arena.play.block import play_block
from arena.settings import Settings
from arena.store.snapshots import SnapshotStore
from arena_protocol.games import GAME_NAMES
from tests.plugged import write_plugin
from tests.protocol.matches import SHORT
from tests.table import block, log_of, stored


@pytest.fixture
def make(tmp_path):
    def make(body="pass", top="", name="mine", end="run(act)", **files):
        source = (
            f"from arena_protocol import run\n{dedent(top)}\ndef act(turn):\n    {body}\n"
            f"    return turn.random.choice(turn.legal)\n{dedent(end)}\n"
        )
        return stored(
            tmp_path, {"bot.py": source, **{f"{k}.py": v for k, v in files.items()}}, name
        )

    return make


def fast(sandbox, seats, **settings):
    (result,) = play_block(sandbox, replace(block(seats, rounds=1, **settings), fast=True))
    return result


def timeless(record):
    for played in record["rounds"]:
        for move in played["moves"]:
            del move["ms"]
    return {key: each for key, each in record.items() if key != "fast"}


def same_both_ways(sandbox, separate):
    (one,), (other,) = (play_block(sandbox, replace(separate, fast=way)) for way in (True, False))
    assert one.warnings == () and one.record["fast"] is True and "fast" not in other.record
    assert timeless(one.record) == timeless(other.record)
    assert one.line == other.line and not any(seat.fault for seat in one.seats)
    return one.record


def agree(sandbox, seats):
    return same_both_ways(sandbox, block(seats, rounds=1))


def notes(record, seat):
    return [move["note"] for move in record["rounds"][0]["moves"] if move["seat"] == seat]


def test_two_versions_each_have_their_own_modules(sandbox, make):
    def version(step):
        body = "import late, pack.deep; turn.note((utils.count(), late.STEP, pack.deep.STEP))"
        utils = f"n = 0\ndef count():\n    global n\n    n += {step}\n    return n"
        constant = f"STEP = {step}"
        return make(body, "import utils", utils=utils, late=constant, **{"pack/deep": constant})

    record = agree(sandbox, [version(1), version(10), version(1)])
    assert [notes(record, seat)[1] for seat in range(3)] == [
        "(2, 1, 1)",
        "(20, 10, 10)",
        "(2, 1, 1)",
    ]


@pytest.mark.parametrize(
    "kinds",
    [
        [
            ("turn.note((random(), gauss(0, 1)))", "from random import gauss, random"),
            ("turn.note(statistics.NormalDist().samples(1))", "import statistics"),
            ("turn.note(FIXED)", "import random; random.seed(1); FIXED = random.random()"),
        ],
        [("turn.note((np.random.rand(), np.random.randn()))", "import numpy as np")],
        [("turn.note(__import__('num' + 'py').random.randn())", "")],
    ],
    ids=["random", "numpy", "numpy imported late"],
)
def test_each_seat_has_its_own_global_generators(sandbox, make, kinds):
    users = [make(*kind) for kind in kinds]
    agree(sandbox, [*users, make(), *users])


def test_a_seat_that_spoils_its_messages_harms_nobody(sandbox, make):
    wreck = """
    def wreck(value):
        for each in list(value.values() if type(value) is dict else value):
            if type(each) in (dict, list):
                wreck(each)
        value.clear()
    """
    body = (
        "move = dict(turn.legal[0]); "
        "wreck([turn.view, turn.events, turn.legal, turn.options, turn.limits]); return move"
    )
    reader = make("turn.note(hash(repr((turn.view, turn.events, turn.options))))")
    same_both_ways(sandbox, block([make(body, wreck), reader, reader]))


@pytest.mark.parametrize(
    "body",
    [
        "for action in startups.sample_round(turn.view, turn.random).legal(): action['score'] = 1",
        "startups.CARDS['octo'] += 1",
    ],
    ids=["a sampled action", "a constant"],
)
def test_a_seat_that_changes_the_rules_data_harms_nobody(sandbox, make, body):
    seats = [make(), make(body, "from arena_protocol.games import startups"), make()]
    result, (separate,) = fast(sandbox, seats), play_block(sandbox, block(seats, rounds=1))
    assert result.line == separate.line and not any(seat.fault for seat in result.seats)
    assert "fast" not in result.record and "the rules' own data" in result.warnings[0]


def test_each_seat_has_its_own_warning_filters(sandbox, make):
    strict = make(top="import warnings; warnings.simplefilter('error')")
    result = fast(sandbox, [strict, make("warnings.warn('old')", "import warnings"), make()])
    assert result.record["fast"] and not any(seat.fault for seat in result.seats)


def test_each_seat_has_its_own_folders_environment_and_log(sandbox, make):
    def keeper(word):
        top = f"""
        import decimal, logging, os, pickle, sys, tempfile
        class Model: pass
        os.environ["WORD"] = "{word}"
        decimal.getcontext().prec = {len(word)}
        logging.basicConfig(level="INFO")
        print("loading {word}")
        def visit():
            with open(tempfile.gettempdir() + "/visits", "a") as file:
                file.write("x")
                size = file.tell()
            own = type(pickle.loads(pickle.dumps(Model()))) is Model
            return size, own, os.environ["WORD"], open("data.py").read(), 1 / decimal.Decimal(3)
        """
        end = "run(act, on_end=lambda end: print(end.ranks))\nprint('after')"
        return make("logging.info(visit())", top, end=end, data=f"#{word}")

    record = agree(sandbox, [keeper("a"), keeper("bb"), keeper("a")])
    log = log_of(record["seats"][1])
    assert "(2, True, 'bb', '#bb', Decimal('0.33'))" in log and log.endswith("]\nafter\n")


def test_a_fault_is_that_seats_own(sandbox, make):
    cases = [
        ("1 / 0", "crash", 'File "bot.py", line 4, in act'),
        ("raise SystemExit(3)", "crash", "SystemExit: 3"),
        ("return {'kind': 'cheat'}", "illegal", "is not legal"),
        ("return {1: 2}", "protocol", "malformed"),
    ]
    too_large = make("return {'kind': 'take', 'slot': 2**70}")
    seats = [make(), *(make(body) for body, *_ in cases), too_large, make()]
    result, (separate,) = fast(sandbox, seats), play_block(sandbox, block(seats, rounds=1))
    assert result.record["fast"] and result.line == separate.line
    assert [seat.fault for seat in result.seats] == [seat.fault for seat in separate.seats]
    assert result.seats[0].fault is result.seats[-1].fault is None
    for (_, kind, words), seat in zip(cases, result.record["seats"][1:-2], strict=True):
        assert seat["fault"]["kind"] == kind and words in seat["fault"]["message"]


def test_a_bot_that_starts_nowhere_has_its_fault_and_no_warning(sandbox, make):
    result = fast(sandbox, [make(), make(top="import missing_module"), make()])
    assert "No module named 'missing_module'" in result.record["seats"][1]["fault"]["message"]
    assert result.warnings == ()


@pytest.mark.parametrize(
    ("body", "kind", "why"),
    [
        ("import os; os._exit(5)", "crash", "died"),
        ("import ctypes; ctypes.string_at(0)", "crash", "died"),
        ("while True: print('busy')", "timeout", "hung"),
        ("import time; time.sleep(600)", "timeout", "hung"),
        ("turn.memory[len(turn.history)] = b'x' * (150 << 20)", "memory", "passed 192 MB"),
    ],
)
@pytest.mark.long
def test_a_deal_that_ends_the_process_is_played_again(sandbox, make, monkeypatch, body, kind, why):
    monkeypatch.setattr(fast_module, "GRACE_MS", 50 if kind == "timeout" else 5000)
    bank_ms = 150 if kind == "timeout" else 5000
    limits = {"move_ms": 20, "bank_ms": bank_ms, "start_ms": 200, "memory_mb": 64}
    result = fast(sandbox, [make(), make(body), make()], **limits)
    assert [seat.fault for seat in result.seats] == [None, kind, None]
    assert "fast" not in result.record and why in result.warnings[0]


def test_a_seat_has_no_clock_but_its_author_is_warned(sandbox, make):
    slow = make("sum(range(300_000))", name="slow")
    result = fast(sandbox, [make(), slow, make()], move_ms=1, bank_ms=20)
    assert not any(seat.fault for seat in result.seats)
    assert result.warnings == (
        "Warning: slow ran out of time. That is a fault only without --fast.",
    )


def test_a_script_that_never_ends_keeps_the_result(sandbox, make, monkeypatch):
    monkeypatch.setattr(fast_module, "GRACE_MS", 50)
    result = fast(sandbox, [make(), make(end="run(act)\nimport time; time.sleep(600)"), make()])
    assert result.record["fast"] and result.warnings == ()


OWN_LOOP = """
import os, msgpack
unpacker = msgpack.Unpacker()
while data := os.read(0, 65536):
    unpacker.feed(data)
    for m in unpacker:
        if m["type"] == "start":
            os.write(1, msgpack.packb({"type": "ready"}))
        if m["type"] == "act":
            os.write(1, msgpack.packb({"type": "action", "id": m["id"], "action": m["legal"][0]}))
"""


def test_a_bot_that_cannot_join_is_named(sandbox, make, tmp_path):
    in_thread = (
        "import threading; t = threading.Thread(target=lambda: run(act)); t.start(); t.join()"
    )
    plain = sample_path("random").read_text()
    in_loop = "import asyncio\nasync def main(): run(act)\nasyncio.run(main())"
    for odd, rival, why in (
        (stored(tmp_path, {"bot.py": OWN_LOOP}, "odd"), make(), "does not leave its messages"),
        (make(name="odd", end=in_thread), make(), "thread"),
        (stored(tmp_path, {"bot.py": plain, "lib/own.so": ""}, "odd"), make(), "native code"),
        (make(name="odd", end=in_loop), make(end=in_loop), "RuntimeError"),
        (make("csv.MINE", "import csv", "odd", csv="MINE = 1"), make(top="import csv"), "csv"),
    ):
        result = fast(sandbox, [rival, odd, make()])
        (warning,) = result.warnings
        assert "odd cannot join" in warning and why in warning
        assert "fast" not in result.record and not any(seat.fault for seat in result.seats)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_bot_in_another_language_is_named(sandbox, make, tmp_path):
    node = stored(tmp_path, {"bot.toml": 'run = "node bot.js"', "bot.js": ""}, "js")
    (warning,) = fast(sandbox, [make(), node, make()]).warnings
    assert "js cannot join" in warning and "not written in Python" in warning


def test_the_process_is_confined_and_fresh(sandbox, make, tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    top = "import json, os; json.matches = getattr(json, 'matches', 0) + 1"
    spy = make(f"print(os.getpid(), json.matches); open({str(secret)!r})", top)
    peer = make("print(__import__('os').getpid())")
    records = [fast(sandbox, [spy, peer, peer]).record for _ in range(2)]
    (first, count), (second, again) = (log_of(r["seats"][0]).split()[:2] for r in records)
    assert first != second and count == again == "1"
    assert log_of(records[0]["seats"][1]).split()[0] == first
    assert "PermissionError" in records[0]["seats"][0]["fault"]["message"]


def test_it_works_with_no_sandbox(unconfined, make):
    assert agree(unconfined, [make(), make(), make()])["sandbox"] == "none"


@pytest.mark.long
def test_the_command_logs_an_unrated_match_that_says_so(arena):
    words = "match", "miser", "random", "collector", "--seed", "s", "--rounds", 1
    record = arena.json(*words, "--fast")
    with Arena(arena.home) as api:
        assert record["fast"] is api.replay(record["id"])["fast"] is True
        assert [row.rated for row in api.matches()] == [False]
        assert api.debug(arena.write("saved.json", json.dumps(record)), seat=0).verdict == "agrees"


@pytest.mark.parametrize(
    ("game", "names"),
    [*((game, ()) for game in GAME_NAMES), ("startups", ("search", "policy", "champion", "miser"))],
)
def test_every_sample_makes_the_same_moves(sandbox, tmp_path, game, names):
    paths = {name: sample_path(name) for name in names} or quick_samples(game)
    store = SnapshotStore(tmp_path)
    bots = [
        guest(store, name, read_entry(path).snapshot, {"playouts": 2})
        for name, path in paths.items()
    ]
    assert len(bots) >= 4
    config = Settings().config(game, options=SHORT[game])
    same_both_ways(sandbox, Block(0, config, (casual_spec("all", bots),)))


def test_an_openspiel_game_is_the_same(sandbox, make):
    pytest.importorskip("pyspiel")
    config = Settings().config("openspiel:hearts")
    same_both_ways(sandbox, Block(0, config, (casual_spec("s", [make()] * 4),)))


DICE = """
import random
from arena_protocol.games import Game, State

class Dice(State):
    def __init__(self, players, options, key):
        self.to_act, self.rolls, self.dice = 0, [], random.Random(key)
    def legal(self):
        return [{"kind": "roll", "sides": (sides,)} for sides in (4, 6)]
    def apply(self, action):
        print("the rules speak", random.random())
        self.rolls.append(self.dice.randrange(*action["sides"]))
        self.to_act = len(self.rolls) % 2 if len(self.rolls) < 20 else None
    def view(self, seat):
        return {"rolls": self.rolls}
    def scores(self):
        return [sum(self.rolls[::2]), sum(self.rolls[1::2])]

GAME = Game(name="dice", title="Dice", seats=range(2, 3), deal=Dice)
"""


def test_a_plug_ins_rules_are_kept_apart_too(sandbox, make, tmp_path, monkeypatch):
    write_plugin(monkeypatch, tmp_path / "site", "dice", DICE)
    bot = make("turn.note((random.random(), turn.view.pop('rolls').clear()))", "import random")
    same_both_ways(sandbox, Block(0, Settings().config("dice"), (casual_spec("s", [bot, bot]),)))
