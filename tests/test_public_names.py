"""No name of a release may go, and none may come, by accident."""

from pathlib import Path

from tests.public_names import public_names

HERE = Path(__file__).parent


def test_the_public_names_are_those_on_the_list():
    """To add one on purpose: python -m tests.public_names > tests/public_names.txt"""
    assert set(public_names()) == set((HERE / "public_names.txt").read_text().splitlines())


def test_no_released_name_has_gone():
    releases = [path.read_text().splitlines() for path in HERE.glob("frozen/names-*.txt")]
    assert releases and set().union(*releases) - set(public_names()) == set()
