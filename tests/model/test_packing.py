import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.model.packing import pack_columns, unpack_record
from arena_protocol import play
from arena_protocol.columns import to_columns
from arena_protocol.games import GAME_NAMES
from arena_protocol.record import RecordError


def chatty(turn):
    if turn.random.random() < 0.1:
        turn.note("née \N{SNOWMAN}")
    return turn.random.choice(turn.legal)


RECORD = play([chatty] * 4, seed=1)
PACKED = pack_columns(to_columns(RECORD))


@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_record_comes_back_whole(game):
    record = play([chatty] * 4, game=game, seed=2)
    for index, move in enumerate(record["rounds"][0]["moves"]):
        move["ms"] = round(index**3 / 7, 2)
    assert unpack_record(pack_columns(to_columns(record))) == record


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(0, len(PACKED) - 1), st.binary(max_size=4), st.booleans())
def test_damage_gives_a_record_or_a_record_error(at, junk, cut):
    try:
        record = unpack_record(PACKED[:at] + junk + (b"" if cut else PACKED[at + len(junk) :]))
    except RecordError as error:
        assert "damaged" in str(error)
    else:
        assert isinstance(record["rounds"], list)
