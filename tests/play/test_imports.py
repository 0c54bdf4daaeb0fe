import pickle

import numpy as np
import pytest

from arena.model.imports import MOST_IMPORTS, outside_imports
from arena.model.snapshot import Snapshot


def found(files, script="bot.py"):
    contents = {path: data if isinstance(data, bytes) else data.encode() for path, data in files}
    return set(outside_imports(Snapshot(contents), ("python", script)))


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("import os, numpy as np, scipy.stats.mstats", {"numpy", "scipy.stats"}),
        ("from sklearn.tree import (\n    A,\n    B,\n)\nimport torch", {"sklearn.tree", "torch"}),
        ("def act(turn):\r\n\timport torch\r\n", {"torch"}),
        ("try: import numba\nexcept ImportError: pass", {"numba"}),
        ("import os; import a, \\\n  b  # not c, d", {"a", "b"}),
        ("\ufeffimport a", {"a"}),
        ("importlib.import_module('onnx')\n__import__(\"jax\")", {"onnx", "jax"}),
        ("# import torch\nrich = 'click'\nimportant = 1", set()),
        ("from . import near\nfrom arena_protocol import run\nimport msgpack", set()),
    ],
)
def test_the_ways_to_import(source, names):
    assert found([("bot.py", source)]) == names


def test_only_what_the_script_reaches_counts():
    files = {
        "src/mine/main.py": "from . import search\nimport utils\nload('mine.plugin')",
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
    source = "".join(f"import m{number}\nfrom x import (\n" for number in range(2000))
    assert len(found([("bot.py", source)])) <= MOST_IMPORTS
    assert len(found([("bot.py", source.replace("(", "y"))])) == MOST_IMPORTS
