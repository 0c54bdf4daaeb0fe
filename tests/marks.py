import pytest


def long(*values):
    """The cases of a parametrised test that `make test-long` runs."""
    return [pytest.param(value, marks=pytest.mark.long) for value in values]
