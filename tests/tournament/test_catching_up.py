from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import pytest

from arena import Arena, InvalidInput
from arena.settings import Schedule
from arena.store.home import Home
from arena.tournament.plan import Plan, draft_plan
from arena.tournament.result_set import published_results
from arena_protocol.games import load_game

pytestmark = pytest.mark.usefixtures("shared_sandbox")


@pytest.mark.parametrize(
    ("bots", "seats", "due"),
    [(14, (4,), 84), (61, (4,), 88), (61, (3, 4, 5), 300), (9, (2,), 32), (7, (4,), 10_000)],
)
def test_a_late_entrant_plays_about_what_is_due_against_everyone_alike(bots, seats, due):
    versions = [SimpleNamespace(id=number, owner=None) for number in range(bots)]
    draft = draft_plan(
        load_game("fund"), versions, Schedule(seats), "s", gauntlet=versions[3], catch_up=due
    )
    assert draft.plan.planned_matches == pytest.approx(due, rel=0.05)
    met = Counter(bot for table in draft.first_pass for bot in table)
    assert met.pop(3) == len(draft.first_pass) and len(met) == bots - 1
    assert max(met.values()) - min(met.values()) <= len(seats)
    stored = Plan.load(draft.plan.dump()).make_planner("s", lambda: None)
    assert stored.tables(0) == draft.first_pass


def test_a_late_entrant_meets_only_some_of_a_large_field_that_has_played_little():
    versions = [SimpleNamespace(id=number, owner=None) for number in range(300)]
    drafts = [
        draft_plan(load_game("fund"), versions, Schedule(), seed, gauntlet=versions[3], catch_up=24)
        for seed in "ab"
    ]
    assert [draft.plan.planned_matches for draft in drafts] == [24, 24]
    one, other = ({bot for table in draft.first_pass for bot in table} for draft in drafts)
    assert len(one) == len(other) == 19 and one != other


@pytest.mark.long
def test_a_gauntlet_catches_up_unless_it_is_told_how_much_to_play(arena):
    home, quick = Arena(arena.home), {"rounds": 1, "seats": 3}
    field = "miser", "random", "collector"
    home.tournament(*field, repeats=2, **quick)
    home.submit(arena.write("late.py"), arena.write("later.py"), no_check=True)
    settings = arena.write("long.toml", "[schedule]\nrepeats = 50")
    rows = home.tournament(*field, gauntlet="late", settings=settings, **quick)
    assert {row.bot: row.matches for row in rows}["late"] == 6  # As each sample had.
    assert home.verify().problems == []
    assert home.tournament(*field, gauntlet="later", dry_run=True, **quick).matches == 6
    assert home.tournament(*field, gauntlet="later", repeats=2, dry_run=True, **quick).matches == 18


@pytest.mark.long
def test_a_gauntlet_does_not_enter_the_new_version_of_an_opponent(arena):
    home, quick = Arena(arena.home), {"rounds": 1, "workers": 1, "repeats": 1, "seats": 3}
    home.submit(arena.write("early.py"), arena.write("late.py"), no_check=True)
    home.tournament("early", "miser", "random", **quick)
    home.submit(arena.folder / "early.py", params={"changed": True}, no_check=True)

    def standing(*tournaments):
        with closing(Home(arena.home)) as opened:
            found = published_results(opened, tournaments)
            return {found.versions[id].label for ids in found.entered.values() for id in ids}

    home.tournament("early", "miser", gauntlet="late", **quick)
    assert standing() == standing(1, 2) == {"early@1", "late@1", "miser@1", "random@1"}
    home.tournament("late", "miser", gauntlet="early", **quick)
    assert standing() == standing(1, 2, 3) == {"early@2", "late@1", "miser@1", "random@1"}


@pytest.mark.long
def test_reference_tables_can_be_played_alone_by_one_bot(arena):
    home = Arena(arena.home)
    with pytest.raises(InvalidInput, match="no reference bots"):
        home.tournament("miser", reference_only=2)
    flags = {"settings": arena.write("r.toml", '[reference]\nbots = ["random"]'), "rounds": 1}
    with pytest.raises(InvalidInput, match="Leave out"):
        home.tournament("miser", reference_only=2, repeats=1, **flags)
    with pytest.raises(InvalidInput, match="Only reference bots"):
        home.tournament("random", reference_only=2, **flags)
    assert home.tournament("miser", reference_only=2, dry_run=True, **flags).matches == 8
    assert not home.tournament("miser", reference_only=2, **flags)
    assert [(row.rated, len(row.seats)) for row in home.matches()] == [(False, 4)] * 8
    assert home.verify().problems == []
    arena.sql("DELETE FROM block WHERE number = 1")
    assert any("block 1 is missing" in problem for problem in home.verify().problems)
