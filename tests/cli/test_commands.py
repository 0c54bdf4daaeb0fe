"""The command line that is made from the API's signatures."""

import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from arena.api import COMMANDS
from arena.cli.app import build_app
from arena.cli.call import Call

LINES = [
    ("compare a b --against c d", ["a", "b"], {"against": ["c", "d"]}),
    ("compare --against c a b", ["a", "b"], {"against": ["c"]}),
    (
        "compare a b --against=c d --keep --against e",
        ["a", "b"],
        {"against": [*"cde"], "keep": True},
    ),
    ("export --play a b out.npz", ["out.npz"], {"play": ["a", "b"]}),
    ("tune --range k=1:2 j=1:3 a", ["a"], {"range": ["k=1:2", "j=1:3"]}),
    ("tune a --range k=1:2 --against b c", ["a"], {"range": ["k=1:2"], "against": ["b", "c"]}),
    ("submit -m -x -- -a.py --b", ["-a.py", "--b"], {"message": "-x"}),
    ("match a --seed 007 --rounds 2 b", ["a", "b"], {"seed": "007", "rounds": 2}),
    ("check a --param k=1 --set rounds=1", ["a"], {"params": {"k": 1}, "options": {"rounds": "1"}}),
    ("site out --tournament 1 --tournament 2", ["out"], {"tournament": [1, 2]}),
    ("debug id --seat 0", ["id"], {"seat": 0}),
]


@pytest.mark.parametrize(("line", "words", "flags"), LINES, ids=[row[0] for row in LINES])
def test_a_line_becomes_the_methods_arguments(monkeypatch, line, words, flags):
    seen = []
    monkeypatch.setattr(Call, "run", lambda call, *_: sys.exit(seen.append(call)))
    CliRunner().invoke(build_app(line.split()), line.split(), catch_exceptions=False)
    assert [(call.words, call.flags) for call in seen] == [(words, flags)]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_names_its_flags_and_no_python_type(name):
    shown = CliRunner().invoke(build_app([name]), [name, "--help"]).stdout
    assert shown.startswith("Usage: ") and "--home DIR" in shown
    assert not re.search(r"[<>{}]|\b(str|int|float|INTEGER|None|True|False)\b", shown)


def test_help_loads_no_job_and_none_of_the_slow_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "arena", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "arena.api" in loaded and all(f"  {name}  " in done.stdout for name in COMMANDS)
    assert not loaded & {"sqlmodel", "numpy", "trio", "rich", "pydantic", "arena.workspace"}


@pytest.mark.long
def test_each_job_can_be_the_first_that_is_loaded():
    """Other tests load everything at once, which would hide a circle of imports."""
    script = """
import ast, importlib, inspect, os, sys
import jinja2, numpy, psutil, pydantic, rich.live, rich.table, sqlmodel, trio
import arena.api

nodes = ast.walk(ast.parse(inspect.getsource(arena.api)))
for job in {node.module for node in nodes if isinstance(node, ast.ImportFrom)} - set(sys.modules):
    if not os.fork():
        print(importlib.import_module(job).__name__, flush=True)
        os._exit(0)
    os.wait()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr == "" and "arena.lab.check" in done.stdout


# Commands whose plain output no other test reads, and something that each prints.
EXAMPLES = [
    ("bots miser", "miser@1"),
    ("matches --last 1", "1. "),
    ("new new.py", "Next:"),
    ("export moves.npz --bot miser --seats 4", "from 40 matches"),
    ("checkout miser copy", "arena submit"),
    ("uploads", "No uploads"),
    ("invite ann", "/join#"),
    ("reinstate miser", "miser is not disqualified"),
    ("tournaments", "guessable seed"),
    ("ladders", "rounds=1"),
    ("verify", "Checked 60 matches"),
    ("reveal", "fixture"),
    ("games", "Startups"),
    ("games new duel", "duel_rules.py"),
]


@pytest.mark.long
@pytest.mark.parametrize(("words", "printed"), EXAMPLES, ids=[row[0] for row in EXAMPLES])
def test_a_command_shows_its_result(played, words, printed):
    assert printed in " ".join(played.run(*words.split()).stdout.split())


@pytest.mark.long
def test_a_failed_check_and_a_refused_upload_show_their_cause(arena):
    arena.write("uploads/broken.py", "1 / 0")
    few = "--rounds", 1
    shown = arena.run("check", "uploads/broken.py", "--seats", 3, *few, status=1).stdout
    assert "failed at 1 of 1" in shown and "ZeroDivisionError" in shown and "reproduce" in shown
    arena.run("import", "uploads", *few, "--workers", 1)
    shown = " ".join(arena.run("uploads").stdout.split())
    assert "refused" in shown and "Not enrolled: broken.py" in shown and "arena replay" in shown
