import hashlib
import json
import shutil

import pytest

from arena import Arena, HostError
from arena.model.history import serial_of
from arena.model.match import seal
from arena.model.packing import pack_columns, unpack_record
from arena.store.home import Home
from arena.tournament.audit import Audit
from arena.tournament.plan import match_key
from arena_protocol import play
from arena_protocol.columns import to_columns
from tests.command import Command

pytestmark = pytest.mark.usefixtures("shared_sandbox")


def problems(arena):
    home = Home(arena.home)
    try:
        return "\n".join(Audit(home).problems())
    finally:
        home.close()


def forge(arena, block, change):
    """Alter a record as someone who knows the seed would, so that its seal still fits."""
    serial = serial_of(1, block, 0)
    record = unpack_record(arena.sql("SELECT packed FROM record WHERE position = ?", serial)[0][0])
    change(record)
    packed = pack_columns(to_columns(record))
    arena.sql("UPDATE record SET packed = ? WHERE position = ?", packed, serial)
    resealed = seal(packed, match_key("fixture", block, 0))
    arena.sql("UPDATE match SET seal = ? WHERE position = ?", resealed, serial)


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
EDITS = [
    ("UPDATE result SET rank = 1 WHERE position = ?", "but the record has rank"),
    ("UPDATE result SET fault = 'crash' WHERE position = ?", "with fault crash"),
    ("UPDATE result SET version_id = 1 WHERE position = ?", "that were scheduled"),
    ("DELETE FROM result WHERE position = ? AND seat = 3", "numbers of seats"),
    ("UPDATE match SET rated = 0 WHERE position = ?", "should be rated"),
    ("UPDATE record SET packed = x'0100' WHERE position = ?", "stored form is damaged"),
    ("UPDATE match SET seal = x'00' WHERE position = ?", "changed after it was played"),
    ("DELETE FROM record WHERE position = ?", "its record is missing"),
]
CAUSES = [cause for _, cause in (*FORGERIES, *EDITS)]


@pytest.fixture(scope="module")
def findings(_played_home, tmp_path_factory):
    """By block, what one audit says of its first match. Each was altered in its own way."""
    arena = Command(tmp_path_factory.mktemp("altered"))
    shutil.copytree(_played_home, arena.home)
    for block, (change, _) in enumerate(FORGERIES):
        forge(arena, block, change)
    for block, (statement, _) in enumerate(EDITS, len(FORGERIES)):
        arena.sql(statement, serial_of(1, block, 0))
    lines = problems(arena).splitlines()
    ids = [id for (id,) in arena.sql("SELECT id FROM match ORDER BY position")]
    found = ["\n".join(line for line in lines if id in line) for id in ids]
    assert sum(map(bool, found)) == len(CAUSES)  # No other match is blamed.
    return found[::4]


@pytest.mark.parametrize(("block", "cause"), list(enumerate(CAUSES)))
def test_an_altered_match_is_named(findings, block, cause):
    assert cause in findings[block]


def test_a_forgery_that_fits_its_seal_changes_the_digest(played):
    forge(played, 2, lambda record: record["rounds"][0]["moves"][0].update(ms=123))
    assert problems(played) == (
        "Tournament 1: its matches do not give the digest that was printed at its end."
    )


def test_what_was_dropped_or_replaced_is_named(played):
    for table in ("result", "record", "match"):
        played.sql(f"DELETE FROM {table} WHERE position = ?", serial_of(1, 2, 1))
    played.sql("DELETE FROM block WHERE number = 5")
    played.sql("UPDATE tournament SET seed_hash = 'another'")
    found = problems(played)
    assert "match 2 of block 2 is missing" in found and "does not give the hash that was" in found
    assert found.count("is not in its schedule") == 4


def test_matches_cannot_be_made_unrated_with_their_blocks(played):
    played.sql("UPDATE match SET rated = 0")
    played.sql("UPDATE block SET rated = 0")
    assert "do not give the digest" in problems(played)


@pytest.mark.long
def test_an_altered_snapshot_is_named_refused_and_mended(played):
    home = Arena(played.home)
    digest = next(row.hash for row in home.bots() if row.bot == "miser")
    (script,) = (played.home / "snapshots" / digest).glob("*.py")
    script.write_text(script.read_text() + "# better\n")
    assert "The snapshot of miser@1" in played.run("verify", status=1).stdout
    with pytest.raises(HostError, match="The snapshot of miser@1"):
        home.tournament()
    home.submit("sample:miser", no_check=True)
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
    Arena(arena.home).submit(arena.write("broken.py", "raise SystemExit(1)"), no_check=True)
    words = "--repeats", 1, "--rounds", 1, "--workers", 1
    said = arena.run("tournament", "miser", "random", "broken", *words).stderr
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
