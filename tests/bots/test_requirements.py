"""Requirements, as people write and save them, against the bots' Python."""

import pytest

from arena.bots.read import read_files
from arena.bots.requirements import BotsPython, Declared, Package, bots_python
from arena.settings import find_settings
from tests import table
from tests.bots.uploads import BOT

PYTHON = BotsPython(
    "3.99.1",
    {"python_version": "3.99", "python_full_version": "3.99.1"},
    {
        "numpy": Package("numpy", "2.4.6", []),
        "scikit-learn": Package("scikit_learn", "0.9.1", ['plots; extra == "Draw"', "numpy"]),
    },
)
POETRY = "[tool.poetry.dependencies]\n"


def declared(files):
    encoded = {name: x if isinstance(x, bytes) else x.encode() for name, x in files.items()}
    return Declared(read_files({"bot.py": BOT, **encoded}).snapshot)


def lacks(files):
    found = declared(files)
    assert found.problems == []
    return [each.name for each in found.lacks(PYTHON)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Torch==2.3.0\r\nnumpy\r\n".encode("utf-16"), ["torch"]),
        ("torch # für das Netz\n".encode("cp1252"), ["torch"]),
        ("\ufeff# torch\n\nNumPy >= 1.26, <3  # fast\nScikit.Learn\nmsgpack==0.1", []),
        ("numpy==1.26.4 \\\n    --hash=sha256:ab \\\n    --hash=sha256:cd\n", ["numpy"]),
        ("old; python_version < '3.99'\nnew; python_version >= '3.99'", ["new"]),
        ("pywin32; sys_platform == 'win32'", []),
        ("scikit-learn[draw]\ngym[box2d]", ["plots", "gym"]),
        ("-i https://example.org\n-e .\n./lib\nx-1-py3-none-any.whl\n-c pins.txt\n--pre", []),
        ("a @ file:///C:/b\n-e git+https://example.org/c#egg=d", ["a", "d"]),
    ],
)
def test_a_list_of_requirements(text, names):
    assert lacks({"Requirements.txt": text}) == names


def test_an_included_list_counts_and_no_other():
    files = {"requirements.txt": "-r needs/a.txt", "needs/a.txt": "a\n-r ../requirements.txt"}
    assert lacks(files | {"docs/requirements.txt": "sphinx", "requirements-dev.txt": "b"}) == ["a"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('[project]\ndependencies = ["a>1", "numpy"]\n[dependency-groups]\ndev = ["b"]', ["a"]),
        ('[project]\nrequires-python = "<3.12"\noptional-dependencies.x = ["b"]', ["python"]),
        (POETRY + 'python = "^3.10"\nnumpy = "^2.1"\nscikit-learn = "~0.9"\na = "*"', ["a"]),
        (POETRY + 'numpy = "^1.26"\nscikit-learn = "^0.8"', ["numpy", "scikit-learn"]),
        (POETRY + 'numpy = "2.4.6"\na = {version = "1", optional = true}\nb = {git = "x"}', ["b"]),
        (
            POETRY
            + 'numpy = [{version = "1", python = "<3.9"}, {version = "2.*", python = "^3.9"}]',
            [],
        ),
        (POETRY + 'numpy = "^1 || ^2"\na = {version = "*", platform = "win32"}', []),
        ("tool = 1\n[project]\ndependencies = 2", []),
    ],
)
def test_a_project(text, names):
    assert lacks({"pyproject.toml": text.encode("utf-16")}) == names


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("requirements.txt", "pip install torch", "'pip install torch', which is not a"),
        ("requirements.txt", "a; " + "(" * 290, "is not a requirement"),
        ("requirements.txt", "-r ../../etc/passwd", "which is not in the bot"),
        ("requirements.txt", "a\n" * 1001, "limit of 1,000"),
        ("pyproject.toml", "[project", "not valid TOML"),
    ],
    ids=range(5),
)
def test_what_cannot_be_read_is_named(name, text, problem):
    (found,) = declared({name: text}).problems
    assert problem in found


def test_it_is_the_bots_python_that_counts(tmp_path):
    python, site = table.bots_python(tmp_path / "env")
    (site / "Tiny_Net-1.2.dist-info").mkdir()
    (site / "Tiny_Net-1.2.dist-info/METADATA").write_text("Name: Tiny_Net\nVersion: 1.2\n")
    (tmp_path / "arena.toml").write_text(f'python = "{python}"')
    found = bots_python(find_settings(tmp_path / "arena.toml", tmp_path, lambda game: False))
    wanted = declared({"requirements.txt": "tiny-net>1\nnumpy"})
    assert [each.name for each in wanted.lacks(found)] == ["numpy"]
