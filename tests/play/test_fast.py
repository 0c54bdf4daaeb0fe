"""A table in one process must play as separate processes do."""

import json
import pickle
import shutil
from dataclasses import replace
from textwrap import dedent

import pytest

from arena import Arena
from arena.bots.read import read_entry
from arena.bots.samples import quick_samples, sample_path
from arena.bots.tryout import guest
from arena.model.match import Block, casual_spec
from arena.play import fast_process
from arena.play.block import play_block
from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SandboxSpec
from arena.settings import Settings
from arena.store.snapshots import SnapshotStore
from arena_protocol.games import GAME_NAMES
from tests.plugged import write_plugin
from tests.protocol.matches import SHORT
from tests.table import block, bots_python, log_of, stored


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


def forget(sandbox):
    """What other tests have played there, but keep its fork servers."""
    if sandbox.kept:
        sandbox.kept.close()
    sandbox.kept = None


def same_both_ways(sandbox, separate):
    """The deal is played until a kept process has played it twice."""
    (other,) = play_block(sandbox, separate)
    forget(sandbox)
    for one in play_block(sandbox, replace(separate, specs=separate.specs * 3, fast=True)):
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


LOGGING = {
    "a file": "log.handlers or log.addHandler(logging.FileHandler(PATH))",
    "the root": "logging.basicConfig(filename=PATH, format=WORD + '%(message)s')",
    "a dict": """logging.config.dictConfig({"version": 1, "loggers": {"mine": {"handlers": ["f"]}},
        "handlers": {"f": {"class": "logging.FileHandler", "filename": PATH, "mode": "w"}}})""",
    "some off": "logging.basicConfig(filename=PATH); WORD == 'a' and logging.disable()",
}


@pytest.mark.parametrize("set_up", LOGGING.values(), ids=LOGGING)
def test_each_seat_has_its_own_loggers(sandbox, make, set_up):
    def writer(word):
        top = f"""
        import logging, logging.config, os
        WORD, PATH, log = "{word}", os.environ["HOME"] + "/log", logging.getLogger("mine")
        {set_up}
        """
        return make("log.error(WORD); turn.note(os.path.getsize(PATH))", top)

    tables = [[writer("a"), writer("bb"), writer("a"), make(top=PID)]] * 4
    results = series(sandbox, tables)
    assert len(processes(results[1:])) == 1 and len(set(notes_of(results[0]))) > 3
    require_as_separate(sandbox, tables, results)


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
    monkeypatch.setattr(fast_process, "GRACE_MS", 50 if kind == "timeout" else 5000)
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
    monkeypatch.setattr(fast_process, "GRACE_MS", 50)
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


def test_the_process_is_confined(sandbox, make, tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    seats = [make(f"open({str(secret)!r})"), make(), make(top=PID)]
    results = series(sandbox, [seats] * 4)
    assert len(processes(results[1:])) == 1
    assert all("PermissionError" in each.record["seats"][0]["fault"]["message"] for each in results)


PID = "import os; print(os.getpid())"


def deals(tables, **settings):
    specs = (casual_spec(str(number), seats) for number, seats in enumerate(tables))
    return replace(block(tables[0], rounds=1, **settings), specs=tuple(specs))


def series(sandbox, tables, size=4, **settings):
    """As a new worker plays them."""
    forget(sandbox)
    whole = replace(deals(tables, **settings), fast=True)
    blocks = (replace(whole, specs=whole.specs[at:][:size]) for at in range(0, len(tables), size))
    return [result for each in blocks for result in play_block(sandbox, each)]


def processes(results):
    """Those of the last seat, which prints PID."""
    return {log_of(result.record["seats"][-1]) for result in results}


def require_as_separate(sandbox, tables, results):
    """In moves, notes and faults."""
    for one, other in zip(results, play_block(sandbox, deals(tables)), strict=True):
        assert timeless(one.record)["rounds"] == timeless(other.record)["rounds"]
        assert one.line == other.line


# What a bot sees, and how it then changes that. The process stays.
TRACES = {
    "own modules": ("helper.seen, SEEN", "helper.seen.append(1); SEEN.append(1)"),
    "generators": ("random.random(), np.random.randn()", "random.gauss(0, 1); np.random.seed(1)"),
    "a library's names": ("json.dumps(1), hasattr(json, 'x')", "json.dumps = json.x = ascii"),
    "a library's data": ("len(keyword.kwlist)", "keyword.kwlist.append('x')"),
    "a library's object": ("json._default_encoder.indent", "json._default_encoder.indent = 2"),
    "a library's cache": ("fnmatch._compile_pattern.cache_info()", "fnmatch.fnmatch('a', 'a*')"),
    "logging": ("logging.root.level, len(logging.root.handlers)", "logging.basicConfig(level=1)"),
    "an open log": ("0", "logging.root.addHandler(logging.FileHandler(HOME + '/log'))"),
    "built-ins": ("hasattr(builtins, 'x')", "builtins.x = 1"),
    "the SDK's class": ("hasattr(Turn, '__len__'), bool(turn)", "Turn.__len__ = lambda _: 0"),
    "a function": ("vars(run)", "run.x = 1"),
    "modules": ("'made_up' in sys.modules", "sys.modules['made_up'] = json"),
    "the collector": ("gc.isenabled(), gc.get_threshold()", "gc.disable(); gc.set_threshold(9)"),
    "recursion": ("sys.getrecursionlimit()", "sys.setrecursionlimit(5000)"),
    "decimal": ("decimal.getcontext().prec", "decimal.getcontext().prec = 3"),
    "scratch": ("os.listdir(HOME)", "os.makedirs(HOME + '/a/b'); open(HOME + '/c', 'w').close()"),
    "the working folder": ("sorted(os.listdir())", "os.chdir(HOME)"),
}
# These cannot be undone, so the next match has a new process.
LASTING_TRACES = {
    "a thread": (
        "threading.active_count()",
        "threading.Thread(target=threading.Event().wait, daemon=True).start()",
    ),
    "a handler": ("signal.getsignal(signal.SIGUSR2)", "signal.signal(signal.SIGUSR2, print)"),
    "a descriptor": ("(os.close(at := os.dup(0)), at > 50)", "[os.dup(0) for _ in range(60)]"),
    "a timer": ("signal.alarm(0)", "signal.alarm(100)"),
    "an array": ("repr(hermite.hermx)", "hermite.hermx[0] += 1"),
    "defaults": ("textwrap.wrap.__defaults__", "textwrap.wrap.__defaults__ = (3,)"),
    "the environment": ("os.getenv('X')", "os.environ['X'] = '1'"),
}


def tracer(make, traces, when="True"):
    top = f"""
    import builtins, decimal, fnmatch, gc, json, keyword, logging, os, random, signal, sys
    import textwrap, threading
    import helper, numpy as np
    from numpy.polynomial import hermite
    from arena_protocol import Turn
    HOME, SEEN = os.environ["HOME"], []
    def visit(turn):
        turn.note(hash(repr([{", ".join(seen for seen, _ in traces)}])))
        if {when}:
            {"; ".join(change for _, change in traces)}
    """
    return make("turn.memory or visit(turn); turn.memory[0] = 1", top, helper="seen = []")


def test_a_match_starts_with_no_trace_of_the_last(sandbox, make):
    tables = [[tracer(make, TRACES.values()), make(), make(top=PID)]] * 5
    results = series(sandbox, tables)
    assert len(processes(results[1:])) == 1 and not any(each.seats[0].fault for each in results)
    require_as_separate(sandbox, tables, results)


@pytest.mark.parametrize("trace", LASTING_TRACES.values(), ids=LASTING_TRACES)
def test_a_trace_that_lasts_ends_the_process(sandbox, make, trace):
    tables = [[tracer(make, [trace]), make(), make(top=PID)]] * 3
    results = series(sandbox, tables)
    assert len(processes(results)) == 3 and not any(each.seats[0].fault for each in results)
    assert all(each.record["fast"] and not each.warnings for each in results)
    require_as_separate(sandbox, tables, results)


def test_a_rare_trace_is_found_in_a_long_run(sandbox, make):
    """By then, the whole of the process is checked only after each block."""
    bot = tracer(make, [TRACES["a library's data"]], when="turn.params")
    rare = replace(bot, player={**bot.player, "params": {"now": 1}})
    tables = [[rare if at == 25 else bot, make(), make(top=PID)] for at in range(28)]
    results = series(sandbox, tables)
    assert len(processes(results[1:])) == 1
    assert len({notes_of(each)[0] for each in results}) == 1


def notes_of(result):
    return [move["note"] for move in result.record["rounds"][0]["moves"] if "note" in move]


def test_the_order_of_deals_changes_no_move(sandbox, make):
    body = "return random.choice(turn.legal[: 1 + next(COUNT) % 3])"
    bots = [make(body, f"import itertools, random; COUNT = itertools.count({n})") for n in range(4)]
    whole = replace(deals([bots[at % 2 :][:3] for at in range(24)]), fast=True)
    forth = play_block(sandbox, whole)
    back = play_block(sandbox, replace(whole, specs=whole.specs[::-1]))
    assert [each.line for each in forth] == [each.line for each in back[::-1]]
    (last,) = play_block(sandbox, replace(whole, specs=whole.specs[-1:], fast=False))
    assert last.line == forth[-1].line


@pytest.mark.parametrize(
    ("misdeed", "kind"),
    [("1 / 0", "crash"), ("os._exit(1)", "crash"), ("__import__('time').sleep(600)", "timeout")],
)
@pytest.mark.long
def test_a_bad_deal_spoils_no_later_one(sandbox, make, monkeypatch, misdeed, kind):
    monkeypatch.setattr(fast_process, "GRACE_MS", 300)
    bot = make(f"turn.params and {misdeed}", "import os")
    bad = replace(bot, player={**bot.player, "params": {"now": 1}})
    tables = [[bad if at == 21 else bot, make(), make(top=PID)] for at in range(32)]
    results = series(sandbox, tables, move_ms=50, bank_ms=250, start_ms=300)
    assert [each.seats[0].fault for each in results] == [None] * 21 + [kind] + [None] * 10
    assert all(each.record["fast"] for each in results[22:]) and len(processes(results[-4:])) == 1


def test_a_leak_of_memory_spoils_no_later_deal(sandbox, make):
    leak = "import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(b'x' * (20 << 20)))"
    results = series(sandbox, [[make(top=leak), make(), make()]] * 12, memory_mb=64)
    assert all(each.record["fast"] and not each.warnings for each in results)
    assert not any(seat.fault for each in results for seat in each.seats)


@pytest.mark.long
def test_a_library_plays_as_if_each_match_imported_it(make, tmp_path):
    python, _ = bots_python(
        tmp_path / "python",
        dice="import random; DICE = random.Random(1)",
        draws="import random; random.random()",
        seeds="import random; random.seed(1)",
        reads="import os; WORD = os.getenv('WORD')",
        marks="SEEN = bytearray(1)",
        once="import ctypes; USED = ctypes.c_int()",
    )
    bots = [
        make("turn.note(dice.DICE.random())", "import dice"),
        make("import draws; turn.note(random.random())", "import random"),
        make("turn.note(N)", "import random; random.seed(1); import draws; N = random.random()"),
        make("turn.note(N)", "import random, seeds; N = random.random()"),
        make("turn.note(reads.WORD)", "import os; os.environ['WORD'] = 'x'; import reads"),
        make("marks.SEEN[0] += 1; turn.note(marks.SEEN)", "import marks"),
        make("assert once.USED.value == 1", "import once; once.USED.value += 1"),
    ]
    with Sandbox(SandboxSpec(python=python)) as sandbox:
        for bot in bots:
            tables = [[bot, make(), make()]] * 3
            results = series(sandbox, tables)
            assert all(each.record["fast"] and not each.seats[0].fault for each in results)
            require_as_separate(sandbox, tables, results)
        early = make("turn.note(random.random())", "import draws, random; random.seed(1)")
        results = series(sandbox, tables := [[early, make(), make(top=PID)]] * 3)
        assert len(processes(results[1:])) == 1
        require_as_separate(sandbox, tables, results)


@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_turn_is_the_same_whenever_its_events_are_first_read(sandbox, make, game):
    def reader(move):
        top = f"""
        def read(turn):
            turns = turn.memory.setdefault("turns", [])
            turns.append(turn)
            if len(turns) >= {move}:
                names = [name for name in dir(turn) if name[0] != "_"]
                turn.note(hash(repr((turns[0].events, turn.history, turn.events, names))))
                assert turns[0].history is turn.history
                for each in (*turn.events, *turns[0].legal[1:]):
                    for value in each.values():
                        type(value) in (list, dict) and value.clear()
                    each.clear()
        """
        return make("move = dict(turn.random.choice(turn.legal)); read(turn); return move", top)

    config = Settings().config(game, options=SHORT[game])
    spec = casual_spec("s", [reader(move) for move in (1, 3, 6, 1000)])
    same_both_ways(sandbox, Block(0, config, (spec,)))


USES_OF_A_TURN = [
    "seen(copy.deepcopy(turn))",
    "seen(copy.copy(turn))",
    "seen(turn), isinstance(turn, Turn), type(turn) is Turn",
    "old and seen(pickle.loads(pickle.dumps(old[0])))",
    "setattr(turn, 'events', 1), turn.history, turn.events",
    "old and refusal(old[-1])",
]


@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_turn_can_be_copied_pickled_and_listed(sandbox, make, game):
    top = """
    import copy, pickle
    from arena_protocol import ModelError, Turn
    old = []
    def seen(turn):
        return sorted(vars(turn)), turn.view, turn.legal, turn.events, turn.history
    def refusal(turn):
        try:
            turn.ask("Too late?")
        except ModelError as error:
            return str(error)
    """
    body = "len(old) in (1, 2) and turn.note(hash(repr(({})))); old.append(turn)"
    bots = [make(body.format(use), top) for use in USES_OF_A_TURN]
    config = Settings().config(game, options=SHORT[game])
    for seats in (bots[:4], bots[2:]):
        same_both_ways(sandbox, Block(0, config, (casual_spec("s", seats),)))


@pytest.mark.long
def test_the_number_of_workers_changes_no_move(bare):
    source = """
        import functools, json, random
        from arena_protocol import run
        import helper
        liking = functools.cache(lambda choices: random.randrange(choices))
        def act(turn):
            helper.moves += 1
            json.moves = getattr(json, "moves", 0) + turn.params.get("step", 0)
            own = json.moves if turn.params else helper.moves
            return turn.legal[(own + liking(len(turn.legal))) % len(turn.legal)]
        run(act)
    """
    bare.write("mine/bot.py", source)
    bare.write("mine/helper.py", "moves = 0")
    bots = "./mine", "./mine:step=3", "sample:random"
    words = "--play", *bots, "--seats", 3, "--rounds", 1, "--matches", 48, "--seed", "s"
    files = []
    for number, flags in enumerate([(), ("--fast", "--workers", 1), ("--fast", "--workers", 2)]):
        done = bare.run(
            "export", path := bare.write(f"{number}.jsonl", ""), "--overwrite", *words, *flags
        )
        assert "Warning" not in done.stderr
        files.append(path.read_text())
    assert files[0] == files[1] == files[2] != ""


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


@pytest.mark.long
def test_scikit_learn_is_not_imported_for_each_deal(sandbox, make):
    """Its import draws from `random`, and its first use changes a path that it keeps."""
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(2, random_state=0).fit([[0], [0.5], [1]], [0, 2, 1])
    top = f"import pickle, random; MODEL = pickle.loads({pickle.dumps(forest)!r})"
    body = "return turn.legal[MODEL.predict([[random.random()] for _ in turn.legal]).argmax()]"
    results = series(sandbox, [[make(body, top), make(), make(top=PID)]] * 3, start_ms=60_000)
    assert len(processes(results[1:])) == 1 and not any(each.seats[0].fault for each in results)
