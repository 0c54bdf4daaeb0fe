"""The SDK in a real process, over real pipes."""

import os
import random
import subprocess
import sys
import textwrap

import msgpack
import numpy as np
import pexpect
import pytest

from arena_protocol.games import GAME_NAMES
from tests.protocol.matches import deal

END = {"type": "end", "events": [{"kind": "last"}], "ranks": [2, 1, 3]}


def start(**changes):
    return deal("startups", 3, 0).start_message(1) | changes


def act(number=1, **changes):
    return deal("startups", 3, 0).act_message(0) | {"id": number} | changes


def talk(source, *messages):
    """Run a bot on these messages. Return its replies, its stderr and its exit status."""
    done = subprocess.run(
        [sys.executable, "-c", "from arena_protocol import run\n" + textwrap.dedent(source)],
        input=b"".join(map(msgpack.packb, messages)),
        capture_output=True,
        timeout=60,
        env={key: value for key, value in os.environ.items() if key != "PYTHONUNBUFFERED"},
    )
    unpacker = msgpack.Unpacker()
    unpacker.feed(done.stdout)
    return list(unpacker), done.stderr.decode(), done.returncode


def test_a_whole_conversation():
    source = """
        def act(turn):
            turn.memory["turns"] = turn.memory.get("turns", 0) + 1
            if turn.memory["turns"] == 2:
                turn.note((turn.seat, turn.params, len(turn.events), len(turn.history)))
            return turn.legal[0]
        run(act, on_start=lambda start: print(start.game), on_end=print)
    """
    replies, log, status = talk(source, start(params={"k": 0.7}), act(1), act(2), END)
    assert replies == [
        {"type": "ready", "protocol": 1},
        {"type": "action", "id": 1, "action": {"kind": "draw"}},
        {"type": "action", "id": 2, "action": {"kind": "draw"}, "note": "(1, {'k': 0.7}, 1, 2)"},
    ]
    assert log == "startups\nEnd(seat=1, events=[{'kind': 'last'}], ranks=[2, 1, 3])\n"
    assert status == 0


def test_nothing_that_a_bot_prints_or_reads_disturbs_the_protocol():
    source = """
        import os, sys
        print("at import")
        kept = sys.stdout
        def act(turn):
            print("plain", flush=True)
            print("kept", file=kept, flush=True)
            os.write(1, b"raw\\n")
            print(repr(sys.stdin.read()))
            return turn.legal[0]
        run(act)
    """
    replies, log, _ = talk(source, start(), act())
    assert [reply["type"] for reply in replies] == ["ready", "action"]
    assert log.splitlines() == ["at import", "plain", "kept", "raw", "''"]


def test_numpy_values_become_plain_ones_and_other_objects_are_described():
    source = """
        import numpy as np
        run(lambda turn: [np.int64(2), np.bool_(True), np.float32(0.5), np.str_("x"),
                          np.arange(2), {1}, 2**70])
    """
    action = talk(source, start(), act())[0][1]["action"]
    assert repr(action) == repr([2, True, 0.5, "x", [0, 1], "{1}", str(2**70)])


@pytest.mark.parametrize("at_import", ["", "import numpy.random"])
def test_the_seed_reaches_every_generator_whenever_numpy_is_imported(at_import):
    source = f"""
        import random
        {at_import}
        def act(turn):
            import numpy
            return [turn.random.random(), random.random(), numpy.random.random()]
        run(act)
    """
    first = random.Random(77).random()
    wanted = [first, first, np.random.RandomState(77).random()]
    assert talk(source, start(seed=77), act())[0][1]["action"] == wanted


def test_unknown_messages_and_keys_are_ignored():
    news = {"type": "weather", "text": "x" * 200_000}
    replies, _, status = talk("run(lambda turn: 1)", news, start(new=1), {}, act(new=1), news, END)
    assert ([reply["type"] for reply in replies], status) == (["ready", "action"], 0)


def test_any_note_can_be_sent():
    source = "run(lambda turn: turn.note('\\ud800' + 'x' * 999))"
    assert talk(source, start(), act())[0][1]["note"] == "?" + "x" * 199


def test_an_exception_ends_the_bot_with_its_traceback():
    replies, log, status = talk("run(lambda turn: 1 / 0)", start(), act())
    assert (len(replies), status) == (1, 1)
    assert "ZeroDivisionError" in log


def test_a_bot_run_by_hand_says_what_to_do():
    code = "from arena_protocol import run; run(print)"
    output, status = pexpect.run(f"{sys.executable} -c '{code}'", withexitstatus=True, timeout=60)
    assert b"arena check" in output
    assert status == 1


def test_importing_loads_only_msgpack_and_the_standard_library():
    code = f"""
        import sys
        before = set(sys.modules)
        import arena_protocol, arena_protocol.replay
        for game in {GAME_NAMES}:
            arena_protocol.games.load_game(game)
        new = [module for name, module in sys.modules.items() if name not in before]
        print(*(module.__name__ for module in new if getattr(module, "__file__", None)))
    """
    output = subprocess.check_output([sys.executable, "-c", textwrap.dedent(code)], text=True)
    packages = {name.partition(".")[0] for name in output.split()}
    assert packages - sys.stdlib_module_names == {"arena_protocol", "msgpack"}
    assert not packages & {"fcntl", "resource", "termios", "pwd", "grp"}
