"""The rule that finds the script, and the start that follows from it."""

import re

import pytest

from arena.bots.advice import warnings_on
from arena.bots.read import read_files
from arena.bots.start import chosen_entry
from arena.errors import ArenaError
from tests.bots.uploads import BOT

LIBRARY = b"import arena_protocol as sdk\ndef go():\n    sdk.run(max)\n"
RAW = b"open(0, 'rb').read()\nsend({'type': 'ready'})"
GO = LIBRARY + b"if __name__ == '__main__':\n    go()\n"


@pytest.mark.parametrize(
    ("files", "script"),
    [
        ({"bot.py": BOT, "old.py": BOT, "old/bot.py": BOT}, "bot.py"),
        ({"bot.py": BOT, "x.py": BOT, "BOT.TOML": b'run = "python x.py"'}, "x.py"),
        ({"a/bot.toml": b"script = 'x.py'", "a/x.py": BOT, "a/bot.py": BOT, "b": b""}, "a/x.py"),
        ({"main.py": BOT, "agents/greedy.py": BOT}, "main.py"),
        ({"final.py": BOT, "old/bot.py": BOT}, "final.py"),
        ({"shark.py": GO, "go.py": b"import shark\nshark.go()"}, "shark.py"),
        ({"bot.py": b"def act(turn): 1", "sparring.py": BOT}, "bot.py"),
        ({"main.py": b"talk()", "ui.py": b"ask()"}, "main.py"),
        ({"Bot.py.txt": BOT, "x.py": BOT}, "Bot.py.txt"),
        ({"a.py": BOT, "train.py": b"if __name__ == '__main__': 1", "test_a.py": BOT}, "a.py"),
        ({"setup.py": b"setup()", "train.py": b"fit()", "src/bot.py": BOT}, "src/bot.py"),
        ({"main.py": b"from shark.bot import go\ngo()", "shark/bot.py": GO}, "main.py"),
        ({"train.py": b"def main(): 1\nmain()", "src/player.py": BOT}, "src/player.py"),
        ({"train.py": b"import msgpack\nrun(3)", "a/b/c.py": BOT, "old/c.py": BOT}, "a/b/c.py"),
        ({"main.py": b"import bot\nbot.go()", "bot.py": LIBRARY}, "main.py"),
        (
            {"main.py": b"import a\nfrom arena_protocol import *\nrun(a.act)", "a.py": BOT},
            "main.py",
        ),
        ({"fit.py": b"import sys\nsys.stdin.read()", "x/raw.py": RAW}, "x/raw.py"),
        ({"shark.py": BOT, "lib/console.py": b"import sys\nsys.stdin.fileno()"}, "shark.py"),
        ({"p/__main__.py": b"from .a import go\ngo()", "p/a.py": LIBRARY}, "p/__main__.py"),
        ({"bot.py": b"def act(turn)", "sparring.py": BOT}, "bot.py"),
        ({"shark.py": b"def act(turn): 1", "examples/random.py": BOT}, "shark.py"),
        ({"bot.toml": b"script = 'b/x.py'", "a/x.py": BOT, "b/x.py": BOT}, "b/x.py"),
        ({"bot.toml": rb"script = '.\b\x.py'", "a/x.py": BOT, "b/x.py": BOT}, "b/x.py"),
        ({"test_bot.py": BOT}, "test_bot.py"),
    ],
)
def test_finds_the_script(files, script):
    assert read_files(files).snapshot.start.script == script


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"v1.py": BOT, "v2.py": BOT}, "more than one possible entry point: v1.py, v2.py"),
        ({"a/bot.py": BOT, "b/bot.py": BOT}, "a/bot.py, b/bot.py"),
        ({"shark.py": BOT, "second/shark.py": BOT}, "second/shark.py, shark.py"),
        ({"main.py": BOT, "sparring.py": BOT}, "main.py, sparring.py"),
        ({"sparring.py": BOT, "agent/main.py": BOT}, "agent/main.py, sparring.py.*script ="),
        ({"random_bot.py": BOT, "version2/main.py": BOT}, "random_bot.py, version2/main.py"),
        ({"shark.py": BOT + b"(", "sparring.py": BOT}, "shark.py, sparring.py"),
        ({"fit.py": b"fit()", "a/x.py": BOT, "b/y.py": BOT}, "a/x.py, b/y.py"),
        ({"bot.toml": b"script = 'Main.py'", "a/main.py": BOT}, "not among.*a/main.py"),
        ({"bot.toml": b"script = '../x.py'", "x.py": BOT}, "not among the bot's Python"),
        ({"bot.toml": b"script = 'x.js'", "x.js": BOT}, "x.js, which is not among"),
        ({}, "no entry point"),
        ({"bot.ipynb": b"{}"}, "notebook"),
        ({"bot.js": b"1"}, "folder with a bot.toml"),
        ({"bot.zip": b"PK"}, "zip inside"),
        ({"bot.py": b"\xef\xbb\xbf\r\n"}, "bot.py is empty"),
    ],
)
def test_refusals_name_the_cause(files, cause):
    with pytest.raises(ArenaError, match=cause):
        read_files(files)


@pytest.mark.parametrize(
    "typed", ["b/x.py", "./b/x.py", "b\\x.py", "top/b/x.py", "entry/top/b/x.py"]
)
def test_entry_settles_it(send, typed):
    files = {"top/a/x.py": BOT, "top/b/x.py": BOT}
    assert send(files, entry=typed).start.startswith("It starts at b/x.py, as --entry says.")
    with pytest.raises(ArenaError, match=r"fits a/x\.py, b/x\.py"):
        send(files, entry="x.py")


@pytest.mark.parametrize("manifest", [{}, {"bot.toml": b"script = 'bot.py'"}])
def test_entry_makes_another_version_only_if_another_script_starts(manifest):
    files = {"bot.py": BOT, "b.py": BOT, "c.py": BOT, **manifest}
    usual, same, b, c = (read_files(files, x).snapshot for x in (None, "bot.py", "b.py", "c.py"))
    assert (usual.hash, usual.start) == (same.hash, same.start)
    assert len({usual.hash, b.hash, c.hash}) == 3 and b.files == files
    assert [chosen_entry(each) for each in (same, b, c)] == [None, "b.py", "c.py"]


def test_entry_cannot_choose_against_a_command():
    with pytest.raises(ArenaError, match="has run, so --entry cannot choose"):
        read_files({"bot.toml": b"run = 'python x.py 1'", "x.py": BOT}, "x.py")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"my_bot.py": BOT}, "It starts at my_bot.py."),
        ({"bot.toml": b"run = 'node a.js'"}, "It starts with `node a.js`."),
        (
            {"a/x.py": b"open('w.txt')\n" + BOT, "a/w.txt": b"", "fit.py": b"fit()"},
            "It starts at a/x.py, the only script that plays. "
            "It runs in a/, and imports from a/, ./.",
        ),
    ],
)
def test_the_start_is_announced(files, said):
    assert read_files(files).start == said


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        ({"bot.py": BOT, "main.py": BOT}, 'main.py could be the bot too.*script = "main.py"'),
        ({"bot.py": BOT, "main.py": b"import bot\n" + BOT}, "main.py could be the bot too"),
        ({"bot.py": BOT, "agent/main.py": BOT}, "agent/main.py could be the bot too"),
        ({"go.py": b"import a.b\na.b.go()", "a/b.py": GO}, "go.py could be the bot too"),
        ({"bot.py": BOT, "old/bot.py": BOT}, "^$"),
        ({"main.py": b"import a\n" + BOT, "a.py": BOT}, "^$"),
    ],
)
def test_a_rival_is_named(files, warning):
    assert re.search(warning, " ".join(warnings_on(read_files(files))))
