"""Follows docs/tutorial.md: makes its edits, runs its commands and looks for its output."""

import re
import shlex

import pytest

from tests.command import REPOSITORY
from tests.lab.table import flat

# The tutorial's own commands, with fewer matches.
EXTRA_WORDS = {
    "tournament": ("my_bot", "collector", "miser", "random", "--repeats", 2),
    "compare": ("--seats", 3, "--against", "my_bot@1", "collector"),
}


def put_in_place(script, code):
    """In place of the function that has the name of the first one in `code`."""
    name = re.match(r"def (\w+)", code)[1]
    text, count = re.subn(rf"(?s)def {name}\(.*?\n(?=\n\n)", lambda _: code, script.read_text())
    assert count == 1
    script.write_text(text)


@pytest.mark.long
def test_the_tutorial(bare):
    page = (REPOSITORY / "docs/tutorial.md").read_text()
    printed_debug, ran = "", []
    for language, block in re.findall(r"(?s)```(python|console)\n(.*?)```", page):
        if language == "python":
            put_in_place(bare.folder / "my_bot.py", block)
            continue
        for step in re.split(r"(?m)^\$ ", block)[1:]:
            command, *lines = step.splitlines()
            _, *words = shlex.split(command.replace("arena debug ID --seat N", printed_debug))
            extra = (*EXTRA_WORDS[words[0]], "--seed", len(ran)) if words[0] in EXTRA_WORDS else ()
            typed = [line for line in lines if line.startswith("(Pdb) ")]
            stdin = "".join(line.removeprefix("(Pdb) ") + "\n" for line in typed)
            printed = bare.run(*words, *extra, stdin=stdin).stdout
            for line in lines:
                assert line in typed or flat(line) in flat(printed), printed
            if typed:  # The traceback holds the same value, so look after the prompt.
                assert f"(Pdb) {lines[lines.index(typed[0]) + 1]}\n" in printed
            if "--faults" in words:
                printed_debug = re.search(rf"{re.escape(lines[0])}\s+(arena debug .*)", printed)[1]
            ran.append(words[0])
    assert {"new", "check", "submit", "tournament", "compare", "debug", "diff"} <= set(ran)
    ((faults,),) = bare.sql("SELECT count(*) FROM result WHERE fault IS NOT NULL")
    assert 0 < faults < 8  # The gauntlet is eight matches.
