"""Bots with real models, in a match."""

import pytest

from tests.table import bot, log_of, misbehaving, play

pytestmark = pytest.mark.long

PLAY = """
from arena_protocol import run
run(lambda turn: turn.legal[int(choose(len(turn.legal))) % len(turn.legal)])
"""


def plays(sandbox, folder, source):
    """What it logged."""
    (folder / "bot.py").write_text(source + PLAY)
    seats = [bot("bot.py", folder=folder), misbehaving(), misbehaving()]
    seat = play(sandbox, seats, rounds=1)["seats"][0]
    assert seat["fault"] is None
    return log_of(seat)


def test_numpy(sandbox, tmp_path):
    import numpy as np

    np.save(tmp_path / "weights.npy", np.diag([3.0, 2.0]))
    source = """
import shutil, tempfile
import numpy as np
weights = np.load(shutil.copy2("weights.npy", tempfile.gettempdir()), mmap_mode="r+")
weights *= 2
np.savez_compressed(tempfile.gettempdir() + "/saved", weights=weights)
print(np.linalg.svd(np.load(tempfile.gettempdir() + "/saved.npz")["weights"])[1])
def choose(count): return (weights @ [count, 1]).sum()
"""
    assert plays(sandbox, tmp_path, source) == "[6. 4.]\n"


def test_scikit_learn_with_all_cores_asked_for(sandbox, tmp_path):
    source = """
import tempfile, joblib
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
model = RandomForestClassifier(3, bootstrap=False, n_jobs=-1).fit([[0], [9]], [0, 1])
model = joblib.load(*joblib.dump(model, tempfile.gettempdir() + "/model.joblib"))
joblib.Memory(tempfile.gettempdir(), verbose=0).cache(sorted)([2, 1])
print(model.predict([[1], [8]]), cross_val_score(model, [[0], [9]] * 2, [0, 1] * 2, cv=2, n_jobs=2))
def choose(count): return 0
"""
    assert plays(sandbox, tmp_path, source) == "[0 1] [1. 1.]\n"


def test_onnxruntime_on_one_thread(sandbox, tmp_path):
    from onnx import TensorProto, helper

    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [1])] for name in "xy"]
    graph = helper.make_graph([helper.make_node("Mul", ["x", "x"], ["y"])], "square", *ends)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    source = """
import numpy as np, onnxruntime
session = onnxruntime.InferenceSession("model.onnx")
def choose(count): return session.run(None, {"x": np.float32([count])})[0][0]
print(choose(3), "threads", open("/proc/self/status").read().partition("Threads:")[2].split()[0])
"""
    assert plays(sandbox, tmp_path, source).endswith("9.0 threads 1\n")
