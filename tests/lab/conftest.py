import pytest

from tests.lab.table import open_table


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    with open_table(tmp_path_factory.mktemp("table")) as table:
        yield table
