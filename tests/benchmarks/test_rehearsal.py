import pytest

from tests.benchmarks.rehearsal import rehearse


@pytest.mark.long
def test_a_contest_of_sixty_entries(tmp_path):
    rehearse(tmp_path)
