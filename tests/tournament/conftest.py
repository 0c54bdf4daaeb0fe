import pytest

from tests.table import without_workers


@pytest.fixture(scope="module")
def shared_sandbox():
    with without_workers():
        yield
