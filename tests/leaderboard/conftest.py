from functools import partial

import pytest
from jinja2 import Environment, FileSystemBytecodeCache

from arena_leaderboard.site import rendering


@pytest.fixture(scope="session", autouse=True)
def _templates_compile_once(tmp_path_factory):
    """Compiling them is most of the cost of a small site."""
    compiled = FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rendering, "Environment", partial(Environment, bytecode_cache=compiled))
        yield
