from contextlib import closing

import pytest

from arena.play.pool import Pool
from arena.sandbox.spec import SandboxSpec
from tests.course.course import Course, make_small_home


@pytest.fixture(scope="module")
def pool():
    with Pool(SandboxSpec(), 1, None) as pool:
        yield pool


@pytest.fixture(scope="session")
def small_home(tmp_path_factory):
    """Not to be changed."""
    return make_small_home(tmp_path_factory.mktemp("small") / ".arena")


@pytest.fixture(scope="session")
def _course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    make_small_home(folder / ".arena")
    with closing(Course(folder)) as course:
        yield course


@pytest.fixture
def course(_course, small_home):
    """Its imports have no try-outs, until a test gives it a `runner`."""
    _course.start_again(small_home)
    return _course
