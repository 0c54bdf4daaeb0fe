"""Follows the pages that lead a reader by the hand: makes their edits, runs their commands and
looks for their output."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.command import REPOSITORY
from tests.manual.pages import DOCS

pytestmark = pytest.mark.long


def flat(text):
    return " ".join(text.split())


def put_in_place(script, code):
    """In place of the function that has the name of the first one in `code`."""
    name = re.match(r"def (\w+)", code)[1]
    text, count = re.subn(rf"(?s)def {name}\(.*?\n(?=\n\n)", lambda _: code, script.read_text())
    assert count == 1
    script.write_text(text)


def steps(page, script):
    """Each command with the lines that the page shows under it. Edits are made on the way."""
    for language, block in re.findall(r"(?s)```(python|console)\n(.*?)```", page.read_text()):
        if language == "python":
            put_in_place(script, block)
            continue
        for step in re.split(r"(?m)^\$ arena ", block)[1:]:
            command, *lines = step.splitlines()
            yield command, lines


def test_the_tutorial(bare):
    fewer = {
        "check": ("--seats", 3, "--rounds", 1),
        "submit": ("--rounds", 1),
        "tournament": ("my_bot", "collector", "miser", "random", "--repeats", 2),
        "compare": ("--seats", 3, "--against", "my_bot@1", "collector", "--fast"),
    }
    debug, ran = "", []
    for command, lines in steps(DOCS / "tutorial.md", bare.folder / "my_bot.py"):
        words = shlex.split(command.replace("debug ID --seat N", debug))
        seed = ("--seed", len(ran)) if words[0] in ("tournament", "compare") else ()
        typed = [line for line in lines if line.startswith("(Pdb) ")]
        stdin = "".join(line.removeprefix("(Pdb) ") + "\n" for line in typed)
        printed = bare.run(*words, *fewer.get(words[0], ()), *seed, stdin=stdin).stdout
        for line in lines:
            assert line in typed or flat(line) in flat(printed), printed
        if typed:  # The traceback holds the same value, so look after the prompt.
            assert f"(Pdb) {lines[lines.index(typed[0]) + 1]}\n" in printed
        if "--faults" in words:
            debug = re.search(rf"{re.escape(lines[0])}\s+arena (debug .*)", printed)[1]
        ran.append(words[0])
    assert {"new", "check", "submit", "tournament", "compare", "debug", "diff"} <= set(ran)
    ((faults,),) = bare.sql("SELECT count(*) FROM result WHERE fault IS NOT NULL")
    assert 0 < faults < 8  # The gauntlet is eight matches.


def test_improving_a_bot(bare):
    script, ran = bare.folder / "my_bot.py", []
    fewer = {"submit": ("--rounds", 1)}
    for command, lines in steps(DOCS / "improving.md", script):
        if command.startswith("tune"):
            script.write_text(script.read_text().replace(", turn.view)", ", turn)"))
        if " ID " in command:
            command = command.replace("ID", bare.sql("SELECT id FROM match")[-1][0])
        printed = bare.run(*shlex.split(command), *fewer.get(command.split()[0], ())).stdout
        assert all(flat(line) in flat(printed) for line in lines), printed
        ran.append(command.split()[0])
    assert {"review", "tune", "compare"} <= set(ran)


def train(bare, name, *words):
    """From nothing: the copy of the sample has no weights. It returns what was printed."""
    source = REPOSITORY / "sample_bots/extra" / name
    shutil.copytree(source, bare.folder / name, ignore=shutil.ignore_patterns("weights.*"))
    command = [sys.executable, f"{name}/train_{name}.py", *words]
    env = bare.env | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=bare.folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def verdict_against_random(bare, name):
    words = "--against", "random", "--rounds", 1, "--fast", "--seed", 1, "--matches", 200
    return bare.json("compare", f"./{name}", "random", *words)["verdict"]


def test_a_little_self_play_beats_random_play(bare):
    train(bare, "champion", "--steps", "2")
    assert verdict_against_random(bare, "champion") == "better"


def test_a_little_copying_beats_random_play(bare):
    few = "--matches", 16, "--rounds", 1, "--fast", "--seed", 1
    bare.run("export", "m.npz", "--play", "sample:champion", *few)
    printed = train(bare, "policy", "m.npz", "--steps", "600")
    assert int(re.search(r"(\d+)%", printed)[1]) > 70
    assert verdict_against_random(bare, "policy") == "better"
