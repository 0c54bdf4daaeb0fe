"""What a test may lack on a user's machine, but never in CI."""

import os
import shutil

import pytest


def missing(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason}, and CI must not skip this test")
    pytest.skip(reason)


def program(*names):
    """The path of the first of these programs that is installed."""
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"{names[0]} is not installed")
