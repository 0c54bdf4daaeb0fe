"""How much a top-up plays."""

from collections import Counter

import pytest

from arena.model.versions import Version
from arena.settings import Schedule, Settings
from arena.tournament.plan import draft_plan
from arena.tournament.shortfall import top_up_length


@pytest.mark.parametrize(
    ("bots", "seats", "lack", "most"),
    [(8, 4, 4, 20), (8, 4, 100, 140), (8, 4, 650, 720), (6, 2, 3, 10), (4, 4, 9, 12)],
)
def test_a_top_up_gives_what_is_lacking_and_not_every_possible_table(bots, seats, lack, most):
    config = Settings().config(game="fund")
    versions = [
        Version(at, f"bot{at}", 1, "", {}, "", 0, None, None, False, None) for at in range(bots)
    ]
    flag, number = top_up_length(config.game, versions, (seats,), dict.fromkeys(range(bots), lack))
    draft = draft_plan(config.game, versions, Schedule((seats,), **{flag[2:]: number}), "any")
    in_a_pass = Counter(at for table in draft.first_pass for at in table for _ in table)
    assert all(lack <= in_a_pass[at] * draft.plan.passes <= most for at in range(bots))
