import re
import subprocess

import pytest
import typer

from arena.cli.app import app
from tests import needs
from tests.command import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def test_the_readmes_bot_is_submitted_and_rated_through_make(arena):
    (code,) = re.findall(r"```python\n(.*?)```", PAGES[0].read_text(), re.DOTALL)
    script = arena.write("it's $my bot.py", code)

    def make(*words):
        command = [needs.program("make"), "-C", REPOSITORY, "--no-print-directory", "-o", "install"]
        return subprocess.check_output([*command, *words], env=arena.env, text=True)

    assert "Enrolled mine@1" in make("submit", f"BOT={script}", "ARGS=--name mine")
    table = make("tournament", "ARGS=mine miser random --repeats 1")
    assert "mine@1" in table and make("leaderboard", "ARGS=") == table
    first = arena.json("matches")[0]["id"]
    assert first in make("replay", f"MATCH={first}", "ARGS=")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_reference_names_every_command_and_flag():
    reference = (REPOSITORY / "docs" / "commands.md").read_text()
    for name, command in typer.main.get_command(app).commands.items():
        assert re.search(f"`{name}[ `]", reference), name
        for option in command.params:
            if option.opts[0].startswith("-"):
                assert any(flag in reference for flag in option.opts), (name, option.opts)
