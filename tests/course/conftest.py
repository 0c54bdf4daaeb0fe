import shutil

import pytest

from arena.course.importing.copies import Similarity
from arena.play.pool import Pool
from arena.sandbox.spec import SandboxSpec
from tests.course.course import Course


@pytest.fixture(scope="module")
def pool():
    with Pool(SandboxSpec(), 1, None) as pool:
        yield pool


@pytest.fixture
def course(tmp_path, _new_home, pool, monkeypatch):
    # The search for copies plays many matches, and has a test of its own.
    monkeypatch.setattr(Similarity, "find_similar", lambda *_: [])
    shutil.copytree(_new_home, tmp_path / ".arena")
    course = Course(tmp_path, pool)
    with course.arena:
        yield course
