"""Types the README's commands, in order, into a real shell, beside the README's own bot.

Two lines are not run. `make test` would start this test again. `pip install` needs the network,
and would change the environment of the running tests, which has every extra already; its extra is
looked up in pyproject.toml. For the same reason make is given that environment as its `.venv`:
.ci/run tries the installing.
"""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests import needs
from tests.command import REPOSITORY, Command
from tests.manual.pages import README, README_BOT, blocks

MAIN_JOB, TOOLS = (
    [line.partition("  #")[0].strip() for line in block.splitlines()]
    for block in blocks(README, "sh")
)
ONE_ROUND = "[options]\nrounds = 1\n"
ONE_TABLE = "[schedule]\nseats = 7\nrepeats = 1\n"
# No setting shortens these.
BUDGETS = {"compare": " --matches 8", "review": " --rollouts 100", "tune": " --matches 32"}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    needs.program("make")
    checkout = Command(tmp_path_factory.mktemp("checkout"))
    del checkout.env["ARENA_HOME"]
    for name in ("MAKEFLAGS", "MAKELEVEL", "ARGS"):  # Those of the make that runs the tests.
        checkout.env.pop(name, None)
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy2(REPOSITORY / name, checkout.folder)
    checkout.write(".venv/.installed", "")
    (checkout.folder / ".venv/bin").symlink_to(Path(sys.executable).parent)
    checkout.write("my_bot.py", README_BOT)
    checkout.write("arena.toml", ONE_ROUND + ONE_TABLE)
    return checkout


def shell(checkout, line):
    how = {"cwd": checkout.folder, "env": checkout.env, "stdin": subprocess.DEVNULL}
    done = subprocess.run(["sh", "-ec", line], capture_output=True, text=True, **how)
    assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def main_job(checkout):
    """What each make target printed."""
    return {line.split()[1]: shell(checkout, line) for line in MAIN_JOB if line != "make test"}


def test_the_main_job(checkout, main_job):
    assert "Enrolled my_bot@1" in main_job["submit"]
    assert "my_bot@1" in main_job["tournament"]
    assert main_job["leaderboard"] == main_job["tournament"]
    ids = checkout.sql("SELECT id FROM match ORDER BY position")
    assert len(ids) == 7 and ids[-1][0] in main_job["replay"]
    assert checkout.sql("SELECT count(*) FROM result WHERE fault IS NOT NULL") == [(0,)]


def test_make_passes_names_on_as_they_are(checkout, main_job):
    checkout.write("it's $my bot.py", README_BOT)
    line = r"""make submit BOT="it's \$my bot.py" ARGS='--name mine --no-check'"""
    assert "Enrolled mine@1" in shell(checkout, line)
    ((first,),) = checkout.sql("SELECT id FROM match ORDER BY position LIMIT 1")
    assert first in shell(checkout, f"make replay MATCH={first}")


@pytest.mark.long
def test_the_tools_that_follow(checkout, main_job):
    checkout.write("arena.toml", ONE_ROUND)
    (activate, *lines), printed = TOOLS, {}
    extras = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    for line in lines:
        if install := re.fullmatch(r"pip install -e '\.\[(\w+)]'", line):
            assert install[1] in extras["optional-dependencies"]
            continue
        name = line.split()[1]
        printed[name] = shell(checkout, f"{activate}; {line}{BUDGETS.get(name, '')}")
    record = json.loads((checkout.folder / "match.json").read_text())
    assert record["seats"][0]["bot"] == "my_bot"
    assert record["id"] in (checkout.folder / "match.html").read_text()
    assert "8 matches" in printed["compare"]
    assert record["id"] in printed["review"]
    assert "patience" in printed["tune"]
    assert "Draw" in printed["play"]
