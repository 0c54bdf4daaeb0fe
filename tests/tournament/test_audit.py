import hashlib
import json

import pytest

from arena.model.history import serial_of
from arena.model.match import seal
from arena.model.packing import pack_record, unpack_record
from arena.store.home import Home
from arena.tournament.audit import Audit
from arena.tournament.plan import match_key
from arena_protocol import play

SERIAL = serial_of(1, 2, 1)


def problems(arena):
    home = Home(arena.home)
    try:
        return "\n".join(Audit(home).problems())
    finally:
        home.close()


def forge(arena, change):
    """Alter a record as someone who knows the seed would, so that its seal still fits."""
    record = unpack_record(arena.sql("SELECT packed FROM record WHERE position = ?", SERIAL)[0][0])
    change(record)
    packed = pack_record(record)
    arena.sql("UPDATE record SET packed = ? WHERE position = ?", packed, SERIAL)
    resealed = seal(packed, match_key("fixture", 2, 1))
    arena.sql("UPDATE match SET seal = ? WHERE position = ?", resealed, SERIAL)
    return record["id"]


def another_deal(record):
    other = play([lambda turn: turn.legal[0]] * 4, seed=1, options={"rounds": 1})
    record["rounds"] = other["rounds"]
    for seat, theirs in zip(record["seats"], other["seats"], strict=True):
        seat["rank"] = theirs["rank"]


FORGERIES = [
    (lambda r: r["rounds"][0]["moves"][0].update(action={"kind": "take", "slot": 0}), "not legal"),
    (lambda r: r["rounds"][0]["scores"].__setitem__(0, 99), "should have the scores"),
    (lambda r: r["seats"][0].update(rank=r["seats"][1]["rank"]), "the ranks should be"),
    (lambda r: r["seats"][0].update(seed=1), "seeds do not follow"),
    (lambda r: r["seats"][0].update(hash="0" * 64), "is not what played"),
    (lambda r: r["limits"].update(move_ms=1), "its ladder's options and limits"),
    (another_deal, "its deal does not follow from its seed"),
]


@pytest.mark.parametrize(("change", "cause"), FORGERIES, ids=[cause for _, cause in FORGERIES])
def test_a_forged_record_is_named(played, change, cause):
    match_id = forge(played, change)
    found = problems(played)
    assert any(match_id in line and cause in line for line in found.splitlines()), found
    assert "do not give the digest" in found


EDITS = [
    ([f"UPDATE result SET rank = 1 WHERE position = {SERIAL}"], "but the record has rank"),
    ([f"UPDATE result SET fault = 'crash' WHERE position = {SERIAL}"], "with fault crash"),
    ([f"UPDATE result SET version_id = 1 WHERE position = {SERIAL}"], "that were scheduled"),
    ([f"DELETE FROM result WHERE position = {SERIAL} AND seat = 3"], "numbers of seats"),
    ([f"UPDATE match SET rated = 0 WHERE position = {SERIAL}"], "should be rated"),
    ([f"UPDATE record SET packed = x'0100' WHERE position = {SERIAL}"], "stored form is damaged"),
    ([f"UPDATE match SET seal = x'00' WHERE position = {SERIAL}"], "changed after it was played"),
    ([f"DELETE FROM record WHERE position = {SERIAL}"], "its record is missing"),
    (
        [
            f"DELETE FROM {table} WHERE position = {SERIAL}"
            for table in ("result", "record", "match")
        ],
        "match 2 of block 2 is missing",
    ),
    (["UPDATE match SET rated = 0", "UPDATE block SET rated = 0"], "do not give the digest"),
    (["DELETE FROM block WHERE number = 2"], "is not in its schedule"),
    (["UPDATE tournament SET seed = 'another'"], "does not give the hash that was printed"),
]


@pytest.mark.parametrize(("statements", "cause"), EDITS, ids=[cause for _, cause in EDITS])
def test_an_edited_table_is_named(played, statements, cause):
    for statement in statements:
        played.sql(statement)
    assert cause in problems(played)


@pytest.mark.long
def test_an_altered_snapshot_is_named_refused_and_mended(played):
    digest = next(row["hash"] for row in played.json("bots") if row["bot"] == "miser")
    script = played.home / "snapshots" / digest / "bot.py"
    script.write_text(script.read_text() + "# better\n")
    assert "The snapshot of miser@1" in played.run("verify", status=1).stdout
    assert "The snapshot of miser@1" in played.refused("tournament")
    played.run("submit", "sample:miser", "--no-check")
    assert problems(played) == ""


def test_altered_ratings_are_named(played):
    (cache,) = (played.home / "cache").iterdir()
    key, rows = cache.read_text().split("\n", 1)
    rows = json.loads(rows)
    rows[-1]["mu"] += 1
    cache.write_text(f"{key}\n{json.dumps(rows)}")
    assert f"the ratings shown for {rows[-1]['bot']}@1 do not follow" in problems(played)


@pytest.mark.long
def test_a_secret_seed_matches_the_hash_printed_at_the_start(arena):
    arena.run("submit", arena.write("broken.py", "raise SystemExit(1)"), "--no-check")
    said = arena.run("tournament", "miser", "random", "broken", "--repeats", 1).stderr
    seed = arena.json("reveal")["seed"]
    assert len(seed) == 32 and seed not in said + arena.run("replay", "--json").stdout
    assert f"Seed hash: {hashlib.sha256(seed.encode()).hexdigest()}" in said
    assert arena.json("verify") == {
        "ok": True,
        "matches": 3,
        "problems": [],
        "not_derived": [],
        "not_checked": [],
    }
