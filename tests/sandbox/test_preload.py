"""The `preload` setting, with small libraries in an environment of their own."""

import json
import re
from dataclasses import replace

import pytest

from arena import Arena, ArenaError
from arena.errors import InvalidInput, Unfit
from arena.play.block import play_block
from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SandboxSpec
from arena.settings import read_settings
from tests.table import block, bots_python, log_of, stored, without_workers

HEAVY = """
import colorsys, os, random, tempfile
LOADED_BY, TEMP = os.getpid(), tempfile.gettempdir()
print("a banner " * 20_000)
pick = random.choice
"""
USER = """
import heavy, os, tempfile
from arena_protocol import run
tempfile.TemporaryFile()
print("own" if heavy.LOADED_BY == os.getpid() else "preloaded")
run(lambda turn: heavy.pick(turn.legal))
"""
OTHER = """
import sys
from arena_protocol import run
print("hea" + "vy" in sys.modules)
run(lambda turn: turn.legal[0])
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return bots_python(
        tmp_path_factory.mktemp("env"),
        heavy=HEAVY,
        slow="import time\nend = time.process_time() + 0.15\nwhile time.process_time() < end: pass",
        native="import ctypes\nlibc = ctypes.CDLL(None)\n"
        "libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)",
        brief="import threading, time\nthreading.Thread(target=time.sleep, args=[0.02]).start()",
        broken="raise ValueError('no licence')",
    )[0]


def last_lines(record):
    return [log_of(seat).split()[-1] for seat in record["seats"]]


def test_only_its_users_get_a_library_and_they_move_as_without(python, tmp_path):
    user, other = stored(tmp_path, {"bot.py": USER}), stored(tmp_path, {"bot.py": OTHER})
    namesake = stored(tmp_path, {"bot.py": USER + "import colorsys", "colorsys.py": ""})
    table = block([user, other, user, namesake], rounds=1)
    with Sandbox(SandboxSpec(python=python)) as sandbox:
        (without,) = play_block(sandbox, table)
    with Sandbox(SandboxSpec(python=python, libraries=("heavy",))) as sandbox:
        (loaded,) = play_block(sandbox, table)
        (fast,) = play_block(sandbox, replace(block([user] * 3, rounds=1), fast=True))
    assert last_lines(without.record) == ["own", "False", "own", "own"]
    assert last_lines(loaded.record) == ["preloaded", "False", "preloaded", "own"]
    assert fast.record["fast"] and last_lines(fast.record) == ["preloaded"] * 3
    assert loaded.line == without.line and not any(seat.fault for seat in loaded.seats)


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("native", "leaves threads running"),
        ("broken", "ValueError: no licence"),
        ("heavy.missing", "No module named"),
        ("misspelt", "not installed"),
    ],
)
def test_a_library_is_refused_by_name(python, tmp_path, name, why):
    top = name.partition(".")[0].replace("misspelt", "heavy")
    user = stored(tmp_path, {"bot.py": f"import brief, {top}\n{OTHER}"})
    with (
        Sandbox(SandboxSpec(python=python, libraries=("brief", name))) as sandbox,
        pytest.raises(Unfit, match=f"names {name}, .*{why}"),
    ):
        play_block(sandbox, block([user] * 3))


@pytest.mark.parametrize("value", ['"heavy"', "[1]", '["scikit-learn"]', '[""]', '["../x"]'])
def test_the_setting_takes_only_module_names(tmp_path, value):
    (path := tmp_path / "arena.toml").write_text(f"preload = {value}")
    with pytest.raises(InvalidInput, match="preload cannot"):
        read_settings(path)


@pytest.mark.long
@without_workers()
def test_check_suggests_the_line_and_the_ladder_stays(arena, python, monkeypatch):
    monkeypatch.chdir(arena.folder)
    api, settings = Arena(arena.home), f"python = {json.dumps(python)}\n"
    arena.write("arena.toml", settings)
    arena.write("user.py", f"import slow{USER}def never():\n    import absent")
    (advice,) = api.check("user.py", seats=3, rounds=1).warnings
    line = re.search("preload = .*", advice)[0]
    assert sorted(json.loads(line.removeprefix("preload = "))) == ["heavy", "slow"]
    api.submit("user.py", no_check=True)
    field, short = ("user", "miser", "random"), {"repeats": 1, "rounds": 1, "workers": 1}
    api.tournament(*field, **short)
    arena.write("arena.toml", settings + line)
    assert api.check("user.py", seats=3, rounds=1).warnings == []
    api.tournament(*field, **short)
    assert arena.sql("SELECT count(*) FROM ladder") == [(1,)]
    assert "preloaded" in "".join(map(log_of, api.replay()["seats"]))


@pytest.mark.long
def test_a_bot_cannot_ask_for_it_and_doctor_tries_the_whole_list(arena, python, monkeypatch):
    monkeypatch.setenv("PATH", str(arena.folder))  # The doctor then tries no other runtime.
    arena.write("pushy/bot.py", OTHER)
    with pytest.raises(ArenaError, match="preload"):
        Arena(arena.home).submit(arena.write("pushy/bot.toml", 'preload = ["heavy"]').parent)
    settings = arena.write("arena.toml", f'python = {json.dumps(python)}\npreload = ["broken"]')
    assert "names broken" in Arena(arena.home).doctor(settings=settings).problems[0]
