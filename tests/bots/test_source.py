"""What is learnt of a bot without running it."""

import pickle

import numpy as np
import pytest

from arena import source
from arena.bots.read import read_files
from arena.source import MOST_IMPORTS, Source, param_defaults
from tests.bots.uploads import bot


def encoded(files):
    return {path: data if isinstance(data, bytes) else data.encode() for path, data in files}


def found(files, script="bot.py"):
    return set(Source(encoded(files)).start(script).imports)


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("import os, numpy as np, scipy.stats.mstats", {"numpy", "scipy.stats"}),
        ("from sklearn.tree import (\n    A,\n    B,\n)\nimport torch", {"sklearn.tree", "torch"}),
        ("def act(turn):\r\n\timport torch\r\n", {"torch"}),
        ("try: import numba\nexcept ImportError: pass", {"numba"}),
        ("import os; import a, \\\n  b  # not c, d", {"a", "b"}),
        ("\ufeffimport a", {"a"}),
        ("import a\nfrom b.c import d\nnewer syntax", {"a", "b.c"}),
        ("importlib.import_module('onnx')\n__import__(\"jax\")", {"onnx", "jax"}),
        ("# import torch\nrich = 'click'\nimportant = 1", set()),
        ("from . import near\nfrom arena_protocol import run\nimport msgpack", set()),
    ],
)
def test_the_ways_to_import(code, names):
    assert found([("bot.py", code)]) == names


def test_only_what_the_script_reaches_counts():
    files = {
        "src/mine/main.py": "from . import search\nimport utils\nimport_module('mine.plugin')",
        "src/mine/__init__.py": "import a",
        "src/mine/search.py": "import b",
        "src/mine/plugin.py": "import c",
        "utils.py": "import d",
        "train.py": "import torch",
        "tests/test_main.py": "import pytest",
    }
    assert found(files.items(), "src/mine/main.py") == set("abcd")


@pytest.mark.parametrize("namesake", ["runs/torch/train.py", "backends/torch.py", "torch/x.py"])
def test_a_namesake_in_its_tree_hides_no_package(namesake):
    assert found([("bot.py", "import torch"), (namesake, "")]) == {"torch"}


@pytest.mark.parametrize("protocol", range(2, 6))
def test_a_pickle_needs_the_packages_of_its_classes(protocol):
    assert "numpy" in found([("bot.py", ""), ("model.pkl", pickle.dumps(np.ones(3), protocol))])


def test_a_huge_list_is_cut_short():
    assert len(found([("bot.py", "".join(f"import m{n}\n" for n in range(99)))])) == MOST_IMPORTS


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_FILE_TOKENS", "MAX_TOTAL_TOKENS"])
def test_what_is_over_a_limit_is_not_parsed(monkeypatch, limit):
    files = encoded([("a.py", "import b"), ("b.py", "import c, d" + " " * 99)])
    assert Source(files).start("a.py").imports == ("c", "d")
    monkeypatch.setattr(source, limit, 2 if "TOKENS" in limit else 50)
    assert Source(files).start("a.py").imports == ("c",)


@pytest.mark.parametrize(
    ("use", "cwd"),
    [
        ("open('../data/x.csv')", "src"),
        ("open('data/x.csv'), KEYS['own']", ""),
        ("open('../data/%s.csv' % NAME)", "src"),
        ("open(os.path.join('..', 'data', name))", "src"),
        ("open(Path('..') / 'data' / name)", "src"),
        ("open(os.path.join('data', name))", ""),
        ("open(name)", "src"),
    ],
)
def test_its_strings_choose_the_working_folder(use, cwd):
    files = encoded([("src/bot.py", bot(use)), ("data/x.csv", ""), ("src/own", "")])
    assert Source(files).start("src/bot.py").startup.cwd == cwd


def test_the_defaults_of_params_are_those_that_the_bot_agrees_on():
    code = "K = -2\ndef f(t):\n" + "".join(
        f"    t.params.get({key!r}, {default})\n"
        for key, default in [("a", "K"), ("b", "'x'"), ("c", 1), ("c", 2), ("d", "g()")]
    )
    files = encoded([("bot.py", code), ("old.py", "params.get('a', 5)")])
    assert param_defaults(read_files(files).snapshot) == {"a": -2, "b": "x"}


@pytest.mark.parametrize(
    ("code", "calls_run"),
    [
        ("from arena_protocol import run as go\ngo(f)", True),
        ("from arena_protocol import bot\nbot.run(f)", True),
        ("import arena_protocol.games\narena_protocol.run(f)", True),
        (bot("print('ready', sys.stdin.isatty())"), True),
        ("import arena_protocol, subprocess\nsubprocess.run(f)", False),
        (bot("sys.stdin.buffer.read(); send({'type': 'ready'})"), False),
    ],
)
def test_whether_the_pipes_are_the_sdks(code, calls_run):
    assert Source(encoded([("a.py", code)])).start("a.py").startup.calls_run == calls_run
