import shutil
from contextlib import closing

import pytest

from arena.play.pool import Pool
from arena.sandbox.spec import SandboxSpec
from tests.course.course import Course


@pytest.fixture(scope="module")
def pool():
    with Pool(SandboxSpec(), 1, None) as pool:
        yield pool


@pytest.fixture
def course(tmp_path, _new_home):
    """Its imports have no try-outs, until a test gives it a `runner`."""
    shutil.copytree(_new_home, tmp_path / ".arena")
    with closing(Course(tmp_path)) as course:
        yield course
