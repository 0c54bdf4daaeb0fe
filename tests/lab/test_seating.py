import pytest

from arena import InvalidInput
from tests.lab.table import NOTES_AT, moves_of


def test_each_seat_of_a_match_has_its_own_params(api, arena):
    arena.write("mine.py", NOTES_AT)
    arena.write("odd:at=1.py")
    bots, said = ("mine.py:at=-1", "mine.py:at=0,typo=1", "odd:at=1.py"), []
    record = api.match(*bots, rounds=1, progress=said.append)
    assert [seat["params"] for seat in record["seats"]] == [{"at": -1}, {"at": 0, "typo": 1}, {}]
    assert {move["note"] for move in moves_of(record)} == {"-1"}
    assert "mine.py: The bot never reads typo" in said[0].message


@pytest.mark.long
def test_the_command_shows_each_seats_params(arena):
    arena.write("mine.py", NOTES_AT)
    shown = arena.run("match", "mine.py:at=-1", "mine.py:at=0,n=1", "random", "--rounds", 1).stdout
    assert "mine:at=-1" in shown and "mine:at=0,n=1" in shown


def test_both_sides_and_the_opponents_of_a_comparison_have_their_own(api, arena):
    arena.write("mine.py", NOTES_AT)
    sides, given = ("mine.py:at=0", "mine.py:at=-1"), {"rounds": 1, "matches": 2, "seats": 3}
    result = api.compare(*sides, **given, against=["mine.py:at=-1,n=2", "miser"], keep=True)
    labels = result.new, result.old, *result.opponents
    assert labels == ("mine:at=0", "mine:at=-1", "mine:at=-1,n=2", "miser@1")
    assert {"at": -1, "n": 2} in [seat["params"] for seat in api.replay()["seats"]]
    with pytest.raises(InvalidInput, match="has at already"):
        api.compare(*sides, **given, params={"at": 1})
