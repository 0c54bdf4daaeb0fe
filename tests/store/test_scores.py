"""Each seat's score and each match's line of play, beside the records."""

import sqlite3
from contextlib import closing

import pytest

from arena.model.history import MatchFilter
from arena.model.packing import pack_columns, unpack_record
from arena.model.progress import Reporter
from arena.tournament.audit import verify
from arena_protocol.columns import to_columns
from tests.store.homes import FROZEN_MATCHES, opened


def change(path, statement):
    with closing(sqlite3.connect(path / "arena.db")) as sqlite, sqlite:
        sqlite.execute(statement)


def test_an_old_home_gets_them_from_its_records(frozen):
    with opened(frozen) as home:
        matches = home.store.matches
        summaries = list(matches.summaries(MatchFilter()))
        for summary in summaries:
            rounds = matches.record(summary.serial)["rounds"]
            played = [sum(own) for own in zip(*(each["scores"] for each in rounds), strict=True)]
            assert [seat.score for seat in summary.seats] == pytest.approx(played)
            assert summary.moves == sum(len(each["moves"]) for each in rounds)
        assert len({summary.line for summary in summaries}) == FROZEN_MATCHES
        rated = [each for each in summaries if each.rated and each.ladder_id == 1]
        scores = [seat.score for each in rated for seat in each.seats]
        assert matches.results(1).scores.tolist() == scores and any(scores)
        assert verify(home, Reporter()).problems == []


def test_a_damaged_record_and_a_missing_game_do_not_stop_that(frozen):
    first = "(SELECT min(position) FROM match WHERE rated)"
    change(frozen, f"UPDATE record SET packed = substr(packed, 1, 40) WHERE position = {first}")
    for table in ("ladder", "enrolment", "upload"):
        change(frozen, f"UPDATE {table} SET game = 'gone' WHERE game = 'startups'")
    with closing(sqlite3.connect(frozen / "arena.db")) as sqlite, sqlite:
        rated = "SELECT * FROM record WHERE position IN (SELECT position FROM match WHERE rated)"
        serial, packed = sqlite.execute(rated).fetchall()[1]
        record = unpack_record(packed) | {"game": "gone"}
        record["seats"][0]["fault"] = {"kind": "crash", "message": "", "round": 0, "move": 0}
        sqlite.execute(
            "REPLACE INTO record VALUES (?, ?)", (serial, pack_columns(to_columns(record)))
        )
    with opened(frozen) as home:
        summaries = {each.serial: each for each in home.store.matches.summaries(MatchFilter())}
        lost, *kept = (seat.score for seat in summaries[serial].seats)
        assert lost is None and None not in kept
        lines = [each.line for each in summaries.values()]
        assert (len(lines), lines.count(None)) == (FROZEN_MATCHES, 1)
        results = home.store.matches.results(1)
        assert len(results.sizes) == home.store.matches.rated_count(1)
        assert (abs(results.scores) < 1000).all()


def test_a_stand_ins_score_does_not_count_once_the_objective_has_changed(path):
    change(path, "UPDATE result SET fault = 'crash', score = 999 WHERE seat = 0")
    change(path, "UPDATE ladder SET objective = 'score'")
    with opened(path) as home:
        results = home.store.matches.results(1)
    assert set(results.scores[results.faults]) == {results.scores[~results.faults].min()}


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("UPDATE result SET score = score + 1 WHERE seat = 1", "the score of seat 1"),
        ("UPDATE result SET score = NULL WHERE seat = 0", "the score of seat 0"),
        ("UPDATE match SET line = 7", "its line of play"),
        ("UPDATE match SET moves = 1", "its line of play"),
    ],
)
def test_verify_checks_them_against_the_records(path, statement, said):
    change(path, statement)
    with opened(path) as home:
        problems = verify(home, Reporter()).problems
    assert problems and all(said in problem for problem in problems)
