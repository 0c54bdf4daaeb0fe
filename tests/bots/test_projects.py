"""What runs on its author's machine runs in the sandbox."""

import shutil

import pytest

from arena.bots.read import read_entry
from arena.lab.new import starter_files
from tests.bots.uploads import bot, make_folder

PATHS = "import os, glob\nfrom pathlib import Path\n"
OWN_LOOP = """
import os, msgpack
import arena_protocol.games
print("loaded")
unpacker = msgpack.Unpacker()
while data := os.read(0, 65536):
    unpacker.feed(data)
    for message in unpacker:
        if message["type"] == "start":
            os.write(1, msgpack.packb({"type": "ready"}))
        elif message["type"] == "act":
            move = {"type": "action", "id": message["id"], "action": message["legal"][0]}
            os.write(1, msgpack.packb(move))
"""
WEIGHTS = {"models/w1.txt": "1"}
TACTICS = {"shark/__init__.py": "", "shark/tactics.py": "D = 2"}


def reading(expression):
    """Without its data, it would go on silently."""
    return bot(f"{PATHS}try:\n    W = {expression}\nexcept OSError:\n    W = None\nassert W")


PROJECTS = {
    "data above, by __file__": {
        "src/bot.py": reading("(Path(__file__).parents[1] / 'models' / 'w1.txt').read_text()")
    },
    "data above, by os.path": {
        "src/bot.py": reading("open(os.path.join(config.MODELS, f'w{1}.txt'))").replace(
            "try:", "import config\ntry:"
        ),
        "src/config.py": "from os.path import *\nROOT = dirname(dirname(abspath(__file__)))\n"
        "MODELS = join(ROOT, 'models')",
    },
    "data above, from the top": {"src/bot.py": reading("open('models/w1.txt')")},
    "data above, from its folder": {
        "src/bot.py": reading("open('../models/w1.txt'), open('own')"),
        "src/own": "",
    },
    "data above, by a pattern": {"src/bot.py": reading("glob.glob('models/*')")},
    "data above, in a method": {
        "src/bot.py": bot(
            "class Net:\n    def __init__(self): self.load()\n"
            "    def load(self, path='../models/w1.txt'): open(path)",
            "Net(); run(act)",
        )
    },
    "data beside, from the top": {"src/bot.py": reading("open('src/own.txt')"), "src/own.txt": ""},
    "data beside a script that bot.toml names": {
        "bot.toml": "script = 'a/x.py'",
        "a/x.py": reading("open('own.txt')"),
        "a/own.txt": "",
    },
    "data named after the script": {
        "main.py": reading("Path(__file__).with_suffix('.ini').stat()"),
        "main.ini": "",
    },
    "data above, by a computed path": {
        "agent/main.py": reading("load('models', 1)").replace("try:", "from places import *\ntry:"),
        "agent/places.py": PATHS + "def top(): return Path(__file__).resolve().parent.parent\n"
        "def load(kind, number): return (top() / kind / f'w{number}.txt').read_text()",
    },
    "data beside, by a computed path": {"src/bot.py": reading("open('nwo'[::-1])"), "src/own": ""},
    "a command in a folder of its own": {
        "a/bot.toml": "run = 'python x.py'",
        "a/x.py": reading("open('../models/w1.txt')"),
    },
    "a package": {"shark/bot.py": bot("from shark.tactics import D"), **TACTICS},
    "a package with a module of its name": (
        {"shark/shark.py": bot("import shark.tactics, calendar"), "shark/calendar.py": "1/0"}
        | TACTICS
    ),
    "relative imports": (
        {"shark/ai/bot.py": bot("from ..tactics import D\nfrom . import x"), "shark/ai/x.py": ""}
        | TACTICS
    ),
    "the upload is the package": {
        "bot.py": bot("from shark.x import D"),
        "x.py": "D = 1",
        "__init__.py": "",
    },
    "the upload is a package of relative imports": {
        "bot.py": bot("from .x import D"),
        "x.py": "D = 1",
    },
    "a src layout": {
        "src/fish/__main__.py": bot("import fish.x"),
        "src/fish/x.py": "",
        "setup.py": "1/0",
    },
    "a launcher above an installed src": {
        "main.py": bot("import fish"),
        "src/fish/__init__.py": "",
    },
    "modules in a folder beside its own": {
        "a/bot.py": bot("import sys\nsys.path.append(sys.path[0] + '/../lib')\nimport x"),
        "lib/x.py": "",
    },
    "a library named bot.py": {"main.py": bot("from bot import D"), "bot.py": "D = 1"},
    "a pickle that names the script": {
        "learner.py": bot("import pickle\nclass Q: 0", "pickle.load(open('t', 'rb')); run(act)"),
        "t": b"\x80\x02clearner\nQ\nq\x00.",
    },
    "a launcher above a package": {
        "main.py": "from shark.bot import act, run\nrun(act)",
        "shark/bot.py": bot("from . import tactics"),
        **TACTICS,
    },
    "a launcher that uses runpy": {
        "bot.py": "import runpy\nrunpy.run_path('lib/agent.py', run_name='__main__')",
        "lib/agent.py": bot(),
    },
    "a relative import with a fallback": {
        "shark/bot.py": bot(
            "try: from . import tactics\nexcept ImportError: import tactics\nassert not __package__"
        ),
        **TACTICS,
    },
    "namesakes of libraries above it": {
        "src/bot.py": bot("import colorsys, msgpack"),
        "colorsys.py": "1/0",
        "msgpack/__init__.py": "1/0",
    },
    "its own loop, beside a bot of the SDK": {"main.py": OWN_LOOP, "old/sdk.py": bot()},
}
ENCODINGS = [
    *(("utf-8-sig", True), ("utf-16", True), ("utf-32", False)),
    *(("cp1252", True), ("cp1252", False)),
]


def saved_on_windows(encoding, declared):
    top = "# coding: cp1252\n" * declared
    script = top + bot("from Names import NAME\nassert NAME == 'Zoë' == 'Zo\\xeb'")
    files = {"Bot.PY": script, "Names.PY": top + "NAME = 'Zoë'"}
    return {path: text.replace("\n", "\r\n").encode(encoding) for path, text in files.items()}


@pytest.fixture(scope="module")
def tried(try_out):
    uploads = {name: files | WEIGHTS for name, files in PROJECTS.items()}
    uploads |= {how: saved_on_windows(*how) for how in ENCODINGS}
    uploads["alone"] = {"colorsys.py": bot("import colorsys\ncolorsys.rgb_to_hls")}
    if shutil.which("node"):
        files = {f"js/{path}": content for path, content in starter_files("js", "startups").items()}
        uploads["js"] = files | {"report.pdf": ""}
    return try_out(uploads, {"alone": "colorsys.py"})


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_plays_and_is_the_same_after_a_checkout(tried, tmp_path, name):
    assert tried[name].seat["fault"] is None
    snapshot = tried[name].entry.snapshot
    again = read_entry(make_folder(tmp_path / "checkout", snapshot.files)).snapshot
    assert (again, again.start) == (snapshot, snapshot.start)


@pytest.mark.parametrize(("encoding", "declared"), ENCODINGS)
def test_scripts_run_however_windows_saved_them(tried, encoding, declared):
    assert tried[encoding, declared].seat["fault"] is None


def test_a_script_that_is_sent_alone_hides_no_library_of_its_name(tried):
    assert tried["alone"].seat["fault"] is None


def test_a_program_starts_in_the_folder_of_its_manifest(tried):
    if "js" not in tried:
        pytest.skip("needs node")
    assert tried["js"].seat["fault"] is None
