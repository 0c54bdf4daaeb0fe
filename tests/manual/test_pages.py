"""The manual's links, its list of commands, and what the project says about installing."""

import re
import subprocess

import pytest

from tests import needs
from tests.command import REPOSITORY
from tests.manual.pages import DOCS, PAGES, README
from tests.public_names import flags_by_command

# Anyone could register these names. `NAME @ URL` is safe, since pip then asks no index for it.
BY_NAME = re.compile(
    r"\b(?:install|add|uvx|pipx run) +(?:-\S+ +)*['\"`]?"
    r"(?:startups[-_]arena|arena[-_](?:protocol|leaderboard))(?![\w./-]|(?:\\?\[[^]]*])? *@)"
)


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


@pytest.fixture(scope="module")
def project():
    """The text of each file in the repository but this one and the frozen ones."""
    if not (REPOSITORY / ".git").exists():
        needs.missing("this is no git checkout")
    listed = subprocess.check_output([needs.program("git"), "ls-files", "-z"], cwd=REPOSITORY)
    paths = [REPOSITORY / name for name in listed.decode().split("\0") if "/frozen/" not in name]
    files = [path for path in paths if path.is_file() and not path.samefile(__file__)]
    return {path: path.read_text("utf-8", errors="replace") for path in files}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_one_place(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchors(target).count(anchor) == 1, f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    table = prose(README).partition("## Manual")[2]
    assert {REPOSITORY / path for path in re.findall(r"\]\((.*?)\)", table)} == set(PAGES[1:])


def test_every_page_that_the_code_names_exists(project):
    named = {name for text in project.values() for name in re.findall(r"docs/(\w+\.md)", text)}
    assert named == {page.name for page in DOCS.glob("*.md")}


def test_every_file_that_the_developers_page_names_exists(project):
    named = set(re.findall(r"`([\w/]+\.py)`", prose(DOCS / "development.md")))
    assert named and {name for name in named if not any(p.match(name) for p in project)} == set()


def test_every_benchmark_that_the_manual_names_exists():
    named = set(re.findall(r"benchmarks\.(\w+)", "".join(page.read_text() for page in PAGES)))
    assert named and named <= {path.stem for path in (REPOSITORY / "benchmarks").glob("*.py")}


@pytest.mark.parametrize(
    ("line", "is_by_name"),
    [
        ("pip install 'startups-arena[tune]'", True),
        ("python -m pip install -U startups_arena", True),
        ("uv add arena-protocol", True),
        ("pip install -e '.[tune]'", False),
        ("pip install 'startups-arena @ git+https://example.org/arena.git'", False),
        ("pip install startups_arena-1.0.0-py3-none-any.whl", False),
    ],
)
def test_installing_by_name_is_recognised(line, is_by_name):
    assert bool(BY_NAME.search(line)) == is_by_name


def test_no_file_says_to_install_the_project_by_name(project):
    assert [path for path, text in project.items() if BY_NAME.search(text)] == []


def test_the_reference_gives_each_command_exactly_its_flags():
    """Its own, in its row, and the shared ones whose rows name it."""
    page = (DOCS / "commands.md").read_text().partition("## The main job")[2]
    lines = page.partition("## JSON")[0].splitlines()
    rows = [line.split(" | ") for line in lines if line.startswith("| `")]
    documented = {
        re.match(r"[a-z]+( [a-z]+)?", usage[3:])[0]: set(re.findall(r"--[a-z-]+", usage))
        for usage, *_ in rows
        if not usage.startswith("| `--")
    }
    for usage, *_, commands in rows:
        if usage.startswith("| `--"):
            for name in documented if commands == "All |" else re.findall(r"`([\w ]+)`", commands):
                documented[name].add(re.search(r"--[a-z-]+", usage)[0])
    real = flags_by_command().items()
    assert documented == {name: {max(flag, key=len) for flag in flags} for name, flags in real}
