import pytest

from benchmarks.made_up_class import FEWEST
from benchmarks.rehearsal import rehearse


@pytest.mark.long
def test_a_small_class_from_three_downloads_to_the_gradebook(tmp_path):
    rehearse(tmp_path, FEWEST, ("--seed", "rehearsal"), blocks=1, cold=False)
