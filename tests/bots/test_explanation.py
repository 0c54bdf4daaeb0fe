"""An explanation is true of the upload that it is about."""

import re

import pytest

from arena.bots.explanation import explain
from arena.bots.intake.reading import read_entry
from arena.bots.remarks import remarks_on
from arena.bots.samples import quick_samples
from arena.lab.new import starter_files
from arena.model.match import logged_fault
from arena.model.snapshot import Snapshot
from arena_protocol.games import GAME_NAMES
from tests.bots.intake.uploads import bot

DATA = {"data/weights.txt": "1"}
CASES = [
    (r"open('Data\\Weights.txt')", DATA, r"data/weights.txt exists; the bot asked for Data\\W"),
    ("open('C:/Users/me/weights.txt')", DATA, "data/weights.txt exists.*__file__"),
    ("import numpy; numpy.loadtxt('weights.txt')", DATA, "data/weights.txt exists"),
    ("open('book.txt')", DATA, "book.txt, and none of its files has that name"),
    ("open('.env')", {".env": ""}, ".env was left out, as all hidden files"),
    ("import not_installed.x", {}, "not_installed is neither.*`python` setting"),
    ("import Tactics", {"tactics.py": ""}, "tactics.py exists, but `import Tactics`"),
    ("import lib.gone", {"lib/x.py": ""}, "package lib has no module gone"),
    ("import tiny", {"vendor/site-packages/tiny.py": ""}, "vendor/site-packages was left out"),
    ("import os; os.listdir('runs')", {"runs/.gitkeep": ""}, "kept only if it holds a file"),
    ("open('names.txt').read()", {"names.txt": b"Jos\xe9 "}, 'encoding="cp1252"'),
    ("import sqlite3; sqlite3.connect('b').execute('create table t (a)')", {}, "immutable=1"),
    ("import winreg", {}, "winreg comes with Python on some systems"),
    ("input('Level? ')", {}, "no keyboard"),
    ("import logging; logging.basicConfig(filename='x.log')", {}, "x.log .*read-only.*stderr"),
    ("open('/etc/shadow')", {}, "/etc/shadow is outside the bot's files"),
    ("import socket; socket.socket()", {}, "network"),
    ("import subprocess; subprocess.run(['true'])", {}, "start a process"),
    ("import multiprocessing; multiprocessing.Pool(2)", {}, "ThreadPoolExecutor"),
]


def explained(try_out, files, **how):
    entry, record = try_out(files, **how)
    assert record["seats"][0]["fault"]["kind"] == "crash"
    return " ".join(explain(logged_fault(record, 0), entry))


@pytest.mark.parametrize(("line", "files", "cause"), CASES, ids=[case[0] for case in CASES])
def test_a_crash_is_explained(try_out, line, files, cause):
    assert re.search(cause, explained(try_out, {"bot.py": bot(line), **files}))


@pytest.mark.parametrize("line", ["1 / 0", "raise NotImplementedError", "{}['No such file']"])
def test_nothing_is_made_up(try_out, line):
    assert explained(try_out, {"bot.py": bot(line), **DATA}) == ""


@pytest.mark.parametrize("line", ["import helper", "open('data/weights.txt')", "from . import x"])
def test_only_a_script_that_was_sent_alone_is_told_to_send_its_folder(try_out, line):
    files = {"bot.py": bot(line), "helper.py": "", **DATA}
    assert "Submit the folder" in explained(try_out, files, send="bot.py")


@pytest.mark.parametrize(
    ("script", "line"),
    [
        ("src/bot.py", "open('/'.join(reversed(['weights.txt', 'data'])))"),
        ("learner.py", "__import__('learner')"),
    ],
)
def test_what_the_code_does_not_show_gets_advice_that_works(try_out, script, line):
    files = {script: bot(line), **DATA}
    advice = re.search(r"with the line (.*)\.$", explained(try_out, files))
    assert try_out(files | {"bot.toml": advice[1]})[1]["seats"][0]["fault"] is None


def remarks(source, game="startups", params=(), **files):
    contents = {"bot.py": source.encode(), **files}
    return " ".join(remarks_on(Snapshot(contents), game, params))


def test_a_git_lfs_pointer_is_named():
    assert "model is a Git LFS pointer" in remarks("", model=b"version https://git-lfs.x/spec/v1")


@pytest.mark.parametrize(
    ("source", "remark"),
    [
        ("k = turn.params.get('k', 1)", ""),
        ("k = turn.params['K']", "The bot never reads --param k. It reads K."),
        ("for k in turn.legal: 0", "The bot never reads --param k. It reads no params."),
        ("def think(k): 0\nthink(**turn.params)", ""),
        ("def think(depth): 0\nthink(**turn.params)", "The bot probably never reads --param k"),
    ],
)
def test_a_param_that_is_never_read(source, remark):
    assert remarks(source, params=["k"]).partition(":")[0] == remark


@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_bot_for_the_wrong_game(game):
    (other,) = set(GAME_NAMES) - {game}
    own = [
        read_entry(path).snapshot for name, path in quick_samples(game).items() if name != "random"
    ]
    own += [Snapshot(starter_files(language, game)) for language in ("python", "js", "c")]
    for snapshot in own:
        assert remarks_on(snapshot, game, ()) == []
        assert f"--game {game}" in remarks_on(snapshot, other, ())[0]
    assert remarks(bot(), game) == ""
