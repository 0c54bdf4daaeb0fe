"""A try-out tells what a bot looked for in vain, and nothing else."""

import json
import pickle
import re

import pytest

from arena.bots.advice import MOST_TOLD
from arena.bots.missed import AUTHOR, ENTRANT, ORGANISER
from arena.model.misses import NEVER_READY
from arena.sandbox.spawner.watch import MARK
from tests.bots.uploads import BOT, bot
from tests.table import log_of

MODEL = {"Models/Best.json": "{}"}
HEAD = "import os, glob, importlib.util, pickle\nfrom pathlib import Path\n"
CASE = r"looked for models/best.json, but the file is Models/Best.json. Letter case"


def guarded(line):
    return bot(f"{HEAD}try:\n    {line}\nexcept Exception:\n    pass")


MISSES = [
    *(
        (re.sub(r"\bP\b", "'models/best.json'", line), {}, CASE)
        for line in (
            "open(P)",
            "open(file=P, mode='rb')",
            "os.open(P, os.O_RDONLY)",
            "os.path.exists(P)",
            "os.path.lexists(P)",
            "os.path.isfile(P)",
            "os.stat(P)",
            "os.access(P, os.R_OK)",
            "Path(P).exists()",
            "(Path(__file__).parent / P).read_text()",
            "import numpy; numpy.load(P)",
            "import numpy; numpy.loadtxt(P)",
            "import gzip; gzip.open(P)",
            "import configparser; configparser.ConfigParser().read([P])",
            "import sqlite3; sqlite3.connect(P)",
            "import ctypes; ctypes.CDLL(P)",
            "import onnxruntime; onnxruntime.InferenceSession(P)",
        )
    ),
    ("os.listdir('models')", {}, "for models, but the folder is Models"),
    ("list(os.walk('models'))", {}, "for models, but the folder is Models"),
    ("glob.glob('Models/*.JSON')", {}, r"Models/\*.JSON, but the file is Models/Best.json"),
    ("list(Path('Models').glob('*.pkl'))", {}, r"Models/\*.pkl, which is not in"),
    (r"open('Models\\Best.json')", {}, r"is Models/Best.json. Write paths with /\.$"),
    ("open('/Users/ann/bot/Models/Best.json')", {}, "/Users/ann.*is Models/Best.json.*__file__"),
    (r"open('C:\\bot\\Models\\Best.json')", {}, "is Models/Best.json.*__file__"),
    ("open(os.path.expanduser('~/bot/Best.json'))", {}, "~/bot/Best.json, but the file is"),
    ("open('/content/drive/q.pkl')", {}, "q.pkl, which is not in .* reads only its own"),
    ("open('Models/Bset.json')", {}, "nearest name is Models/Best.json"),
    ("os.path.exists('.cache/q')", {".cache/q": ""}, ".cache was left out, as all hidden"),
    ("glob.glob('*.pkl')", {"q.pkl": "", "bot.toml": "exclude = ['*.pkl']"}, "leaves out q.pkl"),
    (
        "[os.path.exists(p) for p in ('/content/q.pkl', '../q.pkl', 'q.pkl')]",
        {},
        r"^It looked for q.pkl, which is not in the bot's files\.$",
    ),
    ("import no_torch.nn", {}, "could not import no_torch. If"),
    ("importlib.import_module('no_torch')", {}, "could not import no_torch"),
    ("importlib.util.find_spec('no_torch')", {}, "could not import no_torch"),
    (
        "import net",
        {"net.py": "import no_torch"},
        r"^It could not import no_torch(?!.*net\b)",
    ),
    ("from net import Net", {"net.py": ""}, "import of net failed: cannot import name 'Net'"),
    ("import net", {"net.py": "1 / 0"}, "import of net failed: ZeroDivisionError"),
    ("import net", {"net.py": "open('models/best.json')"}, CASE + r" counts here\.$"),
    ("pickle.load(open('p', 'rb'))", {"p": b"cno_torch\nNet\n."}, "could not import no_torch"),
]
QUIET = {
    "scratch": "import shutil, tempfile\n"
    "for n in range(100):\n"
    "    p = Path(tempfile.gettempdir(), f'Best{n or \"\"}.json')\n"
    "    p.exists() or p.write_text('1')\n"
    "    p.read_text()\n"
    "os.makedirs(Path.home() / 'a/Models')\n"
    "shutil.copy2(__file__, tempfile.gettempdir())\n"
    "shutil.copytree('Models', Path.home() / 'copy')\n"
    "shutil.rmtree(Path.home() / 'copy')",
    "places": "[os.path.exists(p) for p in ('/a/Best.json', 'Models/Best.json', 'Best.json')]",
    "several imports": "try:\n    from . import net\nexcept ImportError:\n    import net",
    "several systems": "try:\n    import msvcrt\nexcept ImportError:\n    import fcntl",
    "the system": "os.path.exists('/proc/driver/nvidia'); Path('out').resolve()",
    "a log": "try:\n    open('log.txt', 'a')\nexcept OSError:\n    pass",
    "a folder for logs": "try:\n    os.path.isdir('logs') or os.makedirs('logs')\n"
    "except OSError:\n    pass",
    "its project's top": "for p in Path(__file__).resolve().parents:\n"
    "    (p / 'pyproject.toml').exists() or (p / '.git').exists()",
    "a notebook": "try:\n    import google.colab\nexcept ImportError:\n    pass",
    "several Pythons": "try:\n    from typing import Newer\nexcept ImportError:\n    pass",
    "a glob": "assert glob.glob('*/*.json') and list(Path().rglob('*.json'))",
    "numpy": "import numpy, traceback, warnings\n"
    "numpy.save(Path.home() / 'w', numpy.ones(3)); numpy.load(Path.home() / 'w.npy')\n"
    "exec('traceback.print_stack(); warnings.warn(\"x\")')",
    "the same functions": "import copy\nclass A: f = open\n"
    "A().f(__file__).close(); assert os.stat in os.supports_fd\n"
    "assert pickle.loads(pickle.dumps(open)) is copy.deepcopy(open) is open",
}
LEARNER = """
import joblib, pandas
from sklearn.ensemble import RandomForestClassifier
model = RandomForestClassifier(2, n_jobs=2).fit(pandas.read_csv("x.csv"), [0, 1])
joblib.dump(model, Path.home() / "m.joblib")
joblib.load(Path.home() / "m.joblib").predict(pandas.read_csv("x.csv"))
"""


@pytest.fixture(scope="module")
def tried(try_out):
    uploads = {
        (line, cause): {"bot.py": guarded(line), **MODEL, **files} for line, files, cause in MISSES
    }
    own = {"net.py": "", ".git/HEAD": "", **MODEL}
    return try_out(uploads | {name: {"bot.py": bot(HEAD + x), **own} for name, x in QUIET.items()})


@pytest.mark.parametrize("case", [(line, cause) for line, _, cause in MISSES], ids=str)
def test_a_miss_is_told_though_the_bot_plays_on(tried, case):
    assert tried[case].seat["fault"] is None
    assert re.search(case[1], tried[case].advice())
    assert "arena-miss" not in log_of(tried[case].seat)


@pytest.mark.parametrize("name", QUIET)
def test_an_ordinary_bot_gets_no_alarm(tried, name):
    assert (tried[name].seat["fault"], tried[name].advice()) == (None, "")


@pytest.mark.long
def test_scikit_learn_gets_no_alarm_and_hides_no_miss(try_out):
    lost = "try:\n    joblib.load('M.pkl')\nexcept OSError:\n    pass"
    files = {"bot.py": bot(HEAD + LEARNER + lost), "x.csv": "a\n1\n2\n", "m.pkl": ""}
    learner = try_out({"it": files})["it"]
    only = "It looked for M.pkl, but the file is m.pkl. Letter case counts here."
    assert (learner.seat["fault"], learner.advice()) == (None, only)


def test_a_rated_match_is_not_watched_and_plays_the_same(try_out):
    top = "import traceback\ntry:\n    open('gone')\nexcept OSError:\n    traceback.print_exc()"
    uploads = {"it": {"bot.py": bot(top)}, "spy": {"bot.py": bot("print(type(open))")}}
    watched, rated = try_out(uploads), try_out(uploads, watched=False)
    assert watched["it"].missed and not rated["it"].missed
    assert "builtin_function" in log_of(rated["spy"].seat)
    assert log_of(watched["it"].seat) == log_of(rated["it"].seat) != ""
    actions = (
        [move["action"] for move in each["it"].record["rounds"][0]["moves"]]
        for each in (watched, rated)
    )
    assert next(actions) == next(actions)


def test_reports_are_bounded_text_and_show_nothing_of_the_host(try_out, tmp_path):
    (tmp_path / "is_here").write_text("")
    reports = [b"[" * 2000, b"{}", b'["file",1,2]', b"\xff", pickle.dumps(1, 0)[:-2]]
    reports += (json.dumps(["file", f"\x1b[2J{n}" + "x" * 900, "y"]).encode() for n in range(200))
    forger = f"import os\nfor each in {reports!r}:\n    os.write(2, {MARK!r} + each + b'\\n')"
    uploads = {name: {"bot.py": guarded(f"open('{tmp_path / name}')")} for name in NAMES}
    tried = try_out(uploads | {"forger": {"bot.py": bot(forger)}})
    advice = tried["forger"].findings.advice(ENTRANT)
    assert len(advice) == MOST_TOLD + 1
    assert all(line.isprintable() and len(line) < 400 for line in advice)
    here, gone = (tried[name].advice(ENTRANT).replace(name, "") for name in NAMES)
    assert here == gone != ""


NAMES = "is_here", "is_gone"


def test_a_lone_script_hears_only_of_what_is_beside_it(try_out):
    lines = "os.path.exists('table.json')", "os.path.exists('../shark/table.json')"
    uploads = {line: {"bot.py": guarded(line), "table.json": ""} for line in lines}
    beside, above = try_out(uploads, dict.fromkeys(lines, "bot.py")).values()
    assert re.search("table.json, which was not taken.*Submit the folder", beside.advice())
    assert "not taken" not in above.advice()


def test_advice_fits_its_reader(try_out):
    tried = try_out({"it": {"bot.py": bot("import helpers")}})["it"]
    assert "helpers.py is not in your upload. Upload a zip" in tried.advice(ENTRANT)
    assert "setting" not in tried.advice(ENTRANT) and "`python` setting" in tried.advice(AUTHOR)
    assert "Ask its author" in tried.advice(ORGANISER)


def test_a_program_that_does_not_speak_is_told_so_and_a_slow_bot_is_not(try_out):
    slow = b"import time\ntime.sleep(1)\n" + BOT
    listener = (
        "import threading, time, os, msgpack\n"
        "threading.Timer(0.5, os.write, [1, msgpack.packb({'type': 'rea' + 'dy'})]).start()\n"
        "os.read(0, 9999); os.read(0, 9999)"
    )
    uploads = {
        "waits": "import sys\nready = True\nsys.stdin.read()",
        "prints": "print('uciok readyok')",
        "buffers": "import sys\nsys.stdin.buffer.read(4096)\n'ready'",
        "packed": f"exec(bytes.fromhex({slow.hex()!r}))",
        "threads": listener,
    }
    tried = try_out({name: {"main.py": source} for name, source in uploads.items()})
    for name in ("waits", "prints"):
        assert re.fullmatch(
            "Nothing in it speaks.*`arena new`.*", tried[name].findings.fault(AUTHOR)
        )
    for name in ("waits", "buffers"):  # Not the message of a clock that ran out.
        assert tried[name].seat["fault"]["message"] == NEVER_READY
    assert tried["packed"].seat["fault"] is None
    assert tried["threads"].seat["fault"]["move"] >= 0
    assert tried["buffers"].advice() == tried["packed"].advice() == tried["threads"].advice() == ""
