"""An explanation is true of the upload that it is about."""

import re

import pytest

from arena.bots.advice import notes_on, unread_params, warnings_on
from arena.bots.read import read_entry, read_files
from arena.errors import BotRejected
from tests.bots.uploads import BOT, bot, make_folder

DATA = {"data/weights.txt": "1"}
CASES = [
    (r"open('Data\\Weights.txt')", DATA, r"for Data\\W.*is data/weights.txt.*case.*with /"),
    ("open('C:/Users/me/weights.txt')", DATA, "is data/weights.txt.*__file__"),
    ("import numpy; numpy.loadtxt('weights.txt')", DATA, "the file is data/weights.txt"),
    ("open('book.txt')", DATA, "book.txt, which is not in the bot's files"),
    ("open('.env')", {".env": ""}, ".env was left out, as all hidden files"),
    ("open('d/x')", {"d/x": "", "bot.toml": "exclude = ['d']"}, "exclude in bot.toml leaves out d"),
    ("import not_installed.x", {}, "import not_installed. .*`python` setting"),
    ("import Tactics", {"tactics.py": ""}, "Tactics: .* lead to tactics.py. Letter case"),
    ("import lib.gone", {"lib/x.py": ""}, "lib/gone.py is not in the bot's files"),
    ("import tiny", {"vendor/site-packages/tiny.py": ""}, "vendor/site-packages was left out"),
    ("import os; os.listdir('runs')", {"runs/.gitkeep": ""}, "kept only if it holds a file"),
    ("open('names.txt').read()", {"names.txt": b"Jos\xe9 "}, 'encoding="cp1252"'),
    ("import sqlite3; sqlite3.connect('b').execute('create table t (a)')", {}, "immutable=1"),
    ("import winreg", {}, "winreg, which comes with Python on some systems"),
    ("input('Level? ')", {}, "no keyboard"),
    ("import logging; logging.basicConfig(filename='x.log')", {}, "x.log .*read-only.*stderr"),
    ("open('/etc/shadow')", {}, "/etc/shadow is outside the bot's files"),
    ("import socket; socket.socket()", {}, "network"),
    ("import subprocess; subprocess.run(['true'])", {}, "start a process"),
    ("import multiprocessing; multiprocessing.Pool(2)", {}, "ThreadPoolExecutor"),
]
PLAIN = ["1 / 0", "raise NotImplementedError", "{}['No such file']"]
SENT_ALONE = ["import helper", "open('data/weights.txt')", "from . import x"]


@pytest.fixture(scope="module")
def explained(try_out):
    uploads = {line: {"bot.py": bot(line), **files} for line, files, _ in CASES}
    uploads |= {line: {"bot.py": bot(line), **DATA} for line in PLAIN}
    uploads |= {line: {"bot.py": bot(line), "helper.py": "", **DATA} for line in SENT_ALONE}
    uploads["another contest"] = {"main.py": "print(end='')"}
    tried = try_out(uploads, dict.fromkeys(SENT_ALONE, "bot.py"))

    def explained(name):
        assert tried[name].seat["fault"]["kind"] == "crash"
        return tried[name].advice()

    return explained


@pytest.mark.parametrize(("line", "cause"), [(line, cause) for line, _, cause in CASES])
def test_a_crash_is_explained(explained, line, cause):
    assert re.search(cause, explained(line))


def test_a_program_for_another_contest_is_told_so(explained):
    assert "`arena new`" in explained("another contest")


@pytest.mark.parametrize("line", PLAIN)
def test_nothing_is_made_up(explained, line):
    assert explained(line) == ""


@pytest.mark.parametrize("line", SENT_ALONE)
def test_only_a_script_that_was_sent_alone_is_told_to_send_its_folder(explained, line):
    assert "Submit the folder" in explained(line)


@pytest.mark.parametrize(
    ("line", "files", "warning"),
    [
        ("", {"model": "version https://git-lfs.x/spec/v1"}, "model is a Git LFS pointer"),
        ("", {"Raw/w": "", "bot.toml": "exclude = ['raw']"}, "raw, which matches nothing.* is Raw"),
        ("", {"a/raw/w": "", "bot.toml": "exclude = ['raw']"}, "nothing. There is a/raw"),
        ("", {"bot.toml": "exclude = ['*.pdf', 'x']"}, r"has \*.pdf, x, which match nothing"),
        ("", {"a/b.pdf": "", "m/w": "", "bot.toml": "exclude = ['*.pdf', 'm', 'm/w']"}, "^$"),
        ("", {"bot.toml": "exclude = ['.git', '__pycache__', '*.pyc']"}, "^$"),
        ("", {"m/w": "", "bot.toml": "exclude = ['m']"}, "^$"),
        ("", {"pyproject.toml": "skip = '.venv'", ".venv/x": ""}, "^$"),
        ("", {"x.py": b"# Zo\xeb"}, "cannot decode x.py.*Save it as UTF-8"),
        ("", {"x.py": b"# coding: cp1252\n# Zo\xeb", "y.py": "# ë".encode("utf-16")}, "^$"),
    ],
)
def test_what_may_not_be_as_its_author_meant(tmp_path, line, files, warning):
    entry = read_entry(make_folder(tmp_path, {"bot.py": bot(line), **files}))
    assert re.search(warning, " ".join(warnings_on(entry)))


@pytest.mark.parametrize(
    ("manifest", "script", "cause"),
    [
        ("exclude = ['*.py']", "bot.py", "^exclude in bot.toml leaves out bot.py, and so every"),
        ("exclude = ['a.py']\nscript = 'a.py'", "a.py", "^exclude in bot.toml leaves out a.py"),
        ("exclude = ['src']", "src/bot.py", "But exclude in bot.toml leaves out src"),
    ],
)
def test_an_exclude_that_removes_the_bot_is_named(send, manifest, script, cause):
    with pytest.raises(BotRejected, match=cause):
        send({"bot.toml": manifest, script: BOT})


def test_an_organiser_hears_of_the_start_only_if_there_was_a_choice():
    assert notes_on(read_files({"a.py": BOT})) == []
    assert notes_on(read_files({"a.py": BOT, "b.py": b""})) == [
        "It starts at a.py, the only script that plays."
    ]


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
    entry = read_files({"bot.py": source.encode()})
    assert " ".join(warnings_on(entry, ["k"])).partition(":")[0] == remark
    certain = [each.certain for each in unread_params(entry.snapshot, ["k"])]
    assert certain == ["probably" not in remark] * bool(remark)
