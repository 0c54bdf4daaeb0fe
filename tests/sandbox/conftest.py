import pytest

from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SandboxSpec


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox(SandboxSpec()) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def polled():
    """As on a machine that allows no namespaces."""
    with Sandbox(SandboxSpec(mounts=False)) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def unconfined():
    with Sandbox(SandboxSpec(kind="none")) as sandbox:
        yield sandbox
