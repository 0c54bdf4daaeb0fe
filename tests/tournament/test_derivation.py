"""`verify` derives schedules again. The forger here also repairs the digest."""

import json
import shutil
from contextlib import closing

import pytest

from arena import Arena
from arena.errors import InvalidInput
from arena.model.history import serial_of
from arena.model.progress import Reporter
from arena.store.home import Home
from arena.tournament import plan as planning
from arena.tournament.audit import Derivation
from tests.command import REPOSITORY

pytestmark = pytest.mark.usefixtures("shared_sandbox")
TRIO = "miser", "random", "collector"
QUICK = {"rounds": 1, "workers": 1}


class Interrupt(Exception):
    pass


def after(matches):
    def progress(event):
        if (event.done or 0) >= matches:
            raise Interrupt

    return progress


def derive(arena, number=1):
    with closing(Home(arena.home)) as home:
        store = home.store.tournaments
        found = Derivation(store, store.get(number), Reporter())
    return "\n".join(found.problems), "\n".join(found.not_derived)


def drop(arena, block, number=1):
    span = serial_of(number, block, 0), serial_of(number, block, 7)
    for table in ("result", "record", "match"):
        arena.sql(f"DELETE FROM {table} WHERE position BETWEEN ? AND ?", *span)
    arena.sql("DELETE FROM block WHERE tournament_id = ? AND number = ?", number, block)


def edit_plan(arena, **changes):
    plan = json.loads(arena.sql("SELECT plan FROM tournament")[0][0])
    arena.sql("UPDATE tournament SET plan = ?", json.dumps(plan | changes))


@pytest.mark.parametrize("block", [0, 7, 14])
def test_a_dropped_table_shows_though_all_else_agrees(played, block):
    drop(played, block)
    with closing(Home(played.home)) as home:
        played.sql("UPDATE tournament SET digest = ?", home.store.tournaments.digest(1))
    assert Arena(played.home).verify().problems == [
        f"Tournament 1: {problem}."
        for problem in (
            "it ended with 60 matches, but its schedule has 56",
            f"block {block} is missing from the schedule that its seed gives",
        )
    ]


COPY = "INSERT INTO block (tournament_id, number, batch, versions, size, rated, done) SELECT "
OTHER = "(SELECT versions FROM block WHERE number = 4)"
EDITS = [
    (COPY + "1, 15, 1, versions, 4, 1, 1 FROM block LIMIT 1", "block 15 is more than its seed"),
    (f"UPDATE block SET versions = {OTHER} WHERE number = 3", "block 3 is not the table"),
    ("UPDATE block SET rated = 0 WHERE number = 3", "block 3 is not the table"),
    ("UPDATE block SET done = 0 WHERE number = 3", "block 3 was not played"),
    ("UPDATE tournament SET plan = json_set(plan, '$.sizes', 'x')", "its plan is damaged"),
    ("UPDATE tournament SET plan = json_set(plan, '$.passes', 1000000000)", "blocks 15 to 149"),
]


@pytest.mark.parametrize(("statement", "cause"), EDITS, ids=[cause for _, cause in EDITS])
def test_an_added_or_changed_table_shows(played, statement, cause):
    assert derive(played) == ("", "")
    played.sql(statement)
    assert cause in derive(played)[0]


def test_another_planners_schedule_is_not_derived_and_is_no_fault(played):
    edit_plan(played, planner=2, added_later=True)
    assert "version 2 of the planner" in Arena(played.home).verify().not_derived[0]
    played.sql("UPDATE tournament SET digest = NULL")
    edit_plan(played, passes=2, planned_matches=120)
    with pytest.raises(InvalidInput, match="needs version 2 of the planner"):
        Arena(played.home).tournament(resume=True, workers=1)


def test_a_disqualified_bots_tables_are_still_derived(played):
    Arena(played.home).disqualify("miser")
    assert derive(played) == ("", "")


@pytest.mark.long
def test_a_gauntlet_with_reference_tables_is_derived(arena):
    settings = arena.write("arena.toml", '[reference]\nbots = ["random"]\nblocks = 1')
    Arena(arena.home).tournament(*TRIO, gauntlet="miser", repeats=1, settings=settings, **QUICK)
    assert arena.stored_matches() == 6 and derive(arena) == ("", "")


def test_a_timed_run_is_derived_as_far_as_it_went(arena):
    Arena(arena.home).tournament(*TRIO, time="0.001s", matches=100_000_000, **QUICK)
    assert derive(arena) == ("", "where it stopped, which --time decided")
    drop(arena, arena.sql("SELECT max(number) FROM block")[0][0])
    assert "it ended with" in derive(arena)[0]


@pytest.mark.long
def test_chosen_batches_are_not_derived_but_cannot_vanish(arena):
    Arena(arena.home).tournament(*TRIO, until_settled=True, repeats=1, matches=9, **QUICK)
    assert derive(arena) == ("", "2 blocks chosen where ranks were in doubt")
    drop(arena, 1)
    assert "block 1 is missing" in derive(arena)[0]


@pytest.mark.long
def test_passes_that_are_stored_late_are_counted_resumed_and_derived(arena, monkeypatch):
    monkeypatch.setattr(planning, "_OPENING_TABLES", 1)
    api = Arena(arena.home)
    with pytest.raises(Interrupt):
        api.tournament(*TRIO, repeats=4, progress=after(3), **QUICK)
    assert arena.sql("SELECT count(*) < 4 FROM block") == [(1,)]
    assert api.tournaments()[0].scheduled == 12 and derive(arena) == ("", "")
    api.tournament(resume=True, workers=1)
    assert arena.stored_matches() == 12 and derive(arena) == ("", "")


def test_an_interrupted_run_has_all_its_blocks_until_it_is_abandoned(arena):
    api = Arena(arena.home)
    with pytest.raises(Interrupt):
        api.tournament(*TRIO, repeats=4, progress=after(3), **QUICK)
    drop(arena, 3)
    assert "block 3 is missing" in derive(arena)[0]
    api.reveal(abandon=True)
    assert derive(arena) == ("", "which of its blocks were played, since it was abandoned")
    drop(arena, 0)
    assert "it ended with 3 matches" in derive(arena)[0]


def test_a_home_of_schema_1_has_its_schedules_derived_but_not_their_endings(bare):
    shutil.unpack_archive(REPOSITORY / "tests/frozen/home-1.zip", bare.home)
    assert [derive(bare, number) for number in (1, 2, 3)] == [("", "")] * 3
    bare.sql("UPDATE block SET versions = '[1,6,11]' WHERE tournament_id = 1")
    assert "block 0 is not the table" in derive(bare, 1)[0]
    drop(bare, 0, 2)
    problems, not_derived = derive(bare, 2)
    assert not problems and "why it lacks 1 block: its home did not record" in not_derived
    drop(bare, 1, 3)
    assert "block 1 is missing" in derive(bare, 3)[0]
